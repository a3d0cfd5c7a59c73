//! A run's input, from which it can be played again.

use std::collections::VecDeque;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use playcrew_project::{Code, Result};
use playcrew_scene::InputEvent;
use serde::{Deserialize, Serialize};

const MAX_UNPACKED_BYTES: usize = 256 << 20;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Replay {
    pub seed: u64,
    pub ticks: u32,
    /// A hash of the player's position on every tick, and of the events.
    pub digest: String,
    /// Pairs of a tick and an input: JSON, deflated, in base 64.
    #[serde(rename = "inputs")]
    packed: String,
}

impl Replay {
    pub fn new(seed: u64, ticks: u32, digest: u64, inputs: &[(u32, InputEvent)]) -> Self {
        let text = serde_json::to_vec(inputs).expect("input events are plain data");
        let packed = BASE64_STANDARD.encode(miniz_oxide::deflate::compress_to_vec(&text, 3));
        Self { seed, ticks, digest: format!("{digest:016x}"), packed }
    }

    pub fn inputs(&self) -> Result<InputQueue> {
        let packed = BASE64_STANDARD.decode(&self.packed).ok();
        let text = packed.and_then(|it| {
            miniz_oxide::inflate::decompress_to_vec_with_limit(&it, MAX_UNPACKED_BYTES).ok()
        });
        text.and_then(|it| serde_json::from_slice(&it).ok()).map(InputQueue).ok_or_else(|| {
            Code::InvalidFile
                .error(format!("the stored input of the run with seed {} is damaged", self.seed))
                .hint("restore the playtest's folder, or play it again")
        })
    }
}

/// The input that a replay has yet to give, each with its tick.
#[derive(Default)]
pub struct InputQueue(VecDeque<(u32, InputEvent)>);

impl InputQueue {
    /// The next input, if it is due by this tick.
    pub fn pop_due(&mut self, tick: u32) -> Option<InputEvent> {
        self.0.pop_front_if(|it| it.0 <= tick).map(|it| it.1)
    }
}
