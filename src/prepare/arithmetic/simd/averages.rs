//! Finds `(a + b) >> 1` and `(a + b + 1) >> 1` on extended lanes, which need no extending.

use super::word_type;
use crate::meaning::{Op, mask};
use crate::prepare::ValueId;
use crate::prepare::translate::{Scalars, Translator};

/// A sum of lanes that were all extended alike from half their width.
#[derive(Clone)]
pub struct Sum {
    /// Each with its extension.
    terms: Vec<(Op, Scalars)>,
    ones: usize,
}

impl Translator<'_> {
    /// The extension and the narrow lanes, if these were all extended alike from half their width.
    pub(super) fn before_extension(&self, lanes: &[ValueId]) -> Option<(Op, Scalars)> {
        let source = |op: Op, lane: ValueId| {
            let source = self.builder.program.applying(op, lane)?.args[0];
            (2 * self.builder.width(source) == self.builder.width(lane)).then_some(source)
        };
        let sources = |op: Op| {
            Some((
                op,
                lanes
                    .iter()
                    .map(|&lane| source(op, lane))
                    .collect::<Option<_>>()?,
            ))
        };
        [Op::SExt, Op::ZExt].into_iter().find_map(sources)
    }

    fn are_ones(&self, lanes: &[ValueId]) -> bool {
        lanes
            .iter()
            .all(|&lane| self.builder.as_constant(lane) == Some(1))
    }

    fn as_sum(&self, lanes: &Scalars) -> Option<Sum> {
        if let Some(sum) = self.simd().sums.get(lanes) {
            return Some(sum.clone());
        }
        let (terms, ones) = match self.before_extension(lanes) {
            Some(term) => (vec![term], 0),
            None => self.are_ones(lanes).then_some((Vec::new(), 1))?,
        };
        Some(Sum { terms, ones })
    }

    pub(super) fn note_sum(&mut self, args: &[Scalars], result: &Scalars) {
        if let (Some(mut sum), Some(more)) = (self.as_sum(&args[0]), self.as_sum(&args[1]))
            && sum.terms.len() + more.terms.len() <= 2
        {
            sum.terms.extend(more.terms);
            sum.ones += more.ones;
            self.simd_mut().sums.insert(result.clone(), sum);
        }
    }

    /// `shift` is a right shift of lanes of `bits`.
    pub(super) fn average(&mut self, shift: Op, bits: u32, args: &[Scalars]) -> Option<Scalars> {
        let Sum { terms, ones } = self
            .as_sum(&args[0])
            .filter(|sum| sum.ones <= 1 && self.are_ones(&args[1]))?;
        let [(extension, a), (other, b)] = <[_; 2]>::try_from(terms).ok()?;
        (extension == other).then_some(())?;
        let (ty, operands) = (word_type(bits / 2), self.registers_of_each(&[a, b]));
        let halve = if extension == Op::SExt {
            Op::AShr
        } else {
            Op::LShr
        };
        let (shared, combine) = if ones == 0 {
            (Op::And, Op::Add)
        } else {
            (Op::Or, Op::Sub)
        };
        let averages = self.by_registers(&operands, |this, words| {
            let [shared, differing] = [shared, Op::Xor].map(|op| this.builder.integer(op, words));
            let half = this.with_lanes(halve, ty, differing, 1);
            this.on_words(combine, ty, &[shared, half])
        });
        let lanes = self.lanes_of(&averages, bits / 2, args[0].len());
        let widen = |lane: ValueId| {
            if (extension, shift) != (Op::SExt, Op::LShr) {
                return self.builder.resize(lane, bits, extension);
            }
            // The shift brought in a zero where the sign was.
            let fill = self
                .builder
                .with_constant(Op::AShr, lane, u64::from(bits / 2 - 1));
            let high = self
                .builder
                .with_constant(Op::And, fill, mask(bits / 2 - 1));
            self.builder.convert(Op::Concat, bits, &[high, lane])
        };
        Some(lanes.into_iter().map(widen).collect())
    }
}
