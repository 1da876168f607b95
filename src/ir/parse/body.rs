//! The grammar of a function's body: its blocks, and the names of its values.

use cranelift_entity::PrimaryMap;
use indexmap::IndexMap;
use indexmap::map::Entry;
use rustc_hash::FxBuildHasher;

use super::Parser;
use super::call::DEBUG_CALL;
use super::lexer::{Name, Token};
use crate::error::{Fault, Result, Span};
use crate::ir::{Block, BlockId, Instruction, Local, LocalId, Opcode, Type};

/// The names in one function. Each gets its id at its first mention.
#[derive(Default)]
pub struct Scope<'a> {
    is_open: bool,
    /// In order, since most uses are of a recent name, which is then still in the cache.
    symbols: IndexMap<Name<'a>, Symbol, FxBuildHasher>,
    locals: PrimaryMap<LocalId, Local>,
    /// From a block's id by first mention to its id in source order.
    block_order: PrimaryMap<BlockId, BlockId>,
    next_number: u32,
}

struct Symbol {
    target: Target,
    /// Where it was first used, while it has no definition.
    pending: Option<Span>,
}

#[derive(Clone, Copy)]
enum Target {
    Value(LocalId),
    Block(BlockId),
}

impl<'a> Scope<'a> {
    pub fn open(&mut self) {
        self.is_open = true;
    }

    pub fn into_locals(self) -> PrimaryMap<LocalId, Local> {
        self.locals
    }

    /// A value that the text does not mention.
    pub fn unnamed_local(&mut self, ty: Type) -> LocalId {
        let name = String::new();
        self.locals.push(Local { name, ty })
    }

    /// A new name becomes a value of the type `ty`, or without one a block.
    fn mention(&mut self, name: Name<'a>, span: Span, ty: Option<&Type>) -> &mut Symbol {
        match self.symbols.entry(name) {
            Entry::Occupied(entry) => entry.into_mut(),
            Entry::Vacant(entry) => {
                let target = match ty {
                    Some(ty) => Target::Value(self.locals.push(Local {
                        name: entry.key().text(),
                        ty: ty.clone(),
                    })),
                    None => Target::Block(self.block_order.push(BlockId::from_u32(0))),
                };
                entry.insert(Symbol {
                    target,
                    pending: Some(span),
                })
            }
        }
    }

    /// What has no name takes the next number. Numbers may skip ahead, but never go back.
    fn define(&mut self, name: Option<Name<'a>>, span: Span, ty: Option<&Type>) -> Result<Target> {
        let name = match name {
            Some(Name::Text(text)) if text.is_empty() => Name::Number(self.next_number),
            name => name.unwrap_or(Name::Number(self.next_number)),
        };
        if let Name::Number(number) = name {
            if number < self.next_number {
                let fault = Fault::malformed(
                    span,
                    format!("the number here must be at least {}", self.next_number),
                );
                return Err(fault.with_help(
                    "parameters, blocks and results without a name each take the next number",
                ));
            }
            self.next_number = number.saturating_add(1);
        }
        let symbol = self.mention(name, span, ty);
        match symbol.pending.take() {
            Some(_) => Ok(symbol.target),
            None => Err(Fault::malformed(span, "this name is defined twice")),
        }
    }
}

impl<'a> Parser<'a> {
    pub fn define_local(
        &mut self,
        name: Option<Name<'a>>,
        span: Span,
        ty: &Type,
    ) -> Result<LocalId> {
        match self.scope.define(name, span, Some(ty))? {
            Target::Value(local) => {
                // An earlier use only claimed a type, which the verifier checks.
                self.scope.locals[local].ty.clone_from(ty);
                Ok(local)
            }
            Target::Block(_) => Err(Fault::malformed(
                span,
                "this value's name is also used for a block",
            )),
        }
    }

    pub fn local_use(&mut self, ty: &Type) -> Result<LocalId> {
        let span = self.span();
        match self.name_use(Some(ty))? {
            Target::Value(local) => Ok(local),
            Target::Block(_) => Err(self.complain(span, "is a block, not a value")),
        }
    }

    pub fn block_use(&mut self) -> Result<BlockId> {
        let span = self.span();
        match self.name_use(None)? {
            Target::Block(block) => Ok(block),
            Target::Value(_) => Err(self.complain(span, "is a value, not a block")),
        }
    }

    /// `label %name`.
    pub fn label(&mut self) -> Result<BlockId> {
        self.expect_word("label")?;
        self.block_use()
    }

    fn name_use(&mut self, ty: Option<&Type>) -> Result<Target> {
        let span = self.span();
        let name = self.name(Token::Local)?;
        if !self.scope.is_open {
            return Err(self.complain(span, "is used outside a function"));
        }
        Ok(self.scope.mention(name, span, ty).target)
    }

