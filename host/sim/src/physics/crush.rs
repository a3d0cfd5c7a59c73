//! Keeps a collider that moves from squeezing a character through a wall or a floor.
//!
//! Scripts place movers, and their writes stand. A mover that leaves a character no room stops for
//! that character alone, which meets it where it last fitted until there is room again.

use glam::Vec3;
use playcrew_game::character::{CapsuleQuery, MAX_CARRY, StoppedMover};
use playcrew_game::collision::{Collider, Previous, Surroundings};
use playcrew_scene::EntityId;
use playcrew_scene::components::Character;
use rapier3d::parry::bounding_volume::{Aabb, BoundingVolume};

use super::Physics;

/// A character is being crushed if an overlap this deep remains after its move.
const CRUSH_DEPTH: f32 = 0.02;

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
        if stopped.is_empty() && self.previous.is_empty() {
            return Vec::new();
        }
        let mut all = stopped.to_vec();
        all.retain(|it| self.colliders.get((it.entity, false)).is_some());
        let Sweep { character, from, to, .. } = sweep;
        let half = Vec3::splat(character.radius).with_y(character.height / 2.0) + CRUSH_DEPTH;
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

    /// How deep the capsule is inside anything at the end of the move. It is `f32::MAX` if the move
    /// passes through a collider that is not one of the `movers`.
    fn depth(&self, sweep: Sweep, movers: &[StoppedMover], stopped: &[StoppedMover]) -> f32 {
        let Sweep { id, character, from, to } = sweep;
        let level = (&self.colliders, &mut Surroundings::default());
        let probe = CapsuleQuery::new(level, id, character, to, from.distance(to), stopped);
        if probe.is_blocked(from, to, |entity| movers.iter().all(|it| it.entity != entity)) {
            return f32::MAX;
        }
        let mut depth = 0.0;
        probe.around(to, 0.0, |it| depth = f32::max(depth, -it.gap));
        depth
    }

    /// Whether the `movers` leave the character no room where they are now, but would where they
    /// were before. `end_if_stopped` gives the end of the move in that second case.
    pub(super) fn is_crushed(
        &self,
        sweep: Sweep,
        (movers, stopped): (&[StoppedMover], &[StoppedMover]),
        end_if_stopped: impl FnOnce() -> Vec3,
    ) -> bool {
        let Sweep { id, character, from, .. } = sweep;
        // A mover that has gone deep into the character would push it out through the mover's far
        // side.
        let mut is_engulfed = false;
        if !stopped.is_empty() {
            let level = (&self.colliders, &mut Surroundings::default());
            CapsuleQuery::new(level, id, character, from, 0.0, &[]).around(from, 0.0, |near| {
                is_engulfed |= near.gap < -character.radius
                    && stopped.iter().any(|it| it.entity == near.collider.entity)
            });
        }
        let depth = self.depth(sweep, movers, &[]);
        is_engulfed
            || depth > CRUSH_DEPTH
                && self.depth(Sweep { to: end_if_stopped(), ..sweep }, movers, movers)
                    < depth - 1e-4
    }

    /// The owner of the first stopped mover that is not a dynamic body.
    pub(super) fn crushing_mover(&self, stopped: &[StoppedMover]) -> Option<EntityId> {
        let all = stopped.iter().filter_map(|it| self.colliders.get((it.entity, false)));
        all.filter(|it| !it.is_dynamic).map(|it| it.owner).next()
    }
}
