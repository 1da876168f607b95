//! The types of LLVM IR.

use std::fmt;
use std::sync::Arc;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum FloatKind {
    Half,
    BFloat,
    Float,
    Double,
    Fp128,
    X86Fp80,
    PpcFp128,
}

impl FloatKind {
    pub fn bits(self) -> u32 {
        match self {
            Self::Half | Self::BFloat => 16,
            Self::Float => 32,
            Self::Double => 64,
            Self::X86Fp80 => 80,
            Self::Fp128 | Self::PpcFp128 => 128,
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Half => "half",
            Self::BFloat => "bfloat",
            Self::Float => "float",
            Self::Double => "double",
            Self::Fp128 => "fp128",
            Self::X86Fp80 => "x86_fp80",
            Self::PpcFp128 => "ppc_fp128",
        }
    }
}

/// Named structs are replaced by their bodies, so types compare by structure.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Type {
    Void,
    Int(u32),
    Float(FloatKind),
    /// A pointer into this address space.
    Ptr(u32),
    Vector {
        lanes: u32,
        scalable: bool,
        element: Arc<Type>,
    },
    Array {
        length: u64,
        element: Arc<Type>,
    },
    Struct {
        packed: bool,
        fields: Arc<[Type]>,
    },
    /// A type without a size, by its spelling: `label`, `token`, `metadata`, `target(...)`, an opaque struct.
    Opaque(Arc<str>),
}

impl Type {
    /// A vector's element type, or the type itself.
    pub fn scalar(&self) -> &Type {
        match self {
            Self::Vector { element, .. } => element,
            _ => self,
        }
    }

    /// A vector's length, or 1.
    pub fn lanes(&self) -> u32 {
        match self {
            Self::Vector { lanes, .. } => *lanes,
            _ => 1,
        }
    }

    /// The type with as many lanes as this one, each a `scalar`.
    pub fn with_scalar(&self, scalar: Type) -> Type {
        match *self {
            Self::Vector {
                lanes, scalable, ..
            } => Self::Vector {
                lanes,
                scalable,
                element: Arc::new(scalar),
            },
            _ => scalar,
        }
    }

    /// The member of an array or a struct that `extractvalue` reaches by these indices.
    pub fn member(&self, indices: &[u32]) -> Option<&Type> {
        indices.iter().try_fold(self, |ty, &index| match ty {
            Self::Array { length, element } if u64::from(index) < *length => Some(&**element),
            Self::Struct { fields, .. } => fields.get(index as usize),
            _ => None,
        })
    }

    /// Whether the size depends on `vscale`.
    pub fn is_scalable(&self) -> bool {
        match self {
            Self::Vector { scalable, .. } => *scalable,
            Self::Array { element, .. } => element.is_scalable(),
            Self::Struct { fields, .. } => fields.iter().any(Self::is_scalable),
            _ => false,
        }
    }

    /// Whether this is the sizeless type of that spelling, such as `label`.
    pub fn is_opaque(&self, spelling: &str) -> bool {
        matches!(self, Self::Opaque(name) if &**name == spelling)
    }
}

impl fmt::Display for Type {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Void => out.write_str("void"),
            Self::Int(bits) => write!(out, "i{bits}"),
            Self::Float(kind) => out.write_str(kind.name()),
            Self::Ptr(0) => out.write_str("ptr"),
            Self::Ptr(space) => write!(out, "ptr addrspace({space})"),
            Self::Vector {
                lanes,
                scalable: false,
                element,
            } => write!(out, "<{lanes} x {element}>"),
            Self::Vector { lanes, element, .. } => write!(out, "<vscale x {lanes} x {element}>"),
            Self::Array { length, element } => write!(out, "[{length} x {element}]"),
            Self::Struct { packed, fields } => {
                let fields: Vec<String> = fields.iter().map(Type::to_string).collect();
                let (open, close) = if *packed { ("<{", "}>") } else { ("{", "}") };
                write!(out, "{open} {} {close}", fields.join(", "))
            }
            Self::Opaque(name) => out.write_str(name),
        }
    }
}
