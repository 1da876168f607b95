//! The build script. It compiles each folder of `rewrites/` to a library, so that start-up reads no text.
#![allow(
    dead_code,
    unused_imports,
    reason = "the crate uses the rest of these modules"
)]

mod error;
mod ir {
    mod flags;
    pub use flags::Flags;
}
mod isa {
    pub mod library;
}
/// The part that folds constants.
mod meaning {
    mod apply;
    mod concrete;
    mod domain;
    mod float;
    mod fp8;
    mod integer;
    mod op;
    mod ty;
    pub use {apply::*, concrete::*, domain::*, op::*, ty::*};
}
mod precompile;
mod rules;

use std::error::Error;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::{env, fs, io};

use isa::library::{CostModel, Library, Source, costs};

fn paths_in(folder: &Path) -> io::Result<Vec<PathBuf>> {
    fs::read_dir(folder)?
        .map(|entry| Ok(entry?.path()))
        .collect()
}

fn source(path: &Path) -> io::Result<Source> {
    let parts = path.iter().map(|part| part.to_string_lossy());
    Ok(Source {
        name: Vec::from_iter(parts).join("/").leak(),
        text: fs::read_to_string(path)?.leak(),
    })
}

/// First the files that `order.txt` names, then the rest by name.
fn rule_files(folder: &Path) -> io::Result<Vec<Source>> {
    let order = fs::read_to_string(folder.join("order.txt")).unwrap_or_default();
    let mut paths = paths_in(folder)?;
    paths.retain(|path| path.extension().is_some_and(|own| own == "rules"));
    let rank = |path: &Path| {
        order
            .split_whitespace()
            .position(|name| path.ends_with(name))
    };
    paths.sort_by_key(|path| (rank(path).unwrap_or(usize::MAX), path.clone()));
    paths.iter().map(|path| source(path)).collect()
}

fn cost_model(folder: &Path) -> Result<CostModel, Box<dyn Error>> {
    let Source { name, text } = source(&folder.join("costs.toml"))?;
    let mut model: CostModel = costs::read(text, 0).map_err(|fault| fault.locate(name, text))?;
    for class in model.classes.values_mut() {
        class.usual = (class.cost, class.latency);
    }
    Ok(model)
}

/// Writes the library, and the folder's own files as an array of `source!`s.
fn write(folder: &Path, library: &Library, files: &[Source]) -> Result<(), Box<dyn Error>> {
    let out = PathBuf::from(env::var_os("OUT_DIR").expect("cargo names the folder")).join(folder);
    fs::create_dir_all(&out)?;
    fs::write(out.join("library"), postcard::to_allocvec(library)?)?;
    let item = |file: &Source| format!("source!({:?}), ", &file.name["rewrites/".len()..]);
    let items = String::from_iter(files.iter().map(item));
    Ok(fs::write(out.join("files.rs"), format!("&[{items}]"))?)
}

fn compile_all(root: &Path) -> Result<(), Box<dyn Error>> {
    let shared = rule_files(root)?;
    let library = precompile::library(&shared, &[], &CostModel::default())?;
    write(root, &library, &shared)?;
    for folder in paths_in(root)?.iter().filter(|path| path.is_dir()) {
        let own = rule_files(folder)?;
        let library = precompile::library(&shared, &own, &cost_model(folder)?)?;
        write(folder, &library, &own)?;
    }
    Ok(())
}

fn main() -> ExitCode {
    println!("cargo::rerun-if-changed=rewrites");
    match compile_all(Path::new("rewrites")) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("{error}");
            ExitCode::FAILURE
        }
    }
}
