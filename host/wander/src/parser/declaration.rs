//! A file's modules, behaviors and members.

use super::{Parser, Role};
use crate::Diagnostic;
use crate::diagnostic::Checked;
use crate::span::Span;
use crate::syntax::{
    Annotation, Binding, Expr, File, Function, Handler, Members, Name, ParamHints, Var,
};

const MEMBERS: &[&str] =
    &["behavior", "intent", "var", "param", "const", "fn", "on", "state", "test", "use"];

pub(super) fn missing_end(what: &str, opening: Span) -> Box<Diagnostic> {
    let error = opening.error("missing_end", format!("this `{what}` is never closed"));
    error.hint("add an `end` for it, or for a block inside it")
}

impl Parser<'_> {
    pub(super) fn file(&mut self) -> File {
        let mut file = File::default();
        while !self.at_end() {
            self.declaration(|parser| parser.file_member(&mut file));
        }
        file
    }

    fn declaration(&mut self, parse: impl FnOnce(&mut Self) -> Checked<()>) {
        let first = self.at;
        if let Err(error) = self.item(parse) {
            self.report(*error);
            self.skip_declaration(first);
        }
    }

    /// Parses declarations up to the `end` of the block that starts at `opening`. A keyword from
    /// `outer` means that the `end` is missing.
    fn declarations(
        &mut self,
        what: &str,
        opening: Span,
        outer: &[&str],
        mut parse: impl FnMut(&mut Self) -> Checked<()>,
    ) -> Checked<()> {
        while !self.eat_as("end", Role::Closes) {
            if self.at_end() || self.is_any(outer) {
                return Err(missing_end(what, opening));
            }
            self.declaration(&mut parse);
        }
        Ok(())
    }

    fn file_member(&mut self, file: &mut File) -> Checked<()> {
        let opening = self.peek().span;
        if self.eat("use") {
            file.uses
                .push((self.required_string()?, self.eat("as").then(|| self.name()).transpose()?));
        } else if self.eat("behavior") {
            let (name, mut members) =
                (self.string().map_or_else(|| self.name(), Ok)?, Members::default());
            self.declarations("behavior", opening, &["behavior"], |parser| {
                parser.member(&mut members)
            })?;
            file.behaviors.push((name, members));
        } else {
            self.member(&mut file.top)?;
        }
        Ok(())
    }

    fn member(&mut self, members: &mut Members) -> Checked<()> {
        let opening = self.peek().span;
        if self.eat("intent") {
            members.intent = Some(self.required_string()?);
        } else if self.eat("var") {
            let (binding, initial) = self.assignment()?;
            members.vars.push(Var { binding, initial, param: None });
        } else if self.eat("param") {
            members.vars.push(self.param()?);
        } else if self.eat("const") {
            members.consts.push(self.assignment()?);
        } else if self.is("on") {
            members.handlers.push(self.handler()?);
        } else if self.eat("fn") {
            members.functions.push(self.function(opening)?);
        } else if self.eat("state") {
            let (name, mut handlers) = (self.name()?, Vec::new());
            self.declarations("state", opening, &["behavior", "state", "test"], |parser| {
                if !parser.is("on") {
                    let error = parser.expected("unexpected_token", "`on` or `end`");
                    return Err(error.hint("a state holds only handlers, such as `on enter … end`"));
                }
                parser.handler().map(|handler| handlers.push(handler))
            })?;
            members.states.push((name, handlers));
        } else if self.eat("test") {
            members.tests.push((self.required_string()?, self.body("test", opening)?));
        } else if self.is("end") {
            return Err(opening
                .error("unexpected_end", "this `end` closes nothing")
                .hint("remove it"));
        } else {
            let error = self.expected(
                "unexpected_token",
                "`var`, `param`, `const`, `fn`, `on`, `state` or `test`",
            );
            return Err(match self.peek().text {
                "use" => error.hint("`use` goes outside any behavior"),
                "let" | "local" => error.hint("outside a handler, write `var` or `const`"),
                "function" | "func" | "def" => error.hint("write `fn`"),
                word => error
                    .hint("statements go inside a handler, such as `on tick … end`")
                    .nearest(word, MEMBERS),
            });
        }
        Ok(())
    }

    fn function(&mut self, opening: Span) -> Checked<Function> {
        let name = self.name()?;
        if !self.eat_as("(", Role::Attached) {
            self.expect("(")?;
        }
        let parameters = self.list(")", Self::binding)?;
        let result = if self.eat_any(&["->", ":"]) { self.annotation()? } else { Vec::new() };
        Ok(Function { name, parameters, result, body: self.body("fn", opening)? })
    }

    fn param(&mut self) -> Checked<Var> {
        let binding = self.binding()?;
        self.expect("=")?;
        let (initial, mut range) = (self.expression_before_in()?, None);
        if self.eat("in") {
            let low = self.expression()?;
            if !self.eat("..=") {
                self.expect("..")?;
            }
            range = Some((low, self.expression()?));
        }
        let description = self.string().map(|it| it.text).unwrap_or_default();
        Ok(Var { binding, initial, param: Some(ParamHints { range, description }) })
    }

    fn handler(&mut self) -> Checked<Handler> {
        let opening = self.advance().span;
        let trigger = self.word()?;
        let filter = self.string().map(|it| it.text);
        let payload = self.eat("with").then(|| self.name()).transpose()?;
        Ok(Handler { trigger, filter, payload, body: self.body("on", opening)? })
    }

    pub(super) fn assignment(&mut self) -> Checked<(Binding, Expr)> {
        let binding = self.binding()?;
        self.expect("=")
            .map_err(|error| error.hint("give it a first value, which may be `none`"))?;
        Ok((binding, self.expression()?))
    }

    fn binding(&mut self) -> Checked<Binding> {
        let name = self.name()?;
        Ok(Binding {
            name,
            annotation: if self.eat(":") { self.annotation()? } else { Vec::new() },
        })
    }

    fn annotation(&mut self) -> Checked<Annotation> {
        let mut words = Vec::new();
        while words.is_empty() || self.eat("|") {
            words.push(
                self.word()
                    .map_err(|_| self.expected("expected_type", "a type, such as `number`"))?,
            );
        }
        if self.eat("?") {
            words.push(Name { text: "none".into(), span: self.previous().span });
        }
        Ok(words)
    }
}
