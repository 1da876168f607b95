//! Function bodies: blocks, instructions and their operands.

use cranelift_entity::{PrimaryMap, entity_impl};

use super::{Attributes, Flags, GlobalId, Metadata, Module, Type};
use crate::error::Span;

/// A parameter or an instruction's result.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct LocalId(u32);
entity_impl!(LocalId, "%v");

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct BlockId(u32);
entity_impl!(BlockId, "block");

#[derive(Clone, Debug)]
pub struct Function {
    pub convention: Convention,
    pub result: Type,
    pub result_attributes: Attributes,
    pub params: Vec<Param>,
    pub variadic: bool,
    /// Where the header has `prefix` or `prologue` data. The data itself is dropped.
    pub leading_data: Option<Span>,
    /// With the attribute groups spliced in.
    pub attributes: Attributes,
    /// Attachments by name, such as `reqd_work_group_size`.
    pub metadata: Vec<(String, Metadata)>,
    pub locals: PrimaryMap<LocalId, Local>,
    /// In source order, so the first is the entry. A declaration has none.
    pub blocks: PrimaryMap<BlockId, Block>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Convention {
    /// Also `fastcc` and `coldcc`, which these targets treat alike.
    C,
    AmdgpuKernel,
    AmdgpuPs,
    AmdgpuCs,
    PtxKernel,
    PtxDevice,
    Other(String),
}

#[derive(Clone, Debug)]
pub struct Param {
    pub local: LocalId,
    pub ty: Type,
    pub attributes: Attributes,
}

#[derive(Clone, Debug)]
pub struct Local {
    pub name: String,
    pub ty: Type,
}

/// Phis come first and one terminator comes last.
#[derive(Clone, Debug)]
pub struct Block {
    pub name: String,
    pub instructions: Vec<Instruction>,
}

#[derive(Clone, Debug)]
pub struct Instruction {
    /// Absent when the type is void.
    pub result: Option<LocalId>,
    pub operation: Operation,
    /// Attachments by name, without the `!`. Debug locations are dropped.
    pub metadata: Vec<(String, Metadata)>,
    pub span: Span,
}

/// An instruction or a constant expression.
#[derive(Clone, Debug)]
pub struct Operation {
    pub opcode: Opcode,
    pub ty: Type,
    pub flags: Flags,
    /// In the order of the text. A call lists only its arguments.
    pub operands: Vec<Operand>,
}

#[derive(Clone, Debug)]
pub enum Opcode {
    Binary(Binary),
    FNeg,
    Cast(Cast),
    ICmp(IntPredicate),
    FCmp(FloatPredicate),
    Select,
    Freeze,
    ExtractElement,
    InsertElement,
    /// Two operands. `None` is a poison lane.
    ShuffleVector(Vec<Option<u32>>),
    ExtractValue(Vec<u32>),
    InsertValue(Vec<u32>),
    /// The source element type. The operands are the pointer and then the indices.
    GetElementPtr(Type),
    /// The one operand is the count, `i32 1` when the text has none.
    Alloca {
        element: Type,
        align: Option<u64>,
    },
    Load(Access),
    /// The value, then the address.
    Store(Access),
    AtomicRmw {
        operation: String,
        access: Access,
    },
    CmpXchg {
        weak: bool,
        access: Access,
        failure: Ordering,
    },
    Fence(Atomicity),
    Call(Box<Call>),
    /// The one operand is the address of the list.
    VaArg,
    /// The predecessor for each operand.
    Phi(Vec<BlockId>),
    Ret,
    Br(BlockId),
    CondBr {
        yes: BlockId,
        no: BlockId,
    },
    /// The first operand is tested, and each later one is the constant of a case.
    Switch {
        default: BlockId,
        cases: Vec<BlockId>,
    },
    Unreachable,
    /// Parsed and never compiled: exception handling and `callbr`. Terminators have successors.
    Other {
        name: &'static str,
        successors: Option<Vec<BlockId>>,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Binary {
    Add,
    Sub,
    Mul,
    UDiv,
    SDiv,
    URem,
    SRem,
    Shl,
    LShr,
    AShr,
    And,
    Or,
    Xor,
    FAdd,
    FSub,
    FMul,
    FDiv,
    FRem,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cast {
    Trunc,
    ZExt,
    SExt,
    FpTrunc,
    FpExt,
    FpToUi,
    FpToSi,
    UiToFp,
    SiToFp,
    PtrToInt,
    PtrToAddr,
    IntToPtr,
    Bitcast,
    AddrSpace,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum IntPredicate {
    Eq,
    Ne,
    Ugt,
    Uge,
    Ult,
    Ule,
    Sgt,
    Sge,
    Slt,
    Sle,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FloatPredicate {
    False,
    Oeq,
    Ogt,
    Oge,
    Olt,
    Ole,
    One,
    Ord,
    Ueq,
    Ugt,
    Uge,
    Ult,
    Ule,
    Une,
    Uno,
    True,
}

#[derive(Clone, Debug)]
pub struct Access {
    pub volatile: bool,
    pub align: Option<u64>,
    pub atomic: Option<Atomicity>,
}

#[derive(Clone, Debug)]
pub struct Atomicity {
    pub ordering: Ordering,
    /// Empty for the system scope.
    pub scope: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Ordering {
    Unordered,
    Monotonic,
    Acquire,
    Release,
    AcqRel,
    SeqCst,
}

#[derive(Clone, Debug)]
pub struct Call {
    /// An intrinsic that the text never declares gets a declaration all the same.
    pub callee: Operand,
    /// Inline assembly, which takes the place of `callee`.
    pub assembly: Option<InlineAssembly>,
    pub tail: Tail,
    pub convention: Convention,
    pub attributes: Attributes,
    pub result_attributes: Attributes,
    pub argument_attributes: Vec<Attributes>,
    /// For a variadic call, how many arguments come before the `...`.
    pub fixed_arguments: Option<usize>,
    /// Operand bundles by tag.
    pub bundles: Vec<(String, Vec<Operand>)>,
}

/// Whether a call may, or must, take the place of its caller's frame.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tail {
    No,
    /// The callee touches none of the caller's `alloca`s.
    May,
    Must,
}

#[derive(Clone, Debug)]
pub struct InlineAssembly {
    pub template: String,
    pub constraints: String,
    pub has_side_effects: bool,
}

#[derive(Clone, Debug)]
pub struct Operand {
    pub ty: Type,
    pub value: Value,
}

#[derive(Clone, Debug)]
pub enum Value {
    Local(LocalId),
    Global(GlobalId),
    /// An integer or a float, as the bits of its own type.
    Bits(u128),
    /// `zeroinitializer`, `null` or `none`.
    Zero,
    /// `undef` or `poison`.
    Undefined,
    /// The elements of a vector, an array or a struct.
    Aggregate(Vec<Operand>),
    Splat(Box<Operand>),
    /// A string, or an integer that needs over 128 bits, from its lowest byte on.
    Bytes(Vec<u8>),
    Expression(Box<Operation>),
    Metadata(Box<Metadata>),
    /// Parsed and never compiled, by what it is: "ifunc", "ptrauth".
    Other(&'static str),
}

impl Operand {
    pub fn local(&self) -> Option<LocalId> {
        match self.value {
            Value::Local(local) => Some(local),
            _ => None,
        }
    }

    /// The low 64 bits of a scalar literal.
    pub fn literal(&self) -> Option<u64> {
        match self.value {
            Value::Bits(bits) => Some(bits as u64),
            _ => None,
        }
    }
}

impl Block {
    pub fn terminator(&self) -> &Instruction {
        self.instructions
            .last()
            .expect("the verifier asks for a terminator")
    }
}

impl Opcode {
    /// The blocks that a terminator may go to, or `None` for any other instruction.
    pub fn successors(&self) -> Option<Vec<BlockId>> {
        match self {
            Self::Ret | Self::Unreachable => Some(Vec::new()),
            Self::Br(to) => Some(vec![*to]),
            Self::CondBr { yes, no } => Some(vec![*yes, *no]),
            Self::Switch { default, cases } => {
                Some(cases.iter().chain([default]).copied().collect())
            }
            Self::Other { successors, .. } => successors.clone(),
            _ => None,
        }
    }
}

impl Operation {
    /// The operands, and those of a call's bundles and its callee.
    pub fn inputs(&self) -> impl Iterator<Item = &Operand> {
        let call = match &self.opcode {
            Opcode::Call(call) => Some(call),
            _ => None,
        };
        let hidden = call.into_iter().flat_map(|call| {
            let bundled = call.bundles.iter().flat_map(|(_, operands)| operands);
            bundled.chain([&call.callee])
        });
        self.operands.iter().chain(hidden)
    }

    /// The intrinsic that this calls, without `llvm.` and without its type suffixes.
    pub fn intrinsic<'a>(&self, module: &'a Module) -> Option<&'a str> {
        let mut name = self.callee(module)?.strip_prefix("llvm.")?;
        while let Some((stem, _)) = name
            .rsplit_once('.')
            .filter(|(_, last)| is_type_suffix(last))
        {
            name = stem;
        }
        Some(name)
    }

    /// The name of the function that this calls directly.
    pub fn callee<'a>(&self, module: &'a Module) -> Option<&'a str> {
        match &self.opcode {
            Opcode::Call(call) => match call.callee.value {
                Value::Global(id) => Some(&module.globals[id].name),
                _ => None,
            },
            _ => None,
        }
    }
}

/// Whether this spells void, a scalar, a pointer or a vector: `i32`, `p1`, `v2bf16`.
fn is_type_suffix(word: &str) -> bool {
    let is_digit = |c: char| c.is_ascii_digit();
    let lane = word
        .strip_prefix('v')
        .map_or(word, |rest| rest.trim_start_matches(is_digit));
    let letters = lane.trim_end_matches(is_digit);
    word == "isVoid" || letters.len() < lane.len() && matches!(letters, "i" | "f" | "bf" | "p")
}
