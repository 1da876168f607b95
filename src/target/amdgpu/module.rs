//! The whole file: the functions, the variables, and what tells a loader how to start each entry point.

mod descriptor;
mod hidden;
mod metadata;
mod pal;
mod settings;

use super::budget::GroupSize;
use super::cpu::{Cpu, Generation};
use super::inputs::Launch;
use super::role::{Role, System};
use super::segment::{Segment, code_object_version};
use super::survey::{Report, Survey, Usage};
use crate::error::{Fault, Result};
use crate::ir::{Function, Global, GlobalId, GlobalKind, Module};
use crate::target::{Target, elf};

/// A kernel or a shader, once every function is printed.
struct Entry<'a> {
    target: &'a Target,
    module: &'a Module,
    cpu: Cpu,
    id: GlobalId,
    global: &'a Global,
    function: &'a Function,
    role: Role,
    report: &'a Report,
    /// With its callees.
    usage: Usage,
    text: &'a str,
}

impl Entry<'_> {
    fn launch(&self) -> Launch {
        let sizes = GroupSize::of(self.module, self.function);
        Launch::new(
            self.target,
            self.function,
            sizes,
            Survey::of(self.target).needs(self.id),
        )
    }

    fn segment(&self) -> Segment {
        Segment::new(
            self.target,
            self.module,
            self.function,
            self.launch().has_hidden,
        )
    }

    fn local_bytes(&self) -> u32 {
        Survey::of(self.target).local.size(self.id)
    }

    fn has_stack(&self) -> bool {
        self.usage.stack_bytes > 0 || self.usage.has_dynamic_stack
    }

    /// gfx9 allocates `vcc`, the XNACK mask and the scratch base along with a program's scalar registers.
    fn scalar_count(&self) -> u32 {
        let extra = match self.cpu.generation {
            Generation::Gfx9 => 6,
            _ => 2 * u32::from(self.usage.uses_vcc),
        };
        u32::from(self.usage.scalars) + extra
    }

    /// The hardware's mode for the subnormals of `f32` or of `f16-f64`.
    fn subnormal_mode(&self, formats: &str) -> u32 {
        if self.report.features.has(&format!("flush-{formats}")) {
            0
        } else {
            3
        }
    }
}

pub fn print(target: &Target, module: &Module, functions: &[String]) -> Result<String> {
    let (survey, cpu, system) = (
        Survey::of(target),
        Cpu::new(&target.features),
        System::of(target),
    );
    let printed = module
        .globals
        .iter()
        .filter_map(|(id, global)| Some((id, global, global.definition()?, survey.report(id)?)));
    let (mut code, mut entries) = (String::new(), Vec::new());
    for ((id, global, function, report), text) in printed.zip(functions) {
        let role = Role::of(function);
        if role == Role::Callable {
            code += text;
            continue;
        }
        let entry = Entry {
            target,
            module,
            cpu,
            id,
            global,
            function,
            role,
            report,
            usage: survey.total(id),
            text,
        };
        code += &match system {
            System::Hsa => format!("{text}{}", descriptor::directives(&entry)),
            System::Pal => text.clone(),
            System::Mesa if role == Role::Kernel => {
                settings::section(&entry) + &descriptor::with_header(&entry)?
            }
            System::Mesa | System::Bare => settings::section(&entry) + text,
        };
        entries.push(entry);
    }
    check_variables(module)?;
    let data = elf::data::print(&target.layout, module)?;
    let id = target_id(target);
    Ok(match system {
        System::Hsa => {
            let (version, padding) = (code_object_version(module), prefetch_padding(cpu));
            let metadata = metadata::print(module, &id, &entries);
            format!(
                "\t.amdgcn_target \"{id}\"\n\t.amdhsa_code_object_version {version}\n{code}{padding}{data}{metadata}"
            )
        }
        System::Pal => format!(
            "{code}{}{data}\t.amd_amdgpu_isa \"{id}\"\n{}",
            prefetch_padding(cpu),
            pal::print(module, &entries)?
        ),
        System::Mesa => format!("{code}{data}\t.amd_amdgpu_isa \"{id}\"\n"),
        System::Bare => code + &data,
    })
}

/// The assembler wants this to match its own triple, in which it names a missing vendor `unknown`.
fn target_id(target: &Target) -> String {
    let is_plain =
        |word: &&str| !word.is_empty() && word.bytes().all(|byte| byte.is_ascii_alphanumeric());
    let [vendor, _, environment] = super::triple_words(target).map(|it| Some(it).filter(is_plain));
    let (vendor, environment) = (vendor.unwrap_or("unknown"), environment.unwrap_or_default());
    format!(
        "amdgcn-{vendor}-{}-{environment}-{}",
        super::system(target),
        target.cpu
    )
}

/// The loaders have no storage for each thread, and run no code as they load.
fn check_variables(module: &Module) -> Result<()> {
    for global in module.globals.values() {
        let construct = match (&global.kind, global.name.as_str()) {
            (GlobalKind::Variable(variable), _) if variable.thread_local => {
                "a thread-local variable"
            }
            (_, "llvm.global_ctors" | "llvm.global_dtors") => {
                "a list of constructors or destructors"
            }
            _ => continue,
        };
        return Err(Fault::unsupported(global.span, construct));
    }
    Ok(())
}

/// Instructions are fetched some cache lines ahead, so those lines must exist.
/// They hold `s_nop` on gfx9, and `s_code_end` later.
fn prefetch_padding(cpu: Cpu) -> &'static str {
    match cpu.generation {
        Generation::Gfx9 => "\t.text\n\t.p2alignl 6, 3212836864\n\t.fill 256, 4, 3212836864\n",
        _ => "\t.text\n\t.p2alignl 7, 0xbf9f0000\n\t.fill 96, 4, 0xbf9f0000\n",
    }
}
