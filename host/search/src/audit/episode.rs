//! One stretch of play from an archived state, and what is recorded of it.

use std::sync::Arc;

use glam::Vec3;
use playcrew_game::TICKS_PER_SECOND;
use playcrew_playtest::{Attempt, BotHost};
use playcrew_project::digest;
use playcrew_results::Place;
use playcrew_routes::Layout;
use playcrew_sandbox::Fault;
use playcrew_sandbox::policy;
use playcrew_scene::{Bounds, Value};

use super::Audit;
use super::archive::{
    Archive, EpisodeResult, Footing, Key, Node, Outcome, REQUIRED_GOAL_TRIES, Region, Visit,
    WorldKey,
};
use super::cells::{Cell, cell};
use super::scheduler::Job;
use super::sweeping::{BlockId, MAX_MISSED_STOPS, block_of};
use super::task::{Task, expert, has_arrived};
use super::trial_sweep::Swept;
use crate::features::{FeatureValue, Features};
use crate::history::InputHistory;

const TICKS_PER_SAMPLE: u32 = 10;
/// After the bot is done, a fall or a death gets this many seconds to play out.
const SETTLE_SECONDS: u32 = 15;
/// A player that has lived this many ticks since it respawned has had a chance to move.
const RESPAWN_GRACE_TICKS: u32 = 12;
/// This many respawns in a row, with no chance to move on the ground, may be a death loop.
const DEATH_LOOP_RESPAWNS: u32 = 2;
/// A try for the goal ends at this many deaths.
const MAX_DEATHS: usize = 5;
const MIN_SECONDS_TO_FINISH: f64 = 240.0;
const OWN_BOT_SECONDS: u32 = 60;
const MAX_ERRORS: usize = 20;

struct Episode<'a, 'b> {
    audit: &'b Audit<'a>,
    archive: Option<&'b Archive<'a>>,
    result: EpisodeResult<'a>,
    history: Arc<InputHistory>,
    checkpoints_touched: u64,
    /// How often the player has respawned since it last stood.
    respawns: u32,
    /// Where the player last stood or respawned.
    ground: Vec3,
    /// Where the player fell below the height of `ground`.
    fall_point: Option<Vec3>,
    /// The cell of the last state that was read.
    last_cell: Option<Cell>,
    /// In a sweep, the region that it is in. It adds no states there, since their input would be long.
    swept: Option<Region>,
    /// How many of a sweep's stops in a row have been missed.
    missed_stops: u32,
}

impl<'a, 'b> Episode<'a, 'b> {
    /// Moves the attempt's new input into the history, and returns the history so far.
    fn extend_history(&mut self, attempt: &mut Attempt) -> Arc<InputHistory> {
        self.history = self.history.extended(attempt);
        self.history.clone()
    }

    fn key(&self, attempt: &mut Attempt, feet: Vec3) -> (Key, Vec<FeatureValue>) {
        let (analysis, blank) = (self.audit.analysis, Features::default());
        let features = self.archive.map_or(&blank, |it| &it.features);
        let feature_values = self.audit.feature_reader.read(&mut *attempt.session, features);
        let region = Region {
            world: WorldKey {
                layout: Layout::key_of(&analysis.survey, attempt.state()),
                goals: digest::extend(
                    1,
                    attempt.recorder.goals.pending().flat_map(u32::to_le_bytes),
                ),
                features: features.key(&feature_values),
            },
            footing: if self.respawns >= DEATH_LOOP_RESPAWNS {
                Footing::DeathLoop
            } else {
                self.audit.footing(feet)
            },
            checkpoints_touched: self.checkpoints_touched,
            checkpoint: attempt.recorder.deaths.checkpoint.map(|it| it.entity),
        };
        let is_vast = self.audit.is_vast(region.footing);
        (
            Key { cell: if is_vast { block_of(cell(feet)) } else { cell(feet) }, region },
            feature_values,
        )
    }

    /// Records the current state, and returns its node if the archive has one.
    fn record_state(&mut self, attempt: &mut Attempt<'a>) -> Option<&'b Node<'a>> {
        let feet = self.audit.abilities.feet(attempt.state());
        let (key, feature_values) = self.key(attempt, feet);
        let known = self.archive.and_then(|it| it.get(&key));
        self.last_cell = Some(cell(feet));
        let is_passed_over = known.is_none() && self.swept == Some(key.region);
        if !is_passed_over && self.result.visits.last().is_none_or(|it| it.key != key) {
            let is_new = known.is_none() && self.result.visits.iter().all(|it| it.key != key);
            let new = is_new.then(|| (attempt.snapshot(), self.extend_history(attempt)));
            self.result.visits.push(Visit { key, feet, feature_values, new });
        }
        known
    }

