//! Shows a mismatch, with each value as a number and as bits.

use super::launch::Launch;
use super::sample::Sample;
use super::subject::Subject;
use super::trial::{Behaviour, Mismatch};
use crate::error::Fault;
use crate::ir::Param;
use crate::isa::abi::Leaf;
use crate::meaning::interpret::Scalar;
use crate::meaning::{Ty, Word};
use crate::verify::counterexample::show;
use crate::verify::partial::Pattern;

const MOST_BYTES_SHOWN: usize = 64;

fn list(scalars: impl Iterator<Item = String>) -> String {
    scalars.collect::<Vec<_>>().join(", ")
}

fn show_pattern(ty: Ty, pattern: Pattern) -> String {
    match pattern.parts() {
        (bits, 0) => show(ty, bits),
        (bits, free) => format!("{} with freedom in the bits {free:#x}", show(ty, bits)),
    }
}

impl Subject<'_> {
    pub fn wrong(&self, lines: &[String]) -> Fault {
        let (name, cpu) = (&self.job.global.name, &self.job.target.cpu);
        let message = format!("the code for `{name}` on {cpu} does not refine its IR");
        Fault::malformed(self.job.global.span, message).with_help(lines.join("\n"))
    }

    fn arguments(&self, sample: &Sample) -> Vec<String> {
        let function = self.job.function;
        let params = function.params.iter().zip(&self.params);
        let argument = |((param, leaves), scalars): ((&Param, &Vec<Leaf>), &Vec<u64>)| {
            let scalars = leaves.iter().zip(scalars);
            let scalars = scalars.map(|(leaf, &bits)| show(leaf.ty, bits));
            format!("%{} = {}", function.locals[param.local].name, list(scalars))
        };
        params.zip(&sample.arguments).map(argument).collect()
    }

    /// Says which lane this is, and what the others had.
    fn company(&self, sample: &Sample, wave: &[Sample]) -> Vec<String> {
        let Some(Launch { lane, group, .. }) = sample.launch else {
            return Vec::new();
        };
        let mut lines = Vec::new();
        if self.routine().is_kernel() {
            let count = wave.len();
            lines.push(format!(
                "this is work-item {lane} of {count}, in group {group:?}"
            ));
        } else if wave.len() > 1 || !self.signature.implicit.is_empty() {
            lines.push(format!("this is lane {lane}"));
            for other in wave {
                let others = other.launch.map(|own| own.lane).filter(|&own| own != lane);
                let arguments = self.arguments(other).join("; ");
                lines.extend(others.map(|lane| format!("lane {lane} has {arguments}")));
            }
        }
        lines
    }

    pub fn report(&self, mismatch: &Mismatch) -> Fault {
        let Mismatch {
            sample,
            behaviour,
            expectation,
            wave,
        } = mismatch;
        let mut lines = self.arguments(sample);
        let seen: Vec<u64> = expectation
            .seen
            .iter()
            .copied()
            .take(MOST_BYTES_SHOWN)
            .collect();
        for run in seen.chunk_by(|before, after| before + 1 == *after) {
            let bytes = run
                .iter()
                .map(|&at| format!(" {:02x}", sample.byte(self.globals, at)));
            lines.push(format!(
                "memory from {:#x} holds{}",
                run[0],
                bytes.collect::<String>()
            ));
        }
        match behaviour {
            Behaviour::Astray(how) => lines.push(how.clone()),
            Behaviour::Returned { result, written } => {
                if !result.is_empty() {
                    lines.extend(self.results(result, &expectation.result));
                }
                if let Some((at, expected, given)) =
                    self.first_wrong_byte(sample, expectation, written)
                {
                    let byte = Ty::int(8);
                    lines.push(format!(
                        "the machine code leaves {} at {at:#x}",
                        show(byte, given.into())
                    ));
                    lines.push(format!("the IR leaves {}", show_pattern(byte, expected)));
                }
            }
        }
        lines.extend(self.company(sample, wave));
        self.wrong(&lines)
    }

    fn results(&self, given: &[Word], expected: &[Scalar<Pattern>]) -> [String; 2] {
        let given = self
            .result
            .iter()
            .zip(given)
            .map(|(leaf, word)| match word.width() {
                width if width == leaf.ty.bits() => show(leaf.ty, word.bits()),
                extended => show(Ty::int(extended), word.bits()),
            });
        let expected =
            self.result
                .iter()
                .zip(expected)
                .map(|(leaf, scalar)| match scalar.poison.covers(1) {
                    true => "poison".into(),
                    false => show_pattern(leaf.ty, scalar.bits),
                });
        [
            format!("the machine code may give {}", list(given)),
            format!("the IR gives {}", list(expected)),
        ]
    }
}
