//! Tools that find surfaces, and put things on them.

use glam::{Vec2, Vec3, Vec3Swizzles};
use playcrew_project::{Code, ProjectPath, Result, json};
use playcrew_render::{Meshes, RenderScene};
use playcrew_sandbox::Random;
use playcrew_scene::{Bounds, EntityId, EntityRef, Models, Scene};
use playcrew_studio::rights::{Reach, ToolCategory::World};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use super::camera::{CallerView, Size, point, vector};
use crate::call::Call;
use crate::draft::Draft;
use crate::{Reply, Tool};

const MAX_SCATTERED: i64 = 2000;
const TRIES_EACH: usize = 30;

pub fn tools() -> Vec<Tool> {
    vec![
        Tool::new(
            "raycast",
            World,
            Reach::ReadOnly,
            raycast,
            "Casts a ray among the visible meshes, from a point or through a pixel. `physics_query` tests colliders.",
        ),
        Tool::edit(
            "place_on_surface",
            World,
            place,
            "Rests entities on the visible mesh below them.",
        ),
        Tool::edit(
            "scatter",
            World,
            scatter,
            "Spreads copies of an entity or a prefab over an area, under one new group.",
        ),
    ]
}

#[derive(Deserialize, JsonSchema)]
struct Raycast {
    origin: Option<[f32; 3]>,
    /// Default: down.
    direction: Option<[f32; 3]>,
    /// With `y`, in place of `origin`: a pixel of a capture that had no camera arguments.
    x: Option<f32>,
    y: Option<f32>,
    #[serde(flatten)]
    size: Size,
    /// With their descendants.
    #[serde(default)]
    exclude: Vec<EntityRef>,
}

fn raycast(call: &Call, it: Raycast) -> Result<Reply> {
    let (caller_view, size) = (CallerView::of(call, false)?, it.size.pixels());
    let excluded = it
        .exclude
        .iter()
        .map(|it| Ok(caller_view.scene.resolve(it)?.id))
        .collect::<Result<Vec<_>>>()?;
    let (meshes, counts) = (Meshes::of(caller_view.set()), |id| {
        !excluded.iter().any(|root| caller_view.scene.is_within(id, *root))
    });
    let hit = match (it.origin, it.x.zip(it.y)) {
        (Some(origin), _) => {
            let direction = it.direction.map_or(Ok(Vec3::NEG_Y), |it| point("direction", it))?;
            meshes.cast(point("origin", origin)?, direction.normalize_or(Vec3::NEG_Y), counts)
        }
        (None, Some(pixel)) => {
            meshes.pick(&caller_view.default_view(size), pixel.into(), size, counts)
        }
        (None, None) => {
            return Err(Code::InvalidArguments.error("give `origin`, or both `x` and `y`"));
        }
    };
    let Some((hit, entity)) = hit.and_then(|it| Some((it, caller_view.scene.get(it.entity)?)))
    else {
        return Ok(Reply::new("Nothing is hit.", json!({"hit": false})));
    };
    Ok(Reply::new(
        format!("{} is hit.", entity.name),
        json!({"hit": true, "entity": entity.id, "name": entity.name, "point": vector(hit.point), "normal": vector(hit.normal), "distance": json::round(hit.distance, 4)}),
    ))
}

/// The scene's meshes as they lay before an edit moved anything.
pub struct Ground {
    scene: Scene,
    meshes: Meshes,
}

