//! Runs the command in a folder of its own.
#![allow(dead_code, reason = "each test file uses a part")]

use std::fs;
use std::path::PathBuf;
use std::process::{Command, Output};

use tempfile::TempDir;

/// A folder to run in, which holds `f.ll`.
pub struct Folder(pub TempDir);

impl Folder {
    pub fn with(source: impl AsRef<[u8]>) -> Self {
        let folder = Self(tempfile::tempdir().unwrap());
        fs::write(folder.path("f.ll"), source).unwrap();
        folder
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_eopt"));
        command.current_dir(&self.0);
        command.args(arguments.split_whitespace());
        command
    }

    pub fn succeed(&self, arguments: &str) -> String {
        stdout(self.command(arguments).output().unwrap())
    }

    #[track_caller]
    pub fn fail(&self, arguments: &str, code: i32, message: &str) {
        let output = self.command(arguments).output().unwrap();
        let report = String::from_utf8_lossy(&output.stderr);
        assert_eq!(output.status.code(), Some(code), "{arguments}: {report}");
        assert!(report.contains(message), "{arguments}: {report}");
        assert!(output.stdout.is_empty());
    }
}

pub fn stdout(output: Output) -> String {
    let report = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success() && report.is_empty(), "{report}");
    String::from_utf8(output.stdout).unwrap()
}
