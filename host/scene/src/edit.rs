//! Edits to a scene file. They work on its JSON, so whatever they do not touch stays as it was.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::Arc;

use indexmap::{IndexMap, IndexSet};
use playcrew_project::{Code, Error, ProjectPath, Result, TextFile, json};
use serde_json::{Map, Value as Json, json};

use crate::prefab::{self, Member, Members};
use crate::{Entity, EntityId, Fields, Inputs, Property, Scene, SceneFile};

/// Edits one scene. A failed edit may be half applied, so drop the editor after an error.
pub struct Editor {
    pub path: ProjectPath,
    /// The file's JSON, without its entity records.
    document: Json,
    stored: IndexMap<EntityId, Json>,
    members: Members,
    scene: Scene,
    /// The entities that were added, changed or removed.
    pub touched: IndexSet<EntityId>,
    pub has_new_environment: bool,
    pub warnings: Vec<String>,
}

fn invalid(why: String) -> Error {
    Code::InvalidValue.error(why)
}

impl Editor {
    pub const PREFAB_SUFFIX: &str = prefab::SUFFIX;

    pub fn open(
        SceneFile { path, file, scene, stored_ids, members, .. }: SceneFile,
    ) -> Result<Self> {
        let mut document: Json = file.parse()?;
        let Some(records) =
            document.as_object_mut().map(|it| it.entry("entities").or_insert(Json::Null).take())
        else {
            return Err(Code::InvalidScene.error("a scene is an object").at(file.place(&[])));
        };
        let records = if let Json::Array(records) = records { records } else { Vec::new() };
        let stored = stored_ids.into_iter().zip(records).collect();
        Ok(Self {
            path,
            document,
            stored,
            members,
            scene,
            touched: IndexSet::new(),
            has_new_environment: false,
            warnings: Vec::new(),
        })
    }

    /// Edits a scene that has no file, such as one that is being played.
    pub fn of_scene(path: ProjectPath, scene: Scene) -> Self {
        let stored = scene.iter().map(|entity| (entity.id, entity.to_record())).collect();
        Self {
            path,
            document: json!({}),
            stored,
            members: Members::new(),
            scene,
            touched: IndexSet::new(),
            has_new_environment: false,
            warnings: Vec::new(),
        }
    }

    pub fn scene(&self) -> &Scene {
        &self.scene
    }

    /// The entity's record as the file has it, merged with its prefab's data. The entity must
    /// exist.
    pub fn written(&self, id: EntityId) -> &Json {
        self.members.get(&id).map_or_else(|| &self.stored[&id], |member| &member.record)
    }

    /// The prefab that the entity comes from.
    pub fn prefab_of(&self, id: EntityId) -> Option<&str> {
        let root = self.members.get(&id).map_or(id, |member| member.root);
        self.stored.get(&root)?["prefab"]["source"].as_str()
    }

    /// With every default, and whatever else the file has.
    pub fn record(&self, entity: &Entity) -> Json {
        let (mut record, written) = (self.written(entity.id).clone(), self.written(entity.id));
        let mut full = entity.to_record();
        for key in ["vars", "behaviors"].into_iter().filter(|key| written.get(key).is_some()) {
            if let Some(fields) = full.as_object_mut() {
                fields.shift_remove(key);
            }
        }
        json::merge(&mut record, full);
        if let Some(Member { root, pid, .. }) =
            self.members.get(&entity.id).filter(|it| it.root != entity.id)
        {
            record["prefab"] =
                json!({"instance": root, "pid": pid, "source": self.prefab_of(*root)});
        }
        record
    }

