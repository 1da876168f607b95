//! The bytes that the assembler makes of packets. It joins a compare or a transfer with a jump in one
//! word, a compound, and two small instructions in another, a duplex.

use rustc_hash::FxHashMap;

use super::super::registers::Register;
use super::{Packet, jump_target};

/// How far a compound jumps without an extender.
const COMPOUND_REACH: usize = 1 << 10;
const STACK: i64 = 29;

/// A word without its spaces, with `R` for each general register, `D` for each pair and `#` for each number.
struct Shape {
    text: String,
    values: Vec<i64>,
    is_extended: bool,
}

impl Shape {
    fn new(word: &str) -> Self {
        let word = word.split(" //").next().unwrap_or(word);
        let is_part = |c: char| c.is_ascii_alphanumeric() || "_#-:".contains(c);
        let (mut text, mut values) = (String::new(), Vec::new());
        for piece in word.split_inclusive(|c| !is_part(c)) {
            let token = piece.trim_end_matches(|c| !is_part(c));
            let register = Register::parse(token).filter(|own| own.letter() == 'r');
            if let Some(register) = register {
                text.push(if register.count == 1 { 'R' } else { 'D' });
                values.push(register.first.into());
            } else if token.starts_with('#') {
                text.push('#');
                values.push(token.trim_start_matches('#').parse().unwrap_or(i64::MIN));
            } else {
                text.push_str(token);
            }
            text.push_str(piece[token.len()..].trim());
        }
        // What is left of a symbol's name, or of its relocation, does not matter.
        if values.last() == Some(&i64::MIN)
            && let Some(last) = text.rfind('#')
        {
            let closing = if text.ends_with(')') { ")" } else { "" };
            text.replace_range(last + 1.., closing);
        }
        Self {
            text,
            values,
            is_extended: word.contains("##"),
        }
    }

    /// Whether this can be half of a duplex.
    fn is_small(&self) -> bool {
        let (condition, text) = match self.text.split_once(')') {
            Some((test, rest)) if test.starts_with("if(") => (Some(test), rest),
            _ => (None, self.text.as_str()),
        };
        let text = text.trim_end_matches(":nt").replace(":nt", "");
        if let Some(test) = condition {
            return test.trim_end_matches(".new").ends_with("p0")
                && match (text.as_str(), self.values.as_slice()) {
                    ("R=#", &[to, 0]) => is_low(to) && !self.is_extended,
                    ("jumprR", [31]) | ("dealloc_return", _) => true,
                    _ => false,
                };
        }
        match (text.as_str(), self.values.as_slice()) {
            ("R=#", &[to, number]) => {
                is_low(to) && (self.is_extended || (-1..64).contains(&number))
            }
            ("R=add(R,#)", &[to, from, number]) if to == from => {
                is_low(to) && (self.is_extended || (-64..64).contains(&number))
            }
            _ if self.is_extended => false,
            ("R=add(R,#)", &[to, STACK, offset]) => is_low(to) && fits(offset, 6, 4),
            ("R=add(R,#)", &[to, from, 1 | -1]) | ("R=and(R,#)", &[to, from, 1 | 255]) => {
                is_low(to) && is_low(from)
            }
            ("R=add(R,R)", &[to, from, other]) => to == from && is_low(to) && is_low(other),
            ("R=R" | "R=sxtb(R)" | "R=sxth(R)" | "R=zxtb(R)" | "R=zxth(R)", &[to, from])
            | ("D=combine(R,#)", &[to, from, 0])
            | ("D=combine(#,R)", &[to, 0, from]) => is_low(to) && is_low(from),
            ("D=combine(#,#)", &[to, 0..4, 0..4]) | ("D=#" | "p0=cmp.eq(R,#)", &[to, 0..4]) => {
                is_low(to)
            }
            ("R=memw(R+#)", &[value, STACK, offset]) | ("memw(R+#)=R", &[STACK, offset, value]) => {
                is_low(value) && fits(offset, 5, 4)
            }
            ("D=memd(R+#)", &[value, STACK, offset]) => is_low(value) && fits(offset, 5, 8),
            ("memd(R+#)=D", &[STACK, offset, value]) => is_low(value) && fits(offset + 256, 6, 8),
            ("R=memw(R+#)", &[value, base, offset])
            | ("memw(R+#)=R", &[base, offset, value])
            | ("memw(R+#)=#", &[base, offset, value @ 0..2]) => {
                is_low(value) && is_low(base) && fits(offset, 4, 4)
            }
            ("R=memub(R+#)", &[value, base, offset])
            | ("memb(R+#)=R", &[base, offset, value])
            | ("memb(R+#)=#", &[base, offset, value @ 0..2]) => {
                is_low(value) && is_low(base) && fits(offset, 4, 1)
            }
            ("R=memh(R+#)" | "R=memuh(R+#)", &[value, base, offset])
            | ("memh(R+#)=R", &[base, offset, value]) => {
                is_low(value) && is_low(base) && fits(offset, 3, 2)
            }
            ("R=memb(R+#)", &[value, base, offset]) => {
                is_low(value) && is_low(base) && fits(offset, 3, 1)
            }
            ("allocframe(#)", &[size]) | ("allocframe(R,#):raw", &[_, size]) => fits(size, 5, 8),
            ("jumprR", [31]) | ("deallocframe" | "dealloc_return", _) => true,
            _ => false,
        }
    }

