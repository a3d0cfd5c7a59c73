//! One run of a Godot game, and its snapshots.
//!
//! Godot cannot save a state exactly. So `resume` plays the run again from its start, and what comes
//! of it can be reported, while `restore` is quick and close, for experiments.

use std::any::Any;
use std::sync::Arc;

use glam::Vec2;
use playcrew_game::{Observation, ReplayedTicks, Session, Snapshot, TICKS_PER_SECOND};
use playcrew_project::Result;
use playcrew_scene::{EntityId, InputEvent, Scene, Value};

use crate::engine::Engine;
use crate::pool::Ticket;
use crate::protocol::{Edit, KEY_PREFIX, Reply, Request, Step, Vars};
use crate::timeline::Timeline;
use crate::view::View;

/// Separates a node's path from its variable's name, among the variables of the whole game.
const VAR_SEPARATOR: char = ':';

/// A state that would be restored badly is played to again, unless that takes more ticks than this.
const MAX_REPLAYED_TICKS: u32 = 20 * TICKS_PER_SECOND;

/// What a session and its snapshots both have.
#[derive(Clone)]
struct State {
    engine: Arc<Engine>,
    view: View,
    /// Whether Godot has each of the engine's inputs down.
    down: Vec<bool>,
    /// What the next tick begins with.
    next: Step,
    vars: Option<Arc<Vars>>,
}

pub struct GodotSession {
    state: State,
    timeline: Timeline,
    ticket: Ticket,
    /// The timeline has changed other than by playing, so the process is not at its end.
    is_stale: bool,
    /// The scene before it was edited, if it has been since the last tick.
    unedited: Option<Scene>,
}

struct GodotSnapshot {
    state: State,
    timeline: Arc<Timeline>,
    /// `None` if it is to be played to again.
    saved: Option<Arc<str>>,
}

/// JSON has no room for all 64 bits.
fn short_seed(seed: u64) -> u32 {
    (seed ^ seed >> 32) as u32
}

impl GodotSession {
    /// `view` is that of the loaded level, whose shapes need not be built again.
    pub fn start(engine: Arc<Engine>, mut view: View, seed: u64) -> Self {
        let (ticket, seed) = (engine.pool.ticket(), short_seed(seed));
        view.input = engine.idle_input();
        if let Err(error) = engine.start(ticket, seed, &mut view) {
            view.fail(error.message);
        }
        let down = vec![false; engine.inputs.len()];
        let state = State { engine, view, down, next: Step::default(), vars: None };
        Self {
            state,
            timeline: Timeline::from_start(seed),
            ticket,
            is_stale: false,
            unedited: None,
        }
    }

    pub fn view(&self) -> &View {
        &self.state.view
    }

    pub fn try_call(&mut self, request: &Request) -> Result<Reply> {
        let engine = &self.state.engine;
        let mut lease = engine.pool.lease(self.ticket)?;
        if std::mem::take(&mut self.is_stale) || !lease.is_as_left {
            self.timeline.play(&mut lease, &engine.launch)?;
        }
        lease.call(request)
    }

    /// A failure ends the run, and shows in its view.
    fn call(&mut self, request: &Request) -> Option<Reply> {
        if self.view().failure.is_some() {
            return None;
        }
        self.try_call(request).map_err(|error| self.state.view.fail(error.message)).ok()
    }

    /// Notes the scene's edits for the next tick.
    fn take_edits(&mut self) {
        let Some(unedited) = self.unedited.take() else { return };
        let view = &mut self.state.view;
        let mut edited = std::mem::replace(&mut view.scene, unedited);
        self.state.next.edits.extend(view.edits_to(&edited));
        // The bridge will report what was added, under ids of its own.
        let added = edited.iter().map(|it| it.id).filter(|id| view.scene.get(*id).is_none());
        edited.remove(&Vec::from_iter(added));
        view.scene = edited;
    }

    fn input_changes(&mut self) -> Vec<(Arc<str>, bool)> {
        let State { engine, view, down, .. } = &mut self.state;
        view.input.begin_tick(|_| {});
        let mut changes = Vec::new();
        for (input, was_down) in engine.inputs.iter().zip(down) {
            let is_down = match input.name.strip_prefix(KEY_PREFIX) {
                Some(key) => view.input.is_down(key),
                None => view.input.action(&input.name).is_ok_and(|it| it.held),
            };
            if std::mem::replace(was_down, is_down) != is_down {
                changes.push((input.name.clone(), is_down));
            }
        }
        view.input.end_tick();
        changes
    }

    pub fn all_vars(&mut self) -> Arc<Vars> {
        let known = self.state.vars.clone();
        let vars = known.or_else(|| Some(Arc::new(self.call(&Request::Vars)?.vars)));
        self.state.vars.insert(vars.unwrap_or_default()).clone()
    }
}