    /// Reading a state is expensive, so it is done once for each cell on the way.
    fn should_record_state(&self, attempt: &Attempt) -> bool {
        let feet = self.audit.abilities.feet(attempt.state());
        attempt.tick().is_multiple_of(TICKS_PER_SAMPLE) && self.last_cell != Some(cell(feet))
    }

    fn record_outcome(&mut self, outcome: Outcome, place: Vec3, attempt: &mut Attempt) {
        let history = self.extend_history(attempt);
        self.result.outcomes.push((outcome, place, history));
    }

    fn record_checkpoints(&mut self, attempt: &Attempt, feet: Vec3) {
        let (state, body) = (attempt.state(), &self.audit.abilities.body);
        for (bit, id) in self.audit.watched_checkpoints() {
            let is_at_it = if state.colliders().solid(id).is_some() {
                state.volumes(id).iter().any(|it| {
                    it.touches(feet - Vec3::Y * 0.1, body.radius + 0.05, body.height + 0.2)
                })
            } else {
                let (bounds, axis) =
                    (state.bounds(id), Bounds { min: feet, max: feet + Vec3::Y * body.height });
                bounds.distance(axis.nearest(bounds.centre())) <= 1.5
            };
            self.checkpoints_touched |= u64::from(!state.scene().is_active(id) || is_at_it) << bit;
        }
    }

    fn record_leak(&mut self, attempt: &mut Attempt, feet: Vec3) {
        let (tick, deaths) = (attempt.tick(), &attempt.recorder.deaths);
        let has_respawned = deaths.respawn_tick == Some(tick);
        // A fall straight from where the player comes back is no hole in the level.
        if deaths.left_world_tick == Some(tick) && self.respawns == 0 {
            let place = self.fall_point.unwrap_or(self.ground);
            let [x, z] = Place::of(place).cell;
            self.record_outcome(
                Outcome::Leak([x, z, (place.y / 3.0).round() as i32]),
                place,
                attempt,
            );
        }
        if has_respawned || self.audit.abilities.is_grounded(attempt.state()) {
            (self.ground, self.fall_point) = (feet, None);
        }
        self.fall_point = self
            .fall_point
            .or((feet.y < self.ground.y - 0.5).then_some(feet.with_y(self.ground.y)));
        self.respawns += u32::from(has_respawned);
    }

    /// Plays one tick, and returns whether the run is over.
    fn step(&mut self, attempt: &mut Attempt<'a>) -> bool {
        let (deaths, mut errors) = (attempt.run().deaths.len(), attempt.run().errors.len());
        let checkpoint = attempt.recorder.deaths.checkpoint.map(|it| it.entity);
        let before = self.audit.abilities.feet(attempt.state());
        attempt.step();
        self.result.ticks += 1;
        let feet = self.audit.abilities.feet(attempt.state());
        if attempt.run().deaths.len() > deaths {
            self.result.deaths.push((checkpoint, before));
        }
        self.record_checkpoints(attempt, feet);
        self.record_leak(attempt, feet);
        self.result
            .taken
            .extend(self.audit.level.pickups_touched(attempt.state(), &self.audit.pickups));
        if self.is_at_rest(attempt) {
            self.respawns = 0;
            if self.audit.vast_ground.places > 0 && self.result.cells.last() != Some(&cell(feet)) {
                self.result.cells.push(cell(feet));
            }
        }
        // Messages may contain numbers, so there can be any number of different ones.
        while let Some(error) = attempt.run().errors.get(errors).cloned() {
            errors += 1;
            if self.archive.is_none_or(|it| it.errors().count() < MAX_ERRORS) {
                self.record_outcome(Outcome::ScriptError(error), feet, attempt);
            }
        }
        if attempt.run().completed {
            let skipped = self
                .audit
                .watched_checkpoints()
                .filter(|it| self.checkpoints_touched >> it.0 & 1 == 0);
            let skipped = Vec::from_iter(skipped.map(|it| Outcome::Skip(it.1)));
            for outcome in skipped.into_iter().chain([Outcome::Finished]) {
                self.record_outcome(outcome, feet, attempt);
            }
        }
        attempt.run().completed || attempt.run().player_lost
    }

    fn is_alive(&self, attempt: &Attempt) -> bool {
        let (tick, deaths) = (attempt.tick(), &attempt.recorder.deaths);
        !deaths.is_dead(tick, attempt.position())
            && deaths.respawn_tick.is_none_or(|it| tick - it >= RESPAWN_GRACE_TICKS)
    }

