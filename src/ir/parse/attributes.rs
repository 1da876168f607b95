//! The grammar of attributes, their groups, and calling conventions.

use std::sync::LazyLock;

use rustc_hash::FxHashSet;

use super::Parser;
use super::constant::integer_bits;
use super::lexer::Token;
use crate::error::Result;
use crate::ir::spelling::FLOAT_CLASSES;
use crate::ir::{Attribute, Attributes, Convention, Type};

/// Outside a group nothing marks the end of the attributes, so their words must be known.
const WORDS: &str = "align alignstack allocalign allockind allocptr allocsize alwaysinline argmemonly builtin \
    byref byval captures cold convergent coro_elide_safe coro_only_destroy_when_complete dead_on_return \
    dead_on_unwind denormal_fpenv dereferenceable dereferenceable_or_null disable_sanitizer_instrumentation \
    elementtype flatten fn_ret_thunk_extern hot hybrid_patchable immarg inaccessiblemem_or_argmemonly \
    inaccessiblememonly inalloca initializes inlinehint inreg jumptable memory minsize mustprogress naked \
    nest noalias nobuiltin nocallback nocapture nocf_check nocreateundeforpoison nodivergencesource \
    noduplicate noext nofpclass nofree noimplicitfloat noinline noipa nomerge nonlazybind nonnull nooutline \
    noprofile norecurse noredzone noreturn nosanitize_bounds nosanitize_coverage nosync noundef nounwind \
    null_pointer_is_valid optdebug optforfuzzing optnone optsize preallocated presplitcoroutine range \
    readnone readonly returned returns_twice safestack sanitize_address sanitize_alloc_token \
    sanitize_hwaddress sanitize_memory sanitize_memtag sanitize_numerical_stability sanitize_realtime \
    sanitize_realtime_blocking sanitize_thread sanitize_type shadowcallstack signext skipprofile \
    speculatable speculative_load_hardening sret ssp sspreq sspstrong strictfp swiftasync swifterror \
    swiftself uwtable vscale_range willreturn writable writeonly zeroext";

fn is_attribute(word: &str) -> bool {
    static SET: LazyLock<FxHashSet<&str>> = LazyLock::new(|| WORDS.split(' ').collect());
    SET.contains(word)
}

