//! Runs the commands of README.md and of the manual, from their own text. notes/testing.md has the conventions.
#![cfg(unix)]

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use rayon::prelude::*;
use tempfile::TempDir;

const ROOT: &str = env!("CARGO_MANIFEST_DIR");
const RECIPES: &str = "notes/recipes.md";

/// Debian names LLVM's tools by their version, and `cargo run` would build eopt again.
const PRELUDE: &str = r#"set -euo pipefail
for tool in clang llvm-as llvm-dis llvm-mc ld.lld; do eval "$tool() { $tool-22 \"\$@\"; }"; done
cargo() { while [ "$1" != -- ]; do shift; done; shift; eopt "$@"; }
"#;

/// These build eopt, or are its tests and benchmarks.
const NOT_RUN: [&str; 7] = [
    "cargo install",
    "cargo build",
    "cargo test",
    "cargo bench",
    "tests/",
    ".ci/run",
    "eopt [",
];

struct Block {
    language: String,
    text: String,
}

fn blocks(page: &str) -> Vec<Block> {
    let text = fs::read_to_string(Path::new(ROOT).join(page)).unwrap();
    let fenced = text.split("\n```").skip(1).step_by(2);
    let block = |fenced: &str| {
        let (language, text) = fenced.split_once('\n').unwrap();
        Block {
            language: language.to_owned(),
            text: format!("{text}\n"),
        }
    };
    fenced.map(block).collect()
}

/// The name in a first line such as `// saturate.c`.
fn file_name(block: &Block) -> Option<&str> {
    let (mark, name) = block.text.lines().next()?.split_once(' ')?;
    let is_name = name.contains('.') && !name.contains(' ') && !name.ends_with('.');
    (["//", "#", ";", ";;"].contains(&mark) && is_name).then_some(name)
}

fn bash(folder: &Path, script: &str) -> Result<String, String> {
    let cache = env::var_os("XDG_CACHE_HOME").map(PathBuf::from);
    let cache = cache.unwrap_or_else(|| env::home_dir().unwrap().join(".cache"));
    let eopt = Path::new(env!("CARGO_BIN_EXE_eopt")).parent().unwrap();
    let ptxas = env::var_os("PTXAS").and_then(|it| Some(Path::new(&it).parent()?.to_owned()));
    let installed = [cache.join("eopt"), cache.join("eopt/venv/bin")];
    let own = [eopt.to_owned()].into_iter().chain(ptxas).chain(installed);
    let path = env::join_paths(own.chain(env::split_paths(&env::var_os("PATH").unwrap())));
    let output = Command::new("bash")
        .args(["-c", &format!("{PRELUDE}{script}")])
        .current_dir(folder)
        .env("PATH", path.unwrap())
        .env("TRITON_CACHE_DIR", folder.join("triton-cache"))
        .output()
        .unwrap();
    match output.status.success() {
        true => Ok(String::from_utf8_lossy(&output.stdout).into_owned()),
        false => Err(format!(
            "{script}{}",
            String::from_utf8_lossy(&output.stderr)
        )),
    }
}

/// Outside CI, what needs z3 or Triton is left out where that is missing.
fn has(probe: &str) -> bool {
    env::var_os("CI").is_some() || bash(Path::new(ROOT), probe).is_ok()
}

fn has_triton() -> bool {
    has("python3 -c 'import triton'")
}

fn is_run(line: &str) -> bool {
    let command = line.split(" #").next().unwrap();
    let needs_z3 = command.starts_with("eopt verify") || command.starts_with("eopt check");
    // The proofs of whole families take minutes, and .ci/run has them.
    let is_narrow =
        command.contains(".rules") || command.contains("--only") && !command.contains("facts");
    !NOT_RUN.iter().any(|start| command.starts_with(start))
        && (is_narrow || !command.starts_with("eopt verify"))
        && (!needs_z3 || has("z3 -version"))
}

/// Without its numbers, which change with every edit of a rule file.
fn outline(line: &str) -> String {
    let kept = line
        .chars()
        .filter(|c| !c.is_ascii_digit() && !c.is_whitespace());
    kept.collect()
}

