//! One run while it is being played and recorded, by a bot, a person or a replay.

use glam::Vec3;
use playcrew_game::{Observation, Session, Snapshot};
use playcrew_project::{Result, digest};
use playcrew_results::{InputQueue, Replay, Run};
use playcrew_routes::LevelAnalysis;
use playcrew_scene::input_map::key_name;
use playcrew_scene::{EntityId, InputEvent};

use crate::level::TestLevel;
use crate::recorder::RunRecorder;

/// This allows more than 9 input events on each tick of the longest run.
const MAX_INPUT_EVENTS: usize = 2_000_000;

/// The state of an attempt at one tick, without its history. It can be resumed many times.
pub struct RunSnapshot<'a> {
    pub game: Box<dyn Snapshot>,
    recorder: RunRecorder<'a>,
}

impl RunSnapshot<'_> {
    pub fn pending_goals(&self) -> impl Iterator<Item = EntityId> {
        self.recorder.goals.pending()
    }
}

pub struct Attempt<'a> {
    pub session: Box<dyn Session>,
    pub recorder: RunRecorder<'a>,
    level: &'a TestLevel,
    movement_keys: [String; 4],
    /// The input so far, each with its tick.
    inputs: Vec<(u32, InputEvent)>,
    /// The input of a replay that is not due yet.
    queued: InputQueue,
    /// A hash of the player's positions and the events so far, to check that a replay matches.
    digest: u64,
}

impl<'a> Attempt<'a> {
    pub fn new(level: &'a TestLevel, seed: u64) -> Self {
        let recorder = RunRecorder::new(level, seed);
        Self::with_session(level, level.game.reset(seed), recorder)
    }

    pub fn resume(level: &'a TestLevel, snapshot: &RunSnapshot<'a>) -> Self {
        Self::with_session(level, snapshot.game.resume(), snapshot.recorder.clone())
    }

    pub fn snapshot(&mut self) -> RunSnapshot<'a> {
        RunSnapshot { game: self.session.save(), recorder: self.recorder.without_history() }
    }

    /// Goes back to a state, and forgets what has been recorded.
    pub(crate) fn restore(&mut self, snapshot: &RunSnapshot<'a>) {
        self.session.restore(&*snapshot.game);
        self.recorder = snapshot.recorder.clone();
        self.inputs.clear();
    }

    /// Moves the player for an experiment. No replay can repeat it.
    pub(crate) fn teleport(&mut self, player: EntityId, to: Vec3) {
        self.session.teleport(player, to);
        self.recorder.position = to;
    }

    /// Removes and returns the input so far, each event with its tick.
    pub fn take_inputs(&mut self) -> Vec<(u32, InputEvent)> {
        std::mem::take(&mut self.inputs)
    }

    fn with_session(
        level: &'a TestLevel,
        session: Box<dyn Session>,
        recorder: RunRecorder<'a>,
    ) -> Self {
        let keys = &level.config.controls;
        Self {
            session,
            recorder,
            level,
            movement_keys: [&keys.up, &keys.down, &keys.left, &keys.right].map(|key| key_name(key)),
            inputs: Vec::new(),
            queued: InputQueue::default(),
            digest: digest::EMPTY,
        }
    }

    pub fn replaying(level: &'a TestLevel, replay: &Replay) -> Result<Self> {
        Self::in_session(level, level.game.reset(replay.seed), replay)
    }

    /// Replays in a session that has just been started with the replay's seed.
    pub fn in_session(
        level: &'a TestLevel,
        session: Box<dyn Session>,
        replay: &Replay,
    ) -> Result<Self> {
        let recorder = RunRecorder::new(level, replay.seed);
        Ok(Self { queued: replay.inputs()?, ..Self::with_session(level, session, recorder) })
    }

    pub fn state(&self) -> &dyn Observation {
        self.session.observe()
    }

    pub fn tick(&self) -> u32 {
        self.session.observe().tick()
    }

    /// What has happened so far.
    pub fn run(&self) -> &Run {
        &self.recorder.run
    }

    pub fn has_died(&self) -> bool {
        !self.run().deaths.is_empty() || self.run().player_lost
    }

    /// Where the player is, or last was.
    pub fn position(&self) -> Vec3 {
        self.recorder.position
    }

    /// Sends an input event to the game, and records it for the replay.
    pub fn give(&mut self, input: InputEvent) -> Result<(), String> {
        if self.inputs.len() >= MAX_INPUT_EVENTS {
            return Err(format!("a run takes at most {MAX_INPUT_EVENTS} inputs"));
        }
        self.session.send(&input)?;
        self.inputs.push((self.tick(), input));
        Ok(())
    }

    /// Lets go of every key and action.
    pub fn release_all(&mut self) {
        self.give_all(self.state().input().releases());
    }

    /// Sends input that the host has made. Whatever the game refuses has no effect.
    pub fn give_all(&mut self, events: impl IntoIterator<Item = InputEvent>) {
        for event in events {
            _ = self.give(event);
        }
    }

    pub fn step(&mut self) {
        self.step_with(|session| session.step());
    }

    /// Plays and records one tick. `step` must step the session exactly once.
    pub fn step_with(&mut self, step: impl FnOnce(&mut dyn Session)) {
        let now = self.tick();
        while let Some(input) = self.queued.pop_due(now) {
            // On a level that has changed, an action or an entity may be gone.
            _ = self.give(input);
        }
        let devices = self.state().input();
        let holds_a_key = devices.is_any_down(&self.movement_keys);
        step(&mut *self.session);
        let state = self.session.observe();
        let is_steering =
            holds_a_key || state.input().is_steering() || self.level.holds_a_move(state);
        self.recorder.observe(state, is_steering);
        let position_bytes = self.recorder.position.to_array().map(f32::to_le_bytes);
        self.digest = digest::extend(self.digest, position_bytes.as_flattened().iter().copied());
        for (event, _) in state.events() {
            self.digest = digest::extend(self.digest, event.name.bytes());
        }
        self.session.clear_messages();
    }

    pub fn step_to(&mut self, tick: u32) {
        (self.tick()..tick).for_each(|_| self.step());
    }

    /// Steps to the end of the replay, or until the player is lost.
    pub fn play_out(&mut self, replay: &Replay) {
        while self.tick() < replay.ticks && !self.run().player_lost {
            self.step();
        }
    }

    pub fn finish(&mut self) -> (Run, Replay) {
        let run =
            self.recorder.finish(self.tick(), self.level.analysis().map(LevelAnalysis::cells));
        let replay = Replay::new(run.seed, self.tick(), self.digest, &self.inputs);
        (run, replay)
    }

    pub fn level(&self) -> &'a TestLevel {
        self.level
    }
}