impl Draft<'_> {
    pub fn ground(&mut self) -> Result<(Ground, Models)> {
        let (editor, inputs) = self.parts()?;
        let (scene, models) = (editor.scene().clone(), Models::of(editor.scene(), inputs)?);
        Ok((
            Ground { meshes: Meshes::of(RenderScene { scene: &scene, models: &models }), scene },
            models,
        ))
    }

    fn bounds(&mut self, id: EntityId, models: &Models) -> Result<Bounds> {
        let scene = self.editor()?.scene();
        Ok(models
            .subtree_bounds(scene, id)
            .unwrap_or(Bounds::around(scene.world_position(id), Vec3::ZERO)))
    }

    fn shift(&mut self, id: EntityId, by: Vec3) -> Result<()> {
        let scene = self.editor()?.scene();
        let parent = scene.get(id).and_then(|it| it.parent()).map(|it| scene.world_matrix(it));
        let local = parent.map_or(by, |it| it.inverse().transform_vector3(by));
        let position = (self.local(id)?.position + local).map(|it| json::round(it, 4) as f32);
        self.place(id, [Some(position), None, None])
    }

    /// Rests it on the highest mesh that is below its top, and says whether there is one.
    pub fn rest(
        &mut self,
        id: EntityId,
        offset: f32,
        (ground, models): &(Ground, Models),
    ) -> Result<bool> {
        let own = self.bounds(id, models)?;
        let top = own.centre().with_y(own.max.y + 1e-3);
        let hit = ground.meshes.cast(top, Vec3::NEG_Y, |other| !ground.scene.is_within(other, id));
        hit.map_or(Ok(false), |it| {
            self.shift(id, Vec3::Y * (it.point.y + offset - own.min.y)).map(|()| true)
        })
    }
}

#[derive(Deserialize, JsonSchema)]
struct Place {
    /// In order, so that one can rest on an earlier one.
    entities: Vec<EntityRef>,
    /// Metres above the surface.
    #[serde(default)]
    offset: f32,
}

fn place(draft: &mut Draft, Place { entities, offset }: Place) -> Result<Reply> {
    let (ids, mut ground) = (draft.ids(None, entities)?, draft.ground()?);
    let (mut moved, mut unsupported) = (Vec::<Bounds>::new(), Vec::new());
    for &id in &ids {
        let middle = draft.bounds(id, &ground.1)?.centre();
        if moved.iter().any(|it| it.nearest(middle).xz() == middle.xz()) {
            let scene = draft.editor()?.scene().clone();
            ground.0 = Ground {
                meshes: Meshes::of(RenderScene { scene: &scene, models: &ground.1 }),
                scene,
            };
            moved.clear();
        }
        match draft.rest(id, offset, &ground)? {
            true => moved.push(draft.bounds(id, &ground.1)?),
            false => unsupported.push(format!("#{id}")),
        }
    }
    let note = if unsupported.is_empty() {
        String::new()
    } else {
        format!(" Nothing is below {}.", unsupported.join(", "))
    };
    Ok(Reply::text_only(format!(
        "Placed {} of {}.{note}",
        ids.len() - unsupported.len(),
        ids.len()
    )))
}

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(untagged, expecting = "expected a number, or [min, max]")]
enum Span {
    One(f32),
    Between([f32; 2]),
}

#[derive(Deserialize, JsonSchema)]
struct Scatter {
    /// At most 2000.
    count: i64,
    /// The entity to copy.
    source: Option<EntityRef>,
    /// Or a prefab's path.
    prefab: Option<String>,
    center: Option<[f32; 3]>,
    /// Along X and Z. Default 20 by 20.
    size: Option<[f32; 2]>,
    /// A disc, in place of `size`.
    radius: Option<f32>,
    #[serde(default)]
    min_distance: f32,
    /// Degrees. Default 0 to 360.
    yaw: Option<Span>,
    /// Multiplies the source's own. Default 1.
    scale: Option<Span>,
    /// Rests each on the highest mesh there, and skips places that have none. Default true.
    on_surface: Option<bool>,
    /// Only on this entity and its descendants.
    surface: Option<EntityRef>,
    /// Default 1.
    seed: Option<u64>,
    /// The new parent's name.
    group: Option<String>,
}

fn draw(random: &mut Random, span: Span) -> f32 {
    match span {
        Span::One(value) => value,
        Span::Between([low, high]) => {
            low + (high - low) * (random.draw() >> 8) as f32 / (1 << 24) as f32
        }
    }
}