impl Drop for GodotSession {
    fn drop(&mut self) {
        self.state.engine.pool.release(self.ticket);
    }
}

impl Session for GodotSession {
    fn observe(&self) -> &dyn Observation {
        self.view()
    }

    fn send(&mut self, input: &InputEvent) -> Result<(), String> {
        self.state.view.input.apply(input)
    }

    fn step(&mut self) {
        self.take_edits();
        let mouse = Some(self.view().input.mouse_delta()).filter(|it| *it != Vec2::ZERO);
        let inputs = self.input_changes();
        let step = Step { inputs, mouse, ticks: 1, ..std::mem::take(&mut self.state.next) };
        let frame = self.call(&Request::Step { steps: std::slice::from_ref(&step) });
        self.timeline.push(step);
        let State { engine, view, vars, .. } = &mut self.state;
        (view.tick, *vars) = (view.tick + 1, None);
        match frame {
            Some(frame) => view.apply(frame, &engine.context()),
            None => view.forget_last_tick(),
        }
    }

    fn save(&mut self) -> Box<dyn Snapshot> {
        self.take_edits();
        let is_long = self.view().tick > MAX_REPLAYED_TICKS;
        let saved = self.call(&Request::Save).filter(|it| it.faithful || is_long);
        let saved = saved.and_then(|it| it.state);
        Box::new(GodotSnapshot {
            state: self.state.clone(),
            timeline: self.timeline.share(),
            saved,
        })
    }

    fn restore(&mut self, snapshot: &dyn Snapshot) {
        let it: &GodotSnapshot =
            (snapshot as &dyn Any).downcast_ref().expect("the snapshot is of the same game");
        (self.state, self.timeline) = (it.state.clone(), it.quick_timeline());
        (self.is_stale, self.unedited) = (true, None);
    }

    fn reseed(&mut self, seed: u64) {
        self.state.next.seed = Some(short_seed(seed));
    }

    fn scene_mut(&mut self) -> &mut Scene {
        self.unedited.get_or_insert_with(|| self.state.view.scene.clone());
        &mut self.state.view.scene
    }

    fn clear_messages(&mut self) {
        self.state.view.messages.clear();
    }

    fn vars(&mut self, owner: Option<EntityId>) -> Value {
        let (all, view) = (self.all_vars(), self.view());
        let Some(owner) = owner else {
            let scripts = view.scene.iter().filter_map(|it| view.script_of(it.id));
            let owned = rustc_hash::FxHashSet::from_iter(scripts.map(|it| &it.node));
            let others = all.iter().filter(|it| !owned.contains(it.0)).flat_map(|(node, vars)| {
                vars.iter().map(move |it| (format!("{node}{VAR_SEPARATOR}{}", it.0), it.1))
            });
            return Value::map(others.map(|(name, it)| (name, Value::from_plain_json(it))));
        };
        let own = view.script_of(owner).and_then(|it| all.get(&it.node)).into_iter().flatten();
        Value::map(own.map(|(name, it)| (name.clone(), Value::from_plain_json(it))))
    }

    fn set_var(&mut self, owner: Option<EntityId>, name: &str, to: &Value) {
        let place = match owner {
            Some(id) => self.view().script_of(id).map(|it| (it.node.as_str(), name)),
            None => name.rsplit_once(VAR_SEPARATOR),
        };
        let edit = place.map(|(node, name)| Edit::Var {
            node: node.into(),
            name: name.into(),
            value: to.to_json(),
        });
        self.state.next.edits.extend(edit);
    }
}

impl GodotSnapshot {
    fn quick_timeline(&self) -> Timeline {
        match self.saved.clone() {
            Some(state) => Timeline::from_saved(state, self.timeline.clone()),
            None => Timeline::clone(&self.timeline),
        }
    }
}

impl Snapshot for GodotSnapshot {
    fn observe(&self) -> &dyn Observation {
        &self.state.view
    }

    fn resume(&self) -> Box<dyn Session> {
        let is_exact = self.timeline.is_exact();
        Box::new(GodotSession {
            state: self.state.clone(),
            timeline: if is_exact {
                Timeline::clone(&self.timeline)
            } else {
                self.quick_timeline()
            },
            ticket: self.state.engine.pool.ticket(),
            is_stale: true,
            unedited: None,
        })
    }

    fn replayed_ticks(&self) -> ReplayedTicks {
        // A replay is about twice as fast as play.
        let whole = self.timeline.ticks() / 2;
        let quick = if self.saved.is_some() { 0 } else { whole };
        let to_resume = if self.timeline.is_exact() { whole } else { quick };
        ReplayedTicks { to_resume, to_restore: quick }
    }

    fn bytes(&self) -> usize {
        self.saved.as_ref().map_or(0, |it| it.len()) + 300 * self.state.view.scene.count()
    }
}
