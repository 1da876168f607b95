//! Settles the target from the options and, where they are silent, from the module.

use super::{FAMILIES, Family};
use crate::error::{Fault, Result};
use crate::ir::{Attributes, DataLayout, Function, Global, Module};
use crate::isa::Features;

/// What the options say about the target.
#[derive(Clone, Debug, Default)]
pub struct Request {
    /// A family, an architecture or a cpu.
    pub name: Option<String>,
    pub triple: Option<String>,
    pub cpu: Option<String>,
    /// Each is `+name` or `-name`.
    pub features: Vec<String>,
}

pub struct Target {
    pub family: &'static Family,
    pub triple: String,
    pub cpu: String,
    /// The cpu's features, with the options applied.
    pub features: Features,
    pub layout: DataLayout,
}

fn family_names() -> String {
    FAMILIES.map(|family| family.name).join(", ")
}

fn family_of_triple(triple: &str) -> Option<&'static Family> {
    FAMILIES
        .into_iter()
        .find(|family| triple.split('-').next() == Some(family.architecture))
}

fn family_of_cpu(cpu: &str) -> Option<&'static Family> {
    FAMILIES
        .into_iter()
        .find(|family| cpu.starts_with(family.cpu_prefix))
}

impl Request {
    /// The family that the options name, and the cpu if they name one.
    fn named(&self) -> Result<(Option<&'static Family>, Option<&str>)> {
        let unknown = |what: &str, name: &str| {
            let help = format!(
                "eopt compiles for {}, and takes a cpu of one as `--target`",
                family_names()
            );
            Fault::usage(format!("unknown {what} `{name}`")).with_help(help)
        };
        let (mut families, mut cpus): (Vec<&'static Family>, Vec<&str>) = (Vec::new(), Vec::new());
        if let Some(name) = &self.name {
            match FAMILIES
                .into_iter()
                .find(|family| family.name == name || family.architecture == name)
            {
                Some(family) => families.push(family),
                None if family_of_cpu(name).is_some() => cpus.push(name),
                None => return Err(unknown("target", name)),
            }
        }
        if let Some(triple) = &self.triple {
            families.push(family_of_triple(triple).ok_or_else(|| unknown("triple", triple))?);
        }
        cpus.extend(self.cpu.as_deref());
        for cpu in &cpus {
            families.push(family_of_cpu(cpu).ok_or_else(|| unknown("cpu", cpu))?);
        }
        let names: Vec<&str> = families.iter().map(|family| family.name).collect();
        match [names, cpus.clone()]
            .iter()
            .flat_map(|list| list.windows(2))
            .find(|pair| pair[0] != pair[1])
        {
            Some(pair) => Err(Fault::usage(format!(
                "the options name both {} and {}",
                pair[0], pair[1]
            ))),
            None => Ok((families.first().copied(), cpus.first().copied())),
        }
    }
}

impl Target {
    pub fn new(request: &Request, module: &Module) -> Result<Self> {
        let help = format!("name one with --target: {}", family_names());
        let (family, requested_cpu) = request.named()?;
        let family = match (family, &module.triple) {
            (Some(family), _) => family,
            (None, Some((triple, span))) => family_of_triple(triple).ok_or_else(|| {
                Fault::unsupported(*span, format!("the target `{triple}`")).with_help(help)
            })?,
            (None, None) => {
                return Err(
                    Fault::usage("neither the file nor the options name a target").with_help(help),
                );
            }
        };
        let is_own = |other: Option<&Family>| other.is_some_and(|other| other.name == family.name);
        let file_triple = module.triple.as_ref().map(|(triple, _)| triple);
        let triple = request
            .triple
            .as_ref()
            .or(file_triple.filter(|triple| is_own(family_of_triple(triple))));

        let no_attributes = Attributes::default();
        let first = module.globals.values().find_map(Global::definition);
        let attributes = first.map_or(&no_attributes, |function| &function.attributes);
        let file_cpu = attributes.text("target-cpu");
        let cpu = requested_cpu
            .or(file_cpu.filter(|cpu| is_own(family_of_cpu(cpu))))
            .unwrap_or(family.default_cpu);
        let library = family.library();
        let mut features = library.cpu(cpu).cloned().ok_or_else(|| {
            let known: Vec<&str> = library.cpus.iter().map(|(name, _)| &**name).collect();
            let help = format!("name one of these with --target: {}", known.join(", "));
            Fault::usage(format!("eopt does not know the cpu `{cpu}`")).with_help(help)
        })?;

        let mut switch = |word: &str| -> bool {
            let name = word.trim_start_matches(['+', '-']);
            let numbered = name.trim_end_matches(char::is_numeric).to_owned() + "*";
            let known = library
                .options
                .iter()
                .any(|option| &**option == name || **option == *numbered);
            if known {
                features.set(name, !word.starts_with('-'));
            }
            known
        };
        // Front ends list every feature of the cpu here, and most do not concern eopt.
        if let Some(list) = attributes
            .text("target-features")
            .filter(|_| file_cpu.is_none_or(|own| own == cpu))
        {
            list.split(',').for_each(|word| _ = switch(word));
        }
        if let Some(word) = request
            .features
            .iter()
            .find(|word| !word.is_empty() && !switch(word))
        {
            let help = format!("{} has these: {}", family.name, library.options.join(", "));
            return Err(Fault::usage(format!("unknown feature `{word}`")).with_help(help));
        }
        Ok(Self {
            family,
            triple: triple
                .map_or(family.default_triple, String::as_str)
                .to_owned(),
            cpu: cpu.to_owned(),
            features,
            layout: DataLayout::parse(family.data_layout).expect("a built-in data layout parses"),
        })
    }

    /// The cpu's features and the function's modes.
    pub fn features_for(&self, function: &Function) -> Features {
        let mut features = self.features.clone();
        let general = function.attributes.text("denormal-fp-math");
        let single = function.attributes.text("denormal-fp-math-f32").or(general);
        for (mode, formats) in [(single, "f32"), (general, "f16-f64")] {
            // Outputs may be flushed and inputs must be, so the mode for inputs decides.
            if matches!(
                mode.and_then(|mode| mode.rsplit(',').next()),
                Some("preserve-sign" | "positive-zero")
            ) {
                let by = if features.has(&format!("can-flush-{formats}")) {
                    "flush"
                } else {
                    "soft-flush"
                };
                features.set(&format!("{by}-{formats}"), true);
            }
        }
        self.family.backend.set_modes(function, &mut features);
        features
    }
}
