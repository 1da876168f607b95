//! Remembers recent facts and transfers. Most values share their facts with many others, and guards ask the same of each.

use std::cell::RefCell;
use std::hash::{Hash, Hasher};
use std::rc::Rc;

use rustc_hash::FxHasher;
use smallvec::SmallVec;

use super::Facts;
use crate::meaning::{Mode, Operator};

const SLOTS: usize = 512;

struct Transfer {
    mode: Mode,
    operator: Operator,
    args: SmallVec<[Facts; 2]>,
    result: Facts,
}

thread_local! {
    static RECENT: RefCell<[Option<Box<Transfer>>; SLOTS]> = const { RefCell::new([const { None }; SLOTS]) };
    static SHARED: RefCell<[Option<Rc<Facts>>; SLOTS]> = const { RefCell::new([const { None }; SLOTS]) };
}

/// Enough of the facts to tell most apart.
fn slot(seed: impl Hash, args: &[&Facts]) -> usize {
    let mut hasher = FxHasher::default();
    seed.hash(&mut hasher);
    for Facts { known, .. } in args {
        hasher.write_u64(known.ints.zeros.rotate_left(7) ^ known.ints.unsigned.low);
        if let Some(floats) = &known.floats {
            hasher.write_u64(floats.classes ^ floats.ranks.low ^ floats.ranks.high << 10);
        }
    }
    hasher.finish() as usize % SLOTS
}

/// The same facts, in one place with their equals if those were seen of late.
pub fn shared(facts: Facts) -> Rc<Facts> {
    SHARED.with_borrow_mut(|shared| match &mut shared[slot(facts.width, &[&facts])] {
        Some(known) if **known == facts => known.clone(),
        other => other.insert(facts.into()).clone(),
    })
}

pub fn remembered(
    mode: Mode,
    operator: Operator,
    args: &[&Facts],
    compute: impl FnOnce() -> Facts,
) -> Facts {
    RECENT.with_borrow_mut(|recent| {
        let slot = &mut recent[slot(operator, args)];
        if let Some(known) = slot
            && (known.mode, known.operator) == (mode, operator)
            && known.args.iter().eq(args.iter().copied())
        {
            return known.result;
        }
        let (result, args) = (compute(), args.iter().map(|&arg| *arg).collect());
        *slot = Some(Box::new(Transfer {
            mode,
            operator,
            args,
            result,
        }));
        result
    })
}
