//! Finds a function in assembly text, searches it, and measures it.

use super::Result;
use super::target::Family;

/// The lines from the function's label or header to its end.
pub fn function(assembly: &str, name: &str) -> Result<String> {
    let starts = |line: &str| {
        let mut words = line.split([' ', '\t', '(', ')']);
        let is_header = line.contains(".func") || line.contains(".entry");
        let label = line.strip_suffix(':').map(|label| label.trim_matches('"'));
        label == Some(name) || (is_header && words.any(|word| word == name))
    };
    let ends = |line: &str| line.trim_start().starts_with(".size");
    let lines: Vec<&str> = assembly.lines().collect();
    // PTX may declare a function before it defines it.
    let start = lines.iter().rposition(|line| starts(line));
    let lines = &lines[start.ok_or_else(|| format!("no function `{name}` is in\n{assembly}"))?..];
    let is_ptx = !lines[0].ends_with(':');
    let end = lines
        .iter()
        .position(|line| if is_ptx { *line == "}" } else { ends(line) });
    Ok(lines[..end.unwrap_or(lines.len())].join("\n"))
}

/// Any run of spaces matches any other. A function's own name is not searched, since it often
/// names the very instruction.
pub fn contains(code: &str, text: &str) -> bool {
    let squeeze = |text: &str| text.split_whitespace().collect::<Vec<_>>().join(" ");
    let label = code
        .split_once(":\n")
        .filter(|(name, _)| !name.contains('\n'));
    squeeze(label.map_or(code, |(_, body)| body)).contains(&squeeze(text))
}

/// Packets on Hexagon. Elsewhere, instructions besides waits and the return.
pub fn length(code: &str, family: Family) -> usize {
    let comment = if family == Family::Amdgpu { ";" } else { "//" };
    let lines = code.lines();
    let lines = lines.map(|line| line.split_once(comment).map_or(line, |(own, _)| own).trim());
    let is_code = |line: &&str| !line.is_empty() && !line.starts_with('.') && !line.ends_with(':');
    let lines = lines.filter(is_code);
    match family {
        Family::Amdgpu => {
            let uncounted = [
                "s_wait",
                "s_nop",
                "s_delay_alu",
                "s_setpc",
                "s_set_pc",
                "s_endpgm",
            ];
            let counts = |line: &&str| !uncounted.iter().any(|start| line.starts_with(start));
            lines.filter(counts).count()
        }
        Family::Hexagon => {
            let mut is_open = false;
            let starts_packet = |line: &&str| {
                let starts = !is_open;
                is_open = (is_open || line.contains('{')) && !line.contains('}');
                starts
            };
            lines.filter(starts_packet).count()
        }
        Family::Nvptx => {
            let counts = |line: &&str| line.ends_with(';') && *line != "ret;";
            lines.filter(counts).count()
        }
    }
}
