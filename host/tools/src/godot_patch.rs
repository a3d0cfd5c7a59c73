//! Offers a change to a Godot game as a diff of its scene file.

use playcrew_godot::{Level, ScenePatch};
use playcrew_project::Result;
use serde_json::{Value as Json, json};

/// The fields of a reply: `diff`, or `no_diff` with the reason. `applies` also changes the file.
pub fn offer(edited: &Level, applies: bool) -> Result<Json> {
    match ScenePatch::of(edited) {
        Ok(patch) if applies => patch.apply().map(|()| json!({"diff": patch.diff()})),
        Ok(patch) => Ok(json!({"diff": patch.diff()})),
        Err(error) if applies => Err(error),
        Err(error) => Ok(json!({"no_diff": error.to_string()})),
    }
}
