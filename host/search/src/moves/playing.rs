//! Has a perfect bot really play what the search has planned, and tells where it failed.

use std::sync::Arc;

use glam::{Vec3, Vec3Swizzles};
use playcrew_game::{Observation, TICKS_PER_SECOND};
use playcrew_playtest::{Attempt, BotHost, RunSnapshot};
use playcrew_project::digest::derived_seed;
use playcrew_routes::{Gait, Grips, Guide, Leg, Link, LinkId, Obstruction, RouteGraph};
use playcrew_sandbox::policy::Persona;
use playcrew_scene::Value;

use rustc_hash::FxHashSet;

use super::situation::cell;
use super::{Context, PRUNING_SHARE, TICKS_PER_PATCH};
use crate::history::InputHistory;

const PERFECT: Persona = Persona { reaction_time: 0.15, skill: 1.0, curiosity: 0.0, patience: 6.0 };
/// The deaths that end a play, and one in which the game has drawn random numbers.
const MAX_DEATHS: [usize; 2] = [3, 30];
/// A play that chance may have ended is tried with this many other streams of random numbers.
const OTHER_STREAMS: u32 = 8;
/// A play ends after this long with no new ground. It allows for a slow platform.
const MAX_IDLE_TICKS: u32 = 55 * TICKS_PER_SECOND;
/// The end of a leg has been passed within this many metres.
const PASSING_DISTANCE: f32 = 1.0;

/// A state that was got to by playing from the search's start.
pub struct Played<'a> {
    pub snapshot: RunSnapshot<'a>,
    pub history: Arc<InputHistory>,
    pub errands: Vec<LinkId>,
    pub is_finished: bool,
    pub grips: Grips,
}

#[derive(Debug)]
pub enum Failure {
    /// No sure route was offered.
    NoRoute,
    Obstructed(Obstruction),
    Missed(LinkId),
    /// The link no longer worked when the player got to it.
    TooLate(LinkId),
    /// The whole route was followed, and that did not finish the level.
    NoFinish,
    /// It works with other random numbers.
    BadLuck,
}

/// What a bot is asked to play: the guide's errands, from a state.
#[derive(Clone)]
pub struct Task<'t, 'a> {
    pub from: &'t Played<'a>,
    /// The graph that the bot plans in at first.
    pub graph: &'t Arc<RouteGraph>,
    pub guide: Guide,
    /// It goes on to the goal after the errands.
    pub finishes: bool,
    pub max_ticks: u32,
}

/// How far a route has been followed.
#[derive(Default)]
struct Progress {
    passed: usize,
    /// The metres that have been walked along the next leg.
    along: f32,
}

impl Progress {
    fn observe(&mut self, legs: &[Leg], feet: Vec3) {
        let is_passed = |it: &Leg| it.ends[1].distance(feet) < PASSING_DISTANCE;
        if let Some(at) = legs.iter().skip(self.passed).take(4).rposition(is_passed) {
            (self.passed, self.along) = (self.passed + at + 1, 0.0);
        }
        if let Some([from, to]) = legs.get(self.passed).map(|it| it.ends) {
            let along = (feet - from).dot((to - from).normalize_or_zero());
            if from.move_towards(to, along).distance(feet) < 2.0 * PASSING_DISTANCE {
                self.along = self.along.max(along);
            }
        }
    }

    fn failure(&self, legs: &[Leg]) -> Failure {
        match legs.get(self.passed) {
            None => Failure::NoFinish,
            Some(Leg { gait: Gait::Link(id), .. }) => Failure::Missed(*id),
            Some(Leg { gait: Gait::Walk, ends: [from, to], .. }) => {
                let ahead = (self.along + 0.5).min((*to - *from).xz().length());
                Failure::Obstructed(Obstruction::Ground(from.move_towards(*to, ahead)))
            }
            Some(leg) => Failure::Obstructed(Obstruction::Leap(leg.ends)),
        }
    }
}

