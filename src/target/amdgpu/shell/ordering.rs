//! The memory model: the cache bits of an atomic access, and the waits and cache operations around it.
//!
//! A release finishes earlier accesses, and writes back the caches that its scope does not share.
//! An acquire finishes its own access, and invalidates those caches.

use super::constant;
use crate::machine::Inst;
use crate::meaning::Op;
use crate::meaning::atomic::{Order, Scope};
use crate::rules::{Expr, Head};
use crate::target::amdgpu::cpu::Generation::{self, Gfx9, Gfx10, Gfx11, Gfx12, Gfx1250};
use crate::target::amdgpu::survey::LOCAL_SPACE;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Memory {
    Global,
    Local,
    /// Either of those. A fence concerns both.
    Flat,
}

pub struct Atomic {
    generation: Generation,
    op: Op,
    order: Order,
    scope: Scope,
    memory: Memory,
}

impl Atomic {
    pub fn of(inst: &Inst, generation: Generation) -> Option<Self> {
        let Some(Expr::Apply(Head::Op(root), args)) = &inst.instruction()?.meaning else {
            return None;
        };
        let (order, scope) = (
            constant(inst, "order")?,
            Scope::numbered(constant(inst, "scope")?),
        );
        let space = match args[0] {
            Expr::Const { bits, .. } => Some(bits),
            _ => constant(inst, "space"),
        };
        let memory = match space {
            None | Some(0) => Memory::Flat,
            Some(space) if space == LOCAL_SPACE.into() => Memory::Local,
            Some(_) => Memory::Global,
        };
        let scope = match scope {
            _ if memory == Memory::Local => scope.min(Scope::Group),
            Scope::Cluster if generation != Gfx1250 => Scope::Device,
            other => other,
        };
        Some(Self {
            generation,
            op: root.op,
            order: Order::numbered(order),
            scope,
            memory,
        })
    }

    fn returns(&self) -> bool {
        matches!(self.op, Op::AtomicLoad | Op::Atomic | Op::CompareSwap)
    }

    /// On RDNA a group spans two compute units, each with its own first cache. Elsewhere it has one.
    fn leaves_first_cache(&self) -> bool {
        self.scope > Scope::Group
            || (self.scope == Scope::Group && !matches!(self.generation, Gfx9 | Gfx1250))
    }

    fn scope_bits(&self) -> &'static str {
        match (self.generation, self.scope) {
            (Gfx9, Scope::Group) => " sc0",
            (Gfx9, Scope::Device) => " sc1",
            (Gfx9, Scope::System) => " sc0 sc1",
            (Gfx12, Scope::Group) | (Gfx1250, Scope::Cluster) => " scope:SCOPE_SE",
            (Gfx12 | Gfx1250, Scope::Device) => " scope:SCOPE_DEV",
            (Gfx12 | Gfx1250, Scope::System) => " scope:SCOPE_SYS",
            _ => "",
        }
    }

    fn modifiers(&self) -> String {
        let is_update = !matches!(self.op, Op::AtomicLoad | Op::AtomicStore);
        let when = |condition: bool, text: &'static str| if condition { text } else { "" };
        let parts = match self.generation {
            _ if self.memory == Memory::Local => ["", ""],
            Gfx9 if is_update => [
                when(self.returns(), " sc0"),
                when(self.scope == Scope::System, " sc1"),
            ],
            Gfx10 | Gfx11 if is_update => [when(self.returns(), " glc"), ""],
            Gfx10 | Gfx11 => [
                when(self.returns() && self.scope >= Scope::Group, " glc"),
                when(
                    self.returns() && self.scope > Scope::Group && self.generation == Gfx10,
                    " dlc",
                ),
            ],
            _ => [
                when(is_update && self.returns(), " th:TH_ATOMIC_RETURN"),
                self.scope_bits(),
            ],
        };
        parts.concat()
    }

    /// gfx9 keeps the accesses of one compute unit in order.
    fn waits_for_global(&self) -> bool {
        self.generation != Gfx9 || self.scope > Scope::Group
    }

    fn wait_for_all(&self) -> String {
        match self.waits_for_global() {
            true => "await loads, stores, local".into(),
            false => "await local".into(),
        }
    }

    fn wait_for_access(&self) -> Option<String> {
        let own = if self.returns() { "loads" } else { "stores" };
        let global = (self.memory != Memory::Local && self.waits_for_global()).then_some(own);
        let counters: Vec<&str> = global
            .into_iter()
            .chain((self.memory != Memory::Global).then_some("local"))
            .collect();
        (!counters.is_empty()).then(|| format!("await {}", counters.join(", ")))
    }

    fn write_back(&self) -> Option<String> {
        let name = match (self.generation, self.scope) {
            (Gfx9, Scope::Device | Scope::System) => "buffer_wbl2",
            (Gfx12, Scope::System) | (Gfx1250, Scope::Device | Scope::System) => "global_wb",
            _ => return None,
        };
        Some(format!("{name}{}", self.scope_bits()))
    }

    fn invalidate(&self) -> Vec<String> {
        match self.generation {
            _ if !self.leaves_first_cache() => Vec::new(),
            Gfx9 => vec![format!("buffer_inv{}", self.scope_bits())],
            Gfx10 | Gfx11 if self.scope == Scope::Group => vec!["buffer_gl0_inv".into()],
            Gfx10 | Gfx11 => vec!["buffer_gl1_inv".into(), "buffer_gl0_inv".into()],
            Gfx12 | Gfx1250 => vec![format!("global_inv{}", self.scope_bits())],
        }
    }

    /// `texts` are the instruction's own lines. The last is the access, unless it is a fence.
    pub fn surround(&self, mut texts: Vec<String>) -> Vec<String> {
        let access = texts.pop().map(|text| text + &self.modifiers());
        let is_shared = self.scope >= Scope::Group;
        let releases = is_shared && self.order.releases();
        if releases {
            texts.extend(self.write_back().filter(|_| self.op != Op::AtomicLoad));
            texts.push(self.wait_for_all());
        }
        // A replay must not repeat an access that writes.
        if self.generation == Gfx1250
            && self.memory != Memory::Local
            && !matches!(self.op, Op::AtomicLoad | Op::Fence)
        {
            texts.push("s_wait_xcnt 0x0".into());
        }
        texts.extend(access);
        if is_shared && self.order.acquires() && self.op != Op::AtomicStore {
            texts.extend(match self.op {
                Op::Fence => (!releases).then(|| self.wait_for_all()),
                _ => self.wait_for_access(),
            });
            texts.extend(self.invalidate());
        }
        texts
    }
}
