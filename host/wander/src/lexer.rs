//! Source to tokens.

use playcrew_scene::Color;

use crate::diagnostic::Checked;

pub const MAX_NESTING: usize = 200;

const SYMBOLS: &[&str] = &[
    "..=", "..", "->", "==", "!=", "<=", ">=", "+=", "-=", "*=", "/=", "(", ")", "[", "]", "{",
    "}", ",", ":", ".", "=", "<", ">", "+", "-", "*", "/", "%", "!", "|", "?",
];

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Span {
    pub start: usize,
    pub end: usize,
    pub line: u32,
    pub column: u32,
}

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
    End,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Piece<'a> {
    Plain(String),
    Code(Vec<Token<'a>>),
}

/// The last token is always `End`.
pub fn lex(source: &str) -> Checked<Vec<Token<'_>>> {
    Lexer { source, at: 0, line: 1, line_start: 0 }.tokens(None, 0)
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

    fn span_from(&self, start: usize) -> Span {
        Span { start, end: self.at, line: self.line, column: (start - self.line_start) as u32 + 1 }
    }

    /// Inside the string that begins at `quote`, it stops at the brace that ends the insertion.
    fn tokens(&mut self, quote: Option<usize>, depth: usize) -> Checked<Vec<Token<'a>>> {
        let (mut tokens, mut open_braces) = (Vec::new(), 0);
        loop {
            self.skip_while(|c| c != '\n' && (c.is_ascii_whitespace() || c == ';'));
            let (start, rest) = (self.at, self.rest());
            let kind = match (rest.chars().next(), quote) {
                (None | Some('\n'), Some(quote)) => return Err(self.unterminated(quote)),
                (None, None) => Kind::End,
                (Some('}'), Some(_)) if open_braces == 0 => {
                    self.at += 1;
                    Kind::End
                }
                (Some('\n'), None) => {
                    self.at += 1;
                    (self.line, self.line_start) = (self.line + 1, self.at);
                    continue;
                }
                (Some(first), _) => match self.token(first, depth)? {
                    Some(kind) => kind,
                    None => continue,
                },
            };
            let text = &self.source[start..self.at];
            open_braces += i32::from(text == "{") - i32::from(text == "}");
            let done = kind == Kind::End;
            tokens.push(Token { kind, text, span: self.span_from(start) });
            if done {
                return Ok(tokens);
            }
        }
    }

    /// `None` for a comment.
    fn token(&mut self, first: char, depth: usize) -> Checked<Option<Kind<'a>>> {
        let (start, rest) = (self.at, self.rest());
        if first == '#' {
            self.at += 1;
            self.skip_while(is_word);
            if let Some(color) = Color::from_hex(&self.source[start..self.at]) {
                return Ok(Some(Kind::Color(color)));
            }
        }
        if ["--", "//", "#"].iter().any(|mark| rest.starts_with(mark)) {
            self.skip_while(|c| c != '\n');
            return Ok(None);
        }
        let kind =
            if rest.strip_prefix('.').unwrap_or(rest).starts_with(|c: char| c.is_ascii_digit()) {
                self.number()?
            } else if is_word(first) {
                self.skip_while(is_word);
                Kind::Word
            } else if first == '"' || first == '\'' {
                self.string(first, depth)?
            } else if let Some(symbol) = SYMBOLS.iter().find(|symbol| rest.starts_with(**symbol)) {
                self.at += symbol.len();
                Kind::Symbol
            } else {
                self.at += first.len_utf8();
                let error = self
                    .span_from(start)
                    .error("unexpected_character", format!("{first:?} has no meaning here"));
                return Err(match first {
                    '&' => error.hint("write `and`"),
                    '~' => error.hint("write `!=` for not equal"),
                    '“' | '”' | '‘' | '’' => error.hint("use straight quotes"),
                    _ => error,
                });
            };
        Ok(Some(kind))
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
            let error =
                self.span_from(start).error("invalid_number", format!("`{text}` is not a number"));
            error.hint("put a space or an operator between a number and a name")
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
                        return Err(brace.error("too_deep", "strings are nested too deeply"));
                    }
                    let code = self.tokens(Some(start), depth + 1)?;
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

    fn unterminated(&self, quote: usize) -> Box<crate::Diagnostic> {
        let error = self.span_from(quote).error("unterminated_string", "this string is not closed");
        error.hint("close it on the same line; write \\n for a line break and \\{ for a brace")
    }
}
