//! Cuts a value into the parts that registers carry, as llc does.

use crate::error::{Fault, Result, Span};
use crate::ir::{FloatKind, Type};
use crate::isa::abi::{Content, leaves, leaves_per_lane};
use crate::target::Job;
use crate::target::hexagon::registers::{VECTOR_BYTES, has_vectors};

const VECTOR_BITS: u32 = 8 * VECTOR_BYTES;
/// The widest vector that HVX at 64 bytes leaves to the scalar registers.
const WIDEST_BESIDE_SHORT_HVX: u32 = 128;

/// What one register or pair carries of a value.
pub struct Part {
    /// 32 for a register and 64 for a pair, also of vector registers.
    pub width: u32,
    pub is_vector: bool,
    pub content: Content,
    /// It begins a vector of several parts, which starts in an even register.
    pub starts_several: bool,
}

/// How the lanes of one type are shared out.
struct Cut {
    lanes_in_a_part: u32,
    /// The bits that each lane gets.
    stride: u32,
    is_vector: bool,
}

struct Cutter<'a> {
    job: Job<'a>,
    span: Span,
    next_leaf: usize,
    parts: Vec<Part>,
}

/// Two to seven booleans are passed in a pair, but returned in memory.
pub fn is_short_mask(ty: &Type) -> bool {
    match ty {
        Type::Struct { fields, .. } => fields.iter().any(is_short_mask),
        Type::Array { length, element } => *length > 0 && is_short_mask(element),
        _ => *ty.scalar() == Type::Int(1) && (2..8).contains(&ty.lanes()),
    }
}

pub fn parts(job: Job, ty: &Type, span: Span) -> Result<Vec<Part>> {
    // This refuses the types that have no scalars or too many, so the walk below is short.
    leaves(&job.target.layout, ty, span)?;
    let mut cutter = Cutter {
        job,
        span,
        next_leaf: 0,
        parts: Vec::new(),
    };
    cutter.add(ty)?;
    Ok(cutter.parts)
}

impl Cutter<'_> {
    fn add(&mut self, ty: &Type) -> Result<()> {
        let layout = &self.job.target.layout;
        match ty {
            _ if *ty == Type::Void || layout.alloc_size(ty) == 0 => Ok(()),
            Type::Struct { fields, .. } => fields.iter().try_for_each(|field| self.add(field)),
            Type::Array { length, element } => (0..*length).try_for_each(|_| self.add(element)),
            _ => {
                let cut = self.cut(ty)?;
                let (each, stride) = (cut.lanes_in_a_part as usize, cut.stride);
                let first = self.next_leaf;
                let end = first + ty.lanes() as usize * leaves_per_lane(layout, ty);
                let words = if cut.is_vector { VECTOR_BYTES / 4 } else { 1 };
                self.parts
                    .extend((first..end).step_by(each).map(|start| Part {
                        width: each as u32 * stride / words,
                        is_vector: cut.is_vector,
                        content: Content::Lanes {
                            leaves: start..end.min(start + each),
                            stride,
                        },
                        starts_several: start == first && end - first > each,
                    }));
                self.next_leaf = end;
                Ok(())
            }
        }
    }

    fn cut(&self, ty: &Type) -> Result<Cut> {
        let (lanes, bits) = (ty.lanes(), self.job.target.layout.scalar_bits(ty));
        let is_long =
            lanes > 1 && (lanes * bits > WIDEST_BESIDE_SHORT_HVX || bits == 1 && lanes > 8);
        if is_long && let Some(how) = self.absent_hvx() {
            let help =
                "pass -mattr=+hvxv68,+hvx-length128b or a later version, or drop the hvx features";
            return Err(
                Fault::unsupported(self.span, format!("passing {ty} {how}")).with_help(help)
            );
        }
        Ok(self.vector_cut(ty, bits).unwrap_or_else(|| {
            let (lanes_in_a_part, stride) = scalar_cut(ty, bits);
            Cut {
                lanes_in_a_part,
                stride,
                is_vector: false,
            }
        }))
    }

    /// How the function expects HVX, if this compilation does not have it that way.
    fn absent_hvx(&self) -> Option<&'static str> {
        let own = self.job.function.attributes.text("target-features");
        let asks = |start: &str| {
            own.is_some_and(|list| list.split(',').any(|word| word.starts_with(start)))
        };
        let mut features = self.job.isa.features.names();
        match features.any(|name| name.starts_with("hvx")) {
            _ if has_vectors(self.job.isa) => None,
            _ if asks("+hvx-length128b") => {
                Some("in HVX's registers, which the function asks for and the options leave off")
            }
            is_on => (is_on || asks("+hvx")).then_some("with HVX at 64 bytes"),
        }
    }

    /// Floats are HVX's lanes from v68 on.
    fn has_float_vectors(&self) -> bool {
        let version = |name: &str| name.strip_prefix("hvxv")?.parse::<u32>().ok();
        let mut versions = self.job.isa.features.names().filter_map(version);
        versions.any(|version| version >= 68)
    }

    /// A vector of half a register or more is padded to a register, or cut into pairs of them.
    fn vector_cut(&self, ty: &Type, bits: u32) -> Option<Cut> {
        let lanes = ty.lanes().next_power_of_two();
        let stride = match ty.scalar() {
            _ if !has_vectors(self.job.isa) => None,
            Type::Int(1) if lanes >= 16 => Some((VECTOR_BITS / lanes).clamp(8, 32)),
            Type::Float(FloatKind::Half | FloatKind::Float) => {
                self.has_float_vectors().then_some(bits)
            }
            Type::Int(8 | 16 | 32) | Type::Ptr(_) => Some(bits),
            _ => None,
        }?;
        let room = (lanes * stride).clamp(VECTOR_BITS, 2 * VECTOR_BITS);
        (2 * lanes * stride >= VECTOR_BITS).then_some(Cut {
            lanes_in_a_part: room / stride,
            stride,
            is_vector: true,
        })
    }
}

/// How many lanes of a scalar or a vector share a register or a pair, and the bits that each gets.
fn scalar_cut(ty: &Type, bits: u32) -> (u32, u32) {
    let (lanes, rounded) = (ty.lanes(), ty.lanes().next_power_of_two());
    let alone = (1, bits.next_multiple_of(32).min(64));
    if lanes == 1 || matches!(ty.scalar(), Type::Float(_)) || (bits, rounded) == (8, 2) {
        return alone;
    }
    let stride = bits
        .next_power_of_two()
        .max(if rounded == 2 { 16 } else { 8 });
    match bits {
        1 if rounded <= 8 => (rounded, 64 / rounded),
        _ if stride <= 16 && rounded * stride <= 64 => (rounded, stride),
        _ if stride <= 32 && lanes == rounded => (64 / stride, stride),
        _ => alone,
    }
}
