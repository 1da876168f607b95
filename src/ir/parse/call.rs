//! The grammar of calls, and of the instructions that are parsed and never compiled.

use cranelift_entity::PrimaryMap;

use super::Parser;
use super::instruction::unflagged;
use super::lexer::{Name, Token};
use crate::error::{Fault, Result, Span};
use crate::ir::{
    Attributes, BlockId, Call, Convention, Flags, FloatKind, Function, Global, GlobalId,
    GlobalKind, InlineAssembly, Linkage, Local, Opcode, Operand, Operation, Param, Tail, Type,
    Value, Visibility,
};

/// Marks a call to `llvm.dbg.*` until its block drops it.
pub const DEBUG_CALL: &str = "a debug intrinsic";

const UNCOMPILED: [&str; 9] = [
    "invoke",
    "callbr",
    "resume",
    "landingpad",
    "catchswitch",
    "catchpad",
    "cleanuppad",
    "catchret",
    "cleanupret",
];

impl<'a> Parser<'a> {
    pub fn call(&mut self) -> Result<Operation> {
        let first = self.advance();
        if first != "call" {
            self.expect_word("call")?;
        }
        let tail = match first {
            "tail" => Tail::May,
            "musttail" => Tail::Must,
            _ => Tail::No,
        };
        self.call_site(tail, true)
    }

    pub fn va_arg(&mut self) -> Result<Operation> {
        let list = self.operand()?;
        self.expect(Token::Comma)?;
        Ok(unflagged(Opcode::VaArg, self.ty()?, vec![list]))
    }

    fn inline_assembly(&mut self) -> Result<Option<InlineAssembly>> {
        if !self.eat_word("asm") {
            return Ok(None);
        }
        let mut has_side_effects = false;
        while matches!(
            self.spelling(),
            "sideeffect" | "alignstack" | "inteldialect" | "unwind"
        ) {
            has_side_effects |= self.advance() == "sideeffect";
        }
        let template = self.string()?;
        self.expect(Token::Comma)?;
        Ok(Some(InlineAssembly {
            template,
            constraints: self.string()?,
            has_side_effects,
        }))
    }

    fn call_site(&mut self, tail: Tail, may_drop: bool) -> Result<Operation> {
        let flags = self.flags(Flags::FAST)?;
        let convention = self.convention()?;
        let result_attributes = self.attributes()?;
        let pointer = Type::Ptr(self.address_space()?.unwrap_or(self.layout.program_space));
        let ty = self.result_type()?;
        let signature = self.signature()?;

        let span = self.span();
        let intrinsic = self.intrinsic_name();
        let undeclared = intrinsic
            .as_ref()
            .filter(|name| !self.globals.contains_key(name));
        let assembly = self.inline_assembly()?;
        let mut callee = if assembly.is_some() || undeclared.is_some() && self.eat(Token::Global) {
            Operand {
                ty: pointer,
                value: Value::Undefined,
            }
        } else {
            self.operand_of(pointer)?
        };
        let (operands, argument_attributes) = self.arguments()?;
        let attributes = self.attributes_with_groups()?;
        let bundles = if self.eat(Token::OpenBracket) {
            self.list(Token::CloseBracket, Self::bundle)?
        } else {
            Vec::new()
        };

        let mut fixed_arguments = None;
        if let Some(signature) = signature {
            fixed_arguments = signature.variadic.then_some(signature.params.len());
            let fixed = operands.iter().take(fixed_arguments.unwrap_or(usize::MAX));
            if !fixed.map(|operand| &operand.ty).eq(&signature.params) {
                return Err(Fault::malformed(
                    self.span_from(span),
                    "the arguments do not match the call's function type",
                ));
            }
        }
        if may_drop
            && ty == Type::Void
            && matches!(&intrinsic, Some(Name::Text(name)) if name.starts_with("llvm.dbg."))
        {
            return Ok(unflagged(
                Opcode::Other {
                    name: DEBUG_CALL,
                    successors: None,
                },
                ty,
                Vec::new(),
            ));
        }
        if let Some(name) = undeclared {
            let fixed = &operands[..fixed_arguments.unwrap_or(operands.len())];
            let wanted = Wanted {
                result: &ty,
                arguments: fixed,
                variadic: fixed_arguments.is_some(),
            };
            callee.value = Value::Global(self.imply(name.text(), span, wanted));
        }
        let call = Call {
            callee,
            assembly,
            tail,
            convention,
            attributes,
            result_attributes,
            argument_attributes,
            fixed_arguments,
            bundles,
        };
        Ok(Operation {
            opcode: Opcode::Call(Box::new(call)),
            ty,
            flags,
            operands,
        })
    }