impl Parser<'_> {
    /// The attributes of a parameter, an argument or a result.
    pub fn attributes(&mut self) -> Result<Attributes> {
        let mut attributes = Attributes::default();
        while self.at_attribute() {
            self.attribute(&mut attributes)?;
        }
        Ok(attributes)
    }

    /// The attributes of a function, a call or a variable, which may name groups.
    pub fn attributes_with_groups(&mut self) -> Result<Attributes> {
        let mut attributes = Attributes::default();
        loop {
            if self.peek() == Token::GroupId {
                self.splice_group(&mut attributes)?;
            } else if self.at_attribute() {
                self.attribute(&mut attributes)?;
            } else {
                return Ok(attributes);
            }
        }
    }

    fn at_attribute(&self) -> bool {
        match self.peek() {
            Token::Word => is_attribute(self.spelling()),
            token => token == Token::String,
        }
    }

    /// As in LLVM, a group that is never defined is empty.
    fn splice_group(&mut self, attributes: &mut Attributes) -> Result<()> {
        let id = self.id(Token::GroupId)?;
        let Some(mut group) = self.groups.remove(&id) else {
            return Ok(());
        };
        let parsed = group.parsed.get_or_insert_default();
        for position in group.positions.drain(..) {
            self.detour(position, |parser| parser.group_body(parsed))?;
        }
        attributes.0.extend_from_slice(&parsed.0);
        self.groups.insert(id, group);
        Ok(())
    }

    /// Takes any word, so that the attributes of a later LLVM do no harm.
    pub fn group_body(&mut self, attributes: &mut Attributes) -> Result<()> {
        self.expect(Token::OpenBrace)?;
        while !self.eat(Token::CloseBrace) {
            if !matches!(self.peek(), Token::Word | Token::String) {
                return Err(self.expected("an attribute or `}`"));
            }
            self.attribute(attributes)?;
        }
        Ok(())
    }

    fn attribute(&mut self, attributes: &mut Attributes) -> Result<()> {
        if self.peek() == Token::String {
            let key = self.string()?;
            let value = if self.eat(Token::Equals) {
                self.string()?
            } else {
                String::new()
            };
            attributes.0.push(Attribute::Pair(key, value));
            return Ok(());
        }
        let word = self.advance();
        let has_arguments = self.peek() == Token::OpenParen;
        let attribute = match word {
            "align" | "alignstack" if !has_arguments => {
                self.eat(Token::Equals);
                Attribute::Number(word.into(), self.number()?)
            }
            "align" | "alignstack" | "dereferenceable" | "dereferenceable_or_null" => {
                Attribute::Number(word.into(), self.parenthesized(Self::number)?)
            }
            "byref" | "byval" | "elementtype" | "inalloca" | "preallocated" | "sret" => {
                Attribute::Typed(word.into(), self.parenthesized(Self::ty)?)
            }
            "nofpclass" => Attribute::Number(word.into(), self.parenthesized(Self::float_classes)?),
            "range" => match self.parenthesized(Self::range)? {
                Some(range) => range,
                None => return Ok(()),
            },
            "denormal_fpenv" => {
                self.expect(Token::OpenParen)?;
                attributes
                    .0
                    .extend(self.list(Token::CloseParen, Self::denormal_modes)?);
                return Ok(());
            }
            _ => {
                if has_arguments {
                    self.skip_parentheses()?;
                }
                Attribute::Word(word.into())
            }
        };
        attributes.0.push(attribute);
        Ok(())
    }

    fn float_classes(&mut self) -> Result<u64> {
        let lookup = |word: &str| {
            FLOAT_CLASSES
                .iter()
                .find(|(name, _)| *name == word)
                .map(|(_, mask)| *mask)
        };
        let mut mask = 0;
        while mask == 0 || self.peek() != Token::CloseParen {
            mask |= match self.spelling().parse() {
                Ok(bits @ 1..=0x3ff) if self.eat(Token::Integer) => bits,
                _ => self.keyword("a class of floats, such as `nan`", lookup)?,
            };
        }
        Ok(mask)
    }

    /// A range with a bound too wide to hold is dropped, as any promise may be.
    fn range(&mut self) -> Result<Option<Attribute>> {
        let span = self.span();
        let Type::Int(width) = self.ty()? else {
            return Err(self.complain(span, "is not an integer type"));
        };
        let low = integer_bits(self.expect(Token::Integer)?, width);
        self.expect(Token::Comma)?;
        let high = integer_bits(self.expect(Token::Integer)?, width);
        Ok(low.zip(high).map(|(low, high)| Attribute::Range(low, high)))
    }

    /// `[float:] output[|input]`.
    fn denormal_modes(&mut self) -> Result<Attribute> {
        let only_float = self.spelling() == "float:" && self.eat(Token::Label);
        let key = if only_float {
            "denormal-fp-math-f32"
        } else {
            "denormal-fp-math"
        };
        let output = self.denormal_mode()?;
        let input = if self.eat(Token::Bar) {
            self.denormal_mode()?
        } else {
            output
        };
        Ok(Attribute::Pair(key.into(), format!("{output},{input}")))
    }

    fn denormal_mode(&mut self) -> Result<&'static str> {
        self.keyword(
            "`ieee`, `preservesign`, `positivezero` or `dynamic`",
            |word| match word {
                "ieee" => Some("ieee"),
                "preservesign" => Some("preserve-sign"),
                "positivezero" => Some("positive-zero"),
                "dynamic" => Some("dynamic"),
                _ => None,
            },
        )
    }

    pub fn convention(&mut self) -> Result<Convention> {
        let start = self.span();
        if self.eat_word("cc") {
            return Ok(numbered_convention(self.number()?));
        }
        let Some(convention) = self.eat_keyword(named_convention) else {
            return Ok(Convention::C);
        };
        if self.peek() == Token::OpenParen {
            self.skip_parentheses()?;
            return Ok(Convention::Other(self.source(self.span_from(start)).into()));
        }
        Ok(convention)
    }
}

fn numbered_convention(number: u32) -> Convention {
    match number {
        0 | 8 | 9 => Convention::C,
        71 => Convention::PtxKernel,
        72 => Convention::PtxDevice,
        89 => Convention::AmdgpuPs,
        90 => Convention::AmdgpuCs,
        91 => Convention::AmdgpuKernel,
        _ => Convention::Other(format!("cc {number}")),
    }
}

fn named_convention(word: &str) -> Option<Convention> {
    const FAMILIES: [&str; 6] = ["amdgpu_", "spir_", "aarch64_", "riscv_", "intel_", "hhvm"];
    Some(match word {
        "ccc" | "fastcc" | "coldcc" => Convention::C,
        "amdgpu_kernel" => Convention::AmdgpuKernel,
        "amdgpu_ps" => Convention::AmdgpuPs,
        "amdgpu_cs" => Convention::AmdgpuCs,
        "ptx_kernel" => Convention::PtxKernel,
        "ptx_device" => Convention::PtxDevice,
        _ if word.ends_with("cc") || FAMILIES.iter().any(|family| word.starts_with(family)) => {
            Convention::Other(word.into())
        }
        _ => numbered_convention(word.strip_prefix("cc")?.parse().ok()?),
    })
}
