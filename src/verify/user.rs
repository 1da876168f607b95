//! Admits a user's rules to a compilation. Proofs take too long for that, so each rule gets its trial.

use std::sync::Arc;

use super::claim::Catalog;
use super::trial::{Trial, try_claim};
use crate::error::Error;
use crate::isa::{Library, Origin};
use crate::options::Options;
use crate::target::{Family, SHARED_RULES};

pub fn library_with(family: &Family, options: &Options) -> Result<Arc<Library>, Error> {
    let (files, costs) = (&options.rules, options.cost_model.as_ref());
    if files.is_empty() && costs.is_none() {
        return Ok(family.library().clone());
    }
    let library = Library::load(SHARED_RULES, family.rules, family.costs)?
        .with_costs(costs)?
        .with_rules(files)?;
    let mut catalog = Catalog::default();
    let unstated = catalog.add_all(&library, Origin::User, "");
    let claims = catalog.instances.iter().flat_map(|instance| {
        let indices = instance.claims.iter();
        indices
            .map(|&index| &catalog.claims[index])
            .map(move |claim| (instance, claim))
    });
    let refuted = claims.filter_map(|(instance, claim)| match try_claim(claim) {
        Trial::Failed(found) => Some(found.fault(instance, claim)),
        Trial::Passed | Trial::GuardsUnmet => None,
    });
    match unstated.into_iter().chain(refuted).next() {
        Some(fault) => Err(library.locate(fault)),
        None => Ok(Arc::new(library)),
    }
}
