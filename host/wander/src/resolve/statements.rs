//! Statements, with loops, timers and waits spelled out.

use wander_abi::Builtin::{self, Add, AtLeast, AtMost, Equal, Greater, In, Less};

use super::{Inside, Resolver};
use crate::diagnostic::Checked;
use crate::ir::{Op, Step};
use crate::lexer::Span;
use crate::syntax::{Action, Block, Expr, Name, Range, Statement, Term};

impl Resolver<'_> {
    pub(super) fn block(&mut self, block: &Block) -> Vec<Step> {
        self.scoped(|resolver| resolver.statements(block))
    }

    fn scoped<T>(&mut self, inside: impl FnOnce(&mut Self) -> T) -> T {
        let slots = self.body.slots_in_use;
        self.body.blocks.push(Vec::new());
        let outcome = inside(self);
        self.body.blocks.pop();
        self.body.slots_in_use = slots;
        outcome
    }

    pub(super) fn statements(&mut self, block: &Block) -> Vec<Step> {
        let mut steps = Vec::new();
        for statement in block {
            if self.has_given_up() || self.body.most_slots > super::MAX_LOCALS {
                break;
            }
            let resolved = match &statement.kind {
                Action::Let { name, value, constant } => self.declare_local(name, value, *constant),
                _ => self.scoped(|resolver| resolver.statement(statement)),
            };
            steps.push(Step::Line(statement.span.line));
            steps.extend(self.report(resolved).unwrap_or_default());
        }
        steps
    }

    fn declare_local(&mut self, name: &Name, value: &Expr, constant: bool) -> Checked<Vec<Step>> {
        let value = self.scoped(|resolver| resolver.kept(value));
        let in_block =
            self.body.blocks.last().into_iter().flatten().find(|local| local.name == name.text);
        let slot = match in_block.map(|local| (local.slot, local.constant)) {
            Some((_, true)) => {
                return Err(name.span.error("const_assign", format!("`{}` is a const", name.text)));
            }
            Some((slot, false)) => slot,
            None => self.body.declare(&name.text, constant),
        };
        Ok(vec![Step::SetLocal(slot, value?)])
    }

    fn statement(&mut self, Statement { kind, span }: &Statement) -> Checked<Vec<Step>> {
        self.check_placement(kind, *span)?;
        Ok(match kind {
            Action::Let { .. } => unreachable!("a `let` belongs to its block"),
            Action::Assign { target, value } => self.assign(target, value)?,
            Action::Call(call) => vec![Step::Discard(self.value(call)?)],
            Action::Command(builtin, parts) => {
                vec![Step::Discard(Op::Builtin(*builtin, self.operands(parts)?))]
            }
            Action::If { branches, otherwise } => {
                let mut choices = Vec::new();
                for (condition, block) in branches {
                    let test = self.scoped(|resolver| resolver.value(condition));
                    let test = self.report(test).unwrap_or(Op::NONE);
                    choices.push((
                        Op::After(vec![Step::Line(condition.span.line)], Box::new(test)),
                        self.block(block),
                    ));
                }
                choices.push((Op::TRUE, self.block(otherwise)));
                vec![Step::Choose(choices)]
            }
            Action::While(condition, body) => {
                vec![Step::Loop {
                    condition: self.value(condition)?,
                    body: self.loop_body(Vec::new(), body),
                    advance: Vec::new(),
                }]
            }
            Action::Count { name, range, body } => self.count(name.as_ref(), range, body)?,
            Action::Each { key, item, collection, body } => {
                self.each(key.as_ref(), item, collection, body)?
            }
            Action::Timer(timer, interval, body) => {
                let due = Op::builtin(
                    *timer,
                    [self.value(interval)?, Op::number(self.program.manifest.timers)],
                );
                self.program.manifest.timers += 1;
                vec![Step::Choose(vec![(due, self.block(body))])]
            }
            Action::Wait(unit, amount) => wait(*unit, self.value(amount)?),
            Action::WaitUntil(condition) => {
                let body = wait(Builtin::WaitFrames, Op::number(1));
                vec![Step::Loop {
                    condition: self.value(condition)?.not(),
                    body,
                    advance: Vec::new(),
                }]
            }
            Action::Break => vec![Step::Break],
            Action::Continue => vec![Step::Continue],
            Action::Return(None) => vec![Step::Return(Op::NONE)],
            Action::Return(Some(value)) => vec![Step::Return(self.kept(value)?)],
            Action::GoTo(name) => {
                vec![Step::Discard(Op::builtin(Builtin::GoTo, [self.state(name)?]))]
            }
            Action::Expect(condition, message) => {
                self.expect(condition, message.as_deref(), span.line)?
            }
        })
    }

    fn check_placement(&self, action: &Action, span: Span) -> Checked<()> {
        use Builtin::{Click, Hold, Press, Release};
        let (code, message) = match (action, self.body.inside) {
            (Action::Break | Action::Continue, _) if self.body.loops == 0 => {
                ("outside_loop", "this belongs in a loop")
            }
            (Action::Wait(..) | Action::WaitUntil(_), Inside::Function) => {
                ("wait_outside_handler", "only a handler or a test can wait")
            }
            (Action::Timer(..), Inside::Function | Inside::Test) => {
                ("timer_outside_handler", "`every` and `after` belong in a handler")
            }
            (Action::Return(Some(_)), Inside::Handler | Inside::Test) => {
                ("return_value_in_handler", "only a `fn` returns a value")
            }
            (Action::GoTo(_), Inside::Test) => ("goto_in_test", "a test cannot change the state"),
            (Action::GoTo(_), _) if self.behavior().is_none() => {
                ("goto_outside_behavior", "`go to` belongs inside a behavior")
            }
            (
                Action::Expect(..) | Action::Command(Press | Hold | Release | Click, _),
                Inside::Handler | Inside::Function,
            ) => ("test_only", "this belongs in a `test`"),
            _ => return Ok(()),
        };
        Err(span.error(code, message))
    }

    fn state(&self, name: &Name) -> Checked<Op> {
        let states = self.behavior().into_iter().flat_map(|behavior| &behavior.states);
        let index = states.clone().position(|state| *state == name.text).ok_or_else(|| {
            name.span
                .error("unknown_state", format!("there is no state `{}`", name.text))
                .nearest(&name.text, states)
        })?;
        Ok(Op::number(index as u32))
    }

    fn loop_body(&mut self, mut steps: Vec<Step>, body: &Block) -> Vec<Step> {
        self.body.loops += 1;
        steps.extend(self.block(body));
        self.body.loops -= 1;
        steps
    }

    fn count(&mut self, name: Option<&Name>, range: &Range, body: &Block) -> Checked<Vec<Step>> {
        let [at, end] = [self.body.slot(), self.body.slot()];
        let mut steps = vec![
            Step::SetLocal(at, Op::builtin(Builtin::Bound, [self.value(&range.from)?])),
            Step::SetLocal(end, Op::builtin(Builtin::Bound, [self.value(&range.to)?])),
        ];
        let [up, down] = if range.inclusive { [AtMost, AtLeast] } else { [Less, Greater] };
        let before_end = |test| Op::builtin(test, [Op::Local(at), Op::Local(end)]);
        let (condition, stride) = match &range.step {
            None => (before_end(up), Op::number(1)),
            Some(step) => {
                let stride = self.body.slot();
                steps.push(Step::SetLocal(
                    stride,
                    Op::builtin(Builtin::Stride, [self.value(step)?]),
                ));
                let going = |sign, test| {
                    Op::And(Box::new([
                        Op::builtin(sign, [Op::Local(stride), Op::number(0)]),
                        before_end(test),
                    ]))
                };
                (Op::Or(Box::new([going(Greater, up), going(Less, down)])), Op::Local(stride))
            }
        };
        let copy =
            name.map(|name| Step::SetLocal(self.body.declare(&name.text, false), Op::Local(at)));
        let body = self.loop_body(copy.into_iter().collect(), body);
        steps.push(Step::Loop { condition, body, advance: advance(at, stride) });
        Ok(steps)
    }

    fn each(
        &mut self,
        key: Option<&Name>,
        item: &Name,
        collection: &Expr,
        body: &Block,
    ) -> Checked<Vec<Step>> {
        let [all, size, at] = [self.body.slot(), self.body.slot(), self.body.slot()];
        let mut steps = vec![
            Step::SetLocal(all, Op::Share(Box::new(self.value(collection)?))),
            Step::SetLocal(size, Op::builtin(Builtin::Size, [Op::Local(all)])),
            Step::SetLocal(at, Op::number(0)),
        ];
        let names = match key {
            Some(key) => vec![(key, Builtin::KeyAt), (item, Builtin::ItemAt)],
            None => vec![(item, Builtin::ElementAt)],
        };
        let bind = |(name, read): (&Name, _)| {
            Step::SetLocal(
                self.body.declare(&name.text, false),
                Op::builtin(read, [Op::Local(all), Op::Local(at)]),
            )
        };
        let bindings = names.into_iter().map(bind).collect();
        let condition = Op::builtin(Less, [Op::Local(at), Op::Local(size)]);
        steps.push(Step::Loop {
            condition,
            body: self.loop_body(bindings, body),
            advance: advance(at, Op::number(1)),
        });
        Ok(steps)
    }

    /// A comparison's two sides are kept, to be shown if it fails.
    fn expect(&mut self, condition: &Expr, message: Option<&str>, line: u32) -> Checked<Vec<Step>> {
        let written =
            format!("expected {}", &self.source[condition.span.start..condition.span.end]);
        let (mut steps, mut details) =
            (Vec::new(), vec![Op::number(line), self.text(message.unwrap_or(&written))]);
        let holds = match condition.kind {
            Term::Operation(test @ (Less | AtMost | Greater | AtLeast | Equal | In)) => {
                let sides = [self.body.slot(), self.body.slot()];
                steps.extend(
                    sides
                        .into_iter()
                        .zip(self.all_kept(&condition.parts)?)
                        .map(|(slot, it)| Step::SetLocal(slot, it)),
                );
                details.extend(sides.map(Op::Local));
                Op::builtin(test, sides.map(Op::Local))
            }
            _ => self.value(condition)?,
        };
        steps.push(Step::Choose(vec![(
            holds.not(),
            vec![Step::Discard(Op::Builtin(Builtin::Unmet, details))],
        )]));
        Ok(steps)
    }
}

fn wait(unit: Builtin, amount: Op) -> Vec<Step> {
    vec![Step::Discard(Op::builtin(unit, [amount])), Step::Suspend]
}

fn advance(counter: u32, stride: Op) -> Vec<Step> {
    vec![Step::SetLocal(counter, Op::builtin(Add, [Op::Local(counter), stride]))]
}
