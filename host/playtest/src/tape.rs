//! A run's input, from which it can be played again.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use playcrew_project::{Code, Result};
use playcrew_sim::Gesture;
use serde::{Deserialize, Serialize};

const MAX_UNPACKED_BYTES: usize = 256 << 20;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Tape {
    pub seed: u64,
    pub ticks: u32,
    /// Of where the player was on every tick, and of the events.
    pub digest: String,
    /// Pairs of a tick and a gesture: JSON, deflated, in base 64.
    inputs: String,
}

impl Tape {
    pub(crate) fn new(seed: u64, ticks: u32, digest: u64, gestures: &[(u32, Gesture)]) -> Self {
        let text = serde_json::to_vec(gestures).expect("gestures are plain data");
        let inputs = BASE64_STANDARD.encode(miniz_oxide::deflate::compress_to_vec(&text, 3));
        Self { seed, ticks, digest: format!("{digest:016x}"), inputs }
    }

    pub fn gestures(&self) -> Result<Vec<(u32, Gesture)>> {
        let packed = BASE64_STANDARD.decode(&self.inputs).ok();
        let text = packed.and_then(|it| {
            miniz_oxide::inflate::decompress_to_vec_with_limit(&it, MAX_UNPACKED_BYTES).ok()
        });
        text.and_then(|it| serde_json::from_slice(&it).ok()).ok_or_else(|| {
            Code::InvalidFile
                .error(format!("the stored input of the run with seed {} is damaged", self.seed))
                .hint("restore the playtest's folder, or play it again")
        })
    }
}
