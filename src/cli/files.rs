//! Reads the input and writes the output. `-` is the standard stream.

use std::fs::{self, File, Metadata};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use eopt::RuleFile;
use tempfile::NamedTempFile;

use super::{Failure, Status, arguments};

/// Raw bitcode, and bitcode in its wrapper.
const BITCODE_MAGIC: [&[u8]; 2] = [b"BC\xc0\xde", b"\xde\xc0\x17\x0b"];

const LARGEST_FILE: u64 = 500_000_000;

pub struct Input {
    /// What errors call the file.
    pub name: String,
    pub text: String,
}

/// None if there are too many. A stream gives 0 as its `size`.
fn read_bytes(source: impl Read, size: u64) -> io::Result<Option<Vec<u8>>> {
    if size > LARGEST_FILE {
        return Ok(None);
    }
    let mut bytes = Vec::with_capacity(size as usize);
    let count = source.take(LARGEST_FILE + 1).read_to_end(&mut bytes)?;
    Ok((count as u64 <= LARGEST_FILE).then_some(bytes))
}

pub fn read(path: &Path) -> Result<Input, Failure> {
    let (name, bytes) = if path == "-" {
        ("<stdin>".to_owned(), read_bytes(io::stdin(), 0))
    } else {
        let bytes = File::open(path).and_then(|file| read_bytes(&file, file.metadata()?.len()));
        (path.display().to_string(), bytes)
    };
    let bytes = bytes
        .map_err(|error| Failure::new(Status::Files, format!("cannot read {name}: {error}")))?;
    let Some(bytes) = bytes else {
        let message = format!("{name} holds over {} MB", LARGEST_FILE / 1_000_000);
        let help = "drop its debug information, or cut it up with llvm-split";
        return Err(Failure::new(Status::Unsupported, message).with_help(help));
    };
    if BITCODE_MAGIC.iter().any(|magic| bytes.starts_with(magic)) {
        let message = format!("{name} is LLVM bitcode, and eopt reads text");
        let help = arguments::through_llvm_dis(path);
        return Err(Failure::new(Status::Unsupported, message).with_help(help));
    }
    let text = String::from_utf8(bytes).map_err(|error| {
        let valid = &error.as_bytes()[..error.utf8_error().valid_up_to()];
        let lines = valid.split(|&byte| byte == b'\n');
        let before = String::from_utf8_lossy(lines.clone().next_back().unwrap_or_default());
        let (line, column) = (lines.count(), before.chars().count() + 1);
        Failure::new(
            Status::Wrong,
            format!("{name}:{line}:{column}: this is not UTF-8"),
        )
        .with_help("save the file as UTF-8")
    })?;
    Ok(Input { name, text })
}

pub fn read_costs(path: &Path) -> Result<eopt::CostFile, Failure> {
    let Input { name, text } = read(path)?;
    Ok(eopt::CostFile { name, text })
}

pub fn read_rules(paths: &[PathBuf]) -> Result<Vec<RuleFile>, Failure> {
    let file = |path: &PathBuf| read(path).map(|Input { name, text }| RuleFile { name, text });
    paths.iter().map(file).collect()
}

pub fn write(path: &Path, text: &str) -> Result<(), Failure> {
    let (name, outcome) = if path == "-" {
        let mut stdout = io::stdout().lock();
        let outcome = stdout.write_all(text.as_bytes());
        (
            "standard output".into(),
            outcome.and_then(|()| stdout.flush()),
        )
    } else {
        (path.to_string_lossy(), write_file(path, text))
    };
    match outcome {
        // A reader such as `head` closes the pipe when it has all that it wants.
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(Failure::new(
            Status::Files,
            format!("cannot write {name}: {error}"),
        )),
        _ => Ok(()),
    }
}

fn write_file(path: &Path, text: &str) -> io::Result<()> {
    match fs::symlink_metadata(path) {
        // Drivers make their temporary files first. A rename over one would wait for the disk.
        Ok(old) if old.is_file() && old.len() == 0 => {
            let mut file = File::options().write(true).open(path)?;
            let outcome = file.write_all(text.as_bytes());
            outcome.inspect_err(|_| _ = file.set_len(0))
        }
        Ok(old) if old.is_file() => replace(path, &old, text),
        // A device, a pipe or a link has to stay what it is.
        Ok(_) => fs::write(path, text),
        Err(_) => {
            let outcome = File::create_new(path)?.write_all(text.as_bytes());
            outcome.inspect_err(|_| _ = fs::remove_file(path))
        }
    }
}

/// Writes beside the file and renames, so that a full disk leaves the old text.
fn replace(path: &Path, old: &Metadata, text: &str) -> io::Result<()> {
    // A rename would pass over the file's own permissions.
    File::options().write(true).open(path)?;
    let folder = path.parent().unwrap_or(Path::new("."));
    let sibling = NamedTempFile::new_in(folder).ok();
    let Some(mut new) = sibling.filter(|new| can_stand_in(new.as_file(), old)) else {
        return fs::write(path, text);
    };
    new.write_all(text.as_bytes())?;
    new.as_file().set_permissions(old.permissions())?;
    new.persist(path)?;
    Ok(())
}

/// Whether a rename keeps the old file's owner, and parts it from no other name.
#[cfg(unix)]
fn can_stand_in(new: &File, old: &Metadata) -> bool {
    use std::os::unix::fs::MetadataExt;
    let owner = |file: &Metadata| (file.uid(), file.gid());
    old.nlink() == 1 && new.metadata().is_ok_and(|new| owner(&new) == owner(old))
}

#[cfg(not(unix))]
fn can_stand_in(_: &File, _: &Metadata) -> bool {
    true
}
