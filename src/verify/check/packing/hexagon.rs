//! Reads Hexagon's packets. The words of one all read before any writes, except through `.new`.

use std::collections::{BTreeMap, BTreeSet};

use super::{Flow, MEMORY, Term};
use crate::isa::abi::Place;
use crate::machine::{Function, Inst, Kind};

const CHOICE: &str = "if";

pub fn read(flow: &mut Flow, lines: &[&str], code: &Function) {
    let arguments = first_stack_argument(lines);
    let spills = &code.insts().filter_map(spill_offset).collect();
    for packet in lines.split_inclusive(|line| *line == "}" || line.ends_with(':')) {
        match packet {
            [.., label] if label.ends_with(':') => flow.enter(label),
            [.., "}"] => {
                let start = packet
                    .iter()
                    .position(|line| *line == "{")
                    .map_or(0, |at| at + 1);
                Packet {
                    flow,
                    arguments,
                    spills,
                    writes: BTreeMap::new(),
                }
                .run(&packet[start..packet.len() - 1]);
            }
            _ => {}
        }
    }
}

fn spill_offset(inst: &Inst) -> Option<i64> {
    match inst.kind {
        Kind::Read(Place::Frame { offset }) | Kind::Write(Place::Frame { offset }) => {
            Some(offset.into())
        }
        _ => None,
    }
}

/// Its base register and offset. The function never writes from there on.
fn first_stack_argument(lines: &[&str]) -> (&'static str, i64) {
    if lines.iter().any(|line| line.starts_with("allocframe")) {
        return ("r30", 8);
    }
    let mut changes = lines
        .iter()
        .filter_map(|line| number(line.strip_prefix("r29 = add(r29,")?.strip_suffix(')')?));
    ("r29", changes.next().map_or(0, i64::abs))
}

fn number(immediate: &str) -> Option<i64> {
    immediate
        .strip_prefix('#')?
        .trim_start_matches('#')
        .parse()
        .ok()
}

/// The cells of `r7`, `r7:6` or `p1`, the lowest first.
fn cells(name: &str) -> Option<Vec<String>> {
    let (letter, numbers) = name
        .split_at_checked(1)
        .filter(|(letter, _)| matches!(*letter, "r" | "p"))?;
    let (high, low) = numbers.split_once(':').unwrap_or((numbers, numbers));
    let range = low.parse::<u8>().ok()?..=high.parse().ok()?;
    Some(range.map(|index| format!("{letter}{index}")).collect())
}

/// The bits of the float that `sfmake(#field):sign` gives.
fn made_float(source: &str) -> Option<i64> {
    let (field, sign) = source.strip_prefix("sfmake(")?.split_once("):")?;
    let magnitude = ((127 - 6) << 23) + (number(field)? << 17);
    Some(magnitude - (i64::from(sign == "neg") << 31))
}

/// The predicate, whether it must hold, and the rest of the word.
fn split_condition(word: &str) -> (Option<(&str, bool)>, &str) {
    match word
        .strip_prefix("if (")
        .and_then(|rest| rest.split_once(") "))
    {
        Some((test, rest)) => (
            Some((test.trim_start_matches('!'), !test.starts_with('!'))),
            rest,
        ),
        None => (None, word),
    }
}

type Condition = Option<(Term, bool)>;

