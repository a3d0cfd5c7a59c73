//! Tools that add physics to entities, and that query it.

use glam::Vec3;
use playcrew_game::Hit;
use playcrew_project::{Error, Result, json};
use playcrew_scene::components::{self, Layer, rotation_of};
use playcrew_scene::{Bounds, EntityId, EntityRef, Models};
use playcrew_sim::{Filter, Volume, WorldState};
use playcrew_studio::Object;
use playcrew_studio::rights::{Reach, ToolCategory};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value as Json, json};

use super::camera::vector;
use crate::call::Call;
use crate::draft::Draft;
use crate::{Reply, Tool};

const KILOGRAMS_PER_CUBIC_METRE: f32 = 300.0;

pub fn tools() -> Vec<Tool> {
    use ToolCategory::Physics;
    vec![
        Tool::edit(
            "physics_add",
            Physics,
            add,
            "Gives entities the physics of a preset, fitted to their meshes.",
        ),
        Tool::new(
            "physics_query",
            Physics,
            Reach::ReadOnly,
            query,
            "Casts a ray or a shape among the colliders, or finds those that a shape overlaps.",
        ),
        Tool::edit(
            "physics_settings",
            Physics,
            settings,
            "Reads the scene's `physics_world`, and changes the given fields.",
        ),
    ]
}

#[derive(Clone, Copy, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Preset {
    Prop,
    Debris,
    Projectile,
    KinematicPlatform,
    StaticLevel,
    TriggerZone,
    PlayerCharacter,
    NpcCharacter,
    Remove,
}

impl Preset {
    /// A null removes that component.
    fn components(self, bounds: Bounds, origin: Vec3) -> Json {
        let size = bounds.size();
        let mass = |most: f32| {
            json::round((size.element_product() * KILOGRAMS_PER_CUBIC_METRE).clamp(0.1, most), 2)
        };
        let character = |mut own: Json| {
            let radius = (size.x.min(size.z) / 2.0).min(size.y / 2.0).max(0.05);
            let offset = (bounds.centre() - origin).to_array().map(|it| json::round(it, 3));
            json::merge(
                &mut own,
                json!({"height": json::round(size.y.max(2.0 * radius), 3), "radius": json::round(radius, 3), "offset": offset}),
            );
            json!({"character": own, "body": null, "collider": null})
        };
        match self {
            Self::Prop => {
                json!({"body": {"motion": "dynamic", "mass": mass(5000.0)}, "collider": {}})
            }
            Self::Debris => {
                json!({"body": {"motion": "dynamic", "mass": mass(5.0), "layer": "debris"}, "collider": {}})
            }
            Self::Projectile => {
                json!({"body": {"motion": "dynamic", "mass": mass(1.0), "ccd": true, "layer": "projectile"}, "collider": {}})
            }
            Self::KinematicPlatform => json!({"body": {"motion": "kinematic"}, "collider": {}}),
            Self::StaticLevel => json!({}),
            Self::TriggerZone => {
                json!({"collider": {"shape": "auto", "isTrigger": true}, "body": null})
            }
            Self::PlayerCharacter => character(json!({})),
            Self::NpcCharacter => character(json!({"layer": "enemy", "moveSpeed": 3})),
            Self::Remove => {
                json!({"body": null, "collider": null, "character": null, "joint": null})
            }
        }
    }
}

#[derive(Default, Serialize, Deserialize, JsonSchema)]
struct Overrides {
    body: Option<Object>,
    collider: Option<Object>,
    character: Option<Object>,
}

#[derive(Deserialize, JsonSchema)]
struct Add {
    preset: Preset,
    entity: Option<EntityRef>,
    #[serde(default)]
    entities: Vec<EntityRef>,
    /// Fields that replace the preset's.
    #[serde(default)]
    overrides: Overrides,
}

