//! What compiled Wander scripts and their runtime agree on.
//!
//! Every value is an `f64`. A number is itself, and anything else is a NaN that arithmetic
//! never makes. So compiled code does the sum first and calls the runtime only on a NaN.

mod builtins;

pub use builtins::{ABSENT, Builtin, Form, Neutral};
use serde::{Deserialize, Serialize};

/// The bits of the values that are not numbers. Everything from `NONE` up is one of them.
pub mod bits {
    pub const NONE: u64 = 0xFFF9 << 48;
    pub const FALSE: u64 = NONE + 2;
    pub const TRUE: u64 = NONE + 3;
    /// Not a value: the run is ending, and the runtime knows why.
    pub const HALT: u64 = NONE + 4;
    /// Plus an entity's id.
    pub const ENTITY: u64 = 0xFFFA << 48;
    /// Plus a place on the runtime's heap.
    pub const OBJECT: u64 = 0xFFFB << 48;
}

/// Offsets of two `i32`s from the address that `rt_meter` gives. Each counts down.
pub mod meter {
    pub const STEPS: u64 = 0;
    pub const DEPTH: u64 = 4;
}

/// A compiled script's table of contents. A `function` is an argument for its entry point.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Manifest {
    pub key: String,
    pub texts: Vec<String>,
    pub vars: Vec<String>,
    pub timers: u32,
    pub behaviors: Vec<Behavior>,
    pub tests: Vec<Test>,
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Behavior {
    pub states: Vec<String>,
    /// Each var and the function that gives its first value.
    pub initializers: Vec<(u32, u32)>,
    /// The behavior's own first, then its states', each in source order.
    pub handlers: Vec<Handler>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Handler {
    pub trigger: Trigger,
    pub filter: Option<String>,
    pub state: Option<u32>,
    pub function: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Trigger {
    Start,
    Tick,
    Frame,
    Event,
    Key,
    Action,
    Click,
    Collide,
    TriggerEnter,
    TriggerExit,
    Enter,
    Exit,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Test {
    pub name: String,
    pub behavior: u32,
    pub function: u32,
}
