//! How a scene differs from its last import, as edits that the level's own file can take.

mod boxes;
mod words;

use glam::{Affine3A, Vec3};
use playcrew_project::{Code, ProjectPath, Result, content_hash, json};
use playcrew_scene::components::{Transform, rotation_of};
use playcrew_scene::{Editor, EditorAxes, Entity, EntityId, Inputs, Models};
use serde_json::Value as Json;

pub(crate) use boxes::{added_boxes, box_name};

use crate::manifest::{ImportManifest, ImportedEntity, locate};
use crate::placement::{Placement, TOLERANCE, is_same_number, parent_matrix, vector_or};
use crate::plan::{Plan, PlannedEntity};
use crate::{Source, editor_axes};

/// Scales along the unit vector `toward`, from the plane through the entity's origin.
#[derive(Clone, Copy, Debug)]
pub struct Stretch {
    pub toward: Vec3,
    pub factor: f32,
}

/// In world space, in metres, with Y up.
#[derive(Clone, Debug)]
pub enum Change {
    /// It moves `by`, which brings its origin to `origin`, and is then stretched.
    Place {
        by: Vec3,
        origin: Vec3,
        stretches: Vec<Stretch>,
    },
    Set {
        var: String,
        to: f64,
    },
    /// A solid box. `yaw` is its degrees about Y.
    Add {
        centre: Vec3,
        size: Vec3,
        yaw: f32,
    },
    /// It was turned, or given another parent. No file takes that.
    Other,
}

pub struct Edit {
    /// The name of its node.
    pub name: String,
    pub change: Change,
    id: EntityId,
    placement: Placement,
}

/// How a level's file stands to an edit.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Standing {
    /// It has the edit.
    Made,
    /// It is as it was imported.
    Wanting,
    /// It has a change of its own to the same thing.
    Changed,
    /// It has no such node.
    Missing,
}

pub struct SceneEdits {
    pub axes: EditorAxes,
    /// Parents first, so that each can be made after those before it.
    pub edits: Vec<Edit>,
    editor: Editor,
    manifest: ImportManifest,
}

/// A version of the level, as an import would take it.
pub struct Version(pub(crate) Plan);

fn placing(parent: Affine3A, imported: &Transform, now: &Transform) -> Change {
    let matrix = parent * now.matrix();
    let is_turned = !(rotation_of(imported.rotation).inverse() * rotation_of(now.rotation))
        .xyz()
        .abs_diff_eq(Vec3::ZERO, 1e-5);
    let stretch = |axis: usize| Stretch {
        toward: matrix.matrix3.col(axis).normalize_or_zero().into(),
        factor: now.scale[axis] / imported.scale[axis],
    };
    let stretched = (0..3).filter(|it| now.scale[*it] != imported.scale[*it]);
    let stretches =
        Vec::from_iter(stretched.map(stretch).filter(|it| (it.factor - 1.0).abs() > 1e-5));
    if is_turned || stretches.iter().any(|it| !it.factor.is_normal() || it.factor < 0.0) {
        return Change::Other;
    }
    let by = parent.transform_vector3(now.position - imported.position);
    let by = Vec3::select(by.abs().cmplt(Vec3::splat(TOLERANCE / 10.0)), Vec3::ZERO, by);
    Change::Place { by, origin: matrix.translation.into(), stretches }
}

impl SceneEdits {
    pub fn since_import(scene: &ProjectPath, inputs: &mut Inputs) -> Result<Self> {
        let manifest = ImportManifest::load(scene, inputs)?.ok_or_else(|| {
            Code::NotFound
                .error(format!("{scene} was not imported, so it has no level file to go back to"))
                .hint("make the project with `playcrew init --from FILE`")
        })?;
        let (editor, axes) =
            (Editor::open(inputs.scene(Some(scene))?)?, editor_axes(scene, inputs)?);
        let mut all = Self { axes, edits: Vec::new(), editor, manifest };
        let (mut models, mut edits) = (Models::default(), Vec::new());
        let mut add = |name: &str, entity: &Entity, change| {
            let placement = Placement::in_scene(entity, &mut models, inputs);
            edits.push(Edit { name: name.into(), change, id: entity.id, placement });
        };
        for (name, imported) in &all.manifest.entities {
            let entity =
                locate(&all.editor, name, imported).and_then(|it| all.editor.scene().get(it));
            if let Some(entity) = entity.filter(|it| it.enabled) {
                all.changes(entity, imported).into_iter().for_each(|it| add(name, entity, it));
            }
        }
        for (entity, change) in added_boxes(&all.editor) {
            add(box_name(&entity.name), entity, change);
        }
        all.edits = edits;
        Ok(all)
    }

