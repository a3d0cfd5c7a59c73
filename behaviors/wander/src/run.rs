//! One execution of a handler, an initializer or a test.

use std::cell::{Cell, RefCell};

use playcrew_guest::behavior::events::Contact;
use playcrew_guest::{Entity, Hit};
use wander_abi::{Place, RUN_STEPS};

use crate::bindings::Moment;
use crate::meter::{self, Halt, Halted, REGISTERS};
use crate::script::Script;
use crate::value::Value;

/// The context of a run, which is kept across a wait.
#[derive(Clone, Copy, Default)]
pub struct Run {
    pub behavior: usize,
    pub function: u32,
    /// The state whose handler it is.
    pub state: Option<u32>,
    pub other: Option<Entity>,
    pub contact: Option<Contact>,
    /// Which wait it goes on from, or 0.
    pub resume_point: u32,
}

#[derive(Clone, Copy)]
pub enum Delay {
    Seconds(f64),
    Frames(f64),
}

pub struct Waiting {
    pub run: Run,
    pub place: Place,
    delay: Delay,
    locals: Vec<Value>,
    /// It is resumed on this tick, unless a state change cancels it first.
    pub is_due: bool,
}

/// What builtins know of the run under way.
pub struct Current {
    script: Cell<*const Script>,
    pub run: Cell<Run>,
    now: Cell<Moment>,
    pub payload: Cell<Value>,
    hit: Cell<Option<Hit>>,
    pub is_cosmetic: Cell<bool>,
    /// Whether a script may have made an entity inactive on this tick.
    pub activity_changed: Cell<bool>,
    pub delay: Cell<Delay>,
    /// The locals of a run that is being suspended or resumed.
    pub locals: RefCell<Vec<Value>>,
    pub halted_at: Cell<Option<Place>>,
}

// SAFETY: a guest has one thread.
unsafe impl Sync for Current {}

pub static CURRENT: Current = Current {
    script: Cell::new(std::ptr::null()),
    run: Cell::new(Run {
        behavior: 0,
        function: 0,
        state: None,
        other: None,
        contact: None,
        resume_point: 0,
    }),
    now: Cell::new(Moment { frame: 0, time: 0.0, dt: 0.0 }),
    payload: Cell::new(Value::NONE),
    hit: Cell::new(None),
    is_cosmetic: Cell::new(false),
    activity_changed: Cell::new(false),
    delay: Cell::new(Delay::Frames(0.0)),
    locals: RefCell::new(Vec::new()),
    halted_at: Cell::new(None),
};

impl Current {
    /// What the last ray of this run has hit.
    pub fn hit(&self) -> Option<Hit> {
        self.hit.get().filter(|_| REGISTERS.has_hit.get())
    }

    pub fn set_hit(&self, hit: Option<Hit>) {
        self.hit.set(hit);
        REGISTERS.has_hit.set(hit.is_some());
    }

    #[inline(always)]
    pub fn now(&self) -> Moment {
        self.now.get()
    }

    #[inline(always)]
    pub fn set_now(&self, now: Moment) {
        self.now.set(now);
        REGISTERS.dt.set(now.dt.into());
    }
}

#[inline]
pub fn with_script<R>(read: impl FnOnce(&Script) -> R) -> R {
    // SAFETY: builtins are called only from inside `enter`, which borrows the script.
    read(unsafe { &*CURRENT.script.get() })
}

#[inline]
pub fn me() -> Entity {
    with_script(|script| script.entity)
}

pub type RunResult = Result<Value, (Halt, Place)>;

/// Runs compiled code to its end, or to a halt.
pub fn execute(script: &Script, run: Run) -> RunResult {
    select(script);
    enter(script, run).ok_or_else(|| why_halted(script))
}

/// Makes it the script whose code runs.
#[inline(always)]
pub fn select(script: &Script) {
    CURRENT.script.set(script);
    REGISTERS.constants.set(script.program.constants.as_ptr());
    REGISTERS.vars.set(script.var_addresses.as_ptr());
    REGISTERS.me.set(Value::entity(script.entity));
}

/// The script must be the selected one. `None` if it halted.
#[inline(always)]
pub fn enter(script: &Script, run: Run) -> Option<Value> {
    CURRENT.run.set(run);
    begin();
    let result = script.program.call(run.function);
    script.spend(cost());
    Some(result).filter(|it| !it.is(Value::HALT))
}

/// Forgets what the last run did.
#[inline(always)]
pub fn begin() {
    REGISTERS.has_hit.set(false);
    meter::renew();
}

/// The steps of the run that has just ended.
#[inline(always)]
pub fn cost() -> u32 {
    meter::steps_taken() + RUN_STEPS
}

pub fn why_halted(script: &Script) -> (Halt, Place) {
    let place = CURRENT.halted_at.take().unwrap_or_default();
    if REGISTERS.steps.get() < 0 {
        script.note_overrun(place);
    }
    (Halted.reason(), place)
}

impl Waiting {
    /// The run that has just been suspended.
    pub fn of_current(place: Place) -> Self {
        Self {
            run: CURRENT.run.get(),
            place,
            delay: CURRENT.delay.get(),
            locals: CURRENT.locals.take(),
            is_due: false,
        }
    }

    pub fn advance_time(&mut self, dt: f64) {
        let (left, passed) = match &mut self.delay {
            Delay::Seconds(left) => (left, dt),
            Delay::Frames(left) => (left, 1.0),
        };
        *left -= passed;
        self.is_due = *left <= 1e-9;
    }

    /// The run must be executed next, since its locals are then in no root.
    pub fn wake(self) -> Run {
        CURRENT.locals.replace(self.locals);
        self.run
    }

    pub fn trace_roots(&mut self) {
        self.locals.iter_mut().for_each(|local| *local = local.evacuate());
    }
}
