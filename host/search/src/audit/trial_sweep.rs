//! Most blocks of vast ground hold nothing but ground. So each is first swept in an experiment, which
//! puts the player there. That depends only on the block, so it can be remembered, or done on another
//! machine. Only a block in which something happens is swept again in a run from the start.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use glam::Vec3;
use playcrew_game::TICKS_PER_SECOND;
use playcrew_nav::PatchId;
use playcrew_playtest::{Attempt, BotHost, Rehearsal, RunSnapshot, TestLevel};
use playcrew_project::{Code, Progress, Result};
use playcrew_results::Shard;
use playcrew_routes::{Abilities, Layout, LevelAnalysis, Overlay, RouteGraph, grown};
use playcrew_sandbox::{Kind, policy};
use playcrew_scene::Bounds;
use rayon::prelude::*;
use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};

use super::cells::{Cell, cell, has_reached};
use super::sweeping::{BlockId, MAX_MISSED_STOPS, MAX_PROP_PLACES, block_of, tour};
use super::task::{Task, expert, has_arrived};

/// A walk that strays more metres than this from its block depends on more than the block.
const MARGIN: f32 = 6.0;
/// Its routes and jumps depend on what lies this much further.
const PLANNING_MARGIN: f32 = 4.0;
const MAX_TICKS_PER_STOP: u32 = 60 * TICKS_PER_SECOND;
/// What the first pass misses is tried once more.
const PASSES: usize = 2;

#[derive(Serialize, Deserialize)]
pub struct Swept {
    pub ticks: u32,
    /// For each point, whether the player stood there. `None` if anything happened but walking.
    pub reached: Option<Vec<bool>>,
}

pub struct TrialSweeps<'a> {
    level: &'a TestLevel,
    analysis: &'a LevelAnalysis,
    bot: policy::Component,
    start: RunSnapshot<'a>,
    blocks: BTreeMap<BlockId, Vec<PatchId>>,
}

/// One experiment, while it is played.
struct Walk<'a, 'b> {
    sweeps: &'b TrialSweeps<'a>,
    abilities: &'a Abilities,
    host: BotHost<'a>,
    area: Bounds,
    cells: FxHashSet<Cell>,
}

impl Walk<'_, '_> {
    /// Whether the player gets to a point. `None` if something happens on the way.
    fn go_to(&mut self, point: Vec3) -> Option<bool> {
        let options = Task::Visit(point).options(self.sweeps.level, &[], Some(point));
        self.host.ending = None;
        let mut bot = self.host.start(&self.sweeps.bot, expert(0.25), &options).ok()?;
        for tick in 0..MAX_TICKS_PER_STOP {
            self.host.decide(&mut bot, tick).ok()?;
            let attempt = &mut self.host.attempt;
            attempt.step();
            let (feet, run) = (self.abilities.feet(attempt.state()), attempt.run());
            if attempt.has_died()
                || run.completed
                || !run.errors.is_empty()
                || self.area.distance(feet) > 0.0
            {
                return None;
            }
            if self.abilities.is_grounded(attempt.state()) {
                self.cells.insert(cell(feet));
            }
            if has_arrived(feet, point) || self.host.ending.is_some() {
                return Some(has_arrived(feet, point));
            }
        }
        None
    }

    fn cover(&mut self, points: &[Vec3]) -> Option<Vec<bool>> {
        let layout =
            |it: &Self| Layout::key_of(&it.sweeps.analysis.survey, it.host.attempt.state());
        let (first_layout, mut missed) = (layout(self), 0);
        for _ in 0..PASSES {
            let left = points.iter().copied().filter(|it| !has_reached(&self.cells, cell(*it)));
            for stop in tour(self.abilities.feet(self.host.attempt.state()), left) {
                missed = if self.go_to(stop)? { 0 } else { missed + 1 };
                if missed >= MAX_MISSED_STOPS {
                    // The stops may be out of reach, or the player may be caught.
                    missed = self.go_to(points[0])?.then_some(0)?;
                }
            }
        }
        let is_free = missed == 0 || self.go_to(points[0])?;
        let reached = points.iter().map(|it| has_reached(&self.cells, cell(*it))).collect();
        (is_free && layout(self) == first_layout).then_some(reached)
    }
}

/// The places of an island, if it is no larger than the top of a prop.
fn prop_places(graph: &RouteGraph, first: PatchId) -> Option<BTreeSet<PatchId>> {
    let (mut seen, mut places, mut waiting) = (BTreeSet::new(), BTreeSet::new(), vec![first]);
    while let Some(id) = waiting.pop() {
        let patch = graph.surface.patches().get(id as usize).filter(|it| !it.is_dangerous)?;
        if seen.insert(id) {
            places.extend(Some(id).filter(|id| graph.is_a_place(*id)));
            waiting.extend(patch.neighbours.iter().map(|it| it.0));
        }
        if places.len() > MAX_PROP_PLACES {
            return None;
        }
    }
    Some(places)
}

