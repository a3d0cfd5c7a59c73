//! What each member has used, and the rest of `studio/usage.json`.

use indexmap::IndexMap;
use playcrew_project::json::round;
use playcrew_project::{Project, Result, Writes};
use playcrew_results::Metrics;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::format::{Format, read_or_empty, write_if_changed};
use crate::{MessageId, Object, PlaytestId, or_blank};

/// Dollars per million tokens of input, output and cache reads, by what follows `claude-`.
const PRICES: [(&str, [f64; 3]); 12] = [
    ("opus-5-6", [4.0, 20.0, 0.2]),
    ("opus-5-5", [4.0, 20.0, 0.2]),
    ("opus-5", [5.0, 25.0, 0.5]),
    ("opus-4", [5.0, 25.0, 0.5]),
    ("sonnet-5", [2.0, 10.0, 0.2]),
    ("sonnet-4", [3.0, 15.0, 0.3]),
    ("haiku-5", [0.1, 0.5, 0.01]),
    ("haiku-4", [1.0, 5.0, 0.1]),
    ("fable-5-2", [8.0, 40.0, 0.8]),
    ("fable-5-1", [10.0, 50.0, 0.25]),
    ("fable-5", [10.0, 50.0, 1.0]),
    ("mythos-5", [10.0, 50.0, 1.0]),
];
const FILE: (&str, Format) = ("studio/usage.json", Format { name: "skywalker.usage", version: 1 });
const CACHE_WRITE_FACTOR: f64 = 1.25;
/// A model, the factor by which its prices rise for a long prompt, and the tokens above which a
/// prompt is long.
const LONG_PROMPT: (&str, f64, u64) = ("claude-haiku-5", 5.0, 100_000);

/// The most that a member may use in one run of a loop.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Budget {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tokens: Option<u64>,
    /// Dollars.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub usd: Option<f64>,
}

impl Budget {
    pub fn is_unlimited(&self) -> bool {
        *self == Self::default()
    }

    /// The tighter of each limit.
    pub fn within(self, other: Self) -> Self {
        Self {
            tokens: self.tokens.into_iter().chain(other.tokens).min(),
            usd: self.usd.into_iter().chain(other.usd).reduce(f64::min),
        }
    }
}

fn prices_of(model: &str) -> Option<[f64; 3]> {
    let matches = PRICES
        .iter()
        .filter(|it| model.strip_prefix("claude-").is_some_and(|rest| rest.starts_with(it.0)));
    matches.max_by_key(|(prefix, _)| prefix.len()).map(|(_, prices)| *prices)
}

pub fn has_a_price(model: &str) -> bool {
    prices_of(model).is_some()
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Spent {
    /// Default: the member's.
    pub model: Option<String>,
    pub input_tokens: u64,
    pub output_tokens: u64,
    pub cache_read_tokens: u64,
    pub cache_write_tokens: u64,
}

impl Spent {
    pub fn tokens(&self) -> u64 {
        [self.input_tokens, self.output_tokens, self.cache_read_tokens, self.cache_write_tokens]
            .into_iter()
            .fold(0, u64::saturating_add)
    }

    pub fn dollars(&self, model: &str) -> f64 {
        let (prefix, factor, above) = LONG_PROMPT;
        let is_long = model.starts_with(prefix) && self.tokens() - self.output_tokens > above;
        let [input, output, cached] =
            prices_of(model).unwrap_or_default().map(|it| if is_long { it * factor } else { it });
        let written =
            self.input_tokens as f64 + self.cache_write_tokens as f64 * CACHE_WRITE_FACTOR;
        (written * input
            + self.output_tokens as f64 * output
            + self.cache_read_tokens as f64 * cached)
            / 1e6
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Usage {
    pub input_tokens: u64,
    pub output_tokens: u64,
    pub cache_read_tokens: u64,
    pub cache_write_tokens: u64,
    pub requests: u64,
    pub tool_calls: u64,
    pub tool_errors: u64,
    pub cost_usd: f64,
    pub last_active: String,
    #[serde(flatten)]
    pub(crate) unknown: Object,
}

impl Usage {
    pub fn tokens(&self) -> u64 {
        [self.input_tokens, self.output_tokens, self.cache_read_tokens, self.cache_write_tokens]
            .into_iter()
            .fold(0, u64::saturating_add)
    }

    pub(crate) fn add(&mut self, more: &Self) {
        let counts = [
            (&mut self.input_tokens, more.input_tokens),
            (&mut self.output_tokens, more.output_tokens),
            (&mut self.cache_read_tokens, more.cache_read_tokens),
            (&mut self.cache_write_tokens, more.cache_write_tokens),
            (&mut self.requests, more.requests),
            (&mut self.tool_calls, more.tool_calls),
            (&mut self.tool_errors, more.tool_errors),
        ];
        for (count, more) in counts {
            *count = count.saturating_add(more);
        }
        self.cost_usd = round(self.cost_usd + more.cost_usd, 6);
        self.last_active = self.last_active.clone().max(more.last_active.clone());
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Ledger {
    pub agents: IndexMap<String, Usage>,
    pub read_cursors: IndexMap<String, MessageId>,
    #[serde(with = "or_blank")]
    pub latest_playtest: Option<PlaytestId>,
    pub latest_metrics: Metrics,
    /// The ids of members that another member removed. Only the human may bring one back.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) dismissed: Vec<String>,
    #[serde(flatten)]
    pub(crate) unknown: Object,
}

impl Ledger {
    pub(crate) fn load(project: &Project) -> Result<Self> {
        read_or_empty(project, FILE, |it: &mut Self| &mut it.unknown)
    }

    pub(crate) fn save(&self, old: &Self, writes: &mut Writes) -> Result<()> {
        write_if_changed(writes, FILE, old, self)
    }

    pub fn total(&self) -> Usage {
        let mut total = Usage::default();
        for usage in self.agents.values() {
            total.add(usage);
        }
        total
    }

    /// Counts one tool call. This runs after every call, so it touches no other file.
    pub fn count_call(project: &Project, caller: &str, failed: bool) -> Result<()> {
        project.change(|writes| {
            let old = Self::load(project)?;
            let call = Usage {
                tool_calls: 1,
                tool_errors: failed.into(),
                last_active: crate::now(),
                ..Usage::default()
            };
            let mut ledger = old.clone();
            ledger.agents.entry(caller.into()).or_default().add(&call);
            ledger.save(&old, writes)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_longest_prefix_sets_the_price() {
        let spent = Spent {
            input_tokens: 1_000_000,
            output_tokens: 100_000,
            cache_write_tokens: 1_000_000,
            ..Spent::default()
        };
        let costs =
            ["claude-opus-5-5-2026", "claude-opus-5", "llama"].map(|model| spent.dollars(model));
        assert_eq!(costs, [11.0, 13.75, 0.0]);
    }
}
