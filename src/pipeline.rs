//! Runs the stages in order. Functions compile in parallel, and their texts join in source order.

mod contest;

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use rayon::prelude::*;
use tracing::{debug_span, info_span};

use crate::egraph::{self, Budget, Strategy, Task};
use crate::error::{Fault, Result};
use crate::ir::{self, Linkage};
use crate::isa::abi::Signature;
use crate::isa::{Features, Isa, Library};
use crate::machine::{self, RegisterFile};
use crate::prepare::{self, Context, Program};
use crate::target::{Family, Job, Target};
use crate::{FloatAtomics, Level, Options, Stage};

/// A module with fewer instructions is compiled before the threads would have started.
const LEAST_FOR_THREADS: usize = 50;

/// A module from this much text takes milliseconds to free, which the caller need not wait for.
const LEAST_BYTES_TO_FREE_ASIDE: usize = 1 << 19;

/// How the e-graph is searched.
#[derive(Clone, Copy, Debug)]
pub struct Search {
    pub budget: Option<Budget>,
    pub strategy: Strategy,
}

impl Search {
    pub fn of(options: &Options) -> Self {
        let mut search = Self::at(options.level);
        if let Some(budget) = &mut search.budget {
            budget.rounds = options.rounds.unwrap_or(budget.rounds);
            if let Some(growth) = options.growth {
                let growth = 1 + usize::from(growth);
                (budget.base_nodes, budget.growth, budget.later_growth) = (0, growth, growth);
            }
        }
        search
    }

    pub fn at(level: Level) -> Self {
        let budget = match level {
            Level::O0 => None,
            Level::O1 => Some(Budget {
                rounds: 4,
                base_nodes: 100,
                growth: 4,
                later_growth: 2,
            }),
            Level::O2 => Some(Budget {
                rounds: 10,
                base_nodes: 400,
                growth: 12,
                later_growth: 3,
            }),
            Level::O3 => Some(Budget {
                rounds: 24,
                base_nodes: 4000,
                growth: 60,
                later_growth: 15,
            }),
        };
        Self {
            budget,
            strategy: Strategy::Best,
        }
    }
}

pub fn read(source: &str) -> Result<ir::Module> {
    let helped =
        |fault: Fault| fault.or_help("mend the IR here, or make the file again from its source");
    let module = info_span!("parse")
        .in_scope(|| ir::parse(source))
        .map_err(helped)?;
    info_span!("verify")
        .in_scope(|| ir::verify(&module))
        .map_err(helped)?;
    Ok(module)
}

/// The same, with the attributes and module flags of the options. The module's own come first, and so count.
pub fn read_with(source: &str, options: &Options) -> Result<ir::Module> {
    let mut module = read(source)?;
    for (key, value) in &options.function_attributes {
        for global in module.globals.values_mut() {
            if let ir::GlobalKind::Function(function) = &mut global.kind
                && function.attributes.text(key).is_none()
            {
                let pair = ir::Attribute::Pair(key.clone(), value.clone());
                function.attributes.0.push(pair);
            }
        }
    }
    for (key, value) in &options.module_flags {
        let number = |bits: u32| {
            let (ty, value) = (ir::Type::Int(32), ir::Value::Bits(bits.into()));
            ir::Metadata::Value(ir::Operand { ty, value })
        };
        let fields = vec![number(1), ir::Metadata::Text(key.clone()), number(*value)];
        let flags = vec![ir::Metadata::Tuple(fields)];
        (module.named_metadata).push(("llvm.module.flags".to_owned(), flags));
    }
    Ok(module)
}

pub fn compile(source: &str, options: &Options) -> Result<String> {
    let module = read_with(source, options)?;
    if options.emit == Stage::Ir {
        return Ok(module.to_string());
    }
    let text = Compilation::new(&module, options)?.print(options.emit, Search::of(options));
    if source.len() >= LEAST_BYTES_TO_FREE_ASIDE {
        rayon::spawn(move || drop(module));
    }
    text
}

/// A module, its target, and the instruction set for each mode that its functions run in.
pub struct Compilation<'a> {
    module: Cow<'a, ir::Module>,
    target: Target,
    isas: Vec<Isa>,
    /// The functions to compile, each with the index of its instruction set.
    functions: Vec<(ir::GlobalId, usize)>,
    /// For each function, how long it took to choose its model, if there was a choice.
    pub trial_times: Vec<Duration>,
}

impl<'a> Compilation<'a> {
    pub fn new(module: &'a ir::Module, options: &Options) -> Result<Self> {
        Self::with_libraries(module, options, |family| {
            let library = crate::verify::library_with(family, options)?;
            crate::verify::with_rivals(library, family, options)
        })
    }

