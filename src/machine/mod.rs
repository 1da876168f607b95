//! Machine code. It comes in with virtual registers and no phis, and goes out scheduled and allocated.

mod allocate;
mod assign;
mod call;
mod coalesce;
mod dependence;
mod liveness;
mod loops;
mod preference;
pub mod price;
mod print;
mod recipe;
mod registers;
mod schedule;
mod spill;
#[cfg(test)]
mod tests;
mod tidy;
mod timeline;
mod validate;

use std::sync::Arc;

use cranelift_entity::{PrimaryMap, entity_impl};
use smallvec::SmallVec;

pub use allocate::allocate;
pub use call::{Assembly, AssemblyPiece, CallSite, Callee};
pub use coalesce::coalesce;
pub use liveness::Numbering;
pub use preference::{Preference, Relation};
pub use print::{listing, render};
pub use registers::{BankLayout, RegisterFile, RuntimeCalls};
pub use schedule::schedule;
pub use timeline::timelines;
pub use validate::validate;

use crate::ir::GlobalId;
use crate::isa::abi::Place;
use crate::isa::{Bank, Form, Instruction};

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct VReg(u32);
entity_impl!(VReg, "%");

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Name {
    /// A virtual register, from this 32-bit unit on.
    Virtual(VReg, u8),
    /// The first 32-bit unit, in the target's numbering.
    Physical(u16),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Reg {
    pub name: Name,
    pub bank: Bank,
    /// The bits that matter. The rest of the last unit is undefined.
    pub width: u32,
}

impl Reg {
    pub fn physical(unit: u16, bank: Bank, width: u32) -> Self {
        Self {
            name: Name::Physical(unit),
            bank,
            width,
        }
    }

    /// The `width` bits that start `units` further on.
    pub fn part(self, units: u8, width: u32) -> Self {
        let name = match self.name {
            Name::Virtual(id, unit) => Name::Virtual(id, unit + units),
            Name::Physical(unit) => Name::Physical(unit + u16::from(units)),
        };
        Self {
            name,
            width,
            ..self
        }
    }

    /// The virtual register that this is, or is a part of.
    pub fn virtual_id(self) -> Option<VReg> {
        match self.name {
            Name::Virtual(id, _) => Some(id),
            Name::Physical(_) => None,
        }
    }

    /// The first unit of an allocated register.
    pub fn unit(self) -> u16 {
        match self.name {
            Name::Physical(unit) => unit,
            Name::Virtual(..) => unreachable!("allocation leaves no virtual register"),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Value {
    Reg(Reg),
    Constant {
        width: u32,
        bits: u64,
    },
    Symbol(GlobalId),
    /// The address of this byte of the frame.
    Frame(u32),
}

#[derive(Clone, Debug)]
pub struct Operand {
    pub value: Value,
    /// Present on the operands of [`Kind::Isa`].
    pub form: Option<Arc<Form>>,
}

impl Operand {
    fn reg_mut(&mut self) -> Option<&mut Reg> {
        match &mut self.value {
            Value::Reg(reg) => Some(reg),
            _ => None,
        }
    }
}

#[derive(Clone, Debug)]
pub enum Kind {
    /// Defines the result, if any, and then the temps. Its operands are the instruction's.
    Isa(Arc<Instruction>),
    /// One register to another. Only a spill to another bank crosses banks.
    Copy,
    /// The first instruction. It defines the registers that arguments arrive in, and prints nothing.
    Entry,
    /// Overwrites [`RuntimeCalls::clobbered`].
    Call(Arc<CallSite>),
    Asm(Arc<Assembly>),
    /// A 32-bit scalar to this lane of a vector register, whose other lanes stay.
    WriteLane(u8),
    ReadLane(u8),
    Read(Place),
    Write(Place),
    Jump(usize),
    /// Goes to the first block if its i1 operand is set, else to the second.
    Branch(usize, usize),
    /// Uses the registers that the result leaves in.
    Return,
    /// Ends a block that never runs.
    Unreachable,
}

/// The memory that an access may touch.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Region {
    #[default]
    Any,
    /// Nothing writes it while the function runs.
    ReadOnly,
    /// Objects with different numbers never overlap.
    Object(u32),
}

#[derive(Clone, Debug)]
pub struct Inst {
    pub kind: Kind,
    pub defs: SmallVec<[Reg; 1]>,
    pub operands: SmallVec<[Operand; 3]>,
    /// Set on a load that is not volatile.
    pub reorderable: bool,
    pub region: Region,
}

impl Inst {
    pub fn new(kind: Kind, defs: &[Reg], uses: &[Reg]) -> Self {
        let operands = uses
            .iter()
            .map(|&reg| Operand {
                value: Value::Reg(reg),
                form: None,
            })
            .collect();
        Self {
            kind,
            defs: defs.into(),
            operands,
            reorderable: false,
            region: Region::default(),
        }
    }

    pub fn copy(to: Reg, from: Reg) -> Self {
        Self::new(Kind::Copy, &[to], &[from])
    }

    pub fn uses(&self) -> impl Iterator<Item = Reg> {
        self.operands
            .iter()
            .filter_map(|operand| match operand.value {
                Value::Reg(reg) => Some(reg),
                _ => None,
            })
    }

    pub fn uses_mut(&mut self) -> impl Iterator<Item = &mut Reg> {
        self.operands.iter_mut().filter_map(Operand::reg_mut)
    }

    /// The registers that this defines, and then those that it uses.
    pub fn registers(&self) -> impl Iterator<Item = Reg> {
        self.defs.iter().copied().chain(self.uses())
    }

    pub fn registers_mut(&mut self) -> impl Iterator<Item = &mut Reg> {
        let uses = self.operands.iter_mut().filter_map(Operand::reg_mut);
        self.defs.iter_mut().chain(uses)
    }

    /// The register that this reads and then overwrites.
    pub fn tied(&self) -> Option<Reg> {
        match self.operands[self.instruction()?.tied?].value {
            Value::Reg(reg) => Some(reg),
            _ => None,
        }
    }

    /// The results and temps that may share no unit with an operand.
    pub fn early_defs(&self) -> &[Reg] {
        match self.instruction() {
            Some(own) if own.writes_early => &self.defs,
            Some(own) => &self.defs[self.defs.len() - own.temps.len()..],
            None if matches!(&self.kind, Kind::Asm(own) if own.writes_early) => &self.defs,
            None => &[],
        }
    }

    pub fn has_trait(&self, word: &str) -> bool {
        self.instruction().is_some_and(|own| own.has(word))
    }

    /// Whether this only computes its results from its operands.
    pub fn is_pure(&self) -> bool {
        let is_pure = |own: &Instruction| !own.effect && !own.has("fence");
        !self.defs.is_empty() && self.instruction().is_some_and(is_pure)
    }

    /// Whether this gives one result, which is the same wherever it runs.
    pub fn is_constant(&self) -> bool {
        match &self.kind {
            Kind::Isa(_) => self.is_pure() && self.defs.len() == 1 && self.uses().next().is_none(),
            kind => matches!(
                kind,
                Kind::Read(Place::Argument { .. } | Place::ArgumentAddress { .. })
            ),
        }
    }

    /// The destination and the source, if this is a copy.
    pub fn as_copy(&self) -> Option<(Reg, Reg)> {
        matches!(self.kind, Kind::Copy).then(|| Some((self.defs[0], self.uses().next()?)))?
    }

    pub fn instruction(&self) -> Option<&Instruction> {
        if let Kind::Isa(instruction) = &self.kind {
            Some(instruction)
        } else {
            None
        }
    }

    pub fn is_terminator(&self) -> bool {
        matches!(
            self.kind,
            Kind::Jump(_) | Kind::Branch(..) | Kind::Return | Kind::Unreachable
        )
    }

    /// Whether this reads memory, and may pass other such reads.
    pub fn is_plain_load(&self) -> bool {
        match self.kind {
            Kind::Isa(_) => self.reorderable,
            _ => matches!(self.kind, Kind::Read(Place::Frame { .. })),
        }
    }

    /// Whether this keeps its order with loads and with others of its kind.
    pub fn is_ordered(&self) -> bool {
        match &self.kind {
            Kind::Isa(instruction) => instruction.effect && !self.is_plain_load(),
            kind => matches!(
                kind,
                Kind::Write(_)
                    | Kind::Call(_)
                    | Kind::Asm(_)
                    | Kind::Read(Place::CallResult { .. })
            ),
        }
    }
}

#[derive(Clone, Debug, Default)]
pub struct Block {
    /// The last is the one terminator.
    pub insts: Vec<Inst>,
    pub loop_depth: u32,
    /// The lanes of a wave may take different ways out.
    pub is_divergent: bool,
    /// It heads a loop that no later tool may unroll.
    pub stays_rolled: bool,
    /// Where the lanes that are active here run next, in a function with a lane bank.
    pub lane_successors: SmallVec<[usize; 2]>,
}

impl Block {
    /// A guess at how often the block runs in one call.
    pub fn frequency(&self) -> f32 {
        8f32.powi(self.loop_depth.min(8) as i32)
    }

    pub fn successors(&self) -> SmallVec<[usize; 2]> {
        match self.insts.last().map(|inst| &inst.kind) {
            Some(&Kind::Jump(to)) => SmallVec::from_slice(&[to]),
            Some(&Kind::Branch(yes, no)) => SmallVec::from_slice(&[yes, no]),
            _ => SmallVec::new(),
        }
    }
}

/// The edges that a value travels along.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Path {
    /// Those of the terminators.
    Wave,
    /// Those that one lane takes. It passes over the blocks that run while it waits.
    Lane,
}

/// The function's own stack memory: its `alloca`s, and after allocation its spills.
#[derive(Clone, Copy, Debug, Default)]
pub struct Frame {
    pub size: u32,
    pub align: u32,
}

impl Frame {
    /// The offset of a new object.
    pub fn reserve(&mut self, size: u32, align: u32) -> u32 {
        let offset = self.size.next_multiple_of(align);
        *self = Self {
            size: offset + size,
            align: self.align.max(align),
        };
        offset
    }
}

#[derive(Clone, Debug, Default)]
pub struct Function {
    /// In reverse postorder, which is also the order to print them in.
    pub blocks: Vec<Block>,
    /// The bank and width of each virtual register.
    pub registers: PrimaryMap<VReg, (Bank, u32)>,
    pub frame: Frame,
    /// The bank whose instructions leave inactive lanes alone, so that it follows [`Path::Lane`].
    pub lane_bank: Option<Bank>,
}

impl Function {
    pub fn path_of(&self, bank: Bank) -> Path {
        match self.lane_bank == Some(bank) {
            true => Path::Lane,
            false => Path::Wave,
        }
    }

    /// Without a lane bank, the two paths are the same.
    pub fn predecessors(&self, path: Path) -> Vec<SmallVec<[usize; 2]>> {
        let mut predecessors = vec![SmallVec::new(); self.blocks.len()];
        for (index, block) in self.blocks.iter().enumerate() {
            let successors = match (path, self.lane_bank) {
                (Path::Lane, Some(_)) => block.lane_successors.clone(),
                _ => block.successors(),
            };
            for successor in successors {
                predecessors[successor].push(index);
            }
        }
        predecessors
    }

    pub fn new_register(&mut self, bank: Bank, width: u32) -> Reg {
        Reg {
            name: Name::Virtual(self.registers.push((bank, width)), 0),
            bank,
            width,
        }
    }

    pub fn insts(&self) -> impl Iterator<Item = &Inst> {
        self.blocks.iter().flat_map(|block| &block.insts)
    }
}