    pub fn body(&mut self) -> Result<PrimaryMap<BlockId, Block>> {
        self.expect(Token::OpenBrace)?;
        let mut blocks = PrimaryMap::new();
        loop {
            blocks.push(self.block(blocks.next_key())?);
            while self.spelling() == "uselistorder" {
                self.use_list_order()?;
            }
            if self.eat(Token::CloseBrace) {
                break;
            }
        }
        let pending = self
            .scope
            .symbols
            .values()
            .filter_map(|symbol| symbol.pending);
        if let Some(span) = pending.min_by_key(|span| span.start) {
            return Err(self.complain(span, "is not defined"));
        }
        for instruction in blocks
            .values_mut()
            .flat_map(|block| &mut block.instructions)
        {
            renumber_blocks(&mut instruction.operation.opcode, &self.scope.block_order);
        }
        Ok(blocks)
    }

    /// About how many values the block ahead defines. Growing the tables instead costs a long block dearly.
    fn results_before_label(&self) -> usize {
        let ahead = self.tokens[self.position..].iter().map(|&(token, _)| token);
        ahead
            .take_while(|token| !matches!(token, Token::Label | Token::CloseBrace))
            .filter(|&token| token == Token::Equals)
            .count()
    }

    fn block(&mut self, id: BlockId) -> Result<Block> {
        let span = self.span();
        let label =
            (self.peek() == Token::Label).then(|| Name::new(self.advance().trim_end_matches(':')));
        // Without a label, a search could run over all the later blocks, for each of them.
        let results = if label.is_some() || id.as_u32() == 0 {
            self.results_before_label()
        } else {
            0
        };
        self.scope.symbols.reserve(results);
        self.scope.locals.reserve(results);
        let name = label
            .as_ref()
            .map_or_else(|| self.scope.next_number.to_string(), Name::text);
        match self.scope.define(label, span, None)? {
            Target::Block(mentioned) => self.scope.block_order[mentioned] = id,
            Target::Value(_) => {
                return Err(Fault::malformed(
                    span,
                    "this block's name is also used for a value",
                ));
            }
        }
        let mut instructions = Vec::with_capacity(results + 1);
        loop {
            match self.peek() {
                Token::DebugRecord => self.debug_record()?,
                Token::Label | Token::CloseBrace => {
                    let fault = self.expected("an instruction");
                    return Err(fault
                        .with_help("every block ends with a terminator, such as `br` or `ret`"));
                }
                Token::Word if self.spelling() == "indirectbr" => {
                    instructions.extend(self.indirect_branch()?);
                    return Ok(Block { name, instructions });
                }
                _ => {
                    let Some(instruction) = self.instruction()? else {
                        continue;
                    };
                    let ends_block = instruction.operation.opcode.successors().is_some();
                    instructions.push(instruction);
                    if ends_block {
                        return Ok(Block { name, instructions });
                    }
                }
            }
        }
    }

    /// Gives `None` for a call that only carries debug information.
    fn instruction(&mut self) -> Result<Option<Instruction>> {
        let start = self.span();
        let mut name = None;
        if self.peek() == Token::Local {
            name = Some(self.name(Token::Local)?);
            self.expect(Token::Equals)?;
        }
        let operation = self.operation()?;
        let span = self.span_from(start);
        let mut metadata = Vec::new();
        while self.eat(Token::Comma) {
            self.attachment(&mut metadata)?;
        }
        let result = match &operation.ty {
            Type::Void if name.is_some() => {
                return Err(self.complain(start, "names an instruction that has no result"));
            }
            Type::Void => None,
            ty => Some(self.define_local(name, start, ty)?),
        };
        let is_debug_call = matches!(
            operation.opcode,
            Opcode::Other {
                name: DEBUG_CALL,
                ..
            }
        );
        Ok((!is_debug_call).then_some(Instruction {
            result,
            operation,
            metadata,
            span,
        }))
    }
}

fn renumber_blocks(opcode: &mut Opcode, order: &PrimaryMap<BlockId, BlockId>) {
    let renumber = |block: &mut BlockId| *block = order[*block];
    match opcode {
        Opcode::Br(to) => renumber(to),
        Opcode::CondBr { yes, no } => [yes, no].into_iter().for_each(renumber),
        Opcode::Switch { default, cases } => cases.iter_mut().chain([default]).for_each(renumber),
        Opcode::Phi(blocks)
        | Opcode::Other {
            successors: Some(blocks),
            ..
        } => blocks.iter_mut().for_each(renumber),
        _ => {}
    }
}
