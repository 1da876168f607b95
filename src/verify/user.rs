//! Admits a user's rules to a compilation. Proofs take too long for that, so each rule gets its trial.

use std::sync::Arc;

use super::claim::Catalog;
use super::trial::{Trial, try_claim};
use crate::error::Error;
use crate::isa::{Library, Origin, Scarce};
use crate::options::{Objective, Options};
use crate::target::Family;

pub fn library_with(family: &Family, options: &Options) -> Result<Arc<Library>, Error> {
    let is_usual = options.objective == Objective::Speed && options.cost_model.is_none();
    match is_usual && options.rules.is_empty() {
        true => Ok(family.library().clone()),
        false => own_library(family, options).map(Arc::new),
    }
}

/// The library, and if its model says `keep_least`, those of the other built-in objectives.
pub fn with_rivals(
    library: Arc<Library>,
    family: &Family,
    options: &Options,
) -> Result<Vec<Arc<Library>>, Error> {
    let (keep_least, spare_bytes) = (library.costs.keep_least, library.costs.spare_bytes);
    let mut libraries = vec![library];
    for (objective, scarce) in [
        (Objective::Speed, Scarce::Nothing),
        (Objective::Size, Scarce::Size),
        (Objective::Registers, Scarce::Registers),
    ] {
        if keep_least != Scarce::Nothing && keep_least != scarce {
            let options = Options {
                objective,
                cost_model: None,
                ..options.clone()
            };
            let mut rival = own_library(family, &options)?;
            rival.costs.spare_bytes = spare_bytes;
            libraries.push(Arc::new(rival));
        }
    }
    Ok(libraries)
}

pub fn own_library(family: &Family, options: &Options) -> Result<Library, Error> {
    let objective = match options.objective {
        Objective::Speed => None,
        Objective::Size => Some(family.size_costs),
        Objective::Registers => Some(family.register_costs),
    };
    let library = family
        .load()
        .with_objective(objective)?
        .with_costs(options.cost_model.as_ref())?
        .with_rules(&options.rules)?;
    if options.rules.is_empty() {
        return Ok(library);
    }
    let _span = tracing::info_span!("load_rules").entered();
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
        None => Ok(library),
    }
}
