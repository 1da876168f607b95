//! Inputs on which a claim fails, and how they are shown.

use super::claim::{Claim, Direction, Instance};
use super::modes::describe;
use crate::error::Fault;
use crate::meaning::{Lane, Ty, sign_extend};

const MOST_RESULTS_SHOWN: usize = 4;

#[derive(Clone, Debug)]
pub struct Counterexample {
    pub inputs: Vec<u64>,
    pub direction: Direction,
    /// What one side may give and the other does not allow.
    pub result: u64,
}

impl Counterexample {
    pub fn fault(&self, instance: &Instance, claim: &Claim) -> Fault {
        let mut lines = vec![format!("under {}", describe(claim.mode))];
        for (variable, &bits) in instance.variables.iter().zip(&self.inputs) {
            lines.push(format!("{} = {}", variable.name, show(variable.ty, bits)));
        }
        let (problem, giver, allower) = match self.direction {
            Direction::Forward => ("is wrong", "right", "left"),
            Direction::Backward => ("is no equality, though `=>` may hold", "left", "right"),
        };
        let ty = claim.left.ty;
        lines.push(format!(
            "the {giver} side may give {}",
            show(ty, self.result)
        ));
        let allowed = claim.allowed(claim.sides(self.direction).1, &self.inputs);
        for pattern in allowed.iter().flatten().take(MOST_RESULTS_SHOWN) {
            let (bits, unknown) = pattern.parts();
            let mut line = format!("the {allower} side gives {}", show(ty, bits));
            if unknown != 0 {
                line += &format!(", with freedom in the bits {unknown:#x}");
            }
            lines.push(line);
        }
        instance.fault(problem).with_help(lines.join("\n"))
    }
}

/// A value as numbers and as bits.
pub fn show(ty: Ty, bits: u64) -> String {
    let lanes: Vec<String> = ty.split(bits).map(|lane| number(ty.lane, lane)).collect();
    let numbers = match lanes.as_slice() {
        [lane] => lane.clone(),
        _ => format!("<{}>", lanes.join(", ")),
    };
    let digits = ty.bits().div_ceil(4) as usize;
    format!("{numbers} (0x{bits:0digits$x})")
}

fn number(lane: Lane, bits: u64) -> String {
    match lane {
        Lane::Float(format) if format.bits() > 8 => match bits & !format.sign() {
            magnitude if magnitude >= format.nan() => "quiet NaN".into(),
            magnitude if magnitude > format.infinity() => "signalling NaN".into(),
            _ if format.bits() == 64 => format!("{:?}", format.decode(bits)),
            _ => format!("{:?}", format.decode(bits) as f32),
        },
        Lane::Int(1) => (bits == 1).to_string(),
        Lane::Int(width) => sign_extend(bits, width.into()).to_string(),
        Lane::Float(_) => bits.to_string(),
    }
}
