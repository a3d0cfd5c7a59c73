//! Names, literals and operators.

use playcrew_scene::Value;

use super::constants::is_literal;
use super::members::AccessMode;
use super::{Declared, Resolver, Typed, apply, require};
use crate::builtins::{self, Form};
use crate::diagnostic::Checked;
use crate::ir::Op;
use crate::span::Span;
use crate::syntax::{Expr, Operator, Term};
use crate::types::Types;

impl<'a> Resolver<'a> {
    pub(super) fn value(&mut self, expression: &Expr) -> Checked<Typed> {
        let (parts, span) = (&expression.parts[..], expression.span);
        if let Term::Map(keys) = &expression.kind {
            self.check_distinct("key", keys);
        }
        if let Some(known) = self.known(expression) {
            return Ok(known.read());
        }
        // An empty list or map is about to be filled, which a shared constant would make slower.
        if (expression.height > 0 || matches!(expression.kind, Term::Literal(_)))
            && is_literal(expression)
        {
            for inner in expression.walk().skip(1) {
                if let Term::Map(keys) = &inner.kind {
                    self.check_distinct("key", keys);
                }
            }
            let value = self.fold(expression)?;
            return self.literal(&value, span);
        }
        self.body.operations += 1;
        Ok(match &expression.kind {
            Term::Literal(value) => self.literal(value, span)?,
            Term::Name(name) => self.name(name, span)?,
            Term::Not => self.value(&parts[0])?.op.not().typed(Types::BOOL),
            Term::And | Term::Or => {
                let pair = Box::new([self.value(&parts[0])?.op, self.value(&parts[1])?.op]);
                if matches!(expression.kind, Term::And) { Op::And(pair) } else { Op::Or(pair) }
                    .typed(Types::BOOL)
            }
            Term::Negate => {
                let operand = self.value(&parts[0])?;
                require(operand.types, Types::SCALAR | Types::VECTOR, span, || {
                    "what follows `-`".into()
                })?;
                apply("do_negate", [operand])
            }
            Term::Operator(operator) => {
                let (left, right) =
                    (self.value_before(&parts[0], &parts[1..])?, self.value(&parts[1])?);
                operate(*operator, left, right, span)?
            }
            Term::Vector => self.builtin_call(builtins::get("vec"), parts, span)?,
            Term::Color => self.builtin_call(builtins::get("color"), parts, span)?,
            Term::List | Term::Map(_) => self.collection(expression)?,
            Term::Text => {
                let is_empty = |part: &Expr| matches!(&part.kind, Term::Literal(Value::Text(text)) if text.is_empty());
                let pieces =
                    parts.iter().enumerate().filter(|(index, part)| *index == 0 || !is_empty(part));
                let pieces =
                    pieces.map(|(_, part)| Ok(self.value(part)?.op)).collect::<Checked<_>>()?;
                Op::Fold(builtins::get("do_add"), pieces).typed(Types::STRING)
            }
            Term::Index | Term::Member(_) => self.read(expression, AccessMode::Reading)?,
            Term::Call(name) => self.call(name, parts, span)?,
            Term::Method(name) => self.method(name, parts, span)?,
        })
    }

    fn collection(&mut self, Expr { kind, parts, span, .. }: &Expr) -> Checked<Typed> {
        let (keys, new, add, types) = match kind {
            Term::Map(keys) => {
                let blank = Value::map(keys.iter().map(|key| (key.text.clone(), Value::None)));
                let new = Op::builtin("do_new_map", [self.literal(&blank, *span)?.op]);
                (&keys[..], new, "do_with_entry", Types::MAP)
            }
            _ => {
                let new = Op::builtin("do_new_list", [Op::number(parts.len() as u32)]);
                (&[][..], new, "do_with_item", Types::LIST)
            }
        };
        let mut all = vec![new];
        for (index, part) in parts.iter().enumerate() {
            self.body.operations += 1;
            all.extend(keys.get(index).map(|key| self.text(&key.text)));
            all.push(self.value_to_store(part)?.op);
        }
        Ok(Op::Fold(builtins::get(add), all).typed(types))
    }

    /// Resolves a value that is about to be stored. If it comes from a variable or a path, it is
    /// marked as shared.
    pub(super) fn value_to_store(&mut self, expression: &Expr) -> Checked<Typed> {
        self.value(expression).map(|value| value.shared_if(expression.is_place()))
    }

