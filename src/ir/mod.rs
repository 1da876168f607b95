//! LLVM IR as eopt holds it: text comes in, and a verified [`Module`] in SSA form goes out.

mod alias_type;
pub mod cfg;
mod flags;
mod function;
pub mod hints;
mod inline;
mod layout;
mod module;
mod parse;
mod print;
mod spelling;
#[cfg(test)]
mod tests;
mod types;
mod verify;

pub use alias_type::AliasType;
pub use flags::Flags;
pub use function::*;
pub use inline::inline_always;
pub use layout::DataLayout;
pub use module::*;
pub use parse::parse;
pub use print::float_classes;
pub use spelling::Identifier;
pub use types::*;
pub use verify::verify;
