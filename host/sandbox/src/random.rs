//! Seeded random streams.

use rand_core::RngCore;
use rand_pcg::Pcg32;

#[derive(Clone)]
pub struct Random(Pcg32);

impl Random {
    /// The stream that the game's scripts share.
    pub fn game(seed: u64) -> Self {
        Self(Pcg32::new(seed, seed))
    }

    /// A stream for a guest outside the game, so that its draws never shift the game's.
    pub fn guest(seed: u64) -> Self {
        Self(rand_core::SeedableRng::seed_from_u64(!seed))
    }

    pub fn draw(&mut self) -> u32 {
        self.0.next_u32()
    }
}