    fn changes(&self, entity: &Entity, imported: &ImportedEntity) -> Vec<Change> {
        let (planned, scene) = (&imported.planned, self.editor.scene());
        let parent = planned.parent.as_ref().and_then(|it| self.manifest.entities.get(it));
        let placed = match entity.parent() == parent.map(|it| it.id) {
            true => placing(
                parent_matrix(scene, entity),
                &planned.transform(),
                &entity.components.transform,
            ),
            false => Change::Other,
        };
        let is_still = matches!(&placed, Change::Place { by, stretches, .. } if *by == Vec3::ZERO && stretches.is_empty());
        let vars = entity.vars.iter().filter_map(|(var, value)| {
            let to = value.as_number()?;
            let is_changed = !is_same_number(&planned.record["vars"][var], &to.into());
            is_changed.then(|| Change::Set { var: var.clone(), to })
        });
        (!is_still).then_some(placed).into_iter().chain(vars).collect()
    }

    /// It changes with each import that changes anything.
    pub fn import_hash(&self) -> String {
        content_hash(json::tidy(&self.manifest))
    }

    pub fn version(&self, source: &Source) -> Result<Version> {
        let ImportManifest { options, has_own_player, .. } = &self.manifest;
        Plan::new(source, &self.editor.path, options, *has_own_player).map(Version)
    }

    pub fn standing(&self, edit: &Edit, Version(plan): &Version) -> Standing {
        let (scene, now) = (self.editor.scene(), &edit.placement);
        let imported = self.manifest.entities.get(&edit.name).map(|it| &it.planned);
        let Some(planned) = plan.entities.get(&edit.name) else {
            let is_new = matches!(edit.change, Change::Add { .. });
            return if is_new { Standing::Wanting } else { Standing::Missing };
        };
        let (is_made, is_as_imported) = if let Change::Set { var, to } = &edit.change {
            let (own, old) =
                (&planned.record["vars"][var], imported.map(|it| &it.record["vars"][var]));
            (is_same_number(own, &Json::from(*to)), old == Some(own))
        } else {
            let parent = scene.get(edit.id).map(|it| parent_matrix(scene, it)).unwrap_or_default();
            let export = Placement::in_plan(plan, planned);
            let is_as_imported = imported.is_some_and(|old| {
                let was = old.transform();
                old.parent == planned.parent
                    && !now.is_resized_twice(&was, &export)
                    && export.with(was).agrees_with(&export, parent)
            });
            // Under another parent, the same transform is another place.
            let is_in_doubt = is_as_imported && matches!(edit.change, Change::Other);
            (now.agrees_with(&export, parent) && !is_in_doubt, is_as_imported)
        };
        match (is_made, is_as_imported) {
            (true, _) => Standing::Made,
            (_, true) => Standing::Wanting,
            _ => Standing::Changed,
        }
    }

    /// The nodes in which a version differs from the last import, other than by the edits.
    pub fn other_differences(&self, Version(plan): &Version) -> Vec<String> {
        let (old, new) = (&self.manifest.entities, &plan.entities);
        let differs = |name: &&String| {
            let own = |it: &PlannedEntity| (it.transform(), it.looks.clone());
            old.get(*name).map(|it| own(&it.planned)) != new.get(*name).map(own)
                && !self.edits.iter().any(|it| it.name == **name)
        };
        old.keys().chain(new.keys()).filter(differs).cloned().collect()
    }

    /// Whether the path of a moved entity stays behind in this version, as waypoints that are not
    /// its children do. In the scene its path has moved with it.
    pub fn leaves_its_path(&self, edit: &Edit, Version(plan): &Version) -> bool {
        let stops = |record: &Json| {
            let all = record["vars"]["stops"].as_array().cloned().unwrap_or_default();
            Vec::from_iter(all.iter().map(|it| vector_or(&it["offset"], Vec3::ZERO)))
        };
        let Some(planned) = plan.entities.get(&edit.name) else { return false };
        let (own, theirs) = (stops(self.editor.written(edit.id)), stops(&planned.record));
        matches!(edit.change, Change::Place { .. })
            && (own.len() != theirs.len()
                || own.iter().zip(theirs).any(|(a, b)| !a.abs_diff_eq(b, TOLERANCE)))
    }
}
