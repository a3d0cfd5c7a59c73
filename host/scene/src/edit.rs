//! Edits to a scene file. They work on its JSON, so whatever they do not touch stays as it was.

use playcrew_project::{Code, Error, Result, TextFile, json};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value as Json, json};

use crate::components::{self, Components};
use crate::{EntityId, EntityRef, FieldError, SceneFile, Value};

#[derive(Debug, Default, Deserialize, JsonSchema)]
pub struct EntityPatch {
    pub name: Option<String>,
    /// The new parent; 0 makes it a root.
    pub parent: Option<EntityRef>,
    pub enabled: Option<bool>,
    pub unique: Option<bool>,
    /// Replaces the tags.
    pub tags: Option<Vec<String>>,
    /// Sets these vars; null removes one. A var overrides a script's `param` of that name.
    pub vars: Option<Map<String, Json>>,
    /// Merged field by field; null removes a component.
    pub components: Option<Map<String, Json>>,
}

impl SceneFile {
    /// The entity's record as it is stored, with the id and name that it goes by.
    pub fn record(&self, id: EntityId) -> Result<Json> {
        let mut record = json!({"id": id, "name": self.scene.resolve(&EntityRef::Id(id))?.name});
        let mut document = self.file.parse()?;
        if let Json::Object(stored) = self.record_in(&mut document, id).take() {
            stored.into_iter().filter(|(key, _)| key != "id").for_each(|(key, it)| record[key] = it);
        }
        Ok(record)
    }

    /// The file as it would be after the patch.
    pub fn patched(&self, id: EntityId, patch: EntityPatch) -> Result<Self> {
        let parent = match &patch.parent {
            None => None,
            Some(EntityRef::Id(0)) => Some(0),
            Some(parent) => Some(self.scene.resolve(parent)?.id),
        };
        if parent.is_some_and(|parent| self.scene.is_within(parent, id)) {
            return Err(Code::InvalidArguments.error("an entity cannot be its own ancestor"));
        }
        let mut document = self.file.parse()?;
        let record = self.record_in(&mut document, id);
        let plain = [
            ("name", json!(patch.name)),
            ("parent", json!(parent)),
            ("enabled", json!(patch.enabled)),
            ("unique", json!(patch.unique)),
            ("tags", json!(patch.tags)),
        ];
        plain.into_iter().filter(|(_, it)| !it.is_null()).for_each(|(key, it)| record[key] = it);
        for (name, value) in patch.vars.unwrap_or_default() {
            match &mut record["vars"] {
                vars if value.is_null() => json::merge(vars, json!({name: null})),
                vars => vars[name] = value,
            }
        }
        for (name, fields) in patch.components.unwrap_or_default() {
            check_component(&name, &fields)?;
            let is_loose = record.get(&name).is_some();
            let holder = if is_loose { &mut *record } else { &mut record["components"] };
            json::merge(holder, json!({name: fields}));
        }
        let file = TextFile { name: self.file.name.clone(), text: json::tidy(document) };
        Self::parse(self.path.clone(), file)
    }

    fn record_in<'a>(&self, document: &'a mut Json, id: EntityId) -> &'a mut Json {
        &mut document["entities"][self.scene.index_of(id).expect("the caller resolved the entity")]
    }
}

/// A file may hold names that we do not know, but an edit that adds one is a mistake.
fn check_component(name: &str, fields: &Json) -> Result<()> {
    if fields.is_null() {
        return Ok(());
    }
    if !components::names().any(|known| known == name) {
        return Err(Error::unknown("component", name, components::names()));
    }
    let invalid = |message| Code::InvalidArguments.error(message);
    let fields = fields.as_object().ok_or_else(|| invalid(format!("`{name}` must be an object")))?;
    for (field, value) in fields.iter().filter(|(_, value)| !value.is_null()) {
        let outcome = Components::default().set(name, field, &Value::from_plain_json(value));
        outcome.map_err(|error| error.explain(name, field))?;
    }
    Ok(())
}

impl FieldError {
    pub fn explain(self, component: &str, field: &str) -> Error {
        match self {
            Self::Unknown => {
                let known = components::fields_of(component).unwrap_or_default();
                Error::unknown(&format!("`{component}` field"), field, known)
            }
            Self::Expected(expected) => {
                Code::InvalidArguments.error(format!("`{component}.{field}` must be {expected}"))
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::document::tests::parse;

    #[test]
    fn an_edit_keeps_what_it_does_not_touch() {
        let stored = r#"{"id": 1, "note": "mine", "vars": {"a": 1}, "components": {"sparkle": {"x": 0.10}}}"#;
        let patch = json!({"vars": {"a": null, "b": 2.5}, "components": {"mesh": {"visible": false}}});
        let edited = parse(stored).unwrap().patched(1, serde_json::from_value(patch).unwrap());
        assert_eq!(
            edited.unwrap().record(1).unwrap(),
            json!({"id": 1, "name": "Entity 1", "note": "mine", "vars": {"b": 2.5},
                   "components": {"sparkle": {"x": 0.1}, "mesh": {"visible": false}}})
        );
    }
}
