//! The address of a block is a small number, and `indirectbr` is a switch on it.

use super::Parser;
use super::instruction::unflagged;
use super::lexer::{Name, Token};
use crate::error::Result;
use crate::ir::{Cast, GlobalId, Instruction, Opcode, Operand, Operation, Type, Value};

const NUMBER: Type = Type::Int(32);

impl<'a> Parser<'a> {
    /// No block has the number 0, which would be a null pointer.
    fn label_number(&mut self, function: GlobalId, block: Name<'a>) -> Operand {
        let next = self.label_numbers.len() as u128 + 1;
        let number = *self.label_numbers.entry((function, block)).or_insert(next);
        Operand {
            ty: NUMBER,
            value: Value::Bits(number),
        }
    }

    /// What follows `blockaddress`.
    pub fn block_address(&mut self, ty: &Type) -> Result<Value> {
        let number = self.parenthesized(|parser| {
            let function = parser.global_use()?;
            parser.expect(Token::Comma)?;
            let block = parser.name(Token::Local)?;
            Ok(parser.label_number(function, block))
        })?;
        let address = unflagged(Opcode::Cast(Cast::IntToPtr), ty.clone(), vec![number]);
        Ok(Value::Expression(Box::new(address)))
    }

    /// An `indirectbr` as the instructions that it stands for.
    pub fn indirect_branch(&mut self) -> Result<[Instruction; 2]> {
        let (start, function) = (self.span(), self.module.globals.next_key());
        self.advance();
        let address = self.operand()?;
        self.expect(Token::Comma)?;
        self.expect(Token::OpenBracket)?;
        let targets = self.list(Token::CloseBracket, |parser| {
            let name = Name::new(parser.spelling_at(1).get(1..).unwrap_or_default());
            Ok((parser.label()?, parser.label_number(function, name)))
        })?;
        let span = self.span_from(start);
        while self.eat(Token::Comma) {
            self.attachment(&mut Vec::new())?;
        }
        let local = self.scope.unnamed_local(NUMBER);
        let mut operands = vec![Operand {
            ty: NUMBER,
            value: Value::Local(local),
        }];
        // A label may be listed twice, and its phis then count on both edges.
        let (mut cases, mut seen) = (Vec::new(), rustc_hash::FxHashSet::default());
        for (index, (block, mut number)) in targets.iter().cloned().enumerate().skip(1) {
            if !seen.insert(block) {
                number.value = Value::Bits(u128::from(u32::MAX) - index as u128);
            }
            cases.push(block);
            operands.push(number);
        }
        let branch = match targets.first() {
            Some(&(default, _)) => {
                unflagged(Opcode::Switch { default, cases }, Type::Void, operands)
            }
            None => unflagged(Opcode::Unreachable, Type::Void, Vec::new()),
        };
        let number = unflagged(Opcode::Cast(Cast::PtrToInt), NUMBER, vec![address]);
        let instruction = |(result, operation): (_, Operation)| Instruction {
            result,
            operation,
            metadata: Vec::new(),
            span,
        };
        Ok([(Some(local), number), (None, branch)].map(instruction))
    }
}
