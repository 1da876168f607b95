//! Writes a sequence as one machine instruction, inside which every lane is active.

use std::sync::Arc;

use super::editor::Editor;
use super::forms::Scan;
use crate::facts::Facts;
use crate::isa::{
    Abilities, Encoding, Instruction, Isa, LaneOperation, Move, OperandSpec, REGISTERS, Reduction,
    Sequence, Step,
};
use crate::machine::Kind;
use crate::meaning::{Op, class, sign_extend};
use crate::prepare::{Action, Effect, Port, Request, Value, ValueId};
use crate::rules::Expr;

/// The lines for a sequence, and the registers that they name.
pub struct Listing {
    pub lines: Vec<String>,
    /// The words of each part of the total, the low one first.
    totals: Vec<String>,
    /// Which of the sequence's registers it uses.
    uses: [bool; REGISTERS.len()],
    gives_prefix: bool,
    /// The prefix takes in the lane's own operand.
    pub includes_own: bool,
}

struct Writer<'a> {
    isa: &'a Isa,
    reduction: &'a Reduction,
    plain: Arc<str>,
    fused: Option<Arc<str>>,
    listing: Listing,
}

/// `prefix` is the register to give each lane, if any.
pub fn write(
    isa: &Isa,
    reduction: &Reduction,
    sequence: &Sequence,
    prefix: Option<usize>,
) -> Option<Listing> {
    let LaneOperation { plain, fused, .. } = isa.lane_operation(&reduction.combine)?;
    let abilities = Abilities {
        fuses: fused.is_some(),
        identity_is_zero: reduction.identity == 0,
        is_idempotent: reduction.repeat.is_none(),
    };
    let listing = Listing {
        lines: Vec::new(),
        totals: Vec::new(),
        uses: [false; _],
        gives_prefix: prefix.is_some(),
        includes_own: prefix.is_some() && prefix != sequence.before,
    };
    let mut writer = Writer {
        isa,
        reduction,
        plain,
        fused,
        listing,
    };
    writer.line(&writer.syntax("enter"), &[]);
    for (word, identity) in writer.words() {
        let is_small = matches!(identity.as_str(), "0" | "-1");
        let fill = writer.syntax(if is_small { "fill-with-small" } else { "fill" });
        let (to, from) = (writer.register(0, word), format!("{{value{word}}}"));
        writer.line(
            &fill,
            &[("to", &to), ("from", &from), ("identity", &identity)],
        );
    }
    sequence
        .in_instructions(abilities)
        .steps
        .iter()
        .for_each(|step| writer.step(step));
    for &(register, lane) in &sequence.total {
        for (word, _) in writer.words() {
            let name = format!("total{}", writer.listing.totals.len());
            let (to, from) = (format!("{{{name}}}"), writer.register(register, word));
            writer.line(
                &writer.syntax("read"),
                &[("to", &to), ("from", &from), ("lane", &lane?.to_string())],
            );
            writer.listing.totals.push(name);
        }
    }
    writer.line(&writer.syntax("leave"), &[]);
    for (register, (word, _)) in prefix
        .into_iter()
        .flat_map(|it| std::iter::repeat(it).zip(writer.words()))
        .collect::<Vec<_>>()
    {
        let (to, from) = (format!("{{d{word}}}"), writer.register(register, word));
        writer.line(&writer.syntax("move"), &[("to", &to), ("from", &from)]);
    }
    Some(writer.listing)
}

impl Writer<'_> {
    fn syntax(&self, name: &str) -> Arc<str> {
        let syntax = self.isa.lane_syntax(name);
        syntax.expect("a target with such sequences has their syntax")
    }

    /// The part that names each word of a value, and that word of the identity.
    fn words(&self) -> Vec<(&'static str, String)> {
        let parts: &[&str] = if self.reduction.ty.bits() == 32 {
            &[""]
        } else {
            &[".lo", ".hi"]
        };
        let spell = |bits: u64| match sign_extend(bits, 32) {
            small @ (0 | -1) => small.to_string(),
            _ => format!("{:#x}", bits as u32),
        };
        let shifts = parts.iter().zip([0, 32]);
        shifts
            .map(|(&part, shift)| (part, spell(self.reduction.identity >> shift)))
            .collect()
    }

    fn register(&mut self, number: usize, word: &str) -> String {
        self.listing.uses[number] = true;
        format!("{{{}{word}}}", REGISTERS[number])
    }

    fn line(&mut self, syntax: &str, holes: &[(&str, &str)]) {
        let fill = |text: String, (name, value): &(&str, &str)| {
            text.replace(&format!("{{{name}}}"), value)
        };
        let text = holes.iter().fold(syntax.to_owned(), fill);
        self.listing
            .lines
            .extend(text.lines().map(|line| line.trim().to_owned()));
    }

    fn step(&mut self, step: &Step) {
        match step {
            Step::Clear(register) => {
                for (word, identity) in self.words() {
                    let to = self.register(*register, word);
                    self.line(&self.syntax("move"), &[("to", &to), ("from", &identity)]);
                }
            }
            Step::Copy(own) => self.copy(own, false),
            Step::CopyOrClear(own) => self.copy(own, true),
            Step::Combine(Move {
                to,
                from,
                permutation,
            }) => {
                let control = permutation.as_ref().and_then(|own| own.control.clone());
                let syntax = control
                    .as_ref()
                    .and(self.fused.as_ref())
                    .unwrap_or(&self.plain);
                let text = syntax
                    .replace("{to", &format!("{{{}", REGISTERS[*to]))
                    .replace("{from", &format!("{{{}", REGISTERS[*from]));
                self.line(&text, &[("control", &control.unwrap_or_default())]);
            }
        }
    }

    fn copy(
        &mut self,
        Move {
            to,
            from,
            permutation,
        }: &Move,
        zeroes: bool,
    ) {
        let (syntax, control) = match permutation.as_deref() {
            None => (self.syntax("move"), String::new()),
            Some(own) => {
                let parts = [&own.control, if zeroes { &own.zeroes } else { &None }];
                let control: Vec<&str> = parts.into_iter().filter_map(Option::as_deref).collect();
                (
                    own.copy.clone().unwrap_or_else(|| self.syntax("permute")),
                    control.join(" "),
                )
            }
        };
        for (word, _) in self.words() {
            let (to, from) = (self.register(*to, word), self.register(*from, word));
            self.line(
                &syntax,
                &[("to", &to), ("from", &from), ("control", &control)],
            );
        }
    }
}

