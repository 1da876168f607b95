//! IR, rules and cost models as editors save them, and with seeded damage.

use eopt::{CostFile, Error, ErrorKind, Options, RuleFile};

const TARGETS: [&str; 3] = ["hexagon", "gfx1100", "sm_90"];

const IR: &str = r#"@table = addrspace(1) constant { [2 x i8], i64 } { [2 x i8] c"a\0A", i64 -1 }
declare i32 @other(i32, <2 x half>)
define i32 @f(i32 %x, float %y, ptr %p, <2 x half> %h) #0 {
entry:
  %six = mul nsw i32 %x, 6
  %slot = alloca [4 x i32], align 4
  %at = getelementptr inbounds [4 x i32], ptr %slot, i32 0, i32 %x
  store i32 %six, ptr %at, align 4
  switch i32 %x, label %loop [ i32 1, label %out i32 7, label %out ]
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %old = atomicrmw add ptr %p, i32 %i monotonic, align 4
  %least = call nnan float @llvm.minnum.f32(float %y, float 1.0)
  %whole = fptosi float %least to i32
  %next = call i32 @other(i32 %whole, <2 x half> %h)
  %again = icmp ult i32 %next, %old
  br i1 %again, label %loop, label %out
out:
  %r = load i32, ptr %slot, align 4, !range !0
  ret i32 %r
}
attributes #0 = { nounwind "denormal-fp-math"="ieee,ieee" }
!0 = !{i32 0, i32 100}
"#;

const RULES: &str = "(version 1)
(define (twice ?a) (shl ?a 1))
(table widths (i16 2) (i32 2))
(for (T shift) widths
  (when (not quiets)
    (rule by-six (mul ?x 6) = (add (shl ?x $shift) (twice ?x)))
    (rule small (umin ?x ?limit) => ?x (if (constant ?limit) (ult ?x ?limit)))))
";

const COSTS: &str = "version = 1
speculation_limit = 0
depth = { cycle = 1.5, width = 3.0 }
[classes]
alu = { cost = 0.5, latency = 2 }
";

fn compile(target: &str, [ir, rules, costs]: [&str; 3]) -> Result<String, Error> {
    let mut options = Options::default();
    options.target = Some(target.into());
    let (name, text) = ("own.rules".into(), rules.into());
    options
        .rules
        .extend((!rules.is_empty()).then_some(RuleFile { name, text }));
    let (name, text) = ("own.toml".into(), costs.into());
    options.cost_model = (!costs.is_empty()).then_some(CostFile { name, text });
    eopt::compile("f.ll", ir, &options)
}

#[test]
fn an_editors_habits_change_nothing() {
    let habits: [fn(&str, char) -> String; 6] = [
        |text, _| text.replace('\n', "\r\n"),
        |text, _| format!("\u{feff}{text}"),
        |text, _| text.replace(' ', "\t"),
        |text, _| format!("\n{}", text.replace('\n', " \n\n")),
        |text, _| text.trim_end().into(),
        |text, mark| text.replace('\n', &format!(" {mark} größe, 大小 (\"\n")),
    ];
    let expected = compile("hexagon", [IR, RULES, COSTS]).unwrap();
    for habit in habits {
        let [ir, rules, costs] =
            [(IR, ';'), (RULES, ';'), (COSTS, '#')].map(|(text, mark)| habit(text, mark));
        assert_eq!(compile("hexagon", [&ir, &rules, &costs]).unwrap(), expected);
    }
}

/// Swaps one or two words of the text for others. Each outcome is code or an error with a place, and both must occur.
fn try_mutants(text: &str, count: usize, compile: impl Fn(&str, usize) -> Result<String, Error>) {
    let odd = [
        "",
        "0 ",
        "-1 ",
        "i1 ",
        "i65 ",
        "4294967296 ",
        "poison ",
        "nan ",
        "é",
        "\"",
        "(",
        ")",
        "{ ",
    ];
    let words: Vec<&str> = text.split_inclusive([' ', '\n', '(']).collect();
    let mut state: u64 = 8;
    let mut below = |bound: usize| {
        state = state.wrapping_mul(6364136223846793005).wrapping_add(1);
        (state >> 33) as usize % bound
    };
    let mut accepted = 0;
    for round in 0..count {
        let mut mutant = words.clone();
        for _ in 0..=below(2) {
            mutant[below(words.len())] =
                [words[below(words.len())], odd[below(odd.len())]][below(2)];
        }
        let mutant = mutant.concat();
        match compile(&mutant, round) {
            Ok(_) => accepted += 1,
            Err(error) => assert!(
                error.line().is_some()
                    && error.kind() != ErrorKind::Usage
                    && error.to_string().contains("= help: "),
                "{mutant}\n{error}"
            ),
        }
    }
    assert!((count / 100..count).contains(&accepted), "{accepted}");
}

#[test]
fn damaged_ir_is_compiled_or_refused() {
    try_mutants(IR, 1500, |ir, round| {
        compile(TARGETS[round % 3], [ir, "", ""])
    });
}

#[test]
fn damaged_rules_are_used_or_refused() {
    try_mutants(RULES, 300, |rules, _| compile("hexagon", [IR, rules, ""]));
}

#[test]
fn a_damaged_cost_model_is_used_or_refused() {
    try_mutants(COSTS, 400, |costs, _| compile("hexagon", [IR, "", costs]));
}
