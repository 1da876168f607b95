//! The meaning of an operator, lane by lane, under a function's modes.

use smallvec::SmallVec;

use super::{Domain, Format, Lane, Op, Operator, float, integer};

/// The floating-point environment that a function runs in.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Mode {
    /// Arithmetic never passes a signalling NaN on. LLVM IR does not promise this; some cpus do.
    pub quiets: bool,
    /// Arithmetic on f32 reads and writes subnormals as zeros of the same sign.
    pub flush_f32: bool,
    /// The same for f16, bf16 and f64.
    pub flush_f16_f64: bool,
}

impl Mode {
    pub fn flushes(self, format: Format) -> bool {
        match format {
            Format::F32 => self.flush_f32,
            Format::F16 | Format::BF16 | Format::F64 => self.flush_f16_f64,
            _ => false,
        }
    }
}

/// The result of an operator that [`Op::is_computable`], on operands of the widths that it takes.
pub fn apply<D: Domain>(d: &mut D, mode: Mode, operator: Operator, args: &[D::Value]) -> D::Value {
    let Operator { op, ty, .. } = operator;
    if ty.lanes == 1 {
        return apply_to_lane(d, mode, operator, args);
    }
    let scalar = Operator::new(op, ty.scalar());
    let width = ty.lane.bits();
    let mut whole: Option<D::Value> = None;
    for lane in 0..u32::from(ty.lanes) {
        let mut lanes: SmallVec<[D::Value; 3]> = SmallVec::new();
        for (index, &arg) in args.iter().enumerate() {
            let is_class_mask = op == Op::IsClass && index == 1;
            lanes.push(if is_class_mask {
                arg
            } else {
                d.extract(arg, lane * width, width)
            });
        }
        let result = apply_to_lane(d, mode, scalar, &lanes);
        whole = Some(match whole {
            None => result,
            // A test of a vector holds when it holds in every lane.
            Some(so_far) if op.is_test() => d.and(result, so_far),
            Some(so_far) => d.concat(result, so_far),
        });
    }
    whole.expect("a vector has lanes")
}

fn apply_to_lane<D: Domain>(
    d: &mut D,
    mode: Mode,
    operator: Operator,
    args: &[D::Value],
) -> D::Value {
    match (operator.ty.lane, operator.from.lane) {
        (Lane::Int(_), Lane::Int(_)) => integer::apply(d, operator, args),
        _ => float::apply(d, mode, operator, args),
    }
}
