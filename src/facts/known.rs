//! Both readings of one value, and which transfer function an operator takes on which of them.

use smallvec::SmallVec;

use super::{Floats, Ints, Word, convert, float_ops, int_ops};
use crate::meaning::{Format, Lane, Mode, Op, Operator, Shape, Ty, class};

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Known<W> {
    pub ints: Ints<W>,
    /// True of every lane, when the value is read as floats of this format.
    pub floats: Option<Floats<W>>,
}

fn lanes<W: Word>(ints: Ints<W>, width: u32) -> impl Iterator<Item = Ints<W>> {
    (0..ints.width() / width).map(move |index| match ints.width() == width {
        true => ints,
        false => ints.extract(index * width, width).tidy(),
    })
}

/// The vector with these lanes, the lowest first.
fn pack<W: Word>(lanes: impl Iterator<Item = Ints<W>>) -> Ints<W> {
    lanes
        .reduce(|low, high| high.concat(low))
        .expect("a value has lanes")
}

impl<W: Word> Known<W> {
    #[inline]
    pub fn of_ints(ints: Ints<W>) -> Self {
        Self { ints, floats: None }
    }

    /// A value of `width` bits with such floats in every lane.
    pub fn of_floats(width: u32, floats: Floats<W>) -> Self {
        Self {
            ints: Ints::unknown(floats.classes.constant(width, 0)),
            floats: Some(floats),
        }
    }

    /// The same values, with both readings tidy and the integers sharpened by the floats.
    #[inline]
    pub fn tidy(self) -> Self {
        let Some(floats) = self.floats.map(Floats::tidy) else {
            return Self::of_ints(self.ints.tidy());
        };
        let (lane, count) = (
            floats.to_ints().tidy(),
            self.ints.width() / floats.format.bits(),
        );
        Self {
            ints: self.ints.meet(pack((0..count).map(|_| lane))).tidy(),
            floats: Some(floats),
        }
    }

    #[inline]
    fn format(self) -> Option<Format> {
        self.floats.map(|floats| floats.format)
    }

    /// What holds of every lane, when the value is read as floats of `format`.
    pub fn as_floats(self, format: Format) -> Floats<W> {
        match self.floats {
            Some(floats) if floats.format == format => floats,
            _ => self.bits_as_floats(format),
        }
    }

    fn bits_as_floats(self, format: Format) -> Floats<W> {
        lanes(self.ints, format.bits())
            .map(|lane| Floats::of_ints(format, lane))
            .reduce(Floats::join)
            .expect("a value has lanes")
    }

    /// Each view met with its like, and no more. Of two float formats, the wider is kept.
    pub fn meet(self, other: Self) -> Self {
        let floats = match (self.floats, other.floats) {
            (Some(a), Some(b)) if a.format == b.format => Some(a.meet(b)),
            _ if self.format() > other.format() => self.floats,
            _ => other.floats,
        };
        Self {
            ints: self.ints.meet(other.ints),
            floats,
        }
    }

    /// The same values, with the floats sharpened by the integers.
    pub fn heed_bits(self) -> Self {
        let sharpen = |floats: Floats<W>| floats.meet(self.bits_as_floats(floats.format));
        Self {
            floats: self.floats.map(sharpen),
            ..self
        }
    }

    pub fn contains(self, value: W) -> W {
        let mut holds = self.ints.contains(value);
        if let Some(floats) = self.floats {
            let width = floats.format.bits();
            for low in (0..value.width()).step_by(width as usize) {
                holds = holds & floats.contains(value.extract(low, width));
            }
        }
        holds
    }

    /// Whether one of the views allows no value.
    pub fn is_empty(self) -> W {
        let no_floats = self.floats.map(|floats| !floats.may_be(class::ALL));
        self.ints.is_empty() | no_floats.unwrap_or(self.ints.ones.truth(false))
    }
}

