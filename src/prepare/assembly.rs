//! Inline assembly: its constraints become ports, and its template becomes pieces.

mod template;

use std::sync::Arc;

use super::entry::whole_width;
use super::spaces::address_space;
use super::translate::{Scalars, Translator};
use super::{Port, Request, Value, ValueId};
use crate::error::{Fault, Result};
use crate::ir::{self, Call, InlineAssembly, Operand, Operation, Type};
use crate::isa::abi::Location;
use crate::isa::call::Constraint;
use crate::machine::{self, Assembly, AssemblyPiece, Kind};
use crate::meaning::Op;

/// One entry of the list of constraints, but for a clobber.
struct Wish<'a> {
    is_output: bool,
    /// The operand is the address of the value.
    is_indirect: bool,
    /// Any of these will do.
    codes: Vec<&'a str>,
}

impl<'a> Wish<'a> {
    fn parse(text: &'a str) -> Self {
        let mut rest = text.trim_start_matches(['=', '*', '&', '%']);
        let prefix = &text[..text.len() - rest.len()];
        let mut codes = Vec::new();
        while let Some(first) = rest.chars().next() {
            let (start, end) = match first {
                '{' => (0, rest.find('}').map_or(rest.len(), |close| close + 1)),
                '^' => (1, rest.ceil_char_boundary(3)),
                '0'..='9' => (
                    0,
                    rest.len() - rest.trim_start_matches(char::is_numeric).len(),
                ),
                _ => (0, first.len_utf8()),
            };
            codes.push(&rest[start..end]);
            rest = &rest[end..];
        }
        Self {
            is_output: prefix.starts_with('='),
            is_indirect: prefix.contains('*'),
            codes,
        }
    }

    fn allows(&self, codes: &[&str]) -> bool {
        self.codes.iter().any(|code| codes.contains(code))
    }
}

const MEMORY: [&str; 3] = ["m", "o", "V"];
const IMMEDIATE: [&str; 4] = ["i", "n", "s", "X"];

/// A result in a register.
struct Output<'a> {
    ty: &'a Type,
    /// Its parts among the effect's results.
    parts: std::ops::Range<usize>,
    width: u32,
    /// Where to store it, if it is no part of the call's result.
    pointer: Option<&'a Operand>,
}

#[derive(Default)]
struct Statement<'a> {
    assembly: Assembly,
    args: Vec<(ValueId, Port)>,
    results: Vec<(ValueId, Port)>,
    outputs: Vec<Output<'a>>,
    /// What `$0`, `$1` and so on stand for.
    numbered: Vec<AssemblyPiece>,
}

fn port_of(constraint: Constraint) -> Port {
    match constraint.register {
        Some(unit) => Port::At(constraint.bank, Location::Register(unit)),
        None => Port::Free(constraint.bank),
    }
}

