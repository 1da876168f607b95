//! Writes random calls, atomics, and operations across a wave.

use super::random::{BUFFER_SIZE, Type, Writer};

/// The local memory of a kernel, with a word for each lane.
pub const LOCAL_MEMORY: &str = "@local = internal addrspace(3) global [64 x i32] poison, align 4";

impl Writer {
    pub fn call_function(&mut self) {
        let callee = self.pick(&self.callees.clone());
        let mut arguments = Vec::new();
        for (ty, extension) in callee.params {
            arguments.push(format!("{ty} {extension}{}", self.operand(ty)));
        }
        let memory = self.memory_type();
        arguments.push(format!("i32 %own, i32 %same, {memory} %memory"));
        let mut target = format!("@{}", callee.name);
        if self.one_in(4) {
            let index = self.hidden("and i32 %same, 1".into());
            let entry = self.hidden(format!(
                "getelementptr ptr, ptr {target}_table, i32 {index}"
            ));
            target = self.hidden(format!("load ptr, ptr {entry}"));
        }
        let call = format!("call {} {target}({})", callee.result, arguments.join(", "));
        if let [ty] = callee.results[..] {
            self.define(ty, call);
            return;
        }
        let whole = self.hidden(call);
        for (index, &ty) in callee.results.iter().enumerate() {
            let member = format!("extractvalue {} {whole}, {index}", callee.result);
            self.define(ty, member);
        }
    }

    pub fn atomic(&mut self) {
        let bits = self.pick(&[8, 16, 32, 32, 32, 64]);
        let (ty, size, memory) = (Type::int(bits), usize::from(bits / 8), self.memory_type());
        let offset = self.below(BUFFER_SIZE as usize / 2 / size) * size;
        let at = self.hidden(format!("getelementptr i8, {memory} %memory, i32 {offset}"));
        let (at, value) = (format!("{memory} {at}"), self.operand(ty));
        let order = self.word("monotonic monotonic acquire release seq_cst");
        match self.below(8) {
            0 => self.line("fence seq_cst".into()),
            1 => _ = self.define(ty, format!("load atomic {ty}, {at} acquire, align {size}")),
            2 => self.line(format!(
                "store atomic {ty} {value}, {at} release, align {size}"
            )),
            3 => {
                let loaded = self.hidden(format!("load {ty}, {at}"));
                let other = self.constant(ty);
                let expected = self.pick(&[loaded, other]);
                let operands = format!("{at}, {ty} {expected}, {ty} {value}");
                let both = self.hidden(format!("cmpxchg {operands} {order} monotonic"));
                for (index, member) in [ty, Type::BOOL].into_iter().enumerate() {
                    self.define(
                        member,
                        format!("extractvalue {{ {ty}, i1 }} {both}, {index}"),
                    );
                }
            }
            _ => {
                let kind = self.word("xchg add sub and nand or xor max min umax umin uinc_wrap");
                self.define(ty, format!("atomicrmw {kind} {at}, {ty} {value} {order}"));
            }
        }
    }

    /// Which lanes run together is plain only outside all branches.
    pub fn across_lanes(&mut self) {
        let value = self.variable(Type::I32);
        let read = match self.below(if self.is_kernel { 6 } else { 2 }) {
            0 => {
                let test = self.choice(&value);
                let call = format!("call i64 @llvm.amdgcn.ballot.i64(i1 {test})");
                self.define(Type::int(64), call);
                return;
            }
            1 => format!("call i32 @llvm.amdgcn.readfirstlane.i32(i32 {value})"),
            2 => format!("call i32 @llvm.amdgcn.readlane.i32(i32 {value}, i32 0)"),
            _ => {
                let word = "getelementptr i32, ptr addrspace(3) @local, i32";
                let own = self.hidden(format!("{word} %item"));
                let half = self.hidden("lshr i32 %item, 1".into());
                let other = self.hidden(format!("{word} {half}"));
                self.barrier();
                self.line(format!("store i32 {value}, ptr addrspace(3) {own}"));
                self.barrier();
                format!("load i32, ptr addrspace(3) {other}")
            }
        };
        self.define(Type::I32, read);
    }

    fn barrier(&mut self) {
        self.line("fence syncscope(\"workgroup\") release".into());
        self.line("call void @llvm.amdgcn.s.barrier()".into());
        self.line("fence syncscope(\"workgroup\") acquire".into());
    }
}
