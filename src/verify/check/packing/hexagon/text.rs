//! Cuts a function's text into packets, and reads the parts of a word.

use rustc_hash::FxHashMap;

use super::START;

pub enum Item<'a> {
    Label(&'a str),
    /// Its words, and what follows its closing brace.
    Packet(Vec<&'a str>, &'a str),
    /// Text that was printed as it came, with the registers that its comments name.
    Verbatim {
        text: String,
        reads: &'a str,
        writes: &'a str,
    },
}

pub struct Text<'a> {
    pub items: Vec<Item<'a>>,
    /// The index of the item after each label.
    pub labels: FxHashMap<&'a str, usize>,
}

impl<'a> Text<'a> {
    pub fn new(text: &'a str) -> Self {
        let mut lines = text.lines().map(str::trim);
        // The first label is the function's name.
        lines.find(|line| line.ends_with(':'));
        let (mut items, mut words) = (Vec::new(), Vec::new());
        let mut labels = FxHashMap::from_iter([(START, 0)]);
        while let Some(line) = lines.next() {
            if let Some(reads) = line.strip_prefix("// verbatim, reads") {
                let (mut text, mut writes) = (String::new(), "");
                for line in lines.by_ref() {
                    if let Some(written) = line.strip_prefix("// end of verbatim, writes") {
                        writes = written;
                        break;
                    }
                    text.extend([line, "\n"]);
                }
                items.push(Item::Verbatim {
                    text,
                    reads,
                    writes,
                });
            } else if let Some(marks) = line.strip_prefix('}') {
                items.push(Item::Packet(std::mem::take(&mut words), marks));
            } else if let Some(label) = line.strip_suffix(':') {
                items.push(Item::Label(label));
                labels.insert(label, items.len());
            } else if line != "{" {
                words.push(line);
            }
        }
        Self { items, labels }
    }
}

pub fn number(immediate: &str) -> Option<i32> {
    let digits = immediate.strip_prefix('#')?.trim_start_matches('#');
    digits.parse::<i64>().ok().map(|number| number as i32)
}

/// The bits of the float that `sfmake(#field):sign` gives.
pub fn made_float(source: &str) -> Option<i32> {
    let (field, sign) = source.strip_prefix("sfmake(")?.split_once("):")?;
    let magnitude = ((127 - 6) << 23) + (number(field)? << 17);
    Some(magnitude | i32::from(sign == "neg") << 31)
}

/// The cells of `r7`, `r7:6`, `p1`, `v3:2` or `q0`, the lowest first.
pub fn cells(name: &str) -> Option<Vec<String>> {
    let (letter, numbers) = name
        .split_at_checked(1)
        .filter(|(letter, _)| matches!(*letter, "r" | "p" | "v" | "q"))?;
    let (high, low) = numbers.split_once(':').unwrap_or((numbers, numbers));
    let range = low.parse::<u8>().ok()?..=high.parse().ok()?;
    Some(range.map(|index| format!("{letter}{index}")).collect())
}

/// The test, whether it must hold, and the rest of the word.
pub fn split_condition(word: &str) -> (Option<(&str, bool)>, &str) {
    let parts = word
        .strip_prefix("if (")
        .and_then(|rest| rest.split_once(") "));
    match parts {
        Some((test, rest)) => (
            Some((test.trim_start_matches('!'), !test.starts_with('!'))),
            rest,
        ),
        None => (None, word),
    }
}

/// The name and the operands of `name(a,b)`, if they hold no parentheses.
pub fn split_operation(text: &str) -> Option<(&str, Vec<&str>)> {
    let (name, operands) = text.strip_suffix(')')?.split_once('(')?;
    (!operands.contains(['(', '"'])).then(|| (name, operands.split(',').collect()))
}

/// The name, the bytes and the address of `memw(r0+#4)` and its like.
pub fn split_access(text: &str) -> Option<(&str, i32, &str)> {
    let (name, address) = text.strip_suffix(')')?.split_once('(')?;
    let size = match name {
        "memb" | "memub" => 1,
        "memh" | "memuh" => 2,
        "memw" => 4,
        "memd" => 8,
        "vmem" | "vmemu" => 128,
        _ => return None,
    };
    Some((name, size, address))
}

/// Splits the text before a quoted symbol, a name or any other character ends.
pub fn split_token(text: &str) -> (&str, &str) {
    let is_part = |c: char| c.is_ascii_alphanumeric() || c == ':' || c == '_';
    let length = match text.strip_prefix('"') {
        Some(rest) => rest.find('"').map_or(text.len(), |end| end + 2),
        None => text.find(|c| !is_part(c)).unwrap_or(text.len()),
    };
    text.split_at(length.max(text.chars().next().map_or(0, char::len_utf8)))
}

/// Splits a word from the comment after it. A quoted symbol may hold anything.
pub fn split_comment(line: &str) -> (&str, &str) {
    match line.rsplit_once(" // ") {
        Some((word, comment)) if !comment.contains('"') => (word, comment),
        _ => (line, ""),
    }
}
