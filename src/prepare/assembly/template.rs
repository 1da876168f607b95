//! The text of inline assembly, with its `$` escapes.

use crate::error::{Fault, Result, Span};
use crate::machine::AssemblyPiece;

/// `numbered` is what `$0`, `$1` and so on stand for. Of `$(a$|b$)`, the first is kept.
pub fn pieces(
    template: &str,
    numbered: &[AssemblyPiece],
    span: Span,
) -> Result<Vec<AssemblyPiece>> {
    let bad = |what: &str| Fault::malformed(span, format!("inline assembly has {what}"));
    let mut pieces = Vec::new();
    // Inside `$(...$)`, the number of the present variant.
    let mut variant: Option<usize> = None;
    let mut rest = template;
    while !rest.is_empty() {
        let is_kept = variant.is_none_or(|number| number == 0);
        let text = |text: &str| Some(AssemblyPiece::Text(text.to_owned()));
        let (piece, length) = match rest.as_bytes() {
            [b'$', b'$', ..] => (text("$"), 2),
            [b'$', b'|', ..] if variant.is_none() => (text("|"), 2),
            [b'$', b')', ..] if variant.is_none() => (text("}"), 2),
            [b'$', mark @ (b'(' | b'|' | b')'), ..] => {
                variant = (*mark != b')').then(|| variant.map_or(0, |number| number + 1));
                (None, 2)
            }
            [b'$', b'{', ..] => {
                let close = rest
                    .find('}')
                    .ok_or_else(|| bad("a `${` without its `}`"))?;
                let inside = &rest[2..close];
                let piece = match inside.split_once(':').unwrap_or((inside, "")) {
                    // The place in the source tells any two statements of a module apart.
                    ("", "uid") => text(&span.start.to_string()),
                    ("", "comment") => text("//"),
                    ("", "private") => text(".L"),
                    (number, modifier) => operand(numbered, number, modifier),
                };
                (
                    Some(piece.ok_or_else(|| bad("an unknown operand"))?),
                    close + 1,
                )
            }
            [b'$', after @ ..] => {
                let end = 1 + after
                    .iter()
                    .take_while(|byte| byte.is_ascii_digit())
                    .count();
                let piece = operand(numbered, &rest[1..end], "");
                (Some(piece.ok_or_else(|| bad("an unknown operand"))?), end)
            }
            _ => {
                let end = rest.find('$').unwrap_or(rest.len());
                (text(&rest[..end]), end)
            }
        };
        match (piece.filter(|_| is_kept), pieces.last_mut()) {
            (Some(AssemblyPiece::Text(more)), Some(AssemblyPiece::Text(last))) => {
                last.push_str(&more)
            }
            (piece, _) => pieces.extend(piece),
        }
        rest = &rest[length..];
    }
    Ok(pieces)
}

fn operand(numbered: &[AssemblyPiece], number: &str, modifier: &str) -> Option<AssemblyPiece> {
    let mut piece = numbered.get(number.parse::<usize>().ok()?)?.clone();
    if let AssemblyPiece::Result(_, own)
    | AssemblyPiece::Operand(_, own)
    | AssemblyPiece::Immediate(_, own) = &mut piece
        && !modifier.is_empty()
    {
        *own = modifier.to_owned();
    }
    Some(piece)
}
