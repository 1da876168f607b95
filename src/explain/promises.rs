//! Finds the flags and the attributes of parameters that would make a function cheaper.
//!
//! A promise is first made everywhere. If that helps, it is taken back wherever it is not needed.

use cranelift_entity::SecondaryMap;
use rustc_hash::{FxHashMap, FxHashSet};

use super::account::Setting;
use super::advice::{Advice, Adviser, LEAST_SAVING};
use super::names::spell_local;
use super::words::{distinct, join, join_some};
use crate::ir::{Attribute, Binary, Cast, Flags, Function, LocalId, Opcode, Operation, Type};
use crate::meaning::{class, mask};
use crate::target::Job;

/// Past this many places, advice names none.
const MOST_PLACES: usize = 12;

/// Costs are sums of `f32`s.
const ROUNDING: f64 = 1e-3;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Promise {
    Flag(Flags),
    /// A float parameter is in none of these classes of `llvm.is.fpclass`.
    Never(u16),
    NotNegative,
}

/// Each flag, and what holds of a value without it.
const FLAGS: [(Flags, &str); 9] = [
    (Flags::NNAN, "may be NaN"),
    (Flags::NSZ, "must keep the sign of a zero"),
    (Flags::CONTRACT, "must be rounded as written"),
    (Flags::NINF, "may be infinite"),
    (Flags::AFN, "must be accurate"),
    (Flags::ARCP, "must be a true quotient"),
    (Flags::REASSOC, "must be computed in the order written"),
    (Flags::NSW, "may overflow"),
    (Flags::NUW, "may wrap around"),
];

/// What `nofpclass` may rule out. A weaker promise comes before one that includes it.
const CLASSES: [u16; 7] = [
    class::SIGNALLING,
    class::NAN,
    class::NEGATIVE_ZERO,
    class::POSITIVE_ZERO,
    class::ZERO,
    class::INFINITY,
    class::SUBNORMAL,
];

type Site = (LocalId, Promise);

fn is_float(ty: &Type) -> bool {
    matches!(ty.scalar(), Type::Float(_))
}

fn results(function: &Function) -> impl Iterator<Item = (LocalId, &Operation)> {
    let instructions = function.blocks.values().flat_map(|it| &it.instructions);
    instructions.filter_map(|it| Some((it.result?, &it.operation)))
}

/// The flags that the IR's grammar lets an operation carry.
fn takes(operation: &Operation) -> Flags {
    match operation.opcode {
        Opcode::Binary(Binary::Add | Binary::Sub | Binary::Mul | Binary::Shl) => {
            Flags::NSW | Flags::NUW
        }
        Opcode::FCmp(_) | Opcode::Cast(Cast::FpExt | Cast::FpTrunc) => Flags::FAST,
        Opcode::Binary(_) | Opcode::FNeg | Opcode::Select | Opcode::Phi(_) | Opcode::Call(_)
            if is_float(&operation.ty) =>
        {
            Flags::FAST
        }
        _ => Flags::empty(),
    }
}

pub fn flags(adviser: &Adviser) -> Vec<Advice> {
    let sites = |flag: Flags| {
        let open = results(adviser.base.job.function)
            .filter(|(_, operation)| (takes(operation) - operation.flags).contains(flag));
        open.map(|(local, _)| (local, Promise::Flag(flag)))
            .collect()
    };
    let search = Search::new(adviser);
    let sets = search.sets(FLAGS.map(|(flag, _)| sites(flag)).to_vec());
    let advise = |set: &Vec<Site>| {
        let mut advice = search.advice(set)?;
        advice.reasons = search.lacking(set);
        Some(advice)
    };
    sets.iter().filter_map(advise).collect()
}

/// Only those that meet a guard are told. A promise that merely decides a test is no fold.
pub fn parameters(adviser: &Adviser) -> Vec<Advice> {
    let params = &adviser.base.job.function.params;
    let floats = CLASSES.map(|classes| {
        let floats = params.iter().filter(|param| is_float(&param.ty));
        Vec::from_iter(floats.map(|param| (param.local, Promise::Never(classes))))
    });
    let integers = params.iter().filter(|param| {
        matches!(param.ty, Type::Int(8..=64)) && param.attributes.range().is_none()
    });
    let integers = integers.map(|param| (param.local, Promise::NotNegative));
    let search = Search::new(adviser);
    let mut sets = search.sets(floats.to_vec());
    sets.extend(search.sets(vec![integers.collect()]));
    let mut found: Vec<Advice> = Vec::new();
    for advice in sets.iter().filter_map(|set| search.advice(set)) {
        let is_as_good = |known: &Advice| {
            known.fold() == advice.fold() && known.saving + ROUNDING > advice.saving
        };
        if !advice.reasons.is_empty() && !found.iter().any(is_as_good) {
            found.push(advice);
        }
    }
    found
}

