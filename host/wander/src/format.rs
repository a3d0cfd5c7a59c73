//! Lays a script out. Tokens and comments are kept in order, and lines are split only before a
//! statement or an `end`, where a line break means nothing.

use crate::Diagnostic;
use crate::lexer::{self, Kind, Token};
use crate::parser::{self, Role};

const INDENT: &str = "  ";
/// A block written on one line stays there if its tokens have at most this many bytes.
const ONE_LINER_BYTES: usize = 72;

/// Fails on a syntax error.
pub fn format(source: &str) -> Result<String, Vec<Diagnostic>> {
    crate::stack::with_deep_stack(|| lay_out(&lexer::normalize(source)))
}

fn lay_out(source: &str) -> Result<String, Vec<Diagnostic>> {
    let lexed = lexer::lex(source);
    let parser::Parsed { roles, errors, .. } = parser::parse(&lexed);
    if !errors.is_empty() {
        return Err(errors.into_iter().map(|it| it.locate(source, None)).collect());
    }
    let mut formatter = Formatter {
        tokens: &lexed.tokens,
        roles: &roles,
        text: String::new(),
        line: 0,
        items: Vec::new(),
        brackets: Vec::new(),
        indent: 0,
        joined_until: 0,
    };
    let mut comments = lexed.comments.iter().peekable();
    for (index, token) in lexed.tokens.iter().enumerate() {
        while formatter.items.pop_if(|end| *end <= index).is_some() {}
        while let Some(comment) = comments.next_if(|it| it.span.start < token.span.start) {
            formatter.comment(comment, index);
        }
        if token.kind != Kind::End {
            formatter.token(index);
        }
    }
    Ok(if formatter.text.is_empty() { formatter.text } else { formatter.text + "\n" })
}

struct Formatter<'a> {
    tokens: &'a [Token<'a>],
    roles: &'a [Role],
    text: String,
    /// The source line of the last token written.
    line: u32,
    /// Where each open statement or declaration ends.
    items: Vec<usize>,
    /// For each open bracket, the indent of its line.
    brackets: Vec<usize>,
    indent: usize,
    /// The end of the one-line block that is being written.
    joined_until: usize,
}

impl Formatter<'_> {
    fn new_line(&mut self, source_line: u32, indent: usize, allows_blank_line: bool) {
        if !self.text.is_empty() {
            self.text.push_str(if source_line > self.line + 1 && allows_blank_line {
                "\n\n"
            } else {
                "\n"
            });
        }
        self.text.push_str(&INDENT.repeat(indent));
        self.indent = indent;
    }

    /// The indent of a line that continues an expression or starts a statement.
    fn inner_indent(&self) -> usize {
        self.brackets.last().map_or(self.items.len(), |indent| indent + 1)
    }

    fn comment(&mut self, comment: &Token, next: usize) {
        if comment.span.line == self.line {
            self.text.push(' ');
        } else {
            let is_last = self.tokens[next].kind == Kind::End;
            self.new_line(comment.span.line, if is_last { 0 } else { self.inner_indent() }, true);
        }
        self.text.push_str(comment.text.trim_end());
        self.line = comment.span.line;
    }

    fn token(&mut self, index: usize) {
        let (token, role) = (&self.tokens[index], self.roles[index]);
        let is_closer = token.kind == Kind::Symbol && [")", "]", "}"].contains(&token.text);
        let indent = match role {
            Role::Closes => self.items.len() - 1,
            _ if is_closer => self.brackets.pop().unwrap_or_default(),
            _ => self.inner_indent(),
        };
        let splits = matches!(role, Role::Starts(_) | Role::Closes) && index >= self.joined_until;
        if splits || token.span.line > self.line {
            self.new_line(token.span.line, indent, role != Role::Closes);
        } else if !self.needs_no_space(index) {
            self.text.push(' ');
        }
        self.text.push_str(token.text);
        self.line = token.span.line;
        if let Role::Starts(end) = role {
            self.items.push(end);
            if self.is_one_liner(index, end) {
                self.joined_until = self.joined_until.max(end);
            }
        }
        if token.kind == Kind::Symbol && ["(", "[", "{"].contains(&token.text) {
            self.brackets.push(self.indent);
        }
    }

    /// Whether a block stays on one line: it must be short, be on one line already, and have no two
    /// statements in a row.
    fn is_one_liner(&self, first: usize, end: usize) -> bool {
        let (tokens, roles) = (&self.tokens[first..end], &self.roles[first..end]);
        let is_followed = |role: &Role| matches!(*role, Role::Starts(next) if next < end && matches!(self.roles[next], Role::Starts(_)));
        tokens.len() <= ONE_LINER_BYTES
            && tokens.iter().map(|it| it.text.len()).sum::<usize>() <= ONE_LINER_BYTES
            && tokens.iter().all(|it| it.span.line == tokens[0].span.line)
            && !roles.iter().any(is_followed)
    }

    fn needs_no_space(&self, index: usize) -> bool {
        let (before, token) = (&self.tokens[index - 1], &self.tokens[index]);
        let would_merge = match before.kind {
            Kind::Number(_) => {
                token.text == "." || before.text.ends_with('.') && token.text.starts_with('.')
            }
            _ => before.text == "-" && token.text == "-",
        };
        let holds_next = self.roles[index - 1] == Role::Prefix
            || ["(", "[", "{", ".", "..", "..=", "|"].contains(&before.text);
        let holds_last = self.roles[index] == Role::Attached
            || [")", "]", "}", ",", ".", ":", "?", "..", "..=", "|"].contains(&token.text);
        (holds_next || holds_last) && !would_merge
    }
}
