//! Control flow for a wave.

use crate::error::Result;
use crate::machine;
use crate::prepare::Program;
use crate::target::Job;

pub fn shape(_job: Job, _program: &mut Program) -> Result<()> {
    Ok(())
}

pub fn lower(_job: Job, _code: &mut machine::Function) -> Result<()> {
    Ok(())
}
