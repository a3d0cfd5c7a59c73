//! Expressions, loosest operator first.

use playcrew_scene::Value;

use super::{Parser, Role, is_reserved, too_deep};
use crate::Diagnostic;
use crate::builtins::{self, Form};
use crate::diagnostic::Checked;
use crate::lexer::{Kind, Piece};
use crate::span::Span;
use crate::syntax::{Expr, Operator, Term};

/// Allows a long chain such as `a + b + …`, which nests without brackets.
const MAX_HEIGHT: usize = 500;

#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Precedence {
    Or,
    And,
    Comparison,
    Sum,
    Product,
    Unary,
}

impl Parser<'_> {
    pub(super) fn expression(&mut self) -> Checked<Expr> {
        self.operators(Precedence::Or, true)
    }

    /// Parses an expression that stops at `in`, for statements that use that word themselves.
    pub(super) fn expression_before_in(&mut self) -> Checked<Expr> {
        self.operators(Precedence::Or, false)
    }

    /// Joins `parts` into an expression that runs from `start` to the last token taken.
    pub(super) fn node(&self, kind: Term, parts: Vec<Expr>, start: Span) -> Checked<Expr> {
        let height = parts.iter().map(|part| part.height + 1).max().unwrap_or(0);
        let span = Span { end: self.previous().span.end, ..start };
        if height > MAX_HEIGHT {
            Err(too_deep(span))
        } else {
            Ok(Expr { kind, parts, span, height })
        }
    }

    fn operators(&mut self, min_precedence: Precedence, allow_in: bool) -> Checked<Expr> {
        let start = self.peek().span;
        let prefix = if min_precedence <= Precedence::Comparison
            && (self.eat("not") || self.eat_as("!", Role::Prefix))
        {
            Some((Term::Not, Precedence::Comparison))
        } else {
            self.eat_as("-", Role::Prefix).then_some((Term::Negate, Precedence::Unary))
        };
        let mut left = match prefix {
            Some((kind, binds)) => {
                let operand = self.nested(|parser| parser.operators(binds, allow_in))?;
                self.node(kind, vec![operand], start)?
            }
            None => self.nested(Self::postfix)?,
        };
        while let Some((kind, precedence, right_precedence, words)) = self.infix(allow_in) {
            if precedence < min_precedence {
                break;
            }
            let negated = self.is("!=") || words == 2;
            self.at += words;
            let right = self.operators(right_precedence, allow_in)?;
            left = self.node(kind, vec![left, right], start)?;
            if negated {
                left = self.node(Term::Not, vec![left], start)?;
            }
        }
        Ok(left)
    }

    /// The next operator, how tightly it and its right side bind, and its length in tokens.
    fn infix(&self, allow_in: bool) -> Option<(Term, Precedence, Precedence, usize)> {
        use Precedence::{And, Comparison, Or, Product, Sum, Unary};
        let compare = |operator, words| (Term::Operator(operator), Comparison, Sum, words);
        Some(match (self.peek().text, self.ahead(1).text) {
            ("or", _) => (Term::Or, Or, And, 1),
            ("and", _) => (Term::And, And, Comparison, 1),
            ("is", "not") => compare(Operator::Equal, 2),
            ("not", "in") if allow_in => compare(Operator::In, 2),
            ("in", _) if allow_in => compare(Operator::In, 1),
            ("==" | "!=" | "is", _) => compare(Operator::Equal, 1),
            ("<", _) => compare(Operator::Less, 1),
            ("<=", _) => compare(Operator::AtMost, 1),
            (">", _) => compare(Operator::Greater, 1),
            (">=", _) => compare(Operator::AtLeast, 1),
            ("+", _) => (Term::Operator(Operator::Add), Sum, Product, 1),
            ("-", _) => (Term::Operator(Operator::Subtract), Sum, Product, 1),
            ("*", _) => (Term::Operator(Operator::Multiply), Product, Unary, 1),
            ("/", _) => (Term::Operator(Operator::Divide), Product, Unary, 1),
            ("%", _) => (Term::Operator(Operator::Remainder), Product, Unary, 1),
            _ => return None,
        })
    }

    fn postfix(&mut self) -> Checked<Expr> {
        let start = self.peek().span;
        let mut value = self.primary()?;
        loop {
            value = if self.eat(".") {
                let name = self.word()?;
                match self.arguments()? {
                    Some(rest) => self.node(
                        Term::Method(name),
                        [value].into_iter().chain(rest).collect(),
                        start,
                    )?,
                    None => self.node(Term::Member(name), vec![value], start)?,
                }
            } else if self.on_same_line() && self.eat_as("[", Role::Attached) {
                let index = self.expression()?;
                self.expect("]")?;
                self.node(Term::Index, vec![value, index], start)?
            } else {
                return Ok(value);
            };
        }
    }

    fn arguments(&mut self) -> Checked<Option<Vec<Expr>>> {
        (self.on_same_line() && self.eat_as("(", Role::Attached))
            .then(|| self.list(")", Self::expression))
            .transpose()
    }

    fn primary(&mut self) -> Checked<Expr> {
        let token = self.peek();
        let literal = match (&token.kind, token.text) {
            (Kind::Number(number), _) => Value::Number(*number),
            (Kind::Color(color), _) => Value::Color(*color),
            (Kind::Text(pieces), _) => return self.text(pieces),
            (_, "true" | "false") => Value::Bool(token.text == "true"),
            (_, "none" | "nothing") => Value::None,
            (_, "pi") => Value::Number(std::f64::consts::PI),
            (_, "(") => return self.parenthesis(),
            (_, "[" | "{") => return self.collection(),
            (Kind::Word, word)
                if !is_reserved(word) || builtins::find(Form::Name, word).is_some() =>
            {
                let name = self.word()?;
                return match self.arguments()? {
                    Some(arguments) => self.node(Term::Call(name), arguments, token.span),
                    None => self.node(Term::Name(name.text), Vec::new(), token.span),
                };
            }
            _ => return Err(self.no_value()),
        };
        Ok(Expr::literal(literal, self.advance().span))
    }

    fn no_value(&self) -> Box<Diagnostic> {
        let next = self.comments.partition_point(|it| it.span.start < self.previous().span.end);
        let comment = self.comments.get(next).filter(|it| it.span.start < self.peek().span.start);
        let digits = comment
            .and_then(|it| it.text.strip_prefix('#')?.split(|c: char| !c.is_alphanumeric()).next());
        match comment.zip(digits) {
            Some((comment, digits)) if !digits.is_empty() => {
                let error = comment
                    .span
                    .error("invalid_color", "this is read as a comment, since it is not a color");
                error.hint("a color is `#` and 3, 4, 6 or 8 hex digits")
            }
            _ if self.peek().kind == Kind::Word => self.expected("unexpected_keyword", "a value"),
            _ if self.peek().text.is_empty() => self.expected("unexpected_end", "a value"),
            _ if self.is("=") && self.previous().text == "%" => {
                self.expected("unexpected_token", "a value").hint("write `x = x % n`")
            }
            _ if self.is("+") && self.previous().text == "+" => {
                self.expected("unexpected_token", "a value").hint("write `+= 1`")
            }
            _ => self.expected("unexpected_token", "a value"),
        }
    }

    fn parenthesis(&mut self) -> Checked<Expr> {
        let start = self.advance().span;
        let mut parts = self.list(")", Self::expression)?;
        if parts.len() == 2 {
            parts.push(Expr::literal(Value::Number(0.0), start));
        }
        match parts.len() {
            1 => Ok(parts.remove(0)),
            3 => self.node(Term::Vector, parts, start),
            4 => self.node(Term::Color, parts, start),
            _ => Err(start
                .error("invalid_vector", "a vector has 2 or 3 parts and a color 4")
                .hint("a list is written [a, b, …]")),
        }
    }

    fn collection(&mut self) -> Checked<Expr> {
        let opening = self.advance();
        if opening.text == "[" {
            let items = self.list("]", Self::expression)?;
            return self.node(Term::List, items, opening.span);
        }
        let pairs = self.list("}", |parser| {
            let key = parser.string().map_or_else(|| parser.word(), Ok)?;
            parser.expect(":").map_err(|error| error.hint("a map is written {key: value}"))?;
            Ok((key, parser.expression()?))
        })?;
        let (keys, values) = pairs.into_iter().unzip();
        self.node(Term::Map(keys), values, opening.span)
    }

    fn text(&mut self, pieces: &[Piece]) -> Checked<Expr> {
        let span = self.advance().span;
        let part = |piece: &Piece| match piece {
            Piece::Plain(text) => Ok(Expr::literal(Value::Text(text.clone()), span)),
            Piece::Code(tokens) => {
                let mut inner = Parser::new(tokens, &[], self.nesting);
                let value = inner.expression()?;
                if inner.at_end() {
                    Ok(value)
                } else {
                    Err(inner.expected("expected_symbol", "`}`"))
                }
            }
        };
        let mut parts = pieces.iter().map(part).collect::<Checked<Vec<_>>>()?;
        if parts.len() == 1 { Ok(parts.remove(0)) } else { self.node(Term::Text, parts, span) }
    }
}
