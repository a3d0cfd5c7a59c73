//! Splits source into tokens. After an error it continues with a placeholder token.

use playcrew_scene::Color;

use crate::Diagnostic;
use crate::diagnostic::{Checked, MAX_ERRORS};
use crate::span::Span;

pub const MAX_NESTING: usize = 200;
const MAX_SOURCE_BYTES: usize = 512 << 10;
const SYMBOLS: &[&str] = &[
    "..=", "..", "->", "==", "!=", "<=", ">=", "+=", "-=", "*=", "/=", "(", ")", "[", "]", "{",
    "}", ",", ":", ".", "=", "<", ">", "+", "-", "*", "/", "%", "!", "|", "?",
];

#[derive(Clone, Debug, PartialEq)]
pub struct Token<'a> {
    pub kind: Kind<'a>,
    /// As written.
    pub text: &'a str,
    pub span: Span,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Kind<'a> {
    Word,
    Symbol,
    Number(f64),
    Color(Color),
    Text(Vec<Piece<'a>>),
    Comment,
    End,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Piece<'a> {
    Plain(String),
    Code(Vec<Token<'a>>),
}

#[derive(Default)]
pub struct Lexed<'a> {
    /// The last is always `End`.
    pub tokens: Vec<Token<'a>>,
    pub comments: Vec<Token<'a>>,
    pub errors: Vec<Diagnostic>,
}

/// Returns the text that all positions refer to. In Wander, a lone CR also ends a line.
pub fn normalize(source: &str) -> String {
    playcrew_project::decode_text(source.as_bytes()).0.replace('\r', "\n")
}

pub fn lex(source: &str) -> Lexed<'_> {
    let mut lexed = Lexed::default();
    let is_too_large = source.len() > MAX_SOURCE_BYTES;
    if is_too_large {
        let error = Span::default().error("too_large", "a script is at most 512 KiB");
        lexed.errors.push(*error.hint("move some of it into modules, or into other scripts"));
    }
    let mut lexer =
        Lexer { source: if is_too_large { "" } else { source }, at: 0, line: 1, line_start: 0 };
    loop {
        lexer.skip_space();
        let start = lexer.at;
        let kind = match lexer.rest().chars().next().filter(|_| lexed.errors.len() < MAX_ERRORS) {
            None => Kind::End,
            Some('\n') => {
                lexer.at += 1;
                (lexer.line, lexer.line_start) = (lexer.line + 1, lexer.at);
                continue;
            }
            Some(first) => lexer.token(first, 0).unwrap_or_else(|error| {
                lexed.errors.push(*error);
                if first == '"' || first == '\'' {
                    lexer.skip_while(|c| c != '\n');
                }
                Kind::Number(0.0)
            }),
        };
        let token = lexer.finish(kind, start);
        match token.kind {
            Kind::Comment => lexed.comments.push(token),
            Kind::End => break lexed.tokens.push(token),
            _ => lexed.tokens.push(token),
        }
    }
    lexed
}

struct Lexer<'a> {
    source: &'a str,
    at: usize,
    line: u32,
    line_start: usize,
}

fn is_word(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_'
}

