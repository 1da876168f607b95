//! Reads AMDGPU's lines. The two halves of a dual instruction both read before either writes.

mod live;
mod plain;

use super::{Flow, MEMORY, Term};
use crate::isa::abi::Signature;

/// The float mode, and what scalar instructions hand each other besides registers.
const MODE: &str = "the mode";
const SCALAR_STATE: &str = "scc";
const ACTIVE_LANES: [&str; 2] = ["exec_lo", "exec_hi"];

/// The operations whose first two sources may trade places.
const COMMUTING: &str = "add mul fma min max and or xor xnor cmp_eq cmp_lg cmp_u";
/// Each first operation is the second with its sources swapped.
const REVERSED: [(&str, &str); 6] = [
    ("v_subrev_", "v_sub_"),
    ("v_subbrev_", "v_subb_"),
    ("v_cmp_gt_", "v_cmp_lt_"),
    ("v_cmp_ge_", "v_cmp_le_"),
    ("v_cmp_ngt_", "v_cmp_nlt_"),
    ("v_cmp_nge_", "v_cmp_nle_"),
];

/// Once reversed, each first compare fails exactly where the second holds.
const OPPOSITE: [(&str, &str); 6] = [
    ("v_cmp_nlt_", "v_cmp_lt_"),
    ("v_cmp_nle_", "v_cmp_le_"),
    ("v_cmp_neq_", "v_cmp_eq_"),
    ("v_cmp_nlg_", "v_cmp_lg_"),
    ("v_cmp_o_", "v_cmp_u_"),
    ("v_cmp_ne_", "v_cmp_eq_"),
];
const NOT: &str = "not";

/// A wide wave has 64 lanes.
pub fn read_wave(flow: &mut Flow, lines: &[&str], signature: &Signature, is_wide: bool) {
    let lines = plain::lines(lines, is_wide);
    let needed = live::scalars(&lines, signature);
    // A mask that has moved into vcc leaves its own register as it was.
    let forget_dead = |flow: &mut Flow, needed: u128| {
        let is_dead = |cell: &str| live::bit(cell) & !needed != 0;
        flow.cells.retain(|cell, _| !is_dead(cell));
    };
    for (line, &needed) in lines.iter().zip(&needed) {
        let Parts { name, sources, .. } = Parts::of(line);
        if let Some(label) = line.strip_suffix(':') {
            forget_dead(flow, needed);
            flow.enter(label);
        } else if let Some(condition) = condition(flow, name, &sources) {
            forget_dead(flow, needed);
            flow.exit(&format!("the branch to {}", sources[0]), condition);
        } else {
            let halves = line.splitn(1 + usize::from(line.starts_with("v_dual_")), " :: ");
            let writes: Vec<_> = halves.flat_map(|half| effects(flow, half)).collect();
            for (cell, term) in writes {
                flow.write(&cell, term);
            }
            if name.starts_with("s_swap") {
                forget_dead(flow, needed);
                flow.enter(&format!("call {}", flow.exits.len()));
            }
        }
    }
    forget_dead(flow, needed.last().copied().unwrap_or_default());
}

/// What must hold for the line to jump, if it is a branch.
fn condition(flow: &mut Flow, name: &str, sources: &[&str]) -> Option<Vec<Term>> {
    let Some(test) = name.strip_prefix("s_cbranch_") else {
        return (name == "s_branch").then(Vec::new);
    };
    let holds = match test.starts_with("scc") {
        true => flow.read(SCALAR_STATE),
        false => nonzero(flow, sources[1]),
    };
    let is_set = test.ends_with('1') || test.ends_with("nz");
    Some(vec![if is_set { holds } else { negation(flow, holds) }])
}

fn nonzero(flow: &mut Flow, register: &str) -> Term {
    let bits = value(flow, register);
    flow.apply("nonzero", vec![bits])
}

fn negation(flow: &mut Flow, term: Term) -> Term {
    match &flow.terms.applications[term.0] {
        (name, inner) if name == NOT => inner[0],
        _ => flow.apply(NOT, vec![term]),
    }
}

/// One instruction's words.
struct Parts<'a> {
    name: &'a str,
    results: Vec<&'a str>,
    sources: Vec<&'a str>,
    modifiers: &'a str,
}

