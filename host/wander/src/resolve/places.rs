//! Reading and writing through paths such as `grid[1].cell.x`.
//!
//! Lists and maps are values, so a write makes a changed holder and stores that in its own
//! place in turn, until it reaches a variable or an entity.

use std::collections::HashSet;

use wander_abi::{Builtin, Form};

use super::Resolver;
use super::expressions::builtin;
use crate::diagnostic::Checked;
use crate::ir::{Op, Step};
use crate::syntax::{Action, Block, Expr, File, Name, Term};

const READ_ONLY_MEMBERS: &[&str] = &["id", "tags", "parent", "state"];

enum Member<'a> {
    /// `self.x` for a declared var.
    Var(u32),
    Field {
        entity: &'a Expr,
        component: &'a Name,
        field: &'a Name,
    },
    Plain(&'a Expr, &'a Name),
}

impl Resolver<'_> {
    fn member<'a>(&mut self, expression: &'a Expr) -> Checked<Member<'a>> {
        let (Term::Member(name), [holder]) = (&expression.kind, &expression.parts[..]) else {
            unreachable!("the caller matched a member")
        };
        if let Some(var) = self.own_var(expression) {
            return Ok(Member::Var(var));
        }
        let component = |name: &Name| self.components.iter().find(|(known, _)| *known == name.text);
        if let Term::Member(inner) = &holder.kind
            && let Some(&(_, fields)) = component(inner)
            && self.own_var(holder).is_none()
        {
            if let Some(fields) = fields.filter(|fields| !fields.contains(&name.text.as_str())) {
                let message = format!("`{}` has no field `{}`", inner.text, name.text);
                return Err(name.span.error("unknown_field", message).nearest(&name.text, fields));
            }
            return Ok(Member::Field { entity: &holder.parts[0], component: inner, field: name });
        }
        if self.components.iter().any(|(known, _)| *known == name.text) {
            let error = name.span.error(
                "component_as_value",
                format!("`{}` is a component, not a value", name.text),
            );
            return Err(error.hint(format!(
                "name one of its fields, or write [\"{}\"] for a map's key",
                name.text
            )));
        }
        Ok(Member::Plain(holder, name))
    }

    fn own_var(&mut self, expression: &Expr) -> Option<u32> {
        let Term::Member(name) = &expression.kind else { return None };
        is_named(&expression.parts[0], &["self"]).then(|| self.var(&name.text))?
    }

    pub(super) fn read_member(&mut self, expression: &Expr) -> Checked<Op> {
        Ok(match self.member(expression)? {
            Member::Var(var) => Op::Var(var),
            Member::Plain(holder, name) => {
                Op::builtin(Builtin::Member, [self.value(holder)?, self.text(&name.text)])
            }
            Member::Field { entity, component, field } => Op::builtin(
                Builtin::Field,
                [self.value(entity)?, self.text(&component.text), self.text(&field.text)],
            ),
        })
    }

    pub(super) fn assign(&mut self, target: &Expr, value: &Expr) -> Checked<Vec<Step>> {
        let value = self.kept(value)?;
        if let Term::Name(name) = &target.kind {
            return Ok(vec![self.set_name(name, target, value)?]);
        }
        if !target.is_place() {
            return Err(target
                .span
                .error("not_assignable", "only a variable, a member or an item can be assigned"));
        }
        if let Term::Member(name) = &target.kind
            && READ_ONLY_MEMBERS.contains(&name.text.as_str())
            && is_named(&target.parts[0], &["self", "other"])
            && self.own_var(target).is_none()
        {
            return Err(name
                .span
                .error("readonly", format!("an entity's `{}` cannot be assigned", name.text)));
        }
        let slot = self.body.slot();
        Ok([Step::SetLocal(slot, value)].into_iter().chain(self.store(target, slot)?).collect())
    }

    fn set_name(&mut self, name: &str, target: &Expr, value: Op) -> Checked<Step> {
        match (self.body.local(name).map(|local| (local.slot, local.constant)), self.var(name)) {
            (Some((slot, false)), _) => Ok(Step::SetLocal(slot, value)),
            (None, Some(var)) => Ok(Step::SetVar(var, value)),
            (None, None) if builtin(Form::Name, name).is_some() => {
                let error = target.span.error("readonly", format!("`{name}` cannot be assigned"));
                Err(if name == "state" { error.hint("use `go to`") } else { error })
            }
            _ => {
                self.value(target)?;
                let error = target.span.error("const_assign", format!("`{name}` is a const"));
                Err(error.hint("declare it with `let` or `var`"))
            }
        }
    }

    /// Writes the local `slot` to `target`, and reuses it for each changed holder.
    fn store(&mut self, target: &Expr, slot: u32) -> Checked<Vec<Step>> {
        let value = Op::Local(slot);
        let (holder, write) = match &target.kind {
            Term::Name(name) => return Ok(vec![self.set_name(name, target, value)?]),
            Term::Index => {
                let mut arguments = self.operands(&target.parts)?;
                arguments.push(value);
                (&target.parts[0], Op::Builtin(Builtin::SetIndex, arguments))
            }
            Term::Member(_) => match self.member(target)? {
                Member::Var(var) => return Ok(vec![Step::SetVar(var, value)]),
                Member::Field { entity, component, field } => {
                    let arguments = [
                        self.value(entity)?,
                        self.text(&component.text),
                        self.text(&field.text),
                        value,
                    ];
                    return Ok(vec![Step::Discard(Op::builtin(Builtin::SetField, arguments))]);
                }
                Member::Plain(holder, name) => (
                    holder,
                    Op::builtin(
                        Builtin::SetMember,
                        [self.value(holder)?, self.text(&name.text), value],
                    ),
                ),
            },
            _ => return Ok(Vec::new()),
        };
        let is_fixed = is_named(holder, &["self", "other"]) || self.is_local_const(holder);
        if is_fixed && matches!(target.kind, Term::Member(_)) {
            // A const may hold an entity. If it holds a map, the change is made to a copy.
            let Op::Builtin(setter, mut arguments) = write else { unreachable!("built above") };
            arguments[0] = self.kept(holder)?;
            return Ok(vec![Step::Discard(Op::Builtin(setter, arguments))]);
        }
        // A write to an entity gives none: there is nothing to store back.
        let was_entity = Op::builtin(Builtin::Equal, [Op::Local(slot), Op::NONE]);
        Ok(vec![
            Step::SetLocal(slot, write),
            Step::Choose(vec![(was_entity.not(), self.store(holder, slot)?)]),
        ])
    }

    fn is_local_const(&self, expression: &Expr) -> bool {
        matches!(&expression.kind, Term::Name(name) if self.body.local(name).is_some_and(|local| local.constant))
    }

    /// A call such as `items.push(1)`.
    pub(super) fn mutation(
        &mut self,
        method: Builtin,
        receiver: &Expr,
        arguments: &[Expr],
    ) -> Checked<Op> {
        let root = receiver.path().last().unwrap_or(receiver);
        let is_stored = match &root.kind {
            Term::Name(name) => match self.body.local(name) {
                Some(local) => !local.constant,
                None => {
                    self.var(name).is_some()
                        || is_named(root, &["self", "other"]) && !receiver.parts.is_empty()
                }
            },
            _ => false,
        };
        let first =
            if is_stored { self.before(receiver, arguments)? } else { self.kept(receiver)? };
        let call =
            Op::Builtin(method, [first].into_iter().chain(self.all_kept(arguments)?).collect());
        if !is_stored {
            return Ok(call);
        }
        let (result, changed) = (self.body.slot(), self.body.slot());
        let mut steps = vec![
            Step::SetLocal(result, call),
            Step::SetLocal(changed, Op::builtin(Builtin::Receiver, [])),
        ];
        steps.extend(self.store(receiver, changed)?);
        Ok(Op::After(steps, Box::new(Op::Local(result))))
    }

    /// Whether evaluating `later` could change, in place, the list or map at `place`.
    pub(super) fn may_change(&self, later: &[Expr], place: &Expr) -> bool {
        let names: Vec<_> = place.path_names().collect();
        let by_calls = names.iter().any(|name| {
            self.body.local(name).is_none() && self.changed_by_functions.contains(*name)
        });
        let changes = |it: &Expr| match &it.kind {
            Term::Call(name) => {
                by_calls && self.scopes.iter().any(|scope| scope.functions.contains_key(&name.text))
            }
            _ => mutated(it)
                .is_some_and(|receiver| receiver.path_names().any(|name| names.contains(&name))),
        };
        // Looking through a very long list costs more than the copy that it could save.
        !names.is_empty() && (later.len() > 16 || later.iter().any(|it| it.contains(&changes)))
    }
}

