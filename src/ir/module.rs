//! A module: its globals, attributes and metadata.

use cranelift_entity::{PrimaryMap, entity_impl};
use rustc_hash::FxHashMap;

use super::{Function, Operand, Type};
use crate::error::Span;

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct GlobalId(u32);
entity_impl!(GlobalId, "@g");

#[derive(Clone, Debug, Default)]
pub struct Module {
    pub triple: Option<(String, Span)>,
    pub data_layout: Option<(String, Span)>,
    /// The lines of `module asm`.
    pub assembly: Vec<(String, Span)>,
    /// The structs that have no body, as [`Type::Opaque`] spells them.
    pub opaque_structs: Vec<Type>,
    /// Variables, functions and aliases, in source order. Undeclared intrinsics come last.
    pub globals: PrimaryMap<GlobalId, Global>,
    /// By name, without the `!`.
    pub named_metadata: Vec<(String, Vec<Metadata>)>,
    pub metadata: FxHashMap<u32, Metadata>,
}

#[derive(Clone, Debug)]
pub struct Global {
    /// Without the `@`, and with its escapes decoded. `@7` is named `__unnamed_7`.
    pub name: String,
    pub linkage: Linkage,
    pub visibility: Visibility,
    /// No other shared object can replace it.
    pub dso_local: bool,
    pub address_space: u32,
    pub align: Option<u64>,
    pub section: Option<String>,
    pub comdat: Option<String>,
    pub kind: GlobalKind,
    /// The name where it is defined or declared.
    pub span: Span,
}

#[derive(Clone, Debug)]
pub enum GlobalKind {
    Variable(Variable),
    Function(Box<Function>),
    /// An alias, or an ifunc, whose target is `Value::Other("ifunc")`.
    Alias(Operand),
}

#[derive(Clone, Debug)]
pub struct Variable {
    pub ty: Type,
    pub constant: bool,
    pub thread_local: bool,
    /// The word of `thread_local(...)`, such as `localexec`.
    pub thread_model: Option<String>,
    /// The host may replace the initializer, even of a constant.
    pub externally_initialized: bool,
    pub initializer: Option<Operand>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Linkage {
    External,
    Private,
    Internal,
    AvailableExternally,
    LinkOnce,
    LinkOnceOdr,
    Weak,
    WeakOdr,
    Common,
    Appending,
    ExternWeak,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Visibility {
    Default,
    Hidden,
    Protected,
}

#[derive(Clone, Debug)]
pub enum Metadata {
    /// `!7`, a key of [`Module::metadata`].
    Reference(u32),
    Tuple(Vec<Metadata>),
    Text(String),
    Value(Operand),
    /// `null`, or debug information, whose fields are checked for syntax and dropped.
    Empty,
}

/// The attributes of a function, a parameter, a result or a call.
#[derive(Clone, Debug, Default)]
pub struct Attributes(pub Vec<Attribute>);

#[derive(Clone, Debug, PartialEq)]
pub enum Attribute {
    /// A keyword such as `noundef`. Arguments that no other variant holds are dropped.
    Word(String),
    /// `align 4`, `dereferenceable(8)`, or `nofpclass(...)` as the mask of `llvm.is.fpclass`.
    Number(String, u64),
    /// `byval(T)`, `sret(T)` and their like.
    Typed(String, Type),
    /// `range(T low, high)`: the bits of a half-open range that may wrap.
    Range(u128, u128),
    /// `"key"="value"`. `denormal_fpenv(...)` is held as the `"denormal-fp-math"` pairs that it replaced.
    Pair(String, String),
}

impl Attributes {
    pub fn has(&self, name: &str) -> bool {
        self.0.iter().any(|attribute| match attribute {
            Attribute::Word(word) | Attribute::Number(word, _) | Attribute::Typed(word, _) => {
                word == name
            }
            Attribute::Range(..) | Attribute::Pair(..) => false,
        })
    }

    pub fn number(&self, name: &str) -> Option<u64> {
        self.0.iter().find_map(|attribute| match attribute {
            Attribute::Number(word, number) if word == name => Some(*number),
            _ => None,
        })
    }

    /// The `T` of `byval(T)` and its like.
    pub fn ty(&self, name: &str) -> Option<&Type> {
        self.0.iter().find_map(|attribute| match attribute {
            Attribute::Typed(word, ty) if word == name => Some(ty),
            _ => None,
        })
    }

    pub fn range(&self) -> Option<(u128, u128)> {
        self.0.iter().find_map(|attribute| match attribute {
            Attribute::Range(low, high) => Some((*low, *high)),
            _ => None,
        })
    }

    pub fn text(&self, key: &str) -> Option<&str> {
        self.0.iter().find_map(|attribute| match attribute {
            Attribute::Pair(name, value) if name == key => Some(value.as_str()),
            _ => None,
        })
    }
}

impl Module {
    /// Follows a reference to the node that it names.
    pub fn resolve<'a>(&'a self, metadata: &'a Metadata) -> &'a Metadata {
        match metadata {
            Metadata::Reference(id) => self.metadata.get(id).unwrap_or(&Metadata::Empty),
            _ => metadata,
        }
    }
}

impl Global {
    /// The function, if this global defines one.
    pub fn definition(&self) -> Option<&Function> {
        match &self.kind {
            GlobalKind::Function(function) if !function.blocks.is_empty() => Some(function),
            _ => None,
        }
    }
}
