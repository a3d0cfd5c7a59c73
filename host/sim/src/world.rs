//! A running game: its stage, its behavior guests, and the order of a tick.

use std::collections::BTreeMap;
use std::sync::Arc;

use playcrew_sandbox::Fault;
use playcrew_sandbox::behavior::{Delivery, Instance};
use playcrew_scene::{EntityId, Scene, Value};

use crate::scripts::{Body, Linked};
use crate::{Level, Message, MessageKind, Random, Stage};

pub struct World {
    pub stage: Stage,
    pub(crate) scripts: Arc<Linked>,
    /// `None` while one is being called, and for good once it has faulted.
    guests: Vec<Option<Instance>>,
    /// The guest that keeps each entity's vars. The scene keeps the rest.
    pub(crate) var_keepers: BTreeMap<EntityId, usize>,
}

/// A moment of a world, to go back to.
pub struct Snapshot {
    stage: Stage,
    images: Vec<Option<Vec<u8>>>,
    var_keepers: BTreeMap<EntityId, usize>,
}

impl World {
    pub fn new(level: &Level, seed: u64) -> Self {
        Self::start(level.stage.clone(), level.scripts.clone(), seed)
    }

    pub(crate) fn start(mut stage: Stage, scripts: Arc<Linked>, seed: u64) -> Self {
        stage.random = Random::game(seed);
        let mut world = Self {
            stage,
            scripts: scripts.clone(),
            guests: Vec::new(),
            var_keepers: BTreeMap::new(),
        };
        for (guest, (component, numbers)) in scripts.guests.iter().enumerate() {
            let instance = component.start().map_err(|fault| world.report(&fault)).ok();
            world.guests.push(instance);
            numbers.iter().for_each(|number| world.attach(guest, *number));
        }
        world
    }

    fn attach(&mut self, guest: usize, number: u32) {
        let script = self.scripts.scripts[number as usize].clone();
        let program = if let Body::Wander(program) = &script.body { program.key() } else { "" };
        let offer =
            (!self.var_keepers.contains_key(&script.entity)).then(|| self.vars(script.entity));
        let was_offered = offer.is_some();
        let took = self.call(guest, |instance, world| {
            instance.attach(world, script.entity, number, program, offer)
        });
        if was_offered && took == Some(true) {
            self.var_keepers.insert(script.entity, guest);
        }
    }

    /// `None` if the guest has faulted, now or before. The game goes on without it.
    pub(crate) fn call<R>(
        &mut self,
        guest: usize,
        export: impl FnOnce(&mut Instance, &mut Self) -> Result<R, Fault>,
    ) -> Option<R> {
        let mut instance = self.guests.get_mut(guest)?.take()?;
        let outcome = export(&mut instance, self).map_err(|fault| self.report(&fault)).ok();
        match outcome {
            Some(_) => self.guests[guest] = Some(instance),
            None => self.var_keepers.retain(|_, keeper| *keeper != guest),
        }
        outcome
    }

    fn report(&mut self, fault: &Fault) {
        self.stage.say(Message {
            kind: MessageKind::RuntimeError,
            origin: None,
            text: format!("the behavior {fault}"),
        });
    }

    /// A map of the entity's vars as they are now.
    pub fn vars(&mut self, id: EntityId) -> Value {
        let keeper = self.var_keepers.get(&id).copied();
        let kept = keeper
            .and_then(|guest| self.call(guest, |instance, world| instance.read_vars(world, id)));
        kept.unwrap_or_else(|| {
            Value::map(self.stage.scene.get(id).into_iter().flat_map(|it| it.vars.clone()))
        })
    }

    /// A copy of the scene that also has the vars which guests keep.
    pub fn scene_now(&mut self) -> Scene {
        let mut scene = self.stage.scene.clone();
        for id in self.var_keepers.keys().copied().collect::<Vec<_>>() {
            if let (Value::Map(vars), Some(entity)) = (self.vars(id), scene.get_mut(id)) {
                entity.vars = *vars;
            }
        }
        scene
    }

