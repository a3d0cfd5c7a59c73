//! All of a running game but its guests. A clone is a snapshot.

use std::collections::BTreeSet;
use std::sync::Arc;

use glam::Vec3;
use playcrew_sandbox::behavior::{Answer, Event, Moment};
use playcrew_scene::input_map::InputMap;
use playcrew_scene::{Bounds, Entity, EntityId, Models, Scene};
use rustc_hash::FxHashMap;

use crate::clock::Clock;
use crate::directory::Directory;
use crate::events::Queue;
use crate::navigation::Navigation;
use crate::physics::Physics;
use crate::{DT, Input, Message, MessageKind, Random};

const MAX_MESSAGES: usize = 500;

#[derive(Clone)]
pub struct Stage {
    pub scene: Scene,
    pub models: Arc<Models>,
    pub physics: Physics,
    pub input: Input,
    /// Ticks completed.
    pub frame: u32,
    pub clock: Clock,
    /// Emitted on the last tick and heard on the next.
    pub events: Queue,
    /// How far scripts put each entity on the last tick by writing its position, at most.
    pub relocations: FxHashMap<EntityId, f32>,
    /// Said and not yet taken. Past a cap only the first of them are kept.
    pub messages: Vec<Message>,
    /// Every script error so far, kept or not.
    pub script_errors: u32,
    pub(crate) directory: Arc<Directory>,
    pub(crate) navigation: Navigation,
    pub(crate) random: Random,
    pub(crate) doomed: BTreeSet<EntityId>,
    pub(crate) spawned_this_tick: u32,
    /// Where each entity was when it last changed, its velocity, and the frame that this is for.
    motion: FxHashMap<EntityId, (Vec3, Vec3, u32)>,
}

impl Stage {
    pub(crate) fn new(mut scene: Scene, models: Models, input_map: InputMap) -> Self {
        // It may come from another stage, which has taken its changes.
        scene.touch_all();
        let mut stage = Self {
            physics: Physics::new(&scene),
            random: Random::game(scene.seed),
            directory: Arc::new(Directory::of(&scene)),
            navigation: Navigation::of(&scene),
            scene,
            models: Arc::new(models),
            input: Input::new(input_map),
            frame: 0,
            clock: Clock::default(),
            events: Queue::default(),
            relocations: FxHashMap::default(),
            messages: Vec::new(),
            script_errors: 0,
            doomed: BTreeSet::new(),
            spawned_this_tick: 0,
            motion: FxHashMap::default(),
        };
        stage.sync();
        stage.physics.find_footing(&stage.scene);
        stage
    }

    /// For a scene that is being edited. No script will run on it.
    pub fn of(scene: Scene, inputs: &mut playcrew_scene::Inputs) -> playcrew_project::Result<Self> {
        let models = Models::of(&scene, inputs)?;
        Ok(Self::new(scene, models, InputMap::load(inputs)?))
    }

    pub fn now(&self) -> Moment {
        Moment { frame: self.frame, time: self.clock.time, dt: self.clock.dt() }
    }

    pub(crate) fn entity(&self, id: EntityId) -> Answer<&Entity> {
        self.scene.get(id).ok_or_else(|| gone(id))
    }

    pub(crate) fn entity_mut(&mut self, id: EntityId) -> Answer<&mut Entity> {
        self.scene.get_mut(id).ok_or_else(|| gone(id))
    }

    pub fn emit(&mut self, event: Event, target: Option<EntityId>) -> Answer<()> {
        target.map(|id| self.entity(id)).transpose()?;
        self.events.push(event, target)
    }

    pub(crate) fn say(&mut self, message: Message) {
        // A flood of logs leaves room for the error that explains it.
        let room = if message.kind == MessageKind::Log { MAX_MESSAGES } else { 2 * MAX_MESSAGES };
        self.script_errors += u32::from(message.kind == MessageKind::RuntimeError);
        if self.messages.len() < room {
            self.messages.push(message);
        }
    }

    /// Brings physics up to date with whatever changed in the scene.
    pub(crate) fn sync(&mut self) {
        let mut changed = self.scene.take_touched();
        let below = changed.iter().flat_map(|id| self.scene.subtree(*id).skip(1)).map(|it| it.id);
        changed.extend(below.collect::<BTreeSet<_>>());
        for id in changed {
            self.physics.refresh(&self.scene, &self.models, id);
            self.navigation.refresh(&self.scene, id);
            if self.scene.get(id).is_none() {
                self.motion.remove(&id);
                continue;
            }
            let now = self.scene.world_position(id);
            let (before, velocity, frame) =
                self.motion.entry(id).or_insert((now, Vec3::ZERO, self.frame));
            let so_far = if *frame == self.frame { *velocity } else { Vec3::ZERO };
            (*velocity, *before, *frame) = (so_far + (now - *before) / DT, now, self.frame);
        }
    }

    /// Metres a second over the last tick.
    pub fn velocity(&self, id: EntityId) -> Vec3 {
        let recent = self.motion.get(&id).filter(|(.., frame)| frame + 1 >= self.frame);
        recent.map_or(Vec3::ZERO, |(_, velocity, _)| *velocity)
    }

    /// Round an entity's mesh alone.
    pub fn mesh_bounds(&self, entity: &Entity) -> Option<Bounds> {
        self.models.bounds(&self.scene, entity)
    }

    /// Round the meshes and colliders of an entity and its descendants; a 1 m cube without any.
    pub fn bounds(&self, id: EntityId) -> Bounds {
        let parts = self
            .scene
            .subtree(id)
            .filter(|it| it.enabled)
            .flat_map(|it| [self.mesh_bounds(it), self.physics.bounds(it.id)]);
        let bare = || Bounds::around(self.scene.world_position(id), Vec3::splat(0.5));
        parts.flatten().reduce(Bounds::union).unwrap_or_else(bare)
    }
}

fn gone(id: EntityId) -> String {
    format!("entity #{id} no longer exists")
}
