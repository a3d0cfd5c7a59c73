//! Resolves syntax to IR: declares each unit's names, checks them and reports errors.

mod behaviors;
mod body;
mod calls;
mod changes;
mod constants;
mod expressions;
mod loops;
mod members;
mod places;
mod statements;
mod transform_add;
mod triggers;

use std::collections::HashSet;

use indexmap::{IndexMap, IndexSet};
use wander_abi::{Constant, Place};

use self::body::{Body, BodyKind};
use self::changes::MutationAnalysis;
use self::constants::ConstValue;
use crate::diagnostic::{Checked, MAX_ERRORS};
use crate::ir::{Function, Op, Program, Step};
use crate::modules::Unit;
use crate::span::Span;
use crate::syntax::{self, Annotation, Members, Name};
use crate::types::Types;
use crate::{Component, Diagnostic, Severity, builtins};

const MAX_WARNINGS: usize = 100;

/// An expression, and the types that it has if the annotations are true.
struct Typed {
    op: Op,
    types: Types,
}

impl Op {
    fn typed(self, types: Types) -> Typed {
        Typed { op: self, types }
    }
}

#[derive(Clone)]
struct Signature<'a> {
    index: u32,
    declared: &'a syntax::Function,
    parameters: Vec<Types>,
    result: Types,
}

/// What a unit, or a behavior in the script, declares.
#[derive(Default)]
struct Declared<'a> {
    vars: IndexMap<&'a str, Types>,
    consts: IndexMap<&'a str, ConstValue>,
    functions: IndexMap<&'a str, Signature<'a>>,
    states: IndexSet<&'a str>,
}

struct Resolver<'a> {
    units: &'a [Unit],
    components: &'a [Component],
    changes: MutationAnalysis<'a>,
    /// For each unit so far. The last is the one being resolved.
    files: Vec<Declared<'a>>,
    behavior: Option<Declared<'a>>,
    /// The vars of all the script's behaviors.
    declared_vars: HashSet<&'a str>,
    has_frame_handler: bool,
    program: Program,
    constants: IndexSet<Constant>,
    constant_parts: usize,
    vars: IndexSet<String>,
    body: Body,
    diagnostics: &'a mut Vec<Diagnostic>,
    errors: usize,
}

/// The program is of use only if no error is added to `diagnostics`.
pub fn resolve<'a>(
    units: &'a [Unit],
    components: &'a [Component],
    diagnostics: &'a mut Vec<Diagnostic>,
) -> Program {
    let members = || units.iter().flat_map(|unit| unit.file.all_members());
    let mut resolver = Resolver {
        units,
        components,
        changes: MutationAnalysis::new(members().flat_map(|it| &it.functions)),
        files: Vec::new(),
        behavior: None,
        declared_vars: members()
            .flat_map(|it| &it.vars)
            .map(|it| it.binding.name.text.as_str())
            .collect(),
        has_frame_handler: members()
            .flat_map(Members::all_handlers)
            .any(|(_, it)| it.trigger.text == "frame"),
        program: Program::default(),
        constants: IndexSet::new(),
        constant_parts: 0,
        vars: IndexSet::new(),
        body: Body::new(BodyKind::Initializer),
        diagnostics,
        errors: 0,
    };
    units.iter().for_each(|unit| resolver.unit(unit));
    let Resolver { mut program, constants, vars, .. } = resolver;
    program.manifest.constants = constants.into_iter().collect();
    program.manifest.vars = vars.into_iter().collect();
    program.manifest.modules = units.iter().filter_map(|unit| unit.path.clone()).collect();
    program
}

