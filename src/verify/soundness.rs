//! Every built-in rule passes its trial.
//!
//! `EOPT_RULE=TEXT` keeps the rules whose names contain the text.

use rayon::prelude::*;

use super::claim::Catalog;
use super::trial::{Trial, try_claim};
use crate::error::Fault;
use crate::isa::{Library, Origin, Source};
use crate::target::{FAMILIES, SHARED_RULES, shared_library};

/// One report for each written entry that fails.
fn failures(library: &Library, origin: Origin, filter: &str) -> Vec<String> {
    let mut catalog = Catalog::default();
    let faults = catalog.add_all(library, origin, filter);
    let trials: Vec<Trial> = catalog.claims.par_iter().map(try_claim).collect();
    let mut failed: Vec<(Fault, Vec<&str>)> = Vec::new();
    for instance in &catalog.instances {
        let refuted = instance
            .claims
            .iter()
            .find_map(|&index| match &trials[index] {
                Trial::Failed(found) => Some(found.fault(instance, &catalog.claims[index])),
                _ => None,
            });
        let is_unmet = |&index: &usize| matches!(trials[index], Trial::GuardsUnmet);
        let unmet = !instance.claims.is_empty() && instance.claims.iter().all(is_unmet);
        let unmet = unmet.then(|| instance.fault("has guards that no input met"));
        if let Some(fault) = refuted.or(unmet) {
            match failed
                .iter_mut()
                .find(|(first, _)| first.span == fault.span)
            {
                Some((_, twins)) => twins.push(&instance.name),
                None => failed.push((fault, Vec::new())),
            }
        }
    }
    let report = |(fault, twins): (Fault, Vec<&str>)| match twins.is_empty() {
        true => library.locate(fault).to_string(),
        false => format!(
            "{}\nalso failing: {}",
            library.locate(fault),
            twins.join(", ")
        ),
    };
    let faults = faults.into_iter().map(|fault| (fault, Vec::new()));
    faults.chain(failed).map(report).collect()
}

fn assert_sound(library: &Library, origin: Origin) {
    let filter = std::env::var("EOPT_RULE").unwrap_or_default();
    let failures = failures(library, origin, &filter);
    let count = failures.len();
    assert!(
        count == 0,
        "\n{}\n\n{count} entries fail",
        failures.join("\n\n")
    );
}

fn assert_family_sound(name: &str) {
    let family = FAMILIES.into_iter().find(|family| family.name == name);
    assert_sound(
        family.expect("a family has this name").library(),
        Origin::Target,
    );
}

#[test]
fn shared() {
    assert_sound(&shared_library(), Origin::Shared);
}

#[test]
fn amdgpu() {
    assert_family_sound("amdgpu");
}

#[test]
fn hexagon() {
    assert_family_sound("hexagon");
}

#[test]
fn nvptx() {
    assert_family_sound("nvptx");
}

fn planted(rule: &str) -> String {
    let text = format!("(version 1)\n(for T (f32) {rule})").leak();
    let name = "planted.rules";
    let own = [Source { name, text }];
    match crate::precompile::library(&SHARED_RULES[..1], &own, &Default::default()) {
        Ok(library) => failures(&library, Origin::Target, "").concat(),
        Err(error) => error.to_string(),
    }
}

#[test]
fn planted_faults_are_found() {
    let cases = [
        ("(rule r (maximumnum ?x ?x) = ?x)", "signalling NaN (0x"),
        (
            "(rule r (fadd ?x 0.0) => ?x (if (canonical ?x)))",
            "?x = -0.0 (0x80000000)",
        ),
        (
            "(rule r (fmul ?x 1.0) => ?x (when (not quiets)))",
            ") flush-f32",
        ),
        (
            "(rule r (fmul ?x 1.0) => ?x (when (not flush-f32)))",
            "under quiets",
        ),
        (
            "(rule r (minnum ?a ?b) = (minimumnum ?a ?b))",
            "is no equality",
        ),
        (
            "(rule r (shl ?x ?n) = (shl ?x (and ?n 31)))",
            "is no equality",
        ),
        ("(rule r (shl ?x (and ?n 31)) => (shl ?x ?n))", "is wrong"),
        (
            "(rule r (zext.i32.i8 ?x) => (anyext.i32.i8 ?x))",
            "is wrong",
        ),
        (
            "(rule r (anyext.i32.i8 ?x) => (zext.i32.i8 (not.i8 ?x)))",
            "is wrong",
        ),
        (
            "(choose r (select (olt ?a ?b) ?a ?b) => (fmin ?a ?b) (flags nnan))",
            "0.0",
        ),
        ("(rule r (add ?x ?y) = ?x (if (ult ?y 0)))", "no input met"),
        ("(rule r (add ?x 0) = ?x (when quites))", "`quites`"),
        ("(rule r (add ?x 0) = ?y)", "does not bind"),
    ];
    for (rule, expected) in cases {
        let report = planted(rule);
        let is_located = report.contains("planted.rules:2:");
        assert!(is_located && report.contains(expected), "{rule}\n{report}");
    }
}

#[test]
fn freedoms_are_respected() {
    let rules = [
        "(rule r (minnum ?a ?b) => (minimumnum ?a ?b))",
        "(rule r (fneg (fmul ?a ?b)) = (fmul (fneg ?a) ?b) (when quiets))",
        "(rule r (add (shl ?x ?n) ?y) => (add (shl ?x (and ?n 31)) ?y))",
        "(rule r (add.i8 ?a ?b) = (trunc.i8.i32 (add (anyext.i32.i8 ?a) (anyext.i32.i8 ?b))))",
        "(rule r (or (shl ?x ?a) (lshr ?x ?b)) => (fshl ?x ?x ?a) (if (eq (add ?a ?b) 32)))",
        "(rule r (umulh.i64 (anyext.i64.i8 ?x) 0) => (uadd-sat.i64 0 0))",
        "(choose r (fadd ?x 0.0) => (canonicalize ?x) (flags nsz))",
        "(choose r (select (olt ?a ?b) ?a ?b) => (fmin ?a ?b) (flags nnan nsz) (when (not flush-f32)))",
    ];
    for rule in rules {
        assert_eq!(planted(rule), "", "{rule}");
    }
}
