//! Gets the player back onto the ground when it is afloat or hanging, where no route can start.

use crate::policy::routes::Footing;
use crate::policy::steering;
use crate::{Vec2, random};

use super::{Button, DT, RouteFollower, flat};

/// A player that has been off the ground this long, and is not falling fast, is not in a jump.
const AFLOAT_SECONDS: f32 = 2.0;
const FALL_SPEED: f32 = 6.0;
const SINK_SPEED: f32 = 0.1;
/// It heads on for this long, then back for as long, and so on.
const HEADING_SECONDS: f32 = 6.0;
/// The mean seconds between changes of the jump, and of each other button.
const SWITCH_SECONDS: [f32; 2] = [0.25, 1.5];

impl RouteFollower {
    /// The direction to steer in, if the player is afloat. It tries buttons as it goes.
    pub(super) fn recover(&mut self, at: &Footing, time: f32) -> Option<Vec2> {
        let is_sinking_as_planned =
            self.legs.is_some() && at.velocity.y < -SINK_SPEED && at.feet.y > self.destination.y;
        if at.grounded
            || self.is_performing()
            || is_sinking_as_planned
            || at.velocity.y < -FALL_SPEED
        {
            self.last_in_control = time;
            self.buttons.drain(..).for_each(|mut it| it.release());
        }
        let seconds = Some(time - self.last_in_control - AFLOAT_SECONDS).filter(|it| *it > 0.0)?;
        if self.legs.take().is_some() || self.buttons.is_empty() {
            let others = steering::buttons().into_iter().map(Some);
            self.buttons =
                [self.jump.control()].into_iter().chain(others).map(Button::new).collect();
        }
        for (index, button) in self.buttons.iter_mut().enumerate() {
            if random::chance(DT / SWITCH_SECONDS[index.min(1)]) {
                button.press();
            }
        }
        let turns_back = (seconds / HEADING_SECONDS) as u32 % 2 == 1;
        Some(
            flat(if turns_back { self.last_ground } else { self.destination } - at.feet)
                .clamp_length_max(1.0),
        )
    }
}