fn is_named(expression: &Expr, names: &[&str]) -> bool {
    matches!(&expression.kind, Term::Name(name) if names.contains(&name.as_str()))
}

/// The receiver, if this is a call that changes it.
fn mutated(expression: &Expr) -> Option<&Expr> {
    let Term::Method(name) = &expression.kind else { return None };
    builtin(Form::Mutator, &name.text).map(|_| &expression.parts[0])
}

pub(super) fn changed_by_functions(file: &File) -> HashSet<String> {
    let mut names = HashSet::new();
    let all = file.behaviors.iter().map(|(_, members)| members).chain([&file.top]);
    all.flat_map(|members| &members.functions)
        .for_each(|function| changed_in(&function.body, &mut names));
    names
}

fn changed_in(block: &Block, names: &mut HashSet<String>) {
    for statement in block {
        if let Action::Assign { target, .. } = &statement.kind {
            names.extend(
                target.parts.first().into_iter().flat_map(Expr::path_names).map(String::from),
            );
        }
        let (mut waiting, blocks) = statement.kind.contents();
        while let Some(expression) = waiting.pop() {
            names.extend(
                mutated(expression).into_iter().flat_map(Expr::path_names).map(String::from),
            );
            waiting.extend(&expression.parts);
        }
        blocks.into_iter().for_each(|inner| changed_in(inner, names));
    }
}
