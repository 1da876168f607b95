//! Runs the last passes over one function, and prints it.

mod delay;
mod islands;
mod layout;

use cranelift_entity::EntityRef;

use super::cpu::{Cpu, Generation};
use super::emit::{Emitter, SYMBOL_MARK};
use super::line::{Line, Unit};
use super::{abi, dual, hazards, shader, shorten, spell, stack, vcc, waits};
use crate::error::{Fault, Result};
use crate::ir::GlobalId;
use crate::isa::abi::Signature;
use crate::machine::{self, Frame};
use crate::target::elf::symbol;
use crate::target::{Job, Order};

/// What a caller guarantees of the stack pointer, for each lane.
const STACK_ALIGNMENT: u32 = 16;
/// The scratch memory of a wave of 64, on the cpus that have the least, divided among its lanes.
const MOST_FRAME_BYTES: u32 = 131_056;
const SHADER_ALIGNMENT: u64 = 256;

/// The waits for address translation on gfx1250 assume that it replays several accesses at once.
const SET_REPLAY_MODE: &str = "s_setreg_imm32_b32 hwreg(HW_REG_WAVE_MODE,25,1), 1";

pub fn print(
    job: Job,
    signature: &Signature,
    code: machine::Function,
    order: Order,
) -> Result<String> {
    let cpu = Cpu::new(&job.isa.features);
    let is_shader = shader::is_shader(job);
    let mut lines = body(job, cpu, signature, code, order)?;
    let (entry, exit): (&[&str], _) = match cpu.generation {
        _ if !is_shader => (waits::on_entry(cpu), Some("s_setpc_b64 s[30:31]")),
        Generation::Gfx1250 => (&[SET_REPLAY_MODE], None),
        _ => (&[], None),
    };
    // A shader that returns values runs on into the driver's epilogue.
    let exit = exit.or(signature.result.is_empty().then_some("s_endpgm"));
    lines.splice(..0, entry.iter().map(|text| Line::parse(text)));
    lines.extend(exit.map(Line::parse));
    let lines = islands::insert(lines, &label_prefix(job), job.global.span)?;
    let lines = waits::insert(lines, cpu, !is_shader);
    let mut lines = hazards::separate(lines, &job.isa.features, !is_shader);
    if cpu.generation >= Generation::Gfx11 {
        lines = delay::insert(lines);
    }
    name_symbols(job, &mut lines);

    let (mut text, least_align) = match is_shader {
        true => (
            shader::configuration(job, cpu, signature, &lines),
            SHADER_ALIGNMENT,
        ),
        false => (String::new(), 4),
    };
    let align = job.global.align.unwrap_or(0).max(least_align);
    text += &symbol::section(job.global, ".text", "ax", "progbits")?;
    text += &symbol::definition(job.global, "function", align)?;
    for line in &lines {
        text.extend((line.unit != Unit::Label).then_some('\t'));
        spell::write(line, cpu, &mut text);
        text.push('\n');
    }
    let name = symbol::name(job.global);
    Ok(text + &format!("\t.size {name}, .-{name}\n\n"))
}

fn label_prefix(job: Job) -> String {
    format!("{}{}_", symbol::LABEL_PREFIX, job.id.index())
}

fn body(
    job: Job,
    cpu: Cpu,
    signature: &Signature,
    mut code: machine::Function,
    order: Order,
) -> Result<Vec<Line>> {
    let frame_start = frame_start(job, signature, code.frame)?;
    let emitter = Emitter {
        job,
        cpu,
        frame_start,
    };
    let live = vcc::Live::new(&code, |reg| emitter.unit_count(reg));
    if order == Order::Final {
        vcc::promote(&mut code, &live, job.isa.home(1), cpu.mask_units());
    }
    let mut lines = layout::lines(&emitter, &code, &live, &label_prefix(job))?;
    if shader::is_shader(job) && (code.frame.size > 0 || lines.iter().any(stack::is_access)) {
        return Err(Fault::unsupported(
            job.global.span,
            "private memory in a shader",
        ));
    }
    if order == Order::AsAllocated {
        return Ok(stack::legalize(lines, cpu));
    }
    shorten::shorten(&mut lines);
    let lines = shorten::narrow::join(lines, cpu);
    Ok(dual::pair_up(stack::legalize(lines, cpu), cpu))
}

/// The stack grows upwards from the arguments. A function that calls nothing need not move its pointer.
fn frame_start(job: Job, signature: &Signature, frame: Frame) -> Result<u32> {
    let span = job.global.span;
    if frame.align > STACK_ALIGNMENT {
        let construct = format!("a stack object aligned to over {STACK_ALIGNMENT} bytes");
        return Err(Fault::unsupported(span, construct));
    }
    let start = abi::stack_argument_bytes(signature).next_multiple_of(frame.align.max(1));
    match start.saturating_add(frame.size) {
        0..=MOST_FRAME_BYTES => Ok(start),
        _ => Err(Fault::limit(
            span,
            format!("a frame holds over {MOST_FRAME_BYTES} bytes"),
        )),
    }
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
            let name = symbol::name(&job.module.globals[GlobalId::new(index)]);
            *operand = format!("\"{}\"@{relocation}+{distance}", name.trim_matches('"'));
            distance += 4;
        }
    }
}
