//! Guesses what a mistyped name was meant to be.

use crate::error::Fault;
use crate::ir::Module;

/// The known name that the fewest edits make of `typed`, if few do. Of several, the likest.
fn nearest<'a>(typed: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let typed = typed.to_lowercase();
    let most_edits = typed.len().div_ceil(3).min(4);
    let rank = |name: &'a str| {
        let lower = name.to_lowercase();
        let is_near = lower.len().abs_diff(typed.len()) <= most_edits;
        let edits = is_near.then(|| strsim::osa_distance(&typed, &lower));
        let is_part =
            typed.len() > 2 && lower.contains(&typed) || typed.split(':').next() == Some(&lower);
        let edits = edits.filter(|&edits| edits <= most_edits);
        let edits = edits.or(is_part.then_some(most_edits))?;
        let unlikeness = ordered_float::OrderedFloat(-strsim::jaro_winkler(&typed, &lower));
        Some(((edits, unlikeness), name))
    };
    let best = known.into_iter().filter_map(rank).min_by_key(|it| it.0);
    best.map(|(_, name)| name)
}

/// The help of an error: a guess if there is one, and then `general`.
pub fn help<'a>(typed: &str, known: impl IntoIterator<Item = &'a str>, general: String) -> String {
    match nearest(typed, known) {
        Some(name) => format!("{}\n{general}", guess(name)),
        None => general,
    }
}

pub fn unknown_function(typed: &str, module: &Module) -> Fault {
    let defined = module
        .globals
        .values()
        .filter(|it| it.definition().is_some());
    let name = typed.strip_prefix('@').unwrap_or(typed);
    let fault = Fault::usage(format!(
        "the file defines no function `{}`",
        name.escape_debug()
    ));
    match nearest(name, defined.map(|global| global.name.as_str())) {
        Some(name) => fault.with_help(guess(name)),
        None => fault,
    }
}

fn guess(name: &str) -> String {
    format!("did you mean `{}`?", name.escape_debug())
}
