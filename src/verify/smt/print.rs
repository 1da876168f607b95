//! Writes a formula in SMT-LIB. Terms of one bit are booleans there.

use std::fmt::Write;

use super::formula::{Formula, Kind, Value};
use super::query::Query;
use crate::meaning::{BitOp, Domain, FloatOp, Format, Rounding};

/// Declares the terms and asserts the goal.
pub fn script(query: &Query) -> String {
    let formula = &query.formula;
    let printer = Printer(formula);
    let mut text = String::new();
    for value in query.parts() {
        let node = &formula.nodes[value];
        let sort = match node.width {
            1 => "Bool".to_owned(),
            width => format!("(_ BitVec {width})"),
        };
        let declaration = format!("(declare-const {value} {sort})");
        let line = match node.kind {
            Kind::Variable => declaration,
            Kind::Float(op, format) => {
                format!("{declaration}(assert {})", printer.float(value, op, format))
            }
            _ => format!(
                "(define-fun {value} () {sort} {})",
                printer.operation(value)
            ),
        };
        writeln!(text, "{line}").expect("a string takes any text");
    }
    text + &format!("(assert {})\n", query.goal)
}

struct Printer<'a>(&'a Formula);

impl Printer<'_> {
    fn vector(&self, value: Value) -> String {
        match self.0.width(value) {
            1 => format!("(ite {value} #b1 #b0)"),
            _ => value.to_string(),
        }
    }

    fn operation(&self, value: Value) -> String {
        let node = &self.0.nodes[value];
        let (width, args) = (node.width, &node.args);
        let operands: Vec<String> = args.iter().map(|&arg| self.vector(arg)).collect();
        let operands = operands.join(" ");
        let vector = match node.kind {
            Kind::Const(word) => format!("(_ bv{} {width})", word.wide_bits()),
            Kind::Select => return format!("(ite {} {} {})", args[0], args[1], args[2]),
            Kind::Bits(BitOp::Eq) => return format!("(= {} {})", args[0], args[1]),
            Kind::Bits(op @ (BitOp::Ult | BitOp::Slt)) => {
                return format!("(bv{} {operands})", name(op));
            }
            Kind::Bits(op @ (BitOp::And | BitOp::Or | BitOp::Xor)) if width == 1 => {
                return format!("({} {} {})", name(op), args[0], args[1]);
            }
            Kind::Bits(op) => format!("(bv{} {operands})", name(op)),
            Kind::Extract { low } => format!("((_ extract {} {low}) {operands})", low + width - 1),
            Kind::Concat => format!("(concat {operands})"),
            Kind::Extend { signed } => {
                let fill = if signed { "sign" } else { "zero" };
                let added = width - self.0.width(args[0]);
                format!("((_ {fill}_extend {added}) {operands})")
            }
            Kind::Variable | Kind::Float(..) => unreachable!("these are declared"),
        };
        match width {
            1 => format!("(= {vector} #b1)"),
            _ => vector,
        }
    }

    /// SMT-LIB has one NaN, so this leaves the bits of a NaN result free.
    fn float(&self, result: Value, op: FloatOp, format: Format) -> String {
        let args = &self.0.nodes[result].args;
        let read = |format, value| format!("({} {value})", converter("to_fp", format));
        let operands: Vec<String> = args.iter().map(|&arg| read(format, arg)).collect();
        let operands = operands.join(" ");
        let number = match op {
            FloatOp::Sqrt => format!("(fp.sqrt RNE {operands})"),
            FloatOp::FromFloat(from, how) => {
                let convert = converter("to_fp", format);
                format!("({convert} {} {})", mode(how), read(from, args[0]))
            }
            _ => unreachable!("this operation has a circuit of ours, or none at all"),
        };
        format!("(= {} {number})", read(format, result))
    }
}

fn converter(name: &str, format: Format) -> String {
    let digits = format.fraction_bits() + 1;
    format!("(_ {name} {} {digits})", format.bits() - digits)
}

fn mode(rounding: Rounding) -> &'static str {
    match rounding {
        Rounding::NearestEven => "RNE",
        Rounding::NearestAway => "RNA",
        Rounding::Down => "RTN",
        Rounding::Up => "RTP",
        Rounding::TowardZero => "RTZ",
    }
}

/// The variants are named after SMT-LIB's operations.
fn name(op: BitOp) -> String {
    format!("{op:?}").to_lowercase()
}
