//! A checked script: every name is a number, and every loop, wait and path is spelled out.

use playcrew_scene::Value;
use serde::Serialize;
use wander_abi::{Constant, Manifest, Place, bits};

use crate::builtins::{self, Builtin};
use crate::range::Range;
use crate::syntax::Operator;
use crate::types::Types;

#[derive(Debug, Default)]
pub struct Program {
    pub params: Vec<Param>,
    pub outline: Vec<Outline>,
    /// Whether it spawns something whose name is not known until it runs.
    pub spawns_computed_names: bool,
    pub(crate) manifest: Manifest,
    pub(crate) functions: Vec<Function>,
}

impl Program {
    /// Identifies the program to the runtime. Equal sources have equal keys.
    pub fn key(&self) -> &str {
        &self.manifest.key
    }

    /// Every string that is written in it.
    pub fn texts(&self) -> impl Iterator<Item = &str> {
        self.manifest
            .constants
            .iter()
            .filter_map(|it| if let Constant::Text(text) = it { Some(text.as_str()) } else { None })
    }

    pub fn tests(&self) -> impl Iterator<Item = &str> {
        self.manifest.tests.iter().map(|test| test.name.as_str())
    }
}

/// A var that the script's author offers for tuning.
#[derive(Clone, Debug, PartialEq)]
pub struct Param {
    pub name: String,
    pub default: Value,
    pub range: Option<(f64, f64)>,
    pub description: String,
}

/// What one behavior declares.
#[derive(Debug, Serialize)]
pub struct Outline {
    pub name: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub intent: Option<String>,
    pub vars: Vec<String>,
    pub handlers: Vec<String>,
    pub states: Vec<String>,
    pub functions: Vec<String>,
    pub tests: Vec<String>,
}

#[derive(Clone, Copy, Debug)]
pub struct Local {
    /// The WebAssembly local that stores it. Locals whose scopes do not overlap share a slot.
    pub slot: u32,
    /// What it is proven to hold. Annotations play no part in this.
    pub types: Types,
    /// Present if it is proven to hold only whole numbers.
    pub range: Option<Range>,
}

#[derive(Debug, Default)]
pub struct Function {
    pub name: String,
    /// How many of the first locals are parameters. `None` for what the runtime starts: a
    /// handler, an initializer or a test.
    pub parameters: Option<u32>,
    pub runs_every_tick: bool,
    pub locals: Vec<Local>,
    pub result: Types,
    pub place: Place,
    pub body: Vec<Step>,
}

#[derive(Debug)]
pub enum Step {
    /// Errors from here on are at this place.
    At(Place),
    SetLocal(u32, Op),
    SetVar(u32, Op),
    Discard(Op),
    /// Runs the first block whose condition holds.
    Choose(Vec<(Op, Vec<Step>)>),
    Loop {
        condition: Op,
        body: Vec<Step>,
        advance: Vec<Step>,
    },
    Break,
    Continue,
    Return(Op),
    /// Saves this many slots in the runtime and ends the run, which later resumes here.
    Suspend(u32),
}

#[derive(Debug)]
pub enum Op {
    /// A number, a bool or none.
    Bits(u64),
    Constant(u32, Types),
    Local(u32),
    Var(u32),
    Not(Box<Op>),
    And(Box<[Op; 2]>),
    Or(Box<[Op; 2]>),
    /// Whether the two have the same bits.
    Same(Box<[Op; 2]>),
    Operator(Operator, Box<[Op; 2]>),
    Builtin(&'static Builtin, Vec<Op>),
    /// A left fold of the builtin over the operands. The first operand is the initial value, and
    /// has the type of every result.
    Fold(&'static Builtin, Vec<Op>),
    Call(u32, Vec<Op>),
    /// Marks a list or map as shared, so that it is copied before it is changed.
    Share(Box<Op>),
    After(Vec<Step>, Box<Op>),
}

pub fn bits_type(value: u64) -> Types {
    match value {
        bits::NONE => Types::NONE,
        bits::TRUE | bits::FALSE => Types::BOOL,
        _ => Types::NUMBER,
    }
}

impl Op {
    pub const NONE: Self = Self::Bits(bits::NONE);
    pub const TRUE: Self = Self::Bits(bits::TRUE);

    pub fn number(number: impl Into<f64>) -> Self {
        let number = number.into();
        Self::Bits(if number.is_nan() { f64::NAN } else { number }.to_bits())
    }

    pub fn builtin<const N: usize>(symbol: &str, arguments: [Op; N]) -> Self {
        Self::Builtin(builtins::get(symbol), arguments.into())
    }

    pub fn operator(operator: Operator, left: Self, right: Self) -> Self {
        Self::Operator(operator, Box::new([left, right]))
    }

    pub fn same(self, other: Self) -> Self {
        Self::Same(Box::new([self, other]))
    }

    pub fn not(self) -> Self {
        Self::Not(Box::new(self))
    }

    pub fn shared(self) -> Self {
        Self::Share(Box::new(self))
    }

    /// What it is charged against a run's steps: one for each operation that the author wrote.
    pub fn cost(&self) -> u32 {
        let all = |parts: &[Op]| parts.iter().map(Self::cost).sum::<u32>();
        match self {
            Self::Bits(_) | Self::Constant(..) | Self::Local(_) | Self::Var(_) => 0,
            Self::Not(inner) | Self::Share(inner) => inner.cost(),
            Self::And(pair) | Self::Or(pair) | Self::Same(pair) => all(&**pair),
            Self::Operator(_, pair) => 1 + all(&**pair),
            Self::Builtin(builtin, parts) => u32::from(builtin.symbol != "do_own") + all(parts),
            Self::Call(_, parts) => 1 + all(parts),
            Self::Fold(_, parts) => parts.len() as u32 - 1 + all(parts),
            Self::After(steps, result) => cost(steps) + result.cost(),
        }
    }
}

/// The step cost of running these once. The iterations of an inner loop are charged separately.
pub fn cost(steps: &[Step]) -> u32 {
    let one = |step: &Step| match step {
        Step::At(_) | Step::Break | Step::Continue => 0,
        Step::SetLocal(_, op) | Step::Discard(op) | Step::Return(op) => op.cost(),
        Step::SetVar(_, op) => op.cost().max(1),
        Step::Choose(branches) => {
            branches.iter().map(|(test, block)| test.cost() + cost(block)).sum()
        }
        Step::Loop { condition, .. } => condition.cost(),
        Step::Suspend(_) => 1,
    };
    // Even copying between locals takes time, if there is enough of it.
    steps.iter().map(one).sum::<u32>() + steps.len() as u32 / 16
}

pub fn has_a_loop(steps: &[Step]) -> bool {
    steps.iter().any(|step| match step {
        Step::Loop { .. } => true,
        Step::Choose(branches) => branches.iter().any(|(_, block)| has_a_loop(block)),
        _ => false,
    })
}

/// How many places in these steps a run can be resumed from.
pub fn suspensions(steps: &[Step]) -> u32 {
    let one = |step: &Step| match step {
        Step::Suspend(_) => 1,
        Step::Choose(branches) => branches.iter().map(|(_, block)| suspensions(block)).sum(),
        Step::Loop { body, .. } => suspensions(body),
        _ => 0,
    };
    steps.iter().map(one).sum()
}
