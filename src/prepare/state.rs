//! What the translation of effects and control flow knows of a function, and has noted so far.

use rustc_hash::{FxHashMap, FxHashSet};

use super::index::Scaling;
use super::induction::Inductions;
use super::pointers::{Object, Pointers};
use super::slots::Slots;
use super::spaces::Spaces;
use super::survey::Survey;
use super::variables::Variables;
use super::{Context, ValueId};
use crate::ir::{AliasType, BlockId, GlobalId, Instruction, LocalId};

pub struct State<'a> {
    pub survey: Survey<'a>,
    pub spaces: Spaces<'a>,
    pub slots: Slots,
    pub pointers: Pointers,
    pub variables: Variables,
    pub inductions: Inductions,
    /// The IR block and the instruction in hand.
    pub source_block: usize,
    pub instruction: &'a Instruction,
    /// What each access reaches. Until the regions are settled, an effect's region is an index into this.
    pub objects: Option<Vec<(Object, Option<AliasType<'a>>)>>,
    /// Sums that an access in this block has shown to be free of signed overflow.
    pub exact_sums: FxHashSet<[ValueId; 2]>,
    /// Scalings of which the same is known.
    pub exact_scalings: FxHashSet<Scaling>,
    /// For the phis with many sources, the operand that each source gives.
    pub phi_operands: FxHashMap<LocalId, FxHashMap<BlockId, usize>>,
    pub symbols: FxHashMap<GlobalId, ValueId>,
}

impl<'a> State<'a> {
    pub fn new(context: Context<'a>) -> Self {
        let (survey, spaces) = (Survey::new(context.function), Spaces::new(context.isa));
        let slots = Slots::new(context, &survey);
        let placed = Variables::new(&survey, &slots).map(|variables| (slots, variables));
        let (slots, variables) = placed.unwrap_or_default();
        let (_, first) = survey.instructions().next().expect("there is an entry");
        Self {
            pointers: Pointers::new(context, &survey, &slots, &spaces),
            inductions: Inductions::default(),
            source_block: 0,
            instruction: first,
            objects: Some(Vec::new()),
            exact_sums: FxHashSet::default(),
            exact_scalings: FxHashSet::default(),
            phi_operands: FxHashMap::default(),
            symbols: FxHashMap::default(),
            survey,
            spaces,
            slots,
            variables,
        }
    }
}
