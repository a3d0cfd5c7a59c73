//! Writing through paths such as `grid[1].cell.x`.
//!
//! Lists, maps and vectors are values, so a write produces a changed container. If that is a new
//! object, it is stored into its own container in turn, up to a variable or an entity.

use wander_abi::is_cosmetic_component;

use super::body::BodyKind;
use super::changes::moved_argument;
use super::expressions::operate;
use super::members::{Access, AccessMode, PathStep};
use super::{Resolver, Typed, require};
use crate::builtins::{self, Form};
use crate::diagnostic::Checked;
use crate::ir::{Op, Step};
use crate::span::Span;
use crate::syntax::{Expr, Operator, Term};
use crate::types::Types;

/// Storing back reads the path again at each step, so its cost grows with the square of this.
const MAX_PATH: usize = 32;
const COSMETIC_MEMBERS: &[&str] = &["position", "rotation", "scale", "color"];

impl Resolver<'_> {
    pub(super) fn assign(&mut self, target: &Expr, value: &Expr) -> Checked<Vec<Step>> {
        if &self.current_unit().source[target.span.start..target.span.end] == "pi" {
            return Err(target
                .span
                .error("readonly", "`pi` cannot be assigned")
                .hint("choose another name"));
        } else if !target.is_place() {
            let error = target
                .span
                .error("not_assignable", "only a variable, a member or an item can be assigned");
            return Err(error.hint("to compare, write `==` in an `if`"));
        }
        let (value, mut steps) = (
            self.replacement(target, value)?,
            Vec::from_iter(self.guard_write(target, target.span)?),
        );
        let value = match self.transform_add(target, value) {
            Ok(whole) => return Ok(steps.into_iter().chain([Step::Discard(whole)]).collect()),
            Err(value) => value,
        };
        let value = if target.parts.is_empty() {
            value
        } else {
            Op::Local(self.body.store_in_temporary(value.op, &mut steps)).typed(value.types)
        };
        steps.extend(self.store(target, value, true)?);
        Ok(steps)
    }

    fn replacement(&mut self, target: &Expr, value: &Expr) -> Checked<Typed> {
        match moved_argument(target, value) {
            Some(old) if matches!(value.kind, Term::Operator(_)) => {
                let (old, more) =
                    (self.value_before(old, &value.parts[1..])?, self.value(&value.parts[1])?);
                let types = operate(
                    Operator::Add,
                    Op::NONE.typed(old.types),
                    Op::NONE.typed(more.types),
                    value.span,
                )?
                .types;
                Ok(Op::builtin("do_extend", [old.op, more.op]).typed(types))
            }
            // A function could still read a var, or fail and leave it changed.
            Some(old) if old.name().is_some_and(|name| self.body.local(name).is_some()) => {
                self.body.moved_argument = Some(old.span);
                self.value_to_store(value)
            }
            _ => self.value_to_store(value),
        }
    }

    /// Whether a method that changes this receiver stores it back.
    pub(super) fn is_stored(&self, receiver: &Expr) -> bool {
        receiver.root().name().is_some_and(|name| match self.body.local(name) {
            Some(local) => !local.is_const,
            None => {
                self.var_types(name).is_some()
                    || ["self", "other"].contains(&name) && !receiver.parts.is_empty()
            }
        })
    }

    /// Keeps `on frame` from changing a var, or anything of an entity but its looks.
    pub(super) fn guard_write(&mut self, target: &Expr, span: Span) -> Checked<Option<Step>> {
        let mut path: Vec<_> = target.path().collect();
        let (root, first) = (path.pop().and_then(Expr::name), path.pop());
        let member = first.and_then(|it| {
            if let Term::Member(name) = &it.kind { Some(name.text.as_str()) } else { None }
        });
        let is_cosmetic =
            member.is_some_and(|it| COSMETIC_MEMBERS.contains(&it) || is_cosmetic_component(it));
        let is_forbidden = match root.filter(|name| self.body.local(name).is_none()) {
            Some("self") if first.is_some_and(|it| self.own_var(it).is_some()) => true,
            Some(name) if self.var_types(name).is_some() => !is_cosmetic,
            // The runtime checks writes to other entities, since only it can tell an entity from a
            // map.
            Some(_) => self.body.kind == BodyKind::Frame && !is_cosmetic,
            None => false,
        };
        if is_forbidden { self.forbid_in_frame(span, "this write") } else { Ok(None) }
    }

    /// Resolves a path a second time, without repeating its diagnostics.
    pub(super) fn without_diagnostics<T>(&mut self, resolve: impl FnOnce(&mut Self) -> T) -> T {
        let (count, errors) = (self.diagnostics.len(), self.errors);
        let outcome = resolve(self);
        self.diagnostics.truncate(count);
        self.errors = errors;
        outcome
    }

    fn set_name(
        &mut self,
        name: &str,
        target: &Expr,
        value: Typed,
        is_direct: bool,
    ) -> Checked<Vec<Step>> {
        let check = |wanted| {
            let checked = if is_direct {
                require(value.types, wanted, target.span, || format!("`{name}`"))
            } else {
                Ok(())
            };
            checked.map_err(|error| {
                error.hint(format!("to let it hold both, declare it as `{name}: any`"))
            })
        };
        let const_assign = || {
            target
                .span
                .error("const_assign", format!("`{name}` is a const"))
                .hint("declare it with `let` or `var`")
        };
        if let Some(local) = self.body.local_mut(name) {
            if local.is_const {
                // A const may hold an entity, whose members can be written.
                return if is_direct || !local.types.contains(Types::ENTITY) {
                    Err(const_assign())
                } else {
                    Ok(Vec::new())
                };
            } else if local.is_annotated {
                check(local.types)?;
            } else if is_direct {
                local.types |= value.types;
            }
            return Ok(vec![Step::SetLocal(local.index, value.op)]);
        }
        if let Some((var, types)) = self.var(name) {
            check(types)?;
            return Ok(vec![Step::SetVar(var, value.op)]);
        }
        match name {
            _ if self.known(target).is_some() => Err(const_assign()),
            "self" | "other" if !is_direct => Ok(Vec::new()),
            _ if builtins::find(Form::Name, name).is_some() => {
                let error = target.span.error("readonly", format!("`{name}` cannot be assigned"));
                Err(error.hint(if name == "state" {
                    "use `go to`"
                } else {
                    "copy it with `let`, and change the copy"
                }))
            }
            _ => self.value(target).map(|_| Vec::new()),
        }
    }

    /// `is_direct` is false when the value is a changed container that is being stored back.
    pub(super) fn store(
        &mut self,
        target: &Expr,
        value: Typed,
        is_direct: bool,
    ) -> Checked<Vec<Step>> {
        self.body.operations += 1;
        if target.path().count() > MAX_PATH {
            return Err(target
                .span
                .error(
                    "too_complex",
                    format!("a path that is written has at most {MAX_PATH} steps"),
                )
                .hint("break it up with `let`"));
        } else if let Some(name) = target.name() {
            return self.set_name(name, target, value, is_direct);
        } else if self.known(target).is_some() {
            return Err(target
                .span
                .error("const_assign", "a module's const cannot be assigned")
                .hint("copy it into a `var`"));
        } else if !target.is_place() {
            let error =
                target.span.error("not_assignable", "this changes a value that nothing holds");
            return if value.types.contains(Types::ENTITY) {
                Ok(Vec::new())
            } else {
                Err(error.hint("keep it with `let` first"))
            };
        }
        let PathStep { access, writable, .. } = self.path_step(target, AccessMode::Changing)?;
        let written = &self.current_unit().source[target.span.start..target.span.end];
        match &access {
            Access::Index(..) if writable.is_empty() => {
                return Err(target
                    .span
                    .error("type_mismatch", "a string cannot be changed")
                    .hint("build a new one with `slice` and `+`"));
            }
            // `self.parent.position = …` changes the parent, and stores nothing back.
            _ if writable.is_empty() && !is_direct && value.types.contains(Types::ENTITY) => {
                return Ok(Vec::new());
            }
            Access::Member(_, name) if writable.is_empty() => {
                let error =
                    name.span.error("readonly", format!("`{}` cannot be assigned", name.text));
                return Err(error.hint(match name.text.as_str() {
                    "tags" => "use `add_tag` and `remove_tag`",
                    "parent" => "use `set_parent`",
                    "state" => "use `go to`",
                    _ => "it can only be read",
                }));
            }
            _ if is_direct => require(value.types, writable, target.span, || {
                format!("`{}`", playcrew_project::shorten(written, 60))
            })?,
            _ => {}
        }
        let (symbol, container, key) = match access {
            Access::Var(var) => return Ok(vec![Step::SetVar(var, value.op)]),
            Access::Field { entity, component, field } => {
                let arguments =
                    [entity.op, self.text(&component.text), self.text(&field.text), value.op];
                return Ok(vec![Step::Discard(Op::builtin("do_set_field", arguments))]);
            }
            Access::Member(container, name) => ("do_set_member", container, self.text(&name.text)),
            Access::Index(container, index) => ("do_set_index", container, index.op),
        };
        // A write that reached an entity has changed nothing that holds the entity.
        let types = if !is_direct && value.types.contains(Types::ENTITY) {
            Types::ANY
        } else {
            container.types
        };
        let mut steps = Vec::new();
        let value_before = self.body.store_in_temporary(container.op, &mut steps);
        let after = self.body.store_in_temporary(
            Op::builtin(symbol, [Op::Local(value_before), key, value.op]),
            &mut steps,
        );
        let back = self.without_diagnostics(|resolver| {
            resolver.store(&target.parts[0], Op::Local(after).typed(types), false)
        })?;
        match back[..] {
            [] | [Step::SetLocal(..)] => steps.extend(back),
            _ => steps.push(Step::Choose(vec![(
                Op::Local(value_before).same(Op::Local(after)).not(),
                back,
            )])),
        }
        Ok(steps)
    }
}
