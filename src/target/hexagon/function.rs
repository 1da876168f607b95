//! Prints one function: its blocks in packets, with the jumps between them.

use std::fmt::Write;

use super::exit::finish_all;
use super::flow::{self, Exit, Flow};
use super::frame::Layout;
use super::packet::Packet;
use super::translate::Translator;
use super::{abi, hoist, registers};
use crate::error::Result;
use crate::machine::{Function, Kind};
use crate::target::elf::symbol;
use crate::target::{Job, Order};

pub fn print(job: Job, code: Function, packing: Order) -> Result<String> {
    let mut insts = code.blocks.iter().flat_map(|own| flow::body(&code, own));
    let calls = insts.any(|inst| matches!(inst.kind, Kind::Call(_)));
    let layout = Layout::new(&code, calls, abi::unnamed(job)?, job.global.span)?;
    let translator = Translator {
        module: job.module,
        layout: &layout,
        call_marks: if job.isa.has("long-calls") { "##" } else { "" },
        clobbered: registers::clobbered(job.isa),
    };
    let mut flow = Flow::new(job.id, &code, &translator);
    let costs = &job.isa.library.costs;
    match packing {
        Order::Final => {
            let usable = (translator.clobbered | layout.spare()) & !registers::reserved(job.isa);
            hoist::pack_all(
                &mut flow,
                usable,
                costs,
                job.function.attributes.has("strictfp"),
            )
        }
        Order::AsAllocated => {
            for block in &mut flow.blocks {
                block.packets.extend(block.steps.iter().map(Packet::alone));
                if let Exit::Leave(step) = &block.exit {
                    block.packets.push(Packet::alone(step));
                }
            }
        }
    }
    finish_all(&mut flow, packing == Order::Final);

    let least_align = if costs.spare_bytes { 16 } else { 4 };
    let align = job.global.align.unwrap_or(1).max(least_align);
    let mut text = symbol::section(job.global, ".text", "ax", "progbits")?;
    text += &symbol::definition(job.global, "function", align)?;
    for &index in &flow.order {
        let block = &flow.blocks[index];
        if block.sources > 0 && index > 0 {
            _ = writeln!(text, "{}:", flow.label(index));
        }
        for packet in block.packets.iter().filter(|_| block.sources > 0) {
            _ = write!(text, "{packet}");
        }
    }
    let (name, end) = (symbol::name(job.global), flow.label(flow.blocks.len()));
    _ = writeln!(text, "{end}:\n\t.size {name}, {end}-{name}\n");
    Ok(text)
}
