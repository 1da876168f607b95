//! Runs PTX on the GPU, if there is one. A kernel beside the file's functions makes the calls.

use std::fmt::Write;
use std::fs;
use std::path::Path;
use std::sync::{Arc, LazyLock};

use cudarc::driver::{CudaContext, DriverError, LaunchConfig, PushKernelArg, sys};
use cudarc::nvrtc::Ptx;

use super::target::Target;
use super::values::{Call, Scalar, Type};
use super::{Result, all, eopt, tools};

static CONTEXT: LazyLock<Option<Arc<CudaContext>>> = LazyLock::new(|| {
    // SAFETY: this only loads the driver's own library.
    let has_driver = unsafe { sys::is_culib_present() };
    (has_driver && CudaContext::device_count().unwrap_or(0) > 0)
        .then(|| CudaContext::new(0).expect("the GPU opens"))
});

/// Whether a GPU is present that runs the target's code.
pub fn runs(target: &Target) -> bool {
    let number = target.cpu().strip_prefix("sm_").map(str::parse::<i32>);
    let (Some(Ok(number)), Some(context)) = (number, CONTEXT.as_ref()) else {
        return false;
    };
    (context.compute_capability()).is_ok_and(|(major, minor)| number <= 10 * major + minor)
}

pub fn check(target: &Target, path: &Path, calls: &[Call]) -> Result<()> {
    let folder = tempfile::tempdir().map_err(|error| error.to_string())?;
    let whole = folder.path().join("whole.ll");
    let source = fs::read_to_string(path).map_err(|error| error.to_string())?;
    let caller = Caller::of(calls)?;
    fs::write(&whole, source + &caller.kernel()).map_err(|error| error.to_string())?;
    let ptx = tools::text(eopt().args(target.flags()).arg(whole))?;
    let words = launch(&without_externals(&ptx), &caller.words)
        .map_err(|error| format!("the GPU gives {error:?}"))?;
    let results = calls.iter().zip(caller.results);
    all(results.map(|(call, first)| call.check(&words[first..])))
}

/// The driver loads no module that lacks a function, so each gets a body that traps.
fn without_externals(ptx: &str) -> String {
    let mut pieces = ptx.split(".extern .func");
    let first = pieces.next().unwrap_or_default().to_owned();
    pieces.fold(first, |text, piece| {
        text + ".func" + &piece.replacen(';', "{ trap; }", 1)
    })
}

fn launch(ptx: &str, words: &[u64]) -> std::result::Result<Vec<u64>, DriverError> {
    let context = CONTEXT.as_ref().expect("there is a GPU");
    let module = context.load_module(Ptx::from_src(ptx))?;
    let (kernel, stream) = (module.load_function("harness")?, context.default_stream());
    let mut memory = stream.clone_htod(words)?;
    let one_thread = LaunchConfig {
        grid_dim: (1, 1, 1),
        block_dim: (1, 1, 1),
        shared_mem_bytes: 0,
    };
    let mut builder = stream.launch_builder(&kernel);
    // SAFETY: the kernel takes one pointer, and touches only these words.
    unsafe { builder.arg(&mut memory).launch(one_thread) }?;
    stream.clone_dtoh(&memory)
}

/// Every scalar of an argument or a result has a word of memory, so that ptxas cannot fold the calls.
#[derive(Default)]
struct Caller {
    body: String,
    words: Vec<u64>,
    /// The first word of each call's result.
    results: Vec<usize>,
}

impl Caller {
    fn of(calls: &[Call]) -> Result<Self> {
        let mut caller = Self::default();
        for (index, call) in calls.iter().enumerate() {
            let (function, mut arguments) = (call.function, Vec::new());
            for ((ty, extension), text) in function.parameters.iter().zip(&call.arguments) {
                let value = format!("%c{index}.a{}", arguments.len());
                caller.load(ty, &value, &mut ty.bits(text)?.into_iter())?;
                arguments.push(format!("{ty} {extension} {value}"));
            }
            let callee = format!("{} @\"{}\"", function.result, function.name);
            let arguments = arguments.join(", ");
            _ = writeln!(caller.body, "%c{index} = call {callee}({arguments})");
            caller.results.push(caller.words.len());
            caller.store(&function.result, &format!("%c{index}"))?;
        }
        Ok(caller)
    }

    fn kernel(&self) -> String {
        let body = &self.body;
        format!("\ndefine ptx_kernel void @harness(ptr %words) {{\n{body}ret void\n}}\n")
    }

    /// Defines `value.at` as the address of a new word.
    fn word(&mut self, value: &str, bits: u64) {
        let index = self.words.len();
        self.words.push(bits);
        _ = writeln!(
            self.body,
            "{value}.at = getelementptr i64, ptr %words, i64 {index}"
        );
    }

    fn load(&mut self, ty: &Type, value: &str, bits: &mut dyn Iterator<Item = u64>) -> Result<()> {
        if let Type::Scalar(name) = ty {
            self.word(value, bits.next().expect("each scalar has its bits"));
            let width = Scalar::named(name)?.width;
            let narrow = if width < 64 { "trunc" } else { "bitcast" };
            let body = &mut self.body;
            _ = writeln!(body, "{value}.wide = load i64, ptr {value}.at");
            _ = writeln!(body, "{value}.bits = {narrow} i64 {value}.wide to i{width}");
            _ = writeln!(body, "{value} = bitcast i{width} {value}.bits to {ty}");
            return Ok(());
        }
        let mut built = "poison".to_owned();
        for (index, part) in ty.parts().into_iter().enumerate() {
            self.load(part, &format!("{value}.{index}"), bits)?;
            let operands = format!("{ty} {built}, {part} {value}.{index}");
            built = format!("{value}.to{index}");
            _ = match ty {
                Type::Vector(..) => {
                    writeln!(self.body, "{built} = insertelement {operands}, i32 {index}")
                }
                _ => writeln!(self.body, "{built} = insertvalue {operands}, {index}"),
            };
        }
        _ = writeln!(self.body, "{value} = freeze {ty} {built}");
        Ok(())
    }

    fn store(&mut self, ty: &Type, value: &str) -> Result<()> {
        for wide in ty.widen_scalars(value, &mut self.body)? {
            self.word(&wide, 0);
            _ = writeln!(self.body, "store i64 {wide}, ptr {wide}.at");
        }
        Ok(())
    }
}
