//! Rewrites a line so that the assembler can give it four bytes in place of eight.

use super::line::{Line, has_sign_modifier, is_vector};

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

/// A short encoding has no modifiers, and its second source is a vector register.
pub fn shorten(line: &mut Line) {
    if !line.modifiers.is_empty() || line.operands.iter().any(|text| has_sign_modifier(text)) {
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
