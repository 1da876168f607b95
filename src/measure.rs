//! Compiles a module and gives the figures of each function, for experiments with models, rules and budgets.
//!
//! No figure depends on the cost model in force, so those of different models can be compared.

use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use rayon::prelude::*;

use crate::error::{self, Error};
use crate::isa::Library;
use crate::pipeline::{self, Compilation, Search};
use crate::target::{FAMILIES, Family, Job};
use crate::{Options, Stage, machine, verify};

/// One compiled function. `notes/cost-models.md` defines each figure for each target.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Measured {
    pub name: String,
    pub assembly: String,
    /// Instructions in the assembly, besides waits and hints.
    pub instructions: usize,
    /// An estimate for one call, in which each loop runs eight times.
    pub cycles: f64,
    /// What the target's built-in model for speed charges for the code.
    pub cost: f64,
    pub registers: usize,
    /// Bytes of machine code.
    pub size: usize,
    /// How long it took to compile.
    pub time: Duration,
}

/// Compiles any number of files under one set of options, whose rules and costs it loads once.
///
/// ```
/// let mut options = eopt::Options::default();
/// options.target = Some("gfx1100".into());
/// options.objective = eopt::Objective::Size;
/// let source = "define i32 @sum(i32 %a, i32 %b) { %c = add i32 %a, %b  ret i32 %c }";
/// let functions = eopt::Meter::new(options).measure("sum.ll", source)?;
/// assert_eq!((functions[0].instructions, functions[0].size), (2, 12));
/// # Ok::<(), eopt::Error>(())
/// ```
pub struct Meter {
    options: Options,
    /// By family. Entries compile when they are first used, so a shared library would favour a later meter's times.
    libraries: [OnceLock<Result<Vec<Arc<Library>>, Error>>; FAMILIES.len()],
}

impl Meter {
    pub fn new(options: Options) -> Self {
        Self {
            options,
            libraries: Default::default(),
        }
    }

    /// The functions of the LLVM IR in `source`, in its order. It fails where [`crate::compile`] does.
    pub fn measure(&self, file: &str, source: &str) -> Result<Vec<Measured>, Error> {
        self.functions(source)
            .map_err(|fault| fault.locate(file, source))
    }

    fn libraries(&self, family: &Family) -> Result<Vec<Arc<Library>>, Error> {
        let at = FAMILIES.iter().position(|own| own.name == family.name);
        let load = || {
            let library = verify::own_library(family, &self.options)?;
            verify::with_rivals(Arc::new(library), family, &self.options)
        };
        self.libraries[at.expect("every family is listed")]
            .get_or_init(load)
            .clone()
    }

    fn functions(&self, source: &str) -> error::Result<Vec<Measured>> {
        let module = pipeline::read_with(source, &self.options)?;
        let compilation =
            Compilation::with_libraries(&module, &self.options, |family| self.libraries(family))?;
        let (jobs, search) = (compilation.jobs(), Search::of(&self.options));
        let functions: Vec<_> = jobs.par_iter().map(|&job| function(job, search)).collect();
        let mut functions: Vec<Measured> = functions.into_iter().collect::<error::Result<_>>()?;
        for (function, &trials) in functions.iter_mut().zip(&compilation.trial_times) {
            function.time += trials;
        }
        let texts: Vec<String> = functions.iter().map(|own| own.assembly.clone()).collect();
        compilation.print_module(&texts)?;
        Ok(functions)
    }
}

pub(crate) fn function(job: Job, search: Search) -> error::Result<Measured> {
    let family = job.target.family;
    let started = Instant::now();
    let signature = family.backend.signature(job)?;
    let program = pipeline::prepared(job, &signature)?;
    let code = pipeline::machine_code(job, &program, search, Stage::Assembly)?;
    let assembly = family
        .backend
        .print_function(job, &signature, code.clone())?;
    let time = started.elapsed();
    let figures = family.backend.measure(job, &code, &assembly);
    Ok(Measured {
        name: job.global.name.clone(),
        assembly,
        instructions: figures.instructions,
        cycles: figures.cycles,
        cost: machine::price::of_function(&code, family.library().costs.depth),
        registers: figures.registers,
        size: figures.size,
        time,
    })
}
