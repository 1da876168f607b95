//! The grammar of variables, aliases and function headers.

use cranelift_entity::PrimaryMap;

use super::Parser;
use super::instruction::Form;
use super::lexer::{Name, Token, decode};
use crate::error::{Result, Span};
use crate::ir::{
    Attribute, Function, Global, GlobalId, GlobalKind, Linkage, Metadata, Operand, Param, Type,
    Value, Variable, Visibility,
};

/// The words that come before what a global is.
struct Qualifiers {
    linkage: Option<Linkage>,
    visibility: Visibility,
    dso_local: bool,
    thread_local: bool,
    thread_model: Option<String>,
    externally_initialized: bool,
    address_space: Option<u32>,
}

impl Parser<'_> {
    pub fn variable_or_alias(&mut self) -> Result<()> {
        let (name, span) = self.defined_name(self.module.globals.next_key())?;
        self.expect(Token::Equals)?;
        let qualifiers = self.qualifiers()?;
        let mut address_space = qualifiers.address_space.unwrap_or(0);
        let kinds = ["global", "constant", "alias", "ifunc"];
        let word = self.keyword("`global`, `constant` or `alias`", |word| {
            kinds.into_iter().find(|&kind| kind == word)
        })?;
        let kind = if word == "alias" || word == "ifunc" {
            let mut target = self.alias_target()?;
            if let Type::Ptr(space) = target.ty {
                address_space = space;
            }
            if word == "ifunc" {
                target.value = Value::Other("ifunc");
            }
            GlobalKind::Alias(target)
        } else {
            let ty = self.ty()?;
            let initializer = match qualifiers.linkage {
                Some(Linkage::External | Linkage::ExternWeak) => None,
                _ => Some(self.constant_of(ty.clone())?),
            };
            GlobalKind::Variable(Variable {
                ty,
                constant: word == "constant",
                thread_local: qualifiers.thread_local,
                thread_model: qualifiers.thread_model.clone(),
                externally_initialized: qualifiers.externally_initialized,
                initializer,
            })
        };
        let mut global = qualifiers.global(name, span, address_space, kind);
        while self.eat(Token::Comma) {
            if !self.property(&mut global, &mut Vec::new())? {
                return Err(self.expected("a property of a global, such as `align`"));
            }
        }
        self.attributes_with_groups()?;
        self.module.globals.push(global);
        Ok(())
    }

    fn alias_target(&mut self) -> Result<Operand> {
        self.result_type()?;
        self.signature()?;
        self.expect(Token::Comma)?;
        // These expressions stand without a type before them.
        if matches!(
            self.spelling(),
            "bitcast" | "getelementptr" | "addrspacecast" | "inttoptr"
        ) && let Some(operation) = self.pure_operation(Form::Constant)?
        {
            return Ok(Operand {
                ty: operation.ty.clone(),
                value: Value::Expression(Box::new(operation)),
            });
        }
        self.constant()
    }

    pub fn function(&mut self, id: GlobalId) -> Result<Global> {
        let has_body = self.advance() == "define";
        let mut metadata = Vec::new();
        while self.peek() == Token::MetadataName {
            self.attachment(&mut metadata)?;
        }
        let qualifiers = self.qualifiers()?;
        let convention = self.convention()?;
        let result_attributes = self.attributes()?;
        let result = self.result_type()?;
        let (name, span) = self.defined_name(id)?;
        self.scope.open();
        self.expect(Token::OpenParen)?;
        let (params, variadic) = self.parameter_list(Self::parameter)?;
        let address_space = self.qualifiers_after_parameters()?;
        let mut attributes = self.attributes_with_groups()?;

        let placeholder = GlobalKind::Alias(Operand {
            ty: Type::Void,
            value: Value::Undefined,
        });
        let mut global = qualifiers.global(name, span, address_space, placeholder);
        global.align = attributes.number("align");
        attributes.0.retain(
            |attribute| !matches!(attribute, Attribute::Number(word, _) if word == "align"),
        );
        // After a declaration, `!name` starts the next entity.
        let mut leading_data = None;
        while has_body || self.peek() != Token::MetadataName {
            if matches!(self.spelling(), "prefix" | "prologue") {
                leading_data = Some(self.span());
            }
            if !self.property(&mut global, &mut metadata)? {
                break;
            }
        }

        let blocks = if has_body {
            self.body()?
        } else {
            PrimaryMap::new()
        };
        let locals = std::mem::take(&mut self.scope).into_locals();
        let function = Function {
            convention,
            result,
            result_attributes,
            params,
            variadic,
            leading_data,
            attributes,
            metadata,
            locals,
            blocks,
        };
        global.kind = GlobalKind::Function(Box::new(function));
        Ok(global)
    }

    fn parameter(&mut self) -> Result<Param> {
        let ty = self.ty()?;
        let attributes = self.attributes()?;
        let span = self.span();
        let name = if self.peek() == Token::Local {
            Some(self.name(Token::Local)?)
        } else {
            None
        };
        let local = self.define_local(name, span, &ty)?;
        Ok(Param {
            local,
            ty,
            attributes,
        })
    }

    /// Gives the function's address space.
    fn qualifiers_after_parameters(&mut self) -> Result<u32> {
        if !self.eat_word("unnamed_addr") {
            self.eat_word("local_unnamed_addr");
        }
        Ok(self.address_space()?.unwrap_or(self.layout.program_space))
    }

    fn defined_name(&mut self, id: GlobalId) -> Result<(String, Span)> {
        let span = self.span();
        let name = self.name(Token::Global)?;
        if self.globals.get(&name) != Some(&id) {
            return Err(self.complain(span, "is defined twice"));
        }
        let text = match name {
            Name::Text(text) => text.into_owned(),
            Name::Number(number) => {
                let mut text = format!("__unnamed_{number}");
                while self.globals.contains_key(&Name::Text(text.clone().into())) {
                    text.push('_');
                }
                text
            }
        };
        Ok((text, span))
    }

    fn qualifiers(&mut self) -> Result<Qualifiers> {
        let mut qualifiers = Qualifiers {
            linkage: self.eat_keyword(Linkage::from_name),
            visibility: Visibility::Default,
            dso_local: false,
            thread_local: false,
            thread_model: None,
            externally_initialized: false,
            address_space: None,
        };
        loop {
            match self.spelling() {
                "hidden" => qualifiers.visibility = Visibility::Hidden,
                "protected" => qualifiers.visibility = Visibility::Protected,
                "externally_initialized" => qualifiers.externally_initialized = true,
                "dso_local" => qualifiers.dso_local = true,
                "default" | "dso_preemptable" | "dllimport" | "dllexport" | "unnamed_addr"
                | "local_unnamed_addr" => {}
                "addrspace" => {
                    qualifiers.address_space = self.address_space()?;
                    continue;
                }
                "thread_local" => {
                    qualifiers.thread_local = true;
                    self.advance();
                    if self.peek() == Token::OpenParen {
                        let model = self.parenthesized(|parser| parser.expect(Token::Word))?;
                        qualifiers.thread_model = Some(model.to_owned());
                    }
                    continue;
                }
                _ => return Ok(qualifiers),
            }
            self.advance();
        }
    }

    /// Takes one of the clauses that end a variable or a function header, if one is next.
    fn property(
        &mut self,
        global: &mut Global,
        metadata: &mut Vec<(String, Metadata)>,
    ) -> Result<bool> {
        if self.peek() == Token::MetadataName {
            self.attachment(metadata)?;
        } else if self.eat_word("align") {
            global.align = Some(self.number()?);
        } else if self.eat_word("section") {
            global.section = Some(self.string()?);
        } else if self.eat_word("comdat") {
            global.comdat = Some(match self.peek() {
                Token::OpenParen => {
                    decode(&self.parenthesized(|parser| parser.expect(Token::Comdat))?[1..])
                        .into_owned()
                }
                _ => global.name.clone(),
            });
        } else if self.eat_any(&["partition", "code_model", "gc"]) {
            self.expect(Token::String)?;
        } else if self.eat_any(&["prefix", "prologue", "personality"]) {
            self.constant()?;
        } else if self.eat_word("prefalign") {
            self.parenthesized(Self::number::<u64>)?;
        } else {
            return Ok(self.eat_any(&[
                "no_sanitize_address",
                "no_sanitize_hwaddress",
                "sanitize_address_dyninit",
                "sanitize_memtag",
            ]));
        }
        Ok(true)
    }

    fn eat_any(&mut self, words: &[&str]) -> bool {
        words.contains(&self.spelling()) && self.eat(Token::Word)
    }
}

impl Qualifiers {
    fn global(&self, name: String, span: Span, address_space: u32, kind: GlobalKind) -> Global {
        let linkage = self.linkage.unwrap_or(Linkage::External);
        Global {
            name,
            linkage,
            visibility: self.visibility,
            dso_local: self.dso_local,
            address_space,
            align: None,
            section: None,
            comdat: None,
            kind,
            span,
        }
    }
}
