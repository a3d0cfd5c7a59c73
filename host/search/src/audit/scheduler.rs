//! What an audit tries next, and from where.

use glam::Vec3;
use playcrew_sandbox::Random;
use playcrew_scene::EntityId;
use rustc_hash::FxHashMap;

use super::archive::{
    Archive, EpisodeResult, Footing, Node, Outcome, REQUIRED_GOAL_TRIES, Region, RegionStats,
};
use super::cells::cell;
use super::frontier::{Block, Frontier, FrontierItem, Target};
use super::sweeping::tour;
use super::task::Task;
use super::{Audit, JOBS_PER_ROUND};

/// A required checkpoint is not taken to be unavoidable before this many tries to go round it.
const REQUIRED_SKIP_TRIES: u32 = 6;
/// The penalty, in metres of walking, for starting in another layout.
const OTHER_LAYOUT_COST: f32 = 30.0;
/// The penalty for starting from a state that is not known to lead to the goal.
const POSSIBLE_TRAP_COST: f32 = 6.0;

pub struct Job {
    pub from: usize,
    pub task: Task,
    pub seed: u64,
    /// The frontier's item that this job is for, if any.
    item: Option<FrontierItem>,
}

pub struct Scheduler {
    random: Random,
    pub frontier: Frontier,
    /// The tries to go round each required checkpoint, by its bit.
    skip_tries: FxHashMap<usize, u32>,
    /// Targets that have had their tries. They are tried from other states when nothing is due.
    tried: Vec<Target>,
    /// How often the archive had merged its states at the last round.
    merges: u32,
}

impl Scheduler {
    pub fn new(seed: u64) -> Self {
        Self {
            random: Random::guest(seed),
            frontier: Frontier::new(seed),
            skip_tries: FxHashMap::default(),
            tried: Vec::new(),
            merges: 0,
        }
    }

    fn random_fraction(&mut self) -> f32 {
        (self.random.draw() >> 8) as f32 / (1 << 24) as f32
    }

    fn job(&mut self, from: usize, task: Task) -> Job {
        Job { from, task, seed: self.random.draw().into(), item: None }
    }

    /// The state with the lowest score, after a random amount from 0 to 1 is added to each.
    fn lowest_scoring(
        &mut self,
        archive: &Archive,
        score: impl Fn(usize, &Node) -> Option<f32>,
    ) -> Option<usize> {
        let kept = archive.nodes.iter().enumerate().filter(|(_, it)| it.snapshot.is_some());
        let scored =
            kept.filter_map(|(at, it)| Some((score(at, it)? + self.random_fraction(), at)));
        scored.min_by(|a, b| a.0.total_cmp(&b.0)).map(|it| it.1)
    }

    /// A state near the point. It is not always the nearest, which may be behind a wall. `extra`
    /// gives a region's penalty in metres, or `None` to rule it out.
    fn nearest_state(
        &mut self,
        archive: &Archive,
        point: Vec3,
        extra: impl Fn(&Region) -> Option<f32>,
    ) -> Option<usize> {
        self.lowest_scoring(archive, |_, it| {
            let extra =
                extra(&it.key.region).filter(|_| it.key.region.footing != Footing::DeathLoop)?;
            Some(
                (it.feet.distance(point)
                    + extra
                    + if it.leads_to_goal { 0.0 } else { POSSIBLE_TRAP_COST })
                    / 4.0,
            )
        })
    }

    fn job_for(&mut self, audit: &Audit, archive: &Archive, item: FrontierItem) -> Option<Job> {
        let (from, task) = match item.target {
            Target::Ground { point, layout } | Target::Edge { point, layout } => {
                let extra =
                    |it: &Region| Some(OTHER_LAYOUT_COST * f32::from(it.world.layout != layout));
                (self.nearest_state(archive, point, extra)?, Task::Visit(point))
            }
            Target::Block { index, layout } => {
                let Block { id, ref points, has_had_a_trial } = self.frontier.blocks[index];
                let points = points.iter().copied();
                let left = Vec::from_iter(points.filter(|it| !archive.has_reached(cell(*it))));
                let middle = Some(left.iter().sum::<Vec3>() / left.len() as f32)
                    .filter(|_| !left.is_empty())?;
                // A trial shows only that the block can be walked over. A run has to have got there.
                let is_there = |it: &Node| {
                    let Region { footing, world, .. } = it.key.region;
                    (footing, it.key.cell) == (Footing::Island(id.0), id.1)
                        && world.layout == audit.analysis.initial_graph().layout.key
                };
                if let (false, Some(from)) =
                    (has_had_a_trial, archive.nodes.iter().position(is_there))
                {
                    return Some(Job { item: Some(item), ..self.job(from, Task::TrialSweep(id)) });
                }
                let extra = |it: &Region| {
                    audit
                        .is_vast(it.footing)
                        .then(|| OTHER_LAYOUT_COST * f32::from(it.world.layout != layout))
                };
                let from = self.nearest_state(archive, middle, extra)?;
                (from, Task::Sweep(tour(archive.nodes[from].feet, left.into_iter())))
            }
            Target::Drop { point, world, .. } => {
                let extra = |it: &Region| (it.world == world).then_some(0.0);
                (self.nearest_state(archive, point, extra)?, Task::Visit(point))
            }
            Target::Entity { id, world } => {
                let point = audit.level.rules.initial().bounds(id).centre();
                let extra = |it: &Region| (it.world == world).then_some(0.0);
                (self.nearest_state(archive, point, extra)?, Task::Use(id))
            }
            Target::Death { checkpoint } => {
                let is_after = |it: &Node| it.key.region.checkpoint == checkpoint;
                let from = self.lowest_scoring(archive, |_, it| is_after(it).then_some(0.0))?;
                let (feet, mut dangers) = (archive.nodes[from].feet, self.frontier.dangers.clone());
                dangers.sort_by(|a, b| a.distance(feet).total_cmp(&b.distance(feet)));
                (from, Task::Visit(*dangers.first()?))
            }
        };
        Some(Job { item: Some(item), ..self.job(from, task) })
    }

