//! Statements and blocks.

use playcrew_scene::Value;
use wander_abi::Builtin;

use super::{Parser, missing_end};
use crate::diagnostic::Checked;
use crate::lexer::{Kind, Span};
use crate::syntax::{Action, Block, Expr, Range, Statement, Term};

const SECONDS: &[&str] = &["seconds", "second", "s"];
const FRAMES: &[&str] = &["frames", "frame"];
const DECLARATIONS: &[&str] = &["behavior", "on", "fn", "test"];

impl Parser<'_> {
    /// A block and its `end`.
    pub(super) fn body(&mut self, what: &str, opening: Span) -> Checked<Block> {
        let block = self.block(what, opening)?;
        self.expect("end")?;
        Ok(block)
    }

    fn block(&mut self, what: &str, opening: Span) -> Checked<Block> {
        let mut block = Vec::new();
        while !self.at_block_end() {
            if self.peek().kind == Kind::End || DECLARATIONS.iter().any(|word| self.is(word)) {
                return Err(missing_end(what, opening));
            }
            let span = self.peek().span;
            block.push(Statement { kind: self.nested(Self::statement)?, span });
        }
        Ok(block)
    }

    fn at_block_end(&self) -> bool {
        self.is("end") || self.is("elif") || self.is("else")
    }

    fn statement(&mut self) -> Checked<Action> {
        let token = self.advance();
        let (word, opening) = (token.text, token.span);
        let before_string = matches!(self.peek().kind, Kind::Text(_));
        Ok(match word {
            "let" | "const" => {
                let (name, value) = self.binding()?;
                Action::Let { name, value, constant: word == "const" }
            }
            "set" => {
                let [target, value] = self.pair("to")?;
                Action::Assign { target, value }
            }
            "if" => self.conditional(opening)?,
            "while" => {
                let condition = self.expression()?;
                self.eat("do");
                Action::While(condition, self.body(word, opening)?)
            }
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
                let timer = if word == "every" { Builtin::Every } else { Builtin::After };
                Action::Timer(timer, interval, self.body(word, opening)?)
            }
            "wait" => self.wait()?,
            "break" => Action::Break,
            "continue" => Action::Continue,
            "return" => {
                let has_value = self.on_same_line() && !self.at_block_end();
                Action::Return(has_value.then(|| self.expression()).transpose()?)
            }
            "go" | "goto" => {
                (word == "go").then(|| self.expect("to")).transpose()?;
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
            "stop" => Action::Command(Builtin::Stop, Vec::new()),
            "move" => self.movement()?,
            "rotate" => Action::Command(Builtin::Rotate, self.pair("by")?.into()),
            "look" => Action::Command(Builtin::Look, self.pair("at")?.into()),
            "emit" => self.emit()?,
            "destroy" => self.command(Builtin::Destroy)?,
            "log" | "print" => {
                let line = Expr::literal(Value::Number(opening.line.into()), opening);
                Action::Command(Builtin::Log, vec![self.expression()?, line])
            }
            "click" => self.command(Builtin::Click)?,
            "press" if before_string => self.command(Builtin::Press)?,
            "hold" if before_string => self.command(Builtin::Hold)?,
            "release" if before_string => self.command(Builtin::Release)?,
            "var" | "param" => {
                let error = opening
                    .error("unexpected_keyword", format!("a `{word}` cannot be declared here"));
                return Err(error.hint("use `let` for a local, or move it up into the behavior"));
            }
            _ => {
                self.at -= 1;
                self.assignment_or_call()?
            }
        })
    }

    fn command(&mut self, builtin: Builtin) -> Checked<Action> {
        Ok(Action::Command(builtin, vec![self.expression()?]))
    }

    fn pair(&mut self, between: &str) -> Checked<[Expr; 2]> {
        let first = self.expression()?;
        self.expect(between)?;
        Ok([first, self.expression()?])
    }

    fn assignment_or_call(&mut self) -> Checked<Action> {
        if self.peek().kind != Kind::Word {
            return Err(self.expected("unexpected_token", "a statement"));
        }
        let target = self.expression()?;
        let operator = match self.peek().text {
            "=" => None,
            "+=" => Some(Builtin::Add),
            "-=" => Some(Builtin::Subtract),
            "*=" => Some(Builtin::Multiply),
            "/=" => Some(Builtin::Divide),
            _ if matches!(target.kind, Term::Call(_) | Term::Method(_)) => {
                return Ok(Action::Call(target));
            }
            _ => {
                let error = target.span.error("not_a_statement", "this value is not used");
                return Err(error.hint("assign it with `=`, or call a function"));
            }
        };
        self.advance();
        let mut value = self.expression()?;
        if let Some(operator) = operator {
            value =
                self.node(Term::Operation(operator), vec![target.clone(), value], target.span)?;
        }
        Ok(Action::Assign { target, value })
    }

    fn conditional(&mut self, opening: Span) -> Checked<Action> {
        let mut branches = Vec::new();
        loop {
            let condition = self.expression()?;
            self.eat("then");
            branches.push((condition, self.block("if", opening)?));
            let another =
                self.eat("elif") || self.eat("else") && self.on_same_line() && self.eat("if");
            if !another {
                return Ok(Action::If { branches, otherwise: self.body("if", opening)? });
            }
        }
    }

    fn for_loop(&mut self, opening: Span) -> Checked<Action> {
        let first = self.name()?;
        let second = self.eat(",").then(|| self.name()).transpose()?;
        self.expect("in")?;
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
            return Ok(Action::Wait(Builtin::WaitFrames, amount));
        }
        self.eat_any(SECONDS);
        Ok(Action::Wait(Builtin::WaitSeconds, amount))
    }

    fn movement(&mut self) -> Checked<Action> {
        let mover = self.expression()?;
        if self.eat_any(&["toward", "towards", "to"]) {
            let [goal, speed] = self.pair("at")?;
            return Ok(Action::Command(Builtin::MoveToward, vec![mover, goal, speed]));
        }
        self.expect("by")
            .map_err(|error| error.hint("write `move e by v` or `move e toward p at speed`"))?;
        Ok(Action::Command(Builtin::MoveBy, vec![mover, self.expression()?]))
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
                return Ok(Action::Command(
                    Builtin::Emit,
                    given.into_iter().chain(target).collect(),
                ));
            }
        }
    }
}
