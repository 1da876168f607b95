//! Terms of unknown functions, with the few identities that packing relies on.

use rustc_hash::{FxHashMap, FxHashSet};

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Term(usize);

#[derive(Clone, PartialEq, Eq, Hash)]
enum Node {
    /// What a cell held at a label.
    Input(String, String),
    Apply(String, Vec<Term>),
    Plus(Term, i32),
    Not(Term),
    /// A test, and what is chosen if it holds and if not.
    Choice([Term; 3]),
    /// The earlier memory, the address and the value, and the bytes that are written.
    Store([Term; 3], i32),
}

#[derive(Default)]
pub struct Terms {
    known: FxHashMap<Node, Term>,
    nodes: Vec<Node>,
}

impl Terms {
    fn add(&mut self, node: Node) -> Term {
        *self.known.entry(node).or_insert_with_key(|node| {
            self.nodes.push(node.clone());
            Term(self.nodes.len() - 1)
        })
    }

    pub fn input(&mut self, label: &str, cell: &str) -> Term {
        self.add(Node::Input(label.into(), cell.into()))
    }

    pub fn apply(&mut self, name: &str, args: &[Term]) -> Term {
        self.add(Node::Apply(name.into(), args.into()))
    }

    fn base_and_offset(&self, term: Term) -> (Term, i32) {
        match self.nodes[term.0] {
            Node::Plus(base, offset) => (base, offset),
            _ => (term, 0),
        }
    }

    pub fn plus(&mut self, term: Term, number: i32) -> Term {
        let (base, offset) = self.base_and_offset(term);
        match offset.wrapping_add(number) {
            0 => base,
            sum => self.add(Node::Plus(base, sum)),
        }
    }

    pub fn not(&mut self, test: Term) -> Term {
        self.add(Node::Not(test))
    }

    /// The test without its negation, and whether it had none.
    pub fn plain(&self, test: Term) -> (Term, bool) {
        match self.nodes[test.0] {
            Node::Not(plain) => (plain, false),
            _ => (test, true),
        }
    }

    /// A choice within an arm, on the same test, has gone the same way.
    pub fn choice(&mut self, test: Term, yes: Term, no: Term) -> Term {
        let arm = |arm: Term, side: usize| match self.nodes[arm.0] {
            Node::Choice(parts) if parts[0] == test => parts[side],
            _ => arm,
        };
        match (arm(yes, 1), arm(no, 2)) {
            (yes, no) if yes == no => yes,
            (yes, no) => self.add(Node::Choice([test, yes, no])),
        }
    }

    pub fn store(&mut self, memory: Term, address: Term, value: Term, size: i32) -> Term {
        self.add(Node::Store([memory, address, value], size))
    }

    /// The memory from before the last stores, as far as those miss these bytes.
    pub fn memory_seen_by(&self, mut memory: Term, address: Term, size: i32) -> Term {
        let (base, offset) = self.base_and_offset(address);
        while let Node::Store([earlier, stored, _], stored_size) = self.nodes[memory.0] {
            let (stored_base, stored_offset) = self.base_and_offset(stored);
            let distance = stored_offset.wrapping_sub(offset);
            if stored_base != base || (-stored_size < distance && distance < size) {
                break;
            }
            memory = earlier;
        }
        memory
    }

    /// Adds the label and the cell of each input of the term that is not yet visited.
    pub fn inputs(
        &self,
        term: Term,
        visited: &mut FxHashSet<Term>,
        found: &mut Vec<(String, String)>,
    ) {
        let mut pending = vec![term];
        while let Some(term) = pending.pop() {
            match &self.nodes[term.0] {
                _ if !visited.insert(term) => {}
                Node::Input(label, cell) => found.push((label.clone(), cell.clone())),
                Node::Apply(_, args) => pending.extend(args),
                Node::Plus(inner, _) | Node::Not(inner) => pending.push(*inner),
                Node::Choice(parts) | Node::Store(parts, _) => pending.extend(parts),
            }
        }
    }
}
