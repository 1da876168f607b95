//! Costs only guess at a function's size and registers. Under `keep_least`, each function is compiled
//! under the other built-in objectives too, and then takes the model whose code measured best.

use std::sync::Arc;
use std::time::Duration;

use rayon::prelude::*;

use super::{Compilation, Search};
use crate::error::Result;
use crate::isa::{Library, Scarce};
use crate::{Measured, Options, ir, measure};

/// Each function under one model. What does not compile is no contender.
fn trials(compilation: &Compilation, search: Search) -> Vec<Option<Measured>> {
    let jobs = compilation.jobs();
    let trials = jobs
        .par_iter()
        .map(|&job| measure::function(job, search).ok());
    trials.collect()
}

impl Compilation<'_> {
    /// The first of the `libraries` is the one in force, and the second is for speed.
    /// `module` is the one that this was made from.
    pub(super) fn choose_models(
        &mut self,
        module: &ir::Module,
        options: &Options,
        libraries: &[Arc<Library>],
    ) -> Result<()> {
        let _span = tracing::info_span!("try_objectives").entered();
        let score = |code: &Measured| match libraries[0].costs.keep_least {
            Scarce::Registers => code.registers,
            _ => code.size,
        };
        let mut best = vec![usize::MAX; self.functions.len()];
        self.trial_times = vec![Duration::ZERO; self.functions.len()];
        // Of equals the first stays, so a function gives up no speed for nothing.
        for library in libraries[1..].iter().chain(&libraries[..1]) {
            // Printing leaves its mark on a target's survey, so each trial has a compilation of its own.
            let rival =
                Compilation::with_libraries(module, options, |_| Ok(vec![library.clone()]))?;
            for (index, code) in trials(&rival, Search::of(options)).iter().enumerate() {
                let Some(code) = code else { continue };
                self.trial_times[index] += code.time;
                if score(code) < best[index] {
                    best[index] = score(code);
                    self.functions[index].1 = self.isas.len() + rival.functions[index].1;
                }
            }
            self.isas.extend(rival.isas);
        }
        Ok(())
    }
}
