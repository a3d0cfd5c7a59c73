//! A level being played under the referee's eye, by a bot, a person or a tape.

use std::collections::VecDeque;
use std::sync::OnceLock;

use glam::Vec3;
use playcrew_project::Result;
use playcrew_scene::EntityId;
use playcrew_scene::input_map::key_name;
use playcrew_sim::{Gesture, Level, Snapshot, Stage, World};

use crate::atlas::Scout;
use crate::referee::Referee;
use crate::yardstick::Yardstick;
use crate::{Config, Run, Tape};

/// Over 9 for each tick of the longest run.
const MAX_GESTURES: usize = 2_000_000;

/// A level, and the rules that its runs are judged by.
pub struct Course {
    pub level: Level,
    pub config: Config,
    pub(crate) yardstick: Yardstick,
    scout: OnceLock<Option<Scout>>,
    pub(crate) route_seconds: OnceLock<f64>,
}

impl Course {
    pub fn new(level: Level, config: Config) -> Result<Self> {
        Ok(Self {
            yardstick: Yardstick::new(&level, &config)?,
            level,
            config,
            scout: OnceLock::new(),
            route_seconds: OnceLock::new(),
        })
    }

    /// Made on first use. `None` with no player.
    pub(crate) fn scout(&self) -> Option<&Scout> {
        self.scout.get_or_init(|| self.player().map(|player| Scout::new(self, player))).as_ref()
    }

    /// Learns the player's abilities and the level's routes now, and not when a run first asks.
    /// Returns how many places can be reached.
    pub fn prepare(&self) -> usize {
        self.scout().inspect(|it| it.prepare()).map_or(0, |it| it.places().len())
    }

    pub fn player(&self) -> Option<EntityId> {
        self.yardstick.player
    }
}

/// An attempt at one tick, without its history, to go on from any number of times.
pub(crate) struct Moment<'a> {
    snapshot: Snapshot,
    referee: Referee<'a>,
}

impl Moment<'_> {
    pub fn stage(&self) -> &Stage {
        self.snapshot.stage()
    }

    /// Roughly. Entities are shared, and the tables of them and of their colliders are not.
    pub fn bytes(&self) -> usize {
        16_384 + self.snapshot.guest_bytes() + 500 * self.stage().scene.count()
    }
}

pub struct Attempt<'a> {
    pub world: World,
    pub(crate) referee: Referee<'a>,
    course: &'a Course,
    movement_keys: [String; 4],
    given: Vec<(u32, Gesture)>,
    /// What a tape has yet to give.
    waiting: VecDeque<(u32, Gesture)>,
    digest: u64,
}

/// FNV-1a, since stored digests must not change with a library.
pub(crate) fn digested(digest: u64, bytes: impl IntoIterator<Item = u8>) -> u64 {
    bytes
        .into_iter()
        .fold(digest, |sum, byte| (sum ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3))
}

/// A seed whose stream has nothing to do with that of `seed`, and is another for each `number`.
pub(crate) fn unrelated_seed(seed: u64, number: u32) -> u64 {
    digested(0x9e37_79b9_7f4a_7c15, seed.to_le_bytes().into_iter().chain(number.to_le_bytes()))
}

impl<'a> Attempt<'a> {
    pub fn new(course: &'a Course, seed: u64) -> Self {
        let referee = Referee::new(&course.level, &course.config, &course.yardstick, seed);
        Self::of(course, World::new(&course.level, seed), referee)
    }

    pub(crate) fn resume(course: &'a Course, moment: &Moment<'a>) -> Self {
        Self::of(course, World::resume(&moment.snapshot), moment.referee.clone())
    }

    pub(crate) fn moment(&mut self) -> Moment<'a> {
        Moment { snapshot: self.world.snapshot(), referee: self.referee.without_history() }
    }

    pub(crate) fn take_given(&mut self) -> Vec<(u32, Gesture)> {
        std::mem::take(&mut self.given)
    }

    fn of(course: &'a Course, world: World, referee: Referee<'a>) -> Self {
        let keys = &course.config.controls;
        Self {
            world,
            referee,
            course,
            movement_keys: [&keys.up, &keys.down, &keys.left, &keys.right].map(|key| key_name(key)),
            given: Vec::new(),
            waiting: VecDeque::new(),
            digest: 0xcbf2_9ce4_8422_2325,
        }
    }

    pub fn replaying(course: &'a Course, tape: &Tape) -> Result<Self> {
        Ok(Self { waiting: tape.gestures()?.into(), ..Self::new(course, tape.seed) })
    }

    pub fn tick(&self) -> u32 {
        self.world.stage.frame
    }

    /// What has happened so far.
    pub fn run(&self) -> &Run {
        &self.referee.run
    }

    /// Where the player is, or last was.
    pub fn position(&self) -> Vec3 {
        self.referee.position
    }

    pub fn give(&mut self, gesture: Gesture) -> Result<(), String> {
        if self.given.len() >= MAX_GESTURES {
            return Err(format!("a run takes at most {MAX_GESTURES} inputs"));
        }
        self.world.stage.apply(&gesture).map(|()| self.given.push((self.tick(), gesture)))
    }

    pub fn step(&mut self) {
        self.step_with(World::step);
    }

    /// `step` has to step the world once.
    pub fn step_with(&mut self, step: impl FnOnce(&mut World)) {
        let now = self.tick();
        while let Some((_, gesture)) = self.waiting.pop_front_if(|(tick, _)| *tick <= now) {
            // On a level that has changed, an action or an entity may be gone.
            _ = self.give(gesture);
        }
        let holds_a_key = self.movement_keys.iter().any(|key| self.world.stage.input.is_down(key));
        step(&mut self.world);
        let stage = &mut self.world.stage;
        let is_pushing = holds_a_key || stage.input.is_steering();
        self.referee.observe(stage, is_pushing);
        let place = self.referee.position.to_array().into_iter().flat_map(f32::to_le_bytes);
        self.digest = digested(
            self.digest,
            place.chain(stage.events.iter().flat_map(|(event, _)| event.name.bytes())),
        );
    }

    pub fn step_to(&mut self, tick: u32) {
        (self.tick()..tick).for_each(|_| self.step());
    }

    /// To the end of the tape that it is replaying, or until the player is lost.
    pub fn play_out(&mut self, tape: &Tape) {
        while self.tick() < tape.ticks && !self.run().player_lost {
            self.step();
        }
    }

    pub fn finish(&mut self) -> (Run, Tape) {
        let run = self.referee.finish(self.tick(), self.course.scout().map(Scout::cells));
        let tape = Tape::new(run.seed, self.tick(), self.digest, &self.given);
        (run, tape)
    }

    pub fn course(&self) -> &'a Course {
        self.course
    }
}
