//! Follows a leg that is a link: lines up at its start, waits for the moment, and performs it.

use crate::Vec2;
use crate::policy::links::{self, Outcome};
use crate::policy::routes::{Footing, Leg};

use super::movement::Step;
use super::{DT, RouteFollower, flat};

/// The seconds that it takes over lining up, on firm and on slippery ground.
const LINE_UP_SECONDS: [f32; 2] = [1.5, 6.0];
/// After that, this many metres from the start is near enough.
const MAX_START_ERROR: f32 = 0.5;
/// Only this many seconds of a link cost patience, so that a long one may be tried as often as a jump.
const IMPATIENT_SECONDS: f32 = 1.0;

#[derive(Clone, Copy)]
pub enum Phase {
    /// With the time at which it began.
    LiningUp(f32),
    /// With the time at which to go.
    Waiting(f32),
    Performing {
        since: f32,
        aim_error: f32,
    },
}

impl RouteFollower {
    pub(super) fn is_performing(&self) -> bool {
        self.legs.is_some() && matches!(self.leg_state.phase, Some(Phase::Performing { .. }))
    }

    pub(super) fn perform(&mut self, id: u32, leg: Leg, at: &Footing, time: f32) -> Step {
        let distance = flat(leg.start - at.feet).length();
        let is_in_place = distance < (0.7 * self.limits.speed * DT).max(0.05);
        let keep_place = if is_in_place { Vec2::ZERO } else { self.toward(at, leg.start) };
        let next = match *self.leg_state.phase.get_or_insert(Phase::LiningUp(time)) {
            Phase::LiningUp(since) => {
                let is_late = time > since + LINE_UP_SECONDS[usize::from(self.grip.is_some())];
                let is_still = at.grounded && flat(at.velocity - at.carry).length() < 0.2;
                if !(is_in_place && is_still || is_late) {
                    return Step::Wait(keep_place);
                } else if distance > MAX_START_ERROR || (at.feet.y - leg.start.y).abs() > 1.0 {
                    return Step::OffRoute;
                }
                let Some(link) = links::get(id) else { return Step::OffRoute };
                match links::opening(id) {
                    None if link.conditional => return Step::OffRoute,
                    Some(wait) if link.window.is_some() => {
                        Phase::Waiting(time + wait + self.errors.jump_timing())
                    }
                    wait => Phase::Waiting(time + wait.unwrap_or(0.0)),
                }
            }
            Phase::Waiting(until) if time + DT / 2.0 < until => return Step::Wait(keep_place),
            Phase::Waiting(_) => {
                let count = links::get(id).map_or(0, |it| it.steps.len());
                self.jump.release();
                links::begin(id, &self.errors.lateness(count));
                Phase::Performing { since: time, aim_error: self.errors.held_aim() }
            }
            Phase::Performing { since, aim_error } => {
                return match links::perform(aim_error) {
                    Outcome::Going => {
                        Step::Perform { costs_patience: time < since + IMPATIENT_SECONDS }
                    }
                    Outcome::Made => {
                        self.errors.note_success(leg.start);
                        Step::Done
                    }
                    Outcome::Missed => {
                        self.errors.note_failure(leg.start);
                        Step::OffRoute
                    }
                };
            }
        };
        self.leg_state.phase = Some(next);
        self.perform(id, leg, at, time)
    }
}
