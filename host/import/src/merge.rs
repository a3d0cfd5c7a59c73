//! Merges planned entities into a scene, and keeps what the user has changed since the last import.

mod returned;

use std::collections::{HashMap, HashSet};

use indexmap::{IndexMap, IndexSet};
use playcrew_project::Result;
use playcrew_scene::{Editor, Entity, EntityId, Inputs, Property, Value};

use serde_json::{Value as Json, json};

use crate::manifest::{ImportManifest, ImportedEntity, locate};
use crate::placement::is_same_number;
use crate::plan::{Plan, PlannedEntity};
use crate::scripts::Script;
use crate::summary::Changes;

/// When both sides changed a value, the user's wins, except under this path, which the import's
/// flags set.
const SET_BY_FLAGS: &str = ".components.character";

fn keys<'a>(objects: &[&'a Json]) -> IndexSet<&'a String> {
    objects.iter().filter_map(|it| it.as_object()).flat_map(|it| it.keys()).collect()
}

fn three_way(path: &str, [old, new, current]: [&Json; 3], conflicts: &mut Vec<String>) -> Json {
    let items = |it: &Json| it.as_array().cloned().unwrap_or_default();
    if new == old || new == current {
        current.clone()
    } else if current == old || is_same_number(new, current) {
        new.clone()
    } else if [".tags", ".behaviors"].contains(&path) {
        let (old, new, current) = (items(old), items(new), items(current));
        let mut merged =
            Vec::from_iter(current.iter().filter(|it| new.contains(it) || !old.contains(it)));
        // Scripts run in order, so a new one goes before those that follow it in the import.
        for (at, added) in
            new.iter().enumerate().filter(|it| !old.contains(it.1) && !current.contains(it.1))
        {
            let place = merged.iter().position(|it| new[at..].contains(it));
            merged.insert(place.unwrap_or(merged.len()), added);
        }
        merged.into_iter().cloned().collect()
    } else if current.is_object() && (new.is_object() || path == ".vars") {
        let inner = |key: &String| {
            (
                key.clone(),
                three_way(
                    &format!("{path}.{key}"),
                    [&old[key], &new[key], &current[key]],
                    conflicts,
                ),
            )
        };
        keys(&[current, new]).into_iter().map(inner).filter(|(_, it)| !it.is_null()).collect()
    } else {
        let field = path.trim_start_matches(".components");
        if path.starts_with(SET_BY_FLAGS) {
            conflicts.push(format!("{field} (the import's stands; yours was {current})"));
            return new.clone();
        }
        conflicts.push(format!("{field} (yours stands; the export has {new})"));
        current.clone()
    }
}

/// Ids are reused and names change, so each entity's record also stores the name of its source
/// node.
const NODE: Property = Property::Key("node");

/// Renames the manifest's entries after their nodes. An old and a new node match if both are the
/// player, or if they have the same parent and either the same short name or the same transform and
/// mesh.
fn follow_renames(
    plan: &Plan,
    manifest: &mut ImportManifest,
    editor: &mut Editor,
    changes: &mut Changes,
) -> Result<()> {
    let mut gone = Vec::from_iter(
        manifest.entities.keys().filter(|it| !plan.entities.contains_key(*it)).cloned(),
    );
    let (leaf, is_player) = (
        |name: &str| name.rsplit('/').next().map(String::from),
        |it: &PlannedEntity| it.record["tags"][0] == "player",
    );
    for (name, new) in plan
        .entities
        .iter()
        .filter(|(name, _)| !manifest.entities.contains_key(*name))
        .collect::<Vec<_>>()
    {
        let is_it = |old_name: &String| {
            let old = &manifest.entities[old_name].planned;
            let has_same_place_and_mesh = !new.looks.is_empty()
                && old.looks == new.looks
                && old.record["components"]["transform"] == new.record["components"]["transform"];
            is_player(old) && is_player(new)
                || old.parent == new.parent
                    && (has_same_place_and_mesh || leaf(old_name) == leaf(name))
        };
        let Some(old_name) = gone.iter().position(is_it).map(|at| gone.remove(at)) else {
            continue;
        };
        let Some(imported) = manifest.entities.shift_remove(&old_name) else { continue };
        if let Some(id) = locate(editor, &old_name, &imported) {
            editor.set(id, &NODE, name.as_str().into())?;
            if editor.written(id)["name"] == old_name {
                editor.set(id, &Property::Key("name"), name.as_str().into())?;
            }
            changes.renamed.push(format!("{old_name} to {name}"));
        }
        manifest
            .entities
            .values_mut()
            .filter(|it| it.planned.parent.as_ref() == Some(&old_name))
            .for_each(|it| it.planned.parent = Some(name.clone()));
        manifest.entities.insert(name.clone(), imported);
    }
    Ok(())
}

fn update(
    id: EntityId,
    name: &str,
    [old, new]: [&PlannedEntity; 2],
    editor: &mut Editor,
    changes: &mut Changes,
) -> Result<()> {
    let (current, mut conflicts) = (editor.written(id).clone(), Vec::new());
    let merged = three_way("", [&old.record, &new.record, &current], &mut conflicts);
    let inside = |group: &'static str, property: fn(String) -> Property| {
        keys(&[&current[group], &merged[group]])
            .into_iter()
            .map(move |key| (property(key.clone()), group, Some(key)))
    };
    let whole = ["tags", "behaviors", "enabled"].map(|key| (Property::Key(key), key, None));
    for (property, group, key) in
        inside("components", Property::Component).chain(inside("vars", Property::Var)).chain(whole)
    {
        let [before, after] =
            [&current, &merged].map(|it| key.map_or(&it[group], |key| &it[group][key]));
        if before != after {
            editor.set(id, &property, after.clone())?;
        }
    }
    let placing =
        |it: &PlannedEntity| (it.parent.clone(), it.record["components"]["transform"].clone());
    let mut unmoved = PlannedEntity { parent: old.parent.clone(), ..new.clone() };
    unmoved.record["components"]["transform"] = placing(old).1;
    if placing(old) != placing(new) {
        changes.moved.push(name.into());
    }
    if unmoved != *old {
        changes.changed.push(name.into());
    }
    changes.conflicts.extend(conflicts.into_iter().map(|it| format!("{name}{it}")));
    Ok(())
}

