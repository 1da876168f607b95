//! The bytes that the assembler makes of a line. It takes the shortest encoding that has the operands.

use super::super::cpu::{Cpu, Generation};
use super::super::line::{Line, Unit, has_sign_modifier, is_vector, units};
use super::super::registers::FIRST_VECTOR;

/// The scalar instructions whose number is part of their one word.
const WITH_FIELD: [&str; 21] = [
    "s_branch",
    "s_cbranch",
    "s_movk",
    "s_cmovk",
    "s_addk",
    "s_mulk",
    "s_cmpk",
    "s_getreg",
    "s_setreg_b32",
    "s_sendmsg",
    "s_sleep",
    "s_trap",
    "s_sethalt",
    "s_setprio",
    "s_barrier_wait",
    "s_denorm_mode",
    "s_round_mode",
    "s_incperflevel",
    "s_decperflevel",
    "s_inst_prefetch",
    "s_ttracedata_imm",
];

/// The vector instructions of two sources that have a short encoding on every cpu, without `_nc` and `_num`.
const SHORT: [&str; 37] = [
    "add_f32",
    "sub_f32",
    "subrev_f32",
    "mul_f32",
    "fmac_f32",
    "min_f32",
    "max_f32",
    "mul_legacy_f32",
    "mul_dx9_zero_f32",
    "add_f16",
    "sub_f16",
    "subrev_f16",
    "mul_f16",
    "fmac_f16",
    "min_f16",
    "max_f16",
    "ldexp_f16",
    "add_u32",
    "sub_u32",
    "subrev_u32",
    "min_i32",
    "max_i32",
    "min_u32",
    "max_u32",
    "mul_i32_i24",
    "mul_u32_u24",
    "mul_hi_i32_i24",
    "mul_hi_u32_u24",
    "lshlrev_b32",
    "lshrrev_b32",
    "ashrrev_i32",
    "and_b32",
    "or_b32",
    "xor_b32",
    "xnor_b32",
    "cndmask_b32",
    "pk_fmac_f16",
];
const SHORT_ON_GFX9: [&str; 17] = [
    "add_u16",
    "sub_u16",
    "subrev_u16",
    "mul_lo_u16",
    "lshlrev_b16",
    "lshrrev_b16",
    "ashrrev_i16",
    "min_i16",
    "max_i16",
    "min_u16",
    "max_u16",
    "add_co_u32",
    "sub_co_u32",
    "subrev_co_u32",
    "addc_co_u32",
    "subb_co_u32",
    "subbrev_co_u32",
];
const SHORT_FROM_GFX10: [&str; 5] = [
    "add_co_ci_u32",
    "sub_co_ci_u32",
    "subrev_co_ci_u32",
    "cvt_pkrtz_f16_f32",
    "cvt_pk_rtz_f16_f32",
];
const SHORT_FROM_GFX12: [&str; 5] = ["add_f64", "mul_f64", "min_f64", "max_f64", "lshlrev_b64"];
const SHORT_ON_GFX1250: [&str; 4] = ["add_u64", "sub_u64", "mul_u64", "fmac_f64"];

/// 0.5, 1, 2 and 4, which may have either sign, and 1/(2π).
const INLINE_FLOATS: [u32; 4] = [0x3f00_0000, 0x3f80_0000, 0x4000_0000, 0x4080_0000];
const INLINE_TURN: u32 = 0x3e22_f983;
const INLINE_HALF_TURN: u32 = 0x3118;

