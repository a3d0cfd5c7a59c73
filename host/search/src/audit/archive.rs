//! The states that an audit has reached, how they lead to each other, and what it met on the way.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use glam::Vec3;
use playcrew_game::TICKS_PER_SECOND;
use playcrew_playtest::RunSnapshot;
use playcrew_project::digest::derived_seed;
use playcrew_routes::cell_of;
use playcrew_scene::{EntityId, InputEvent};
use rustc_hash::{FxHashMap, FxHashSet};

use super::features::{Features, Reading};
use super::motion::Motion;
use super::task::Task;

pub const MAX_BYTES: usize = 256 << 20;
/// What a state costs without its snapshot, with its edges and its share of the input.
const NODE_BYTES: usize = 2048;
/// A state is not given up before this many tries for the goal.
pub const DUE_SEEKS: u32 = 3;
/// Nor before this many of random play, or twice as many where the player has to steer as it falls.
pub const DUE_FLAILS: u32 = 2;

/// All of a state but where the player is and has been.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Situation {
    pub layout: u64,
    /// Of the goals that are left.
    pub goals: u64,
    pub features: u64,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Footing {
    /// On ground that can be walked between, by its number.
    Island(u32),
    /// On what the walkable surface lacks, such as a crate or a lift.
    Other,
    /// It has just come back, and died the last time before it could stand.
    DeathLoop,
}

/// States that differ only by a walk.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Region {
    pub situation: Situation,
    pub footing: Footing,
    /// A bit for each required checkpoint.
    pub touched: u64,
    /// The last one, where a death would put the player.
    pub checkpoint: Option<EntityId>,
}

/// A 2 m cell, and a metre of height.
pub type Cell = [i32; 3];

pub fn cell(feet: Vec3) -> Cell {
    let flat = cell_of(feet);
    [flat.x, flat.y, feet.y.round() as i32]
}

/// States with the same key are taken to be one.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Key {
    pub cell: Cell,
    pub region: Region,
}

/// The input from the start of a run, in pieces that later states share.
#[derive(Default)]
pub struct Trail {
    pub before: Option<Arc<Trail>>,
    pub input_events: Vec<(u32, InputEvent)>,
    pub ticks: u32,
}

impl Trail {
    pub fn whole(&self) -> Vec<(u32, InputEvent)> {
        let pieces = Vec::from_iter(std::iter::successors(Some(self), |it| it.before.as_deref()));
        pieces.into_iter().rev().flat_map(|it| it.input_events.clone()).collect()
    }
}

/// A state on an episode's way. It has a snapshot if it is new.
pub struct Visit<'a> {
    pub key: Key,
    pub feet: Vec3,
    pub readings: Vec<Reading>,
    pub new: Option<(RunSnapshot<'a>, Arc<Trail>)>,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Outcome {
    /// By its 3 m cell.
    Leak([i32; 3]),
    Skip(EntityId),
    ScriptError(String),
    Finished,
}

#[derive(Default)]
pub struct Story<'a> {
    pub visits: Vec<Visit<'a>>,
    pub outcomes: Vec<(Outcome, Vec3, Arc<Trail>)>,
    pub goals: Vec<EntityId>,
    /// Each with the last checkpoint, and where it happened.
    pub deaths: Vec<(Option<EntityId>, Vec3)>,
    /// Indexes of the audit's inputs.
    pub inputs: BTreeSet<usize>,
    pub motion: Option<Motion>,
    pub ticks: u32,
    /// The budget ended before it did, so it shows nothing by failing.
    pub is_cut: bool,
}

pub struct Node<'a> {
    pub key: Key,
    pub feet: Vec3,
    pub readings: Vec<Reading>,
    /// `None` once memory has run short.
    pub snapshot: Option<RunSnapshot<'a>>,
    pub trail: Arc<Trail>,
    /// The goal has been reached from it, or from a state that it leads to.
    pub finishes: bool,
    /// How often a bot has set off from it for the goal, and how often one has played at random.
    pub seeks: u32,
    pub flails: u32,
    /// How often a bot has come by it on its way to the goal.
    pub passes: u32,
    pub next: BTreeSet<usize>,
    sources: Vec<usize>,
    /// The first of a region keeps its snapshot.
    is_first: bool,
}

