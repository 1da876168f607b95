//! Drops the columns of bits that a query cannot tell from their neighbours.
//!
//! Take words that are only selected, compared, and masked or flipped by constants, and a run of columns
//! in which each of those constants is all zeros or all ones. There every word is zeros, ones, or one of
//! `n` variables, perhaps flipped. Only the order of these `2n + 2` values matters, and a few bits can
//! hold any such order, with flipping still its mirror. So a rule about minimums of f64 becomes one about
//! a dozen bits, and often the same as at f32 and f16.

use cranelift_entity::SecondaryMap;
use smallvec::SmallVec;

use super::formula::{Formula, Kind, Model, Node, Value};
use super::query::Query;
use crate::meaning::{BitOp, Domain, mask};

/// Words that meet in some operation, and so must keep the same columns.
#[derive(Clone, Default)]
struct Family {
    /// The lowest column of each run.
    starts: u64,
    variables: u32,
    /// Some operation reads its columns in another way.
    is_fixed: bool,
}

impl Family {
    /// The top of each run, enough to order its values.
    fn kept(&self, width: u32) -> u64 {
        let needed = (2 * self.variables + 2).next_power_of_two().ilog2();
        let (mut kept, mut in_run) = (0, 0);
        for column in (0..width).rev() {
            kept |= u64::from(in_run < needed) << column;
            in_run = match self.starts >> column & 1 {
                0 => in_run + 1,
                _ => 0,
            };
        }
        kept
    }
}

/// How to read a model of the narrow query as one of the wide query.
pub struct Widening(Vec<Variable>);

struct Variable {
    wide: Value,
    narrow: Value,
    width: u32,
    kept: Option<u64>,
}

impl Widening {
    /// A dropped column repeats the one above it, which keeps orders, zeros, ones and flips.
    pub fn restore(&self, model: &Model) -> Model {
        let widen = |variable: &Variable| {
            let bits = *model.get(&variable.narrow)?;
            let Some(kept) = variable.kept else {
                return Some((variable.wide, bits));
            };
            let source = |column: u32| (kept & mask(column)).count_ones();
            let columns = (0..variable.width).map(|at| (bits >> source(at) & 1) << at);
            Some((variable.wide, columns.sum()))
        };
        self.0.iter().filter_map(widen).collect()
    }
}

/// A query that has a model exactly if this one has.
pub fn narrow(query: &Query) -> (Query, Widening) {
    let (source, parts) = (&query.formula, query.parts());
    let kept = kept_columns(source, &parts);
    let mut formula = Formula::default();
    let mut copies: SecondaryMap<Value, Option<Value>> = SecondaryMap::new();
    let mut variables = Vec::new();
    for &value in &parts {
        let node = &source.nodes[value];
        let columns = kept[value];
        copies[value] = Some(match node.kind {
            Kind::Const(_) => continue,
            Kind::Variable => {
                let narrow = formula.variable(columns.map_or(node.width, u64::count_ones));
                variables.push(Variable {
                    wide: value,
                    narrow,
                    width: node.width,
                    kept: columns,
                });
                narrow
            }
            _ => {
                let copy = |&arg: &Value| match (source.as_constant(arg), columns) {
                    (None, _) => copies[arg].expect("operands come first"),
                    (Some(word), None) => formula.word(word),
                    (Some(word), Some(columns)) => {
                        formula.constant(columns.count_ones(), gather(word.bits(), columns))
                    }
                };
                let args: SmallVec<[Value; 3]> = node.args.iter().map(copy).collect();
                match (node.kind, columns) {
                    (Kind::Extract { low }, Some(columns)) => {
                        formula.extract(args[0], (columns & mask(low)).count_ones(), 1)
                    }
                    _ => node.apply(&mut formula, &args),
                }
            }
        });
    }
    let constant =
        |formula: &mut Formula| formula.constant(1, (query.truth() == Some(true)).into());
    let goal = copies[query.goal].unwrap_or_else(|| constant(&mut formula));
    (Query { formula, goal }, Widening(variables))
}

