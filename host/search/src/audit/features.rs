//! What tells two states apart besides the player's place: vars, script states, and things gone.
//!
//! Any of them may decide whether the level can still be finished, so each counts until it has
//! taken so many values that it is worth testing whether it does.

use std::collections::{BTreeMap, BTreeSet};
use std::hash::{BuildHasher, Hash};

use playcrew_game::rules::is_goal;
use playcrew_game::{Session, TICKS_PER_SECOND};
use playcrew_playtest::TestLevel;
use playcrew_routes::LevelAnalysis;
use playcrew_scene::{Entity, EntityId, Value};
use rustc_hash::FxBuildHasher;

/// More entities than this with one script are told apart together, as one feature.
const FEW: usize = 3;
const MAX_WATCHED: usize = 2000;
/// What changes by itself in this long is a clock.
const IDLE_SECONDS: u32 = 12;
/// A feature with this many values is tested.
const CROWDED: usize = 4;
/// One that matters is kept roughly past this many: a var, and a group.
const MOST_VALUES: [usize; 2] = [16, 128];
/// Counts up to this are exact.
const LARGEST_EXACT: f64 = 8.0;

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Feature {
    /// Of an entity, or with none of the game.
    Var(Option<EntityId>, String),
    /// The Wander states that an entity's scripts are in.
    State(EntityId),
    /// Which of a group are there, by its index. Of a large group, their vars and states too.
    Group(usize),
}

/// A feature that is not as it was at the start.
#[derive(Clone)]
pub struct Reading {
    pub feature: Feature,
    pub value: Value,
    /// Values that are taken to be the same share one.
    exact: u64,
    /// With only a number's sign, or how many of a group have changed.
    rough: u64,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Weight {
    /// It has been tested, and matters.
    Exact,
    Rough,
    Ignored,
    /// Ignored until there is a finished run to test it on.
    Guessed,
}

struct Member {
    id: EntityId,
    has_vars: bool,
    has_states: bool,
}

/// What is read of each state.
pub struct Watchlist {
    /// Of entities that have the same scripts, or with none the same tags.
    groups: Vec<Vec<Member>>,
    initial: BTreeMap<Feature, u64>,
    inactive: BTreeSet<EntityId>,
    clocks: BTreeSet<Feature>,
    pub unwatched: usize,
}

fn hash(it: impl Hash) -> u64 {
    FxBuildHasher.hash_one(it)
}

fn bucket(value: &Value) -> u64 {
    match value {
        Value::Number(it) if it.fract() == 0.0 && it.abs() <= LARGEST_EXACT => {
            hash((1, *it as i64))
        }
        Value::Number(it) => hash((2, *it > 0.0, (1 + it.abs() as u32 / 2 * 2).ilog2())),
        Value::Vector(it) => hash((3, it.round().as_ivec3())),
        Value::Bool(it) => hash((4, it)),
        Value::Text(it) => hash((5, it)),
        Value::Entity(it) => hash((6, it)),
        Value::List(items) => hash((7, Vec::from_iter(items.iter().map(bucket)))),
        Value::Map(map) => hash((8, Vec::from_iter(map.iter().map(|it| (it.0, bucket(it.1)))))),
        Value::None | Value::Color(_) => 0,
    }
}

fn pairs(map: Value) -> impl Iterator<Item = (String, Value)> {
    if let Value::Map(map) = map { *map } else { Default::default() }.into_iter()
}

fn game_values(session: &mut dyn Session) -> impl Iterator<Item = (Feature, Value)> + use<> {
    pairs(session.vars(None)).map(|(name, value)| (Feature::Var(None, name), value))
}

impl Member {
    fn values(&self, session: &mut dyn Session) -> Vec<(Feature, Value)> {
        let mut all = Vec::new();
        if self.has_vars {
            let vars = pairs(session.vars(Some(self.id)));
            all.extend(vars.map(|(name, value)| (Feature::Var(Some(self.id), name), value)));
        }
        if self.has_states {
            all.push((Feature::State(self.id), Value::List(session.script_states(self.id))));
        }
        all
    }
}

impl Watchlist {
    pub fn new(level: &TestLevel, analysis: &LevelAnalysis) -> Self {
        let mut session = level.game.reset(level.config.seed);
        (0..2).for_each(|_| session.step());
        let scene = session.observe().scene().clone();
        let things = BTreeSet::from_iter(analysis.survey.points_of_interest(session.observe()));
        let is_watched = |it: &&Entity| {
            // Where the player comes back is in a state's key already.
            let is_apart = analysis.survey.restless.contains(&it.id)
                || it.components.camera.is_some() && it.id != analysis.abilities().player
                || it.has_tag("checkpoint");
            let may_change = !it.behaviors.is_empty() || !it.vars.is_empty();
            !is_apart && (may_change || things.contains(&it.id) || is_goal(it))
        };
        let mut watched = Vec::from_iter(scene.iter().filter(is_watched));
        watched.sort_by_key(|it| it.id != analysis.abilities().player);
        let mut groups = indexmap::IndexMap::<_, Vec<_>>::new();
        for it in watched.iter().take(MAX_WATCHED) {
            let scripts = Vec::from_iter(it.behaviors.iter().map(|it| (&it.file, &it.source)));
            let has_vars = it.id == analysis.abilities().player
                || pairs(session.vars(Some(it.id))).next().is_some();
            let member = Member {
                id: it.id,
                has_vars,
                has_states: !session.script_states(it.id).is_empty(),
            };
            groups.entry((scripts, &it.tags)).or_default().push(member);
        }
        let mut list = Self {
            groups: groups.into_values().collect(),
            initial: BTreeMap::new(),
            inactive: watched.iter().map(|it| it.id).filter(|id| !scene.is_active(*id)).collect(),
            clocks: BTreeSet::new(),
            unwatched: watched.len().saturating_sub(MAX_WATCHED),
        };
        list.watch_idle(&mut *session);
        list
    }

