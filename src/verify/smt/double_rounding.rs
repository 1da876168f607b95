//! A lemma and its proof: arithmetic on narrow floats may be done in a wide format, and narrowed after.
//!
//! Both formats round the same exact result. So it is enough that widening keeps a value, that the exact
//! result is never just beside a tie, and that rounding any such result twice is rounding it once.

use std::cell::RefCell;

use super::arithmetic::{Exact, compute, padded, read, round};
use super::axioms::Call;
use super::conversions::{EXPONENT_BITS, Number, circuit};
use super::formula::{Formula, Value};
use super::solver::Solver;
use super::term::Term;
use crate::facts::{Plain, Word};
use crate::meaning::{Domain, FloatOp, Format, Rounding};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Lemma {
    op: FloatOp,
    narrow: Format,
    wide: Format,
}

/// Each narrow operation of the goal that also occurs in a wide format, and the lemma about the two.
pub fn uses(formula: &Formula, goal: Value) -> Vec<(Lemma, Call<Value>)> {
    use FloatOp::*;
    let (calls, mut uses) = (formula.calls(goal), Vec::new());
    for call in calls
        .iter()
        .filter(|it| matches!(it.op, Add | Mul | Div | Sqrt))
    {
        let is_wide = |other: &&Call<Value>| {
            other.op == call.op && precision(other.format) >= 2 * precision(call.format) + 2
        };
        if let Some(other) = calls.iter().find(is_wide) {
            let (op, narrow, wide) = (call.op, call.format, other.format);
            uses.push((Lemma { op, narrow, wide }, call.clone()));
        }
    }
    uses
}

fn precision(format: Format) -> u32 {
    format.fraction_bits() + 1
}

fn magnitude<W: Word>(bits: W) -> W {
    bits & !bits.sign()
}

fn is_nan<W: Word>(format: Format, bits: W) -> W {
    bits.like(format.infinity()).below(magnitude(bits), false)
}

fn is_subnormal<W: Word>(format: Format, bits: W) -> W {
    !magnitude(bits).is_zero() & magnitude(bits).below(bits.like(format.least_normal()), false)
}

fn is_between<W: Word>(value: W, least: i64, most: i64) -> W {
    value.like(least as u64).at_most(value, true) & value.at_most(value.like(most as u64), true)
}

impl Lemma {
    /// The lemma for these operands, as one bit.
    pub fn instance(self, formula: &mut Formula, args: &[Value]) -> Value {
        Term::within(formula, |shared| {
            let args: Vec<Term> = args.iter().map(|&arg| Term::new(shared, arg)).collect();
            self.statement(&args).value
        })
    }

    fn statement<W: Word>(self, args: &[W]) -> W {
        let widen = |&arg: &W| W::float(self.widening(), self.wide, &[arg]);
        let widened: Vec<W> = args.iter().map(widen).collect();
        let wide = W::float(self.op, self.wide, &widened);
        let twice = W::float(self.narrowing(), self.narrow, &[wide]);
        let agrees = self.agree(W::float(self.op, self.narrow, args), wide, twice);
        (widened.iter()).fold(agrees, |all, &arg| all & !is_subnormal(self.wide, arg))
    }

    /// Flushing in the wide format changes nothing either.
    fn agree<W: Word>(self, once: W, wide: W, twice: W) -> W {
        let are_nans = is_nan(self.narrow, once) & is_nan(self.narrow, twice);
        (once.equals(twice) | are_nans) & !is_subnormal(self.wide, wide)
    }

    fn widening(self) -> FloatOp {
        FloatOp::FromFloat(self.narrow, Rounding::NearestEven)
    }

    fn narrowing(self) -> FloatOp {
        FloatOp::FromFloat(self.wide, Rounding::NearestEven)
    }

    pub fn prove(self, solver: &mut Solver) -> bool {
        let width = self.narrow.bits();
        if self.op == FloatOp::Sqrt {
            let holds = |bits| self.statement(&[Plain::new(width, bits)]).holds();
            return width <= 16 && (0..1 << width).all(holds);
        }
        let shared = RefCell::new(Formula::default());
        let operands = [(); 2].map(|()| any_exact(&shared, precision(self.narrow), false));
        let exact = compute(
            &mut *shared.borrow_mut(),
            self.op,
            &operands,
            precision(self.wide),
        );
        let are_narrow =
            self.is_narrow(&shared, operands[0]) & self.is_narrow(&shared, operands[1]);
        let digits = shared.borrow().width(exact.number.digits);
        let steps = [
            self.widening_keeps_the_value(&shared),
            self.safe_results_round_alike(&shared, digits),
            !are_narrow | self.is_safe(&shared, exact),
        ];
        let denials = steps.map(|step| (!step).value);
        let formula = &mut shared.into_inner();
        (denials.into_iter()).all(|denial| solver.rules_out(formula, denial))
    }

