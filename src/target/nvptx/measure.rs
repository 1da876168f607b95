//! The figures of a function. ptxas has the last word on all but its instructions, so those are estimates.

use crate::machine::{self, BankLayout, Numbering, RegisterFile, price, timelines};
use crate::target::Job;
use crate::target::figures::Figures;

const SASS_BYTES: f64 = 16.0;
/// ptxas makes about this many copies of a loop of one block of arithmetic, unless the block is dearer than that.
const COPIES: f64 = 5.0;
const DEAREST_UNROLLED: f64 = 40.0;

pub fn measure(job: Job, code: &machine::Function, text: &str) -> Figures {
    let body = text.lines().skip_while(|line| *line != "{").map(str::trim);
    let statements = body.filter(|line| line.ends_with(';') && !line.starts_with('.'));
    // The model's costs count SASS instructions.
    let sass: f64 = code.blocks.iter().enumerate().map(unrolled).sum();
    Figures {
        instructions: statements.count(),
        cycles: price::of_function(code, None),
        registers: most_live(job, code),
        size: (sass.round() * SASS_BYTES) as usize,
    }
}

fn unrolled((index, block): (usize, &machine::Block)) -> f64 {
    let price = price::of_block(block);
    let has_effect = |inst: &machine::Inst| inst.is_ordered() || inst.is_plain_load();
    let repeats = block.successors().contains(&index)
        && !block.stays_rolled
        && !block.insts.iter().any(has_effect);
    price
        * if repeats && price <= DEAREST_UNROLLED {
            COPIES
        } else {
            1.0
        }
}

/// The most 32-bit values that are alive at once, in the order of the text.
fn most_live(job: Job, code: &machine::Function) -> usize {
    let unbounded = BankLayout {
        least_units: 1,
        ..Default::default()
    };
    let file = RegisterFile {
        banks: vec![unbounded; job.isa.library.banks.len()],
        ..Default::default()
    };
    let units = Numbering::new(code, &file);
    let lines = timelines(code, &units);
    let values = code.registers.iter().filter(|(_, (_, width))| *width > 1);
    let lives = values.flat_map(|(id, _)| &lines[units.whole(id)]);
    let segments = lives.flat_map(|line| line.segments());
    let mut changes: Vec<(u32, isize)> = segments
        .flat_map(|own| [(own.start, 1), (own.end, -1)])
        .collect();
    changes.sort_unstable();
    let counts = changes.iter().scan(0, |live: &mut usize, &(_, change)| {
        *live = live.saturating_add_signed(change);
        Some(*live)
    });
    counts.max().unwrap_or(0)
}
