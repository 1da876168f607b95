//! A target's intrinsic, as expressions over its arguments.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::meaning::Ty;
use crate::rules::Expr;

/// Its variables are the parameters that are no constants, the implicit inputs, and the steps that have a result.
#[derive(Debug, Serialize, Deserialize)]
pub struct Intrinsic {
    /// A variable, or the constant that this entry is for.
    pub params: Vec<(Expr, Ty)>,
    /// The names of the function's implicit inputs that it reads.
    pub implicit: Vec<Arc<str>>,
    /// These run first, in order.
    pub steps: Vec<Expr>,
    /// The parts of the result, the first lowest.
    pub results: Vec<Expr>,
    /// The width of all the parts.
    pub width: u32,
}
