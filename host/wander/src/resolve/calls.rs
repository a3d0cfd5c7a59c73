//! Calls of functions, builtins and methods.

use glam::Vec3;
use playcrew_scene::Value;

use super::body::BodyKind;
use super::{Resolver, Signature, Typed, require};
use crate::builtins::{self, Builtin, Form};
use crate::diagnostic::Checked;
use crate::ir::{Op, Step};
use crate::span::Span;
use crate::syntax::{Expr, Name, Term};
use crate::types::Types;

impl Resolver<'_> {
    pub(super) fn call(&mut self, name: &Name, arguments: &[Expr], span: Span) -> Checked<Typed> {
        let text = name.text.as_str();
        let own = self.scopes().find_map(|scope| scope.functions.get(text)).cloned();
        if let Some(function) = own {
            return self.own_call(&function, name, arguments);
        }
        let Some(builtin) = builtins::find(Form::Function, text) else {
            let error =
                name.span.error("unknown_function", format!("there is no function `{text}`"));
            let own = self.scopes().flat_map(|scope| scope.functions.keys()).copied();
            return Err(match text {
                "len" | "size" => error.hint("write `value.length`"),
                _ if builtins::find(Form::Method, text).is_some() => {
                    error.hint(format!("it is a method: write `value.{text}(…)`"))
                }
                _ => error.hint("declare it with `fn`").nearest(
                    text,
                    own.chain(builtins::names(Form::Function).map(|it| -> &str { it })),
                ),
            });
        };
        check_arity(builtin, name, arguments.len())?;
        self.program.spawns_computed_names |=
            text == "spawn" && !matches!(arguments[0].kind, Term::Literal(_));
        // These two only read when they are not given a new value.
        let writes = matches!((text, arguments.len()), ("game_var", 2) | ("time_scale", 1));
        if writes && self.body.kind == BodyKind::Frame {
            return Err(not_cosmetic(span, &format!("`{text}`")));
        }
        self.builtin_call(builtin, arguments, span)
    }

    fn own_call(
        &mut self,
        function: &Signature,
        name: &Name,
        arguments: &[Expr],
    ) -> Checked<Typed> {
        let declared = &function.declared.parameters;
        if arguments.len() != declared.len() {
            let names: Vec<_> = declared.iter().map(|it| it.name.text.as_str()).collect();
            let signature = format!("{}({})", name.text, names.join(", "));
            return Err(wrong_arity(
                name,
                declared.len(),
                Some(declared.len()),
                arguments.len(),
                &signature,
            ));
        }
        let mut values = Vec::new();
        for (index, argument) in arguments.iter().enumerate() {
            let parameter = &declared[index].name.text;
            let may_be_mutated = self.changes.changes_directly(&name.text, parameter)
                && argument.is_place()
                || self.may_change(argument, &arguments[index + 1..], Some(&name.text));
            let is_shared = may_be_mutated && self.body.moved_argument != Some(argument.span);
            let value = self.value(argument)?.shared_if(is_shared);
            require(value.types, function.parameters[index], argument.span, || {
                format!("`{parameter}` of `{}`", name.text)
            })?;
            values.push(value.op);
        }
        Ok(Op::Call(function.index, values).typed(function.result))
    }

    /// Checks the arguments from the parameter `first` on.
    pub(super) fn arguments(
        &mut self,
        builtin: &Builtin,
        first: usize,
        arguments: &[Expr],
    ) -> Checked<Vec<Typed>> {
        let mut values = Vec::new();
        for (index, argument) in arguments.iter().enumerate() {
            let value = if builtin.changes_receiver {
                self.value_to_store(argument)
            } else {
                self.value_before(argument, &arguments[index + 1..])
            }?;
            let parameter = &builtin.parameters[(first + index).min(builtin.parameters.len() - 1)];
            let wanted = match builtin.symbol.as_str() {
                "min" | "max" if arguments.len() == 1 => Types::LIST,
                "min" | "max" => Types::NUMBER,
                "lerp" if index == 1 => {
                    lerp_target_types(values.first().map_or(Types::ANY, |it: &Typed| it.types))
                }
                _ => parameter.types,
            };
            let checked = require(value.types, wanted, argument.span, || {
                format!("`{}` of `{}`", parameter.name, builtin.name())
            });
            checked.map_err(|error| match error.hint {
                None if builtin.form != Form::Syntax => error.hint(usage(builtin)),
                _ => error,
            })?;
            values.push(value);
        }
        Ok(values)
    }

    pub(super) fn builtin_call(
        &mut self,
        builtin: &'static Builtin,
        arguments: &[Expr],
        span: Span,
    ) -> Checked<Typed> {
        let guard = if builtin.is_cosmetic {
            None
        } else {
            self.forbid_in_frame(span, &format!("`{}`", builtin.name()))?
        };
        let values = self.arguments(builtin, 0, arguments)?;
        let types = builtin.result(values.first().map_or(Types::empty(), |it| it.types));
        let mut values: Vec<_> = values.into_iter().map(|it| it.op).collect();
        let call = if builtin.is_unsupported {
            self.absent(builtin, values, span)?
        } else if values.len() > builtin.parameters.len() {
            let rest = values.split_off(builtin.parameters.len());
            Op::Fold(builtin, [Op::Builtin(builtin, values)].into_iter().chain(rest).collect())
        } else {
            Op::Builtin(builtin, values)
        };
        Ok(match guard {
            Some(guard) => Op::After(vec![guard], Box::new(call)),
            None => call,
        }
        .typed(types))
    }

    fn absent(&mut self, builtin: &Builtin, arguments: Vec<Op>, span: Span) -> Checked<Op> {
        let (mut steps, mut arguments) = (Vec::new(), arguments.into_iter());
        let neutral = match builtin.result(Types::empty()) {
            Types::BOOL => Value::Bool(false),
            Types::NUMBER => Value::Number(0.0),
            Types::STRING => Value::Text(String::new()),
            Types::VECTOR => Value::Vector(Vec3::ZERO),
            Types::LIST => Value::List(Vec::new()),
            Types::MAP => Value::map([]),
            _ => Value::None,
        };
        let result = match builtin.name() {
            // With no translations, a key is its own text.
            "tr" => Op::Local(self.body.store_in_temporary(
                Op::builtin("str", [arguments.next().unwrap_or(Op::NONE)]),
                &mut steps,
            )),
            _ => self.literal(&neutral, span)?.op,
        };
        let warning =
            Op::builtin("do_absent", [self.text(builtin.name()), Op::number(self.place(span).0)]);
        steps.extend(arguments.chain([warning]).map(Step::Discard));
        Ok(Op::After(steps, Box::new(result)))
    }

    pub(super) fn method(&mut self, name: &Name, parts: &[Expr], span: Span) -> Checked<Typed> {
        let (receiver, arguments, text) = (&parts[0], &parts[1..], name.text.as_str());
        if let Some(module) = self.module(receiver) {
            let error = || {
                name.span.error("unknown_function", format!("the module has no function `{text}`"))
            };
            let function = module
                .functions
                .get(text)
                .ok_or_else(|| error().nearest(text, module.functions.keys()))?
                .clone();
            return self.own_call(&function, name, arguments);
        }
        let found = builtins::find(Form::Method, text);
        let is_stored = found.is_some_and(|it| it.changes_receiver) && self.is_stored(receiver);
        let value = match found {
            _ if is_stored => self.read_to_change(receiver, arguments)?,
            Some(method) if method.changes_receiver => self.value_to_store(receiver)?,
            _ => self.value_before(receiver, arguments)?,
        };
        let Some(method) = found.filter(|it| it.parameters[0].types.intersects(value.types)) else {
            return Err(unknown_method(name, value.types));
        };
        check_arity(method, name, parts.len())?;
        let types = method.result(value.types);
        let arguments = self.arguments(method, 1, arguments)?.into_iter().map(|it| it.op);
        if !method.changes_receiver {
            return Ok(
                Op::Builtin(method, [value.op].into_iter().chain(arguments).collect()).typed(types)
            );
        }
        // An argument can be the receiver itself, so copy a shared receiver only after evaluating
        // the arguments.
        let mut steps = Vec::new();
        let container = self.body.store_in_temporary(value.op, &mut steps);
        let held: Vec<_> =
            arguments.map(|it| Op::Local(self.body.store_in_temporary(it, &mut steps))).collect();
        let guard = if is_stored { self.guard_write(receiver, span)? } else { None };
        steps.extend(
            guard
                .into_iter()
                .chain([Step::SetLocal(container, Op::builtin("do_own", [Op::Local(container)]))]),
        );
        let result = self.body.store_in_temporary(
            Op::Builtin(method, [Op::Local(container)].into_iter().chain(held).collect()),
            &mut steps,
        );
        if is_stored {
            steps.extend(self.without_diagnostics(|resolver| {
                resolver.store(receiver, Op::Local(container).typed(Types::ANY), false)
            })?);
        }
        Ok(Op::After(steps, Box::new(Op::Local(result))).typed(types))
    }

    /// Refuses an operation inside `on frame`. Inside a `fn` this needs a check at run time, which
    /// is returned.
    pub(super) fn forbid_in_frame(&self, span: Span, what: &str) -> Checked<Option<Step>> {
        match self.body.kind {
            BodyKind::Frame => Err(not_cosmetic(span, what)),
            BodyKind::Function(_) if self.has_frame_handler => {
                Ok(Some(Step::Discard(Op::builtin("do_not_in_frame", []))))
            }
            _ => Ok(None),
        }
    }
}

