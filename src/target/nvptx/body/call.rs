//! Prints a call: a scope that declares its parameters, fills them, calls, and reads the result.

use super::by_value::pieces;
use super::{Printer, address};
use crate::error::{Fault, Result};
use crate::isa::abi::Place;
use crate::machine::{CallSite, Callee, Inst, Kind, Reg, Value};
use crate::target::nvptx::abi::{Interface, Outgoing, Parameter, Shape};
use crate::target::nvptx::names::{CALL_PROTOTYPE, CALL_RESULT};
use crate::target::nvptx::space;

/// Whether both belong to one call. Its writes come right before it, and its reads right after.
pub fn continues(first: &Inst, next: &Inst) -> bool {
    matches!(first.kind, Kind::Write(Place::CallParam { .. }))
        || matches!(next.kind, Kind::Read(Place::CallResult { .. }))
}

fn prototype(interface: &Interface) -> String {
    let unnamed = |param: &Parameter| param.declared_as("_");
    let params: Vec<String> = interface.params.iter().map(unnamed).collect();
    let result = interface.result.as_ref().map(unnamed).unwrap_or_default();
    format!(".callprototype ({result}) _ ({})", params.join(", "))
}

impl Printer<'_> {
    pub(super) fn call(&mut self, site: &CallSite, insts: &[Inst]) -> Result<()> {
        let (Some(prototype), Callee::Global(_) | Callee::Indirect) =
            (&site.prototype, &site.callee)
        else {
            let construct = "an operation that needs a runtime library, which PTX lacks";
            return Err(Fault::unsupported(self.job.global.span, construct));
        };
        let outgoing = Outgoing::new(self.job, prototype)?;
        let Interface { params, result, .. } = &outgoing.interface;
        self.text.push_str("\t{\n");
        for param in params.iter().chain(result) {
            self.line(param.declaration());
        }
        for inst in insts {
            match (&inst.kind, inst.uses().last()) {
                (&Kind::Write(Place::CallParam { index, offset }), Some(value)) => {
                    self.pass(&params[index as usize], offset, value);
                }
                (&Kind::Read(Place::CallResult { offset }), _) => {
                    self.load_parameter(inst.defs[0], CALL_RESULT, offset);
                }
                (Kind::Call(_), pointer) => self.transfer(&site.callee, pointer, &outgoing),
                _ => unreachable!("nothing comes between a call and its parameters"),
            }
        }
        self.text.push_str("\t}\n");
        Ok(())
    }

    fn pass(&mut self, param: &Parameter, offset: u32, value: Reg) {
        let Shape::ByValue { size, align } = param.shape else {
            return self.store_parameter(&param.name, offset, value);
        };
        let source = self.register(value);
        for (offset, width) in pieces(size, align) {
            let piece = self.code.new_register(value.bank, width);
            let (name, from) = (self.register(piece), address(&source, offset));
            self.line(format!("ld.b{width} {name}, {from}"));
            self.store_parameter(&param.name, offset, piece);
        }
    }

    fn transfer(&mut self, callee: &Callee, pointer: Option<Reg>, outgoing: &Outgoing) {
        let Interface { params, result, .. } = &outgoing.interface;
        let names: Vec<&str> = params.iter().map(|param| param.name.as_str()).collect();
        let names = names.join(", ");
        let result = match result {
            Some(result) => format!("({}), ", result.name),
            None => String::new(),
        };
        let pointer = match *callee {
            Callee::Global(id) => {
                let symbol = self.spell(Value::Symbol(id), "");
                if outgoing.is_declared {
                    return self.line(format!("call.uni {result}{symbol}, ({names})"));
                }
                let width = self.job.target.layout.pointer_bits(space::GENERIC);
                let pointer = self.code.new_register(self.job.isa.home(width), width);
                let pointer = self.register(pointer);
                self.line(format!("mov.u64 {pointer}, {symbol}"));
                pointer
            }
            _ => self.register(pointer.expect("an indirect call has its address")),
        };
        let label = format!("{CALL_PROTOTYPE}{}", self.prototype_count);
        self.prototype_count += 1;
        self.line(format!("{label}: {}", prototype(&outgoing.interface)));
        self.line(format!("call {result}{pointer}, ({names}), {label}"));
    }
}
