mod cases;
mod effects;
mod faults;
mod function;
mod gpu;
mod graphs;
mod operations;
mod properties;
mod random;
mod statements;
mod waves;

use super::routine::Routines;
use super::subject::Subject;
use crate::Options;
use crate::error::Result;
use crate::pipeline::{self, Compilation, Search};

/// `target` is a cpu, and then `+` before each feature to turn on.
fn options(target: &str) -> Options {
    let mut words = target.split('+');
    Options {
        target: words.next().map(String::from),
        features: words.map(|feature| format!("+{feature}")).collect(),
        ..Options::default()
    }
}

/// Compiles the first function of `source`.
fn with_subject<T>(
    source: &str,
    target: &str,
    search: Search,
    then: impl FnOnce(Subject) -> T,
) -> Result<T> {
    let module = pipeline::read(source)?;
    let compilation = Compilation::new(&module, &options(target))?;
    let jobs = compilation.jobs();
    let routines = Routines::new(&jobs, search)?;
    Ok(then(Subject::compile(jobs[0].id, &routines)?))
}
