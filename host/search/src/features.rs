//! What tells two states apart besides the player's place: vars, script states, and things gone.
//!
//! Any of them may decide whether the level can still be finished, so each counts until it has
//! taken so many values that it is worth testing whether it does.

use std::collections::{BTreeMap, BTreeSet};
use std::hash::{BuildHasher, Hash};

use playcrew_game::rules::is_goal;
use playcrew_game::{Observation, Session, TICKS_PER_SECOND};
use playcrew_playtest::TestLevel;
use playcrew_routes::LevelAnalysis;
use playcrew_scene::{Entity, EntityId, Value};
use rustc_hash::FxBuildHasher;

/// A group of more entities than this is one feature, and its members' vars are not separate ones.
const MAX_SMALL_GROUP: usize = 3;
const MAX_WATCHED: usize = 2000;
/// A feature that changes twice in this many seconds without input is a clock, and is ignored.
const IDLE_SECONDS: u32 = 12;
/// A feature with this many values is tested.
const VALUES_BEFORE_TEST: usize = 4;
/// A var that matters is only told apart coarsely once it has taken more values than this.
const MAX_VAR_VALUES: usize = 16;
/// The same limit for a group.
const MAX_GROUP_VALUES: usize = 128;
/// Counts up to this are exact.
const MAX_EXACT_COUNT: f64 = 8.0;

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Feature {
    /// A var of an entity, or of the game if there is no entity.
    Var(Option<EntityId>, String),
    /// The Wander states that an entity's scripts are in.
    State(EntityId),
    /// Which members of the group with this index are active. For a large group, this covers their
    /// vars and states too.
    Group(usize),
}

