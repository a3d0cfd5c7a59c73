//! One stretch of play from a kept state, and what is noted of it.

use std::sync::Arc;

use glam::Vec3;
use playcrew_game::TICKS_PER_SECOND;
use playcrew_playtest::{Attempt, BotHost, LEAP};
use playcrew_project::digest;
use playcrew_results::Place;
use playcrew_routes::Layout;
use playcrew_sandbox::Fault;
use playcrew_sandbox::policy::{self, Persona};
use playcrew_scene::{Bounds, Value};

use super::Audit;
use super::archive::{
    Archive, DUE_SEEKS, Footing, Key, Node, Outcome, Region, Situation, Story, Trail, Visit, cell,
};
use super::features::{Features, Reading};
use super::motion::MotionWatch;
use super::picking::Job;
use super::task::Task;

const TICKS_PER_LOOK: u32 = 10;
/// After the bot is done, a fall or a death gets this many seconds to play out.
const AFTERMATH: u32 = 15;
/// A player that has lived this many ticks since it came back has had its chance to move.
const BREATHING_SPACE: u32 = 12;
/// Deaths in a row with no such chance on the ground, from which it may be a loop.
const LOOP: u32 = 2;
/// A try for the goal ends at this many deaths.
const MAX_DEATHS: usize = 5;
const LEAST_SECONDS_TO_FINISH: f64 = 240.0;
const MAX_ERRORS: usize = 20;

struct Episode<'a, 'b> {
    audit: &'b Audit<'a>,
    archive: Option<&'b Archive<'a>>,
    story: Story<'a>,
    trail: Arc<Trail>,
    touched: u64,
    /// How often the player has come back since it last stood.
    returns: u32,
    ground: Vec3,
    /// Where it went down past the last ground.
    exit: Option<Vec3>,
    motion: MotionWatch,
}

impl<'a, 'b> Episode<'a, 'b> {
    fn trail(&mut self, attempt: &mut Attempt) -> Arc<Trail> {
        let input_events = attempt.take_given();
        let inputs = self.audit.inputs.iter().enumerate();
        let given =
            inputs.filter(|(_, input)| input_events.iter().any(|it| input.is_given_by(&it.1)));
        self.story.inputs.extend(given.map(|it| it.0));
        self.trail = Arc::new(Trail {
            before: Some(self.trail.clone()),
            input_events,
            ticks: attempt.tick(),
        });
        self.trail.clone()
    }

    fn key(&self, attempt: &mut Attempt, feet: Vec3) -> (Key, Vec<Reading>) {
        let (analysis, blank) = (self.audit.analysis, Features::default());
        let features = self.archive.map_or(&blank, |it| &it.features);
        let readings = self.audit.watchlist.read(&mut *attempt.session, features);
        let region = Region {
            situation: Situation {
                layout: Layout::key_of(&analysis.survey, attempt.state()),
                goals: digest::extend(
                    1,
                    attempt.recorder.goals.pending().flat_map(u32::to_le_bytes),
                ),
                features: features.key(&readings),
            },
            footing: if self.returns >= LOOP {
                Footing::DeathLoop
            } else {
                self.audit.footing(feet)
            },
            touched: self.touched,
            checkpoint: attempt.recorder.deaths.checkpoint.map(|it| it.entity),
        };
        (Key { cell: cell(feet), region }, readings)
    }

    /// Notes the state, and returns it if the archive has it.
    fn look(&mut self, attempt: &mut Attempt<'a>) -> Option<&'b Node<'a>> {
        let feet = self.audit.abilities.feet(attempt.state());
        let (key, readings) = self.key(attempt, feet);
        let known = self.archive.and_then(|it| it.get(&key));
        if self.story.visits.last().is_none_or(|it| it.key != key) {
            let is_new = known.is_none() && self.story.visits.iter().all(|it| it.key != key);
            let new = is_new.then(|| (attempt.snapshot(), self.trail(attempt)));
            self.story.visits.push(Visit { key, feet, readings, new });
        }
        known
    }

    /// Reading a state is dear, so it is done once for each cell on the way.
    fn is_due_a_look(&self, attempt: &Attempt) -> bool {
        let feet = self.audit.abilities.feet(attempt.state());
        attempt.tick().is_multiple_of(TICKS_PER_LOOK)
            && self.story.visits.last().is_none_or(|it| it.key.cell != cell(feet))
    }

    fn note(&mut self, outcome: Outcome, place: Vec3, attempt: &mut Attempt) {
        let trail = self.trail(attempt);
        self.story.outcomes.push((outcome, place, trail));
    }

