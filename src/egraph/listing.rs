//! The e-graph as text: each class with its facts, members and offers.

use std::fmt::Write;

use egg::Id;

use super::import::Imported;
use super::node::Label;

pub fn listing(
    Imported {
        graph,
        program,
        classes,
        ..
    }: &Imported,
) -> String {
    let name = |class: &Id| format!(" c{}", graph.find(*class));
    let mut text = String::new();
    for class in graph.classes() {
        let data = graph.data(class);
        let uniform = if data.uniform { " uniform" } else { "" };
        _ = writeln!(text, "c{}: {}{uniform}", class, data.facts);
        for node in graph.members(class) {
            let label = match node.label {
                Label::Const { bits, .. } => format!("{bits:#x}"),
                Label::Input(value) => format!("input {value}"),
                Label::Symbol { id, .. } => id.to_string(),
                Label::Frame { offset, .. } => format!("frame+{offset}"),
                Label::Tuple => "tuple".to_owned(),
                Label::Apply(head) => graph.isa.spell(head),
            };
            _ = writeln!(
                text,
                "  = {label}{}",
                node.args.iter().map(name).collect::<String>()
            );
        }
        if !data.offers.is_empty() {
            _ = writeln!(
                text,
                "  =>{}",
                data.offers.iter().map(name).collect::<String>()
            );
        }
    }
    for (index, block) in program.blocks.iter().enumerate() {
        let operands: String = block
            .exit
            .operands()
            .into_iter()
            .map(|value| name(&classes[value]))
            .collect();
        _ = writeln!(text, "exit of block{index}:{operands}");
    }
    text
}
