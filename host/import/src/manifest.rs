//! Records what the last import created, so that the user's edits can be told from changes in the
//! export.

use indexmap::IndexMap;
use playcrew_project::{Code, ProjectPath, Result};
use playcrew_scene::{Editor, EntityId, Inputs, Models, SceneFile};
use serde::{Deserialize, Serialize};

use crate::Options;
use crate::plan::PlannedEntity;

const VERSION: u32 = 1;

#[derive(Serialize, Deserialize)]
pub struct ImportedEntity {
    pub id: EntityId,
    #[serde(flatten)]
    pub planned: PlannedEntity,
}

#[derive(Serialize, Deserialize)]
pub struct ImportManifest {
    pub version: u32,
    pub options: Options,
    /// The scene had a player before its first import.
    pub has_own_player: bool,
    /// By name.
    pub entities: IndexMap<String, ImportedEntity>,
}

impl ImportManifest {
    pub fn new(options: Options) -> Self {
        Self { version: VERSION, options, has_own_player: false, entities: IndexMap::new() }
    }

    pub fn path(scene: &ProjectPath) -> Result<ProjectPath> {
        ProjectPath::new(format!(
            "{}.import.json",
            scene.as_str().trim_end_matches(SceneFile::SUFFIX)
        ))
    }

    /// The project's copy of the level's file.
    pub fn model(&self) -> Option<ProjectPath> {
        self.entities.values().find_map(|it| {
            let mesh = it.planned.record["components"]["mesh"]["mesh"].as_str()?;
            ProjectPath::new(mesh.strip_prefix(Models::PREFIX)?.split_once(Models::ONE_MESH)?.0)
                .ok()
        })
    }

    pub fn load(scene: &ProjectPath, inputs: &mut Inputs) -> Result<Option<Self>> {
        let path = Self::path(scene)?;
        let manifest: Option<Self> =
            inputs.optional_text(path.as_str())?.map(|it| it.parse()).transpose()?;
        if manifest.as_ref().is_some_and(|it| it.version > VERSION) {
            return Err(Code::InvalidFile
                .error(format!("{path} is from a later Playcrew"))
                .hint("update Playcrew"));
        }
        Ok(manifest)
    }
}

/// The entity that an import made of a node, if it is still there.
pub fn locate(editor: &Editor, name: &str, imported: &ImportedEntity) -> Option<EntityId> {
    editor.scene().get(imported.id).map(|it| it.id).filter(|id| editor.written(*id)["node"] == name)
}
