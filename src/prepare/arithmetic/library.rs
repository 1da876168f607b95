//! The functions on floats that are no operations: the target's entry for them, or C's library.

use crate::error::Result;
use crate::ir::{Flags, FloatKind, Metadata, Operand, Operation, Type, Value};
use crate::meaning::{Op, Ty};
use crate::prepare::ValueId;
use crate::prepare::translate::{Scalars, Translator};

/// How many operands the function of this name has, in LLVM and in C alike.
pub fn arity(name: &str) -> Option<usize> {
    match name {
        "sin" | "cos" | "tan" | "asin" | "acos" | "atan" | "sinh" | "cosh" | "tanh" | "exp"
        | "exp2" | "exp10" | "log" | "log2" | "log10" => Some(1),
        "pow" | "atan2" => Some(2),
        _ => None,
    }
}

impl Translator<'_> {
    /// The target's entry `STEM.TYPE`, or with `afn` by preference `STEM.TYPE.afn`.
    pub fn own_entry(
        &mut self,
        stem: &str,
        ty: Ty,
        args: &[ValueId],
        flags: Flags,
    ) -> Option<ValueId> {
        let approximate = flags
            .contains(Flags::AFN)
            .then(|| format!("{stem}.{ty}.afn"));
        let mut names = approximate.into_iter().chain([format!("{stem}.{ty}")]);
        names.find_map(|name| self.apply_entry(&name, args))
    }

    /// The same, but a narrow type that has no entry takes that of its carrier. All arguments are floats.
    fn entry_or_wider(
        &mut self,
        stem: &str,
        ty: Ty,
        args: &[ValueId],
        flags: Flags,
    ) -> Option<ValueId> {
        let own = self.own_entry(stem, ty, args, flags);
        if own.is_some() || ty.bits() > 16 {
            return own;
        }
        let args: Vec<ValueId> = args
            .iter()
            .map(|&arg| self.reformatted(arg, ty, Ty::F32))
            .collect();
        let result = self.own_entry(stem, Ty::F32, &args, flags)?;
        Some(self.reformatted(result, Ty::F32, ty))
    }

    /// A quotient or a root by the target's faster way, where `afn` or `!fpmath` allows one.
    pub fn approximate(
        &mut self,
        op: Op,
        ty: Ty,
        args: &[Scalars],
        flags: Flags,
    ) -> Option<Scalars> {
        let (stem, rough_error) = match op {
            Op::FDiv => ("fdiv", 2.5),
            Op::Sqrt => ("llvm.sqrt", 1.0),
            _ => return None,
        };
        let is_rough = self
            .allowed_error()
            .is_some_and(|error| error >= rough_error);
        let ways = [("afn", flags.contains(Flags::AFN)), ("rough", is_rough)];
        ways.into_iter()
            .filter(|(_, is_allowed)| *is_allowed)
            .find_map(|(way, _)| {
                let lane = |at: usize| {
                    let lanes: Vec<ValueId> = args.iter().map(|arg| arg[at]).collect();
                    self.apply_entry(&format!("{stem}.{ty}.{way}"), &lanes)
                };
                (0..args[0].len()).map(lane).collect()
            })
    }

    /// The units in the last place that `!fpmath` lets the current instruction be off by.
    fn allowed_error(&self) -> Option<f32> {
        let (module, mut attachments) =
            (self.context.module, self.state.instruction.metadata.iter());
        let (_, node) = attachments.find(|(name, _)| name == "fpmath")?;
        let Metadata::Tuple(fields) = module.resolve(node) else {
            return None;
        };
        match module.resolve(fields.first()?) {
            Metadata::Value(Operand {
                ty: Type::Float(FloatKind::Float),
                value: Value::Bits(bits),
            }) => Some(f32::from_bits(*bits as u32)),
            _ => None,
        }
    }

    pub fn library_call(&mut self, name: &str, operation: &Operation) -> Result<Scalars> {
        let (ty, args) = (
            self.lane_type(&operation.ty)?,
            self.operands(&operation.operands)?,
        );
        let lane = |at: usize| {
            let lanes: Vec<ValueId> = args.iter().map(|arg| arg[at]).collect();
            self.library_function(name, ty, &lanes, operation.flags)
        };
        (0..args[0].len()).map(lane).collect()
    }

    pub fn library_function(
        &mut self,
        name: &str,
        ty: Ty,
        args: &[ValueId],
        flags: Flags,
    ) -> Result<ValueId> {
        if let Some(result) = self.entry_or_wider(&format!("llvm.{name}"), ty, args, flags) {
            return Ok(result);
        }
        let (wide, kind, suffix) = match ty {
            Ty::F64 => (ty, FloatKind::Double, ""),
            _ => (Ty::F32, FloatKind::Float, "f"),
        };
        let args: Vec<ValueId> = args
            .iter()
            .map(|&arg| self.reformatted(arg, ty, wide))
            .collect();
        let result = if self.context.isa.has("libm") {
            let passed: Vec<_> = args
                .iter()
                .map(|&arg| (Type::Float(kind), vec![arg]))
                .collect();
            self.call_runtime(&format!("{name}{suffix}"), &passed, &Type::Float(kind))?[0]
        } else {
            let derived = (name == "tan" && flags.contains(Flags::AFN))
                .then(|| self.rough_tangent(wide, &args));
            derived.flatten().ok_or_else(|| {
                self.unsupported(format!("`llvm.{name}` of {ty} on this cpu"))
                    .with_help(
                        "link the target's math library into the module, and call its function",
                    )
            })?
        };
        Ok(self.reformatted(result, wide, ty))
    }

    fn rough_tangent(&mut self, ty: Ty, args: &[ValueId]) -> Option<ValueId> {
        let [sine, cosine] =
            ["llvm.sin", "llvm.cos"].map(|stem| self.own_entry(stem, ty, args, Flags::AFN));
        Some(self.float(Op::FDiv, ty, &[sine?, cosine?]))
    }
}
