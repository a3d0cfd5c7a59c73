//! Watches one run, tick by tick, and records what happens in it.

mod deaths;
mod goals;
mod stuck;

use std::collections::BTreeMap;

use glam::{IVec2, Vec3};
use playcrew_game::{Observation, TICKS_PER_SECOND};
use playcrew_results::{Entry, Number, Objective, Run, point};
use playcrew_routes::cell_of;
use playcrew_scene::{EntityId, Event, EventClass, MessageKind};
use rustc_hash::FxHashSet;

use crate::level::TestLevel;
use deaths::{Deaths, TickContext};
use goals::Goals;
use playcrew_game::event_classes::classify;
use stuck::StuckTimer;

/// A move of more metres than this in one tick is a teleport, and not walking.
pub const MAX_STEP_DISTANCE: f32 = 3.0;
const TICKS_PER_SAMPLE: u32 = 15;
const MAX_ENTRIES: usize = 300;
const MAX_ERRORS: usize = 5;
/// A script that announces something on every tick must not fill the report.
const MAX_LISTED: usize = 1000;

#[derive(Clone)]
pub struct RunRecorder<'a> {
    level: &'a TestLevel,
    pub run: Run,
    pub goals: Goals,
    pub deaths: Deaths,
    pub stuck: StuckTimer,
    pub classes: BTreeMap<String, EventClass>,
    pub warnings: Vec<String>,
    pub position: Vec3,
    visited: FxHashSet<IVec2>,
    last_visited: Option<IVec2>,
    distance: f64,
}

fn seconds(ticks: u32) -> Number {
    Number::of(f64::from(ticks) / f64::from(TICKS_PER_SECOND))
}

impl<'a> RunRecorder<'a> {
    pub fn new(level: &'a TestLevel, seed: u64) -> Self {
        let rules = &level.rules;
        let [x, y, z] = point(rules.start);
        Self {
            level,
            run: Run { seed, trajectory: vec![[Number(0.0), x, y, z]], ..Run::default() },
            goals: Goals::new(rules),
            deaths: Deaths::default(),
            stuck: StuckTimer::default(),
            classes: BTreeMap::new(),
            warnings: Vec::new(),
            position: rules.start,
            visited: FxHashSet::default(),
            last_visited: None,
            distance: 0.0,
        }
    }

    /// A copy that keeps only what is needed to go on recording from this state.
    pub fn without_history(&self) -> Self {
        Self {
            run: Run { script_errors: self.run.script_errors, ..Run::default() },
            goals: self.goals.clone(),
            deaths: self.deaths.clone(),
            position: self.position,
            ..Self::new(self.level, 0)
        }
    }

    /// Called after each tick. `has_move_input` says whether there was movement input.
    pub fn observe(&mut self, state: &dyn Observation, has_move_input: bool) {
        self.record_messages(state);
        self.goals.discover(state);
        let at = TickContext { state, rules: &self.level.rules, position: self.position };
        let mut objective_senders = Vec::new();
        for (event, _) in state.events().iter() {
            if matches!(self.record_event(at, event), EventClass::Objective | EventClass::Pickup) {
                objective_senders.extend(event.sender);
            }
        }
        let (Some(player), tick) = (self.level.player(), state.tick()) else { return };
        let Some(entity) = state.scene().get(player) else {
            return self.deaths.lose_player(&mut self.run, at);
        };

        let now = state.scene().world_position(player);
        let has_teleported = self.deaths.observe(&mut self.run, at, player);
        let step = now.distance(self.position);
        if step <= MAX_STEP_DISTANCE {
            self.distance += f64::from(step);
        }
        self.position = now;
        let cell = Some(cell_of(now)).filter(|it| Some(*it) != self.last_visited);
        if let Some(cell) =
            cell.filter(|_| entity.components.character.is_none() || state.is_grounded(player))
        {
            self.visited.insert(cell);
            self.last_visited = Some(cell);
        }
        if tick % TICKS_PER_SAMPLE == 0 {
            let [x, y, z] = point(now);
            self.run.trajectory.push([seconds(tick), x, y, z]);
        }
        self.check_goals(state, player, &objective_senders);
        if has_teleported || self.deaths.is_dead(tick, now) {
            self.stuck.reset(&mut self.run, tick);
        }
        self.stuck.observe(&mut self.run, tick, now, has_move_input);
    }

