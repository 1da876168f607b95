//! What eopt says about its own work: explanations, pictures, lists and suggestions.

mod command;

use std::fs;
use std::process::Command;

use command::{Folder, stdout};

const CLAMP: &str = "\
define float @clamp(float %x, float %y) {
  %p = fmul float %x, %y
  %high = call float @llvm.minnum.f32(float %p, float 1.0)
  %r = call float @llvm.maxnum.f32(float %high, float 0.0)
  ret float %r
}
";

const MIXED: &str = "\
define float @mixed(float %a, float %b, float %c) {
  %less = fcmp olt float %a, %b
  %least = select i1 %less, float %a, float %b
  %product = fmul float %least, %c
  %sum = fadd float %product, %a
  %r = fadd float %sum, 0.0
  ret float %r
}
";

const EIGHTH: &str = "\
define i32 @eighth(i32 %x) {
  %r = sdiv i32 %x, 8
  ret i32 %r
}
";

const GREATEST: &str = "\
define float @greatest(float %a, float %b) {
  %r = call float @llvm.maximum.f32(float %a, float %b)
  ret float %r
}
";

fn explain(source: &str, options: &str) -> String {
    Folder::with(source).succeed(&format!("explain f.ll {options}"))
}

fn section<'a>(text: &'a str, title: &str) -> &'a str {
    let (_, rest) = text.split_once(&format!("\n{title}\n")).unwrap();
    rest.split("\n\n").next().unwrap()
}

fn cost(text: &str) -> f64 {
    let (_, rest) = text.split_once(" costs ").unwrap();
    rest.split(' ').next().unwrap().parse().unwrap()
}

/// The source and the options, changed as a reader of the remedy would change them.
fn follow(remedy: &str, source: &str, cpu: &str) -> (String, String) {
    if let Some(option) = remedy
        .split([' ', ','])
        .next()
        .filter(|it| it.starts_with('-'))
    {
        return (source.to_owned(), format!("-mcpu={cpu} {option}"));
    }
    let mut source = source.to_owned();
    for part in remedy.split(", with ") {
        let (words, places) = part
            .trim_start_matches('`')
            .split_once("` on ")
            .expect(remedy);
        if places == "the function" {
            source = source.replacen(") {", &format!(") {words} {{"), 1);
        }
        for name in places.split([' ', ',']).filter(|it| it.starts_with('%')) {
            let (at, words) = match source.find(&format!("{name} = ")) {
                Some(start) => {
                    let opcode = start + name.len() + 3;
                    (
                        opcode + source[opcode..].find(' ').unwrap(),
                        format!(" {words}"),
                    )
                }
                None => (source.find(name).unwrap(), format!("{words} ")),
            };
            source.insert_str(at, &words);
        }
    }
    (source, format!("-mcpu={cpu}"))
}

#[test]
fn each_remedy_saves_what_it_says_and_brings_its_instruction() {
    let mut count = 0;
    for source in [CLAMP, MIXED, EIGHTH, GREATEST] {
        for cpu in ["gfx1030", "hexagonv73", "sm_75"] {
            let before = explain(source, &format!("-mcpu={cpu}"));
            let mut missing = None;
            for line in section(&before, "Folds that did not fire").lines() {
                if !line.starts_with("    ") {
                    missing = line
                        .strip_prefix("  no ")
                        .and_then(|it| it.split(' ').next());
                }
                let Some((remedy, saving)) = line.trim().split_once(" would allow it, and save ")
                else {
                    continue;
                };
                let (changed, options) = follow(remedy, source, cpu);
                let after = explain(&changed, &options);
                let saved = cost(&before) - cost(&after);
                assert!(
                    saved > saving.parse::<f64>().unwrap() - 0.02,
                    "{line}\n{changed}{after}"
                );
                let is_brought = |name| section(&after, "Code").contains(&format!("= {name} "));
                assert!(missing.is_none_or(is_brought), "{line}\n{after}");
                count += 1;
            }
        }
    }
    assert!(count >= 20, "{count}");
}

#[test]
fn a_missed_fold_is_told_in_the_terms_of_the_source() {
    for (source, cpu, phrases) in [
        (
            CLAMP,
            "gfx1030",
            &[
                "clamp for %r (f.ll:4): %p may be NaN",
                "`nnan` on %high and %r",
            ][..],
        ),
        (
            MIXED,
            "gfx1100",
            &[
                "`contract` on %product and %sum would",
                "`nsz` on %r would",
                "`nnan` on %less",
            ],
        ),
        (
            EIGHTH,
            "hexagonv73",
            &[
                "%x may be negative",
                "`noundef range(i32 0, -2147483648)` on %x",
            ],
        ),
        (
            GREATEST,
            "gfx1100",
            &["needs the feature gfx12-insts", "-mcpu=gfx1200"],
        ),
    ] {
        let text = explain(source, &format!("-mcpu={cpu}"));
        assert!(phrases.iter().all(|it| text.contains(it)), "{text}");
    }
    let promised = explain(&CLAMP.replace("call ", "call nnan "), "-mcpu=gfx1030");
    assert_eq!(section(&promised, "Folds that did not fire"), "  none\n");
    assert!(
        explain(&CLAMP.replace("call ", "call nnan "), "-mcpu=gfx1030 -O0").contains("-O2 would")
    );
}

