//! Who starts a function, and which loader reads the object.

use crate::ir::{Convention, Function};
use crate::target::Target;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stage {
    Pixel,
    Vertex,
    Geometry,
    Export,
    Hull,
    Local,
    Compute,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Callable,
    Kernel,
    Shader(Stage),
}

impl Role {
    /// None for a convention that the target lacks.
    pub fn named(convention: &Convention) -> Option<Self> {
        Some(match convention.name() {
            _ if *convention == Convention::C => Self::Callable,
            "amdgpu_kernel" | "spir_kernel" => Self::Kernel,
            "amdgpu_ps" => Self::Shader(Stage::Pixel),
            "amdgpu_vs" => Self::Shader(Stage::Vertex),
            "amdgpu_gs" => Self::Shader(Stage::Geometry),
            "amdgpu_es" => Self::Shader(Stage::Export),
            "amdgpu_hs" => Self::Shader(Stage::Hull),
            "amdgpu_ls" => Self::Shader(Stage::Local),
            "amdgpu_cs" => Self::Shader(Stage::Compute),
            _ => return None,
        })
    }

    pub fn of(function: &Function) -> Self {
        Self::named(&function.convention).unwrap_or(Self::Callable)
    }

    pub fn is_shader(self) -> bool {
        matches!(self, Self::Shader(_))
    }

    /// The hardware stage that runs an entry point.
    pub fn stage(self) -> Option<Stage> {
        match self {
            Self::Callable => None,
            Self::Kernel => Some(Stage::Compute),
            Self::Shader(stage) => Some(stage),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum System {
    Hsa,
    Mesa,
    Pal,
    Bare,
}

impl System {
    pub fn of(target: &Target) -> Self {
        match super::system(target) {
            "amdhsa" => Self::Hsa,
            "mesa3d" => Self::Mesa,
            "amdpal" => Self::Pal,
            _ => Self::Bare,
        }
    }
}
