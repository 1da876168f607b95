//! The objects of a run, and the instructions that read and write them.
//!
//! All address spaces share one range of addresses, which fits in 32 bits.

use std::collections::BTreeMap;
use std::ops::Range;

use rustc_hash::FxHashMap;

use super::values::Scalars;
use super::{Interpreter, Scalar, Settle, Stop, shape};
use crate::error::Fault;
use crate::ir::{GlobalId, GlobalKind, Operand, Type, Value};
use crate::meaning::Domain;

/// Space between objects, so that a small overrun meets none and null is in none.
const GAP: u64 = 64;
const LONGEST_ALIASES: usize = 16;
const END: u64 = 1 << 32;

/// The addresses of a run's own objects, when every other address is [`Outside`].
pub const STACK: Range<u64> = 0x7000_0000..0x8000_0000;

/// The memory that a function shares with its caller. The module's variables are part of it.
pub trait Outside<D: Domain> {
    fn address_of(&self, global: GlobalId) -> u64;
    fn read(&mut self, domain: &mut D, address: u64) -> Scalar<D::Value>;
    /// False if the byte is part of a constant.
    fn write(&mut self, domain: &mut D, address: u64, byte: Scalar<D::Value>) -> bool;

    /// The result of an intrinsic that the interpreter does not know. `name` lacks `llvm.` and type suffixes.
    fn intrinsic(
        &mut self,
        _domain: &mut D,
        _name: &str,
        _args: &[Scalars<D>],
    ) -> Option<Scalars<D>> {
        None
    }
}

struct Object<V> {
    size: u64,
    /// By offset. Bytes that were never written are zeros in an initialised variable, else anything.
    bytes: FxHashMap<u64, Scalar<V>>,
    zeroed: bool,
    constant: bool,
}

pub struct Memory<V> {
    objects: BTreeMap<u64, Object<V>>,
    next: u64,
    globals: FxHashMap<GlobalId, u64>,
    /// Variables that have an address and have yet to get their initialisers.
    uninitialised: Vec<GlobalId>,
}

impl<V> Memory<V> {
    pub fn new() -> Self {
        Self {
            objects: BTreeMap::new(),
            next: GAP,
            globals: FxHashMap::default(),
            uninitialised: Vec::new(),
        }
    }

    pub fn free(&mut self, address: u64) {
        self.objects.remove(&address);
    }

    /// The object that holds all of these bytes, and their offset in it.
    fn find(&mut self, address: u64, size: u64) -> Option<(&mut Object<V>, u64)> {
        let (base, object) = self.objects.range_mut(..=address).next_back()?;
        let offset = address - base;
        (offset.checked_add(size)? <= object.size).then_some((object, offset))
    }
}

impl<'a, D: Settle> Interpreter<'a, D> {
    /// The run's own objects lie from `stack` on, which is in [`STACK`].
    pub fn with_outside(mut self, outside: &'a mut dyn Outside<D>, stack: u64) -> Self {
        (self.outside, self.memory.next) = (Some(outside), stack);
        self
    }

    pub(super) fn allocate(&mut self, size: u64, align: u64) -> Result<u64, Stop> {
        let address = self.memory.next.next_multiple_of(align.clamp(1, END));
        self.memory.next = address.saturating_add(size).saturating_add(GAP);
        if self.memory.next > END {
            return Err(
                Fault::limit(self.evaluator.span, "the run needs over 4 GiB of addresses").into(),
            );
        }
        if self.outside.is_some() && self.memory.next > STACK.end {
            return Err(Fault::limit(self.evaluator.span, "the stack is too large").into());
        }
        let object = Object {
            size,
            bytes: FxHashMap::default(),
            zeroed: false,
            constant: false,
        };
        self.memory.objects.insert(address, object);
        Ok(address)
    }

    /// The global that an alias stands for, or else the global itself.
    pub(super) fn aliasee(&self, id: GlobalId) -> GlobalId {
        let globals = &self.evaluator.module.globals;
        let next = |&id: &GlobalId| match globals[id].kind {
            GlobalKind::Alias(Operand {
                value: Value::Global(target),
                ..
            }) => Some(target),
            _ => None,
        };
        let chain = std::iter::successors(Some(id), next).take(LONGEST_ALIASES);
        chain.last().unwrap_or(id)
    }

    /// The global that starts at this address.
    pub(super) fn global_at(&mut self, address: u64) -> Result<Option<GlobalId>, Stop> {
        let mut ids = self.evaluator.module.globals.keys();
        self.steps.spend(ids.len() as u64, self.evaluator.span)?;
        Ok(ids.find(|id| match &self.outside {
            Some(outside) => outside.address_of(*id) == address,
            None => self.memory.globals.get(id) == Some(&address),
        }))
    }

    pub(super) fn address_of(&mut self, id: GlobalId) -> Result<u64, Stop> {
        let id = self.aliasee(id);
        if let Some(outside) = &self.outside {
            return Ok(outside.address_of(id));
        }
        if let Some(&address) = self.memory.globals.get(&id) {
            return Ok(address);
        }
        let (global, layout) = (&self.evaluator.module.globals[id], self.evaluator.layout);
        let address = match &global.kind {
            GlobalKind::Variable(variable) => {
                self.memory.uninitialised.push(id);
                let align = global.align.unwrap_or(layout.align(&variable.ty));
                self.allocate(layout.alloc_size(&variable.ty), align)?
            }
            GlobalKind::Function(_) => self.allocate(0, 4)?,
            GlobalKind::Alias(_) => {
                return Err(Fault::unsupported(self.evaluator.span, "this alias").into());
            }
        };
        self.memory.globals.insert(id, address);
        Ok(address)
    }

