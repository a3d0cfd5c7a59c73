//! Brings a plan into a scene. What only the user changed since the last import stays.

use std::collections::{HashMap, HashSet};

use indexmap::{IndexMap, IndexSet};
use playcrew_project::Result;
use playcrew_scene::{Editor, Entity, EntityId, Inputs, Property, Value};
use serde::Serialize;
use serde_json::{Value as Json, json};

use crate::ledger::{Ledger, Made};
use crate::plan::{Plan, Planned, behavior, listed};

/// Where both changed a value the user's stands, but for this one, which the import's flags set.
const SET_BY_FLAGS: &str = ".components.character";

#[derive(Debug, Default, Serialize)]
pub struct Changes {
    pub added: Vec<String>,
    pub renamed: Vec<String>,
    pub moved: Vec<String>,
    pub changed: Vec<String>,
    pub removed: Vec<String>,
    /// Gone from the export, and kept for the work that is in them.
    pub disabled: Vec<String>,
    pub conflicts: Vec<String>,
}

impl std::fmt::Display for Changes {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let groups = [
            ("Added", &self.added),
            ("Renamed", &self.renamed),
            ("Moved", &self.moved),
            ("Changed", &self.changed),
            ("Removed", &self.removed),
            ("Gone from the export, but disabled and kept for your edits", &self.disabled),
            ("Edited on both sides", &self.conflicts),
        ];
        let mut told = groups.into_iter().filter(|(_, names)| !names.is_empty()).peekable();
        if told.peek().is_none() {
            return writeln!(f, "Nothing changed.");
        }
        told.try_for_each(|(what, names)| writeln!(f, "{what}: {}", listed(names)))
    }
}

fn keys<'a>(objects: &[&'a Json]) -> IndexSet<&'a String> {
    objects.iter().filter_map(|it| it.as_object()).flat_map(|it| it.keys()).collect()
}

fn three_way(path: &str, [old, new, mine]: [&Json; 3], conflicts: &mut Vec<String>) -> Json {
    let items = |it: &Json| it.as_array().cloned().unwrap_or_default();
    if new == old || new == mine {
        mine.clone()
    } else if mine == old {
        new.clone()
    } else if [".tags", ".behaviors"].contains(&path) {
        let (old, new, mine) = (items(old), items(new), items(mine));
        let added = new.iter().filter(|it| !old.contains(it) && !mine.contains(it));
        mine.iter()
            .filter(|it| new.contains(it) || !old.contains(it))
            .chain(added)
            .cloned()
            .collect()
    } else if mine.is_object() && (new.is_object() || path == ".vars") {
        let inner = |key: &String| {
            (
                key.clone(),
                three_way(&format!("{path}.{key}"), [&old[key], &new[key], &mine[key]], conflicts),
            )
        };
        keys(&[mine, new]).into_iter().map(inner).filter(|(_, it)| !it.is_null()).collect()
    } else {
        let field = path.trim_start_matches(".components");
        if path.starts_with(SET_BY_FLAGS) {
            conflicts.push(format!("{field} (the import's stands; yours was {mine})"));
            return new.clone();
        }
        conflicts.push(format!("{field} (yours stands; the export has {new})"));
        mine.clone()
    }
}

/// Ids are used again and names change, so each entity's record names its node.
const NODE: Property = Property::Key("node");

/// Moves the ledger's entries to the names that their nodes have now. A node is known by being the
/// player, or under the same parent by its own name or by its place and looks.
fn follow_renames(
    plan: &Plan,
    ledger: &mut Ledger,
    editor: &mut Editor,
    changes: &mut Changes,
) -> Result<()> {
    let mut gone = Vec::from_iter(
        ledger.entities.keys().filter(|it| !plan.entities.contains_key(*it)).cloned(),
    );
    let (leaf, is_player) = (
        |name: &str| name.rsplit('/').next().map(String::from),
        |it: &Planned| it.record["tags"][0] == "player",
    );
    for (name, new) in plan
        .entities
        .iter()
        .filter(|(name, _)| !ledger.entities.contains_key(*name))
        .collect::<Vec<_>>()
    {
        let is_it = |old_name: &String| {
            let old = &ledger.entities[old_name].planned;
            let lies_alike = !new.looks.is_empty()
                && old.looks == new.looks
                && old.record["components"]["transform"] == new.record["components"]["transform"];
            is_player(old) && is_player(new)
                || old.parent == new.parent && (lies_alike || leaf(old_name) == leaf(name))
        };
        let Some(old_name) = gone.iter().position(is_it).map(|at| gone.remove(at)) else {
            continue;
        };
        let Some(made) = ledger.entities.shift_remove(&old_name) else { continue };
        if let Some(id) = locate(editor, &old_name, &made) {
            editor.set(id, &NODE, name.as_str().into())?;
            (editor.written(id)["name"] == old_name)
                .then(|| editor.set(id, &Property::Key("name"), name.as_str().into()))
                .transpose()?;
            changes.renamed.push(format!("{old_name} to {name}"));
        }
        ledger
            .entities
            .values_mut()
            .filter(|it| it.planned.parent.as_ref() == Some(&old_name))
            .for_each(|it| it.planned.parent = Some(name.clone()));
        ledger.entities.insert(name.clone(), made);
    }
    Ok(())
}

