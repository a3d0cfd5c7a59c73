//! Has Blender make a scene's edits in a copy of a .blend file.

use std::collections::HashMap;
use std::path::Path;

use playcrew_external::blender::Blender;
use playcrew_external::job::Access;
use playcrew_import::{Change, Edit};
use playcrew_project::{Code, Error, Progress, Project, Result, json};
use playcrew_scene::EditorAxes;
use serde::Deserialize;
use serde_json::{Value as Json, json};

use super::Edited;
use crate::terminal::Terminal;

const SECONDS: f64 = 900.0;
const LATER_BLENDER: &str = "a later Blender saved the original than the one that wrote the copy, which may have lost newer features; set PLAYCREW_BLENDER to yours";

#[derive(Deserialize)]
struct Answer {
    refusals: HashMap<String, String>,
    is_from_later_blender: bool,
}

/// In the form of a remedy's edits, which the add-on makes with the same code.
fn steps(Edit { name, change, .. }: &Edit) -> Vec<Json> {
    match change {
        Change::Place { by, origin, stretches } => {
            let stretches = stretches.iter().map(|it| {
                json!({"do": "stretch", "entity": name, "toward": it.toward, "anchor": origin, "factor": it.factor})
            });
            [json!({"do": "move", "entity": name, "by": by})].into_iter().chain(stretches).collect()
        }
        Change::Set { var, to } => {
            vec![json!({"do": "set", "entity": name, "param": var, "to": to})]
        }
        Change::Add { centre, size, yaw } => {
            vec![json!({"do": "add", "entity": name, "position": centre, "size": size, "yaw": yaw})]
        }
        Change::Other => Vec::new(),
    }
}

pub fn edited(path: &Path, axes: EditorAxes, edits: &[&Edit]) -> Result<Edited> {
    let failed = |cause| Error::io("open", path.display(), cause);
    let (full, folder) =
        (path.canonicalize().map_err(failed)?, tempfile::tempdir().map_err(failed)?);
    let (steps, terminal) = (edits.iter().flat_map(|it| steps(it)).collect(), Terminal::new(false));
    let reply = Blender::find()?.edit_copy(
        &Project::open(folder.path())?,
        &full,
        (&steps, &json::to_value(axes)),
        // The file is the user's own, and may link to libraries anywhere.
        (Access { readable: vec!["/".into()], ..Access::default() }, SECONDS),
        &|| terminal.is_cancelled(),
    );
    let reply = reply.map_err(|error| error.at(path.display()))?;
    let answer = serde_json::from_value::<Answer>(reply.result).ok();
    let (answer, (_, bytes)) = answer
        .zip(reply.files.into_iter().next())
        .ok_or_else(|| Code::DccFailed.error("Blender saved no copy").at(path.display()))?;
    let warning = answer.is_from_later_blender.then(|| LATER_BLENDER.into());
    Ok(Edited { bytes, refusals: answer.refusals, warning })
}
