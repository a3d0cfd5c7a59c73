//! Tokens to syntax: the cursor that every part of the parser uses.

mod declaration;
mod expression;
mod recovery;
mod statement;

use crate::Diagnostic;
use crate::diagnostic::{Checked, MAX_ERRORS};
use crate::lexer::{Kind, Lexed, MAX_NESTING, Piece, Token};
use crate::span::Span;
use crate::syntax::{File, Name};

const RESERVED: &[&str] = &[
    "behavior",
    "intent",
    "var",
    "param",
    "const",
    "fn",
    "on",
    "end",
    "if",
    "then",
    "elif",
    "else",
    "while",
    "do",
    "for",
    "in",
    "every",
    "after",
    "repeat",
    "times",
    "wait",
    "until",
    "break",
    "continue",
    "return",
    "stop",
    "go",
    "goto",
    "state",
    "test",
    "expect",
    "use",
    "with",
    "move",
    "by",
    "toward",
    "at",
    "rotate",
    "look",
    "emit",
    "to",
    "destroy",
    "log",
    "print",
    "let",
    "set",
    "and",
    "or",
    "not",
    "true",
    "false",
    "none",
    "self",
    "other",
    "dt",
    "time",
    "frame",
    "pi",
    "state_time",
];

pub fn is_reserved(word: &str) -> bool {
    RESERVED.contains(&word)
}

/// What a token is to the formatter.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Role {
    #[default]
    Plain,
    /// It starts a statement or a declaration, which ends before the token of this number.
    Starts(usize),
    /// An `end`, an `else` or an `elif`.
    Closes,
    Prefix,
    /// The bracket of a call, of parameters or of an index.
    Attached,
}

pub struct Parsed {
    pub file: File,
    /// For each token.
    pub roles: Vec<Role>,
    pub errors: Vec<Diagnostic>,
}

pub fn parse(lexed: &Lexed) -> Parsed {
    let mut parser = Parser::new(&lexed.tokens, &lexed.comments, 0);
    parser.errors.clone_from(&lexed.errors);
    let file = parser.file();
    parser.errors.sort_by_key(|it| (it.line, it.column));
    parser.errors.truncate(MAX_ERRORS);
    Parsed { file, roles: parser.roles, errors: parser.errors }
}

struct Parser<'a> {
    tokens: &'a [Token<'a>],
    comments: &'a [Token<'a>],
    at: usize,
    nesting: usize,
    roles: Vec<Role>,
    errors: Vec<Diagnostic>,
}

impl<'a> Parser<'a> {
    fn new(tokens: &'a [Token<'a>], comments: &'a [Token<'a>], nesting: usize) -> Self {
        Self {
            tokens,
            comments,
            at: 0,
            nesting,
            roles: vec![Role::Plain; tokens.len()],
            errors: Vec::new(),
        }
    }

    fn peek(&self) -> &'a Token<'a> {
        self.ahead(0)
    }

    fn ahead(&self, distance: usize) -> &'a Token<'a> {
        &self.tokens[(self.at + distance).min(self.tokens.len() - 1)]
    }

    fn previous(&self) -> &'a Token<'a> {
        &self.tokens[self.at.max(1) - 1]
    }

    fn at_end(&self) -> bool {
        self.peek().kind == Kind::End
    }

    fn advance(&mut self) -> &'a Token<'a> {
        let token = self.peek();
        self.at += usize::from(!self.at_end());
        token
    }

    fn on_same_line(&self) -> bool {
        !self.at_end() && self.peek().span.line == self.previous().span.line
    }

    fn is(&self, text: &str) -> bool {
        !self.at_end() && self.peek().text == text
    }

    fn is_any(&self, texts: &[&str]) -> bool {
        texts.iter().any(|text| self.is(text))
    }

    fn eat(&mut self, text: &str) -> bool {
        let found = self.is(text);
        self.at += usize::from(found);
        found
    }

    fn eat_as(&mut self, text: &str, role: Role) -> bool {
        if self.is(text) {
            self.roles[self.at] = role;
        }
        self.eat(text)
    }

    fn eat_any(&mut self, texts: &[&str]) -> bool {
        texts.iter().any(|text| self.eat(text))
    }

    fn expect(&mut self, text: &str) -> Checked<()> {
        let code = if text.starts_with(char::is_alphabetic) {
            "expected_keyword"
        } else {
            "expected_symbol"
        };
        if self.eat(text) { Ok(()) } else { Err(self.expected(code, &format!("`{text}`"))) }
    }

    fn expected(&self, code: &'static str, what: &str) -> Box<Diagnostic> {
        let found = match self.peek().text {
            "" => "the end of the script".into(),
            text => format!("`{}`", playcrew_project::shorten(text, 40)),
        };
        self.peek().span.error(code, format!("expected {what}, found {found}"))
    }

    fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Checked<T>) -> Checked<T> {
        if self.nesting > MAX_NESTING {
            return Err(too_deep(self.peek().span));
        }
        self.nesting += 1;
        let parsed = parse(self);
        self.nesting -= 1;
        parsed
    }

    /// Parses a statement or a declaration, and notes how far it reaches.
    fn item<T>(&mut self, parse: impl FnOnce(&mut Self) -> Checked<T>) -> Checked<T> {
        let first = self.at;
        let parsed = self.nested(parse);
        self.roles[first] = Role::Starts(self.at);
        parsed
    }

    fn word(&mut self) -> Checked<Name> {
        if self.peek().kind != Kind::Word {
            return Err(self.expected("expected_name", "a name"));
        }
        let token = self.advance();
        Ok(Name { text: token.text.into(), span: token.span })
    }

    fn name(&mut self) -> Checked<Name> {
        let name = self.word()?;
        if is_reserved(&name.text) {
            let error =
                name.span.error("reserved_word", format!("`{}` is a reserved word", name.text));
            return Err(error.hint("choose another name"));
        }
        Ok(name)
    }

    /// Takes a string with no insertions, if one is next.
    fn string(&mut self) -> Option<Name> {
        let Kind::Text(pieces) = &self.peek().kind else { return None };
        let [Piece::Plain(text)] = &pieces[..] else { return None };
        Some(Name { text: text.clone(), span: self.advance().span })
    }

    fn required_string(&mut self) -> Checked<Name> {
        self.string().ok_or_else(|| {
            let error = self.expected("expected_string", "a plain string in quotes");
            if matches!(self.peek().kind, Kind::Text(_)) {
                error.hint("it cannot have {insertions}")
            } else {
                error
            }
        })
    }

    /// Items up to `closing`, between commas.
    fn list<T>(
        &mut self,
        closing: &str,
        item: impl Fn(&mut Self) -> Checked<T>,
    ) -> Checked<Vec<T>> {
        let mut items = Vec::new();
        while !self.eat(closing) {
            items.push(item(self)?);
            if !self.is(closing) && !self.eat(",") {
                return Err(self.expected("expected_symbol", &format!("`,` or `{closing}`")));
            }
        }
        Ok(items)
    }
}

fn too_deep(span: Span) -> Box<Diagnostic> {
    span.error("too_deep", "this is nested too deeply").hint("break it up with `let` or a `fn`")
}