struct Search<'s> {
    adviser: &'s Adviser<'s>,
    function: &'s Function,
    operations: FxHashMap<LocalId, &'s Operation>,
}

impl<'s> Search<'s> {
    fn new(adviser: &'s Adviser<'s>) -> Self {
        let function = adviser.base.job.function;
        Self {
            adviser,
            function,
            operations: results(function).collect(),
        }
    }

    fn with<T>(&self, sites: &[Site], read: impl FnOnce(Setting) -> T) -> T {
        let mut function = self.function.clone();
        let mut flags: SecondaryMap<LocalId, Flags> = SecondaryMap::new();
        for &(local, promise) in sites {
            if let Promise::Flag(flag) = promise {
                flags[local] |= flag;
            }
        }
        for block in function.blocks.values_mut() {
            for instruction in &mut block.instructions {
                let added = instruction.result.map(|result| flags[result]);
                instruction.operation.flags |= added.unwrap_or_default();
            }
        }
        for param in &mut function.params {
            if let Some((attribute, _)) = self.attribute(param.local, sites) {
                let attributes = [attribute, Attribute::Word("noundef".to_owned())];
                param.attributes.0.splice(..0, attributes);
            }
        }
        let job = Job {
            function: &function,
            ..self.adviser.base.job
        };
        read(Setting {
            job,
            ..self.adviser.base
        })
    }

    /// What the sites give a parameter, and its text.
    fn attribute(&self, local: LocalId, sites: &[Site]) -> Option<(Attribute, String)> {
        let param = self.function.params.iter().find(|it| it.local == local)?;
        let mut never = 0;
        for &(_, promise) in sites.iter().filter(|site| site.0 == local) {
            match (promise, &param.ty) {
                (Promise::Never(classes), _) => never |= u64::from(classes),
                (Promise::NotNegative, &Type::Int(width)) => {
                    let end = u128::from(mask(width - 1)) + 1;
                    let text = format!("range(i{width} 0, -{end})");
                    return Some((Attribute::Range(0, end), text));
                }
                _ => {}
            }
        }
        (never != 0).then(|| {
            never |= param.attributes.number("nofpclass").unwrap_or(0);
            let text = format!("nofpclass({})", crate::ir::float_classes(never));
            (Attribute::Number("nofpclass".to_owned(), never), text)
        })
    }

    fn saving(&self, sites: &[Site]) -> Option<f64> {
        (!sites.is_empty() && self.adviser.can_try(1))
            .then(|| self.with(sites, |changed| self.adviser.saving(changed)))?
    }

    /// The sets of sites that help: of each kind alone, and then of the kinds together.
    fn sets(&self, kinds: Vec<Vec<Site>>) -> Vec<Vec<Site>> {
        let all = kinds.concat();
        let Some(most) = self.saving(&all) else {
            return Vec::new();
        };
        let savings: Vec<Option<f64>> = kinds.iter().map(|kind| self.saving(kind)).collect();
        let mut sets: Vec<Vec<Site>> = Vec::new();
        for (kind, saving) in kinds.into_iter().zip(savings) {
            sets.extend(
                saving
                    .into_iter()
                    .flat_map(|it| self.narrow(kind.clone(), it)),
            );
        }
        let told: FxHashSet<Site> = sets.iter().flatten().copied().collect();
        let untold = most - self.saving(&sets.concat()).unwrap_or(0.0);
        if untold >= LEAST_SAVING && self.adviser.can_try(1) {
            let rest = Vec::from_iter(all.iter().copied().filter(|site| !told.contains(site)));
            sets.extend(match self.saving(&rest) {
                Some(saving) if saving + LEAST_SAVING > untold => self.narrow(rest, saving),
                _ => self.narrow(all.clone(), most),
            });
        }
        // Advice that names no places is about all of them.
        let widened = |set: Vec<Site>| match distinct(set.iter().map(|site| site.0)).len() {
            ..=MOST_PLACES => set,
            _ => {
                let promises = distinct(set.iter().map(|site| site.1));
                Vec::from_iter(
                    all.iter()
                        .copied()
                        .filter(|site| promises.contains(&site.1)),
                )
            }
        };
        distinct(sets.into_iter().map(widened))
    }

