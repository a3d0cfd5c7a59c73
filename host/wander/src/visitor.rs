//! A walk over every step and operation of a function, in the order that they are written.

use crate::ir::{Op, Step};

/// An override calls [`walk_step`] or [`walk_op`] to go on into the parts.
pub trait Visitor: Sized {
    fn step(&mut self, step: &Step) {
        walk_step(self, step);
    }

    fn op(&mut self, op: &Op) {
        walk_op(self, op);
    }

    fn steps(&mut self, steps: &[Step]) {
        steps.iter().for_each(|it| self.step(it));
    }
}

pub fn walk_step(visitor: &mut impl Visitor, step: &Step) {
    match step {
        Step::At(_) | Step::Break | Step::Continue | Step::Suspend(_) => {}
        Step::SetLocal(_, op) | Step::SetVar(_, op) | Step::Discard(op) | Step::Return(op) => {
            visitor.op(op)
        }
        Step::Choose(branches) => {
            for (condition, block) in branches {
                visitor.op(condition);
                visitor.steps(block);
            }
        }
        Step::Loop { condition, body, advance } => {
            visitor.op(condition);
            visitor.steps(body);
            visitor.steps(advance);
        }
    }
}

pub fn walk_op(visitor: &mut impl Visitor, op: &Op) {
    let parts: &[Op] = match op {
        Op::Bits(_) | Op::Constant(..) | Op::Local(_) | Op::Var(_) => &[],
        Op::Not(inner) | Op::Share(inner) => std::slice::from_ref(inner),
        Op::And(pair) | Op::Or(pair) | Op::Same(pair) | Op::Operator(_, pair) => &**pair,
        Op::Builtin(_, parts) | Op::Call(_, parts) | Op::Fold(_, parts) => parts,
        Op::After(steps, result) => {
            visitor.steps(steps);
            std::slice::from_ref(result)
        }
    };
    parts.iter().for_each(|it| visitor.op(it));
}
