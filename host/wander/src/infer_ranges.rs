//! Proves which locals hold only whole numbers, so that `emit` can keep them as integers.
//!
//! Within a [`Range`], integers give the same results as floats do. A counter has one because each
//! `n += …` costs a step, and a run has only so many.

use crate::ir::{Function, Local, Op, Program, Step, has_a_loop, suspensions};
use crate::range::Range;
use crate::syntax::Operator;
use crate::types::Types;
use crate::visitor::{Visitor, walk_op, walk_step};

/// A range that still grows after this many rounds is given up.
const GROWING_ROUNDS: usize = 4;
/// After this many, all are.
const MAX_ROUNDS: usize = 24;

/// `None` unless the operation is proven to give a whole number. One that does has no effects, and
/// cannot fail.
pub fn range_of(op: &Op, locals: &[Local]) -> Option<Range> {
    match op {
        Op::Bits(bits) => {
            let whole = f64::from_bits(*bits) as i64;
            Range::around([whole.into()]).filter(|_| (whole as f64).to_bits() == *bits)
        }
        Op::Local(local) => locals[*local as usize].range,
        Op::Share(inner) => range_of(inner, locals),
        Op::Operator(operator, pair) => range_of(&pair[1], locals)
            .and_then(|it| range_of(&pair[0], locals)?.operate(*operator, it)),
        Op::Builtin(builtin, parts) => match (builtin.symbol.as_str(), &parts[..]) {
            ("do_for_bound" | "do_repeat", [it]) => range_of(it, locals),
            ("do_step", [it]) => range_of(it, locals).filter(|it| it.excludes_zero()),
            ("do_length", [Op::Local(it), _]) if locals[*it as usize].types == Types::LIST => {
                Some(Range::COUNT)
            }
            ("name_frame", _) => Some(Range::COUNT),
            _ => None,
        },
        _ => None,
    }
}

/// What one local is set to, and what is added to it. `None` is any value.
#[derive(Clone, Copy, PartialEq)]
struct Assignments {
    values: Option<Range>,
    increments: Option<Range>,
}

impl Assignments {
    const NONE: Self = Self { values: Some(Range::EMPTY), increments: Some(Range::ZERO) };
    const ANY: Self = Self { values: None, increments: None };

    fn value(range: Option<Range>) -> Self {
        Self { values: range, ..Self::NONE }
    }

    fn join(self, other: Self) -> Self {
        let join = |a: Option<Range>, b| Some(a?.join(b?));
        Self {
            values: join(self.values, other.values),
            increments: join(self.increments, other.increments),
        }
    }

    fn range(self) -> Option<Range> {
        let drift = self.increments?.combine(Range::STEPS, |a, b| a * b)?;
        self.values?.operate(Operator::Add, drift)
    }
}

struct Analysis {
    /// By function.
    locals: Vec<Vec<Local>>,
    assignments: Vec<Vec<Assignments>>,
    function: usize,
    may_grow: bool,
    has_changed: bool,
}

/// Types must have been inferred.
pub fn infer(program: &mut Program) {
    // Only a loop gains from integers, and a wait renews the steps.
    let first = |it: &Function| match has_a_loop(&it.body) && suspensions(&it.body) == 0 {
        true => Assignments::NONE,
        false => Assignments::ANY,
    };
    let locals = |it: &Function| {
        let range = first(it).range();
        it.locals.iter().map(|local| Local { range, ..*local }).collect()
    };
    let mut analysis = Analysis {
        locals: program.functions.iter().map(locals).collect(),
        assignments: program.functions.iter().map(|it| vec![first(it); it.locals.len()]).collect(),
        function: 0,
        may_grow: true,
        has_changed: false,
    };
    for round in 0..MAX_ROUNDS {
        analysis.may_grow = round < GROWING_ROUNDS;
        for (index, function) in program.functions.iter().enumerate() {
            analysis.function = index;
            analysis.steps(&function.body);
        }
        if !std::mem::take(&mut analysis.has_changed) {
            let all = program.functions.iter_mut().zip(analysis.locals);
            return all.for_each(|(function, locals)| function.locals = locals);
        }
    }
}

impl Analysis {
    fn range_of(&self, op: &Op) -> Option<Range> {
        range_of(op, &self.locals[self.function])
    }

    fn note(&mut self, function: usize, local: usize, more: Assignments) {
        let known = &mut self.assignments[function][local];
        if known.join(more) != *known {
            *known = if self.may_grow { known.join(more) } else { Assignments::ANY };
            (self.locals[function][local].range, self.has_changed) = (known.range(), true);
        }
    }

    fn assignment(&self, local: u32, value: &Op) -> Assignments {
        match value {
            Op::Operator(operator @ (Operator::Add | Operator::Subtract), pair) if matches!(pair[0], Op::Local(it) if it == local) =>
            {
                let increments =
                    self.range_of(&pair[1]).and_then(|it| Range::ZERO.operate(*operator, it));
                Assignments { increments, ..Assignments::NONE }
            }
            _ => Assignments::value(self.range_of(value)),
        }
    }
}

impl Visitor for Analysis {
    fn step(&mut self, step: &Step) {
        walk_step(self, step);
        if let Step::SetLocal(local, value) = step {
            self.note(self.function, *local as usize, self.assignment(*local, value));
        }
    }

    fn op(&mut self, op: &Op) {
        let Op::Call(function, arguments) = op else { return walk_op(self, op) };
        for (index, argument) in arguments.iter().enumerate() {
            self.op(argument);
            let value = Assignments::value(self.range_of(argument));
            self.note(*function as usize, index, value);
        }
    }
}
