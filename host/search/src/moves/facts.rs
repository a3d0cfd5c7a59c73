//! What is true of a level's state that was not at its start, and what a move changes of that.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use glam::Vec3;
use playcrew_game::rules::is_hazard;
use playcrew_game::{Observation, TICKS_PER_SECOND};
use playcrew_playtest::{Rehearsal, RunSnapshot};
use playcrew_routes::Survey;
use playcrew_scene::{Bounds, EntityId, Value};

use super::Context;
use crate::features::{Feature, bucket, hash};

const TICKS_PER_SAMPLE: u32 = 12;
/// A level has settled once nothing has moved for this long. Most doors that shut by themselves do
/// so sooner.
const QUIET_TICKS: u32 = 4 * TICKS_PER_SECOND;
/// The longest wait for things that keep moving, and for those that are still on their way out.
const MAX_SETTLING_TICKS: [u32; 2] = [24 * TICKS_PER_SECOND, 90 * TICKS_PER_SECOND];
/// A solid that comes or goes counts as having moved this many metres.
const VANISHING_DISTANCE: f32 = 3.0;
/// A smaller move, in metres, is no change.
const MIN_MOVE: f32 = 0.3;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Fact {
    /// `None` for a fact about the game or the player.
    pub owner: Option<EntityId>,
    /// A hash of what it is about, and one of its value.
    pub subject: u64,
    value: u64,
}

pub type Facts = BTreeSet<Fact>;

/// A level once it has had time to change.
pub struct Settled<'a> {
    /// The moment when it had changed most. The player is at the start, out of everything's way.
    pub snapshot: RunSnapshot<'a>,
    pub facts: Facts,
    /// What is still true in the end.
    pub lasting: Facts,
    /// What had moved at that moment, each with the box round where it was and is.
    pub moved: Vec<(EntityId, Bounds)>,
    pub ticks: u32,
    /// The level in the end, if something has moved back by then.
    pub last: Option<Arc<Settled<'a>>>,
}

impl Settled<'_> {
    /// The most ticks that the change lasts, if it passes. It was not watched for its first moments.
    pub fn duration(&self) -> Option<u32> {
        Some(self.last.as_ref()?.ticks.saturating_sub(QUIET_TICKS) + TICKS_PER_SECOND / 2)
    }
}

/// The solids and hazards that scripts have touched, with their boxes if they are there.
fn poses(
    survey: &Survey,
    loaded: &dyn Observation,
    state: &dyn Observation,
) -> BTreeMap<EntityId, Option<Bounds>> {
    let is_restless = |id: &EntityId| {
        let mut lineage = loaded.scene().lineage(*id);
        lineage.any(|it| it.id == survey.abilities.player || survey.moving.contains(&it.id))
    };
    let changed = state.colliders().changed_since(loaded.colliders()).filter(|id| !is_restless(id));
    changed.map(|id| (id, pose(survey, state, id))).collect()
}

fn pose(survey: &Survey, state: &dyn Observation, id: EntityId) -> Option<Bounds> {
    let colliders = state.colliders();
    let hazard = || colliders.solid(id).filter(|_| state.scene().lineage(id).any(is_hazard));
    colliders.obstacle(id, survey.abilities.body.layer).or_else(hazard).map(|it| it.bounds)
}

fn distance_between(poses: [Option<Bounds>; 2]) -> f32 {
    match poses {
        [Some(a), Some(b)] => a.min.distance(b.min).max(a.max.distance(b.max)),
        [None, None] => 0.0,
        _ => VANISHING_DISTANCE,
    }
}

