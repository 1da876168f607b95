//! The `.param` convention: how each parameter and the result are declared, and where their scalars lie.

mod outgoing;

pub use outgoing::Outgoing;

use super::header::annotation;
use super::{names, space};
use crate::error::{Fault, Result, Span};
use crate::ir::{Attributes, Convention, DataLayout, FloatKind, Function, GlobalId, Module, Type};
use crate::isa::abi::{
    Content, Extension, Implicit, Leaf, Location, Place, Signature, Slot, leaves,
};
use crate::target::{Job, Target};

/// PTX aligns no parameter further.
const MOST_ALIGN: u64 = 128;
/// What a kernel's parameters may hold in all, since PTX 8.1.
const MOST_BYTES: u64 = 32764;
/// The type of the parameter that stands for `...`.
const BUFFER: Type = Type::Ptr(space::GENERIC);

/// One `.param` variable.
pub struct Parameter {
    pub name: String,
    pub shape: Shape,
    pub ty: Type,
    extension: Extension,
}

pub enum Shape {
    /// A scalar of this PTX type. It has `width` bits, which may be more than the value has.
    Scalar { ty: String, width: u32 },
    /// An array of bytes that holds the value.
    Bytes { size: u64, align: u64 },
    /// An array of bytes, where the value is the address of a copy.
    ByValue { size: u64, align: u64 },
}

pub struct Interface {
    pub name: String,
    pub is_kernel: bool,
    pub params: Vec<Parameter>,
    /// The last parameter is the address of a buffer that holds the further arguments.
    is_variadic: bool,
    pub result: Option<Parameter>,
}

pub fn is_kernel(module: &Module, id: GlobalId, function: &Function) -> bool {
    function.convention == Convention::PtxKernel || annotation(module, id, "kernel") == Some(1)
}

impl Interface {
    pub fn new(
        target: &Target,
        module: &Module,
        id: GlobalId,
        function: &Function,
    ) -> Result<Self> {
        let span = module.globals[id].span;
        use Convention::{C, PtxDevice, PtxKernel};
        if !matches!(function.convention, C | PtxDevice | PtxKernel) {
            return Err(Fault::unsupported(span, "this calling convention on NVPTX"));
        }
        let is_kernel = is_kernel(module, id, function);
        if is_kernel && function.variadic {
            return Err(Fault::unsupported(span, "a variadic kernel"));
        }
        if is_kernel && function.result != Type::Void {
            return Err(Fault::unsupported(span, "a kernel with a result"));
        }
        let declare = |name: String, ty: &Type, attributes: &Attributes| {
            Parameter::new(target, name, ty, attributes, is_kernel, span)
        };
        let name = names::symbol(module, id)?;
        let plain = Attributes::default();
        let fixed = function.params.iter();
        let params = fixed
            .map(|param| (&param.ty, &param.attributes))
            .chain(function.variadic.then_some((&BUFFER, &plain)))
            .enumerate()
            .map(|(index, (ty, own))| declare(names::parameter(&name, index), ty, own));
        let result = (function.result != Type::Void).then(|| {
            let attributes = &function.result_attributes;
            declare(names::RESULT.into(), &function.result, attributes)
        });
        Ok(Self {
            params: params.collect::<Result<_>>()?,
            result: result.transpose()?,
            name,
            is_kernel,
            is_variadic: function.variadic,
        })
    }

    pub fn signature(&self, job: Job) -> Result<Signature> {
        let params = (0..)
            .zip(&self.params)
            .map(|(index, param)| param.slots(job, |offset| Place::Param { index, offset }));
        let result = match &self.result {
            Some(result) => result.slots(job, |offset| Place::Result { offset })?,
            None => Vec::new(),
        };
        let mut params: Vec<Vec<Slot>> = params.collect::<Result<_>>()?;
        let buffer = params.pop_if(|_| self.is_variadic).into_iter().flatten();
        let implicit = buffer.map(|slot| Implicit {
            name: "va-buffer",
            width: slot.width,
            bank: slot.bank,
            location: slot.location,
            uniform: false,
        });
        Ok(Signature {
            params,
            result,
            implicit: implicit.collect(),
            ..Signature::default()
        })
    }
}

/// The width of the smallest PTX type that holds this many bits.
fn storage_width(bits: u32) -> u32 {
    bits.next_power_of_two().max(8)
}

/// Whether the type is a vector whose lanes are packed more tightly in memory than PTX can address them.
fn has_odd_lanes(layout: &DataLayout, ty: &Type) -> bool {
    let bits = layout.scalar_bits(ty);
    matches!(ty, Type::Vector { .. }) && bits != storage_width(bits)
}

