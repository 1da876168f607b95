//! Which version of PTX a file declares. Versions are in tenths: 78 is 7.8.

use std::sync::atomic::{AtomicU32, Ordering};

use crate::isa::Features;
use crate::target::Target;

/// The versions that brought an instruction which some cpu could be compiled without.
const MILESTONES: [u32; 4] = [65, 72, 80, 88];

fn highest(features: &Features, prefix: &str) -> Option<u32> {
    features
        .names()
        .filter_map(|name| name.strip_prefix(prefix)?.parse().ok())
        .max()
}

/// The version that `+ptxNN` asks for, or else the cpu's usual one, but never one that lacks the cpu.
pub fn of(features: &Features) -> u32 {
    let wanted = highest(features, "ptx").or(highest(features, "usual-ptx"));
    wanted
        .max(highest(features, "least-ptx"))
        .expect("each cpu names its least version")
}

pub fn hide_newer_instructions(features: &mut Features) {
    let version = of(features);
    for milestone in MILESTONES {
        features.set(&format!("before-ptx{milestone}"), version < milestone);
    }
}

/// The newest version that anything printed so far needs.
#[derive(Default)]
pub struct Needs(AtomicU32);

fn needs(target: &Target) -> &AtomicU32 {
    let needs: Option<&Needs> = target.survey.downcast_ref();
    &needs.expect("this target made the survey").0
}

pub fn require(target: &Target, version: u32) {
    needs(target).fetch_max(version, Ordering::Relaxed);
}

/// The file's version, once everything in it is printed.
pub fn declared(target: &Target) -> u32 {
    of(&target.features).max(needs(target).load(Ordering::Relaxed))
}