/// Nothing in eopt knows this rule, so all that is said of it comes from its text.
#[test]
fn a_users_rule_is_explained_like_any_other() {
    let source = "define i32 @f(i32 %a, i32 %b) {
      %low = xor i32 %a, %b
      %both = and i32 %a, %b
      %carries = shl i32 %both, 1
      %sum = add i32 %low, %carries
      %r = sub i32 %sum, %b
      ret i32 %r
    }";
    let folder = Folder::with(source);
    let with_rule = |clauses: &str| {
        let rule = "(rule odd-way (sub (add (xor ?a ?b) (shl (and ?a ?b) 1)) ?b) = ?a";
        let unused = "(rule longer-way (xor ?a ?b) = (sub (or ?a ?b) (and ?a ?b)))";
        let text = format!("(version 1)\n(for T (i32) {unused}\n{rule} {clauses}))");
        fs::write(folder.path("my.rules"), text).unwrap();
        folder.succeed("explain f.ll --target hexagon --rules my.rules")
    };
    let fired = with_rule("");
    let rules = section(&fired, "Rules that led to it");
    assert!(
        rules.contains("odd-way (my.rules:3)") && rules.contains("%b) = %a"),
        "{fired}"
    );
    assert!(!rules.contains("longer-way"), "{fired}");

    let stopped = with_rule("(if (sle 0 ?b))");
    for phrase in [
        "%b may be negative",
        "-2147483648)` on %b would",
        "see odd-way (my.rules:3)",
    ] {
        assert!(
            section(&stopped, "Folds that did not fire").contains(phrase),
            "{stopped}"
        );
    }
    assert!(section(&stopped, "Code").contains("lost: "), "{stopped}");
}

#[test]
fn the_code_adds_up_and_each_place_holds_its_entry() {
    let text = explain(&CLAMP.replace("call ", "call nnan "), "-mcpu=gfx1030");
    let code = section(&text, "Code");
    let figure = |line: &str| {
        line.split_whitespace()
            .rev()
            .find_map(|it| it.parse::<f64>().ok())
    };
    let (lost, chosen): (Vec<&str>, Vec<&str>) = code.lines().partition(|it| it.contains("lost:"));
    assert!(
        chosen.len() == 1 && chosen[0].contains("%r = v_mul_f32+clamp %x %y"),
        "{text}"
    );
    assert_eq!(figure(chosen[0]), Some(cost(&text)));
    assert!(
        lost[0].contains("(v_mul_f32 %x %y)") && figure(lost[0]) > Some(0.9),
        "{text}"
    );

    let rules = section(&text, "Rules that led to it").lines();
    let cited: Vec<_> = rules
        .filter_map(|line| line.trim().split_once(" (rewrites/"))
        .collect();
    assert!(cited.len() >= 2, "{text}");
    for (name, place) in cited {
        let (file, line) = place.trim_end_matches(')').split_once(':').unwrap();
        let file =
            fs::read_to_string(format!("{}/rewrites/{file}", env!("CARGO_MANIFEST_DIR"))).unwrap();
        let line = file
            .lines()
            .nth(line.parse::<usize>().unwrap() - 1)
            .unwrap();
        assert!(line.contains(name), "{name}: {line}");
    }
}

#[test]
fn a_function_is_chosen_by_its_name() {
    let folder = Folder::with(format!("{CLAMP}{EIGHTH}"));
    let all = folder.succeed("explain f.ll --target nvptx");
    let one = folder.succeed("explain f.ll --target nvptx --function @eighth");
    assert!(
        all.starts_with("@clamp") && one.starts_with("@eighth (f.ll:7)") && all.ends_with(&one)
    );
    folder.fail("f.ll --target nvptx --emit egraph", 2, "@clamp and @eighth");
    folder.fail("f.ll --target nvptx --function clamp", 2, "--emit egraph");
}

fn picture(folder: &Folder, name: &str) -> String {
    folder.succeed(&format!("f.ll --target gfx1030 --emit egraph -o {name}"));
    folder.read(name)
}

#[test]
fn a_picture_marks_what_the_code_computes() {
    let folder = Folder::with(CLAMP.replace("call ", "call nnan "));
    let dot = picture(&folder, "g.dot");
    let node = |label: &str| dot.lines().find(|line| line.contains(label)).expect(&dot);
    assert!(node("v_mul_f32+clamp").contains("class=instruction"));
    assert!(node("fmul.f32 %x %y").contains("class=chosen"));
    assert!(!node("v_med3").contains("class="));

    let svg = picture(&folder, "g.svg");
    let rows = |class: &str| svg.matches(&format!("class=\"{class}\"")).count();
    // The legend has one of each.
    assert_eq!(rows("chosen"), dot.matches("class=chosen").count() + 1);
    assert_eq!(rows("instruction"), 2);
    assert!(svg.starts_with("<?xml") && svg.contains(">fmul.f32 %x %y<"));
}

