//! Lists and columns in plain text.

/// `a, b and c`, each once.
pub fn join(items: &[impl AsRef<str>], conjunction: &str) -> String {
    match distinct(items.iter().map(AsRef::as_ref)).as_slice() {
        [] => String::new(),
        [only] => (*only).to_owned(),
        [first @ .., last] => format!("{} {conjunction} {last}", first.join(", ")),
    }
}

/// The same, with at most `most` of them.
pub fn join_some(items: &[impl AsRef<str>], most: usize) -> String {
    let items = distinct(items.iter().map(AsRef::as_ref));
    match items.len().checked_sub(most) {
        Some(rest @ 1..) => format!("{} and {rest} more", items[..most].join(", ")),
        _ => join(&items, "and"),
    }
}

pub fn distinct<T: Clone + Eq + std::hash::Hash>(items: impl IntoIterator<Item = T>) -> Vec<T> {
    let mut seen = rustc_hash::FxHashSet::default();
    let items = items.into_iter();
    items.filter(|item| seen.insert(item.clone())).collect()
}

pub fn shortened(text: &str, most: usize) -> String {
    match text.char_indices().nth(most) {
        Some((end, _)) => format!("{}...", &text[..end]),
        None => text.to_owned(),
    }
}
