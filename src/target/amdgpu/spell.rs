//! Writes a line as one generation's assembler spells it.

use std::borrow::Cow;

use super::access;
use super::cpu::{Cpu, Generation};
use super::line::{Line, Unit};

/// Each gfx11 name, or part of one, and what stands for it.
type Renames = &'static [(&'static str, &'static str)];

const GFX9: Renames = &[
    ("v_add_co_ci_", "v_addc_co_"),
    ("v_sub_co_ci_", "v_subb_co_"),
    ("v_subrev_co_ci_", "v_subbrev_co_"),
    ("_nc_", "_"),
];

const BEFORE_GFX11: Renames = &[
    ("v_clz_i32_u32", "v_ffbh_u32"),
    ("v_ctz_i32_b32", "v_ffbl_b32"),
    ("s_clz_i32_u32", "s_flbit_i32_b32"),
    ("s_ctz_i32_b32", "s_ff1_i32_b32"),
    ("s_clz_i32_u64", "s_flbit_i32_b64"),
    ("s_ctz_i32_b64", "s_ff1_i32_b64"),
    ("_not0_", "n1_"),
    ("_not1_", "n2_"),
];

const FROM_GFX12: Renames = &[
    ("_min_f", "_min_num_f"),
    ("_max_f", "_max_num_f"),
    ("_min3_f", "_min3_num_f"),
    ("_max3_f", "_max3_num_f"),
    ("_med3_f", "_med3_num_f"),
    ("_minmax_f", "_minmax_num_f"),
    ("_maxmin_f", "_maxmin_num_f"),
    ("v_mad_u64", "v_mad_co_u64"),
    ("v_mad_i64", "v_mad_co_i64"),
    ("s_add_i32", "s_add_co_i32"),
    ("s_sub_i32", "s_sub_co_i32"),
    ("s_add_u32", "s_add_co_u32"),
    ("s_sub_u32", "s_sub_co_u32"),
    ("s_addc_u32", "s_add_co_ci_u32"),
    ("s_subb_u32", "s_sub_co_ci_u32"),
];

const GFX1250: Renames = &[
    ("s_getpc_b64", "s_get_pc_i64"),
    ("s_setpc_b64", "s_set_pc_i64"),
    ("s_swappc_b64", "s_swap_pc_i64"),
];

fn mnemonic(line: &Line, generation: Generation) -> Cow<'_, str> {
    let name = line.mnemonic.as_str();
    match line.unit {
        Unit::Vector | Unit::Scalar => {}
        Unit::Wait | Unit::Label | Unit::Unknown => return name.into(),
        _ => return access::mnemonic(name, generation),
    }
    let tables: &[Renames] = match generation {
        Generation::Gfx9 => &[GFX9, BEFORE_GFX11],
        Generation::Gfx10 => &[BEFORE_GFX11],
        Generation::Gfx11 => &[],
        Generation::Gfx12 => &[FROM_GFX12],
        Generation::Gfx1250 => &[FROM_GFX12, GFX1250],
    };
    let mut renames = tables.iter().copied().flatten();
    match renames.find(|(part, _)| name.contains(part)) {
        Some((part, spelling)) => name.replacen(part, spelling, 1).into(),
        None => name.into(),
    }
}

pub fn write(line: &Line, cpu: Cpu, text: &mut String) {
    text.push_str(&mnemonic(line, cpu.generation));
    for (index, operand) in line.operands.iter().enumerate() {
        text.push_str(if index == 0 { " " } else { ", " });
        text.push_str(operand);
        if cpu.lanes == 32 && matches!(operand.as_str(), "vcc" | "exec") {
            text.push_str("_lo");
        }
    }
    for modifier in &line.modifiers {
        text.push(' ');
        text.push_str(modifier);
    }
    if let Some(partner) = &line.partner {
        text.push_str(" :: ");
        write(partner, cpu, text);
    }
}
