//! What can be seen of a game after a tick.

use glam::Vec3;
use playcrew_scene::{Bounds, Entity, EntityId, Event, Models, Scene};

use crate::collision::{Colliders, Solid};
use crate::input::InputState;
use crate::message::Message;
use crate::relocations::Relocations;

/// An engine describes itself in a [`Scene`]: an entity for each thing that matters, under the
/// name that the designer gave it.
pub trait Observation: Sync {
    /// How many ticks have been played.
    fn tick(&self) -> u32;

    /// A number that changes when the game draws a random one.
    fn random_state(&self) -> u64 {
        0
    }

    fn scene(&self) -> &Scene;

    /// The geometry that the scene's meshes name.
    fn models(&self) -> &Models;

    /// The collision geometry. Each piece belongs to an entity of the scene.
    fn colliders(&self) -> &Colliders;

    /// The game's actions, and which keys and actions are held.
    fn input(&self) -> &InputState;

    /// The events emitted on the last tick, each with its target.
    fn events(&self) -> &[(Event, Option<EntityId>)];

    /// The teleports of the last tick.
    fn relocations(&self) -> &Relocations;

    /// An entity's velocity over the last tick, in metres a second.
    fn velocity(&self, id: EntityId) -> Vec3;

    /// What a character stands on.
    fn ground(&self, id: EntityId) -> Option<EntityId>;

    /// The triggers that an entity is in, and the solids that it is against.
    fn touched_by(&self, id: EntityId) -> Vec<EntityId>;

    fn is_grounded(&self, id: EntityId) -> bool {
        self.ground(id).is_some()
    }

    /// Whether the last tick left an entity and its descendants just as they were.
    fn is_at_rest(&self, id: EntityId) -> bool {
        self.scene().subtree(id).all(|it| self.velocity(it.id) == Vec3::ZERO)
    }

    /// The active entities with a tag, in scene order.
    fn tagged(&self, tag: &str) -> Vec<EntityId> {
        self.scene().active().filter(|it| it.has_tag(tag)).map(|it| it.id).collect()
    }

    /// What scripts have logged since the messages were last cleared.
    fn messages(&self) -> &[Message] {
        &[]
    }

    /// How many errors scripts have had so far.
    fn script_errors(&self) -> u32 {
        0
    }

    fn game_camera(&self) -> Option<&Entity> {
        self.scene().game_camera()
    }

    /// Whether the game's own navigation mesh joins two points. A game may have none.
    fn has_nav_path(&self, _from: Vec3, _to: Vec3) -> bool {
        false
    }

    /// The box round an entity's own mesh.
    fn mesh_bounds(&self, entity: &Entity) -> Option<Bounds> {
        self.models().bounds(self.scene(), entity)
    }

    /// The box round the meshes and colliders of an entity and its descendants. It is a 1 m cube
    /// if there are none.
    fn bounds(&self, id: EntityId) -> Bounds {
        let enabled = self.scene().subtree(id).filter(|it| it.enabled);
        let parts = enabled.flat_map(|it| [self.mesh_bounds(it), self.colliders().bounds(it.id)]);
        let fallback = || Bounds::around(self.scene().world_position(id), Vec3::splat(0.5));
        parts.flatten().reduce(Bounds::union).unwrap_or_else(fallback)
    }

    /// The space that an entity and its descendants fill: their colliders, else the boxes of their
    /// meshes, else a box round its origin.
    fn volumes(&self, root: EntityId) -> Vec<Solid> {
        let scene = self.scene();
        let parts = || scene.subtree(root).filter(|it| scene.is_active(it.id));
        let mut all = Vec::from_iter(parts().filter_map(|it| self.colliders().solid(it.id)));
        if all.is_empty() {
            all.extend(
                parts().filter_map(|it| Some(Solid::from_bounds(it.id, self.mesh_bounds(it)?))),
            );
        }
        if all.is_empty() && scene.is_active(root) {
            all.push(Solid::from_bounds(root, self.bounds(root)));
        }
        all
    }
}