    fn frontier_job(&mut self, audit: &Audit, archive: &Archive) -> Option<Job> {
        while let Some(item) = self.frontier.pop() {
            if !item.target.is_done(archive)
                && let Some(job) = self.job_for(audit, archive, item)
            {
                return Some(job);
            }
        }
        None
    }

    /// A job from a state that is not known to lead to the goal. `taken` are this round's jobs so
    /// far.
    fn undecided_job(
        &mut self,
        archive: &Archive,
        stats: &FxHashMap<Region, RegionStats>,
        taken: &[Job],
    ) -> Option<Job> {
        let from = self.lowest_scoring(archive, |at, it| {
            let is_free = taken.iter().all(|it| it.from != at);
            // Prefer states that have had tries already, and those with no successors: if one of
            // those reaches the goal, so do all the states before it.
            let score = 1.5 * f32::from(!it.next.is_empty())
                - 3.0 * it.goal_tries.min(REQUIRED_GOAL_TRIES) as f32;
            (is_free && archive.is_undecided(it, stats[&it.key.region])).then_some(score)
        })?;
        let (node, region) = (&archive.nodes[from], stats[&archive.nodes[from].key.region]);
        let is_a_loop = node.key.region.footing == Footing::DeathLoop;
        let plays_at_random = match archive.winning_inputs().is_some() || is_a_loop {
            true => {
                node.goal_tries >= REQUIRED_GOAL_TRIES
                    || node.random_plays < node.goal_tries.min(node.required_random_plays())
            }
            false => region.goal_tries >= REQUIRED_GOAL_TRIES,
        };
        // Steering a fall takes one heading, held for a while.
        let random_play =
            Task::RandomPlay { reaction_time: if is_a_loop { 0.8 } else { 0.3 }, seconds: 20 };
        Some(self.job(from, if plays_at_random { random_play } else { Task::Finish }))
    }

    /// The required checkpoints that no run has avoided, and that have had under `max_tries` tries.
    fn open_skips(&self, audit: &Audit, archive: &Archive, max_tries: u32) -> Vec<usize> {
        let is_open = |(bit, id): &(usize, EntityId)| {
            archive.winning_inputs().is_some()
                && !archive.seen.outcomes.contains_key(&Outcome::Skip(*id))
                && self.skip_tries.get(bit).is_none_or(|tries| *tries < max_tries)
        };
        audit.watched_checkpoints().filter(is_open).map(|it| it.0).collect()
    }

    pub fn pending_skips(&self, audit: &Audit, archive: &Archive) -> usize {
        self.open_skips(audit, archive, REQUIRED_SKIP_TRIES).len()
    }

    fn skip_job(&mut self, audit: &Audit, archive: &Archive, max_tries: u32) -> Option<Job> {
        let open = self.open_skips(audit, archive, max_tries);
        let bit = *open.get((self.random_fraction() * open.len() as f32) as usize)?;
        let (rules, goal_weight) = (&audit.level.rules, self.random_fraction().powi(2));
        let goal =
            rules.goals.first().map_or(Vec3::ZERO, |it| rules.initial().bounds(*it).centre());
        let from = self.lowest_scoring(archive, |_, it| {
            (it.key.region.checkpoints_touched >> bit & 1 == 0)
                .then(|| goal_weight * it.feet.distance(goal))
        });
        *self.skip_tries.entry(bit).or_default() += 1;
        from.map(|from| self.job(from, Task::Skip(bit)))
    }

    fn random_play_job(&mut self, archive: &Archive) -> Option<Job> {
        let from = self.lowest_scoring(archive, |_, it| Some(it.random_plays as f32))?;
        let reaction_time = 0.1 + 0.8 * self.random_fraction();
        Some(self.job(from, Task::RandomPlay { reaction_time, seconds: 6 }))
    }

