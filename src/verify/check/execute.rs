//! Runs machine code over any domain: its blocks, and the instructions that only move values.

use smallvec::SmallVec;

use super::state::{Machine, SHARED, Sharing, astray, bits_of, parts};
use crate::machine::{Inst, Kind, Reg};
use crate::meaning::interpret::{Settle, Stop};

impl<'a, D: Settle> Machine<'a, D> {
    /// Runs `entered` from the first block, and gives the return that they reach.
    /// [`Stop::Undefined`] says that the code went astray.
    pub(super) fn run_blocks(&mut self, entered: &[u8]) -> Result<&'a Inst, Stop> {
        let blocks = &self.routine.code.blocks;
        let mut insts = blocks[0].insts.iter();
        let mut lanes = self.active_lanes();
        loop {
            let inst = insts.next().expect("a block has a terminator");
            self.spend(1)?;
            let first_use = || inst.uses().next().expect("it reads a register");
            match &inst.kind {
                Kind::Isa(instruction) => self.instruction(instruction, inst, &lanes)?,
                Kind::Entry => {}
                Kind::Copy => self.copy(inst.defs[0], first_use(), &lanes),
                Kind::Call(site) => self.call(site, inst, &lanes)?,
                Kind::Asm(_) => return Err(self.unsupported("running inline assembly")),
                Kind::WriteLane(lane) => {
                    let word = self.unit(first_use().name, self.scalar_holder());
                    self.units.insert((inst.defs[0].name, *lane), word);
                }
                Kind::ReadLane(lane) => {
                    let word = self.unit(first_use().name, *lane);
                    (self.units).insert((inst.defs[0].name, self.scalar_holder()), word);
                }
                Kind::Read(place) => {
                    for &lane in self.runners(inst.defs[0], &lanes).iter() {
                        self.lane = lane;
                        for (offset, part) in parts(inst.defs[0]) {
                            let value = self.read_place(*place, offset, part.width);
                            self.write(part, value);
                        }
                    }
                }
                Kind::Write(place) => {
                    for &lane in &lanes {
                        self.lane = lane;
                        for (offset, part) in parts(first_use()) {
                            let value = self.read(part);
                            self.write_place(*place, offset, value);
                        }
                    }
                }
                Kind::Jump(to) => insts = blocks[*to].insts.iter(),
                Kind::Branch(yes, no) => {
                    let to = if self.holds(first_use(), &lanes) {
                        yes
                    } else {
                        no
                    };
                    insts = blocks[*to].insts.iter();
                }
                Kind::Return if *lanes == *entered || self.routine.is_kernel() => {
                    return Ok(inst);
                }
                Kind::Return => return Err(astray("returns with other lanes than it got")),
                Kind::Unreachable => return Err(astray("reaches a block that should never run")),
            }
            if let Some(wave) = self.wave
                && inst.defs.iter().any(|def| def.name == wave.active.name)
            {
                if self.read_mask(wave.active) & !bits_of(entered) != 0 {
                    return Err(astray("turns on a lane that it was not given"));
                }
                lanes = self.active_lanes();
            }
        }
    }

    fn scalar_holder(&self) -> u8 {
        self.wave.map_or(self.lane, |_| SHARED)
    }

    /// The lanes that compute a result in this register. A scalar is computed once, even for none.
    pub(super) fn runners(&self, result: Reg, active: &[u8]) -> SmallVec<[u8; 8]> {
        match self.sharing(result.bank) {
            Sharing::Uniform => SmallVec::from_slice(&[*active.first().unwrap_or(&self.lane)]),
            _ => active.into(),
        }
    }

    /// A mask holds if it does in any active lane.
    fn holds(&mut self, test: Reg, active: &[u8]) -> bool {
        if self.sharing(test.bank) == Sharing::Mask {
            return self.read_mask(test) & bits_of(active) != 0;
        }
        let bit = self.read(Reg { width: 1, ..test });
        self.d.settle(bit) == 1
    }

    fn copy(&mut self, to: Reg, from: Reg, active: &[u8]) {
        match (self.sharing(to.bank), self.sharing(from.bank)) {
            (Sharing::Mask, Sharing::EachLane) => {
                let bit = |&lane: &u8| {
                    self.lane = lane;
                    let bit = self.read(Reg { width: 1, ..from });
                    self.d.settle(bit) << lane
                };
                let bits = active.iter().map(bit).sum();
                self.write_mask(to, bits);
            }
            (Sharing::Mask, _) | (Sharing::Uniform, Sharing::Mask) => {
                let bits = self.read_mask(from);
                self.write_mask(to, bits);
            }
            _ => {
                for lane in self.runners(to, active) {
                    self.lane = lane;
                    let values: SmallVec<[D::Value; 4]> =
                        parts(from).map(|(_, part)| self.read(part)).collect();
                    for ((_, part), value) in parts(to).zip(values) {
                        self.write(part, value);
                    }
                }
            }
        }
    }
}
