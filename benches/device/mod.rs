//! What the benchmarks on an NVIDIA GPU share: both compilers' PTX, and a clock on the device.

use std::error::Error;
use std::io::Write;
use std::process::{Command, Stdio};
use std::sync::Arc;

use cudarc::driver::{CudaContext, CudaModule, CudaStream, sys};
use cudarc::nvrtc::Ptx;
use eopt::Options;

pub type Outcome<T> = Result<T, Box<dyn Error>>;

const RUNS: usize = 15;

pub struct Device {
    pub stream: Arc<CudaStream>,
    pub cpu: String,
}

impl Device {
    /// The first GPU, if there is one.
    pub fn open() -> Outcome<Option<Self>> {
        // SAFETY: this only loads the driver's own library.
        if !unsafe { sys::is_culib_present() } || CudaContext::device_count().unwrap_or(0) == 0 {
            println!("skipped: there is no NVIDIA GPU");
            return Ok(None);
        }
        let context = CudaContext::new(0)?;
        let (major, minor) = context.compute_capability()?;
        println!("{}", context.name()?);
        Ok(Some(Self {
            stream: context.default_stream(),
            cpu: format!("sm_{major}{minor}"),
        }))
    }

    /// The IR as eopt compiles it, and as llc does.
    pub fn load(&self, ir: &str, mut options: Options) -> Outcome<[Arc<CudaModule>; 2]> {
        options.target = Some(self.cpu.clone());
        let own = eopt::compile("bench.ll", ir, &options)?;
        let mut llc = Command::new(std::env::var_os("LLC").unwrap_or("llc-22".into()));
        llc.args(["-O2", "-mtriple=nvptx64-nvidia-cuda"]);
        let theirs = filter(llc.arg(format!("-mcpu={}", self.cpu)), ir)?;
        let load = |ptx: String| self.stream.context().load_module(Ptx::from_src(ptx));
        Ok([load(own)?, load(theirs)?])
    }

    /// The microseconds that the device spends on what `launch` queues.
    pub fn time(&self, launch: impl FnOnce() -> Outcome<()>) -> Outcome<f64> {
        let timed = Some(sys::CUevent_flags::CU_EVENT_DEFAULT);
        let start = self.stream.record_event(timed)?;
        launch()?;
        let end = self.stream.record_event(timed)?;
        Ok(f64::from(start.elapsed_ms(&end)?) * 1e3)
    }
}

/// What a command prints when it reads `input`.
pub fn filter(command: &mut Command, input: &str) -> Outcome<String> {
    let mut child = (command.stdin(Stdio::piped()).stdout(Stdio::piped())).spawn()?;
    let stdin = child.stdin.as_mut().expect("it is piped");
    stdin.write_all(input.as_bytes())?;
    let output = child.wait_with_output()?;
    if !output.status.success() {
        return Err(format!("{command:?} ended with {}", output.status).into());
    }
    Ok(String::from_utf8(output.stdout)?)
}

/// Prints the median time of each kernel under both compilers, and fails where their results differ.
/// `run` gives the time and the result of one launch.
pub fn compare<T: PartialEq>(
    modules: &[Arc<CudaModule>; 2],
    names: &[&str],
    mut run: impl FnMut(&Arc<CudaModule>, &str) -> Outcome<(f64, T)>,
) -> Outcome<()> {
    println!(
        "{:<20} {:>10} {:>10} {:>6}",
        "microseconds", "eopt", "llc", "ratio"
    );
    let mut log_sum = 0.0;
    for name in names {
        let mut times = [Vec::new(), Vec::new()];
        // Taking turns spreads any drift of the clock over both.
        for _ in 0..RUNS {
            let (own, theirs) = (run(&modules[0], name)?, run(&modules[1], name)?);
            if own.1 != theirs.1 {
                return Err(format!("the results of {name} differ").into());
            }
            times[0].push(own.0);
            times[1].push(theirs.0);
        }
        let [own, theirs] = times.map(|mut times| {
            times.sort_by(f64::total_cmp);
            times[RUNS / 2]
        });
        let ratio = own / theirs;
        log_sum += ratio.ln();
        println!("{name:<20} {own:>10.1} {theirs:>10.1} {ratio:>6.3}");
    }
    let mean = (log_sum / names.len() as f64).exp();
    println!("{:<42} {mean:>6.3}", "geometric mean");
    Ok(())
}