pub fn bytes(line: &Line, cpu: Cpu) -> usize {
    let halves = || std::iter::once(line).chain(line.partner.as_deref());
    let has_literal = halves().any(|half| {
        half.contains(&["fmaak", "fmamk", "_imm32"])
            || half.operands.iter().any(|text| is_literal(text, half))
    });
    // gfx1250 has literals of 64 bits.
    let is_wide = |text: &String| text.starts_with("0x") && text.len() > "0x00000000".len();
    let literal =
        4 * usize::from(has_literal) * (1 + usize::from(line.operands.iter().any(is_wide)));
    match line.unit {
        Unit::Label => 0,
        Unit::Wait => 4,
        _ if line.starts_with(&WITH_FIELD) || line.starts_with(&["s_get_barrier"]) => 4,
        Unit::Scalar if line.starts_with(&["s_prefetch", "s_store", "s_atomic", "s_gl1"]) => 8,
        Unit::Scalar => 4 + literal,
        Unit::Vector if line.partner.is_some() && needs_long_dual(line) => 12,
        Unit::Vector if line.partner.is_some() => 8 + literal,
        Unit::Vector if line.is_dpp() => {
            if is_short(line, cpu) {
                8
            } else {
                12
            }
        }
        Unit::Vector if line.contains(&["_sdwa"]) => 8,
        Unit::Vector => literal + if is_short(line, cpu) { 4 } else { 8 },
        Unit::Memory | Unit::Flat if cpu.generation >= Generation::Gfx12 => 12,
        _ => 8,
    }
}

fn is_literal(operand: &str, line: &Line) -> bool {
    let number = match operand.strip_prefix("0x") {
        Some(digits) => u64::from_str_radix(digits, 16).map(u64::cast_signed),
        None => operand.parse(),
    };
    let Ok(number) = number else {
        return operand.contains('@') || operand.starts_with("SCRATCH_RSRC");
    };
    let is_wide = line.mnemonic.ends_with("64") && !line.contains(&["_class", "mad_"]);
    let is_small = |number: i64| (-16..=64).contains(&number);
    let bits = number as u32;
    let is_inline_word = is_small((bits as i32).into())
        || INLINE_FLOATS.contains(&(bits & !(1 << 31)))
        || bits == INLINE_TURN
        || (line.mnemonic.ends_with("_f16") && bits == INLINE_HALF_TURN);
    !is_small(number) && (is_wide || !is_inline_word)
}

/// In the usual encoding, one result is in an even register and the other in an odd one.
fn needs_long_dual(line: &Line) -> bool {
    let parity = |half: &Line| Some(units(half.operands.first()?)?.start % 2);
    parity(line) == line.partner.as_deref().and_then(parity)
}

fn is_short(line: &Line, cpu: Cpu) -> bool {
    let name = line.mnemonic.replace("_nc_", "_").replace("_num_", "_");
    let name = name
        .trim_start_matches("v_")
        .trim_end_matches("_dpp")
        .trim_end_matches("_e32");
    let is_mask = |text: &String| text.starts_with("vcc");
    // A short 16-bit instruction spends one bit of each register's number on the half.
    let is_out_of_reach = |text: &String| {
        cpu.generation >= Generation::Gfx11
            && (text.ends_with(".l")
                || text.ends_with(".h")
                || (!cpu.true16 && name.ends_with("16")))
            && units(text).is_some_and(|units| units.start >= FIRST_VECTOR + 128)
    };
    let has_modifiers =
        !line.modifiers.is_empty() || line.operands.iter().any(|text| has_sign_modifier(text));
    if (has_modifiers && !line.is_dpp())
        || line.operands.iter().any(is_out_of_reach)
        || name.contains("_e64")
    {
        return false;
    }
    let has_two_sources = SHORT.contains(&name)
        || match cpu.generation {
            Generation::Gfx9 => SHORT_ON_GFX9.contains(&name),
            Generation::Gfx1250 if SHORT_ON_GFX1250.contains(&name) => true,
            Generation::Gfx12 | Generation::Gfx1250 if SHORT_FROM_GFX12.contains(&name) => true,
            _ => SHORT_FROM_GFX10.contains(&name),
        }
        || (name.starts_with("dot") && name.contains("c_"));
    match line.operands.as_slice() {
        _ if name.starts_with("fmaak") || name.starts_with("fmamk") => true,
        [_, second] if name.starts_with("cmpx") => is_vector(second),
        [result, _, second] if name.starts_with("cmp") => is_mask(result) && is_vector(second),
        [] | [_, _] => !name.starts_with("s_") && !name.ends_with("8_f16"),
        [_, _, second] => has_two_sources && is_vector(second),
        [_, _, second, mask] if name == "cndmask_b32" => is_vector(second) && is_mask(mask),
        [_, carry, _, second, rest @ ..] => {
            has_two_sources && is_mask(carry) && is_vector(second) && rest.iter().all(is_mask)
        }
        _ => false,
    }
}
