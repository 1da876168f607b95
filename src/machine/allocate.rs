//! Register allocation. Virtual registers come in, and only physical ones go out.
//!
//! Each round joins registers into groups and assigns them. If some group finds no place, it is
//! spilled and another round follows.

use cranelift_entity::{EntitySet, SecondaryMap};
use rustc_hash::FxHashMap;

use super::assign::{Assignment, Problem};
use super::coalesce::{Groups, coalesce};
use super::liveness::Numbering;
use super::spill::spill;
use super::timeline::timelines;
use super::{Function, Inst, Name, RegisterFile, VReg, tidy};

/// Making a value again needs no store, and seldom a load.
const REMAKING_DISCOUNT: f32 = 0.25;

/// Afterwards no copy is dead, an identity or overlaps itself, and each within a bank is of one
/// bit or of whole units. The error names what cannot be allocated.
pub fn allocate(function: &mut Function, file: &RegisterFile) -> Result<(), String> {
    tidy::remove_dead(function, file);
    // The registers that carry a spilled value to and from one instruction.
    let mut carriers = EntitySet::new();
    loop {
        let units = Numbering::new(function, file);
        let lines = timelines(function, &units);
        let groups = coalesce(function, &units, &lines, &carriers);
        let recipes = recipes(function, file, &groups);
        let problem = Problem {
            file,
            groups: &groups,
            fixed: &lines[..file.unit_count.into()],
            weights: &weights(function, &groups, &recipes, &carriers),
        };
        let assignment = problem.solve()?;
        if assignment.spilled.is_empty() {
            apply(function, &groups, &assignment, &recipes);
            tidy::simplify_copies(function, file);
            return Ok(());
        }
        let spilled = &assignment.spilled;
        spill(function, file, &groups, spilled, &recipes, &mut carriers);
    }
}

/// The groups that hold just one value which can be made anywhere, with the instruction for it.
pub type Recipes = FxHashMap<VReg, Inst>;

fn recipes(function: &Function, file: &RegisterFile, groups: &Groups) -> Recipes {
    let (mut recipes, mut written) = (Recipes::default(), EntitySet::new());
    for inst in function.insts().filter(|inst| !groups.absorbs(inst)) {
        for &def in &inst.defs {
            let Some((id, _)) = groups.leader(def) else {
                continue;
            };
            let is_whole = usize::from(file.size(def.bank, def.width)) == groups.0[id].lines.len();
            if written.insert(id) && is_whole && inst.is_constant() {
                recipes.insert(id, inst.clone());
            } else {
                recipes.remove(&id);
            }
        }
    }
    recipes
}

fn weights(
    function: &Function,
    groups: &Groups,
    recipes: &Recipes,
    carriers: &EntitySet<VReg>,
) -> SecondaryMap<VReg, f32> {
    let mut weights = SecondaryMap::<VReg, f32>::new();
    for block in &function.blocks {
        let insts = block.insts.iter().filter(|inst| !groups.absorbs(inst));
        let mentions = insts.flat_map(Inst::registers);
        for (id, _) in mentions.filter_map(|reg| groups.leader(reg)) {
            weights[id] += block.frequency();
        }
    }
    for (id, group) in groups.0.iter() {
        let (start, end) = group.hull().unwrap_or((0, 1));
        weights[id] /= (end - start) as f32;
        if carriers.contains(id) {
            weights[id] = f32::INFINITY;
        } else if recipes.contains_key(&id) {
            weights[id] *= REMAKING_DISCOUNT;
        }
    }
    weights
}

fn apply(function: &mut Function, groups: &Groups, assignment: &Assignment, recipes: &Recipes) {
    let place = |name: Name| match groups.resolve(name) {
        Name::Virtual(id, unit) => {
            let first = assignment.places[id].expect("a register that is named has a value");
            Name::Physical(first + u16::from(unit))
        }
        physical => physical,
    };
    for inst in function.blocks.iter_mut().flat_map(|b| &mut b.insts) {
        // A cheap constant costs what its copy does and waits for nothing, and the original may go.
        if let Some((to, from)) = inst.as_copy()
            && place(to.name) != place(from.name)
            && let Some((id, 0)) = groups.leader(from)
            && let Some(recipe) = recipes
                .get(&id)
                .filter(|recipe| is_as_cheap_as_a_copy(recipe))
            && recipe.defs[0].bank == to.bank
            && recipe.defs[0].width.div_ceil(32) == to.width.div_ceil(32)
        {
            *inst = recipe.clone();
            inst.defs[0].name = to.name;
        }
        inst.registers_mut()
            .for_each(|reg| reg.name = place(reg.name));
    }
    function.registers.clear();
}

fn is_as_cheap_as_a_copy(inst: &Inst) -> bool {
    let forms = inst.operands.iter().filter_map(|own| own.form.as_ref());
    let extra: f32 = forms.map(|form| form.cost).sum();
    inst.instruction()
        .is_some_and(|own| own.cost.cost + extra <= 1.0)
}
