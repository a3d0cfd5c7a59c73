//! Everything that the runtime holds.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use playcrew_guest::behavior::events::Contact;
use playcrew_guest::behavior::report::{self, Level};
use playcrew_guest::behavior::{Happening, Moment};
use playcrew_guest::instance::{Slot, report_panics};
use playcrew_guest::{Entity, Hit, Value as Tree};
use wander_abi::Manifest;

use crate::heap::Heap;
use crate::value::{Map, Value};
use crate::vars::VarTable;

/// Why a run ends before its last line.
pub enum Halt {
    Error(String),
    /// A counter of the meter is below zero.
    Overrun,
    Stop,
    GoTo(u32),
    Suspend(u32),
}

impl<T: Into<String>> From<T> for Halt {
    fn from(message: T) -> Self {
        Self::Error(message.into())
    }
}

pub type Outcome<T = Value> = Result<T, Halt>;

pub struct Program {
    pub manifest: Rc<Manifest>,
    pub entry: extern "C" fn(u32) -> Value,
    /// Each is none until it is first used.
    pub texts: Vec<Value>,
}

/// A program on an entity.
pub struct Script {
    /// The host's number for it.
    pub number: u32,
    pub entity: Entity,
    pub program: usize,
    /// The entity's var table, and where each of the program's vars is in it. `None` when the host keeps them.
    pub vars: Option<(usize, Vec<usize>)>,
    pub started: bool,
    pub disabled: bool,
    pub errors: u32,
    pub state_changes: u32,
    /// For each behavior, its state and the seconds spent in it.
    pub states: Vec<(Option<u32>, f64)>,
    /// `None` once an `after` has fired.
    pub timers: Vec<Option<f64>>,
    pub waiting: Vec<Waiting>,
}

/// One execution of a handler, an initializer or a test.
#[derive(Clone, Default)]
pub struct Run {
    pub script: usize,
    pub behavior: usize,
    pub function: u32,
    /// The state whose handler it is.
    pub state: Option<u32>,
    pub other: Option<Entity>,
    pub contact: Option<Contact>,
    pub resume_point: u32,
    pub wait_left: f64,
    pub waits_in_frames: bool,
}

pub struct Waiting {
    pub run: Run,
    pub locals: Vec<Value>,
    /// It is resumed on this tick unless a state change cancels it first.
    pub due: bool,
}

/// The input that a test gives, which only handlers see.
#[derive(Default)]
pub struct TestInput {
    pub held: BTreeSet<String>,
    pub next_tick: Vec<(Option<Entity>, Happening)>,
    pub pressed: BTreeSet<String>,
}

#[derive(Default)]
pub struct Machine {
    pub heap: Heap,
    pub manifest_buffer: Vec<u8>,
    pub programs: Vec<Program>,
    pub scripts: Vec<Script>,
    pub scripts_of: BTreeMap<Entity, Vec<usize>>,
    pub var_tables: Vec<VarTable>,
    pub var_table_of: BTreeMap<Entity, usize>,
    pub game_vars: Map,
    pub warned: BTreeSet<String>,
    pub test: Option<Waiting>,
    pub test_input: TestInput,

    pub frame: u32,
    pub time: f64,
    pub dt: f64,
    /// The steps that each program has taken on this tick.
    pub steps_taken: Vec<u32>,
    /// Whether a script may have disabled an entity on this tick.
    pub activity_changed: bool,

    pub run: Run,
    pub stack: Vec<Value>,
    pub payload: Option<Tree>,
    pub hit: Option<Hit>,
    pub receiver: Option<Value>,
    pub halt: Option<Halt>,
    pub halt_line: Option<u32>,
}

/// Compiled code calls back into the runtime, so it must never be run from inside `action`.
pub fn with<R>(action: impl FnOnce(&mut Machine) -> R) -> R {
    static MACHINE: Slot<Machine> = Slot::empty();
    let create = || {
        report_panics();
        Machine::default()
    };
    MACHINE.with_or(create, action)
}

impl Machine {
    pub fn attach(&mut self, entity: Entity, number: u32, key: &str, vars: Option<Tree>) -> bool {
        let program = self
            .programs
            .iter()
            .position(|it| it.manifest.key == key)
            .expect("the host linked the program");
        let manifest = self.programs[program].manifest.clone();
        let takes_vars = vars.inspect(|vars| self.adopt_vars(entity, vars)).is_some();
        self.scripts_of.entry(entity).or_default().push(self.scripts.len());
        let vars = self.var_slots(entity, &manifest.vars);
        self.scripts.push(Script {
            number,
            entity,
            program,
            vars,
            started: false,
            disabled: false,
            errors: 0,
            state_changes: 0,
            states: vec![(None, 0.0); manifest.behaviors.len()],
            timers: vec![Some(0.0); manifest.timers as usize],
            waiting: Vec::new(),
        });
        takes_vars
    }

    pub fn detach(&mut self, entity: Entity) {
        for index in self.scripts_of.remove(&entity).unwrap_or_default() {
            self.scripts[index].waiting = Vec::new();
        }
        if let Some(table) = self.var_table_of.remove(&entity) {
            self.var_tables[table] = VarTable::default();
        }
    }

    pub fn set_clock(&mut self, now: Moment) {
        (self.frame, self.time, self.dt) = (now.frame, now.time, now.dt.into());
        self.steps_taken.clear();
        self.steps_taken.resize(self.programs.len(), 0);
    }

    pub fn script(&mut self) -> &mut Script {
        &mut self.scripts[self.run.script]
    }

    pub fn me(&self) -> Entity {
        self.scripts[self.run.script].entity
    }

    pub fn manifest(&self, script: usize) -> &Rc<Manifest> {
        &self.programs[self.scripts[script].program].manifest
    }

    pub fn say(&self, level: Level, line: u32, text: &str) {
        let script = &self.scripts[self.run.script];
        report::say(
            level,
            script.entity,
            script.number,
            line,
            &text[..text.floor_char_boundary(4096)],
        );
    }

    pub fn collect_garbage(&mut self) {
        if self.heap.is_due() {
            let waiting = self.scripts.iter().flat_map(|script| &script.waiting).chain(&self.test);
            let locals = waiting.flat_map(|it| &it.locals);
            let vars = self.var_tables.iter().flat_map(|table| table.values().flatten());
            let texts = self.programs.iter().flat_map(|program| &program.texts);
            self.heap
                .collect(locals.chain(vars).chain(texts).chain(self.game_vars.values()).copied());
        }
    }
}