impl Node<'_> {
    pub fn due_flails(&self) -> u32 {
        DUE_FLAILS * if self.key.region.footing == Footing::DeathLoop { 2 } else { 1 }
    }

    /// It has had all its tries, and none led to the goal.
    pub fn is_given_up(&self) -> bool {
        !self.finishes && self.seeks >= DUE_SEEKS && self.flails >= self.due_flails()
    }
}

/// What all episodes have met, wherever it was.
#[derive(Default)]
pub struct Seen {
    /// The shortest way to each.
    pub outcomes: BTreeMap<Outcome, (Vec3, Arc<Trail>)>,
    pub goals: FxHashSet<EntityId>,
    pub died_after: FxHashSet<Option<EntityId>>,
    pub inputs: BTreeSet<usize>,
    pub motion: Option<Motion>,
    pub cells: FxHashSet<Cell>,
    ticks: u64,
}

#[derive(Default)]
pub struct Archive<'a> {
    pub nodes: Vec<Node<'a>>,
    index: FxHashMap<Key, usize>,
    pub regions: FxHashSet<Region>,
    /// How often its states have been merged, which numbers them anew.
    pub merges: u32,
    pub features: Features,
    pub seen: Seen,
    bytes: usize,
    /// There were states for which it had no room.
    pub has_overflowed: bool,
}

impl<'a> Archive<'a> {
    pub fn new(initial: Story<'a>) -> Self {
        let mut archive = Self::default();
        archive.add(initial, None);
        archive
    }

