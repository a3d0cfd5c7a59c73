//! Keeps a collider that moves from squeezing a character through a wall or a floor.
//!
//! Scripts place movers, and their writes stand. A mover that leaves a character no room stops for
//! that character alone, which meets it where it last fitted until there is room again.

use glam::Vec3;
use playcrew_scene::EntityId;
use playcrew_scene::components::Character;
use rapier3d::math::Pose;
use rapier3d::parry::bounding_volume::{Aabb, BoundingVolume};
use rapier3d::parry::shape::SharedShape;

use super::probe::Probe;
use super::{Collider, FURTHEST_CARRY, Physics, Role};

/// An overlap this deep that a move has not undone is a squeeze.
const SQUEEZE: f32 = 0.02;

/// How a collider lay when characters last moved.
#[derive(Clone)]
pub(super) enum Earlier {
    Absent,
    Moved(Pose, Aabb),
    Reshaped(Pose, Aabb, SharedShape),
}

/// A mover as one character meets it. It has no collider if it has only just appeared.
#[derive(Clone)]
pub(super) struct Stopped {
    pub entity: EntityId,
    pub collider: Option<Collider>,
}

/// A character and the mover that has begun to squeeze it.
#[derive(Clone, Copy)]
pub(crate) struct Crush {
    pub character: EntityId,
    pub mover: EntityId,
}

/// A character's move on one tick, from centre to centre.
#[derive(Clone, Copy)]
pub(super) struct Passage<'a> {
    pub id: EntityId,
    pub character: &'a Character,
    pub from: Vec3,
    pub to: Vec3,
}

impl Physics {
    /// The colliders near a character that have moved, each as it last fitted. `stopped` are those
    /// that were stopped for it on the last tick.
    pub(super) fn movers_near(&self, passage: Passage, stopped: &[Stopped]) -> Vec<Stopped> {
        let mut all = stopped.to_vec();
        all.retain(|it| self.collider((it.entity, false)).is_some());
        if self.earlier.is_empty() {
            return all;
        }
        let Passage { character, from, to, .. } = passage;
        let half = Vec3::splat(character.radius).with_y(character.height / 2.0) + SQUEEZE;
        let body = Aabb::new(from.min(to) - half, from.max(to) + half);
        for now in self.near(&body.loosened(FURTHEST_CARRY)) {
            let is_solid = matches!(now.role, Role::Static | Role::Moving);
            let Some(earlier) = self.earlier.get(&now.entity).filter(|_| is_solid) else {
                continue;
            };
            let collider = match earlier.clone() {
                Earlier::Absent => None,
                Earlier::Moved(pose, aabb) => Some(Collider { pose, aabb, ..now.clone() }),
                Earlier::Reshaped(pose, aabb, shape) => {
                    Some(Collider { pose, aabb, shape, ..now.clone() })
                }
            };
            let is_near = [Some(now), collider.as_ref()]
                .into_iter()
                .flatten()
                .any(|it| it.aabb.intersects(&body));
            if is_near && all.iter().all(|it| it.entity != now.entity) {
                all.push(Stopped { entity: now.entity, collider });
            }
        }
        all
    }

    /// How deep the move ends in something. One that goes through what is none of the `movers` is
    /// deeper than any.
    fn depth(&self, passage: Passage, movers: &[Stopped], stopped: &[Stopped]) -> f32 {
        let Passage { id, character, from, to } = passage;
        let probe = Probe::new(self, id, character, to, from.distance(to), stopped);
        if probe.is_blocked(from, to, |entity| movers.iter().all(|it| it.entity != entity)) {
            return f32::MAX;
        }
        probe.around(to, 0.0).map(|it| -it.gap).fold(0.0, f32::max)
    }

    /// Whether a move among the `movers` as they now lie leaves the character no room, while one
    /// among them as they lay, which ends at `otherwise`, does.
    pub(super) fn squeezes(
        &self,
        passage: Passage,
        (movers, stopped): (&[Stopped], &[Stopped]),
        otherwise: impl FnOnce() -> Vec3,
    ) -> bool {
        let Passage { id, character, from, .. } = passage;
        // One that has gone on far into the character would push it out of its own far side.
        let is_swallowed = !stopped.is_empty()
            && Probe::new(self, id, character, from, 0.0, &[]).around(from, 0.0).any(|near| {
                near.gap < -character.radius
                    && stopped.iter().any(|it| it.entity == near.collider.entity)
            });
        let depth = self.depth(passage, movers, &[]);
        is_swallowed
            || depth > SQUEEZE
                && self.depth(Passage { to: otherwise(), ..passage }, movers, movers) < depth - 1e-4
    }

    /// Of the movers that were stopped, the first that a script drives.
    pub(super) fn crusher(&self, stopped: &[Stopped]) -> Option<EntityId> {
        let all = stopped.iter().filter_map(|it| self.collider((it.entity, false)));
        all.filter(|it| !it.is_dynamic).map(|it| it.owner).next()
    }
}