impl Translator<'_> {
    pub fn assembly(
        &mut self,
        source: &InlineAssembly,
        call: &Call,
        operation: &Operation,
    ) -> Result<Scalars> {
        let mut statement = self.statement(&source.constraints, call, operation)?;
        let span = self.builder.span;
        statement.assembly.pieces = template::pieces(&source.template, &statement.numbered, span)?;
        let (args, arg_ports): (Vec<_>, _) = statement.args.into_iter().unzip();
        let (results, result_ports): (Vec<_>, _) = statement.results.into_iter().unzip();
        let request = Request {
            kind: Kind::Asm(Arc::new(statement.assembly)),
            args: arg_ports,
            results: result_ports,
        };
        self.request(request, &args, &results);
        let mut scalars = Vec::new();
        for output in statement.outputs {
            let leaves = self.leaves(output.ty)?;
            let mut parts = results[output.parts].to_vec();
            if let [only] = parts.as_mut_slice() {
                *only = self.builder.resize(*only, whole_width(&leaves), Op::ZExt);
            }
            let value = self.result_from(&parts, leaves, false);
            match output.pointer {
                Some(pointer) => {
                    let place = self.place_at(pointer, 1)?;
                    self.store(place, output.ty, &value)?;
                }
                None => scalars.extend(value),
            }
        }
        Ok(scalars)
    }

    fn mismatch(&self) -> Fault {
        let message = "the constraints do not match the call's arguments and result";
        Fault::malformed(self.builder.span, message)
    }

    fn statement<'a>(
        &mut self,
        constraints: &str,
        call: &'a Call,
        operation: &'a Operation,
    ) -> Result<Statement<'a>> {
        let mut statement = Statement::default();
        let (mut wishes, mut clobbers) = (Vec::new(), Vec::new());
        for text in constraints.split(',').filter(|text| !text.is_empty()) {
            match text.strip_prefix('~') {
                Some(name) => {
                    let name = name.trim_matches(['{', '}']);
                    clobbers.push(AssemblyPiece::Text(name.into()));
                    let units = self.context.target.clobbered(name);
                    statement.assembly.clobbered.extend(units);
                }
                None => wishes.push(Wish::parse(text)),
            }
            statement.assembly.writes_early |= text.starts_with('=') && text.contains('&');
        }
        let is_returned = |wish: &&Wish| wish.is_output && !wish.is_indirect;
        let mut types = match (&operation.ty, wishes.iter().filter(is_returned).count()) {
            (Type::Void, _) => [].iter(),
            (Type::Struct { fields, .. }, 2..) => fields.iter(),
            (ty, _) => std::slice::from_ref(ty).iter(),
        };
        let mut operands = operation.operands.iter().zip(&call.argument_attributes);
        for wish in &wishes {
            let piece = if is_returned(&wish) {
                let ty = types.next().ok_or_else(|| self.mismatch())?;
                self.output(wish, ty, None, &mut statement)?
            } else {
                let (operand, attributes) = operands.next().ok_or_else(|| self.mismatch())?;
                match (&operand.ty, attributes.ty("elementtype")) {
                    _ if !wish.is_indirect => self.input(wish, operand, &mut statement)?,
                    (Type::Ptr(_), _) if wish.allows(&MEMORY) => {
                        self.in_memory(operand, &mut statement)?
                    }
                    (Type::Ptr(_), Some(ty)) if wish.is_output => {
                        self.output(wish, ty, Some(operand), &mut statement)?
                    }
                    _ => return Err(self.unsupported("this indirect operand of inline assembly")),
                }
            };
            statement.numbered.push(piece);
        }
        statement.numbered.extend(clobbers);
        match (types.next(), operands.next()) {
            (None, None) => Ok(statement),
            _ => Err(self.mismatch()),
        }
    }

    fn register_for(&self, codes: &[&str], width: u32) -> Option<Constraint> {
        let registers = codes.iter().filter(|code| !MEMORY.contains(code));
        let mut offers = registers.filter_map(|code| self.context.target.constraint(code, width));
        offers.find(|offer| offer.width == width || offer.width.max(width) <= 64)
    }

    fn refuse_constraint(&self, wish: &Wish, ty: &Type) -> Fault {
        let codes = wish.codes.concat();
        self.unsupported(format!("the constraint {codes:?} for this {ty}"))
    }

    fn output<'a>(
        &mut self,
        wish: &Wish,
        ty: &'a Type,
        pointer: Option<&'a Operand>,
        statement: &mut Statement<'a>,
    ) -> Result<AssemblyPiece> {
        let leaves = self.leaves(ty)?;
        let constraint = self.register_for(&wish.codes, whole_width(&leaves));
        let constraint = constraint.filter(|_| !leaves.is_empty());
        let constraint = constraint.ok_or_else(|| self.refuse_constraint(wish, ty))?;
        let (first, width) = (statement.results.len(), constraint.width);
        let (count, each) = if width > 64 {
            (width / 32, 32)
        } else {
            (1, width)
        };
        for part in 0..count {
            let port = if part == 0 {
                port_of(constraint)
            } else {
                Port::Further
            };
            statement.results.push((self.unknown(each), port));
        }
        statement.outputs.push(Output {
            ty,
            parts: first..statement.results.len(),
            width,
            pointer,
        });
        Ok(AssemblyPiece::Result(
            statement.outputs.len() - 1,
            String::new(),
        ))
    }

    fn input(
        &mut self,
        wish: &Wish,
        operand: &Operand,
        statement: &mut Statement,
    ) -> Result<AssemblyPiece> {
        let value = self.whole(operand)?;
        let width = self.builder.width(value);
        let tied = wish
            .codes
            .iter()
            .find_map(|code| code.parse::<usize>().ok());
        let register = self.register_for(&wish.codes, width);
        let (port, wanted) = match (tied, self.immediate(operand, value), register) {
            (Some(number), ..) => {
                let Some(&AssemblyPiece::Result(index, _)) = statement.numbered.get(number) else {
                    return Err(self.mismatch());
                };
                let output = &statement.outputs[index];
                statement.assembly.tied.push(statement.args.len());
                (Port::Tied(output.parts.start), output.width)
            }
            (_, Some(known), _) if register.is_none() || wish.allows(&IMMEDIATE) => {
                return Ok(AssemblyPiece::Immediate(known, String::new()));
            }
            (_, _, Some(constraint)) => (port_of(constraint), constraint.width),
            _ => return Err(self.refuse_constraint(wish, &operand.ty)),
        };
        if wanted != width && wanted.max(width) > 64 {
            return Err(self.refuse_constraint(wish, &operand.ty));
        }
        statement
            .args
            .push((self.builder.resize(value, wanted, Op::ZExt), port));
        Ok(AssemblyPiece::Operand(
            statement.args.len() - 1,
            String::new(),
        ))
    }

    fn immediate(&self, operand: &Operand, value: ValueId) -> Option<machine::Value> {
        match (&operand.value, &self.builder.program.values[value]) {
            (&ir::Value::Global(id), _) => Some(machine::Value::Symbol(id)),
            (_, &Value::Const { width, bits }) => Some(machine::Value::Constant { width, bits }),
            _ => None,
        }
    }

    fn in_memory(&mut self, pointer: &Operand, statement: &mut Statement) -> Result<AssemblyPiece> {
        let width = self.pointer_width(address_space(&pointer.ty))?;
        let constraint = self.context.target.constraint("m", width);
        let bank = constraint.map_or(self.context.isa.home(width), |own| own.bank);
        statement
            .args
            .push((self.operand(pointer)?[0], Port::Free(bank)));
        Ok(AssemblyPiece::Operand(statement.args.len() - 1, "m".into()))
    }
}
