//! An entity's record in a file, to and from the entity.

use playcrew_project::closest;
use serde::Deserialize;
use serde_json::{Map, Value as Json, json};

use crate::{Behavior, Entity, EntityId, EntityRef, FieldError, Value, components};

#[derive(Default, Deserialize)]
#[serde(default, expecting = "an entity record")]
pub struct Record {
    pub id: Option<EntityId>,
    pub name: Option<String>,
    pub parent: Option<EntityRef>,
    enabled: Option<bool>,
    unique: bool,
    tags: Vec<String>,
    vars: Map<String, Json>,
    components: Map<String, Json>,
    behaviors: Vec<Behavior>,
    pub prefab: Option<Json>,
    /// The node of an imported level that it stands for.
    #[serde(rename = "node")]
    _node: Option<Json>,
    #[serde(flatten)]
    loose_components: Map<String, Json>,
}

/// The JSON path from a record to an invalid value, and the error message.
pub type BadValue = (Vec<String>, String);

impl Record {
    pub fn into_entity(self, warnings: &mut Vec<String>) -> Result<Entity, BadValue> {
        let id = self.id.unwrap_or(0);
        let mut entity = Entity {
            id,
            enabled: self.enabled.unwrap_or(true),
            unique: self.unique,
            tags: self.tags,
            vars: self.vars.iter().map(|(name, it)| (name.clone(), Value::from_json(it))).collect(),
            behaviors: self.behaviors,
            ..Entity::named(self.name.unwrap_or_else(|| format!("Entity {id}")))
        };
        let label = entity.name.clone();
        let mut warn = |text: String| warnings.push(format!("{label}: {text}"));
        for (name, fields) in &self.components {
            read_component(&mut entity, name, fields, &mut warn)
                .map_err(|(steps, why)| ([vec!["components".into()], steps].concat(), why))?;
        }
        for (name, fields) in &self.loose_components {
            if components::names().any(|known| known == name) {
                read_component(&mut entity, name, fields, &mut warn)?;
            } else {
                let keys = ["name", "parent", "enabled", "tags", "vars", "components", "behaviors"];
                warn(unknown("key", name, keys));
            }
        }
        Ok(entity)
    }
}

fn read_component(
    entity: &mut Entity,
    name: &str,
    fields: &Json,
    warn: &mut impl FnMut(String),
) -> Result<(), BadValue> {
    if !components::names().any(|known| known == name) {
        warn(unknown("component", name, components::names()));
    }
    let fields = match fields {
        Json::Object(fields) => fields,
        _ if fields.is_null() || components::fields_of(name).is_none() => return Ok(()),
        _ => {
            return Err((
                vec![name.into()],
                format!("`{name}` of {} must be an object", entity.name),
            ));
        }
    };
    let component = entity.components.ensure(name);
    for (field, value) in fields.iter().filter(|(_, value)| !value.is_null()) {
        match component.set(field, &Value::from_plain_json(value)) {
            Ok(false) => {}
            Ok(true) => warn(format!("`{name}.{field}` is out of range, and {value} was clamped")),
            Err(FieldError::Unknown) => {
                let known = components::fields_of(name).unwrap_or_default();
                warn(unknown(&format!("`{name}` field"), field, known.iter().copied()));
            }
            Err(FieldError::Expected(expected)) => {
                let message = format!("`{name}.{field}` of {} must be {expected}", entity.name);
                return Err((vec![name.into(), field.clone()], message));
            }
        }
    }
    Ok(())
}

fn unknown<'a>(what: &str, name: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    let guess = closest(name, known).map(|guess| format!("; did you mean `{guess}`?"));
    format!("the unknown {what} `{name}` is kept but has no effect{}", guess.unwrap_or_default())
}

impl Entity {
    /// Builds an entity from a record. The parent is not set.
    pub(crate) fn from_record(record: &Json, warnings: &mut Vec<String>) -> Result<Self, String> {
        let record = Record::deserialize(record).map_err(|cause| cause.to_string())?;
        record.into_entity(warnings).map_err(|(_, why)| why)
    }

    /// With every field, default or not.
    pub fn to_record(&self) -> Json {
        let fields = |name: &str| match components::fields_of(name) {
            Some(known) => known
                .iter()
                .map(|field| (*field, self.components.get(name, field).to_field_json()))
                .collect(),
            None => Value::map(self.components.others[name].clone()).to_json(),
        };
        let mut record = json!({
            "id": self.id,
            "name": self.name,
            "parent": self.parent.unwrap_or(0),
            "enabled": self.enabled,
            "unique": self.unique,
            "tags": self.tags,
            "vars": Value::map(self.vars.clone()).to_json(),
            "components": self.components.names().map(|name| (name, fields(name))).collect::<Json>(),
        });
        if !self.behaviors.is_empty() {
            record["behaviors"] = json!(self.behaviors);
        }
        record
    }
}
