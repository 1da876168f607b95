//! Runs a call: of one of the module's functions, or of a runtime function whose meaning is known.

use std::mem::{replace, take};

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::routine::Routine;
use super::state::{Machine, SHARED, astray};
use crate::ir::GlobalId;
use crate::isa::Encoding;
use crate::machine::{CallSite, Callee, Inst, Name, Reg};
use crate::meaning::interpret::{Settle, Stop};

/// Each call of the machine code is one of this program too.
const DEEPEST_CALLS: u32 = 200;

impl<'a, D: Settle> Machine<'a, D> {
    pub(super) fn call(&mut self, site: &CallSite, inst: &Inst, lanes: &[u8]) -> Result<(), Stop> {
        let Some(&first) = lanes.first() else {
            return Err(astray("makes a call while no lane is active"));
        };
        self.lane = first;
        match &site.callee {
            Callee::Runtime(name) if matches!(&**name, "memcpy" | "memmove" | "memset") => {
                self.fill_memory(&**name != "memset", inst, lanes)
            }
            Callee::Runtime(name) => self.call_runtime(name, inst, lanes),
            &Callee::Global(id) => self.enter(id, inst, lanes),
            Callee::Indirect => {
                let address = self.read(inst.uses().last().expect("the address is last"));
                let id = self.subject.routines.at_address(self.d.settle(address));
                let id = id.ok_or_else(|| astray("calls an address where no function is"))?;
                self.enter(id, inst, lanes)
            }
        }
    }

    fn clobber(&mut self, inst: &Inst, lanes: &[u8]) {
        if let Some(file) = self.routine.file {
            let units = file.clobbers(inst).iter();
            self.destroy(units.map(|&unit| Name::Physical(unit)), lanes);
        }
    }

    /// The callee sees only the call's operands, and the caller gets back only what the callee
    /// returns. The saving of registers is the printer's work, and is taken for granted.
    fn enter(&mut self, id: GlobalId, inst: &Inst, lanes: &[u8]) -> Result<(), Stop> {
        let callee = self.callee(id)?;
        if self.stack.depth == DEEPEST_CALLS {
            return Err(self.unsupported(format!("running calls over {DEEPEST_CALLS} deep")));
        }
        let reserved = self.routine.file.map(|file| file.reserved());
        let is_reserved = |name: Name| match (name, &reserved) {
            (Name::Physical(unit), Some(reserved)) => reserved[usize::from(unit)],
            _ => false,
        };
        let passed: Vec<Name> = inst.uses().flat_map(|reg| self.names(reg)).collect();
        let is_passed = |name: Name| matches!(name, Name::Physical(_)) && passed.contains(&name);
        let units = self.units.iter().map(|(&key, &value)| (key, value));
        let units = units.filter(|&((name, _), _)| is_passed(name) || is_reserved(name));
        let units: FxHashMap<_, _> = units.collect();

        let stack = self.stack.for_callee(callee);
        let writable = self.writable.len();
        self.writable.extend(stack.ranges(callee));
        let caller = (
            replace(&mut self.routine, callee),
            replace(&mut self.stack, stack),
            replace(&mut self.units, units),
        );
        let returned = self.run_blocks(lanes)?;
        let returned: Vec<Name> = returned.uses().flat_map(|reg| self.names(reg)).collect();
        let results = take(&mut self.units);
        (self.routine, self.stack, self.units) = caller;
        self.writable.truncate(writable);

        self.clobber(inst, lanes);
        self.destroy_registers(&inst.defs, lanes);
        let defined: Vec<Name> = inst.defs.iter().flat_map(|&reg| self.names(reg)).collect();
        let is_result = |&(name, holder): &(Name, u8)| {
            defined.contains(&name)
                && returned.contains(&name)
                && (holder == SHARED || lanes.contains(&holder))
        };
        (self.units).extend(results.into_iter().filter(|(key, _)| is_result(key)));
        Ok(())
    }

    fn callee(&self, id: GlobalId) -> Result<Routine<'a>, Stop> {
        let subject = self.subject;
        if id == subject.job.id {
            return Ok(subject.routine());
        }
        let Some(found) = subject.routines.compiled(id) else {
            let name = &subject.job.module.globals[id].name;
            return Err(self.unsupported(format!("running `{name}`, which has no body")));
        };
        let (job, compiled) = found?;
        let routine = Routine {
            job,
            signature: &compiled.signature,
            code: &compiled.code,
            file: compiled.file.as_ref(),
        };
        subject.can_run(routine)?;
        Ok(routine)
    }

    /// The operands are a target, a source or a byte, and a length.
    fn fill_memory(&mut self, copies: bool, inst: &Inst, lanes: &[u8]) -> Result<(), Stop> {
        let args: SmallVec<[D::Value; 3]> = inst.uses().map(|reg| self.read(reg)).collect();
        let (&[target, source, length], [_]) = (&args[..], lanes) else {
            return Err(self.unsupported("running this call of the C library"));
        };
        let (start, length) = (self.d.settle(target), self.d.settle(length));
        self.spend(length)?;
        let byte = |offset: u64| match copies {
            true => {
                let start = self.d.settle(source);
                self.load(start.wrapping_add(offset), 1)
            }
            false => self.d.extract(source, 0, 8),
        };
        let bytes: Vec<D::Value> = (0..length).map(byte).collect();
        for (offset, byte) in (0..).zip(bytes) {
            self.store(start.wrapping_add(offset), byte)?;
        }
        self.clobber(inst, lanes);
        inst.defs.iter().for_each(|&def| self.write(def, target));
        Ok(())
    }

    fn call_runtime(&mut self, symbol: &str, inst: &Inst, lanes: &[u8]) -> Result<(), Stop> {
        let convention = (self.routine.file).and_then(|file| file.runtime_calls.as_ref());
        let callee = self.subject.runtime_functions().iter().find(|callee| {
            matches!(&callee.encoding, Encoding::Call(own) if **own == *symbol)
                && matches!(inst.defs[..], [result] if result.width == callee.width)
        });
        let (Some(convention), Some(callee)) = (convention, callee) else {
            return Err(self.unsupported(format!("running `{symbol}`")));
        };
        let (bank, mut next) = (inst.defs[0].bank, convention.first_unit);
        let mut args: SmallVec<[D::Value; 4]> = SmallVec::new();
        for width in callee.operands.iter().map(|spec| spec.ty.bits()) {
            let size = width.div_ceil(32) as u16;
            next = next.next_multiple_of(size) + size;
            args.push(self.read(Reg::physical(next - size, bank, width)));
        }
        let value = self.evaluate(self.meaning(callee)?, callee.width, &args)?;
        self.trace.iter_mut().for_each(|trace| trace.push(value));
        self.clobber(inst, lanes);
        let result = Reg::physical(convention.first_unit, bank, callee.width);
        self.write(result, value);
        Ok(())
    }
}
