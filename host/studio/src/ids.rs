//! Ids such as `T-9`. No counter is stored: the next is the highest present plus one.

use std::borrow::Cow;
use std::fmt;
use std::str::FromStr;

use playcrew_project::{Code, Error};
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::Value;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Id<const LETTER: char>(u32);

pub type TaskId = Id<'T'>;
pub type FeedbackId = Id<'F'>;
pub type DecisionId = Id<'D'>;
pub type MessageId = Id<'M'>;
pub type PlaytestId = Id<'P'>;

impl<const LETTER: char> Id<LETTER> {
    const HIGHEST: u32 = 999_999_999;

    pub(crate) fn after(present: impl IntoIterator<Item = Self>) -> Self {
        Self(present.into_iter().max().map_or(1, |highest| highest.0 + 1))
    }

    pub(crate) fn missing(self) -> Error {
        let (what, hint) = match LETTER {
            'T' => ("task", "`studio_task_list` shows the board"),
            'F' => ("feedback", "`studio_feedback_list` shows what was filed"),
            'D' => ("decision", "`studio_overview` shows the latest"),
            'M' => ("message", "`studio_inbox` with channel `*` shows the latest"),
            _ => ("playtest", "`studio_overview` names the latest"),
        };
        Code::NotFound.error(format!("there is no {what} {self}")).hint(hint)
    }
}

impl<const LETTER: char> fmt::Display for Id<LETTER> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{LETTER}-{}", self.0)
    }
}

impl<const LETTER: char> FromStr for Id<LETTER> {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let upper = text.trim().to_uppercase();
        let number = upper.strip_prefix(&format!("{LETTER}-")).unwrap_or(&upper).parse().ok();
        number
            .filter(|number| *number <= Self::HIGHEST)
            .map(Self)
            .ok_or_else(|| format!("expected an id such as {LETTER}-1, not `{text}`"))
    }
}

impl<const LETTER: char> Serialize for Id<LETTER> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de, const LETTER: char> Deserialize<'de> for Id<LETTER> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let parsed = match Value::deserialize(deserializer)? {
            Value::String(text) => text.parse(),
            other => other.to_string().parse(),
        };
        parsed.map_err(serde::de::Error::custom)
    }
}

impl<const LETTER: char> JsonSchema for Id<LETTER> {
    fn schema_name() -> Cow<'static, str> {
        format!("{LETTER}Id").into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({"type": "string"})
    }
}
