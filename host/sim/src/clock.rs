//! The game's own time: its pause and its scale. A request takes effect on the next tick.

use playcrew_game::DT;
use playcrew_scene::{Event, Value};

const MAX_SCALE: f64 = 10.0;

#[derive(Clone)]
pub struct Clock {
    /// Game time in seconds. It stops while the game is paused.
    pub time: f64,
    pub is_paused: bool,
    pub wants_pause: bool,
    scale: f64,
    wanted_scale: f64,
}

impl Default for Clock {
    fn default() -> Self {
        Self { time: 0.0, is_paused: false, wants_pause: false, scale: 1.0, wanted_scale: 1.0 }
    }
}

impl Clock {
    pub fn wanted_scale(&self) -> f64 {
        self.wanted_scale
    }

    pub fn request_scale(&mut self, scale: f64) {
        if !scale.is_nan() {
            self.wanted_scale = scale.clamp(0.0, MAX_SCALE);
        }
    }

    pub fn dt(&self) -> f32 {
        DT * self.scale as f32
    }

    /// Applies the requested pause and scale. Returns a `pause` or `resume` event if the pause
    /// changed.
    pub(crate) fn begin_tick(&mut self) -> Option<Event> {
        self.scale = self.wanted_scale;
        let has_changed =
            std::mem::replace(&mut self.is_paused, self.wants_pause) != self.is_paused;
        has_changed.then(|| Event {
            name: if self.is_paused { "pause" } else { "resume" }.into(),
            sender: None,
            payload: Value::None,
        })
    }

    /// The seconds that the game advances on this tick. `None` if it is paused or its scale is
    /// zero.
    pub(crate) fn running_dt(&self) -> Option<f32> {
        Some(self.dt()).filter(|dt| *dt > 0.0 && !self.is_paused)
    }
}
