//! Long vectors in the registers of a bank with several `words`.
//!
//! Such a register is one 32-bit value that stands for each of its words, so a scalar is its own
//! splat, and facts, rules and meanings hold as they are. Whatever crosses words is an opaque
//! instruction, which the target's files supply under the names that `rewrites/prelude.rules` lists.

mod averages;
mod floats;
mod intrinsics;
mod lanes;
mod masks;
mod memory;
mod phis;
mod plan;
mod reduce;

use rustc_hash::FxHashMap;

use crate::ir::Flags;
use crate::isa::{Bank, Isa};
use crate::meaning::{Comparison, Lane, Op, Operator, Ty};
use crate::prepare::ValueId;
use crate::prepare::translate::{Scalars, Translator};
use crate::rules::{Expr, Head, InstId};
use plan::LENGTH;

/// From this many bytes on, a vector is better off in a register than in scalars.
const HALF: usize = LENGTH / 2;

pub struct Simd {
    bank: Bank,
    extract: Head,
    /// The scalars that a register was loaded with too, and their first bytes there.
    loaded: FxHashMap<ValueId, (ValueId, u8)>,
    /// The registers whose lanes are all ones or all zeros, and the width of those lanes.
    masks: FxHashMap<ValueId, u32>,
    sums: FxHashMap<Scalars, averages::Sum>,
}

impl Simd {
    pub fn new(isa: &Isa) -> Option<Self> {
        isa.setting("vector-reach")?;
        Some(Self {
            bank: isa.instruction("vector-rotate")?.instruction.bank?,
            extract: head(isa, "extract")?,
            loaded: FxHashMap::default(),
            masks: FxHashMap::default(),
            sums: FxHashMap::default(),
        })
    }
}

fn head(isa: &Isa, name: &str) -> Option<Head> {
    let id = isa.library.instruction_id(&format!("vector-{name}"))?;
    let width = isa.selectable(id).instruction.width;
    Some(Head::Inst { id, width })
}

/// The lanes of one word.
fn word_type(bits: u32) -> Ty {
    Ty {
        lanes: (32 / bits) as u8,
        ..Ty::int(bits)
    }
}