/// A feature that is not as it was at the start.
#[derive(Clone)]
pub struct FeatureValue {
    pub feature: Feature,
    pub value: Value,
    /// A hash that is the same for values in one bucket.
    exact: u64,
    /// Only whether a number is positive, or how many members of a group have changed.
    coarse: u64,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Relevance {
    /// The feature has been tested, and matters.
    Exact,
    /// It matters, but has too many values to tell them all apart.
    Coarse,
    /// It has been tested, and does not matter.
    Ignored,
    /// It is ignored until there is a finished run to test it on.
    Deferred,
}

struct Member {
    id: EntityId,
    has_vars: bool,
    has_states: bool,
}

/// Reads the features of a state.
pub struct FeatureReader {
    /// The watched entities, grouped by their scripts and tags.
    groups: Vec<Vec<Member>>,
    initial: BTreeMap<Feature, u64>,
    inactive: BTreeSet<EntityId>,
    clocks: BTreeSet<Feature>,
    /// How many entities were left out because of `MAX_WATCHED`.
    pub unwatched: usize,
}

pub(crate) fn hash(it: impl Hash) -> u64 {
    FxBuildHasher.hash_one(it)
}

/// A hash that puts similar values together: small whole numbers are exact, and other numbers go by
/// sign and power of two.
pub fn bucket(value: &Value) -> u64 {
    match value {
        Value::Number(it) if it.fract() == 0.0 && it.abs() <= MAX_EXACT_COUNT => {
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

fn entries(map: Value) -> impl Iterator<Item = (String, Value)> {
    if let Value::Map(map) = map { *map } else { Default::default() }.into_iter()
}

fn game_values(session: &mut dyn Session) -> impl Iterator<Item = (Feature, Value)> + use<> {
    entries(session.vars(None)).map(|(name, value)| (Feature::Var(None, name), value))
}

impl Member {
    fn values(&self, session: &mut dyn Session) -> Vec<(Feature, Value)> {
        let mut all = Vec::new();
        if self.has_vars {
            let vars = entries(session.vars(Some(self.id)));
            all.extend(vars.map(|(name, value)| (Feature::Var(Some(self.id), name), value)));
        }
        if self.has_states {
            all.push((Feature::State(self.id), Value::List(session.script_states(self.id))));
        }
        all
    }
}

impl FeatureReader {
    pub fn new(level: &TestLevel, analysis: &LevelAnalysis) -> Self {
        let mut session = level.game.reset(level.config.seed);
        (0..2).for_each(|_| session.step());
        let scene = session.observe().scene().clone();
        let of_interest =
            BTreeSet::from_iter(analysis.survey.points_of_interest(session.observe()));
        let is_watched = |it: &&Entity| {
            // Checkpoints are left out because the last one is already in a state's key.
            let is_excluded = analysis.survey.moving.contains(&it.id)
                || it.components.camera.is_some() && it.id != analysis.abilities().player
                || it.has_tag("checkpoint");
            let may_change = !it.behaviors.is_empty() || !it.vars.is_empty();
            !is_excluded && (may_change || of_interest.contains(&it.id) || is_goal(it))
        };
        let mut watched = Vec::from_iter(scene.iter().filter(is_watched));
        watched.sort_by_key(|it| it.id != analysis.abilities().player);
        let mut groups = indexmap::IndexMap::<_, Vec<_>>::new();
        for it in watched.iter().take(MAX_WATCHED) {
            let scripts = Vec::from_iter(it.behaviors.iter().map(|it| (&it.file, &it.source)));
            let has_vars = it.id == analysis.abilities().player
                || entries(session.vars(Some(it.id))).next().is_some();
            let member = Member {
                id: it.id,
                has_vars,
                has_states: !session.script_states(it.id).is_empty(),
            };
            groups.entry((scripts, &it.tags)).or_default().push(member);
        }
        let mut reader = Self {
            groups: groups.into_values().collect(),
            initial: BTreeMap::new(),
            inactive: watched.iter().map(|it| it.id).filter(|id| !scene.is_active(*id)).collect(),
            clocks: BTreeSet::new(),
            unwatched: watched.len().saturating_sub(MAX_WATCHED),
        };
        reader.watch_idle(&mut *session);
        reader
    }

    /// Learns the initial values, and which of them change by themselves.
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

    fn changed(&self, (feature, value): (Feature, Value)) -> Option<FeatureValue> {
        let exact = bucket(&value);
        if self.clocks.contains(&feature)
            || exact == self.initial.get(&feature).copied().unwrap_or(0)
        {
            return None;
        }
        let coarse = value.as_number().map_or(0, |it| u64::from(it <= 0.0));
        Some(FeatureValue { feature, value, exact, coarse })
    }

    /// Each var and script state that is not as it was at the start.
    pub fn changes(&self, session: &mut dyn Session) -> Vec<(Feature, Value)> {
        let mut all = Vec::from_iter(game_values(session));
        for member in self.groups.iter().flatten() {
            if session.observe().scene().is_active(member.id) {
                all.extend(member.values(session));
            }
        }
        all.into_iter().filter_map(|it| self.changed(it)).map(|it| (it.feature, it.value)).collect()
    }

    /// The entities that have come or gone since the start.
    pub fn toggled(&self, state: &dyn Observation) -> impl Iterator<Item = EntityId> {
        let all = self.groups.iter().flatten().map(|it| it.id);
        all.filter(|id| state.scene().is_active(*id) == self.inactive.contains(id))
    }

    pub fn read(&self, session: &mut dyn Session, features: &Features) -> Vec<FeatureValue> {
        let mut all = Vec::from_iter(game_values(session).filter_map(|it| self.changed(it)));
        for (index, group) in self.groups.iter().enumerate() {
            let (feature, is_large) = (Feature::Group(index), group.len() > MAX_SMALL_GROUP);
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
                let (exact, coarse) = (hash(&changes), changes.len() as u64);
                all.push(FeatureValue { feature, value: Value::None, exact, coarse });
            }
        }
        all.retain(|it| !features.ignores(&it.feature));
        all
    }
}

/// What a search has learned of the features.
#[derive(Default)]
pub struct Features {
    relevances: BTreeMap<Feature, Relevance>,
    /// A value for each bucket that has been met.
    seen: BTreeMap<Feature, BTreeMap<u64, Value>>,
}

impl Features {
    pub fn ignores(&self, feature: &Feature) -> bool {
        matches!(self.relevances.get(feature), Some(Relevance::Ignored | Relevance::Deferred))
    }

    pub fn has_deferred(&self) -> bool {
        self.relevances.values().any(|it| *it == Relevance::Deferred)
    }

    /// A hash that is the same for states that agree in every feature that counts.
    pub fn key(&self, feature_values: &[FeatureValue]) -> u64 {
        let part = |it: &FeatureValue| match self.relevances.get(&it.feature) {
            None | Some(Relevance::Exact) => Some(hash((&it.feature, it.exact))),
            Some(Relevance::Coarse) if it.coarse != 0 => Some(hash((&it.feature, it.coarse))),
            _ => None,
        };
        hash(Vec::from_iter(feature_values.iter().filter_map(part)))
    }

    pub fn record(&mut self, feature_values: &[FeatureValue]) {
        for it in feature_values {
            let seen = self.seen.entry(it.feature.clone()).or_default();
            if seen.len() <= MAX_GROUP_VALUES {
                seen.entry(it.exact).or_insert_with(|| it.value.clone());
            }
        }
    }

    /// The features that are due a test, each with a few of its values.
    pub fn due_for_test(&self) -> Vec<(Feature, Vec<Value>)> {
        let untested = self.seen.iter().filter(|it| !self.relevances.contains_key(it.0));
        // The initial value is not in `seen`, so add one for it.
        let due = untested.filter(|it| it.1.len() + 1 >= VALUES_BEFORE_TEST);
        due.map(|it| (it.0.clone(), it.1.values().take(VALUES_BEFORE_TEST).cloned().collect()))
            .collect()
    }

    pub fn set_relevance(&mut self, feature: Feature, relevance: Relevance) {
        self.relevances.insert(feature, relevance);
    }

    /// Makes coarse the features that matter and have too many values. Returns whether there were
    /// any.
    pub fn coarsen(&mut self) -> bool {
        let mut has_changed = false;
        for (feature, relevance) in
            self.relevances.iter_mut().filter(|it| *it.1 == Relevance::Exact)
        {
            let limit = if matches!(feature, Feature::Group(_)) {
                MAX_GROUP_VALUES
            } else {
                MAX_VAR_VALUES
            };
            if self.seen[feature].len() > limit {
                (*relevance, has_changed) = (Relevance::Coarse, true);
            }
        }
        has_changed
    }

    /// The groups that matter, and of whose members only a count is kept.
    pub fn coarse_groups(&self) -> impl Iterator<Item = usize> {
        self.relevances.iter().filter_map(|it| match it {
            (Feature::Group(index), Relevance::Coarse) => Some(*index),
            _ => None,
        })
    }
}
