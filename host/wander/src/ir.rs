//! A checked script: every name is a number, and every loop, wait and path is spelled out.

use playcrew_scene::Value;
use wander_abi::{Builtin, Manifest};

#[derive(Debug, Default)]
pub struct Program {
    pub params: Vec<Param>,
    pub(crate) manifest: Manifest,
    pub(crate) functions: Vec<Function>,
}

impl Program {
    /// Names the program to the runtime. Equal sources have equal keys.
    pub fn key(&self) -> &str {
        &self.manifest.key
    }

    /// Every string that is written in it.
    pub fn texts(&self) -> &[String] {
        &self.manifest.texts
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

#[derive(Debug, Default)]
pub struct Function {
    /// `None` for what the runtime starts: a handler, an initializer or a test.
    pub parameters: Option<u32>,
    /// Parameters included.
    pub locals: u32,
    pub line: u32,
    pub body: Vec<Step>,
}

#[derive(Debug)]
pub enum Step {
    /// Errors from here on are at this line.
    Line(u32),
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
    /// Hands the locals to the runtime and ends the run, to go on from here later.
    Suspend,
}

#[derive(Debug)]
pub enum Op {
    /// The bits of a number, a bool or none.
    Constant(u64),
    Text(u32),
    Local(u32),
    Var(u32),
    Not(Box<Op>),
    And(Box<[Op; 2]>),
    Or(Box<[Op; 2]>),
    Builtin(Builtin, Vec<Op>),
    Call(u32, Vec<Op>),
    /// Marks a list or map as having two holders, so that a change copies it first.
    Share(Box<Op>),
    After(Vec<Step>, Box<Op>),
}

impl Op {
    pub const NONE: Self = Self::Constant(wander_abi::bits::NONE);
    pub const TRUE: Self = Self::Constant(wander_abi::bits::TRUE);

    pub fn number(number: impl Into<f64>) -> Self {
        let number = number.into();
        Self::Constant(if number.is_nan() { f64::NAN } else { number }.to_bits())
    }

    pub fn builtin<const N: usize>(builtin: Builtin, arguments: [Op; N]) -> Self {
        Self::Builtin(builtin, arguments.into())
    }

    pub fn not(self) -> Self {
        Self::Not(Box::new(self))
    }

    /// What it is charged against a run's steps.
    pub fn cost(&self) -> u32 {
        1 + match self {
            Self::Constant(_) | Self::Text(_) | Self::Local(_) | Self::Var(_) => 0,
            Self::Not(inner) | Self::Share(inner) => inner.cost(),
            Self::And(pair) | Self::Or(pair) => pair.iter().map(Self::cost).sum(),
            Self::Builtin(_, parts) | Self::Call(_, parts) => parts.iter().map(Self::cost).sum(),
            Self::After(steps, result) => cost(steps) + result.cost(),
        }
    }
}

/// An inner loop pays for its own rounds.
pub fn cost(steps: &[Step]) -> u32 {
    let one = |step: &Step| match step {
        Step::Line(_) => 0,
        Step::SetLocal(_, op) | Step::SetVar(_, op) | Step::Discard(op) | Step::Return(op) => {
            op.cost()
        }
        Step::Choose(branches) => {
            branches.iter().map(|(test, block)| test.cost() + cost(block)).sum()
        }
        Step::Loop { .. } | Step::Break | Step::Continue | Step::Suspend => 1,
    };
    steps.iter().map(one).sum()
}

/// How many places in these steps a run can be resumed from.
pub fn suspensions(steps: &[Step]) -> u32 {
    let one = |step: &Step| match step {
        Step::Suspend => 1,
        Step::Choose(branches) => branches.iter().map(|(_, block)| suspensions(block)).sum(),
        Step::Loop { body, .. } => suspensions(body),
        _ => 0,
    };
    steps.iter().map(one).sum()
}
