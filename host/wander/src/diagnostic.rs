//! Compile errors: one value, shown as JSON to programs and as an excerpt to people.

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};
use serde::Serialize;

use crate::lexer::Span;

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Diagnostic {
    pub severity: &'static str,
    pub line: u32,
    /// In bytes, from 1.
    pub column: u32,
    pub code: &'static str,
    pub message: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub hint: Option<String>,
    #[serde(skip)]
    length: usize,
}

pub(crate) type Checked<T> = Result<T, Box<Diagnostic>>;

impl Span {
    pub fn error(self, code: &'static str, message: impl Into<String>) -> Box<Diagnostic> {
        Box::new(Diagnostic {
            severity: "error",
            line: self.line.max(1),
            column: self.column.max(1),
            code,
            message: message.into(),
            hint: None,
            length: self.end - self.start,
        })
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

    /// The offending line of `source`, with a mark under the place.
    pub fn excerpt(&self, source: &str) -> String {
        let line = source
            .trim_start_matches('\u{feff}')
            .lines()
            .nth(self.line as usize - 1)
            .unwrap_or_default();
        let start = line.floor_char_boundary(self.column as usize - 1);
        let end = line.floor_char_boundary(start + self.length);
        let snippet = Snippet::source(line).line_start(self.line as usize);
        let group = Group::with_level(Level::ERROR)
            .element(snippet.annotation(AnnotationKind::Primary.span(start..end)));
        Renderer::plain().render(&[group])
    }
}
