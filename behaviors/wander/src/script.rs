//! Programs, and the scripts that they are on entities.

use std::cell::{Cell, RefCell};
use std::collections::VecDeque;
use std::rc::Rc;

use playcrew_guest::behavior::report::{self, Level};
use playcrew_guest::glam::Vec4;
use playcrew_guest::{Entity, Value as SdkValue, Vec3};
use rustc_hash::FxHashMap;
use wander_abi::{Constant, Manifest, Place};

use crate::heap::{List, Map, Text};
use crate::inbox::InboxItem;
use crate::run::Waiting;
use crate::value::Value;
use crate::vars::{self, Var};

pub const MAX_ENTITIES: usize = 200_000;
/// For one program, over all the entities that it scripts.
const STEPS_PER_TICK: u32 = 48_000_000;
/// A run that uses all its steps is probably an endless loop, so only a few are allowed in a tick.
const OVERRUNS_PER_TICK: u32 = 5;
const MAX_ERRORS: u32 = 5;
const MAX_MESSAGE_BYTES: usize = 4096;

/// Its function, and the state that it is of.
type TickHandler = (u32, Option<u32>);

/// The compiled function that runs a behavior's `on tick` handlers. It gives 0 if all
/// ran. Or else it has stopped after the nth: it gives n if they were costly, and -n on a halt.
pub type Tick = extern "C" fn() -> i32;

pub struct Program {
    pub index: usize,
    pub manifest: Manifest,
    /// Where its functions begin in the module's table.
    first_function: u32,
    /// For each behavior, its tick if it has any `on tick`.
    pub ticks: Box<[Option<Tick>]>,
    /// For each behavior, its `on tick` handlers.
    pub tick_handlers: Box<[Box<[TickHandler]>]>,
    pub constants: Box<[Cell<Value>]>,
    steps_taken: Cell<u64>,
    overruns: Cell<u32>,
    is_disabled: Cell<bool>,
}

impl Program {
    /// Runs one of the functions that its manifest names.
    #[inline(always)]
    pub fn call(&self, function: u32) -> Value {
        let index = self.first_function + function;
        // SAFETY: a pointer to a function is its index in the table, and the call checks its type.
        unsafe { std::mem::transmute::<u32, extern "C" fn() -> Value>(index)() }
    }

    /// Counts steps against the tick's budget, and returns whether that is now overspent.
    #[inline(always)]
    pub fn count_steps(&self, steps: u32) -> bool {
        self.steps_taken.set(self.steps_taken.get() + u64::from(steps));
        self.steps_taken.get() > STEPS_PER_TICK.into()
    }
}

/// How far one behavior of a script has come.
#[derive(Default)]
pub struct Progress {
    pub state: Cell<Option<u32>>,
    pub state_time: Cell<f64>,
}

pub struct Script {
    /// The host's number for it.
    number: u32,
    pub entity: Entity,
    pub program: &'static Program,
    vars: Box<[Rc<Var>]>,
    pub var_addresses: Box<[*mut Value]>,
    pub behaviors: Box<[Progress]>,
    /// `None` once an `after` has fired.
    pub timers: Box<[Cell<Option<f64>>]>,
    pub waiting: RefCell<Vec<Waiting>>,
    /// Events that arrived while the game was paused.
    pub held: RefCell<VecDeque<Rc<InboxItem>>>,
    pub has_started: Cell<bool>,
    /// It has started and is enabled, and has no waiting runs or held events.
    pub only_ticks: Cell<bool>,
    pub displays: Cell<bool>,
    pub state_changes: Cell<u32>,
    errors: Cell<u32>,
}

thread_local! {
    static PROGRAMS: RefCell<Vec<&'static Program>> = const { RefCell::new(Vec::new()) };
    static SCRIPTS: RefCell<FxHashMap<Entity, Rc<[Rc<Script>]>>> = RefCell::default();
}

fn tick_handlers(behavior: &wander_abi::Behavior) -> Box<[TickHandler]> {
    behavior.tick_handlers().map(|it| (it.function, it.state)).collect()
}

