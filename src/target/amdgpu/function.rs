//! Runs the last passes over one function, and prints it.

mod delay;
mod islands;
mod layout;

use cranelift_entity::EntityRef;

use super::cpu::{Cpu, Generation};
use super::emit::{Emitter, SYMBOL_MARK};
use super::line::{Line, Unit, Units};
use super::shell::Shell;
use super::{dual, hazards, shorten, spell, vcc, waits};
use crate::error::Result;
use crate::ir::GlobalId;
use crate::isa::abi::Signature;
use crate::machine;
use crate::target::elf::symbol;
use crate::target::{Job, Order};

pub fn print(
    job: Job,
    signature: &Signature,
    mut code: machine::Function,
    order: Order,
) -> Result<String> {
    let cpu = Cpu::new(&job.isa.features);
    let shell = &Shell::new(job, cpu, signature, &code)?;
    let emitter = Emitter { job, cpu, shell };
    let labels = format!("{}{}_", symbol::LABEL_PREFIX, job.id.index());

    let live = vcc::Live::new(&code, |reg| emitter.unit_count(reg));
    if order == Order::Final {
        vcc::promote(&mut code, &live, job.isa.home(1), cpu.mask_units());
    }
    let mut body = layout::lines(&emitter, &code, &live, &labels)?;
    if order == Order::Final {
        shorten::shorten(&mut body);
        body = dual::pair_up(shorten::narrow::join(body, cpu), cpu);
    }

    let is_callable = shell.is_callable();
    let on_entry = waits::on_entry(cpu).iter().filter(|_| is_callable);
    let (prologue, epilogue) = shell.enclose();
    let lines = on_entry.map(|text| Line::parse(text));
    let lines = lines.chain(prologue).chain(body).chain(epilogue).collect();
    let lines = islands::insert(lines, &labels, job.global.span)?;
    let lines = waits::insert(lines, cpu, is_callable);
    let mut lines = hazards::separate(lines, &job.isa.features, is_callable);
    if cpu.generation >= Generation::Gfx11 && job.isa.library.costs.spare_bytes {
        lines = delay::insert(lines);
    }
    name_symbols(job, &mut lines);

    let (mut text, mut used) = (String::new(), Units::default());
    for line in &lines {
        text.extend((line.unit != Unit::Label).then_some('\t'));
        spell::write(line, cpu, &mut text);
        text.push('\n');
        used |= line.reads | line.writes;
    }
    shell.print(used, &text)
}

/// A relocation counts from its own literal, and the program counter was read some bytes before that.
/// Every line in between has four bytes, and four more if it has a symbol.
fn name_symbols(job: Job, lines: &mut [Line]) {
    let mut distance = 0;
    for line in lines {
        distance = if line.mnemonic == "s_getpc_b64" {
            0
        } else {
            distance + 4
        };
        let Some(operand) = line.operands.last_mut() else {
            continue;
        };
        if let Some(marked) = operand.strip_prefix(SYMBOL_MARK)
            && let Some((index, relocation)) = marked.split_once('@')
            && let Ok(index) = index.parse()
        {
            // The quotes keep a name such as `exec` from reading as a register.
            let name = symbol::quoted(&job.module.globals[GlobalId::new(index)]);
            *operand = format!("{name}@{relocation}+{distance}");
            distance += 4;
        }
    }
}
