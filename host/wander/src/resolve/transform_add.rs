//! Compiles `self.position += …`, and the same for rotation and scale, to one call. Most moving
//! entities do this on every tick.

use super::{Resolver, Typed};
use crate::builtins::Form;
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
