//! Writes a random control-flow graph: loops with several exits and entrances, and switches.

use std::fmt::Write;

use super::random::{RESULT_TYPE, Type, Writer};
use crate::ir::cfg::Dominators;

/// How many blocks a run passes before it takes no more edges back.
const FUEL: u32 = 12;

/// The first successor of each node is a later one, and the last node has none.
struct Graph {
    names: Vec<String>,
    successors: Vec<Vec<usize>>,
    /// The types of the values that every edge passes. The fuel is first.
    carried: Vec<Type>,
    /// For each node, the block and the values of each edge to it.
    edges: Vec<Vec<(String, Vec<String>)>>,
}

impl Writer {
    pub fn graph(&mut self, depth: usize) {
        let mut graph = self.draw_graph();
        let dominators = Dominators::new(&graph.successors, 0);
        let start = std::iter::once(FUEL.to_string());
        let start = start.chain(graph.carried[1..].iter().map(|&ty| self.operand(ty)));
        let start: Vec<String> = start.collect();
        graph.edges[0].push((self.block.clone(), start));
        self.line(format!("br label %{}", graph.names[0]));

        let mut scopes: Vec<Vec<(Type, String)>> = Vec::new();
        let mut phis = Vec::new();
        for node in 0..graph.names.len() {
            if let Some(parent) = dominators.parent(node) {
                self.values.clone_from(&scopes[parent]);
            }
            self.start(&graph.names[node]);
            let names: Vec<String> = graph.carried.iter().map(|_| self.name("%phi")).collect();
            let own = graph.carried.iter().copied().zip(names.iter().cloned());
            self.values.extend(own.clone().skip(1));
            phis.push((self.text.len(), own.collect::<Vec<_>>()));
            if !graph.successors[node].is_empty() {
                let count = self.below(3);
                self.statements(count, depth + 1);
                self.leave_node(&mut graph, node, &names);
            }
            scopes.push(self.values.clone());
        }
        for ((place, phis), edges) in phis.into_iter().zip(graph.edges).rev() {
            let mut text = String::new();
            for (index, (ty, name)) in phis.into_iter().enumerate() {
                let incoming = |(block, values): &(String, Vec<String>)| {
                    format!("[ {}, %{block} ]", values[index])
                };
                let incoming: Vec<String> = edges.iter().map(incoming).collect();
                _ = writeln!(text, "  {name} = phi {ty} {}", incoming.join(", "));
            }
            self.text.insert_str(place, &text);
        }
    }

    fn draw_graph(&mut self) -> Graph {
        let count = 3 + self.below(6);
        let mut successors = vec![Vec::new(); count];
        for node in 0..count - 1 {
            // A node that only an earlier one reaches makes arms that lie side by side.
            let is_reached = successors.concat().contains(&(node + 1));
            let first = match is_reached && self.one_in(2) {
                true => node + 1 + self.below(count - node - 1),
                false => node + 1,
            };
            successors[node].push(first);
            for _ in 0..self.pick(&[0, 1, 1, 1, 1, 3]) {
                successors[node].push(self.below(count));
            }
        }
        let mut carried = vec![Type::I32];
        for _ in 0..=self.below(3) {
            let usual = self.usual_type();
            carried.push(self.pick(&[usual, usual, Type::I32, Type::BOOL]));
        }
        Graph {
            names: (0..count).map(|_| self.name("node")).collect(),
            edges: vec![Vec::new(); count],
            successors,
            carried,
        }
    }

    fn leave_node(&mut self, graph: &mut Graph, node: usize, phis: &[String]) {
        let fuel = self.hidden(format!("add i32 {}, -1", phis[0]));
        let mut values = vec![fuel.clone()];
        for (&ty, phi) in graph.carried.iter().zip(phis).skip(1) {
            values.push(match self.one_in(2) {
                true => phi.clone(),
                false => self.operand(ty),
            });
        }
        let successors = &graph.successors[node];
        let labels: Vec<&String> = successors.iter().map(|&to| &graph.names[to]).collect();
        let has_fuel = (successors.iter().any(|&to| to <= node))
            .then(|| self.hidden(format!("icmp sgt i32 {fuel}, 0")));
        match labels[..] {
            [only] => self.line(format!("br label %{only}")),
            [onward, other] => {
                let mut test = self.choice(&fuel);
                if let Some(has_fuel) = has_fuel {
                    test = self.hidden(format!("and i1 {test}, {has_fuel}"));
                }
                self.line(format!("br i1 {test}, label %{other}, label %{onward}"));
            }
            _ => {
                let mut case = self.hashed(&fuel, 2);
                if let Some(has_fuel) = has_fuel {
                    case = self.hidden(format!("select i1 {has_fuel}, i32 {case}, i32 0"));
                }
                let cases = labels.iter().enumerate().skip(1);
                let cases = cases.map(|(case, label)| format!("i32 {case}, label %{label}"));
                let cases = cases.collect::<Vec<_>>().join(" ");
                self.line(format!(
                    "switch i32 {case}, label %{} [ {cases} ]",
                    labels[0]
                ));
            }
        }
        for &to in successors {
            graph.edges[to].push((self.block.clone(), values.clone()));
        }
    }

    /// A number of this many bits that changes with `salt`, and may or may not differ between lanes.
    fn hashed(&mut self, salt: &str, bits: u32) -> String {
        let (source, added) = (self.pick(&["%same", "%own"]), self.below(1000));
        let salted = self.hidden(format!("xor i32 {source}, {salt}"));
        let sum = self.hidden(format!("add i32 {salted}, {added}"));
        let product = self.hidden(format!("mul i32 {sum}, -1640531535"));
        self.hidden(format!("lshr i32 {product}, {}", 32 - bits))
    }

    /// A test that is never poison.
    pub fn choice(&mut self, salt: &str) -> String {
        if self.one_in(4) {
            let test = self.variable(Type::BOOL);
            return self.hidden(format!("freeze i1 {test}"));
        }
        let (number, bound) = (self.hashed(salt, 2), 1 + self.below(3));
        self.define(Type::BOOL, format!("icmp ult i32 {number}, {bound}"))
    }

    pub fn early_return(&mut self) {
        let (number, out, on) = (self.hashed("0", 3), self.name("out"), self.name("on"));
        let test = self.hidden(format!("icmp eq i32 {number}, 0"));
        self.line(format!("br i1 {test}, label %{out}, label %{on}"));
        self.start(&out);
        self.line(format!("ret {RESULT_TYPE}"));
        self.start(&on);
    }
}
