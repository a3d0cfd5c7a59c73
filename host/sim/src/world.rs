//! A running game: its state, its behavior guests, and the order of a tick.

mod editing;
mod imports;
mod packed_tick;
mod spawning;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use playcrew_game::input::Press;
use playcrew_game::{DT, Message};
use playcrew_sandbox::behavior::{Delivery, Happening, Instance, Moment, SceneImports, Turn};
use playcrew_sandbox::{Fault, Random};
use playcrew_scene::{EntityId, Event, MessageKind, Scene, Value};
use wander_abi::GAME_VARS;

use crate::level::Level;
use crate::scripts::{Body, LinkedScripts};
use crate::state::WorldState;
use packed_tick::SentToGuest;

/// Which script, by its number, is on which entity.
#[derive(Clone, Default)]
pub(crate) struct Attachments {
    /// The attached scripts, in scene order.
    pub attached: Vec<(EntityId, usize)>,
    /// The scripts that are waiting to be attached.
    pub pending: Vec<(EntityId, usize)>,
    /// The guest that keeps each entity's vars. The scene keeps the rest.
    pub var_owners: BTreeMap<EntityId, usize>,
    /// What each guest was last sent.
    pub sent: Vec<SentToGuest>,
}

impl Attachments {
    /// To be called when `attached` has changed.
    pub fn invalidate_order(&mut self) {
        self.sent.iter_mut().for_each(|it| it.order_key = None);
    }
}

pub struct World {
    pub state: WorldState,
    pub(crate) scripts: Arc<LinkedScripts>,
    pub(crate) attachments: Attachments,
    /// `None` while one is being called, and for good once it has faulted.
    guests: Vec<Option<Instance>>,
    /// The guest whose import is being served.
    pub(crate) caller: usize,
    /// Kept so that its allocation is reused.
    spare_words: Vec<u32>,
}

/// A saved state of a world, which can be restored.
pub struct WorldSnapshot {
    state: WorldState,
    scripts: Arc<LinkedScripts>,
    attachments: Attachments,
    guest_memories: Vec<Option<Vec<u8>>>,
}

impl WorldSnapshot {
    pub fn state(&self) -> &WorldState {
        &self.state
    }

    /// The memory that the guests use.
    pub fn guest_bytes(&self) -> usize {
        self.guest_memories.iter().flatten().map(Vec::len).sum()
    }
}

impl World {
    pub fn new(level: &Level, seed: u64) -> Self {
        let mut state = level.state.clone();
        state.random = Random::game(seed);
        let pending =
            level.scripts().enumerate().map(|(number, script)| (script.entity, number)).collect();
        let attachments = Attachments { pending, ..Attachments::default() };
        let mut world = Self {
            state,
            scripts: level.linked.clone(),
            attachments,
            guests: Vec::new(),
            caller: 0,
            spare_words: Vec::new(),
        };
        world.attach_pending();
        world
    }

    pub(crate) fn attach_pending(&mut self) {
        while let Some(component) = self.scripts.guests.get(self.guests.len()) {
            let instance = component.start().map_err(|fault| self.report_fault(&fault)).ok();
            self.guests.push(instance);
        }
        if self.attachments.pending.is_empty() {
            return;
        }
        for (id, number) in std::mem::take(&mut self.attachments.pending) {
            if self.state.scene.get(id).is_some() {
                self.attach(id, number);
            }
        }
    }

    fn attach(&mut self, id: EntityId, number: usize) {
        let scripts = self.scripts.clone();
        let script = &scripts.scripts[number];
        let program = if let Body::Wander(program) = &script.body { program.key() } else { "" };
        // If no guest keeps the entity's vars yet, this guest may take them over.
        let offer = (!self.attachments.var_owners.contains_key(&id)).then(|| self.vars(id));
        let was_offered = offer.is_some();
        let took = self.call(script.guest, |instance, world| {
            instance.attach(world, id, number as u32, program, offer)
        });
        if was_offered && took == Some(true) {
            self.attachments.var_owners.insert(id, script.guest);
        }
        self.attachments.attached.push((id, number));
        self.attachments.invalidate_order();
    }