    fn note_checkpoints(&mut self, attempt: &Attempt, feet: Vec3) {
        let (state, body) = (attempt.state(), &self.audit.abilities.body);
        for (bit, id) in self.audit.watched_checkpoints() {
            let reach =
                if state.colliders().solid(id).is_some() { body.radius + 0.05 } else { 1.5 };
            let (bounds, axis) =
                (state.bounds(id), Bounds { min: feet, max: feet + Vec3::Y * body.height });
            let is_at_it = bounds.distance(axis.nearest(bounds.centre())) <= reach;
            self.touched |= u64::from(!state.scene().is_active(id) || is_at_it) << bit;
        }
    }

    fn note_leak(&mut self, attempt: &mut Attempt, feet: Vec3) {
        let (tick, deaths) = (attempt.tick(), &attempt.recorder.deaths);
        let has_returned = deaths.returned == Some(tick);
        // A fall straight from where the player comes back is no hole in the level.
        if deaths.left_world == Some(tick) && self.returns == 0 {
            let place = self.exit.unwrap_or(self.ground);
            let [x, z] = Place::of(place).cell;
            self.note(Outcome::Leak([x, z, (place.y / 3.0).round() as i32]), place, attempt);
        }
        if has_returned || self.audit.abilities.is_grounded(attempt.state()) {
            (self.ground, self.exit) = (feet, None);
        }
        self.exit =
            self.exit.or((feet.y < self.ground.y - 0.5).then_some(feet.with_y(self.ground.y)));
        self.returns += u32::from(has_returned);
    }

    fn note_moves(&mut self, attempt: &Attempt) {
        let (state, abilities) = (attempt.state(), self.audit.abilities);
        let inputs = self.audit.inputs.iter().enumerate();
        self.story.inputs.extend(inputs.filter(|it| it.1.is_held(state)).map(|it| it.0));
        let has_teleported = state.relocations().was_teleported(abilities.player)
            || state.relocations().longest_move(abilities.player).is_some_and(|it| it > LEAP);
        if has_teleported || state.tick() <= 1 || !self.is_alive(attempt) {
            self.motion = MotionWatch::default();
        } else if self.story.motion.is_none() {
            self.story.motion = self.motion.observe(abilities, state);
        }
    }

    /// One tick. Says whether the run is over.
    fn step(&mut self, attempt: &mut Attempt<'a>) -> bool {
        let (deaths, mut errors) = (attempt.run().deaths.len(), attempt.run().errors.len());
        let checkpoint = attempt.recorder.deaths.checkpoint.map(|it| it.entity);
        let before = self.audit.abilities.feet(attempt.state());
        attempt.step();
        self.story.ticks += 1;
        let feet = self.audit.abilities.feet(attempt.state());
        if attempt.run().deaths.len() > deaths {
            self.story.deaths.push((checkpoint, before));
        }
        self.note_checkpoints(attempt, feet);
        self.note_leak(attempt, feet);
        self.note_moves(attempt);
        if self.is_at_rest(attempt) {
            self.returns = 0;
        }
        // Messages may hold figures, and so be endless.
        while let Some(error) = attempt.run().errors.get(errors).cloned() {
            errors += 1;
            if self.archive.is_none_or(|it| it.errors().count() < MAX_ERRORS) {
                self.note(Outcome::ScriptError(error), feet, attempt);
            }
        }
        if attempt.run().completed {
            let skipped =
                self.audit.watched_checkpoints().filter(|it| self.touched >> it.0 & 1 == 0);
            let skipped = Vec::from_iter(skipped.map(|it| Outcome::Skip(it.1)));
            skipped
                .into_iter()
                .chain([Outcome::Finished])
                .for_each(|it| self.note(it, feet, attempt));
        }
        attempt.run().completed || attempt.run().player_lost
    }

    fn is_alive(&self, attempt: &Attempt) -> bool {
        let (tick, deaths) = (attempt.tick(), &attempt.recorder.deaths);
        !deaths.is_dead(tick, attempt.position())
            && deaths.returned.is_none_or(|it| tick - it >= BREATHING_SPACE)
    }

    fn is_at_rest(&self, attempt: &Attempt) -> bool {
        self.is_alive(attempt) && self.audit.abilities.is_grounded(attempt.state())
    }

    fn has_looped(&self, attempt: &Attempt) -> bool {
        self.returns >= LOOP && attempt.recorder.deaths.returned == Some(attempt.tick())
    }

    /// Whether the task has shown all that it can, now that it has come to a known state.
    fn is_settled(&self, task: &Task, known: &Node) -> bool {
        match task {
            Task::Finish => {
                let is_hopeless = self.archive.is_some_and(|it| it.way_to_finish().is_none())
                    && known.passes >= DUE_SEEKS;
                known.finishes || is_hopeless
            }
            _ => false,
        }
    }

    fn has_failed(&self, task: &Task) -> bool {
        let deaths = self.story.deaths.len();
        match task {
            Task::Skip(bit) => self.touched >> bit & 1 == 1 || deaths >= MAX_DEATHS,
            Task::Finish | Task::PlayThrough => deaths >= MAX_DEATHS,
            Task::Visit(_) | Task::Use(_) => deaths > 0,
            Task::Flail { .. } => false,
        }
    }

