//! Keeps a collider that moves from squeezing a character through a wall or a floor.
//!
//! Scripts place movers, and their writes stand. A mover that leaves a character no room stops for
//! that character alone, which meets it where it last fitted until there is room again.

use glam::Vec3;
use playcrew_game::character::{CapsuleQuery, MAX_CARRY, StoppedMover};
use playcrew_game::collision::{Collider, Previous};
use playcrew_scene::EntityId;
use playcrew_scene::components::Character;
use rapier3d::parry::bounding_volume::{Aabb, BoundingVolume};

use super::Physics;

/// An overlap this deep that a move has not undone is a squeeze.
const SQUEEZE: f32 = 0.02;

/// A character and the mover that has begun to squeeze it.
#[derive(Clone, Copy)]
pub(crate) struct Crush {
    pub character: EntityId,
    pub mover: EntityId,
}

/// A character's move on one tick, from centre to centre.
#[derive(Clone, Copy)]
pub(super) struct Sweep<'a> {
    pub id: EntityId,
    pub character: &'a Character,
    pub from: Vec3,
    pub to: Vec3,
}

impl Physics {
    /// The colliders near a character that have moved, each as it last fitted. `stopped` are those
    /// that were stopped for it on the last tick.
    pub(super) fn movers_near(&self, sweep: Sweep, stopped: &[StoppedMover]) -> Vec<StoppedMover> {
        let mut all = stopped.to_vec();
        all.retain(|it| self.colliders.get((it.entity, false)).is_some());
        if self.previous.is_empty() {
            return all;
        }
        let Sweep { character, from, to, .. } = sweep;
        let half = Vec3::splat(character.radius).with_y(character.height / 2.0) + SQUEEZE;
        let body = Aabb::new(from.min(to) - half, from.max(to) + half);
        for now in self.colliders.near(&body.loosened(MAX_CARRY)) {
            let is_solid = now.role.is_level_geometry();
            let Some(earlier) = self.previous.get(&now.entity).filter(|_| is_solid) else {
                continue;
            };
            let collider = match earlier.clone() {
                Previous::Absent => None,
                Previous::Moved(pose, aabb) => Some(Collider { pose, aabb, ..now.clone() }),
                Previous::Reshaped(pose, aabb, shape) => {
                    Some(Collider { pose, aabb, shape, ..now.clone() })
                }
            };
            let is_near = [Some(now), collider.as_ref()]
                .into_iter()
                .flatten()
                .any(|it| it.aabb.intersects(&body));
            if is_near && all.iter().all(|it| it.entity != now.entity) {
                all.push(StoppedMover { entity: now.entity, collider });
            }
        }
        all
    }

    /// How deep the move ends in something. One that goes through what is none of the `movers` is
    /// deeper than any.
    fn depth(&self, sweep: Sweep, movers: &[StoppedMover], stopped: &[StoppedMover]) -> f32 {
        let Sweep { id, character, from, to } = sweep;
        let probe =
            CapsuleQuery::new(&self.colliders, id, character, to, from.distance(to), stopped);
        if probe.is_blocked(from, to, |entity| movers.iter().all(|it| it.entity != entity)) {
            return f32::MAX;
        }
        probe.around(to, 0.0).map(|it| -it.gap).fold(0.0, f32::max)
    }

    /// Whether a move among the `movers` as they now lie leaves the character no room, while one
    /// among them as they lay, which ends at `otherwise`, does.
    pub(super) fn squeezes(
        &self,
        sweep: Sweep,
        (movers, stopped): (&[StoppedMover], &[StoppedMover]),
        otherwise: impl FnOnce() -> Vec3,
    ) -> bool {
        let Sweep { id, character, from, .. } = sweep;
        // One that has gone on far into the character would push it out of its own far side.
        let is_swallowed = !stopped.is_empty()
            && CapsuleQuery::new(&self.colliders, id, character, from, 0.0, &[])
                .around(from, 0.0)
                .any(|near| {
                    near.gap < -character.radius
                        && stopped.iter().any(|it| it.entity == near.collider.entity)
                });
        let depth = self.depth(sweep, movers, &[]);
        is_swallowed
            || depth > SQUEEZE
                && self.depth(Sweep { to: otherwise(), ..sweep }, movers, movers) < depth - 1e-4
    }

    /// Of the movers that were stopped, the first that a script drives.
    pub(super) fn crusher(&self, stopped: &[StoppedMover]) -> Option<EntityId> {
        let all = stopped.iter().filter_map(|it| self.colliders.get((it.entity, false)));
        all.filter(|it| !it.is_dynamic).map(|it| it.owner).next()
    }
}