fn locate(editor: &Editor, name: &str, made: &Made) -> Option<EntityId> {
    editor.scene().get(made.id).map(|it| it.id).filter(|id| editor.written(*id)["node"] == name)
}

fn update(
    id: EntityId,
    name: &str,
    [old, new]: [&Planned; 2],
    editor: &mut Editor,
    changes: &mut Changes,
) -> Result<()> {
    let (mine, mut conflicts) = (editor.written(id).clone(), Vec::new());
    let merged = three_way("", [&old.record, &new.record, &mine], &mut conflicts);
    let inside = |group: &'static str, property: fn(String) -> Property| {
        keys(&[&mine[group], &merged[group]])
            .into_iter()
            .map(move |key| (property(key.clone()), group, Some(key)))
    };
    let whole = ["tags", "behaviors", "enabled"].map(|key| (Property::Key(key), key, None));
    for (property, group, key) in
        inside("components", Property::Component).chain(inside("vars", Property::Var)).chain(whole)
    {
        let [before, after] =
            [&mine, &merged].map(|it| key.map_or(&it[group], |key| &it[group][key]));
        if before != after {
            editor.set(id, &property, after.clone())?;
        }
    }
    let placing = |it: &Planned| (it.parent.clone(), it.record["components"]["transform"].clone());
    let mut unmoved = Planned { parent: old.parent.clone(), ..new.clone() };
    unmoved.record["components"]["transform"] = placing(old).1;
    changes.moved.extend((placing(old) != placing(new)).then(|| name.into()));
    changes.changed.extend((unmoved != *old).then(|| name.into()));
    changes.conflicts.extend(conflicts.into_iter().map(|it| format!("{name}{it}")));
    Ok(())
}

fn disable(id: EntityId, editor: &mut Editor) -> Result<()> {
    editor.set(id, &Property::Key("enabled"), false.into())?;
    editor.set(id, &Property::parse("mesh.mesh"), Json::Null)
}

/// Takes an entity out from under its parent, and leaves it where it was.
fn free(id: EntityId, editor: &mut Editor) -> Result<()> {
    let scene = editor.scene();
    let parts = [
        scene.world_position(id),
        playcrew_scene::components::degrees_of(scene.world_rotation(id)),
        scene.world_scale(id),
    ];
    editor.set_parent(id, None)?;
    let [position, rotation, scale] = parts.map(|it| Value::Vector(it).to_json());
    editor.set(
        id,
        &Property::parse("transform"),
        json!({"position": position, "rotation": rotation, "scale": scale}),
    )
}

/// One that is kept stays in the ledger as it is left, so that its node can come back to it.
fn retire(
    gone: Vec<(String, Made)>,
    editor: &mut Editor,
    ledger: &mut Ledger,
    changes: &mut Changes,
) -> Result<()> {
    let has_work = |Made { id, planned }: &Made| {
        let [mine, made] = [editor.written(*id), &planned.record].map(|it| {
            let mut own = json!([it["behaviors"], it["vars"], it["tags"], it["components"]]);
            own[3]["transform"] = Json::Null;
            own
        });
        mine != made
    };
    let doomed: HashSet<_> =
        gone.iter().filter(|(_, it)| !has_work(it)).map(|it| it.1.id).collect();
    for (_, made) in &gone {
        let children = editor.scene().get(made.id).map_or(Vec::new(), |it| it.children().to_vec());
        children
            .into_iter()
            .filter(|it| !doomed.contains(it))
            .try_for_each(|it| free(it, editor))?;
    }
    for (name, mut made) in gone {
        if doomed.contains(&made.id) {
            editor.remove(made.id);
            changes.removed.push(name);
            continue;
        }
        if made.planned.record["enabled"] != false {
            disable(made.id, editor)?;
            changes.disabled.push(name.clone());
        }
        let (record, mine) = (&mut made.planned.record, editor.written(made.id));
        record["components"]["mesh"].as_object_mut().map(|it| it.shift_remove("mesh"));
        record["components"]
            .as_object_mut()
            .into_iter()
            .for_each(|it| it.retain(|_, it| !it.is_null()));
        (record["enabled"], record["components"]["transform"]) =
            (false.into(), mine["components"]["transform"].clone());
        made.planned.parent = made.planned.parent.filter(|_| !mine["parent"].is_null());
        ledger.entities.insert(name, made);
    }
    Ok(())
}

