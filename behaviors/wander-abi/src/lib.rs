//! What compiled Wander scripts and their runtime agree on.
//!
//! Every value is an `f64`. A number is itself, and anything else is a NaN that arithmetic
//! never makes. So compiled code does the sum first and calls the runtime only on a NaN.

pub mod packed;

use serde::{Deserialize, Serialize};

/// The upper 32 bits of a value that is not a number. The lower 32 hold an entity's id or an
/// address.
pub mod tag {
    pub const SIMPLE: u32 = 0xFFF9_0000;
    pub const ENTITY: u32 = SIMPLE + 1;
    pub const VECTOR: u32 = SIMPLE + 2;
    pub const COLOR: u32 = SIMPLE + 3;
    pub const TEXT: u32 = SIMPLE + 4;
    /// Values with this tag or a higher one can be changed in place.
    pub const LIST: u32 = SIMPLE + 5;
    pub const MAP: u32 = SIMPLE + 6;
}

pub mod bits {
    pub const NONE: u64 = (super::tag::SIMPLE as u64) << 32;
    pub const FALSE: u64 = NONE + 1;
    pub const TRUE: u64 = NONE + 2;
    /// Not a value: the run is ending, and the runtime knows why.
    pub const HALT: u64 = NONE + 3;
    /// Not a value: an argument that was left out, or a var that the runtime must be asked for.
    pub const UNSET: u64 = NONE + 4;
}

/// The addresses of the runtime's registers, which its linker leaves free between the stack and the
/// data. Compiled code is faster with a constant than with an address that it has to load.
pub const REGISTERS: std::ops::Range<usize> = 0x10_0000..0x10_0040;

/// Where compiled code finds things, in bytes. The runtime checks its layouts against these.
pub mod offset {
    /// From the start of the registers: the steps that are left, as an `i32`.
    pub const STEPS: usize = 0;
    /// The address of the program's constants.
    pub const CONSTANTS: usize = 4;
    /// The address of the addresses of the script's vars.
    pub const VARS: usize = 8;
    /// A byte that is 1 if a ray of this run has hit something.
    pub const HAS_HIT: usize = 12;
    /// The values of `self` and `dt`.
    pub const SELF: usize = 16;
    pub const DT: usize = 24;
    /// What a behavior's tick has cost, but for a handler after which it stopped.
    pub const TICK_STEPS: usize = 32;
    /// The state of the behavior that ticks.
    pub const STATE: usize = 36;
    /// From a list or a map: a byte that is 1 if a change must be made to a copy.
    pub const SHARED: usize = 4;
    /// The number of items, or of entries including removed ones.
    pub const LENGTH: usize = 8;
    pub const CAPACITY: usize = 12;
    pub const ITEMS: usize = 16;
    /// From a map: the number of its keys.
    pub const COUNT: usize = 20;
    /// The key that it was last found to lack.
    pub const MISSED_KEY: usize = 32;
    /// The address of the index's slot for that key, or 0 if the map has no index.
    pub const MISSED_SLOT: usize = 36;
    /// From a map's entry: the address of its key, or 0 once it is removed.
    pub const ENTRY_KEY: usize = 0;
    pub const ENTRY_HASH: usize = 4;
    pub const ENTRY_VALUE: usize = 8;
    pub const ENTRY_SIZE: usize = 16;
    /// From a string: its hash, or 0 if that is not known yet.
    pub const HASH: usize = 4;
    /// The index of the map entry at which it was last found as a key.
    pub const LAST_ENTRY: usize = 8;
    /// From a vector: its three `f32`.
    pub const LANES: usize = 4;
}

/// Iterating is charged by a map's keys, so removed entries must not pile up. They are dropped once
/// it has more entries than this many for each key, and the spare ones.
pub const MAX_ENTRIES_PER_KEY: usize = 4;
pub const SPARE_ENTRIES: usize = 8;

pub const MAX_CALL_DEPTH: i32 = 200;
pub const STEPS_PER_RUN: i32 = 1_000_000;
/// What starting a run costs.
pub const RUN_STEPS: u32 = 4;

/// No entity has this id. `read-vars` and `write-var` take it to mean what `game_var` holds.
pub const GAME_VARS: u32 = 0;

/// Whether `on frame` may write its fields.
pub fn is_cosmetic_component(name: &str) -> bool {
    matches!(name, "transform" | "mesh" | "light" | "camera" | "sprite" | "text" | "ui" | "light2d")
}

/// What a script's author calls the builtin that the runtime exports as `rt_SYMBOL`.
pub fn script_name(symbol: &str) -> &str {
    match symbol.split_once('_') {
        Some(("method" | "name", word)) => word,
        Some(("do", words)) => words.split('_').next().unwrap_or(words),
        _ => symbol,
    }
}

/// A line of the script or of one of its modules, in one number.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[repr(transparent)]
pub struct Place(pub u32);

impl Place {
    const LINE_BITS: u32 = 20;

    /// Unit 0 is the script, and the rest are `Manifest::modules`.
    pub fn new(unit: usize, line: u32) -> Self {
        Self((unit as u32) << Self::LINE_BITS | line)
    }

    pub fn line(self) -> u32 {
        self.0 & ((1 << Self::LINE_BITS) - 1)
    }

    pub fn module(self) -> Option<usize> {
        ((self.0 >> Self::LINE_BITS) as usize).checked_sub(1)
    }
}

/// A compiled script's table of contents. A `function` is a place among its functions.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Manifest {
    pub key: String,
    pub modules: Vec<String>,
    pub constants: Vec<Constant>,
    pub vars: Vec<String>,
    pub timers: u32,
    pub behaviors: Vec<Behavior>,
    pub tests: Vec<Test>,
}

/// Numbers are given by their bits. A list or a map names earlier constants.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Constant {
    Bits(u64),
    Vector([u32; 3]),
    Color([u32; 4]),
    Text(String),
    List(Vec<u32>),
    Map(Vec<(u32, u32)>),
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Behavior {
    pub name: String,
    /// The constants that hold their names.
    pub states: Vec<u32>,
    /// Each var and the function that gives its first value.
    pub initializers: Vec<(u32, u32)>,
    /// The behavior's own first, then its states', each in source order.
    pub handlers: Vec<Handler>,
}

impl Behavior {
    pub fn tick_handlers(&self) -> impl Iterator<Item = &Handler> {
        self.handlers.iter().filter(|it| it.trigger == Trigger::Tick)
    }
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
