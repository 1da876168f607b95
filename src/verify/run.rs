//! Verifies the built-in rules or a user's, and says how each instance fared.

use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use rayon::prelude::*;

use super::claim::{Catalog, Instance};
use super::facts;
use super::prove::{Proof, Prover};
use super::trial::{Trial, try_briefly, try_claim};
use crate::error::{Error, Fault};
use crate::isa::{Library, Origin};
use crate::options::RuleFile;
use crate::target::{FAMILIES, Family, shared_library};

/// Stands in the place of a target for the transfer functions of the facts.
const FACTS: &str = "facts";

/// What to verify.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct VerifyOptions {
    /// Files to verify on top of the built-in rules. With none, the built-in rules are verified.
    pub rules: Vec<RuleFile>,
    /// `shared`, `amdgpu`, `hexagon` or `nvptx`: whose built-in rules to verify, or to read `rules` with.
    /// `facts` verifies the facts behind the guards at every type, and not just where that is quick.
    pub target: Option<String>,
    /// Keeps the instances whose names contain this, or whose files' names end in it.
    pub filter: String,
    /// How long the solver may work on one instance under one mode.
    pub timeout: Duration,
}

impl Default for VerifyOptions {
    fn default() -> Self {
        Self {
            rules: Vec::new(),
            target: None,
            filter: String::new(),
            timeout: Duration::from_secs(10),
        }
    }
}

/// How one rule fared at one type, under every mode where it can fire.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Finding {
    /// The rule's name, and its type in brackets.
    pub rule: String,
    /// `FILE:LINE`.
    pub place: String,
    pub verdict: Verdict,
    pub time: Duration,
}

#[derive(Clone, Debug)]
pub enum Verdict {
    Proved,
    /// No test failed, but no proof was found in time.
    Tested,
    /// The rule mentions an instruction or an operation that has no written meaning.
    Trusted,
    /// The rule has a counterexample, or nothing meets its guards.
    Wrong(Error),
}

/// Proves rules with the z3 program. `progress` is shown each finding as it is made, and told how
/// many there will be.
pub fn verify(
    options: &VerifyOptions,
    progress: impl Fn(&Finding, usize) + Sync,
) -> Result<Vec<Finding>, Error> {
    let mut catalog = Catalog::default();
    let (mut homes, mut sequences) = (Vec::new(), Vec::new());
    for (library, origin) in libraries(options)? {
        let faults = catalog.add_all(&library, origin, &options.filter);
        if let Some(fault) = faults.into_iter().next() {
            return Err(library.locate(fault));
        }
        sequences.extend(super::atomics::sequences(&library, origin, &options.filter));
        homes.resize(catalog.instances.len(), library);
    }
    let mut steps = facts::steps();
    steps.retain(|step| match options.target.as_deref() {
        _ if !options.rules.is_empty() || !step.to_string().contains(&options.filter) => false,
        Some(target) => target == FACTS,
        None => step.is_quick(),
    });
    let total = homes.len() + steps.len() + sequences.len();
    sequences
        .iter()
        .for_each(|finding| progress(finding, total));
    let judge = Judge {
        prover: Prover::new(options.timeout).map_err(|fault| fault.locate("", ""))?,
        trials: catalog.claims.iter().map(|_| OnceLock::new()).collect(),
        catalog: &catalog,
    };
    let finding = |(instance, library): (&Instance, &Arc<Library>)| {
        let start = Instant::now();
        let verdict = judge.verdict(instance);
        let finding = Finding {
            rule: instance.name.clone(),
            time: start.elapsed(),
            place: library.files.place(instance.span),
            verdict: verdict.unwrap_or_else(|fault| Verdict::Wrong(library.locate(fault))),
        };
        progress(&finding, total);
        finding
    };
    let instances = catalog.instances.par_iter().zip(&homes).with_max_len(1);
    let steps = steps.par_iter().with_max_len(1).map(|step| {
        let start = Instant::now();
        let verdict = step.verdict(&judge.prover);
        let finding = Finding {
            rule: step.to_string(),
            place: "src/facts".into(),
            verdict,
            time: start.elapsed(),
        };
        progress(&finding, total);
        finding
    });
    Ok(instances
        .map(finding)
        .chain(steps)
        .chain(sequences)
        .collect())
}

/// Each library to read, and which of its rules to verify.
fn libraries(options: &VerifyOptions) -> Result<Vec<(Arc<Library>, Origin)>, Error> {
    let name = |family: Option<&Family>| family.map_or("shared", |family| family.name);
    let mut families: Vec<Option<&Family>> = [None].into_iter().chain(FAMILIES.map(Some)).collect();
    if let Some(target) = &options.target {
        let names: Vec<&str> = families.iter().map(|&family| name(family)).collect();
        families.retain(|&family| name(family) == target);
        if families.is_empty() && target != FACTS {
            let fault = Fault::usage(format!("unknown target `{target}`"));
            return Err(fault
                .with_help(format!("name one of {}, {FACTS}", names.join(", ")))
                .locate("", ""));
        }
    }
    let load = |family: Option<&Family>| {
        let library = family.map_or_else(shared_library, Family::load);
        library.with_rules(&options.rules).map(Arc::new)
    };
    if options.rules.is_empty() {
        let origin = |family: Option<&Family>| family.map_or(Origin::Shared, |_| Origin::Target);
        return families
            .into_iter()
            .map(|family| Ok((load(family)?, origin(family))))
            .collect();
    }
    // Rules that need no target are verified under every mode. Others, for each target that reads them.
    let (mut loaded, mut errors) = (Vec::new(), Vec::new());
    for family in families {
        match load(family) {
            Ok(library) if family.is_none() => return Ok(vec![(library, Origin::User)]),
            Ok(library) => loaded.push((library, Origin::User)),
            Err(error) => errors.push(error),
        }
    }
    let furthest = errors.into_iter().max_by_key(Error::line);
    furthest
        .filter(|_| loaded.is_empty())
        .map_or(Ok(loaded), Err)
}

struct Judge<'a> {
    catalog: &'a Catalog,
    trials: Vec<OnceLock<Trial>>,
    prover: Prover,
}

impl Judge<'_> {
    fn verdict(&self, instance: &Instance) -> Result<Verdict, Fault> {
        if instance.claims.is_empty() {
            return Ok(Verdict::Trusted);
        }
        let claims = || {
            instance
                .claims
                .iter()
                .map(|&index| &self.catalog.claims[index])
        };
        let mut is_met = false;
        for (&index, claim) in instance.claims.iter().zip(claims()) {
            match self.trials[index].get_or_init(|| try_briefly(claim)) {
                Trial::Failed(found) => return Err(found.fault(instance, claim)),
                Trial::Passed => is_met = true,
                Trial::GuardsUnmet => {}
            }
        }
        if !is_met && claims().all(|claim| self.prover.is_vacuous(claim)) {
            return Err(instance.fault("has guards that nothing meets"));
        }
        let mut proofs = claims().map(|claim| (claim, self.prover.prove(claim)));
        let Some((unproved, proof)) = proofs.find(|(_, proof)| !matches!(proof, Proof::Found))
        else {
            return Ok(Verdict::Proved);
        };
        // A trial's counterexample is the plainer one.
        for claim in claims() {
            if let Trial::Failed(found) = try_claim(claim) {
                return Err(found.fault(instance, claim));
            }
        }
        match proof {
            Proof::Refuted(found) => Err(found.fault(instance, unproved)),
            _ => Ok(Verdict::Tested),
        }
    }
}
