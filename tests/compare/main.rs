//! Experiments with cost models: objectives, the figures of a function, `eopt compare` and `--stats`.

mod figures;
mod objectives;
mod reports;

use std::fs;
use std::path::Path;

use eopt::{Measured, Meter, Options};

fn options(cpu: &str) -> Options {
    let mut options = Options::default();
    options.target = Some(cpu.into());
    options
}

/// The functions of those files of some folders of `tests/files` that compile under the options.
fn corpus(folders: &[&str], options: Options) -> Vec<Measured> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/files");
    let entries = folders
        .iter()
        .flat_map(|name| fs::read_dir(root.join(name)).unwrap());
    let mut paths: Vec<_> = entries.map(|entry| entry.unwrap().path()).collect();
    paths.retain(|path| path.extension().is_some_and(|own| own == "ll"));
    paths.sort();
    let meter = Meter::new(options);
    let functions = |path| meter.measure("", &fs::read_to_string(path).unwrap());
    paths.iter().flat_map(functions).flatten().collect()
}