fn disable(id: EntityId, editor: &mut Editor) -> Result<()> {
    editor.set(id, &Property::Key("enabled"), false.into())?;
    editor.set(id, &Property::parse("mesh.mesh"), Json::Null)
}

/// Makes an entity a root, and keeps its world transform.
fn detach_in_place(id: EntityId, editor: &mut Editor) -> Result<()> {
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

/// Removes the entities whose nodes are gone, or disables them if the user has edited them. A
/// disabled one stays in the manifest, so that it is restored if its node comes back.
fn remove_or_disable(
    gone: Vec<(String, ImportedEntity)>,
    editor: &mut Editor,
    manifest: &mut ImportManifest,
    changes: &mut Changes,
) -> Result<()> {
    let has_user_edits = |ImportedEntity { id, planned }: &ImportedEntity| {
        let [current, imported] = [editor.written(*id), &planned.record].map(|it| {
            let mut own = json!([it["behaviors"], it["vars"], it["tags"], it["components"]]);
            own[3]["transform"] = Json::Null;
            own
        });
        current != imported
    };
    let to_remove: HashSet<_> =
        gone.iter().filter(|(_, it)| !has_user_edits(it)).map(|it| it.1.id).collect();
    for (_, imported) in &gone {
        let children =
            editor.scene().get(imported.id).map_or(Vec::new(), |it| it.children().to_vec());
        children
            .into_iter()
            .filter(|it| !to_remove.contains(it))
            .try_for_each(|it| detach_in_place(it, editor))?;
    }
    for (name, mut imported) in gone {
        if to_remove.contains(&imported.id) {
            editor.remove(imported.id);
            changes.removed.push(name);
            continue;
        }
        if imported.planned.record["enabled"] != false {
            disable(imported.id, editor)?;
            changes.disabled.push(name.clone());
        }
        let (record, current) = (&mut imported.planned.record, editor.written(imported.id));
        if let Some(mesh) = record["components"]["mesh"].as_object_mut() {
            mesh.shift_remove("mesh");
        }
        if let Some(components) = record["components"].as_object_mut() {
            components.retain(|_, it| !it.is_null());
        }
        (record["enabled"], record["components"]["transform"]) =
            (false.into(), current["components"]["transform"].clone());
        imported.planned.parent = imported.planned.parent.filter(|_| !current["parent"].is_null());
        manifest.entities.insert(name, imported);
    }
    Ok(())
}

/// Points the user's copies of a node at its new mesh. A copy whose mesh is gone is disabled, since
/// the scene would not load otherwise.
fn update_user_copies(plan: &Plan, editor: &mut Editor, changes: &mut Changes) -> Result<()> {
    let is_stale = |it: &&Entity| {
        it.components
            .mesh
            .as_ref()
            .and_then(|it| it.mesh.strip_prefix(&plan.prefix))
            .is_some_and(|it| !plan.meshes.contains_key(it))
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
    manifest: &mut ImportManifest,
    inputs: &mut Inputs,
) -> Result<Changes> {
    let mut changes = Changes::default();
    let own = editor.scene().iter().find(|it| it.has_tag("player")).map(|it| it.id);
    if let Some(own) = own.filter(|_| manifest.has_own_player && manifest.entities.is_empty()) {
        let behaviors = editor.written(own)["behaviors"].as_array().into_iter().flatten().cloned();
        editor.set(
            own,
            &Property::Key("behaviors"),
            behaviors.chain(plan.player_scripts.iter().map(Script::behavior)).collect(),
        )?;
        for (name, value) in plan.player_scripts.iter().flat_map(Script::vars) {
            editor.set(own, &Property::Var(name), value)?;
        }
    }
    follow_renames(plan, manifest, editor, &mut changes)?;
    if !manifest.entities.is_empty() {
        returned::take_over_places(plan, manifest, editor, inputs, &mut changes)?;
        returned::take_over_boxes(plan, manifest, editor, inputs)?;
    }
    let (mut imported, mut ids) = (IndexMap::new(), HashMap::new());
    for (name, new) in &plan.entities {
        let (old, parent) =
            (manifest.entities.get(name), new.parent.as_ref().map(|it| ids.get(it).copied()));
        let id = match (old, old.and_then(|it| locate(editor, name, it))) {
            (Some(old), Some(id)) => {
                update(id, name, [&old.planned, new], editor, &mut changes)?;
                if old.planned.parent != new.parent {
                    let was = old.planned.parent.as_ref().and_then(|it| manifest.entities.get(it));
                    let current = editor.scene().get(id).and_then(Entity::parent);
                    if current == was.map(|it| it.id) || current == parent.flatten() {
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
        imported.insert(name.clone(), ImportedEntity { id: id.unwrap_or(0), planned: new.clone() });
    }
    let old = std::mem::replace(&mut manifest.entities, imported).into_iter();
    let gone = old
        .filter(|(name, it)| {
            !plan.entities.contains_key(name) && locate(editor, name, it).is_some()
        })
        .collect();
    remove_or_disable(gone, editor, manifest, &mut changes)?;
    update_user_copies(plan, editor, &mut changes).map(|()| changes)
}
