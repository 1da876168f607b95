//! How many registers a function may take, from the size of its groups and the waves that it asks for.

use super::cpu::{Cpu, Generation};
use super::role::{Role, Stage};
use super::survey::Survey;
use crate::ir::{Function, Metadata, Module, Operand, Value};
use crate::target::Job;

const LARGEST_GROUP: u32 = 1024;
/// The waves of a group share this many SIMDs.
const SIMDS: u32 = 4;
const ADDRESSABLE_VECTORS: u32 = 256;
/// Arguments, results and the saved lanes need this many, whatever an attribute asks.
const FEWEST_VECTORS: u32 = 48;

/// The numbers of an attribute such as `"1,256"`.
pub fn numbers(function: &Function, key: &str) -> Vec<u32> {
    let words = function.attributes.text(key).unwrap_or_default().split(',');
    words.map_while(|word| word.trim().parse().ok()).collect()
}

pub fn metadata_number(module: &Module, node: &Metadata) -> Option<u64> {
    match module.resolve(node) {
        Metadata::Value(Operand {
            value: Value::Bits(bits),
            ..
        }) => u64::try_from(*bits).ok(),
        _ => None,
    }
}

/// The fields of a function's attachment, if it has one of this name.
pub fn attachment<'a>(module: &'a Module, function: &'a Function, name: &str) -> &'a [Metadata] {
    let found = function.metadata.iter().find(|(key, _)| key == name);
    match found.map(|(_, node)| module.resolve(node)) {
        Some(Metadata::Tuple(fields)) => fields,
        _ => &[],
    }
}

/// The three numbers of an attachment such as `reqd_work_group_size`.
pub fn dimensions(module: &Module, function: &Function, name: &str) -> Option<[u32; 3]> {
    let fields = attachment(module, function, name).iter();
    let numbers = fields.map(|field| u32::try_from(metadata_number(module, field)?).ok());
    numbers.collect::<Option<Vec<u32>>>()?.try_into().ok()
}

/// The most work-items that a group holds.
#[derive(Clone, Copy, Debug)]
pub struct GroupSize {
    pub total: u32,
    /// Along each axis.
    pub extents: [u32; 3],
}

impl GroupSize {
    pub fn of(module: &Module, function: &Function) -> Self {
        let total = match numbers(function, "amdgpu-flat-work-group-size")[..] {
            [least, most] if 1 <= least && least <= most && most <= LARGEST_GROUP => most,
            _ => LARGEST_GROUP,
        };
        let required = dimensions(module, function, "reqd_work_group_size");
        let extents = required.unwrap_or([total; 3]);
        Self {
            total,
            extents: extents.map(|extent| extent.clamp(1, LARGEST_GROUP)),
        }
    }
}

/// What the waves of one SIMD share.
struct Simd {
    vectors: u32,
    granule: u32,
    most_waves: u32,
}

impl Simd {
    fn new(job: Job, cpu: Cpu) -> Self {
        let setting = |name: &str| job.isa.setting(name).expect("each cpu describes its SIMD");
        Self {
            vectors: setting("simd-words") / cpu.lanes,
            granule: setting("granule-words") / cpu.lanes,
            most_waves: setting("simd-waves"),
        }
    }

    fn vectors_for(&self, waves: u32) -> u32 {
        (self.vectors / waves / self.granule * self.granule).min(ADDRESSABLE_VECTORS)
    }
}

pub struct Budget {
    pub vectors: u16,
    /// The rising counts of vector registers beyond which a SIMD holds fewer waves.
    pub steps: Vec<usize>,
}

impl Budget {
    pub fn new(job: Job, cpu: Cpu) -> Self {
        let simd = Simd::new(job, cpu);
        let is_graphics = Role::of(job.function)
            .stage()
            .is_some_and(|stage| stage != Stage::Compute);
        let group_waves = match is_graphics {
            true => 1,
            false => GroupSize::of(job.module, job.function)
                .total
                .div_ceil(cpu.lanes),
        };
        let asked = numbers(job.function, "amdgpu-waves-per-eu");
        let is_possible = |waves: &&u32| (1..=simd.most_waves).contains(waves);
        let fewest = asked.first().filter(is_possible).map_or(1, |&waves| waves);
        let fewest = fewest.max(group_waves.div_ceil(SIMDS));

        let local_bytes = Survey::of(job.target).local.size(job.id).max(1);
        let shared_bytes = local_capacity(job.isa.setting("group-bytes"), cpu);
        let by_memory = ((shared_bytes / local_bytes) * group_waves).div_ceil(SIMDS);
        let most = asked
            .get(1)
            .filter(is_possible)
            .map_or(simd.most_waves, |&waves| waves);
        let most = most.min(by_memory).max(fewest);

        let cap = numbers(job.function, "amdgpu-num-vgpr")
            .first()
            .copied()
            .filter(|&count| count > 0);
        let vectors = simd
            .vectors_for(fewest)
            .min(cap.unwrap_or(u32::MAX))
            .max(FEWEST_VECTORS);
        let step = |waves: u32| simd.vectors_for(waves).min(vectors) as usize;
        let mut steps: Vec<usize> = (fewest..=most).rev().map(step).collect();
        steps.dedup();
        Self {
            vectors: vectors as u16,
            steps,
        }
    }
}

/// The local memory of the SIMDs that a group may run on. On RDNA those are two compute units.
fn local_capacity(group_bytes: Option<u32>, cpu: Cpu) -> u32 {
    let group_bytes = group_bytes.expect("each cpu gives its local memory");
    match cpu.generation {
        Generation::Gfx9 | Generation::Gfx1250 => group_bytes,
        _ => 2 * group_bytes,
    }
}
