//! Follows one leg of a route for one tick: a walk, a jump, a drop or a platform transfer.

use crate::policy::routes::{self, Footing, Gait, Leg};
use crate::policy::{links, steering};
use crate::{Vec2, Vec3};

use super::performing::Phase;
use super::transfer::Transfer;
use super::{DT, RouteFollower, flat, sliding, to_3d};

/// With this much clearance, a player who strays notices in time.
const WIDE_CLEARANCE: f32 = 0.85;
/// How long it keeps walking toward a landing point after coming down short.
const RECOVERY_SECONDS: f32 = 0.5;
/// A miss that ends this many metres under the landing costs as much as a death.
const LONG_FALL: f32 = 4.0;

/// The state of the current leg.
#[derive(Default)]
pub struct LegState {
    /// The current heading, and the time until which it is kept.
    heading: Option<(Vec2, f32)>,
    /// Seconds by which the jump will be late.
    lateness: Option<f32>,
    /// The expected landing time, once it has taken off.
    due: Option<f32>,
    has_flown: bool,
    landed: Option<f32>,
    /// How far it has got with a link.
    pub phase: Option<Phase>,
}

impl LegState {
    pub fn is_committed(&self) -> bool {
        self.due.is_some() || self.has_flown
    }
}

pub enum Step {
    Move(Vec2),
    Wait(Vec2),
    /// The host has given this tick's input.
    Perform {
        costs_patience: bool,
    },
    Done,
    /// The player is somewhere that the plan did not expect.
    OffRoute,
}

impl RouteFollower {
    /// At full speed, but without overshooting.
    pub(super) fn toward(&self, at: &Footing, point: Vec3) -> Vec2 {
        let (offset, speed) = (flat(point - at.feet), self.limits.speed);
        let limit = self.grip.map_or(1.0, |grip| {
            sliding::braking_speed(grip, offset.length(), 0.0).min(4.0 * offset.length()) / speed
        });
        (offset / (1.5 * speed * DT)).clamp_length_max(limit.min(1.0))
    }

    pub(super) fn step_leg(
        &mut self,
        links::Leg { plain: leg, link }: links::Leg,
        at: &Footing,
        time: f32,
    ) -> Step {
        if let Some(id) = link {
            return self.perform(id, leg, at, time);
        }
        match leg.gait {
            Gait::Walk => self.walk(leg, at, time),
            Gait::Jump | Gait::Drop => self.jump_or_drop(leg, at, time),
            Gait::Transfer => self.transfer(leg, at, time),
        }
    }

    fn walk(&mut self, leg: Leg, at: &Footing, time: f32) -> Step {
        let ((way, length), offset) =
            (flat(leg.end - leg.start).normalize_and_length(), flat(at.feet - leg.start));
        let (left, aside, stride) =
            (length - offset.dot(way), offset.dot(way.perp()), self.limits.speed * DT);
        let slack = 0.15 + self.errors.lag * self.limits.speed / 2.0;
        if left < 0.6 * stride && aside.abs() < slack.max(leg.room.min(0.5)) {
            let is_elsewhere = at.grounded && (at.feet.y - leg.end.y).abs() > 1.0;
            return if is_elsewhere { Step::OffRoute } else { Step::Done };
        }
        if at.grounded && (aside.abs() > 2.5 || self.airtime > 0.4) {
            return Step::OffRoute;
        }
        if !at.grounded && at.feet.y < leg.start.y.min(leg.end.y) - self.step_height {
            return Step::Move(self.fly(at, leg.end - to_3d(way) * (left - 1.0).max(0.0)));
        }
        let ahead = (0.5 + self.errors.lag * self.limits.speed).min(left.max(0.0));
        let stays_on_path = leg.room >= WIDE_CLEARANCE || self.is_careful;
        let is_off = left < slack || stays_on_path && aside.abs() > (leg.room - 0.4).max(0.1);
        if is_off || self.leg_state.heading.is_none_or(|(_, until)| time >= until) {
            let spare = if stays_on_path { (leg.room - 0.5).max(0.0) } else { f32::MAX };
            // The drift shrinks as it nears the corner.
            let drift = (self.errors.drift * left.min(1.0)).clamp(-spare, spare);
            let (drift, aim_error) = if is_off { (0.0, 0.0) } else { (drift, self.errors.aim()) };
            let line = if left > 0.0 {
                way * ahead + way.perp() * (drift - aside)
            } else {
                flat(leg.end - at.feet)
            };
            self.leg_state.heading = Some((
                Vec2::from_angle(aim_error).rotate(line.normalize_or(way)),
                time + self.errors.lag,
            ));
        }
        let legs = self.legs.as_deref().unwrap_or_default();
        let pace =
            self.grip.map_or(1.0, |grip| sliding::safe_speed(grip, at, legs) / self.limits.speed);
        Step::Move(self.leg_state.heading.map_or(way, |it| it.0) * pace.clamp(0.1, 1.0))
    }

