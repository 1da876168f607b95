//! Reads the comments that make an IR file a test.

use std::fs;
use std::path::{Path, PathBuf};

use super::Result;
use super::target::Target;
use super::values::{Call, Function};

pub struct TestFile {
    pub path: PathBuf,
    pub targets: Vec<Target>,
    pub directives: Vec<Directive>,
}

pub struct Directive {
    pub line: usize,
    /// The targets that it is limited to, if any.
    targets: Vec<String>,
    pub check: Check,
    /// The next function, if one follows.
    pub function: Option<Function>,
}

pub enum Check {
    Expect(String),
    Reject(String),
    AtMost(usize),
    Run(String),
    Error(String),
}

impl Directive {
    pub fn applies_to(&self, target: &Target) -> bool {
        self.targets.is_empty() || self.targets.contains(&target.name)
    }
}

impl TestFile {
    pub fn read(path: &Path) -> Result<Self> {
        let text = fs::read_to_string(path).map_err(|error| error.to_string())?;
        let mut file = Self {
            path: path.to_owned(),
            targets: Vec::new(),
            directives: Vec::new(),
        };
        let (mut settled, mut offset) = (0, 0);
        for (line, number) in text.split_inclusive('\n').zip(1..) {
            if line.starts_with("define") {
                for directive in &mut file.directives[settled..] {
                    directive.function = Function::parse(&text[offset..]);
                }
                settled = file.directives.len();
            } else if let Some(comment) = line.trim().strip_prefix("; ") {
                file.read_comment(comment, number)
                    .map_err(|why| format!("line {number}: {why}"))?;
            }
            offset += line.len();
        }
        if file.targets.is_empty() && file.runs(None).next().is_none() {
            return Err("the file has neither a `compile` nor a `run` line".into());
        }
        Ok(file)
    }

    fn read_comment(&mut self, comment: &str, line: usize) -> Result<()> {
        let Some((head, text)) = comment.split_once(':') else {
            return Ok(());
        };
        let mut words = head.split_whitespace();
        let text = text.trim().to_owned();
        let check = match words.next() {
            Some("compile") if self.targets.is_empty() => {
                let targets = text.split_whitespace().map(Target::parse);
                self.targets = targets.collect::<Result<_>>()?;
                return Ok(());
            }
            Some("compile") => return Err("a file has one `compile` line".into()),
            Some("expect") => Check::Expect(text),
            Some("reject") => Check::Reject(text),
            Some("at-most") => Check::AtMost(text.parse().map_err(|_| "expected a number")?),
            Some("run") => Check::Run(text),
            Some("error") => Check::Error(text),
            // Prose starts with a capital, so this is a directive with a slip in it.
            Some(word) if head == word && word.chars().all(|c| c.is_lowercase() || c == '-') => {
                return Err(format!("`{word}` is no directive"));
            }
            _ => return Ok(()),
        };
        let targets: Vec<String> = words.map(str::to_owned).collect();
        let is_compiled = |name: &String| self.targets.iter().any(|own| own.name == *name);
        if let Some(name) = targets.iter().find(|name| !is_compiled(name)) {
            return Err(format!("`{name}` is not on the `compile` line"));
        }
        if self.targets.is_empty() && !matches!(check, Check::Run(_)) {
            return Err("no `compile` line comes before this".into());
        }
        self.directives.push(Directive {
            line,
            targets,
            check,
            function: None,
        });
        Ok(())
    }

    /// The `run` lines for a target, or with none those that hold for every target.
    pub fn runs(&self, target: Option<&Target>) -> impl Iterator<Item = Result<Call<'_>>> {
        let applies = move |own: &&Directive| {
            target.map_or(own.targets.is_empty(), |target| own.applies_to(target))
        };
        self.directives.iter().filter(applies).filter_map(|own| {
            let Check::Run(text) = &own.check else {
                return None;
            };
            let function = own.function.as_ref().ok_or("no function follows".into());
            let call = function.and_then(|function| Call::parse(own.line, function, text));
            Some(call.map_err(|why| format!("line {}: {why}", own.line)))
        })
    }
}
