//! The solids and hazards that lie still at some moment.

use std::collections::BTreeSet;
use std::sync::Arc;

use glam::Vec3;
use playcrew_scene::{Bounds, EntityId};
use playcrew_sim::{Solid, Stage};

use super::Scout;
use crate::yardstick::Yardstick;

#[derive(Clone)]
pub struct Layout {
    pub solids: Vec<Solid>,
    pub hazards: Vec<Solid>,
    /// Hazards that never rest, each at several moments. Where all of those lie is always deadly.
    stirring: Vec<Arc<Vec<Vec<Solid>>>>,
    /// The same for equal layouts.
    pub key: u64,
}

/// Its colliders, else the boxes of its meshes, else a box round its origin.
pub fn volumes(stage: &Stage, root: EntityId) -> Vec<Solid> {
    let parts = || stage.scene.subtree(root).filter(|it| stage.scene.is_active(it.id));
    let mut all = Vec::from_iter(parts().filter_map(|it| stage.physics.solid(it.id)));
    if all.is_empty() {
        all.extend(parts().filter_map(|it| Some(Solid::filling(it.id, stage.mesh_bounds(it)?))));
    }
    all.extend(
        (all.is_empty() && stage.scene.is_active(root))
            .then(|| Solid::filling(root, stage.bounds(root))),
    );
    all
}

pub fn hazards(stage: &Stage) -> impl Iterator<Item = EntityId> {
    stage
        .scene
        .active()
        .filter(|it| !it.tags.is_empty() && Yardstick::is_hazard(it))
        .map(|it| it.id)
}

impl Layout {
    pub fn of(scout: &Scout, stage: &Stage) -> Self {
        // On the first tick scripts put things in place, which is no movement.
        let is_still = |id: EntityId| stage.frame <= 1 || stage.velocity(id) == Vec3::ZERO;
        let is_ignored = |id: EntityId| {
            stage.scene.lineage(id).any(|it| it.id == scout.kit.player || it.has_tag("nav_ignore"))
        };
        let mut solids = stage.physics.obstacles(scout.kit.body.layer);
        solids.retain(|it| {
            !scout.restless.contains(&it.owner) && is_still(it.entity) && !is_ignored(it.entity)
        });
        let (stirring, still): (Vec<_>, Vec<_>) =
            hazards(stage).partition(|id| scout.restless.contains(id));
        let hazards = Vec::from_iter(
            still.into_iter().filter(|id| is_still(*id)).flat_map(|id| volumes(stage, id)),
        );
        let stirring =
            Vec::from_iter(stirring.into_iter().filter_map(|id| scout.phases.get_key_value(&id)));
        let jump = scout.kit.as_of(stage).limits.jump_speed.to_bits();
        let placings = solids
            .iter()
            .chain(&hazards)
            .flat_map(|it| it.placing().into_iter().chain([it.entity]));
        let words = placings.chain(stirring.iter().map(|it| *it.0)).chain([jump]);
        Self {
            key: crate::attempt::digested(0, words.flat_map(u32::to_le_bytes)),
            stirring: stirring.into_iter().map(|it| it.1.clone()).collect(),
            solids,
            hazards,
        }
    }

    pub fn is_deadly(&self, feet: Vec3, radius: f32, height: f32) -> bool {
        let meets = |solids: &Vec<Solid>| {
            solids.iter().any(|it| it.touches(feet - Vec3::Y * 0.03, radius, height))
        };
        meets(&self.hazards) || self.stirring.iter().any(|phases| phases.iter().all(meets))
    }

    /// The boxes of what is in one and not in the other.
    pub fn differences(&self, other: &Self) -> Vec<Bounds> {
        let only_in = |a: &Self, b: &Self| {
            let known = BTreeSet::from_iter(b.solids.iter().chain(&b.hazards).map(Solid::placing));
            Vec::from_iter(
                a.solids
                    .iter()
                    .chain(&a.hazards)
                    .filter(|it| !known.contains(&it.placing()))
                    .map(|it| it.bounds),
            )
        };
        [only_in(self, other), only_in(other, self)].concat()
    }
}
