//! Edits that were made in the scene, and that have now come back in an export. The export's
//! version takes their place, so that nothing is there twice.

use playcrew_project::{Result, json};
use playcrew_scene::{Editor, EntityId, Inputs, Models, Property};
use serde_json::json;

use super::NODE;
use crate::edits::{added_boxes, box_name};
use crate::manifest::{ImportManifest, ImportedEntity};
use crate::placement::{Placement, parent_matrix};
use crate::plan::{Plan, PlannedEntity};
use crate::summary::Changes;

/// A new node takes over a box of its name that is at most this many metres from it.
const MAX_BOX_DISTANCE: f32 = 2.0;

fn take_transform(id: EntityId, new: &PlannedEntity, editor: &mut Editor) -> Result<()> {
    let transform = new.record["components"]["transform"].clone();
    editor.set(id, &Property::Component("transform".into()), transform)
}

/// Records each added box that the export now has as if it had been imported.
pub fn take_over_boxes(
    plan: &Plan,
    manifest: &mut ImportManifest,
    editor: &mut Editor,
    inputs: &mut Inputs,
) -> Result<()> {
    let boxes = Vec::from_iter(added_boxes(editor).map(|it| it.0.clone()));
    for entity in boxes {
        let name = box_name(&entity.name);
        let own = Placement::in_scene(&entity, &mut Models::default(), inputs).bounds();
        let is_it = |new: &PlannedEntity| {
            // A child's place is in its parent's space, so only its name can tell.
            new.parent.is_some()
                || Placement::in_plan(plan, new).bounds().gap(&own).length() <= MAX_BOX_DISTANCE
        };
        let new =
            plan.entities.get(name).filter(|it| !manifest.entities.contains_key(name) && is_it(it));
        let Some(new) = new else { continue };
        editor.set(entity.id, &NODE, name.into())?;
        take_transform(entity.id, new, editor)?;
        let written = &editor.written(entity.id)["components"];
        let mut components = json!({"transform": written["transform"], "collider": written["collider"], "mesh": written["mesh"]});
        // A box that the user has hidden stays hidden.
        json::merge(&mut components, json!({"mesh": {"visible": null}}));
        let planned =
            PlannedEntity { record: json!({"components": components}), ..PlannedEntity::default() };
        manifest.entities.insert(name.into(), ImportedEntity { id: entity.id, planned });
    }
    Ok(())
}

/// Gives the export's transform to each entity that both sides have put in the same place, or that
/// both have resized.
pub fn take_over_places(
    plan: &Plan,
    manifest: &ImportManifest,
    editor: &mut Editor,
    inputs: &mut Inputs,
    changes: &mut Changes,
) -> Result<()> {
    let (mut models, mut returned) = (Models::default(), Vec::<(EntityId, &PlannedEntity)>::new());
    for (name, imported) in &manifest.entities {
        let entity = super::locate(editor, name, imported).and_then(|it| editor.scene().get(it));
        let Some((entity, new)) = entity.zip(plan.entities.get(name)) else { continue };
        let was = imported.planned.transform();
        if entity.components.transform == was || *new == imported.planned {
            continue;
        }
        let (own, export) =
            (Placement::in_scene(entity, &mut models, inputs), Placement::in_plan(plan, new));
        if own.agrees_with(&export, parent_matrix(editor.scene(), entity)) {
            returned.push((entity.id, new));
        } else if new.transform().scale == was.scale && own.is_resized_twice(&was, &export) {
            let yours = &editor.written(entity.id)["components"]["transform"];
            changes
                .conflicts
                .push(format!("{name}.transform (the export's size stands; yours was {yours})"));
            returned.push((entity.id, new));
        }
    }
    returned.into_iter().try_for_each(|(id, new)| take_transform(id, new, editor))
}
