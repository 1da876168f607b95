//! What every stage reports when it cannot go on: a kind, a place in the source, and a cause.

use std::fmt;

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};

/// A range of bytes in a source text.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Span {
    pub start: u32,
    pub end: u32,
}

/// Why an input was refused.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The input breaks the rules of its language.
    Malformed,
    /// The input is valid, but eopt cannot compile it.
    Unsupported,
    /// The input is larger or deeper than eopt takes.
    Limit,
    /// The options name no target that eopt has, or contradict the input.
    Usage,
}

/// A refusal that has yet to be tied to its file.
#[derive(Clone, Debug)]
pub struct Fault {
    pub kind: ErrorKind,
    pub span: Option<Span>,
    pub message: String,
    pub help: Option<String>,
    /// The report, if the fault lies in another file than the one being compiled.
    elsewhere: Option<Box<Error>>,
}

pub type Result<T> = std::result::Result<T, Fault>;

impl Fault {
    fn new(kind: ErrorKind, span: Option<Span>, message: String) -> Self {
        Self {
            kind,
            span,
            message,
            help: None,
            elsewhere: None,
        }
    }

    pub fn malformed(span: Span, message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Malformed, Some(span), message.into())
    }

    pub fn unsupported(span: Span, construct: impl fmt::Display) -> Self {
        Self::new(
            ErrorKind::Unsupported,
            Some(span),
            format!("unsupported: {construct}"),
        )
    }

    pub fn limit(span: Span, message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Limit, Some(span), message.into())
    }

    pub fn usage(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Usage, None, message.into())
    }

    pub fn with_help(mut self, help: impl Into<String>) -> Self {
        self.help = Some(help.into());
        self
    }

    /// Ties the fault to the file that its span points into.
    pub fn locate(self, file: &str, source: &str) -> Error {
        if let Some(error) = self.elsewhere {
            return *error;
        }
        let mut report = Group::with_title(Level::ERROR.primary_title(&self.message));
        let mut line = None;
        if let Some(span) = self.span {
            let start = source.floor_char_boundary(span.start as usize);
            let end = source.ceil_char_boundary(span.end as usize).max(start);
            line = Some(source[..start].matches('\n').count() + 1);
            let mark = AnnotationKind::Primary.span(start..end);
            report = report.element(Snippet::source(source).path(file).annotation(mark));
        }
        if let Some(help) = &self.help {
            report = report.element(Level::HELP.message(help));
        }
        let report = Renderer::plain().render(&[report]);
        Error {
            kind: self.kind,
            line,
            message: self.message,
            report,
        }
    }
}

impl From<Error> for Fault {
    fn from(error: Error) -> Self {
        let fault = Self::new(error.kind, None, error.message.clone());
        let elsewhere = Some(Box::new(error));
        Self { elsewhere, ..fault }
    }
}

/// A refused input. It displays as a report with the file, the line, the cause and the way on.
#[derive(Clone, Debug)]
pub struct Error {
    kind: ErrorKind,
    line: Option<usize>,
    message: String,
    report: String,
}

impl Error {
    /// Why the input was refused.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    /// The line at fault, counted from 1, if the error has a place in the source.
    pub fn line(&self) -> Option<usize> {
        self.line
    }

    /// The cause, on one line.
    pub fn message(&self) -> &str {
        &self.message
    }
}

impl fmt::Display for Error {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.report)
    }
}

impl std::error::Error for Error {}