pub fn register(mut manifest: Manifest, first_function: u32, first_tick: u32) {
    let mut constants: Vec<Value> = Vec::new();
    for constant in std::mem::take(&mut manifest.constants) {
        let earlier = |index: u32| constants[index as usize];
        let value = match constant {
            Constant::Bits(bits) => Value::from_bits(bits),
            Constant::Vector(lanes) => Vec3::from(lanes.map(f32::from_bits)).into(),
            Constant::Color(lanes) => Vec4::from(lanes.map(f32::from_bits)).into(),
            Constant::Text(text) => Text::hashed(&text).into(),
            Constant::List(items) => List::trusted(items.into_iter().map(earlier)).into(),
            Constant::Map(pairs) => {
                let entries = pairs
                    .iter()
                    .filter_map(|(key, it)| Some((earlier(*key).object()?, earlier(*it))));
                Map::trusted(pairs.len(), entries).into()
            }
        };
        constants.push(value.shared());
    }
    let tick = |(behavior, index): (&wander_abi::Behavior, u32)| {
        // SAFETY: as in `Program::call`.
        behavior.tick_handlers().next().map(|_| unsafe { std::mem::transmute::<u32, Tick>(index) })
    };
    PROGRAMS.with_borrow_mut(|programs| {
        programs.push(Box::leak(Box::new(Program {
            ticks: manifest.behaviors.iter().zip(first_tick..).map(tick).collect(),
            index: programs.len(),
            tick_handlers: manifest.behaviors.iter().map(tick_handlers).collect(),
            manifest,
            first_function,
            constants: constants.into_iter().map(Cell::new).collect(),
            steps_taken: Cell::new(0),
            overruns: Cell::new(0),
            is_disabled: Cell::new(false),
        })));
    });
}

pub fn programs() -> Vec<&'static Program> {
    PROGRAMS.with_borrow(Vec::clone)
}

pub fn renew_budgets() {
    PROGRAMS.with_borrow(|programs| {
        for it in programs {
            it.steps_taken.set(0);
            it.overruns.set(0);
        }
    });
}

/// With no key, it is the one program of a stand-alone component.
pub fn attach(entity: Entity, number: u32, key: &str) {
    let found = PROGRAMS
        .with_borrow(|all| all.iter().copied().find(|it| key.is_empty() || it.manifest.key == key));
    let program = found.expect("the host linked the program");
    let vars: Box<[_]> =
        program.manifest.vars.iter().map(|name| vars::declare(entity, name)).collect();
    let script = Rc::new(Script {
        number,
        entity,
        program,
        var_addresses: vars.iter().map(|var| var.value.as_ptr()).collect(),
        vars,
        behaviors: program.manifest.behaviors.iter().map(|_| Progress::default()).collect(),
        timers: (0..program.manifest.timers).map(|_| Cell::new(Some(0.0))).collect(),
        waiting: RefCell::default(),
        held: RefCell::default(),
        has_started: Cell::new(false),
        only_ticks: Cell::new(false),
        displays: Cell::new(true),
        state_changes: Cell::new(0),
        errors: Cell::new(0),
    });
    let all = of(entity).iter().flat_map(|it| it.iter().cloned()).chain([script]).collect();
    SCRIPTS.with_borrow_mut(|scripts| scripts.insert(entity, all));
    crate::turns::invalidate_order();
}

pub fn detach(entity: Entity, only: Option<u32>) {
    crate::turns::invalidate_order();
    SCRIPTS.with_borrow_mut(|scripts| {
        if let Some((all, only)) = scripts.remove(&entity).zip(only) {
            scripts.insert(entity, all.iter().filter(|it| it.number != only).cloned().collect());
        }
    });
}

#[inline]
pub fn of(entity: Entity) -> Option<Rc<[Rc<Script>]>> {
    SCRIPTS.with_borrow(|scripts| scripts.get(&entity).cloned())
}

pub fn numbered(entity: Entity, number: u32) -> Option<Rc<Script>> {
    of(entity)?.iter().find(|it| it.number == number).cloned()
}

