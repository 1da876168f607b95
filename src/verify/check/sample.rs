//! One input of a function: its arguments, and what all of memory holds.

use std::collections::{BTreeMap, BTreeSet};

use quickcheck::Gen;

use super::globals::{self, Globals};
use super::launch::Launch;
use super::subject::Subject;
use crate::ir::{GlobalId, Param, Type, Value};
use crate::meaning::interpret::{Outside, Scalar, Settle};
use crate::meaning::{Domain, Ty, value_type};
use crate::verify::inputs::{self, Inputs, below, uniform};
use crate::verify::partial::{Partial, Pattern};

/// Pointer arguments lie this close together, so that they often overlap.
const POINTER_ALIGNMENT: u64 = 16;
const POINTER_CHOICES: usize = 4;
/// Those that must not overlap each get one of this many objects.
const OBJECT_COUNT: u64 = 100;
const OBJECT_SIZE: u64 = 0x10_0000;
/// Just below a carry into the high half of an address.
const WIDE_POINTERS: u64 = 0x7_ffff_ffc0;

#[derive(Clone, Default)]
pub struct Sample {
    /// The scalars of each parameter.
    pub arguments: Vec<Vec<u64>>,
    pub bytes: BTreeMap<u64, u8>,
    /// Variables hold their initialisers. Otherwise only constants do.
    pub is_first_call: bool,
    /// Decides every other byte, and the machine code's free choices.
    pub seed: u64,
    /// Its place in a wave, on a target that has them.
    pub launch: Option<Launch>,
}

impl Sample {
    /// Endless samples that lean on edges, on each other, and on the function's constants.
    pub fn draw(subject: &Subject) -> impl Iterator<Item = Self> {
        let operands = subject
            .operations()
            .flat_map(|operation| &operation.operands);
        let constants = operands.filter_map(|operand| {
            let operand = match &operand.value {
                Value::Splat(lane) => lane,
                _ => operand,
            };
            let Value::Bits(bits) = operand.value else {
                return None;
            };
            Some((
                value_type(&subject.job.target.layout, &operand.ty)?.bits(),
                bits as u64,
            ))
        });
        let inputs = Inputs::near(constants.collect());
        let mut random = Gen::from_size_and_seed(1, 1);
        let keeps_all_apart = subject.has_hidden_alias_promises();
        std::iter::repeat_with(move || {
            let mut earlier = Vec::new();
            let mut scalar = |param: &Param, ty: Ty| {
                let bits = match param.ty.scalar() {
                    Type::Ptr(_) if keeps_all_apart || param.attributes.has("noalias") => {
                        let object = 1 + earlier.len() as u64 % OBJECT_COUNT;
                        pointer(&mut random, ty.bits()) + object * OBJECT_SIZE
                    }
                    Type::Ptr(_) => pointer(&mut random, ty.bits()),
                    _ => inputs.draw(&mut random, ty, &earlier),
                };
                earlier.push(bits);
                bits
            };
            let params = subject.job.function.params.iter().zip(&subject.params);
            let arguments = params
                .map(|(param, leaves)| leaves.iter().map(|leaf| scalar(param, leaf.ty)).collect());
            Self {
                arguments: arguments.collect(),
                seed: uniform(&mut random),
                ..Self::default()
            }
        })
    }

    pub fn values<D: Domain>(&self, d: &mut D, subject: &Subject) -> Vec<Vec<D::Value>> {
        let params = self.arguments.iter().zip(&subject.params);
        let scalars = params.map(|(scalars, leaves)| {
            let typed = scalars.iter().zip(leaves);
            typed
                .map(|(&bits, leaf)| d.constant(leaf.ty.bits(), bits))
                .collect()
        });
        scalars.collect()
    }

    pub fn defined_values(&self, subject: &Subject) -> Vec<Vec<Scalar<Pattern>>> {
        let defined = |bits| Scalar::new(bits, Pattern::exact(1, 0));
        let params = self.values(&mut Partial::default(), subject).into_iter();
        (params.map(|scalars| scalars.into_iter().map(defined).collect())).collect()
    }

    pub fn lane(&self) -> u8 {
        self.launch.map_or(0, |launch| launch.lane)
    }

    /// The result of an intrinsic that tells the lane its place.
    pub fn intrinsic<D: Settle>(
        &self,
        d: &mut D,
        name: &str,
        args: &[Vec<Scalar<D::Value>>],
    ) -> Option<Vec<Scalar<D::Value>>> {
        let (mut numbers, mut poison) = (Vec::new(), d.constant(1, 0));
        // Only these have operands, and to settle an operand may be to make a choice.
        if !args.is_empty() && !name.starts_with("amdgcn.mbcnt") {
            return None;
        }
        for scalar in args.iter().flatten() {
            numbers.push(d.settle(scalar.bits));
            poison = d.or(poison, scalar.poison);
        }
        let (width, bits) = self.launch?.intrinsic(name, &numbers)?;
        Some(vec![Scalar::new(d.constant(width, bits), poison)])
    }

    pub fn byte(&self, globals: &Globals, address: u64) -> u8 {
        let initial = match self.is_first_call {
            true => globals.initial(address),
            false => globals.constant(address),
        };
        initial
            .or(self.bytes.get(&address).copied())
            .unwrap_or_else(|| {
                // Each word is an edge or a random value.
                let mut random = Gen::from_size_and_seed(1, self.seed ^ (address / 4));
                inputs::value(&mut random, Ty::I32).to_le_bytes()[address as usize % 4]
            })
    }
}

fn pointer(random: &mut Gen, width: u32) -> u64 {
    let first = if width > 32 {
        WIDE_POINTERS
    } else {
        globals::END
    };
    first + POINTER_ALIGNMENT * below(random, POINTER_CHOICES) as u64
}

/// A sample's memory during one run.
pub struct Memory<'a, V> {
    sample: &'a Sample,
    globals: &'a Globals,
    pub written: BTreeMap<u64, Scalar<V>>,
    /// The bytes that were read before they were written.
    pub seen: BTreeSet<u64>,
    /// An access left the variables while some are local. What it reaches then differs between the two sides.
    pub has_strayed: bool,
}

impl<'a, V> Memory<'a, V> {
    pub fn new(sample: &'a Sample, globals: &'a Globals) -> Self {
        Self {
            sample,
            globals,
            written: BTreeMap::new(),
            seen: BTreeSet::new(),
            has_strayed: false,
        }
    }

    fn note(&mut self, address: u64) {
        self.has_strayed |= self.globals.has_local_variables() && self.globals.is_stray(address);
    }
}

impl<D: Settle> Outside<D> for Memory<'_, D::Value> {
    fn address_of(&self, global: GlobalId) -> u64 {
        self.globals.address_of(global)
    }

    fn read(&mut self, d: &mut D, address: u64) -> Scalar<D::Value> {
        self.note(address);
        self.written.get(&address).copied().unwrap_or_else(|| {
            self.seen.insert(address);
            let byte = self.sample.byte(self.globals, address);
            let is_undefined = self.globals.is_local(address);
            Scalar::new(
                d.constant(8, byte.into()),
                d.constant(1, is_undefined.into()),
            )
        })
    }

    fn write(&mut self, _: &mut D, address: u64, byte: Scalar<D::Value>) -> bool {
        self.note(address);
        self.written.insert(address, byte);
        self.globals.constant(address).is_none()
    }

    fn intrinsic(
        &mut self,
        d: &mut D,
        name: &str,
        args: &[Vec<Scalar<D::Value>>],
    ) -> Option<Vec<Scalar<D::Value>>> {
        self.sample.intrinsic(d, name, args)
    }
}
