//! The solids and hazards that lie still at some moment.

use std::collections::BTreeSet;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash};
use std::sync::Arc;

use glam::Vec3;
use playcrew_game::rules::hazards;
use playcrew_game::{Observation, Solid};
use playcrew_scene::{Bounds, Entity, EntityId};

use crate::survey::Survey;

#[derive(Clone)]
pub struct Layout {
    pub solids: Vec<Solid>,
    pub hazards: Vec<Solid>,
    /// Hazards that never rest, each at several moments. Where all of those lie is always deadly.
    stirring: Vec<Arc<Vec<Vec<Solid>>>>,
    /// The same for equal layouts.
    pub key: u64,
}

/// On the first tick scripts put things in place, which is no movement.
fn is_still(state: &dyn Observation, id: EntityId) -> bool {
    state.tick() <= 1 || state.velocity(id) == Vec3::ZERO
}

fn counts(survey: &Survey, state: &dyn Observation, it: &Solid) -> bool {
    let is_ignored = |it: &Entity| it.id == survey.abilities.player || it.has_tag("nav_ignore");
    !survey.restless.contains(&it.owner)
        && is_still(state, it.entity)
        && !state.scene().lineage(it.entity).any(is_ignored)
}

/// The volumes of those that lie still, and the ids of those that never do.
fn split_hazards(survey: &Survey, state: &dyn Observation) -> (Vec<Solid>, Vec<EntityId>) {
    let (stirring, still): (Vec<_>, Vec<_>) =
        hazards(state).partition(|id| survey.restless.contains(id));
    let still =
        still.into_iter().filter(|id| is_still(state, *id)).flat_map(|id| state.volumes(id));
    (still.collect(), stirring.into_iter().filter(|id| survey.phases.contains_key(id)).collect())
}

fn hash(it: impl Hash) -> u64 {
    BuildHasherDefault::<DefaultHasher>::new().hash_one(it)
}

impl Layout {
    pub fn of(survey: &Survey, state: &dyn Observation) -> Self {
        let mut solids = state.colliders().obstacles(survey.abilities.body.layer);
        solids.retain(|it| counts(survey, state, it));
        let (hazards, stirring) = split_hazards(survey, state);
        let stirring = stirring.iter().map(|id| survey.phases[id].clone()).collect();
        Self { key: Self::key_of(survey, state), stirring, solids, hazards }
    }

    /// It goes by how the solids differ from the level as it was loaded, so those that nothing has
    /// touched cost nothing.
    pub fn key_of(survey: &Survey, state: &dyn Observation) -> u64 {
        let solid = |state: &dyn Observation, id| {
            let own = state.colliders().obstacle(id, survey.abilities.body.layer);
            own.filter(|it| counts(survey, state, it)).map(|it| it.pose_key())
        };
        let disturbed = state
            .colliders()
            .changed_since(survey.game.loaded().colliders())
            .map(|id| (id, solid(state, id)));
        let changes = disturbed.filter(|(id, now)| *now != solid(survey.game.loaded(), *id));
        let (hazards, stirring) = split_hazards(survey, state);
        let hazards = Vec::from_iter(hazards.iter().map(|it| (it.entity, it.pose_key())));
        let jump = survey.abilities.limits_as_of(state).jump_speed.to_bits();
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
            let known = BTreeSet::from_iter(b.solids.iter().chain(&b.hazards).map(Solid::pose_key));
            Vec::from_iter(
                a.solids
                    .iter()
                    .chain(&a.hazards)
                    .filter(|it| !known.contains(&it.pose_key()))
                    .map(|it| it.bounds),
            )
        };
        [only_in(self, other), only_in(other, self)].concat()
    }
}
