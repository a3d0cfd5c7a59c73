//! Built-in names such as `self` and `dt`, waits, timers, logs, expectations and the game's clock.

use std::cell::RefCell;
use std::collections::BTreeSet;

use playcrew_guest::Vec3;
use playcrew_guest::behavior::clock;
use playcrew_guest::behavior::report::Level;
use wander_abi::Place;

use super::Id;
use crate::heap::Text;
use crate::meter::{Halt, Outcome, charge};
use crate::run::{CURRENT, Delay, me, with_script};
use crate::testing::TEST;
use crate::value::Value;
use crate::{format, host, vars};

const LOG_STEPS: usize = 40;

thread_local! {
    static WARNED: RefCell<BTreeSet<String>> = const { RefCell::new(BTreeSet::new()) };
}

pub(super) fn forbid_in_frame() -> Outcome<()> {
    if CURRENT.is_cosmetic.get() {
        with_script(|script| script.displays.set(false));
        return Err("`on frame` may change only how things look; do this in `on tick`".into());
    }
    Ok(())
}

fn say(level: Level, place: f64, text: &str) -> Outcome<()> {
    charge(LOG_STEPS + text.len() / 16)?;
    with_script(|script| script.say(level, Place(place as u32), text));
    Ok(())
}

fn finite(amount: f64) -> Outcome<f64> {
    if amount.is_finite() { Ok(amount) } else { Err("a wait must be finite".into()) }
}

/// Adds this tick to a timer, and returns whether it fires. If so, `rest` gives its new value.
fn timer(index: f64, interval: f64, rest: impl FnOnce(f64) -> Option<f64>) -> bool {
    with_script(|script| {
        let timer = &script.timers[index as usize];
        let Some(sum) = timer.get().map(|sum| sum + f64::from(CURRENT.now().dt)) else {
            return false;
        };
        timer.set(if sum >= interval { rest(sum) } else { Some(sum) });
        sum >= interval
    })
}

builtins! {
    fn name_self() -> Id { Id(me()) }
    fn name_other() -> Option<Id> { CURRENT.run.get().other.map(Id) }
    fn name_dt() -> f32 { CURRENT.now().dt }
    fn name_time() -> f64 { CURRENT.now().time }
    fn name_frame() -> f64 { CURRENT.now().frame.into() }
    fn name_state() -> Option<Value> { with_script(|it| it.state_name(CURRENT.run.get().behavior)) }
    fn name_state_time() -> f64 { with_script(|it| it.behaviors[CURRENT.run.get().behavior].state_time.get()) }
    fn name_contact_point() -> Option<Vec3> { CURRENT.run.get().contact.map(|it| it.point.into()) }
    fn name_contact_normal() -> Option<Vec3> { CURRENT.run.get().contact.map(|it| it.normal.into()) }
    fn name_impact() -> f32 { CURRENT.run.get().contact.map_or(0.0, |it| it.speed) }
    fn name_hit_point() -> Option<Vec3> { CURRENT.hit().map(|it| it.point) }
    fn name_hit_normal() -> Option<Vec3> { CURRENT.hit().map(|it| it.normal) }
    fn name_hit_distance() -> Option<f32> { CURRENT.hit().map(|it| it.distance) }

    fn do_payload() -> Value { CURRENT.payload.replace(Value::NONE) }
    fn do_for_bound(bound: f64) -> f64 { bound }
    fn do_repeat(count: f64) -> f64 { count }
    fn do_step(stride: f64) -> f64 { if stride == 0.0 { return Err("a `step` of 0 never ends".into()) } else { stride } }
    fn do_stop() { return Err(Halt::Stop.into()); }
    fn do_goto(state: f64) { return Err(Halt::GoTo(state as u32).into()); }
    fn do_not_in_frame() { forbid_in_frame()? }
    fn do_wait_seconds(amount: f64) { CURRENT.delay.set(Delay::Seconds(finite(amount)?)) }
    fn do_wait_frames(amount: f64) { CURRENT.delay.set(Delay::Frames(finite(amount)?)) }
    fn do_after(interval: f64, index: f64) -> bool { timer(index, interval, |_| None) }

    fn do_every(interval: f64, index: f64) -> bool {
        if interval <= 0.0 {
            return Err("`every` needs an interval above 0".into());
        }
        timer(index, interval, |sum| Some(sum % interval))
    }

    fn do_log(value: Value, place: f64) { value.with_text(|text| say(Level::Log, place, text))? }

    fn do_absent(name: &str, place: f64) {
        if WARNED.with_borrow_mut(|warned| !warned.contains(name) && warned.insert(name.into())) {
            say(Level::Warning, place, &format!("`{name}` does nothing: Playcrew does not have that part of the engine"))?;
        }
    }

    fn do_expect(holds: Value, place: f64, message: &str, left: Option<Value>, right: Option<Value>) {
        TEST.with_borrow_mut(|test| test.expectations += 1);
        if !holds.is_true() {
            let sides = left.zip(right).map(|(left, right)| format::join([left, right], " and ")).transpose()?;
            let sides = sides.map(|sides| format!("; the sides are {sides}")).unwrap_or_default();
            say(Level::Error, place, &format!("{message}{sides}"))?;
        }
    }

    fn game_var(name: &Text, value: Option<Value>) -> Value {
        if let Some(value) = value {
            forbid_in_frame()?;
            vars::set_game(name, value)?;
        }
        vars::game(name)
    }

    fn pause_game(paused: Option<Value>) { host::call(|| clock::request_pause(paused.is_none_or(Value::is_true)))? }
    fn resume_game() { host::call(|| clock::request_pause(false))? }
    fn is_paused() -> bool { host::call(clock::now)?.pause_requested }
    fn unscaled_dt() -> f32 { host::call(clock::now)?.unscaled_dt }
    fn unscaled_time() -> f64 { host::call(clock::now)?.unscaled_time }

    fn time_scale(scale: Option<f64>) -> f64 {
        if let Some(scale) = scale {
            forbid_in_frame()?;
            host::call(|| clock::request_scale(scale))?;
        }
        host::call(clock::now)?.scale_requested
    }
}
