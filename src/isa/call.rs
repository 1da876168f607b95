//! What prepare asks a target about one call, one atomic or one operand of inline assembly.

use super::Bank;
use crate::error::Span;
use crate::ir::{self, Type};
use crate::meaning::atomic::{Kind, Scope};

/// A call as the IR makes it.
#[derive(Clone, Debug)]
pub struct Prototype {
    /// The callee, the convention, the attributes and the count of fixed arguments.
    pub call: ir::Call,
    pub arguments: Vec<Type>,
    pub result: Type,
    pub span: Span,
}

/// An atomic access that the hardware may lack.
#[derive(Clone, Copy, Debug)]
pub struct Atomic<'a> {
    /// None for a compare-and-swap.
    pub kind: Option<Kind>,
    pub width: u32,
    pub space: u32,
    pub scope: Scope,
    /// The instruction's attachments, which may promise what memory it reaches.
    pub metadata: &'a [(String, ir::Metadata)],
}

/// Where an operand of inline assembly must be.
#[derive(Clone, Copy, Debug)]
pub struct Constraint {
    pub bank: Bank,
    /// The first unit of a register that it names, as `{r0}` does.
    pub register: Option<u16>,
    /// The register's width, which may be more than the value's.
    pub width: u32,
}
