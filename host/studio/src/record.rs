//! What the studio's records have in common.

use jiff::Timestamp;
use playcrew_project::{Code, Result, is_reserved_name};
use serde::{Deserialize, Serialize};

/// Free JSON, and the keys of a record that we do not know and must keep.
pub type Object = serde_json::Map<String, serde_json::Value>;

const MAX_NAME_BYTES: usize = 100;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Note {
    pub by: String,
    pub at: String,
    pub text: String,
    #[serde(flatten)]
    pub unknown: Object,
}

/// Lower case; keeps letters, digits and `_`; other runs become one `-`.
pub fn slug(text: &str) -> String {
    let lower = text.to_lowercase();
    let words = lower.split(|letter: char| !letter.is_alphanumeric() && letter != '_');
    words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join("-")
}

/// A slug that every system accepts as a file's name.
pub(crate) fn file_slug(what: &str, text: &str) -> Result<String> {
    let name = slug(text);
    if name.is_empty() || name.len() > MAX_NAME_BYTES || is_reserved_name(&name) {
        let hint = format!(
            "it names a file: use 1 to {MAX_NAME_BYTES} letters or digits, and no name that Windows reserves"
        );
        return Err(Code::InvalidArguments
            .error(format!("`{}` cannot be {what}", playcrew_project::shorten(text, 200)))
            .hint(hint));
    }
    Ok(name)
}

pub(crate) fn not_blank(what: &str, text: String) -> Result<String> {
    if text.trim().is_empty() {
        Err(Code::InvalidArguments.error(format!("`{what}` must not be blank")))
    } else {
        Ok(text)
    }
}

pub(crate) fn set_if_given<T>(field: &mut T, given: Option<T>) {
    if let Some(given) = given {
        *field = given;
    }
}

pub(crate) fn add_once<T: PartialEq>(list: &mut Vec<T>, item: T) {
    if !list.contains(&item) {
        list.push(item);
    }
}

/// The time, as records state it.
pub fn now() -> String {
    stamp(Timestamp::now())
}

pub(crate) fn stamp(time: Timestamp) -> String {
    format!("{time:.0}")
}

/// Stores `None` as `""`.
pub mod or_blank {
    use serde::de::{DeserializeOwned, Error};
    use serde::{Deserialize, Deserializer, Serialize, Serializer};
    use serde_json::Value;

    pub fn serialize<T: Serialize, S: Serializer>(
        value: &Option<T>,
        serializer: S,
    ) -> Result<S::Ok, S::Error> {
        match value {
            Some(value) => value.serialize(serializer),
            None => serializer.serialize_str(""),
        }
    }

    pub fn deserialize<'de, T: DeserializeOwned, D: Deserializer<'de>>(
        deserializer: D,
    ) -> Result<Option<T>, D::Error> {
        match Value::deserialize(deserializer)? {
            blank if blank == "" => Ok(None),
            value => serde_json::from_value(value).map_err(D::Error::custom),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn slugs_keep_every_script() {
        assert_eq!(slug("  Zoë's  Level_2! "), "zoë-s-level_2");
        assert_eq!(slug("../../テスト"), "テスト");
        assert!(file_slug("an id", "CON").is_err() && file_slug("an id", "!!").is_err());
    }
}
