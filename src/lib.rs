//! An e-graph back end that compiles LLVM IR to AMDGPU, Hexagon and NVPTX assembly.

mod error;
mod ir;

pub use error::{Error, ErrorKind};
