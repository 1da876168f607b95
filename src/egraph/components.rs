//! The strongly connected components of the states, by Tarjan's algorithm without recursion.

use super::candidates::{Candidates, State};

const UNSEEN: usize = usize::MAX;

pub struct Components {
    /// The states that the roots may need. A component lies together, after all that it needs.
    pub order: Vec<State>,
    /// For each state, where its component starts in `order`.
    pub start: Vec<usize>,
}

impl Components {
    pub fn new(candidates: &Candidates) -> Self {
        let count = candidates.of.len();
        let mut found = Self {
            order: Vec::new(),
            start: vec![UNSEEN; count],
        };
        // Each state's place on the stack of open states, and the lowest place that it reaches.
        let (mut place, mut lowest) = (vec![UNSEEN; count], vec![UNSEEN; count]);
        let mut open: Vec<State> = Vec::new();
        let needs = |state: State| {
            candidates.of[state]
                .iter()
                .flat_map(|candidate| candidate.needs.iter().copied())
        };
        for root in candidates.roots() {
            let mut path = Vec::from_iter((place[root] == UNSEEN).then(|| (root, needs(root))));
            while let Some((state, rest)) = path.last_mut() {
                let state = *state;
                if place[state] == UNSEEN {
                    (place[state], lowest[state]) = (open.len(), open.len());
                    open.push(state);
                }
                match rest.next() {
                    Some(need) if place[need] == UNSEEN => path.push((need, needs(need))),
                    Some(need) if found.start[need] == UNSEEN => {
                        lowest[state] = lowest[state].min(place[need])
                    }
                    Some(_) => {}
                    None => {
                        path.pop();
                        match path.last() {
                            Some(&(user, _)) if lowest[state] < place[state] => {
                                lowest[user] = lowest[user].min(lowest[state])
                            }
                            _ => found.close(open.drain(place[state]..).rev()),
                        }
                    }
                }
            }
        }
        found
    }

    fn close(&mut self, members: impl Iterator<Item = State>) {
        let start = self.order.len();
        for state in members {
            self.start[state] = start;
            self.order.push(state);
        }
    }
}