    /// Null removes the property.
    pub fn set(&mut self, id: EntityId, property: &Property, value: Json) -> Result<()> {
        property.check(&value)?;
        let is_placement = matches!(property, Property::Key("name"))
            || property.to_string().starts_with("transform");
        if let Some(Member { root, pid, record }) = self.members.get_mut(&id) {
            property.write(record, value.clone());
            let stored = &mut self.stored[&*root];
            if *root == id {
                // The instance's own record is applied after the overrides, so a value there would
                // hide this one.
                property.write(stored, if is_placement { value.clone() } else { Json::Null });
            }
            if *root != id || !is_placement {
                let (name, overrides) = (property.to_string(), list_in(stored, "overrides"));
                let is_replaced = |old: &str| {
                    old == name
                        || old.starts_with(&format!("{name}."))
                            && matches!(property, Property::Component(_))
                };
                overrides.retain(|it| {
                    it["pid"] != *pid || !it["property"].as_str().is_some_and(is_replaced)
                });
                overrides.push(
                    json!({"pid": pid, "node": record["name"], "property": name, "value": value}),
                );
            }
        } else {
            property.write(&mut self.stored[&id], value);
        }
        self.refresh(id)
    }

    /// With every default, and whatever else the file has.
    pub fn environment(&self) -> Json {
        let mut all = self.document["environment"].clone();
        json::merge(&mut all, self.scene.environment.to_json());
        all
    }

    pub fn set_environment(&mut self, field: &str, value: Json) -> Result<()> {
        if Arc::make_mut(&mut self.scene.environment).assign(field, &value)? {
            self.warnings.push(format!("`{field}` is out of range, and {value} was clamped"));
        }
        json::merge(&mut self.document, json!({"environment": {field: value}}));
        self.has_new_environment = true;
        Ok(())
    }

    fn refresh(&mut self, id: EntityId) -> Result<()> {
        let (mut record, mut warnings) = (self.written(id).clone(), Vec::new());
        record["id"] = id.into();
        self.scene
            .put(Entity::from_record(&record, &mut warnings).map_err(invalid)?)
            .map_err(|why| Code::TooLarge.error(why))?;
        warnings.retain(|warning| !self.warnings.contains(warning));
        self.warnings.extend(warnings);
        self.touched.insert(id);
        Ok(())
    }

    pub fn set_parent(&mut self, id: EntityId, parent: Option<EntityId>) -> Result<()> {
        let Some(record) = self.stored.get_mut(&id) else {
            let error = Code::InvalidHierarchy.error(format!(
                "entity #{id} is part of a prefab, and stays where the prefab has it"
            ));
            return Err(error.hint("unpack the instance with `prefab_unpack` first"));
        };
        self.scene.set_parent(id, parent).map_err(|why| Code::InvalidHierarchy.error(why))?;
        json::merge(record, json!({"parent": parent}));
        self.touched.insert(id);
        Ok(())
    }

    /// Adds a record at the end, with a new id. It may be a prefab's instance.
    pub fn add(
        &mut self,
        record: Json,
        parent: Option<EntityId>,
        inputs: &mut Inputs,
    ) -> Result<EntityId> {
        let id = self.scene.fresh_id().map_err(invalid)?;
        let others = record.as_object().into_iter().flatten().filter(|(key, _)| *key != "id");
        self.stored.insert(
            id,
            [("id".to_owned(), json!(id))]
                .into_iter()
                .chain(others.map(|(key, it)| (key.clone(), it.clone())))
                .collect(),
        );
        self.refresh(id)?;
        self.set_parent(id, parent)?;
        self.expand(id, inputs)?;
        Ok(id)
    }

    fn expand(&mut self, id: EntityId, inputs: &mut Inputs) -> Result<()> {
        if prefab::is_instance(&self.stored[&id]["prefab"]) {
            let members = prefab::expand(
                &self.stored[&id],
                id,
                &mut self.scene,
                &HashSet::new(),
                inputs,
                &mut self.warnings,
            )?;
            self.touched.extend(members.keys());
            self.members.extend(members);
        }
        Ok(())
    }

    /// Removes an entity and its descendants, and returns how many were removed.
    pub fn remove(&mut self, id: EntityId) -> usize {
        if let Some(member) = self.members.get(&id).filter(|member| member.root != id) {
            list_in(&mut self.stored[&member.root], "removed").push(member.pid.into());
        }
        let gone = self.scene.remove(&[id]);
        self.stored.retain(|id, _| gone.binary_search(id).is_err());
        self.members.retain(|id, _| gone.binary_search(id).is_err());
        self.touched.extend(&gone);
        gone.len()
    }

