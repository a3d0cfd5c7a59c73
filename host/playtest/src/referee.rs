//! Watches one run, tick by tick, for deaths, goals and being stuck.

use std::collections::{BTreeMap, VecDeque};

use glam::{IVec2, Vec3};
use playcrew_scene::{Bounds, EntityId, EventClass};
use playcrew_sim::{Event, Level, MessageKind, Stage, TICKS_PER_SECOND};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::classes::classify;
use crate::report::{Death, Entry, Objective, Stuck, point};
use crate::yardstick::{Yardstick, cell_of};
use crate::{Config, Number, Run};

/// A longer step than this is not walking.
pub const LEAP: f32 = 3.0;
const BLAME_RADIUS: f32 = 3.0;
/// After a death, a respawn is part of that death for this long.
const GRACE_TICKS: u32 = 30;
const STUCK_TICKS: usize = 120;
const STUCK_WITHIN: f32 = 0.3;
const FREED_TICKS: usize = 30;
const FREED_BEYOND: f32 = 0.6;
const TICKS_PER_SAMPLE: u32 = 15;
const MAX_ENTRIES: usize = 300;
const MAX_ERRORS: usize = 5;
/// A script that announces a death on every tick must not fill the report.
const MAX_LISTED: usize = 1000;

#[derive(Clone)]
pub struct Referee<'a> {
    level: &'a Level,
    config: &'a Config,
    yardstick: &'a Yardstick,
    pub run: Run,
    /// Those not yet reached, each with its box at the start.
    pub goals: Vec<(EntityId, Bounds)>,
    pub stuck_since: Option<(u32, Vec3)>,
    pub classes: BTreeMap<String, EventClass>,
    pub warnings: Vec<String>,
    pub position: Vec3,
    /// Recent positions, newest first, since the player last began to push.
    trail: VecDeque<Vec3>,
    idle_ticks: usize,
    last_death: Option<u32>,
    visited: FxHashSet<IVec2>,
    /// The boxes of the goals that have not changed since they were measured.
    goal_boxes: FxHashMap<EntityId, Bounds>,
    distance: f64,
}

fn seconds(ticks: u32) -> Number {
    Number::of(f64::from(ticks) / f64::from(TICKS_PER_SECOND))
}

impl<'a> Referee<'a> {
    pub fn new(level: &'a Level, config: &'a Config, yardstick: &'a Yardstick, seed: u64) -> Self {
        let [x, y, z] = point(yardstick.start);
        Self {
            level,
            config,
            yardstick,
            run: Run { seed, trajectory: vec![[Number(0.0), x, y, z]], ..Run::default() },
            goals: yardstick.goals.iter().map(|id| (*id, yardstick.opening.bounds(*id))).collect(),
            stuck_since: None,
            classes: BTreeMap::new(),
            warnings: Vec::new(),
            position: yardstick.start,
            trail: VecDeque::new(),
            idle_ticks: 0,
            last_death: None,
            visited: FxHashSet::default(),
            goal_boxes: FxHashMap::default(),
            distance: 0.0,
        }
    }

    pub fn without_history(&self) -> Self {
        let run = Run { script_errors: self.run.script_errors, ..Run::default() };
        let Self { position, last_death, .. } = *self;
        Self {
            run,
            goals: self.goals.clone(),
            position,
            last_death,
            ..Self::new(self.level, self.config, self.yardstick, 0)
        }
    }