/// Gives the folder that the page's commands ran in.
fn follow(page: &str) -> Result<TempDir, String> {
    let folder = tempfile::tempdir().unwrap();
    for file in fs::read_dir(format!("{ROOT}/tests/manual")).unwrap() {
        let file = file.unwrap();
        fs::copy(file.path(), folder.path().join(file.file_name())).unwrap();
    }
    fs::create_dir(folder.path().join("corpus")).unwrap();
    fs::copy(
        folder.path().join("f.ll"),
        folder.path().join("corpus/f.ll"),
    )
    .unwrap();
    std::os::unix::fs::symlink(format!("{ROOT}/tests"), folder.path().join("tests")).unwrap();

    let blocks = blocks(page);
    for block in blocks.iter().filter(|block| block.language != "sh") {
        if let Some(name) = file_name(block).filter(|name| !name.contains('/')) {
            fs::write(folder.path().join(name), &block.text).unwrap();
        }
    }
    let mut printed = None;
    for block in &blocks {
        match (block.language.as_str(), printed.take()) {
            ("sh", _) if block.text.contains("python3 triton") && !has_triton() => {}
            ("sh", _) => {
                let lines = block.text.split_inclusive('\n');
                let script: String = lines.filter(|line| is_run(line)).collect();
                printed =
                    Some(bash(folder.path(), &script).map_err(|it| format!("{page}:\n{it}"))?);
            }
            ("output", Some(printed)) => {
                let mut own = printed.lines().map(outline);
                let mut shown = block.text.lines().filter(|line| line.trim() != "...");
                if let Some(line) = shown.find(|line| !own.any(|it| it == outline(line))) {
                    return Err(format!(
                        "{page} shows `{line}`, but this is printed:\n{printed}"
                    ));
                }
            }
            ("output", None) => return Err(format!("{page} shows the output of no command")),
            _ => {}
        }
    }
    Ok(folder)
}

fn pages() -> Vec<String> {
    let notes = fs::read_dir(format!("{ROOT}/notes")).unwrap();
    let notes = notes.map(|page| format!("notes/{}", page.unwrap().file_name().display()));
    let others = ["README.md", "rewrites/README.md"].map(str::to_owned);
    notes
        .filter(|page| page.ends_with(".md"))
        .chain(others)
        .collect()
}

#[test]
fn every_command_of_the_manual_works() {
    let pages = pages().into_par_iter().filter(|page| page != RECIPES);
    let failures: Vec<String> = pages.filter_map(|page| follow(&page).err()).collect();
    assert!(failures.is_empty(), "{}", failures.join("\n\n"));
}

#[test]
fn each_recipe_ends_in_a_linked_object() {
    let folder = follow(RECIPES).unwrap_or_else(|failure| panic!("{failure}"));
    let (hexagon, cuda, amdgpu) = (164, 190, 224);
    let mut objects = vec![
        ("libsaturate.so", hexagon),
        ("opencl.hsaco", amdgpu),
        ("hip.hsaco", amdgpu),
        ("cuda.cubin", cuda),
    ];
    if has_triton() {
        objects.extend([("triton.cubin", cuda), ("triton.hsaco", amdgpu)]);
    }
    for (name, machine) in objects {
        let bytes = fs::read(folder.path().join(name)).unwrap();
        let is_linked = matches!(bytes[16], 2 | 3);
        assert!(
            bytes.starts_with(b"\x7fELF") && is_linked && bytes[18] == machine,
            "{name}"
        );
        let symbols = bash(folder.path(), &format!("llvm-readelf-22 --symbols {name}")).unwrap();
        let is_defined = |line: &str| line.contains("FUNC") && !line.contains("UND");
        let mut functions = symbols.lines().filter(|line| is_defined(line));
        assert!(
            functions.any(|line| line.ends_with(" saturate")),
            "{name}: {symbols}"
        );
    }
}

#[test]
fn every_link_of_the_manual_leads_somewhere() {
    let anchor = |heading: &str| {
        let words = heading.trim_start_matches('#').trim().to_lowercase();
        let kept = words
            .chars()
            .filter(|&c| c.is_alphanumeric() || " -_".contains(c));
        kept.collect::<String>().replace(' ', "-")
    };
    for page in pages() {
        let page = Path::new(ROOT).join(page);
        let text = fs::read_to_string(&page).unwrap();
        let links = text
            .split("](")
            .skip(1)
            .filter_map(|rest| rest.split(')').next());
        for link in links.filter(|link| !link.contains("://")) {
            let (file, section) = link.split_once('#').unwrap_or((link, ""));
            let file = if file.is_empty() {
                page.clone()
            } else {
                page.with_file_name(file)
            };
            let has_section = || {
                let text = fs::read_to_string(&file).unwrap();
                text.lines()
                    .any(|line| line.starts_with('#') && anchor(line) == section)
            };
            let leads = file.exists() && (section.is_empty() || has_section());
            assert!(leads, "{}: {link}", page.display());
        }
    }
}
