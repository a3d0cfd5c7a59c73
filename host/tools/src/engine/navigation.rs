//! Tools for the surface that `nav_agent`s walk.

use std::time::Instant;

use glam::{UVec2, Vec2, Vec3};
use playcrew_game::Observation;
use playcrew_nav::Surface;
use playcrew_project::{Code, Result, json};
use playcrew_render::{Canvas, Orbit};
use playcrew_scene::{Bounds, EntityRef, Fields};
use playcrew_sim::{NavPath, WorldState};
use playcrew_studio::rights::{Reach, ToolCategory::Physics};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value as Json, json};

use super::camera::{point, side, vector};
use crate::call::Call;
use crate::draft::Draft;
use crate::{Reply, Tool};

const ISLAND_COLORS: [[u8; 3]; 5] =
    [[60, 150, 200], [70, 170, 130], [150, 120, 210], [200, 150, 70], [190, 100, 130]];

pub fn tools() -> Vec<Tool> {
    vec![
        Tool::edit(
            "nav_build",
            Physics,
            build,
            "Bakes the surface that nav agents walk, and keeps its settings in the scene's `navmesh`. Bots need none of this.",
        ),
        Tool::new(
            "nav_path",
            Physics,
            Reach::ReadOnly,
            path,
            "The walk between two points or entities on that surface. It has no jumps.",
        ),
        Tool::new(
            "nav_debug",
            Physics,
            Reach::ReadOnly,
            debug,
            "That surface from above, with a color for each island, and a walk if one is asked for.",
        ),
    ]
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Geometry {
    Both,
    Colliders,
    Meshes,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all(serialize = "camelCase"))]
struct Settings {
    agent_radius: Option<f64>,
    agent_height: Option<f64>,
    max_climb: Option<f64>,
    max_slope: Option<f64>,
    cell_size: Option<f64>,
    /// It is kept, and has no effect, like `tile_size`.
    cell_height: Option<f64>,
    tile_size: Option<f64>,
    geometry: Option<Geometry>,
}

#[derive(Deserialize, JsonSchema)]
struct Build {
    #[serde(flatten)]
    settings: Settings,
    /// Keeps the settings. Default true.
    save: Option<bool>,
    /// Has no effect: the surface is baked when it is needed, and no file holds it.
    path: Option<String>,
}

fn extent(surface: &Surface) -> Option<Bounds> {
    Bounds::of_points(surface.patches().iter().flat_map(|it| [it.min, it.max]))
}

fn report(surface: &Surface, since: Instant) -> Json {
    let tiles = std::collections::BTreeSet::from_iter(
        surface
            .patches()
            .iter()
            .map(|it| (it.min / playcrew_nav::TILE).floor().as_ivec3().with_y(0).to_array()),
    );
    json!({"tiles": tiles.len(), "polygons": surface.patches().len(), "walkableArea": json::round(surface.patches().iter().map(|it| surface.area(it)).sum::<f32>(), 1),
        "bounds": extent(surface).map(|it| json!({"min": vector(it.min), "max": vector(it.max)})), "seconds": json::round(since.elapsed().as_secs_f32(), 3)})
}

fn build(draft: &mut Draft, Build { settings, save, path }: Build) -> Result<Reply> {
    let ignored = [
        ("cell_height", settings.cell_height.is_some()),
        ("tile_size", settings.tile_size.is_some()),
        ("path", path.is_some()),
    ];
    let (started, mut given) = (Instant::now(), json!({}));
    json::merge(&mut given, json::to_value(settings));
    let (editor, inputs) = draft.parts()?;
    let (state, mut settings_entity) = (
        WorldState::of(editor.scene().clone(), inputs)?,
        editor.scene().active().find(|it| it.components.navmesh.is_some()).map(|it| it.id),
    );
    let mut settings = state.nav_settings().clone();
    given
        .as_object()
        .into_iter()
        .flatten()
        .try_for_each(|(field, it)| settings.assign(field, it).map(drop))?;
    let report = report(&state.bake(&settings), started);
    if save != Some(false) {
        let id = settings_entity
            .map_or_else(|| editor.add(json!({"name": "Navigation"}), None, inputs), Ok)?;
        draft.merge_component(*settings_entity.insert(id), "navmesh", given)?;
    }
    let note =
        if path.is_some() { " No file is written: it is baked when it is needed." } else { "" };
    Ok(Reply::new(
        format!("{} m² can be walked.{note}", report["walkableArea"]),
        json!({"report": report, "entity": settings_entity}),
    )
    .with_ignored(&ignored))
}

#[derive(Deserialize, JsonSchema)]
#[serde(untagged, expecting = "expected three numbers, or an entity's id or name")]
enum End {
    Point([f32; 3]),
    Entity(EntityRef),
}

/// In play, with the doors as they are now.
fn current_stage(call: &Call) -> Result<WorldState> {
    let mut state = call.state()?;
    state.update_nav_surface();
    Ok(state)
}

