//! Adds a user's rule files to a library. Each entry is compiled at once, so none can fail later.

use super::{Library, Origin};
use crate::error::{Error, Fault, Result, Span};
use crate::meaning::Op;
use crate::options::RuleFile;
use crate::rules::{self, Entry, Rule};

const LARGEST_FILE: usize = 1 << 20;

impl Library {
    pub fn with_rules(mut self, files: &[RuleFile]) -> std::result::Result<Self, Error> {
        for file in files {
            self.read_rules(file).map_err(|fault| self.locate(fault))?;
        }
        Ok(self)
    }

    fn read_rules(&mut self, file: &RuleFile) -> Result<()> {
        let base = self.files.add(file.name.clone(), file.text.clone());
        let start = Span {
            start: base,
            end: base,
        };
        if file.text.len() > LARGEST_FILE {
            return Err(Fault::limit(start, "a rule file holds at most 1 MiB"));
        }
        let items = rules::read(&file.text, base)?;
        if items.first().and_then(|it| it.clause("version")).is_none() {
            let span = items.first().map_or(start, |item| item.span);
            return Err(Fault::malformed(
                span,
                "a rule file starts with `(version 1)`",
            ));
        }
        let mut known = self.known_features();
        for entry in self.expander.expand(items)? {
            self.check_conditions(&entry, &mut known)?;
            self.check_user_entry(&entry)?;
            self.add(entry, Origin::User)?;
        }
        Ok(())
    }

    fn check_user_entry(&self, entry: &Entry) -> Result<()> {
        let source = entry.filled()?;
        match source.call()? {
            ("rule" | "lower" | "choose", _) => Rule::compile(entry, self).map(|_| ()),
            ("define", [header, _]) => {
                // Built-in entries are compiled later, and would read the new meaning.
                let (name, _) = header.call()?;
                match Op::named(name).is_some() || ["low", "opaque"].contains(&name) {
                    true => Err(header.fault("this name is an operation")),
                    false => Ok(()),
                }
            }
            ("define" | "version", _) => Ok(()),
            (keyword, _) => Err(source
                .fault(format!("a user's file takes no `{keyword}` entry"))
                .with_help("it takes rule, lower, choose, define, table, for and when")),
        }
    }
}
