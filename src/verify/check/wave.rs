//! Makes the samples of one wave's lanes.

use quickcheck::Gen;

use super::launch::Launch;
use super::sample::Sample;
use super::state::WaveShape;
use super::subject::Subject;
use crate::error::{Fault, Result};
use crate::ir::{Metadata, Type, Value};
use crate::verify::inputs::below;

/// How many lanes enter, in turn. Few lanes show most faults, and cost least.
const LANE_COUNTS: [usize; 8] = [1, 3, 2, 4, 3, 6, 2, 4];
/// One wave of a kernel in this many is full.
const FULL_WAVE_PERIOD: usize = 16;
/// The pointer arguments of two lanes lie this far apart, so that the lanes do not race.
const POINTER_STRIDE: u64 = 0x1_0000;

impl Subject<'_> {
    /// Endless calls. Each has one sample for each lane that enters, in the order of the lanes.
    pub fn draw_calls(&self) -> impl Iterator<Item = Vec<Sample>> {
        let mut samples = Sample::draw(self);
        let mut random = Gen::from_size_and_seed(1, 2);
        (0..).map(move |turn| {
            let Some(shape) = self.wave_shape() else {
                return samples.by_ref().take(1).collect();
            };
            let lanes = self.lanes(shape, turn, &mut random);
            let mut call: Vec<Sample> = samples.by_ref().take(lanes.len()).collect();
            self.share_arguments(&mut call);
            self.launch(&mut call, &lanes, shape);
            call
        })
    }

    /// A kernel starts with its first lanes, and a function may be called with any.
    fn lanes(&self, shape: WaveShape, turn: usize, random: &mut Gen) -> Vec<u8> {
        let count = LANE_COUNTS[turn % LANE_COUNTS.len()];
        if self.routine().is_kernel() {
            let count = match turn % FULL_WAVE_PERIOD {
                1 => usize::MAX,
                _ => count,
            };
            return (0..self.most_lanes(shape)).take(count).collect();
        }
        let lane = |_| below(random, shape.size.into()) as u8;
        let mut lanes: Vec<u8> = (0..count).map(lane).collect();
        lanes.sort_unstable();
        lanes.dedup();
        lanes
    }

    /// Makes the samples the first lanes of a wave. Without waves, each is a call of its own.
    pub fn given_calls(&self, mut samples: Vec<Sample>) -> Result<Vec<Vec<Sample>>> {
        let Some(shape) = self.wave_shape() else {
            return Ok(samples.into_iter().map(|sample| vec![sample]).collect());
        };
        let lanes: Vec<u8> = (0..self.most_lanes(shape)).collect();
        if samples.len() > lanes.len() {
            return Err(Fault::usage(format!(
                "a wave has only {} lanes here",
                lanes.len()
            )));
        }
        for (index, first) in samples[0].arguments.iter().enumerate() {
            let differs = |sample: &Sample| sample.arguments[index] != *first;
            if self.is_uniform(index) && samples.iter().any(differs) {
                let message = format!("argument {} must be the same in every lane", index + 1);
                return Err(Fault::usage(message));
            }
        }
        self.launch(&mut samples, &lanes, shape);
        Ok(vec![samples])
    }

    fn most_lanes(&self, shape: WaveShape) -> u8 {
        let sizes = self
            .job
            .function
            .attributes
            .text("amdgpu-flat-work-group-size");
        let most = sizes.and_then(|sizes| sizes.split_once(',')?.1.trim().parse().ok());
        let most = self.required_size().map(|[x, ..]| x).or(most);
        most.unwrap_or(u64::MAX).clamp(1, shape.size.into()) as u8
    }

    fn required_size(&self) -> Option<[u64; 3]> {
        let (module, mut attachments) = (self.job.module, self.job.function.metadata.iter());
        let (_, node) = attachments.find(|(name, _)| name == "reqd_work_group_size")?;
        let Metadata::Tuple(fields) = module.resolve(node) else {
            return None;
        };
        let number = |field: &Metadata| match module.resolve(field) {
            Metadata::Value(operand) => match operand.value {
                Value::Bits(bits) => Some(bits as u64),
                _ => None,
            },
            _ => None,
        };
        let sizes: Vec<u64> = fields.iter().map(number).collect::<Option<_>>()?;
        sizes.try_into().ok()
    }

    /// Whether the convention needs every lane to have the same value of this parameter.
    fn is_uniform(&self, param: usize) -> bool {
        let banks = &self.job.isa.library.banks;
        self.signature.params[param].iter().any(|slot| slot.uniform)
            || (self.signature.result.iter()).any(|slot| banks[slot.bank].uniform)
    }

    fn share_arguments(&self, call: &mut [Sample]) {
        let (first, others) = call.split_first_mut().expect("a call has a lane");
        for (count, sample) in (1..).zip(others) {
            sample.seed = first.seed;
            for (index, param) in self.job.function.params.iter().enumerate() {
                let scalars = &mut sample.arguments[index];
                if self.is_uniform(index) {
                    scalars.clone_from(&first.arguments[index]);
                } else if matches!(param.ty.scalar(), Type::Ptr(_)) {
                    (scalars.iter_mut()).for_each(|bits| *bits += count * POINTER_STRIDE);
                }
            }
        }
    }

    fn launch(&self, call: &mut [Sample], lanes: &[u8], shape: WaveShape) {
        let launch = Launch::new(self, shape.size, call[0].seed);
        let size = [self.most_lanes(shape).into(), 1, 1];
        let bytes = match self.signature.implicit.is_empty() {
            true => Default::default(),
            false => launch.bytes(self.required_size().unwrap_or(size)),
        };
        for (sample, &lane) in call.iter_mut().zip(lanes) {
            sample.launch = Some(Launch { lane, ..launch });
            sample.bytes.extend(&bytes);
        }
    }
}
