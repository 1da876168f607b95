//! The scalar registers that are still needed after each line, one bit for each.

use rustc_hash::FxHashMap;

use super::{Parts, SCALAR_STATE, cells};
use crate::isa::abi::{Location, Signature};

/// Of the scalar registers from this one on, a callable function may have to keep any.
const FIRST_KEPT: u32 = 30;
const VCC: u32 = 106;

/// Zero for a cell that is always compared.
pub fn bit(cell: &str) -> u128 {
    let number = match cell {
        "vcc_lo" => Some(VCC),
        "vcc_hi" => Some(VCC + 1),
        SCALAR_STATE => Some(u128::BITS - 1),
        _ => cell
            .strip_prefix('s')
            .and_then(|number| number.parse().ok()),
    };
    number
        .and_then(|number| 1u128.checked_shl(number))
        .unwrap_or(0)
}

fn bits(operands: &[&str]) -> u128 {
    let named = operands.iter().filter_map(|operand| cells(operand));
    named
        .flat_map(|(cells, _)| cells)
        .fold(0, |all, cell| all | bit(&cell))
}

/// What a line reads, and what it writes.
fn accesses(line: &str) -> (u128, u128) {
    let (mut reads, mut writes) = (0, 0);
    for parts in line.split(" :: ").map(Parts::of) {
        let scc = |holds: bool| if holds { bit(SCALAR_STATE) } else { 0 };
        reads |= bits(&parts.sources) | scc(parts.reads_scc());
        writes |= bits(&parts.results) | scc(parts.writes_scc());
        if parts.starts_with(&["v_div_fmas", "v_dual_cndmask"]) {
            reads |= bit("vcc_lo");
        }
    }
    (reads, writes)
}

pub fn scalars(lines: &[String], signature: &Signature) -> Vec<u128> {
    let results = signature.result.iter().map(|slot| match slot.location {
        Location::Register(unit) => bit(&format!("s{unit}")),
        Location::Memory(_) => 0,
    });
    let returns = |line: &String| line.starts_with("s_set") && line.ends_with("s[30:31]");
    // The return address, the stack's pointers, and runs of eight with gaps of eight.
    let kept = (FIRST_KEPT..VCC).filter(|number| !(40..96).contains(number) || number % 16 < 8);
    let kept = kept
        .filter(|_| lines.iter().any(returns))
        .map(|number| 1 << number);
    let at_end = results.chain(kept).fold(0, |all, one| all | one);

    let labels = lines.iter().enumerate();
    let labels = labels.filter_map(|(index, line)| Some((line.strip_suffix(':')?, index)));
    let labels: FxHashMap<&str, usize> = labels.collect();
    let accesses: Vec<(u128, u128)> = lines.iter().map(|line| accesses(line)).collect();
    let mut after = vec![0; lines.len()];
    let mut has_changed = true;
    while std::mem::take(&mut has_changed) {
        let mut needed = at_end;
        for (index, line) in lines.iter().enumerate().rev() {
            let target = line
                .split([' ', ','])
                .nth(1)
                .and_then(|word| labels.get(word));
            if let Some(&label) = target {
                needed = after[label]
                    | if line.starts_with("s_branch") {
                        0
                    } else {
                        needed
                    };
            }
            has_changed |= std::mem::replace(&mut after[index], needed) != needed;
            needed = needed & !accesses[index].1 | accesses[index].0;
        }
    }
    after
}
