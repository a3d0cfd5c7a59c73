//! Which handler runs when: the order of a tick, waits, states and errors.

use std::cell::RefCell;
use std::rc::Rc;

use playcrew_guest::behavior::events::Delivery;
use playcrew_guest::behavior::report::Level;
use playcrew_guest::behavior::{MAX_HELD, clock, scene};
use wander_abi::{Handler, Place, Trigger};

use crate::bindings::{Moment, Turn};
use crate::inbox::{Inbox, InboxItem};
use crate::meter::{self, Halt};
use crate::run::{CURRENT, Run, Waiting, enter, execute, select, why_halted};
use crate::script::{self, Script};
use crate::value::Value;
use crate::{collector, testing, vars};

const MAX_WAITING: usize = 64;
const MAX_STATE_CHANGES: u32 = 32;

type ScriptTurn = (Rc<Script>, Turn);

/// The scripts that run, in order. It outlasts a tick, since it seldom changes.
#[derive(Default)]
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

fn scripts_in(turns: &[Turn]) -> Vec<ScriptTurn> {
    let mut all = Vec::new();
    for turn in turns {
        all.extend(
            script::of(turn.id).iter().flat_map(|it| it.iter()).map(|it| (it.clone(), *turn)),
        );
    }
    all
}

#[inline(always)]
fn each_script(now: Moment, order: &[ScriptTurn], mut visit: impl FnMut(&Rc<Script>, &Turn)) {
    script::renew_budgets();
    CURRENT.activity_changed.set(false);
    CURRENT.set_now(now);
    // Ask the host whether an entity is active only once, before its first script.
    let (mut entity, mut is_active) = (0, true);
    for (script, turn) in order {
        if std::mem::replace(&mut entity, turn.id) != turn.id && CURRENT.activity_changed.get() {
            is_active = scene::active(turn.id);
        }
        if turn.dt != CURRENT.now().dt {
            CURRENT.set_now(Moment { dt: turn.dt, ..CURRENT.now() });
        }
        if is_active && script.is_enabled() {
            select(script);
            visit(script, turn);
        }
    }
}

pub fn tick(now: Moment, deliveries: Vec<Delivery>) {
    let inbox = Inbox::new(deliveries, testing::begin_tick());
    let scripts = ORDER.with_borrow_mut(|order| {
        order.scripts.get_or_insert_with(|| scripts_in(&order.turns).into()).clone()
    });
    match inbox {
        Some(inbox) => tick_with_events(inbox, now, &scripts),
        None => tick_without_events(now, &scripts),
    }
}

#[inline(never)]
fn tick_with_events(mut inbox: Inbox, now: Moment, scripts: &[ScriptTurn]) {
    each_script(now, scripts, |script, turn| {
        script.state_changes.set(0);
        match inbox.take_for(script) {
            received if turn.stopped => handle_while_stopped(script, received),
            received => advance(script, &received, turn.dt.into()),
        }
    });
}

/// Most ticks have no events, and use this faster loop.
#[inline(never)]
fn tick_without_events(now: Moment, scripts: &[ScriptTurn]) {
    each_script(now, scripts, |script, turn| {
        if !turn.stopped {
            script.state_changes.set(0);
            advance(script, &[], turn.dt.into());
        }
    });
}

pub fn display(now: Moment, order: &[Turn]) {
    CURRENT.is_cosmetic.set(true);
    each_script(now, &scripts_in(order), |script, turn| {
        for behavior in
            (0..script.behaviors.len()).filter(|_| !turn.stopped && script.has_started.get())
        {
            dispatch(script, Run { behavior, ..Run::default() }, |it| {
                it.trigger == Trigger::Frame && script.displays.get()
            });
        }
    });
    CURRENT.is_cosmetic.set(false);
}