impl Shape {
    fn of(
        layout: &DataLayout,
        ty: &Type,
        attributes: &Attributes,
        is_kernel: bool,
        span: Span,
    ) -> Result<Self> {
        let scalar = |ty: String, width: u32| Ok(Self::Scalar { ty, width });
        let width = storage_width(layout.scalar_bits(ty));
        let pointee = attributes.ty("byval");
        let is_in_place = is_kernel && *ty == Type::Ptr(space::PARAMETER);
        match ty {
            _ if pointee.is_some() && *ty != Type::Ptr(space::GENERIC) && !is_in_place => {
                Err(Fault::unsupported(span, format!("a `byval` {ty}")))
            }
            _ if pointee.is_some() => {
                let least = attributes.number("align");
                let (size, align) = array_extent(layout, pointee.unwrap_or(ty), least, span)?;
                Ok(Self::ByValue { size, align })
            }
            &Type::Ptr(number) if is_kernel => {
                let window = space::state_space(number).filter(|_| number != space::GENERIC);
                let window = window.map_or(String::new(), |name| format!(" .{name}"));
                let align = attributes.number("align").unwrap_or(1).min(MOST_ALIGN);
                scalar(format!("u{width} .ptr{window} .align {align}"), width)
            }
            Type::Int(..=64) if is_kernel => scalar(format!("u{width}"), width),
            Type::Float(FloatKind::Float | FloatKind::Double) if is_kernel => {
                scalar(format!("f{width}"), width)
            }
            Type::Int(..=64) | Type::Ptr(_) | Type::Float(FloatKind::Float | FloatKind::Double) => {
                scalar(format!("b{}", width.max(32)), width.max(32))
            }
            _ => {
                let (size, align) = if has_odd_lanes(layout, ty) {
                    array_extent(layout, &ty.with_scalar(Type::Int(width)), None, span)?
                } else {
                    array_extent(layout, ty, attributes.number("alignstack"), span)?
                };
                Ok(Self::Bytes { size, align })
            }
        }
    }
}

/// The size and the alignment of the array that holds a `ty`.
fn array_extent(
    layout: &DataLayout,
    ty: &Type,
    least_align: Option<u64>,
    span: Span,
) -> Result<(u64, u64)> {
    let align = layout.align(ty).max(least_align.unwrap_or(1));
    match layout.alloc_size(ty) {
        0 => Err(Fault::unsupported(
            span,
            format!("a parameter or result of the empty type {ty}"),
        )),
        size @ ..=MOST_BYTES => Ok((size, align.min(MOST_ALIGN))),
        _ => Err(Fault::limit(
            span,
            format!("a parameter or result holds over {MOST_BYTES} bytes"),
        )),
    }
}

impl Parameter {
    fn new(
        target: &Target,
        name: String,
        ty: &Type,
        attributes: &Attributes,
        is_kernel: bool,
        span: Span,
    ) -> Result<Self> {
        Ok(Self {
            name,
            shape: Shape::of(&target.layout, ty, attributes, is_kernel, span)?,
            ty: ty.clone(),
            extension: Extension::of(attributes),
        })
    }

    pub fn declaration(&self) -> String {
        self.declared_as(&self.name)
    }

    pub fn declared_as(&self, name: &str) -> String {
        match &self.shape {
            Shape::Scalar { ty, .. } => format!(".param .{ty} {name}"),
            Shape::Bytes { size, align } | Shape::ByValue { size, align } => {
                format!(".param .align {align} .b8 {name}[{size}]")
            }
        }
    }

    fn slots(&self, job: Job, place: impl Fn(u32) -> Place) -> Result<Vec<Slot>> {
        let (layout, span) = (&job.target.layout, job.global.span);
        let mut leaves = leaves(layout, &self.ty, span)?;
        let slot = |first: usize, count: u32, stride: u32, offset: u64| Slot {
            width: count * stride,
            content: Content::Lanes {
                leaves: first..first + count as usize,
                stride,
            },
            extension: self.extension,
            bank: job.isa.home(count * stride),
            location: Location::Memory(place((offset / 8) as u32)),
            uniform: false,
        };
        let align = match self.shape {
            Shape::ByValue { .. } => return Ok(vec![slot(0, 1, 64, 0)]),
            Shape::Scalar { width, .. } => {
                // ptxas spends an instruction on reading part of a parameter, and on widening a result.
                let is_narrow_result = self.extension == Extension::Undefined
                    && matches!(place(0), Place::Result { .. });
                let own = storage_width(leaves[0].ty.bits());
                let width = if is_narrow_result { own } else { width };
                return Ok(vec![slot(0, 1, width, 0)]);
            }
            Shape::Bytes { align, .. } => align * 8,
        };
        if has_odd_lanes(layout, &self.ty) {
            let bits = layout.scalar_bits(&self.ty);
            let (packed, padded) = (u64::from(bits), u64::from(storage_width(bits)));
            for leaf in &mut leaves {
                leaf.offset = leaf.offset / packed * padded + leaf.offset % packed;
            }
        }
        let mut slots = Vec::new();
        let mut first = 0;
        while let Some(leaf) = leaves.get(first) {
            let stride = storage_width(leaf.ty.bits());
            let is_aligned = |width: u64| width <= align && leaf.offset % width == 0;
            if !is_aligned(stride.into()) {
                slots.extend((0..stride).step_by(8).map(|offset| Slot {
                    content: Content::Part {
                        leaf: first,
                        offset,
                    },
                    ..slot(first, 1, 8, leaf.offset + u64::from(offset))
                }));
                first += 1;
                continue;
            }
            let packs = is_aligned(32) && fill_a_word(&leaves[first..]);
            let count = if packs { 32 / stride } else { 1 };
            slots.push(slot(first, count, stride, leaf.offset));
            first += count as usize;
        }
        Ok(slots)
    }
}

/// Whether the first few leaves are bytes or halves of one type that lie side by side in 32 bits.
fn fill_a_word(leaves: &[Leaf]) -> bool {
    let Leaf { ty, offset } = leaves[0];
    let bits = u64::from(ty.bits());
    let follows = |lane: u64| {
        leaves
            .get(lane as usize)
            .is_some_and(|leaf| leaf.ty == ty && leaf.offset == offset + lane * bits)
    };
    matches!(bits, 8 | 16) && (1..32 / bits).all(follows)
}