    fn is_at_rest(&self, attempt: &Attempt) -> bool {
        self.is_alive(attempt) && self.audit.abilities.is_grounded(attempt.state())
    }

    fn has_looped(&self, attempt: &Attempt) -> bool {
        self.respawns >= DEATH_LOOP_RESPAWNS
            && attempt.recorder.deaths.respawn_tick == Some(attempt.tick())
    }

    /// Whether the task has shown all that it can, now that it has come to a known state.
    fn can_stop_at(&self, task: &Task, known: &Node) -> bool {
        match task {
            Task::Finish => {
                let is_hopeless = self.archive.is_some_and(|it| it.winning_inputs().is_none())
                    && known.passes >= REQUIRED_GOAL_TRIES;
                known.leads_to_goal || is_hopeless
            }
            _ => false,
        }
    }

    fn has_failed(&self, task: &Task) -> bool {
        let deaths = self.result.deaths.len();
        match task {
            Task::Skip(bit) => self.checkpoints_touched >> bit & 1 == 1 || deaths >= MAX_DEATHS,
            Task::Finish | Task::PlayThrough => deaths >= MAX_DEATHS,
            Task::Visit(_) | Task::Use(_) => deaths > 0,
            Task::Sweep(_) => deaths > 0 || self.missed_stops >= MAX_MISSED_STOPS,
            Task::OwnBot | Task::RandomPlay { .. } | Task::TrialSweep(_) => false,
        }
    }

    fn end(mut self, attempt: &mut Attempt) -> EpisodeResult<'a> {
        self.extend_history(attempt);
        self.result.goals.extend(attempt.recorder.goals.reached());
        let is_gone = |id: &&_| !attempt.state().scene().is_active(**id);
        self.result.taken.extend(self.audit.pickups.iter().filter(is_gone));
        self.result
    }
}

impl<'a> Audit<'a> {
    pub fn footing(&self, feet: Vec3) -> Footing {
        let graph = self.analysis.initial_graph();
        let patch = graph.spot_at(feet).map(|it| graph.surface.patch(graph.surface.patch_of(it)));
        patch.map_or(Footing::Other, |it| {
            Footing::Island(self.vast_ground.island_of(it.island).unwrap_or(it.island))
        })
    }

    pub fn is_vast(&self, footing: Footing) -> bool {
        matches!(footing, Footing::Island(it) if self.vast_ground.island_of(it).is_some())
    }

