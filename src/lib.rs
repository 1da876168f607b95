//! An e-graph back end that compiles LLVM IR to AMDGPU, Hexagon and NVPTX assembly.

mod egraph;
mod error;
mod explain;
mod facts;
mod ir;
mod isa;
mod machine;
mod meaning;
mod measure;
mod options;
mod pipeline;
#[cfg(test)]
mod precompile;
mod prepare;
mod rules;
mod run;
mod suggest;
mod target;
mod verify;
mod wave;

pub use error::{Error, ErrorKind};
// The items that are hidden serve the command alone, and may change.
#[doc(hidden)]
pub use explain::{Listing, list};
pub use explain::{Picture, draw, explain};
pub use measure::{Measured, Meter};
pub use options::{CostFile, FloatAtomics, Level, Objective, Options, RuleFile, Stage};
pub use verify::check::{Checked, check};
pub use verify::{Finding, Verdict, VerifyOptions, verify};

/// Compiles the LLVM IR in `source`. Errors name it `file`.
pub fn compile(file: &str, source: &str, options: &Options) -> Result<String, Error> {
    pipeline::compile(source, options).map_err(|fault| fault.locate(file, source))
}

/// The cost model of the target that `options` name, as the text of a [`CostFile`].
pub fn costs(options: &Options) -> Result<String, Error> {
    let target = target::Target::new(&options.into(), &ir::Module::default());
    let family = target.map_err(|fault| fault.locate("", ""))?.family;
    Ok(verify::library_with(family, options)?.costs.to_string())
}

/// The words of the command that makes an object of what [`compile`] gives, up to the names of its files.
#[doc(hidden)]
pub fn assembler(file: &str, source: &str, options: &Options) -> Result<Vec<String>, Error> {
    let target = pipeline::read(source).and_then(|it| target::Target::new(&options.into(), &it));
    let target = target.map_err(|fault| fault.locate(file, source))?;
    Ok(target.family.backend.assembler(&target))
}

/// Interprets one function of the LLVM IR in `source`, and gives one result that LLVM allows.
///
/// Values are written as `-3`, `0x7f`, `true`, `1.0`, `nan`, `snan`, `poison` or `<1, 2>`.
/// Undefined behaviour is an error. If `options` name a target, the function is compiled for it,
/// and its machine code is run.
///
/// ```
/// let source = "define i8 @next(i8 %x) { %y = add nsw i8 %x, 1  ret i8 %y }";
/// let next = |x| eopt::run("next.ll", source, "next", &[x], &Default::default());
/// assert_eq!(next("-3")?, "-2");
/// assert_eq!(next("127")?, "poison");
/// # Ok::<(), eopt::Error>(())
/// ```
pub fn run(
    file: &str,
    source: &str,
    function: &str,
    arguments: &[&str],
    options: &Options,
) -> Result<String, Error> {
    run::run(source, function, arguments, options).map_err(|fault| fault.locate(file, source))
}

/// Whether LLVM allows `result` of the call that [`run()`] would make. Poison and undefined behaviour allow any.
pub fn allows(
    file: &str,
    source: &str,
    function: &str,
    arguments: &[&str],
    result: &str,
    options: &Options,
) -> Result<bool, Error> {
    run::allows(source, function, arguments, result, options)
        .map_err(|fault| fault.locate(file, source))
}
