//! Moves lanes into and out of vector registers.
//!
//! A lane of a register is an ordinary value that extracts it. Joining lanes looks through those
//! values, so that they die, and a shuffle, a cast or a bitcast costs nothing until it is used.

use smallvec::SmallVec;

use super::plan::{Byte, LENGTH, Plan, Run, Source, Step, plan};
use crate::meaning::Op;
use crate::prepare::bits::Piece;
use crate::prepare::translate::{Scalars, Translator};
use crate::prepare::{Value, ValueId};

type Bytes = SmallVec<[Byte; 8]>;

/// Casts that are nested deeper hide a lane's origin.
const DEEPEST_CAST: u32 = 8;

impl Translator<'_> {
    /// The first `count` lanes of these registers.
    pub(super) fn lanes_of(&mut self, registers: &[ValueId], bits: u32, count: usize) -> Scalars {
        let words = (count * bits as usize).div_ceil(32);
        let word = |index: usize| self.word_at(registers[4 * index / LENGTH], 4 * index % LENGTH);
        let words: Vec<ValueId> = (0..words).map(word).collect();
        self.builder.regroup(&words, 32, bits, count)
    }

    fn word_at(&mut self, register: ValueId, offset: usize) -> ValueId {
        let offset = self.builder.constant(32, offset as u64);
        self.vector_instruction("extract", &[register, offset])
    }

    /// The registers that hold these lanes. What follows the last is undefined.
    pub(super) fn registers_of(&mut self, lanes: &[ValueId]) -> Vec<ValueId> {
        let bytes: Vec<Byte> = lanes.iter().flat_map(|&lane| self.bytes_of(lane)).collect();
        self.assemble(&bytes)
    }

    pub(super) fn assemble(&mut self, bytes: &[Byte]) -> Vec<ValueId> {
        let register = |bytes: &[Byte]| {
            let mut row = [Byte::Undefined; LENGTH];
            row[..bytes.len()].copy_from_slice(bytes);
            self.follow(&plan(&row))
        };
        bytes.chunks(LENGTH).map(register).collect()
    }

    /// The lowest first.
    pub(super) fn bytes_of(&self, value: ValueId) -> Bytes {
        self.trace(value, DEEPEST_CAST, true)
    }

    /// Whether the value starts in a register. With `or_loaded`, one that a load also gave as a scalar counts.
    pub(super) fn is_in_register(&self, value: ValueId, or_loaded: bool) -> bool {
        matches!(
            self.trace(value, DEEPEST_CAST, or_loaded).first(),
            Some(Byte::In(..))
        )
    }

    fn trace(&self, value: ValueId, depth: u32, or_loaded: bool) -> Bytes {
        let (simd, size) = (self.simd(), self.builder.width(value) as usize / 8);
        let each = |byte: &dyn Fn(u8) -> Byte| (0..size as u8).map(byte).collect();
        if let Some(&(register, start)) = simd.loaded.get(&value).filter(|_| or_loaded) {
            return each(&|index| Byte::In(register, start + index));
        }
        let traced = match &self.builder.program.values[value] {
            Value::Undefined { .. } => Some(each(&|_| Byte::Undefined)),
            Value::Const { bits, .. } => {
                Some(each(&|index| Byte::Const((bits >> (8 * index)) as u8)))
            }
            Value::Apply(applied) if applied.head == simd.extract => {
                let start = self.builder.as_constant(applied.args[1]);
                start.map(|start| each(&|index| Byte::In(applied.args[0], start as u8 + index)))
            }
            Value::Apply(applied) if depth > 0 => {
                let operand = |index: usize| self.trace(applied.args[index], depth - 1, or_loaded);
                applied.op().and_then(|op| cast(op, size, operand))
            }
            _ => None,
        };
        let is_scalar = |byte: &Byte| matches!(byte, Byte::Scalar(..));
        let is_in_register = |byte: &Byte| matches!(byte, Byte::In(..));
        traced
            .filter(|bytes: &Bytes| {
                bytes.iter().any(is_in_register) || !bytes.iter().any(is_scalar)
            })
            .unwrap_or_else(|| each(&|index| Byte::Scalar(value, index)))
    }

    fn follow(&mut self, plan: &Plan) -> ValueId {
        let (step, sources) = match plan {
            Plan::Runs(runs) => return self.join_runs(runs),
            Plan::Step(step, sources) => (*step, sources),
        };
        let mut args: Vec<ValueId> = sources.iter().map(|source| self.follow(source)).collect();
        let (name, high) = match step {
            Step::Pack { width: 4, odd } => ("deal-i32".into(), odd),
            Step::Pack { width, odd } => {
                let side = if odd { "odd" } else { "even" };
                return self.vector_instruction(&format!("{side}-i{}", 8 * width), &args);
            }
            Step::Exchange(bits) => {
                args.push(self.builder.constant(32, u64::from(bits) * 0x0101_0101));
                return self.vector_instruction("exchange", &args);
            }
            Step::Interleave { width, high } => (format!("interleave-i{}", 8 * width), high),
            Step::Unpack {
                width,
                signed,
                high,
            } => (
                format!("{}-i{}", if signed { "sext" } else { "zext" }, 8 * width),
                high,
            ),
        };
        let pair = self.vector_instruction(&name, &args);
        self.builder
            .convert(if high { Op::High } else { Op::Trunc }, 32, &[pair])
    }

    /// Each run enters at the top, and pushes the earlier ones down.
    fn join_runs(&mut self, runs: &[Run]) -> ValueId {
        let Some((first, later)) = runs.split_first() else {
            return self.builder.push(Value::Undefined { width: 32 });
        };
        let mut joined = self.source_from(first.source, first.length);
        for run in later {
            let (name, count) = match (run.length, LENGTH - run.length) {
                (near @ ..8, _) => ("window-near", near),
                (_, far @ ..8) => ("window-far", far),
                (length, _) => ("window", length),
            };
            let (next, count) = (
                self.source_from(run.source, 0),
                self.builder.constant(32, count as u64),
            );
            joined = self.vector_instruction(name, &[joined, next, count]);
        }
        joined
    }

    /// The source without its first `skipped` bytes, which come round to the end.
    fn source_from(&mut self, source: Source, skipped: usize) -> ValueId {
        match source {
            Source::Register(register, start) if (start + skipped).is_multiple_of(LENGTH) => {
                register
            }
            Source::Register(register, start) => {
                let count = self
                    .builder
                    .constant(32, ((start + skipped) % LENGTH) as u64);
                self.vector_instruction("rotate", &[register, count])
            }
            Source::Word(mut word) => {
                word.rotate_left(skipped % 4);
                let mut pieces = Vec::new();
                for (offset, byte) in (0..).step_by(8).zip(word) {
                    let piece = |value| Piece {
                        value,
                        bits: 8,
                        offset,
                    };
                    pieces.extend(self.scalar_byte(byte).map(piece));
                }
                self.builder.gather(&pieces, 0, 32)
            }
        }
    }

    fn scalar_byte(&mut self, byte: Byte) -> Option<ValueId> {
        let (whole, index) = match byte {
            Byte::Undefined => return None,
            Byte::Const(byte) => return Some(self.builder.constant(8, byte.into())),
            Byte::Scalar(value, index) => (value, index),
            Byte::In(register, index) | Byte::SignOf(register, index) => {
                (self.word_at(register, usize::from(index & !3)), index % 4)
            }
        };
        let row = Piece::row(&[whole], self.builder.width(whole));
        let own = self.builder.gather(&row, 8 * u64::from(index), 8);
        Some(match byte {
            Byte::SignOf(..) => self.builder.with_constant(Op::AShr, own, 7),
            _ => own,
        })
    }
}

/// The `size` bytes that a cast makes of its operands'.
fn cast(op: Op, size: usize, operand: impl Fn(usize) -> Bytes) -> Option<Bytes> {
    if !matches!(
        op,
        Op::Trunc | Op::High | Op::Concat | Op::ZExt | Op::SExt | Op::AnyExt
    ) {
        return None;
    }
    let mut bytes = operand(0);
    let top = *bytes.last()?;
    match op {
        Op::High => drop(bytes.drain(..size)),
        Op::Concat => bytes.insert_many(0, operand(1)),
        Op::ZExt => bytes.resize(size, Byte::Const(0)),
        Op::SExt => bytes.resize(size, top.sign()?),
        _ => bytes.resize(size, Byte::Undefined),
    }
    Some(bytes)
}
