//! The texts that a library was read from. They share one range of positions, so a span names its file.

use std::borrow::Cow;

use crate::error::{Error, Fault, Span};

/// A file of `rewrites/`.
#[derive(Clone, Copy, Debug)]
pub struct Source {
    pub name: &'static str,
    pub text: &'static str,
}

/// Whose file an entry is in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    /// All targets read it.
    Shared,
    Target,
    User,
}

struct File {
    origin: Origin,
    name: Cow<'static, str>,
    text: Cow<'static, str>,
    base: u32,
}

#[derive(Default)]
pub struct Files(Vec<File>);

impl Files {
    pub fn new(shared: &[Source], own: &[Source]) -> Self {
        let mut files = Self::default();
        for (sources, origin) in [(shared, Origin::Shared), (own, Origin::Target)] {
            for source in sources {
                files.add(origin, source.name, source.text);
            }
        }
        files
    }

    /// Gives the position that the file's spans start at.
    pub fn add(
        &mut self,
        origin: Origin,
        name: impl Into<Cow<'static, str>>,
        text: impl Into<Cow<'static, str>>,
    ) -> u32 {
        let after = |last: &File| last.base + last.text.len() as u32 + 1;
        let (name, text, base) = (name.into(), text.into(), self.0.last().map_or(0, after));
        self.0.push(File {
            origin,
            name,
            text,
            base,
        });
        base
    }

    fn find(&self, span: Span) -> (&File, Span) {
        let file = &self.0[self.0.partition_point(|file| file.base <= span.start) - 1];
        let (start, end) = (span.start - file.base, span.end - file.base);
        (file, Span { start, end })
    }

    pub fn locate(&self, mut fault: Fault) -> Error {
        let (file, span) = self.find(fault.span.unwrap_or_default());
        fault.span = Some(span);
        let help = "rewrites/README.md in eopt's manual gives the form of rules and cost models";
        fault.or_help(help).locate(&file.name, &file.text)
    }

    pub fn origin(&self, span: Span) -> Origin {
        self.find(span).0.origin
    }

    pub fn name(&self, span: Span) -> &str {
        &self.find(span).0.name
    }

    pub fn text(&self, span: Span) -> &str {
        let (file, span) = self.find(span);
        &file.text[span.start as usize..span.end as usize]
    }

    /// `FILE:LINE`.
    pub fn place(&self, span: Span) -> String {
        let (file, span) = self.find(span);
        let line = file.text[..span.start as usize].matches('\n').count() + 1;
        format!("{}:{line}", file.name)
    }
}