impl<'a> Parts<'a> {
    fn of(line: &'a str) -> Self {
        let (name, rest) = line.split_once(' ').unwrap_or((line, ""));
        let mut results: Vec<&str> = rest.split(", ").collect();
        let last = results.pop().unwrap_or_default();
        let (last, modifiers) = last.split_once(' ').unwrap_or((last, ""));
        results.push(last);
        let sources = results.split_off(result_count(name).min(results.len()));
        Self {
            name,
            results,
            sources,
            modifiers,
        }
    }

    fn starts_with(&self, prefixes: &[&str]) -> bool {
        prefixes.iter().any(|prefix| self.name.starts_with(prefix))
    }

    fn reads_scc(&self) -> bool {
        let carries = ["s_addc", "s_subb", "s_add_co_ci", "s_sub_co_ci"];
        self.starts_with(&["s_cselect", "s_cmov", "s_cbranch_scc"]) || self.starts_with(&carries)
    }

    fn writes_scc(&self) -> bool {
        let keep = [
            "s_mov",
            "s_cselect",
            "s_mul_",
            "s_load",
            "s_branch",
            "s_cbranch",
        ];
        self.name.starts_with("s_") && !self.starts_with(&keep)
    }
}

/// The cells that an operand names, and its text without their name.
fn cells(operand: &str) -> Option<(Vec<String>, String)> {
    let name = operand
        .trim_start_matches("sext(")
        .trim_matches(['-', '|', ')']);
    let name = name
        .strip_suffix(".l")
        .or(name.strip_suffix(".h"))
        .unwrap_or(name);
    let cells = match name {
        "vcc" | "exec" => vec![format!("{name}_lo"), format!("{name}_hi")],
        "vcc_lo" | "exec_lo" | "m0" => vec![name.into()],
        _ => {
            let (letter, numbers) = name
                .split_at_checked(1)
                .filter(|(letter, _)| matches!(*letter, "v" | "s"))?;
            let numbers = numbers.trim_matches(['[', ']']);
            let (first, last) = numbers.split_once(':').unwrap_or((numbers, numbers));
            let range = first.parse::<u16>().ok()?..=last.parse().ok()?;
            range.map(|index| format!("{letter}{index}")).collect()
        }
    };
    Some((cells, operand.replacen(name, "{}", 1)))
}

fn value(flow: &mut Flow, operand: &str) -> Term {
    let (cells, shape) = cells(operand).unwrap_or_else(|| (Vec::new(), operand.into()));
    let args = cells.iter().map(|cell| flow.read(cell)).collect();
    flow.apply(&shape, args)
}

fn result_count(name: &str) -> usize {
    let has = |parts: &[&str]| parts.iter().any(|part| name.contains(part));
    if name.starts_with("v_") && has(&["_co_", "div_scale", "mad_u64", "mad_i64"]) {
        2
    } else {
        usize::from(!has(&[
            "_store_", "ds_write", "s_cmp_", "s_bitcmp", "s_set", "s_denorm", "branch",
        ]))
    }
}

/// One spelling for the short, the dual and the reversed encodings of an operation.
fn normalise<'a>(name: &str, results: &[&'a str], sources: &mut Vec<&'a str>) -> String {
    if name == "v_dual_cndmask_b32" {
        sources.push("vcc_lo");
    }
    let mut name = name.replacen("v_dual_", "v_", 1);
    if name.starts_with("v_fmac_") {
        name = name.replacen("fmac", "fma", 1);
        sources.extend(results);
    }
    if let Some((reversed, plain)) = REVERSED
        .iter()
        .find(|(reversed, _)| name.starts_with(reversed))
    {
        name = name.replacen(reversed, plain, 1);
        sources.swap(0, 1);
    }
    name
}

/// The compare that this one is the opposite of, if it is written as a negation.
fn opposite(name: &str, sources: &mut [&str]) -> Option<String> {
    if name.starts_with("v_cmp_le_") && !name.starts_with("v_cmp_le_f") {
        sources.swap(0, 1);
        return Some(name.replacen("_le_", "_lt_", 1));
    }
    let (negative, positive) = OPPOSITE
        .iter()
        .find(|(negative, _)| name.starts_with(negative))?;
    Some(name.replacen(negative, positive, 1))
}

