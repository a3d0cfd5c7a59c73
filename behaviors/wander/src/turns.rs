//! The order in which scripts take their turns, and the passes over it.

use std::cell::RefCell;
use std::rc::Rc;

use playcrew_guest::behavior::events::Delivery;
use playcrew_guest::behavior::scene;

use crate::bindings::{Moment, Turn};
use crate::inbox::Inbox;
use crate::run::{CURRENT, Run, select};
use crate::script::{self, Program, Script};
use crate::{scheduler, testing};

struct ScriptTurn {
    script: Rc<Script>,
    /// The script's. A call to its code need not then wait for the script to be loaded from memory.
    program: &'static Program,
    turn: Turn,
    is_first_of_entity: bool,
    /// It is not stopped, and has the `dt` of the turn before.
    is_usual: bool,
}

/// It outlasts a tick, since it seldom changes.
struct Order {
    turns: Vec<Turn>,
    /// `None` once a script has come or gone.
    scripts: Option<Rc<[ScriptTurn]>>,
}

thread_local! {
    static ORDER: RefCell<Order> = const { RefCell::new(Order { turns: Vec::new(), scripts: None }) };
}

pub fn set_order(turns: Vec<Turn>) {
    ORDER.set(Order { turns, scripts: None });
}

pub fn invalidate_order() {
    ORDER.with_borrow_mut(|order| order.scripts = None);
}

#[inline(never)]
fn scripts_in(turns: &[Turn]) -> Rc<[ScriptTurn]> {
    let mut all = Vec::<ScriptTurn>::new();
    for &turn in turns {
        for script in script::of(turn.id).iter().flat_map(|it| it.iter().cloned()) {
            let last = all.last().map(|it| it.turn);
            all.push(ScriptTurn {
                program: script.program,
                script,
                turn,
                is_first_of_entity: last.is_none_or(|it| it.id != turn.id),
                is_usual: !turn.stopped && last.is_none_or(|it| it.dt == turn.dt),
            });
        }
    }
    all.into()
}

/// One pass over the scripts.
struct Pass {
    /// Of the entity whose turn it is.
    is_active: bool,
}

impl Pass {
    fn begin(now: Moment, order: &[ScriptTurn]) -> Self {
        script::renew_budgets();
        CURRENT.activity_changed.set(false);
        CURRENT.set_now(Moment { dt: order.first().map_or(now.dt, |it| it.turn.dt), ..now });
        Self { is_active: true }
    }

    /// Selects the script, and returns whether it may run.
    fn begin_turn(&mut self, it: &ScriptTurn) -> bool {
        if it.is_first_of_entity && CURRENT.activity_changed.get() {
            self.is_active = scene::active(it.turn.id);
        }
        CURRENT.set_now(Moment { dt: it.turn.dt, ..CURRENT.now() });
        select(&it.script);
        self.is_active && it.script.is_enabled()
    }

    #[inline(never)]
    fn take_turn(&mut self, it: &ScriptTurn, inbox: &mut Option<Inbox>) {
        if self.begin_turn(it) {
            let received = inbox.as_mut().map_or(Vec::new(), |inbox| inbox.take_for(&it.script));
            match it.turn.stopped {
                true => scheduler::handle_while_stopped(&it.script, received),
                false if received.is_empty() && it.script.only_ticks.get() => {
                    CURRENT.run.set(Run::default());
                    scheduler::tick(it.program, &it.script)
                }
                false => scheduler::advance(&it.script, &received),
            }
        }
    }
}

/// Runs scripts for as long as they only tick, as most do on most ticks. Returns the rest.
#[inline(never)]
fn tick_while_usual(mut order: &[ScriptTurn]) -> &[ScriptTurn] {
    CURRENT.run.set(Run::default());
    while let [it, rest @ ..] = order
        && it.is_usual & it.script.only_ticks.get() & !CURRENT.activity_changed.get()
    {
        select(&it.script);
        scheduler::tick(it.program, &it.script);
        order = rest;
    }
    order
}

pub fn tick(now: Moment, deliveries: Vec<Delivery>) {
    let mut inbox = Inbox::new(deliveries, testing::begin_tick());
    let order = ORDER.with_borrow_mut(|order| {
        order.scripts.get_or_insert_with(|| scripts_in(&order.turns)).clone()
    });
    let (mut pass, mut left) = (Pass::begin(now, &order), &*order);
    while let [it, rest @ ..] = if inbox.is_none() { tick_while_usual(left) } else { left } {
        pass.take_turn(it, &mut inbox);
        left = rest;
    }
}

pub fn display(now: Moment, turns: &[Turn]) {
    let order = scripts_in(turns);
    let mut pass = Pass::begin(now, &order);
    CURRENT.is_cosmetic.set(true);
    for it in order.iter().filter(|it| pass.begin_turn(it) && !it.turn.stopped) {
        scheduler::display(&it.script);
    }
    CURRENT.is_cosmetic.set(false);
}
