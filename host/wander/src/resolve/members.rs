//! One step of a path, such as `.x`, `[1]` or `.light.range`: what it means, and reading it.

use super::{Resolver, Typed, apply, require};
use crate::Component;
use crate::diagnostic::Checked;
use crate::ir::Op;
use crate::syntax::{Expr, Name, Term};
use crate::types::Types;

const OPTIONAL: Types = Types::NONE;

/// Each with what reading it gives, and what may be written to it.
const ENTITY_MEMBERS: &[(&str, Types, Types)] = &[
    ("position", Types::VECTOR, Types::POINT),
    ("rotation", Types::VECTOR, Types::POINT),
    ("scale", Types::VECTOR, Types::POINT),
    (
        "color",
        Types::COLOR.union(OPTIONAL),
        Types::COLOR.union(Types::VECTOR).union(Types::SEQUENCE),
    ),
    ("name", Types::STRING, Types::ANY),
    ("enabled", Types::BOOL, Types::ANY),
    ("id", Types::NUMBER, Types::empty()),
    ("tags", Types::LIST, Types::empty()),
    ("parent", Types::ENTITY.union(OPTIONAL), Types::empty()),
    ("state", Types::STRING.union(OPTIONAL), Types::empty()),
];

/// The members of other values. All are numbers.
const VALUE_MEMBERS: &[(Types, &[&str])] = &[
    (Types::VECTOR, &["x", "y", "z", "length"]),
    (Types::COLOR, &["r", "g", "b", "a"]),
    (Types::LIST.union(Types::STRING), &["length"]),
];

#[derive(Clone, Copy, PartialEq)]
pub enum AccessMode {
    Reading,
    /// What is read will be changed and stored back.
    Changing,
}

pub enum Access<'e> {
    /// `self.x` for a declared var.
    Var(u32),
    Field {
        entity: Typed,
        component: &'e Name,
        field: &'e Name,
    },
    Member(Typed, &'e Name),
    Index(Typed, Typed),
}

pub struct PathStep<'e> {
    pub access: Access<'e>,
    pub readable: Types,
    /// Empty if it cannot be assigned.
    pub writable: Types,
}

impl<'a> Resolver<'a> {
    pub(super) fn own_var(&mut self, expression: &Expr) -> Option<(u32, Types)> {
        let Term::Member(name) = &expression.kind else { return None };
        (expression.parts[0].name() == Some("self")).then(|| self.var(&name.text))?
    }