    fn add_entry(&mut self, entry: impl FnOnce() -> Entry) {
        if self.run.events.len() < MAX_ENTRIES {
            self.run.events.push(entry());
        }
    }

    pub fn log(&mut self, tick: u32, text: String, kind: MessageKind) {
        self.add_entry(|| Entry::Log { t: seconds(tick), log: text, kind });
    }

    fn record_messages(&mut self, state: &dyn Observation) {
        self.run.script_errors = state.script_errors();
        for message in state.messages() {
            let (text, errors) = (message.to_string(), &mut self.run.errors);
            match message.kind {
                MessageKind::RuntimeError
                    if errors.len() < MAX_ERRORS && !errors.contains(&text) =>
                {
                    errors.push(text.clone())
                }
                MessageKind::Warning if self.warnings.len() < MAX_ENTRIES => {
                    self.warnings.push(text.clone())
                }
                _ => {}
            }
            self.log(state.tick(), text, message.kind);
        }
    }

    fn record_event(&mut self, at: TickContext, event: &Event) -> EventClass {
        let tick = at.state.tick();
        self.add_entry(|| Entry::Event {
            t: seconds(tick),
            event: event.name.clone(),
            source: event.sender.and_then(|id| at.name(id)),
        });
        let class = self
            .classes
            .get(&event.name)
            .copied()
            .unwrap_or_else(|| classify(&event.name, self.level.game.settings()));
        if self.classes.len() < MAX_LISTED && !self.classes.contains_key(&event.name) {
            self.classes.insert(event.name.clone(), class);
        }
        let count_if_unfinished = u32::from(!self.run.completed);
        match class {
            EventClass::Death => self.deaths.on_death_event(&mut self.run, at, event),
            EventClass::Objective => {
                self.add_objective(tick, event.name.clone());
                if !self.goals.has_any() {
                    self.complete(tick);
                }
            }
            EventClass::Checkpoint => {
                self.run.checkpoints += 1;
                if let Some(sender) = event.sender {
                    self.deaths.reach_checkpoint(at, sender);
                }
            }
            EventClass::Fail => self.run.fails += count_if_unfinished,
            EventClass::Damage => self.run.damage += count_if_unfinished,
            EventClass::Pickup => self.run.pickups += 1,
            EventClass::None => {}
        }
        class
    }

    fn add_objective(&mut self, tick: u32, what: String) {
        if self.run.objectives.len() < MAX_LISTED {
            self.run.objectives.push(Objective { t: seconds(tick), what });
        }
    }

    fn complete(&mut self, tick: u32) {
        self.run.completed = true;
        self.run.time_to_goal.get_or_insert(seconds(tick));
    }

    fn check_goals(
        &mut self,
        state: &dyn Observation,
        player: EntityId,
        objective_senders: &[EntityId],
    ) {
        for name in
            self.goals.reach(state, player, self.level.config.goal_radius as f32, objective_senders)
        {
            self.add_objective(state.tick(), name);
            self.run.time_to_first_goal.get_or_insert(seconds(state.tick()));
            if self.goals.pending().next().is_none() {
                self.complete(state.tick());
            }
        }
    }

    /// Drops what happened after the finish. A bot may play on there, but no player would.
    fn forget_after(&mut self, finish: Number) {
        let run = &mut self.run;
        run.deaths.retain(|it| it.t < finish);
        run.teleports.retain(|it| it.t < finish);
        run.stuck.retain(|it| it.end <= finish);
        run.quit = false;
    }

    /// Ends the run. Coverage is measured against `reachable` and whatever else the run stood on.
    pub fn finish(&mut self, ticks: u32, reachable: Option<&FxHashSet<IVec2>>) -> Run {
        let cells = reachable
            .map_or(self.visited.len(), |it| it.len() + self.visited.difference(it).count());
        self.stuck.reset(&mut self.run, ticks);
        if let Some(finish) = self.run.time_to_goal {
            self.forget_after(finish);
        }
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