pub fn all() -> Vec<Rc<Script>> {
    SCRIPTS.with_borrow(|scripts| scripts.values().flat_map(|it| it.iter().cloned()).collect())
}

impl Script {
    #[inline]
    pub fn is_enabled(&self) -> bool {
        self.errors.get() < MAX_ERRORS && !self.program.is_disabled.get()
    }

    pub fn is_waiting_in(&self, function: u32) -> bool {
        self.waiting.borrow().iter().any(|it| it.run.function == function)
    }

    pub fn state_name(&self, behavior: usize) -> Option<Value> {
        let state = self.behaviors[behavior].state.get()?;
        let constant = self.program.manifest.behaviors[behavior].states[state as usize];
        Some(self.program.constants[constant as usize].get())
    }

    pub fn say(&self, level: Level, place: Place, text: &str) {
        let module = place.module().map(|index| self.program.manifest.modules[index].as_str());
        let text = &text[..text.floor_char_boundary(MAX_MESSAGE_BYTES)];
        report::say(level, self.entity, self.number, module, place.line(), text);
    }

    pub fn fail(&self, place: Place, message: &str) {
        const REPORT_STEPS: u32 = 200;
        self.say(Level::Error, place, message);
        self.errors.set(self.errors.get() + 1);
        if self.errors.get() == MAX_ERRORS {
            self.only_ticks.set(false);
            self.say(
                Level::Warning,
                place,
                &format!("the script is disabled on this entity after {MAX_ERRORS} errors"),
            );
        }
        self.spend(REPORT_STEPS);
    }

    /// Counts steps against the tick's budget.
    #[inline]
    pub fn spend(&self, steps: u32) {
        if self.program.count_steps(steps) {
            self.overspend();
        }
    }

    #[cold]
    #[inline(never)]
    fn overspend(&self) {
        self.disable_program(
            Place::default(),
            &format!("the script took over {STEPS_PER_TICK} steps in one tick"),
        );
    }

    pub fn note_overrun(&self, place: Place) {
        self.program.overruns.set(self.program.overruns.get() + 1);
        if self.program.overruns.get() > OVERRUNS_PER_TICK {
            self.disable_program(
                place,
                &format!("the script ran out of steps over {OVERRUNS_PER_TICK} times in one tick"),
            );
        }
    }

    pub fn disable_program(&self, place: Place, why: &str) {
        if !self.program.is_disabled.replace(true) {
            all().iter().for_each(|it| it.only_ticks.set(it.only_ticks.get() && it.is_enabled()));
            self.say(Level::Error, place, &format!("{why}; it is disabled on every entity"));
        }
    }

    pub fn keep_vars(&self) {
        self.vars.iter().for_each(|var| var.value.trace());
    }

    pub fn trace_roots(&self) {
        self.keep_vars();
        self.waiting.borrow_mut().iter_mut().for_each(Waiting::trace_roots);
        self.held.borrow().iter().for_each(|it| it.payload.trace());
    }

    pub fn release(&self) {
        self.vars.iter().for_each(|var| var.release());
        self.waiting.take();
        self.held.take();
    }

    pub fn describe(&self) -> SdkValue {
        let behavior = |(index, declared): (usize, &wander_abi::Behavior)| {
            let state = self.state_name(index).and_then(Value::object::<Text>);
            SdkValue::map([
                ("name", declared.name.as_str().into()),
                ("state", state.map_or(SdkValue::None, |name| (&**name).into())),
                ("state_time", self.behaviors[index].state_time.get().into()),
            ])
        };
        let lines =
            self.waiting.borrow().iter().map(|it| f64::from(it.place.line()).into()).collect();
        SdkValue::map([
            ("running", self.is_enabled().into()),
            ("errors", f64::from(self.errors.get()).into()),
            (
                "behaviors",
                SdkValue::List(
                    self.program.manifest.behaviors.iter().enumerate().map(behavior).collect(),
                ),
            ),
            ("waiting_at_lines", SdkValue::List(lines)),
        ])
    }
}
