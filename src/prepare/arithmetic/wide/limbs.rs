//! Arithmetic on rows of 64-bit values, the lowest first.

use crate::meaning::Op;
use crate::prepare::ValueId;
use crate::prepare::arithmetic::number::{Number, extension};
use crate::prepare::builder::Builder;

pub type Limbs = Vec<ValueId>;

impl Builder {
    /// The number, extended to whole limbs.
    pub fn limbs(&mut self, number: &Number, signed: bool) -> Limbs {
        let mut limbs = number.leaves.to_vec();
        let top = limbs.len() - 1;
        limbs[top] = self.cast(
            limbs[top],
            number.bits - 64 * top as u32,
            64,
            extension(signed),
        );
        limbs
    }

    pub fn of_limbs(&mut self, bits: u32, limbs: &[ValueId]) -> Number {
        let top = (bits - 1) as usize / 64;
        let mut leaves = limbs[..=top].to_vec();
        leaves[top] = self.cast(limbs[top], 64, bits - 64 * top as u32, Op::ZExt);
        Number {
            bits,
            leaves: leaves.into(),
        }
    }

    /// The limb that would come next above these.
    pub fn fill(&mut self, limbs: &[ValueId], signed: bool) -> ValueId {
        match signed {
            true => self.with_constant(Op::AShr, limbs[limbs.len() - 1], 63),
            false => self.constant(64, 0),
        }
    }

    pub fn select_each(&mut self, test: ValueId, yes: &[ValueId], no: &[ValueId]) -> Limbs {
        let select = |(&yes, &no)| self.integer(Op::Select, &[test, yes, no]);
        yes.iter().zip(no).map(select).collect()
    }

    fn is_zero(&self, value: ValueId) -> bool {
        self.as_constant(value) == Some(0)
    }

    /// A sum or a difference, and what it carries or borrows.
    fn step(&mut self, op: Op, a: ValueId, b: ValueId) -> (ValueId, ValueId) {
        if self.is_zero(b) {
            return (a, b);
        }
        if op == Op::Add && self.is_zero(a) {
            return (b, a);
        }
        let result = self.integer(op, &[a, b]);
        let carries = self.integer(Op::Ult, &if op == Op::Add { [result, a] } else { [a, b] });
        (result, self.resize(carries, 64, Op::ZExt))
    }

    /// `op` is `Add` or `Sub`.
    pub fn add_limbs(&mut self, op: Op, a: &[ValueId], b: &[ValueId]) -> Limbs {
        let mut carry = self.constant(64, 0);
        let column = |(&a, &b)| {
            let (partial, first) = self.step(op, a, b);
            let (result, second) = self.step(op, partial, carry);
            carry = self.step(Op::Add, first, second).0;
            result
        };
        a.iter().zip(b).map(column).collect()
    }

    /// As many limbs of the product as `a` has.
    pub fn multiply_limbs(&mut self, a: &[ValueId], b: &[ValueId]) -> Limbs {
        if let (&[a, a_high], &[b, b_high]) = (a, b)
            && [a_high, b_high] == [a, b].map(|low| self.fill(&[low], true))
        {
            return [Op::Mul, Op::SMulHigh]
                .map(|op| self.integer(op, &[a, b]))
                .into();
        }
        let zero = self.constant(64, 0);
        let mut product = vec![zero; a.len()];
        for (row, &factor) in b.iter().enumerate() {
            let mut carry = zero;
            for (column, &limb) in product[row..].iter_mut().zip(a) {
                let [low, high] = match limb == zero || factor == zero {
                    true => [zero; 2],
                    false => [Op::Mul, Op::UMulHigh].map(|op| self.integer(op, &[limb, factor])),
                };
                let (partial, first) = self.step(Op::Add, low, carry);
                let (sum, second) = self.step(Op::Add, partial, *column);
                let high = self.step(Op::Add, high, first).0;
                (*column, carry) = (sum, self.step(Op::Add, high, second).0);
            }
        }
        product
    }

    /// `top` is the test of the highest limbs: `Slt` or `Ult`.
    pub fn limbs_below(&mut self, top: Op, a: &[ValueId], b: &[ValueId]) -> ValueId {
        let mut below = self.integer(Op::Ult, &[a[0], b[0]]);
        for index in 1..a.len() {
            let test = if index + 1 == a.len() { top } else { Op::Ult };
            let [less, equal] = [test, Op::Eq].map(|op| self.integer(op, &[a[index], b[index]]));
            let tied_below = self.integer(Op::And, &[equal, below]);
            below = self.integer(Op::Or, &[less, tied_below]);
        }
        below
    }

