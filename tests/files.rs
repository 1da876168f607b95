//! Runs each `.ll` and `.c` file under `tests/files` as its comments direct. `notes/testing.md` lists them.

mod harness;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::Arc;

use harness::{Build, TestFile, check_gpu, check_interpreter, check_target, has_gpu_runs};
use libtest_mimic::{Arguments, Trial};

fn main() -> ExitCode {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/files");
    let paths = files_under(&root);
    let trials = paths.iter().flat_map(|path| trials(&root, path)).collect();
    libtest_mimic::run(&Arguments::from_args(), trials).exit_code()
}

fn files_under(path: &Path) -> Vec<PathBuf> {
    let Ok(entries) = fs::read_dir(path) else {
        let is_test = path
            .extension()
            .is_some_and(|ending| ending == "ll" || ending == "c");
        return Vec::from_iter(is_test.then(|| path.to_owned()));
    };
    let entries = entries.map(|entry| entry.expect("the test folder can be listed").path());
    let mut paths: Vec<PathBuf> = entries.flat_map(|path| files_under(&path)).collect();
    paths.sort();
    paths
}

/// One for each target of the file, and one for its `run` lines in the interpreter and on a GPU.
fn trials(root: &Path, path: &Path) -> Vec<Trial> {
    let name = path.strip_prefix(root).unwrap_or(path).display();
    if path.extension().is_some_and(|ending| ending == "c") {
        let trial = |build: Build| {
            Trial::test(
                format!("{name}::{}", build.line),
                move || Ok(build.check()?),
            )
        };
        return match Build::all_in(path) {
            Ok(builds) => builds.into_iter().map(trial).collect(),
            Err(why) => vec![Trial::test(name.to_string(), || Err(why.into()))],
        };
    }
    let file = match TestFile::read(path) {
        Ok(file) => Arc::new(file),
        Err(why) => return vec![Trial::test(name.to_string(), || Err(why.into()))],
    };
    let mut trials = Vec::new();
    for target in file.targets.clone() {
        if has_gpu_runs(&file, &target) {
            let (file, target) = (file.clone(), target.clone());
            let name = format!("{name}::{}::gpu", target.name);
            trials.push(Trial::test(name, move || Ok(check_gpu(&file, &target)?)));
        }
        let file = file.clone();
        let name = format!("{name}::{}", target.name);
        trials.push(Trial::test(name, move || Ok(check_target(&file, &target)?)));
    }
    if file.runs(None).next().is_some() {
        let name = format!("{name}::run");
        trials.push(Trial::test(name, move || Ok(check_interpreter(&file)?)));
    }
    trials
}