    fn pad(self, shared: &RefCell<Formula>, mut value: Exact<Value>) -> Exact<Value> {
        let formula = &mut *shared.borrow_mut();
        value.number.digits = padded(formula, value.number.digits, precision(self.wide));
        value
    }

    fn widening_keeps_the_value(self, shared: &RefCell<Formula>) -> Term<'_> {
        let (widened, narrow, wide) = {
            let d = &mut *shared.borrow_mut();
            let a = d.variable(self.narrow.bits());
            let widened = circuit(d, self.widening(), self.wide, &[a]);
            (
                widened,
                read(d, self.narrow, a),
                read(d, self.wide, widened),
            )
        };
        let holds =
            self.is_narrow(shared, narrow) & !is_subnormal(self.wide, Term::new(shared, widened));
        let pairs = fields(shared, self.pad(shared, narrow))
            .into_iter()
            .zip(fields(shared, wide));
        pairs.fold(holds, |all, (a, b)| all & a.equals(b))
    }

    fn safe_results_round_alike(self, shared: &RefCell<Formula>, digits: u32) -> Term<'_> {
        let exact = any_exact(shared, digits, true);
        let [once, wide, twice] = {
            let d = &mut *shared.borrow_mut();
            let wide = round(d, self.wide, exact);
            [
                round(d, self.narrow, exact),
                wide,
                circuit(d, self.narrowing(), self.narrow, &[wide]),
            ]
        }
        .map(|value| Term::new(shared, value));
        !self.is_safe(shared, exact) | self.agree(once, wide, twice)
    }

    /// What holds of any narrow float once it is read.
    fn is_narrow(self, shared: &RefCell<Formula>, value: Exact<Value>) -> Term<'_> {
        let [_, infinite, _, digits, exponent] = fields(shared, value);
        let bias = self.narrow.bias();
        let least = 1 - bias - i64::from(self.narrow.fraction_bits());
        (is_set(digits, 0) | (digits.is_zero() & !infinite)) & is_between(exponent, least, bias)
    }

    /// Rounding to the wide format cannot move this onto a tie of the narrow one.
    fn is_safe(self, shared: &RefCell<Formula>, value: Exact<Value>) -> Term<'_> {
        let [nan, infinite, _, digits, exponent] = fields(shared, value);
        let (few, many, width) = (precision(self.narrow), precision(self.wide), digits.width());
        let is_exact = digits.extract(0, width - many).is_zero();
        // A tie is followed by zeros only, wherever a subnormal result has it.
        let after_tie = digits.extract(width - many, many - few - 1);
        let has_no_run = !after_tie.is_zero() & !(!after_tie).is_zero();
        let [narrow_bias, wide_bias] = [self.narrow, self.wide].map(Format::bias);
        let is_near_a_number = is_set(digits, few).equals(is_set(digits, few + 1))
            & is_between(exponent, 1 - narrow_bias, wide_bias);
        let is_normal = is_set(digits, 0) & is_between(exponent, 1 - wide_bias, wide_bias);
        nan | infinite | digits.is_zero() | (is_normal & (is_exact | has_no_run | is_near_a_number))
    }
}

/// Counts from the top digit.
fn is_set(digits: Term, place: u32) -> Term {
    digits.extract(digits.width() - 1 - place, 1)
}

fn fields(shared: &RefCell<Formula>, value: Exact<Value>) -> [Term<'_>; 5] {
    let Number { digits, exponent } = value.number;
    [value.nan, value.infinite, value.negative, digits, exponent].map(|it| Term::new(shared, it))
}

/// Where the two are `joined` in one variable, a diagram reads the exponent before the digits.
fn any_exact(shared: &RefCell<Formula>, width: u32, joined: bool) -> Exact<Value> {
    let d = &mut *shared.borrow_mut();
    let [nan, infinite, negative] = [1; 3].map(|width| d.variable(width));
    let (exponent, digits) = if joined {
        let both = d.variable(EXPONENT_BITS + width);
        (
            d.extract(both, width, EXPONENT_BITS),
            d.extract(both, 0, width),
        )
    } else {
        (d.variable(EXPONENT_BITS), d.variable(width))
    };
    Exact {
        nan,
        infinite,
        negative,
        number: Number { digits, exponent },
    }
}