    /// A bot may be written to play from the start, so it does that for half of its turns.
    fn own_bot_job(&mut self, archive: &Archive) -> Option<Job> {
        let spread = if self.random_fraction() < 0.5 { 1.0 } else { 0.0 };
        let from = self.lowest_scoring(archive, |at, _| Some(spread * at as f32))?;
        Some(self.job(from, Task::OwnBot))
    }

    /// Repeats an earlier kind of job, from another state and with another seed.
    fn retry_job(&mut self, audit: &Audit, archive: &Archive) -> Option<Job> {
        match self.random.draw() % 16 {
            0 => {
                let from = self.lowest_scoring(archive, |_, _| Some(0.0))?;
                Some(self.job(from, Task::PlayThrough))
            }
            1..4 => self.skip_job(audit, archive, u32::MAX),
            4..10 => {
                let at = (self.random_fraction() * self.tried.len() as f32) as usize;
                let job = self.job_for(
                    audit,
                    archive,
                    FrontierItem { target: *self.tried.get(at)?, tries: 0 },
                )?;
                Some(Job { item: None, ..job })
            }
            _ => None,
        }
    }

    /// The next jobs to play. There are none when nothing is due and `may_explore` is false.
    pub fn next_round(&mut self, audit: &Audit, archive: &Archive, may_explore: bool) -> Vec<Job> {
        self.update(audit, archive);
        let (stats, mut jobs) = (archive.region_stats(), Vec::new());
        let can_be_finished = audit.can_be_finished(archive);
        for turn in 0..JOBS_PER_ROUND {
            let undecided_job = |it: &mut Self| {
                if can_be_finished { it.undecided_job(archive, &stats, &jobs) } else { None }
            };
            // Some turns are reserved for one kind of job, so that no kind starves.
            let reserved = match turn {
                0..3 => undecided_job(self),
                3 => self.skip_job(audit, archive, REQUIRED_SKIP_TRIES),
                6 if may_explore && audit.own_bot.is_some() => self.own_bot_job(archive),
                7 if may_explore => self.random_play_job(archive),
                _ => None,
            };
            let due = reserved
                .or_else(|| self.frontier_job(audit, archive))
                .or_else(|| undecided_job(self))
                .or_else(|| self.skip_job(audit, archive, REQUIRED_SKIP_TRIES));
            let exploration = || {
                if !may_explore {
                    return None;
                }
                self.retry_job(audit, archive).or_else(|| self.random_play_job(archive))
            };
            jobs.extend(due.or_else(exploration));
        }
        jobs
    }

    /// Brings the frontier up to date with the archive.
    pub fn update(&mut self, audit: &Audit, archive: &Archive) {
        if std::mem::replace(&mut self.merges, archive.merges) != archive.merges {
            self.frontier.rescan();
        }
        self.frontier.extend(audit, archive);
    }

    /// Counts a job's try, and queues its target again if it has tries left.
    pub fn record_result(&mut self, job: &Job, result: &EpisodeResult) {
        if let (Task::Skip(bit), true) = (&job.task, result.is_truncated) {
            self.skip_tries.entry(*bit).and_modify(|tries| *tries -= 1);
        }
        // A death may put the level back as it was, which says nothing of how long a layout lasts.
        if result.deaths.is_empty() {
            let layouts = result.visits.iter().map(|it| it.key.region.world.layout);
            self.frontier.record_layouts(&Vec::from_iter(layouts));
        }
        let Some(FrontierItem { target, tries }) = job.item else { return };
        if let (Target::Block { index, .. }, Task::TrialSweep(_)) = (target, &job.task) {
            let block = &mut self.frontier.blocks[index];
            block.points.retain(|it| !result.swept.contains(&cell(*it)));
            block.has_had_a_trial = !result.is_truncated;
            let is_done = block.points.is_empty();
            return self
                .frontier
                .waiting
                .extend((!is_done).then_some(FrontierItem { target, tries }));
        }
        let tries = tries + u32::from(!result.is_truncated);
        // An edge is tried again only if the player did not get over it.
        let has_fallen = matches!(target, Target::Edge { .. }) && !result.deaths.is_empty();
        if tries < target.required_tries() && !has_fallen {
            self.frontier.waiting.push_back(FrontierItem { target, tries });
        } else if let Target::Ground { point, layout } = target {
            // No player stands on ground that lies behind the finish, under a fall that kills, where
            // a script throws it off, or past a door that shuts too soon.
            let is_too_deep = result.deaths.iter().any(|it| point.y < it.1.y - 1.0);
            let has_finished = result.outcomes.iter().any(|it| it.0 == Outcome::Finished);
            if is_too_deep || has_finished || result.has_arrived || self.frontier.is_passing(layout)
            {
                self.frontier.ground.remove(&cell(point));
            }
        } else {
            self.tried.push(target);
        }
    }
}
