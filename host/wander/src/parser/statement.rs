//! Statements and blocks.

use playcrew_scene::Value;

use super::declaration::missing_end;
use super::{Parser, RESERVED, Role};
use crate::diagnostic::Checked;
use crate::lexer::Kind;
use crate::span::Span;
use crate::syntax::{Action, Block, Expr, Operator, Range, Statement, Term};

const SECONDS: &[&str] = &["seconds", "second", "s"];
const FRAMES: &[&str] = &["frames", "frame"];
const BLOCK_ENDS: &[&str] = &["end", "elif", "else"];

impl Parser<'_> {
    /// A block and its `end`.
    pub(super) fn body(&mut self, what: &str, opening: Span) -> Checked<Block> {
        let mut block = self.block(what, opening)?;
        while !self.eat_as("end", Role::Closes) {
            let error = self.expected("unexpected_keyword", "`end`");
            self.report(
                *error.hint("it belongs to an `if` that is still open and has had no `else`"),
            );
            self.advance();
            while self.on_same_line() && !self.is("end") {
                self.advance();
            }
            block.extend(self.block(what, opening)?);
        }
        Ok(block)
    }

    /// Parses statements up to a closing word. Fails only if there is none.
    pub(super) fn block(&mut self, what: &str, opening: Span) -> Checked<Block> {
        let mut block = Vec::new();
        while !self.is_any(BLOCK_ENDS) {
            let starts_state = self.is("state") && self.ahead(1).kind == Kind::Word;
            if self.at_end() || starts_state || self.is_any(&["behavior", "on", "fn", "test"]) {
                return Err(missing_end(what, opening));
            }
            let (first, span) = (self.at, self.peek().span);
            match self.item(Self::statement) {
                Ok(kind) => block.push(Statement { kind, span }),
                Err(error) if error.code == "missing_end" => return Err(error),
                Err(error) => {
                    self.report(*error);
                    self.skip_statement(first);
                }
            }
        }
        Ok(block)
    }

    fn statement(&mut self) -> Checked<Action> {
        let token = self.advance();
        let (word, opening) = (token.text, token.span);
        let before_string = matches!(self.peek().kind, Kind::Text(_));
        Ok(match word {
            "let" | "const" => {
                let (binding, value) = self.assignment()?;
                Action::Let { binding, value, constant: word == "const" }
            }
            "set" => {
                let [target, value] = self.pair("to")?;
                Action::Assign { target, value }
            }
            "if" => self.conditional(opening)?,
            "while" => Action::While(self.condition("do")?, self.body(word, opening)?),
            "repeat" => {
                let (from, to) = (Expr::literal(Value::Number(0.0), opening), self.expression()?);
                self.expect("times")?;
                let range = Box::new(Range { from, to, inclusive: false, step: None });
                Action::Count { name: None, range, body: self.body(word, opening)? }
            }
            "for" => self.for_loop(opening)?,
            "every" | "after" => {
                let interval = self.expression()?;
                self.eat_any(SECONDS);
                Action::Timer(
                    if word == "every" { "do_every" } else { "do_after" },
                    interval,
                    self.body(word, opening)?,
                )
            }
            "wait" => self.wait()?,
            "break" => Action::Break,
            "continue" => Action::Continue,
            "stop" => Action::Stop,
            "return" => {
                let has_value = self.on_same_line() && !self.is_any(BLOCK_ENDS);
                Action::Return(has_value.then(|| self.expression()).transpose()?)
            }
            "go" | "goto" => {
                if word == "go" {
                    self.expect("to")?;
                }
                Action::GoTo(self.name()?)
            }
            "expect" => {
                let condition = self.expression()?;
                self.eat(",");
                let on_its_line = self.peek().span.line == opening.line;
                Action::Expect(
                    condition,
                    on_its_line.then(|| self.string()).flatten().map(|it| it.text),
                )
            }
            "move" => self.movement()?,
            "rotate" => Action::Command("do_rotate", self.pair("by")?.into()),
            "look" => Action::Command("do_look", self.pair("at")?.into()),
            "emit" => self.emit()?,
            "log" | "print" => Action::Log(self.expression()?),
            "destroy" => self.command("do_destroy")?,
            "click" => self.command("do_click")?,
            "press" if before_string => self.command("do_press")?,
            "hold" if before_string => self.command("do_hold")?,
            "release" if before_string => self.command("do_release")?,
            "var" | "param" | "use" | "intent" => {
                let error = opening
                    .error("unexpected_keyword", format!("`{word}` cannot stand in a block"));
                return Err(error
                    .hint("move it out of the handler or function; a local is made with `let`"));
            }
            _ => {
                self.at -= 1;
                self.assignment_or_call()?
            }
        })
    }

    fn command(&mut self, symbol: &'static str) -> Checked<Action> {
        Ok(Action::Command(symbol, vec![self.expression()?]))
    }

    fn pair(&mut self, between: &str) -> Checked<[Expr; 2]> {
        let first = self.expression()?;
        self.expect(between)?;
        Ok([first, self.expression()?])
    }

    fn condition(&mut self, optional_word: &str) -> Checked<Expr> {
        let condition = self.expression()?;
        let hint = match self.peek().text {
            "=" => "write `==` to compare",
            "|" => "write `or`",
            "{" | ":" => "a block needs no brace or colon, and is closed with `end`",
            _ => {
                self.eat(optional_word);
                return Ok(condition);
            }
        };
        Err(self
            .expected("unexpected_token", &format!("`{optional_word}` or a statement"))
            .hint(hint))
    }

    fn assignment_or_call(&mut self) -> Checked<Action> {
        let first = self.peek();
        if first.kind != Kind::Word {
            let error = self.expected("unexpected_token", "a statement");
            return Err(match first.text {
                ".." => error.hint("join strings with `+`, or write \"{a}{b}\""),
                "?" => error.hint("there is no `? :`; use `if`"),
                "{" | "}" => error.hint("a block needs no braces, and is closed with `end`"),
                "(" | "[" => {
                    error.hint("a call's `(` or an index's `[` must be on the line before it")
                }
                _ => error.hint("a statement starts with a word"),
            });
        }
        let target = self.expression()?;
        let operator = match self.peek().text {
            "=" => None,
            "+=" => Some(Operator::Add),
            "-=" => Some(Operator::Subtract),
            "*=" => Some(Operator::Multiply),
            "/=" => Some(Operator::Divide),
            _ if matches!(target.kind, Term::Call(_) | Term::Method(_)) => {
                return Ok(Action::Call(target));
            }
            _ => {
                let error = target.span.error("not_a_statement", "this value is not used");
                return Err(match (&target.kind, first.text) {
                    (Term::Operator(Operator::Equal), _) => error.hint("write `=` to assign"),
                    (_, "local") => error.hint("write `let`"),
                    (Term::Name(_), word) => error
                        .hint("assign it with `=`, or call it with `()`")
                        .nearest(word, RESERVED),
                    _ => error.hint("assign it with `=`, or call a function"),
                });
            }
        };
        self.advance();
        let mut value = self.expression()?;
        if let Some(operator) = operator {
            value =
                self.node(Term::Operator(operator), vec![target.clone(), value], target.span)?;
        }
        Ok(Action::Assign { target, value })
    }

    fn conditional(&mut self, opening: Span) -> Checked<Action> {
        let mut branches = Vec::new();
        loop {
            branches.push((self.condition("then")?, self.block("if", opening)?));
            let another = self.eat_as("elif", Role::Closes)
                || self.eat_as("else", Role::Closes) && self.on_same_line() && self.eat("if");
            if !another {
                return Ok(Action::If { branches, otherwise: self.body("if", opening)? });
            }
        }
    }

    fn for_loop(&mut self, opening: Span) -> Checked<Action> {
        let first = self.name()?;
        let second = self.eat(",").then(|| self.name()).transpose()?;
        self.expect("in")
            .map_err(|error| error.hint("write `for i in 0..10` or `for item in list`"))?;
        let from = self.expression_before_in()?;
        let inclusive = self.is("..=");
        if !self.eat_any(&["..", "..="]) {
            self.eat("do");
            let (key, item) = match second {
                Some(item) => (Some(first), item),
                None => (None, first),
            };
            return Ok(Action::Each {
                key,
                item,
                collection: from,
                body: self.body("for", opening)?,
            });
        }
        if let Some(second) = second {
            return Err(second
                .span
                .error("invalid_for", "a range gives one value a round")
                .hint("use one name"));
        }
        let to = self.expression()?;
        let step = self.eat("step").then(|| self.expression()).transpose()?;
        self.eat("do");
        let range = Box::new(Range { from, to, inclusive, step });
        Ok(Action::Count { name: Some(first), range, body: self.body("for", opening)? })
    }

    fn wait(&mut self) -> Checked<Action> {
        if self.eat("until") {
            return Ok(Action::WaitUntil(self.expression()?));
        }
        let frames_first = self.eat_any(FRAMES);
        let amount = self.expression()?;
        if frames_first || self.eat_any(FRAMES) {
            return Ok(Action::Wait("do_wait_frames", amount));
        }
        self.eat_any(SECONDS);
        Ok(Action::Wait("do_wait_seconds", amount))
    }

    fn movement(&mut self) -> Checked<Action> {
        let mover = self.expression()?;
        if self.eat_any(&["toward", "towards", "to"]) {
            let [goal, speed] = self.pair("at")?;
            return Ok(Action::Command("do_move_toward", vec![mover, goal, speed]));
        }
        self.expect("by")
            .map_err(|error| error.hint("write `move e by v` or `move e toward p at speed`"))?;
        Ok(Action::Command("do_move_by", vec![mover, self.expression()?]))
    }

    fn emit(&mut self) -> Checked<Action> {
        let name = self.required_string()?;
        let (mut payload, mut target) = (None, None);
        loop {
            if payload.is_none() && self.eat("with") {
                payload = Some(self.expression()?);
            } else if target.is_none() && self.eat("to") {
                target = Some(self.expression()?);
            } else {
                let payload = payload.unwrap_or(Expr::literal(Value::None, name.span));
                let given = [Expr::literal(Value::Text(name.text), name.span), payload];
                return Ok(Action::Command("do_emit", given.into_iter().chain(target).collect()));
            }
        }
    }
}
