//! Reads the functions of a large module on all threads, ahead of the one pass in source order.
//!
//! Each thread has a copy of the parser. A function that is faulty, or that adds to what all functions
//! share, is left to the pass, so the module and the errors are those that the pass alone would give.

use rayon::prelude::*;

use super::Parser;
use crate::error::Span;
use crate::ir::{Global, GlobalId};

/// The pass reads these itself, and so meets most undeclared intrinsics before the copies are made.
const FIRST_FUNCTIONS: usize = 32;

/// Fewer are read before the threads would have started.
const LEAST_FUNCTIONS: usize = 64;

/// A `define`, and the id that its name has unless it is defined twice.
#[derive(Clone, Copy)]
pub struct Start {
    pub position: usize,
    pub id: GlobalId,
}

pub struct ReadAhead {
    id: GlobalId,
    global: Global,
    metadata_uses: Vec<(u32, Span)>,
    end: usize,
}

impl<'a> Parser<'a> {
    /// Takes the function that starts here, if it was read ahead.
    pub fn adopt_function(&mut self) -> bool {
        let is_here = |start: &Start| start.position == self.position;
        if self.starts.len() >= LEAST_FUNCTIONS && is_here(&self.starts[FIRST_FUNCTIONS]) {
            self.read_ahead();
        }
        let found = self.ahead.remove(&self.position);
        let Some(read) = found.filter(|read| read.id == self.module.globals.next_key()) else {
            return false;
        };
        self.module.globals.push(read.global);
        self.metadata_uses.extend(read.metadata_uses);
        self.position = read.end;
        true
    }

    fn read_ahead(&mut self) {
        if rayon::current_num_threads() == 1 {
            return;
        }
        // A copy that has failed may be in any state, so the rest of its share is left too.
        let read = |copy: &mut Option<Self>, start: &Start| {
            let mut parser = copy.take()?;
            let function = parser.function_at(*start)?;
            *copy = Some(parser);
            Some((start.position, function))
        };
        let starts = self.starts[FIRST_FUNCTIONS..].par_iter();
        let read = starts.map_init(|| Some(self.copy()), read).flatten_iter();
        self.ahead = read.collect();
    }

    fn copy(&self) -> Self {
        Self {
            text: self.text,
            tokens: self.tokens,
            layout: self.layout.clone(),
            globals: self.globals.clone(),
            implied: self.implied.clone(),
            implied_by_name: self.implied_by_name.clone(),
            named_types: self.named_types.clone(),
            groups: self.groups.clone(),
            ..Self::default()
        }
    }

    fn function_at(&mut self, Start { position, id }: Start) -> Option<ReadAhead> {
        let implied = self.implied.len();
        self.position = position;
        let global = self.function(id).ok()?;
        let shares_nothing = self.implied.len() == implied
            && self.label_numbers.is_empty()
            && self.module.opaque_structs.is_empty();
        shares_nothing.then(|| ReadAhead {
            id,
            global,
            metadata_uses: std::mem::take(&mut self.metadata_uses),
            end: self.position,
        })
    }
}
