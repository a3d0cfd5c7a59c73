//! Tools for material files.

use playcrew_project::{Code, ProjectPath, Result, json};
use playcrew_scene::{EntityRef, Fields, Material};
use playcrew_studio::rights::ToolCategory::Asset;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value as Json, json};

use super::environment::check_image;
use super::fields::AnyFields;
use super::settings::stored;
use crate::draft::Draft;
use crate::{Reply, Tool};

pub fn tools() -> Vec<Tool> {
    vec![
        Tool::edit("material_create", Asset, create, "Writes a new material file."),
        Tool::edit(
            "material_update",
            Asset,
            update,
            "Changes the given fields of a material file.",
        ),
        Tool::edit(
            "material_assign",
            Asset,
            assign,
            "Gives meshes a material file, which replaces their own surface fields.",
        ),
    ]
}

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Preset {
    Plastic,
    Matte,
    Rubber,
    Wood,
    Stone,
    Concrete,
    Metal,
    Chrome,
    Gold,
    Copper,
    Glass,
    Water,
    Emissive,
    Toon,
    Unlit,
}

impl Preset {
    fn fields(self) -> Json {
        let (color, metallic, roughness) = match self {
            Self::Plastic | Self::Toon | Self::Unlit => ("#d9d9de", 0.0, 0.35),
            Self::Matte => ("#ccccd1", 0.0, 0.95),
            Self::Rubber => ("#242426", 0.0, 0.9),
            Self::Wood => ("#96663c", 0.0, 0.7),
            Self::Stone => ("#85827c", 0.0, 0.85),
            Self::Concrete => ("#a3a19b", 0.0, 0.95),
            Self::Metal => ("#c4c7cc", 1.0, 0.35),
            Self::Chrome => ("#eef0f2", 1.0, 0.05),
            Self::Gold => ("#ffd36b", 1.0, 0.25),
            Self::Copper => ("#f0a17f", 1.0, 0.3),
            Self::Glass => ("#d9f0f540", 0.0, 0.05),
            Self::Water => ("#2f7fb8b3", 0.0, 0.08),
            Self::Emissive => ("#332a1a", 0.0, 0.5),
        };
        let shading = match self {
            Self::Water => "water",
            Self::Toon => "toon",
            Self::Unlit => "unlit",
            _ => "pbr",
        };
        let emissive = if matches!(self, Self::Emissive) {
            json!([1, 0.8, 0.45, 3])
        } else {
            json!("#000000")
        };
        json!({"color": color, "metallic": metallic, "roughness": roughness, "shading": shading, "emissive": emissive})
    }
}

#[derive(Deserialize, JsonSchema)]
struct Change {
    /// A `.mat.json` file.
    path: String,
    /// Applied before the other arguments.
    preset: Option<Preset>,
    #[serde(flatten)]
    fields: AnyFields<Material>,
}

fn write(draft: &mut Draft, path: ProjectPath, mut file: Json, change: Change) -> Result<Reply> {
    let (mut given, mut alone) =
        (change.preset.map_or(json!({}), Preset::fields), Material::default());
    json::merge(&mut given, change.fields.0.into());
    let mut summary = format!("Saved {path}.");
    for (field, value) in given.as_object().into_iter().flatten() {
        if alone.assign(field, value)? {
            summary += &format!(" Warning: `{field}` is out of range, and {value} is clamped.");
        }
    }
    alone.maps().into_iter().try_for_each(|map| check_image("texture", map, &mut draft.inputs))?;
    json::merge(&mut file, given);
    draft.write(path.clone(), json::tidy(&file));
    json::merge(&mut file, Material::load(&path, &mut draft.inputs)?.to_json());
    Ok(Reply::new(summary, file))
}

fn create(draft: &mut Draft, change: Change) -> Result<Reply> {
    let path = ProjectPath::for_writing(&change.path, Material::SUFFIX)?;
    if draft.inputs.optional(&path)?.is_some() {
        return Err(Code::Conflict
            .error(format!("{path} is there already"))
            .hint("change it with `material_update`"));
    }
    write(draft, path, json!({"format": Material::FORMAT, "version": 1}), change)
}

fn update(draft: &mut Draft, change: Change) -> Result<Reply> {
    let path = ProjectPath::for_writing(&change.path, Material::SUFFIX)?;
    draft.inputs.required("material", &path)?;
    let file = stored(&mut draft.inputs, path.as_str())?.unwrap_or_default();
    write(draft, path, file, change)
}

#[derive(Deserialize, JsonSchema)]
struct Assign {
    /// For one that has no mesh, its descendants' meshes.
    entities: Vec<EntityRef>,
    /// The file's path. Empty text clears it.
    material: String,
}

fn assign(draft: &mut Draft, Assign { entities, material }: Assign) -> Result<Reply> {
    let path = (!material.is_empty()).then(|| ProjectPath::new(material)).transpose()?;
    path.iter().try_for_each(|path| Material::load(path, &mut draft.inputs).map(drop))?;
    let mut count = 0;
    for root in draft.ids(None, entities)? {
        let meshes =
            draft.editor()?.scene().subtree(root).filter(|it| it.components.mesh.is_some());
        let mut ids: Vec<_> = meshes.map(|it| it.id).collect();
        match ids.first() {
            None => return Err(Code::InvalidState.error(format!("entity #{root} has no mesh"))),
            Some(first) => ids.truncate(if *first == root { 1 } else { usize::MAX }),
        }
        count += ids.len();
        ids.into_iter().try_for_each(|id| {
            draft.set(id, "mesh.material", path.as_ref().map_or("", ProjectPath::as_str))
        })?;
    }
    Ok(Reply::text_only(format!("Meshes changed: {count}.")))
}