    /// Copies a subtree under the same parent. Prefab instances inside it stay instances.
    pub fn duplicate(&mut self, root: EntityId, inputs: &mut Inputs) -> Result<EntityId> {
        let originals: Vec<_> = self.scene.subtree(root).map(|it| (it.id, it.parent())).collect();
        let mut copies = BTreeMap::new();
        for (id, parent) in originals {
            let member = self.members.get(&id).filter(|it| it.root != id);
            let copy = match member.and_then(|it| Some((*copies.get(&it.root)?, it.pid))) {
                Some(place) => self
                    .members
                    .range(place.0..)
                    .find(|(_, it)| (it.root, it.pid) == place)
                    .map_or(place.0, |(id, _)| *id),
                None => {
                    let mut record =
                        self.stored.get(&id).unwrap_or_else(|| self.written(id)).clone();
                    if let Some(block) = record.get_mut("prefab").and_then(Json::as_object_mut) {
                        block.shift_remove("ids");
                    }
                    self.add(
                        record,
                        parent.map(|parent| *copies.get(&parent).unwrap_or(&parent)),
                        inputs,
                    )?
                }
            };
            copies.insert(id, copy);
        }
        for copy in copies.values() {
            if let Some(record) = self.stored.get_mut(copy) {
                prefab::relink(record, "id", "id", &copies);
            }
        }
        Ok(copies[&root])
    }

    /// The text of a prefab file that holds this subtree, at the origin.
    pub fn as_prefab(&self, root: EntityId, about: Map<String, Json>) -> String {
        let mut node = self.node(root, &self.pids(root));
        Property::parse("transform.position").write(&mut node, Json::Null);
        prefab::text_of(&node, about)
    }

    fn pids(&self, root: EntityId) -> BTreeMap<EntityId, prefab::Pid> {
        self.scene.subtree(root).map(|it| it.id).zip(1..).collect()
    }

    fn node(&self, id: EntityId, pids: &BTreeMap<EntityId, prefab::Pid>) -> Json {
        let entity = self.scene.get(id).expect("it is in the subtree");
        let mut node = json!({"pid": pids[&id], "name": entity.name});
        let written = self.written(id).as_object().into_iter().flatten();
        written
            .filter(|(key, _)| !["id", "parent", "prefab"].contains(&key.as_str()))
            .for_each(|(key, it)| node[key] = it.clone());
        prefab::relink(&mut node, "id", "pid", pids);
        if !entity.children().is_empty() {
            node["children"] =
                entity.children().iter().map(|child| self.node(*child, pids)).collect();
        }
        node
    }

    /// Makes a subtree an instance of the prefab that [`as_prefab`](Self::as_prefab) made of it.
    pub fn link(&mut self, root: EntityId, source: &ProjectPath) -> Result<()> {
        let Some(entity) = self.scene.get(root).filter(|_| self.stored.contains_key(&root)) else {
            return Err(Code::InvalidHierarchy
                .error("a part of one prefab cannot be an instance of another")
                .hint("pass `link: false`"));
        };
        let mut record = json!({"id": root, "name": entity.name, "components": {"transform": entity.to_record()["components"]["transform"]}});
        json::merge(&mut record, json!({"parent": entity.parent(), "prefab": {"source": source}}));
        let pids = self.pids(root);
        let members: Vec<_> = pids
            .iter()
            .map(|(id, pid)| (*id, Member { root, pid: *pid, record: self.written(*id).clone() }))
            .collect();
        self.members.extend(members);
        self.stored.retain(|id, _| *id == root || !pids.contains_key(id));
        self.stored.insert(root, record);
        self.touched.insert(root);
        Ok(())
    }

