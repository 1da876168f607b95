//! Reads AMDGPU's lines. The two halves of a dual instruction both read before either writes.

use super::{Flow, MEMORY, Term};
use crate::isa::abi::{Location, Signature};

/// The float mode, and what scalar instructions hand each other besides registers.
const MODE: &str = "the mode";
const SCALAR_STATE: &str = "scc";
const FIRST_VECTOR_UNIT: u16 = 256;
/// The scalar registers from this one on are the caller's.
const FIRST_KEPT_SCALAR: u16 = 30;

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

pub fn read(flow: &mut Flow, lines: &[&str], signature: &Signature) {
    let returns = lines
        .iter()
        .any(|line| line.starts_with("s_set") && line.ends_with("s[30:31]"));
    let is_idle = |line: &str| {
        ["s_wait", "s_nop", "v_nop", "s_delay"]
            .iter()
            .any(|name| line.starts_with(name))
    };
    for line in lines
        .iter()
        .filter(|line| !line.is_empty() && !line.ends_with(':') && !is_idle(line))
    {
        let halves = line.splitn(1 + usize::from(line.starts_with("v_dual_")), " :: ");
        let writes: Vec<_> = halves.flat_map(|half| effects(flow, half)).collect();
        writes
            .into_iter()
            .for_each(|(cell, term)| flow.write(&cell, term));
    }
    // A mask that has moved into vcc leaves its own register as it was.
    let is_result = |unit: u16| {
        signature
            .result
            .iter()
            .any(|slot| slot.location == Location::Register(unit))
    };
    for unit in (0..FIRST_VECTOR_UNIT)
        .filter(|&unit| !is_result(unit) && (!returns || unit < FIRST_KEPT_SCALAR))
    {
        flow.cells.remove(&format!("s{unit}"));
    }
    flow.cells.retain(|cell, _| !cell.starts_with("vcc"));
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
        "vcc" => vec!["vcc_lo".into(), "vcc_hi".into()],
        "vcc_lo" => vec![name.into()],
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
            "_store_", "ds_write", "s_cmp_", "s_set", "s_denorm", "s_endpgm",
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
    let (name, rest) = line.split_once(' ').unwrap_or((line, ""));
    let mut operands: Vec<&str> = rest.split(", ").collect();
    let last = operands.pop().unwrap_or_default();
    let (last, modifiers) = last.split_once(' ').unwrap_or((last, ""));
    operands.push(last);
    let (results, sources) = operands.split_at(result_count(name).min(operands.len()));
    let mut sources = sources.to_vec();
    let name = normalise(name, results, &mut sources);
    let positive = opposite(&name, &mut sources);
    let is_negated = positive.is_some();
    let name = positive.unwrap_or(name);

    let mut args: Vec<Term> = sources.iter().map(|operand| value(flow, operand)).collect();
    if name.starts_with("v_cndmask_") {
        remove_negation(flow, &mut args);
    }
    let stem = name.strip_prefix("v_").unwrap_or_default();
    let is_named = |word: &str| {
        stem.strip_prefix(word)
            .is_some_and(|rest| rest.starts_with('_'))
    };
    if modifiers.is_empty() && COMMUTING.split(' ').any(is_named) {
        args[..2].sort();
    }
    let (read, written): (&[&str], &[&str]) = match name.split('_').next() {
        Some("v") if name.starts_with("v_div_fmas") => (&[MODE, "vcc_lo"], &[]),
        Some("v") => (&[MODE], &[]),
        Some("s") if name.starts_with("s_denorm") || name.starts_with("s_setreg") => {
            (&[MODE], &[MODE])
        }
        Some("s") => (&[MODE, SCALAR_STATE], &[SCALAR_STATE]),
        // Loads keep their order too, since a volatile one must.
        _ => (&[MEMORY], &[MEMORY]),
    };
    args.extend(read.iter().map(|cell| flow.read(cell)));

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
    targets.into_iter().enumerate().map(content).collect()
}