/// The user's copies of a node follow its mesh. One whose mesh is gone would keep the scene from loading.
fn mend_copies(plan: &Plan, editor: &mut Editor, changes: &mut Changes) -> Result<()> {
    let is_stale = |it: &&Entity| {
        it.components
            .mesh
            .as_ref()
            .and_then(|it| it.mesh.strip_prefix(&plan.prefix))
            .is_some_and(|it| !plan.meshes.contains(it))
    };
    for (id, name) in
        Vec::from_iter(editor.scene().iter().filter(is_stale).map(|it| (it.id, it.name.clone())))
    {
        let node = editor.written(id)["node"].as_str().and_then(|it| plan.entities.get(it));
        match node.map(|it| &it.record["components"]["mesh"]["mesh"]).filter(|it| it.is_string()) {
            Some(mesh) => editor.set(id, &Property::parse("mesh.mesh"), mesh.clone())?,
            None => disable(id, editor).map(|()| changes.disabled.push(name))?,
        }
    }
    Ok(())
}

pub fn merge(
    plan: &Plan,
    editor: &mut Editor,
    ledger: &mut Ledger,
    inputs: &mut Inputs,
) -> Result<Changes> {
    let mut changes = Changes::default();
    let own = editor.scene().iter().find(|it| it.has_tag("player")).map(|it| it.id);
    if let Some(own) = own.filter(|_| ledger.has_own_player && ledger.entities.is_empty()) {
        let behaviors = editor.written(own)["behaviors"].as_array().into_iter().flatten().cloned();
        editor.set(
            own,
            &Property::Key("behaviors"),
            behaviors.chain([behavior("Respawn")]).collect(),
        )?;
        editor.set(own, &Property::parse("vars.abyss"), plan.abyss.into())?;
    }
    follow_renames(plan, ledger, editor, &mut changes)?;
    let (mut made, mut ids) = (IndexMap::new(), HashMap::new());
    for (name, new) in &plan.entities {
        let (old, parent) =
            (ledger.entities.get(name), new.parent.as_ref().map(|it| ids.get(it).copied()));
        let id = match (old, old.and_then(|it| locate(editor, name, it))) {
            (Some(old), Some(id)) => {
                update(id, name, [&old.planned, new], editor, &mut changes)?;
                if old.planned.parent != new.parent {
                    let was = old.planned.parent.as_ref().and_then(|it| ledger.entities.get(it));
                    let mine = editor.scene().get(id).and_then(Entity::parent);
                    if mine == was.map(|it| it.id) || mine == parent.flatten() {
                        editor.set_parent(id, parent.flatten()).map_err(|it| {
                            it.at(name).hint(
                                "the scene and the export nest it the opposite ways: change one of them",
                            )
                        })?;
                    } else {
                        changes.conflicts.push(format!("{name}.parent (yours stands)"));
                    }
                }
                Some(id)
            }
            // The user deleted it, or its parent.
            (Some(_), None) => None,
            (None, _) if parent == Some(None) => None,
            (None, _) => {
                let mut record = json!({"name": name, "node": name});
                playcrew_project::json::merge(&mut record, new.record.clone());
                changes.added.push(name.clone());
                Some(editor.add(record, parent.flatten(), inputs)?)
            }
        };
        ids.extend(id.map(|id| (name, id)));
        made.insert(name.clone(), Made { id: id.unwrap_or(0), planned: new.clone() });
    }
    let old = std::mem::replace(&mut ledger.entities, made).into_iter();
    let gone = old
        .filter(|(name, it)| {
            !plan.entities.contains_key(name) && locate(editor, name, it).is_some()
        })
        .collect();
    retire(gone, editor, ledger, &mut changes)?;
    mend_copies(plan, editor, &mut changes).map(|()| changes)
}