    /// `load` gives the rules and the costs that the options ask for, and then any that compete with those.
    pub fn with_libraries(
        source: &'a ir::Module,
        options: &Options,
        load: impl FnOnce(&Family) -> std::result::Result<Vec<Arc<Library>>, crate::Error>,
    ) -> Result<Self> {
        let mut target = Target::new(&options.into(), source)?;
        let usual = match target.family.backend.regroups_float_atomics() {
            true => FloatAtomics::Regroup,
            false => FloatAtomics::Exact,
        };
        target.atomics =
            (options.level != Level::O0).then(|| options.float_atomics.unwrap_or(usual));
        let mut module = Cow::Borrowed(source);
        target.family.backend.adapt(&target, &mut module)?;
        target.survey = target.family.backend.survey(&target, &module)?;
        let libraries = load(target.family)?;
        let mut known: BTreeMap<Features, usize> = BTreeMap::new();
        let (mut isas, mut functions) = (Vec::new(), Vec::new());
        for (id, global) in module
            .globals
            .iter()
            .filter(|(_, global)| global.linkage != Linkage::AvailableExternally)
        {
            let Some(function) = global.definition() else {
                continue;
            };
            let index = known
                .entry(target.features_for(function, global.span)?)
                .or_insert_with_key(|features| {
                    isas.push(Isa::new(libraries[0].clone(), features.clone()));
                    isas.len() - 1
                });
            functions.push((id, *index));
        }
        let mut compilation = Self {
            module,
            target,
            isas,
            functions,
            trial_times: Vec::new(),
        };
        if libraries.len() > 1 {
            compilation.choose_models(source, options, &libraries)?;
        }
        Ok(compilation)
    }

    pub fn jobs(&self) -> Vec<Job<'_>> {
        let job = |&(id, isa): &(ir::GlobalId, usize)| {
            let global = &self.module.globals[id];
            let function = global.definition().expect("only definitions are listed");
            Job {
                target: &self.target,
                module: &self.module,
                isa: &self.isas[isa],
                id,
                global,
                function,
            }
        };
        self.functions.iter().map(job).collect()
    }

    pub fn print(&self, stage: Stage, search: Search) -> Result<String> {
        let print = |job: &Job| print_function(*job, stage, search);
        let jobs = self.jobs();
        let blocks = jobs.iter().flat_map(|job| job.function.blocks.values());
        let size: usize = blocks.map(|block| block.instructions.len()).sum();
        let texts: Vec<Result<String>> = if jobs.len() > 1 && size >= LEAST_FOR_THREADS {
            jobs.par_iter().map(print).collect()
        } else {
            jobs.iter().map(print).collect()
        };
        let texts = texts.into_iter().collect::<Result<Vec<String>>>()?;
        match stage {
            Stage::Assembly => self.print_module(&texts),
            _ => Ok(texts.join("\n")),
        }
    }

    /// The whole file, from the assembly of each of [`Self::jobs`].
    pub fn print_module(&self, functions: &[String]) -> Result<String> {
        let backend = self.target.family.backend;
        backend.print_module(&self.target, &self.module, functions)
    }
}

fn print_function(job: Job, stage: Stage, search: Search) -> Result<String> {
    let _span = debug_span!("function", name = &*job.global.name).entered();
    let backend = job.target.family.backend;
    let signature = backend.signature(job)?;
    let program = prepared(job, &signature)?;
    let listing = match stage {
        Stage::Ir | Stage::Prepared => program.listing(job.isa),
        Stage::Saturated => egraph::listing(task(job, &program, search))?,
        Stage::Selected | Stage::Allocated => {
            machine::listing(&machine_code(job, &program, search, stage)?, job.isa)
        }
        Stage::Assembly => {
            let code = machine_code(job, &program, search, stage)?;
            return info_span!("print").in_scope(|| backend.print_function(job, &signature, code));
        }
    };
    Ok(format!("function {:?}\n{listing}", job.global.name))
}

pub fn prepared(job: Job, signature: &Signature) -> Result<Program> {
    let _span = info_span!("prepare").entered();
    let Job {
        target,
        module,
        isa,
        global,
        function,
        ..
    } = job;
    let mut program = prepare::prepare(Context {
        module,
        function,
        span: global.span,
        layout: &target.layout,
        isa,
        signature,
        target: &job,
    })?;
    target.family.backend.shape(job, &mut program)?;
    Ok(program)
}

pub fn task<'a>(
    job: Job<'a>,
    program: &'a Program,
    Search { budget, strategy }: Search,
) -> Task<'a> {
    let budget = budget.filter(|_| !job.function.attributes.has("strictfp"));
    Task {
        program,
        isa: job.isa,
        runtime_calls: None,
        budget,
        strategy,
        records: false,
        span: job.global.span,
    }
}

/// The code as it is after `stage`, or after allocation if that comes first.
pub fn machine_code(
    job: Job,
    program: &Program,
    search: Search,
    stage: Stage,
) -> Result<machine::Function> {
    let mut registers = job.target.family.backend.registers(job);
    if !job.isa.library.costs.spare_registers {
        registers.iter_mut().for_each(RegisterFile::use_sparingly);
    }
    let runtime_calls = registers
        .as_ref()
        .and_then(|file| file.runtime_calls.as_ref());
    let mut code = egraph::select(Task {
        runtime_calls,
        ..task(job, program, search)
    })?;
    job.target.family.backend.lower(job, &mut code)?;
    let over_limit = |cause| Fault::limit(job.global.span, cause);
    if let Some(file) = &registers {
        machine::Numbering::check_size(&code, file).map_err(over_limit)?;
    }
    debug_assert_eq!(machine::validate(&code, registers.as_ref()), Ok(()));
    if let Some(file) = registers.as_ref().filter(|_| stage != Stage::Selected) {
        info_span!("schedule").in_scope(|| machine::schedule(&mut code, file));
        let allocated = info_span!("allocate").in_scope(|| machine::allocate(&mut code, file));
        allocated.map_err(over_limit)?;
        debug_assert_eq!(machine::validate(&code, registers.as_ref()), Ok(()));
    }
    Ok(code)
}
