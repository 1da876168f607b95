//! The text of operands: the parts of registers and constants that a syntax may ask for.

use super::frame::Layout;
use super::registers::Register;
use crate::ir::Module;
use crate::isa::abi::Place;
use crate::machine::Value;
use crate::meaning::class;
use crate::target::elf::symbol;

pub struct Speller<'a> {
    pub module: &'a Module,
    pub layout: &'a Layout,
}

impl Speller<'_> {
    pub fn operand(&self, value: Value, part: &str) -> String {
        let layout = self.layout;
        let sum = |(base, offset): (Register, i32)| format!("{base},{}", immediate(offset, 16));
        match (value, part) {
            (Value::Reg(reg), "low") => Register::one(reg.unit()).to_string(),
            (Value::Reg(reg), "high") => Register::one(reg.unit() + 1).to_string(),
            (Value::Reg(reg), _) => Register::of(reg).to_string(),
            (Value::Constant { bits, .. }, "outgoing-times") => {
                immediate(layout.outgoing * bits as i32, 16)
            }
            (Value::Constant { .. }, "stack-mask") => immediate(-(layout.align as i32), 10),
            (Value::Constant { bits, .. }, "variadic") => sum(layout.variadic_address(bits)),
            (Value::Constant { bits, .. }, _) => constant(bits, part).to_string(),
            (Value::Symbol(id), _) => symbol::name(&self.module.globals[id]),
            (Value::Frame(offset), "add") => sum(layout.address(Place::Frame { offset })),
            (Value::Frame(offset), size) => {
                let size = size
                    .parse()
                    .expect("a frame address is given its access's size");
                let (base, offset) = layout.address(Place::Frame { offset });
                format!("{base}+{}", memory_offset(offset, size))
            }
        }
    }
}

fn constant(bits: u64, part: &str) -> i64 {
    match part {
        "low" => (bits as i32).into(),
        "high" => ((bits >> 32) as i32).into(),
        "lowest-byte" => (bits as u8).into(),
        "lowest-bit" => bits.trailing_zeros().into(),
        "lowest-clear-bit" => bits.trailing_ones().into(),
        "bit-count" => bits.count_ones().into(),
        "classes" => {
            let order = [
                class::ZERO,
                class::POSITIVE_NORMAL,
                class::SUBNORMAL,
                class::INFINITY,
                class::NAN,
            ];
            let bit =
                |(index, classes): (usize, u16)| i64::from(bits as u16 & classes != 0) << index;
            order.into_iter().enumerate().map(bit).sum()
        }
        _ => unreachable!("a built-in syntax asks for the `{part}` of a constant"),
    }
}

/// A number for a signed field of this many bits, with an extender if it needs one.
pub fn immediate(number: i32, field: u32) -> String {
    let reach = 1 << (field - 1);
    let marks = if (-reach..reach).contains(&number) {
        "#"
    } else {
        "##"
    };
    format!("{marks}{number}")
}

/// The offset of an access of `size` bytes. Its field counts such accesses in 11 bits.
pub fn memory_offset(offset: i32, size: u32) -> String {
    if offset.unsigned_abs().is_multiple_of(size) {
        immediate(offset, 11 + size.ilog2())
    } else {
        format!("##{offset}")
    }
}
