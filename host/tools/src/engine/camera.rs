//! What a caller is looking at, and from where.

use std::sync::Arc;

use glam::{UVec2, Vec3};
use playcrew_project::{Code, Result, json};
use playcrew_render::{Lens, Orbit, RenderAssets, RenderScene, View};
use playcrew_scene::{EntityRef, Inputs, Models, Scene, Value, components};
use playcrew_studio::rights::{Reach, ToolCategory};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value as Json, json};

use crate::call::Call;
use crate::workbench::locked;
use crate::{Reply, Tool};

const DEFAULT_SIZE: UVec2 = UVec2::new(768, 432);

pub fn tools() -> Vec<Tool> {
    vec![Tool::new(
        "camera_set",
        ToolCategory::View,
        Reach::ReadOnly,
        set,
        "Moves your editor camera, which at first frames the whole scene. It lasts as long as the connection.",
    )]
}

pub fn vector(it: Vec3) -> Json {
    Value::Vector(it.map(|part| json::round(part, 4) as f32)).to_json()
}

pub fn point(name: &str, given: [f32; 3]) -> Result<Vec3> {
    components::checked(given.into())
        .map_err(|why| Code::InvalidValue.error(format!("`{name}`: {why}")))
}

pub fn side(given: Option<i64>, default: u32) -> u32 {
    given.map_or(default, |it| it.clamp(16, 2048) as u32)
}

#[derive(Deserialize, JsonSchema)]
pub struct Size {
    /// Default 768, and 16 to 2048.
    width: Option<i64>,
    /// Default 432, and 16 to 2048.
    height: Option<i64>,
}

impl Size {
    pub fn pixels(&self) -> UVec2 {
        UVec2::new(side(self.width, DEFAULT_SIZE.x), side(self.height, DEFAULT_SIZE.y))
    }
}

/// The scene as a caller sees it: live in play, else as it is stored.
pub struct CallerView<'a> {
    pub scene: Scene,
    pub models: Arc<Models>,
    pub is_in_play: bool,
    camera: Option<Orbit>,
    call: &'a Call<'a>,
}

impl<'a> CallerView<'a> {
    /// With `displays`, a running game first runs its `on frame` handlers.
    pub fn of(call: &'a Call<'a>, displays: bool) -> Result<Self> {
        let game = call.live_game();
        let mut game = locked(&game);
        let (camera, is_in_play) = (game.camera, game.world().is_some());
        let (scene, models) = match game.world() {
            Some(world) if displays => {
                (world.display(0.0, playcrew_game::DT), world.state.models.clone())
            }
            Some(world) => (world.state.scene.clone(), world.state.models.clone()),
            None => {
                let file = call.bench.scene()?;
                let models =
                    call.project.view(|| Models::load(&file, &mut Inputs::new(call.project)))?;
                (file.scene, Arc::new(models))
            }
        };
        Ok(Self { scene, models, is_in_play, camera, call })
    }

    pub fn set(&self) -> RenderScene<'_> {
        RenderScene { scene: &self.scene, models: &self.models }
    }

    pub fn assets(&self) -> RenderAssets<'a> {
        RenderAssets::new(Inputs::new(self.call.project))
    }

    pub fn outline(&self, focus: Option<&EntityRef>) -> Result<Vec<Vec3>> {
        Ok(self
            .set()
            .framing_points(focus.map(|it| self.scene.resolve(it)).transpose()?.map(|it| it.id)))
    }

    pub fn has_moved_camera(&self) -> bool {
        self.camera.is_some()
    }

    pub fn editor_camera(&self, size: UVec2) -> Orbit {
        self.camera
            .unwrap_or_else(|| Orbit::default().framing(&self.set().framing_points(None), size))
    }

    pub fn game_view(&self) -> Option<View> {
        self.scene.game_camera().map(|camera| View::of(&self.scene, camera))
    }

    /// The view of a capture with no camera arguments. Pixel arguments refer to this view.
    pub fn default_view(&self, size: UVec2) -> View {
        self.game_view()
            .filter(|_| self.is_in_play)
            .unwrap_or_else(|| self.editor_camera(size).view())
    }
}

pub fn with_fov(view: View, fov: Option<f32>) -> View {
    View { lens: fov.map_or(view.lens, |it| Lens::Perspective(it.clamp(1.0, 179.0))), ..view }
}

#[derive(Deserialize, JsonSchema)]
struct Camera {
    /// An entity to fit in the picture, or `all`.
    frame: Option<EntityRef>,
    eye: Option<[f32; 3]>,
    target: Option<[f32; 3]>,
    /// Degrees round the target. At 0 the eye is on its +Z side, and at 90 on its +X side.
    yaw: Option<f32>,
    /// Degrees above the target, -90 to 90.
    pitch: Option<f32>,
    distance: Option<f32>,
}

fn set(call: &Call, it: Camera) -> Result<Reply> {
    let caller_view = CallerView::of(call, false)?;
    let mut orbit = caller_view.editor_camera(DEFAULT_SIZE);
    orbit.target = it.target.map_or(Ok(orbit.target), |it| point("target", it))?;
    if let Some(eye) = it.eye {
        orbit = Orbit::between(point("eye", eye)?, orbit.target);
    }
    orbit.yaw = it.yaw.map_or(orbit.yaw, |it| it.clamp(-1e7, 1e7) % 360.0);
    orbit.pitch = it.pitch.map_or(orbit.pitch, |it| it.clamp(-90.0, 90.0));
    if let Some(subject) = &it.frame {
        orbit = orbit.framing(
            &caller_view.outline(Some(subject).filter(|it| it.to_string() != "all"))?,
            DEFAULT_SIZE,
        );
    }
    if let Some(distance) = it.distance {
        (orbit.distance, orbit.fog_start) = (distance.clamp(0.01, 1e7), 0.0);
    }
    locked(&call.live_game()).camera = Some(orbit);
    let [yaw, pitch, distance] =
        [orbit.yaw, orbit.pitch, orbit.distance].map(|it| json::round(it, 4));
    Ok(Reply::new(
        "The editor camera.",
        json!({"eye": vector(orbit.view().eye), "target": vector(orbit.target), "yaw": yaw, "pitch": pitch, "distance": distance, "fov": View::FOV}),
    ))
}
