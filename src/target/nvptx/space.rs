//! PTX's address spaces, by their numbers in the IR.

pub const GENERIC: u32 = 0;
pub const GLOBAL: u32 = 1;
pub const SHARED: u32 = 3;
pub const CONSTANT: u32 = 4;
pub const LOCAL: u32 = 5;
pub const CLUSTER: u32 = 7;
/// A kernel's parameters.
pub const PARAMETER: u32 = 101;

/// Where variables of an address space live.
pub fn state_space(address_space: u32) -> Option<&'static str> {
    match address_space {
        GENERIC | GLOBAL => Some("global"),
        SHARED => Some("shared"),
        CONSTANT => Some("const"),
        LOCAL => Some("local"),
        _ => None,
    }
}

/// Whether several threads may write there, so that atomics exist.
pub fn is_coherent(address_space: u32) -> bool {
    matches!(address_space, GENERIC | GLOBAL | SHARED | CLUSTER)
}
