//! What the runs of a playtest are measured against: the player, goals, hazards and bounds.

use glam::{IVec2, Vec3, Vec3Swizzles};
use playcrew_project::{Code, Result};
use playcrew_scene::{Bounds, Entity, EntityId, Value};
use playcrew_sim::{Level, Stage, World};

use crate::Config;

pub const GOAL_TAGS: [&str; 2] = ["goal", "objective"];
pub const HAZARD_TAGS: [&str; 3] = ["hazard", "enemy", "danger"];
const FURTHEST_FROM_START: f32 = 400.0;
const FATAL_FALL: f32 = 50.0;

pub struct Yardstick {
    /// The level once its scripts have set it up, before anyone has played.
    pub opening: Stage,
    /// Only a scripted playtest can do without.
    pub player: Option<EntityId>,
    pub start: Vec3,
    /// With those that a script may bring out later.
    pub goals: Vec<EntityId>,
    pub hazards: Vec<EntityId>,
    pub bounds: Bounds,
    /// Below this height a player is lost for good.
    pub abyss: f32,
}

fn tagged(stage: &Stage, tags: &[&str]) -> Vec<EntityId> {
    stage
        .scene
        .active()
        .filter(|it| tags.iter().any(|tag| it.has_tag(tag)))
        .map(|it| it.id)
        .collect()
}

/// Whether a script could get hold of an entity that is disabled, and so enable it.
fn is_within_reach_of_scripts(level: &Level, entity: &Entity) -> bool {
    let scene = &level.stage.scene;
    let is_its_name = |it: &Entity, text: &str| {
        let text = text.trim_start_matches(['%', '#']);
        text.eq_ignore_ascii_case(&it.name) || text == it.id.to_string()
    };
    let is_named = |it: &Entity| {
        let links = |value: &Value| match value {
            Value::Entity(id) => *id == it.id,
            _ => value.as_text().is_some_and(|text| is_its_name(it, text)),
        };
        let mut scripts =
            level.scripts().chain(level.prefab_scripts()).map(|script| script.texts());
        scripts.any(|texts| texts.is_none_or(|mut all| all.any(|text| is_its_name(it, text))))
            || scene.iter().flat_map(|it| it.vars.values()).any(links)
    };
    let parent = entity.parent().and_then(|id| scene.get(id));
    is_named(entity) || parent.is_some_and(|it| !it.behaviors.is_empty() || is_named(it))
}

/// A disabled goal is waited for, unless it is a leftover beside others that no script knows of.
fn goals(level: &Level, opening: &Stage) -> Vec<EntityId> {
    let (scene, has_active) = (&opening.scene, !tagged(opening, &GOAL_TAGS).is_empty());
    let may_appear = |goal: &&Entity| {
        let mut disabled = scene.lineage(goal.id).filter(|it| !it.enabled);
        !has_active
            || level.stage.scene.is_active(goal.id)
            || disabled.all(|it| is_within_reach_of_scripts(level, it))
    };
    scene.iter().filter(|it| Yardstick::is_goal(it)).filter(may_appear).map(|it| it.id).collect()
}

impl Yardstick {
    pub fn new(level: &Level, config: &Config) -> Result<Self> {
        let player = match &config.player {
            Some(named) => Some(level.stage.scene.resolve(named)?.id),
            None => tagged(&level.stage, &["player"]).first().copied(),
        };
        if player.is_none() && config.needs_a_player() {
            let error = Code::NoPlayer
                .error(format!("{}: no active entity is tagged `player`", level.path));
            return Err(error.hint("add the tag to the player, or name it with `player`"));
        }
        let mut world = World::new(level, config.seed);
        world.step();
        let opening = world.stage;
        let start = player.map_or(Vec3::ZERO, |id| {
            if opening.scene.get(id).is_some() { &opening } else { &level.stage }
                .scene
                .world_position(id)
        });

        let solid = Bounds::of_points(opening.physics.triangles(|_| true).into_flattened());
        let all = opening
            .scene
            .active()
            .filter_map(|it| opening.mesh_bounds(it))
            .chain(solid)
            .reduce(Bounds::union);
        let all = all
            .filter(|it| it.size().is_finite())
            .unwrap_or(Bounds::around(start, Vec3::splat(10.0)));
        let limit = Bounds::around(start, Vec3::splat(FURTHEST_FROM_START).with_y(f32::INFINITY));
        Ok(Self {
            goals: goals(level, &opening),
            hazards: tagged(&opening, &HAZARD_TAGS),
            bounds: Bounds { min: limit.nearest(all.min), max: limit.nearest(all.max) },
            abyss: solid.unwrap_or(all).min.y - FATAL_FALL,
            opening,
            player,
            start,
        })
    }

    pub fn is_goal(entity: &Entity) -> bool {
        GOAL_TAGS.iter().any(|tag| entity.has_tag(tag))
    }

    pub fn is_hazard(entity: &Entity) -> bool {
        HAZARD_TAGS.iter().any(|tag| entity.has_tag(tag))
    }

    pub fn name(&self, id: EntityId) -> String {
        self.opening.scene.get(id).map(|it| it.name.clone()).unwrap_or_default()
    }
}

/// The cell that coverage counts a point in.
pub fn cell_of(point: Vec3) -> IVec2 {
    (point.xz() / playcrew_nav::TILE).floor().as_ivec2()
}
