//! The floating-point modes under which a rule can fire.

use crate::error::Result;
use crate::isa::{Features, Library, named_features};
use crate::meaning::Mode;
use crate::rules::Entry;

const MODE_FEATURES: [&str; 3] = ["quiets", "flush-f32", "flush-f16-f64"];
const MOST_FREE_FEATURES: usize = 12;

/// A library without cpus stands for any cpu at all. Otherwise each cpu keeps what it lists, and may
/// gain any option or declared feature, but flushes only what it can.
pub fn modes(library: &Library, entry: &Entry) -> Result<Vec<Mode>> {
    let conditions = entry.conditions()?;
    let mut named: Vec<&str> = conditions.iter().flat_map(named_features).collect();
    named.extend(MODE_FEATURES);
    named.sort_unstable();
    named.dedup();

    let any_cpu = library.cpus.is_empty();
    let mut starts: Vec<(Features, Vec<&str>)> = Vec::new();
    let bare = Features::default();
    let cpus = library.cpus.iter().map(|(_, cpu)| cpu);
    for cpu in cpus.chain(any_cpu.then_some(&bare)) {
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
            return Err(entry.source.fault("this entry reads too many features"));
        }
        for subset in 0..1u32 << free.len() {
            for (index, name) in free.iter().enumerate() {
                features.set(name, subset >> index & 1 == 1);
            }
            if !modes.contains(&features.mode()) && features.satisfy(entry)? {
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
