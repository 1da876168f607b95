//! The grammar of instructions and constant expressions, with the type that each one gives.

use super::Parser;
use super::lexer::Token;
use crate::error::{Fault, Result};
use crate::ir::spelling::FLAGS;
use crate::ir::{
    Binary, Cast, Flags, FloatPredicate, IntPredicate, Opcode, Operand, Operation, Type, Value,
};

/// A constant expression puts its operands in parentheses, each with a type, and names no local.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Form {
    Instruction,
    Constant,
}

pub fn unflagged(opcode: Opcode, ty: Type, operands: Vec<Operand>) -> Operation {
    Operation {
        opcode,
        ty,
        flags: Flags::empty(),
        operands,
    }
}

/// An operation without effects, and the flags that it may carry. The opcode's details come later.
fn pure_opcode(word: &str) -> Option<(Opcode, Flags)> {
    let wrapping = Flags::NUW | Flags::NSW;
    if let Some(binary) = Binary::from_name(word) {
        let allowed = match binary {
            Binary::Add | Binary::Sub | Binary::Mul | Binary::Shl => wrapping,
            Binary::UDiv | Binary::SDiv | Binary::LShr | Binary::AShr => Flags::EXACT,
            Binary::Or => Flags::DISJOINT,
            _ if binary.is_float() => Flags::FAST,
            _ => Flags::empty(),
        };
        return Some((Opcode::Binary(binary), allowed));
    }
    if let Some(cast) = Cast::from_name(word) {
        let allowed = match cast {
            Cast::Trunc => wrapping,
            Cast::ZExt => Flags::NNEG,
            Cast::UiToFp => Flags::NNEG | Flags::FAST,
            Cast::FpTrunc | Cast::FpExt | Cast::SiToFp => Flags::FAST,
            _ => Flags::empty(),
        };
        return Some((Opcode::Cast(cast), allowed));
    }
    Some(match word {
        "getelementptr" => (
            Opcode::GetElementPtr(Type::Void),
            Flags::INBOUNDS | Flags::NUSW | Flags::NUW,
        ),
        "icmp" => (Opcode::ICmp(IntPredicate::Eq), Flags::SAMESIGN),
        "fcmp" => (Opcode::FCmp(FloatPredicate::False), Flags::FAST),
        "fneg" => (Opcode::FNeg, Flags::FAST),
        "select" => (Opcode::Select, Flags::FAST),
        "freeze" => (Opcode::Freeze, Flags::empty()),
        "extractelement" => (Opcode::ExtractElement, Flags::empty()),
        "insertelement" => (Opcode::InsertElement, Flags::empty()),
        "shufflevector" => (Opcode::ShuffleVector(Vec::new()), Flags::empty()),
        "extractvalue" => (Opcode::ExtractValue(Vec::new()), Flags::empty()),
        "insertvalue" => (Opcode::InsertValue(Vec::new()), Flags::empty()),
        _ => return None,
    })
}

