//! `eopt compare` and `--stats`, as a user runs them.

use std::fs;
use std::process::{Command, Output};

use serde_json::Value;
use tempfile::TempDir;

const CLAMP: &str = "define i32 @NAME(i32 %x) {
  %a = call i32 @llvm.smax.i32(i32 %x, i32 0)
  %b = call i32 @llvm.smax.i32(i32 %a, i32 -5)
  %c = call i32 @llvm.smin.i32(i32 %b, i32 63)
  ret i32 %c
}
";
const SUM: &str = "define i32 @sum(i32 %a, i32 %b) { %c = add i32 %a, %b  ret i32 %c }";

fn folder(files: &[(&str, &str)]) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    for (name, text) in files {
        let path = folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }
    folder
}

fn corpus() -> TempDir {
    let clamp = CLAMP.replace("NAME", "clamp");
    folder(&[
        ("in/sum.ll", SUM),
        ("in/deep/clamp.ll", &clamp),
        ("in/notes.txt", "no IR"),
    ])
}

/// The exit code, standard output and standard error. The arguments are split as a shell would.
fn eopt(folder: &TempDir, arguments: &str) -> (i32, String, String) {
    let mut command = Command::new(env!("CARGO_BIN_EXE_eopt"));
    command
        .current_dir(folder)
        .args(shlex::split(arguments).unwrap());
    let Output {
        status,
        stdout,
        stderr,
    } = command.output().unwrap();
    let [stdout, stderr] = [stdout, stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    (status.code().unwrap(), stdout, stderr)
}

fn json(folder: &TempDir, arguments: &str) -> Value {
    let (code, report, errors) = eopt(folder, &format!("compare --format json {arguments}"));
    assert_eq!((code, errors.as_str()), (0, ""));
    serde_json::from_str(&report).unwrap()
}

#[test]
fn the_summary_follows_from_the_functions() {
    let report = json(
        &corpus(),
        "in in/sum.ll --target gfx1100 -O2,0 --by instructions",
    );
    let [baseline, plain] = [0, 1].map(|at| &report["variants"][at]);
    assert_eq!(
        (&report["files"], &baseline["name"], &plain["name"]),
        (&2.into(), &"O2".into(), &"O0".into())
    );
    let count = |function: usize, variant: usize| {
        report["functions"][function]["figures"][variant]["instructions"]
            .as_f64()
            .unwrap()
    };
    let (before, after) = (count(0, 0), count(0, 1));
    assert!(before < after && count(1, 0) == count(1, 1));
    let summary = &plain["summary"]["instructions"];
    assert_eq!(
        (&summary["helped"], &summary["hurt"]),
        (&0.into(), &1.into())
    );
    assert_eq!(summary["total"], after + count(1, 1));
    assert!((summary["ratio"].as_f64().unwrap() - (after / before).sqrt()).abs() < 1e-9);
    assert_eq!(plain["hurt_most"][0]["function"], "clamp");
    assert_eq!(plain["helped_most"], Value::Array(Vec::new()));

    let (_, table, _) = eopt(&corpus(), "compare in --target gfx1100 -O0");
    let worst = table.split_once("hurt most in cycles\n").expect(&table).1;
    assert!(
        worst.trim_end().ends_with("clamp in in/deep/clamp.ll"),
        "{table}"
    );
}

#[test]
fn each_kind_of_variant_reaches_the_compiler() {
    let folder = corpus();
    let rule = "(version 1)\n(for T (i32) (choose by-difference (add ?a ?b) = (sub (xor ?a ?b) (mul (and ?a ?b) -2))))";
    fs::write(folder.path().join("slow.rules"), rule).unwrap();
    fs::write(
        folder.path().join("my model.toml"),
        "version = 1\nclasses.long.cost = 9",
    )
    .unwrap();
    let arguments = "in --target gfx1100 --cost-model 'my model.toml' --variant 'dsp: -mcpu=hexagonv75' \
                     --variant 'mine: -O0 --rules slow.rules' --variant=-O0 --objective size";
    let report = json(&folder, arguments);
    let variants = report["variants"].as_array().unwrap();
    let names: Vec<&Value> = variants.iter().map(|own| &own["name"]).collect();
    assert_eq!(
        names,
        ["baseline", "size", "my model.toml", "dsp", "mine", "-O0"]
    );
    let total =
        |at: usize, figure: &str| variants[at]["summary"][figure]["total"].as_f64().unwrap();
    assert_eq!(variants[1]["ranked_by"], "size_bytes");
    assert!(total(2, "instructions") > total(0, "instructions"));
    assert!(total(3, "cycles") < total(0, "cycles"));
    assert!(total(4, "instructions") > total(5, "instructions"));
    let based = json(&folder, "in --target gfx1100 --base=-O0");
    assert_eq!(
        based["variants"][0]["summary"]["instructions"]["total"],
        total(5, "instructions")
    );
}

#[test]
fn a_file_that_fails_is_reported_with_the_rest() {
    let folder = corpus();
    fs::write(folder.path().join("in/broken.ll"), "\ndefine oops").unwrap();
    let (code, _, errors) = eopt(
        &folder,
        "compare in missing.ll --target sm_90 -O0 -o out.json",
    );
    assert!(
        code == 1 && errors.contains("in/broken.ll:2:") && errors.contains("2 of 4 files failed"),
        "{errors}"
    );
    let report: Value =
        serde_json::from_slice(&fs::read(folder.path().join("out.json")).unwrap()).unwrap();
    assert_eq!(report["variants"][1]["compared"], 2);
    assert_eq!(
        (
            &report["failures"][0]["file"],
            &report["failures"][2]["file"]
        ),
        (&"in/broken.ll".into(), &"missing.ll".into())
    );
}

#[test]
fn wrong_options_stop_the_run_at_once() {
    let folder = corpus();
    fs::write(folder.path().join("bad.toml"), "version = 1\nspeed = 3").unwrap();
    fs::create_dir(folder.path().join("empty")).unwrap();
    let cases = [
        ("in --cost-model bad.toml", 1, "bad.toml:2:1"),
        ("in --objective small", 2, "invalid value 'small'"),
        ("in --variant 'a: --fast'", 2, "in the options of \"a\""),
        (
            "in --variant 'a: -O1' --variant 'a: -O3'",
            2,
            "two variants are named",
        ),
        ("in --variant '-O1 \"'", 2, "a quote is left open"),
        ("empty", 2, "holds no .ll file"),
        ("in -o nowhere/out.html", 4, "its folder does not exist"),
    ];
    for (arguments, expected, message) in cases {
        let (code, report, errors) =
            eopt(&folder, &format!("compare --target gfx1100 {arguments}"));
        assert!(
            code == expected && report.is_empty() && errors.contains(message),
            "{arguments}: {code} {errors}"
        );
    }
}

#[test]
#[cfg(unix)]
fn names_stay_text() {
    let (file, function) = ("=cmd|\"a\",\nb<!--.ll", "=1+1</script><script>alert('x')//");
    let folder = folder(&[(file, &CLAMP.replace("NAME", &format!("\"{function}\"")))]);
    let report = |format: &str| {
        let arguments =
            format!("compare '{file}' --target gfx1100 --variant '@<b>: -O0' --format {format}");
        eopt(&folder, &arguments).1
    };
    let text = report("csv");
    let records: Vec<_> = csv::Reader::from_reader(text.as_bytes())
        .into_records()
        .map(Result::unwrap)
        .collect();
    let cells: Vec<&str> = records[1].iter().take(3).collect();
    assert_eq!(
        (records.len(), cells),
        (
            2,
            vec![&*format!("'{file}"), &format!("'{function}"), "'@<b>"]
        )
    );

    let page = report("html");
    let (_, rest) = page.split_once("id=\"contents\">").unwrap();
    let contents: Value = serde_json::from_str(rest.split_once('<').unwrap().0).unwrap();
    let row = &contents["report"]["functions"][0];
    assert_eq!(
        (&row["file"], &row["function"]),
        (&file.into(), &function.into())
    );
    assert!(contents["texts"][1].as_str().unwrap().contains(function));
    assert!(!page.contains("innerHTML") && !page.contains("<b>"));
    assert!(report("table").contains("in =cmd|\"a\",\\nb<!--.ll\n"));
}

#[test]
fn stats_show_nodes_and_spent_budgets() {
    let folder = corpus();
    let compile = |options: &str| {
        eopt(
            &folder,
            &format!("--target gfx1100 in/deep/clamp.ll {options}"),
        )
    };
    let (_, assembly, stats) = compile("--stats");
    assert_eq!(assembly, compile("").1);
    assert!(
        stats.contains("\nsaturate ") && stats.ends_with("no budget ran out\n"),
        "{stats}"
    );
    let numbers = |line: &str| {
        line.split_whitespace()
            .map_while(|word| word.parse().ok())
            .collect::<Vec<f64>>()
    };
    let function = numbers(
        stats
            .lines()
            .find(|line| line.ends_with("  clamp"))
            .unwrap(),
    );
    let by_rules = numbers(stats.lines().rfind(|line| line.contains("(all ")).unwrap());
    assert!(
        by_rules[0] > 0.0 && function[1] + by_rules[0] <= function[2],
        "{stats}"
    );
    for (option, budget) in [("--rounds 1", "\nrounds  "), ("--growth 0", "\nnodes  ")] {
        let (_, _, stats) = compile(&format!("--stats {option}"));
        assert!(
            stats.contains(budget) && stats.ends_with("in clamp\n"),
            "{stats}"
        );
    }
    assert!(!compile("--time-passes").2.contains("budget"));
}

#[test]
fn the_report_never_replaces_an_input() {
    let folder = corpus();
    let command = "compare in --target gfx1100 -O0 --by size_bytes -o";
    let (code, _, errors) = eopt(&folder, &format!("{command} in/deep/../sum.ll"));
    assert!(code != 0 && errors.contains("it is an input"), "{errors}");
    let read = |name: &str| fs::read_to_string(folder.path().join(name)).unwrap();
    assert_eq!(read("in/sum.ll"), SUM);

    assert_eq!(eopt(&folder, &format!("{command} in/page.htm")).0, 0);
    assert!(read("in/page.htm").contains("<html"));
}
