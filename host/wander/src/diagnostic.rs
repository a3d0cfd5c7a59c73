//! Errors and warnings: one value, shown as JSON to programs and as an excerpt to people.

use std::ops::Range;

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};
use serde::Serialize;

use crate::span::Span;

pub(crate) const MAX_ERRORS: usize = 31;
/// How much of a long line is kept on each side of the place.
const CONTEXT_BYTES: usize = 200;

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Severity {
    Error,
    Warning,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Diagnostic {
    pub severity: Severity,
    pub line: u32,
    /// In bytes, from 1.
    pub column: u32,
    pub code: &'static str,
    pub message: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub hint: Option<String>,
    /// The module that it is in, if it is not in the script itself.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub file: Option<String>,
    /// The source line, and the range in it to underline. Before `locate` runs, the range refers to
    /// the whole source.
    #[serde(skip)]
    quote: (String, Range<usize>),
}

pub(crate) type Checked<T> = Result<T, Box<Diagnostic>>;

impl Span {
    pub fn error(self, code: &'static str, message: impl Into<String>) -> Box<Diagnostic> {
        Box::new(Diagnostic {
            severity: Severity::Error,
            line: self.line.max(1),
            column: self.column.max(1),
            code,
            message: message.into(),
            hint: None,
            file: None,
            quote: (String::new(), self.start..self.end),
        })
    }

    pub fn warning(self, code: &'static str, message: impl Into<String>) -> Box<Diagnostic> {
        Box::new(Diagnostic { severity: Severity::Warning, ..*self.error(code, message) })
    }
}

impl Diagnostic {
    pub(crate) fn hint(mut self: Box<Self>, hint: impl Into<String>) -> Box<Self> {
        self.hint = Some(hint.into());
        self
    }

    pub(crate) fn nearest<S: AsRef<str>>(
        mut self: Box<Self>,
        name: &str,
        known: impl IntoIterator<Item = S>,
    ) -> Box<Self> {
        let likely = playcrew_project::closest(name, known);
        self.hint =
            likely.map(|it| format!("did you mean `{}`?", it.as_ref())).or(self.hint.take());
        self
    }

    pub(crate) fn locate(mut self, source: &str, file: Option<&str>) -> Self {
        let Range { start, end } = self.quote.1;
        let before =
            &source[source.floor_char_boundary(start.saturating_sub(CONTEXT_BYTES))..start];
        let after = &source[start..source.floor_char_boundary(start + CONTEXT_BYTES)];
        let (before, after) = (
            before.rsplit('\n').next().unwrap_or(before),
            after.split('\n').next().unwrap_or(after),
        );
        let marked = before.len()..before.len() + after.len().min(end.saturating_sub(start));
        (self.quote, self.file) = ((format!("{before}{after}"), marked), file.map(String::from));
        self
    }

    /// The offending line, with a mark under the place.
    pub fn excerpt(&self) -> String {
        let (line, marked) = &self.quote;
        let snippet = Snippet::source(line).line_start(self.line as usize);
        let group = Group::with_level(Level::ERROR)
            .element(snippet.annotation(AnnotationKind::Primary.span(marked.clone())));
        Renderer::plain().render(&[group])
    }

    /// Formats the diagnostic for people. `script` names the source that was compiled.
    pub fn render(&self, script: &str) -> String {
        let Self { line, column, message, code, .. } = self;
        let severity = if self.severity == Severity::Error { "error" } else { "warning" };
        let hint = self.hint.as_ref().map(|hint| format!("hint: {hint}\n")).unwrap_or_default();
        let file = self.file.as_deref().unwrap_or(script);
        format!(
            "{file}:{line}:{column}: {severity}: {message} [{code}]\n{}\n{hint}",
            self.excerpt()
        )
    }
}