fn not_cosmetic(span: Span, what: &str) -> Box<crate::Diagnostic> {
    let error = span.error(
        "frame_not_cosmetic",
        format!("`on frame` may change only how things look, so {what} cannot be used in it"),
    );
    error.hint("move it to `on tick`")
}

fn lerp_target_types(first: Types) -> Types {
    first.gives(Types::SCALAR, Types::NUMBER)
        | first.gives(Types::POINT, Types::POINT)
        | first & Types::COLOR
}

fn unknown_method(Name { text, span }: &Name, receiver: Types) -> Box<crate::Diagnostic> {
    let whose = if receiver == Types::ANY { "there is".into() } else { format!("{receiver} has") };
    let error = span.error("unknown_method", format!("{whose} no method `{text}`"));
    let methods = builtins::all()
        .filter(|it| it.form == Form::Method && it.parameters[0].types.intersects(receiver));
    let methods: Vec<_> = methods.map(Builtin::name).collect();
    match text.as_str() {
        "append" | "add" if receiver.contains(Types::LIST) => error.hint("did you mean `push`?"),
        "destroy" => error.hint("write `destroy self`"),
        "length" | "len" | "size" => error.hint("write `.length`, with no brackets"),
        _ if let Some(function) = builtins::find(Form::Function, text)
            .filter(|it| !it.is_unsupported && builtins::find(Form::Method, text).is_none()) =>
        {
            error.hint(format!("it is a function: {}", function.signature))
        }
        _ if methods.is_empty() => error.hint("only strings, lists and maps have methods"),
        _ => error.hint(format!("there are {}", methods.join(", "))).nearest(text, methods),
    }
}

