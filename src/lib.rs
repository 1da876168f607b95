//! An e-graph back end that compiles LLVM IR to AMDGPU, Hexagon and NVPTX assembly.
#![allow(dead_code, unused_imports)]

mod egraph;
mod error;
mod facts;
mod ir;
mod isa;
mod machine;
mod meaning;
mod options;
mod pipeline;
mod prepare;
mod rules;
mod target;
mod verify;

pub use error::{Error, ErrorKind};
pub use options::{Level, Options, Stage};

/// Compiles the LLVM IR in `source`. Errors name it `file`.
pub fn compile(file: &str, source: &str, options: &Options) -> Result<String, Error> {
    pipeline::compile(source, options).map_err(|fault| fault.locate(file, source))
}
