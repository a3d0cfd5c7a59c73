//! Tools that take pictures of the scene.

use glam::{UVec2, Vec2};
use playcrew_project::{Code, ProjectPath, Result, json};
use playcrew_render::{Canvas, Meshes, Orbit, RenderAssets, Renderer, Shot, View, VisibleEntity};
use playcrew_scene::EntityRef;
use playcrew_studio::rights::{Reach, ToolCategory};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value as Json, json};

use super::camera::{CallerView, Size, point, side, vector, with_fov};
use crate::call::Call;
use crate::{Reply, Tool};

pub fn tools() -> Vec<Tool> {
    use Reach::ReadOnly;
    use ToolCategory::View;
    vec![
        Tool::new(
            "viewport_capture",
            View,
            ReadOnly,
            capture,
            "A picture of the scene, and the entities in it. The camera is `eye`, else `camera_entity`, else the game's (in play, or with `view: scene`), else the editor's.",
        ),
        Tool::new(
            "viewport_multi",
            View,
            ReadOnly,
            multi,
            "Four pictures in one: perspective and top, over front and side.",
        ),
        Tool::new(
            "viewport_pick",
            View,
            ReadOnly,
            pick,
            "The entity at a pixel of a capture that had the same size and no camera arguments.",
        ),
    ]
}

#[derive(Default, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum CameraChoice {
    #[default]
    Editor,
    Scene,
}

#[derive(Deserialize, JsonSchema)]
struct Capture {
    #[serde(flatten)]
    size: Size,
    /// Default `editor`.
    #[serde(default)]
    view: CameraChoice,
    camera_entity: Option<EntityRef>,
    eye: Option<[f32; 3]>,
    /// Default: the editor camera's.
    target: Option<[f32; 3]>,
    /// Vertical, in degrees.
    fov: Option<f32>,
    /// Draws boxes with ids and names. Default true.
    annotate: Option<bool>,
    /// Draws the grid, lights and cameras in the editor's view. Default true.
    overlays: Option<bool>,
    /// 1 turns anti-aliasing off. Default 4.
    samples: Option<i64>,
    /// Default true.
    include_image: Option<bool>,
    /// A `.png` file in the project. A member can replace only those under `captures/`.
    save_path: Option<String>,
    /// One plain material on everything.
    #[serde(default)]
    clay: bool,
    /// In play, runs `on frame` handlers for the picture.
    #[serde(default)]
    frame_handlers: bool,
    #[serde(flatten)]
    ignored: Ignored,
}

#[derive(Default, PartialEq, Deserialize, JsonSchema)]
struct Ignored {
    /// Has no effect, like the arguments after it.
    aperture: Option<f32>,
    focus_distance: Option<f32>,
    tilt_shift: Option<f32>,
    alpha: Option<f32>,
    debug_view: Option<String>,
    quality: Option<String>,
}

/// Makes a reply with the picture, the renderer's name and its warnings.
pub fn picture_reply(
    summary: String,
    mut data: Json,
    png: Option<Vec<u8>>,
    assets: RenderAssets,
) -> Result<Reply> {
    let warnings = Vec::from_iter(assets.warnings);
    let summary = warnings.iter().take(3).fold(summary, |all, it| format!("{all} Warning: {it}"));
    json::merge(&mut data, json!({"renderer": Renderer::shared()?.name, "warnings": warnings}));
    Ok(Reply::new(summary, data).with_image(png))
}

fn save(call: &Call, path: &ProjectPath, png: &[u8]) -> Result<()> {
    call.change_game(|writes| {
        // This tool counts as read-only, so a member must not be able to overwrite a texture with
        // it.
        if call.member.is_some()
            && !path.as_str().starts_with("captures/")
            && call.project.exists(path.as_str())
        {
            return Err(Code::PermissionDenied
                .error(format!("{path} is there already"))
                .hint("save under captures/, or choose a new name"));
        }
        writes.put(path.clone(), png);
        Ok(())
    })
}

