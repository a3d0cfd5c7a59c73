//! Moves characters and bodies among a scene's colliders, and finds what touches what.

mod character;
mod contacts;
mod crush;
mod dynamics;
mod outline;
mod queries;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use playcrew_game::Colliders;
use playcrew_game::character::CharacterState;
use playcrew_game::collision::{ColliderKey, Previous};
use playcrew_sandbox::behavior::Happening;
use playcrew_scene::components::{Layer, PhysicsWorld};
use playcrew_scene::{EntityId, Models, Scene};
use rustc_hash::FxHashMap;

pub(crate) use character::turn_toward;
use contacts::{KnownOverlaps, Touches};
use dynamics::Dynamics;
pub(crate) use dynamics::Load;
pub use outline::ColliderKind;
pub use queries::{Filter, Volume};

#[derive(Clone, Default)]
pub struct Physics {
    pub colliders: Colliders,
    settings: PhysicsWorld,
    /// The entities that have, or once had, a `physics_world`.
    settings_holders: BTreeSet<EntityId>,
    /// `None` until there is a dynamic body.
    dynamics: Option<Arc<Dynamics>>,
    /// The colliders that have changed since `dynamics` last copied them.
    stale: BTreeSet<ColliderKey>,
    /// The earlier state of each solid that has changed since characters last moved.
    previous: FxHashMap<EntityId, Previous>,
    jointed: BTreeSet<EntityId>,
    loads: BTreeMap<EntityId, Load>,
    characters: BTreeMap<EntityId, CharacterState>,
    collisions: Touches,
    earlier_collisions: Touches,
    overlaps: Touches,
    earlier_overlaps: Touches,
    /// One for each body and character, in the order that the colliders list them.
    known_overlaps: Vec<KnownOverlaps>,
    contacts: Vec<(EntityId, Happening)>,
}

impl Physics {
    pub(crate) fn new(scene: &Scene) -> Self {
        let mut physics = Self::default();
        physics.read_settings(scene);
        physics
    }

    fn read_settings(&mut self, scene: &Scene) {
        let holders = self
            .settings_holders
            .iter()
            .filter(|id| scene.is_active(**id))
            .filter_map(|id| scene.get(*id));
        let first = holders
            .filter(|it| it.components.physics_world.is_some())
            .min_by_key(|it| scene.index_of(it.id));
        self.settings = first
            .and_then(|it| it.components.physics_world.as_deref())
            .cloned()
            .unwrap_or_default();
        let pair = |text: &str| {
            let (a, b) = text.trim().split_once('-')?;
            Some([Layer::from_word(a)?, Layer::from_word(b)?])
        };
        self.colliders.ignored_pairs =
            self.settings.ignore_pairs.split(',').filter_map(pair).collect();
    }

    pub(crate) fn mark_loaded(&mut self) {
        self.colliders.mark_loaded();
        self.previous = FxHashMap::default();
    }

    /// Makes an entity's colliders match the scene.
    pub(crate) fn refresh(&mut self, scene: &Scene, models: &Models, id: EntityId) {
        let entity = scene.get(id).filter(|_| scene.is_active(id));
        if entity.is_some_and(|it| it.components.physics_world.is_some())
            || self.settings_holders.contains(&id)
        {
            self.settings_holders.insert(id);
            self.read_settings(scene);
        }
        if entity.is_some_and(|it| it.components.joint.is_some()) {
            self.jointed.insert(id);
        } else {
            self.jointed.remove(&id);
        }
        if entity.is_some_and(|it| it.components.character.is_some()) {
            self.characters.entry(id).or_default();
        } else {
            self.characters.remove(&id);
        }
        self.update_colliders(scene, models, id);
    }

    /// This is all that an entity needs if it has only moved.
    pub(crate) fn update_colliders(&mut self, scene: &Scene, models: &Models, id: EntityId) {
        self.colliders.update(scene, models, id, |change| {
            if change.is_dynamic || self.dynamics.is_some() {
                self.stale.insert(change.key);
            }
            if let Some(previous) = change.previous {
                self.previous.entry(id).or_insert(previous);
            }
        });
    }
}
