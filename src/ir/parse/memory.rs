//! The grammar of the instructions that allocate, read, write and order memory.

use std::sync::Arc;

use super::Parser;
use super::instruction::{Form, unflagged};
use super::lexer::Token;
use crate::error::Result;
use crate::ir::{Access, Atomicity, Opcode, Operand, Operation, Ordering, Type, Value};

const ATOMIC_OPERATIONS: &str = "xchg add sub and nand or xor max min umax umin fadd fsub fmax fmin \
    fmaximum fminimum fmaximumnum fminimumnum uinc_wrap udec_wrap usub_cond usub_sat";

impl Parser<'_> {
    pub fn alloca(&mut self) -> Result<Operation> {
        self.eat_word("inalloca");
        self.eat_word("swifterror");
        let element = self.ty()?;
        let has_count =
            !matches!(self.spelling_at(1), "align" | "addrspace") && self.eat_separator();
        let count = if has_count {
            self.operand()?
        } else {
            Operand {
                ty: Type::Int(32),
                value: Value::Bits(1),
            }
        };
        let align = self.alignment()?;
        let space = if self.eat_clause("addrspace") {
            self.address_space_number()?
        } else {
            0
        };
        Ok(unflagged(
            Opcode::Alloca { element, align },
            Type::Ptr(space),
            vec![count],
        ))
    }

    fn alignment(&mut self) -> Result<Option<u64>> {
        if self.eat_clause("align") {
            self.number().map(Some)
        } else {
            Ok(None)
        }
    }

    fn ordering(&mut self) -> Result<Ordering> {
        self.keyword(
            "a memory ordering, such as `monotonic`",
            Ordering::from_name,
        )
    }

    fn atomicity(&mut self) -> Result<Atomicity> {
        let scope = if self.eat_word("syncscope") {
            self.parenthesized(Self::string)?
        } else {
            String::new()
        };
        Ok(Atomicity {
            ordering: self.ordering()?,
            scope,
        })
    }

    /// What follows the operands of a memory operation.
    fn access(&mut self, is_atomic: bool, volatile: bool) -> Result<Access> {
        let atomic = if is_atomic {
            Some(self.atomicity()?)
        } else {
            None
        };
        Ok(Access {
            volatile,
            atomic,
            align: self.alignment()?,
        })
    }

    pub fn load(&mut self) -> Result<Operation> {
        let (is_atomic, volatile) = (self.eat_word("atomic"), self.eat_word("volatile"));
        let ty = self.ty()?;
        self.expect(Token::Comma)?;
        let address = self.operand()?;
        Ok(unflagged(
            Opcode::Load(self.access(is_atomic, volatile)?),
            ty,
            vec![address],
        ))
    }

    pub fn store(&mut self) -> Result<Operation> {
        let (is_atomic, volatile) = (self.eat_word("atomic"), self.eat_word("volatile"));
        let operands = self.operands(2, Form::Instruction)?;
        Ok(unflagged(
            Opcode::Store(self.access(is_atomic, volatile)?),
            Type::Void,
            operands,
        ))
    }

    pub fn atomic_rmw(&mut self) -> Result<Operation> {
        let volatile = self.eat_word("volatile");
        let lookup = |word: &str| ATOMIC_OPERATIONS.split(' ').find(|&name| name == word);
        let operation = self
            .keyword("an atomic operation, such as `add`", lookup)?
            .to_owned();
        let operands = self.operands(2, Form::Instruction)?;
        let access = self.access(true, volatile)?;
        Ok(unflagged(
            Opcode::AtomicRmw { operation, access },
            operands[1].ty.clone(),
            operands,
        ))
    }

    pub fn compare_exchange(&mut self) -> Result<Operation> {
        let (weak, volatile) = (self.eat_word("weak"), self.eat_word("volatile"));
        let operands = self.operands(3, Form::Instruction)?;
        let atomic = Some(self.atomicity()?);
        let failure = self.ordering()?;
        let access = Access {
            volatile,
            atomic,
            align: self.alignment()?,
        };
        let ty = Type::Struct {
            packed: false,
            fields: Arc::new([operands[1].ty.clone(), Type::Int(1)]),
        };
        Ok(unflagged(
            Opcode::CmpXchg {
                weak,
                access,
                failure,
            },
            ty,
            operands,
        ))
    }

    pub fn fence(&mut self) -> Result<Operation> {
        Ok(unflagged(
            Opcode::Fence(self.atomicity()?),
            Type::Void,
            Vec::new(),
        ))
    }
}