struct Packet<'a, 'b> {
    flow: &'a mut Flow<'b>,
    arguments: (&'static str, i64),
    /// Where the frame holds spills, which no other access reaches.
    spills: &'a BTreeSet<i64>,
    /// What each cell will hold, and whether it is written under no condition.
    writes: BTreeMap<String, (Term, bool)>,
}

impl Packet<'_, '_> {
    fn run(mut self, words: &[&str]) {
        let mut words: Vec<(usize, &str)> = words.iter().copied().enumerate().collect();
        words.sort_by_key(|(_, word)| word.contains(".new"));
        let mut transfers = BTreeMap::new();
        for (position, word) in words {
            let (condition, body) = split_condition(word);
            let condition = condition.map(|(predicate, holds)| (self.value(predicate), holds));
            self.word(condition, body);
            if ["jump", "call ", "dealloc_return"]
                .iter()
                .any(|name| body.starts_with(name))
            {
                transfers.insert(position, (word, condition));
            }
        }
        for (cell, (term, _)) in std::mem::take(&mut self.writes) {
            self.flow.write(&cell, term);
        }
        for (word, condition) in transfers.into_values() {
            match word.starts_with("call ") {
                true => self.call(word),
                false => self.flow.exit(
                    &word.replace(".new", ""),
                    condition.map(|(test, _)| test).into_iter().collect(),
                ),
            }
        }
    }

    fn word(&mut self, condition: Condition, body: &str) {
        if body.starts_with("allocframe") {
            let saved = self.implicit(body, &["r29", "r30", "r31", MEMORY]);
            return self.assign(condition, &["r29", "r30", MEMORY].map(String::from), saved);
        }
        if body.starts_with("dealloc") {
            let restored = self.implicit("deallocframe", &["r30", MEMORY]);
            return self.assign(
                condition,
                &["r29", "r30", "r31"].map(String::from),
                restored,
            );
        }
        let Some((left, right)) = body.split_once("= ") else {
            return;
        };
        let (name, accumulation) = left.split_once(' ').unwrap_or((left, ""));
        // `sfrecipa` has two results.
        let results: Option<Vec<_>> = name.split(',').map(cells).collect();
        let results = results.map(|results| results.concat());
        let Some(targets) = results.or_else(|| self.spill_cells(name)) else {
            // Two stores of a packet happen in the order of the text.
            let args = vec![self.value(body), self.pending(MEMORY)];
            let stored = self.flow.apply("store", args);
            return self.assign(condition, &[MEMORY.into()], stored);
        };
        if !accumulation.is_empty() || right.starts_with("insert") {
            let result = self.value(body);
            return self.assign(condition, &targets, result);
        }
        if let Some(source) = right.strip_suffix(".new") {
            let term = self.pending(source);
            return self.assign(condition, &targets, term);
        }
        if let Some(sources) = cells(right).or_else(|| self.spill_cells(right)) {
            for (target, source) in targets.iter().zip(&sources) {
                let term = match target.starts_with('p') == source.starts_with('p') {
                    true => self.flow.read(source),
                    false => {
                        let args = vec![self.flow.read(source)];
                        self.flow.apply("transfer", args)
                    }
                };
                self.set(condition, target, term);
            }
            return;
        }
        let result = self.source(right);
        self.assign(condition, &targets, result);
    }

    /// The right side of an assignment.
    fn source(&mut self, text: &str) -> Term {
        let arms = text
            .strip_prefix("mux(")
            .and_then(|rest| rest.strip_suffix(')'));
        if let Some(&[test, yes, no]) = arms
            .map(|arms| arms.split(',').collect::<Vec<_>>())
            .as_deref()
        {
            let [test, yes, no] = [test, yes, no].map(|part| self.value(part));
            return self.choice(test, yes, no);
        }
        let value = self.value(text);
        if !text.starts_with("mem") || self.is_stack_argument(text) {
            return value;
        }
        let memory = self.flow.read(MEMORY);
        self.flow.apply("load", vec![value, memory])
    }

    /// The cells that a spill or a reload touches, the lowest first.
    fn spill_cells(&self, access: &str) -> Option<Vec<String>> {
        let (name, offset) = access.strip_suffix(')')?.split_once("(r29+")?;
        let offset = number(offset).filter(|offset| self.spills.contains(offset))?;
        let count = if name == "memd" { 2 } else { 1 };
        let cell = |index: i64| format!("frame+{}", offset + 4 * index);
        Some((0..count).map(cell).collect())
    }