/// What holds of every result that the meaning of a computable operator allows.
/// The operands are tidy, and the result is not yet.
pub fn transfer<W: Word>(mode: Mode, operator: Operator, args: &[Known<W>]) -> Known<W> {
    if let (Lane::Int(_), Lane::Int(_)) = (operator.ty.lane, operator.from.lane) {
        let ints: SmallVec<[_; 3]> = args.iter().map(|arg| arg.ints).collect();
        let ints = on_ints(operator, &ints);
        return Known {
            ints,
            floats: moved_floats(operator, args),
        };
    }
    // Facts about floats do not cover bfloat, which most cpus compute as f32.
    if operator.involves(Format::BF16) {
        return Known::of_ints(Ints::unknown(
            args[0].ints.ones.constant(operator.width(), 0),
        ));
    }
    let Operator { op, ty, from } = operator;
    let format = from
        .format()
        .or(ty.format())
        .expect("the operator reads or gives floats");
    let operand = |index: usize| args[index].as_floats(format);
    let floats = match (operator.op.shape(), ty.format()) {
        (Shape::FloatTest, _) => {
            return Known::of_ints(float_ops::compare(mode, op, operand(0), operand(1)));
        }
        (Shape::ClassTest, _) => {
            return Known::of_ints(float_ops::is_class(operand(0), args[1].ints));
        }
        (_, None) => return Known::of_ints(convert::float_to_int(op, ty.bits(), operand(0))),
        (_, Some(to)) if to.bits() == 8 => {
            return Known::of_ints(Ints::unknown(args[0].ints.ones.constant(8, 0)));
        }
        (Shape::IntToFloat, Some(to)) => convert::int_to_float(op == Op::SiToFp, to, args[0].ints),
        (_, Some(to)) if from.bits() == 8 => {
            convert::fp8_to_float(mode, format, to, args[0].ints.ones)
        }
        (_, Some(to)) if to != format => convert::float_to_float(mode, op, to, operand(0)),
        _ if matches!(op, Op::FNeg | Op::FAbs | Op::Copysign) => {
            return set_signs(mode, operator, format, args);
        }
        _ => {
            let operands: SmallVec<[_; 3]> = (0..args.len()).map(operand).collect();
            float_ops::transfer(mode, op, &operands)
        }
    };
    Known::of_floats(ty.bits(), floats)
}

fn on_ints<W: Word>(operator: Operator, args: &[Ints<W>]) -> Ints<W> {
    let Operator { op, ty, .. } = operator;
    if ty.lanes == 1 {
        return int_ops::transfer(operator, args);
    }
    let (scalar, width) = (Operator::new(op, ty.scalar()), ty.lane.bits());
    let results = (0..u32::from(ty.lanes)).map(|index| {
        let lane = |arg: &Ints<W>| arg.extract(index * width, width).tidy();
        int_ops::transfer(scalar, &args.iter().map(lane).collect::<SmallVec<[_; 3]>>())
    });
    if !op.is_test() {
        return pack(results.map(Ints::tidy));
    }
    let both = |a, b| int_ops::transfer(Operator::new(Op::And, Ty::BOOL), &[a, b]);
    results.reduce(both).expect("a vector has lanes")
}

/// The float facts that survive an operation which only moves whole lanes about.
#[inline]
fn moved_floats<W: Word>(operator: Operator, args: &[Known<W>]) -> Option<Floats<W>> {
    let format = args.iter().filter_map(|arg| arg.format()).max()?;
    let operand = |index: usize| args[index].as_floats(format);
    match operator.op {
        Op::Freeze | Op::High | Op::Trunc if operator.width().is_multiple_of(format.bits()) => {
            args[0].floats
        }
        Op::Either | Op::Concat => Some(operand(0).join(operand(1))),
        Op::Select => {
            let test = args[0].ints;
            let yes = operand(1).without(class::ALL, test.zeros);
            Some(yes.join(operand(2).without(class::ALL, test.ones)))
        }
        _ => None,
    }
}

/// `fneg`, `fabs` and `copysign`, which set the sign of a NaN too and keep all other bits.
fn set_signs<W: Word>(
    mode: Mode,
    operator: Operator,
    format: Format,
    args: &[Known<W>],
) -> Known<W> {
    let (a, floats) = (args[0].ints, args[0].as_floats(format));
    let signs = a.ones.like(operator.ty.splat(format.sign()));
    let (source, floats) = match operator.op {
        Op::Copysign => {
            let b = args[1].ints;
            let everywhere = |known: W| (known & signs).equals(signs);
            let sign = Ints::of_bits(everywhere(b.zeros), everywhere(b.ones));
            (b, float_ops::copysign(floats, sign))
        }
        Op::FNeg => (
            a.complement(),
            float_ops::transfer(mode, Op::FNeg, &[floats]),
        ),
        op => (
            Ints::constant(signs.like(0)),
            float_ops::transfer(mode, op, &[floats]),
        ),
    };
    let merge = |rest: W, sign: W| (rest & !signs) | (sign & signs);
    let ints = Ints::of_bits(merge(a.zeros, source.zeros), merge(a.ones, source.ones));
    Known {
        ints,
        floats: Some(floats),
    }
}