fn walk(state: &WorldState, ends: [&End; 2]) -> Result<(Option<NavPath>, [Vec3; 2])> {
    let [from, to] = [("from", ends[0]), ("to", ends[1])].map(|(name, end)| match end {
        End::Point(it) => point(name, *it),
        End::Entity(it) => state.scene.resolve(it).map(|it| state.scene.world_position(it.id)),
    });
    let ends = [from?, to?];
    Ok((state.nav_path(ends[0], ends[1]), ends))
}

#[derive(Deserialize, JsonSchema)]
struct Path {
    from: End,
    to: End,
}

fn path(call: &Call, Path { from, to }: Path) -> Result<Reply> {
    let (found, [from, to]) = walk(&current_stage(call)?, [&from, &to])?;
    let (is_whole, length) =
        found.as_ref().map_or((false, 0.0), |it| (it.is_complete, json::round(it.length(), 2)));
    let summary = match (&found, is_whole) {
        (None, _) => "There is no walkable ground at `from`.".into(),
        (_, true) => format!("The walk is {length} m."),
        (_, false) => format!("It cannot be walked to. The nearest ground is {length} m on."),
    };
    let points = found.iter().flat_map(|it| &it.points).map(|it| vector(*it));
    let data = json!({"found": found.is_some(), "reachable": is_whole, "partial": found.is_some() && !is_whole, "length": length, "straightDistance": json::round(from.distance(to), 2), "points": points.collect::<Json>()});
    Ok(Reply::new(summary, data))
}

#[derive(Deserialize, JsonSchema)]
struct Debug {
    /// An entity to look at, with 10 m round it.
    focus: Option<EntityRef>,
    from: Option<End>,
    to: Option<End>,
    /// Default 640, and 16 to 2048.
    size: Option<i64>,
    /// Default true.
    include_image: Option<bool>,
}

fn debug(call: &Call, it: Debug) -> Result<Reply> {
    if it.from.is_some() != it.to.is_some() {
        return Err(Code::InvalidArguments.error("give both `from` and `to`, or neither"));
    }
    let (started, state, size) =
        (Instant::now(), current_stage(call)?, UVec2::splat(side(it.size, 640)));
    let (surface, walked) = (
        state.nav_surface(),
        it.from.as_ref().zip(it.to.as_ref()).map(|ends| walk(&state, ends.into())).transpose()?,
    );
    let (report, all) = (
        report(surface, started),
        extent(surface).unwrap_or(Bounds::around(Vec3::ZERO, Vec3::ONE)),
    );
    let focus =
        it.focus.map(|it| state.scene.resolve(&it).map(|it| state.bounds(it.id))).transpose()?;
    let shown = focus.map_or(all, |it| Bounds {
        min: (it.min - 10.0).with_y(all.min.y),
        max: (it.max + 10.0).with_y(all.max.y),
    });
    let project = Orbit { yaw: 0.0, pitch: 90.0, ..Orbit::default() }
        .flat_view(&shown.corners(), size)
        .projector(size);
    let pixel =
        |point: Vec3| project([point.with_y(all.min.y); 2]).map_or(Vec2::splat(-1e3), |it| it[0]);
    let (mut canvas, mut patches) =
        (Canvas::filled(size, [22, 25, 32, 255]), Vec::from_iter(surface.patches()));
    patches.sort_by(|a, b| a.max.y.total_cmp(&b.max.y));
    for (patch, at) in patches
        .into_iter()
        .flat_map(|patch| patch.spots.iter().map(move |it| (patch, surface.position(*it))))
    {
        let light = 0.6 + 0.6 * (at.y - all.min.y) / all.size().y.max(1.0);
        let [red, green, blue] = ISLAND_COLORS[patch.island as usize % ISLAND_COLORS.len()]
            .map(|it| (f32::from(it) * light) as u8);
        let half = Vec3::splat(surface.cell_size() / 2.0);
        canvas.block(pixel(at - half).floor(), pixel(at + half).ceil(), [red, green, blue, 255]);
    }
    let agents = Vec::from_iter(
        state
            .scene
            .active()
            .filter(|it| it.components.nav_agent.is_some())
            .map(|it| (it, state.scene.world_position(it.id))),
    );
    for (_, at) in &agents {
        canvas.ring(pixel(*at), 4.0, [255, 150, 60, 255]);
    }
    let mut data = json!({"report": report, "agents": agents.iter().map(|(it, at)| json!({"id": it.id, "name": it.name, "position": vector(*at)})).collect::<Json>()});
    if let Some((path, ends)) = walked {
        canvas.lines(
            path.iter().flat_map(|it| it.points.windows(2)).map(|it| [pixel(it[0]), pixel(it[1])]),
            [255, 235, 70, 255],
            2.0,
        );
        for end in ends {
            canvas.ring(pixel(end), 5.0, [255; 4]);
        }
        data["path"] = json!({"reachable": path.as_ref().is_some_and(|it| it.is_complete), "length": json::round(path.map_or(0.0, |it| it.length()), 2)});
    }
    Ok(Reply::new(format!("{} m² can be walked.", data["report"]["walkableArea"]), data)
        .with_image((it.include_image != Some(false)).then(|| canvas.png())))
}
