//! One of the parts that a playtest can be split into.

use std::fmt;
use std::ops::Range;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

const MAX_SHARDS: u32 = 10_000;

/// Part `number` of a playtest whose runs are split into `count` parts. The first is 1.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct Shard {
    pub number: u32,
    pub count: u32,
}

impl Shard {
    /// Which of `all` runs it plays.
    pub fn runs(self, all: u32) -> Range<u32> {
        let edge =
            |number: u32| (u64::from(all) * u64::from(number) / u64::from(self.count)) as u32;
        edge(self.number - 1)..edge(self.number)
    }
}

impl fmt::Display for Shard {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.number, self.count)
    }
}

impl FromStr for Shard {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let parts = text
            .split_once('/')
            .and_then(|(a, b)| a.trim().parse().ok().zip(b.trim().parse().ok()));
        let shard = parts.map(|(number, count)| Self { number, count });
        shard.filter(|it| (1..=it.count).contains(&it.number) && it.count <= MAX_SHARDS).ok_or_else(
            || {
                format!(
                    "a shard is K/N, such as 2/4, with K from 1 to N and N at most {MAX_SHARDS}"
                )
            },
        )
    }
}

impl TryFrom<String> for Shard {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

impl From<Shard> for String {
    fn from(shard: Shard) -> Self {
        shard.to_string()
    }
}

/// The heatmap's visit counts. Each entry is a floor, a pixel and a count.
pub type Visits = Vec<[u32; 3]>;