    /// Drops the sites that the saving does not need, and splits the rest into what works apart.
    fn narrow(&self, mut sites: Vec<Site>, saving: f64) -> Vec<Vec<Site>> {
        let mut size = sites.len();
        while size > 1 && self.adviser.can_try(2) {
            size = size.div_ceil(2);
            // The last go first, since those are the stronger promises.
            let mut end = sites.len();
            while end > 0 && self.adviser.can_try(1) {
                let start = end.saturating_sub(size);
                let rest = [&sites[..start], &sites[end..]].concat();
                if self.saving(&rest).is_some_and(|it| it + ROUNDING > saving) {
                    sites = rest;
                }
                end = start;
            }
        }
        if !self.adviser.can_try(1) {
            return vec![sites];
        }
        let groups = self.connected(&sites);
        let apart: Option<f64> = groups.iter().map(|group| self.saving(group)).sum();
        match apart {
            Some(apart) if apart + LEAST_SAVING > saving => groups,
            _ => vec![sites],
        }
    }

    /// The sites in groups whose instructions use each other. The parameters are one group.
    fn connected(&self, sites: &[Site]) -> Vec<Vec<Site>> {
        let mut groups: Vec<Vec<Site>> = Vec::new();
        let uses = |user: LocalId, used: LocalId| {
            let is_parameter = !self.operations.contains_key(&user);
            is_parameter || user == used || self.operands(user).any(|operand| operand == used)
        };
        for &site in sites {
            let touches = |other: &Site| uses(site.0, other.0) || uses(other.0, site.0);
            let near = groups.extract_if(.., |group| group.iter().any(touches));
            let joined = near.flatten().chain([site]).collect();
            groups.push(joined);
        }
        groups
    }

    fn operands(&self, local: LocalId) -> impl Iterator<Item = LocalId> {
        let operands = self.operations.get(&local).map(|it| &it.operands);
        operands.into_iter().flatten().filter_map(|it| it.local())
    }

    fn advice(&self, sites: &[Site]) -> Option<Advice> {
        let mut advice = self.with(sites, |changed| self.adviser.compare(changed))?;
        if advice.saving < LEAST_SAVING {
            return None;
        }
        let mut by_text: Vec<(String, Vec<String>)> = Vec::new();
        for local in distinct(sites.iter().map(|site| site.0)) {
            let flags = sites.iter().filter_map(|&site| match site {
                (own, Promise::Flag(flag)) if own == local => flag.iter_names().next(),
                _ => None,
            });
            let text = match self.attribute(local, sites) {
                Some((_, text)) => format!("noundef {text}"),
                None => Vec::from_iter(flags.map(|(name, _)| name.to_lowercase())).join(" "),
            };
            let name = spell_local(self.function, local);
            match by_text.iter_mut().find(|(known, _)| *known == text) {
                Some((_, names)) => names.push(name),
                None => by_text.push((text, vec![name])),
            }
        }
        let part = |(text, names): &(String, Vec<String>)| match names.len() {
            ..=MOST_PLACES => format!("`{text}` on {}", join(names, "and")),
            _ => format!("`{text}` wherever it fits"),
        };
        advice.remedy = Some(Vec::from_iter(by_text.iter().map(part)).join(", with "));
        Some(advice)
    }

    /// What is not known for want of these flags.
    fn lacking(&self, sites: &[Site]) -> Vec<String> {
        let reason = |(flag, words): (Flags, &str)| {
            let flagged = sites.iter().filter(|site| site.1 == Promise::Flag(flag));
            let flagged: Vec<LocalId> = flagged.map(|site| site.0).collect();
            let excluded = match flag {
                Flags::NNAN => class::NAN,
                Flags::NINF => class::INFINITY,
                _ => 0,
            };
            let classes = &self.adviser.account.float_classes;
            let is_source = |local: &LocalId| {
                !flagged.contains(local) && classes.get(local).is_some_and(|it| it & excluded != 0)
            };
            let operands = flagged.iter().flat_map(|&local| self.operands(local));
            let sources: Vec<LocalId> = operands.filter(is_source).collect();
            let subjects = if sources.is_empty() { flagged } else { sources };
            let names = subjects.iter().map(|&it| spell_local(self.function, it));
            let names: Vec<String> = names.collect();
            (!names.is_empty()).then(|| format!("{} {words}", join_some(&names, 4)))
        };
        FLAGS.into_iter().filter_map(reason).collect()
    }
}
