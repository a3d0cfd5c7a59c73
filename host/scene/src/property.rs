//! One settable part of an entity's record, as edits and prefab overrides name it.

use std::fmt;

use playcrew_project::{Code, Error, Result};
use serde_json::{Value as Json, json};

use crate::Value;
use crate::components::{self, Components};

const KEYS: [&str; 5] = ["name", "enabled", "tags", "unique", "behaviors"];

#[derive(Clone, Debug, PartialEq)]
pub enum Property {
    /// `name`, `enabled`, `tags`, `unique` or `behaviors`.
    Key(&'static str),
    Var(String),
    Component(String),
    Field(String, String),
}

impl Property {
    pub fn parse(text: &str) -> Self {
        match text.split_once('.') {
            Some(("vars", name)) => Self::Var(name.into()),
            Some((component, field)) => Self::Field(component.into(), field.into()),
            None => KEYS
                .into_iter()
                .find(|key| *key == text)
                .map_or_else(|| Self::Component(text.into()), Self::Key),
        }
    }

    /// Refuses unknown components and fields. A file may contain them, but an edit that adds one is
    /// a mistake.
    pub(crate) fn check(&self, value: &Json) -> Result<()> {
        let (Self::Component(name) | Self::Field(name, _)) = self else { return Ok(()) };
        if value.is_null() {
            return Ok(());
        }
        if !components::names().any(|known| known == name) {
            return Err(Error::unknown("component", name, components::names())
                .with_code(Code::UnknownComponent));
        }
        match (self, value) {
            (Self::Field(_, field), _) => {
                let outcome =
                    Components::default().set(name, field, &Value::from_plain_json(value));
                outcome.map(drop).map_err(|error| error.explain(name, field))
            }
            (_, Json::Object(fields)) => fields
                .iter()
                .try_for_each(|(field, it)| Self::Field(name.clone(), field.clone()).check(it)),
            _ => Err(Code::InvalidValue
                .error(format!("`{name}` must be an object, or null to remove it"))),
        }
    }

    /// Null removes it.
    pub(crate) fn write(&self, record: &mut Json, value: Json) {
        let holder_of =
            |name: &str| if record.get(name).is_some() { None } else { Some("components") };
        let steps = match self {
            Self::Key(key) => [None, None, Some(*key)],
            Self::Var(name) => [None, Some("vars"), Some(name.as_str())],
            Self::Component(name) => [None, holder_of(name), Some(name.as_str())],
            Self::Field(name, field) => {
                [holder_of(name), Some(name.as_str()), Some(field.as_str())]
            }
        };
        put(record, &steps.into_iter().flatten().collect::<Vec<_>>(), value);
    }
}

fn put(holder: &mut Json, steps: &[&str], value: Json) {
    if !holder.is_object() {
        *holder = json!({});
    }
    match steps {
        [last] if value.is_null() => {
            _ = holder.as_object_mut().and_then(|it| it.shift_remove(*last))
        }
        [last] => holder[*last] = value,
        [first, rest @ ..] if !value.is_null() || holder.get(*first).is_some() => {
            put(&mut holder[*first], rest, value)
        }
        _ => {}
    }
}

impl fmt::Display for Property {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Key(key) => f.write_str(key),
            Self::Var(name) => write!(f, "vars.{name}"),
            Self::Component(name) => f.write_str(name),
            Self::Field(name, field) => write!(f, "{name}.{field}"),
        }
    }
}
