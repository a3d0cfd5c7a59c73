//! The player's input, and the input that a test gives.

use playcrew_guest::Vec3;
use playcrew_guest::behavior::events::Delivery;
use playcrew_guest::behavior::{Happening, controls};

use super::Id;
use crate::heap::Text;
use crate::host;
use crate::meter::{Outcome, charge};
use crate::testing::{self, TEST};
use crate::value::Value;

fn give(delivery: Delivery) -> Outcome<()> {
    charge(8).map(|()| TEST.with_borrow_mut(|test| test.next_tick.push(delivery)))
}

builtins! {
    fn key(name: &str) -> bool { host::call(|| controls::key_held(name))? || testing::holds(name) }
    fn key_pressed(name: &str) -> bool { host::call(|| controls::key_pressed(name))? || testing::presses(name) }
    fn action(name: &Text) -> bool { host::action(name)?.held }
    fn pressed(name: &Text) -> bool { host::action(name)?.pressed }
    fn released(name: &Text) -> bool { host::action(name)?.released }

    fn axis(name: &Text) -> Value {
        let state = host::action(name)?;
        if state.two_axes { Vec3::new(state.x, state.y, 0.0).into() } else { state.x.into() }
    }

    /// A host may ignore this request, and one with no window does.
    fn cursor_lock(_locked: Value) {}
    fn quit_game() {}

    fn do_press(key: &str) { give(Delivery { target: None, what: Happening::Key(key.to_ascii_lowercase()) })? }
    fn do_click(target: Id) { give(Delivery { target: Some(target.0), what: Happening::Click })? }
    fn do_hold(key: &str) { TEST.with_borrow_mut(|test| test.held.insert(key.to_ascii_lowercase())); }
    fn do_release(key: &str) { TEST.with_borrow_mut(|test| test.held.remove(&key.to_ascii_lowercase())); }
}