    /// Learns the opening values, and which of them change by themselves.
    fn watch_idle(&mut self, session: &mut dyn Session) {
        let mut last = BTreeMap::<Feature, (Value, u32)>::new();
        for _ in 0..IDLE_SECONDS * 4 {
            (0..TICKS_PER_SECOND / 4).for_each(|_| session.step());
            let mut all = Vec::from_iter(game_values(session));
            all.extend(self.groups.iter().flatten().flat_map(|it| it.values(session)));
            for (feature, value) in all {
                self.initial.entry(feature.clone()).or_insert(bucket(&value));
                let (before, changes) = last.entry(feature).or_insert((value.clone(), 0));
                *changes += u32::from(std::mem::replace(before, value) != *before);
            }
        }
        self.clocks = last.into_iter().filter(|it| it.1.1 >= 2).map(|it| it.0).collect();
    }

    pub fn group(&self, index: usize) -> impl Iterator<Item = EntityId> {
        self.groups[index].iter().map(|it| it.id)
    }

    pub fn group_of(&self, id: EntityId) -> Option<usize> {
        self.groups.iter().position(|group| group.iter().any(|it| it.id == id))
    }

    fn changed(&self, (feature, value): (Feature, Value)) -> Option<Reading> {
        let exact = bucket(&value);
        if self.clocks.contains(&feature)
            || exact == self.initial.get(&feature).copied().unwrap_or(0)
        {
            return None;
        }
        let rough = value.as_number().map_or(0, |it| u64::from(it <= 0.0));
        Some(Reading { feature, value, exact, rough })
    }

    pub fn read(&self, session: &mut dyn Session, features: &Features) -> Vec<Reading> {
        let mut all = Vec::from_iter(game_values(session).filter_map(|it| self.changed(it)));
        for (index, group) in self.groups.iter().enumerate() {
            let (feature, is_large) = (Feature::Group(index), group.len() > FEW);
            if is_large && features.ignores(&feature) {
                continue;
            }
            let mut changes = Vec::new();
            for member in group {
                let is_active = session.observe().scene().is_active(member.id);
                let values = if is_active { member.values(session) } else { Vec::new() };
                let mut own = Vec::from_iter(values.into_iter().filter_map(|it| self.changed(it)));
                if !is_large {
                    all.append(&mut own);
                }
                if is_active == self.inactive.contains(&member.id) || !own.is_empty() {
                    let own = Vec::from_iter(own.into_iter().map(|it| (it.feature, it.exact)));
                    changes.push((member.id, is_active, own));
                }
            }
            if !changes.is_empty() {
                let (exact, rough) = (hash(&changes), changes.len() as u64);
                all.push(Reading { feature, value: Value::None, exact, rough });
            }
        }
        all.retain(|it| !features.ignores(&it.feature));
        all
    }
}

/// What a search has learned of the features.
#[derive(Default)]
pub struct Features {
    weights: BTreeMap<Feature, Weight>,
    /// A value for each bucket that has been met.
    seen: BTreeMap<Feature, BTreeMap<u64, Value>>,
}

impl Features {
    pub fn ignores(&self, feature: &Feature) -> bool {
        matches!(self.weights.get(feature), Some(Weight::Ignored | Weight::Guessed))
    }

    pub fn has_guesses(&self) -> bool {
        self.weights.values().any(|it| *it == Weight::Guessed)
    }

    /// The same for states that are alike in all that counts.
    pub fn key(&self, readings: &[Reading]) -> u64 {
        let part = |it: &Reading| match self.weights.get(&it.feature) {
            None | Some(Weight::Exact) => Some(hash((&it.feature, it.exact))),
            Some(Weight::Rough) if it.rough != 0 => Some(hash((&it.feature, it.rough))),
            _ => None,
        };
        hash(Vec::from_iter(readings.iter().filter_map(part)))
    }

    pub fn note(&mut self, readings: &[Reading]) {
        for it in readings {
            let seen = self.seen.entry(it.feature.clone()).or_default();
            if seen.len() <= MOST_VALUES[1] {
                seen.entry(it.exact).or_insert_with(|| it.value.clone());
            }
        }
    }

    /// Those that are due a test, each with a few of its values.
    pub fn crowded(&self) -> Vec<(Feature, Vec<Value>)> {
        let untested = self.seen.iter().filter(|it| !self.weights.contains_key(it.0));
        // The opening value is one more than have been seen.
        let due = untested.filter(|it| it.1.len() + 1 >= CROWDED);
        due.map(|it| (it.0.clone(), it.1.values().take(CROWDED).cloned().collect())).collect()
    }

    pub fn weigh(&mut self, feature: Feature, weight: Weight) {
        self.weights.insert(feature, weight);
    }

    /// Keeps roughly those that matter and have too many values. Says whether there were any.
    pub fn coarsen(&mut self) -> bool {
        let mut has_changed = false;
        for (feature, weight) in self.weights.iter_mut().filter(|it| *it.1 == Weight::Exact) {
            if self.seen[feature].len()
                > MOST_VALUES[usize::from(matches!(feature, Feature::Group(_)))]
            {
                (*weight, has_changed) = (Weight::Rough, true);
            }
        }
        has_changed
    }

    /// The groups that matter, and of whose members only a count is kept.
    pub fn rough_groups(&self) -> impl Iterator<Item = usize> {
        self.weights.iter().filter_map(|it| match it {
            (Feature::Group(index), Weight::Rough) => Some(*index),
            _ => None,
        })
    }
}