    /// Detaches the scripts of entities that are no longer in the scene.
    pub(crate) fn detach(&mut self, gone: &[EntityId]) {
        if gone.is_empty() {
            return;
        }
        let ended =
            self.attachments.attached.extract_if(.., |(id, _)| self.state.scene.get(*id).is_none());
        let mut to_notify: BTreeSet<_> =
            ended.map(|(id, number)| (id, self.scripts.scripts[number].guest)).collect();
        to_notify.extend(gone.iter().filter_map(|id| self.attachments.var_owners.remove_entry(id)));
        self.attachments.invalidate_order();
        for (id, guest) in to_notify {
            self.call(guest, |instance, world| instance.detach(world, id, None));
        }
    }

    /// Calls an export of a guest. Returns `None` if the guest has faulted, now or before; the game
    /// goes on without it.
    pub(crate) fn call<R>(
        &mut self,
        guest: usize,
        export: impl FnOnce(&mut Instance, &mut Self) -> Result<R, Fault>,
    ) -> Option<R> {
        let mut instance = self.guests.get_mut(guest)?.take()?;
        let outer = std::mem::replace(&mut self.caller, guest);
        let outcome = export(&mut instance, self).map_err(|fault| self.report_fault(&fault)).ok();
        self.caller = outer;
        match outcome {
            Some(_) => self.guests[guest] = Some(instance),
            None => self.attachments.var_owners.retain(|_, owner| *owner != guest),
        }
        outcome
    }

    fn report_fault(&mut self, fault: &Fault) {
        self.state.push_message(Message {
            kind: MessageKind::RuntimeError,
            origin: None,
            text: format!("the behavior {fault}"),
        });
    }

    /// Reads an entity's vars from the guest that keeps them. `None` if the scene keeps them.
    pub(crate) fn guest_vars(&mut self, id: EntityId, only: Option<&str>) -> Option<Value> {
        let guest = *self.attachments.var_owners.get(&id)?;
        self.call(guest, |instance, world| instance.read_vars(world, id, only))
    }

    /// A map of the entity's vars as they are now.
    pub fn vars(&mut self, id: EntityId) -> Value {
        self.guest_vars(id, None).unwrap_or_else(|| {
            Value::map(self.state.scene.get(id).into_iter().flat_map(|it| it.vars.clone()))
        })
    }

    /// A map of what Wander's `game_var` holds.
    pub(crate) fn game_vars(&mut self) -> Value {
        let Some(guest) = self.first_wander_guest() else { return Value::None };
        self.call(guest, |it, world| it.read_vars(world, GAME_VARS, None)).unwrap_or_default()
    }

    /// Sets a var as a script would: an entity's, or the game's if `owner` is `None`.
    pub fn write_var(&mut self, owner: Option<EntityId>, name: &str, to: &Value) {
        match (owner, self.first_wander_guest()) {
            (Some(id), _) => _ = self.set_var(id, name.into(), to.clone()),
            (None, Some(guest)) => {
                self.call(guest, |it, world| it.write_var(world, GAME_VARS, name, to));
            }
            (None, None) => {}
        }
    }

    fn first_wander_guest(&self) -> Option<usize> {
        self.scripts.scripts.iter().find(|it| matches!(it.body, Body::Wander(_))).map(|it| it.guest)
    }

    /// The name of each of the entity's scripts, with a description of its states and waits.
    pub fn inspect(&mut self, id: EntityId) -> Vec<(String, Value)> {
        let (scripts, own) = (
            self.scripts.clone(),
            Vec::from_iter(self.attachments.attached.iter().copied().filter(|it| it.0 == id)),
        );
        let inspect = |(_, number): (_, usize)| {
            let script = &scripts.scripts[number];
            let description = self
                .call(script.guest, |instance, world| instance.inspect(world, id, number as u32));
            (script.name.clone(), description.unwrap_or_default())
        };
        own.into_iter().map(inspect).collect()
    }

    pub(crate) fn turns(&self, guest: usize, dt: f32) -> Vec<Turn> {
        let mut last = None;
        let own = self
            .attachments
            .attached
            .iter()
            .filter(|(_, number)| self.scripts.scripts[*number].guest == guest);
        self.state.turns(own.map(|it| it.0).filter(|id| last.replace(*id) != Some(*id)), dt)
    }

