//! Tools for prefabs.

use glam::Vec3;
use playcrew_project::{ProjectPath, Result};
use playcrew_scene::{Editor, EntityRef};
use playcrew_studio::rights::ToolCategory::Asset;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use super::entity::EntityArgument;
use crate::draft::Draft;
use crate::{Reply, Tool};

pub fn tools() -> Vec<Tool> {
    vec![
        Tool::edit(
            "prefab_create",
            Asset,
            create,
            "Saves an entity and its descendants as a prefab file.",
        ),
        Tool::edit(
            "prefab_instantiate",
            Asset,
            instantiate,
            "Adds an instance of a prefab. It follows the file, except where it is edited.",
        ),
        Tool::edit(
            "prefab_unpack",
            Asset,
            unpack,
            "Turns a prefab's instance into ordinary entities.",
        ),
    ]
}

#[derive(Deserialize, JsonSchema)]
struct Create {
    entity: EntityRef,
    /// A `.prefab.json` file.
    path: String,
    #[serde(default)]
    description: String,
    #[serde(default)]
    tags: Vec<String>,
    /// Makes the entity an instance of the new prefab. Default true.
    link: Option<bool>,
}

fn create(
    draft: &mut Draft,
    Create { entity, path, description, tags, link }: Create,
) -> Result<Reply> {
    draft.require_editing("make a prefab")?;
    let (id, path) = (draft.id(&entity)?, ProjectPath::for_writing(&path, Editor::PREFAB_SUFFIX)?);
    let about = [("description".into(), description.into()), ("tags".into(), tags.into())];
    let text = draft.editor()?.as_prefab(id, about.into_iter().collect());
    draft.write(path.clone(), text);
    if link != Some(false) {
        draft.editor()?.link(id, &path)?;
    }
    Ok(Reply::text_only(format!("Saved {path}.")))
}

#[derive(Deserialize, JsonSchema)]
struct Instantiate {
    /// The prefab's path.
    prefab: String,
    position: Option<[f32; 3]>,
    yaw: Option<f32>,
    /// Beats `yaw`.
    rotation: Option<[f32; 3]>,
    /// Multiplies the prefab's own.
    scale: Option<f32>,
    parent: Option<EntityRef>,
    name: Option<String>,
    /// Rests it on the visible mesh under `position`.
    #[serde(default)]
    on_surface: bool,
}

fn instantiate(draft: &mut Draft, it: Instantiate) -> Result<Reply> {
    let (path, parent) = (
        ProjectPath::new(it.prefab.trim_start_matches("prefab:"))?,
        draft.parent(it.parent.as_ref())?,
    );
    draft.inputs.required("prefab", &path)?;
    let (editor, inputs) = draft.parts()?;
    let id = editor.add(json!({"prefab": {"source": path}}), parent, inputs)?;
    let (mut models, meshes) = (
        playcrew_scene::Models::default(),
        editor.scene().subtree(id).filter_map(|it| it.components.mesh.as_ref()),
    );
    meshes
        .into_iter()
        .try_for_each(|it| models.add(&it.mesh, inputs))
        .map_err(|error| error.at(&path))?;
    it.name.into_iter().try_for_each(|name| draft.set(id, "name", name))?;
    let (rotation, own_scale) =
        (it.rotation.map(Vec3::from).or(it.yaw.map(|yaw| Vec3::Y * yaw)), draft.local(id)?.scale);
    draft.place(
        id,
        [it.position.map(Vec3::from), rotation, it.scale.map(|scale| own_scale * scale)],
    )?;
    if it.on_surface {
        let ground = draft.ground()?;
        draft.rest(id, 0.0, &ground)?;
    }
    Ok(Reply::new(format!("#{id} is an instance of {path}."), json!({"entity": id})))
}

fn unpack(draft: &mut Draft, EntityArgument { entity }: EntityArgument) -> Result<Reply> {
    let id = draft.id(&entity)?;
    Ok(Reply::text_only(format!("#{} is no longer an instance.", draft.editor()?.unpack(id)?)))
}
