//! Proves what each local, parameter and result can hold, so that `emit` can leave checks out.
//!
//! Annotations are not trusted, since nothing checks them at run time. Functions are not values,
//! so every call of one is known. Sets of types only grow, until a round changes none.

use crate::ir::{Op, Program, Step, bits_type};
use crate::types::Types;

/// A type that flows backward through the source needs one round for each step. After this many
/// rounds, all types become `any`.
const MAX_ROUNDS: usize = 24;

struct Inference {
    /// For each function, its locals and then its result.
    known: Vec<Vec<Types>>,
    function: usize,
    has_changed: bool,
}

pub fn infer(program: &mut Program) {
    let known =
        program.functions.iter().map(|it| vec![Types::empty(); it.locals.len() + 1]).collect();
    let mut inference = Inference { known, function: 0, has_changed: true };
    for _ in 0..MAX_ROUNDS {
        if !std::mem::take(&mut inference.has_changed) {
            break;
        }
        for (index, function) in program.functions.iter().enumerate() {
            inference.function = index;
            if inference.steps(&function.body) {
                inference.widen(index, function.locals.len(), Types::NONE);
            }
        }
    }
    for (function, known) in program.functions.iter_mut().zip(&inference.known) {
        let all = function.locals.iter_mut().map(|it| &mut it.types).chain([&mut function.result]);
        all.zip(known).for_each(|(types, known)| {
            *types = if inference.has_changed { Types::ANY } else { *known }
        });
    }
}

impl Inference {
    fn widen(&mut self, function: usize, index: usize, types: Types) {
        let known = &mut self.known[function][index];
        self.has_changed |= !known.contains(types);
        *known |= types;
    }

    /// Infers the steps' types, and returns whether their end can be reached.
    fn steps(&mut self, steps: &[Step]) -> bool {
        steps.iter().filter(|step| !self.step(step)).count() == 0
    }

    fn step(&mut self, step: &Step) -> bool {
        match step {
            Step::At(_) | Step::Break | Step::Continue | Step::Suspend(_) => {}
            Step::SetVar(_, value) | Step::Discard(value) => _ = self.op(value),
            Step::SetLocal(local, value) => {
                let types = self.op(value);
                self.widen(self.function, *local as usize, types);
            }
            Step::Return(value) => {
                let types = self.op(value);
                self.widen(self.function, self.known[self.function].len() - 1, types);
                return false;
            }
            Step::Choose(branches) => {
                let may_skip =
                    !matches!(branches.last(), Some((Op::Bits(wander_abi::bits::TRUE), _)));
                return branches.iter().fold(may_skip, |goes_on, (condition, block)| {
                    self.op(condition);
                    self.steps(block) || goes_on
                });
            }
            Step::Loop { condition, body, advance } => {
                self.op(condition);
                self.steps(body);
                self.steps(advance);
            }
        }
        true
    }

    /// Infers all the operands, and returns the types of the first.
    fn all(&mut self, ops: &[Op]) -> Types {
        ops.iter().fold(None, |first, op| first.or(Some(self.op(op)))).unwrap_or_default()
    }

    fn op(&mut self, op: &Op) -> Types {
        match op {
            Op::Bits(bits) => bits_type(*bits),
            Op::Constant(_, types) => *types,
            Op::Local(local) => self.known[self.function][*local as usize],
            Op::Var(_) => Types::ANY,
            Op::Share(inner) => self.op(inner),
            Op::Not(inner) => (self.op(inner), Types::BOOL).1,
            Op::And(pair) | Op::Or(pair) | Op::Same(pair) => (self.all(&**pair), Types::BOOL).1,
            Op::Operator(operator, pair) => self.op(&pair[0]).operate(*operator, self.op(&pair[1])),
            Op::Builtin(builtin, arguments) => builtin.result(self.all(arguments)),
            Op::Fold(_, parts) => self.all(parts),
            Op::Call(function, arguments) => {
                for (index, argument) in arguments.iter().enumerate() {
                    let types = self.op(argument);
                    self.widen(*function as usize, index, types);
                }
                self.known[*function as usize].last().copied().unwrap_or_default()
            }
            Op::After(steps, result) => (self.steps(steps), self.op(result)).1,
        }
    }
}