/// A select under a negated mask is one under the mask itself, with its arms swapped.
fn remove_negation(flow: &mut Flow, args: &mut [Term]) {
    let application = |term: Term| flow.terms.applications[term.0].clone();
    let (shape, units) = application(args[2]);
    let positive = |unit: Term| {
        Some(application(unit))
            .filter(|(name, _)| name == NOT)
            .map(|(_, inner)| inner[0])
    };
    if let Some(units) = units.into_iter().map(positive).collect() {
        args[2] = flow.apply(&shape, units);
        args.swap(0, 1);
    }
}

/// What one instruction puts in each cell that it writes.
fn effects(flow: &mut Flow, line: &str) -> Vec<(String, Term)> {
    let parts = Parts::of(line);
    let (results, modifiers, mut sources) =
        (&parts.results, parts.modifiers, parts.sources.clone());
    if parts.starts_with(&["s_cmp_lg_u"]) && sources.get(1) == Some(&"0") {
        return vec![(SCALAR_STATE.into(), nonzero(flow, sources[0]))];
    }
    let name = normalise(parts.name, results, &mut sources);
    let positive = opposite(&name, &mut sources);
    let is_negated = positive.is_some();
    let mut name = positive.unwrap_or(name);

    let mut args: Vec<Term> = sources.iter().map(|operand| value(flow, operand)).collect();
    if name.starts_with("v_cndmask_") {
        remove_negation(flow, &mut args);
    }
    // Among the active lanes, the opposite compare gives the complement.
    if parts.starts_with(&["s_and_not1_", "s_andn2_"]) && sources[0].starts_with("exec") {
        let (shape, units) = flow.terms.applications[args[1].0].clone();
        let units = units.into_iter().map(|unit| negation(flow, unit)).collect();
        args[1] = flow.apply(&shape, units);
        name = format!("s_and_{}", &name[name.len() - 3..]);
    }
    let stem = name.strip_prefix("v_").unwrap_or_default();
    let is_named = |word: &str| {
        stem.strip_prefix(word)
            .is_some_and(|rest| rest.starts_with('_'))
    };
    if modifiers.is_empty() && args.len() > 1 && COMMUTING.split(' ').any(is_named) {
        args[..2].sort();
    }
    let (read, written): (&[&str], &[&str]) = match name.split('_').next() {
        Some("v") if name.starts_with("v_div_fmas") => (&[MODE, "vcc_lo"], &[]),
        Some("v") => (&[MODE], &[]),
        Some("s") if name.starts_with("s_denorm") || name.starts_with("s_setreg") => {
            (&[MODE], &[MODE])
        }
        Some("s") if parts.reads_scc() => (&[SCALAR_STATE], &[]),
        Some("s") if !parts.starts_with(&["s_load", "s_buffer", "s_barrier"]) => (&[MODE], &[]),
        // Loads keep their order too, since a volatile one must.
        _ => (&[MEMORY], &[MEMORY]),
    };
    let masks = ACTIVE_LANES.iter().filter(|_| !name.starts_with("s_"));
    args.extend(read.iter().chain(masks).map(|cell| flow.read(cell)));

    let mut shape = format!("{name} {modifiers}");
    let mut targets: Vec<String> = written.iter().map(|&cell| cell.into()).collect();
    for (cells, text) in results.iter().filter_map(|result| cells(result)) {
        shape += &text;
        targets.extend(cells);
    }
    // An instruction may keep part of a vector register that it writes.
    let vectors = targets
        .iter()
        .filter(|cell| cell.starts_with('v') && !cell.starts_with("vcc"));
    args.extend(vectors.map(|cell| flow.read(cell)));
    let result = flow.apply(&shape, args);
    let content = |(index, cell): (usize, String)| {
        let unit = flow.unit_of(result, index);
        (
            cell,
            if is_negated {
                flow.apply(NOT, vec![unit])
            } else {
                unit
            },
        )
    };
    let mut writes: Vec<(String, Term)> = targets.into_iter().enumerate().map(content).collect();
    if parts.starts_with(&["s_and_", "s_andn2_", "s_or_", "s_xor_"]) {
        let bits = flow.apply("{}", writes.iter().map(|&(_, unit)| unit).collect());
        writes.push((SCALAR_STATE.into(), flow.apply("nonzero", vec![bits])));
    } else if parts.writes_scc() {
        writes.push((SCALAR_STATE.into(), result));
    }
    writes
}