    /// Writes the initialisers of the variables mentioned so far, and of those that they mention.
    pub(super) fn initialise_globals(&mut self) -> Result<(), Stop> {
        while let Some(id) = self.memory.uninitialised.pop() {
            let GlobalKind::Variable(variable) = &self.evaluator.module.globals[id].kind else {
                continue;
            };
            let address = self.memory.globals[&id];
            if let Some(initializer) = &variable.initializer {
                self.initialise(address, initializer)?;
            }
            let object = self
                .memory
                .objects
                .get_mut(&address)
                .expect("a variable is never freed");
            let is_defined = |operand: &Operand| !matches!(operand.value, Value::Undefined);
            object.zeroed = variable.initializer.as_ref().is_some_and(is_defined);
            object.constant = variable.constant;
        }
        Ok(())
    }

    /// Member by member, since a table may be larger than any value.
    fn initialise(&mut self, address: u64, operand: &Operand) -> Result<(), Stop> {
        match (&operand.value, &operand.ty) {
            (Value::Zero | Value::Undefined, _) => Ok(()),
            (Value::Aggregate(members), Type::Array { .. } | Type::Struct { .. }) => {
                members.iter().enumerate().try_for_each(|(index, member)| {
                    let (offset, _) = shape::member(self.evaluator.layout, &operand.ty, index)
                        .expect("a constant has the members of its type");
                    self.initialise(address + offset, member)
                })
            }
            (Value::Bytes(_), Type::Array { .. }) => {
                let bytes = self.operand(operand)?;
                self.write(address, &bytes)
            }
            _ => {
                let value = self.operand(operand)?;
                self.store(address, &operand.ty, &value)
            }
        }
    }

    pub(super) fn load(&mut self, address: u64, ty: &Type) -> Result<Scalars<D>, Stop> {
        let mut value = Vec::new();
        for piece in shape::pieces(self.evaluator.layout, ty, self.evaluator.span)? {
            let size = (piece.lanes as u64 * u64::from(piece.lane.bits())).div_ceil(8);
            let bytes = self.read(address.wrapping_add(piece.offset), size)?;
            value.extend(
                self.evaluator
                    .repack(&bytes, piece.lane.bits(), piece.lanes),
            );
        }
        Ok(value)
    }

    pub(super) fn store(
        &mut self,
        address: u64,
        ty: &Type,
        mut value: &[Scalar<D::Value>],
    ) -> Result<(), Stop> {
        for piece in shape::pieces(self.evaluator.layout, ty, self.evaluator.span)? {
            let lanes = value
                .split_off(..piece.lanes)
                .expect("a value has the scalars of its type");
            let size = (piece.lanes * piece.lane.bits() as usize).div_ceil(8);
            let bytes = self.evaluator.repack(lanes, 8, size);
            self.write(address.wrapping_add(piece.offset), &bytes)?;
        }
        Ok(())
    }

    pub(super) fn read(&mut self, address: u64, size: u64) -> Result<Scalars<D>, Stop> {
        if let Some(outside) = self.outside.as_mut().filter(|_| !STACK.contains(&address)) {
            self.steps.spend(size, self.evaluator.span)?;
            let byte = |offset| outside.read(self.evaluator.domain, address.wrapping_add(offset));
            return Ok((0..size).map(byte).collect());
        }
        let Some((object, offset)) = self.memory.find(address, size) else {
            return Err(self.undefined("a read outside every object"));
        };
        self.steps.spend(size, self.evaluator.span)?;
        let evaluator = &mut self.evaluator;
        let byte = |offset: u64| {
            *object.bytes.entry(offset).or_insert_with(|| {
                let fresh = if object.zeroed {
                    evaluator.number(8, 0)
                } else {
                    evaluator.poison(8)
                };
                evaluator.freeze(fresh)
            })
        };
        Ok((offset..offset + size).map(byte).collect())
    }

    pub(super) fn write(&mut self, address: u64, bytes: &[Scalar<D::Value>]) -> Result<(), Stop> {
        self.steps.spend(bytes.len() as u64, self.evaluator.span)?;
        if let Some(outside) = self.outside.as_mut().filter(|_| !STACK.contains(&address)) {
            let is_written = (0..).zip(bytes).all(|(offset, &byte)| {
                outside.write(self.evaluator.domain, address.wrapping_add(offset), byte)
            });
            return match is_written {
                true => Ok(()),
                false => Err(self.undefined("a write to a constant")),
            };
        }
        match self.memory.find(address, bytes.len() as u64) {
            None => Err(self.undefined("a write outside every object")),
            Some((object, _)) if object.constant => Err(self.undefined("a write to a constant")),
            Some((object, offset)) => {
                object.bytes.extend((offset..).zip(bytes.iter().copied()));
                Ok(())
            }
        }
    }

    /// `memcpy`, `memmove`, or else `memset`: a target, a source or a byte, and a length.
    pub(super) fn fill(&mut self, copies: bool, args: &[Scalars<D>]) -> Result<(), Stop> {
        let size = self.settle(args[2][0], "a length is poison")?;
        if size == 0 {
            return Ok(());
        }
        self.steps.spend(size, self.evaluator.span)?;
        let bytes = match copies {
            true => {
                let source = self.address(&args[1])?;
                self.read(source, size)?
            }
            false => vec![args[1][0]; size as usize],
        };
        let target = self.address(&args[0])?;
        self.write(target, &bytes)
    }

    pub(super) fn address(&mut self, pointer: &Scalars<D>) -> Result<u64, Stop> {
        self.settle(pointer[0], "an address is poison")
    }
}
