//! An e-graph as boxes and arrows, and its text in Graphviz's DOT language.
//!
//! All texts are printable ASCII, since [`Names`] escapes the rest.

use std::collections::VecDeque;
use std::fmt::Write;

use egg::Id;
use rustc_hash::FxHashMap;

use super::names::{Names, spell_constant, spell_name};
use super::words::{distinct, shortened};
use super::{Solution, code, derivation, svg};

const LONGEST_ROW: usize = 72;

pub const CHOSEN_COLOR: &str = "#b7e4c7";
pub const INSTRUCTION_COLOR: &str = "#ffd97d";

/// The format of a drawing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Picture {
    /// Graphviz's language, with every class that the function's results reach.
    Dot,
    /// Laid out by eopt. Of a large graph it shows the classes nearest to the results.
    Svg,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Mark {
    None,
    /// A node that the code computes.
    Chosen,
    /// An instruction of the code.
    Instruction,
}

pub struct Row {
    pub text: String,
    pub mark: Mark,
    /// Positions in [`Drawing::classes`].
    pub operands: Vec<usize>,
}

pub struct Class {
    pub title: String,
    pub rows: Vec<Row>,
    /// Each with whether the code takes it.
    pub offers: Vec<(usize, bool)>,
}

impl Class {
    pub fn is_chosen(&self) -> bool {
        self.rows.iter().any(|row| row.mark != Mark::None)
            || self.offers.iter().any(|offer| offer.1)
    }
}

pub struct Drawing {
    pub title: String,
    /// The nearest to the results come first. A constant is written into its users, and is no class.
    pub classes: Vec<Class>,
}

pub fn draw<'a>(
    names: &Names<'_, 'a>,
    solution: &mut Solution<'_, 'a>,
    picture: Picture,
) -> String {
    let drawing = Drawing::new(names, solution);
    match picture {
        Picture::Dot => drawing.dot(),
        Picture::Svg => svg::draw(&drawing),
    }
}

impl Drawing {
    fn new<'a>(names: &Names<'_, 'a>, solution: &mut Solution<'_, 'a>) -> Self {
        let graph = &solution.imported.graph;
        let derivation = derivation::trace(solution);
        let mut instructions: FxHashMap<Id, Vec<String>> = FxHashMap::default();
        for line in code::lines(solution, names) {
            let text = format!("{}, cost {:.2}", line.instruction.name, line.cost);
            instructions.entry(line.class).or_default().push(text);
        }
        let title = |class: Id| match names.of(class) {
            Some(name) => shortened(&name.text, LONGEST_ROW / 3),
            None => format!("c{}", graph.find(class)),
        };
        let constant = |class: Id| graph.data(class).facts.as_constant();
        let operand = |class, ty| constant(class).map_or(title(class), |it| spell_constant(it, ty));

        let roots = solution.candidates.roots();
        let mut queue = VecDeque::from(distinct(roots.map(|state| solution.classes[state])));
        let mut positions: FxHashMap<Id, usize> = queue.iter().copied().zip(0..).collect();
        let mut classes = Vec::new();
        while let Some(id) = queue.pop_front() {
            let mut position = |class: Id| {
                let (class, next) = (graph.find(class), positions.len());
                *positions.entry(class).or_insert_with(|| {
                    queue.push_back(class);
                    next
                })
            };
            let mut rows = Vec::new();
            for node in graph.members(id) {
                let is_chosen = derivation.covered.contains(node);
                let operands = node.args.iter().filter(|&&arg| constant(arg).is_none());
                rows.push(Row {
                    text: shortened(&names.node(node, &operand), LONGEST_ROW),
                    mark: if is_chosen { Mark::Chosen } else { Mark::None },
                    operands: distinct(operands.map(|&arg| position(arg))),
                });
            }
            rows.sort_by_key(|row| row.mark == Mark::None);
            let own = instructions.remove(&id).into_iter().flatten();
            rows.splice(
                ..0,
                own.map(|text| Row {
                    text,
                    mark: Mark::Instruction,
                    operands: Vec::new(),
                }),
            );
            let mut offers = Vec::new();
            for offer in distinct(graph.data(id).offers.iter().map(|&offer| graph.find(offer))) {
                let is_taken = derivation.taken_offers.contains(&(id, offer));
                // An offer of an offer needs no arrow of its own, unless the two offer each other.
                let leads = |from: Id, to: Id| graph.data(from).offers.contains(&to);
                let is_nearer =
                    |&other: &Id| leads(other, offer) && !leads(offer, other) && !leads(other, id);
                if is_taken || !graph.data(id).offers.iter().any(is_nearer) {
                    offers.push((position(offer), is_taken));
                }
            }
            classes.push(Class {
                title: title(id),
                rows,
                offers,
            });
        }
        let function = shortened(&spell_name('@', &names.job.global.name), LONGEST_ROW);
        Self {
            title: format!("{function} on {}", names.job.target.cpu),
            classes,
        }
    }

    fn dot(&self) -> String {
        // Graphviz reads a backslash and a quote as Rust writes them, and also reads HTML's entities.
        let quoted = |text: &str| format!("{:?}", text.replace('&', "&amp;"));
        let mut text = format!(
            "digraph egraph {{\n  label={}; labelloc=t; compound=true\n  \
             node [shape=box, style=filled, fillcolor=white]\n",
            quoted(&self.title)
        );
        let mut edges = String::new();
        for (index, class) in self.classes.iter().enumerate() {
            let title = quoted(&class.title);
            _ = writeln!(
                text,
                "  subgraph cluster{index} {{\n    label={title}; style=rounded"
            );
            for (number, row) in class.rows.iter().enumerate() {
                let (look, line) = match row.mark {
                    Mark::None => (String::new(), "color=gray"),
                    Mark::Chosen => (
                        format!(", class=chosen, fillcolor={CHOSEN_COLOR:?}"),
                        "penwidth=2",
                    ),
                    Mark::Instruction => (
                        format!(", class=instruction, fillcolor={INSTRUCTION_COLOR:?}"),
                        "",
                    ),
                };
                let node = format!("n{index}_{number}");
                _ = writeln!(text, "    {node} [label={}{look}]", quoted(&row.text));
                for to in &row.operands {
                    _ = writeln!(edges, "  {node} -> n{to}_0 [lhead=cluster{to}, {line}]");
                }
            }
            for (to, is_taken) in &class.offers {
                let line = if *is_taken {
                    "penwidth=2"
                } else {
                    "color=royalblue"
                };
                let ends = format!("ltail=cluster{index}, lhead=cluster{to}");
                _ = writeln!(
                    edges,
                    "  n{index}_0 -> n{to}_0 [{ends}, style=dashed, {line}]"
                );
            }
            text += "  }\n";
        }
        text + &edges + "}\n"
    }
}