    /// Called after each tick. `is_pushing` says whether there was movement input.
    pub fn observe(&mut self, stage: &mut Stage, is_pushing: bool) {
        self.take_messages(stage);
        stage.events.iter().for_each(|(event, _)| self.hear(stage, event));
        let (Some(player), tick) = (self.yardstick.player, stage.frame) else { return };
        let has_just_died = self.last_death.is_some_and(|died| tick - died <= GRACE_TICKS);
        if stage.scene.get(player).is_none() {
            (!has_just_died).then(|| self.die(tick, "player destroyed".into()));
            self.run.player_lost = true;
            return;
        }

        let now = stage.scene.world_position(player);
        // On the first tick a script may be putting the player at the start.
        if tick > 1 && stage.relocations.furthest(player).is_some_and(|distance| distance > LEAP) {
            (!has_just_died)
                .then(|| self.die(tick, self.nearest_hazard(stage).unwrap_or("respawn".into())));
            self.free(tick);
            self.trail.clear();
        }
        self.distance +=
            Some(now.distance(self.position)).filter(|step| *step <= LEAP).map_or(0.0, f64::from);
        self.position = now;
        let is_a_character =
            stage.scene.get(player).is_some_and(|it| it.components.character.is_some());
        self.visited
            .extend((!is_a_character || stage.physics.is_grounded(player)).then(|| cell_of(now)));
        if tick % TICKS_PER_SAMPLE == 0 {
            let [x, y, z] = point(now);
            self.run.trajectory.push([seconds(tick), x, y, z]);
        }
        if now.y < self.yardstick.abyss {
            (!has_just_died).then(|| self.die(tick, "fall".into()));
            self.run.player_lost = true;
        }
        self.check_goals(stage, player);
        self.check_stuck(tick, is_pushing);
    }

    fn note(&mut self, entry: impl FnOnce() -> Entry) {
        self.run.events.extend((self.run.events.len() < MAX_ENTRIES).then(entry));
    }

    pub fn log(&mut self, tick: u32, text: String, kind: MessageKind) {
        self.note(|| Entry::Log { t: seconds(tick), log: text, kind });
    }

    fn take_messages(&mut self, stage: &mut Stage) {
        self.run.script_errors = stage.script_errors;
        for message in std::mem::take(&mut stage.messages) {
            let text = message.to_string();
            match message.kind {
                MessageKind::RuntimeError if self.run.errors.len() < MAX_ERRORS => {
                    self.run.errors.push(text.clone())
                }
                MessageKind::Warning if self.warnings.len() < MAX_ENTRIES => {
                    self.warnings.push(text.clone())
                }
                _ => {}
            }
            self.log(stage.frame, text, message.kind);
        }
    }

    fn hear(&mut self, stage: &Stage, event: &Event) {
        let (tick, sender) = (
            stage.frame,
            event
                .sender
                .and_then(|id| stage.scene.get(id).or(self.yardstick.opening.scene.get(id))),
        );
        self.note(|| Entry::Event {
            t: seconds(tick),
            event: event.name.clone(),
            source: sender.map(|it| it.name.clone()),
        });
        let class = self
            .classes
            .get(&event.name)
            .copied()
            .unwrap_or_else(|| classify(&event.name, &self.level.settings));
        if self.classes.len() < MAX_LISTED && !self.classes.contains_key(&event.name) {
            self.classes.insert(event.name.clone(), class);
        }
        match class {
            EventClass::Death => {
                let stated = event
                    .payload
                    .get("cause")
                    .as_text()
                    .map(|it| playcrew_project::shorten(it, 200).into());
                let emitter =
                    sender.filter(|it| Yardstick::is_hazard(it)).map(|it| it.name.clone());
                self.die(
                    tick,
                    stated
                        .or(emitter)
                        .or_else(|| self.nearest_hazard(stage))
                        .unwrap_or_else(|| event.name.clone()),
                );
            }
            EventClass::Objective => {
                self.achieve(tick, event.name.clone());
                self.yardstick.goals.is_empty().then(|| self.complete(tick));
            }
            EventClass::Checkpoint => self.run.checkpoints += 1,
            EventClass::Fail => self.run.fails += 1,
            EventClass::Damage => self.run.damage += 1,
            EventClass::Pickup => self.run.pickups += 1,
            EventClass::None => {}
        }
    }

    fn nearest_hazard(&self, stage: &Stage) -> Option<String> {
        let hazards = crate::atlas::hazards(stage).filter_map(|id| stage.scene.get(id));
        let measured = hazards.map(|it| (stage.bounds(it.id).distance(self.position), &it.name));
        measured
            .filter(|(distance, _)| *distance <= BLAME_RADIUS)
            .min_by(|a, b| a.0.total_cmp(&b.0))
            .map(|(_, name)| name.clone())
    }

