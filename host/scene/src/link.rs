//! A component's reference to an entity.

use crate::fields::Field;
use crate::{EntityId, Value};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Link {
    pub(crate) id: Option<EntityId>,
    /// Used when no entity has the id.
    pub(crate) name: Option<String>,
}

impl Link {
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }
}

impl Field for Link {
    fn expected() -> String {
        "an entity, its id or its name, or none".into()
    }

    fn read(value: &Value) -> Option<Self> {
        let id = |number: f64| Some(number as EntityId).filter(|id| *id != 0);
        Some(match value {
            Value::None => Self::default(),
            Value::Entity(id) => Self { id: Some(*id), name: None },
            Value::Number(number) => Self { id: id(*number), name: None },
            Value::Text(text) => {
                match text.strip_prefix('#').and_then(|digits| digits.parse().ok()) {
                    Some(id) => Self { id: Some(id), name: None },
                    None => Self { id: None, name: Some(text.clone()).filter(|it| !it.is_empty()) },
                }
            }
            Value::Map(_) => Self {
                id: value.get("id").as_number().and_then(id),
                name: value.get("name").as_text().map(String::from),
            },
            _ => return None,
        })
    }

    fn value(&self) -> Value {
        let id = self.id.map(|id| ("id".to_owned(), Value::Number(id.into())));
        let name = self.name.clone().map(|name| ("name".to_owned(), Value::Text(name)));
        if self.is_empty() { Value::None } else { Value::map(id.into_iter().chain(name)) }
    }
}
