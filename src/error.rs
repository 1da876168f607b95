//! What every stage reports when it cannot go on: a kind, a place in the source, and a cause.

use std::fmt;
use std::ops::Range;

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};
use serde::{Deserialize, Serialize};

/// A range of bytes in a source text.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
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

    /// The way on for malformed input whose fault names no better one.
    pub fn or_help(mut self, help: &str) -> Self {
        if self.kind == ErrorKind::Malformed {
            self.help.get_or_insert_with(|| help.to_owned());
        }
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
            let number = source[..start]
                .bytes()
                .filter(|&byte| byte == b'\n')
                .count()
                + 1;
            line = Some(number);
            // The renderer takes memory for each line that it is given.
            let shown = lines_around(source, start);
            let end = end.min(shown.end);
            let mark = AnnotationKind::Primary.span(start - shown.start..end - shown.start);
            let snippet = Snippet::source(&source[shown]).line_start(number);
            report = report.element(snippet.path(file).annotation(mark));
        }
        let usual = match self.kind {
            ErrorKind::Limit => Some("notes/limits.md in eopt's manual states each limit"),
            ErrorKind::Unsupported => Some(
                "the manual in notes/ lists what is refused; a file that llc compiles links with eopt's",
            ),
            ErrorKind::Malformed | ErrorKind::Usage => None,
        };
        if let Some(help) = self.help.as_deref().or(usual) {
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

/// From the start of the line that holds `place` to the end of a line that is a screen below it.
fn lines_around(source: &str, place: usize) -> Range<usize> {
    const LINES: usize = 24;
    let start = source[..place].rfind('\n').map_or(0, |end| end + 1);
    let lines = source[start..].split_inclusive('\n').take(LINES);
    start..start + lines.map(str::len).sum::<usize>()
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