    fn component(&self, name: &Name) -> Option<&'a Component> {
        self.components.iter().find(|it| it.name == name.text)
    }

    fn container(&mut self, expression: &Expr, mode: AccessMode, later: &[Expr]) -> Checked<Typed> {
        match mode {
            AccessMode::Reading => self.value_before(expression, later),
            AccessMode::Changing => self.read_to_change(expression, later),
        }
    }

    /// Resolves the container of something that is about to be changed. `later` is evaluated before
    /// the change.
    pub(super) fn read_to_change(&mut self, expression: &Expr, later: &[Expr]) -> Checked<Typed> {
        let is_fixed = expression
            .name()
            .is_some_and(|name| self.body.local(name).is_some_and(|it| it.is_const));
        let may_be_mutated = is_fixed || self.may_change(expression, later, None);
        let is_step = expression.is_place()
            && !expression.parts.is_empty()
            && self.known(expression).is_none();
        let value = if is_step {
            self.read(expression, AccessMode::Changing)
        } else {
            self.value(expression)
        };
        value.map(|it| it.shared_if(may_be_mutated))
    }

    /// Resolves an index or a member expression.
    pub(super) fn path_step<'e>(
        &mut self,
        expression: &'e Expr,
        mode: AccessMode,
    ) -> Checked<PathStep<'e>> {
        let inner = &expression.parts[0];
        let Term::Member(name) = &expression.kind else { return self.index(expression, mode) };
        if let Some((var, types)) = self.own_var(expression) {
            return Ok(PathStep { access: Access::Var(var), readable: types, writable: types });
        }
        if let Some(module) = self.module(inner) {
            let error =
                name.span.error("unknown_name", format!("the module has no const `{}`", name.text));
            return Err(error.nearest(&name.text, module.consts.keys()));
        }
        if let Term::Member(first) = &inner.kind
            && let Some(component) = self.component(first)
            && self.own_var(inner).is_none()
            && self.module(&inner.parts[0]).is_none()
        {
            let owner = self.container(&inner.parts[0], mode, &[])?;
            if owner.types.contains(Types::ENTITY) {
                return field(owner, component, first, name);
            }
            let step = self.member(owner, first, false)?;
            let container = self.follow(step, mode);
            return self.member(container, name, false);
        }
        let container = self.container(inner, mode, &[])?;
        self.member(container, name, inner.name() == Some("self"))
    }

    fn member<'e>(
        &mut self,
        container: Typed,
        name: &'e Name,
        is_own: bool,
    ) -> Checked<PathStep<'e>> {
        let (Name { text, span }, types) = (name, container.types);
        let (mut readable, mut writable) =
            (types.gives(Types::MAP, Types::ANY), types.gives(Types::MAP, Types::ANY));
        if types.contains(Types::ENTITY) {
            if self.component(name).is_some() {
                let error = span
                    .error("component_as_value", format!("`{text}` is a component, not a value"));
                return Err(error.hint(format!(
                    "name one of its fields, or write [\"{text}\"] for a map's key"
                )));
            }
            let known = ENTITY_MEMBERS.iter().find(|(known, ..)| known == text);
            let (_, read, written) = known.unwrap_or(&("", Types::ANY, Types::ANY));
            (readable, writable) = (readable | *read, writable | *written);
            if is_own
                && known.is_none()
                && self.behavior.is_some()
                && !self.declared_vars.contains(text.as_str())
            {
                let warning =
                    span.warning("undeclared_var", format!("this script declares no var `{text}`"));
                let vars = self
                    .scopes()
                    .flat_map(|it| it.vars.keys().copied())
                    .chain(ENTITY_MEMBERS.iter().map(|it| it.0));
                self.add_diagnostic(
                    *warning
                        .hint("declare it with `var`, unless another script or the scene sets it")
                        .nearest(text, vars),
                );
            }
        }
        let members = VALUE_MEMBERS
            .iter()
            .filter(|(kinds, _)| types.intersects(*kinds))
            .flat_map(|(_, names)| *names);
        if members.clone().any(|known| known == text) {
            readable |= Types::NUMBER;
            writable |= if text == "length" { Types::empty() } else { Types::SCALAR };
        }
        if readable.is_empty() {
            let (names, message) =
                (Vec::from_iter(members.copied()), format!("{types} has no member `{text}`"));
            return Err(match names[..] {
                [] => span
                    .error("type_mismatch", message)
                    .hint("only entities, maps, vectors, colors, lists and strings have members"),
                _ => span
                    .error("unknown_property", message)
                    .hint(format!("it has {}", names.join(", "))),
            });
        }
        Ok(PathStep { access: Access::Member(container, name), readable, writable })
    }

    fn index<'e>(&mut self, Expr { parts, .. }: &Expr, mode: AccessMode) -> Checked<PathStep<'e>> {
        let (container, index) =
            (self.container(&parts[0], mode, &parts[1..])?, self.value(&parts[1])?);
        let types = container.types;
        require(types, Types::SEQUENCE, parts[0].span, || "what is indexed".into())?;
        let keys = types.gives(Types::MAP, Types::STRING)
            | types.gives(Types::LIST | Types::STRING, Types::NUMBER);
        require(index.types, keys, parts[1].span, || format!("an index of {types}"))?;
        let writable = types.gives(Types::COLLECTION, Types::ANY);
        Ok(PathStep {
            access: Access::Index(container, index),
            readable: writable | types & Types::STRING,
            writable,
        })
    }

    pub(super) fn read(&mut self, expression: &Expr, mode: AccessMode) -> Checked<Typed> {
        self.path_step(expression, mode).map(|link| self.follow(link, mode))
    }

    fn follow(&mut self, PathStep { access, readable, .. }: PathStep, mode: AccessMode) -> Typed {
        let is_changing = mode == AccessMode::Changing;
        match access {
            Access::Var(var) => Op::Var(var),
            Access::Field { entity, component, field } => Op::builtin(
                "do_field",
                [entity.op, self.text(&component.text), self.text(&field.text)],
            ),
            Access::Index(container, index) => {
                apply(
                    if is_changing { "do_index_to_change" } else { "do_index" },
                    [container, index],
                )
                .op
            }
            Access::Member(container, Name { text, .. }) => {
                let symbol = match text.as_str() {
                    _ if is_changing => "do_member_to_change",
                    "length" => "do_length",
                    _ => "do_member",
                };
                Op::builtin(symbol, [container.op, self.text(text)])
            }
        }
        .typed(readable)
    }
}

fn field<'e>(
    entity: Typed,
    known: &Component,
    component: &'e Name,
    field: &'e Name,
) -> Checked<PathStep<'e>> {
    let types = match known.fields.iter().find(|(name, _)| *name == field.text) {
        Some((_, playcrew_scene::Value::None)) => Types::ANY,
        Some((_, sample)) => Types::of(sample),
        None if known.fields.is_empty() => Types::ANY,
        None => {
            let error = field.span.error(
                "unknown_field",
                format!("`{}` has no field `{}`", component.text, field.text),
            );
            let names: Vec<_> = known.fields.iter().map(|(name, _)| *name).collect();
            return Err(error
                .hint(format!("it has {}", names.join(", ")))
                .nearest(&field.text, names));
        }
    };
    let convertible = types.gives(Types::VECTOR, Types::NUMBER | Types::COLLECTION)
        | types.gives(Types::COLOR, Types::VECTOR | Types::SEQUENCE);
    Ok(PathStep {
        access: Access::Field { entity, component, field },
        readable: types | OPTIONAL,
        writable: types | convertible,
    })
}
