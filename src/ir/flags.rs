//! The flags of an operation, which rules also ask for.

use bitflags::bitflags;
use serde::{Deserialize, Serialize};

bitflags! {
    /// The promises and freedoms that an operation carries.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
    pub struct Flags: u16 {
        const NNAN = 1 << 0;
        const NINF = 1 << 1;
        const NSZ = 1 << 2;
        const ARCP = 1 << 3;
        const CONTRACT = 1 << 4;
        const AFN = 1 << 5;
        const REASSOC = 1 << 6;
        const NUW = 1 << 7;
        const NSW = 1 << 8;
        const EXACT = 1 << 9;
        const DISJOINT = 1 << 10;
        const NNEG = 1 << 11;
        const SAMESIGN = 1 << 12;
        const INBOUNDS = 1 << 13;
        const NUSW = 1 << 14;
        /// Not of the IR. Import sets it where no operation uses the value, and none computes an operand.
        const ALONE = 1 << 15;
    }
}