impl<'a> Lexer<'a> {
    fn rest(&self) -> &'a str {
        &self.source[self.at..]
    }

    fn skip_while(&mut self, keep: impl Fn(char) -> bool) {
        self.at += self.rest().find(|c| !keep(c)).unwrap_or(self.rest().len());
    }

    fn skip_space(&mut self) {
        self.skip_while(|c| c != '\n' && (c.is_ascii_whitespace() || c == ';'));
    }

    fn span_from(&self, start: usize) -> Span {
        Span { start, end: self.at, line: self.line, column: (start - self.line_start) as u32 + 1 }
    }

    fn finish(&self, kind: Kind<'a>, start: usize) -> Token<'a> {
        Token { kind, text: &self.source[start..self.at], span: self.span_from(start) }
    }

    /// Lexes an interpolation up to its closing brace. Its string starts at `quote`.
    fn insertion(&mut self, quote: usize, depth: usize) -> Checked<Vec<Token<'a>>> {
        let (mut tokens, mut open_braces) = (Vec::new(), 0);
        loop {
            self.skip_space();
            let start = self.at;
            let kind = match self.rest().chars().next() {
                None | Some('\n') => return Err(self.unterminated(quote)),
                Some('}') if open_braces == 0 => {
                    self.at += 1;
                    tokens.push(self.finish(Kind::End, start));
                    return Ok(tokens);
                }
                Some(first) => self.token(first, depth)?,
            };
            let token = tokens.push_mut(self.finish(kind, start));
            open_braces += i32::from(token.text == "{") - i32::from(token.text == "}");
        }
    }

    fn token(&mut self, first: char, depth: usize) -> Checked<Kind<'a>> {
        let (start, rest) = (self.at, self.rest());
        if first == '#' {
            self.at += 1;
            self.skip_while(is_word);
            if let Some(color) = Color::from_hex(&self.source[start..self.at]) {
                return Ok(Kind::Color(color));
            }
        }
        if ["--", "//", "#"].iter().any(|mark| rest.starts_with(mark)) {
            self.skip_while(|c| c != '\n');
            Ok(Kind::Comment)
        } else if rest.strip_prefix('.').unwrap_or(rest).starts_with(|c: char| c.is_ascii_digit()) {
            self.number()
        } else if is_word(first) {
            self.skip_while(is_word);
            Ok(Kind::Word)
        } else if first == '"' || first == '\'' {
            self.string(first, depth)
        } else if let Some(symbol) = SYMBOLS.iter().find(|symbol| rest.starts_with(**symbol)) {
            self.at += symbol.len();
            Ok(Kind::Symbol)
        } else {
            self.at += first.len_utf8();
            self.skip_while(|c| c == first || !c.is_ascii());
            let error = self
                .span_from(start)
                .error("unexpected_character", format!("{first:?} has no meaning here"));
            Err(error.hint(match first {
                '&' => "write `and`",
                '~' => "write `!=` for not equal",
                '^' => "write `pow(x, y)`",
                '“' | '”' | '‘' | '’' | '`' => "use straight quotes",
                _ if first.is_alphabetic() => "a name has only the letters A to Z, digits and _",
                _ if first.is_whitespace() => "use a plain space",
                _ => "remove it, or put it in a string",
            }))
        }
    }

    fn number(&mut self) -> Checked<Kind<'a>> {
        let start = self.at;
        self.skip_while(|c| c.is_ascii_digit());
        if self.rest().starts_with('.') && !self.rest().starts_with("..") {
            self.at += 1;
            self.skip_while(|c| c.is_ascii_digit());
        }
        if let [b'e' | b'E', b'+' | b'-', b'0'..=b'9', ..] = self.rest().as_bytes() {
            self.at += 2;
        }
        self.skip_while(is_word);
        let text = &self.source[start..self.at];
        text.parse().map(Kind::Number).map_err(|_| {
            let message = format!("`{}` is not a number", playcrew_project::shorten(text, 40));
            self.span_from(start)
                .error("invalid_number", message)
                .hint("put a space or an operator between a number and a name")
        })
    }

    fn string(&mut self, quote: char, depth: usize) -> Checked<Kind<'a>> {
        let start = self.at;
        self.at += 1;
        let (mut pieces, mut plain) = (Vec::new(), String::new());
        loop {
            match self.string_character(start)? {
                '\\' => plain.push(match self.string_character(start)? {
                    'n' => '\n',
                    't' => '\t',
                    other => other,
                }),
                '{' if quote == '"' => {
                    let brace = self.span_from(self.at - 1);
                    if depth == MAX_NESTING {
                        return Err(brace
                            .error("too_deep", "strings are nested too deeply")
                            .hint("break it up with `let`"));
                    }
                    let code = self.insertion(start, depth + 1)?;
                    if code.len() == 1 {
                        let error = brace
                            .error("empty_interpolation", "there is nothing between these braces");
                        return Err(error.hint("write \\{ for a literal brace"));
                    }
                    pieces.extend([Piece::Plain(std::mem::take(&mut plain)), Piece::Code(code)]);
                }
                closing if closing == quote => break,
                other => plain.push(other),
            }
        }
        pieces.push(Piece::Plain(plain));
        Ok(Kind::Text(pieces))
    }

    fn string_character(&mut self, quote: usize) -> Checked<char> {
        let next = self
            .rest()
            .chars()
            .next()
            .filter(|c| *c != '\n')
            .ok_or_else(|| self.unterminated(quote))?;
        self.at += next.len_utf8();
        Ok(next)
    }

    fn unterminated(&self, quote: usize) -> Box<Diagnostic> {
        let error = self.span_from(quote).error("unterminated_string", "this string is not closed");
        error.hint("close it on the same line; write \\n for a line break and \\{ for a brace")
    }
}