    fn is_stack_argument(&self, access: &str) -> bool {
        let (base, first) = self.arguments;
        let address = access.split(['(', ')']).nth(1).unwrap_or_default();
        let offset = address
            .strip_prefix(base)
            .and_then(|rest| number(rest.strip_prefix('+')?));
        offset.is_some_and(|offset| offset >= first)
    }

    /// The text as a function of its registers. One register is its own value, and so is a number.
    fn value(&mut self, text: &str) -> Term {
        if let Some(number) = number(text).or(made_float(text)) {
            return self.flow.apply(&(number as i32).to_string(), Vec::new());
        }
        let (mut shape, mut args, mut rest) = (String::new(), Vec::new(), text);
        while let Some(first) = rest.chars().next() {
            let length = match first {
                '"' => rest[1..].find('"').map_or(rest.len(), |end| end + 2),
                _ => rest
                    .find(|c: char| !c.is_ascii_alphanumeric() && c != ':' && c != '_')
                    .unwrap_or(rest.len()),
            };
            let (token, after) = rest.split_at(length.max(first.len_utf8()));
            rest = after;
            let Some(cells) = cells(token) else {
                shape += token;
                continue;
            };
            let is_new = rest.starts_with(".new");
            rest = rest.trim_start_matches(".new");
            for cell in cells {
                shape += "{}";
                args.push(match is_new {
                    true if self.writes.contains_key(&cell) => self.pending(&cell),
                    true => self.flow.apply("nothing new", Vec::new()),
                    false => self.flow.read(&cell),
                });
            }
        }
        if shape == "{}" {
            args[0]
        } else {
            self.flow.apply(&shape, args)
        }
    }

    fn implicit(&mut self, name: &str, cells: &[&str]) -> Term {
        let args = cells.iter().map(|cell| self.flow.read(cell)).collect();
        self.flow.apply(name, args)
    }

    fn pending(&mut self, cell: &str) -> Term {
        match self.writes.get(cell) {
            Some(&(term, _)) => term,
            None => self.flow.read(cell),
        }
    }

    /// A choice within an arm, on the same test, has gone the same way.
    fn choice(&mut self, test: Term, yes: Term, no: Term) -> Term {
        let arm = |arm: Term, side: usize| match &self.flow.terms.applications[arm.0] {
            (name, args) if name == CHOICE && args[0] == test => args[side],
            _ => arm,
        };
        let (yes, no) = (arm(yes, 1), arm(no, 2));
        if yes == no {
            yes
        } else {
            self.flow.apply(CHOICE, vec![test, yes, no])
        }
    }

    fn assign(&mut self, condition: Condition, targets: &[String], result: Term) {
        for (index, target) in targets.iter().enumerate() {
            let term = if targets.len() == 1 {
                result
            } else {
                self.flow.unit_of(result, index)
            };
            self.set(condition, target, term);
        }
    }

    fn set(&mut self, condition: Condition, cell: &str, term: Term) {
        let clashes =
            |&(_, always): &(Term, bool)| cell != MEMORY && (always || condition.is_none());
        let before = self.pending(cell);
        let term = match condition {
            _ if self.writes.get(cell).is_some_and(clashes) => {
                self.flow.apply("written twice", vec![before, term])
            }
            Some((test, true)) => self.choice(test, term, before),
            Some((test, false)) => self.choice(test, before, term),
            None => term,
        };
        self.writes.insert(cell.into(), (term, condition.is_none()));
    }

    /// The callee runs after the packet, and overwrites all that its caller must save.
    fn call(&mut self, word: &str) {
        let result = self.implicit(word, &["r0", "r1", "r2", "r3", "r4", "r5", "r29"]);
        let registers = (0..16).chain([28, 31]).map(|index| format!("r{index}"));
        for (index, cell) in registers
            .chain((0..4).map(|index| format!("p{index}")))
            .enumerate()
        {
            let term = self.flow.unit_of(result, index);
            self.flow.write(&cell, term);
        }
    }
}
