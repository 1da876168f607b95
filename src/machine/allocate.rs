//! Register allocation. Virtual registers come in, and only physical ones go out.
//!
//! Each round joins registers into groups and assigns them. If some group finds no place, it is
//! spilled and another round follows.

use cranelift_entity::{EntityRef, SecondaryMap};
use rustc_hash::FxHashSet;

use super::assign::{Assignment, Problem};
use super::coalesce::{Groups, coalesce};
use super::liveness::Numbering;
use super::preference::Preferences;
use super::recipe::{self, Recipes};
use super::spill::Spills;
use super::timeline::{Timeline, timelines};
use super::{Function, Inst, Name, RegisterFile, VReg, tidy};
use crate::isa::Bank;

/// Making a value again needs no store, and seldom a load.
const REMAKING_DISCOUNT: f32 = 0.25;
/// Under a ceiling, a value that can be made again gives way to any that cannot.
const CEILING_DISCOUNT: f32 = 1e-9;
/// In how many rounds values are computed again from registers.
const RECOMPUTING_ROUNDS: usize = 2;

/// Afterwards no copy is dead, an identity or overlaps itself, and each within a bank is of one
/// bit or of whole units. The error names what cannot be allocated.
pub fn allocate(function: &mut Function, file: &RegisterFile) -> Result<(), String> {
    tidy::remove_dead(function, file);
    let mut allocator = Allocator {
        file,
        spills: Spills::new(function),
        steps: vec![0; file.banks.len()],
        rounds: 0,
    };
    allocator.spills.share_whole_wave_temps(function, file);
    while !allocator.round(function)? {
        allocator.rounds += 1;
    }
    Ok(())
}

struct Allocator<'a> {
    file: &'a RegisterFile,
    spills: Spills,
    /// For each bank, the index of the pressure step that it tries to meet.
    steps: Vec<usize>,
    rounds: usize,
}

impl Allocator<'_> {
    /// Whether every register got its place.
    fn round(&mut self, function: &mut Function) -> Result<bool, String> {
        let file = self.file;
        let units = Numbering::new(function, file);
        let mut lines = timelines(function, &units);
        for id in self.spills.whole_wave_registers() {
            lines[units.whole(id)].fill(Timeline::always());
        }
        let groups = coalesce(function, &units, &lines, &self.spills.apart);
        let mut recipes = recipe::constants(function, &units, &groups);
        let fixed = &lines[..file.unit_count.into()];
        let mut assignment = self.assign(function, &groups, fixed, &recipes);
        if !assignment.spilled.is_empty() && self.rounds < RECOMPUTING_ROUNDS {
            let apart = &self.spills.apart;
            recipes.extend(recipe::cheap_values(
                function, &units, &lines, &groups, apart,
            ));
            assignment = self.assign(function, &groups, fixed, &recipes);
        }
        while let Some(bank) = assignment.cramped {
            let needed = least_units(&groups, &recipes, bank);
            let steps = &file.layout(bank).pressure_steps;
            let step = &mut self.steps[bank.index()];
            *step = steps
                .partition_point(|&units| units < needed)
                .max(*step + 1);
            assignment = self.assign(function, &groups, fixed, &recipes);
        }
        if assignment.spilled.is_empty() {
            self.spills.remove_unread_stores(function, file);
            apply(function, file, &groups, &assignment, &recipes);
            return Ok(true);
        }
        let mut spilled = assignment.spilled;
        let unspillable = self.spills.unspillable(function, &groups);
        spilled.retain(|&id| !unspillable.contains(&id));
        if spilled.is_empty() {
            return Err("an instruction that needs more registers than there are".into());
        }
        put_recomputation_first(&mut spilled, &groups, &recipes);
        let is_hasty = self.rounds >= Spills::PATIENT_ROUNDS;
        self.spills
            .spill(function, file, &groups, (&spilled, &recipes), is_hasty);
        Ok(false)
    }

    /// The first unit that is too high for the bank's present step, if there is such a unit.
    fn ceiling(&self, bank: Bank) -> Option<u16> {
        let layout = self.file.layout(bank);
        let step = layout.pressure_steps.get(self.steps[bank.index()])?;
        let ceiling = layout.order.iter().min()? + *step as u16;
        Some(ceiling).filter(|ceiling| layout.order.iter().any(|unit| unit >= ceiling))
    }

    fn assign(
        &self,
        function: &Function,
        groups: &Groups,
        fixed: &[Timeline],
        recipes: &Recipes,
    ) -> Assignment {
        let banks = (0..self.file.banks.len()).map(Bank::new);
        let ceilings: Vec<Option<u16>> = banks.map(|bank| self.ceiling(bank)).collect();
        let mut weights = densities(function, groups);
        for &id in recipes.keys() {
            weights[id] *= match ceilings[groups.0[id].bank.index()] {
                Some(_) => CEILING_DISCOUNT,
                None => REMAKING_DISCOUNT,
            };
        }
        for id in self.spills.unspillable(function, groups) {
            weights[id] = f32::INFINITY;
        }
        let lists = self.file.banks.iter().filter_map(|bank| bank.preferences);
        let preferred: Vec<_> = lists.flat_map(|list| list(function)).collect();
        let problem = Problem {
            preferences: &Preferences::new(&preferred, groups),
            file: self.file,
            groups,
            fixed,
            weights: &weights,
            recipes,
            ceilings: &ceilings,
        };
        problem.solve()
    }
}