    /// Turns the instance that has this entity into ordinary records, and returns its root.
    pub fn unpack(&mut self, id: EntityId) -> Result<EntityId> {
        let root = self
            .members
            .get(&id)
            .ok_or_else(|| {
                Code::InvalidState.error(format!("entity #{id} is not part of a prefab"))
            })?
            .root;
        let own: Vec<_> = self
            .scene
            .subtree(root)
            .filter(|it| self.members.get(&it.id).is_some_and(|it| it.root == root))
            .collect();
        let first = self.stored.get_index_of(&root).unwrap_or_default();
        for (place, entity) in (first..).zip(own) {
            let mut record =
                self.members.remove(&entity.id).map(|member| member.record).unwrap_or_default();
            json::merge(&mut record, json!({"parent": entity.parent(), "prefab": null}));
            self.stored.shift_insert(place, entity.id, record);
        }
        self.touched.insert(root);
        Ok(root)
    }

    /// Fails if the scene would not open again.
    pub fn into_checked_text(self, inputs: &mut Inputs) -> Result<String> {
        let path = self.path.clone();
        let file = TextFile { name: path.to_string(), text: self.into_text() };
        json::check_depth(&path, file.text.as_bytes())?;
        let opened = SceneFile::parse(path, file, inputs);
        let opened =
            opened.map_err(|it| it.at("nothing was changed, since the scene would not open"));
        Ok(opened?.file.text)
    }

    /// Returns the file's text. Ids that were generated on loading are written out, so that they
    /// stay the same on the next load.
    pub fn into_text(mut self) -> String {
        for (id, Member { root, pid, .. }) in
            self.members.iter().filter(|(id, member)| member.root != **id)
        {
            json::merge(&mut self.stored[root]["prefab"], json!({"ids": {pid.to_string(): id}}));
        }
        let mut first_named = HashMap::new();
        for (id, record) in &mut self.stored {
            let parent = self.scene.get(*id).and_then(Entity::parent);
            let first_match = |name: &String| self.scene.matches(name).first().map(|it| it.id);
            if record["parent"].as_str().is_some_and(|name| {
                *first_named.entry(name.to_owned()).or_insert_with_key(first_match) != parent
            }) {
                record["parent"] = parent.unwrap_or(0).into();
            }
            json::merge(record, json!({"id": id}));
        }
        self.document["entities"] = self.stored.into_values().collect();
        json::tidy(self.document)
    }
}

/// A list in an instance's `prefab` block.
fn list_in<'a>(record: &'a mut Json, key: &str) -> &'a mut Vec<Json> {
    let list = &mut record["prefab"][key];
    if !list.is_array() {
        *list = json!([]);
    }
    list.as_array_mut().expect("it was just made one")
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::test_support::parse;

    fn records(editor: Editor) -> Json {
        serde_json::from_str::<Json>(&editor.into_text()).unwrap()["entities"].take()
    }

    #[test]
    fn an_edit_keeps_what_it_does_not_touch() {
        let stored = r#"{"id": 1, "note": "mine", "vars": {"a": 1}, "components": {"sparkle": {"x": 0.10}}}"#;
        let mut editor = Editor::open(parse(stored).unwrap()).unwrap();
        for (property, value) in
            [("vars.a", json!(null)), ("vars.b", json!(2.5)), ("mesh.visible", json!(false))]
        {
            editor.set(1, &Property::parse(property), value).unwrap();
        }
        assert_eq!(
            records(editor),
            json!([{"id": 1, "note": "mine", "vars": {"b": 2.5}, "components": {"sparkle": {"x": 0.1}, "mesh": {"visible": false}}}])
        );
    }

    #[test]
    fn a_child_keeps_a_parent_that_is_renamed() {
        let mut editor =
            Editor::open(parse(r#"{"name": "Arm"}, {"name": "Hand", "parent": "Arm"}"#).unwrap())
                .unwrap();
        editor.set(1, &Property::Key("name"), json!("Wing")).unwrap();
        assert_eq!(
            records(editor),
            json!([{"id": 1, "name": "Wing"}, {"id": 2, "name": "Hand", "parent": 1}])
        );
    }
}
