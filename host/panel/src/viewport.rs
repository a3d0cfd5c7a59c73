//! Pictures of the open scene. The page holds the camera, and the host's renderer draws.

use axum::extract::{Query, State};
use axum::http::header::CONTENT_TYPE;
use axum::response::IntoResponse;
use axum::routing::get;
use axum::{Json, Router};
use glam::{UVec2, Vec2, Vec3};
use playcrew_project::{Code, Result};
use playcrew_render::{Canvas, Orbit, Renderer, Rgba, Shot};
use playcrew_scene::EntityId;
use playcrew_tools::locked;
use serde::{Deserialize, Serialize};

use crate::http_error::HttpError;
use crate::panel::{Panel, PanelState};
use crate::scene_cache::LoadedScene;
use crate::workers::blocking;

const SELECTION_COLOR: Rgba = [255, 214, 90, 255];
/// The picture size that a new camera is fitted to.
const FRAMING_SIZE: UVec2 = UVec2::splat(1000);

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Camera {
    x: f32,
    y: f32,
    z: f32,
    yaw: f32,
    pitch: f32,
    distance: f32,
    /// How far in front of the target the fog begins.
    depth: f32,
}

#[derive(Deserialize)]
struct Picture {
    width: u32,
    height: u32,
    entity: Option<EntityId>,
    /// Set while the camera is moving.
    #[serde(default)]
    rough: bool,
}

#[derive(Deserialize)]
struct Pixel {
    left: f32,
    top: f32,
}

impl LoadedScene {
    /// A camera that frames one entity, or the whole scene.
    pub fn camera(&self, focus: Option<EntityId>) -> Camera {
        let focus = focus.filter(|id| self.set().scene.get(*id).is_some());
        let Orbit { target: Vec3 { x, y, z }, yaw, pitch, distance, fog_start } =
            Orbit::default().framing(&self.set().framing_points(focus), FRAMING_SIZE);
        let margin = if focus.is_some() { 2.5 } else { 1.0 };
        Camera { x, y, z, yaw, pitch, distance: distance * margin, depth: distance - fog_start }
    }

    fn draw(&self, shot: Shot, marked: Option<EntityId>) -> Result<Canvas> {
        let mut canvas = Renderer::shared()?.draw(self.set(), shot, &mut locked(&self.assets));
        self.set().mark_lights_and_cameras(shot, &mut canvas);
        let Some(marked) = marked.filter(|id| self.set().scene.get(*id).is_some()) else {
            return Ok(canvas);
        };
        if let Some(bounds) =
            playcrew_scene::Bounds::of_points(self.set().framing_points(Some(marked)))
        {
            let (corners, project) = (bounds.corners(), shot.view.projector(shot.size));
            let edges =
                (0..8).flat_map(|at| [1, 2, 4].map(|axis| [corners[at], corners[at | axis]]));
            canvas.lines(edges.filter_map(project), SELECTION_COLOR, 1.5);
        }
        Ok(canvas)
    }
}

fn shot(Camera { x, y, z, yaw, pitch, distance, depth }: Camera, it: &Picture) -> Result<Shot> {
    if ![x, y, z, yaw, pitch, distance, depth].iter().all(|it| it.abs() < 1e8) {
        return Err(Code::InvalidArguments.error("the camera is out of range"));
    }
    let (target, fog_start) = (Vec3::new(x, y, z), (distance - depth).max(0.0));
    let size = UVec2::new(it.width, it.height).clamp(UVec2::splat(16), UVec2::splat(2048));
    let shot = Shot::new(Orbit { target, yaw, pitch, distance, fog_start }.view(), size);
    Ok(Shot { is_antialiased: !it.rough, ..shot })
}

pub fn routes() -> Router<&'static Panel> {
    Router::new().route("/viewport.png", get(picture)).route("/viewport/pick", get(pick))
}

async fn picture(
    State(panel): PanelState,
    Query(camera): Query<Camera>,
    Query(it): Query<Picture>,
) -> Result<impl IntoResponse, HttpError> {
    let png = blocking(move || {
        Ok(panel.scene_cache.last(&panel.bench)?.draw(shot(camera, &it)?, it.entity)?.png())
    });
    Ok(([(CONTENT_TYPE, "image/png")], png.await?))
}

async fn pick(
    State(panel): PanelState,
    Query(camera): Query<Camera>,
    Query(it): Query<Picture>,
    Query(Pixel { left, top }): Query<Pixel>,
) -> Result<Json<Option<EntityId>>, HttpError> {
    blocking(move || {
        let (loaded, Shot { view, size, .. }) =
            (panel.scene_cache.last(&panel.bench)?, shot(camera, &it)?);
        let meshes = loaded.meshes();
        Ok(Json(meshes.pick(&view, Vec2::new(left, top), size, |_| true).map(|hit| hit.entity)))
    })
    .await
}