impl<'a> Resolver<'a> {
    fn current_unit(&self) -> &'a Unit {
        &self.units[self.files.len() - 1]
    }

    fn place(&self, span: Span) -> Place {
        Place::new(self.files.len() % self.units.len(), span.line)
    }

    fn add_diagnostic(&mut self, diagnostic: Diagnostic) {
        let (is_error, unit) = (diagnostic.severity == Severity::Error, self.current_unit());
        let has_room = if is_error {
            !self.has_too_many_errors()
        } else {
            self.diagnostics.len() < MAX_WARNINGS
        };
        if has_room {
            self.errors += usize::from(is_error);
            self.diagnostics.push(diagnostic.locate(&unit.source, unit.path.as_deref()));
        }
    }

    fn report<T>(&mut self, outcome: Checked<T>) -> Option<T> {
        outcome.map_err(|error| self.add_diagnostic(*error)).ok()
    }

    fn has_too_many_errors(&self) -> bool {
        self.errors >= MAX_ERRORS
    }

    /// The scopes to search: the current behavior, if any, and then the unit.
    fn scopes(&self) -> impl Iterator<Item = &Declared<'a>> {
        self.behavior.iter().chain(self.files.last())
    }

    fn innermost(&mut self) -> &mut Declared<'a> {
        self.behavior.as_mut().or(self.files.last_mut()).expect("a unit is being resolved")
    }

    fn check_distinct<'n>(&mut self, what: &str, names: impl IntoIterator<Item = &'n Name>) {
        let (mut names, mut seen) = (Vec::from_iter(names), HashSet::new());
        names.sort_by_key(|name| name.span.start);
        for name in names.into_iter().filter(|name| !seen.insert(&name.text)) {
            let error = name
                .span
                .error("duplicate_name", format!("there is already a {what} `{}`", name.text));
            self.add_diagnostic(*error.hint("rename or remove one of them"));
        }
    }

    /// `None` when there is no annotation.
    fn annotated(&mut self, annotation: &Annotation) -> Option<Types> {
        let one = |Name { text, span }: &Name| {
            let error = || {
                let error = span.error("unknown_type", format!("there is no type `{text}`"));
                let error = error.hint("the types are number, bool, string, vec, color, entity, list, map, point, none and any");
                error.nearest(text, Types::WORDS.iter().map(|(word, _)| word))
            };
            self.report(Types::named(text).ok_or_else(error)).unwrap_or(Types::ANY)
        };
        annotation.iter().map(one).reduce(Types::union)
    }

    fn unit(&mut self, unit: &'a Unit) {
        self.files.push(Declared::default());
        self.check_distinct("module", unit.imports.iter().map(|(name, _)| name));
        self.check_distinct("behavior", unit.file.behaviors.iter().map(|(name, _)| name));
        let top = &unit.file.top;
        let is_bare = unit.path.is_none() && unit.file.behaviors.is_empty();
        if !is_bare {
            self.check_distinct("const", top.consts.iter().map(|(it, _)| &it.name));
            self.declare(top);
            self.define_functions(top);
        }
        if is_bare
            || unit.path.is_none() && (top.first_of_a_behavior().is_some() || !top.tests.is_empty())
        {
            self.define_behavior("Main", top, is_bare);
        }
        for (name, members) in &unit.file.behaviors {
            self.define_behavior(&name.text, members, true);
        }
    }

    /// Declares the consts and the functions.
    fn declare(&mut self, members: &'a Members) {
        for (binding, expression) in &members.consts {
            let known = self.declared_const(binding, expression);
            let known = self.report(known).unwrap_or_else(ConstValue::failed);
            self.innermost().consts.insert(&binding.name.text, known);
        }
        self.check_distinct("function", members.functions.iter().map(|it| &it.name));
        for declared in &members.functions {
            let Name { text, span } = &declared.name;
            if builtins::find(builtins::Form::Function, text).is_some() {
                let warning =
                    span.warning("shadows_builtin", format!("this hides the built-in `{text}`"));
                self.add_diagnostic(*warning.hint("rename it if you need both"));
            }
            let parameters = declared
                .parameters
                .iter()
                .map(|it| self.annotated(&it.annotation).unwrap_or(Types::ANY))
                .collect();
            let result = self.annotated(&declared.result).unwrap_or(Types::ANY);
            let index = self.add_function(Function::default());
            self.innermost()
                .functions
                .insert(text, Signature { index, declared, parameters, result });
        }
    }

    fn add_function(&mut self, function: Function) -> u32 {
        self.program.functions.push(function);
        self.program.functions.len() as u32 - 1
    }

    fn define_functions(&mut self, members: &'a Members) {
        for syntax::Function { name, parameters, body, .. } in &members.functions {
            self.check_distinct("parameter", parameters.iter().map(|it| &it.name));
            let Signature { index, parameters: types, result, .. } =
                self.innermost().functions[name.text.as_str()].clone();
            let function = self.function(
                format!("fn {}", name.text),
                BodyKind::Function(result),
                name.span,
                |resolver| {
                    for (parameter, types) in parameters
                        .iter()
                        .zip(types.into_iter().chain(std::iter::repeat(Types::ANY)))
                    {
                        resolver.declare_borrowed(&parameter.name, types);
                        // A parameter that the function changes is owned, since the caller either
                        // moves it or marks it as shared.
                        let is_own =
                            resolver.changes.changes_directly(&name.text, &parameter.name.text);
                        if let Some(local) = resolver.body.visible().last_mut() {
                            local.is_borrowed = !is_own;
                        }
                    }
                    resolver.statements(body)
                },
            );
            self.program.functions[index as usize] =
                Function { parameters: Some(parameters.len() as u32), ..function };
        }
    }

    fn function(
        &mut self,
        name: String,
        kind: BodyKind,
        span: Span,
        build: impl FnOnce(&mut Self) -> Vec<Step>,
    ) -> Function {
        self.body = Body::new(kind);
        let body = build(self);
        let fits = self.body.check_size(span);
        self.report(fits);
        let locals = std::mem::take(&mut self.body.locals);
        Function {
            name,
            parameters: None,
            runs_every_tick: false,
            locals,
            result: Types::ANY,
            place: self.place(span),
            body,
        }
    }
}

/// Refuses a value that can have none of the wanted types. `what` describes the value in the error.
fn require(found: Types, wanted: Types, span: Span, what: impl FnOnce() -> String) -> Checked<()> {
    if found.intersects(wanted) {
        return Ok(());
    }
    let error = span.error("type_mismatch", format!("{} must be {wanted}, not {found}", what()));
    Err(match (found, wanted) {
        (Types::STRING, _) if wanted.contains(Types::NUMBER) => {
            error.hint("`num(text)` reads a number")
        }
        (Types::STRING, _) if wanted.contains(Types::ENTITY) => {
            error.hint("`find(name)` gives an entity")
        }
        (_, Types::STRING) => error.hint("`str(value)` gives any value's text"),
        _ if wanted.contains(Types::COLOR | Types::STRING) => {
            error.hint("a color is written #rrggbb")
        }
        _ if wanted.contains(Types::VECTOR) => error.hint("a vector is written (x, y, z)"),
        _ => error,
    })
}

/// A builtin on arguments that are already checked.
fn apply<const N: usize>(symbol: &str, arguments: [Typed; N]) -> Typed {
    let types =
        builtins::get(symbol).result(arguments.first().map_or(Types::empty(), |it| it.types));
    Op::builtin(symbol, arguments.map(|it| it.op)).typed(types)
}
