//! The solids and hazards that are at rest in some state. A route graph is built from them.

use std::sync::Arc;

use glam::Vec3;
use playcrew_game::rules::hazards;
use playcrew_game::{Observation, Solid};
use playcrew_scene::{Entity, EntityId};

use crate::memo::hash;
use crate::survey::Survey;

#[derive(Clone)]
pub struct Layout {
    pub(crate) solids: Vec<Solid>,
    pub(crate) hazards: Vec<Solid>,
    /// The volumes of each moving hazard at several moments. A point that one covers at all of them
    /// counts as always deadly.
    moving_hazards: Vec<Arc<Vec<Vec<Solid>>>>,
    /// Equal layouts have the same key.
    pub key: u64,
}

/// Scripts put things in place on the first tick, which does not count as movement.
fn is_still(state: &dyn Observation, id: EntityId) -> bool {
    state.tick() <= 1 || state.velocity(id) == Vec3::ZERO
}

fn is_in_layout(survey: &Survey, state: &dyn Observation, it: &Solid) -> bool {
    let is_ignored = |it: &Entity| it.id == survey.abilities.player || it.has_tag("nav_ignore");
    !survey.moving.contains(&it.owner)
        && is_still(state, it.entity)
        && !state.scene().lineage(it.entity).any(is_ignored)
}

/// The volumes of the hazards that are at rest, and the ids of those that keep moving.
fn split_hazards(survey: &Survey, state: &dyn Observation) -> (Vec<Solid>, Vec<EntityId>) {
    let (moving_hazards, still): (Vec<_>, Vec<_>) =
        hazards(state).partition(|id| survey.moving.contains(id));
    let still =
        still.into_iter().filter(|id| is_still(state, *id)).flat_map(|id| state.volumes(id));
    (
        still.collect(),
        moving_hazards.into_iter().filter(|id| survey.hazard_samples.contains_key(id)).collect(),
    )
}

impl Layout {
    pub fn of(survey: &Survey, state: &dyn Observation) -> Self {
        let mut solids = state.colliders().obstacles(survey.abilities.body.layer);
        solids.retain(|it| is_in_layout(survey, state, it));
        let (hazards, moving_hazards) = split_hazards(survey, state);
        let moving_hazards =
            moving_hazards.iter().map(|id| survey.hazard_samples[id].clone()).collect();
        Self { key: Self::key_of(survey, state), moving_hazards, solids, hazards }
    }

    /// The key of a state's layout. Only solids that differ from the loaded level are hashed, so
    /// untouched ones cost nothing.
    pub fn key_of(survey: &Survey, state: &dyn Observation) -> u64 {
        let solid = |state: &dyn Observation, id| {
            let own = state.colliders().obstacle(id, survey.abilities.body.layer);
            own.filter(|it| is_in_layout(survey, state, it)).map(|it| it.pose_key())
        };
        let changed = state
            .colliders()
            .changed_since(survey.game.loaded().colliders())
            .map(|id| (id, solid(state, id)));
        let changes = changed.filter(|(id, now)| *now != solid(survey.game.loaded(), *id));
        let (hazards, moving_hazards) = split_hazards(survey, state);
        let hazards = Vec::from_iter(hazards.iter().map(|it| (it.entity, it.pose_key())));
        let jump = survey.abilities.limits_as_of(state).jump_speed.to_bits();
        changes.map(hash).fold(hash((hazards, moving_hazards, jump)), u64::wrapping_add)
    }

    pub(crate) fn is_deadly(&self, feet: Vec3, radius: f32, height: f32) -> bool {
        let touches = |solids: &Vec<Solid>| {
            solids.iter().any(|it| it.touches(feet - Vec3::Y * 0.03, radius, height))
        };
        touches(&self.hazards)
            || self.moving_hazards.iter().any(|hazard_samples| hazard_samples.iter().all(touches))
    }
}