#[test]
fn names_stay_text() {
    let name = r#""<b>&lt;\22]\0A\5C""#;
    let source = CLAMP
        .replace("%x", &format!("%{name}"))
        .replace("@clamp", &format!("@{name}"));
    let folder = Folder::with(&source);
    assert!(explain(&source, "--target gfx1030").starts_with(&format!("@{name} (f.ll:1)")));
    let svg = picture(&folder, "g.svg");
    assert!(svg.contains(r"%&quot;&lt;b&gt;&amp;lt;\22]\0A\5C&quot;") && !svg.contains("<b>"));
    assert!(picture(&folder, "g.dot").contains(r#"label="%\"<b>&amp;lt;\\22]\\0A\\5C\"";"#));
}

#[test]
fn a_large_function_gets_part_of_a_picture() {
    let step = |n: usize| format!("%v{} = mul i32 %v{n}, %v{}\n", n + 1, n * 7 % (n + 1) / 2);
    let body: String = (0..1500).map(step).collect();
    let folder = Folder::with(format!(
        "define i32 @f(i32 %v0) {{\n{body}ret i32 %v1500\n}}"
    ));
    let svg = picture(&folder, "g.svg");
    assert!(svg.contains(">%v1500<") && svg.contains("more classes are in the DOT form"));
    assert!(picture(&folder, "g.dot").matches("subgraph").count() > 1500);
}

#[test]
fn the_lists_are_true() {
    let folder = Folder::with(EIGHTH);
    let targets = folder.succeed("targets");
    let cpus = targets
        .split("cpus")
        .skip(1)
        .flat_map(|it| it.split("features").next());
    let cpus: Vec<&str> = cpus.flat_map(str::split_whitespace).collect();
    assert!(
        ["gfx942", "hexagonv79", "sm_120"]
            .iter()
            .all(|cpu| cpus.contains(cpu))
    );
    for cpu in cpus {
        folder.succeed(&format!("-mcpu={cpu} f.ll"));
    }

    let all = folder.succeed("rules");
    assert_eq!(all.matches("(rule fneg-twice ").count(), 1);
    assert!(
        all.contains("rewrites/hexagon/")
            && !folder.succeed("rules --target nvptx").contains("hexagon")
    );
    assert!(
        folder
            .succeed("rules --instructions -mcpu=gfx1200")
            .contains("v_minimum3_f32")
    );
    folder.fail(
        "rules --instructions -mcpu=gfx1100 v_minimummaximum_f32",
        2,
        "no instruction",
    );
}

#[test]
fn a_mistyped_name_gets_a_suggestion() {
    let folder = Folder::with(CLAMP);
    for (arguments, suggestion) in [
        ("f.ll --target hexgon", "`hexagon`?"),
        ("f.ll -mcpu=sm90", "`sm_90`?"),
        ("f.ll -mcpu=gfx12000", "`gfx1200`?"),
        ("f.ll -mtriple=amdgnc-amd-amdhsa", "`amdgcn-amd-amdhsa`?"),
        (
            "f.ll -mcpu=gfx1100 -mattr=+wavefrontsize46",
            "`wavefrontsize64`?",
        ),
        ("f.ll -mcpu=sm_90 -mattr=+pxt80", "`ptx80`?"),
        ("f.ll -mcup=gfx1100", "'--mcpu'"),
        ("f.ll -verify-machineinstr", "'--verify-machineinstrs'"),
        ("f.ll --emti ir", "'--emit'"),
        ("explian f.ll", "`eopt explain`?"),
        ("--target nvptx explain f.ll", "before every option"),
        ("explain f.ll --target nvptx --function clmap", "`clamp`?"),
        ("run f.ll clap 1 2", "`clamp`?"),
    ] {
        folder.fail(arguments, 2, suggestion);
    }
    let unlike = folder.command("f.ll --target riscv").output().unwrap();
    assert!(!String::from_utf8_lossy(&unlike.stderr).contains("did you mean"));
}

#[test]
#[cfg(unix)]
fn bash_completes_commands_options_and_cpus() {
    let script = Folder::with("").succeed("completions bash");
    let complete = |line: &str| {
        let call = r#"COMP_CWORD=$((${#COMP_WORDS[@]} - 1))
            _eopt eopt "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"; echo "${COMPREPLY[@]}""#;
        let script = format!("{script}\nCOMP_WORDS=({line})\n{call}");
        stdout(Command::new("bash").args(["-c", &script]).output().unwrap())
    };
    assert_eq!(complete("eopt expl"), "explain\n");
    assert_eq!(complete("eopt explain --fun"), "--function\n");
    assert_eq!(complete("eopt --target gfx125"), "gfx1250\n");
}