impl<'a> TrialSweeps<'a> {
    /// `None` if the level has no vast ground.
    pub fn of(level: &'a TestLevel) -> Result<Option<Self>> {
        let Some(analysis) = level.analysis().filter(|it| it.initial_graph().is_vast()) else {
            return Ok(None);
        };
        let (graph, mut blocks) = (analysis.initial_graph(), BTreeMap::<_, Vec<_>>::new());
        for (id, patch) in
            (0..).zip(graph.surface.patches()).filter(|it| graph.is_a_vast_island(it.1.island))
        {
            blocks
                .entry((patch.island, block_of(cell(graph.point(patch.centre)))))
                .or_default()
                .push(id);
        }
        // Scripts note where the player starts on their first ticks.
        let mut attempt = Attempt::new(level, level.config.seed);
        attempt.step_to(2);
        let bot = policy::Component::load(&Kind::Policy.built_in("goal_seeker")?)?;
        Ok(Some(Self { level, analysis, bot, start: attempt.snapshot(), blocks }))
    }

    /// A block's places, the roomiest first, and then the tops of the props that can be jumped to.
    pub fn points(&self, block: BlockId) -> Vec<Vec3> {
        let (graph, plain) = (self.analysis.initial_graph(), Overlay::default());
        let own = self.blocks.get(&block).into_iter().flatten().copied();
        let leaps = own.clone().flat_map(|id| graph.connections(id, &plain));
        let landings = BTreeSet::from_iter(leaps.filter(|it| it.ends.is_some()).map(|it| it.to));
        let props = BTreeSet::from_iter(
            landings.into_iter().filter_map(|id| prop_places(graph, id)).flatten(),
        );
        let centre = |id: PatchId| graph.surface.patch(id).centre;
        let mut places = Vec::from_iter(own.filter(|id| graph.is_a_place(*id)).map(centre));
        places.sort_by(|a, b| graph.surface.clearance(*b).total_cmp(&graph.surface.clearance(*a)));
        places.into_iter().chain(props.into_iter().map(centre)).map(|it| graph.point(it)).collect()
    }

    fn play(&self, points: &[Vec3], area: Bounds) -> Swept {
        let abilities = self.analysis.abilities();
        let mut rehearsal = Rehearsal::new(self.level, abilities, &self.start);
        let is_placed = rehearsal.place(points[0]);
        let mut host = BotHost::new(rehearsal.attempt, self.level.config.seed);
        // Links come from a search of the whole level.
        host.guidance.guide = Default::default();
        let mut walk = Walk { sweeps: self, abilities, host, area, cells: FxHashSet::default() };
        let reached = is_placed.then(|| walk.cover(points)).flatten();
        Swept { ticks: walk.host.attempt.tick(), reached }
    }

    /// `points` are those of one block.
    pub fn sweep(&self, points: &[Vec3]) -> Option<Swept> {
        let area = grown(Bounds::of_points(points.iter().copied())?, Vec3::splat(MARGIN));
        let config = &self.level.config;
        let question = format!("{:?}", (points, config.seed, config.goal_radius));
        let surroundings = self.analysis.initial_graph().surroundings.as_ref()?;
        let seen = grown(area, Vec3::splat(PLANNING_MARGIN));
        Some(surroundings.remember(question, seen, || self.play(points, area)))
    }
}

/// Does one shard's part of the work on a level's vast ground, and leaves it in the level's memo.
/// Returns the number of its blocks.
pub fn sweep_shard(level: &TestLevel, shard: Shard, progress: &dyn Progress) -> Result<usize> {
    let Some(sweeps) = TrialSweeps::of(level)? else { return Ok(0) };
    let (all, own) = (Vec::from_iter(sweeps.blocks.keys()), shard.runs(sweeps.blocks.len() as u32));
    let done = AtomicU32::new(0);
    own.clone().into_par_iter().with_max_len(1).filter(|_| !progress.is_cancelled()).for_each(
        |at| {
            sweeps.sweep(&sweeps.points(*all[at as usize]));
            progress.progress(done.fetch_add(1, Relaxed) + 1, own.len() as u32);
        },
    );
    match progress.is_cancelled() {
        true => Err(Code::Cancelled.error("the shard was cancelled, and nothing was saved")),
        false => Ok(own.len()),
    }
}
