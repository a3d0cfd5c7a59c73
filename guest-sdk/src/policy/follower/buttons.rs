//! Presses the game's buttons, whether they are keys or actions.

use crate::policy::input;
use crate::policy::routes::Control;

/// Longer than any run, so that an input lasts until it is changed.
const HOLD_TICKS: u32 = 360_000;

/// Presses a control for one tick.
pub fn tap(control: &Control) {
    match control {
        Control::Key(key) => input::press_key(key),
        Control::Action((name, x, y)) => input::set_action(name, *x, *y, 1),
    }
}

pub struct Button {
    control: Option<Control>,
    is_down: bool,
}

impl Button {
    pub fn new(control: Option<Control>) -> Self {
        Self { control, is_down: false }
    }

    pub fn control(&self) -> Option<Control> {
        self.control.clone()
    }

    /// Presses and holds it, and returns whether it did. If it is already held, it is released for
    /// this tick instead.
    pub fn press(&mut self) -> bool {
        self.is_down = !self.is_down;
        match (&self.control, self.is_down) {
            (None, _) => return false,
            (Some(Control::Key(key)), true) => {
                input::press_key(key);
                input::hold_key(key);
            }
            (Some(Control::Key(key)), false) => input::release_key(key),
            (Some(Control::Action((name, x, y))), true) => {
                input::set_action(name, *x, *y, HOLD_TICKS)
            }
            (Some(Control::Action((name, ..))), false) => input::release_action(name),
        }
        self.is_down
    }

    pub fn release(&mut self) {
        if self.is_down {
            self.press();
        }
    }
}
