//! llc's spelling of the arguments comes in, and eopt's goes out.
//!
//! llc takes a long option after one dash, where clap would see a row of short ones. Its many other
//! flags are dropped where the code is right without them, and else refused by name.

use std::ffi::OsString;

use super::{Failure, Status};

/// eopt's own, which clap reads. `-objective` would otherwise name an output file.
const LONG_OPTIONS: &str = "relocation-model filetype mtriple march mcpu mattr nvptx-short-ptr \
    time-passes stats objective output help version";

/// They tune, check or annotate llc's own passes, or allow a rounding that nobody may count on.
const IDLE_SWITCHES: &str = "\
    addrsig asm-show-inst asm-verbose color data-sections disable-lsr disable-machine-licm \
    disable-simplify-libcalls disable-tail-calls disable-verify enable-approx-func-fp-math enable-misched \
    enable-new-pm enable-no-infs-fp-math enable-no-trapping-fp-math enable-post-misched \
    enable-unsafe-fp-math fast-isel fatal-warnings function-sections global-isel machine-sink-split \
    new-reg-bank-select no-integrated-as no-warn opaque-pointers optimize-regalloc preserve-as-comments \
    sink-insts-to-avoid-spills unique-section-names verify-each verify-machineinstrs \
    amdgpu-dpp-combine amdgpu-early-inline-all amdgpu-enable-delay-alu amdgpu-enable-global-sgpr-addr \
    amdgpu-enable-vopd amdgpu-function-calls amdgpu-internalize-symbols amdgpu-kernarg-preload \
    amdgpu-load-store-vectorizer amdgpu-mfma-vgpr-form amdgpu-scalarize-global-loads amdgpu-sdwa-peephole \
    amdgpu-spill-vgpr-to-agpr amdgpu-sroa amdgpu-use-amdgpu-trackers amdgpu-verify-hsa-metadata \
    disable-promote-alloca-to-lds disable-promote-alloca-to-vector disable-hsdr hexagon-autohvx \
    nvptx-approx-log2f32 nvptx-mad-wide-opt nvptx-prec-sqrtf32 nvptx-sched4reg";

/// The same, with a value.
const IDLE_OPTIONS: &str = "\
    align-loops debugger-tune dwarf-version exception-model global-isel-abort opt-bisect-limit regalloc \
    thread-model amdgpu-kernarg-preload-count amdgpu-promote-alloca-to-vector-limit amdgpu-sched-strategy";

/// Each with the values that ask for what eopt does anyway, and what eopt does.
const FIXED_OPTIONS: [(&str, &str, &str); 9] = [
    ("code-model", "small", "eopt has only the small code model"),
    (
        "float-abi",
        "default",
        "eopt keeps each target's usual calling convention",
    ),
    ("fp-contract", "on fast", FUSES),
    (
        "frame-pointer",
        "none",
        "eopt keeps a frame pointer only where the frame needs one",
    ),
    (
        "hexagon-small-data-threshold",
        "0",
        "eopt puts nothing in small data",
    ),
    ("nvptx-fma-level", "1 2", FUSES),
    (
        "nvptx-prec-divf32",
        "0 1 2",
        "a function's denormal mode holds for its divisions too",
    ),
    ("output-asm-variant", "0", "eopt writes one syntax"),
    ("x", "ir", "eopt reads only LLVM IR"),
];
const FUSES: &str =
    "eopt fuses llvm.fmuladd and what carries `contract`; give the front end -ffp-contract=off";

/// Names, and why they are refused.
const REFUSED: [(&str, &str); 7] = [
    (
        "run-pass passes start-after start-before stop-after stop-before print-after print-after-all \
         print-before print-before-all debug debug-only load load-pass-plugin",
        "eopt has none of LLVM's passes; `--emit STAGE` and `eopt explain` show its own work",
    ),
    (
        "split-dwarf-file split-dwarf-output",
        "eopt writes no debug information",
    ),
    (
        "stack-size-section basic-block-sections use-ctors",
        "eopt does not write these sections",
    ),
    (
        "emulated-tls enable-tlsdesc",
        "eopt has only the target's usual thread-local models",
    ),
    (
        "tailcallopt stackrealign target-abi",
        "it changes the calling convention",
    ),
    (
        "trap-unreachable",
        "eopt takes `unreachable` at its word; call llvm.trap before it",
    ),
    ("mhvx", "write -mattr=+hvxv68,+hvx-length128b"),
];

/// llc too only sets the attribute of this name, on the functions that lack it.
const PROMISES: &str = "enable-no-nans-fp-math enable-no-signed-zeros-fp-math";
const DENORMAL_OPTIONS: &str = "denormal-fp-math denormal-fp-math-f32";
const CODE_OBJECT: &str = "amdhsa-code-object-version";
const ATOMIC_STRATEGY: &str = "amdgpu-atomic-optimizer-strategy";

fn lists(list: &str, name: &str) -> bool {
    list.split_ascii_whitespace().any(|own| own == name)
}