/// The most units of the bank that are live at once and cannot be made again.
fn least_units(groups: &Groups, recipes: &Recipes, bank: Bank) -> usize {
    let kept = groups.0.iter();
    let kept = kept.filter(|(id, group)| group.bank == bank && !recipes.contains_key(id));
    let segments = (kept.flat_map(|(_, group)| &group.lines)).flat_map(Timeline::segments);
    let changes = segments.flat_map(|own| [(own.start, 1), (own.end, -1)]);
    let mut changes: Vec<(u32, isize)> = changes.collect();
    changes.sort_unstable();
    let counts = changes.iter().scan(0, |live: &mut usize, &(_, change)| {
        *live = live.saturating_add_signed(change);
        Some(*live)
    });
    counts.max().unwrap_or(0)
}

/// How often each group is named, for each point of its life.
fn densities(function: &Function, groups: &Groups) -> SecondaryMap<VReg, f32> {
    let mut weights = SecondaryMap::<VReg, f32>::new();
    for block in &function.blocks {
        let frequency = block.frequency();
        let insts = block.insts.iter().filter(|inst| !groups.absorbs(inst));
        let mentions = insts.flat_map(Inst::registers);
        for (id, _) in mentions.filter_map(|reg| groups.leader(reg)) {
            weights[id] += frequency;
        }
    }
    for (id, group) in groups.0.iter() {
        let (start, end) = group.hull().unwrap_or((0, 1));
        weights[id] /= (end - start) as f32;
    }
    weights
}

/// To compute a value again lengthens its operands' lives, which the next round must see before
/// any of them is spilled.
fn put_recomputation_first(spilled: &mut Vec<VReg>, groups: &Groups, recipes: &Recipes) {
    let operands = |id: &VReg| {
        let operands = recipes.get(id).into_iter().flat_map(Inst::uses);
        operands.filter_map(|reg| Some(groups.leader(reg)?.0))
    };
    let needed: FxHashSet<VReg> = spilled.iter().flat_map(operands).collect();
    if !needed.is_empty() {
        let recomputed = |id: &VReg| recipes.contains_key(id) && !needed.contains(id);
        spilled.retain(recomputed);
    }
}

fn apply(
    function: &mut Function,
    file: &RegisterFile,
    groups: &Groups,
    assignment: &Assignment,
    recipes: &Recipes,
) {
    let place = |name: Name| match groups.resolve(name) {
        Name::Virtual(id, unit) => {
            let first = assignment.places[id].expect("a register that is named has a value");
            Name::Physical(first + u16::from(unit))
        }
        physical => physical,
    };
    let (reserved, mut free_operands) = (file.reserved(), Vec::new());
    for inst in function.blocks.iter_mut().flat_map(|b| &mut b.insts) {
        // A cheap constant costs what its copy does and waits for nothing, and the original may go.
        if let Some((to, from)) = inst.as_copy()
            && place(to.name) != place(from.name)
            && let Some((id, 0)) = groups.leader(from)
            && let Some(recipe) = recipes.get(&id)
            && recipe.is_constant()
            && recipe::cost(recipe) <= 1.0
            && recipe.defs[0].bank == to.bank
            && recipe.defs[0].width.div_ceil(32) == to.width.div_ceil(32)
            && file.is_aligned(to)
            && !matches!(to.name, Name::Physical(unit) if reserved[usize::from(unit)])
        {
            *inst = recipe.clone();
            inst.defs[0].name = to.name;
        }
        free_operands.push(tidy::free_operands(inst));
        inst.registers_mut()
            .for_each(|reg| reg.name = place(reg.name));
    }
    function.registers.clear();
    tidy::simplify_copies(function, file, &free_operands);
}
