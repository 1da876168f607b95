//! The `(intrinsic ...)` entries of a target's files, applied to arguments.
//!
//! An argument or a result of over 64 bits is a [`Value::Tuple`].

use smallvec::SmallVec;

use super::bits::{Piece, container};
use super::memory::pieces_of;
use super::translate::{Scalars, Translator};
use super::{Action, Value, ValueId};
use crate::error::Result;
use crate::facts::Facts;
use crate::ir::{GlobalKind, Metadata, Opcode, Operand, Operation, Type, Value as Ir};
use crate::isa::Intrinsic;
use crate::isa::abi::Leaf;
use crate::meaning::Shape;
use crate::rules::{Expr, Head};

impl<'a> Translator<'a> {
    /// Those for the callee's name with as many of its type suffixes as any has. `name` has none.
    fn entries_for(&self, name: &str, operation: &Operation) -> &'a [Intrinsic] {
        let mut callee = operation.callee(self.context.module).unwrap_or(name);
        loop {
            let entries = self.context.isa.intrinsics(callee);
            match callee.rsplit_once('.') {
                Some((shorter, _))
                    if entries.is_empty() && shorter.len() >= "llvm.".len() + name.len() =>
                {
                    callee = shorter
                }
                _ => return entries,
            }
        }
    }

    /// Whether an entry names the callee with its type suffixes.
    fn has_typed_entry(&self, name: &str, operation: &Operation) -> bool {
        let callee = operation.callee(self.context.module).unwrap_or(name);
        !callee.ends_with(name) && !self.context.isa.intrinsics(callee).is_empty()
    }

    pub fn has_entries(&self, name: &str, operation: &Operation) -> bool {
        !self.entries_for(name, operation).is_empty()
    }

    /// The parts of the result of the first entry that fits.
    pub fn run_entry(&mut self, name: &str, args: &[ValueId]) -> Option<Vec<ValueId>> {
        let entries = self.context.isa.intrinsics(name);
        let mut bindings = entries
            .iter()
            .map(|entry| Some((entry, self.bind(entry, args)?)));
        let (entry, bound) = bindings.find_map(|binding| binding)?;
        Some(self.expand(entry, bound))
    }

    /// The same, for an entry with one result.
    pub fn apply_entry(&mut self, name: &str, args: &[ValueId]) -> Option<ValueId> {
        self.run_entry(name, args)?.first().copied()
    }

    /// All the bits of an operand as one value.
    pub fn whole(&mut self, operand: &Operand) -> Result<ValueId> {
        let leaves = self.leaves(&operand.ty)?;
        let pieces = pieces_of(&leaves, &self.operand(operand)?);
        match extent(&leaves) {
            0 | 2049.. => Err(self.unsupported(format!("an argument of type {}", operand.ty))),
            bits @ ..=64 => Ok(self.builder.gather(&pieces, 0, bits as u32)),
            bits => {
                let word = |start: u64| self.builder.gather(&pieces, start, 32);
                let words = (0..bits).step_by(32).map(word).collect();
                Ok(self.builder.push(Value::Tuple(words)))
            }
        }
    }

    pub fn target_intrinsic(&mut self, name: &str, operation: &Operation) -> Result<Scalars> {
        let mut args = Vec::new();
        for operand in &operation.operands {
            // An entry for the next wider type might move the padding too.
            let leaves = self.leaves(&operand.ty)?;
            if extent(&leaves) != whole_width(&leaves).into()
                && !self.has_typed_entry(name, operation)
            {
                return Err(self.unsupported(format!("an argument of type {}", operand.ty)));
            }
            args.push(self.whole(operand)?);
        }
        let is_struct = matches!(operation.ty, Type::Struct { .. });
        let (entries, leaves) = (
            self.entries_for(name, operation),
            self.leaves(&operation.ty)?,
        );
        let packed_bits: u32 = leaves.iter().map(|leaf| leaf.ty.bits()).sum();
        let stored_bits = 8 * self.context.layout.alloc_size(&operation.ty);
        let fits = |entry: &&Intrinsic| {
            entry.width == packed_bits || is_struct && u64::from(entry.width) == stored_bits
        };
        let mut candidates = entries.iter().filter(fits);
        let found = candidates.find_map(|entry| Some((entry, self.bind(entry, &args)?)));
        let Some((entry, bound)) = found else {
            let callee = operation.callee(self.context.module).unwrap_or(name);
            let is_received = |input: &str| self.implicit_input(input).is_some();
            let lacks = |entry: &Intrinsic| !entry.implicit.iter().all(|input| is_received(input));
            return Err(self.unsupported(match entries.iter().all(lacks) {
                true => format!("`{callee}` in a function that does not receive its value"),
                false => format!("`{callee}` with these arguments"),
            }));
        };
        let first_new = self.builder.program.values.next_key();
        let parts = self.expand(entry, bound);
        if let ([part], [leaf]) = (parts.as_slice(), leaves.as_slice())
            && *part >= first_new
            && leaf.ty.bits() == entry.width
        {
            self.note_range(*part, operation);
        }
        Ok(self.result_from(&parts, leaves, entry.width == packed_bits))
    }

    /// The leaves lie in the parts without padding, or else as in memory.
    pub fn result_from(
        &mut self,
        parts: &[ValueId],
        mut leaves: Vec<Leaf>,
        is_packed: bool,
    ) -> Scalars {
        let mut end = 0;
        let mut next = |bits: u32| {
            end += u64::from(bits);
            end - u64::from(bits)
        };
        let piece = |&value: &ValueId| {
            let bits = self.builder.width(value);
            let offset = next(bits);
            Piece {
                value,
                bits,
                offset,
            }
        };
        let pieces: Vec<Piece> = parts.iter().map(piece).collect();
        let mut offset = 0;
        for leaf in leaves.iter_mut().filter(|_| is_packed) {
            leaf.offset = offset;
            offset += u64::from(leaf.ty.bits());
        }
        self.scalars_from(&pieces, &leaves)
    }

    /// Keeps the `noundef` range that a call or its callee gives to the result of an effect.
    fn note_range(&mut self, result: ValueId, operation: &Operation) {
        let (Opcode::Call(call), module) = (&operation.opcode, self.context.module) else {
            return;
        };
        let declared = match call.callee.value {
            Ir::Global(id) => match &module.globals[id].kind {
                GlobalKind::Function(function) => Some(&function.result_attributes),
                _ => None,
            },
            _ => None,
        };
        let described = || std::iter::once(&call.result_attributes).chain(declared);
        let attachments = &self.state.instruction.metadata;
        let attached = attachments.iter().find(|(name, _)| name == "range");
        let range = match attached.map(|(_, node)| module.resolve(node)) {
            Some(Metadata::Tuple(ends)) => match ends.as_slice() {
                [Metadata::Value(low), Metadata::Value(high)] => low.literal().zip(high.literal()),
                _ => None,
            },
            _ => described()
                .find_map(|attributes| attributes.range())
                .map(|(low, high)| (low as u64, high as u64)),
        };
        if let (Some((low, high)), Value::Input { facts, .. }) =
            (range, &mut self.builder.program.values[result])
            && described().any(|attributes| attributes.has("noundef"))
        {
            **facts = Facts::in_range(facts.width(), low, high);
        }
    }

    /// The values of the entry's variables, if the other arguments are the entry's constants.
    fn bind(&self, entry: &Intrinsic, args: &[ValueId]) -> Option<Vec<ValueId>> {
        let mut bound = Vec::new();
        for ((param, ty), &arg) in entry.params.iter().zip(args) {
            match param {
                _ if ty.bits() != self.builder.width(arg) => return None,
                Expr::Const { bits, .. } if self.builder.as_constant(arg) != Some(*bits) => {
                    return None;
                }
                Expr::Var(_) => bound.push(arg),
                _ => {}
            }
        }
        for name in &entry.implicit {
            bound.push(self.implicit_input(name)?);
        }
        (entry.params.len() == args.len()).then_some(bound)
    }

    fn expand(&mut self, entry: &Intrinsic, mut bound: Vec<ValueId>) -> Vec<ValueId> {
        for step in &entry.steps {
            let result = self.instantiate(step, &bound);
            bound.extend(result);
        }
        let mut parts = Vec::new();
        for expr in &entry.results {
            let result = self.instantiate(expr, &bound);
            match result.map(|value| &self.builder.program.values[value]) {
                Some(Value::Tuple(words)) => parts.extend(words),
                _ => parts.extend(result),
            }
        }
        parts
    }

    fn instantiate(&mut self, expr: &Expr, bound: &[ValueId]) -> Option<ValueId> {
        let (head, args) = match expr {
            Expr::Var(index) => return Some(bound[*index]),
            Expr::Const { width, bits } => return Some(self.builder.constant(*width, *bits)),
            Expr::Any => unreachable!("`_` is refused outside patterns"),
            Expr::Apply(head, args) => (*head, args),
        };
        let args = args.iter().filter_map(|arg| self.instantiate(arg, bound));
        let args: SmallVec<[ValueId; 4]> = args.collect();
        let is_effect = self.context.isa.is_effect(head);
        let only_reads = !is_effect || self.only_reads(head, &args);
        if head.width() > 64 {
            let words: Vec<ValueId> = (0..head.width() / 32).map(|_| self.unknown(32)).collect();
            self.add_effect(Action::Apply(head), &args, &words)
                .only_reads = only_reads;
            return Some(self.builder.push(Value::Tuple(words)));
        }
        match is_effect {
            true => self.effect(head, &args, only_reads),
            false => Some(self.builder.apply(head, &args, Default::default())),
        }
    }

    fn only_reads(&self, head: Head, args: &[ValueId]) -> bool {
        match head {
            Head::Op(operator) => {
                operator.op.shape() == Shape::Load && self.builder.as_constant(args[1]) == Some(0)
            }
            Head::Inst { id, .. } => self
                .context
                .isa
                .selectable(id)
                .instruction
                .has("only-reads"),
        }
    }
}

/// How many bits a value spans.
fn extent(leaves: &[Leaf]) -> u64 {
    let end = |leaf: &Leaf| leaf.offset + u64::from(leaf.ty.bits());
    leaves.last().map_or(0, end)
}

/// The width of the value or the tuple that holds these leaves.
pub fn whole_width(leaves: &[Leaf]) -> u32 {
    match u32::try_from(extent(leaves)).unwrap_or(1 << 31) {
        bits @ ..=64 => container(bits),
        bits => bits.next_multiple_of(32),
    }
}
