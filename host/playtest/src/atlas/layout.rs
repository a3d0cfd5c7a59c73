//! The solids and hazards that lie still at some moment.

use std::collections::BTreeSet;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash};
use std::sync::Arc;

use glam::Vec3;
use playcrew_scene::{Bounds, Entity, EntityId};
use playcrew_sim::{Solid, Stage};

use super::Scout;
use crate::yardstick::HAZARD_TAGS;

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

/// In scene order.
pub fn hazards(stage: &Stage) -> impl Iterator<Item = EntityId> + use<> {
    let mut all = Vec::from_iter(HAZARD_TAGS.iter().flat_map(|tag| stage.tagged(tag)));
    all.sort_unstable_by_key(|id| stage.scene.index_of(*id));
    all.dedup();
    all.into_iter()
}

/// On the first tick scripts put things in place, which is no movement.
fn is_still(stage: &Stage, id: EntityId) -> bool {
    stage.frame <= 1 || stage.velocity(id) == Vec3::ZERO
}

fn counts(scout: &Scout, stage: &Stage, it: &Solid) -> bool {
    let is_ignored = |it: &Entity| it.id == scout.kit.player || it.has_tag("nav_ignore");
    !scout.restless.contains(&it.owner)
        && is_still(stage, it.entity)
        && !stage.scene.lineage(it.entity).any(is_ignored)
}

/// The volumes of those that lie still, and the ids of those that never do.
fn split_hazards(scout: &Scout, stage: &Stage) -> (Vec<Solid>, Vec<EntityId>) {
    let (stirring, still): (Vec<_>, Vec<_>) =
        hazards(stage).partition(|id| scout.restless.contains(id));
    let still =
        still.into_iter().filter(|id| is_still(stage, *id)).flat_map(|id| volumes(stage, id));
    (still.collect(), stirring.into_iter().filter(|id| scout.phases.contains_key(id)).collect())
}

fn hash(it: impl Hash) -> u64 {
    BuildHasherDefault::<DefaultHasher>::new().hash_one(it)
}

impl Layout {
    pub fn of(scout: &Scout, stage: &Stage) -> Self {
        let mut solids = stage.physics.obstacles(scout.kit.body.layer);
        solids.retain(|it| counts(scout, stage, it));
        let (hazards, stirring) = split_hazards(scout, stage);
        let stirring = stirring.iter().map(|id| scout.phases[id].clone()).collect();
        Self { key: Self::key_of(scout, stage), stirring, solids, hazards }
    }

    /// It goes by how the solids differ from the level as it was loaded, so those that nothing has
    /// touched cost nothing.
    pub fn key_of(scout: &Scout, stage: &Stage) -> u64 {
        let solid = |stage: &Stage, id| {
            let own = stage.physics.obstacle(id, scout.kit.body.layer);
            own.filter(|it| counts(scout, stage, it)).map(|it| it.placing())
        };
        let disturbed =
            stage.physics.disturbed(&scout.loaded.physics).map(|id| (id, solid(stage, id)));
        let changes = disturbed.filter(|(id, now)| *now != solid(&scout.loaded, *id));
        let (hazards, stirring) = split_hazards(scout, stage);
        let hazards = Vec::from_iter(hazards.iter().map(|it| (it.entity, it.placing())));
        let jump = scout.kit.limits_as_of(stage).jump_speed.to_bits();
        changes.map(hash).fold(hash((hazards, stirring, jump)), u64::wrapping_add)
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
