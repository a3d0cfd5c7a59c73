//! Brings a plan into a scene. What only the user changed since the last import stays.

use std::collections::{HashMap, HashSet};

use indexmap::{IndexMap, IndexSet};
use playcrew_project::Result;
use playcrew_scene::{Editor, Entity, EntityId, Inputs, Property, Value};
use serde::Serialize;
use serde_json::{Value as Json, json};

use crate::ledger::{Ledger, Made};
use crate::plan::{Plan, Planned, behavior, listed};

/// Where both changed it, the export's stands for these, and the user's for all else.
const THE_EXPORTS: [&str; 3] =
    [".components.transform", ".components.mesh.mesh", ".components.character"];

#[derive(Debug, Default, Serialize)]
pub struct Changes {
    pub added: Vec<String>,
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
        let is_the_exports = THE_EXPORTS.iter().any(|it| path.starts_with(it));
        let whose = if is_the_exports { "the export's" } else { "yours" };
        conflicts.push(format!("{} ({whose} stands)", path.trim_start_matches(".components")));
        if is_the_exports { new } else { mine }.clone()
    }
}

/// An id is used again once the last entity is deleted, so the name or the mesh has to agree.
fn is_it(entity: &Entity, name: &str, made: &Made) -> bool {
    let record = &made.planned.record;
    entity.name == name
        || entity
            .components
            .mesh
            .as_ref()
            .is_some_and(|it| record["components"]["mesh"]["mesh"] == it.mesh)
        || record["components"]["transform"]["position"]
            == Value::Vector(entity.components.transform.position).to_json()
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
    let whole = ["tags", "behaviors"].map(|key| (Property::Key(key), key, None));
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

fn retire(
    gone: Vec<(EntityId, String, Planned)>,
    editor: &mut Editor,
    changes: &mut Changes,
) -> Result<()> {
    let has_work = |id, planned: &Planned| {
        let mine = editor.written(id);
        ["behaviors", "vars", "tags"].iter().any(|key| mine[key] != planned.record[key])
            || keys(&[&mine["components"]])
                .iter()
                .any(|key| planned.record["components"][key].is_null())
    };
    let doomed: HashSet<_> =
        gone.iter().filter(|(id, _, it)| !has_work(*id, it)).map(|it| it.0).collect();
    for (id, name, _) in &gone {
        let children = editor.scene().get(*id).map_or(Vec::new(), |it| it.children().to_vec());
        children
            .into_iter()
            .filter(|it| !doomed.contains(it))
            .try_for_each(|it| free(it, editor))?;
        if doomed.contains(id) { &mut changes.removed } else { &mut changes.disabled }
            .push(name.clone());
    }
    gone.iter().try_for_each(|(id, ..)| {
        if doomed.contains(id) { Ok(_ = editor.remove(*id)) } else { disable(*id, editor) }
    })
}

pub fn merge(
    plan: &Plan,
    editor: &mut Editor,
    ledger: &mut Ledger,
    inputs: &mut Inputs,
) -> Result<Changes> {
    let (mut changes, before) = (Changes::default(), editor.scene().clone());
    if let Some(own) = before
        .iter()
        .find(|it| it.has_tag("player"))
        .filter(|_| ledger.has_own_player && ledger.entities.is_empty())
    {
        let behaviors =
            editor.written(own.id)["behaviors"].as_array().into_iter().flatten().cloned();
        editor.set(
            own.id,
            &Property::Key("behaviors"),
            behaviors.chain([behavior("Respawn")]).collect(),
        )?;
        editor.set(own.id, &Property::parse("vars.abyss"), plan.abyss.into())?;
    }
    let by_name: HashMap<_, _> = before.iter().map(|it| (it.name.as_str(), it.id)).collect();
    let locate = |name: &str, made: &Made| {
        before
            .get(made.id)
            .filter(|it| is_it(it, name, made))
            .map(|it| it.id)
            .or(by_name.get(name).copied())
    };
    let (mut made, mut ids) = (IndexMap::new(), HashMap::new());
    for (name, new) in &plan.entities {
        let (old, parent) =
            (ledger.entities.get(name), new.parent.as_ref().map(|it| ids.get(it).copied()));
        let id = match (old, old.and_then(|it| locate(name, it))) {
            (Some(old), Some(id)) => {
                update(id, name, [&old.planned, new], editor, &mut changes)?;
                (old.planned.parent != new.parent)
                    .then(|| editor.set_parent(id, parent.flatten()))
                    .transpose()?;
                Some(id)
            }
            // The user deleted it, or its parent.
            (Some(_), None) => None,
            (None, _) if parent == Some(None) => None,
            (None, _) => {
                let mut record = json!({"name": name});
                playcrew_project::json::merge(&mut record, new.record.clone());
                changes.added.push(name.clone());
                Some(editor.add(record, parent.flatten(), inputs)?)
            }
        };
        ids.extend(id.map(|id| (name, id)));
        made.insert(name.clone(), Made { id: id.unwrap_or(0), planned: new.clone() });
    }
    let old = std::mem::replace(&mut ledger.entities, made)
        .into_iter()
        .filter(|(name, _)| !plan.entities.contains_key(name));
    retire(
        old.filter_map(|(name, it)| Some((locate(&name, &it)?, name, it.planned))).collect(),
        editor,
        &mut changes,
    )?;

    // The user's copies of a mesh that is gone would keep the scene from loading.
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
        disable(id, editor)?;
        changes.disabled.push(name);
    }
    Ok(changes)
}