    fn end(mut self, attempt: &mut Attempt) -> Story<'a> {
        self.trail(attempt);
        self.story.goals.extend(attempt.recorder.goals.reached());
        self.story
    }
}

impl<'a> Audit<'a> {
    pub fn footing(&self, feet: Vec3) -> Footing {
        let graph = self.analysis.initial_graph();
        let patch = graph.spot_at(feet).map(|it| graph.surface.patch(graph.surface.patch_of(it)));
        patch.map_or(Footing::Other, |it| Footing::Island(it.island))
    }

    fn episode<'b>(&'b self, start: Option<(&'b Archive<'a>, &Node)>) -> Episode<'a, 'b> {
        let node = start.map(|it| it.1);
        let is_a_loop = node.is_some_and(|it| it.key.region.footing == Footing::DeathLoop);
        Episode {
            audit: self,
            archive: start.map(|it| it.0),
            story: Story::default(),
            trail: node.map(|it| it.trail.clone()).unwrap_or_default(),
            touched: node.map_or(0, |it| it.key.region.touched),
            returns: if is_a_loop { LOOP } else { 0 },
            ground: node.map_or(self.analysis.survey.start, |it| it.feet),
            exit: None,
            motion: MotionWatch::default(),
        }
    }

    /// Until the player has landed.
    pub fn first_episode(&self) -> Story<'a> {
        let mut episode = self.episode(None);
        let mut attempt = Attempt::new(self.level, self.level.config.seed);
        for tick in 0..AFTERMATH * TICKS_PER_SECOND {
            if episode.step(&mut attempt) {
                return episode.end(&mut attempt);
            }
            if tick > 0 && episode.is_at_rest(&attempt) || episode.has_looped(&attempt) {
                break;
            }
        }
        episode.look(&mut attempt);
        episode.end(&mut attempt)
    }

    /// The bot that does a task, its seconds, its reaction time and its options.
    fn bot_for(&self, task: &Task) -> (&policy::Component, u32, f32, Value) {
        let id = |id: u32| Value::Number(id.into());
        // Meeting the last goal on the way would end the run short of where it was sent.
        let goals =
            ("avoid", Value::List(self.level.rules.goals.iter().copied().map(id).collect()));
        let options = match *task {
            Task::Flail { reaction_time, seconds } => {
                return (&self.random, seconds, reaction_time, Value::map([]));
            }
            Task::Finish | Task::PlayThrough => Vec::new(),
            Task::Skip(bit) => vec![("avoid", Value::List(vec![id(self.required[bit])]))],
            Task::Use(thing) => vec![("use", id(thing)), goals],
            Task::Visit(point) => {
                let point = point.to_array().map(|it| Value::Number(it.into()));
                vec![("target", Value::List(point.into())), goals]
            }
        };
        let options = Value::map(options.into_iter().map(|(name, value)| (name.into(), value)));
        let seconds = self.level.time_for_route().max(LEAST_SECONDS_TO_FINISH) as u32;
        (&self.seeker, seconds, 0.25, options)
    }

    pub fn play(
        &self,
        Job { from, task, seed, .. }: &Job,
        archive: &Archive<'a>,
        most_ticks: u32,
    ) -> Result<Story<'a>, Fault> {
        let node = &archive.nodes[*from];
        let mut episode = self.episode(Some((archive, node)));
        let Some(snapshot) = &node.snapshot else { return Ok(episode.story) };
        let mut host = BotHost::new(Attempt::resume(self.level, snapshot), *seed);
        let (policy, seconds, reaction_time, options) = self.bot_for(task);
        host.attempt.release_all();
        let mut bot = policy.start()?;
        let persona = Persona { reaction_time, skill: 1.0, curiosity: 0.0, patience: 8.0 };
        bot.begin(&mut host, persona, &options)?;

        let (own, mut is_playing) = (seconds * TICKS_PER_SECOND, true);
        for tick in 0..own + AFTERMATH * TICKS_PER_SECOND {
            if tick >= most_ticks {
                episode.story.is_cut = true;
                break;
            }
            if is_playing {
                bot.decide(&mut host, tick)?;
                is_playing = host.ending.is_none() && tick < own && !episode.has_failed(task);
                if !is_playing {
                    host.attempt.release_all();
                }
            }
            let attempt = &mut host.attempt;
            if episode.step(attempt) {
                break;
            }
            let is_at_rest = episode.is_at_rest(attempt);
            if episode.has_looped(attempt)
                || is_at_rest && (!is_playing || episode.is_due_a_look(attempt))
            {
                let known = episode.look(attempt).filter(|it| !std::ptr::eq(*it, node));
                if !is_playing || known.is_some_and(|it| episode.is_settled(task, it)) {
                    break;
                }
            }
        }
        Ok(episode.end(&mut host.attempt))
    }
}
