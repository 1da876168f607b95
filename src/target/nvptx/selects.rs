//! Keeps ptxas from turning a select into a min or a max where the difference would show.
//!
//! It makes one instruction of `x > 6 ? 6 : x` on f32. That instruction replaces a NaN's bits, ignores the
//! compare's `.ftz`, and can become part of a saturation that is wrong for NaN.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::isa::Isa;
use crate::machine::{Function, Inst, Kind, Name, Value};
use crate::meaning::{Op, Operator, Shape, Ty};
use crate::rules::Expr;

/// The compares that ptxas merges. Each has a twin of this ending, which it leaves alone.
const MERGED: [&str; 4] = ["setp.lt.f32", "setp.le.f32", "setp.geu.f32", "setp.gtu.f32"];
const TWIN: &str = ".apart";

/// What is known of the registers. Only a phi's has several definitions, and nothing is known of it.
struct Survey<'a> {
    definitions: FxHashMap<Name, &'a Inst>,
    /// Any NaN in these comes from arithmetic, which may give any NaN.
    computed: FxHashSet<Name>,
    /// Something other than arithmetic reads these.
    exposed: FxHashSet<Name>,
}

pub fn keep_apart(function: &mut Function, isa: &Isa) {
    let may_be_merged = |inst: &Inst| match inst.uses().count() {
        0 => inst.is_constant(),
        count => count == 2 && is_merged(inst) || count < 3 && is_select(inst),
    };
    if !function.insts().any(may_be_merged) || !function.insts().any(is_merged) {
        return;
    }
    let survey = Survey::of(function);
    let selects = function.insts().filter(|inst| is_select(inst));
    let tests: FxHashSet<Name> = selects.filter_map(|own| survey.harmful_test(own)).collect();
    for inst in function.blocks.iter_mut().flat_map(|own| &mut own.insts) {
        if let Some(compare) = inst.instruction().filter(|_| is_merged(inst))
            && tests.contains(&inst.defs[0].name)
        {
            let twin = isa.instruction(&format!("{}{TWIN}", compare.name));
            inst.kind = Kind::Isa(twin.expect("each has a twin").instruction.clone());
        }
    }
}

fn is_merged(inst: &Inst) -> bool {
    inst.instruction()
        .is_some_and(|own| MERGED.contains(&&*own.name))
}

fn root(inst: &Inst) -> Option<Op> {
    Some(inst.instruction()?.meaning.as_ref()?.root()?.op)
}

/// Its operands are the test and the two arms.
fn is_select(inst: &Inst) -> bool {
    root(inst) == Some(Op::Select) && inst.operands.len() == 3 && inst.defs[0].width == 32
}

/// Whether the instruction only computes with f32 or compares it, so that all NaNs are alike to it.
fn is_arithmetic(inst: &Inst) -> bool {
    inst.instruction().is_some_and(|own| {
        own.operands.iter().all(|operand| operand.ty == Ty::F32)
            && matches!(&own.meaning, Some(meaning @ Expr::Apply(..)) if ignores_payloads(meaning))
    })
}

fn ignores_payloads(meaning: &Expr) -> bool {
    let Expr::Apply(head, args) = meaning else {
        return true;
    };
    let is_blind = |own: Operator| match own.op.shape() {
        Shape::Float(_) | Shape::FloatTest => !own.op.is_float_move(),
        Shape::FloatToFloat | Shape::FloatToInt => true,
        _ => own.op == Op::Not && own.ty == Ty::BOOL,
    };
    head.operator().is_some_and(is_blind) && args.iter().all(ignores_payloads)
}

impl<'a> Survey<'a> {
    fn of(function: &'a Function) -> Self {
        let mut survey = Self {
            definitions: FxHashMap::default(),
            computed: FxHashSet::default(),
            exposed: FxHashSet::default(),
        };
        let insts: Vec<&Inst> = function.insts().collect();
        for &inst in insts.iter().filter(|inst| inst.is_pure()) {
            let is_computed = match root(inst) {
                _ if is_select(inst) => {
                    (inst.operands[1..].iter()).all(|arm| survey.is_computed(arm.value))
                }
                Some(op) => matches!(op.shape(), Shape::Float(_)) && is_arithmetic(inst),
                None => false,
            };
            survey.definitions.insert(inst.defs[0].name, inst);
            survey
                .computed
                .extend(is_computed.then_some(inst.defs[0].name));
        }
        for &inst in insts.iter().rev() {
            let exposes = match is_select(inst) {
                true => survey.exposed.contains(&inst.defs[0].name),
                false => !is_arithmetic(inst),
            };
            if exposes {
                survey.exposed.extend(inst.uses().map(|reg| reg.name));
            }
        }
        survey
    }

    fn is_computed(&self, value: Value) -> bool {
        self.constant(value).is_some_and(|number| !number.is_nan())
            || matches!(value, Value::Reg(reg) if self.computed.contains(&reg.name))
    }

    fn definition(&self, value: Value) -> Option<&'a Inst> {
        match value {
            Value::Reg(reg) => self.definitions.get(&reg.name).copied(),
            _ => None,
        }
    }

    fn constant(&self, value: Value) -> Option<f32> {
        let moved = self.definition(value).filter(|inst| inst.is_constant());
        match moved.map_or(Some(value), |inst| Some(inst.operands.first()?.value))? {
            Value::Constant { width: 32, bits } => Some(f32::from_bits(bits as u32)),
            _ => None,
        }
    }

    /// The compare behind a predicate, and what the predicate is for a NaN.
    fn compare(&self, predicate: Value) -> Option<(&'a Inst, bool)> {
        let inst = self.definition(predicate)?;
        let is_negated = root(inst) == Some(Op::Not);
        if is_merged(inst) {
            return Some((inst, is_negated));
        }
        let inner = self.definition(inst.operands.first()?.value)?;
        (is_negated && is_merged(inner)).then(|| (inner, root(inner) != Some(Op::Not)))
    }

    /// The result of the select's compare, if ptxas might merge the two and must not.
    fn harmful_test(&self, select: &Inst) -> Option<Name> {
        let (compare, holds_for_nan) = self.compare(select.operands[0].value)?;
        let [yes, no] = [1, 2].map(|arm| select.operands[arm].value);
        let [left, right] = [0, 1].map(|side| compare.operands[side].value);
        let Some(bound) = self.constant(left).or(self.constant(right)) else {
            // Unrolling or inlining may show ptxas a constant. Until it does, the twin costs nothing.
            let picks_a_side = [left, right] == [yes, no] || [left, right] == [no, yes];
            return picks_a_side.then_some(compare.defs[0].name);
        };
        let (for_nan, other) = if holds_for_nan { (yes, no) } else { (no, yes) };
        let is_harmful = match for_nan {
            _ if self.constant(for_nan) == Some(bound) => matches!(other, Value::Reg(_)),
            Value::Reg(_) if self.constant(other) == Some(bound) => {
                bound.is_subnormal()
                    || !self.is_computed(for_nan) && self.exposed.contains(&select.defs[0].name)
            }
            _ => false,
        };
        is_harmful.then_some(compare.defs[0].name)
    }
}