fn capture(call: &Call, it: Capture) -> Result<Reply> {
    let path = it.save_path.map(|path| ProjectPath::for_writing(&path, ".png")).transpose()?;
    let (caller_view, size) = (CallerView::of(call, it.frame_handlers)?, it.size.pixels());
    let (set, mut assets, editor) =
        (caller_view.set(), caller_view.assets(), caller_view.editor_camera(size));
    let target = it.target.map_or(Ok(editor.target), |it| point("target", it))?;
    let named = it.camera_entity.map(|it| caller_view.scene.resolve(&it)).transpose()?;
    let of_game = named.map(|it| View::of(&caller_view.scene, it)).or(caller_view
        .game_view()
        .filter(|_| it.view == CameraChoice::Scene || caller_view.is_in_play));
    let (view, target) = match (it.eye, of_game) {
        (Some(eye), _) => (View::looking(point("eye", eye)?, target), target),
        (None, Some(view)) => (view, view.eye + view.forward() * 10.0),
        (None, None) => (Orbit { target, ..editor }.view(), target),
    };
    if it.view == CameraChoice::Scene && of_game.is_none() {
        assets.warnings.insert("the scene has no active primary camera".into());
    }
    if it.ignored != Ignored::default() {
        assets
            .warnings
            .insert("depth of field, `alpha`, `debug_view` and `quality` have no effect".into());
    }
    let has_overlays = it.overlays != Some(false) && of_game.is_none() && !caller_view.is_in_play;
    let shot = Shot {
        view: with_fov(view, it.fov),
        size,
        is_antialiased: it.samples.unwrap_or(4) > 1,
        has_grid: has_overlays,
        is_clay: it.clay,
    };
    let (visible, includes_image) = (set.visible(shot), it.include_image != Some(false));
    let mut png = None;
    if includes_image || path.is_some() {
        let mut canvas = Renderer::shared()?.draw(set, shot, &mut assets);
        if has_overlays {
            set.mark_lights_and_cameras(shot, &mut canvas);
        }
        if it.annotate != Some(false) {
            canvas.annotate(&visible);
        }
        let png = png.insert(canvas.png());
        path.iter().try_for_each(|path| save(call, path, png))?;
    }
    let listed = |it: &VisibleEntity| {
        let [x, y, width, height] = [it.min.x, it.min.y, it.max.x - it.min.x, it.max.y - it.min.y]
            .map(|it| it.round() as u32);
        json!({"id": it.entity.id, "name": it.entity.name, "box": [x, y, width, height], "distance": json::round(it.distance, 2), "coverage": json::round(it.coverage, 4)})
    };
    let mut data = json!({"width": size.x, "height": size.y, "camera": {"eye": vector(view.eye), "target": vector(target)}, "visible": visible.iter().map(listed).collect::<Json>()});
    json::merge(&mut data, json!({"saved": path}));
    picture_reply(
        format!("Entities in view: {}.", visible.len()),
        data,
        png.filter(|_| includes_image),
        assets,
    )
}

#[derive(Deserialize, JsonSchema)]
struct Multi {
    /// Default: the whole scene.
    focus: Option<EntityRef>,
    /// Of each of the four. Default 384, and 16 to 1024.
    size: Option<i64>,
}

fn multi(call: &Call, Multi { focus, size }: Multi) -> Result<Reply> {
    let (caller_view, size) =
        (CallerView::of(call, false)?, UVec2::splat(side(size, 384).min(1024)));
    let (points, mut assets) = (&caller_view.outline(focus.as_ref())?, caller_view.assets());
    let flat = |yaw, pitch| Orbit { yaw, pitch, ..Orbit::default() }.flat_view(points, size);
    let views = [
        ("perspective", Orbit::default().framing(points, size).view()),
        ("top: +X right, -Z up", flat(0.0, 90.0)),
        ("front: +X right", flat(0.0, 0.0)),
        ("side: -Z right", flat(90.0, 0.0)),
    ];
    let mut sheet = Canvas::filled(size * 2, [0, 0, 0, 255]);
    for (at, (name, view)) in (0..).zip(views) {
        let mut canvas =
            Renderer::shared()?.draw(caller_view.set(), Shot::new(view, size), &mut assets);
        canvas.outline(Vec2::ZERO, size.as_vec2(), [0, 0, 0, 255]);
        canvas.label(name, Vec2::splat(4.0), [255; 4]);
        sheet.paste(&canvas, UVec2::new(at % 2, at / 2) * size);
    }
    let data = json!({"width": size.x * 2, "height": size.y * 2});
    picture_reply(
        "Perspective and top, over front and side.".into(),
        data,
        Some(sheet.png()),
        assets,
    )
}

#[derive(Deserialize, JsonSchema)]
struct Pick {
    /// Pixels from the left.
    x: f32,
    /// Pixels from the top.
    y: f32,
    #[serde(flatten)]
    size: Size,
}

fn pick(call: &Call, Pick { x, y, size }: Pick) -> Result<Reply> {
    let (caller_view, size) = (CallerView::of(call, false)?, size.pixels());
    let hit = Meshes::of(caller_view.set()).pick(
        &caller_view.default_view(size),
        Vec2::new(x, y),
        size,
        |_| true,
    );
    let entity = hit.and_then(|it| caller_view.scene.get(it.entity));
    let summary = entity.map_or("Nothing is there.".into(), |it| format!("{} is there.", it.name));
    Ok(Reply::new(summary, json!({"entity": entity.map(|it| it.id)})))
}
