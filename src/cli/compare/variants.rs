//! The sets of options that are compared. The first is the baseline.

use clap::{Args, Parser};
use eopt::{ErrorKind, Meter, Objective, Options};

use super::super::target::TargetArguments;
use super::super::tuning::Tuning;
use super::super::{Failure, Status, llc};
use super::results::Metric;

#[derive(Args)]
#[command(next_help_heading = "Variants (each value is one, and is compared with the baseline)")]
pub struct Choices {
    /// speed, size or registers, with commas between
    #[arg(long, value_name = "OBJECTIVES", value_delimiter = ',')]
    objective: Vec<String>,
    /// 0 to 3, with commas between
    #[arg(short = 'O', value_name = "LEVELS", value_delimiter = ',')]
    level: Vec<String>,
    /// Budgets of rounds, with commas between
    #[arg(long, value_name = "N", value_delimiter = ',')]
    rounds: Vec<String>,
    /// Budgets of nodes for each one of a function, with commas between
    #[arg(long, value_name = "N", value_delimiter = ',')]
    growth: Vec<String>,
    /// A file that changes part of the cost model; may be repeated
    #[arg(long, value_name = "FILE")]
    cost_model: Vec<String>,
    /// A file of rules to use beside the built-in ones; may be repeated
    #[arg(long, value_name = "FILE")]
    rules: Vec<String>,
    /// Several of those options, or of the target's, in one quoted argument; may be repeated
    #[arg(long, value_name = "[NAME:] OPTIONS", allow_hyphen_values = true)]
    variant: Vec<String>,
    /// The options of the baseline, which every variant starts from
    #[arg(
        long,
        value_name = "OPTIONS",
        allow_hyphen_values = true,
        default_value = "",
        hide_default_value = true
    )]
    base: String,
}

/// What one variant may set.
#[derive(Parser)]
#[command(
    no_binary_name = true,
    args_override_self = true,
    disable_help_flag = true
)]
struct Settings {
    #[command(flatten)]
    tuning: Tuning,
    #[command(flatten)]
    target: TargetArguments,
}

pub struct Variant {
    pub name: String,
    /// Its options, and those of the baseline.
    pub words: Vec<String>,
    /// What its functions are ranked by.
    pub focus: Metric,
    pub meter: Meter,
}

fn split(options: &str) -> Result<Vec<String>, Failure> {
    shlex::split(options).ok_or_else(|| {
        Failure::new(
            Status::Usage,
            format!("a quote is left open in {options:?}"),
        )
    })
}

fn parse(name: &str, words: &[String]) -> Result<Settings, Failure> {
    Settings::try_parse_from(llc::with_two_dashes(words.iter().map(Into::into))).map_err(|error| {
        let report = error.to_string();
        let cause = report
            .split("\n\n")
            .next()
            .unwrap_or_default()
            .trim_start_matches("error: ");
        Failure::new(
            Status::Usage,
            format!("in the options of {name:?}: {}", cause.trim_end()),
        )
    })
}

impl Variant {
    fn new(
        name: String,
        words: Vec<String>,
        shared: &Options,
        by: Option<Metric>,
    ) -> Result<Self, Failure> {
        let Settings { tuning, target } = parse(&name, &words)?;
        let names_target =
            |own: &Options| own.target.is_some() || own.cpu.is_some() || own.triple.is_some();
        let mut options = target.into_options();
        if options.target.is_none() && options.cpu.is_none() {
            (options.target, options.cpu) = (shared.target.clone(), shared.cpu.clone());
        }
        options.triple = options.triple.or(shared.triple.clone());
        options
            .features
            .splice(..0, shared.features.iter().cloned());
        options.position_independent |= shared.position_independent;
        tuning.apply(&mut options)?;
        // A wrong target, cost file or rule is no fault of the corpus. Without a target, each file names its own.
        match eopt::costs(&options) {
            Err(error) if error.kind() != ErrorKind::Usage || names_target(&options) => {
                return Err(error.into());
            }
            _ => {}
        }
        let focus = match options.objective {
            Objective::Size => Metric::Size,
            Objective::Registers => Metric::Registers,
            _ => Metric::Cycles,
        };
        Ok(Self {
            name,
            words,
            focus: by.unwrap_or(focus),
            meter: Meter::new(options),
        })
    }
}

impl Choices {
    /// `shared` names the target.
    pub fn into_variants(
        self,
        shared: Options,
        by: Option<Metric>,
    ) -> Result<Vec<Variant>, Failure> {
        let base = split(&self.base)?;
        let after_base = |words: Vec<String>| [base.clone(), words].concat();
        let mut named = vec![("baseline".to_owned(), base.clone())];
        let usual = parse("--base", &base)?.tuning;
        let lists = [
            ("--objective=", "", self.objective),
            ("-O", "O", self.level),
            ("--rounds=", "rounds ", self.rounds),
            ("--growth=", "growth ", self.growth),
            ("--cost-model=", "", self.cost_model),
            ("--rules=", "", self.rules),
        ];
        for (option, label, values) in lists {
            for value in values {
                let (name, words) = (
                    format!("{label}{value}"),
                    after_base(vec![format!("{option}{value}")]),
                );
                // In `-O1,2,3`, the second is the baseline.
                match parse(&name, &words)?.tuning == usual {
                    true => named[0].0 = name,
                    false => named.push((name, words)),
                }
            }
        }
        for text in &self.variant {
            let labelled = text
                .split_once(':')
                .filter(|_| !text.trim_start().starts_with('-'));
            let (name, options) = labelled.unwrap_or((text, text));
            named.push((name.trim().to_owned(), after_base(split(options)?)));
        }
        let mut variants: Vec<Variant> = Vec::new();
        for (name, words) in named {
            if variants.iter().any(|other| other.name == name) {
                return Err(Failure::new(
                    Status::Usage,
                    format!("two variants are named {name:?}"),
                ));
            }
            variants.push(Variant::new(name, words, &shared, by)?);
        }
        Ok(variants)
    }
}
