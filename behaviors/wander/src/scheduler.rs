//! Which of a script's handlers run on its turn: events, waits, states and errors.

use std::rc::Rc;

use playcrew_guest::behavior::report::Level;
use playcrew_guest::behavior::{MAX_HELD, clock};
use wander_abi::{Handler, Place, Trigger};

use crate::inbox::InboxItem;
use crate::meter::{self, Halt, REGISTERS};
use crate::run::{self, CURRENT, Run, Waiting, enter, execute, why_halted};
use crate::script::{Program, Progress, Script, Tick};
use crate::value::Value;
use crate::{collector, vars};

const MAX_WAITING: usize = 64;
const MAX_STATE_CHANGES: u32 = 32;

pub fn display(script: &Rc<Script>) {
    for behavior in (0..script.behaviors.len()).filter(|_| script.has_started.get()) {
        dispatch(script, Run { behavior, ..Run::default() }, |it| {
            it.trigger == Trigger::Frame && script.displays.get()
        });
    }
}

/// A stopped script receives only `pause` and `resume`. While the game is paused, other events are
/// queued for it.
pub fn handle_while_stopped(script: &Rc<Script>, received: Vec<Rc<InboxItem>>) {
    script.state_changes.set(0);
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

pub fn advance(script: &Rc<Script>, received: &[Rc<InboxItem>]) {
    script.state_changes.set(0);
    if !script.has_started.replace(true) {
        begin(script);
    } else if !script.waiting.borrow().is_empty() {
        resume_waits(script, CURRENT.now().dt.into());
    }
    if !received.is_empty() || !script.held.borrow().is_empty() {
        deliver_all(script, received);
    }
    run_tick_handlers(script, 0, 0);
}

/// Ends a turn with the `on tick` handlers from this behavior on, but for some of its first.
fn run_tick_handlers(script: &Rc<Script>, first: usize, mut skipped: usize) {
    for (behavior, progress) in script.behaviors.iter().enumerate().skip(first) {
        let all = &script.program.tick_handlers[behavior];
        for &(function, state) in &all[std::mem::take(&mut skipped)..] {
            if (state.is_none() || state == progress.state.get()) && !script.is_waiting_in(function)
            {
                run(script, Run { behavior, function, state, ..Run::default() });
                collector::collect_if_due(script);
            }
        }
        progress.state_time.set(progress.state_time.get() + f64::from(CURRENT.now().dt));
    }
    script.only_ticks.set(script.is_enabled() && script.waiting.borrow().is_empty());
}

/// As `advance`, for a script that only ticks and has received nothing. The current run must be the
/// default one but for its behavior, and it is left so.
#[inline(always)]
pub fn tick(program: &Program, script: &Rc<Script>) {
    // Most scripts have one behavior, and a loop takes as long as a short handler.
    if let ([tick], [progress]) = (&*program.ticks, &*script.behaviors) {
        tick_behavior(program, script, (0, (tick, progress)));
        return;
    }
    for behavior in program.ticks.iter().zip(&script.behaviors).enumerate() {
        if !tick_behavior(program, script, behavior) {
            return;
        }
    }
}

/// Returns whether the behaviors after it have still to be ticked.
#[inline(always)]
fn tick_behavior(
    program: &Program,
    script: &Rc<Script>,
    (behavior, (tick, progress)): (usize, (&Option<Tick>, &Progress)),
) -> bool {
    if let Some(tick) = tick {
        CURRENT.run.set(Run { behavior, ..CURRENT.run.get() });
        run::begin();
        REGISTERS.state.set(progress.state.get().unwrap_or(u32::MAX));
        let end = tick();
        let is_overspent = program.count_steps(REGISTERS.tick_steps.get());
        if is_overspent | (end != 0) | collector::is_due() {
            finish_tick(script, end);
            return false;
        }
    }
    progress.state_time.set(progress.state_time.get() + REGISTERS.dt.get().as_float());
    true
}

/// Takes over from `tick` when there is something to act on. `end` is what the compiled tick gave.
#[cold]
#[inline(never)]
fn finish_tick(script: &Rc<Script>, end: i32) {
    let behavior = CURRENT.run.get().behavior;
    let handlers = &script.program.tick_handlers[behavior];
    let done = if end == 0 { handlers.len() } else { end.unsigned_abs() as usize };
    script.state_changes.set(0);
    script.spend(if end == 0 { 0 } else { run::cost() });
    if end < 0 {
        let (function, state) = handlers[done - 1];
        CURRENT.run.set(Run { function, state, ..CURRENT.run.get() });
        halt(script, behavior);
    }
    collector::collect_if_due(script);
    run_tick_handlers(script, behavior, done);
    CURRENT.run.set(Run::default());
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
