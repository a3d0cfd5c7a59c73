//! One run while it is being played and recorded, by a bot, a person or a replay.

use glam::Vec3;
use playcrew_game::{Observation, Session, Snapshot};
use playcrew_project::{Result, digest};
use playcrew_results::{InputQueue, Replay, Run};
use playcrew_routes::LevelAnalysis;
use playcrew_scene::InputEvent;
use playcrew_scene::input_map::key_name;

use crate::level::TestLevel;
use crate::recorder::RunRecorder;

/// Over 9 for each tick of the longest run.
const MAX_GESTURES: usize = 2_000_000;

/// An attempt at one tick, without its history, to go on from any number of times.
pub struct RunSnapshot<'a> {
    pub game: Box<dyn Snapshot>,
    recorder: RunRecorder<'a>,
}

pub struct Attempt<'a> {
    pub session: Box<dyn Session>,
    pub recorder: RunRecorder<'a>,
    level: &'a TestLevel,
    movement_keys: [String; 4],
    /// The input so far, each with its tick.
    given: Vec<(u32, InputEvent)>,
    waiting: InputQueue,
    digest: u64,
}

impl<'a> Attempt<'a> {
    pub fn new(level: &'a TestLevel, seed: u64) -> Self {
        let recorder = RunRecorder::new(level, seed);
        Self::of(level, level.game.reset(seed), recorder)
    }

    pub fn resume(level: &'a TestLevel, snapshot: &RunSnapshot<'a>) -> Self {
        Self::of(level, snapshot.game.resume(), snapshot.recorder.clone())
    }

    pub fn snapshot(&mut self) -> RunSnapshot<'a> {
        RunSnapshot { game: self.session.save(), recorder: self.recorder.without_history() }
    }

    pub fn take_given(&mut self) -> Vec<(u32, InputEvent)> {
        std::mem::take(&mut self.given)
    }

    fn of(level: &'a TestLevel, session: Box<dyn Session>, recorder: RunRecorder<'a>) -> Self {
        let keys = &level.config.controls;
        Self {
            session,
            recorder,
            level,
            movement_keys: [&keys.up, &keys.down, &keys.left, &keys.right].map(|key| key_name(key)),
            given: Vec::new(),
            waiting: InputQueue::default(),
            digest: digest::EMPTY,
        }
    }

    pub fn replaying(level: &'a TestLevel, replay: &Replay) -> Result<Self> {
        Ok(Self { waiting: replay.inputs()?, ..Self::new(level, replay.seed) })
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

    /// Where the player is, or last was.
    pub fn position(&self) -> Vec3 {
        self.recorder.position
    }

    pub fn give(&mut self, input_event: InputEvent) -> Result<(), String> {
        if self.given.len() >= MAX_GESTURES {
            return Err(format!("a run takes at most {MAX_GESTURES} inputs"));
        }
        self.session.send(&input_event).map(|()| self.given.push((self.tick(), input_event)))
    }

    /// Lets go of every key and action.
    pub fn release_all(&mut self) {
        for release in self.state().input().releases() {
            _ = self.give(release);
        }
    }

    pub fn step(&mut self) {
        self.step_with(|session| session.step());
    }

    /// `step` has to step the world once.
    pub fn step_with(&mut self, step: impl FnOnce(&mut dyn Session)) {
        let now = self.tick();
        while let Some(input_event) = self.waiting.pop_due(now) {
            // On a level that has changed, an action or an entity may be gone.
            _ = self.give(input_event);
        }
        let devices = self.state().input();
        let holds_a_key = self.movement_keys.iter().any(|key| devices.is_down(key));
        step(&mut *self.session);
        let state = self.session.observe();
        self.recorder.observe(state, holds_a_key || state.input().is_steering());
        let place = self.recorder.position.to_array().into_iter().flat_map(f32::to_le_bytes);
        self.digest = digest::extend(
            self.digest,
            place.chain(state.events().iter().flat_map(|(event, _)| event.name.bytes())),
        );
        self.session.clear_messages();
    }

    pub fn step_to(&mut self, tick: u32) {
        (self.tick()..tick).for_each(|_| self.step());
    }

    /// To the end of the replay that it is replaying, or until the player is lost.
    pub fn play_out(&mut self, replay: &Replay) {
        while self.tick() < replay.ticks && !self.run().player_lost {
            self.step();
        }
    }

    pub fn finish(&mut self) -> (Run, Replay) {
        let run =
            self.recorder.finish(self.tick(), self.level.analysis().map(LevelAnalysis::cells));
        let replay = Replay::new(run.seed, self.tick(), self.digest, &self.given);
        (run, replay)
    }

    pub fn level(&self) -> &'a TestLevel {
        self.level
    }
}