impl<'a> Context<'a> {
    pub fn facts(&self, rehearsal: &mut Rehearsal) -> Facts {
        let (survey, loaded) = (&self.analysis.survey, self.level.game.loaded());
        let fact = |owner: Option<EntityId>, subject, value| Fact {
            owner: owner.filter(|id| *id != self.abilities.player),
            subject,
            value,
        };
        let of_feature = |(feature, value): (Feature, Value)| {
            let owner = match feature {
                Feature::Var(owner, _) => owner,
                Feature::State(id) => Some(id),
                Feature::Group(_) => None,
            };
            // Places and fractions change with every step that the player takes.
            let value = match value {
                Value::Vector(_) => return None,
                Value::Number(it) if it.fract() != 0.0 => u64::from(it > 0.0),
                _ => bucket(&value),
            };
            Some(fact(owner, hash(&feature), value))
        };
        let changes = self.features().changes(&mut *rehearsal.attempt.session);
        let mut all = Facts::from_iter(changes.into_iter().filter_map(of_feature));
        let state = rehearsal.state();
        all.extend(
            self.features().toggled(state).map(|id| fact(Some(id), hash((id, "active")), 1)),
        );
        all.extend(
            rehearsal
                .attempt
                .recorder
                .goals
                .reached()
                .map(|id| fact(Some(id), hash((id, "reached")), 1)),
        );
        for (id, now) in poses(survey, loaded, state) {
            let has_moved = distance_between([pose(survey, loaded, id), now]) > MIN_MOVE;
            if has_moved && state.velocity(id) == Vec3::ZERO {
                let place = now.map(|it| [it.min, it.max].map(|it| (2.0 * it).round().as_ivec3()));
                all.insert(fact(Some(id), hash((id, "place")), hash(place)));
            }
        }
        all
    }

    /// Lets the level change from the rehearsal's present state. `before` is what it was like
    /// before the move that may have set it going.
    pub fn settle(&self, rehearsal: &mut Rehearsal<'a>, before: &dyn Observation) -> Settled<'a> {
        let (survey, loaded) = (&self.analysis.survey, self.level.game.loaded());
        let earlier = poses(survey, loaded, before);
        let moves = |state: &dyn Observation| {
            let ids = BTreeSet::from_iter(
                poses(survey, loaded, state).into_keys().chain(earlier.keys().copied()),
            );
            let pairs =
                ids.into_iter().map(|id| (id, [before, state].map(|it| pose(survey, it, id))));
            Vec::from_iter(pairs.filter(|it| distance_between(it.1) > 0.01))
        };
        rehearsal.release_all();
        rehearsal.place(self.analysis.survey.start);
        let swept = |(id, ends): (EntityId, [Option<Bounds>; 2])| {
            Some((id, ends.into_iter().flatten().reduce(Bounds::union)?))
                .filter(|_| distance_between(ends) > MIN_MOVE)
        };
        let (mut peak, mut greatest, mut previous, mut quiet, mut ticks) = (None, -1.0, 0.0, 0, 0);
        let (lasting, last) = loop {
            let moved = moves(rehearsal.state());
            let total: f32 = moved.iter().map(|it| distance_between(it.1)).sum();
            let moved = Vec::from_iter(moved.into_iter().filter_map(swept));
            quiet = if (total - std::mem::replace(&mut previous, total)).abs() < 0.01 {
                quiet + TICKS_PER_SAMPLE
            } else {
                0
            };
            if quiet >= QUIET_TICKS
                || ticks >= MAX_SETTLING_TICKS[usize::from(total > greatest - 0.01)]
            {
                let facts = self.facts(rehearsal);
                let last = (total < greatest - MIN_MOVE).then(|| {
                    let (snapshot, facts, lasting) =
                        (rehearsal.attempt.snapshot(), facts.clone(), facts.clone());
                    Arc::new(Settled { snapshot, facts, lasting, moved, ticks, last: None })
                });
                break (facts, last);
            }
            // A thing that has just got there still has its speed, so the next sample is the one to keep.
            if total > greatest + 0.01 || quiet == TICKS_PER_SAMPLE && total > greatest - 0.01 {
                (greatest, peak) = (total, Some((rehearsal.attempt.snapshot(), moved, ticks)));
            }
            rehearsal.wait(TICKS_PER_SAMPLE);
            ticks += TICKS_PER_SAMPLE;
        };
        let (snapshot, moved, ticks) = peak.expect("the first sample is a peak");
        rehearsal.restore(&snapshot);
        Settled { facts: self.facts(rehearsal), snapshot, lasting, moved, ticks, last }
    }
}
