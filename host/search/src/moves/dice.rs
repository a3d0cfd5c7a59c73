//! Seeded random choices.

use glam::Vec2;
use playcrew_sandbox::Random;

pub struct Dice(Random);

impl Dice {
    pub fn new(seed: u64) -> Self {
        Self(Random::guest(seed))
    }

    pub fn seed(&mut self) -> u64 {
        u64::from(self.0.draw()) << 32 | u64::from(self.0.draw())
    }

    pub fn between(&mut self, low: f32, high: f32) -> f32 {
        low + (high - low) * (self.0.draw() >> 8) as f32 / (1 << 24) as f32
    }

    pub fn chance(&mut self, probability: f32) -> bool {
        self.between(0.0, 1.0) < probability
    }

    /// A number from `low` to `high`, with each doubling as likely as the next.
    pub fn scale(&mut self, low: u32, high: u32) -> u32 {
        // Whole numbers keep it the same on every processor.
        let base = low << self.below(1 + (high / low).ilog2() as usize);
        (base + self.below(base as usize) as u32).min(high)
    }

    pub fn below(&mut self, count: usize) -> usize {
        self.0.draw() as usize % count.max(1)
    }

    pub fn pick<'a, T>(&mut self, items: &'a [T]) -> Option<&'a T> {
        items.get(self.below(items.len()))
    }

    /// One of the items, the earlier ones being likelier.
    pub fn pick_early<'a, T>(&mut self, items: &'a [T]) -> Option<&'a T> {
        let share = self.between(0.0, 1.0);
        items.get((share * share * items.len() as f32) as usize)
    }

    pub fn direction(&mut self) -> Vec2 {
        Vec2::from_angle(self.between(0.0, std::f32::consts::TAU))
    }
}