    /// Resolves a value that is only read. It is marked as shared if evaluating `later` could
    /// change it.
    pub(super) fn value_before(&mut self, expression: &Expr, later: &[Expr]) -> Checked<Typed> {
        let may_be_mutated = !later.is_empty() && self.may_change(expression, later, None);
        self.value(expression).map(|value| value.shared_if(may_be_mutated))
    }

    pub(super) fn var_types(&self, name: &str) -> Option<Types> {
        self.behavior.as_ref()?.vars.get(name).copied()
    }

    pub(super) fn var(&mut self, name: &str) -> Option<(u32, Types)> {
        self.var_types(name).map(|types| (self.vars.insert_full(name.into()).0 as u32, types))
    }

    /// The module that this names, unless something nearer has its name.
    pub(super) fn module(&self, expression: &Expr) -> Option<&Declared<'a>> {
        let name = expression.name()?;
        let (_, unit) = self.current_unit().imports.iter().find(|(alias, _)| alias.text == name)?;
        (self.body.local(name).is_none()
            && self.var_types(name).is_none()
            && self.known(expression).is_none())
        .then(|| &self.files[*unit])
    }

    fn name(&mut self, name: &str, span: Span) -> Checked<Typed> {
        if let Some(local) = self.body.local(name) {
            return Ok(Op::Local(local.index).typed(local.types));
        } else if let Some((var, types)) = self.var(name) {
            return Ok(Op::Var(var).typed(types));
        } else if let Some(builtin) = builtins::find(Form::Name, name) {
            return Ok(Op::Builtin(builtin, Vec::new()).typed(builtin.result(Types::empty())));
        }
        Err(if self.current_unit().imports.iter().any(|(alias, _)| alias.text == name) {
            let error = span.error("module_as_value", format!("`{name}` is a module, not a value"));
            error.hint(format!("name what you want from it, as in `{name}.f(…)`"))
        } else if self.scopes().any(|scope| scope.states.contains(name)) {
            let error = span.error("state_as_value", format!("`{name}` is a state, not a value"));
            error.hint(format!("compare with its name: state == \"{name}\""))
        } else {
            self.unknown_name(name, span)
        })
    }

    fn unknown_name(&self, name: &str, span: Span) -> Box<crate::Diagnostic> {
        let error = span.error("unknown_name", format!("there is no name `{name}`"));
        let is_function = self.scopes().any(|it| it.functions.contains_key(name))
            || builtins::find(Form::Function, name).is_some();
        let declared =
            self.scopes().flat_map(|scope| scope.vars.keys().chain(scope.consts.keys())).copied();
        let known = self
            .body
            .names()
            .chain(declared)
            .chain(builtins::names(Form::Name).map(|it| -> &str { it }));
        match name {
            "nil" | "null" | "None" => error.hint("write `none`"),
            "data" => {
                error.hint("it is the payload in `on event`, unless `with` gives that another name")
            }
            _ if self
                .current_unit()
                .file
                .all_members()
                .flat_map(|it| &it.consts)
                .any(|(it, _)| it.name.text == name) =>
            {
                error.hint("that const is declared later, or in another behavior")
            }
            "this" => error.hint("write `self`"),
            "position" | "rotation" | "scale" | "name" | "enabled" => {
                error.hint(format!("write `self.{name}`"))
            }
            _ if self.declared_vars.contains(name) => {
                error.hint(format!("only its own behavior sees that var; write `self.{name}`"))
            }
            _ if is_function => {
                error.hint(format!("a function is not a value; call it as `{name}(…)`"))
            }
            _ => error
                .hint("declare it with `let`, `var` or `param`")
                .nearest(name, known.chain(["true", "false", "none"])),
        }
    }
}

impl Typed {
    pub(super) fn shared_if(self, is_shared: bool) -> Self {
        if is_shared { self.op.shared().typed(self.types) } else { self }
    }
}

pub(super) fn operate(operator: Operator, left: Typed, right: Typed, span: Span) -> Checked<Typed> {
    let types = left.types.operate(operator, right.types);
    if types.is_empty() {
        let message =
            format!("`{}` does not work on {} and {}", operator.names().0, left.types, right.types);
        let error = span.error("type_mismatch", message);
        return Err(match left.types | right.types {
            both if both.contains(Types::STRING) => {
                error.hint("`num(text)` reads a number, and `str(value)` gives text")
            }
            both if both.contains(Types::ENTITY) => error.hint("use its `.position`"),
            both if both.contains(Types::VECTOR) => {
                error.hint("use a part such as `.x`, its `.length`, or a vector on both sides")
            }
            _ => error,
        });
    }
    Ok(Op::operator(operator, left.op, right.op).typed(types))
}