/// The flags that are read here, for suggestions.
pub fn names() -> impl Iterator<Item = &'static str> {
    let lists = [
        IDLE_SWITCHES,
        IDLE_OPTIONS,
        PROMISES,
        DENORMAL_OPTIONS,
        CODE_OBJECT,
        ATOMIC_STRATEGY,
    ];
    let lists = lists.into_iter().chain(FIXED_OPTIONS.map(|row| row.0));
    lists.flat_map(str::split_ascii_whitespace)
}

/// The name and the value of `-name=value` or `--name=value`.
fn split(argument: &str) -> Option<(&str, Option<&str>)> {
    let flag = argument.strip_prefix("--").or(argument.strip_prefix('-'))?;
    let parts = flag.split_once('=');
    Some(parts.map_or((flag, None), |(name, value)| (name, Some(value))))
}

/// The arguments, with `-mcpu=x` and the like respelled as `--mcpu=x`.
pub fn with_two_dashes(arguments: impl Iterator<Item = OsString>) -> Vec<OsString> {
    let mut options_ended = false;
    let respell = |argument: OsString| {
        options_ended |= argument == "--";
        let text = argument
            .to_str()
            .filter(|text| !options_ended && !text.starts_with("--"));
        match text.filter(|text| split(text).is_some_and(|(name, _)| lists(LONG_OPTIONS, name))) {
            Some(text) => format!("-{text}").into(),
            None => argument,
        }
    };
    arguments.map(respell).collect()
}

/// The arguments, with llc's other flags dropped or put in eopt's terms.
pub fn translate(arguments: Vec<OsString>) -> Result<Vec<OsString>, Failure> {
    let mut translated = Vec::with_capacity(arguments.len());
    let mut rest = arguments.into_iter();
    while let Some(argument) = rest.next() {
        if argument == "--" {
            translated.extend([argument].into_iter().chain(rest));
            break;
        }
        let flag = argument.to_str().and_then(split);
        let is_own = |name: &str| {
            name.len() < 3 && name != "x" || name == "target" || lists(LONG_OPTIONS, name)
        };
        let Some((name, value)) = flag.filter(|(name, _)| !is_own(name)) else {
            translated.push(argument);
            continue;
        };
        let flag = Flag {
            name,
            value: value.map(str::to_owned),
        };
        match flag.in_own_terms(&mut rest)? {
            Some(words) => translated.extend(words.map(OsString::from)),
            None => translated.push(argument),
        }
    }
    Ok(translated)
}

struct Flag<'a> {
    name: &'a str,
    value: Option<String>,
}

impl Flag<'_> {
    /// None if llc's flags do not include it. Otherwise the argument, if any, that takes its place.
    fn in_own_terms(
        mut self,
        rest: &mut impl Iterator<Item = OsString>,
    ) -> Result<Option<Option<String>>, Failure> {
        let name = self.name;
        let is_on = !matches!(
            self.value.as_deref(),
            Some("0" | "false" | "False" | "FALSE")
        );
        if let Some((_, reason)) = REFUSED.iter().find(|(names, _)| lists(names, name)) {
            return if is_on {
                Err(self.refused(reason))
            } else {
                Ok(Some(None))
            };
        }
        if lists(IDLE_SWITCHES, name) {
            return Ok(Some(None));
        }
        if lists(PROMISES, name) {
            let key = name.trim_start_matches("enable-");
            return Ok(Some(Some(format!("--attribute={key}={is_on}"))));
        }
        if !names().any(|known| known == name) {
            return Ok(None);
        }
        self.value = self.value.or_else(|| rest.next()?.into_string().ok());
        let Some(value) = self.value.as_deref() else {
            return Err(Failure::new(
                Status::Usage,
                format!("-{name} needs a value"),
            ));
        };
        let allow = |values: &str, reason: &str| match lists(values, value) {
            true => Ok(()),
            false => Err(self
                .refused(reason)
                .with_help(format!("it takes: {values}"))),
        };
        let own = if lists(DENORMAL_OPTIONS, name) {
            allow("ieee preserve-sign dynamic", "eopt has no such mode")?;
            Some(format!("--attribute={name}={value},{value}"))
        } else if name == CODE_OBJECT {
            allow("4 5 6", "eopt does not write this version")?;
            Some(format!(
                "--module-flag=amdhsa_code_object_version={value}00"
            ))
        } else if name == ATOMIC_STRATEGY {
            allow("DPP Iterative None", "llc has no such strategy")?;
            (value == "None").then(|| "--float-atomics=exact".to_owned())
        } else {
            let fixed = FIXED_OPTIONS.iter().find(|row| row.0 == name);
            fixed.map_or(Ok(()), |(_, values, reason)| allow(values, reason))?;
            None
        };
        Ok(Some(own))
    }

    fn refused(&self, reason: &str) -> Failure {
        let value = self
            .value
            .as_ref()
            .map(|value| format!("={}", value.escape_debug()));
        let flag = format!("-{}{}", self.name, value.unwrap_or_default());
        Failure::new(Status::Usage, format!("llc's {flag} is refused: {reason}"))
    }
}
