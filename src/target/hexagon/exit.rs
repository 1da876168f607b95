//! Writes the jumps that end each block, once the blocks' order and sizes are known.

use super::flow::{Block, Exit, Flow, Test};
use super::packet::Packet;
use super::registers::{Register, each};
use super::step::Step;
use super::unit::Unit;
use super::word::{Condition, Word};

/// How many bytes each kind of jump reaches without an extender.
const JUMP_REACH: usize = 1 << 23;
const BRANCH_REACH: usize = 1 << 16;
const NEW_VALUE_REACH: usize = 1 << 10;
/// The most that an exit adds: a compare and two jumps with their extenders, or a loop's padding.
const EXIT_BYTES: usize = 24;

impl Test {
    pub fn condition(&self, holds: bool) -> Condition {
        Condition {
            predicate: self.predicate,
            holds,
            new: false,
        }
    }
}

/// `target` is a label, with `##` if it is far away.
pub fn jump_word(condition: Option<Condition>, hint: &str, target: &str) -> Word {
    let word = Word::plain(format!("jump{hint} {target}"), Unit::Jump);
    condition.into_iter().fold(word, Word::under)
}

/// The word that jumps if `compare` gives `holds`, in a packet that writes one of its operands.
pub fn new_value_jump(
    host: &Packet,
    compare: &Word,
    holds: bool,
    hint: &str,
    target: &str,
) -> Option<Word> {
    let mut written = each(compare.reads & host.writes).map(Register::one);
    let (Some(fresh), None) = (written.next(), written.next()) else {
        return None;
    };
    let producer = host.writer(fresh)?;
    (producer.result() == Some(fresh) && !producer.is_float()).then_some(())?;
    let (test, sense) = compare.as_new_value_test(fresh)?;
    let not = if sense == holds { "" } else { "!" };
    let text = format!("if ({not}{test}) jump{hint} {target}");
    Some(Word::plain(text, Unit::NewValueJump))
}

/// With `merges`, the jumps share the last packet where they can.
pub fn finish_all(flow: &mut Flow, merges: bool) {
    // No distance between two blocks is more than that between these bounds.
    let (mut spans, mut end) = (vec![(0, 0); flow.blocks.len()], 0);
    for &index in &flow.order {
        let block = &flow.blocks[index];
        let words = block.packets.iter().flat_map(|packet| &packet.words);
        let size = words.map(Word::most_bytes).sum::<usize>() + EXIT_BYTES;
        spans[index] = (end, end + size);
        end += if block.sources > 0 { size } else { 0 };
    }
    // A conditional return may stand in for a jump to such a block.
    for block in flow.blocks.iter_mut().filter(|_| merges) {
        block.moves += u32::from(sole_ending(block).is_some());
    }
    for position in 0..flow.order.len() {
        let index = flow.order[position];
        if flow.blocks[index].sources > 0 {
            let mut ending = Ending {
                packets: std::mem::take(&mut flow.blocks[index].packets),
                next: flow.next(position),
                end: spans[index].1,
                spans: &spans,
                merges,
                flow,
            };
            ending.write(index);
            flow.blocks[index].packets = ending.packets;
        }
    }
}

/// The one word of a block that only leaves the function.
fn sole_ending(block: &Block) -> Option<&Word> {
    match (&block.exit, block.packets.as_slice()) {
        (Exit::Leave(_), [packet]) if packet.words.len() == 1 => packet.words.first(),
        _ => None,
    }
}

struct Ending<'a> {
    flow: &'a mut Flow,
    packets: Vec<Packet>,
    next: Option<usize>,
    end: usize,
    spans: &'a [(usize, usize)],
    merges: bool,
}

