//! Decides whether a call of an IR function may give a certain result.

use super::partial::{Partial, Pattern};
use crate::error::{Fault, Result};
use crate::meaning::interpret::notation::Literal;
use crate::meaning::interpret::{Call, Interpreter, Scalar, Settle, Stop};

/// Over all paths through the choices of one call.
const MOST_STEPS: u64 = 20_000_000;

impl Settle for Partial {
    fn settle(&mut self, value: Pattern) -> u64 {
        let (known, unknown) = value.parts();
        let free = (0..64)
            .map(|index| 1 << index)
            .filter(|bit| unknown & bit != 0);
        free.fold(known, |bits, bit| {
            bits | (bit * self.choices.pick(2) as u64)
        })
    }
}

/// Follows every choice that LLVM leaves, so a refusal is certain. A result that depends on the bits
/// of a NaN, of frozen poison or of unwritten memory may be allowed too readily.
pub fn allows(call: &Call, result: &[Literal]) -> Result<bool> {
    let covers = |(scalar, literal): (&Scalar<Pattern>, &Literal)| {
        scalar.poison.covers(1)
            || matches!(literal, Literal::Bits(bits) if scalar.bits.covers(*bits))
    };
    let mut domain = Partial::default();
    let (mut steps, mut has_other_results) = (0, false);
    loop {
        let mut interpreter = Interpreter::new(&mut domain, call);
        match interpreter.run() {
            Err(Stop::Undefined(_)) => return Ok(true),
            Err(Stop::Refused(fault)) => return Err(fault),
            Ok(scalars) if scalars.iter().zip(result).all(covers) => return Ok(true),
            Ok(_) => {}
        }
        has_other_results |= interpreter.has_other_results();
        steps += interpreter.steps.spent;
        if !domain.choices.advance() {
            break;
        }
        if steps > MOST_STEPS {
            return Err(Fault::limit(
                call.span,
                "this call has too many possible results to try",
            ));
        }
    }
    match has_other_results {
        true => Err(Fault::unsupported(
            call.span,
            "judging a result that may be regrouped or approximated",
        )),
        false => Ok(false),
    }
}
