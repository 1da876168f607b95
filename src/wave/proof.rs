//! Shows that a sequence combines each active lane's operand where it should, whichever lanes are active.
//!
//! A register of a lane stands for a set of lanes: it combines the operands of those that are active.
//! The sets never depend on which lanes those are, so following them once covers every mask.

use crate::isa::{Abilities, Move, REGISTERS, Sequence, Step};
use crate::meaning::mask;

type Outcome<T> = Result<T, String>;

/// For each lane, its set. None is a register that holds anything.
type Register = Vec<Option<u64>>;

struct Wave<'a> {
    sequence: &'a Sequence,
    is_idempotent: bool,
    registers: Vec<Register>,
}

/// Gives what is wrong, if the sequence or any of its forms in instructions is.
pub fn prove(sequence: &Sequence) -> Outcome<()> {
    follow(sequence, false)?;
    for cases in (0..8).filter(|_| sequence.is_whole_wave) {
        let abilities = Abilities {
            fuses: cases & 1 != 0,
            identity_is_zero: cases & 2 != 0,
            is_idempotent: cases & 4 != 0,
        };
        follow(
            &sequence.in_instructions(abilities),
            abilities.is_idempotent,
        )?;
    }
    Ok(())
}

fn follow(sequence: &Sequence, is_idempotent: bool) -> Outcome<()> {
    let lanes = sequence.lanes;
    let mut registers = vec![vec![None; lanes as usize]; REGISTERS.len()];
    registers[0] = (0..lanes).map(|lane| Some(1 << lane)).collect();
    let mut wave = Wave {
        sequence,
        is_idempotent,
        registers,
    };
    for (number, step) in (1..).zip(&sequence.steps) {
        wave.step(step)
            .map_err(|why| format!("in step {number}, {why}"))?;
    }
    for (register, own) in [(sequence.before, 0), (sequence.through, 1)] {
        for (register, lane) in register
            .into_iter()
            .flat_map(|it| (0..lanes).map(move |lane| (it, lane)))
        {
            let (held, wanted) = (wave.held(register, lane)?, mask(lane + own));
            if held != wanted {
                return Err(format!(
                    "lane {lane} ends with the lanes {held:#x}, not {wanted:#x}"
                ));
            }
        }
    }
    let total = sequence
        .total
        .iter()
        .try_fold(0, |so_far, &(register, lane)| {
            let part = match lane {
                Some(lane) if sequence.is_whole_wave => wave.held(register, lane)?,
                Some(lane) => return Err(format!("lane {lane} may be inactive")),
                None => wave.read(register, mask(lanes))?,
            };
            wave.union(so_far, part)
        })?;
    match total == mask(lanes) {
        true => Ok(()),
        false => Err(format!("the total has only the lanes {total:#x}")),
    }
}

impl Wave<'_> {
    fn held(&self, register: usize, lane: u32) -> Outcome<u64> {
        let set = self.registers[register]
            .get(lane as usize)
            .copied()
            .flatten();
        set.ok_or_else(|| format!("lane {lane} has nothing in `{}`", REGISTERS[register]))
    }

    fn union(&self, a: u64, b: u64) -> Outcome<u64> {
        match a & b {
            twice if twice != 0 && !self.is_idempotent => {
                Err(format!("the lanes {twice:#x} count twice"))
            }
            _ => Ok(a | b),
        }
    }

    /// What the register of the last active lane among `sources` stands for.
    fn read(&self, register: usize, sources: u64) -> Outcome<u64> {
        if self.sequence.is_whole_wave {
            return match sources.is_power_of_two() {
                true => self.held(register, sources.ilog2()),
                false => Err(format!("a lane reads all of {sources:#x}")),
            };
        }
        // Whichever is last, no later source is active, so it stands for them all if it holds those up to itself.
        for last in (0..64).filter(|lane| sources >> lane & 1 == 1) {
            if self.held(register, last)? != sources & mask(last + 1) {
                return Err(format!(
                    "lane {last} does not stand for the lanes {sources:#x}"
                ));
            }
        }
        Ok(sources)
    }

    fn step(&mut self, step: &Step) -> Outcome<()> {
        let Move {
            to,
            from,
            permutation,
        } = match step {
            Step::Clear(register) => {
                self.registers[*register].fill(Some(0));
                return Ok(());
            }
            Step::Copy(own) | Step::CopyOrClear(own) | Step::Combine(own) => own,
        };
        let after = (0..self.sequence.lanes).map(|lane| {
            let kept = self.registers[*to][lane as usize];
            let read = match permutation.as_ref().map(|own| own.sources_of(lane)) {
                None => self.held(*from, lane)?,
                Some(0) if matches!(step, Step::CopyOrClear(_)) => 0,
                Some(0) => return Ok(kept),
                // With no active source the lane keeps its register, which must then be the identity.
                Some(_)
                    if !self.sequence.is_whole_wave
                        && matches!(step, Step::Copy(_))
                        && kept != Some(0) =>
                {
                    return Err(format!("`{}` is not clear", REGISTERS[*to]));
                }
                Some(sources) => self.read(*from, sources)?,
            };
            match step {
                Step::Combine(_) => self.union(self.held(*to, lane)?, read).map(Some),
                _ => Ok(Some(read)),
            }
        });
        self.registers[*to] = after.collect::<Outcome<Register>>()?;
        Ok(())
    }
}