impl Listing {
    pub fn apply(self, editor: &mut Editor, reduction: &Reduction, value: ValueId) -> Scan {
        let (isa, width) = (editor.isa, reduction.ty.bits());
        let (vector, mask) = (isa.home(width), isa.home(1));
        let scalar = isa
            .library
            .banks
            .iter()
            .find(|(_, bank)| bank.uniform)
            .expect("a total is read into a scalar")
            .0;
        let totals = self.totals.iter().map(|name| (name.as_str(), scalar, 32));
        let names_scalar = self.lines.iter().any(|line| line.contains("{scalar}"));
        let registers = REGISTERS
            .into_iter()
            .zip(self.uses)
            .filter(|&(_, is_used)| is_used);
        let temps: Vec<(Arc<str>, _, u32)> = totals
            .chain([("active", mask, 1)])
            .chain(names_scalar.then_some(("scalar", scalar, 32)))
            .chain(registers.map(|(name, _)| (name, vector, width)))
            .map(|(name, bank, width)| (name.into(), bank, width))
            .collect();
        let prefix = self.gives_prefix.then_some((vector, width));
        let defined: Vec<_> = prefix
            .into_iter()
            .chain(temps.iter().map(|&(_, bank, width)| (bank, width)))
            .collect();
        let results: Vec<ValueId> = defined
            .iter()
            .map(|&(_, width)| editor.unknown(width))
            .collect();
        // A quiet operand needs no second quieting.
        if let Some(format) = reduction
            .ty
            .format()
            .filter(|_| reduction.enter != Expr::Var(0))
        {
            let whole = results
                .iter()
                .take(usize::from(self.gives_prefix) + self.totals.len());
            for &result in whole
                .zip(&defined)
                .filter(|(_, own)| own.1 == format.bits())
                .map(|(result, _)| result)
            {
                let facts = Facts::of_classes(reduction.ty, class::ALL & !class::SIGNALLING).into();
                editor.program().values[result] = Value::Input {
                    facts,
                    uniform: false,
                };
            }
        }
        let instruction = Instruction {
            name: format!("wave_{}", reduction.name).into(),
            bank: prefix.map(|(bank, _)| bank),
            width: prefix.map_or(0, |(_, width)| width),
            operands: vec![OperandSpec {
                name: "value".into(),
                ty: reduction.ty,
            }],
            encoding: Encoding::Text(self.lines),
            temps,
            effect: true,
            traits: [
                "whole-wave",
                if self.includes_own {
                    "through"
                } else {
                    "before"
                },
            ]
            .map(Arc::from)
            .into(),
            ..Instruction::default()
        };
        let request = Request {
            kind: Kind::Isa(instruction.into()),
            args: vec![Port::Free(vector)],
            results: defined.iter().map(|&(bank, _)| Port::Free(bank)).collect(),
        };
        editor.add(Effect::new(
            Action::Machine(request.into()),
            &[value],
            &results,
            editor.builder.span,
        ));

        let (prefix, rest) = results.split_at(self.gives_prefix.into());
        let part = |words: &[ValueId]| match *words {
            [low, high] => editor.builder.convert(Op::Concat, 64, &[high, low]),
            _ => words[0],
        };
        let parts: Vec<ValueId> = rest[..self.totals.len()]
            .chunks(width as usize / 32)
            .map(part)
            .collect();
        let total = parts
            .into_iter()
            .reduce(|a, b| editor.fill(&reduction.combine, &[a, b]));
        Scan {
            total: total.expect("a sequence has a total"),
            prefix: prefix.first().copied(),
        }
    }
}