impl Ending<'_> {
    fn write(&mut self, index: usize) {
        match self.flow.blocks[index].exit.clone() {
            Exit::Leave(_) | Exit::Never => {}
            Exit::Jump(to) => {
                self.drop_reserved_jumps();
                self.jump(to);
            }
            Exit::Branch(test, targets) => {
                self.drop_reserved_jumps();
                self.branch(&test, targets);
            }
            Exit::Repeat(level, [start, after]) => {
                if self.packets.last().is_none_or(|last| last.is_closed) {
                    self.append(Word::plain("nop".into(), Unit::Alu));
                }
                let last = self.packets.last_mut().expect("there is one now");
                last.ends_loop = Some((level, self.flow.label(start)));
                last.is_closed = true;
                self.jump(after);
            }
        }
    }

    fn drop_reserved_jumps(&mut self) {
        if let Some(last) = self.packets.last_mut().filter(|last| !last.is_closed) {
            let is_jump = |word: &Word| matches!(word.unit, Unit::Jump | Unit::NewValueJump);
            last.words.retain(|word| !is_jump(word));
            self.packets.pop_if(|last| last.words.is_empty());
        }
    }

    fn joins(&mut self, word: Word) -> bool {
        let last = self.packets.last_mut().filter(|_| self.merges);
        last.is_some_and(|last| last.join(&Step::of(word), false))
    }

    fn append(&mut self, word: Word) {
        if !self.joins(word.clone()) {
            let mut packet = Packet::default();
            packet.join(&Step::of(word), false);
            self.packets.push(packet);
        }
    }

    fn target(&self, to: usize, reach: usize) -> String {
        // The jump's own packet starts a little before the block's end.
        let distance = self.spans[to].0.abs_diff(self.end) + 2 * EXIT_BYTES;
        let marks = if distance < reach { "" } else { "##" };
        format!("{marks}{}", self.flow.label(to))
    }

    fn jump(&mut self, to: usize) {
        if Some(to) != self.next {
            self.append(jump_word(None, "", &self.target(to, JUMP_REACH)));
        }
    }

    fn branch(&mut self, test: &Test, [yes, no]: [usize; 2]) {
        let holds = Some(yes) != self.next;
        let (taken, other) = if holds { (yes, no) } else { (no, yes) };
        // Jumps back close loops, and are mostly taken.
        let goes_back = self.spans[taken].0 < self.end;
        let hint = if goes_back { ":t" } else { ":nt" };
        if let Some(compare) = &test.compare {
            let target = self.target(taken, NEW_VALUE_REACH);
            let host = self.packets.last();
            let jump = host.and_then(|host| new_value_jump(host, compare, holds, hint, &target));
            if jump.is_some_and(|jump| self.joins(jump)) {
                return self.jump_in_next_packet(other);
            }
            self.append(compare.clone());
        }
        let condition = test.condition(holds);
        if Some(other) == self.next
            && let Some(word) = self.conditional_return(taken, condition)
            && self.joins(word)
        {
            return self.flow.release(taken);
        }
        let target = self.target(taken, BRANCH_REACH);
        self.append(jump_word(Some(condition), hint, &target));
        self.jump(other);
    }

    /// A new-value jump shares its packet with no other.
    fn jump_in_next_packet(&mut self, to: usize) {
        (self.packets.last_mut().into_iter()).for_each(|last| last.is_closed = true);
        self.jump(to);
    }

    /// The word that returns under a condition, if the block does nothing else.
    fn conditional_return(&self, index: usize, condition: Condition) -> Option<Word> {
        let word = sole_ending(&self.flow.blocks[index])?;
        let is_new = self.packets.last()?.writer(condition.predicate).is_some();
        let line = match word.to_string().as_str() {
            "jumpr r31" => "jumpr:nt r31",
            "dealloc_return" if is_new => "dealloc_return:nt",
            "dealloc_return" => "dealloc_return",
            _ => return None,
        };
        let returning = Word {
            reads: word.reads,
            writes: word.writes,
            ..Word::plain(line.into(), word.unit)
        };
        Some(returning.under(condition))
    }
}
