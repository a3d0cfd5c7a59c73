//! The errors that a persona makes. With a skill of 1 there are none.

use playcrew_guest::policy::Persona;
use playcrew_guest::random;

/// The spread of each error for a player with no skill: radians, metres, seconds and seconds.
const AIM_SPREAD: f32 = 0.3;
const DRIFT_SPREAD: f32 = 0.5;
const JUMP_TIMING_SPREAD: f32 = 0.15;
const TIMING_SPREAD: f32 = 0.3;
/// How long the drift and the timing error stay the same before they are drawn again.
const ERROR_HOLD_SECONDS: f32 = 1.2;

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
            ..Self::default()
        }
    }

    fn error(&self, spread: f32) -> f32 {
        if self.error_scale > 0.0 { roughly_normal() * spread * self.error_scale } else { 0.0 }
    }

    pub fn renew(&mut self, time: f32) {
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

    /// Seconds before it sets off.
    pub fn hesitation(&self) -> f32 {
        self.lag + self.error_scale * random::unit()
    }
}
