//! The keywords of LLVM IR, each written once for both the parser and the printer.

use std::fmt::{self, Write};

use super::{Binary, Cast, Convention, Flags, FloatPredicate, IntPredicate, Linkage, Ordering};

macro_rules! keywords {
    ($ty:ident { $($variant:ident = $word:literal),* $(,)? }) => {
        impl $ty {
            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $word,)*
                }
            }

            pub fn from_name(word: &str) -> Option<Self> {
                match word {
                    $($word => Some(Self::$variant),)*
                    _ => None,
                }
            }
        }
    };
}

keywords!(Binary {
    Add = "add", Sub = "sub", Mul = "mul", UDiv = "udiv", SDiv = "sdiv", URem = "urem", SRem = "srem",
    Shl = "shl", LShr = "lshr", AShr = "ashr", And = "and", Or = "or", Xor = "xor",
    FAdd = "fadd", FSub = "fsub", FMul = "fmul", FDiv = "fdiv", FRem = "frem",
});

keywords!(Cast {
    Trunc = "trunc", ZExt = "zext", SExt = "sext", FpTrunc = "fptrunc", FpExt = "fpext",
    FpToUi = "fptoui", FpToSi = "fptosi", UiToFp = "uitofp", SiToFp = "sitofp",
    PtrToInt = "ptrtoint", PtrToAddr = "ptrtoaddr", IntToPtr = "inttoptr",
    Bitcast = "bitcast", AddrSpace = "addrspacecast",
});

keywords!(IntPredicate {
    Eq = "eq", Ne = "ne", Ugt = "ugt", Uge = "uge", Ult = "ult", Ule = "ule",
    Sgt = "sgt", Sge = "sge", Slt = "slt", Sle = "sle",
});

keywords!(FloatPredicate {
    False = "false", Oeq = "oeq", Ogt = "ogt", Oge = "oge", Olt = "olt", Ole = "ole", One = "one", Ord = "ord",
    Ueq = "ueq", Ugt = "ugt", Uge = "uge", Ult = "ult", Ule = "ule", Une = "une", Uno = "uno", True = "true",
});

keywords!(Ordering {
    Unordered = "unordered", Monotonic = "monotonic", Acquire = "acquire", Release = "release",
    AcqRel = "acq_rel", SeqCst = "seq_cst",
});

keywords!(Linkage {
    External = "external", Private = "private", Internal = "internal",
    AvailableExternally = "available_externally", LinkOnce = "linkonce", LinkOnceOdr = "linkonce_odr",
    Weak = "weak", WeakOdr = "weak_odr", Common = "common", Appending = "appending", ExternWeak = "extern_weak",
});

impl Binary {
    pub fn is_float(self) -> bool {
        matches!(
            self,
            Self::FAdd | Self::FSub | Self::FMul | Self::FDiv | Self::FRem
        )
    }
}

impl Convention {
    pub fn name(&self) -> &str {
        match self {
            Self::C => "ccc",
            Self::AmdgpuKernel => "amdgpu_kernel",
            Self::AmdgpuPs => "amdgpu_ps",
            Self::AmdgpuCs => "amdgpu_cs",
            Self::PtxKernel => "ptx_kernel",
            Self::PtxDevice => "ptx_device",
            Self::Other(name) => name,
        }
    }
}

impl Flags {
    /// What `fast` stands for.
    pub const FAST: Self = Self::NNAN
        .union(Self::NINF)
        .union(Self::NSZ)
        .union(Self::ARCP)
        .union(Self::CONTRACT)
        .union(Self::AFN)
        .union(Self::REASSOC);
}

/// `fast` comes before its parts, so that the printer prefers it.
pub const FLAGS: [(&str, Flags); 16] = [
    ("fast", Flags::FAST),
    ("reassoc", Flags::REASSOC),
    ("nnan", Flags::NNAN),
    ("ninf", Flags::NINF),
    ("nsz", Flags::NSZ),
    ("arcp", Flags::ARCP),
    ("contract", Flags::CONTRACT),
    ("afn", Flags::AFN),
    ("inbounds", Flags::INBOUNDS),
    ("nusw", Flags::NUSW),
    ("nuw", Flags::NUW),
    ("nsw", Flags::NSW),
    ("exact", Flags::EXACT),
    ("disjoint", Flags::DISJOINT),
    ("nneg", Flags::NNEG),
    ("samesign", Flags::SAMESIGN),
];

/// The words of `nofpclass`, with their masks for `llvm.is.fpclass`. A group comes before its parts.
pub const FLOAT_CLASSES: [(&str, u64); 16] = [
    ("all", 0x3ff),
    ("nan", 0x003),
    ("inf", 0x204),
    ("norm", 0x108),
    ("sub", 0x090),
    ("zero", 0x060),
    ("snan", 0x001),
    ("qnan", 0x002),
    ("ninf", 0x004),
    ("nnorm", 0x008),
    ("nsub", 0x010),
    ("nzero", 0x020),
    ("pzero", 0x040),
    ("psub", 0x080),
    ("pnorm", 0x100),
    ("pinf", 0x200),
];

/// Displays bytes as a string literal.
pub struct Quoted<'a>(pub &'a [u8]);

impl fmt::Display for Quoted<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_char('"')?;
        for &byte in self.0 {
            match byte {
                b' '..=b'~' if byte != b'"' && byte != b'\\' => out.write_char(char::from(byte))?,
                _ => write!(out, "\\{byte:02X}")?,
            }
        }
        out.write_char('"')
    }
}

pub fn is_name_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'-' | b'$' | b'.' | b'_')
}

/// Displays a name without its sigil, in quotes if it needs them.
pub struct Identifier<'a>(pub &'a str);

impl fmt::Display for Identifier<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let starts_well = self.0.starts_with(|first: char| !first.is_ascii_digit());
        if starts_well && self.0.bytes().all(is_name_byte) {
            out.write_str(self.0)
        } else {
            Quoted(self.0.as_bytes()).fmt(out)
        }
    }
}
