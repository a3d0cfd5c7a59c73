//! Syntax to IR: declarations, scopes, and the errors of both.

mod constants;
mod expressions;
mod places;
mod statements;
mod triggers;

use std::collections::HashSet;

use indexmap::{IndexMap, IndexSet};
use playcrew_scene::Value;
use wander_abi::{self as abi, Builtin, Trigger};

use crate::diagnostic::Checked;
use crate::ir::{Function, Op, Param, Program, Step};
use crate::lexer::Span;
use crate::syntax::{self, Block, File, Members, Name, Var};
use crate::{ComponentFields, Diagnostic};

const MAX_LOCALS: u32 = 240;
const MAX_ERRORS: usize = 31;

/// What a behavior, or the file round it, declares.
#[derive(Default)]
struct Declared {
    vars: IndexSet<String>,
    consts: IndexMap<String, Value>,
    /// Each with its index and its number of parameters.
    functions: IndexMap<String, (u32, usize)>,
    states: IndexSet<String>,
}

#[derive(Clone, Copy, PartialEq)]
enum Inside {
    Handler,
    Function,
    Test,
}

struct Local {
    name: String,
    slot: u32,
    constant: bool,
}

/// The function being resolved.
struct Body {
    inside: Inside,
    blocks: Vec<Vec<Local>>,
    slots_in_use: u32,
    most_slots: u32,
    loops: u32,
}

struct Resolver<'a> {
    source: &'a str,
    components: &'a [ComponentFields],
    program: Program,
    texts: IndexSet<String>,
    vars: IndexSet<String>,
    /// The file, and then the behavior if we are in one.
    scopes: Vec<Declared>,
    /// Names whose lists and maps some `fn` changes in place.
    changed_by_functions: HashSet<String>,
    constant_parts: usize,
    body: Body,
    errors: Vec<Diagnostic>,
}

pub fn resolve(
    file: &File,
    source: &str,
    components: &[ComponentFields],
) -> Result<Program, Vec<Diagnostic>> {
    let mut resolver = Resolver {
        source,
        components,
        program: Program::default(),
        texts: IndexSet::new(),
        vars: IndexSet::new(),
        scopes: vec![Declared::default()],
        changed_by_functions: places::changed_by_functions(file),
        constant_parts: 0,
        body: Body::new(Inside::Function),
        errors: Vec::new(),
    };
    resolver.file(file);
    let Resolver { mut program, texts, vars, mut errors, .. } = resolver;
    program.manifest.texts = texts.into_iter().collect();
    program.manifest.vars = vars.into_iter().collect();
    errors.sort_by_key(|error| (error.line, error.column));
    errors.dedup();
    if errors.is_empty() { Ok(program) } else { Err(errors) }
}

impl Body {
    fn new(inside: Inside) -> Self {
        Self { inside, blocks: vec![Vec::new()], slots_in_use: 0, most_slots: 0, loops: 0 }
    }

    fn slot(&mut self) -> u32 {
        self.slots_in_use += 1;
        self.most_slots = self.most_slots.max(self.slots_in_use);
        self.slots_in_use - 1
    }

    fn declare(&mut self, name: &str, constant: bool) -> u32 {
        let slot = self.slot();
        self.blocks.last_mut().expect("a body has a block").push(Local {
            name: name.into(),
            slot,
            constant,
        });
        slot
    }

    fn local(&self, name: &str) -> Option<&Local> {
        self.blocks.iter().flatten().rev().find(|local| local.name == name)
    }
}

