//! Reads a `*.sky.json` file. Its text is kept, so that errors can point into it.

use std::collections::{HashMap, HashSet};

use playcrew_project::{Code, Error, ProjectPath, Result, TextFile};
use serde::Deserialize;
use serde_json::Value as Json;

use crate::prefab::{self, Members};
use crate::record::Record;
use crate::{EntityId, EntityRef, Environment, GameSettings, Inputs, MAX_ENTITIES, Scene};

pub(crate) const FORMAT: &str = "skywalker.scene";

#[derive(Deserialize)]
struct Document {
    #[serde(default)]
    format: String,
    name: Option<String>,
    seed: Option<u64>,
    #[serde(default)]
    environment: Json,
    #[serde(default)]
    entities: Vec<Record>,
}

#[derive(Clone, Debug)]
pub struct SceneFile {
    pub path: ProjectPath,
    pub file: TextFile,
    pub scene: Scene,
    pub warnings: Vec<String>,
    /// The entity id of each record, in file order.
    pub(crate) stored_ids: Vec<EntityId>,
    pub(crate) members: Members,
}

impl SceneFile {
    pub const SUFFIX: &str = ".sky.json";

    pub fn text_of(name: &str, entities: Json) -> String {
        playcrew_project::json::tidy(
            serde_json::json!({"format": FORMAT, "version": 1, "name": name, "seed": 1, "entities": entities}),
        )
    }

    pub fn parse(path: ProjectPath, file: TextFile, inputs: &mut Inputs) -> Result<Self> {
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
        let claimed: HashSet<_> = document.entities.iter().filter_map(|record| record.id).collect();
        let blocks = document.entities.iter().filter_map(|record| record.prefab.as_ref());
        let has_instances = blocks.clone().any(prefab::is_instance);
        scene.reserve(
            blocks.flat_map(prefab::member_ids).chain(claimed.iter().copied()).max().unwrap_or(0),
        );
        let whole: Json = if has_instances { file.parse()? } else { Json::Null };
        let (mut stored_ids, mut members) = (Vec::new(), Members::new());
        let (mut warnings, mut parents) = (Vec::new(), Vec::new());
        scene.environment = Environment::read(&document.environment, &mut warnings).into();
        for (index, mut record) in document.entities.into_iter().enumerate() {
            let (stored, index) = (&whole["entities"][index], index.to_string());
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
            stored_ids.push(id);
            if prefab::is_instance(&stored["prefab"]) {
                let expanded =
                    prefab::expand(stored, id, &mut scene, &claimed, inputs, &mut warnings);
                members.extend(
                    expanded
                        .map_err(|error| error.at(file.place(&["entities", &index, "prefab"])))?,
                );
            }
            let is_root =
                |it: &EntityRef| [EntityRef::Id(0), EntityRef::Name("".into())].contains(it);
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
                    invalid(&["entities", &index, "parent"], why)
                        .hint("name another parent, or 0 for none")
                })?;
        }
        Ok(Self { path, file, scene, warnings, stored_ids, members })
    }

    /// `file:line:column` of a value in an entity's record.
    pub fn place(&self, id: EntityId, steps: &[&str]) -> String {
        let id = self.members.get(&id).map_or(id, |member| member.root);
        let index = self
            .stored_ids
            .iter()
            .position(|stored| *stored == id)
            .unwrap_or(usize::MAX)
            .to_string();
        self.file.place(&[&["entities", &index], steps].concat())
    }
}

impl Inputs<'_> {
    /// Loads the named scene, or else the project's start scene.
    pub fn scene(&mut self, named: Option<&ProjectPath>) -> Result<SceneFile> {
        let path = match named {
            Some(path) => path.clone(),
            None => GameSettings::load(self)?.start_scene(self.project())?,
        };
        let file = self.text("scene", &path)?;
        SceneFile::parse(path, file, self)
    }
}

#[cfg(test)]
mod tests {
    use glam::Vec3;

    use crate::test_support::parse;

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
        let loaded =
            parse(r#"{"name": "A", "components": {"colider": {}, "mesh": {"metallic": 3}}}"#);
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
