//! The states that an audit has reached, how they lead to each other, and what it met on the way.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use glam::Vec3;
use playcrew_game::TICKS_PER_SECOND;
use playcrew_playtest::RunSnapshot;
use playcrew_project::digest::derived_seed;
use playcrew_scene::EntityId;
use rustc_hash::{FxHashMap, FxHashSet};

use super::cells::{Cell, cell, has_reached};
use super::task::Task;
use crate::features::{FeatureValue, Features};
use crate::history::InputHistory;

pub const MAX_BYTES: usize = 256 << 20;
/// An estimate of a state's size without its snapshot, including its edges and its input.
const NODE_BYTES: usize = 2048;
/// A state is not given up before a bot has set off from it for the goal this many times.
pub const REQUIRED_GOAL_TRIES: u32 = 3;
/// It also gets this many episodes of random play, or twice as many in a death loop.
pub const REQUIRED_RANDOM_PLAYS: u32 = 2;

/// The part of a state's key that does not depend on where the player is or has been.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct WorldKey {
    pub layout: u64,
    /// A hash of the goals that are left.
    pub goals: u64,
    /// A hash of the features that matter.
    pub features: u64,
}

/// What the player stands on.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Footing {
    /// A connected piece of the walkable surface, identified by its number.
    Island(u32),
    /// Something that is not part of the walkable surface, such as a crate or a lift.
    Other,
    /// The player has just respawned, and last time it died before it could stand.
    DeathLoop,
}

/// States that differ only by a walk.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Region {
    pub world: WorldKey,
    pub footing: Footing,
    /// One bit for each required checkpoint that has been touched.
    pub checkpoints_touched: u64,
    /// The last checkpoint, where the player would respawn.
    pub checkpoint: Option<EntityId>,
}

/// States with the same key are taken to be one.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Key {
    /// On vast ground, it is the first cell of the block.
    pub cell: Cell,
    pub region: Region,
}

/// A state that an episode passed through. It has a snapshot if it is new.
pub struct Visit<'a> {
    pub key: Key,
    pub feet: Vec3,
    pub feature_values: Vec<FeatureValue>,
    pub new: Option<(RunSnapshot<'a>, Arc<InputHistory>)>,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Outcome {
    /// A fall out of the world, identified by the 3 m cell where it began.
    Leak([i32; 3]),
    Skip(EntityId),
    ScriptError(String),
    Finished,
}

#[derive(Default)]
pub struct EpisodeResult<'a> {
    pub visits: Vec<Visit<'a>>,
    pub outcomes: Vec<(Outcome, Vec3, Arc<InputHistory>)>,
    pub goals: Vec<EntityId>,
    /// The cells that were stood on. It is filled only on a vast level, where most have no state.
    pub cells: Vec<Cell>,
    /// The cells that a trial sweep has settled, whether it got to them or not.
    pub swept: FxHashSet<Cell>,
    /// The pickups that were touched, or were gone by the end.
    pub taken: Vec<EntityId>,
    /// Each death, as the last checkpoint before it and the position.
    pub deaths: Vec<(Option<EntityId>, Vec3)>,
    /// The player came to the point that it was sent to, if only in passing.
    pub has_arrived: bool,
    pub ticks: u32,
    /// The budget ran out during the episode, so its failure proves nothing.
    pub is_truncated: bool,
}

pub struct Node<'a> {
    pub key: Key,
    pub feet: Vec3,
    pub feature_values: Vec<FeatureValue>,
    /// `None` once memory has run short.
    pub snapshot: Option<RunSnapshot<'a>>,
    pub history: Arc<InputHistory>,
    /// The goal has been reached from it, or from a state that it leads to.
    pub leads_to_goal: bool,
    /// How often a bot has set off from this state for the goal.
    pub goal_tries: u32,
    /// How often a bot has played at random from this state.
    pub random_plays: u32,
    /// How often a bot has passed through this state on its way to the goal.
    pub passes: u32,
    pub next: BTreeSet<usize>,
    previous: Vec<usize>,
    /// The first state of a region always keeps its snapshot.
    is_first_in_region: bool,
}

impl Node<'_> {
    pub fn required_random_plays(&self) -> u32 {
        REQUIRED_RANDOM_PLAYS * if self.key.region.footing == Footing::DeathLoop { 2 } else { 1 }
    }

    /// Whether the state has had all its tries, and none led to the goal.
    pub fn is_exhausted(&self) -> bool {
        !self.leads_to_goal
            && self.goal_tries >= REQUIRED_GOAL_TRIES
            && self.random_plays >= self.required_random_plays()
    }
}

