//! `self.position += …` and its like, which most moving things do on every tick, as one call.

use super::{Resolver, Typed};
use crate::builtins::Form;
use crate::ir::Op;
use crate::syntax::{Expr, Operator, Term};
use crate::types::Types;

/// It can move nothing, so it does not matter whether it is worked out before the part is read.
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
        && matches!(parts.as_slice(), [Op::Builtin(holder, _), Op::Constant(key, _)] if holder.symbol == "name_self" && *key == name)
}

impl Resolver<'_> {
    /// Gives the value back unless it is such a sum.
    pub(super) fn nudge(&mut self, target: &Expr, value: Typed) -> Result<Op, Typed> {
        let Term::Member(name) = &target.kind else { return Err(value) };
        let is_a_part = ["position", "rotation", "scale"].contains(&name.text.as_str())
            && target.parts[0].name() == Some("self")
            && value.types.contains(Types::VECTOR);
        match (is_a_part.then(|| self.text(&name.text)), value.op) {
            (Some(key @ Op::Constant(index, _)), Op::Operator(Operator::Add, pair))
                if is_own_member(&pair[0], index) && is_plain(&pair[1]) =>
            {
                let [_, more] = *pair;
                Ok(Op::builtin("do_nudge", [key, more]))
            }
            (_, op) => Err(op.typed(value.types)),
        }
    }
}
