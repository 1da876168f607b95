//! Rewrites lines so that the assembler can give them four bytes in place of eight.

pub mod narrow;

use super::line::{Line, Unit, Units, has_sign_modifier, is_vector};

/// Each instruction is the other with its sources swapped.
const MIRRORS: [(&str, &str); 5] = [
    ("v_sub_", "v_subrev_"),
    ("v_cmp_lt_", "v_cmp_gt_"),
    ("v_cmp_le_", "v_cmp_ge_"),
    ("v_cmp_nlt_", "v_cmp_ngt_"),
    ("v_cmp_nle_", "v_cmp_nge_"),
];

const SYMMETRIC: [&str; 16] = [
    "add", "mul", "fmac", "min", "max", "and", "or", "xor", "xnor", "cmp_eq", "cmp_ne", "cmp_lg",
    "cmp_neq", "cmp_nlg", "cmp_o", "cmp_u",
];

/// The same operation with its two sources swapped, if that has a short encoding.
pub fn mirrored(line: &Line) -> Option<Line> {
    let name = line.mnemonic.as_str();
    let is_symmetric = |stem: &&str| {
        let rest = name
            .strip_prefix("v_")
            .and_then(|name| name.strip_prefix(*stem));
        rest.is_some_and(|rest| rest.starts_with('_'))
    };
    let mirror = |(one, other): (&str, &str)| match name.strip_prefix(one) {
        Some(rest) => Some(format!("{other}{rest}")),
        None => Some(format!("{one}{}", name.strip_prefix(other)?)),
    };
    let mnemonic = match name {
        _ if line.operands.len() != 3 || !line.modifiers.is_empty() => return None,
        "v_sub_nc_u16" | "v_sub_nc_u64" => return None,
        _ if SYMMETRIC.iter().any(is_symmetric) => name.to_owned(),
        _ => MIRRORS.into_iter().find_map(mirror)?,
    };
    let mut swapped = line.clone();
    swapped.operands.swap(1, 2);
    Some(Line {
        mnemonic,
        ..swapped
    })
}

fn has_modifiers(line: &Line) -> bool {
    !line.modifiers.is_empty() || line.operands.iter().any(|text| has_sign_modifier(text))
}

/// Whether the operands fit four bytes, and a literal's four more.
pub fn has_short_encoding(line: &Line) -> bool {
    let operands = &line.operands;
    !has_modifiers(line)
        && operands.get(2).is_none_or(|second| is_vector(second))
        && (!is_select(line) || operands[3] == "vcc")
}

fn is_select(line: &Line) -> bool {
    line.unit == Unit::Vector && line.mnemonic == "v_cndmask_b32"
}

fn reorder_operands(line: &mut Line) {
    if line.unit != Unit::Vector || has_modifiers(line) {
        return;
    }
    if line.mnemonic == "v_fma_f32" && line.operands[0] == line.operands[3] {
        *line = Line::new("v_fmac_f32", line.operands[..3].to_vec(), Vec::new());
    }
    if let [_, first, second] = line.operands.as_slice()
        && is_vector(first)
        && !is_vector(second)
        && let Some(swapped) = mirrored(line)
    {
        *line = swapped;
    }
}

/// The compare that holds exactly where this one fails.
fn opposite(mnemonic: &str) -> Option<String> {
    let (test, ty) = mnemonic.strip_prefix("v_cmp_")?.split_once('_')?;
    let opposite = match test {
        "class" => return None,
        "u" => "o".into(),
        "o" => "u".into(),
        _ if ty.starts_with('f') => match test.strip_prefix('n') {
            Some(positive) => positive.into(),
            None => format!("n{test}"),
        },
        _ => {
            let pairs = [["eq", "ne"], ["lt", "ge"], ["gt", "le"]];
            let [one, other] = pairs.into_iter().find(|pair| pair.contains(&test))?;
            String::from(if test == one { other } else { one })
        }
    };
    Some(format!("v_cmp_{opposite}_{ty}"))
}

/// A select is short only if the arm for true is a vector register. So where selects alone read
/// a compare, the opposite compare may suit more of them.
fn invert_compare(compare: &mut Line, later: &mut [Line]) {
    let vcc = Units::vcc();
    let next_write = later.iter().position(|line| line.writes.meets(vcc));
    let end = next_write.map_or(later.len(), |at| at + 1);
    let readers = later[..end].iter_mut().filter(|line| line.reads.meets(vcc));
    let readers: Vec<&mut Line> = readers.collect();
    if !readers.iter().all(|line| is_select(line)) {
        return;
    }
    let short_with = |arm: usize| {
        let plain = readers.iter().filter(|line| !has_modifiers(line));
        plain.filter(|line| is_vector(&line.operands[arm])).count()
    };
    if short_with(1) > short_with(2)
        && let Some(opposite) = opposite(&compare.mnemonic)
    {
        compare.mnemonic = opposite;
        readers
            .into_iter()
            .for_each(|line| line.operands.swap(1, 2));
    }
}

/// `vcc` is dead at each label, and at the end.
pub fn shorten(lines: &mut [Line]) {
    for index in 0..lines.len() {
        let (done, later) = lines.split_at_mut(index + 1);
        let line = &mut done[index];
        reorder_operands(line);
        if line.starts_with(&["v_cmp_"]) && line.operands[0] == "vcc" {
            invert_compare(line, later);
        }
    }
}
