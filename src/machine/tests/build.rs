//! A made-up target, and a builder that writes code for it as instruction selection would.

use std::sync::Arc;

use cranelift_entity::EntityRef;

use crate::isa::abi::Place;
use crate::isa::library::Cost;
use crate::isa::{Bank, Encoding, Instruction, OperandSpec};
use crate::machine::{
    Assembly, BankLayout, Block, Function, Inst, Kind, Reg, RegisterFile, RuntimeCalls,
};
use crate::meaning::Ty;

/// A reserved unit.
pub const EXECUTION_MASK: u16 = 54;

pub fn words() -> Bank {
    Bank::new(0)
}

/// Three one-bit registers, which spill to words.
pub fn flags() -> Bank {
    Bank::new(1)
}

/// Eight units, which spill to words.
pub fn scalars() -> Bank {
    Bank::new(2)
}

/// One-bit values that each take two of the scalars' units.
pub fn masks() -> Bank {
    Bank::new(3)
}

/// A file with this many words, of which calls keep only the last four.
pub fn file(word_count: u16) -> RegisterFile {
    let layout = |units: std::ops::Range<u16>, least_units, spill_bank| BankLayout {
        pressure_limit: units.len(),
        order: units.collect(),
        least_units,
        pair_alignment: 2,
        spread: 0,
        spill_bank,
        ..BankLayout::default()
    };
    RegisterFile {
        unit_count: 64,
        banks: vec![
            layout(0..word_count, 1, None),
            layout(50..53, 1, Some(words())),
            layout(56..64, 1, Some(words())),
            layout(56..64, 2, Some(words())),
        ],
        runtime_calls: Some(RuntimeCalls {
            first_unit: 0,
            clobbered: (0..word_count - 4).chain(50..60).collect(),
        }),
        execution_mask: Some(EXECUTION_MASK),
    }
}

#[derive(Clone, Copy)]
pub struct Shape {
    /// The first operand is tied.
    pub tied: bool,
    pub writes_early: bool,
    pub reuses: bool,
    pub temps: usize,
    pub loads: bool,
    pub stores: bool,
}

impl Shape {
    pub const PLAIN: Self = Self {
        tied: false,
        writes_early: false,
        reuses: false,
        temps: 0,
        loads: false,
        stores: false,
    };
    pub const TIED: Self = Self {
        tied: true,
        ..Self::PLAIN
    };
    pub const STORE: Self = Self {
        stores: true,
        ..Self::PLAIN
    };
    pub const LOAD: Self = Self {
        loads: true,
        ..Self::PLAIN
    };
}

pub struct Builder {
    pub function: Function,
    instructions: usize,
}

impl Builder {
    pub fn with_arguments<const N: usize>() -> (Self, [Reg; N]) {
        let mut builder = Self {
            function: Function::default(),
            instructions: 0,
        };
        builder.function.blocks.push(Block::default());
        let arriving = std::array::from_fn(|unit| Reg::physical(unit as u16, words(), 32));
        builder.push(Inst::new(Kind::Entry, &arriving, &[]));
        let arguments = arriving.map(|reg| builder.copy_of(reg));
        (builder, arguments)
    }

    pub fn push(&mut self, inst: Inst) {
        self.function.blocks.last_mut().unwrap().insts.push(inst);
    }

    pub fn last(&mut self) -> &mut Inst {
        let block = self.function.blocks.last_mut().unwrap();
        block.insts.last_mut().unwrap()
    }

    pub fn end_block(&mut self, terminator: Kind, uses: &[Reg]) {
        self.push(Inst::new(terminator, &[], uses));
        self.function.blocks.push(Block::default());
    }

    pub fn copy_of(&mut self, source: Reg) -> Reg {
        let copy = self.function.new_register(source.bank, source.width);
        self.push(Inst::copy(copy, source));
        copy
    }

    pub fn pair(&mut self, high: Reg, low: Reg) -> Reg {
        self.tuple(&[low, high])
    }

    pub fn tuple(&mut self, parts: &[Reg]) -> Reg {
        let width = parts.iter().map(|part| part.width).sum();
        let (tuple, mut unit) = (self.function.new_register(parts[0].bank, width), 0);
        for &part in parts {
            self.push(Inst::copy(tuple.part(unit, part.width), part));
            unit += (part.width / 32) as u8;
        }
        tuple
    }

    /// Inline assembly that overwrites the first three words.
    pub fn assembly(&mut self, operand: Reg) -> Reg {
        let result = self.function.new_register(words(), 32);
        let assembly = Assembly {
            clobbered: vec![0, 1, 2],
            ..Assembly::default()
        };
        self.push(Inst::new(Kind::Asm(assembly.into()), &[result], &[operand]));
        result
    }

    pub fn stack_argument(&mut self, index: u32) -> Reg {
        let reg = self.function.new_register(words(), 32);
        let place = Place::Argument { offset: 4 * index };
        self.push(Inst::new(Kind::Read(place), &[reg], &[]));
        reg
    }

    pub fn op(&mut self, bank: Bank, width: u32, operands: &[Reg]) -> Reg {
        self.shaped(Shape::PLAIN, bank, width, operands)
    }

    /// Adds an instruction that computes a function of its own.
    pub fn shaped(&mut self, shape: Shape, bank: Bank, width: u32, operands: &[Reg]) -> Reg {
        let mut operands = operands.to_vec();
        let result = self.function.new_register(bank, width);
        if shape.tied {
            self.push(Inst::copy(result, operands[0]));
            operands[0] = result;
        }
        let mut defs = vec![result];
        defs.extend((0..shape.temps).map(|_| self.function.new_register(words(), 32)));
        self.instructions += 1;
        let spec = |_| OperandSpec {
            name: "x".into(),
            ty: Ty::parse("i32").unwrap(),
        };
        let instruction = Instruction {
            name: format!("op{}", self.instructions).into(),
            bank: Some(bank),
            width,
            operands: operands.iter().map(spec).collect(),
            meaning: None,
            encoding: Encoding::Text(Vec::new()),
            cost: Cost {
                cost: 1.0,
                latency: if shape.loads { 10 } else { 1 },
                ..Cost::default()
            },
            tied: shape.tied.then_some(0),
            temps: vec![("t".into(), words(), 32); shape.temps],
            writes_early: shape.writes_early,
            effect: shape.loads || shape.stores,
            below: None,
            limits: Default::default(),
            traits: Vec::from_iter(shape.reuses.then(|| "reuses".into())),
        };
        let mut inst = Inst::new(Kind::Isa(Arc::new(instruction)), &defs, &operands);
        inst.reorderable = shape.loads;
        self.push(inst);
        result
    }

    /// Copies words to the registers of the convention.
    fn pass(&mut self, values: &[Reg]) -> Vec<Reg> {
        let mut next = 0u16;
        let pass = |&value: &Reg| {
            let size = value.width.div_ceil(32) as u16;
            let reg = Reg::physical(next.next_multiple_of(size), words(), value.width);
            next = reg.unit() + size;
            self.push(Inst::copy(reg, value));
            reg
        };
        values.iter().map(pass).collect()
    }

    pub fn call(&mut self, arguments: &[Reg]) -> Reg {
        let passed = self.pass(arguments);
        let result = Reg::physical(0, words(), arguments[0].width);
        self.push(Inst::new(
            Kind::Call(crate::machine::CallSite::of_runtime("f".into()).into()),
            &[result],
            &passed,
        ));
        self.copy_of(result)
    }

    pub fn ret(mut self, results: &[Reg]) -> Function {
        let passed = self.pass(results);
        self.push(Inst::new(Kind::Return, &[], &passed));
        self.function
    }
}
