//! The errors that a persona makes. With a skill of 1 there are none.

use crate::policy::Persona;
use crate::{Vec3, random};

/// The spread of each error for a player with no skill: radians, metres, seconds and seconds.
const AIM_SPREAD: f32 = 0.3;
const DRIFT_SPREAD: f32 = 0.5;
const JUMP_TIMING_SPREAD: f32 = 0.15;
const TIMING_SPREAD: f32 = 0.3;
/// How long the drift and the timing error stay the same before they are drawn again.
const ERROR_HOLD_SECONDS: f32 = 1.2;
/// A failure shrinks the errors within some metres by a factor, and so does a success once it has
/// to be repeated. They keep a least share.
const AFTER_FAILURE: Practice = Practice { radius: 6.0, factor: 0.88 };
const AFTER_SUCCESS: Practice = Practice { radius: 2.5, factor: 0.6 };
const MIN_ERROR_SHARE: f32 = 0.4;
const MAX_MEMORIES: usize = 512;
/// The share is worked out again after a move of this many metres.
const RECALL_DISTANCE: f32 = 0.7;
/// In a run of inputs, the share of one's timing error that the next has too.
const CARRY_OVER: f32 = 0.7;
/// The share of an error in aim that is not noticed and put right during a move.
const HELD_AIM_SHARE: f32 = 0.4;

#[derive(Clone, Copy)]
struct Practice {
    radius: f32,
    factor: f32,
}

#[derive(Default)]
pub struct PlayerErrors {
    error_scale: f32,
    /// Seconds for which it keeps a heading.
    pub lag: f32,
    /// Metres to the side of the line that it means to walk.
    pub drift: f32,
    /// Seconds by which it misjudges what moves.
    pub misjudgement: f32,
    renewed: f32,
    memories: Vec<(Vec3, Practice)>,
    /// Where its moves have worked since its last failure.
    successes: Vec<Vec3>,
    recalled_at: Option<Vec3>,
    /// The share of its errors that practice has left, at the place where it is.
    share: f32,
}

/// An approximately normal draw, which never exceeds 3.5 standard deviations.
fn roughly_normal() -> f32 {
    ((0..4).map(|_| random::unit()).sum::<f32>() - 2.0) * 3f32.sqrt()
}

impl PlayerErrors {
    /// `care` is 1 for a player that is in a hurry, and more for one that takes its time.
    pub fn new(persona: Persona, care: f32) -> Self {
        let error_scale = (1.0 - persona.skill).sqrt() / care;
        Self {
            error_scale,
            lag: persona.reaction_time * error_scale,
            renewed: f32::MIN,
            share: 1.0,
            ..Self::default()
        }
    }

    fn error(&self, spread: f32) -> f32 {
        if self.error_scale > 0.0 {
            roughly_normal() * spread * self.error_scale * self.share
        } else {
            0.0
        }
    }

    pub fn note_success(&mut self, place: Vec3) {
        if self.successes.len() < MAX_MEMORIES {
            self.successes.push(place);
        }
    }

    pub fn note_failure(&mut self, place: Vec3) {
        self.memories.extend(self.successes.drain(..).map(|it| (it, AFTER_SUCCESS)));
        self.memories.push((place, AFTER_FAILURE));
        self.memories.drain(..self.memories.len().saturating_sub(MAX_MEMORIES));
        self.recalled_at = None;
    }

    pub fn renew(&mut self, feet: Vec3, time: f32) {
        if self.recalled_at.is_none_or(|it| it.distance(feet) > RECALL_DISTANCE) {
            let near = self.memories.iter().filter(|it| it.0.distance(feet) < it.1.radius);
            self.share = near.map(|it| it.1.factor).product::<f32>().max(MIN_ERROR_SHARE);
            self.recalled_at = Some(feet);
        }
        if time > self.renewed + ERROR_HOLD_SECONDS {
            (self.drift, self.misjudgement, self.renewed) =
                (self.error(DRIFT_SPREAD), self.error(TIMING_SPREAD), time);
        }
    }

    pub fn aim(&self) -> f32 {
        self.error(AIM_SPREAD)
    }

    /// How many seconds late a jump is. Negative is early.
    pub fn jump_timing(&self) -> f32 {
        self.error(JUMP_TIMING_SPREAD)
    }

    /// The error in aim that lasts through a link.
    pub fn held_aim(&self) -> f32 {
        HELD_AIM_SHARE * self.aim()
    }

    /// How many seconds late each of a run of inputs is.
    pub fn lateness(&self, count: usize) -> Vec<f32> {
        let fresh_share = (1.0 - CARRY_OVER * CARRY_OVER).sqrt();
        let next = |last: &f32| Some(CARRY_OVER * last + fresh_share * self.jump_timing());
        std::iter::successors(Some(self.jump_timing()), next).take(count).collect()
    }

    /// Seconds before it sets off.
    pub fn hesitation(&self) -> f32 {
        self.lag + self.error_scale * random::unit()
    }
}
