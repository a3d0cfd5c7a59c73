//! All of a running game but its guests. A clone is a snapshot.

mod motion;
mod nav_layout;
mod navigation;
pub(crate) mod process;
mod settling;

use std::collections::BTreeSet;
use std::sync::Arc;

use glam::Vec3;
use playcrew_game::{Colliders, InputState, Message, Observation, Relocations};
use playcrew_sandbox::Random;
use playcrew_sandbox::behavior::{Answer, Moment, Part};
use playcrew_scene::components::Transform;
use playcrew_scene::input_map::InputMap;
use playcrew_scene::{Entity, EntityId, Event, InputEvent, MessageKind, Models, Scene};

use crate::clock::Clock;
use crate::events::EventQueue;
use crate::index::NameIndex;
use crate::physics::Physics;
use motion::{Motion, Motions};
use nav_layout::NavLayout;
pub use navigation::NavPath;
use navigation::Navigation;

const MAX_MESSAGES: usize = 500;

#[derive(Clone)]
pub struct WorldState {
    pub scene: Scene,
    pub models: Arc<Models>,
    pub physics: Physics,
    pub input: InputState,
    /// Ticks completed.
    pub frame: u32,
    pub clock: Clock,
    /// The events that were emitted on the last tick. They are delivered on the next.
    pub events: EventQueue,
    pub relocations: Relocations,
    /// The messages that have not been cleared yet. Past a limit, new ones are dropped.
    pub messages: Vec<Message>,
    /// Every script error so far, kept or not.
    pub script_errors: u32,
    pub(crate) index: Arc<NameIndex>,
    navigation: Navigation,
    nav_layout: NavLayout,
    pub(crate) random: Random,
    pub(crate) to_destroy: BTreeSet<EntityId>,
    pub(crate) spawned_this_tick: u32,
    motion: Motions,
    /// The entities that have, or once had, a camera.
    cameras: BTreeSet<EntityId>,
    /// An empty buffer, kept so that its allocation is reused.
    spare_ids: Vec<EntityId>,
}

impl WorldState {
    pub(crate) fn new(mut scene: Scene, models: Models, input_map: InputMap) -> Self {
        // The scene may come from another state, which has already consumed its list of changes.
        scene.touch_all();
        let mut state = Self {
            physics: Physics::new(&scene),
            random: Random::game(scene.seed),
            index: Arc::new(NameIndex::of(&scene)),
            navigation: Navigation::default(),
            nav_layout: NavLayout::of(&scene),
            scene,
            models: Arc::new(models),
            input: InputState::new(input_map),
            frame: 0,
            clock: Clock::default(),
            events: EventQueue::default(),
            relocations: Relocations::default(),
            messages: Vec::new(),
            script_errors: 0,
            to_destroy: BTreeSet::new(),
            spawned_this_tick: 0,
            motion: Motions::default(),
            cameras: BTreeSet::new(),
            spare_ids: Vec::new(),
        };
        state.sync();
        state.physics.mark_loaded();
        state.physics.find_ground(&state.scene);
        state
    }

    /// The state of a scene that is being edited. No script will run on it.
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

    /// Writes a vector that is in range to a transform. `None` if the entity is gone.
    #[inline(always)]
    pub(crate) fn set_part(&mut self, id: EntityId, which: Part, to: Vec3) -> Option<()> {
        if let Some(motion) = self.motion.get_mut(id).filter(|it| it.stands_alone)
            && let Some(entity) = self.scene.get_untouched(id).filter(|it| it.parent().is_none())
        {
            let own = &mut entity.components.transform;
            let from = std::mem::replace(part_of(own, which), to);
            // Syncing would do only this, after finding the entity again.
            motion.record(if which == Part::Position { to } else { own.position }, self.frame);
            self.nav_layout.touch(id);
            if which == Part::Position {
                self.relocations.record(id, from.distance(to));
            }
            return Some(());
        }
        let entity = self.scene.get_to_move(id)?;
        let from = std::mem::replace(part_of(&mut entity.components.transform, which), to);
        if which == Part::Position {
            let distance = match entity.parent().map(|it| self.scene.world_matrix(it)) {
                None => from.distance(to),
                Some(it) => it.transform_point3(from).distance(it.transform_point3(to)),
            };
            self.relocations.record(id, distance);
        }
        Some(())
    }

    pub fn emit(&mut self, event: Event, target: Option<EntityId>) -> Answer<()> {
        if let Some(id) = target {
            self.entity(id)?;
        }
        self.events.push(event, target)
    }

    pub(crate) fn push_message(&mut self, message: Message) {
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
        let (mut changed, mut descendants) = (std::mem::take(&mut self.spare_ids), Vec::new());
        self.scene.take_touched(&mut changed);
        for id in changed.drain(..) {
            if self.sync_one(id) {
                descendants.extend(self.scene.subtree(id).skip(1).map(|it| it.id));
            }
        }
        descendants.sort_unstable();
        descendants.dedup();
        for id in descendants {
            self.sync_one(id);
        }
        self.spare_ids = changed;
    }

