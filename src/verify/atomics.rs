//! What must hold for a wave to send one atomic: the laws of each reduction, and the sequences across lanes.

use std::time::Instant;

use super::{Finding, Verdict};
use crate::error::Result;
use crate::isa::{Library, Origin, Reduction, Sequence};
use crate::rules::{self, Entry, Rule};
use crate::wave;

/// Each law, in the surroundings of its reduction.
pub fn laws(library: &Library, origin: Origin) -> Result<Vec<(Entry, Rule)>> {
    // The left side of a law is IR, which may pass a signalling NaN on whatever the cpu does.
    let as_in_the_ir = rules::read("when (not quiets)", 0)?;
    let mut laws = Vec::new();
    for slot in library
        .wave_entries("reduction")
        .filter(|slot| slot.origin == origin)
    {
        let entry = slot.entry.within(&as_in_the_ir, None);
        let own = Reduction::compile(&entry, library)?.laws();
        laws.extend(own.into_iter().map(|law| (entry.clone(), law)));
    }
    Ok(laws)
}

/// The findings on the sequences whose names contain `filter`, or whose files' names end in it.
pub fn sequences(library: &Library, origin: Origin, filter: &str) -> Result<Vec<Finding>> {
    let mut findings = Vec::new();
    for slot in library
        .wave_entries("sequence")
        .filter(|slot| slot.origin == origin)
    {
        let (start, source) = (Instant::now(), &slot.entry.source);
        let sequence = Sequence::compile(&slot.entry, library)?;
        let rule = format!("atomic-sequence-{}", sequence.name);
        if !rule.contains(filter) && !library.files.name(source.span).ends_with(filter) {
            continue;
        }
        let verdict = match wave::prove(&sequence) {
            Ok(()) => Verdict::Proved,
            Err(why) => {
                Verdict::Wrong(library.locate(source.fault(format!("`{rule}` is wrong: {why}"))))
            }
        };
        findings.push(Finding {
            rule,
            place: library.files.place(source.span),
            verdict,
            time: start.elapsed(),
        });
    }
    Ok(findings)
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
            index: None,
        };
        Library::load(SHARED_RULES, &[own], FAMILIES[0].costs)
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
            .map(|family| sequences(family.library(), Origin::Target, "").unwrap())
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
            match &sequences(&library, Origin::Target, "").unwrap()[0].verdict {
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