fn usage(builtin: &Builtin) -> String {
    match builtin.signature.split_once("self: ") {
        Some((name, rest)) => format!(
            "it is .{name}{}",
            rest[rest.find([',', ')']).unwrap_or(0)..].trim_start_matches(", ")
        ),
        None => format!("it is {}", builtin.signature),
    }
}

/// `given` counts a method's receiver.
fn check_arity(builtin: &Builtin, name: &Name, given: usize) -> Checked<()> {
    let (receiver, most) = (
        usize::from(builtin.form == Form::Method),
        (!builtin.is_variadic).then_some(builtin.parameters.len()),
    );
    if given >= builtin.required && most.is_none_or(|most| given <= most) {
        return Ok(());
    }
    Err(wrong_arity(
        name,
        builtin.required - receiver,
        most.map(|it| it - receiver),
        given - receiver,
        "",
    )
    .hint(usage(builtin)))
}

fn wrong_arity(
    name: &Name,
    least: usize,
    most: Option<usize>,
    given: usize,
    signature: &str,
) -> Box<crate::Diagnostic> {
    let takes = match most {
        None => format!("{least} or more arguments"),
        Some(1) if least == 1 => "1 argument".into(),
        Some(most) if most == least => format!("{least} arguments"),
        Some(most) => format!("{least} to {most} arguments"),
    };
    name.span
        .error("wrong_arity", format!("`{}` takes {takes}, not {given}", name.text))
        .hint(format!("it is {signature}"))
}