    fn arguments(&mut self) -> Result<(Vec<Operand>, Vec<Attributes>)> {
        self.expect(Token::OpenParen)?;
        let mut attributes = Vec::with_capacity(2);
        let (operands, _) = self.parameter_list(|parser| {
            let ty = parser.ty()?;
            attributes.push(parser.attributes()?);
            parser.operand_of(ty)
        })?;
        Ok((operands, attributes))
    }

    fn bundle(&mut self) -> Result<(String, Vec<Operand>)> {
        let tag = self.string()?;
        self.expect(Token::OpenParen)?;
        Ok((tag, self.list(Token::CloseParen, Self::operand)?))
    }

    /// Declares an intrinsic. A name that is taken by another signature gets the types as a suffix.
    fn imply(&mut self, mut name: String, span: Span, wanted: Wanted) -> GlobalId {
        let id = |index: usize| GlobalId::from_u32((self.globals.len() + index) as u32);
        loop {
            match self.implied_by_name.get(&name) {
                Some(&index) if wanted.is_met_by(&self.implied[index]) => return id(index),
                None if !self.globals.contains_key(&Name::Text(name.clone().into())) => break,
                _ => name.extend(wanted.types().map(|ty| format!(".{}", suffix(ty)))),
            }
        }
        let index = self.implied.len();
        self.implied_by_name.insert(name.clone(), index);
        self.implied.push(Global {
            name,
            linkage: Linkage::External,
            visibility: Visibility::Default,
            dso_local: false,
            address_space: self.layout.program_space,
            align: None,
            section: None,
            comdat: None,
            kind: GlobalKind::Function(Box::new(declaration(wanted))),
            span,
        });
        id(index)
    }

    pub fn uncompiled_operation(&mut self) -> Result<Operation> {
        let name = self.keyword("an instruction", |word| {
            UNCOMPILED.into_iter().find(|&name| name == word)
        })?;
        let (ty, operands, successors) = match name {
            "invoke" | "callbr" => {
                let Operation {
                    opcode,
                    ty,
                    mut operands,
                    ..
                } = self.call_site(Tail::No, false)?;
                if let Opcode::Call(call) = opcode {
                    operands.push(call.callee);
                }
                self.expect_word("to")?;
                let mut successors = vec![self.label()?];
                successors.extend(if name == "invoke" {
                    self.unwind_target()?
                } else {
                    self.labels()?
                });
                (ty, operands, Some(successors))
            }
            "resume" => (Type::Void, vec![self.operand()?], Some(Vec::new())),
            "landingpad" => {
                let ty = self.ty()?;
                self.eat_word("cleanup");
                let mut clauses = Vec::new();
                while self.eat_word("catch") || self.eat_word("filter") {
                    clauses.push(self.constant()?);
                }
                (ty, clauses, None)
            }
            _ => return self.funclet_operation(name),
        };
        Ok(unflagged(Opcode::Other { name, successors }, ty, operands))
    }