/// What all the episodes together have found.
#[derive(Default)]
pub struct Discoveries {
    /// For each outcome, where it happened and the shortest input that leads to it.
    pub outcomes: BTreeMap<Outcome, (Vec3, Arc<InputHistory>)>,
    pub goals: FxHashSet<EntityId>,
    pub taken: FxHashSet<EntityId>,
    /// The checkpoints after which the player has died. `None` stands for the start.
    pub died_after: FxHashSet<Option<EntityId>>,
    pub cells: FxHashSet<Cell>,
    ticks: u64,
}

#[derive(Default)]
pub struct Archive<'a> {
    pub nodes: Vec<Node<'a>>,
    index: FxHashMap<Key, usize>,
    pub regions: FxHashSet<Region>,
    /// How often states have been merged. Each merge renumbers them.
    pub merges: u32,
    pub features: Features,
    pub seen: Discoveries,
    bytes: usize,
    /// Some states were dropped for lack of memory.
    pub has_overflowed: bool,
}

impl<'a> Archive<'a> {
    pub fn new(initial: EpisodeResult<'a>) -> Self {
        let mut archive = Self::default();
        archive.add(initial, None);
        archive
    }

    /// Keeps what an earlier search of the same level found, but none of its states.
    pub fn inherit(&mut self, earlier: Self) {
        self.seen = Discoveries { cells: std::mem::take(&mut self.seen.cells), ..earlier.seen };
    }

    pub fn seconds(&self) -> f64 {
        self.seen.ticks as f64 / f64::from(TICKS_PER_SECOND)
    }

    pub fn spend(&mut self, ticks: u32) {
        self.seen.ticks += u64::from(ticks);
    }

