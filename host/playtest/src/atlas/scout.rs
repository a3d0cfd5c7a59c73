//! What is learned of a level once, for all its runs: the player's abilities, and what moves by itself.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use glam::{IVec2, Vec3};
use playcrew_scene::{Bounds, EntityId};
use playcrew_sim::{Solid, Stage, TICKS_PER_SECOND, World};
use rustc_hash::FxHashSet;

use super::layout::{hazards, volumes};
use super::{Atlas, Layout, Place};
use crate::Course;
use crate::ability::Kit;
use crate::attempt::unrelated_seed;
use crate::yardstick::cell_of;

/// A level is left to itself for this long: less if it has many scripts, or nothing that could move.
const WATCH_SECONDS: (u32, u32) = (8, 48);
const TICKS_PER_LOOK: u32 = 6;
const PHASES: usize = 12;
const KEPT_ATLASES: usize = 16;

/// A solid that keeps moving.
pub struct Mover {
    pub id: EntityId,
    /// Its deck at each look, while it was there.
    pub track: Vec<Option<Bounds>>,
}

/// Made by the first run that needs it.
type LazyAtlas = Arc<OnceLock<Arc<Atlas>>>;

pub struct Scout {
    pub kit: Kit,
    /// The feet, on the ground.
    pub start: Vec3,
    pub(super) bearing: f32,
    pub(super) bounds: Bounds,
    pub(super) landmarks: Vec<Vec3>,
    /// Bodies and hazards that keep moving.
    pub restless: BTreeSet<EntityId>,
    pub movers: Vec<Mover>,
    pub(super) phases: BTreeMap<EntityId, Arc<Vec<Vec<Solid>>>>,
    opening: OnceLock<Arc<Atlas>>,
    places: OnceLock<Vec<Place>>,
    cells: OnceLock<FxHashSet<IVec2>>,
    /// The level before any tick, and after the first.
    pub(super) loaded: Stage,
    stage: Stage,
    atlases: Mutex<VecDeque<(u64, LazyAtlas)>>,
}

pub fn deck_of(solids: &[Solid]) -> Option<Bounds> {
    let area = |it: &Bounds| it.size().x * it.size().z;
    solids.iter().map(Solid::deck).max_by(|a, b| area(a).total_cmp(&area(b)))
}

/// The bodies and the hazards that a script could move, by their ids.
fn look(stage: &Stage, kit: &Kit) -> BTreeMap<EntityId, Vec<Solid>> {
    let mut all = BTreeMap::<_, Vec<_>>::new();
    let stirs = |it: &Solid| {
        stage.velocity(it.entity) != Vec3::ZERO
            || stage.scene.lineage(it.entity).any(|it| !it.behaviors.is_empty())
    };
    let obstacles = stage.physics.obstacles(kit.body.layer).into_iter();
    obstacles
        .filter(|it| stirs(it) && !stage.scene.is_within(it.entity, kit.player))
        .for_each(|it| all.entry(it.owner).or_default().push(it));
    all.extend(hazards(stage).map(|id| (id, volumes(stage, id))));
    all
}

impl Scout {
    pub fn new(course: &Course, player: EntityId) -> Self {
        let (kit, opening) = (Kit::learn(course, player), &course.yardstick.opening);
        let scripted =
            opening.scene.iter().filter(|it| !it.behaviors.is_empty() && it.id != player).count()
                as u32;
        let seconds = 20_000u32
            .checked_div(scripted)
            .map_or(2, |it| it.clamp(WATCH_SECONDS.0, WATCH_SECONDS.1));
        let (mut world, mut looks, mut start) =
            (World::new(&course.level, course.config.seed), Vec::new(), None);
        for tick in 1..=seconds * TICKS_PER_SECOND {
            world.step();
            if tick == 1 {
                // The level is laid out by now. What chance brings later must not be any run's.
                world.reseed(unrelated_seed(course.config.seed, 0));
            }
            looks.extend((tick % TICKS_PER_LOOK == 0).then(|| look(&world.stage, &kit)));
            start =
                start.or(world.stage.physics.is_grounded(player).then(|| kit.feet(&world.stage)));
        }
        // One that moves once, as a door does, is part of the layout wherever it lies.
        let keeps_moving = |id: &EntityId| {
            let placing = |at: usize| {
                looks[at].get(id).map(|solids| Vec::from_iter(solids.iter().map(Solid::placing)))
            };
            let mut changes = (1..looks.len()).filter(|at| placing(*at) != placing(at - 1));
            changes
                .next()
                .zip(changes.next_back())
                .is_some_and(|(first, last)| last - first > looks.len() / 3)
        };
        let ids = BTreeSet::from_iter(looks.iter().flat_map(|it| it.keys().copied()));
        let restless = BTreeSet::from_iter(ids.into_iter().filter(keeps_moving));
        let is_hazard = |id: &&EntityId| {
            course.level.stage.scene.get(**id).is_none_or(crate::yardstick::Yardstick::is_hazard)
        };
        let (deadly, solid): (Vec<_>, Vec<_>) = restless.iter().partition(is_hazard);
        let track = |id: &EntityId| Mover {
            id: *id,
            track: looks.iter().map(|it| deck_of(it.get(id)?)).collect(),
        };
        // By a stride that no usual period divides.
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
        let start = start.unwrap_or_else(|| kit.feet(opening));
        Self {
            start,
            bearing: kit.frame.bearing(opening, player),
            bounds: course.yardstick.bounds,
            landmarks: course
                .yardstick
                .goals
                .iter()
                .chain(&course.yardstick.hazards)
                .map(|id| opening.bounds(*id).centre())
                .chain([start])
                .collect(),
            movers: solid.into_iter().map(track).collect(),
            phases: deadly.into_iter().map(phases).collect(),
            restless,
            kit,
            opening: OnceLock::new(),
            places: OnceLock::new(),
            cells: OnceLock::new(),
            loaded: course.level.stage.clone(),
            stage: opening.clone(),
            atlases: Mutex::default(),
        }
    }

    pub fn opening(&self) -> &Arc<Atlas> {
        self.opening
            .get_or_init(|| Arc::new(Atlas::new(self, &self.stage, Layout::of(self, &self.stage))))
    }

    /// Not to be called by a run: a thread that waits for the pool may take up another run.
    pub fn prepare(&self) {
        self.places.get().is_none().then(|| self.opening().prove_from(self.start));
    }

    /// All that can be reached from the start, as the level first lies.
    pub fn places(&self) -> &[Place] {
        self.places.get_or_init(|| self.opening().places(self.start, None))
    }

    pub fn cells(&self) -> &FxHashSet<IVec2> {
        self.cells.get_or_init(|| self.places().iter().map(|it| cell_of(it.point)).collect())
    }

    pub fn atlas(&self, stage: &Stage) -> Arc<Atlas> {
        let key = Layout::key_of(self, stage);
        if key == self.opening().layout.key {
            return self.opening().clone();
        }
        let mut kept = self.atlases.lock().unwrap_or_else(PoisonError::into_inner);
        let known = kept.iter().position(|it| it.0 == key).and_then(|at| kept.remove(at));
        kept.truncate(KEPT_ATLASES);
        kept.push_front(known.unwrap_or_else(|| (key, Arc::default())));
        let slot = kept[0].1.clone();
        drop(kept);
        slot.get_or_init(|| Arc::new(Atlas::new(self, stage, Layout::of(self, stage)))).clone()
    }
}
