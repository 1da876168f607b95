//! The manual's example of a new instruction: with its file alone added, the rule is proved and the instruction is used.

use std::sync::Arc;
use std::time::Duration;

use super::claim::Catalog;
use super::prove::{Proof, Prover};
use crate::isa::{Library, Origin, Source};
use crate::pipeline::{self, Compilation, Search};
use crate::target::{FAMILIES, SHARED_RULES};
use crate::{Options, Stage};

fn block(language: &str) -> &'static str {
    let page = include_str!("../../notes/extending.md");
    let (_, rest) = page.split_once(&format!("```{language}\n")).unwrap();
    rest.split("```").next().unwrap()
}

fn library(text: &'static str) -> Arc<Library> {
    let name = "rewrites/amdgpu/means.rules";
    let own = [FAMILIES[0].rules, &[Source { name, text }]].concat();
    let library = crate::precompile::library(SHARED_RULES, &own, &FAMILIES[0].library().costs);
    Arc::new(library.unwrap_or_else(|error| panic!("{error}")))
}

#[test]
fn the_new_instruction_is_selected() {
    let module = pipeline::read(block("llvm")).unwrap();
    let options = Options {
        cpu: Some("gfx1100".to_owned()),
        ..Options::default()
    };
    let compile = |library: Arc<Library>| {
        let compilation = Compilation::with_libraries(&module, &options, |_| Ok(vec![library]));
        let assembly = compilation
            .unwrap()
            .print(Stage::Assembly, Search::of(&options));
        assembly.unwrap()
    };
    assert!(!compile(FAMILIES[0].library().clone()).contains("v_lerp_u8"));
    assert!(compile(library(block("lisp"))).contains("v_lerp_u8 v0, v0, v1, 0"));
}

#[test]
fn its_rule_is_proved_and_a_slip_in_it_is_refuted() {
    let prover = match Prover::new(Duration::from_secs(600)) {
        Ok(prover) => prover,
        Err(fault) => return assert!(std::env::var_os("CI").is_none(), "{}", fault.message),
    };
    let proof = |text: &'static str| {
        let mut catalog = Catalog::default();
        let faults = catalog.add_all(&library(text), Origin::Target, "means-of-bytes");
        assert!(faults.is_empty());
        prover.prove(&catalog.claims[0])
    };
    assert!(matches!(proof(block("lisp")), Proof::Found));
    let slip = block("lisp").replace("0xfefefefe", "0xfefefffe");
    assert!(matches!(proof(slip.leak()), Proof::Refuted(_)));
}
