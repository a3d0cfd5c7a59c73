//! Recovers from a syntax error, so that later errors are found and no false ones are reported.

use super::Parser;
use crate::Diagnostic;
use crate::diagnostic::MAX_ERRORS;
use crate::span::Span;

const OPENERS: &[&str] = &["if", "while", "for", "repeat", "every", "after"];
const DECLARATIONS: &[&str] =
    &["behavior", "use", "intent", "var", "param", "fn", "on", "state", "test"];

impl Parser<'_> {
    pub(super) fn report(&mut self, error: Diagnostic) {
        // Whatever was skipped may have had an `end` too many or too few.
        let may_follow =
            !self.errors.is_empty() && ["missing_end", "unexpected_end"].contains(&error.code);
        let is_fatal = error.code == "too_deep";
        if !may_follow
            && self.errors.len() < MAX_ERRORS
            && self.errors.iter().all(|it| it.line != error.line)
        {
            self.errors.push(error);
        }
        if is_fatal || self.errors.len() >= MAX_ERRORS {
            self.at = self.tokens.len() - 1;
        }
    }

    /// Skips the rest of the line of a bad statement, which began at the token `first`, and then
    /// checks the blocks that it opened.
    pub(super) fn skip_statement(&mut self, first: usize) {
        let line = self.previous().span.line.max(self.tokens[first].span.line);
        let (failed_at, mut open) = (std::mem::replace(&mut self.at, first), 0);
        while !self.at_end() && (self.at < failed_at || self.peek().span.line <= line) {
            let is_keyword = self.previous().text != "." && self.ahead(1).text != ":";
            if is_keyword && self.is("end") {
                if open == 0 && self.at >= failed_at {
                    return;
                }
                open = 0.max(open - 1);
            }
            let is_elif = self.previous().text == "else" && self.on_same_line() && self.at > first;
            let starts = self.at == first || self.at >= failed_at;
            open += i32::from(is_keyword && starts && !is_elif && self.is_any(OPENERS));
            self.advance();
        }
        while open > 0 && self.nested(|parser| parser.block("block", Span::default())).is_ok() {
            open -= i32::from(self.advance().text == "end");
            while open > 0 && self.previous().text != "end" && self.on_same_line() {
                self.advance();
            }
        }
    }

    /// Skips to the next line that starts a declaration, after a bad one at the token `first`.
    pub(super) fn skip_declaration(&mut self, first: usize) {
        self.at = self.at.max(first + 1).min(self.tokens.len() - 1);
        while !self.at_end() && (self.on_same_line() || !self.is_any(DECLARATIONS)) {
            self.advance();
        }
    }
}
