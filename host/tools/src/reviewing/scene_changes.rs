//! Puts a scene that a review has edited in memory into the scene's file.

use playcrew_project::{Project, Result};
use playcrew_scene::{Editor, Entity, Fields, Inputs, Property, Scene};
use playcrew_sim::Level;
use serde_json::json;

use crate::playable::Playable;

fn new_record(entity: &Entity) -> serde_json::Value {
    let own = &entity.components;
    let (mesh, collider) =
        (own.mesh.as_ref().map(|it| it.changes()), own.collider.as_ref().map(|it| it.changes()));
    json!({"name": entity.name, "components": {"transform": own.transform.changes(), "mesh": mesh, "collider": collider}})
}

/// Writes only what differs, so that the rest of the file stays as it was.
pub fn write(editor: &mut Editor, edited: &Scene, inputs: &mut Inputs) -> Result<()> {
    for new in edited.iter() {
        let Some(old) = editor.scene().get(new.id).cloned() else {
            editor.add(new_record(new), None, inputs)?;
            continue;
        };
        for field in ["position", "scale"] {
            let [was, is] = [&old, new].map(|it| it.components.get("transform", field));
            if was != is {
                editor.set(
                    new.id,
                    &Property::Field("transform".into(), field.into()),
                    is.to_field_json(),
                )?;
            }
        }
        for (name, value) in
            new.vars.iter().filter(|(name, value)| old.vars.get(*name) != Some(value))
        {
            editor.set(new.id, &Property::Var(name.clone()), value.to_json())?;
        }
        if old.enabled != new.enabled {
            editor.set(new.id, &Property::Key("enabled"), new.enabled.into())?;
        }
    }
    Ok(())
}

/// The level as it would be read with this scene in its file.
pub fn level_with(project: &Project, level: &Playable, edited: &Scene) -> Result<Playable> {
    let level = match level {
        Playable::Own(it) => it,
        Playable::Godot(it) => return Ok(Playable::Godot(it.edited(edited)?.into())),
    };
    let mut inputs = Inputs::frozen(project, level.files.clone());
    let mut editor = Editor::open(inputs.scene(Some(&level.path))?)?;
    write(&mut editor, edited, &mut inputs)?;
    inputs.override_file(level.path.clone(), editor.into_text());
    Ok(Playable::Own(Level::read(inputs, Some(&level.path))?.into()))
}
