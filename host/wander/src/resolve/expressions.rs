//! Names, calls and operators.

use playcrew_scene::Value;
use wander_abi::{ABSENT, Builtin, Form, Neutral};

use super::Resolver;
use crate::diagnostic::Checked;
use crate::ir::{Op, Step};
use crate::lexer::Span;
use crate::syntax::{Expr, Name, Term};

/// Functions of the language that need a part of the engine that is not built yet.
const NOT_YET: &[&str] = &[
    "push",
    "impulse",
    "torque",
    "navigate",
    "stop_navigation",
    "arrived",
    "path_length",
    "pause_game",
    "resume_game",
    "is_paused",
    "time_scale",
    "unscaled_dt",
    "unscaled_time",
];

pub(super) fn builtins(form: Form) -> impl Iterator<Item = Builtin> {
    Builtin::ALL.iter().copied().filter(move |builtin| builtin.form() == form)
}

pub(super) fn builtin(form: Form, name: &str) -> Option<Builtin> {
    builtins(form).find(|builtin| builtin.name() == name)
}

impl Resolver<'_> {
    pub(super) fn value(&mut self, expression: &Expr) -> Checked<Op> {
        let parts = &expression.parts[..];
        Ok(match &expression.kind {
            Term::Literal(value) => self.literal(value),
            Term::Name(name) => self.name(name, expression.span)?,
            Term::Not => self.value(&parts[0])?.not(),
            Term::And => Op::And(Box::new([self.value(&parts[0])?, self.value(&parts[1])?])),
            Term::Or => Op::Or(Box::new([self.value(&parts[0])?, self.value(&parts[1])?])),
            Term::Operation(Builtin::Negate)
                if let Term::Literal(Value::Number(number)) = parts[0].kind =>
            {
                Op::number(-number)
            }
            Term::Operation(maker @ (Builtin::MakeList | Builtin::MakeMap)) => {
                Op::Builtin(*maker, self.all_kept(parts)?)
            }
            Term::Operation(operation) => Op::Builtin(*operation, self.operands(parts)?),
            Term::Index => Op::Builtin(Builtin::Index, self.operands(parts)?),
            Term::Member(_) => self.read_member(expression)?,
            Term::Call(name) => self.call(name, parts, expression.span.line)?,
            Term::Method(name) => self.method(name, parts)?,
        })
    }

    /// A value that something is about to hold on to.
    pub(super) fn kept(&mut self, expression: &Expr) -> Checked<Op> {
        let value = self.value(expression)?;
        Ok(if expression.is_place() { Op::Share(Box::new(value)) } else { value })
    }

    pub(super) fn all_kept(&mut self, expressions: &[Expr]) -> Checked<Vec<Op>> {
        expressions.iter().map(|expression| self.kept(expression)).collect()
    }

    /// Values that are only read. Each stays as it was even if a later one changes its place.
    pub(super) fn operands(&mut self, parts: &[Expr]) -> Checked<Vec<Op>> {
        (0..parts.len()).map(|index| self.before(&parts[index], &parts[index + 1..])).collect()
    }

    pub(super) fn before(&mut self, expression: &Expr, later: &[Expr]) -> Checked<Op> {
        if self.may_change(later, expression) {
            self.kept(expression)
        } else {
            self.value(expression)
        }
    }

    pub(super) fn var(&mut self, name: &str) -> Option<u32> {
        self.behavior()?.vars.contains(name).then(|| self.vars.insert_full(name.into()).0 as u32)
    }

    fn name(&mut self, name: &str, span: Span) -> Checked<Op> {
        if let Some(local) = self.body.local(name) {
            return Ok(Op::Local(local.slot));
        }
        if let Some(var) = self.var(name) {
            return Ok(Op::Var(var));
        }
        if let Some(value) = self.constant(name, span)? {
            return Ok(self.literal(&value));
        }
        if let Some(builtin) = builtin(Form::Name, name) {
            return Ok(Op::builtin(builtin, []));
        }
        if self.behavior().is_some_and(|behavior| behavior.states.contains(name)) {
            let error = span.error("state_as_value", format!("`{name}` is a state, not a value"));
            return Err(error.hint(format!("compare with its name: state == \"{name}\"")));
        }
        let locals = self.body.blocks.iter().flatten().map(|local| &local.name);
        let declared =
            self.scopes.iter().flat_map(|scope| scope.vars.iter().chain(scope.consts.keys()));
        let known = locals
            .chain(declared)
            .map(String::as_str)
            .chain(builtins(Form::Name).map(|it| it.name()));
        let error = span.error("unknown_name", format!("there is no name `{name}`"));
        Err(error.hint("declare it with `let`, `var` or `param`").nearest(name, known))
    }

    fn call(&mut self, name: &Name, arguments: &[Expr], line: u32) -> Checked<Op> {
        let text = name.text.as_str();
        if let Some(&(index, count)) =
            self.scopes.iter().rev().find_map(|scope| scope.functions.get(text))
        {
            check_arity(name, arguments, Some((count, count)))?;
            return Ok(Op::Call(index, self.all_kept(arguments)?));
        }
        if let Some(builtin) = builtin(Form::Function, text) {
            check_arity(name, arguments, builtin.arity())?;
            return Ok(Op::Builtin(builtin, self.operands(arguments)?));
        }
        if let Some((neutral, arity)) = absent(text) {
            check_arity(name, arguments, Some(arity))?;
            let mut arguments = self.operands(arguments)?.into_iter();
            let result = match neutral {
                Neutral::FirstArgument => {
                    Op::Builtin(Builtin::Str, arguments.next().into_iter().collect())
                }
                Neutral::None => Op::NONE,
                Neutral::False => Op::TRUE.not(),
                Neutral::Zero => Op::number(0),
                Neutral::Text => self.text(""),
                Neutral::Vector => self.literal(&Value::Vector(glam::Vec3::ZERO)),
                Neutral::List => Op::builtin(Builtin::MakeList, []),
                Neutral::Map => Op::builtin(Builtin::MakeMap, []),
            };
            let warn = Op::builtin(Builtin::Absent, [self.text(text), Op::number(line)]);
            return Ok(Op::After(
                arguments.chain([warn]).map(Step::Discard).collect(),
                Box::new(result),
            ));
        }
        if NOT_YET.contains(&text) {
            let error = name.span.error("unsupported", format!("`{text}` is not supported yet"));
            return Err(error.hint(
                "forces, navigation, pausing and time scale are not simulated; remove the call",
            ));
        }
        let own = self.scopes.iter().flat_map(|scope| scope.functions.keys()).map(String::as_str);
        let error = name.span.error("unknown_function", format!("there is no function `{text}`"));
        Err(error.nearest(text, own.chain(builtins(Form::Function).map(|it| it.name()))))
    }

    fn method(&mut self, name: &Name, parts: &[Expr]) -> Checked<Op> {
        let Some(method) = builtin(Form::Method, &name.text).or(builtin(Form::Mutator, &name.text))
        else {
            let error =
                name.span.error("unknown_method", format!("there is no method `{}`", name.text));
            let known = builtins(Form::Method).chain(builtins(Form::Mutator)).map(Builtin::name);
            return Err(error.nearest(&name.text, known));
        };
        check_arity(name, &parts[1..], method.arity())?;
        match method.form() {
            Form::Mutator => self.mutation(method, &parts[0], &parts[1..]),
            _ => Ok(Op::Builtin(method, self.operands(parts)?)),
        }
    }
}

fn absent(name: &str) -> Option<(Neutral, (usize, usize))> {
    ABSENT.iter().find_map(|(neutral, entries)| {
        let arity =
            entries.split(' ').find_map(|entry| entry.strip_prefix(name)?.strip_prefix('/'))?;
        let (least, most) = arity.split_once('-').unwrap_or((arity, arity));
        Some((*neutral, (least.parse().ok()?, most.parse().ok()?)))
    })
}

fn check_arity(name: &Name, arguments: &[Expr], arity: Option<(usize, usize)>) -> Checked<()> {
    let (least, most) = arity.unwrap_or_default();
    let takes = match most - least {
        _ if (least..=most).contains(&arguments.len()) => return Ok(()),
        0 if least == 1 => "1 argument".into(),
        0 => format!("{least} arguments"),
        _ => format!("{least} to {most} arguments"),
    };
    Err(name
        .span
        .error("wrong_arity", format!("`{}` takes {takes}, not {}", name.text, arguments.len())))
}