    /// Updates one entity, and returns whether it has children.
    #[inline(always)]
    fn sync_one(&mut self, id: EntityId) -> bool {
        self.nav_layout.touch(id);
        let Some(entity) = self.scene.get(id) else {
            self.motion.remove(id);
            self.refresh(id);
            return false;
        };
        let (own, has_children) = (&entity.components, !entity.children().is_empty());
        let edits = self.scene.edits();
        let last = self.motion.record(id, self.scene.world_position(id), self.frame);
        if last.edits.replace(edits) != Some(edits) {
            let is_inert = own.collider.is_none()
                && own.body.is_none()
                && own.character.is_none()
                && own.joint.is_none()
                && own.physics_world.is_none()
                && own.nav_agent.is_none()
                && own.camera.is_none();
            last.stands_alone = is_inert && !has_children && entity.parent().is_none();
            if !(std::mem::replace(&mut last.is_inert, is_inert) && is_inert) {
                self.refresh(id);
            }
        } else if !last.is_inert {
            self.physics.update_colliders(&self.scene, &self.models, id);
        }
        has_children
    }

    #[inline(never)]
    fn refresh(&mut self, id: EntityId) {
        self.physics.refresh(&self.scene, &self.models, id);
        self.navigation.refresh(&self.scene, id);
        if self.scene.get(id).is_some_and(|it| it.components.camera.is_some()) {
            self.cameras.insert(id);
        }
    }

    fn recent_motion(&self, id: EntityId) -> Option<&Motion> {
        self.motion.get(id).filter(|it| it.frame + 1 >= self.frame)
    }

    /// Applies an input event, which takes effect on the next tick.
    pub fn apply(&mut self, input: &InputEvent) -> Answer<()> {
        match input {
            InputEvent::Click(id) if !self.scene.is_active(*id) => {
                Err(format!("there is no active entity #{id} to click"))
            }
            InputEvent::Event(name, payload, target) => self.emit(
                Event { name: name.clone(), sender: None, payload: payload.clone() },
                *target,
            ),
            _ => self.input.apply(input),
        }
    }
}

impl Observation for WorldState {
    fn tick(&self) -> u32 {
        self.frame
    }

    fn random_state(&self) -> u64 {
        self.random.clone().draw().into()
    }

    fn scene(&self) -> &Scene {
        &self.scene
    }

    fn models(&self) -> &Models {
        &self.models
    }

    fn colliders(&self) -> &Colliders {
        &self.physics.colliders
    }

    fn input(&self) -> &InputState {
        &self.input
    }

    fn events(&self) -> &[(Event, Option<EntityId>)] {
        self.events.as_slice()
    }

    fn relocations(&self) -> &Relocations {
        &self.relocations
    }

    fn velocity(&self, id: EntityId) -> Vec3 {
        self.recent_motion(id).map_or(Vec3::ZERO, Motion::velocity)
    }

    fn ground(&self, id: EntityId) -> Option<EntityId> {
        self.physics.ground(id)
    }

    fn touched_by(&self, id: EntityId) -> Vec<EntityId> {
        self.physics.touched_by(id).collect()
    }

    fn is_grounded(&self, id: EntityId) -> bool {
        self.physics.is_grounded(id)
    }

    fn is_at_rest(&self, id: EntityId) -> bool {
        let children = self.scene.get(id).map_or(&[][..], Entity::children);
        self.motion.get(id).is_some_and(|it| it.frame + 1 < self.frame)
            && children.iter().all(|it| self.is_at_rest(*it))
    }

    fn tagged(&self, tag: &str) -> Vec<EntityId> {
        self.index.tags.get(tag).iter().copied().filter(|id| self.scene.is_active(*id)).collect()
    }

    fn messages(&self) -> &[Message] {
        &self.messages
    }

    fn script_errors(&self) -> u32 {
        self.script_errors
    }

    fn game_camera(&self) -> Option<&Entity> {
        let active = self.cameras.iter().filter(|id| self.scene.is_active(**id));
        let primary =
            active.filter_map(|id| self.scene.get(*id)).filter(|it| it.is_a_primary_camera());
        primary.min_by_key(|it| self.scene.index_of(it.id))
    }

    fn has_nav_path(&self, from: Vec3, to: Vec3) -> bool {
        self.nav_path(from, to).is_some_and(|it| it.is_complete)
    }
}

#[inline(always)]
fn part_of(transform: &mut Transform, which: Part) -> &mut Vec3 {
    match which {
        Part::Position => &mut transform.position,
        Part::Rotation => &mut transform.rotation,
        Part::Scale => &mut transform.scale,
    }
}

#[cold]
pub(crate) fn gone(id: EntityId) -> String {
    format!("entity #{id} no longer exists")
}
