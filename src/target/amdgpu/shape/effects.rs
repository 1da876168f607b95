//! Fits single effects to the hardware.

use cranelift_entity::EntitySet;

use super::arguments::CONSTANT_SPACE;
use super::edit::Editor;
use crate::facts::Facts;
use crate::meaning::{Op, Operator, Ty};
use crate::prepare::{Action, Effect, ValueId};
use crate::rules::Head;
use crate::target::amdgpu::shell::VOLATILE_POLICY;

/// The operands that every buffer instruction starts with, after its descriptor.
const AT: usize = 1;
const OFFSET: usize = 2;
const POLICY: usize = 4;
const BUFFER_OFFSETS: u64 = 1 << 12;

/// `aligned` are addresses that are multiples of four.
pub fn refine(editor: &mut Editor, aligned: &[ValueId]) {
    let used = editor.used_values();
    for index in 0..editor.program.blocks.len() {
        let mut effects = std::mem::take(&mut editor.program.blocks[index].effects);
        effects.retain_mut(|effect| {
            match effect.head() {
                Some(Head::Inst { id, .. }) => {
                    let instruction = &editor.job.isa.selectable(id).instruction;
                    if instruction
                        .operands
                        .first()
                        .is_some_and(|first| &*first.name == "descriptor")
                    {
                        buffer_access(editor, effect, &instruction.name, &used);
                    }
                }
                Some(Head::Op(operator))
                    if operator.op == Op::ReadFirst
                        && editor.as_constant(effect.args[0]).is_some() =>
                {
                    editor.replace(effect.results[0], editor.program.resolve(effect.args[0]));
                    return false;
                }
                Some(Head::Op(operator)) => constant_load(editor, effect, operator.op, aligned),
                None => {}
            }
            true
        });
        editor.program.blocks[index].effects = effects;
    }
}

fn buffer_access(editor: &mut Editor, effect: &mut Effect, name: &str, used: &EntitySet<ValueId>) {
    let is_volatile = editor
        .as_constant(effect.args[POLICY])
        .is_some_and(|policy| policy & VOLATILE_POLICY != 0);
    let twin = |suffix: &str| {
        editor
            .job
            .isa
            .library
            .instruction_id(&format!("{name}_{suffix}"))
    };
    if let (true, Some(id), Some(head)) = (is_volatile, twin("volatile"), effect.head()) {
        effect.action = Action::Apply(Head::Inst {
            id,
            width: head.width(),
        });
        effect.only_reads = false;
    } else if let Some(id) = twin("unused").filter(|_| !used.contains(effect.results[0])) {
        effect.action = Action::Apply(Head::Inst { id, width: 0 });
        effect.results.clear();
    }
    // gfx1250 adds the two without wrapping.
    let at = effect.args[AT];
    let (rest, offset) = match editor.as_constant(at) {
        Some(offset) => (editor.constant(32, 0), offset),
        None if editor.job.isa.has("gfx1250") => return,
        None => editor.displacement(at),
    };
    if editor.program.width(at) == 32 && offset < BUFFER_OFFSETS {
        effect.args[AT] = rest;
        effect.args[OFFSET] = editor.constant(32, offset);
    }
}

/// The scalar unit loads whole words, so a narrow load from the launch's records takes the word around it.
fn constant_load(editor: &mut Editor, effect: &mut Effect, op: Op, aligned: &[ValueId]) {
    let (bits, extension) = match op {
        Op::LoadU8 => (8, Op::ZExt),
        Op::LoadS8 => (8, Op::SExt),
        Op::LoadU16 => (16, Op::ZExt),
        Op::LoadS16 => (16, Op::SExt),
        Op::Load => (0, Op::AnyExt),
        _ => return,
    };
    let (base, offset) = editor.displacement(effect.args[2]);
    let is_constant =
        effect.only_reads && editor.as_constant(effect.args[0]) == Some(CONSTANT_SPACE);
    let shift = 8 * (offset % 4) as u32;
    if !is_constant || !aligned.contains(&base) || shift + bits > 32 || (bits == 0 && shift > 0) {
        return;
    }
    effect.align = effect.align.max(4);
    if bits == 0 || editor.job.isa.has("gfx12-insts") {
        return;
    }
    let word = editor.input(Facts::unknown(32), false);
    let narrow = editor.field(word, shift, bits);
    let value = editor.convert(extension, 32, &[narrow]);
    editor.replace(effect.results[0], value);
    effect.results[0] = word;
    effect.args[2] = editor.with_constant(Op::Add, base, offset & !3);
    effect.action = Action::Apply(Head::Op(Operator::convert(Op::Load, Ty::I32, Ty::int(64))));
}

impl Editor<'_> {
    /// The value as another and a constant.
    fn displacement(&self, value: ValueId) -> (ValueId, u64) {
        let sum = self.program.applying(Op::Add, value);
        let mut orders = sum
            .into_iter()
            .flat_map(|sum| [[sum.args[0], sum.args[1]], [sum.args[1], sum.args[0]]]);
        let (base, offset) = orders
            .find_map(|[base, other]| Some((base, self.as_constant(other)?)))
            .unwrap_or((value, 0));
        (self.program.resolve(base), offset)
    }

    /// The values that something reads.
    fn used_values(&self) -> EntitySet<ValueId> {
        let (program, mut used) = (&*self.program, EntitySet::new());
        for block in &program.blocks {
            used.extend(
                block
                    .effects
                    .iter()
                    .flat_map(|effect| &effect.args)
                    .copied(),
            );
            used.extend(
                block
                    .exit
                    .edges()
                    .iter()
                    .flat_map(|edge| &edge.args)
                    .copied(),
            );
            used.extend(block.exit.operands());
        }
        used.extend(
            program
                .values_in_order()
                .into_iter()
                .flat_map(|value| program.operands(value))
                .copied(),
        );
        used
    }
}