    pub fn get(&self, key: &Key) -> Option<&Node<'a>> {
        self.index.get(key).map(|at| &self.nodes[*at])
    }

    pub fn winning_inputs(&self) -> Option<&Arc<InputHistory>> {
        self.seen.outcomes.get(&Outcome::Finished).map(|it| &it.1)
    }

    /// The script errors, each with where it happened and the input that leads there.
    pub fn errors(&self) -> impl Iterator<Item = (&String, &(Vec3, Arc<InputHistory>))> {
        self.seen.outcomes.iter().filter_map(|(outcome, way)| match outcome {
            Outcome::ScriptError(text) => Some((text, way)),
            _ => None,
        })
    }

    pub fn has_reached(&self, cell: Cell) -> bool {
        has_reached(&self.seen.cells, cell)
    }

    /// `job` is the state that the episode set off from, and its task.
    pub fn add(&mut self, result: EpisodeResult<'a>, job: Option<(usize, &Task)>) {
        self.spend(result.ticks.max(1));
        self.seen.goals.extend(result.goals);
        self.seen.cells.extend(result.cells);
        self.seen.taken.extend(result.taken);
        self.seen.died_after.extend(result.deaths.iter().map(|it| it.0));
        let task = job.filter(|_| !result.is_truncated).map(|it| it.1);
        let (mut last_node, mut passed) = (job.map(|it| it.0), BTreeSet::new());
        match last_node.map(|at| &mut self.nodes[at]).zip(task) {
            Some((from, Task::Finish)) => from.goal_tries += 1,
            Some((from, Task::RandomPlay { .. })) => from.random_plays += 1,
            _ => {}
        }
        for visit in result.visits {
            let known = self.index.get(&visit.key).copied();
            // If there is no room for a state, the states before and after it are joined directly.
            let Some(id) = known.or_else(|| self.insert(visit)) else { continue };
            if let Some(from) = last_node.replace(id) {
                self.add_edge(from, id);
            }
            passed.insert(id);
        }
        if matches!(task, Some(Task::Finish)) {
            for id in passed {
                self.nodes[id].passes += 1;
            }
        }
        for (outcome, place, history) in result.outcomes {
            if let Some(id) = last_node.filter(|_| outcome == Outcome::Finished) {
                self.mark_leads_to_goal(id);
            }
            let known = self.seen.outcomes.entry(outcome).or_insert((place, history.clone()));
            if history.ticks < known.1.ticks {
                *known = (place, history);
            }
        }
    }

    fn add_edge(&mut self, from: usize, to: usize) {
        if from != to && self.nodes[from].next.insert(to) {
            self.nodes[to].previous.push(from);
            if self.nodes[to].leads_to_goal {
                self.mark_leads_to_goal(from);
            }
        }
    }

    /// Drops one snapshot, first from states that lead to the goal. The choice is pseudo-random, so
    /// that every part of the level keeps some. Returns `None` if none can be dropped.
    fn free_memory(&mut self) -> Option<()> {
        let spare = (0..)
            .zip(&mut self.nodes)
            .filter(|(_, it)| it.snapshot.is_some() && !it.is_first_in_region);
        let (_, node) = spare.max_by_key(|(at, it)| (it.leads_to_goal, derived_seed(0, *at)))?;
        self.bytes -= node.snapshot.take()?.game.bytes();
        Some(())
    }

    fn insert(&mut self, Visit { key, feet, feature_values, new }: Visit<'a>) -> Option<usize> {
        let (snapshot, history) = new?;
        while self.bytes + NODE_BYTES + snapshot.game.bytes() > MAX_BYTES && !self.nodes.is_empty()
        {
            if self.free_memory().is_none() {
                self.has_overflowed = true;
                return None;
            }
        }
        self.bytes += NODE_BYTES + snapshot.game.bytes();
        self.features.record(&feature_values);
        self.seen.cells.insert(cell(feet));
        self.index.insert(key, self.nodes.len());
        self.nodes.push(Node {
            key,
            feet,
            feature_values,
            snapshot: Some(snapshot),
            history,
            leads_to_goal: false,
            goal_tries: 0,
            random_plays: 0,
            passes: 0,
            next: BTreeSet::new(),
            previous: Vec::new(),
            is_first_in_region: self.regions.insert(key.region),
        });
        Some(self.nodes.len() - 1)
    }

    /// Marks a state, and every state that leads to it, as leading to the goal.
    fn mark_leads_to_goal(&mut self, id: usize) {
        let mut waiting = vec![id];
        while let Some(node) = waiting.pop().map(|it| &mut self.nodes[it]) {
            if !std::mem::replace(&mut node.leads_to_goal, true) {
                waiting.extend(&node.previous);
            }
        }
    }

    /// Merges the states that differ only in features which no longer count.
    pub fn merge_equivalent(&mut self) {
        let old = std::mem::take(&mut self.nodes);
        self.merges += 1;
        (self.index, self.regions, self.bytes) = Default::default();
        let (mut ids, mut links) = (Vec::new(), Vec::new());
        for mut node in old {
            node.key.region.world.features = self.features.key(&node.feature_values);
            links.push((std::mem::take(&mut node.next), std::mem::take(&mut node.leads_to_goal)));
            let id = *self.index.entry(node.key).or_insert(self.nodes.len());
            if id == self.nodes.len() {
                self.bytes += NODE_BYTES + node.snapshot.as_ref().map_or(0, |it| it.game.bytes());
                let is_first_in_region =
                    node.snapshot.is_some() && self.regions.insert(node.key.region);
                self.nodes.push(Node { previous: Vec::new(), is_first_in_region, ..node });
            }
            ids.push(id);
        }
        for (from, (next, leads_to_goal)) in ids.iter().zip(links) {
            for to in next {
                self.add_edge(*from, ids[to]);
            }
            if leads_to_goal {
                self.mark_leads_to_goal(*from);
            }
        }
    }

    /// The statistics of each region, gathered from its states.
    pub fn region_stats(&self) -> FxHashMap<Region, RegionStats> {
        let mut all = FxHashMap::<_, RegionStats>::default();
        for node in &self.nodes {
            let it = all.entry(node.key.region).or_default();
            it.leads_to_goal |= node.leads_to_goal;
            it.is_exhausted |= node.is_exhausted();
            it.goal_tries = it.goal_tries.max(node.goal_tries + node.passes);
            it.random_plays += node.random_plays;
        }
        all
    }

    /// Whether it is not yet known if a state leads to the goal, and more tries could tell.
    pub fn is_undecided(&self, node: &Node, region: RegionStats) -> bool {
        let is_a_loop = node.key.region.footing == Footing::DeathLoop;
        match node.leads_to_goal || node.snapshot.is_none() {
            true => false,
            // Until some run finishes, there is no telling one state of a region from another.
            false if self.winning_inputs().is_none() && !is_a_loop => {
                region.goal_tries < REQUIRED_GOAL_TRIES
                    || region.random_plays < REQUIRED_RANDOM_PLAYS
            }
            false if region.leads_to_goal => !node.is_exhausted(),
            false => !region.is_exhausted,
        }
    }
}

#[derive(Clone, Copy, Default)]
pub struct RegionStats {
    pub leads_to_goal: bool,
    pub is_exhausted: bool,
    /// The most tries for the goal that any one state has had, counting those that only passed it.
    pub goal_tries: u32,
    pub random_plays: u32,
}
