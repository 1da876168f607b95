mod cases;
mod faults;
mod gpu;
mod operations;
mod properties;
mod random;
mod statements;

use super::globals::Globals;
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
    let job = compilation.jobs()[0];
    let globals = Globals::new(&module, &job.target.layout)?;
    Ok(then(Subject::compile(job, &globals, search)?))
}
