//! Tokens to syntax: the cursor, and a file's declarations.

mod expression;
mod statement;

use crate::Diagnostic;
use crate::diagnostic::Checked;
use crate::lexer::{Kind, MAX_NESTING, Piece, Span, Token};
use crate::syntax::{Expr, File, Function, Handler, Members, Name, ParamHints, Var};

const RESERVED: &str = "behavior intent var param const fn on end if then elif else while do for in \
    every after repeat times wait until break continue return stop go goto state test expect use \
    with move by toward at rotate look emit to destroy log print let set and or not true false \
    none self other dt time frame pi state_time";

const TYPES: &str = "number num float int bool boolean string str text vec vector vec3 color entity \
    list map none any point";

fn is_reserved(word: &str) -> bool {
    RESERVED.split(' ').any(|reserved| reserved == word)
}

pub fn parse(tokens: Vec<Token>) -> Checked<File> {
    let mut parser = Parser { tokens: &tokens, at: 0, nesting: 0 };
    let mut file = File::default();
    while parser.peek().kind != Kind::End {
        let opening = parser.peek().span;
        if parser.is("use") {
            let error = opening.error("modules_unavailable", "modules are not supported yet");
            return Err(error.hint("copy the module's functions into this script"));
        } else if parser.eat("behavior") {
            let name = parser.string().map_or_else(|| parser.name(), Ok)?;
            let mut members = Members::default();
            while !parser.closes("behavior", opening)? {
                parser.member(&mut members)?;
            }
            file.behaviors.push((name, members));
        } else {
            parser.member(&mut file.top)?;
        }
    }
    Ok(file)
}

struct Parser<'a> {
    tokens: &'a [Token<'a>],
    at: usize,
    nesting: usize,
}

impl<'a> Parser<'a> {
    fn peek(&self) -> &'a Token<'a> {
        self.ahead(0)
    }

    fn ahead(&self, distance: usize) -> &'a Token<'a> {
        &self.tokens[(self.at + distance).min(self.tokens.len() - 1)]
    }

    fn previous(&self) -> &'a Token<'a> {
        &self.tokens[self.at.clamp(1, self.tokens.len()) - 1]
    }

    fn advance(&mut self) -> &'a Token<'a> {
        self.at += 1;
        self.previous()
    }

    fn on_same_line(&self) -> bool {
        self.peek().kind != Kind::End && self.peek().span.line == self.previous().span.line
    }

    fn is(&self, text: &str) -> bool {
        self.peek().kind != Kind::End && self.peek().text == text
    }

    fn eat(&mut self, text: &str) -> bool {
        let found = self.is(text);
        self.at += usize::from(found);
        found
    }

    fn eat_any(&mut self, texts: &[&str]) -> bool {
        texts.iter().any(|text| self.eat(text))
    }

    fn expect(&mut self, text: &str) -> Checked<()> {
        let is_word = text.starts_with(char::is_alphabetic);
        let code = if is_word { "expected_keyword" } else { "expected_symbol" };
        if self.eat(text) { Ok(()) } else { Err(self.expected(code, &format!("`{text}`"))) }
    }

    fn expected(&self, code: &'static str, what: &str) -> Box<Diagnostic> {
        let found = match self.peek() {
            Token { kind: Kind::End, text: "", .. } => "the end of the script".into(),
            token => format!("`{}`", playcrew_project::shorten(token.text, 40)),
        };
        self.peek().span.error(code, format!("expected {what}, found {found}"))
    }

    /// Takes the `end` of the block that began at `opening`, if it is next.
    fn closes(&mut self, what: &str, opening: Span) -> Checked<bool> {
        if self.peek().kind == Kind::End {
            return Err(missing_end(what, opening));
        }
        Ok(self.eat("end"))
    }

    fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Checked<T>) -> Checked<T> {
        if self.nesting == MAX_NESTING {
            return Err(too_deep(self.peek().span));
        }
        self.nesting += 1;
        let parsed = parse(self);
        self.nesting -= 1;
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
        self.string().ok_or_else(|| self.expected("expected_string", "a plain string in quotes"))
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

    fn member(&mut self, members: &mut Members) -> Checked<()> {
        let opening = self.peek().span;
        if self.eat("intent") {
            self.required_string()?;
        } else if self.eat("var") {
            let (name, initial) = self.binding()?;
            members.vars.push(Var { name, initial, param: None });
        } else if self.eat("param") {
            members.vars.push(self.param()?);
        } else if self.eat("const") {
            members.consts.push(self.binding()?);
        } else if self.is("on") {
            members.handlers.push(self.handler()?);
        } else if self.eat("fn") {
            let name = self.name()?;
            self.expect("(")?;
            let parameters = self.list(")", Self::typed_name)?;
            if self.eat_any(&["->", ":"]) {
                self.annotation()?;
            }
            members.functions.push(Function { name, parameters, body: self.body("fn", opening)? });
        } else if self.eat("state") {
            let (name, mut handlers) = (self.name()?, Vec::new());
            while !self.closes("state", opening)? {
                handlers.push(self.handler()?);
            }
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
            return Err(error.hint("statements go inside a handler, such as `on tick … end`"));
        }
        Ok(())
    }

    fn param(&mut self) -> Checked<Var> {
        let name = self.typed_name()?;
        self.expect("=")?;
        let initial = self.expression_before_in()?;
        let mut range = None;
        if self.eat("in") {
            let low = self.expression()?;
            if !self.eat("..=") {
                self.expect("..")?;
            }
            range = Some((low, self.expression()?));
        }
        let description = self.string().map(|it| it.text).unwrap_or_default();
        Ok(Var { name, initial, param: Some(ParamHints { range, description }) })
    }

    fn handler(&mut self) -> Checked<Handler> {
        let opening = self.peek().span;
        self.expect("on")?;
        let trigger = self.word()?;
        let filter = self.string().map(|it| it.text);
        let payload = self.eat("with").then(|| self.name()).transpose()?;
        Ok(Handler { trigger, filter, payload, body: self.body("on", opening)? })
    }

    fn binding(&mut self) -> Checked<(Name, Expr)> {
        let name = self.typed_name()?;
        self.expect("=")?;
        Ok((name, self.expression()?))
    }

    fn typed_name(&mut self) -> Checked<Name> {
        let name = self.name()?;
        if self.eat(":") {
            self.annotation()?;
        }
        Ok(name)
    }

    /// Types are checked for spelling only.
    fn annotation(&mut self) -> Checked<()> {
        loop {
            let name = self.word().map_err(|_| self.expected("expected_type", "a type"))?;
            if !TYPES.split(' ').any(|known| known == name.text) {
                let error =
                    name.span.error("unknown_type", format!("there is no type `{}`", name.text));
                return Err(error.nearest(&name.text, TYPES.split(' ')));
            }
            if !self.eat("|") {
                self.eat("?");
                return Ok(());
            }
        }
    }
}

fn missing_end(what: &str, opening: Span) -> Box<Diagnostic> {
    let error = opening.error("missing_end", format!("this `{what}` is never closed"));
    error.hint("add an `end` for it, or for a block inside it")
}

fn too_deep(span: Span) -> Box<Diagnostic> {
    span.error("too_deep", "this is nested too deeply").hint("break it up with `let` or a `fn`")
}
