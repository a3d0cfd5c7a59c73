//! `while`, `repeat` and both kinds of `for`.

use std::collections::HashSet;

use playcrew_scene::Value;

use super::Resolver;
use super::changes::Effects;
use crate::builtins;
use crate::diagnostic::Checked;
use crate::ir::{Op, Step};
use crate::syntax::Operator::{Add, AtLeast, AtMost, Greater, Less};
use crate::syntax::{self, Action, Block, Expr, Name, Range, Term};
use crate::types::Types;

impl Resolver<'_> {
    /// Widens the types of the locals that a loop assigns, since the next iteration sees values
    /// that have not been typed yet.
    fn widen_for(&mut self, body: &Block) {
        let replaced = |action: &'_ Action| match action {
            Action::Assign { target, value } => {
                let is_update = matches!(value.kind, Term::Operator(it) if !it.compares())
                    && value.parts[0].name() == target.name();
                target.name().filter(|_| !is_update).map(String::from)
            }
            _ => None,
        };
        let replaced: HashSet<_> = syntax::walk(body).filter_map(replaced).collect();
        let open = self
            .body
            .visible()
            .iter_mut()
            .filter(|it| !it.is_annotated && replaced.contains(&it.name));
        open.for_each(|local| local.types = Types::ANY);
    }

    /// `bind` gives the loop's names their values for a round.
    fn loop_body(&mut self, body: &Block, bind: impl FnOnce(&mut Self) -> Vec<Step>) -> Vec<Step> {
        self.widen_for(body);
        self.body.loops += 1;
        let mut steps = bind(self);
        steps.extend(self.block(body));
        self.body.loops -= 1;
        steps
    }

    pub(super) fn repeat_while(&mut self, condition: &Expr, body: &Block) -> Vec<Step> {
        self.widen_for(body);
        vec![Step::Loop {
            condition: self.condition(condition),
            body: self.loop_body(body, |_| Vec::new()),
            advance: Vec::new(),
        }]
    }

    fn checked(&mut self, symbol: &str, expression: &Expr) -> Checked<Op> {
        self.builtin_call(builtins::get(symbol), std::slice::from_ref(expression), expression.span)
            .map(|it| it.op)
    }

    pub(super) fn count(
        &mut self,
        name: Option<&Name>,
        range: &Range,
        body: &Block,
    ) -> Checked<Vec<Step>> {
        let (mut steps, bound) =
            (Vec::new(), if name.is_some() { "do_for_bound" } else { "do_repeat" });
        let from = self.checked(bound, &range.from)?;
        let at = self.body.store_in_temporary(from, &mut steps);
        let to = self.checked(bound, &range.to)?;
        let end = self.body.store_in_temporary(to, &mut steps);
        let [up, down] = if range.inclusive { [AtMost, AtLeast] } else { [Less, Greater] };
        let before_end = |test| Op::operator(test, Op::Local(at), Op::Local(end));
        let (condition, stride) = match range.step.as_ref().map(|step| (step, self.fold(step))) {
            None => (before_end(up), Op::number(1)),
            Some((_, Ok(Value::Number(stride)))) if stride.abs() > 0.0 => {
                (before_end(if stride > 0.0 { up } else { down }), Op::number(stride))
            }
            Some((step, _)) => {
                let stride = self.checked("do_step", step)?;
                let stride = self.body.store_in_temporary(stride, &mut steps);
                let going = |sign, test| {
                    Op::And(Box::new([
                        Op::operator(sign, Op::Local(stride), Op::number(0)),
                        before_end(test),
                    ]))
                };
                (Op::Or(Box::new([going(Greater, up), going(Less, down)])), Op::Local(stride))
            }
        };
        let copy =
            |resolver: &mut Self| {
                Vec::from_iter(name.map(|it| {
                    Step::SetLocal(resolver.declare_local(it, Types::NUMBER), Op::Local(at))
                }))
            };
        steps.push(Step::Loop {
            condition,
            body: self.loop_body(body, copy),
            advance: advance(at, stride),
        });
        Ok(steps)
    }

    pub(super) fn each(
        &mut self,
        key: Option<&Name>,
        item: &Name,
        collection: &Expr,
        body: &Block,
    ) -> Checked<Vec<Step>> {
        self.check_distinct("loop variable", key.into_iter().chain([item]));
        let (effects, mut steps) = (Effects::of_block(body), Vec::new());
        let whole = self.value(collection)?.shared_if(self.may_be_mutated(collection, &effects));
        let types = whole.types;
        super::require(types, Types::SEQUENCE, collection.span, || "what a `for` walks".into())
            .map_err(|error| error.hint("to count, write a range: `for i in 0..n`"))?;
        let whole = self.body.store_in_temporary(whole.op, &mut steps);
        let mut store_in_temporary = |symbol| {
            self.body.store_in_temporary(Op::builtin(symbol, [Op::Local(whole)]), &mut steps)
        };
        let (items, keys) = (
            store_in_temporary(if key.is_some() { "do_for_items" } else { "do_for_elements" }),
            key.map(|_| store_in_temporary("do_for_keys")),
        );
        let length = Op::builtin("do_length", [Op::Local(items), self.text("length")]);
        let (length, at) = (
            self.body.store_in_temporary(length, &mut steps),
            self.body.store_in_temporary(Op::number(0), &mut steps),
        );
        let nth = |list| Op::builtin("do_index", [Op::Local(list), Op::Local(at)]);
        let bind = |resolver: &mut Self| {
            let are_texts =
                !types.intersects(if key.is_some() { Types::COLLECTION } else { Types::LIST });
            let local =
                resolver.declare_borrowed(item, if are_texts { Types::STRING } else { Types::ANY });
            let is_changed = effects.changed.contains(item.text.as_str());
            let mut steps = vec![Step::SetLocal(
                local,
                if is_changed { nth(items).shared() } else { nth(items) },
            )];
            if let Some((name, keys)) = key.zip(keys) {
                let local = resolver.declare_local(
                    name,
                    types.gives(Types::MAP, Types::STRING)
                        | types.gives(Types::LIST | Types::STRING, Types::NUMBER),
                );
                let set = |value| vec![Step::SetLocal(local, value)];
                steps.push(Step::Choose(vec![
                    (Op::Local(keys).same(Op::NONE), set(Op::Local(at))),
                    (Op::TRUE, set(nth(keys))),
                ]));
            }
            steps
        };
        let condition = Op::operator(Less, Op::Local(at), Op::Local(length));
        steps.push(Step::Loop {
            condition,
            body: self.loop_body(body, bind),
            advance: advance(at, Op::number(1)),
        });
        Ok(steps)
    }
}

fn advance(counter: u32, stride: Op) -> Vec<Step> {
    vec![Step::SetLocal(counter, Op::operator(Add, Op::Local(counter), stride))]
}
