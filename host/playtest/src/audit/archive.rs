//! The states that an audit has reached, how they lead to each other, and what it met on the way.

use std::collections::BTreeMap;
use std::sync::Arc;

use glam::Vec3;
use playcrew_scene::EntityId;
use playcrew_sim::{Gesture, TICKS_PER_SECOND};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::attempt::Moment;

pub const MAX_BYTES: usize = 256 << 20;
/// What a state costs without its snapshot, with its edges and its share of the input.
const NODE_BYTES: usize = 4096;

/// States with the same key are taken to be one.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Key {
    /// A 2 m cell, and a metre of height.
    pub cell: [i32; 3],
    pub island: u32,
    pub layout: u64,
    /// Of the keys that are taken, the player's flags and the goals that are left.
    pub progress: u64,
    /// A bit for each required checkpoint.
    pub touched: u64,
}

/// The input from the start of a run, in pieces that later states share.
#[derive(Default)]
pub struct Trail {
    pub before: Option<Arc<Trail>>,
    pub gestures: Vec<(u32, Gesture)>,
    pub ticks: u32,
}

impl Trail {
    pub fn whole(&self) -> Vec<(u32, Gesture)> {
        let pieces = Vec::from_iter(std::iter::successors(Some(self), |it| it.before.as_deref()));
        pieces.into_iter().rev().flat_map(|it| it.gestures.clone()).collect()
    }
}

/// A state on an episode's way. It has a snapshot if it is new.
pub struct Visit<'a> {
    pub key: Key,
    pub feet: Vec3,
    pub new: Option<(Moment<'a>, Arc<Trail>)>,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Mishap {
    /// By its 3 m cell.
    Leak([i32; 2]),
    Skip(EntityId),
    ScriptError,
    /// None at all: the level was finished.
    Finish,
}

#[derive(Default)]
pub struct Story<'a> {
    pub from: Option<usize>,
    pub visits: Vec<Visit<'a>>,
    pub mishaps: Vec<(Mishap, Vec3, Arc<Trail>)>,
    pub goals: Vec<EntityId>,
    pub ticks: u32,
}

pub struct Node<'a> {
    pub key: Key,
    pub feet: Vec3,
    /// `None` once memory has run short.
    pub moment: Option<Moment<'a>>,
    pub trail: Arc<Trail>,
    /// The goal has been reached from it, or from a state that it leads to.
    pub finishes: bool,
    /// How often a bot has made for the goal from it, and how often one has flailed.
    pub tries: [u32; 2],
    pub next: FxHashSet<usize>,
    sources: Vec<usize>,
}

#[derive(Default)]
pub struct Archive<'a> {
    pub nodes: Vec<Node<'a>>,
    index: FxHashMap<Key, usize>,
    /// The shortest way to each.
    pub mishaps: BTreeMap<Mishap, (Vec3, Arc<Trail>)>,
    pub goals: FxHashSet<EntityId>,
    ticks: u64,
    bytes: usize,
    pub has_filled: bool,
}

impl<'a> Archive<'a> {
    pub fn new(opening: Story<'a>) -> Self {
        let mut archive = Self::default();
        archive.add(opening);
        archive
    }

    pub fn seconds(&self) -> f64 {
        self.ticks as f64 / f64::from(TICKS_PER_SECOND)
    }

    pub fn get(&self, key: &Key) -> Option<&Node<'a>> {
        self.index.get(key).map(|at| &self.nodes[*at])
    }

    pub fn add(&mut self, story: Story<'a>) {
        self.ticks += u64::from(story.ticks.max(1));
        self.goals.extend(story.goals);
        let mut last = story.from;
        for visit in story.visits {
            let Some(id) = self.index.get(&visit.key).copied().or_else(|| self.insert(visit))
            else {
                continue;
            };
            if let Some(from) =
                last.replace(id).filter(|from| *from != id && self.nodes[*from].next.insert(id))
            {
                self.nodes[id].sources.push(from);
                self.nodes[id].finishes.then(|| self.mark(from));
            }
        }
        for (mishap, place, trail) in story.mishaps {
            last.filter(|_| mishap == Mishap::Finish).inspect(|id| self.mark(*id));
            let known = self.mishaps.entry(mishap).or_insert((place, trail.clone()));
            if trail.ticks < known.1.ticks {
                *known = (place, trail);
            }
        }
    }

    fn insert(&mut self, Visit { key, feet, new }: Visit<'a>) -> Option<usize> {
        let (moment, trail) = new?;
        // A state that is known to lead to the goal, and has been tried most, is the least loss.
        while self.bytes + NODE_BYTES + moment.bytes() > MAX_BYTES && !self.nodes.is_empty() {
            self.has_filled = true;
            let spare = self
                .nodes
                .iter_mut()
                .skip(1)
                .filter(|it| it.moment.is_some() && (it.finishes || it.tries[0] > 0));
            self.bytes -= spare.max_by_key(|it| (it.finishes, it.tries[1]))?.moment.take()?.bytes();
        }
        self.bytes += NODE_BYTES + moment.bytes();
        self.index.insert(key, self.nodes.len());
        self.nodes.push(Node {
            key,
            feet,
            moment: Some(moment),
            trail,
            finishes: false,
            tries: [0; 2],
            next: FxHashSet::default(),
            sources: Vec::new(),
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
}
