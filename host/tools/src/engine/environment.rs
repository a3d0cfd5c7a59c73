//! Tools for the sky, sun, fog and grading.

use playcrew_project::{ProjectPath, Result, json};
use playcrew_render::RenderAssets;
use playcrew_scene::{Environment, Fields, Inputs, picture};
use playcrew_studio::rights::{Reach, ToolCategory::Render};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value as Json, json};

use super::fields::AnyFields;
use crate::call::Call;
use crate::draft::Draft;
use crate::schema::Nothing;
use crate::{Reply, Tool};

pub fn tools() -> Vec<Tool> {
    vec![
        Tool::new(
            "environment_get",
            Render,
            Reach::ReadOnly,
            get,
            "The scene's sky, sun, fog and grading.",
        ),
        Tool::edit(
            "environment_update",
            Render,
            update,
            "Changes the given fields of the scene's sky, sun, fog and grading.",
        ),
    ]
}

fn get(call: &Call, _: Nothing) -> Result<Reply> {
    Ok(Reply::new("The environment.", call.current_scene()?.environment()))
}

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Preset {
    Noon,
    Sunset,
    Night,
    Overcast,
    Studio,
}

impl Preset {
    /// Every preset sets the same fields, so that nothing is left over from the one before.
    fn fields(self) -> Json {
        let ([top, horizon, ground, sun], [elevation, intensity, ambient, fog, softness]) =
            match self {
                Self::Noon => {
                    (["#3f7ad6", "#bcd2ec", "#55534e", "#fff7ea"], [68.0, 2.1, 0.32, 0.003, 1.0])
                }
                Self::Sunset => {
                    (["#3b4a85", "#f5a068", "#4a3a38", "#ffb070"], [11.0, 2.6, 0.42, 0.006, 1.5])
                }
                Self::Night => {
                    (["#0d1430", "#26335c", "#12141c", "#a9bcff"], [42.0, 0.45, 1.1, 0.008, 1.5])
                }
                Self::Overcast => {
                    (["#a3acb8", "#cfd3d8", "#585a5c", "#f2f4f7"], [58.0, 0.45, 0.6, 0.01, 4.0])
                }
                Self::Studio => {
                    (["#8e9094", "#b4b6ba", "#77787c", "#ffffff"], [48.0, 1.6, 0.55, 0.0, 2.5])
                }
            };
        json!({"skyMode": "gradient", "skyTop": top, "skyHorizon": horizon, "ground": ground, "fogColor": horizon, "sunColor": sun,
            "sunElevation": elevation, "sunIntensity": intensity, "ambient": ambient, "fogDensity": fog, "shadowSoftness": softness, "exposure": 1})
    }
}

#[derive(Deserialize, JsonSchema)]
struct Update {
    /// Applied before the other arguments.
    preset: Option<Preset>,
    /// Turns the sun to the brightest part of `hdri`.
    #[serde(default)]
    align_sun_to_hdri: bool,
    #[serde(flatten)]
    fields: AnyFields<Environment>,
}

/// Refuses a path that is not of an image which we can read.
pub fn check_image(what: &str, path: &str, inputs: &mut Inputs) -> Result<()> {
    if path.is_empty() {
        return Ok(());
    }
    picture::decode(path, &inputs.required(what, &ProjectPath::new(path)?)?).map(drop)
}

fn update(
    draft: &mut Draft,
    Update { preset, align_sun_to_hdri, fields }: Update,
) -> Result<Reply> {
    let (project, mut all) = (draft.call.project, preset.map_or(json!({}), Preset::fields));
    json::merge(&mut all, fields.0.into());
    let (editor, inputs) = draft.parts()?;
    check_image("panorama", all["hdri"].as_str().unwrap_or_default(), inputs)?;
    for (field, value) in all.as_object().into_iter().flatten() {
        editor.set_environment(field, value.clone())?;
    }
    if align_sun_to_hdri {
        let way = RenderAssets::new(Inputs::new(project)).hdri_sun(&editor.scene().environment)?;
        for (field, radians) in [("sunAzimuth", way.x.atan2(way.z)), ("sunElevation", way.y.asin())]
        {
            editor.set_environment(field, json::round(radians.to_degrees(), 1).into())?;
        }
    }
    Ok(Reply::new("The environment.", editor.environment()))
}

pub fn schema() -> Json {
    super::fields::schema_of(Environment::describe())
}
