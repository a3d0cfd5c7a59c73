//! Seeded randomness from the host: the same seed repeats the same draws.

/// A number from 0 up to, but not including, 1.
pub fn unit() -> f32 {
    (crate::shared::wit::random::next() >> 8) as f32 / (1 << 24) as f32
}

pub fn between(low: f32, high: f32) -> f32 {
    low + (high - low) * unit()
}

/// True with this probability.
pub fn chance(probability: f32) -> bool {
    unit() < probability
}
