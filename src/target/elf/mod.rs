//! The directives of the targets whose assembly becomes an ELF object.

pub mod data;
pub mod symbol;
