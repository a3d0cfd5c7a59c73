//! A level in one state, with the questions about its shape that every diagnosis asks.

use std::sync::Arc;

use glam::{Vec3, Vec3Swizzles};
use playcrew_game::{Hit, Observation};
use playcrew_playtest::TestLevel;
use playcrew_routes::{Abilities, Guide, Overlay, PlanTargets, RouteGraph};
use playcrew_scene::{Bounds, EntityId};

use crate::reach::grace;

/// Engines give these names to the parts of an object.
const PART_NAMES: [&str; 6] =
    ["CollisionShape", "CollisionPolygon", "StaticBody", "MeshInstance", "UCX_", "UBX_"];
/// A ray goes this many metres if nothing stops it.
pub const FAR: f32 = 1e4;

/// A thing as its designer knows it.
#[derive(Clone, Debug, PartialEq)]
pub struct Object {
    pub id: EntityId,
    pub name: String,
}

impl Object {
    /// The entity, or the object that it is only a part of.
    pub fn of(state: &dyn Observation, id: EntityId) -> Self {
        let is_a_part = |name: &str| {
            let own = name.rsplit('/').next().unwrap_or(name);
            PART_NAMES.iter().any(|it| own.starts_with(it))
        };
        let named = state.scene().lineage(id).find(|it| !is_a_part(&it.name));
        let found = named.or(state.scene().get(id));
        found.map_or(Self { id, name: "the ground".into() }, |it| Self {
            id: it.id,
            name: it.name.clone(),
        })
    }
}

pub fn flat(vector: Vec3) -> Vec3 {
    vector.with_y(0.0)
}

pub fn flat_distance(a: Vec3, b: Vec3) -> f32 {
    a.xz().distance(b.xz())
}

pub fn abilities_of(level: &TestLevel) -> &Abilities {
    level.analysis().expect("a reviewed level has a player").abilities()
}

pub struct Site<'a> {
    pub level: &'a TestLevel,
    pub state: &'a dyn Observation,
    pub abilities: &'a Abilities,
    pub graph: Arc<RouteGraph>,
    pub guide: &'a Guide,
    pub overlay: Overlay<'a>,
    grace_seconds: f32,
}

impl<'a> Site<'a> {
    pub fn new(level: &'a TestLevel, state: &'a dyn Observation, guide: &'a Guide) -> Self {
        let graph = level.analysis().expect("a reviewed level has a player").graph(state);
        let overlay = graph.overlay(guide, |_| true);
        let abilities = abilities_of(level);
        Self {
            level,
            state,
            abilities,
            graph,
            guide,
            overlay,
            grace_seconds: grace(level, abilities),
        }
    }

    pub fn object(&self, id: EntityId) -> Object {
        Object::of(self.state, id)
    }

    /// The first solid at rest along a ray.
    pub fn ray(&self, from: Vec3, direction: Vec3, length: f32) -> Option<Hit> {
        self.graph.colliders().raycast(from, direction, length, |_| true)
    }

    pub fn between(&self, from: Vec3, to: Vec3) -> Option<Hit> {
        self.ray(from, to - from, from.distance(to))
    }

    /// What feet at about this point stand on.
    pub fn floor(&self, feet: Vec3) -> Option<Object> {
        let radius = self.abilities.body.radius;
        let around = [Vec3::ZERO, Vec3::X, Vec3::Z, Vec3::NEG_X, Vec3::NEG_Z];
        let under = |it: Vec3| self.ray(feet + it * radius + Vec3::Y * 0.4, Vec3::NEG_Y, 1.0);
        around.into_iter().find_map(under).map(|it| self.object(it.entity))
    }

    /// The widest gap that a plain jump clears to ground `rise` higher. `None` if that is too high.
    pub fn reach(&self, rise: f32) -> Option<f32> {
        let (limits, seconds) = (&self.abilities.limits, self.grace_seconds);
        let late = self.graph.jump_range(rise + limits.gravity * seconds * seconds / 2.0);
        Some(self.graph.jump_range(rise)?.max(late.map_or(0.0, |it| it + limits.speed * seconds)))
    }

    /// The highest ledge that the player gets onto.
    pub fn jump_height(&self) -> f32 {
        let abilities = self.abilities;
        let jump = abilities.jump.as_ref().map(|_| abilities.limits_as_of(self.state).height());
        jump.unwrap_or(0.0).max(abilities.body.step_height)
    }

    /// Whether a script may move it, and so undo an edit to its place or size.
    pub fn is_scripted(&self, id: EntityId) -> bool {
        self.state.scene().lineage(id).any(|it| !it.behaviors.is_empty())
    }

    pub fn patch_at(&self, feet: Vec3) -> Option<u32> {
        self.graph.spot_at(feet).map(|it| self.graph.surface.patch_of(it))
    }

    pub fn patch_box(&self, patch: u32) -> Bounds {
        let it = self.graph.surface.patch(patch);
        Bounds { min: it.min, max: it.max }
    }

    pub fn patch_centre(&self, patch: u32) -> Vec3 {
        self.graph.point(self.graph.surface.patch(patch).centre)
    }

    pub fn safe_patches(&self) -> impl Iterator<Item = u32> {
        (0..).zip(self.graph.surface.patches()).filter(|it| !it.1.is_dangerous).map(|it| it.0)
    }

    /// The patches from which a player can touch an entity, with a jump if need be.
    pub fn patches_near(&self, id: EntityId) -> Vec<u32> {
        let is_a_goal = self.level.rules.goals.contains(&id);
        self.graph.patches_near(&PlanTargets {
            boxes: &[self.state.bounds(id)],
            reach: if is_a_goal { self.level.config.goal_radius as f32 } else { 0.6 },
            goals: &Vec::from_iter(is_a_goal.then_some(id)),
            state: self.state,
        })
    }

    /// For each node of the graph, whether safe ways lead to it from any of the points.
    pub fn reached_from(&self, points: &[Vec3]) -> Vec<bool> {
        let mut reached = vec![false; self.graph.node_count()];
        self.flood(&mut reached, points.iter().filter_map(|it| self.patch_at(*it)).collect());
        reached
    }

    /// Marks the nodes and all that they lead to, and returns those that were not marked before.
    pub fn flood(&self, reached: &mut [bool], mut waiting: Vec<u32>) -> Vec<u32> {
        let mut new = Vec::new();
        while let Some(node) = waiting.pop() {
            if !std::mem::replace(&mut reached[node as usize], true) {
                new.push(node);
                waiting.extend(self.graph.connections(node, &self.overlay).map(|it| it.to));
            }
        }
        new
    }

    pub fn checkpoints(&self) -> Vec<EntityId> {
        self.level.rules.initial().tagged("checkpoint")
    }

    /// Whether feet here are at a thing or beside it, with no wall between.
    pub fn is_beside(&self, feet: Vec3, thing: Bounds, metres: f32) -> bool {
        let waist = feet + Vec3::Y * self.abilities.body.height / 2.0;
        let nearest = thing.nearest(waist);
        waist.distance(nearest) <= metres && self.graph.is_in_sight(waist, nearest)
    }
}
