//! Makes uniform what must be in a scalar register.
//!
//! An operand that the IR promises to be uniform is read from the first lane. Where lanes may really differ,
//! as in a descriptor or a call's target, the effect runs in a loop: each round serves the lanes that agree
//! with the first one left.

use cranelift_entity::EntitySet;

use super::blocks::{Blocks, edge};
use super::edit::Editor;
use crate::facts::Facts;
use crate::machine::Kind;
use crate::meaning::{Op, Operator, Ty};
use crate::prepare::{Action, Effect, Exit, Port, Value, ValueId};
use crate::rules::Head;
use crate::target::amdgpu::flow;
use crate::target::amdgpu::role::Role;

/// The names of the operands that are served in rounds.
const SERVED_OPERANDS: [&str; 3] = ["descriptor", "start", "top"];

/// The indices of the arguments in which lanes may differ, and of those that are promised uniform.
fn scalar_args(editor: &Editor, effect: &Effect) -> (Vec<usize>, Vec<usize>) {
    let isa = editor.job.isa;
    match &effect.action {
        Action::Apply(Head::Op(_)) => Default::default(),
        Action::Apply(Head::Inst { id, .. }) => {
            let operands = &isa.selectable(*id).instruction.operands;
            let is_served = |&index: &usize| SERVED_OPERANDS.contains(&&*operands[index].name);
            ((0..operands.len()).filter(is_served).collect(), Vec::new())
        }
        Action::Machine(request) => {
            let is_scalar =
                |&index: &usize| request.bank(request.args[index]) == Some(isa.bank("s"));
            let is_target = |&index: &usize| {
                matches!(
                    (&request.kind, request.args[index]),
                    (Kind::Call(_), Port::Free(_))
                )
            };
            (0..request.args.len())
                .filter(is_scalar)
                .partition(is_target)
        }
    }
}

struct Scalars<'a, 'b> {
    editor: &'a mut Editor<'b>,
    divergent: &'a EntitySet<ValueId>,
    blocks: &'a mut Blocks,
}

pub fn make_uniform(editor: &mut Editor) {
    let mut effects = editor
        .program
        .blocks
        .iter()
        .flat_map(|block| &block.effects);
    let has_any = effects.any(|effect| scalar_args(editor, effect) != Default::default());
    if !has_any && !Role::of(editor.job.function).is_shader() {
        return;
    }
    let divergent = &flow::divergent_values(editor.job, editor.program);
    let given = std::mem::take(&mut editor.program.blocks);
    editor.program.blocks = Blocks::rebuild(given, |blocks, effects, exit| {
        Scalars {
            editor,
            divergent,
            blocks,
        }
        .fill(effects, exit);
    });
}

impl Scalars<'_, '_> {
    fn fill(&mut self, effects: Vec<Effect>, exit: &mut Exit) {
        for mut effect in effects {
            let (mut served, promised) = scalar_args(self.editor, &effect);
            served.retain(|&index| self.divergent.contains(effect.args[index]));
            for index in promised {
                effect.args[index] = self.first_lane(effect.args[index], &mut Vec::new());
            }
            match served.is_empty() {
                true => self.blocks.add(effect),
                false => self.in_rounds(effect, &served),
            }
        }
        if let Exit::Return(results) = exit {
            let scalar_bank = self.editor.job.isa.bank("s");
            for result in results
                .iter_mut()
                .filter(|result| result.bank == scalar_bank)
            {
                result.value = self.first_lane(result.value, &mut Vec::new());
            }
        }
    }

    /// The first active lane's value. Each part that had to be read is added to `reads`, beside its source.
    fn first_lane(&mut self, value: ValueId, reads: &mut Vec<[ValueId; 2]>) -> ValueId {
        if !self.divergent.contains(value) {
            return value;
        }
        if let Value::Tuple(parts) = self.editor.program.values[value].clone() {
            let parts = parts
                .into_iter()
                .map(|part| self.first_lane(part, reads))
                .collect();
            return self.editor.program.values.push(Value::Tuple(parts));
        }
        let width = self.editor.program.width(value);
        let first = self.editor.input(Facts::unknown(width), true);
        let read = Action::Apply(Head::Op(Operator::new(Op::ReadFirst, Ty::int(width))));
        let block = self.blocks.open();
        block
            .effects
            .push(Effect::new(read, &[value], &[first], block.span));
        reads.push([value, first]);
        first
    }

    fn in_rounds(&mut self, mut effect: Effect, served: &[usize]) {
        let header = self.blocks.next();
        let (body, latch, rest) = (header + 1, header + 2, header + 3);
        self.blocks
            .close(Exit::Jump(edge(header, Vec::new())), Vec::new());

        let mut reads = Vec::new();
        for &index in served {
            effect.args[index] = self.first_lane(effect.args[index], &mut reads);
        }
        let tests: Vec<ValueId> = reads
            .iter()
            .map(|pair| self.editor.integer(Op::Eq, pair))
            .collect();
        let agrees = tests
            .into_iter()
            .reduce(|a, b| self.editor.integer(Op::And, &[a, b]));
        let agrees = agrees.expect("a value that differs has a part that does");

        let (results, mut nothing) = (effect.results.to_vec(), Vec::new());
        for result in &mut effect.results {
            let width = self.editor.program.width(*result);
            *result = self.editor.input(Facts::unknown(width), false);
            nothing.push(self.editor.program.values.push(Value::Undefined { width }));
        }
        self.blocks.close(
            Exit::Branch(agrees, [edge(body, Vec::new()), edge(latch, nothing)]),
            Vec::new(),
        );
        let made = effect.results.to_vec();
        self.blocks.add(effect);
        self.blocks.close(Exit::Jump(edge(latch, made)), results);
        self.blocks.close(
            Exit::Branch(agrees, [edge(rest, Vec::new()), edge(header, Vec::new())]),
            Vec::new(),
        );
    }
}