    fn die(&mut self, tick: u32, cause: String) {
        self.last_death = Some(tick);
        if self.run.deaths.len() < MAX_LISTED {
            self.run.deaths.push(Death { t: seconds(tick), position: point(self.position), cause });
        }
    }

    fn achieve(&mut self, tick: u32, what: String) {
        if self.run.objectives.len() < MAX_LISTED {
            self.run.objectives.push(Objective { t: seconds(tick), what });
        }
    }

    fn complete(&mut self, tick: u32) {
        self.run.completed = true;
        self.run.time_to_goal.get_or_insert(seconds(tick));
    }

    fn check_goals(&mut self, stage: &Stage, player: EntityId) {
        let (radius, from) = (self.config.goal_radius as f32, self.position);
        self.goal_boxes.retain(|goal, _| stage.has_rested(*goal));
        let is_reached = |&mut (goal, at_start): &mut (EntityId, Bounds)| {
            // A goal that its script has just collected is no longer there to be near.
            let (bounds, radius) = if stage.scene.is_active(goal) {
                (*self.goal_boxes.entry(goal).or_insert_with(|| stage.bounds(goal)), radius)
            } else {
                (at_start, radius + 2.0)
            };
            let is_wall =
                |id| !stage.scene.is_within(id, goal) && !stage.scene.is_within(id, player);
            let is_in_sight = || {
                let eye = stage.bounds(player).centre();
                let line = bounds.nearest(eye) - eye;
                stage.physics.raycast(eye, line, line.length() - 0.05, is_wall).is_none()
            };
            bounds.distance(from) <= radius && is_in_sight()
        };
        for (goal, _) in self.goals.extract_if(.., is_reached).collect::<Vec<_>>() {
            self.achieve(stage.frame, self.yardstick.name(goal));
            self.run.time_to_first_goal.get_or_insert(seconds(stage.frame));
            self.goals.is_empty().then(|| self.complete(stage.frame));
        }
    }

    fn check_stuck(&mut self, tick: u32, is_pushing: bool) {
        self.idle_ticks = if is_pushing { 0 } else { self.idle_ticks + 1 };
        if self.idle_ticks > FREED_TICKS {
            self.free(tick);
            self.trail.clear();
        }
        self.trail.push_front(self.position);
        self.trail.truncate(STUCK_TICKS + 1);
        let moved = |ticks: usize| self.trail.get(ticks).map(|then| then.distance(self.position));
        if moved(FREED_TICKS).is_some_and(|it| it > FREED_BEYOND) {
            self.free(tick);
        } else if is_pushing && moved(STUCK_TICKS).is_some_and(|it| it < STUCK_WITHIN) {
            self.stuck_since.get_or_insert((tick - STUCK_TICKS as u32, self.position));
        }
    }

    fn free(&mut self, tick: u32) {
        if let Some((since, position)) = self.stuck_since.take() {
            self.run.stuck.push(Stuck {
                start: seconds(since),
                end: seconds(tick),
                position: point(position),
            });
            // The next period must not be dated back into this one.
            self.trail.clear();
        }
    }

    /// Ground that the run stood on counts as reachable too.
    pub fn finish(&mut self, ticks: u32, reachable: Option<&FxHashSet<IVec2>>) -> Run {
        let cells = reachable
            .map_or(self.visited.len(), |it| it.len() + self.visited.difference(it).count());
        self.free(ticks);
        Run {
            duration: seconds(ticks),
            stuck_seconds: Number::of(
                self.run.stuck.iter().map(|it| it.end.0 - it.start.0).sum::<f64>(),
            ),
            distance: Number(playcrew_project::json::round(self.distance, 1)),
            coverage: Number::of(self.visited.len() as f64 / cells.max(1) as f64),
            end_position: point(self.position),
            ..std::mem::take(&mut self.run)
        }
    }
}