    pub fn step(&mut self) {
        self.attach_pending();
        let state = &mut self.state;
        let mut deliveries = Vec::new();
        let mut deliver = |target, what| deliveries.push(Delivery { target, what });
        if let Some(event) = state.clock.begin_tick() {
            deliver(None, event.into());
        }
        state.events.drain(|event, target| deliver(target, event.into()));
        state.physics.take_contacts().for_each(|(target, what)| deliver(Some(target), what));
        state.input.begin_tick(|press| match press {
            Press::Key(key) => deliver(None, Happening::Key(key.into())),
            Press::Action(name) => deliver(None, Happening::Action(name.into())),
            Press::Click(id) => deliver(Some(id), Happening::Click),
        });
        state.relocations.clear();
        state.spawned_this_tick = 0;

        let now = state.now();
        for guest in 0..self.guests.len() {
            self.tick_guest(guest, now, &deliveries);
        }
        let gone = self.remove_destroyed();
        self.detach(&gone);
        self.attach_pending();

        let state = &mut self.state;
        state.sync();
        if let Some(dt) = state.clock.running_dt() {
            state.steer_agents(dt);
            for it in state.physics.move_characters(&mut state.scene, dt) {
                for [receiver, other] in [[it.character, it.mover], [it.mover, it.character]] {
                    let name = "crushed".into();
                    let event = Event { name, sender: Some(other), payload: Value::None };
                    _ = state.emit(event, Some(receiver));
                }
            }
            state.sync();
            for id in state.physics.move_bodies(&mut state.scene, dt) {
                _ = state.emit(
                    Event { name: "joint_broken".into(), sender: Some(id), payload: Value::None },
                    Some(id),
                );
            }
            state.sync();
            state.physics.find_contacts();
            state.clock.time += f64::from(dt);
        }
        state.input.end_tick();
        state.frame += 1;
    }

    /// The scene as a frame shows it, `ahead` seconds after the last tick and `dt` after the last
    /// frame. Whatever scripts change for the frame is undone, except their messages.
    pub fn display(&mut self, ahead: f32, dt: f32) -> Scene {
        let (before, now) = (self.state.clone(), self.state.now());
        let ahead = before.clock.running_dt().map_or(0.0, |tick| ahead * tick / DT);
        let now = Moment { time: now.time + f64::from(ahead), ..now };
        for guest in 0..self.guests.len() {
            let order = self.turns(guest, dt);
            self.call(guest, |instance, world| instance.display(world, now, &order));
        }
        let shown = std::mem::replace(&mut self.state, before);
        (self.state.messages, self.state.script_errors) = (shown.messages, shown.script_errors);
        self.attachments.pending.clear();
        shown.scene
    }

    /// Starts a new world from a snapshot.
    pub fn resume(snapshot: &WorldSnapshot) -> Self {
        let WorldSnapshot { state, scripts, attachments, .. } = snapshot;
        let mut world = Self {
            state: state.clone(),
            scripts: scripts.clone(),
            attachments: attachments.clone(),
            guests: Vec::new(),
            caller: 0,
            spare_words: Vec::new(),
        };
        world.restore(snapshot);
        world
    }

    pub fn snapshot(&mut self) -> WorldSnapshot {
        let guest_memories = (0..self.guests.len())
            .map(|guest| self.call(guest, |instance, _| instance.save()))
            .collect();
        WorldSnapshot {
            guest_memories,
            state: self.state.clone(),
            scripts: self.scripts.clone(),
            attachments: self.attachments.clone(),
        }
    }

    /// The snapshot must be of a world of the same level.
    pub fn restore(&mut self, snapshot: &WorldSnapshot) {
        if !Arc::ptr_eq(&self.scripts, &snapshot.scripts) {
            self.guests.clear();
        }
        self.guests.resize_with(snapshot.guest_memories.len(), || None);
        (self.state, self.scripts, self.attachments) =
            (snapshot.state.clone(), snapshot.scripts.clone(), snapshot.attachments.clone());
        for (guest, memory) in snapshot.guest_memories.iter().enumerate() {
            let instance = self.guests[guest].take();
            if let Some(memory) = memory {
                self.guests[guest] = instance.or_else(|| self.scripts.guests[guest].start().ok());
                self.call(guest, |instance, _| instance.restore(memory));
            }
        }
    }
}