impl Parser<'_> {
    pub fn operation(&mut self) -> Result<Operation> {
        if let Some(operation) = self.pure_operation(Form::Instruction)? {
            return Ok(operation);
        }
        let rule = match self.spelling() {
            "call" | "tail" | "musttail" | "notail" => return self.call(),
            "load" => Self::load,
            "store" => Self::store,
            "alloca" => Self::alloca,
            "atomicrmw" => Self::atomic_rmw,
            "cmpxchg" => Self::compare_exchange,
            "fence" => Self::fence,
            "va_arg" => Self::va_arg,
            "phi" => Self::phi,
            "ret" => Self::ret,
            "br" => Self::branch,
            "switch" => Self::switch,
            "unreachable" => {
                |_: &mut Self| Ok(unflagged(Opcode::Unreachable, Type::Void, Vec::new()))
            }
            _ => return self.uncompiled_operation(),
        };
        self.advance();
        rule(self)
    }

    pub fn flags(&mut self, allowed: Flags) -> Result<Flags> {
        let mut flags = Flags::empty();
        while let Some((_, flag)) = FLAGS.iter().find(|(name, _)| *name == self.spelling()) {
            if !allowed.contains(*flag) {
                return Err(self.complain(self.span(), "does not apply to this operation"));
            }
            flags |= *flag;
            self.advance();
        }
        Ok(flags)
    }

    pub fn operand_in(&mut self, form: Form) -> Result<Operand> {
        match form {
            Form::Instruction => self.operand(),
            Form::Constant => self.constant(),
        }
    }

    pub fn operands(&mut self, count: usize, form: Form) -> Result<Vec<Operand>> {
        let mut operands = Vec::with_capacity(count);
        for index in 0..count {
            if index > 0 {
                self.expect(Token::Comma)?;
            }
            operands.push(self.operand_in(form)?);
        }
        Ok(operands)
    }

    /// Gives `None`, and takes nothing, if the next word is no such operation.
    pub fn pure_operation(&mut self, form: Form) -> Result<Option<Operation>> {
        let Some((mut opcode, allowed)) = self.eat_keyword(pure_opcode) else {
            return Ok(None);
        };
        let flags = self.flags(allowed)?;
        match &mut opcode {
            Opcode::ICmp(predicate) => {
                *predicate = self.keyword(
                    "an integer comparison, such as `eq`",
                    IntPredicate::from_name,
                )?
            }
            Opcode::FCmp(predicate) => {
                *predicate = self.keyword(
                    "a float comparison, such as `oeq`",
                    FloatPredicate::from_name,
                )?
            }
            Opcode::GetElementPtr(_) if self.eat_word("inrange") => self.skip_parentheses()?,
            _ => {}
        }
        let (ty, operands) = match form {
            Form::Instruction => self.pure_operands(&mut opcode, form)?,
            Form::Constant => {
                self.parenthesized(|parser| parser.pure_operands(&mut opcode, form))?
            }
        };
        Ok(Some(Operation {
            opcode,
            ty,
            flags,
            operands,
        }))
    }

    /// Completes the opcode, and gives the result's type and the operands.
    fn pure_operands(&mut self, opcode: &mut Opcode, form: Form) -> Result<(Type, Vec<Operand>)> {
        let start = self.span();
        let operands = match opcode {
            Opcode::GetElementPtr(element) => return self.element_pointer(element, form),
            Opcode::Binary(_) | Opcode::ICmp(_) | Opcode::FCmp(_) if form == Form::Instruction => {
                let left = self.operand()?;
                self.expect(Token::Comma)?;
                let right = self.operand_of(left.ty.clone())?;
                vec![left, right]
            }
            Opcode::FNeg | Opcode::Freeze | Opcode::Cast(_) | Opcode::ExtractValue(_) => {
                self.operands(1, form)?
            }
            Opcode::Select | Opcode::InsertElement => self.operands(3, form)?,
            _ => self.operands(2, form)?,
        };
        let first = &operands[0].ty;
        let ty = match opcode {
            Opcode::Cast(_) => {
                self.expect_word("to")?;
                self.ty()?
            }
            Opcode::ICmp(_) | Opcode::FCmp(_) => first.with_scalar(Type::Int(1)),
            Opcode::Select => operands[1].ty.clone(),
            Opcode::ExtractElement => first.scalar().clone(),
            Opcode::ShuffleVector(mask) => {
                self.shuffle_mask(mask)?.with_scalar(first.scalar().clone())
            }
            Opcode::InsertValue(indices) => {
                *indices = self.indices()?;
                first.clone()
            }
            Opcode::ExtractValue(indices) => {
                *indices = self.indices()?;
                let missing = || {
                    Fault::malformed(
                        self.span_from(start),
                        format!("{first} has no member at these indices"),
                    )
                };
                first.member(indices).ok_or_else(missing)?.clone()
            }
            _ => first.clone(),
        };
        Ok((ty, operands))
    }

    fn element_pointer(&mut self, element: &mut Type, form: Form) -> Result<(Type, Vec<Operand>)> {
        *element = self.ty()?;
        self.expect(Token::Comma)?;
        let mut operands = vec![self.operand_in(form)?];
        while self.eat_separator() {
            self.eat_word("inrange");
            operands.push(self.operand_in(form)?);
        }
        let pointer = &operands[0].ty;
        let vector = operands
            .iter()
            .find(|operand| matches!(operand.ty, Type::Vector { .. }));
        let ty = vector
            .map_or(pointer, |operand| &operand.ty)
            .with_scalar(pointer.scalar().clone());
        Ok((ty, operands))
    }

    fn indices(&mut self) -> Result<Vec<u32>> {
        self.expect(Token::Comma)?;
        let mut indices = vec![self.number()?];
        while self.eat_separator() {
            indices.push(self.number()?);
        }
        Ok(indices)
    }

    /// Fills in the lanes, and gives the mask's type.
    fn shuffle_mask(&mut self, mask: &mut Vec<Option<u32>>) -> Result<Type> {
        self.expect(Token::Comma)?;
        let start = self.span();
        let Operand { ty, value } = self.constant()?;
        let lane = |operand: &Operand| match (&operand.ty, &operand.value) {
            (Type::Int(32), Value::Bits(bits)) => Some(Some(*bits as u32)),
            (Type::Int(32), Value::Undefined) => Some(None),
            _ => None,
        };
        let count = ty.lanes() as usize;
        let lanes = match &value {
            Value::Zero => Some(vec![Some(0); count]),
            Value::Undefined => Some(vec![None; count]),
            Value::Splat(element) => lane(element).map(|lane| vec![lane; count]),
            Value::Aggregate(elements) if elements.len() == count => {
                elements.iter().map(lane).collect()
            }
            _ => None,
        };
        match (lanes, &ty) {
            (Some(lanes), Type::Vector { element, .. }) if **element == Type::Int(32) => {
                *mask = lanes
            }
            _ => {
                return Err(Fault::malformed(
                    self.span_from(start),
                    "a shuffle's mask must be a constant vector of i32",
                ));
            }
        }
        Ok(ty)
    }

    fn phi(&mut self) -> Result<Operation> {
        let flags = self.flags(Flags::FAST)?;
        let ty = self.ty()?;
        let (mut operands, mut blocks) = (Vec::new(), Vec::new());
        let mut more = self.peek() == Token::OpenBracket;
        while more {
            self.expect(Token::OpenBracket)?;
            operands.push(self.operand_of(ty.clone())?);
            self.expect(Token::Comma)?;
            blocks.push(self.block_use()?);
            self.expect(Token::CloseBracket)?;
            more = self.eat_separator();
        }
        Ok(Operation {
            opcode: Opcode::Phi(blocks),
            ty,
            flags,
            operands,
        })
    }

    fn ret(&mut self) -> Result<Operation> {
        let operands = if self.eat_word("void") {
            Vec::new()
        } else {
            vec![self.operand()?]
        };
        Ok(unflagged(Opcode::Ret, Type::Void, operands))
    }

    fn branch(&mut self) -> Result<Operation> {
        if self.spelling() == "label" {
            return Ok(unflagged(Opcode::Br(self.label()?), Type::Void, Vec::new()));
        }
        let condition = self.operand()?;
        self.expect(Token::Comma)?;
        let yes = self.label()?;
        self.expect(Token::Comma)?;
        let no = self.label()?;
        Ok(unflagged(
            Opcode::CondBr { yes, no },
            Type::Void,
            vec![condition],
        ))
    }

    fn switch(&mut self) -> Result<Operation> {
        let mut operands = vec![self.operand()?];
        self.expect(Token::Comma)?;
        let default = self.label()?;
        self.expect(Token::OpenBracket)?;
        let mut cases = Vec::new();
        while !self.eat(Token::CloseBracket) {
            operands.push(self.constant()?);
            self.expect(Token::Comma)?;
            cases.push(self.label()?);
        }
        Ok(unflagged(
            Opcode::Switch { default, cases },
            Type::Void,
            operands,
        ))
    }
}
