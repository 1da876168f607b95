//! Separates the instructions of straight-line code whose dependences the hardware does not interlock.

use super::cpu::{Cpu, Generation};
use super::line::{Line, Unit, Units, units};

pub fn separate(lines: Vec<Line>, cpu: Cpu) -> Vec<Line> {
    let mut done = Vec::with_capacity(lines.len());
    let mut scalars = ScalarWrites::default();
    for line in lines {
        let fix = match cpu.generation {
            Generation::Gfx9 => wait_states(&done, &line),
            Generation::Gfx10 => scalar_write_after_access(&done, &line),
            Generation::Gfx11 => use_of_transcendental(&done, &line),
            Generation::Gfx12 => scalars.read(&line),
            Generation::Gfx1250 => overlap_with_transcendental(&done, &line),
        };
        let is_wide_gfx11 = cpu.generation == Generation::Gfx11 && cpu.lanes == 64;
        let after = is_wide_gfx11
            .then(|| scalars.write_after_mask(&line))
            .flatten();
        done.extend(fix.as_deref().map(Line::parse));
        done.push(line);
        done.extend(after.as_deref().map(Line::parse));
    }
    done
}

/// On gfx9, the instructions that must issue between a vector instruction and a later one.
fn distance_needed(earlier: &Line, later: &Line) -> usize {
    let reads_scalar = earlier.writes.scalars().meets(later.reads);
    let reads_vector = earlier.writes.vectors().meets(later.reads);
    let writes_part = earlier.modifiers.iter().any(|modifier| {
        modifier.starts_with("dst_sel:WORD")
            || (modifier.starts_with("op_sel:") && earlier.mnemonic.starts_with("v_cvt"))
    });
    let is_forwarded_late = later.mnemonic == "v_readfirstlane_b32"
        || (earlier.is_transcendental() && !later.is_transcendental());
    match later.unit {
        Unit::Memory | Unit::Flat if reads_scalar => 5,
        Unit::Vector if reads_scalar && later.mnemonic.starts_with("v_div_fmas") => 4,
        Unit::Vector if reads_scalar => 2,
        Unit::Vector if reads_vector && is_forwarded_late => 1,
        Unit::Vector if writes_part && earlier.writes.meets(later.reads | later.writes) => 1,
        _ => 0,
    }
}

/// After a page fault, a run of accesses is replayed as a whole. None may overwrite what one of them reads.
fn breaks_replay(done: &[Line], line: &Line) -> bool {
    let run = done
        .iter()
        .rev()
        .take_while(|other| other.is_vector_memory());
    let (reads, writes) = run.fold(
        Default::default(),
        |(reads, writes): (Units, Units), other| (reads | other.reads, writes | other.writes),
    );
    let is_store = line.writes.is_empty();
    line.is_vector_memory()
        && !writes.is_empty()
        && (is_store || (writes | line.writes).meets(reads | line.reads))
}

fn wait_states(done: &[Line], line: &Line) -> Option<String> {
    const LONGEST: usize = 5;
    let mut missing = usize::from(line.is_vector_memory() && breaks_replay(done, line));
    let mut distance = 0;
    for earlier in done.iter().rev().take(LONGEST) {
        if earlier.unit == Unit::Vector {
            missing = missing.max(distance_needed(earlier, line).saturating_sub(distance));
        }
        let extra = (earlier.mnemonic == "s_nop").then(|| earlier.operands[0].parse().ok());
        distance += 1 + extra.flatten().unwrap_or(0);
    }
    Some(format!("s_nop {}", missing.checked_sub(1)?))
}

/// On gfx10 an access may still be reading a scalar register, until a vector instruction has issued.
fn scalar_write_after_access(done: &[Line], line: &Line) -> Option<String> {
    let settles = |other: &Line| other.unit == Unit::Vector || other.mnemonic == "s_waitcnt_depctr";
    let mut recent = done.iter().rev().take_while(|other| !settles(other));
    let is_scalar = matches!(line.unit, Unit::Scalar | Unit::ScalarMemory);
    let is_hazard =
        is_scalar && recent.any(|other| other.is_vector_memory() && other.reads.meets(line.writes));
    is_hazard.then(|| "s_waitcnt_depctr depctr_vm_vsrc(0)".into())
}

