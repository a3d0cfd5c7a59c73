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
use crate::nav_layout::NavLayout;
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
    pub relocations: Relocations,
    /// Said and not yet taken. Past a cap only the first of them are kept.
    pub messages: Vec<Message>,
    /// Every script error so far, kept or not.
    pub script_errors: u32,
    pub(crate) directory: Arc<Directory>,
    pub(crate) navigation: Navigation,
    pub(crate) nav_layout: NavLayout,
    pub(crate) random: Random,
    pub(crate) doomed: BTreeSet<EntityId>,
    pub(crate) spawned_this_tick: u32,
    motion: FxHashMap<EntityId, Motion>,
    /// The entities that have a camera or once had.
    cameras: BTreeSet<EntityId>,
    /// Empty, and kept for its memory.
    spare_ids: Vec<EntityId>,
}

/// How far scripts put entities on the last tick by writing their positions.
/// Many are noted and few are asked about, so it is a list.
#[derive(Clone, Default)]
pub struct Relocations {
    distances: Vec<(EntityId, f32)>,
    teleported: Vec<EntityId>,
}

impl Relocations {
    #[inline]
    pub(crate) fn note(&mut self, id: EntityId, distance: f32) {
        match self.distances.last_mut() {
            Some((last, furthest)) if *last == id => *furthest = furthest.max(distance),
            _ => self.distances.push((id, distance.max(0.0))),
        }
    }

    pub(crate) fn note_teleport(&mut self, id: EntityId) {
        self.teleported.push(id);
    }

    pub(crate) fn clear(&mut self) {
        self.distances.clear();
        self.teleported.clear();
    }

    /// Whether a script called `teleport` on it, over whatever distance.
    pub fn was_teleported(&self, id: EntityId) -> bool {
        self.teleported.contains(&id)
    }

    pub fn furthest(&self, id: EntityId) -> Option<f32> {
        self.distances.iter().filter(|it| it.0 == id).map(|it| it.1).reduce(f32::max)
    }
}

/// An entity when it last changed.
#[derive(Clone)]
struct Motion {
    position: Vec3,
    velocity: Vec3,
    frame: u32,
    /// It had no component that anything here keeps track of.
    is_inert: bool,
}

impl Stage {
    pub(crate) fn new(mut scene: Scene, models: Models, input_map: InputMap) -> Self {
        // It may come from another stage, which has taken its changes.
        scene.touch_all();
        let mut stage = Self {
            physics: Physics::new(&scene),
            random: Random::game(scene.seed),
            directory: Arc::new(Directory::of(&scene)),
            navigation: Navigation::default(),
            nav_layout: NavLayout::of(&scene),
            scene,
            models: Arc::new(models),
            input: Input::new(input_map),
            frame: 0,
            clock: Clock::default(),
            events: Queue::default(),
            relocations: Relocations::default(),
            messages: Vec::new(),
            script_errors: 0,
            doomed: BTreeSet::new(),
            spawned_this_tick: 0,
            motion: FxHashMap::default(),
            cameras: BTreeSet::new(),
            spare_ids: Vec::new(),
        };
        stage.sync();
        stage.physics.forget_disturbances();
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
    #[inline]
    pub(crate) fn sync(&mut self) {
        if self.scene.is_touched() {
            self.sync_touched();
        }
    }

    fn sync_touched(&mut self) {
        let (mut changed, mut below) = (std::mem::take(&mut self.spare_ids), BTreeSet::new());
        self.scene.take_touched(&mut changed);
        for id in changed.drain(..) {
            if self.sync_one(id) {
                below.extend(self.scene.subtree(id).skip(1).map(|it| it.id));
            }
        }
        below.into_iter().for_each(|id| _ = self.sync_one(id));
        self.spare_ids = changed;
    }

    /// Says whether it has children.
    fn sync_one(&mut self, id: EntityId) -> bool {
        self.nav_layout.touch(id);
        let Some(entity) = self.scene.get(id) else {
            self.motion.remove(&id);
            self.refresh(id);
            return false;
        };
        let (own, has_children) = (&entity.components, !entity.children().is_empty());
        let is_inert = own.collider.is_none()
            && own.body.is_none()
            && own.character.is_none()
            && own.joint.is_none()
            && own.physics_world.is_none()
            && own.nav_agent.is_none()
            && own.camera.is_none();
        let position =
            entity.parent().map_or(own.transform.position, |_| self.scene.world_position(id));
        let frame = self.frame;
        let last = self.motion.entry(id).or_insert(Motion {
            position,
            velocity: Vec3::ZERO,
            frame,
            is_inert,
        });
        let so_far = if last.frame == frame { last.velocity } else { Vec3::ZERO };
        let velocity = so_far + (position - last.position) / DT;
        if !(std::mem::replace(last, Motion { position, velocity, frame, is_inert }).is_inert
            && is_inert)
        {
            self.refresh(id);
        }
        has_children
    }

    fn refresh(&mut self, id: EntityId) {
        self.physics.refresh(&self.scene, &self.models, id);
        self.navigation.refresh(&self.scene, id);
        if self.scene.get(id).is_some_and(|it| it.components.camera.is_some()) {
            self.cameras.insert(id);
        }
    }

    /// Metres a second over the last tick.
    pub fn velocity(&self, id: EntityId) -> Vec3 {
        self.recent_motion(id).map_or(Vec3::ZERO, |it| it.velocity)
    }

    fn recent_motion(&self, id: EntityId) -> Option<&Motion> {
        self.motion.get(&id).filter(|it| it.frame + 1 >= self.frame)
    }

    /// Whether the last tick left an entity and its descendants just as they were.
    pub fn has_rested(&self, id: EntityId) -> bool {
        self.motion.contains_key(&id)
            && self.scene.subtree(id).all(|it| self.recent_motion(it.id).is_none())
    }

    /// The active ones, in scene order.
    pub fn tagged(&self, tag: &str) -> impl Iterator<Item = EntityId> + use<'_> {
        self.directory.tags.get(tag).iter().copied().filter(|id| self.scene.is_active(*id))
    }

    /// As the scene's own, with no search through all of it.
    pub fn game_camera(&self) -> Option<&Entity> {
        let all = self
            .cameras
            .iter()
            .filter(|id| self.scene.is_active(**id))
            .filter_map(|id| self.scene.get(*id));
        all.filter(|it| it.is_a_primary_camera()).min_by_key(|it| self.scene.index_of(it.id))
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

pub(crate) fn gone(id: EntityId) -> String {
    format!("entity #{id} no longer exists")
}
