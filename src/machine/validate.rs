//! Checks what the other passes assume of machine code, before allocation or after it.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::liveness::Accesses;
use super::{Function, Inst, Kind, Name, Reg, RegisterFile};

/// The blocks are well formed, and on every path each register is written before it is read.
pub fn validate(function: &Function, file: Option<&RegisterFile>) -> Result<(), String> {
    if function.blocks.is_empty() {
        return Err("the function has no block".into());
    }
    for (index, block) in function.blocks.iter().enumerate() {
        if block.insts.is_empty() {
            return Err(format!("block{index} is empty"));
        }
        for (place, inst) in block.insts.iter().enumerate() {
            let checked = if inst.is_terminator() != (place + 1 == block.insts.len()) {
                Err("a block has one terminator, at its end")
            } else if matches!(inst.kind, Kind::Entry) != (index == 0 && place == 0) {
                Err("a function has one `Entry`, at its start")
            } else {
                // A copy may read the upper part of a widening view, which holds any bits.
                let is_copy = matches!(inst.kind, Kind::Copy);
                let mut named = inst
                    .defs
                    .iter()
                    .copied()
                    .chain(inst.uses().filter(|_| !is_copy));
                check_shape(inst, function.blocks.len())
                    .and_then(|()| named.try_for_each(|reg| check_name(function, reg)))
            };
            checked.map_err(|why| format!("block{index}, instruction {place}: {why}"))?;
        }
    }
    check_definitions(function, file)
}

fn check_shape(inst: &Inst, blocks: usize) -> Result<(), &'static str> {
    let require = |holds: bool, why: &'static str| if holds { Ok(()) } else { Err(why) };
    let has = |defs: usize, uses: usize| {
        let holds = (inst.defs.len(), inst.operands.len()) == (defs, uses);
        require(holds, "it has the wrong number of results or operands")
    };
    let leads_to = |block: usize| {
        let why = "a branch leads to the first block or to none";
        require((1..blocks).contains(&block), why)
    };
    match &inst.kind {
        Kind::Isa(own) => {
            // A target's own passes may add results and operands after those of the entry.
            let defs = usize::from(own.bank.is_some()) + own.temps.len();
            has(
                defs.max(inst.defs.len()),
                own.operands.len().max(inst.operands.len()),
            )?;
            let is_tied = |reg: Reg| inst.defs.first().is_some_and(|def| def.name == reg.name);
            let holds = own.tied.is_none() || inst.tied().is_some_and(is_tied);
            require(holds, "the tied operand is not the result's register")
        }
        Kind::Copy => {
            has(1, 1)?;
            let (to, from) = inst.as_copy().ok_or("a copy's source is no register")?;
            let holds = to.width.div_ceil(32) == from.width.div_ceil(32);
            require(holds, "a copy's ends differ in size")
        }
        Kind::WriteLane(_) | Kind::ReadLane(_) => has(1, 1),
        Kind::Read(_) => has(1, 0),
        Kind::Write(_) => has(0, 1),
        Kind::Jump(to) => has(0, 0).and(leads_to(*to)),
        Kind::Branch(yes, no) => has(0, 1).and(leads_to(*yes)).and(leads_to(*no)),
        Kind::Entry => has(inst.defs.len(), 0),
        Kind::Return | Kind::Unreachable => has(0, inst.operands.len()),
        Kind::Call(_) | Kind::Asm(_) => Ok(()),
    }
}

fn check_name(function: &Function, reg: Reg) -> Result<(), &'static str> {
    let Name::Virtual(id, unit) = reg.name else {
        return Ok(());
    };
    let &(_, width) = function.registers.get(id).ok_or("no such register")?;
    let end = u32::from(unit) + reg.width.div_ceil(32);
    // A lane mask is one bit wide, yet may fill two units.
    if unit > 0 && width > 1 && end > width.div_ceil(32) {
        return Err("a part reaches past its register");
    }
    Ok(())
}

/// The units of `reg` that are sure to mean something. A view may be wider than its value.
fn meaningful_parts(function: &Function, reg: Reg) -> Range<u8> {
    let held = match reg.name {
        Name::Virtual(id, unit) => function.registers[id]
            .1
            .saturating_sub(32 * u32::from(unit)),
        Name::Physical(_) => 1,
    };
    0..reg.width.min(held).div_ceil(32) as u8
}

fn check_definitions(function: &Function, file: Option<&RegisterFile>) -> Result<(), String> {
    // A physical pair is checked by its first unit, but written in both.
    let all_parts = |reg: Reg| match file {
        Some(file) => 0..file.size(reg.bank, reg.width),
        None => 0..reg.width.div_ceil(32) as u8,
    };
    let reserved = file.map(RegisterFile::reserved).unwrap_or_default();
    let is_reserved = |reg: Reg| match reg.name {
        Name::Physical(unit) => reserved.get(usize::from(unit)) == Some(&true),
        Name::Virtual(..) => false,
    };
    let mut numbers: FxHashMap<Name, usize> = FxHashMap::default();
    let (mut names, mut paths) = (Vec::new(), Vec::new());
    for reg in function.insts().flat_map(Inst::registers) {
        for name in all_parts(reg).map(|part| reg.part(part, 32).name) {
            numbers.entry(name).or_insert_with(|| {
                names.push(name);
                paths.push(function.path_of(reg.bank));
                names.len() - 1
            });
        }
    }
    let number = |reg: Reg, part: u8| numbers[&reg.part(part, 32).name];
    let mut accesses = Accesses::new(names.len());
    for (index, block) in function.blocks.iter().enumerate() {
        for inst in &block.insts {
            // A spilled value may be loaded with units that were never written.
            let is_exempt = |reg: Reg| is_reserved(reg) || matches!(inst.kind, Kind::ReadLane(_));
            for reg in inst.uses().filter(|&reg| !is_exempt(reg)) {
                let parts = meaningful_parts(function, reg);
                parts.for_each(|part| accesses.read(number(reg, part), index));
            }
            for &reg in &inst.defs {
                all_parts(reg).for_each(|part| accesses.write(number(reg, part), index));
            }
        }
    }
    match accesses.solve(function, &paths).live_in[0].first() {
        Some(&unit) => Err(format!("{:?} is read before it is written", names[unit])),
        None => Ok(()),
    }
}
