//! What the runs of a playtest are measured against: the player, goals, hazards and bounds.

use glam::{IVec2, Vec3, Vec3Swizzles};
use playcrew_project::{Code, Result};
use playcrew_scene::{Bounds, Entity, EntityId};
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
            goals: tagged(&opening, &GOAL_TAGS),
            hazards: tagged(&opening, &HAZARD_TAGS),
            bounds: Bounds { min: limit.nearest(all.min), max: limit.nearest(all.max) },
            abyss: solid.unwrap_or(all).min.y - FATAL_FALL,
            opening,
            player,
            start,
        })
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
