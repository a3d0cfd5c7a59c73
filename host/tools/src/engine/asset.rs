//! Tools for the game's files and their `.meta` sidecars.

use playcrew_project::{Code, ProjectPath, Result, content_hash, json};
use playcrew_render::RenderAssets;
use playcrew_scene::{Editor, Inputs, Material, ModelFile, Models, SceneFile, sidecar};
use playcrew_studio::rights::{Reach, ToolCategory::Asset};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value as Json, json};

use super::camera::{point, vector};
use super::environment::check_image;
use super::settings::stored;
use crate::call::Call;
use crate::draft::Draft;
use crate::reply::Page;
use crate::{Reply, Tool};

pub fn tools() -> Vec<Tool> {
    vec![
        Tool::new(
            "asset_list",
            Asset,
            Reach::ReadOnly,
            list,
            "The project's models, textures, materials, prefabs, scenes, scripts and sounds. Default limit 60.",
        ),
        Tool::edit(
            "asset_import",
            Asset,
            import,
            "Checks a file in the project and writes its `.meta`. For a model it can also add an entity. A whole level comes in by `level_import`.",
        ),
    ]
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    Mesh,
    Texture,
    Material,
    Prefab,
    Scene,
    Script,
    Audio,
}

impl Kind {
    pub fn of(path: &ProjectPath) -> Option<Self> {
        path.check_is_game_file().ok()?;
        let by_suffix = [
            (Material::SUFFIX, Self::Material),
            (Editor::PREFAB_SUFFIX, Self::Prefab),
            (SceneFile::SUFFIX, Self::Scene),
        ];
        match path.extension().as_str() {
            model if ModelFile::EXTENSIONS.contains(&model) => Some(Self::Mesh),
            "png" | "jpg" | "jpeg" | "hdr" => Some(Self::Texture),
            "wander" | "wasm" => Some(Self::Script),
            "wav" | "ogg" | "mp3" | "flac" => Some(Self::Audio),
            _ => by_suffix
                .into_iter()
                .find(|(suffix, _)| path.as_str().ends_with(suffix))
                .map(|it| it.1),
        }
    }
}

