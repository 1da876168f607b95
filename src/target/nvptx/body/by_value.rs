//! Reads a `byval` parameter: in place if every use allows that, and else from a copy in the frame.

use std::borrow::Cow;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::{FRAME_BASE, Printer, address};
use crate::isa::Form;
use crate::isa::abi::Place;
use crate::machine::{Function, Inst, Kind, Name, Reg, Value};
use crate::meaning::{Shape as OpShape, sign_extend};
use crate::rules::{Expr, Head};
use crate::target::nvptx::abi::{Interface, Shape};
use crate::target::nvptx::names::FRAME;

/// The operands of a load, as `memory.rules` lists them.
const SPACE: usize = 0;
const BASE: usize = 1;
const OFFSET: usize = 2;

/// The offset and the width of each access that copies an object.
pub fn pieces(size: u64, align: u64) -> impl Iterator<Item = (u32, u32)> {
    // The size is a multiple of the type's own alignment, and `align` may be larger.
    let step = align.min(8).min(1 << size.trailing_zeros()) as u32;
    let offsets = (0..size as u32).step_by(step as usize);
    offsets.map(move |offset| (offset, 8 * step))
}

/// Whether this is a plain load that starts within an object of this size.
fn loads_within(inst: &Inst, size: u64) -> bool {
    let meaning = inst.instruction().and_then(|own| own.meaning.as_ref());
    let is_load =
        matches!(meaning, Some(Expr::Apply(Head::Op(root), _)) if root.op.shape() == OpShape::Load);
    let offset = match inst.operands.get(OFFSET).map(|offset| offset.value) {
        Some(Value::Constant { width, bits }) => sign_extend(bits, width),
        _ => 0,
    };
    is_load && inst.reorderable && u64::try_from(offset).is_ok_and(|offset| offset < size)
}

/// The registers that are only loaded from, each with the name of the parameter that it points to.
pub fn read_in_place(code: &Function, interface: &Interface) -> FxHashMap<Name, String> {
    let mut found = FxHashMap::default();
    for inst in code.insts() {
        if let Kind::Read(Place::Param { index, .. }) = inst.kind
            && let param = &interface.params[index as usize]
            && let Shape::ByValue { size, .. } = param.shape
        {
            found.insert(inst.defs[0].name, (&param.name, size));
        }
    }
    for inst in code.insts() {
        let defines = !matches!(inst.kind, Kind::Read(Place::Param { .. }));
        for def in inst.defs.iter().filter(|_| defines) {
            found.remove(&def.name);
        }
        for reg in inst.uses() {
            if found
                .get(&reg.name)
                .is_some_and(|&(_, size)| !loads_within(inst, size))
            {
                found.remove(&reg.name);
            }
        }
    }
    let named = found
        .into_iter()
        .map(|(reg, (name, _))| (reg, name.clone()));
    named.collect()
}

impl Printer<'_> {
    /// Makes a load through such a register name the parameter.
    pub(super) fn redirect_to_parameter(&self, load: &mut Cow<Inst>) {
        let Some(name) = load.uses().find_map(|reg| self.in_place.get(&reg.name)) else {
            return;
        };
        for (index, text) in [(SPACE, ".param"), (BASE, name)] {
            let form = load.to_mut().operands[index].form.as_mut();
            Arc::<Form>::make_mut(form.expect("a load's operands have forms")).text = text.into();
        }
    }

    /// A `byval` parameter may be written to, and a `.param` may not.
    pub(super) fn copy_to_frame(&mut self, pointer: Reg, param: &str, size: u64, align: u64) {
        let start = self.code.frame.reserve(size as u32, align as u32);
        for (offset, width) in pieces(size, align) {
            let piece = self.code.new_register(pointer.bank, width);
            self.load_parameter(piece, param, offset);
            let (to, piece) = (address(FRAME_BASE, start + offset), self.register(piece));
            self.line(format!("st.local.b{width} {to}, {piece}"));
        }
        let pointer = self.register(pointer);
        self.line(format!("cvta.local.u64 {pointer}, {FRAME}"));
        self.line(format!("add.u64 {pointer}, {pointer}, {start}"));
    }
}