    /// `op` is one of the three shifts, and `count` a limb.
    pub fn shift_limbs(&mut self, op: Op, limbs: &[ValueId], count: ValueId) -> Limbs {
        let fill = self.fill(limbs, op == Op::AShr);
        // In this order, bits always move towards the front.
        let mut row = limbs.to_vec();
        if op == Op::Shl {
            row.reverse();
        }
        let advanced = |row: &[ValueId], by: usize| -> Limbs {
            let limb = |index: usize| row.get(index.saturating_add(by)).copied().unwrap_or(fill);
            (0..row.len()).map(limb).collect()
        };
        let known = self.as_constant(count);
        if let Some(count) = known {
            row = advanced(&row, (count / 64) as usize);
        } else {
            let steps = (0..).map(|power| 1 << power);
            for step in steps.take_while(|&step| step < limbs.len()) {
                let bit = self.with_constant(Op::And, count, 64 * step as u64);
                let stays = self.with_constant(Op::Eq, bit, 0);
                row = self.select_each(stays, &row, &advanced(&row, step));
            }
        }
        if known.is_none_or(|count| count % 64 != 0) {
            let count = self.with_constant(Op::And, count, 63);
            let shift = |(limb, next): (&ValueId, ValueId)| match op {
                _ if *limb == fill && next == fill => fill,
                _ if next == self.fill(&[*limb], op == Op::AShr) => {
                    self.integer(op, &[*limb, count])
                }
                Op::Shl => self.integer(Op::Fshl, &[*limb, next, count]),
                _ => self.integer(Op::Fshr, &[next, *limb, count]),
            };
            row = row.iter().zip(advanced(&row, 1)).map(shift).collect();
        }
        if op == Op::Shl {
            row.reverse();
        }
        row
    }

    /// `op` is `Ctlz` or `Cttz`. The count is a limb.
    pub fn count_zeros(&mut self, op: Op, limbs: &[ValueId]) -> ValueId {
        let mut last_first = limbs.to_vec();
        if op == Op::Cttz {
            last_first.reverse();
        }
        let mut count = self.integer(op, &last_first[..1]);
        for &limb in &last_first[1..] {
            let is_empty = self.with_constant(Op::Eq, limb, 0);
            let (beyond, within) = (
                self.with_constant(Op::Add, count, 64),
                self.integer(op, &[limb]),
            );
            count = self.integer(Op::Select, &[is_empty, beyond, within]);
        }
        count
    }

    /// The exponent, if the limbs are a constant power of two.
    pub fn power_of_two(&self, limbs: &[ValueId]) -> Option<u64> {
        let mut set = (0..).zip(limbs).filter(|&(_, &limb)| !self.is_zero(limb));
        let (index, &limb) = set.next().filter(|_| set.next().is_none())?;
        let bit = self.as_constant(limb).filter(|bit| bit.is_power_of_two())?;
        Some(64 * index + u64::from(bit.ilog2()))
    }

    /// The bits from `position` up, and those below it.
    pub fn split_limbs(&mut self, limbs: &[ValueId], position: u64) -> [Limbs; 2] {
        let count = self.constant(64, position);
        let keep = |(index, &limb): (u64, _)| {
            let kept = position.saturating_sub(64 * index).min(64);
            self.keep_low(limb, kept as u32)
        };
        let below = (0..).zip(limbs).map(keep).collect();
        [self.shift_limbs(Op::LShr, limbs, count), below]
    }

    /// The quotient and the remainder, by Knuth's algorithm D on 32-bit digits, without a branch.
    pub fn divide_limbs(&mut self, dividend: &[ValueId], divisor: &[ValueId]) -> [Limbs; 2] {
        let (length, zero) = (dividend.len(), self.constant(64, 0));
        let shift = self.count_zeros(Op::Ctlz, divisor);
        let mut divisor = self.shift_limbs(Op::Shl, divisor, shift);
        divisor.push(zero);
        let mut raised =
            self.shift_limbs(Op::Shl, &[dividend, &vec![zero; length]].concat(), shift);
        let mut rest = raised.split_off(length);
        let mut quotient = Vec::new();
        for &limb in raised.iter().rev() {
            let low = self.with_constant(Op::Shl, limb, 32);
            let [high, low] =
                [limb, low].map(|next| self.quotient_digit(&mut rest, next, &divisor));
            let high = self.with_constant(Op::Shl, high, 32);
            quotient.push(self.integer(Op::Or, &[high, low]));
        }
        quotient.reverse();
        [quotient, self.shift_limbs(Op::LShr, &rest, shift)]
    }

    /// Brings down the high half of `next`. `divisor` has one limb more than `rest`, which is zero,
    /// and a set bit right below that.
    fn quotient_digit(&mut self, rest: &mut Limbs, next: ValueId, divisor: &[ValueId]) -> ValueId {
        let top = rest.len() - 1;
        let leading = self.with_constant(Op::LShr, divisor[top], 32);
        let guess = self.integer(Op::UDiv, &[rest[top], leading]);
        let mut digit = self.with_constant(Op::UMin, guess, u32::MAX.into());
        let half = self.constant(64, 32);
        let whole = self.shift_limbs(Op::LShr, &[&[next], &rest[..]].concat(), half);
        let product = self.multiply_limbs(divisor, &[digit]);
        *rest = self.add_limbs(Op::Sub, &whole, &product);
        // The guess is at most two too large.
        for _ in 0..2 {
            let overshot = self.fill(rest, true);
            let masked = |&limb| self.integer(Op::And, &[limb, overshot]);
            let back: Limbs = divisor.iter().map(masked).collect();
            *rest = self.add_limbs(Op::Add, rest, &back);
            digit = self.integer(Op::Add, &[digit, overshot]);
        }
        rest.pop();
        digit
    }
}
