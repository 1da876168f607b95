//! Finds the users of each value.

use cranelift_entity::SecondaryMap;
use smallvec::SmallVec;

use super::{Program, ValueId};

/// For each value, the pure values that use it, and a `None` for each use by the skeleton.
pub type Users = SecondaryMap<ValueId, SmallVec<[Option<ValueId>; 2]>>;

pub fn users(program: &Program, order: &[ValueId]) -> Users {
    let mut users = Users::new();
    users.resize(program.values.len());
    for &value in order {
        program
            .operands(value)
            .iter()
            .for_each(|&operand| users[operand].push(Some(value)));
    }
    for block in &program.blocks {
        let by_effects = block.effects.iter().flat_map(|effect| &effect.args);
        let by_edges = block.exit.edges().iter().flat_map(|edge| &edge.args);
        by_effects
            .chain(by_edges)
            .chain(&block.exit.operands())
            .for_each(|&operand| users[operand].push(None));
    }
    users
}