impl Scatter {
    fn spots(
        &self,
        random: &mut Random,
        height_at: impl Fn(Vec3) -> Option<f32>,
    ) -> Result<Vec<Vec3>> {
        let (centre, count) = (
            point("center", self.center.unwrap_or_default())?,
            self.count.clamp(1, MAX_SCATTERED) as usize,
        );
        let half =
            self.radius.map_or(Vec2::from(self.size.unwrap_or([20.0; 2])) / 2.0, Vec2::splat);
        let mut spots = Vec::<Vec3>::new();
        for _ in 0..count * TRIES_EACH {
            let note = Vec2::from([(); 2].map(|()| draw(random, Span::Between([-1.0, 1.0]))));
            let spot = centre + (note * half).extend(0.0).xzy();
            if spots.len() < count
                && (self.radius.is_none() || note.length() <= 1.0)
                && spots.iter().all(|it| it.xz().distance(spot.xz()) >= self.min_distance)
            {
                spots.extend(height_at(spot).map(|y| spot.with_y(y)));
            }
        }
        Ok(spots)
    }
}

fn scatter(draft: &mut Draft, it: Scatter) -> Result<Reply> {
    let [source, surface] =
        [&it.source, &it.surface].map(|it| it.as_ref().map(|it| draft.id(it)).transpose());
    let (source, surface) = (source?, surface?);
    let prefab = it
        .prefab
        .as_ref()
        .map(|it| ProjectPath::new(it.trim_start_matches("prefab:")))
        .transpose()?;
    if source.is_some() == prefab.is_some() {
        return Err(Code::InvalidArguments.error("give either `source` or `prefab`"));
    }
    prefab.iter().try_for_each(|path| draft.inputs.required("prefab", path).map(drop))?;
    let (Ground { scene, meshes }, mut models) = draft.ground()?;
    let (top, rests) = (
        scene
            .active()
            .filter_map(|it| models.bounds(&scene, it))
            .fold(f32::MIN, |top, it| top.max(it.max.y))
            + 1.0,
        it.on_surface != Some(false),
    );
    let is_surface = |id| {
        surface.is_none_or(|root| scene.is_within(id, root))
            && source.is_none_or(|root| !scene.is_within(id, root))
    };
    let height_at = |spot: Vec3| {
        if rests {
            meshes.cast(spot.with_y(top), Vec3::NEG_Y, is_surface).map(|it| it.point.y)
        } else {
            Some(spot.y)
        }
    };
    let mut random = Random::guest(it.seed.unwrap_or(1));
    let spots = it.spots(&mut random, height_at)?;
    if spots.is_empty() {
        return Err(Code::NotFound
            .error("there is no surface in that area")
            .hint("move `center`, or pass `on_surface: false`"));
    }

    let (editor, inputs) = draft.parts()?;
    let group =
        editor.add(json!({"name": it.group.as_deref().unwrap_or("Scatter")}), None, inputs)?;
    for (number, spot) in (1..).zip(&spots) {
        let (editor, inputs) = draft.parts()?;
        let id = match source {
            Some(source) => editor.duplicate(source, inputs)?,
            None => editor.add(json!({"prefab": {"source": prefab}}), None, inputs)?,
        };
        if number == 1 {
            models.add_all(editor.scene(), inputs)?;
        }
        let (size, name) = (
            editor.scene().world_scale(id),
            editor.scene().resolve(&EntityRef::Id(id))?.name.clone(),
        );
        editor.set_parent(id, Some(group))?;
        draft.set(id, "name", format!("{name} {number}"))?;
        let rotation = draft
            .local(id)?
            .rotation
            .with_y(draw(&mut random, it.yaw.unwrap_or(Span::Between([0.0, 360.0]))));
        let scale = size * draw(&mut random, it.scale.unwrap_or(Span::One(1.0)));
        draft.place(
            id,
            [*spot, rotation, scale].map(|it| Some(it.map(|part| json::round(part, 4) as f32))),
        )?;
        if rests {
            let underside = draft.bounds(id, &models)?.min.y;
            draft.shift(id, Vec3::Y * (spot.y - underside))?;
        }
    }
    let shortfall =
        if (spots.len() as i64) < it.count { " There was no room for more." } else { "" };
    Ok(Reply::new(
        format!("Scattered {} under #{group}.{shortfall}", spots.len()),
        json!({"group": group, "count": spots.len()}),
    ))
}
