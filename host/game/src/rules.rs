//! What the runs of a level are measured against: the player, goals, hazards and bounds.

use std::sync::Arc;

use glam::Vec3;
use playcrew_project::Result;
use playcrew_scene::{Bounds, Entity, EntityId, EntityRef, Value};

use crate::game::{Game, Snapshot};
use crate::observation::Observation;

pub const GOAL_TAGS: [&str; 2] = ["goal", "objective"];
pub const HAZARD_TAGS: [&str; 3] = ["hazard", "enemy", "danger"];
/// A level's bounds reach at most this many metres from the start, in X and Z.
const MAX_DISTANCE_FROM_START: f32 = 400.0;
/// How far the kill height lies below the lowest collider, in metres.
const KILL_DEPTH: f32 = 50.0;

#[derive(Clone)]
pub struct LevelRules {
    initial: Arc<dyn Snapshot>,
    /// `None` if the level has no player entity. Only scripted input or a person can play such a
    /// level.
    pub player: Option<EntityId>,
    pub start: Vec3,
    /// Includes disabled goals that a script may enable later.
    pub goals: Vec<EntityId>,
    pub hazards: Vec<EntityId>,
    pub bounds: Bounds,
    /// Below this height a player is lost for good.
    pub kill_height: f32,
}

pub fn is_goal(entity: &Entity) -> bool {
    GOAL_TAGS.iter().any(|tag| entity.has_tag(tag))
}

pub fn is_hazard(entity: &Entity) -> bool {
    HAZARD_TAGS.iter().any(|tag| entity.has_tag(tag))
}

/// The active hazards, in scene order.
pub fn hazards(state: &dyn Observation) -> impl Iterator<Item = EntityId> + use<> {
    let mut all = Vec::from_iter(HAZARD_TAGS.iter().flat_map(|tag| state.tagged(tag)));
    all.sort_unstable_by_key(|id| state.scene().index_of(*id));
    all.dedup();
    all.into_iter()
}

/// Whether nothing solid lies between an eye and the centre of a goal, whose box is `bounds`.
pub fn is_goal_in_sight(
    state: &dyn Observation,
    [player, goal]: [EntityId; 2],
    bounds: Bounds,
    eye: Vec3,
) -> bool {
    let (scene, colliders) = (state.scene(), state.colliders());
    let is_wall = |id| !scene.is_within(id, goal) && !scene.is_within(id, player);
    let line = bounds.centre() - eye;
    colliders.raycast(eye, line, line.length() - 0.02, is_wall).is_none_or(|hit| {
        // A floor, a wall or a statue that the goal is sunk into does not hide it, except from below.
        bounds.distance(hit.point) < 0.02
            && hit.normal.y > -0.5
            && colliders.enclosing(bounds.centre(), is_wall) == Some(hit.entity)
    })
}

/// Whether a script could get hold of an entity that is disabled, and so enable it.
fn can_be_enabled_by_script(game: &dyn Game, entity: &Entity) -> bool {
    let scene = game.loaded().scene();
    let is_its_name = |it: &Entity, text: &str| {
        let text = text.trim_start_matches(['%', '#']);
        text.eq_ignore_ascii_case(&it.name) || text == it.id.to_string()
    };
    let is_named = |it: &Entity| {
        let links = |value: &Value| match value {
            Value::Entity(id) => *id == it.id,
            _ => value.as_text().is_some_and(|text| is_its_name(it, text)),
        };
        let mut scripts = game.scripts().chain(game.spawnable_scripts()).map(|it| it.texts());
        scripts.any(|texts| texts.is_none_or(|all| all.iter().any(|text| is_its_name(it, text))))
            || scene.iter().flat_map(|it| it.vars.values()).any(links)
    };
    let parent = entity.parent().and_then(|id| scene.get(id));
    is_named(entity) || parent.is_some_and(|it| !it.behaviors.is_empty() || is_named(it))
}

/// A disabled goal counts, unless there are active ones and no script could enable it.
fn goals(game: &dyn Game, initial: &dyn Observation) -> Vec<EntityId> {
    let scene = initial.scene();
    let has_active = scene.active().any(is_goal);
    let may_appear = |goal: &&Entity| {
        let mut disabled = scene.lineage(goal.id).filter(|it| !it.enabled);
        !has_active
            || game.loaded().scene().is_active(goal.id)
            || disabled.all(|it| can_be_enabled_by_script(game, it))
    };
    scene.iter().filter(|it| is_goal(it)).filter(may_appear).map(|it| it.id).collect()
}

impl LevelRules {
    /// If `player` is `None`, the player is the first entity tagged `player`.
    pub fn new(game: &dyn Game, player: Option<&EntityRef>, seed: u64) -> Result<Self> {
        let loaded = game.loaded();
        let player = match player {
            Some(named) => Some(loaded.scene().resolve(named)?.id),
            None => loaded.tagged("player").first().copied(),
        };
        let mut session = game.reset(seed);
        session.step();
        let initial = Arc::<dyn Snapshot>::from(session.save());
        let state = initial.observe();
        let start = player.map_or(Vec3::ZERO, |id| {
            let is_still_there = state.scene().get(id).is_some();
            if is_still_there { state } else { loaded }.scene().world_position(id)
        });

        let solid = Bounds::of_points(state.colliders().triangles(|_| true).into_flattened());
        let meshes = state.scene().active().filter_map(|it| state.mesh_bounds(it));
        let all = meshes.chain(solid).reduce(Bounds::union).filter(|it| it.size().is_finite());
        let all = all.unwrap_or(Bounds::around(start, Vec3::splat(10.0)));
        let limit =
            Bounds::around(start, Vec3::splat(MAX_DISTANCE_FROM_START).with_y(f32::INFINITY));
        Ok(Self {
            goals: goals(game, state),
            hazards: hazards(state).collect(),
            bounds: Bounds { min: limit.nearest(all.min), max: limit.nearest(all.max) },
            kill_height: solid.unwrap_or(all).min.y - KILL_DEPTH,
            initial,
            player,
            start,
        })
    }

    /// The level after one tick, when its scripts have set it up and nobody has played.
    pub fn initial(&self) -> &dyn Observation {
        self.initial.observe()
    }

    pub fn name(&self, id: EntityId) -> String {
        self.initial().scene().get(id).map(|it| it.name.clone()).unwrap_or_default()
    }
}