    pub(super) fn fly(&mut self, at: &Footing, landing: Vec3) -> Vec2 {
        let (direction, jumps) =
            steering::fly(landing - at.feet, at.velocity, self.jumps_left, at.grounded);
        if jumps && self.jump.press() {
            self.jumps_left -= 1;
        }
        direction
    }

    fn take_off(&mut self, at: &Footing, landing: Vec3, due: f32) -> Vec2 {
        (self.leg_state.due, self.take_off_point) = (self.jump.press().then_some(due), at.feet);
        steering::fly(landing - at.feet, Vec3::Y * self.limits.jump_speed, self.jumps_left, true).0
    }

    fn land(&mut self, at: &Footing, end: Vec3, time: f32) -> Step {
        let (since, is_level) =
            (*self.leg_state.landed.get_or_insert(time), (end.y - at.feet.y).abs() < 0.6);
        match flat(end - at.feet).length() {
            ..0.35 if is_level => {
                self.errors.note_success(self.take_off_point);
                Step::Done
            }
            ..1.5 if is_level && time < since + RECOVERY_SECONDS => {
                Step::Move(self.toward(at, end))
            }
            _ => {
                if !is_level {
                    self.errors.note_failure(self.take_off_point);
                }
                // A player that makes no errors will miss the same jump again.
                if end.y - at.feet.y > LONG_FALL && self.errors.lag == 0.0 {
                    self.avoid(self.take_off_point);
                }
                Step::OffRoute
            }
        }
    }

    fn jump_or_drop(&mut self, leg: Leg, at: &Footing, time: f32) -> Step {
        let (way, speed) = (flat(leg.end - leg.start).normalize_or_zero(), self.limits.speed);
        // Leaving the ground over a bump before the take-off does not count as the jump.
        self.leg_state.has_flown |= !at.grounded
            && (self.leg_state.due.is_some() || flat(at.feet - leg.start).dot(way) > 0.0);
        match (at.grounded, self.leg_state.has_flown) {
            (false, _) => return Step::Move(self.fly(at, leg.end)),
            (true, true) => return self.land(at, leg.end, time),
            (true, false) if leg.gait == Gait::Drop && at.feet.distance(leg.end) < 0.4 => {
                return Step::Done;
            }
            (true, false) if leg.gait == Gait::Drop => {
                return Step::Move(flat(leg.end - at.feet) / (1.5 * speed * DT));
            }
            _ => {}
        }
        let lateness = *self.leg_state.lateness.get_or_insert_with(|| self.errors.jump_timing());
        let past = flat(at.feet - leg.start).dot(way);
        let is_stalled = self.stalled_seconds > 3.0 * DT && past > -0.3;
        if past + speed * DT / 2.0 >= lateness * speed || is_stalled {
            return Step::Move(self.take_off(at, leg.end, time));
        }
        Step::Move(flat(leg.start + to_3d(way) * (past + 0.3) - at.feet).normalize_or(way))
    }

    fn transfer(&mut self, leg: Leg, at: &Footing, time: f32) -> Step {
        let limits = self.limits;
        let it = Transfer { leg, at: *at, limits: &limits, step_height: self.step_height };
        let platform = at.ground.filter(|id| routes::deck(*id, 0.0).is_some());
        self.leg_state.has_flown |= !at.grounded && self.leg_state.due.is_some();
        if !at.grounded {
            return Step::Move(self.fly(
                at,
                self.leg_state.due.map_or_else(|| it.waiting_point(), |due| it.landing(due - time)),
            ));
        }
        if platform == leg.onto {
            // Get well onto the platform before starting the next leg.
            return if leg.onto.is_some() && flat(it.landing(0.0) - at.feet).length() < 0.3 {
                Step::Done
            } else {
                self.land(at, it.landing(0.0), time)
            };
        }
        if self.leg_state.has_flown {
            return Step::OffRoute;
        }
        if it.can_step_across()
            || self.leg_state.due.is_some_and(|due| limits.jump_speed == 0.0 && time < due)
        {
            self.leg_state.due.get_or_insert(time + 0.5);
            return Step::Move(self.toward(at, it.landing(0.0)));
        }
        self.leg_state.due = None;
        let lateness = *self.leg_state.lateness.get_or_insert(self.errors.misjudgement);
        match it.jump_now(lateness) {
            Some(seconds) => Step::Move(self.take_off(at, it.landing(seconds), time + seconds)),
            None if flat(it.waiting_point() - at.feet).length() < 0.08 => Step::Wait(Vec2::ZERO),
            None => Step::Wait(self.toward(at, it.waiting_point())),
        }
    }
}
