//! Spells out the addresses of thread-local variables, and of all globals in position-independent code.
//!
//! Afterwards such a symbol is only an operand of the instructions at the end of `system.rules`.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::registers::ARGUMENTS;
use crate::ir::{self, Flags, Global, GlobalId, GlobalKind, Linkage, Metadata, Module, Visibility};
use crate::isa::abi::Location;
use crate::machine::{CallSite, Kind};
use crate::meaning::{Op, Operator, Ty};
use crate::prepare::{Action, Application, Effect, Port, Program, Request, Value, ValueId};
use crate::rules::Head;
use crate::target::elf::symbol;
use crate::target::{Job, Target};

/// What the code may assume of where it is loaded.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Addressing {
    Absolute,
    /// A position-independent executable.
    Executable,
    Library,
}

impl Addressing {
    pub fn of(target: &Target, module: &Module) -> Self {
        match target.position_independent || is_set(module, "PIC Level") {
            false => Self::Absolute,
            true if is_set(module, "PIE Level") => Self::Executable,
            true => Self::Library,
        }
    }
}

/// Whether the module has this flag, with a number other than zero.
fn is_set(module: &Module, flag: &str) -> bool {
    let lists = module.named_metadata.iter();
    let lists = lists.filter(|(name, _)| name == "llvm.module.flags");
    let mut flags = lists.flat_map(|(_, flags)| flags);
    flags.any(|own| match module.resolve(own) {
        Metadata::Tuple(fields) => match fields.as_slice() {
            [_, Metadata::Text(name), Metadata::Value(level)] if name == flag => {
                matches!(level.value, ir::Value::Bits(1..))
            }
            _ => false,
        },
        _ => false,
    })
}

/// Whether the global is sure to be in the same linked object as this code.
fn is_local(global: &Global) -> bool {
    let is_promised = global.dso_local || global.visibility != Visibility::Default;
    matches!(global.linkage, Linkage::Private | Linkage::Internal)
        || (is_promised && global.linkage != Linkage::ExternWeak)
}

struct Rewriter<'a> {
    job: Job<'a>,
    program: &'a mut Program,
    addressing: Addressing,
    /// The calls that find thread-local variables, which the function starts with.
    lookups: Vec<Effect>,
}

pub fn spell_out(job: Job, program: &mut Program) {
    let addressing = job.target.survey.downcast_ref();
    let symbols = program.values.iter().filter_map(|(value, own)| match own {
        Value::Symbol { id, .. } => Some((value, *id)),
        _ => None,
    });
    let symbols: Vec<(ValueId, GlobalId)> = symbols.collect();
    let mut rewriter = Rewriter {
        job,
        program,
        addressing: *addressing.expect("the survey is Hexagon's"),
        lookups: Vec::new(),
    };
    let mut addresses = FxHashMap::default();
    for (value, id) in symbols {
        if let Some(address) = *addresses.entry(id).or_insert_with(|| rewriter.address(id)) {
            rewriter.program.values[value] = Value::Same(address);
        }
    }
    let lookups = rewriter.lookups;
    program.blocks[0].effects.splice(..0, lookups);
}

impl Rewriter<'_> {
    fn apply(&mut self, head: Head, args: &[ValueId]) -> ValueId {
        self.program.values.push(Value::Apply(Application {
            head,
            args: args.into(),
            flags: Flags::empty(),
            span: self.job.global.span,
        }))
    }

    fn instruction(&mut self, name: &str, args: &[ValueId]) -> ValueId {
        let id = self.job.isa.library.instruction_id(name);
        let id = id.expect("system.rules has it");
        self.apply(Head::Inst { id, width: 32 }, args)
    }

    fn with_table(&mut self, name: &str, symbol: ValueId) -> ValueId {
        let table = self.instruction("table-address", &[]);
        self.instruction(name, &[table, symbol])
    }

    /// None if the symbol itself is the address.
    fn address(&mut self, id: GlobalId) -> Option<ValueId> {
        let global = &self.job.module.globals[id];
        let variable = thread_local(self.job.module, global);
        if variable.is_none() && self.addressing == Addressing::Absolute {
            return None;
        }
        let symbol = self.program.values.push(Value::Symbol { id, width: 32 });
        Some(match variable {
            Some(variable) => self.thread_address(global, variable, symbol),
            None if is_local(global) => self.instruction("relative-address", &[symbol]),
            None => self.with_table("address-in-table", symbol),
        })
    }

    fn thread_address(&mut self, global: &Global, own: &ir::Variable, symbol: ValueId) -> ValueId {
        let model = own.thread_model.as_deref();
        let is_in_executable = self.addressing != Addressing::Library;
        let thread = self.instruction("thread-pointer", &[]);
        let offset = match model {
            _ if model == Some("localexec") || (is_in_executable && is_local(global)) => {
                return self.instruction("own-thread-variable", &[thread, symbol]);
            }
            _ if self.addressing == Addressing::Absolute => {
                self.instruction("thread-offset", &[symbol])
            }
            _ if model == Some("initialexec") || is_in_executable => {
                self.with_table("thread-offset-in-table", symbol)
            }
            _ => return self.look_up(global, symbol),
        };
        self.apply(Head::Op(Operator::new(Op::Add, Ty::I32)), &[thread, offset])
    }

    /// The linker points this call at `__tls_get_addr`.
    fn look_up(&mut self, global: &Global, symbol: ValueId) -> ValueId {
        let descriptor = self.with_table("thread-descriptor", symbol);
        let address = self.program.values.push(super::loops::unknown_word());
        let callee = format!("{}@GDPLT", symbol::name(global));
        let port = Port::At(self.job.isa.bank("r"), Location::Register(ARGUMENTS.start));
        let action = Action::Machine(Box::new(Request {
            kind: Kind::Call(Arc::new(CallSite::of_runtime(callee.into()))),
            args: vec![port],
            results: vec![port],
        }));
        let lookup = Effect::new(action, &[descriptor], &[address], global.span);
        self.lookups.push(lookup);
        address
    }
}

/// The thread-local variable that a global is, or is an alias of.
fn thread_local<'a>(module: &'a Module, global: &'a Global) -> Option<&'a ir::Variable> {
    let target = match &global.kind {
        GlobalKind::Alias(ir::Operand {
            value: ir::Value::Global(id),
            ..
        }) => &module.globals[*id],
        _ => global,
    };
    match &target.kind {
        GlobalKind::Variable(variable) if variable.thread_local => Some(variable),
        _ => None,
    }
}