fn gather(bits: u64, columns: u64) -> u64 {
    let kept = (0..64).rev().filter(|column| columns >> column & 1 == 1);
    kept.fold(0, |gathered, column| gathered << 1 | bits >> column & 1)
}

/// For each term, the columns that its family keeps, if that is narrowed. A test or a single bit is in
/// the family of the words that it reads.
fn kept_columns(formula: &Formula, parts: &[Value]) -> SecondaryMap<Value, Option<u64>> {
    let mut families = Families::default();
    let mut homes = Vec::new();
    for &value in parts {
        homes.extend(families.add(formula, value).map(|home| (value, home)));
    }
    let mut kept = SecondaryMap::new();
    let mut known: SecondaryMap<Value, Option<u64>> = SecondaryMap::new();
    for (value, home) in homes {
        let (root, width) = (families.root(home), formula.width(home));
        let family = &families.families[root];
        if !family.is_fixed && width <= 64 {
            kept[value] = Some(*known[root].get_or_insert_with(|| family.kept(width)));
        }
    }
    kept
}

#[derive(Default)]
struct Families {
    parents: SecondaryMap<Value, Option<Value>>,
    /// At each root.
    families: SecondaryMap<Value, Family>,
    /// The columns of a term that are not constant.
    varying: SecondaryMap<Value, u64>,
}

impl Families {
    fn root(&self, mut value: Value) -> Value {
        while let Some(parent) = self.parents[value] {
            value = parent;
        }
        value
    }

    fn of(&mut self, value: Value) -> &mut Family {
        let root = self.root(value);
        &mut self.families[root]
    }

    fn join(&mut self, a: Value, b: Value) {
        let (a, b) = (self.root(a), self.root(b));
        let (older, newer) = (a.min(b), a.max(b));
        if older != newer {
            self.parents[newer] = Some(older);
            let joined = std::mem::take(&mut self.families[newer]);
            let family = &mut self.families[older];
            family.starts |= joined.starts;
            family.variables += joined.variables;
            family.is_fixed |= joined.is_fixed;
        }
    }

    /// Notes what the term does with its operands. Gives a word of its family, unless it is pure logic.
    fn add(&mut self, formula: &Formula, value: Value) -> Option<Value> {
        use BitOp::*;
        let node = &formula.nodes[value];
        self.varying[value] = self.varying_columns(formula, node);
        let is_word =
            |&term: &Value| formula.width(term) > 1 && formula.as_constant(term).is_none();
        let args = node.args.iter().copied();
        let words: SmallVec<[Value; 4]> = args.chain([value]).filter(is_word).collect();
        let &home = words.first()?;
        let mut starts = match node.kind {
            Kind::Variable => {
                self.of(home).variables += 1;
                0
            }
            Kind::Select | Kind::Bits(Eq | Ult) => 0,
            Kind::Bits(Slt) => 1 << (formula.width(home).min(64) - 1),
            Kind::Bits(And | Or | Xor)
                if self.varying[node.args[0]] & self.varying[node.args[1]] == 0 =>
            {
                0
            }
            Kind::Extract { low } if node.width == 1 => 3 << low.min(63),
            _ => {
                words.iter().for_each(|&word| self.of(word).is_fixed = true);
                return None;
            }
        };
        for word in node.args.iter().filter_map(|&arg| formula.as_constant(arg)) {
            starts |= word.bits() ^ word.bits() << 1;
        }
        words.iter().for_each(|&word| self.join(home, word));
        self.of(home).starts |= starts;
        Some(home)
    }

    fn varying_columns(&self, formula: &Formula, node: &Node) -> u64 {
        let Kind::Bits(op @ (BitOp::And | BitOp::Or | BitOp::Xor)) = node.kind else {
            return match node.kind {
                Kind::Const(_) => 0,
                _ => mask(node.width.min(64)),
            };
        };
        let either = self.varying[node.args[0]] | self.varying[node.args[1]];
        match (op, formula.as_constant(node.args[1])) {
            (BitOp::And, Some(word)) => either & word.bits(),
            (BitOp::Or, Some(word)) => either & !word.bits(),
            _ => either,
        }
    }
}
