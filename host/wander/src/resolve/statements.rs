//! Statements, with timers and waits spelled out.

use super::body::BodyKind;
use super::expressions::operate;
use super::{Resolver, require};
use crate::builtins;
use crate::diagnostic::Checked;
use crate::ir::{Op, Step};
use crate::span::Span;
use crate::syntax::{Action, Binding, Block, Expr, Name, Statement, Term};
use crate::types::Types;

impl Resolver<'_> {
    pub(super) fn block(&mut self, block: &Block) -> Vec<Step> {
        self.scoped(|resolver| resolver.statements(block))
    }

    pub(super) fn statements(&mut self, block: &Block) -> Vec<Step> {
        let leaves = |it: &Statement| {
            matches!(
                it.kind,
                Action::Break
                    | Action::Continue
                    | Action::Stop
                    | Action::Return(_)
                    | Action::GoTo(_)
            )
        };
        if let Some(pair) = block.windows(2).find(|pair| leaves(&pair[0])) {
            let warning = pair[1].span.warning("unreachable_code", "this never runs");
            self.add_diagnostic(
                *warning.hint(format!("the block is left on line {}", pair[0].span.line)),
            );
        }
        let mut steps = Vec::new();
        for statement in block {
            if self.has_too_many_errors() || self.body.check_size(statement.span).is_err() {
                break;
            }
            self.body.operations += 1;
            let resolved = match &statement.kind {
                Action::Let { binding, value, constant } => self.bind(binding, value, *constant),
                _ => self.scoped(|resolver| resolver.statement(statement)),
            };
            steps.push(Step::At(self.place(statement.span)));
            steps.extend(self.report(resolved).unwrap_or_default());
        }
        steps
    }

    fn bind(
        &mut self,
        Binding { name, annotation }: &Binding,
        value: &Expr,
        is_const: bool,
    ) -> Checked<Vec<Step>> {
        let annotated = self.annotated(annotation);
        let (span, value) = (value.span, self.scoped(|resolver| resolver.value_to_store(value)));
        let mut types = annotated.or(value.as_ref().ok().map(|it| it.types)).unwrap_or(Types::ANY);
        let earlier =
            self.body.local(&name.text).filter(|_| self.body.block_has(&name.text)).cloned();
        let index = match earlier {
            Some(local) if local.is_const => {
                return Err(name
                    .span
                    .error("const_assign", format!("`{}` is a const", name.text))
                    .hint("choose another name"));
            }
            Some(local) => {
                let warning = name.span.warning(
                    "redeclared",
                    format!("this block already has a `{}`, which this assigns", name.text),
                );
                self.add_diagnostic(*warning.hint("leave out the `let`"));
                types |= if annotated.is_some() { Types::empty() } else { local.types };
                local.index
            }
            None => self.declare_local(name, types),
        };
        if let Some(local) = self.body.local_mut(&name.text) {
            (local.types, local.is_annotated, local.is_const) =
                (types, annotated.is_some(), is_const);
        }
        let value = value?;
        require(value.types, types, span, || format!("`{}`", name.text))?;
        Ok(vec![Step::SetLocal(index, value.op)])
    }

    fn statement(&mut self, Statement { kind, span }: &Statement) -> Checked<Vec<Step>> {
        self.check_placement(kind, *span)?;
        let only = |op| vec![Step::Discard(op)];
        Ok(match kind {
            Action::Let { .. } => unreachable!("a `let` belongs to its block"),
            Action::Assign { target, value } => self.assign(target, value)?,
            Action::Call(call) => only(self.value(call)?.op),
            Action::Command(symbol, parts) => {
                only(self.builtin_call(builtins::get(symbol), parts, *span)?.op)
            }
            Action::If { branches, otherwise } => {
                let mut choices = Vec::from_iter(
                    branches
                        .iter()
                        .map(|(condition, block)| (self.condition(condition), self.block(block))),
                );
                if !otherwise.is_empty() {
                    choices.push((Op::TRUE, self.block(otherwise)));
                }
                vec![Step::Choose(choices)]
            }
            Action::While(condition, body) => self.repeat_while(condition, body),
            Action::Count { name, range, body } => self.count(name.as_ref(), range, body)?,
            Action::Each { key, item, collection, body } => {
                self.each(key.as_ref(), item, collection, body)?
            }
            Action::Timer(symbol, interval, body) => {
                let timer = Expr::literal(
                    playcrew_scene::Value::Number(self.program.manifest.timers.into()),
                    *span,
                );
                self.program.manifest.timers += 1;
                let due =
                    self.builtin_call(builtins::get(symbol), &[interval.clone(), timer], *span)?.op;
                vec![Step::Choose(vec![(due, self.block(body))])]
            }
            Action::Wait(symbol, amount) => {
                let delay = self
                    .builtin_call(builtins::get(symbol), std::slice::from_ref(amount), *span)?
                    .op;
                vec![Step::Discard(delay), Step::Suspend(self.body.slots_in_use)]
            }
            Action::WaitUntil(condition) => {
                self.forbid_in_frame(*span, "`wait`")?;
                let body = vec![
                    Step::Discard(Op::builtin("do_wait_frames", [Op::number(1)])),
                    Step::Suspend(self.body.slots_in_use),
                ];
                vec![Step::Loop {
                    condition: self.condition(condition).not(),
                    body,
                    advance: Vec::new(),
                }]
            }
            Action::Break => vec![Step::Break],
            Action::Continue => vec![Step::Continue],
            Action::Stop => only(Op::builtin("do_stop", [])),
            Action::Return(value) => {
                vec![Step::Return(value.as_ref().map_or(Ok(Op::NONE), |it| self.result(it))?)]
            }
            Action::GoTo(name) => {
                let jump = Step::Discard(Op::builtin("do_goto", [self.state(name)?]));
                self.forbid_in_frame(*span, "`go to`")?.into_iter().chain([jump]).collect()
            }
            Action::Log(value) => only(Op::builtin(
                "do_log",
                [self.value(value)?.op, Op::number(self.place(*span).0)],
            )),
            Action::Expect(condition, message) => {
                self.expect(condition, message.as_deref(), *span)?
            }
        })
    }

    /// Its error is reported here, so that the block after it is checked too.
    pub(super) fn condition(&mut self, condition: &Expr) -> Op {
        let test = self.scoped(|resolver| resolver.value(condition));
        let test = self.report(test).map_or(Op::NONE, |it| it.op);
        Op::After(vec![Step::At(self.place(condition.span))], Box::new(test))
    }

    fn result(&mut self, expression: &Expr) -> Checked<Op> {
        // A list that a local owns is moved rather than shared, since the local goes out of scope.
        let is_ours = expression
            .name()
            .and_then(|name| self.body.local(name))
            .is_some_and(|it| !it.is_borrowed);
        let value = if is_ours { self.value(expression) } else { self.value_to_store(expression) }?;
        if let BodyKind::Function(declared) = self.body.kind {
            require(value.types, declared, expression.span, || "this function's result".into())?;
        }
        Ok(value.op)
    }

    fn check_placement(&self, action: &Action, span: Span) -> Checked<()> {
        let is_input = matches!(
            action,
            Action::Command("do_press" | "do_hold" | "do_release" | "do_click", _)
        );
        let (code, message, hint) = match (action, self.body.kind) {
            (Action::Break | Action::Continue, _) if self.body.loops == 0 => (
                "outside_loop",
                "this belongs in a loop",
                "`return` leaves a handler or a function",
            ),
            (Action::Wait(..) | Action::WaitUntil(_), BodyKind::Function(_)) => (
                "wait_outside_handler",
                "only a handler or a test can wait",
                "wait in the handler that calls this",
            ),
            (Action::Timer(..), BodyKind::Function(_) | BodyKind::Test) => (
                "timer_outside_handler",
                "`every` and `after` belong in a handler",
                "move it to `on tick`",
            ),
            (Action::Return(Some(_)), BodyKind::Handler | BodyKind::Frame | BodyKind::Test) => (
                "return_value_in_handler",
                "only a `fn` returns a value",
                "write `return` alone on its line",
            ),
            (Action::GoTo(_), BodyKind::Test) => (
                "goto_in_test",
                "a test cannot change the state",
                "emit an event whose handler does",
            ),
            (Action::GoTo(_), _) if self.behavior.is_none() => (
                "goto_outside_behavior",
                "`go to` belongs inside a behavior",
                "move this `fn` into the behavior",
            ),
            (_, BodyKind::Test) => return Ok(()),
            _ if is_input || matches!(action, Action::Expect(..)) => {
                ("test_only", "this belongs in a `test`", "move it into `test \"name\" … end`")
            }
            _ => return Ok(()),
        };
        Err(span.error(code, message).hint(hint))
    }

    fn state(&self, Name { text, span }: &Name) -> Checked<Op> {
        let states = self.scopes().flat_map(|it| &it.states);
        match self.behavior.as_ref().and_then(|it| it.states.get_index_of(text.as_str())) {
            Some(index) => Ok(Op::number(index as u32)),
            None => Err(span
                .error("unknown_state", format!("there is no state `{text}`"))
                .hint(format!("add `state {text} … end`"))
                .nearest(text, states)),
        }
    }

    /// A comparison's two sides are kept, to be shown if it fails.
    fn expect(
        &mut self,
        condition: &Expr,
        message: Option<&str>,
        span: Span,
    ) -> Checked<Vec<Step>> {
        let written = format!(
            "expected {}",
            &self.current_unit().source[condition.span.start..condition.span.end]
        );
        let (mut steps, mut details) = (
            Vec::new(),
            vec![Op::number(self.place(span).0), self.text(message.unwrap_or(&written))],
        );
        let is_negated = matches!(condition.kind, Term::Not);
        let inner = if is_negated { &condition.parts[0] } else { condition };
        let holds = match inner.kind {
            Term::Operator(operator) if operator.compares() => {
                let mut side = |part| {
                    let value = self.value_to_store(part)?;
                    let local = self.body.store_in_temporary(value.op, &mut steps);
                    details.push(Op::Local(local));
                    Checked::Ok(Op::Local(local).typed(value.types))
                };
                operate(operator, side(&inner.parts[0])?, side(&inner.parts[1])?, inner.span)?
            }
            _ => self.value(inner)?,
        };
        details.insert(0, if is_negated { holds.op.not() } else { holds.op });
        steps.push(Step::Discard(Op::Builtin(builtins::get("do_expect"), details)));
        Ok(steps)
    }
}