/// A stopped script receives only `pause` and `resume`. While the game is paused, other events are
/// queued for it.
#[inline(never)]
fn handle_while_stopped(script: &Rc<Script>, received: Vec<Rc<InboxItem>>) {
    for item in received {
        if item.trigger == Trigger::Event && ["pause", "resume"].contains(&item.name.as_str()) {
            if script.has_started.get() {
                deliver(script, &item);
            }
        } else if (item.trigger == Trigger::Event || item.contact.is_some()) && clock::now().paused
        {
            // On the heap, its payload counts against what the script may hold.
            item.open();
            collector::collect_if_due(script);
            let mut held = script.held.borrow_mut();
            if held.len() == MAX_HELD {
                held.pop_front();
            }
            held.push_back(item);
            script.only_ticks.set(false);
        }
    }
}

#[inline(always)]
fn advance(script: &Rc<Script>, received: &[Rc<InboxItem>], dt: f64) {
    if script.only_ticks.get() && received.is_empty() {
        run_tick_handlers(script, dt, |_| false);
    } else {
        advance_in_full(script, received, dt);
    }
}

#[inline(never)]
fn advance_in_full(script: &Rc<Script>, received: &[Rc<InboxItem>], dt: f64) {
    if !script.has_started.replace(true) {
        begin(script);
    } else if !script.waiting.borrow().is_empty() {
        resume_waits(script, dt);
    }
    if !received.is_empty() || !script.held.borrow().is_empty() {
        deliver_all(script, received);
    }
    run_tick_handlers(script, dt, |function| script.is_waiting_in(function));
    script.only_ticks.set(script.waiting.borrow().is_empty());
}

#[inline(always)]
fn run_tick_handlers(script: &Rc<Script>, dt: f64, is_waiting_in: impl Fn(u32) -> bool) {
    for (behavior, (progress, tick_handlers)) in
        script.behaviors.iter().zip(&script.program.tick_handlers).enumerate()
    {
        for &(function, state) in tick_handlers {
            if (state.is_none() || state == progress.state.get()) && !is_waiting_in(function) {
                run(script, Run { behavior, function, state, ..Run::default() });
                collector::collect_if_due(script);
            }
        }
        progress.state_time.set(progress.state_time.get() + dt);
    }
}

#[inline(never)]
fn deliver_all(script: &Rc<Script>, received: &[Rc<InboxItem>]) {
    // Each item stays in the queue, which is a root, until it has been delivered.
    let first_held = || script.held.borrow().front().cloned();
    while let Some(held) = first_held() {
        deliver(script, &held);
        script.held.borrow_mut().pop_front();
    }
    received.iter().take_while(|_| script.is_enabled()).for_each(|it| deliver(script, it));
}

#[inline(never)]
fn begin(script: &Rc<Script>) {
    let manifest = &script.program.manifest;
    let behaviors = || manifest.behaviors.iter().enumerate();
    for (behavior, declared) in behaviors() {
        for &(var, function) in &declared.initializers {
            let name = &manifest.vars[var as usize];
            meter::renew();
            if !matches!(
                vars::get(script.entity, name).map_err(|halted| halted.reason()),
                Ok(Some(_))
            ) {
                let value = run(script, Run { behavior, function, ..Run::default() });
                meter::renew();
                if let Err(Halt::Error(why)) =
                    vars::set(script.entity, name, value).map_err(|halted| halted.reason())
                {
                    script.fail(Place::default(), &why);
                }
                collector::collect_if_due(script);
            }
        }
    }
    for (behavior, _) in behaviors() {
        dispatch(script, Run { behavior, ..Run::default() }, |it| {
            it.trigger == Trigger::Start && it.state.is_none()
        });
    }
    for (behavior, declared) in behaviors() {
        if !declared.states.is_empty() && script.behaviors[behavior].state.get().is_none() {
            change_state(script, behavior, 0, Place::default());
            collector::collect_if_due(script);
        }
    }
}

fn deliver(script: &Rc<Script>, item: &Rc<InboxItem>) {
    for behavior in 0..script.behaviors.len() {
        let base = Run { behavior, other: item.other, contact: item.contact, ..Run::default() };
        dispatch(script, base, |handler| {
            item.matches_handler(handler) && {
                CURRENT.payload.set(item.open());
                true
            }
        });
    }
}