    /// The exception handling of Windows and WebAssembly.
    fn funclet_operation(&mut self, name: &'static str) -> Result<Operation> {
        let token = Type::Opaque("token".into());
        self.expect_word(if name.ends_with("ret") {
            "from"
        } else {
            "within"
        })?;
        let mut operands = vec![self.operand_of(token.clone())?];
        let (ty, successors) = match name {
            "catchswitch" => (
                token,
                Some([self.labels()?, self.unwind_target()?].concat()),
            ),
            "cleanupret" => (Type::Void, Some(self.unwind_target()?)),
            "catchret" => {
                self.expect_word("to")?;
                (Type::Void, Some(vec![self.label()?]))
            }
            _ => {
                self.expect(Token::OpenBracket)?;
                operands.extend(self.list(Token::CloseBracket, Self::operand)?);
                (token, None)
            }
        };
        Ok(unflagged(Opcode::Other { name, successors }, ty, operands))
    }

    fn labels(&mut self) -> Result<Vec<BlockId>> {
        self.expect(Token::OpenBracket)?;
        self.list(Token::CloseBracket, Self::label)
    }

    fn unwind_target(&mut self) -> Result<Vec<BlockId>> {
        self.expect_word("unwind")?;
        if self.eat_word("to") {
            self.expect_word("caller").map(|()| Vec::new())
        } else {
            Ok(vec![self.label()?])
        }
    }

    fn intrinsic_name(&self) -> Option<Name<'a>> {
        let name = Name::new(
            self.spelling()
                .strip_prefix('@')
                .filter(|_| self.peek() == Token::Global)?,
        );
        matches!(&name, Name::Text(text) if text.starts_with("llvm.")).then_some(name)
    }
}

/// The signature that a call asks of an intrinsic.
#[derive(Clone, Copy)]
struct Wanted<'a> {
    result: &'a Type,
    arguments: &'a [Operand],
    variadic: bool,
}

impl Wanted<'_> {
    fn types(&self) -> impl Iterator<Item = &Type> {
        std::iter::once(self.result).chain(self.arguments.iter().map(|argument| &argument.ty))
    }

    fn is_met_by(&self, global: &Global) -> bool {
        let GlobalKind::Function(function) = &global.kind else {
            return false;
        };
        let params = function.params.iter().map(|param| &param.ty);
        function.variadic == self.variadic
            && std::iter::once(&function.result)
                .chain(params)
                .eq(self.types())
    }
}

fn declaration(
    Wanted {
        result,
        arguments,
        variadic,
    }: Wanted,
) -> Function {
    let mut locals = PrimaryMap::new();
    let param = |Operand { ty, .. }: &Operand| {
        let local = locals.push(Local {
            name: locals.len().to_string(),
            ty: ty.clone(),
        });
        Param {
            local,
            ty: ty.clone(),
            attributes: Attributes::default(),
        }
    };
    Function {
        convention: Convention::C,
        result: result.clone(),
        result_attributes: Attributes::default(),
        params: arguments.iter().map(param).collect(),
        variadic,
        leading_data: None,
        attributes: Attributes::default(),
        metadata: Vec::new(),
        locals,
        blocks: PrimaryMap::new(),
    }
}

/// A type as an intrinsic's name spells it.
fn suffix(ty: &Type) -> String {
    match ty {
        Type::Void => "isVoid".into(),
        Type::Int(bits) => format!("i{bits}"),
        Type::Float(FloatKind::BFloat) => "bf16".into(),
        Type::Float(kind) => format!("f{}", kind.bits()),
        Type::Ptr(space) => format!("p{space}"),
        Type::Vector {
            lanes,
            scalable,
            element,
        } => format!(
            "{}v{lanes}{}",
            if *scalable { "nx" } else { "" },
            suffix(element)
        ),
        Type::Array { length, element } => format!("a{length}{}", suffix(element)),
        Type::Struct { fields, .. } => {
            format!("sl_{}s", fields.iter().map(suffix).collect::<String>())
        }
        Type::Opaque(_) => "opaque".into(),
    }
}