    /// Keeps what an earlier search of the same level met, and none of its states.
    pub fn inherit(&mut self, earlier: Self) {
        self.seen = Seen { cells: std::mem::take(&mut self.seen.cells), ..earlier.seen };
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

    pub fn way_to_finish(&self) -> Option<&Arc<Trail>> {
        self.seen.outcomes.get(&Outcome::Finished).map(|it| &it.1)
    }

    /// Each with where it happened, and the way there.
    pub fn errors(&self) -> impl Iterator<Item = (&String, &(Vec3, Arc<Trail>))> {
        self.seen.outcomes.iter().filter_map(|(outcome, way)| match outcome {
            Outcome::ScriptError(text) => Some((text, way)),
            _ => None,
        })
    }

    pub fn has_reached(&self, [x, z, y]: Cell) -> bool {
        (y - 1..=y + 1).any(|y| self.seen.cells.contains(&[x, z, y]))
    }

    /// `job` is the state that the episode set off from, and its task.
    pub fn add(&mut self, story: Story<'a>, job: Option<(usize, &Task)>) {
        self.spend(story.ticks.max(1));
        self.seen.goals.extend(story.goals);
        self.seen.died_after.extend(story.deaths.iter().map(|it| it.0));
        self.seen.inputs.extend(story.inputs);
        self.seen.motion = self.seen.motion.or(story.motion);
        let task = job.filter(|_| !story.is_cut).map(|it| it.1);
        let (mut last, mut passed) = (job.map(|it| it.0), BTreeSet::new());
        match last.map(|at| &mut self.nodes[at]).zip(task) {
            Some((from, Task::Finish)) => from.seeks += 1,
            Some((from, Task::Flail { .. })) => from.flails += 1,
            _ => {}
        }
        for visit in story.visits {
            let known = self.index.get(&visit.key).copied();
            // With no room for it, what came before it is still joined to what came after.
            let Some(id) = known.or_else(|| self.insert(visit)) else { continue };
            if let Some(from) = last.replace(id) {
                self.join(from, id);
            }
            passed.insert(id);
        }
        if matches!(task, Some(Task::Finish)) {
            passed.into_iter().for_each(|id| self.nodes[id].passes += 1);
        }
        for (outcome, place, trail) in story.outcomes {
            if let Some(id) = last.filter(|_| outcome == Outcome::Finished) {
                self.mark(id);
            }
            let known = self.seen.outcomes.entry(outcome).or_insert((place, trail.clone()));
            if trail.ticks < known.1.ticks {
                *known = (place, trail);
            }
        }
    }

    fn join(&mut self, from: usize, to: usize) {
        if from != to && self.nodes[from].next.insert(to) {
            self.nodes[to].sources.push(from);
            if self.nodes[to].finishes {
                self.mark(from);
            }
        }
    }

    /// Drops the snapshot that is the least loss. They go evenly, so that all parts keep some.
    fn free_memory(&mut self) -> Option<()> {
        let spare =
            (0..).zip(&mut self.nodes).filter(|(_, it)| it.snapshot.is_some() && !it.is_first);
        let (_, node) = spare.max_by_key(|(at, it)| (it.finishes, derived_seed(0, *at)))?;
        self.bytes -= node.snapshot.take()?.game.bytes();
        Some(())
    }

    fn insert(&mut self, Visit { key, feet, readings, new }: Visit<'a>) -> Option<usize> {
        let (snapshot, trail) = new?;
        while self.bytes + NODE_BYTES + snapshot.game.bytes() > MAX_BYTES && !self.nodes.is_empty()
        {
            if self.free_memory().is_none() {
                self.has_overflowed = true;
                return None;
            }
        }
        self.bytes += NODE_BYTES + snapshot.game.bytes();
        self.features.note(&readings);
        self.seen.cells.insert(key.cell);
        self.index.insert(key, self.nodes.len());
        self.nodes.push(Node {
            key,
            feet,
            readings,
            snapshot: Some(snapshot),
            trail,
            finishes: false,
            seeks: 0,
            flails: 0,
            passes: 0,
            next: BTreeSet::new(),
            sources: Vec::new(),
            is_first: self.regions.insert(key.region),
        });
        Some(self.nodes.len() - 1)
    }

    fn mark(&mut self, id: usize) {
        let mut waiting = vec![id];
        while let Some(node) = waiting.pop().map(|it| &mut self.nodes[it]) {
            if !std::mem::replace(&mut node.finishes, true) {
                waiting.extend(&node.sources);
            }
        }
    }

    /// Makes one of the states that differ only in features which no longer count.
    pub fn merge_alike(&mut self) {
        let old = std::mem::take(&mut self.nodes);
        self.merges += 1;
        (self.index, self.regions, self.bytes) = Default::default();
        let (mut ids, mut links) = (Vec::new(), Vec::new());
        for mut node in old {
            node.key.region.situation.features = self.features.key(&node.readings);
            links.push((std::mem::take(&mut node.next), std::mem::take(&mut node.finishes)));
            let id = *self.index.entry(node.key).or_insert(self.nodes.len());
            if id == self.nodes.len() {
                self.bytes += NODE_BYTES + node.snapshot.as_ref().map_or(0, |it| it.game.bytes());
                let is_first = node.snapshot.is_some() && self.regions.insert(node.key.region);
                self.nodes.push(Node { sources: Vec::new(), is_first, ..node });
            }
            ids.push(id);
        }
        for (from, (next, finishes)) in ids.iter().zip(links) {
            next.into_iter().for_each(|to| self.join(*from, ids[to]));
            if finishes {
                self.mark(*from);
            }
        }
    }

    /// Of each region, over its states.
    pub fn tally(&self) -> FxHashMap<Region, Tally> {
        let mut all = FxHashMap::<_, Tally>::default();
        for node in &self.nodes {
            let it = all.entry(node.key.region).or_default();
            it.finishes |= node.finishes;
            it.is_given_up |= node.is_given_up();
            it.seeks = it.seeks.max(node.seeks + node.passes);
            it.flails += node.flails;
        }
        all
    }

    /// Whether it is not yet known if a state leads to the goal, and more tries could tell.
    pub fn is_undecided(&self, node: &Node, region: Tally) -> bool {
        let is_a_loop = node.key.region.footing == Footing::DeathLoop;
        match node.finishes || node.snapshot.is_none() {
            true => false,
            // Until some run finishes, no state is a trap, and all that matters is whether one can.
            false if self.way_to_finish().is_none() && !is_a_loop => {
                region.seeks < DUE_SEEKS || region.flails < DUE_FLAILS
            }
            false if region.finishes => !node.is_given_up(),
            false => !region.is_given_up,
        }
    }
}

#[derive(Clone, Copy, Default)]
pub struct Tally {
    pub finishes: bool,
    pub is_given_up: bool,
    /// The most that any of its states has had, those that only passed it included.
    pub seeks: u32,
    pub flails: u32,
}
