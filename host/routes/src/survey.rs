//! What is learned of a level once, for all its runs: the player's abilities, and what moves by
//! itself.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use glam::Vec3;
use playcrew_game::rules::{hazards, is_goal, is_hazard};
use playcrew_game::{Game, Observation, Solid, TICKS_PER_SECOND};
use playcrew_project::digest::derived_seed;
use playcrew_scene::{Bounds, Entity, EntityId};

use crate::abilities::Abilities;
use crate::memo::Memo;
use crate::setup::Setup;

/// A level with scripts is watched for between these many seconds: the more scripts, the fewer.
const MIN_WATCH_SECONDS: u32 = 8;
const MAX_WATCH_SECONDS: u32 = 48;
/// In another engine anything may move, and ticks are slow.
const EXTERNAL_WATCH_SECONDS: u32 = 24;
const TICKS_PER_SAMPLE: u32 = 6;
const HAZARD_SAMPLES: usize = 12;

/// A solid that keeps moving.
pub struct Mover {
    pub id: EntityId,
    /// Its platform box at each sample, or `None` while it was absent.
    pub(crate) track: Vec<Option<Bounds>>,
}

pub struct Survey {
    pub abilities: Abilities,
    /// Where the player's feet are when it first stands on the ground.
    pub start: Vec3,
    pub(crate) bearing: f32,
    pub(crate) bounds: Bounds,
    pub(crate) landmarks: Vec<Vec3>,
    /// Bodies and hazards that keep moving.
    pub moving: BTreeSet<EntityId>,
    pub movers: Vec<Mover>,
    /// The volumes of each moving hazard at several moments.
    pub(crate) hazard_samples: BTreeMap<EntityId, Arc<Vec<Vec<Solid>>>>,
    pub(crate) game: Arc<dyn Game>,
    pub(crate) memo: Arc<Memo>,
}

/// The box to stand on of the solid that has the largest area.
pub fn platform_box(solids: &[Solid]) -> Option<Bounds> {
    let area = |it: &Bounds| it.size().x * it.size().z;
    solids.iter().map(Solid::standing_box).max_by(|a, b| area(a).total_cmp(&area(b)))
}

/// The solids of each hazard, and of each body that moves or that a script could move.
fn sample(
    state: &dyn Observation,
    abilities: &Abilities,
    is_external: bool,
) -> BTreeMap<EntityId, Vec<Solid>> {
    let mut all = BTreeMap::<_, Vec<_>>::new();
    let may_move = |it: &Solid| {
        is_external
            || state.velocity(it.entity) != Vec3::ZERO
            || state.scene().lineage(it.entity).any(|it| !it.behaviors.is_empty())
    };
    let obstacles = state.colliders().obstacles(abilities.body.layer).into_iter();
    for solid in
        obstacles.filter(|it| may_move(it) && !state.scene().is_within(it.entity, abilities.player))
    {
        all.entry(solid.owner).or_default().push(solid);
    }
    all.extend(hazards(state).map(|id| (id, state.volumes(id))));
    all
}

impl Survey {
    pub(crate) fn new(setup: Setup, player: EntityId) -> Self {
        let (abilities, initial) = (Abilities::learn(setup, player), setup.rules.initial());
        let scripted =
            initial.scene().iter().filter(|it| !it.behaviors.is_empty() && it.id != player).count()
                as u32;
        // With no scripts to move anything, two seconds are enough.
        let seconds = 20_000u32
            .checked_div(scripted)
            .map_or(2, |it| it.clamp(MIN_WATCH_SECONDS, MAX_WATCH_SECONDS));
        let seconds = if setup.game.is_external() { EXTERNAL_WATCH_SECONDS } else { seconds };
        let (mut session, mut samples, mut start) =
            (setup.game.reset(setup.seed), Vec::new(), None);
        for tick in 1..=seconds * TICKS_PER_SECOND {
            session.step();
            if tick == 1 {
                // The level is laid out by now. Reseed, so that the survey sees no run's later
                // random numbers.
                session.reseed(derived_seed(setup.seed, 0));
            }
            if tick % TICKS_PER_SAMPLE == 0 {
                samples.push(sample(session.observe(), &abilities, setup.game.is_external()));
            }
            if start.is_none() && session.observe().is_grounded(player) {
                start = Some(abilities.feet(session.observe()));
            }
        }
        // An entity that moves only once, such as a door, is part of the layout wherever it is.
        let keeps_moving = |id: &EntityId| {
            let poses = |at: usize| {
                samples[at].get(id).map(|solids| Vec::from_iter(solids.iter().map(Solid::pose_key)))
            };
            let mut changes = (1..samples.len()).filter(|at| poses(*at) != poses(at - 1));
            changes
                .next()
                .zip(changes.next_back())
                .is_some_and(|(first, last)| last - first > samples.len() / 3)
        };
        let ids = BTreeSet::from_iter(samples.iter().flat_map(|it| it.keys().copied()));
        let moving = BTreeSet::from_iter(ids.into_iter().filter(keeps_moving));
        let is_deadly =
            |id: &&EntityId| setup.game.loaded().scene().get(**id).is_none_or(is_hazard);
        let (deadly, solid): (Vec<_>, Vec<_>) = moving.iter().partition(is_deadly);
        let track = |id: &EntityId| Mover {
            id: *id,
            track: samples.iter().map(|it| platform_box(it.get(id)?)).collect(),
        };
        // Sample at an odd interval, so that a periodic mover is not always seen in one phase.
        let hazard_samples = |id: &EntityId| {
            (
                *id,
                Arc::new(
                    (0..HAZARD_SAMPLES)
                        .map(|at| {
                            samples[at * 37 % samples.len()].get(id).cloned().unwrap_or_default()
                        })
                        .collect(),
                ),
            )
        };
        let start = start.unwrap_or_else(|| abilities.feet(initial));
        Self {
            start,
            bearing: abilities.frame.bearing(initial, player),
            bounds: setup.rules.bounds,
            landmarks: setup
                .rules
                .goals
                .iter()
                .chain(&setup.rules.hazards)
                .map(|id| initial.bounds(*id).centre())
                .chain([start])
                .collect(),
            movers: solid.into_iter().map(track).collect(),
            hazard_samples: deadly.into_iter().map(hazard_samples).collect(),
            moving,
            abilities,
            game: setup.game.clone(),
            memo: setup.memo.clone(),
        }
    }

    /// The moving platforms that are there now, each with its box.
    pub fn platforms(&self, state: &dyn Observation) -> Vec<(EntityId, Bounds)> {
        let present = self.movers.iter().filter(|it| state.scene().is_active(it.id));
        present.map(|it| (it.id, state.bounds(it.id))).collect()
    }

    /// Triggers and scripted or tagged entities, except the player, cameras, goals, hazards and
    /// whatever keeps moving.
    pub fn points_of_interest(&self, state: &dyn Observation) -> Vec<EntityId> {
        let is_of_interest = |it: &&Entity| {
            let own = &it.components;
            let is_physical =
                own.mesh.is_some() || own.collider.is_some() || !it.children().is_empty();
            let may_act = own.collider.as_ref().is_some_and(|it| it.is_trigger)
                || is_physical && !(it.behaviors.is_empty() && it.tags.is_empty());
            let is_excluded =
                |it: &Entity| it.id == self.abilities.player || is_hazard(it) || is_goal(it);
            may_act
                && own.camera.is_none()
                && !self.moving.contains(&it.id)
                && !state.scene().lineage(it.id).any(is_excluded)
        };
        state.scene().active().filter(is_of_interest).map(|it| it.id).collect()
    }
}
