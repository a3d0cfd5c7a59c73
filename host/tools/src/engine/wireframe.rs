//! `physics_debug`.

use std::collections::BTreeMap;

use glam::Vec2;
use playcrew_game::Observation;
use playcrew_project::Result;
use playcrew_render::{Canvas, Orbit, Rgba};
use playcrew_scene::EntityRef;
use playcrew_sim::{ColliderKind, WorldState};
use playcrew_studio::rights::{Reach, ToolCategory};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::camera::{CallerView, Size};
use crate::call::Call;
use crate::{Reply, Tool};

/// More would only fill the picture.
const MAX_LINES: usize = 200_000;
const COLORS: [(ColliderKind, Rgba); 6] = [
    (ColliderKind::Static, [150, 158, 172, 255]),
    (ColliderKind::Kinematic, [90, 170, 255, 255]),
    (ColliderKind::Dynamic, [255, 150, 60, 255]),
    (ColliderKind::Sleeping, [200, 130, 255, 255]),
    (ColliderKind::Character, [90, 235, 130, 255]),
    (ColliderKind::Trigger, [255, 225, 80, 255]),
];

pub fn tools() -> Vec<Tool> {
    vec![Tool::new(
        "physics_debug",
        ToolCategory::Physics,
        Reach::ReadOnly,
        debug,
        "The colliders as a wireframe, their counts, and warnings about set-ups that do not do what they seem to.",
    )]
}

#[derive(Clone, Copy, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum CameraChoice {
    #[default]
    Editor,
    Scene,
    Top,
}

#[derive(Deserialize, JsonSchema)]
struct Debug {
    /// Default `editor`.
    #[serde(default)]
    view: CameraChoice,
    /// An entity to fit in the picture.
    focus: Option<EntityRef>,
    #[serde(flatten)]
    size: Size,
    /// Default true.
    show_static: Option<bool>,
    /// Default true.
    include_image: Option<bool>,
}

fn debug(call: &Call, it: Debug) -> Result<Reply> {
    let (state, caller_view, size) =
        (call.state()?, CallerView::of(call, false)?, it.size.pixels());
    let WorldState { scene, physics, models, .. } = &state;
    let outlines: Vec<_> = physics.outlines().collect();
    let all = Vec::from_iter(outlines.iter().flat_map(|it| it.lines.as_flattened()).copied());
    let focus = it
        .focus
        .map(|it| scene.resolve(&it).map(|it| state.bounds(it.id).corners().to_vec()))
        .transpose()?;
    let all = if all.is_empty() { caller_view.outline(None)? } else { all };
    let (points, editor) = (focus.as_ref().unwrap_or(&all), caller_view.editor_camera(size));
    let view = match (it.view, caller_view.game_view()) {
        (CameraChoice::Top, _) => Orbit { yaw: 0.0, pitch: 90.0, ..editor }.flat_view(points, size),
        (CameraChoice::Scene, Some(view)) if focus.is_none() => view,
        _ if focus.is_none() && caller_view.has_moved_camera() => editor.view(),
        _ => editor.framing(points, size).view(),
    };
    let (mut canvas, project) = (Canvas::filled(size, [22, 25, 32, 255]), view.projector(size));
    let (mut stats, mut corner) = (BTreeMap::new(), Vec2::splat(4.0));
    for (kind, color) in COLORS {
        let own = || outlines.iter().filter(|it| it.kind == kind);
        stats.insert(kind.to_string(), own().count());
        if kind != ColliderKind::Static || it.show_static != Some(false) {
            canvas.lines(
                own().flat_map(|it| &it.lines).filter_map(|line| project(*line)).take(MAX_LINES),
                color,
                1.0,
            );
        }
    }
    for (kind, color) in COLORS.into_iter().filter(|(kind, _)| stats[&kind.to_string()] > 0) {
        let text = format!("{kind} {}", stats[&kind.to_string()]);
        canvas.label(&text, corner, color);
        corner.y += Canvas::label_size(&text).y;
    }
    stats.insert("colliders".into(), outlines.len());
    stats
        .insert("joints".into(), scene.active().filter(|it| it.components.joint.is_some()).count());
    let mut warnings = physics.setup_warnings(scene, models);
    if stats["character"] + stats["dynamic"] > 0 && stats["static"] + stats["kinematic"] == 0 {
        warnings.push("nothing is there to stand on: a mesh alone never collides, so give the ground a collider".into());
    }
    let summary = format!("Colliders: {}. Warnings: {}.", outlines.len(), warnings.len());
    let png = (it.include_image != Some(false)).then(|| canvas.png());
    Ok(Reply::new(summary, json!({"stats": stats, "warnings": warnings, "view": it.view}))
        .with_image(png))
}
