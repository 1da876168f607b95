//! What must hold for a wave to send one atomic: the laws of each reduction, and the sequences across lanes.

use std::time::Instant;

use super::{Finding, Verdict};
use crate::error::Fault;
use crate::isa::{Library, Origin};
use crate::rules::{Condition, Rule};
use crate::wave;

/// Each law of each reduction, and where it must hold.
pub fn laws(library: &Library) -> Vec<(Condition, Rule)> {
    // The left side of a law is IR, which may pass a signalling NaN on whatever the cpu does.
    let as_in_the_ir = Condition::Not(Condition::Feature("quiets".into()).into());
    let mut reductions = Vec::from_iter(library.reductions.iter().flatten());
    reductions.sort_by_key(|(_, own)| own.provenance.span.start);
    let mut laws = Vec::new();
    for (condition, reduction) in reductions {
        let condition = Condition::All(vec![library.condition(condition), as_in_the_ir.clone()]);
        laws.extend(
            reduction
                .laws()
                .into_iter()
                .map(|law| (condition.clone(), law)),
        );
    }
    laws
}

/// The findings on the sequences whose names contain `filter`, or whose files' names end in it.
pub fn sequences(library: &Library, origin: Origin, filter: &str) -> Vec<Finding> {
    let mut findings = Vec::new();
    for sequence in library.sequences.iter() {
        let (start, span) = (Instant::now(), sequence.provenance.span);
        let rule = format!("atomic-sequence-{}", sequence.name);
        let is_wanted = rule.contains(filter) || library.files.name(span).ends_with(filter);
        if !is_wanted || library.files.origin(span) != origin {
            continue;
        }
        let verdict = match wave::prove(&sequence) {
            Ok(()) => Verdict::Proved,
            Err(why) => {
                let fault = Fault::malformed(span, format!("`{rule}` is wrong: {why}"));
                Verdict::Wrong(library.locate(fault))
            }
        };
        findings.push(Finding {
            rule,
            place: library.files.place(span),
            verdict,
            time: start.elapsed(),
        });
    }
    findings
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::isa::Source;
    use crate::target::{FAMILIES, SHARED_RULES};
    use crate::verify::claim::Catalog;
    use crate::verify::trial::{Trial, try_claim};

    fn library(entries: &str) -> Library {
        let text = format!("(version 1)\n{entries}").leak();
        let own = Source {
            name: "planted.rules",
            text,
        };
        crate::precompile::library(SHARED_RULES, &[own], &Default::default())
            .unwrap_or_else(|error| panic!("{error}"))
    }

    fn broken_laws(reduction: &str) -> Vec<String> {
        let mut catalog = Catalog::default();
        let faults = catalog.add_all(
            &library(&format!("(for T (f32) {reduction})")),
            Origin::Target,
            "",
        );
        assert!(faults.is_empty() && !catalog.instances.is_empty());
        let fails = |index: &usize| matches!(try_claim(&catalog.claims[*index]), Trial::Failed(_));
        let broken = catalog
            .instances
            .iter()
            .filter(|instance| instance.claims.iter().any(fails));
        broken.map(|instance| instance.name.clone()).collect()
    }

    #[test]
    fn infinity_is_no_identity_of_a_minimum() {
        let least = |identity: &str| {
            broken_laws(&format!(
                "(reduction fmin (minnum ?old ?x) (combine (minimumnum ?a ?b)) (identity {identity}) (idempotent)
                   (lane (select ?first ?old (minnum ?old ?x))))"
            ))
        };
        assert_eq!(least("nan"), [""; 0]);
        assert_eq!(least("inf"), ["atomic-fmin-identity [f32]"]);
    }

    #[test]
    fn the_first_lane_cannot_add_zero_copies() {
        let broken = broken_laws(
            "(reduction fadd (fadd ?old ?x) (combine (fadd ?a ?b)) (identity -0.0) (repeat (fmul ?x (uitofp.f32.i32 ?n))) (regroups))",
        );
        assert!(
            broken.contains(&"atomic-fadd-no-copy [f32]".to_owned()),
            "{broken:?}"
        );
    }

    #[test]
    fn a_float_sum_must_say_that_it_regroups() {
        let broken = broken_laws(
            "(reduction fadd (fadd ?old ?x) (combine (fadd ?a ?b)) (identity -0.0) (repeat (fmul ?x (uitofp.f32.i32 ?n)))
               (lane (select ?first ?old (fadd ?old ?x))))",
        );
        assert!(
            broken.contains(&"atomic-fadd-associativity [f32]".to_owned()),
            "{broken:?}"
        );
    }

    #[test]
    fn built_in_sequences_are_proved() {
        let findings = FAMILIES
            .map(|family| sequences(family.library(), Origin::Target, ""))
            .concat();
        assert!(findings.len() >= 10);
        for finding in findings {
            assert!(matches!(finding.verdict, Verdict::Proved), "{finding:?}");
        }
    }

    #[test]
    fn wrong_sequences_are_refuted() {
        let shifts = "(for n (1 2) (permutation shift-$n (lanes-if (ule.i64 $n ?lane) (only-lane (sub.i64 ?lane $n)))))";
        let verdict = |clauses: &str| {
            let library = library(&format!("{shifts} (sequence s (lanes 4) {clauses})"));
            match &sequences(&library, Origin::Target, "")[0].verdict {
                Verdict::Wrong(error) => error.to_string(),
                _ => "proved".to_owned(),
            }
        };
        let scan = "(steps ((combine t t shift-1) (combine t t shift-2)))";
        let cases = [
            (
                format!("{scan} (total (t 3)) (through t) (whole-wave)"),
                "proved",
            ),
            (
                format!("{scan} (total (t 3)) (before t) (whole-wave)"),
                "lane 0 ends with",
            ),
            (
                format!("{scan} (total (t 2)) (whole-wave)"),
                "only the lanes 0x7",
            ),
            (
                format!("{scan} (total (u 3)) (whole-wave)"),
                "nothing in `u`",
            ),
            // An inactive lane would pass nothing on.
            (format!("{scan} (total (t last))"), "does not stand for"),
            (
                "(steps ((combine t t shift-1) (combine t t shift-1))) (total (t 3)) (whole-wave)"
                    .to_owned(),
                "count twice",
            ),
        ];
        for (clauses, wanted) in cases {
            assert!(
                verdict(&clauses).contains(wanted),
                "{clauses}: {}",
                verdict(&clauses)
            );
        }
    }
}