const VECTOR_RESULTS: &str = "depctr_va_vdst(0)";

/// On gfx11 a transcendental's result is not interlocked for the next six vector instructions.
fn use_of_transcendental(done: &[Line], line: &Line) -> Option<String> {
    let settles = |other: &Line| other.unit == Unit::Wait && other.operands == [VECTOR_RESULTS];
    let recent = done.iter().rev().take_while(|other| !settles(other));
    let mut recent = recent.filter(|other| other.unit == Unit::Vector).take(6);
    let is_hazard = line.unit == Unit::Vector
        && recent.any(|other| other.writes.meets(line.reads) && other.is_transcendental());
    is_hazard.then(|| format!("s_waitcnt_depctr {VECTOR_RESULTS}"))
}

/// On gfx1250 the next vector instruction runs beside a transcendental.
fn overlap_with_transcendental(done: &[Line], line: &Line) -> Option<String> {
    if line.unit != Unit::Vector || line.is_transcendental() {
        return None;
    }
    let last = done.iter().rfind(|other| other.unit == Unit::Vector)?;
    (last.is_transcendental() && last.conflicts_with(line)).then(|| "v_nop".into())
}

/// Writes to a scalar register that the vector unit has read may be seen late.
#[derive(Default)]
struct ScalarWrites {
    by_scalar_unit: Units,
    by_vector_unit: Units,
    read_as_mask: Units,
}

const SCALAR_RESULTS: &str = " depctr_sa_sdst(0)";
const MASK_RESULTS: &str = " depctr_va_sdst(0)";
const VCC_RESULTS: &str = " depctr_va_vcc(0)";

impl ScalarWrites {
    /// On gfx12, any register may have been read before the function began, and the caller sees no write.
    fn read(&mut self, line: &Line) -> Option<String> {
        let is_vector = line.unit == Unit::Vector;
        if !is_vector && line.unit != Unit::Scalar {
            return None;
        }
        let needs = |written: Units| match line.leaves_function() {
            true => !written.is_empty(),
            false => written.meets(line.reads),
        };
        let mut counters = String::new();
        if needs(self.by_scalar_unit) {
            counters += SCALAR_RESULTS;
            self.by_scalar_unit = Units::default();
        }
        // The scalar unit does wait for the vector unit.
        let masks = self.by_vector_unit.without(Units::vcc());
        let vcc = self.by_vector_unit.without(masks);
        for (written, counter) in [(masks, MASK_RESULTS), (vcc, VCC_RESULTS)] {
            if needs(written) {
                self.by_vector_unit = self.by_vector_unit.without(written);
                if is_vector || line.leaves_function() {
                    counters += counter;
                }
            }
        }
        match is_vector {
            true => self.by_vector_unit |= line.writes.scalars(),
            false => self.by_scalar_unit |= line.writes,
        }
        (!counters.is_empty()).then(|| format!("s_wait_alu{counters}"))
    }

    /// On gfx11 in a wave of 64, the first write after a read as a lane mask must be waited for.
    fn write_after_mask(&mut self, line: &Line) -> Option<String> {
        let is_hazard = line.writes.meets(self.read_as_mask);
        let counter = match line.unit {
            Unit::Scalar => SCALAR_RESULTS,
            Unit::Vector if line.writes.meets(Units::vcc()) => VCC_RESULTS,
            Unit::Vector => MASK_RESULTS,
            _ => return None,
        };
        self.read_as_mask = self.read_as_mask.without(line.writes) | mask_read_by(line);
        is_hazard.then(|| format!("s_waitcnt_depctr{counter}"))
    }
}

fn mask_read_by(line: &Line) -> Units {
    let name = &line.mnemonic;
    if name.starts_with("v_div_fmas") {
        return Units::vcc();
    }
    let takes_mask = name.starts_with("v_cndmask") || name.contains("_co_ci_");
    let mask = line.operands.last().filter(|_| takes_mask);
    mask.and_then(|mask| units(mask))
        .map(Units::of)
        .unwrap_or_default()
}