    /// Goes on with an edited copy of [`scene_now`](Self::scene_now).
    pub fn adopt(&mut self, scene: Scene) {
        let old = std::mem::replace(&mut self.stage.scene, scene);
        let gone: Vec<_> =
            old.iter().map(|it| it.id).filter(|id| self.stage.scene.get(*id).is_none()).collect();
        gone.into_iter().for_each(|id| self.detach(id));
        for (id, guest) in self.var_keepers.clone() {
            let (kept, edited) = (
                self.vars(id),
                self.stage.scene.get(id).map(|it| it.vars.clone()).unwrap_or_default(),
            );
            for (name, value) in edited.iter().filter(|(name, value)| kept.get(name) != *value) {
                self.call(guest, |instance, world| instance.write_var(world, id, name, value));
            }
        }
        let is_moved =
            |id: &EntityId| old.world_position(*id) != self.stage.scene.world_position(*id);
        let moved: Vec<_> = old.iter().map(|it| it.id).filter(is_moved).collect();
        moved.into_iter().for_each(|id| self.stage.physics.lift_off(id));
        self.stage.sync();
    }

    pub fn step(&mut self) {
        let stage = &mut self.stage;
        let events = std::mem::take(&mut stage.events)
            .into_iter()
            .map(|(event, target)| (target, event.into()));
        let contacts =
            stage.physics.take_contacts().into_iter().map(|(target, what)| (Some(target), what));
        let all = events.chain(contacts).chain(stage.input.begin_tick());
        let deliveries: Vec<_> = all.map(|(target, what)| Delivery { target, what }).collect();
        stage.relocations.clear();
        stage.spawned_this_tick = 0;

        let (now, scripts) = (stage.now(), self.scripts.clone());
        for (guest, (_, numbers)) in scripts.guests.iter().enumerate() {
            let entities = numbers.iter().map(|number| scripts.scripts[*number as usize].entity);
            let mut order: Vec<_> = entities.filter(|id| self.stage.scene.is_active(*id)).collect();
            order.dedup();
            self.call(guest, |instance, world| instance.tick(world, now, &order, &deliveries));
        }
        self.destroy_doomed();

        let stage = &mut self.stage;
        stage.sync();
        stage.physics.move_characters(&mut stage.scene);
        stage.sync();
        stage.physics.find_contacts();
        stage.input.end_tick();
        stage.frame += 1;
    }

    fn destroy_doomed(&mut self) {
        if self.stage.doomed.is_empty() {
            return;
        }
        let doomed: Vec<_> = std::mem::take(&mut self.stage.doomed).into_iter().collect();
        self.stage.scene.remove(&doomed).into_iter().for_each(|id| self.detach(id));
    }

    fn detach(&mut self, id: EntityId) {
        self.var_keepers.remove(&id);
        for guest in 0..self.guests.len() {
            self.call(guest, |instance, world| instance.detach(world, id));
        }
    }

    pub fn snapshot(&mut self) -> Snapshot {
        let images = (0..self.guests.len())
            .map(|guest| self.call(guest, |instance, _| instance.save()))
            .collect();
        Snapshot { images, stage: self.stage.clone(), var_keepers: self.var_keepers.clone() }
    }

    /// The snapshot must be of a world of the same level.
    pub fn restore(&mut self, snapshot: &Snapshot) {
        (self.stage, self.var_keepers) = (snapshot.stage.clone(), snapshot.var_keepers.clone());
        for (guest, image) in snapshot.images.iter().enumerate() {
            let instance = self.guests[guest].take();
            if let Some(image) = image {
                self.guests[guest] = instance.or_else(|| self.scripts.guests[guest].0.start().ok());
                self.call(guest, |instance, _| instance.restore(image));
            }
        }
    }
}
