//! The memory that the lanes of the IR share, which watches for races.

use std::cell::RefCell;

use rustc_hash::FxHashMap;

use super::Scalars;
use crate::ir::GlobalId;
use crate::meaning::atomic::Kind;
use crate::meaning::interpret::{Outside, Scalar};
use crate::verify::check::globals::Globals;
use crate::verify::check::sample::{Memory, Sample};
use crate::verify::partial::{Partial, Pattern};

/// Two lanes may touch one byte without a race if they do it in the same way, and that is no write.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Touch {
    Read,
    Write,
    Commuting(Kind),
}

pub struct Common<'a> {
    pub memory: Memory<'a, Pattern>,
    /// For each byte, a bit for each lane that touched it since the last barrier, and how they all did.
    touches: FxHashMap<u64, (u64, Touch)>,
    pub has_race: bool,
    /// Set while the instruction that runs is such an update.
    pub commuting: Option<Kind>,
    /// The operands of the last intrinsic that had no answer, and the answer for the next.
    pub question: Option<Vec<Scalars>>,
    pub answer: Option<Scalars>,
}

impl<'a> Common<'a> {
    pub fn new(sample: &'a Sample, globals: &'a Globals) -> Self {
        Self {
            memory: Memory::new(sample, globals),
            touches: FxHashMap::default(),
            has_race: false,
            commuting: None,
            question: None,
            answer: None,
        }
    }

    pub fn synchronise(&mut self) {
        self.touches.clear();
    }

    fn touch(&mut self, lane: u8, address: u64, touch: Touch) {
        let touch = self.commuting.map_or(touch, Touch::Commuting);
        let (lanes, how) = self.touches.entry(address).or_insert((0, touch));
        *lanes |= 1 << lane;
        if *how != touch {
            *how = Touch::Write;
        }
        self.has_race |= *how == Touch::Write && lanes.count_ones() > 1;
    }
}

/// One lane's view.
pub struct Member<'a> {
    common: &'a RefCell<Common<'a>>,
    sample: &'a Sample,
}

impl<'a> Member<'a> {
    pub fn new(common: &'a RefCell<Common<'a>>, sample: &'a Sample) -> Self {
        Self { common, sample }
    }
}

impl Outside<Partial> for Member<'_> {
    fn address_of(&self, global: GlobalId) -> u64 {
        Outside::<Partial>::address_of(&self.common.borrow().memory, global)
    }

    fn read(&mut self, d: &mut Partial, address: u64) -> Scalar<Pattern> {
        let mut common = self.common.borrow_mut();
        common.touch(self.sample.lane(), address, Touch::Read);
        common.memory.read(d, address)
    }

    fn write(&mut self, d: &mut Partial, address: u64, byte: Scalar<Pattern>) -> bool {
        let mut common = self.common.borrow_mut();
        common.touch(self.sample.lane(), address, Touch::Write);
        common.memory.write(d, address, byte)
    }

    fn intrinsic(&mut self, d: &mut Partial, name: &str, args: &[Scalars]) -> Option<Scalars> {
        let mut common = self.common.borrow_mut();
        let answer = (common.answer.take()).or_else(|| self.sample.intrinsic(d, name, args));
        common.question = answer.is_none().then(|| args.to_vec());
        answer
    }
}