/// Runs a behavior's handlers that are wanted, testing each against the state at that moment.
#[inline]
fn dispatch(script: &Rc<Script>, base: Run, wanted: impl Fn(&Handler) -> bool) {
    let current = &script.behaviors[base.behavior].state;
    for handler in &script.program.manifest.behaviors[base.behavior].handlers {
        if (handler.state.is_none() || handler.state == current.get()) && wanted(handler) {
            run(script, Run { function: handler.function, state: handler.state, ..base });
            collector::collect_if_due(script);
        }
    }
}

#[inline(never)]
fn resume_waits(script: &Rc<Script>, dt: f64) {
    script.waiting.borrow_mut().iter_mut().for_each(|it| it.advance_time(dt));
    let take_due = || {
        let mut waiting = script.waiting.borrow_mut();
        waiting
            .iter()
            .position(|it| it.is_due && script.is_enabled())
            .map(|index| waiting.remove(index))
    };
    while let Some(waiting) = take_due() {
        run(script, waiting.wake());
        collector::collect_if_due(script);
    }
}

/// Starts or resumes a run, and acts on how it ends. Gives none unless it ran to its end.
#[inline(always)]
fn run(script: &Rc<Script>, run: Run) -> Value {
    if !script.is_enabled() {
        return Value::NONE;
    }
    let behavior = run.behavior;
    enter(script, run).unwrap_or_else(|| {
        halt(script, behavior);
        Value::NONE
    })
}

#[inline(never)]
fn halt(script: &Rc<Script>, behavior: usize) {
    match why_halted(script) {
        (Halt::GoTo(state), place) => change_state(script, behavior, state, place),
        (Halt::Suspend, place) => {
            let waiting = Waiting::of_current(place);
            if script.waiting.borrow().len() == MAX_WAITING {
                script.fail(place, &format!("over {MAX_WAITING} runs are waiting at once"));
            } else {
                script.waiting.borrow_mut().push(waiting);
                script.only_ticks.set(false);
            }
        }
        (Halt::Error(message), place) => {
            script.fail(place, &message);
            if CURRENT.is_cosmetic.get() && !script.displays.get() {
                script.say(
                    Level::Warning,
                    place,
                    "the script's `on frame` handlers are turned off",
                );
            }
        }
        (Halt::Stop, _) => {}
    }
}

#[inline(never)]
fn change_state(script: &Rc<Script>, behavior: usize, state: u32, place: Place) {
    script.state_changes.set(script.state_changes.get() + 1);
    if script.state_changes.get() > MAX_STATE_CHANGES {
        return script
            .fail(place, &format!("the state changed over {MAX_STATE_CHANGES} times in one tick"));
    }
    script.waiting.borrow_mut().retain(|it| it.run.behavior != behavior || it.run.state.is_none());
    let progress = &script.behaviors[behavior];
    let handler = |trigger| {
        // A chain of states is many runs, whose garbage must not pile up.
        collector::collect_if_due(script);
        let (handlers, state) =
            (&script.program.manifest.behaviors[behavior].handlers, progress.state.get());
        let found = handlers
            .iter()
            .find(|it| it.trigger == trigger && it.state == state && script.is_enabled());
        found.map(|it| Run { behavior, function: it.function, state, ..Run::default() })
    };
    match handler(Trigger::Exit).map(|exit| execute(script, exit)) {
        Some(Err((Halt::GoTo(_), place))) => script.fail(place, "`go to` is ignored in `on exit`"),
        Some(Err((Halt::Error(message), place))) => script.fail(place, &message),
        _ => CURRENT.locals.borrow_mut().clear(),
    }
    progress.state.set(Some(state));
    progress.state_time.set(0.0);
    if let Some(enter) = handler(Trigger::Enter) {
        run(script, enter);
    }
}
