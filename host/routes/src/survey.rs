//! What is learned of a level once, for all its runs: the player's abilities, and what moves by itself.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use glam::Vec3;
use playcrew_game::rules::{hazards, is_goal, is_hazard};
use playcrew_game::{Game, Observation, Solid, TICKS_PER_SECOND};
use playcrew_project::digest::derived_seed;
use playcrew_scene::{Bounds, Entity, EntityId};

use crate::abilities::Abilities;
use crate::setup::Setup;

/// A level is left to itself for this long: less if it has many scripts, or nothing that could move.
const WATCH_SECONDS: (u32, u32) = (8, 48);
const TICKS_PER_LOOK: u32 = 6;
const PHASES: usize = 12;

/// A solid that keeps moving.
pub struct Mover {
    pub id: EntityId,
    /// Its deck at each look, while it was there.
    pub track: Vec<Option<Bounds>>,
}

pub struct Survey {
    pub abilities: Abilities,
    /// The feet, on the ground.
    pub start: Vec3,
    pub(crate) bearing: f32,
    pub(crate) bounds: Bounds,
    pub(crate) landmarks: Vec<Vec3>,
    /// Bodies and hazards that keep moving.
    pub restless: BTreeSet<EntityId>,
    pub movers: Vec<Mover>,
    pub(crate) phases: BTreeMap<EntityId, Arc<Vec<Vec<Solid>>>>,
    pub(crate) game: Arc<dyn Game>,
}

pub fn deck_of(solids: &[Solid]) -> Option<Bounds> {
    let area = |it: &Bounds| it.size().x * it.size().z;
    solids.iter().map(Solid::standing_box).max_by(|a, b| area(a).total_cmp(&area(b)))
}

/// The bodies and the hazards that a script could move, by their ids.
fn look(state: &dyn Observation, abilities: &Abilities) -> BTreeMap<EntityId, Vec<Solid>> {
    let mut all = BTreeMap::<_, Vec<_>>::new();
    let stirs = |it: &Solid| {
        state.velocity(it.entity) != Vec3::ZERO
            || state.scene().lineage(it.entity).any(|it| !it.behaviors.is_empty())
    };
    let obstacles = state.colliders().obstacles(abilities.body.layer).into_iter();
    obstacles
        .filter(|it| stirs(it) && !state.scene().is_within(it.entity, abilities.player))
        .for_each(|it| all.entry(it.owner).or_default().push(it));
    all.extend(hazards(state).map(|id| (id, state.volumes(id))));
    all
}

impl Survey {
    pub fn new(setup: Setup, player: EntityId) -> Self {
        let (abilities, initial) = (Abilities::learn(setup, player), setup.rules.initial());
        let scripted =
            initial.scene().iter().filter(|it| !it.behaviors.is_empty() && it.id != player).count()
                as u32;
        let seconds = 20_000u32
            .checked_div(scripted)
            .map_or(2, |it| it.clamp(WATCH_SECONDS.0, WATCH_SECONDS.1));
        let (mut session, mut looks, mut start) = (setup.game.reset(setup.seed), Vec::new(), None);
        for tick in 1..=seconds * TICKS_PER_SECOND {
            session.step();
            if tick == 1 {
                // The level is laid out by now. What chance brings later must not be any run's.
                session.reseed(derived_seed(setup.seed, 0));
            }
            if tick % TICKS_PER_LOOK == 0 {
                looks.push(look(session.observe(), &abilities));
            }
            start = start.or(session
                .observe()
                .is_grounded(player)
                .then(|| abilities.feet(session.observe())));
        }
        // One that moves once, as a door does, is part of the layout wherever it lies.
        let keeps_moving = |id: &EntityId| {
            let placing = |at: usize| {
                looks[at].get(id).map(|solids| Vec::from_iter(solids.iter().map(Solid::pose_key)))
            };
            let mut changes = (1..looks.len()).filter(|at| placing(*at) != placing(at - 1));
            changes
                .next()
                .zip(changes.next_back())
                .is_some_and(|(first, last)| last - first > looks.len() / 3)
        };
        let ids = BTreeSet::from_iter(looks.iter().flat_map(|it| it.keys().copied()));
        let restless = BTreeSet::from_iter(ids.into_iter().filter(keeps_moving));
        let is_deadly =
            |id: &&EntityId| setup.game.loaded().scene().get(**id).is_none_or(is_hazard);
        let (deadly, solid): (Vec<_>, Vec<_>) = restless.iter().partition(is_deadly);
        let track = |id: &EntityId| Mover {
            id: *id,
            track: looks.iter().map(|it| deck_of(it.get(id)?)).collect(),
        };
        // Sample at an odd interval, so that a periodic mover is not always seen in one phase.
        let phases = |id: &EntityId| {
            (
                *id,
                Arc::new(
                    (0..PHASES)
                        .map(|at| looks[at * 37 % looks.len()].get(id).cloned().unwrap_or_default())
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
            phases: deadly.into_iter().map(phases).collect(),
            restless,
            abilities,
            game: setup.game.clone(),
        }
    }

    /// Triggers and scripted things, but for the player, goals, hazards and what keeps moving.
    pub fn points_of_interest(&self, state: &dyn Observation) -> Vec<EntityId> {
        let is_one = |it: &&Entity| {
            let own = &it.components;
            let is_there =
                own.mesh.is_some() || own.collider.is_some() || !it.children().is_empty();
            let may_act = own.collider.as_ref().is_some_and(|it| it.is_trigger)
                || is_there && !(it.behaviors.is_empty() && it.tags.is_empty());
            let is_other =
                |it: &Entity| it.id == self.abilities.player || is_hazard(it) || is_goal(it);
            may_act
                && own.camera.is_none()
                && !self.restless.contains(&it.id)
                && !state.scene().lineage(it.id).any(is_other)
        };
        state.scene().active().filter(is_one).map(|it| it.id).collect()
    }
}
