//! The ways in which a persona falls short of perfect play. With a skill of 1 there are none.

use playcrew_guest::policy::Persona;
use playcrew_guest::random;

/// The spread of each error for a player with no skill: radians, metres, seconds and seconds.
const AIM: f32 = 0.3;
const DRIFT: f32 = 0.5;
const JUMP_TIMING: f32 = 0.15;
const JUDGEMENT: f32 = 0.3;
/// Seconds for which a player holds one idea of where its line is, and of when things will come.
const HABIT: f32 = 1.2;

#[derive(Default)]
pub struct Slips {
    clumsiness: f32,
    /// Seconds for which it keeps a heading.
    pub lag: f32,
    /// Metres to the side of the line that it means to walk.
    pub drift: f32,
    /// Seconds by which it misjudges what moves.
    pub misjudgement: f32,
    renewed: f32,
}

/// Close to a normal draw, and never past three and a half spreads.
fn bell() -> f32 {
    ((0..4).map(|_| random::unit()).sum::<f32>() - 2.0) * 3f32.sqrt()
}

impl Slips {
    /// `care` is 1 for a player that is in a hurry, and more for one that takes its time.
    pub fn new(persona: Persona, care: f32) -> Self {
        let clumsiness = (1.0 - persona.skill).sqrt() / care;
        Self {
            clumsiness,
            lag: persona.reaction_time * clumsiness,
            renewed: f32::MIN,
            ..Self::default()
        }
    }

    fn error(&self, spread: f32) -> f32 {
        if self.clumsiness > 0.0 { bell() * spread * self.clumsiness } else { 0.0 }
    }

    pub fn renew(&mut self, time: f32) {
        if time > self.renewed + HABIT {
            (self.drift, self.misjudgement, self.renewed) =
                (self.error(DRIFT), self.error(JUDGEMENT), time);
        }
    }

    pub fn aim(&self) -> f32 {
        self.error(AIM)
    }

    /// Seconds too late.
    pub fn jump_timing(&self) -> f32 {
        self.error(JUMP_TIMING)
    }

    /// Seconds before it sets off.
    pub fn hesitation(&self) -> f32 {
        self.lag + self.clumsiness * random::unit()
    }
}
