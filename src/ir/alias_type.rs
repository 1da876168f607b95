//! What an access's `!tbaa` attachment says of the others that it may overlap.

use super::{Instruction, Metadata, Module};

/// No type is deeper in its tree.
const DEEPEST_TYPE: usize = 32;

/// Accesses with one root and different names never overlap.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct AliasType<'a> {
    pub root: &'a str,
    pub name: &'a str,
}

impl<'a> AliasType<'a> {
    /// Below the root is `char`, which overlaps everything. A type stands for its ancestor right below that.
    pub fn of(module: &'a Module, instruction: &'a Instruction) -> Option<Self> {
        let members = |node: &'a Metadata| match module.resolve(node) {
            Metadata::Tuple(members) => Some(members.as_slice()),
            _ => None,
        };
        let (_, tag) = instruction.metadata.iter().find(|(key, _)| key == "tbaa")?;
        let [_, accessed, Metadata::Value(_), ..] = members(tag)? else {
            return None;
        };
        let (mut node, mut names) = (accessed, [None; 2]);
        for _ in 0..DEEPEST_TYPE {
            match members(node)? {
                [Metadata::Text(root)] => return names[0].map(|name| Self { root, name }),
                [Metadata::Text(name), parent] | [Metadata::Text(name), parent, _] => {
                    (node, names) = (parent, [names[1], Some(name.as_str())]);
                }
                _ => return None,
            }
        }
        None
    }
}