#[derive(Serialize)]
struct Entry {
    path: ProjectPath,
    #[serde(rename = "type")]
    kind: Kind,
    #[serde(flatten)]
    about: AssetMeta,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct AssetMeta {
    guid: String,
    description: String,
    tags: Vec<String>,
}

fn entry(path: ProjectPath, kind: Kind, inputs: &mut Inputs) -> Result<Entry> {
    let own = (kind == Kind::Prefab).then(|| inputs.text("prefab", &path)).transpose()?;
    let file = sidecar::read(&path, inputs)?.or(own);
    Ok(Entry { about: file.map(|it| it.parse()).transpose()?.unwrap_or_default(), path, kind })
}

#[derive(Deserialize, JsonSchema)]
struct List {
    #[serde(rename = "type")]
    kind: Option<Kind>,
    tag: Option<String>,
    /// Words that the path, description or tags must all have, in any case.
    query: Option<String>,
    #[serde(flatten)]
    page: Page,
}

fn list(call: &Call, List { kind, tag, query, page }: List) -> Result<Reply> {
    let (mut inputs, query) = (Inputs::new(call.project), query.unwrap_or_default().to_lowercase());
    let paths = call.project.search("").into_iter().filter_map(|it| ProjectPath::new(it).ok());
    let typed = paths.filter_map(|path| {
        Some((Kind::of(&path).filter(|own| kind.is_none_or(|it| it == *own))?, path))
    });
    let mut found = call.project.view(|| {
        typed.map(|(kind, path)| entry(path, kind, &mut inputs)).collect::<Result<Vec<_>>>()
    })?;
    found.retain(|Entry { path, about, .. }| {
        let words = format!("{path} {} {}", about.description, about.tags.join(" ")).to_lowercase();
        tag.as_ref().is_none_or(|tag| about.tags.contains(tag))
            && query.split_whitespace().all(|it| words.contains(it))
    });
    Ok(Reply::new(format!("Assets: {}.", found.len()), page.of("assets", found.iter(), 60, 10_000)))
}

#[derive(Default, Deserialize, JsonSchema)]
pub struct Import {
    pub path: String,
    /// The name of a new entity that shows the model.
    pub create_entity: Option<String>,
    pub position: Option<[f32; 3]>,
    /// Centres a model and makes its longest side 1. Default: as its `.meta` has it, else true.
    pub normalize: Option<bool>,
    /// The model was made with Z up.
    pub z_up: Option<bool>,
    pub description: Option<String>,
    pub tags: Option<Vec<String>>,
}

/// Adds these keys to the file's `.meta`. If an undo leaves the file in place, it leaves the
/// `.meta` too.
pub fn add_meta(draft: &mut Draft, path: &ProjectPath, keys: Json) -> Result<()> {
    let sidecar = sidecar::path_for_writing(path)?;
    let bytes = draft.inputs.required("asset", path)?;
    let mut meta = json!({"guid": content_hash([path.as_str().as_bytes(), &bytes].concat())[..32]});
    json::merge(&mut meta, stored(&mut draft.inputs, sidecar.as_str())?.unwrap_or(json!({})));
    // A null is a key that was not given, and removes nothing.
    let mut given = json!({});
    json::merge(&mut given, keys);
    json::merge(&mut meta, given);
    let text = json::tidy(meta);
    if draft.is_attached(path) {
        draft.attach(sidecar, text.into_bytes().into())
    } else {
        draft.write(sidecar, text)
    }
    Ok(())
}

pub fn import(draft: &mut Draft, it: Import) -> Result<Reply> {
    let path = ProjectPath::for_writing(Models::without_prefix(&it.path), "")?;
    draft.inputs.required("asset", &path)?;
    let kind = Kind::of(&path).ok_or_else(|| {
        Code::InvalidFile.error(format!("{path} is not of a kind that a game can use")).hint(
            format!(
                "a model is one of {}; `dcc_convert` makes one of a .blend or .fbx",
                ModelFile::EXTENSIONS.join(", ")
            ),
        )
    })?;
    let import = (kind == Kind::Mesh).then(|| json!({"normalize": it.normalize, "zUp": it.z_up}));
    add_meta(
        draft,
        &path,
        json!({"description": it.description, "tags": it.tags, "import": import}),
    )?;

    let mut data = json!({"asset": entry(path.clone(), kind, &mut draft.inputs)?});
    match kind {
        Kind::Mesh => json::merge(&mut data, add_model(draft, &path, it)?),
        _ if it.create_entity.is_some() => {
            return Err(Code::InvalidArguments.error("`create_entity` needs a model"));
        }
        Kind::Texture => check_image("texture", path.as_str(), &mut draft.inputs)?,
        Kind::Material => _ = Material::load(&path, &mut draft.inputs)?,
        _ => {}
    }
    Ok(Reply::new(format!("Imported {path}."), data))
}

fn add_model(draft: &mut Draft, path: &ProjectPath, it: Import) -> Result<Json> {
    let (mesh, mut models) = (format!("{}{path}", Models::PREFIX), Models::default());
    let file_warnings = models.add_with_warnings(&mesh, &mut draft.inputs)?;
    let (geometry, mut assets) = (models.geometry(&mesh), RenderAssets::new(draft.inputs.clone()));
    assets.load_textures(geometry);
    assets.warnings.extend(file_warnings);
    let bounds = geometry.bounds;
    let mut data = json!({"mesh": mesh, "triangles": geometry.triangles.len(), "size": vector(bounds.size()),
        "bounds": {"min": vector(bounds.min), "max": vector(bounds.max)}, "warnings": assets.warnings});
    if let Some(name) = it.create_entity {
        let (editor, inputs) = draft.parts()?;
        let id = editor.add(
            json!({"name": name, "components": {"mesh": {"mesh": mesh}}}),
            None,
            inputs,
        )?;
        draft.place(id, [it.position.map(|it| point("position", it)).transpose()?, None, None])?;
        data["entity"] = id.into();
    }
    Ok(data)
}
