//! What one word reads and writes.

use super::super::terms::Term;
use super::super::text::{cells, made_float, number, split_access, split_operation, split_token};
use super::{Condition, MEMORY, Machine};

/// The frame's record of the caller's frame pointer and return address.
const LINK: &str = "frame link";

impl Machine<'_> {
    pub(super) fn word(&mut self, condition: Condition, body: &str, comment: &str) {
        let names =
            |names: &[&str]| -> Vec<String> { names.iter().map(|&own| own.into()).collect() };
        if body.starts_with("allocframe") {
            let saved = self.implicit(body, &["r29", "r30", "r31"]);
            return self.assign(condition, &names(&["r29", "r30", LINK]), saved);
        }
        if body.starts_with("dealloc") {
            let restored = self.implicit("deallocframe", &["r30", LINK]);
            return self.assign(condition, &names(&["r29", "r30", "r31"]), restored);
        }
        if let Some((name @ ("loop0" | "loop1"), operands)) = split_operation(body) {
            for (register, operand) in ["sa", "lc"].into_iter().zip(operands) {
                let term = self.value(operand.trim_start_matches('#'));
                self.set(condition, &name.replace("loop", register), term);
            }
            return;
        }
        let Some((left, right)) = body.split_once("= ") else {
            if !["jump", "call", "nop"]
                .iter()
                .any(|own| body.starts_with(own))
            {
                let args = [self.value(body), self.pending(MEMORY)];
                let memory = self.terms.apply("effect", &args);
                self.set(condition, MEMORY, memory);
            }
            return;
        };
        if let Some(access) = split_access(left.trim_end()) {
            return self.store(condition, access, right, comment);
        }
        let (name, accumulation) = left.split_once(' ').unwrap_or((left, ""));
        // `sfrecipa` has two results.
        let results = name
            .split(',')
            .filter_map(|own| cells(own.split('.').next()?));
        let targets: Vec<String> = results.flatten().collect();
        let is_same_file = |sources: &Vec<String>| {
            targets
                .first()
                .is_some_and(|own| own[..1] == sources[0][..1])
        };
        let result = if !accumulation.is_empty() || right.contains("insert(") {
            self.value(body)
        } else if let Some(access) = split_access(right) {
            self.load(condition, access, comment)
        } else if let Some(sources) = cells(right).filter(is_same_file) {
            for (target, source) in targets.iter().zip(&sources) {
                let term = self.read(source);
                self.set(condition, target, term);
            }
            return;
        } else {
            self.value(right)
        };
        self.assign(condition, &targets, result);
        if let Some(loaded) = name.strip_suffix(".cur") {
            self.cells.insert(loaded.into(), result);
        }
    }

    /// The address of an access, whose base it then moves on if it says so.
    fn address(&mut self, condition: Condition, text: &str, size: i32) -> Term {
        let scale = if size > 8 { size } else { 1 };
        let parts = text
            .split_once('+')
            .filter(|(base, _)| cells(base).is_some());
        let Some((name, rest)) = parts else {
            return self.value(text);
        };
        let base = self.read(name);
        if let Some(step) = rest.strip_prefix('+').and_then(number) {
            let moved = self.terms.plus(base, step * scale);
            self.set(condition, name, moved);
            return base;
        }
        match number(rest) {
            Some(offset) => self.terms.plus(base, offset.wrapping_mul(scale)),
            None => self.value(text),
        }
    }

    /// Two stores of a packet happen in the order of the text.
    fn store(
        &mut self,
        condition: Condition,
        access: (&str, i32, &str),
        source: &str,
        comment: &str,
    ) {
        let (name, size, address) = access;
        let (address, value) = (self.address(condition, address, size), self.value(source));
        if let Some(slots) = spill_cells(comment, size) {
            let held = self.terms.apply(name, &[address, value]);
            return slots.for_each(|cell| self.set(condition, &cell, held));
        }
        let memory = self.pending(MEMORY);
        let memory = self.terms.store(memory, address, value, size);
        self.set(condition, MEMORY, memory);
    }

    fn load(&mut self, condition: Condition, access: (&str, i32, &str), comment: &str) -> Term {
        let (name, size, address) = access;
        let mut args = vec![self.address(condition, address, size)];
        if let Some(slots) = spill_cells(comment, size) {
            args.extend(slots.map(|cell| self.read(&cell)));
        } else if comment != "constant" {
            let memory = self.read(MEMORY);
            args.push(self.terms.memory_seen_by(memory, args[0], size));
        }
        self.terms.apply(name, &args)
    }

    /// The text as a function of its registers. One register is its own value, and so is a number.
    pub(super) fn value(&mut self, text: &str) -> Term {
        if let Some(number) = number(text).or(made_float(text)) {
            return self.terms.apply(&number.to_string(), &[]);
        }
        if let Some(term) = self.known_operation(text) {
            return term;
        }
        let (mut shape, mut args, mut rest) = (String::new(), Vec::new(), text);
        while !rest.is_empty() {
            let (token, after) = split_token(rest);
            let Some(cells) = cells(token) else {
                shape += token;
                rest = after;
                continue;
            };
            rest = after.trim_start_matches(".new");
            for cell in cells {
                shape += "{}";
                args.push(match after.starts_with(".new") {
                    true if self.writes.contains_key(&cell) => self.pending(&cell),
                    true => self.terms.apply("nothing new", &[]),
                    false => self.read(&cell),
                });
            }
        }
        match shape.as_str() {
            "{}" if text.starts_with(['r', 'v', 'p', 'q']) => args[0],
            _ => self.terms.apply(&shape, &args),
        }
    }

    /// The operations that packing writes in more than one way.
    fn known_operation(&mut self, text: &str) -> Option<Term> {
        let (name, operands) = split_operation(text)?;
        let plain = name.trim_start_matches('!');
        let (term, is_negated) = match (plain, operands.as_slice()) {
            ("mux", &[test, yes, no]) => {
                let [test, yes, no] = [test, yes, no].map(|part| self.value(part));
                (self.choose(self.condition(test, true), yes, no), false)
            }
            ("add", &[base, offset]) => {
                let (offset, base) = (number(offset)?, self.value(base));
                (self.terms.plus(base, offset), false)
            }
            ("bitsclr", &[value, "#1"]) => (self.value(&format!("tstbit({value},#0)")), true),
            ("cmp.eq" | "cmp.gt" | "cmp.gtu" | "tstbit", &[first, second]) => {
                let mut args = [first, second].map(|part| self.value(part));
                if plain == "cmp.eq" {
                    args.sort_unstable();
                }
                (self.terms.apply(plain, &args), false)
            }
            _ => return None,
        };
        Some(match is_negated == (plain == name) {
            true => self.terms.not(term),
            false => term,
        })
    }

    fn implicit(&mut self, name: &str, cells: &[&str]) -> Term {
        let args: Vec<Term> = cells.iter().map(|cell| self.read(cell)).collect();
        self.terms.apply(name, &args)
    }

    /// Each unit of a wider result is a function of its own.
    fn assign(&mut self, condition: Condition, targets: &[String], result: Term) {
        for (index, target) in targets.iter().enumerate() {
            let term = match targets.len() {
                1 => result,
                _ => self.terms.apply(&format!("unit {index}"), &[result]),
            };
            self.set(condition, target, term);
        }
    }
}

/// The cells of the frame that a spill or a reload touches. No other access reaches them.
fn spill_cells(comment: &str, size: i32) -> Option<impl Iterator<Item = String>> {
    let start: i32 = comment.strip_prefix("spill ")?.parse().ok()?;
    let offsets = (start..start + size).step_by(4);
    Some(offsets.map(|offset| format!("frame+{offset}")))
}