impl Translator<'_> {
    fn simd(&self) -> &Simd {
        self.simd.as_ref().expect("the cpu has vector registers")
    }

    fn simd_mut(&mut self) -> &mut Simd {
        self.simd.as_mut().expect("the cpu has vector registers")
    }

    fn vector_head(&self, name: &str) -> Head {
        match name {
            "extract" => self.simd().extract,
            _ => head(self.context.isa, name).expect("a vector bank has all its instructions"),
        }
    }

    fn vector_instruction(&mut self, name: &str, args: &[ValueId]) -> ValueId {
        self.builder
            .apply(self.vector_head(name), args, Flags::empty())
    }

    fn on_words(&mut self, op: Op, ty: Ty, args: &[ValueId]) -> ValueId {
        self.builder
            .apply(Head::Op(Operator::new(op, ty)), args, Flags::empty())
    }

    /// The second operand is `lane` in every lane.
    fn with_lanes(&mut self, op: Op, ty: Ty, value: ValueId, lane: u64) -> ValueId {
        let constant = self.builder.constant(ty.bits(), ty.splat(lane));
        self.on_words(op, ty, &[value, constant])
    }

    /// Whether an instruction applies the operation to all lanes of a register.
    fn has_on_words(&self, op: Op, bits: u32) -> bool {
        let isa = self.context.isa;
        let serves = |&id: &InstId| {
            let instruction = &isa.selectable(id).instruction;
            instruction.bank == Some(self.simd().bank)
                && instruction.meaning.as_ref().is_some_and(Expr::is_flat)
        };
        isa.menu(Operator::new(op, word_type(bits)))
            .instructions
            .iter()
            .any(serves)
    }

    /// Whether most lanes are in registers already. A short vector that was loaded is as near in scalars.
    fn suit_registers(&self, lanes: &[ValueId]) -> bool {
        let Some(&first) = lanes.first().filter(|_| self.simd.is_some()) else {
            return false;
        };
        let bits = self.builder.width(first) as usize;
        let is_long = lanes.len() * bits >= 8 * HALF;
        let placed = lanes
            .iter()
            .filter(|&&lane| self.is_in_register(lane, is_long));
        matches!(bits, 8 | 16 | 32) && 2 * placed.count() >= lanes.len()
    }

    fn fits_registers(&self, lane: Ty, args: &[Scalars]) -> bool {
        matches!(lane.bits(), 8 | 16 | 32) && args.iter().any(|arg| self.suit_registers(arg))
    }

    /// Applies `combine` to the first registers of all operands, then to the second ones, and so on.
    fn by_registers(
        &mut self,
        operands: &[Vec<ValueId>],
        mut combine: impl FnMut(&mut Self, &[ValueId]) -> ValueId,
    ) -> Vec<ValueId> {
        let across = |at: usize| {
            combine(
                self,
                &operands.iter().map(|own| own[at]).collect::<Vec<_>>(),
            )
        };
        (0..operands[0].len()).map(across).collect()
    }

    fn registers_of_each(&mut self, args: &[Scalars]) -> Vec<Vec<ValueId>> {
        args.iter().map(|arg| self.registers_of(arg)).collect()
    }

    /// An operation on lanes of one type, if registers serve it better than scalars.
    pub fn simd_lanewise(&mut self, op: Op, lane: Ty, args: &[Scalars]) -> Option<Scalars> {
        self.simd.as_ref().filter(|_| args[0].len() > 1)?;
        let (bits, count) = (lane.bits(), args[0].len());
        if bits == 1 && matches!(op, Op::And | Op::Or | Op::Xor | Op::Not) {
            let bits = args.iter().find_map(|arg| self.mask_width(arg))?;
            let masks: Vec<_> = args.iter().map(|arg| self.masks_of(arg, bits)).collect();
            let results = self.by_registers(&masks, |this, masks| this.builder.integer(op, masks));
            return Some(self.tests_of(&results, bits, count));
        }
        if !self.fits_registers(lane, args) {
            return None;
        }
        let results = match lane.lane {
            Lane::Float(format) => {
                let is_move = matches!(op, Op::FNeg | Op::FAbs | Op::Copysign);
                (is_move || op.is_float_extremum() && self.reads_bits_alone(format))
                    .then_some(())?;
                let operands = self.registers_of_each(args);
                self.by_registers(&operands, |this, words| this.float_words(op, format, words))
            }
            Lane::Int(_)
                if op == Op::Mul
                    && let Some(product) = self.widening_product(bits, args) =>
            {
                return Some(product);
            }
            Lane::Int(_)
                if matches!(op, Op::LShr | Op::AShr)
                    && let Some(average) = self.average(op, bits, args) =>
            {
                return Some(average);
            }
            Lane::Int(_) if op == Op::Bswap => {
                let swapped = |&lane: &ValueId| self.bytes_of(lane).into_iter().rev();
                self.assemble(&args[0].iter().flat_map(swapped).collect::<Vec<_>>())
            }
            Lane::Int(_) if matches!(op, Op::Fshl | Op::Fshr) => {
                let operands = self.registers_of_each(args);
                self.by_registers(&operands, |this, words| {
                    this.funnel(op, word_type(bits), words)
                })
            }
            Lane::Int(_) => {
                self.has_on_words(op, bits).then_some(())?;
                let operands = self.registers_of_each(args);
                self.by_registers(&operands, |this, words| {
                    this.on_words(op, word_type(bits), words)
                })
            }
        };
        let lanes = self.lanes_of(&results, bits, count);
        if op == Op::Add {
            self.note_sum(args, &lanes);
        }
        Some(lanes)
    }

    /// The far operand moves in two steps, so that a count of zero shifts it out whole.
    fn funnel(&mut self, op: Op, ty: Ty, words: &[ValueId]) -> ValueId {
        let last = u64::from(ty.lane.bits() - 1);
        let count = self.with_lanes(Op::And, ty, words[2], last);
        let rest = self.with_lanes(Op::Xor, ty, count, last);
        let ((near, forward), (far, back)) = match op {
            Op::Fshl => ((words[0], Op::Shl), (words[1], Op::LShr)),
            _ => ((words[1], Op::LShr), (words[0], Op::Shl)),
        };
        let far = self.with_lanes(back, ty, far, 1);
        let parts = [
            self.on_words(forward, ty, &[near, count]),
            self.on_words(back, ty, &[far, rest]),
        ];
        self.builder.integer(Op::Or, &parts)
    }

    /// A product of lanes that were all extended alike from half of `bits`.
    fn widening_product(&mut self, bits: u32, args: &[Scalars]) -> Option<Scalars> {
        let ((op, a), (other, b)) = (
            self.before_extension(&args[0])?,
            self.before_extension(&args[1])?,
        );
        (op == other).then_some(())?;
        let (name, operands) = (
            format!("mul-{}-i{}", op.name(), bits / 2),
            self.registers_of_each(&[a, b]),
        );
        let pairs = self.by_registers(&operands, |this, words| {
            this.vector_instruction(&name, words)
        });
        let [even, odd] = [Op::Trunc, Op::High].map(|side| {
            let halves: Vec<_> = pairs
                .iter()
                .map(|&pair| self.builder.convert(side, 32, &[pair]))
                .collect();
            self.lanes_of(&halves, bits, args[0].len().div_ceil(2))
        });
        let lanes = even.into_iter().zip(odd).flat_map(<[ValueId; 2]>::from);
        Some(lanes.take(args[0].len()).collect())
    }

    /// An extension of booleans that are in masks.
    pub fn simd_extend_tests(&mut self, op: Op, bits: u32, tests: &[ValueId]) -> Option<Scalars> {
        self.simd.as_ref().filter(|_| matches!(bits, 8 | 16 | 32))?;
        self.mask_width(tests)?;
        let mut registers = self.masks_of(tests, bits);
        for register in registers.iter_mut().filter(|_| op == Op::ZExt) {
            *register = self.with_lanes(Op::And, word_type(bits), *register, 1);
        }
        Some(self.lanes_of(&registers, bits, tests.len()))
    }

    /// The operands are swapped already.
    pub fn simd_compare(
        &mut self,
        comparison: Comparison,
        lane: Ty,
        args: &[Scalars],
    ) -> Option<Scalars> {
        let (test, bits) = (comparison.test?, lane.bits());
        let is_plain = || {
            lane.format()
                .is_none_or(|format| self.reads_bits_alone(format))
        };
        (args[0].len() > 1 && self.fits_registers(lane, args) && is_plain()).then_some(())?;
        let operands = self.registers_of_each(args);
        let masks = self.by_registers(&operands, |this, words| {
            let mask = match (lane.format(), test) {
                (Some(format), _) => this.float_words(test, format, words),
                (None, Op::Eq) => this.on_words(Op::EqMask, word_type(bits), words),
                (None, Op::Slt) => this.on_words(Op::SltMask, word_type(bits), words),
                (None, _) => this.on_words(Op::UltMask, word_type(bits), words),
            };
            if comparison.negated {
                this.builder.integer(Op::Not, &[mask])
            } else {
                mask
            }
        });
        Some(self.tests_of(&masks, bits, args[0].len()))
    }

    /// A select between vectors, by one test or by one for each lane.
    pub fn simd_select(&mut self, lane: Ty, args: &[Scalars]) -> Option<Scalars> {
        self.simd.as_ref().filter(|_| args[1].len() > 1)?;
        if lane == Ty::BOOL {
            return self.select_tests(args);
        }
        matches!(lane.bits(), 8 | 16 | 32).then_some(())?;
        let (tests, bits) = (&args[0], lane.bits());
        let has_masks = tests.len() > 1 && self.mask_width(tests).is_some();
        (has_masks || self.fits_registers(lane, &args[1..])).then_some(())?;
        let mut operands = self.registers_of_each(&args[1..]);
        let chosen = if let &[test] = &tests[..] {
            self.by_registers(&operands, |this, arms| {
                this.builder.integer(Op::Select, &[test, arms[0], arms[1]])
            })
        } else {
            operands.push(self.masks_of(tests, bits));
            self.by_registers(&operands, |this, words| {
                match this.builder.program.applying(Op::Not, words[2]) {
                    Some(negation) => this.blend(negation.args[0], words[1], words[0]),
                    None => this.blend(words[2], words[0], words[1]),
                }
            })
        };
        Some(self.lanes_of(&chosen, bits, args[1].len()))
    }

    pub fn simd_freeze(&mut self, lane: Ty, lanes: &[ValueId]) -> Option<Scalars> {
        self.simd.as_ref().filter(|_| lanes.len() > 1)?;
        let width = (lane == Ty::BOOL).then(|| self.mask_width(lanes)).flatten();
        let registers = match width {
            Some(bits) => self.masks_of(lanes, bits),
            None if self.fits_registers(lane, &[lanes.to_vec()]) => self.registers_of(lanes),
            None => return None,
        };
        let frozen = self.by_registers(&[registers], |this, words| {
            this.vector_instruction("freeze", words)
        });
        Some(match width {
            Some(bits) => self.tests_of(&frozen, bits, lanes.len()),
            None => self.lanes_of(&frozen, lane.bits(), lanes.len()),
        })
    }
}
