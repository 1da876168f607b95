//! Respells a function with one step on each line, and without what only takes time.

use super::Parts;

/// A register that no code names, for the mask that `v_cmpx` computes on its way.
const SPARE: [&str; 2] = ["s108", "s[108:109]"];

fn is_idle(line: &str) -> bool {
    let idle = [
        "s_wait",
        "s_nop",
        "v_nop",
        "s_delay",
        "s_mov_b32 null",
        "v_mov_b32 v0, v0",
    ];
    line.is_empty() || idle.iter().any(|start| line.starts_with(start))
}

/// A branch on a mask gets that mask as its second operand. A long branch goes straight to its label.
pub fn lines(given: &[&str], is_wide: bool) -> Vec<String> {
    let (bits, half) = if is_wide { (64, "") } else { (32, "_lo") };
    let narrow =
        |logic: &str, test: &str| format!("s_{logic}_b{bits} exec{half}, exec{half}, {test}");
    let (mut lines, mut shore) = (Vec::new(), None);
    for &line in given.iter().filter(|line| !is_idle(line)) {
        let Parts {
            name,
            results,
            sources,
            ..
        } = Parts::of(line);
        let target = sources.first().filter(|_| name.contains("branch"));
        if shore.is_some() {
            shore = shore.filter(|&label| line.strip_suffix(':') != Some(label));
        } else if let Some(&label) = target {
            let goal = label.split_once("_via").map_or(label, |(goal, _)| goal);
            let mask = ["vcc", "exec"].into_iter().find(|mask| name.contains(mask));
            let mask = mask
                .map(|mask| format!(", {mask}{half}"))
                .unwrap_or_default();
            shore = label.contains("_past").then_some(label);
            lines.extend(shore.is_none().then(|| format!("{name} {goal}{mask}")));
        } else if let Some(test) = name.strip_prefix("v_cmpx_") {
            let operands = [results, sources].concat();
            let (to, compared) = operands.split_at(operands.len().saturating_sub(2));
            let mask = to.first().unwrap_or(&SPARE[usize::from(is_wide)]);
            lines.push(format!("v_cmp_{test} {mask}, {}", compared.join(", ")));
            lines.push(narrow("and", mask));
        } else if let (Some((logic, _)), [saved], [test]) =
            (name.split_once("_saveexec_"), &results[..], &sources[..])
            && let Some(logic) = narrowing(logic)
        {
            lines.push(format!("s_mov_b{bits} {saved}, exec{half}"));
            lines.push(narrow(logic, test));
        } else {
            lines.push(line.into());
        }
    }
    lines
}

fn narrowing(logic: &str) -> Option<&'static str> {
    match logic {
        "s_and" => Some("and"),
        "s_and_not0" | "s_andn1" => Some("and_not1"),
        _ => None,
    }
}
