//! What an audit tries next, and from where.

use glam::Vec3;
use playcrew_sandbox::Random;
use playcrew_scene::EntityId;
use rustc_hash::FxHashMap;

use super::agenda::{Agenda, Item, Sight};
use super::archive::{Archive, DUE_SEEKS, Footing, Node, Outcome, Region, Story, Tally, cell};
use super::task::Task;
use super::{Audit, ROUND};

/// A required checkpoint is not taken to be unavoidable before this many tries to go round it.
const DUE_SKIPS: u32 = 6;
/// In metres of walking: what it costs to start in another layout, or in what may be a trap.
const OTHER_LAYOUT: f32 = 30.0;
const UNFINISHED: f32 = 6.0;

pub struct Job {
    pub from: usize,
    pub task: Task,
    pub seed: u64,
    /// Of the agenda.
    item: Option<Item>,
}

pub struct Picker {
    random: Random,
    pub agenda: Agenda,
    /// The tries to go round each required checkpoint, by its bit.
    skips: FxHashMap<usize, u32>,
    /// What is worth another try from elsewhere, when nothing is due.
    tried: Vec<Sight>,
    /// How often the archive had merged its states at the last round.
    merges: u32,
}

impl Picker {
    pub fn new(seed: u64) -> Self {
        Self {
            random: Random::guest(seed),
            agenda: Agenda::new(seed),
            skips: FxHashMap::default(),
            tried: Vec::new(),
            merges: 0,
        }
    }

    fn unit(&mut self) -> f32 {
        (self.random.draw() >> 8) as f32 / (1 << 24) as f32
    }

    fn job(&mut self, from: usize, task: Task) -> Job {
        Job { from, task, seed: self.random.draw().into(), item: None }
    }

    /// The state with the least score, give or take a little.
    fn least(
        &mut self,
        archive: &Archive,
        score: impl Fn(usize, &Node) -> Option<f32>,
    ) -> Option<usize> {
        let kept = archive.nodes.iter().enumerate().filter(|(_, it)| it.snapshot.is_some());
        let scored = kept.filter_map(|(at, it)| Some((score(at, it)? + self.unit(), at)));
        scored.min_by(|a, b| a.0.total_cmp(&b.0)).map(|it| it.1)
    }

    /// Not always the very nearest, which may be behind a wall. `extra` is in metres.
    fn nearest(
        &mut self,
        archive: &Archive,
        point: Vec3,
        extra: impl Fn(&Region) -> Option<f32>,
    ) -> Option<usize> {
        self.least(archive, |_, it| {
            let extra =
                extra(&it.key.region).filter(|_| it.key.region.footing != Footing::DeathLoop)?;
            Some(
                (it.feet.distance(point) + extra + if it.finishes { 0.0 } else { UNFINISHED })
                    / 4.0,
            )
        })
    }

    fn go_to(&mut self, audit: &Audit, archive: &Archive, item: Item) -> Option<Job> {
        let (from, task) = match item.sight {
            Sight::Ground { point, layout } | Sight::Edge { point, layout } => {
                let extra =
                    |it: &Region| Some(OTHER_LAYOUT * f32::from(it.situation.layout != layout));
                (self.nearest(archive, point, extra)?, Task::Visit(point))
            }
            Sight::Drop { point, situation, .. } => {
                let extra = |it: &Region| (it.situation == situation).then_some(0.0);
                (self.nearest(archive, point, extra)?, Task::Visit(point))
            }
            Sight::Thing { id, situation } => {
                let point = audit.level.rules.initial().bounds(id).centre();
                let extra = |it: &Region| (it.situation == situation).then_some(0.0);
                (self.nearest(archive, point, extra)?, Task::Use(id))
            }
            Sight::Death { checkpoint } => {
                let is_after = |it: &Node| it.key.region.checkpoint == checkpoint;
                let from = self.least(archive, |_, it| is_after(it).then_some(0.0))?;
                let (feet, mut dangers) = (archive.nodes[from].feet, self.agenda.dangers.clone());
                dangers.sort_by(|a, b| a.distance(feet).total_cmp(&b.distance(feet)));
                (from, Task::Visit(*dangers.first()?))
            }
        };
        Some(Job { item: Some(item), ..self.job(from, task) })
    }

    fn visit(&mut self, audit: &Audit, archive: &Archive) -> Option<Job> {
        while let Some(item) = self.agenda.waiting.pop_front() {
            if !item.sight.is_done(archive)
                && let Some(job) = self.go_to(audit, archive, item)
            {
                return Some(job);
            }
        }
        None
    }

    /// A try from a state that is not known to lead to the goal. `taken` are this round's.
    fn decide(
        &mut self,
        archive: &Archive,
        tally: &FxHashMap<Region, Tally>,
        taken: &[Job],
    ) -> Option<Job> {
        let from = self.least(archive, |at, it| {
            let is_free = taken.iter().all(|it| it.from != at);
            // What is begun is gone on with, and the end of a trail answers for all of it.
            let score = 1.5 * f32::from(!it.next.is_empty()) - 3.0 * it.seeks.min(DUE_SEEKS) as f32;
            (is_free && archive.is_undecided(it, tally[&it.key.region])).then_some(score)
        })?;
        let (node, region) = (&archive.nodes[from], tally[&archive.nodes[from].key.region]);
        let is_a_loop = node.key.region.footing == Footing::DeathLoop;
        let flails = match archive.way_to_finish().is_some() || is_a_loop {
            true => node.seeks >= DUE_SEEKS || node.flails < node.seeks.min(node.due_flails()),
            false => region.seeks >= DUE_SEEKS,
        };
        // Steering a fall takes one heading, held for a while.
        let flail = Task::Flail { reaction_time: if is_a_loop { 0.8 } else { 0.3 }, seconds: 20 };
        Some(self.job(from, if flails { flail } else { Task::Finish }))
    }

