//! A target as a test file names it, such as `gfx1100+wavefrontsize64`, and its assembler.

use std::path::{Path, PathBuf};
use std::process::Command;

use super::{Result, tools};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Family {
    Amdgpu,
    Hexagon,
    Nvptx,
}

#[derive(Clone)]
pub struct Target {
    pub name: String,
    pub family: Family,
}

pub const HEXAGON_TRIPLE: &str = "hexagon-unknown-linux-musl";

impl Target {
    pub fn parse(name: &str) -> Result<Self> {
        let family = match name {
            _ if name.starts_with("gfx") => Family::Amdgpu,
            _ if name.starts_with("hexagonv") => Family::Hexagon,
            _ if name.starts_with("sm_") => Family::Nvptx,
            _ => return Err(format!("`{name}` is no cpu")),
        };
        Ok(Self {
            name: name.to_owned(),
            family,
        })
    }

    pub fn cpu(&self) -> &str {
        let cpu = self.name.split_once('+').map(|(cpu, _)| cpu);
        cpu.unwrap_or(&self.name)
    }

    /// For eopt and LLVM's tools alike. A feature written `+-name` is turned off.
    pub fn flags(&self) -> Vec<String> {
        let features = self.name.split('+').skip(1).map(|feature| {
            let sign = if feature.starts_with('-') { "" } else { "+" };
            format!("-mattr={sign}{feature}")
        });
        features.chain([format!("-mcpu={}", self.cpu())]).collect()
    }

    /// The object file for the `assembly` in the file `source`.
    pub fn assemble(&self, source: &Path, assembly: &str) -> Result<PathBuf> {
        let llvm_mc = |triple: &str| {
            let mut command = Command::new("llvm-mc-22");
            command.arg(format!("-triple={triple}"));
            command.args(self.flags()).arg("-filetype=obj");
            command
        };
        let mut command = match self.family {
            Family::Amdgpu => llvm_mc(&amdgpu_triple(assembly)),
            Family::Hexagon => llvm_mc(HEXAGON_TRIPLE),
            Family::Nvptx => {
                let mut command = Command::new(tools::ptxas());
                // ptxas 13 starts at sm_75, but still checks older PTX against its `.target`.
                let is_dropped = ["sm_70", "sm_72"].contains(&self.cpu());
                let cpu = if is_dropped { "sm_75" } else { self.cpu() };
                command.args(["-c", "-O0", &format!("-arch={cpu}")]);
                command
            }
        };
        let object = source.with_extension("o");
        tools::run(command.arg(source).arg("-o").arg(&object))?;
        Ok(object)
    }
}

/// llvm-mc takes each system's directives only under that system's triple.
fn amdgpu_triple(assembly: &str) -> String {
    match assembly.split_once("\"amdgcn-") {
        Some((_, rest)) => {
            let vendor_and_system: Vec<&str> = rest.split('-').take(2).collect();
            format!("amdgcn-{}", vendor_and_system.join("-"))
        }
        None if assembly.contains(".amdgpu_pal_metadata") => "amdgcn-amd-amdpal".into(),
        None => "amdgcn".into(),
    }
}
