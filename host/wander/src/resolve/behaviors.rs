//! A behavior's vars, params, handlers and tests.

use playcrew_scene::Value;
use wander_abi::{self as abi, Trigger};

use super::body::BodyKind;
use super::{Declared, Resolver, require, triggers};
use crate::diagnostic::Checked;
use crate::ir::{Op, Outline, Param, Step};
use crate::syntax::{Handler, Members, Name, Var};
use crate::types::Types;

impl<'a> Resolver<'a> {
    /// `owns_functions` is false for a `Main` whose consts and functions are the file's.
    pub(super) fn define_behavior(
        &mut self,
        name: &str,
        members: &'a Members,
        owns_functions: bool,
    ) {
        self.check_distinct("state", members.states.iter().map(|(name, _)| name));
        self.check_distinct("test", members.tests.iter().map(|(name, _)| name));
        let consts = members.consts.iter().map(|(it, _)| &it.name).filter(|_| owns_functions);
        self.check_distinct(
            "var or const",
            members.vars.iter().map(|it| &it.binding.name).chain(consts),
        );
        self.behavior = Some(Declared {
            vars: members
                .vars
                .iter()
                .map(|var| (var.binding.name.text.as_str(), Types::ANY))
                .collect(),
            states: members.states.iter().map(|(name, _)| name.text.as_str()).collect(),
            ..Declared::default()
        });
        if owns_functions {
            self.declare(members);
        }
        let initializers = members.vars.iter().map(|var| self.initializer(var)).collect();
        if owns_functions {
            self.define_functions(members);
        }
        let mut handlers = Vec::new();
        for (state, handler) in members.all_handlers() {
            let resolved = self.handler(handler, state, &handlers);
            handlers.extend(self.report(resolved));
        }
        for (Name { text, span }, body) in &members.tests {
            let function =
                self.function(format!("test {text}"), BodyKind::Test, *span, |resolver| {
                    resolver.statements(body)
                });
            let (behavior, function) =
                (self.program.manifest.behaviors.len() as u32, self.add_function(function));
            self.program.manifest.tests.push(abi::Test { name: text.clone(), behavior, function });
        }
        let states = members.states.iter().map(|(name, _)| self.text_index(&name.text)).collect();
        self.program.manifest.behaviors.push(abi::Behavior {
            name: name.into(),
            states,
            initializers,
            handlers,
        });
        self.program.outline.push(outline(name, members));
        self.behavior = None;
    }

    fn initializer(&mut self, var: &'a Var) -> (u32, u32) {
        let Name { text, span } = &var.binding.name;
        let (annotated, errors) = (self.annotated(&var.binding.annotation), self.errors);
        let mut found = Types::ANY;
        let function =
            self.function(format!("var {text}"), BodyKind::Initializer, *span, |resolver| {
                let value = resolver.value_to_store(&var.initial).and_then(|value| {
                    found = value.types;
                    require(found, annotated.unwrap_or(Types::ANY), var.initial.span, || {
                        format!("`{text}`")
                    })
                    .map(|()| value.op)
                });
                resolver.report(value).map(Step::Return).into_iter().collect()
            });
        if self.errors == errors {
            let param = self.param(var);
            let param = self.report(param).flatten();
            self.program.params.extend(param);
        }
        let types =
            annotated.unwrap_or(if found.contains(Types::NONE) { Types::ANY } else { found });
        self.innermost().vars.insert(text, types);
        (self.vars.insert_full(text.clone()).0 as u32, self.add_function(function))
    }

    fn param(&mut self, var: &Var) -> Checked<Option<Param>> {
        let Some(hints) = &var.param else { return Ok(None) };
        let range =
            hints.range.as_ref().map(|(low, high)| match (self.fold(low)?, self.fold(high)?) {
                (Value::Number(low), Value::Number(high)) if low <= high => Ok((low, high)),
                _ => Err(low
                    .span
                    .error("invalid_range", "a range is two numbers, the smaller first")
                    .hint("write it as in 1..10")),
            });
        let name = var.binding.name.text.clone();
        Ok(Some(Param {
            name,
            range: range.transpose()?,
            default: self.fold(&var.initial)?,
            description: hints.description.clone(),
        }))
    }

    fn handler(
        &mut self,
        handler: &'a Handler,
        state: Option<u32>,
        earlier: &[abi::Handler],
    ) -> Checked<abi::Handler> {
        let (trigger, filter) = triggers::resolve(handler, state, earlier)?;
        let kind = if trigger == Trigger::Frame { BodyKind::Frame } else { BodyKind::Handler };
        let function = self.function(heading(handler), kind, handler.trigger.span, |resolver| {
            let local = match &handler.payload {
                Some(name) => Some(resolver.declare_local(name, Types::ANY)),
                None => (trigger == Trigger::Event)
                    .then(|| resolver.body.declare("data", Types::ANY).index),
            };
            let payload = local.map(|local| Step::SetLocal(local, Op::builtin("do_payload", [])));
            payload.into_iter().chain(resolver.block(&handler.body)).collect()
        });
        let function =
            crate::ir::Function { runs_every_tick: trigger == Trigger::Tick, ..function };
        Ok(abi::Handler { trigger, filter, state, function: self.add_function(function) })
    }
}

fn heading(Handler { trigger, filter, .. }: &Handler) -> String {
    format!(
        "on {}{}",
        trigger.text,
        filter.as_ref().map(|it| format!(" \"{it}\"")).unwrap_or_default()
    )
}

fn outline(name: &str, members: &Members) -> Outline {
    Outline {
        name: name.into(),
        intent: members.intent.as_ref().map(|it| it.text.clone()),
        vars: members.vars.iter().map(|it| it.binding.name.text.clone()).collect(),
        handlers: members.handlers.iter().map(heading).collect(),
        states: members.states.iter().map(|(it, _)| it.text.clone()).collect(),
        functions: members.functions.iter().map(|it| it.name.text.clone()).collect(),
        tests: members.tests.iter().map(|(it, _)| it.text.clone()).collect(),
    }
}
