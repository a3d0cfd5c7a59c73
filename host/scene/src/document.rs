//! Reads a `*.sky.json` file. Its text is kept, so that errors can point into it.

use std::collections::HashMap;

use playcrew_project::{Code, Error, ProjectPath, Result, TextFile, closest};
use serde::Deserialize;
use serde_json::{Map, Value as Json};

use crate::{Behavior, Entity, EntityId, EntityRef, FieldError, MAX_ENTITIES, Scene, Value, components};

const FORMAT: &str = "skywalker.scene";

#[derive(Deserialize)]
struct Document {
    #[serde(default)]
    format: String,
    name: Option<String>,
    seed: Option<u64>,
    #[serde(default)]
    entities: Vec<Record>,
}

#[derive(Default, Deserialize)]
#[serde(default, expecting = "an entity record")]
struct Record {
    id: Option<EntityId>,
    name: Option<String>,
    parent: Option<EntityRef>,
    enabled: Option<bool>,
    unique: bool,
    tags: Vec<String>,
    vars: Map<String, Json>,
    components: Map<String, Json>,
    behaviors: Vec<Behavior>,
    prefab: Option<Json>,
    #[serde(flatten)]
    loose_components: Map<String, Json>,
}

#[derive(Clone, Debug)]
pub struct SceneFile {
    pub path: ProjectPath,
    pub file: TextFile,
    pub scene: Scene,
    pub warnings: Vec<String>,
}

impl SceneFile {
    pub fn parse(path: ProjectPath, file: TextFile) -> Result<Self> {
        let document: Document =
            file.parse().map_err(|error| Error { code: Code::InvalidScene, ..error })?;
        let invalid = |steps: &[&str], message: String| {
            Code::InvalidScene.error(message).at(file.place(steps))
        };
        if document.format != FORMAT {
            let error = invalid(&["format"], "this is not a scene file".into());
            return Err(error.hint(format!("a scene has \"format\": \"{FORMAT}\"")));
        }
        if document.entities.len() > MAX_ENTITIES {
            let message = format!("a scene holds at most {MAX_ENTITIES} entities");
            return Err(Code::TooLarge.error(message).at(file.place(&["entities"])));
        }

        let mut scene = Scene::default();
        scene.name = document.name.unwrap_or_else(|| "Untitled".into());
        scene.seed = document.seed.unwrap_or(1);
        scene.reserve(document.entities.iter().filter_map(|record| record.id).max().unwrap_or(0));
        let (mut warnings, mut parents) = (Vec::new(), Vec::new());
        for (index, mut record) in document.entities.into_iter().enumerate() {
            let index = index.to_string();
            let parent = record.parent.take();
            let unnamed = record.name.is_none();
            let entity = record.into_entity(&mut warnings).map_err(|(steps, message)| {
                let steps = steps.iter().map(String::as_str);
                let steps: Vec<_> = ["entities", &index].into_iter().chain(steps).collect();
                invalid(&steps, message).hint("correct that value, or remove it to get the default")
            })?;
            let id = scene.add(entity).map_err(|why| invalid(&["entities", &index], why))?;
            if let Some(entity) = scene.get_mut(id).filter(|_| unnamed) {
                entity.name = format!("Entity {id}");
            }
            let is_root = |it: &EntityRef| [EntityRef::Id(0), EntityRef::Name("".into())].contains(it);
            parents.extend(parent.filter(|it| !is_root(it)).map(|parent| (index, id, parent)));
        }

        let mut found = HashMap::new();
        for (index, id, parent) in parents {
            let first_match = |name: &String| scene.matches(name).first().map(|entity| entity.id);
            let parent_id = *found.entry(parent.to_string()).or_insert_with_key(first_match);
            parent_id
                .ok_or_else(|| format!("the parent `{parent}` is not in the scene"))
                .and_then(|parent| scene.set_parent(id, Some(parent)))
                .map_err(|why| {
                    invalid(&["entities", &index, "parent"], why).hint("name another parent, or 0 for none")
                })?;
        }
        Ok(Self { path, file, scene, warnings })
    }

    /// `file:line:column` of a value in an entity's record.
    pub fn place(&self, id: EntityId, steps: &[&str]) -> String {
        let index = self.scene.index_of(id).unwrap_or(usize::MAX).to_string();
        self.file.place(&[&["entities", &index], steps].concat())
    }
}

/// The steps from a record to a bad value, and what is wrong with it.
type BadValue = (Vec<String>, String);

impl Record {
    fn into_entity(self, warnings: &mut Vec<String>) -> Result<Entity, BadValue> {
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
        if self.prefab.is_some_and(|prefab| prefab.is_object() && prefab.get("instance").is_none()) {
            warn("prefabs are not expanded yet, so this instance is empty".into());
        }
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
        _ => return Err((vec![name.into()], format!("`{name}` of {} must be an object", entity.name))),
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

#[cfg(test)]
pub(crate) mod tests {
    use glam::Vec3;

    use super::*;

    pub fn parse(entities: &str) -> Result<SceneFile> {
        let text = format!("{{\"format\": \"{FORMAT}\", \"entities\": [\n{entities}]}}");
        SceneFile::parse(ProjectPath::new("a.sky.json")?, TextFile { name: "a.sky.json".into(), text })
    }

    #[test]
    fn a_parent_may_follow_its_child_and_turns_it() {
        let loaded = parse(
            r#"{"id": 4, "parent": "Arm", "transform": {"position": [0, 0, -1]}},
               {"id": 4, "name": "Arm", "components": {"transform": {"rotation": [0, 90, 0], "scale": 2}}}"#,
        );
        let scene = loaded.unwrap().scene;
        assert_eq!(scene.get(4).unwrap().parent(), Some(5));
        assert!(scene.world_position(4).distance(Vec3::new(-2.0, 0.0, 0.0)) < 1e-5);
    }

    #[test]
    fn unknown_and_clamped_fields_warn() {
        let loaded = parse(r#"{"name": "A", "components": {"colider": {}, "mesh": {"metallic": 3}}}"#);
        let warnings = loaded.unwrap().warnings;
        assert!(warnings[0].contains("did you mean `collider`?"), "{warnings:?}");
        assert!(warnings[1].contains("`mesh.metallic` is out of range"), "{warnings:?}");
    }

    #[test]
    fn bad_values_are_located() {
        let message = |entities| parse(entities).unwrap_err().message;
        assert_eq!(
            message("{\"name\": \"A\", \"components\":\n {\"body\": {\"motion\": \"fast\"}}}"),
            "a.sky.json:3:22: `body.motion` of A must be one of dynamic, kinematic, static"
        );
        assert_eq!(
            message("{\"id\": 1, \"parent\": 2},\n{\"id\": 2, \"parent\": 1}"),
            "a.sky.json:3:21: an entity cannot be its own ancestor"
        );
    }
}
