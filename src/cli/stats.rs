//! Gathers the library's tracing events for `--stats`: each function's time and e-graph, the rules
//! that added nodes, and the budgets that ran out.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::fmt::{Debug, Write};
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::{Duration, Instant};

use tracing::field::{Field, Visit};
use tracing::span::{Attributes, Id};
use tracing::{Event, Subscriber};
use tracing_subscriber::layer::{Context, Layer};
use tracing_subscriber::registry::LookupSpan;

const MOST_ROWS: usize = 10;
const MOST_EXAMPLES: usize = 3;

/// The numeric fields of the events, as they are listed.
const COUNTS: [&str; 5] = ["imported", "nodes", "classes", "candidates", "rounds"];
const NODES: usize = 1;

/// Each value of the field `spent`, and what it means.
const BUDGETS: [(&str, &str); 4] = [
    (
        "rounds",
        "rules were still adding terms; raise -O or --rounds",
    ),
    ("nodes", "the e-graph was full; raise -O or --growth"),
    ("extraction", "its last pass still found cheaper code"),
    (
        "fallback",
        "a value had no instructions, so the function was compiled again without identities",
    ),
];

#[derive(Clone, Copy, Default)]
struct RuleUse {
    fired: u64,
    added: u64,
}

struct Function {
    name: String,
    started: Instant,
    time: Duration,
    counts: [u64; COUNTS.len()],
    spent: [bool; BUDGETS.len()],
    rules: BTreeMap<String, RuleUse>,
    /// The rule that the event in hand is about.
    rule: String,
}

impl Visit for Function {
    fn record_str(&mut self, field: &Field, text: &str) {
        match field.name() {
            "name" => self.name = text.escape_debug().to_string(),
            "rule" => text.clone_into(&mut self.rule),
            "spent" => {
                let budget = BUDGETS.iter().position(|&(name, _)| name == text);
                budget.into_iter().for_each(|at| self.spent[at] = true);
            }
            _ => {}
        }
    }

    fn record_u64(&mut self, field: &Field, number: u64) {
        if field.name() == "added" {
            let rule = self.rules.entry(self.rule.clone()).or_default();
            rule.fired += 1;
            rule.added += number;
        } else if let Some(at) = COUNTS.iter().position(|&name| name == field.name()) {
            self.counts[at] += number;
        }
    }

    fn record_debug(&mut self, _: &Field, _: &dyn Debug) {}
}

#[derive(Clone, Default)]
pub struct Stats(Arc<Mutex<Vec<Function>>>);

impl Stats {
    fn functions(&self) -> MutexGuard<'_, Vec<Function>> {
        self.0.lock().expect("adding a function does not panic")
    }

    pub fn tables(&self) -> String {
        let mut functions = self.functions();
        let mut text = slowest(&mut functions);
        text += &busiest_rules(&functions);
        text + &budgets(&mut functions)
    }
}

fn slowest(functions: &mut [Function]) -> String {
    functions.sort_by_key(|function| Reverse(function.time));
    let headings = COUNTS.map(|name| format!("{name:>11}")).concat();
    let mut text = format!("\n{:>10}{headings}  function\n", "ms");
    let mut row = |group: &[Function], name: &str| {
        let time: Duration = group.iter().map(|function| function.time).sum();
        _ = write!(text, "{:>10.3}", time.as_secs_f64() * 1e3);
        for at in 0..COUNTS.len() {
            let count: u64 = group.iter().map(|function| function.counts[at]).sum();
            _ = write!(text, "{count:>11}");
        }
        _ = writeln!(text, "  {name}");
    };
    for one in functions.chunks(1).take(MOST_ROWS) {
        row(one, &one[0].name);
    }
    if functions.len() != 1 {
        row(functions, &format!("(all {})", functions.len()));
    }
    text
}

fn busiest_rules(functions: &[Function]) -> String {
    let mut rules: BTreeMap<&str, RuleUse> = BTreeMap::new();
    for (name, own) in functions.iter().flat_map(|function| &function.rules) {
        let all = rules.entry(name).or_default();
        all.fired += own.fired;
        all.added += own.added;
    }
    let mut rules: Vec<(&str, RuleUse)> = rules.into_iter().collect();
    rules.sort_by_key(|(_, rule)| Reverse((rule.added, rule.fired)));
    let mut text = format!("\n{:>10}{:>11}  rule\n", "new nodes", "fired");
    for (name, RuleUse { fired, added }) in rules.iter().take(MOST_ROWS) {
        _ = writeln!(text, "{added:>10}{fired:>11}  {}", name.escape_debug());
    }
    let added: u64 = rules.iter().map(|(_, rule)| rule.added).sum();
    let fired: u64 = rules.iter().map(|(_, rule)| rule.fired).sum();
    text + &format!("{added:>10}{fired:>11}  (all {})\n", rules.len())
}

fn budgets(functions: &mut [Function]) -> String {
    functions.sort_by(|a, b| (b.counts[NODES], &a.name).cmp(&(a.counts[NODES], &b.name)));
    let mut text = String::new();
    for (at, (budget, meaning)) in BUDGETS.iter().enumerate() {
        let spent = functions.iter().filter(|function| function.spent[at]);
        let mut names: Vec<&str> = spent.map(|function| &*function.name).collect();
        let count = names.len();
        if count > MOST_EXAMPLES {
            names.splice(MOST_EXAMPLES.., ["..."]);
        }
        if count > 0 {
            let names = names.join(", ");
            _ = writeln!(
                text,
                "{budget:<10}{count:>11}  {meaning}\n{:23}in {names}",
                ""
            );
        }
    }
    match text.is_empty() {
        true => "\nno budget ran out\n".into(),
        false => format!("\n{:<10}{:>11}\n{text}", "ran out", "functions"),
    }
}

impl<S: Subscriber + for<'a> LookupSpan<'a>> Layer<S> for Stats {
    fn on_new_span(&self, attributes: &Attributes, id: &Id, context: Context<S>) {
        if let Some(span) = context.span(id).filter(|span| span.name() == "function") {
            let mut function = Function {
                name: String::new(),
                started: Instant::now(),
                time: Duration::ZERO,
                counts: Default::default(),
                spent: Default::default(),
                rules: BTreeMap::new(),
                rule: String::new(),
            };
            attributes.record(&mut function);
            span.extensions_mut().insert(function);
        }
    }

    fn on_event(&self, event: &Event, context: Context<S>) {
        let mut spans = context.event_scope(event).into_iter().flatten();
        if let Some(span) = spans.find(|span| span.name() == "function")
            && let Some(function) = span.extensions_mut().get_mut::<Function>()
        {
            event.record(function);
        }
    }

    fn on_close(&self, id: Id, context: Context<S>) {
        let span = context.span(&id);
        if let Some(mut function) = span.and_then(|span| span.extensions_mut().remove::<Function>())
        {
            function.time = function.started.elapsed();
            self.functions().push(function);
        }
    }
}