    /// The required checkpoints that no run has gone round, and that have had under `most` tries.
    fn open_skips(&self, audit: &Audit, archive: &Archive, most: u32) -> Vec<usize> {
        let is_open = |(bit, id): &(usize, EntityId)| {
            archive.way_to_finish().is_some()
                && !archive.seen.outcomes.contains_key(&Outcome::Skip(*id))
                && self.skips.get(bit).is_none_or(|tries| *tries < most)
        };
        audit.watched_checkpoints().filter(is_open).map(|it| it.0).collect()
    }

    pub fn due_skips(&self, audit: &Audit, archive: &Archive) -> usize {
        self.open_skips(audit, archive, DUE_SKIPS).len()
    }

    fn skip(&mut self, audit: &Audit, archive: &Archive, most: u32) -> Option<Job> {
        let open = self.open_skips(audit, archive, most);
        let bit = *open.get((self.unit() * open.len() as f32) as usize)?;
        let (rules, pull) = (&audit.level.rules, self.unit().powi(2));
        let goal =
            rules.goals.first().map_or(Vec3::ZERO, |it| rules.initial().bounds(*it).centre());
        let from = self.least(archive, |_, it| {
            (it.key.region.touched >> bit & 1 == 0).then(|| pull * it.feet.distance(goal))
        });
        *self.skips.entry(bit).or_default() += 1;
        from.map(|from| self.job(from, Task::Skip(bit)))
    }

    fn flail(&mut self, archive: &Archive) -> Option<Job> {
        let from = self.least(archive, |_, it| Some(it.flails as f32))?;
        let reaction_time = 0.1 + 0.8 * self.unit();
        Some(self.job(from, Task::Flail { reaction_time, seconds: 6 }))
    }

    /// More of what has been tried, from other states and with other luck.
    fn retry(&mut self, audit: &Audit, archive: &Archive) -> Option<Job> {
        match self.random.draw() % 16 {
            0 => {
                let from = self.least(archive, |_, _| Some(0.0))?;
                Some(self.job(from, Task::PlayThrough))
            }
            1..4 => self.skip(audit, archive, u32::MAX),
            4..10 => {
                let at = (self.unit() * self.tried.len() as f32) as usize;
                let job =
                    self.go_to(audit, archive, Item { sight: *self.tried.get(at)?, tries: 0 })?;
                Some(Job { item: None, ..job })
            }
            _ => None,
        }
    }

    /// Empty when nothing is due, and it may not explore.
    pub fn round(&mut self, audit: &Audit, archive: &Archive, may_explore: bool) -> Vec<Job> {
        self.update(audit, archive);
        let (tally, mut jobs) = (archive.tally(), Vec::new());
        let has_an_end = audit.has_an_end(archive);
        for turn in 0..ROUND {
            let decide = |it: &mut Self| has_an_end.then(|| it.decide(archive, &tally, &jobs))?;
            let own = match turn {
                0..3 => decide(self),
                3 => self.skip(audit, archive, DUE_SKIPS),
                7 if may_explore => self.flail(archive),
                _ => None,
            };
            let due = own
                .or_else(|| self.visit(audit, archive))
                .or_else(|| decide(self))
                .or_else(|| self.skip(audit, archive, DUE_SKIPS));
            let spare = || {
                may_explore.then(|| self.retry(audit, archive).or_else(|| self.flail(archive)))?
            };
            jobs.extend(due.or_else(spare));
        }
        jobs
    }

    /// Brings the agenda up to date with the archive.
    pub fn update(&mut self, audit: &Audit, archive: &Archive) {
        if std::mem::replace(&mut self.merges, archive.merges) != archive.merges {
            self.agenda.look_again();
        }
        self.agenda.extend(audit, archive);
    }

    /// Puts back what a job has left undone.
    pub fn note(&mut self, job: &Job, story: &Story) {
        if let (Task::Skip(bit), true) = (&job.task, story.is_cut) {
            self.skips.entry(*bit).and_modify(|tries| *tries -= 1);
        }
        let Some(Item { sight, tries }) = job.item else { return };
        let tries = tries + u32::from(!story.is_cut);
        if tries < sight.due_tries() {
            self.agenda.waiting.push_back(Item { sight, tries });
        } else if let Sight::Ground { point, .. } = sight {
            // No player gets to ground that lies behind the finish, or under a fall that kills.
            let is_too_deep = story.deaths.iter().any(|it| point.y < it.1.y - 1.0);
            if is_too_deep || story.outcomes.iter().any(|it| it.0 == Outcome::Finished) {
                self.agenda.ground.remove(&cell(point));
            }
        } else {
            self.tried.push(sight);
        }
    }
}