impl<'a> Context<'a> {
    /// Plays from the search's start to the finish.
    pub fn play_through(
        &self,
        from: &Played<'a>,
        guide: Guide,
        max_ticks: u32,
    ) -> Result<Played<'a>, Failure> {
        self.play(Task {
            from,
            graph: self.analysis.initial_graph(),
            guide,
            finishes: true,
            max_ticks,
        })
    }

    pub fn play(&self, task: Task<'_, 'a>) -> Result<Played<'a>, Failure> {
        let works = |number| {
            self.play_once(task.clone(), Some(derived_seed(self.level.config.seed, number))).is_ok()
        };
        self.play_once(task.clone(), None).map_err(|(failure, may_be_chance)| {
            if may_be_chance && (1..=OTHER_STREAMS).any(works) { Failure::BadLuck } else { failure }
        })
    }

    /// `stream` replaces the game's random numbers. A failure comes with whether they may be its cause.
    fn play_once(
        &self,
        task: Task<'_, 'a>,
        stream: Option<u64>,
    ) -> Result<Played<'a>, (Failure, bool)> {
        let Task { from, graph, mut guide, finishes, max_ticks } = task;
        let (mut attempt, errands) =
            (Attempt::resume(self.level, &from.snapshot), guide.errands.clone());
        if let Some(seed) = stream {
            attempt.session.reseed(seed);
        }
        let first_random_state = attempt.state().random_state();
        let has_drawn = |state: &dyn Observation| state.random_state() != first_random_state;
        // An errand with nothing to do tells the bot that the level may still be changing.
        let pause = from.errands.last().map(|id| {
            let (feet, settling_ticks) =
                (self.abilities.feet(attempt.state()), guide.links[*id].settling_ticks);
            guide.links.push(Link { start: feet, end: feet, settling_ticks, ..Link::default() });
            guide.errands.insert(0, guide.links.len() - 1);
            guide.links.len() - 1
        });
        // The guide may be another level's.
        guide.grips.clear();
        let mut host = BotHost::new(attempt, self.level.config.seed);
        (host.guidance.guide, host.guidance.is_strict) = (Arc::new(guide), true);
        host.prefer_graph(graph.clone());
        host.attempt.release_all();
        let (first_tick, mut progress) = (host.attempt.tick(), Progress::default());
        let mut bot = self.bot.start().map_err(|_| (Failure::NoRoute, false))?;
        let mut is_playing = bot.begin(&mut host, PERFECT, &Value::map([])).is_ok();
        let (mut is_done, mut cells, mut last_new_cell) = (false, FxHashSet::default(), 0);
        let thing = errands.last().and_then(|id| host.guidance.guide.links[*id].touches);
        let thing = thing.filter(|id| host.attempt.state().scene().is_active(*id));
        while is_playing && !is_done {
            let tick = host.attempt.tick() - first_tick;
            is_playing =
                bot.decide(&mut host, tick).is_ok() && host.ending.is_none() && tick < max_ticks;
            let made = host.guidance.last_made.take();
            if host
                .guidance
                .first_plan
                .as_ref()
                .is_some_and(|it| it.links().any(|id| Some(id) == pause))
            {
                (host.guidance.first_plan, progress) = Default::default();
            }
            host.attempt.step();
            let (run, state) = (host.attempt.run(), host.attempt.state());
            let feet = self.abilities.feet(state);
            if let Some(plan) =
                host.guidance.first_plan.as_ref().filter(|_| self.abilities.is_grounded(state))
            {
                progress.observe(&plan.legs, feet);
            }
            is_playing &= run.deaths.len() < MAX_DEATHS[usize::from(has_drawn(state))]
                && !run.player_lost
                && !self.is_forbidden(feet);
            last_new_cell =
                if cells.insert(cell(feet)) || made.is_some() { tick } else { last_new_cell };
            is_playing &= tick < last_new_cell + MAX_IDLE_TICKS
                && TICKS_PER_PATCH * host.replanned_patches() < self.budget / PRUNING_SHARE;
            // The walk to an errand may already do what it is for.
            let is_used_up = thing.is_some_and(|id| !state.scene().is_active(id))
                && !host.is_performing()
                && self.abilities.is_grounded(state);
            is_done = run.completed
                || !finishes && (is_used_up || made.is_some() && made == errands.last().copied());
        }
        self.spend(
            u64::from(
                host.attempt.tick() - first_tick
                    + TICKS_PER_SECOND
                    + from.snapshot.game.replayed_ticks().to_resume,
            ) + host.rehearsed_ticks()
                + TICKS_PER_PATCH * host.replanned_patches(),
        );
        if !is_done {
            let legs = host.guidance.first_plan.as_ref().map(|it| &it.legs);
            let failure = match (
                legs.map_or(Failure::NoRoute, |it| progress.failure(it)),
                host.guidance.last_closed,
            ) {
                (Failure::Missed(_) | Failure::NoRoute, Some(id)) => Failure::TooLate(id),
                (failure, _) => failure,
            };
            return Err((failure, host.attempt.has_died() && has_drawn(host.attempt.state())));
        }
        Ok(Played {
            is_finished: host.attempt.run().completed,
            snapshot: host.attempt.snapshot(),
            history: from.history.extended(&mut host.attempt),
            errands: [from.errands.clone(), errands].concat(),
            grips: from.grips.clone().into_iter().chain(host.grips).collect(),
        })
    }
}
