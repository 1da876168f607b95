//! Settles the target from the options and, where they are silent, from the module.

use super::{FAMILIES, Family, Survey};
use crate::error::{Fault, Result, Span};
use crate::ir::{DataLayout, Function, Global, Module};
use crate::isa::Features;
use crate::options::{FloatAtomics, Options};
use crate::suggest;

/// What the options say about the target.
#[derive(Clone, Debug, Default)]
pub struct Request {
    /// A family, an architecture or a cpu.
    pub name: Option<String>,
    pub triple: Option<String>,
    pub cpu: Option<String>,
    /// Each is `+name` or `-name`.
    pub features: Vec<String>,
    pub position_independent: bool,
}

pub struct Target {
    pub family: &'static Family,
    pub triple: String,
    pub cpu: String,
    /// The cpu's features, with the options applied.
    pub features: Features,
    pub layout: DataLayout,
    /// The code may be loaded at any address.
    pub position_independent: bool,
    /// With none, every atomic stays as it is written.
    pub atomics: Option<FloatAtomics>,
    pub survey: Survey,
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

impl From<&Options> for Request {
    fn from(options: &Options) -> Self {
        Self {
            name: options.target.clone(),
            triple: options.triple.clone(),
            cpu: options.cpu.clone(),
            features: options.features.clone(),
            position_independent: options.position_independent,
        }
    }
}

impl Request {
    /// The family that the options name, and the cpu if they name one.
    pub fn named(&self) -> Result<(Option<&'static Family>, Option<&str>)> {
        let unknown = |what: &str, name: &str| {
            let help = format!(
                "eopt compiles for {}, and takes a cpu of one as `--target`",
                family_names()
            );
            let families = FAMILIES.into_iter();
            let known: Vec<&str> = match what {
                "triple" => families.map(|family| family.default_triple).collect(),
                "cpu" => families.flat_map(Family::cpus).collect(),
                _ => {
                    let names = |it: &'static Family| it.cpus().chain([it.name, it.architecture]);
                    families.flat_map(names).collect()
                }
            };
            let help = suggest::help(name, known, help);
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

        let definitions = || {
            let globals = module.globals.values();
            globals.filter_map(|global| Some((global, &global.definition()?.attributes)))
        };
        let named_cpus = definitions().filter_map(|(global, attributes)| {
            let cpu = attributes.text("target-cpu")?;
            is_own(family_of_cpu(cpu)).then_some((global, cpu))
        });
        let cpu = match requested_cpu {
            Some(cpu) => cpu,
            None => agreed(named_cpus, "target-cpu", "--target")?.unwrap_or(family.default_cpu),
        };
        let library = family.library();
        let of_cpu = library.cpu(cpu).ok_or_else(|| {
            let known: Vec<&str> = family.cpus().collect();
            let help = format!("name one of these with --target: {}", known.join(", "));
            let help = suggest::help(cpu, known, help);
            Fault::usage(format!("eopt does not know the cpu `{cpu}`")).with_help(help)
        })?;

        let is_known = |word: &str| library.has_option(word.trim_start_matches(['+', '-']));
        let requested = || request.features.iter().map(String::as_str);
        if let Some(word) = requested().find(|word| !word.is_empty() && !is_known(word)) {
            let help = format!("{} has these: {}", family.name, library.options.join(", "));
            let name = word.trim_start_matches(['+', '-']);
            let number = &name[name.trim_end_matches(char::is_numeric).len()..];
            let known = Vec::from_iter(library.options.iter().map(|it| it.replace('*', number)));
            let known = known.iter().map(String::as_str).filter(|it| *it != name);
            let help = suggest::help(name, known, help);
            return Err(Fault::usage(format!("unknown feature `{word}`")).with_help(help));
        }
        let with_list = |list: &str| {
            let mut features = of_cpu.clone();
            // Front ends list every feature of the cpu, and most do not concern eopt.
            let words = list.split(',').chain(requested());
            for word in words.filter(|word| is_known(word)) {
                features.set(word.trim_start_matches(['+', '-']), !word.starts_with('-'));
            }
            features
        };
        let listed = definitions().filter_map(|(global, attributes)| {
            match (
                attributes.text("target-cpu"),
                attributes.text("target-features"),
            ) {
                (None, None) => None,
                (Some(own), _) if own != cpu => None,
                (_, list) => Some((global, with_list(list.unwrap_or_default()))),
            }
        });
        let mut features =
            agreed(listed, "target-features", "-mattr")?.unwrap_or_else(|| with_list(""));
        let triple = triple.map_or(family.default_triple, String::as_str);
        // A word of the triple, such as `musl`, is a feature where the target declares it.
        for word in triple.split('-').filter(|word| library.declared.has(word)) {
            features.set(word, true);
        }
        Ok(Self {
            family,
            triple: triple.to_owned(),
            cpu: cpu.to_owned(),
            features,
            layout: DataLayout::parse(
                family
                    .backend
                    .data_layout(module)
                    .unwrap_or(family.data_layout),
            )
            .expect("a built-in data layout parses"),
            position_independent: request.position_independent,
            atomics: None,
            survey: Box::new(()),
        })
    }

    /// As `-mattr` would write them, the features that are not as the cpu has them.
    pub fn switched_features(&self) -> Vec<String> {
        let library = self.family.library();
        let of_cpu = &library.cpu(&self.cpu).expect("a target's cpu is known");
        let mut words = Vec::new();
        for (sign, with, without) in [('+', &self.features, of_cpu), ('-', of_cpu, &self.features)]
        {
            let names = with
                .names()
                .filter(|name| library.has_option(name) && !without.has(name));
            words.extend(names.map(|name| format!("{sign}{name}")));
        }
        words
    }

    /// The cpu's features and the modes of the function whose name is at `span`.
    pub fn features_for(&self, function: &Function, span: Span) -> Result<Features> {
        let mut features = self.features.clone();
        let general = function.attributes.text("denormal-fp-math");
        let single = function.attributes.text("denormal-fp-math-f32").or(general);
        for (mode, formats) in [(single, "f32"), (general, "f16-f64")] {
            let mode = mode.unwrap_or("ieee");
            // Outputs may be flushed and inputs must be. The hardware's mode flushes both.
            let by = match mode.split_once(',').unwrap_or((mode, mode)) {
                (_, "positive-zero") => {
                    return Err(Fault::unsupported(
                        span,
                        "flushing subnormal operands to +0",
                    ));
                }
                ("preserve-sign", "preserve-sign")
                    if features.has(&format!("can-flush-{formats}")) =>
                {
                    "flush"
                }
                (_, "preserve-sign") => "soft-flush",
                _ => continue,
            };
            features.set(&format!("{by}-{formats}"), true);
        }
        self.family.backend.set_modes(function, &mut features);
        Ok(features)
    }
}

/// The one setting that all these functions ask for, since a file has only one target.
fn agreed<'a, T: PartialEq>(
    mut settings: impl Iterator<Item = (&'a Global, T)>,
    attribute: &str,
    option: &str,
) -> Result<Option<T>> {
    let Some((first, setting)) = settings.next() else {
        return Ok(None);
    };
    match settings.find(|(_, other)| *other != setting) {
        Some((other, _)) => {
            let construct = format!("a `{attribute}` that differs from that of {:?}", first.name);
            let help = format!("split the file, or settle the difference with {option}");
            Err(Fault::unsupported(other.span, construct).with_help(help))
        }
        None => Ok(Some(setting)),
    }
}
