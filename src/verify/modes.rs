//! The floating-point modes under which a rule can fire.

use crate::error::{Fault, Result, Span};
use crate::isa::{Features, Library};
use crate::meaning::Mode;
use crate::rules::Condition;

const MODE_FEATURES: [&str; 3] = ["quiets", "flush-f32", "flush-f16-f64"];
const MOST_FREE_FEATURES: usize = 12;

/// A library without cpus stands for any cpu at all. Otherwise each cpu keeps what it lists, and may
/// gain any option or declared feature, but flushes only what it can.
pub fn modes(
    library: &Library,
    cpus: &[Features],
    condition: &Condition,
    span: Span,
) -> Result<Vec<Mode>> {
    let mut named: Vec<&str> = condition.features();
    named.extend(MODE_FEATURES);
    named.sort_unstable();
    named.dedup();

    let any_cpu = cpus.is_empty();
    let mut starts: Vec<(Features, Vec<&str>)> = Vec::new();
    let bare = Features::default();
    for cpu in cpus.iter().chain(any_cpu.then_some(&bare)) {
        let may_gain = |name: &str| match name.starts_with("flush-") {
            true => any_cpu || cpu.has(&format!("can-{name}")),
            false => library.declared.has(name) && !cpu.has(name) || library.has_option(name),
        };
        let mut listed = Features::default();
        for name in &named {
            listed.set(name, cpu.has(name));
        }
        let free = named.iter().copied().filter(|name| may_gain(name));
        starts.push((listed, free.collect()));
    }
    starts.sort();
    starts.dedup();

    let mut modes = Vec::new();
    for (mut features, free) in starts {
        if free.len() > MOST_FREE_FEATURES {
            return Err(Fault::malformed(span, "this entry reads too many features"));
        }
        for subset in 0..1u32 << free.len() {
            for (index, name) in free.iter().enumerate() {
                features.set(name, subset >> index & 1 == 1);
            }
            if !modes.contains(&features.mode()) && features.satisfy(condition) {
                modes.push(features.mode());
            }
        }
    }
    Ok(modes)
}

/// The mode as a condition would say it.
pub fn describe(mode: Mode) -> String {
    let states = [mode.quiets, mode.flush_f32, mode.flush_f16_f64];
    let word = |(name, on): (&str, bool)| match on {
        true => name.to_owned(),
        false => format!("(not {name})"),
    };
    let words: Vec<String> = MODE_FEATURES.into_iter().zip(states).map(word).collect();
    words.join(" ")
}
