//! The build script. It lists and indexes each file of `rewrites/`, so that start-up reads none of them whole.

#[allow(dead_code, reason = "the library uses the rest")]
mod error;
#[allow(dead_code, reason = "the library uses the rest")]
mod rules {
    pub mod brief;
    pub mod index;
    pub mod sexp;
    pub mod template;
}

use std::collections::BTreeMap;
use std::collections::btree_map::Entry as Vacancy;
use std::path::{Path, PathBuf};
use std::{env, fs, io};

use error::{Fault, Span};
use rules::index::{self, Known};
use rules::sexp::{self, Sexp};
use rules::template::{Entry, Expander};

struct File {
    path: PathBuf,
    text: String,
    items: Vec<Sexp>,
}

impl File {
    fn check<T>(&self, result: Result<T, Fault>) -> T {
        result.unwrap_or_else(|fault| {
            eprintln!("{}", fault.locate(&self.path.to_string_lossy(), &self.text));
            std::process::exit(1)
        })
    }

    fn tables(&self) -> impl Iterator<Item = &Sexp> {
        self.items
            .iter()
            .filter(|item| item.clause("table").is_some())
    }
}

/// What the shared files and those of one target name, by keyword and name.
#[derive(Clone, Default)]
struct Names {
    entries: BTreeMap<(String, String), Entry>,
    expander: Expander,
}

impl Names {
    fn add(&mut self, entry: &Entry) -> Result<(), Fault> {
        let keyword = entry.source.call()?.0;
        if !["define", "variant", "inst", "table"].contains(&keyword) {
            return Ok(());
        }
        match self
            .entries
            .entry((keyword.to_owned(), index::name_of(entry)?))
        {
            Vacancy::Vacant(place) => _ = place.insert(entry.clone()),
            Vacancy::Occupied(_) => return Err(entry.source.fault("this name is already defined")),
        }
        Ok(())
    }

    fn get(&self, keyword: &str, name: &str) -> Option<&Entry> {
        self.entries.get(&(keyword.to_owned(), name.to_owned()))
    }
}

impl Known for Names {
    fn body(&self, name: &str, _: Span) -> Option<Sexp> {
        let entry = self.get("define", name)?;
        entry.fill(entry.source.as_list()?.get(2)?).ok()
    }

    fn variant(&self, name: &str) -> Option<Entry> {
        self.get("variant", name).cloned()
    }
}

fn read_file(path: &Path) -> io::Result<File> {
    let mut file = File {
        path: path.to_owned(),
        text: fs::read_to_string(path)?,
        items: Vec::new(),
    };
    if path
        .extension()
        .is_some_and(|extension| extension == "rules")
    {
        file.items = file.check(sexp::read(&file.text, 0));
    }
    Ok(file)
}

/// The rule files as an array of `source!`s: first those that `order.txt` names, then the rest by name.
fn list_rule_files(folder: &Path, paths: &[PathBuf]) -> String {
    let order = fs::read_to_string(folder.join("order.txt")).unwrap_or_default();
    let is_rules = |path: &&PathBuf| path.extension().is_some_and(|own| own == "rules");
    let mut rules: Vec<&PathBuf> = paths.iter().filter(is_rules).collect();
    let rank = |path: &Path| {
        order
            .split_whitespace()
            .position(|name| path.ends_with(name))
    };
    rules.sort_by_key(|&path| (rank(path).unwrap_or(usize::MAX), path));
    let source = |path: &PathBuf| {
        let parts = path.iter().skip(1).map(|part| part.to_string_lossy());
        format!("source!({:?}), ", Vec::from_iter(parts).join("/"))
    };
    format!("&[{}]", String::from_iter(rules.into_iter().map(source)))
}

/// The files of a folder see each other's names, and those of the folders around it.
fn index_folder(folder: &Path, mut names: Names, out: &Path) -> io::Result<()> {
    let paths = fs::read_dir(folder)?.map(|entry| Ok(entry?.path()));
    let paths: Vec<PathBuf> = paths.collect::<io::Result<_>>()?;
    let is_data = |path: &&PathBuf| {
        path.extension()
            .is_some_and(|own| own == "rules" || own == "toml")
    };
    let files: Vec<File> = paths
        .iter()
        .filter(is_data)
        .map(|path| read_file(path))
        .collect::<io::Result<_>>()?;
    for file in &files {
        file.tables()
            .for_each(|table| file.check(names.expander.add_table(table)));
    }
    let expand = |file: &File| file.check(names.expander.expand(file.items.clone()));
    let expanded: Vec<Vec<Entry>> = files.iter().map(expand).collect();
    for (file, entries) in files.iter().zip(&expanded) {
        entries
            .iter()
            .for_each(|entry| file.check(names.add(entry)));
    }
    fs::create_dir_all(out.join(folder))?;
    fs::write(
        out.join(folder).join("files.rs"),
        list_rule_files(folder, &paths),
    )?;
    for (file, entries) in files.iter().zip(&expanded) {
        let (bytes, _) = file.check(index::build(entries, 0, &names));
        fs::write(out.join(&file.path), bytes)?;
    }
    let mut folders = paths.iter().filter(|path| path.is_dir());
    folders.try_for_each(|inner| index_folder(inner, names.clone(), out))
}

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=rewrites");
    let out = env::var_os("OUT_DIR").expect("cargo names the folder");
    index_folder(Path::new("rewrites"), Names::default(), Path::new(&out))
}
