//! Each objective gives less of what it names, and the code stays right.

use std::time::Duration;

use eopt::{Checked, CostFile, Measured, Meter, Objective, Options};

use super::{corpus, options};

const CPUS: [&str; 3] = ["gfx1100", "hexagonv75", "sm_90"];

/// A loop with work that could leave it, while `%a` and `%b` stay in use.
const LOOP: &str = "define i32 @mix(i32 %a, i32 %b, i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [0, %entry], [%next, %loop]
  %s = phi i32 [1, %entry], [%z, %loop]
  %pp = mul i32 %a, %b
  %p = mul i32 %pp, %a
  %qq = mul i32 %a, %a
  %q = xor i32 %qq, %b
  %rr = call i32 @llvm.umax.i32(i32 %a, i32 %b)
  %r = mul i32 %rr, %b
  %v = mul i32 %s, %p
  %w = call i32 @llvm.smin.i32(i32 %v, i32 %q)
  %x = mul i32 %w, %r
  %y = xor i32 %x, %a
  %z = mul i32 %y, %b
  %next = add nuw i32 %i, 1
  %again = icmp ult i32 %next, %n
  br i1 %again, label %loop, label %end
end:
  ret i32 %z
}";

fn aiming(cpu: &str, objective: Objective) -> Options {
    let mut options = options(cpu);
    options.objective = objective;
    options
}

fn changed(cpu: &str, text: &str) -> Options {
    let mut options = options(cpu);
    options.cost_model = Some(CostFile {
        name: "model.toml".into(),
        text: text.into(),
    });
    options
}

#[test]
fn an_objective_helps_some_functions_and_hurts_none() {
    type Figure = fn(&Measured) -> usize;
    let aims: [(Objective, Figure); 2] = [
        (Objective::Size, |own| own.size),
        (Objective::Registers, |own| own.registers),
    ];
    for cpu in CPUS {
        let measure = |options: Options| {
            let mut functions = Meter::new(options.clone()).measure("", LOOP).unwrap();
            functions.extend(corpus(&["core"], options));
            functions
        };
        let usual = measure(options(cpu));
        for (objective, figure) in aims {
            let own = measure(aiming(cpu, objective));
            assert_eq!(own.len(), usual.len());
            for (own, usual) in own.iter().zip(&usual) {
                assert!(
                    figure(own) <= figure(usual),
                    "{objective:?}:\n{}\n{}",
                    own.assembly,
                    usual.assembly
                );
            }
            let total = |all: &[Measured]| all.iter().map(figure).sum::<usize>();
            assert!(total(&own) < total(&usual), "{objective:?} on {cpu}");
        }
    }
}

#[test]
fn values_stay_in_their_loop_to_save_registers() {
    for cpu in CPUS {
        let registers = |hoisting: bool| {
            let model = format!("version = 1\nspare_registers = false\nfree_hoisting = {hoisting}");
            Meter::new(changed(cpu, &model)).measure("", LOOP).unwrap()[0].registers
        };
        assert!(registers(false) < registers(true), "{cpu}");
    }
}

#[test]
fn a_printed_objective_gives_the_same_code() {
    for (cpu, objective) in CPUS
        .into_iter()
        .flat_map(|cpu| [(cpu, Objective::Size), (cpu, Objective::Registers)])
    {
        let aimed = aiming(cpu, objective);
        let model = eopt::costs(&aimed).unwrap();
        assert_ne!(model, eopt::costs(&options(cpu)).unwrap());
        let [first, second] =
            [&aimed, &changed(cpu, &model)].map(|own| eopt::compile("", LOOP, own).unwrap());
        assert_eq!(first, second);
        assert!(first.contains(&Meter::new(aimed.clone()).measure("", LOOP).unwrap()[0].assembly));
        let checked = eopt::check("", LOOP, &aimed, Duration::ZERO).unwrap();
        assert!(
            matches!(checked[0].1, Checked::Tested { .. }),
            "{objective:?} on {cpu}"
        );
    }
}

#[test]
fn a_cost_file_changes_the_objective() {
    let mut options = changed("gfx1100", "version = 1\nclasses.long.cost = 0.25");
    options.objective = Objective::Size;
    let model = eopt::costs(&options).unwrap();
    assert!(
        model.contains("long = { cost = 0.25,") && model.contains("spare_bytes = false"),
        "{model}"
    );
}

#[test]
fn a_wrong_key_or_value_is_refused_at_its_line() {
    let cases = [
        ("spare_byte = true", "unknown field `spare_byte`"),
        ("spare_bytes = 1", "expected a boolean"),
        (
            "keep_least = 'speed'",
            "expected one of `nothing`, `size`, `registers`",
        ),
        ("register_cost = -1", "expected a number from 0"),
        ("speculation_limit = -1", "invalid value"),
        ("depth.cycles = 1", "unknown key `cycles`"),
        ("classes.valu = 2", "expected a map"),
        ("classes.valu.cost = 'high'", "invalid type"),
    ];
    for (line, message) in cases {
        let error = eopt::costs(&changed(
            "gfx1100",
            &format!("\u{feff}version = 1\r\n{line}\r\n"),
        ))
        .unwrap_err();
        assert!(error.message().contains(message), "{error}");
        assert!(error.to_string().contains("model.toml:2:"), "{error}");
    }
}
