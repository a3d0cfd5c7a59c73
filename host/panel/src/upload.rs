//! Imports a level that has been dropped on the page, and starts its review.

use axum::body::Bytes;
use axum::extract::{DefaultBodyLimit, Query, State};
use axum::routing::post;
use axum::{Json, Router};
use playcrew_project::{Code, Error, MAX_FILE_BYTES, PRIVATE_FOLDER, ProjectPath, Result, locked};
use playcrew_studio::Object;
use playcrew_tools::Reply;
use serde::Deserialize;
use serde_json::json;

use crate::http_error::HttpError;
use crate::panel::{Panel, PanelState};
use crate::workers::blocking;

pub const ROUTE: &str = "/api/import";
const FOLDER: &str = "uploads";

#[derive(Deserialize)]
struct Upload {
    name: String,
    /// The other arguments of `level_import`, as JSON.
    given: String,
}

pub fn routes() -> Router<&'static Panel> {
    Router::new().route(ROUTE, post(import).layer(DefaultBodyLimit::max(MAX_FILE_BYTES as usize)))
}

async fn import(
    State(panel): PanelState,
    Query(upload): Query<Upload>,
    bytes: Bytes,
) -> Result<Json<Reply>, HttpError> {
    blocking(move || panel.import(upload, &bytes)).await.map(Json)
}

impl Panel {
    fn import(&'static self, Upload { name, given }: Upload, bytes: &[u8]) -> Result<Reply> {
        let invalid = |why: &str| Code::InvalidArguments.error(why);
        let place = format!("{PRIVATE_FOLDER}/{FOLDER}/");
        let path = ProjectPath::new(format!("{place}{name}"))?;
        if path.file_name() != name {
            return Err(invalid("`level` must be the name of a file, with no folder"));
        }
        if ["blend", "fbx"].contains(&path.extension().as_str()) {
            return Err(invalid("`level` is a file that only Blender can read")
                .hint("export a .glb with File > Export > glTF 2.0, and drop that"));
        }
        if self.bench.is_for_godot()? {
            return Err(invalid("this project plays a Godot game, whose levels need no import"));
        }
        let mut given: Object =
            serde_json::from_str(&given).map_err(|it| invalid(&it.to_string()))?;
        given.extend([("path".into(), json!(path)), ("own_scene".into(), true.into())]);

        // The import keeps a copy of its own.
        let folder = self.bench.project.private_folder(FOLDER)?;
        folder.write(&name, bytes).map_err(|cause| Error::io("write", &path, cause))?;
        let imported = self.call_as_human("level_import", given.into());
        _ = folder.remove_file(&name);
        let reply =
            imported.map_err(|it| Error { message: it.message.replace(&place, ""), ..it })?;
        *locked(&self.last_import) =
            Some((self.bench.scene_path()?, reply.data.unwrap_or_default()));
        // A review that is under way is of the level as it was.
        if let Some(job) = self.jobs.latest_of(&["level_review"]) {
            job.cancel();
            job.finished.wait();
        }
        self.start_tool("level_review", json!({}))
    }
}