    fn episode<'b>(&'b self, start: Option<(&'b Archive<'a>, &Node)>) -> Episode<'a, 'b> {
        let node = start.map(|it| it.1);
        let is_a_loop = node.is_some_and(|it| it.key.region.footing == Footing::DeathLoop);
        Episode {
            audit: self,
            archive: start.map(|it| it.0),
            result: EpisodeResult::default(),
            history: node.map(|it| it.history.clone()).unwrap_or_default(),
            checkpoints_touched: node.map_or(0, |it| it.key.region.checkpoints_touched),
            respawns: if is_a_loop { DEATH_LOOP_RESPAWNS } else { 0 },
            ground: node.map_or(self.analysis.survey.start, |it| it.feet),
            fall_point: None,
            last_cell: None,
            swept: None,
            missed_stops: 0,
        }
    }

    /// Plays from the start with no input until the player has landed, which gives the first state.
    pub fn first_episode(&self) -> EpisodeResult<'a> {
        let mut episode = self.episode(None);
        let mut attempt = Attempt::new(self.level, self.level.config.seed);
        for tick in 0..SETTLE_SECONDS * TICKS_PER_SECOND {
            if episode.step(&mut attempt) {
                return episode.end(&mut attempt);
            }
            if tick > 0 && episode.is_at_rest(&attempt) || episode.has_looped(&attempt) {
                break;
            }
        }
        episode.record_state(&mut attempt);
        episode.end(&mut attempt)
    }

    /// Plays a run that is known already, from the start.
    pub fn replayed_episode(&self, archive: &Archive<'a>, run: &InputHistory) -> EpisodeResult<'a> {
        let (mut episode, mut attempt) =
            (Episode { archive: Some(archive), ..self.episode(None) }, self.replaying(run));
        while attempt.tick() < run.ticks && !episode.step(&mut attempt) {
            let is_first = episode.result.visits.is_empty() && attempt.tick() > 1;
            if episode.is_at_rest(&attempt) && (is_first || episode.should_record_state(&attempt)) {
                episode.record_state(&mut attempt);
            }
        }
        episode.end(&mut attempt)
    }

    /// The bot that does a task, its seconds, its reaction time and its options. `stop` is where it
    /// is sent now.
    fn bot_for(&self, task: &Task, stop: Option<Vec3>) -> (&policy::Component, u32, f32, Value) {
        match *task {
            Task::RandomPlay { reaction_time, seconds } => {
                (&self.random_policy, seconds, reaction_time, Value::map([]))
            }
            Task::OwnBot if let Some((bot, options)) = &self.own_bot => {
                (bot, OWN_BOT_SECONDS, 0.25, options.clone())
            }
            _ => {
                let seconds = self.level.time_for_route().max(MIN_SECONDS_TO_FINISH) as u32;
                (&self.goal_seeker, seconds, 0.25, task.options(self.level, &self.required, stop))
            }
        }
    }

    fn trial_sweep(&self, block: BlockId, max_ticks: u32) -> Option<EpisodeResult<'a>> {
        let points = self.trial_sweeps.as_ref()?.points(block);
        let Swept { ticks, reached } = self.trial_sweeps.as_ref()?.sweep(&points)?;
        let (ticks, is_truncated) = (ticks.min(max_ticks), ticks > max_ticks);
        let outcomes =
            points.into_iter().zip(reached.filter(|_| !is_truncated).unwrap_or_default());
        // What looks like a prop may be a pit, which takes a real run.
        let outcomes = Vec::from_iter(outcomes.filter(|it| self.is_vast(self.footing(it.0))));
        let swept = outcomes.iter().map(|it| cell(it.0)).collect();
        let cells = outcomes.iter().filter(|it| it.1).map(|it| cell(it.0)).collect();
        Some(EpisodeResult { ticks, is_truncated, swept, cells, ..EpisodeResult::default() })
    }

    pub fn play(
        &self,
        Job { from, task, seed, .. }: &Job,
        archive: &Archive<'a>,
        max_ticks: u32,
    ) -> Result<EpisodeResult<'a>, Fault> {
        if let Task::TrialSweep(block) = task {
            return Ok(self.trial_sweep(*block, max_ticks).unwrap_or_default());
        }
        let node = &archive.nodes[*from];
        let mut episode = self.episode(Some((archive, node)));
        let Some(snapshot) = &node.snapshot else { return Ok(episode.result) };
        episode.result.ticks = snapshot.game.replayed_ticks().to_resume;
        let mut host = BotHost::new(Attempt::resume(self.level, snapshot), *seed);
        let mut stops = task.stops().iter().copied().peekable();
        let start = |host: &mut BotHost<'a>, stop| {
            let (policy, seconds, reaction_time, options) = self.bot_for(task, stop);
            host.ending = None;
            host.start(policy, expert(reaction_time), &options)
                .map(|bot| (bot, seconds * TICKS_PER_SECOND))
        };
        host.attempt.release_all();
        episode.swept = matches!(task, Task::Sweep(_)).then_some(node.key.region);
        let (mut stop, mut began, mut is_playing) = (stops.next(), 0, true);
        let ((mut bot, bot_ticks), mut last_played) = (start(&mut host, stop)?, 0);

        for tick in 0.. {
            if tick - last_played > SETTLE_SECONDS * TICKS_PER_SECOND {
                break;
            } else if tick >= max_ticks {
                episode.result.is_truncated = true;
                break;
            }
            let has_left_off = host.ending.is_some() || episode.result.has_arrived;
            if is_playing && has_left_off && stops.peek().is_some() {
                let has_arrived = std::mem::take(&mut episode.result.has_arrived);
                episode.missed_stops = if has_arrived { 0 } else { episode.missed_stops + 1 };
                (stop, began) = (stops.next(), tick);
                bot = start(&mut host, stop)?.0;
            }
            if is_playing {
                host.decide(&mut bot, tick - began)?;
                last_played = tick;
                let goes_on = host.ending.is_none() || stops.peek().is_some();
                is_playing = goes_on && tick - began < bot_ticks && !episode.has_failed(task);
                if !is_playing {
                    host.attempt.release_all();
                }
            }
            let attempt = &mut host.attempt;
            if episode.step(attempt) {
                break;
            }
            let feet = self.abilities.feet(attempt.state());
            episode.result.has_arrived |= stop.is_some_and(|it| has_arrived(feet, it));
            let is_at_rest = episode.is_at_rest(attempt);
            if episode.has_looped(attempt)
                || is_at_rest && (!is_playing || episode.should_record_state(attempt))
            {
                let known = episode.record_state(attempt).filter(|it| !std::ptr::eq(*it, node));
                if !is_playing || known.is_some_and(|it| episode.can_stop_at(task, it)) {
                    break;
                }
            }
        }
        Ok(episode.end(&mut host.attempt))
    }
}
