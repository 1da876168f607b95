//! Writes random branches, loops and accesses of memory.

use std::fmt::Write;

use super::random::{BUFFER_SIZE, Type, Writer};

const DEEPEST_NESTING: usize = 2;

impl Writer {
    pub fn statements(&mut self, count: usize, depth: usize) {
        let may_nest = depth < DEEPEST_NESTING;
        for _ in 0..count {
            match self.below(40) {
                0 | 1 if may_nest => self.branch(depth),
                2 if may_nest => self.switch(depth),
                3 | 4 if may_nest => self.repeat(depth),
                5..=8 => self.access(),
                9..=11 if depth == 0 => self.graph(depth),
                12 if depth > 0 && !self.crosses_lanes => self.early_return(),
                13..=15 if !self.callees.is_empty() => self.call_function(),
                16 => self.atomic(),
                17..=24 if depth == 0 && self.crosses_lanes => self.across_lanes(),
                _ => self.operation(),
            }
        }
    }

    pub fn start(&mut self, block: &str) {
        _ = writeln!(self.text, "{block}:");
        self.block = block.into();
    }

    /// Writes a block for each arm, and phis where they meet.
    fn arms(&mut self, arms: &[String], depth: usize) {
        let (end, scope) = (self.name("end"), self.values.len());
        let mut phis: Vec<(Type, Vec<String>)> = (0..=self.below(2))
            .map(|_| (self.usual_type(), Vec::new()))
            .collect();
        for arm in arms {
            self.start(arm);
            let count = self.below(3);
            self.statements(count, depth + 1);
            for (ty, incoming) in &mut phis {
                let value = self.operand(*ty);
                incoming.push(format!("[ {value}, %{} ]", self.block));
            }
            self.line(format!("br label %{end}"));
            self.values.truncate(scope);
        }
        self.start(&end);
        for (ty, incoming) in phis {
            self.define(ty, format!("phi {ty} {}", incoming.join(", ")));
        }
    }

    fn branch(&mut self, depth: usize) {
        let test = match self.one_in(2) {
            true => self.condition(1),
            false => self.choice("0"),
        };
        let (yes, no) = (self.name("yes"), self.name("no"));
        self.line(format!("br i1 {test}, label %{yes}, label %{no}"));
        self.arms(&[yes, no], depth);
    }

    fn switch(&mut self, depth: usize) {
        let (tested, arms) = (
            self.variable(Type::int(8)),
            ["other", "low", "high"].map(|stem| self.name(stem)),
        );
        let [other, low, high] = &arms;
        self.line(format!("switch i8 {tested}, label %{other} [ i8 0, label %{low} i8 1, label %{low} i8 -1, label %{high} ]"));
        self.arms(&arms, depth);
    }

    /// A loop of one to four rounds. Its phis may take each other's values.
    fn repeat(&mut self, depth: usize) {
        let any = self.variable(Type::I32);
        let last = self.hidden(format!("and i32 {any}, 3"));
        let (head, before, round) = (self.name("loop"), self.block.clone(), self.name("%round"));
        let mut carried = Vec::new();
        for _ in 0..=self.below(3) {
            let ty = self.usual_type();
            carried.push((ty, self.name("%carried"), self.operand(ty)));
        }
        self.line(format!("br label %{head}"));
        self.start(&head);
        let phis_at = self.text.len();
        self.values.push((Type::I32, round.clone()));
        self.values
            .extend(carried.iter().map(|(ty, name, _)| (*ty, name.clone())));
        let count = 1 + self.below(4);
        self.statements(count, depth + 1);
        let mut phis = String::new();
        for (ty, name, first) in carried {
            let next = self.variable(ty);
            _ = writeln!(
                phis,
                "  {name} = phi {ty} [ {first}, %{before} ], [ {next}, %{} ]",
                self.block
            );
        }
        let next = self.hidden(format!("add i32 {round}, 1"));
        _ = writeln!(
            phis,
            "  {round} = phi i32 [ 0, %{before} ], [ {next}, %{} ]",
            self.block
        );
        self.text.insert_str(phis_at, &phis);
        let (again, end) = (
            self.hidden(format!("icmp ult i32 {round}, {last}")),
            self.name("end"),
        );
        self.line(format!("br i1 {again}, label %{head}, label %{end}"));
        self.start(&end);
    }

    /// A load or a store, in the stack's buffer or through the pointer argument.
    fn access(&mut self) {
        let mut ty = self.usual_type();
        // The bits that pad a value to whole bytes are unspecified.
        if !ty.bits().is_multiple_of(8) {
            ty = Type::int(8);
        }
        let (pointer, base) = match self.one_in(2) {
            true => (
                format!("ptr addrspace({})", self.abilities.stack_space),
                "%stack",
            ),
            false => (self.memory_type(), "%memory"),
        };
        let align = self.pick(&[1, 2, 4, 4, 8, 8, 16]);
        let offset = match self.one_in(3) {
            true => {
                let any = self.variable(Type::I32);
                self.hidden(format!("and i32 {any}, {}", BUFFER_SIZE / 2 - align))
            }
            false => (self.below((BUFFER_SIZE / 2 / align) as usize) as u32 * align).to_string(),
        };
        let at = self.hidden(format!(
            "getelementptr inbounds i8, {pointer} {base}, i32 {offset}"
        ));
        let volatile = self.pick(&["", "", "", "volatile "]);
        if self.one_in(2) {
            self.define(
                ty,
                format!("load {volatile}{ty}, {pointer} {at}, align {align}"),
            );
        } else {
            let value = self.operand(ty);
            self.line(format!(
                "store {volatile}{ty} {value}, {pointer} {at}, align {align}"
            ));
        }
    }
}
