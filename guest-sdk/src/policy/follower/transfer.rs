//! Getting onto and off moving platforms.

use crate::policy::routes::{self, Footing, Leg};
use crate::policy::steering;
use crate::{Bounds, Vec2, Vec3};

use super::limits::Limits;
use super::{DT, dodging, flat, to_3d};

/// If a jump needs at most this fraction of the longest jump, the player does not wait for a
/// shorter one.
const EASY_JUMP_SHARE: f32 = 0.6;

/// The nearest point of a deck's top that is `inset` from its edges.
fn on_deck(deck: Bounds, near: Vec3, inset: f32) -> Vec3 {
    let inset = Vec3::splat(inset).min((deck.max - deck.min) / 2.0);
    Bounds { min: deck.min + inset, max: deck.max - inset }.nearest(near).with_y(deck.max.y)
}

pub struct Transfer<'a> {
    pub leg: Leg,
    pub at: Footing,
    pub limits: &'a Limits,
    pub step_height: f32,
}

impl Transfer<'_> {
    /// Where it ends, this many seconds from now. `None` while its platform is not there.
    fn end(&self, seconds: f32, inset: f32) -> Option<Vec3> {
        self.leg.onto.map_or(Some(self.leg.end), |id| {
            routes::deck(id, seconds).map(|deck| on_deck(deck, self.at.feet, inset))
        })
    }

    /// The landing point of a jump that ends in this many seconds.
    pub fn landing(&self, seconds: f32) -> Vec3 {
        self.end(seconds.max(0.0), 0.6).unwrap_or(self.leg.end)
    }

    /// Where to wait: on a platform, at its side that is nearest the end.
    pub fn waiting_point(&self) -> Vec3 {
        let deck = self.at.ground.and_then(|id| routes::deck(id, 0.0));
        let spare =
            (EASY_JUMP_SHARE - self.leg.effort) * self.limits.reach(0.0).unwrap_or(0.0) - 0.25;
        // At a corner it stands back from two edges at once, hence the diagonal.
        let inset = (spare / std::f32::consts::SQRT_2).clamp(0.05, 0.45);
        deck.map_or(self.leg.start, |deck| {
            on_deck(deck, self.end(0.0, 0.0).unwrap_or(self.leg.end), inset)
        })
    }

    /// Whether the end is and stays within a step.
    pub fn can_step_across(&self) -> bool {
        let own = |seconds| self.at.ground.and_then(|id| routes::deck(id, seconds));
        let meets = |seconds: f32| {
            let end = self.end(seconds, 0.0)?;
            let near = own(seconds).map_or(self.leg.start, |deck| on_deck(deck, end, 0.0));
            let slack = if self.leg.onto.is_some() && own(0.0).is_some() { 0.25 } else { 0.55 };
            Some(
                flat(end - near).length() <= slack + self.leg.room
                    && (end.y - near.y).abs() <= self.step_height,
            )
        };
        self.limits.jump_speed == 0.0
            && [0.0, 0.25].into_iter().all(|seconds| meets(seconds) == Some(true))
    }

    /// The seconds that a jump would take, if now is the time for one.
    pub fn jump_now(&self, misjudgement: f32) -> Option<f32> {
        let (feet, limits) = (self.at.feet, self.limits);
        let at_best =
            self.leg.effort * limits.reach(self.leg.end.y - self.leg.start.y + 0.1).unwrap_or(0.0);
        let rise = Some(self.end(0.0, 0.0)?.y - feet.y)
            .filter(|it| limits.jump_speed > 0.0 && *it < limits.height)?;
        let seconds = (0..=limits.air_jumps).find_map(|air_jumps| {
            let guess = steering::airtime(rise, air_jumps)?;
            let seconds = steering::airtime(self.end(guess, 0.0)?.y - feet.y + 0.1, air_jumps)?;
            let end = self.end((seconds + misjudgement).max(0.0), 0.0)?;
            // The player keeps the platform's velocity until air control cancels it.
            let drift: Vec2 =
                flat(self.at.carry) * seconds / (1.0 + limits.air_control * seconds / DT);
            let gap = flat(end - feet - to_3d(drift)).length() - self.leg.room;
            let is_safe_drop = end.y - feet.y > (self.leg.end.y - self.leg.start.y).min(0.0) - 1.0;
            let range = seconds * limits.speed;
            (is_safe_drop && gap <= (EASY_JUMP_SHARE * range).max(at_best + 0.3).min(range))
                .then_some(seconds)
        })?;
        let path = || Vec::from_iter(dodging::arc(limits, feet, self.landing(seconds)));
        let ignoring = Vec::from_iter(self.at.ground.into_iter().chain(self.leg.onto));
        (!routes::threatened() || routes::danger(&path(), &ignoring).is_none()).then_some(seconds)
    }
}