fn add(draft: &mut Draft, Add { preset, entity, entities, overrides }: Add) -> Result<Reply> {
    let (ids, overrides, mut results) =
        (draft.ids(entity, entities)?, json::to_value(overrides), Vec::new());
    let (editor, inputs) = draft.parts()?;
    let (scene, models) = (editor.scene().clone(), Models::of(editor.scene(), inputs)?);
    let mut changed = 0;
    for id in ids {
        let origin = scene.world_position(id);
        let bare = if matches!(preset, Preset::PlayerCharacter | Preset::NpcCharacter) {
            Vec3::new(0.35, 0.9, 0.35)
        } else {
            Vec3::splat(0.5)
        };
        let mut wanted = preset.components(
            models.subtree_bounds(&scene, id).unwrap_or(Bounds::around(origin, bare)),
            origin,
        );
        let bare_meshes = scene.subtree(id).filter(|it| {
            preset == Preset::StaticLevel
                && it.components.mesh.is_some()
                && it.components.collider.is_none()
        });
        let bare_meshes: Vec<_> = bare_meshes.map(|it| it.id).collect();
        for part in &bare_meshes {
            draft.merge_component(
                *part,
                "collider",
                Some(&overrides["collider"])
                    .filter(|it| it.is_object())
                    .cloned()
                    .unwrap_or(json!({})),
            )?;
        }
        for (name, fields) in overrides
            .as_object()
            .into_iter()
            .flatten()
            .filter(|(_, it)| it.is_object() && preset != Preset::StaticLevel)
        {
            json::merge(&mut wanted[name], fields.clone());
        }
        let mut set = Vec::from_iter(bare_meshes.contains(&id).then_some("collider"));
        for (name, fields) in wanted.as_object().into_iter().flatten() {
            draft.merge_component(id, name, fields.clone())?;
            if fields.is_object() {
                set.push(name.as_str());
            }
        }
        changed += usize::from(!set.is_empty() || !bare_meshes.is_empty());
        let record = draft.record(id)?;
        let components: Json =
            set.iter().map(|name| (*name, record["components"][name].clone())).collect();
        let mut result =
            json!({"id": id, "name": record["name"], "set": set, "components": components});
        json::merge(
            &mut result,
            json!({"children": (preset == Preset::StaticLevel).then(|| bare_meshes.iter().filter(|it| **it != id).count())}),
        );
        results.push(result);
    }
    Ok(Reply::new(format!("Entities set up: {changed}."), json!({"entities": results})))
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum QueryKind {
    Raycast,
    RaycastAll,
    Shapecast,
    Overlap,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum QueryShape {
    #[default]
    Sphere,
    Box,
    Capsule,
}

#[derive(Deserialize, JsonSchema)]
struct Query {
    #[serde(rename = "type")]
    kind: QueryKind,
    origin: [f32; 3],
    /// Default: down.
    direction: Option<[f32; 3]>,
    /// Default 100.
    max_distance: Option<f32>,
    /// Default `sphere`.
    #[serde(default)]
    shape: QueryShape,
    /// Default 0.5.
    radius: Option<f32>,
    /// Of a capsule. Default 1.8.
    height: Option<f32>,
    /// Of a box. Default 0.5 each.
    half_extents: Option<[f32; 3]>,
    rotation: Option<[f32; 3]>,
    #[serde(default)]
    exclude: Vec<EntityRef>,
    #[serde(default)]
    include_triggers: bool,
    /// Only colliders on these layers.
    #[serde(default)]
    layers: Vec<String>,
}

fn query(call: &Call, query: Query) -> Result<Reply> {
    let WorldState { scene, physics, .. } = call.state()?;
    let excluded =
        query.exclude.iter().map(|it| Ok(scene.resolve(it)?.id)).collect::<Result<Vec<_>>>()?;
    let layer = |word: &String| {
        Layer::from_word(word).ok_or_else(|| Error::unknown("layer", word, Layer::WORDS))
    };
    let counts = |id| !excluded.iter().any(|root| scene.is_within(id, *root));
    let filter = Filter {
        counts: &counts,
        layers: query.layers.iter().map(layer).collect::<Result<_>>()?,
        triggers: query.include_triggers,
    };
    let checked = |vector: Vec3| {
        components::checked(vector).map_err(|why| playcrew_project::Code::InvalidValue.error(why))
    };
    let (origin, radius) = (checked(query.origin.into())?, query.radius.unwrap_or(0.5));
    let direction =
        checked(query.direction.map_or(Vec3::NEG_Y, Vec3::from))?.normalize_or(Vec3::NEG_Y);
    let (turn, reach) = (
        rotation_of(checked(query.rotation.unwrap_or_default().into())?),
        query.max_distance.unwrap_or(100.0).clamp(0.0, 1e7),
    );
    let volume = match query.shape {
        QueryShape::Sphere => Volume::Sphere(radius),
        QueryShape::Box => {
            Volume::Box(query.half_extents.map_or(Vec3::splat(0.5), Vec3::from) * 2.0)
        }
        QueryShape::Capsule => Volume::Capsule { radius, height: query.height.unwrap_or(1.8) },
    };
    let name = |id: EntityId| scene.get(id).map(|it| it.name.as_str());
    let shown = |it: &Hit| json!({"entity": it.entity, "name": name(it.entity), "point": vector(it.point), "normal": vector(it.normal), "distance": json::round(it.distance, 4)});
    let first = |hits: Vec<Hit>| {
        let summary = hits.first().map_or("Nothing is hit.".into(), |hit| {
            format!("{} is hit.", name(hit.entity).unwrap_or_default())
        });
        Reply::new(summary, json!({"hit": hits.first().map(shown)}))
    };
    Ok(match query.kind {
        QueryKind::Raycast => first(physics.ray_hits(origin, direction, reach, &filter)),
        QueryKind::Shapecast => {
            first(physics.sweep(volume, origin, turn, direction, reach, &filter))
        }
        QueryKind::RaycastAll => {
            let hits = physics.ray_hits(origin, direction, reach, &filter);
            Reply::new(
                format!("Hits: {}.", hits.len()),
                json!({"hits": hits.iter().map(shown).collect::<Json>()}),
            )
        }
        QueryKind::Overlap => {
            let found = physics.touching(volume, origin, turn, &filter);
            let entities: Json =
                found.iter().map(|id| json!({"id": id, "name": name(*id)})).collect();
            Reply::new(
                format!("Overlaps: {}.", found.len()),
                json!({"entities": entities, "free": found.is_empty()}),
            )
        }
    })
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Settings {
    gravity: Option<[f64; 3]>,
    substeps: Option<i64>,
    /// Layers that pass through each other, such as `debris-player, debris-enemy`.
    ignore_pairs: Option<String>,
    allow_sleep: Option<bool>,
    enabled: Option<bool>,
}

fn settings(draft: &mut Draft, given: Settings) -> Result<Reply> {
    let mut fields = json!({});
    json::merge(&mut fields, json::to_value(given));
    let (editor, inputs) = draft.parts()?;
    let mut settings_entity =
        editor.scene().active().find(|it| it.components.physics_world.is_some()).map(|it| it.id);
    if fields != json!({}) {
        let id = settings_entity
            .map_or_else(|| editor.add(json!({"name": "Physics"}), None, inputs), Ok)?;
        draft.merge_component(*settings_entity.insert(id), "physics_world", fields)?;
    }
    let settings = match settings_entity {
        Some(id) => draft.record(id)?["components"]["physics_world"].take(),
        None => components::describe("physics_world")
            .into_iter()
            .map(|field| (field.name, field.default.to_json()))
            .collect(),
    };
    Ok(Reply::new(
        "The physics settings.",
        json!({"settings": settings, "entity": settings_entity, "layers": Layer::WORDS}),
    ))
}