    /// A duplex takes slots 0 and 1, which leaves no slot for these.
    fn needs_low_slot(&self) -> bool {
        let is_new_value_jump = self.text.starts_with("if(") && self.text.contains("R.new");
        let mut names = self
            .text
            .split_inclusive('(')
            .filter(|name| name.ends_with('('));
        let is_access = |name: &str| {
            ["mem", "dcfetch", "allocframe"]
                .iter()
                .any(|mark| name.contains(mark))
        };
        is_new_value_jump || names.any(is_access) || self.text.contains("dealloc")
    }

    /// Whether this can share the word of the `jump`.
    fn joins(&self, jump: &str) -> bool {
        let (result, operation) = self.text.split_once('=').unwrap_or_default();
        let is_tested = matches!(result, "p0" | "p1")
            && jump.starts_with("if (")
            && jump.contains(&format!("{result}.new)"));
        !self.is_extended
            && match (operation, self.values.as_slice()) {
                ("R", &[to, from]) => {
                    result == "R" && jump.starts_with("jump") && is_low(to) && is_low(from)
                }
                ("#", &[to, 0..64]) => result == "R" && jump.starts_with("jump") && is_low(to),
                ("cmp.eq(R,R)" | "cmp.gt(R,R)" | "cmp.gtu(R,R)", &[a, b]) => {
                    is_tested && is_low(a) && is_low(b)
                }
                ("cmp.eq(R,#)" | "cmp.gt(R,#)" | "cmp.gtu(R,#)", &[a, -1..32])
                | ("tstbit(R,#)", &[a, 0]) => is_tested && is_low(a),
                _ => false,
            }
    }
}

/// The sixteen registers that the short forms can name.
fn is_low(register: i64) -> bool {
    register % 16 < 8
}

/// Whether an unsigned field of so many bits holds the offset, in steps of `size`.
fn fits(offset: i64, bits: u32, size: i64) -> bool {
    offset % size == 0 && (0..size << bits).contains(&offset)
}

fn has_duplex(shapes: &[Shape]) -> bool {
    let pairs = (0..shapes.len()).flat_map(|second| (0..second).map(move |first| [first, second]));
    pairs.into_iter().any(|pair| {
        let [a, b] = pair.map(|at| &shapes[at]);
        let mut others = (0..shapes.len()).filter(|at| !pair.contains(at));
        // Only slot 1 takes an extender, and an addition must have that slot before a transfer.
        let is_displaced = |transfer: &Shape, other: &Shape| {
            let adds_in_place = matches!(other.values[..], [to, from, number] if to == from && number.abs_diff(0) != 1);
            transfer.is_extended && (other.is_extended || (other.text == "R=add(R,#)" && adds_in_place && transfer.text == "R=#"))
        };
        // Each of these must have slot 0.
        let is_clash = |store: &Shape, other: &Shape| store.text.starts_with("mem") && other.text.contains("jumpr");
        a.is_small() && !is_clash(a, b) && !is_clash(b, a) && b.is_small() && !is_displaced(a, b) && !is_displaced(b, a)
            && others.all(|at| !shapes[at].needs_low_slot())
    })
}

/// The words of a packet, and where its compounds jump to.
fn words<'a>(packet: &Packet<'a>) -> (usize, Vec<&'a str>) {
    let mut shapes: Vec<Shape> = packet.words.iter().map(|word| Shape::new(word)).collect();
    let mut targets = Vec::new();
    for (jump, target) in packet
        .words
        .iter()
        .filter_map(|word| Some((word, jump_target(word)?)))
    {
        if let Some(at) = shapes.iter().position(|shape| shape.joins(jump)) {
            shapes.remove(at);
            // A numbered label lies in the same piece of inline assembly.
            let is_settled =
                jump.contains("##") || target.starts_with(|c: char| c.is_ascii_digit());
            targets.extend(Some(target).filter(|_| !is_settled));
        }
    }
    let extenders = shapes.iter().filter(|shape| shape.is_extended).count();
    // The end of a loop is marked in the words before the last.
    let least = match packet.ending {
        ending if ending.starts_with(":endloop1") => 3,
        ending if ending.starts_with(":endloop") => 2,
        _ => 0,
    };
    let count = shapes.len() + extenders - usize::from(has_duplex(&shapes));
    (count.max(least), targets)
}

pub fn bytes(packets: &[Packet]) -> usize {
    let (mut sizes, mut jumps): (Vec<usize>, Vec<Vec<&str>>) = packets.iter().map(words).unzip();
    // An extender for one compound may take another out of reach.
    loop {
        let starts = sizes.iter().scan(0, |end, words| {
            Some(std::mem::replace(end, *end + 4 * words))
        });
        let starts: Vec<usize> = starts.collect();
        let labels = packets.iter().zip(&starts);
        let labels = labels
            .flat_map(|(packet, &start)| packet.labels.iter().map(move |&label| (label, start)));
        let labels: FxHashMap<&str, usize> = labels.collect();
        let before: usize = sizes.iter().sum();
        for ((targets, words), &start) in jumps.iter_mut().zip(&mut sizes).zip(&starts) {
            let is_far = |target: &mut &str| {
                labels
                    .get(*target)
                    .is_none_or(|&to| to >= start + COMPOUND_REACH || to + COMPOUND_REACH < start)
            };
            *words += targets.extract_if(.., is_far).count();
        }
        if sizes.iter().sum::<usize>() == before {
            return 4 * before;
        }
    }
}