impl Resolver<'_> {
    fn report<T>(&mut self, outcome: Checked<T>) -> Option<T> {
        outcome.map_err(|error| self.errors.push(*error)).ok()
    }

    fn has_given_up(&self) -> bool {
        self.errors.len() >= MAX_ERRORS
    }

    fn innermost(&mut self) -> &mut Declared {
        self.scopes.last_mut().expect("the file is a scope")
    }

    fn behavior(&self) -> Option<&Declared> {
        self.scopes.get(1)
    }

    fn text(&mut self, text: &str) -> Op {
        Op::Text(self.texts.insert_full(text.into()).0 as u32)
    }

    fn check_distinct<'n>(&mut self, what: &str, names: impl IntoIterator<Item = &'n Name>) {
        let mut seen = HashSet::new();
        for name in names.into_iter().filter(|name| !seen.insert(&name.text)).take(MAX_ERRORS) {
            let error = name
                .span
                .error("duplicate_name", format!("there is already a {what} `{}`", name.text));
            self.errors.push(*error.hint("rename or remove one of them"));
        }
    }

    fn file(&mut self, file: &File) {
        let top = &file.top;
        self.check_distinct("behavior", file.behaviors.iter().map(|(name, _)| name));
        let is_bare = file.behaviors.is_empty();
        if !is_bare {
            self.declare(top);
            self.functions(top);
        }
        let has_main = !(top.vars.is_empty()
            && top.handlers.is_empty()
            && top.states.is_empty()
            && top.tests.is_empty());
        if is_bare || has_main {
            self.define_behavior(top, is_bare);
        }
        for (_, members) in &file.behaviors {
            self.define_behavior(members, true);
        }
    }

    /// Declares the consts and the functions.
    fn declare(&mut self, members: &Members) {
        self.check_distinct("function", members.functions.iter().map(|it| &it.name));
        for (name, expression) in &members.consts {
            let value = self.fold(expression);
            let value = self.report(value).unwrap_or_default();
            self.innermost().consts.insert(name.text.clone(), value);
        }
        for function in &members.functions {
            let entry = (self.add_function(Function::default()), function.parameters.len());
            self.innermost().functions.insert(function.name.text.clone(), entry);
        }
    }

    fn add_function(&mut self, function: Function) -> u32 {
        self.program.functions.push(function);
        self.program.functions.len() as u32 - 1
    }

    fn functions(&mut self, members: &Members) {
        for syntax::Function { name, parameters, body } in &members.functions {
            self.check_distinct("parameter", parameters);
            let function = self.function(Inside::Function, name.span, |resolver| {
                parameters.iter().for_each(|it| _ = resolver.body.declare(&it.text, false));
                resolver.statements(body)
            });
            let index = self.innermost().functions[&name.text].0;
            self.program.functions[index as usize] =
                Function { parameters: Some(parameters.len() as u32), ..function };
        }
    }

    fn function(
        &mut self,
        inside: Inside,
        span: Span,
        build: impl FnOnce(&mut Self) -> Vec<Step>,
    ) -> Function {
        self.body = Body::new(inside);
        let body = build(self);
        if self.body.most_slots > MAX_LOCALS {
            let error =
                span.error("too_complex", format!("this needs over {MAX_LOCALS} locals at once"));
            self.errors.push(*error.hint("move a part of it into a `fn`"));
        }
        Function { parameters: None, locals: self.body.most_slots, line: span.line, body }
    }

    /// `owns_functions` is false for a `Main` whose consts and functions are the file's.
    fn define_behavior(&mut self, members: &Members, owns_functions: bool) {
        self.check_distinct("state", members.states.iter().map(|(name, _)| name));
        self.check_distinct("test", members.tests.iter().map(|(name, _)| name));
        let consts = members.consts.iter().map(|(name, _)| name);
        self.check_distinct("var or const", members.vars.iter().map(|it| &it.name).chain(consts));
        self.scopes.push(Declared {
            vars: members.vars.iter().map(|var| var.name.text.clone()).collect(),
            states: members.states.iter().map(|(name, _)| name.text.clone()).collect(),
            ..Declared::default()
        });
        if owns_functions {
            self.declare(members);
            self.functions(members);
        }

        let initializers = members.vars.iter().map(|var| self.initializer(var)).collect();
        let own = members.handlers.iter().map(|handler| (None, handler));
        let states = (0..).zip(&members.states);
        let of_states =
            states.flat_map(|(state, (_, all))| all.iter().map(move |it| (Some(state), it)));
        let mut handlers = Vec::new();
        for (state, handler) in own.chain(of_states) {
            let resolved = self.handler(handler, state, &handlers);
            handlers.extend(self.report(resolved));
        }
        for (name, body) in &members.tests {
            self.test(name, body);
        }
        let states = members.states.iter().map(|(name, _)| name.text.clone()).collect();
        self.program.manifest.behaviors.push(abi::Behavior { states, initializers, handlers });
        self.scopes.pop();
    }

    fn initializer(&mut self, var: &Var) -> (u32, u32) {
        let param = self.param(var);
        let param = self.report(param).flatten();
        self.program.params.extend(param);
        let function = self.function(Inside::Function, var.name.span, |resolver| {
            let value = resolver.kept(&var.initial);
            resolver.report(value).map(Step::Return).into_iter().collect()
        });
        (self.vars.insert_full(var.name.text.clone()).0 as u32, self.add_function(function))
    }

    fn param(&mut self, var: &Var) -> Checked<Option<Param>> {
        let Some(hints) = &var.param else { return Ok(None) };
        let range =
            hints.range.as_ref().map(|(low, high)| match (self.fold(low)?, self.fold(high)?) {
                (Value::Number(low), Value::Number(high)) if low <= high => Ok((low, high)),
                _ => Err(low
                    .span
                    .error("invalid_range", "a range is two numbers, the smaller first")),
            });
        Ok(Some(Param {
            name: var.name.text.clone(),
            range: range.transpose()?,
            default: self.fold(&var.initial)?,
            description: hints.description.clone(),
        }))
    }

    fn handler(
        &mut self,
        handler: &syntax::Handler,
        state: Option<u32>,
        earlier: &[abi::Handler],
    ) -> Checked<abi::Handler> {
        let (trigger, filter) = triggers::resolve(handler, state, earlier)?;
        let function = self.function(Inside::Handler, handler.trigger.span, |resolver| {
            let name = handler.payload.as_ref().map(|name| name.text.as_str());
            let name = name.or((trigger == Trigger::Event).then_some("data"));
            let slot = name.map(|name| resolver.body.declare(name, false));
            let payload = slot.map(|slot| Step::SetLocal(slot, Op::builtin(Builtin::Payload, [])));
            payload.into_iter().chain(resolver.block(&handler.body)).collect()
        });
        Ok(abi::Handler { trigger, filter, state, function: self.add_function(function) })
    }

    fn test(&mut self, name: &Name, body: &Block) {
        let function = self.function(Inside::Test, name.span, |resolver| resolver.statements(body));
        let (behavior, function) =
            (self.program.manifest.behaviors.len() as u32, self.add_function(function));
        self.program.manifest.tests.push(abi::Test { name: name.text.clone(), behavior, function });
    }
}
