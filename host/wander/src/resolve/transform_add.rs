//! Compiles `self.position += …`, and the same for rotation and scale, to one call. Most moving
//! entities do this on every tick.

use super::{Resolver, Typed};
use crate::builtins::{self, Form};
use crate::ir::Op;
use crate::syntax::{Expr, Operator, Term};
use crate::types::Types;

/// Whether the operation cannot move any entity, so that it may be evaluated before the transform
/// is read.
fn is_plain(op: &Op) -> bool {
    match op {
        Op::Bits(_) | Op::Constant(..) | Op::Local(_) | Op::Var(_) => true,
        Op::Operator(_, pair) => pair.iter().all(is_plain),
        Op::Builtin(builtin, parts) => {
            (builtin.form == Form::Name
                || ["vec", "do_negate", "do_member"].contains(&builtin.symbol.as_str()))
                && parts.iter().all(is_plain)
        }
        _ => false,
    }
}

fn is_own_member(op: &Op, name: u32) -> bool {
    let Op::Builtin(member, parts) = op else { return false };
    member.symbol == "do_member"
        && matches!(parts.as_slice(), [Op::Builtin(container, _), Op::Constant(key, _)] if container.symbol == "name_self" && *key == name)
}

impl Resolver<'_> {
    /// Returns the single call, or the value unchanged if the assignment has another form.
    pub(super) fn transform_add(&mut self, target: &Expr, value: Typed) -> Result<Op, Typed> {
        let Term::Member(name) = &target.kind else { return Err(value) };
        let part = ["position", "rotation", "scale"].into_iter().position(|it| it == name.text);
        let part = part.filter(|_| {
            target.parts[0].name() == Some("self") && value.types.contains(Types::VECTOR)
        });
        match (part.map(|it| (it as u32, self.text_index(&name.text))), value.op) {
            (Some((part, key)), Op::Operator(Operator::Add, pair))
                if is_own_member(&pair[0], key) && is_plain(&pair[1]) =>
            {
                let ([_, more], part) = (*pair, Op::number(part));
                Ok(match more {
                    Op::Builtin(builtin, lanes) if builtin.symbol == "vec" => {
                        let arguments = [part].into_iter().chain(lanes).collect();
                        Op::Builtin(builtins::get("do_nudge_by"), arguments)
                    }
                    more => Op::builtin("do_nudge", [part, more]),
                })
            }
            (_, op) => Err(op.typed(value.types)),
        }
    }
}
