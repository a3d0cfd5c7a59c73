//! The tool for `game.json`.

use playcrew_project::{ProjectPath, Result, json};
use playcrew_scene::{GameSettings, Inputs};
use playcrew_studio::Object;
use playcrew_studio::rights::ToolCategory;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value as Json, json};

use crate::draft::Draft;
use crate::{Reply, Tool};

pub fn tools() -> Vec<Tool> {
    vec![Tool::edit(
        "game_settings",
        ToolCategory::Files,
        settings,
        "Reads or changes `game.json`, such as its `title`, `startScene` or `playtestEvents`.",
    )]
}

#[derive(Default, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Operation {
    #[default]
    Get,
    Set,
}

#[derive(Deserialize, JsonSchema)]
struct Settings {
    /// Default `get`.
    #[serde(default)]
    operation: Operation,
    /// Merged into the file; null removes a key.
    #[serde(default)]
    settings: Object,
}

/// A JSON file that a project need not have.
pub fn stored(inputs: &mut Inputs, path: &str) -> Result<Option<Json>> {
    Ok(inputs
        .optional_text(path)?
        .map(|file| file.parse::<Object>())
        .transpose()?
        .map(Json::Object))
}

fn settings(draft: &mut Draft, Settings { operation, settings: patch }: Settings) -> Result<Reply> {
    let mut settings = stored(&mut draft.inputs, GameSettings::FILE)?;
    if operation == Operation::Set {
        let settings = settings.get_or_insert_default();
        json::merge(settings, patch.into());
        draft.write(ProjectPath::new(GameSettings::FILE)?, json::tidy(settings));
    }
    let read = GameSettings::load(&mut draft.inputs)?;
    let start_scene = match read.start_scene(draft.call.project) {
        Err(error) if error.code == playcrew_project::Code::NotFound => None,
        found => Some(found?),
    };
    let (from_file, settings) = (settings.is_some(), settings.unwrap_or(json!({})));
    let bundle_id = settings["bundleId"].as_str().unwrap_or_default();
    Ok(Reply::new(
        "The game's settings.",
        json!({"settings": settings, "from_file": from_file, "start_scene": start_scene, "bundle_id": bundle_id}),
    ))
}
