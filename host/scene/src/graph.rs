//! A scene's entities, in order, and their hierarchy. A clone shares what it has not changed.

use std::sync::Arc;

use glam::{Affine3A, Quat, Vec3};
use indexmap::IndexMap;
use playcrew_project::{Code, Error};
use rustc_hash::{FxBuildHasher, FxHashSet};

use crate::components::rotation_of;
use crate::{Entity, EntityId, EntityRef, Environment, Link};

pub const MAX_ENTITIES: usize = 200_000;
const MAX_ANCESTORS: usize = 256;

#[derive(Clone, Debug, Default)]
pub struct Scene {
    pub name: String,
    pub seed: u64,
    pub environment: Arc<Environment>,
    /// This pointer can tell that it is not shared without an atomic write.
    entities: IndexMap<EntityId, triomphe::Arc<Entity>, FxBuildHasher>,
    highest_id: EntityId,
    touched: Vec<EntityId>,
    edits: u64,
}

impl Scene {
    pub fn count(&self) -> usize {
        self.entities.len()
    }

    pub fn iter(&self) -> impl Iterator<Item = &Entity> {
        self.entities.values().map(triomphe::Arc::as_ref)
    }

    #[inline]
    pub fn get(&self, id: EntityId) -> Option<&Entity> {
        Some(&self.entities[self.index_of(id)?])
    }

    pub fn get_mut(&mut self, id: EntityId) -> Option<&mut Entity> {
        self.edits += 1;
        self.get_to_move(id)
    }

    /// A counter that grows with every change, except changes to transforms and velocities.
    pub fn edits(&self) -> u64 {
        self.edits
    }

    /// Like `get_mut`, but does not count as an edit. Use it only to change the transform or the
    /// velocity.
    #[inline(always)]
    pub fn get_to_move(&mut self, id: EntityId) -> Option<&mut Entity> {
        let index = self.index_of(id)?;
        if self.touched.last() != Some(&id) {
            self.touched.push(id);
        }
        self.own_copy_at(index)
    }

    /// Like `get_to_move`, for a caller that deals with the change at once.
    #[inline(always)]
    pub fn get_untouched(&mut self, id: EntityId) -> Option<&mut Entity> {
        self.own_copy_at(self.index_of(id)?)
    }

    #[inline(always)]
    fn own_copy_at(&mut self, index: usize) -> Option<&mut Entity> {
        let entity = &mut self.entities[index];
        // `make_mut` is not inlined.
        if entity.is_unique() {
            triomphe::Arc::get_mut(entity)
        } else {
            Some(triomphe::Arc::make_mut(entity))
        }
    }

    pub fn touch_all(&mut self) {
        self.touched.extend(self.entities.keys());
    }

    /// Fills the empty list `touched` with the entities that were added, changed or removed since
    /// the last call.
    pub fn take_touched(&mut self, touched: &mut Vec<EntityId>) {
        std::mem::swap(touched, &mut self.touched);
        touched.sort_unstable();
        touched.dedup();
    }

    pub fn is_touched(&self) -> bool {
        !self.touched.is_empty()
    }

    #[inline]
    pub fn index_of(&self, id: EntityId) -> Option<usize> {
        // Most scenes number their entities in order, which avoids the hash lookup.
        let guess = (id as usize).wrapping_sub(1);
        match self.entities.get_index(guess) {
            Some((found, _)) if *found == id => Some(guess),
            _ => self.entities.get_index_of(&id),
        }
    }

    /// Keeps new ids above `id`.
    pub(crate) fn reserve(&mut self, id: EntityId) {
        self.highest_id = self.highest_id.max(id);
    }

    /// An id that no entity has had.
    pub(crate) fn fresh_id(&mut self) -> Result<EntityId, String> {
        self.highest_id = self.highest_id.checked_add(1).ok_or("the entity ids are used up")?;
        Ok(self.highest_id)
    }

    /// Replaces the entity that has this id, keeping its place in the hierarchy, or adds it.
    pub fn put(&mut self, entity: Entity) -> Result<EntityId, String> {
        let Some(old) = self.get_mut(entity.id) else { return self.add(entity) };
        *old = Entity {
            instance: entity.instance.or(old.instance),
            parent: old.parent,
            children: std::mem::take(&mut old.children),
            ..entity
        };
        Ok(old.id)
    }

    /// Appends a root entity. It gets a new id if its own is zero or taken.
    pub fn add(&mut self, mut entity: Entity) -> Result<EntityId, String> {
        if self.count() >= MAX_ENTITIES {
            return Err(format!("a scene holds at most {MAX_ENTITIES} entities"));
        }
        if entity.id == 0 || self.entities.contains_key(&entity.id) {
            entity.id = self.fresh_id()?;
        }
        let id = entity.id;
        self.reserve(id);
        self.entities.insert(id, triomphe::Arc::new(entity));
        self.touched.push(id);
        self.edits += 1;
        Ok(id)
    }

    /// Adds a copy of a prefab's scene, and returns the new id of each of its entities, in order.
    pub fn instantiate(&mut self, prefab: &Self) -> Result<Vec<EntityId>, String> {
        if self.count() + prefab.count() > MAX_ENTITIES {
            return Err(format!("a scene holds at most {MAX_ENTITIES} entities"));
        }
        let ids = prefab.iter().map(|_| self.fresh_id()).collect::<Result<Vec<_>, _>>()?;
        let new = |old: &EntityId| prefab.index_of(*old).map(|index| ids[index]);
        for (entity, &id) in prefab.iter().zip(&ids) {
            let (parent, children) = (
                entity.parent.as_ref().and_then(new),
                entity.children.iter().filter_map(new).collect(),
            );
            let mut copy =
                Entity { id, instance: Some(ids[0]), parent, children, ..entity.clone() };
            copy.components
                .joint
                .iter_mut()
                .for_each(|it| it.target.id = it.target.id.as_ref().and_then(new));
            self.add(copy)?;
        }
        Ok(ids)
    }

    /// Removes these entities and their descendants, and returns the removed ids.
    pub fn remove(&mut self, roots: &[EntityId]) -> Vec<EntityId> {
        let mut gone: Vec<_> =
            roots.iter().flat_map(|id| self.subtree(*id)).map(|it| it.id).collect();
        gone.sort_unstable();
        gone.dedup();
        let parents: FxHashSet<_> = roots.iter().filter_map(|id| self.get(*id)?.parent).collect();
        self.entities.retain(|id, _| gone.binary_search(id).is_err());
        for id in parents {
            if let Some(parent) = self.get_mut(id) {
                parent.children.retain(|child| gone.binary_search(child).is_err());
            }
        }
        self.touched.extend(&gone);
        self.edits += 1;
        gone
    }

    /// Changes the parent and keeps the local transform.
    pub fn set_parent(&mut self, id: EntityId, parent: Option<EntityId>) -> Result<(), String> {
        let above: Vec<_> =
            parent.iter().flat_map(|it| self.lineage(*it)).map(|it| it.id).collect();
        if above.contains(&id) {
            return Err("an entity cannot be its own ancestor".into());
        }
        if above.len() > MAX_ANCESTORS {
            return Err(format!("an entity has at most {MAX_ANCESTORS} ancestors"));
        }
        let Some(entity) = self.get_mut(id) else { return Ok(()) };
        let old_parent = std::mem::replace(&mut entity.parent, parent);
        if let Some(old_parent) = old_parent.and_then(|old| self.get_mut(old)) {
            old_parent.children.retain(|child| *child != id);
        }
        let place = parent.and_then(|parent| self.get(parent)).map(|parent| {
            parent.children.partition_point(|child| self.index_of(*child) < self.index_of(id))
        });
        if let Some((parent, place)) = parent.and_then(|parent| self.get_mut(parent)).zip(place) {
            parent.children.insert(place, id);
        }
        Ok(())
    }

    /// The entity, its parent, and so on up.
    #[inline]
    pub fn lineage(&self, id: EntityId) -> impl Iterator<Item = &Entity> {
        std::iter::successors(self.get(id), |entity| self.get(entity.parent?))
    }

    /// The entity and its descendants, parents first.
    pub fn subtree(&self, id: EntityId) -> impl Iterator<Item = &Entity> {
        let (mut root, mut waiting) = (Some(id), Vec::new());
        std::iter::from_fn(move || {
            let entity = self.get(root.take().or_else(|| waiting.pop())?)?;
            waiting.extend(entity.children.iter().rev());
            Some(entity)
        })
    }

    pub fn is_within(&self, id: EntityId, root: EntityId) -> bool {
        self.lineage(id).any(|entity| entity.id == root)
    }

    /// Whether it exists and is enabled, as are all its ancestors.
    #[inline]
    pub fn is_active(&self, id: EntityId) -> bool {
        let top = self.lineage(id).find(|entity| !entity.enabled || entity.parent.is_none());
        top.is_some_and(|entity| entity.enabled)
    }

    pub fn active(&self) -> impl Iterator<Item = &Entity> {
        self.iter().filter(|it| it.enabled && it.parent.is_none_or(|parent| self.is_active(parent)))
    }

    pub fn world_matrix(&self, id: EntityId) -> Affine3A {
        let locals = self.lineage(id).map(|entity| entity.components.transform.matrix());
        locals.reduce(|below, local| local * below).unwrap_or_default()
    }

    #[inline]
    pub fn world_position(&self, id: EntityId) -> Vec3 {
        let Some(entity) = self.get(id) else { return Vec3::ZERO };
        let local = entity.components.transform.position;
        entity.parent.map_or(local, |parent| self.world_matrix(parent).transform_point3(local))
    }

    pub fn world_rotation(&self, id: EntityId) -> Quat {
        let locals = self.lineage(id).map(|it| rotation_of(it.components.transform.rotation));
        locals.reduce(|below, local| local * below).unwrap_or_default()
    }

    /// The product of the scales up the hierarchy.
    pub fn world_scale(&self, id: EntityId) -> Vec3 {
        self.lineage(id).map(|entity| entity.components.transform.scale).product()
    }

    /// Does nothing under a parent scaled to zero, where no local position would do.
    pub fn set_world_position(&mut self, id: EntityId, position: Vec3) {
        let parent = self.get(id).and_then(Entity::parent).map(|parent| self.world_matrix(parent));
        let local = parent.map_or(position, |parent| parent.inverse().transform_point3(position));
        if let Some(entity) = self.get_to_move(id).filter(|_| local.is_finite()) {
            entity.components.transform.position = local;
        }
    }

    /// The camera that the game uses.
    pub fn game_camera(&self) -> Option<&Entity> {
        self.active().find(|it| it.is_a_primary_camera())
    }

    /// By id (`7`, `#7`), else by exact name, else by name in any case.
    pub fn matches(&self, name: &str) -> Vec<&Entity> {
        if let Some(entity) = name.trim_start_matches('#').parse().ok().and_then(|id| self.get(id))
        {
            return vec![entity];
        }
        let exact: Vec<_> = self.iter().filter(|entity| entity.name == name).collect();
        if !exact.is_empty() {
            return exact;
        }
        let folded = name.to_lowercase();
        self.iter().filter(|entity| entity.name.to_lowercase() == folded).collect()
    }

    /// The one entity that a tool's argument names.
    pub fn resolve(&self, reference: &EntityRef) -> playcrew_project::Result<&Entity> {
        let name = reference.to_string();
        match self.matches(&name)[..] {
            [entity] => Ok(entity),
            [] => Err(Error::unknown("entity", &name, self.iter().map(|entity| &entity.name))),
            ref several => {
                let ids: Vec<_> = several.iter().take(50).map(|it| it.id.to_string()).collect();
                let message = format!("{} entities are named `{name}`", several.len());
                Err(Code::InvalidArguments
                    .error(message)
                    .hint(format!("give an id: {}", ids.join(", "))))
            }
        }
    }
}

impl Link {
    /// Finds the target by id, or else by name. A name is looked up in the owner's prefab instance,
    /// then under the owner, then under its parent, and then in the whole scene.
    pub fn resolve(&self, scene: &Scene, owner: EntityId) -> Option<EntityId> {
        self.id.filter(|id| scene.get(*id).is_some()).or_else(|| {
            let (name, owner) = (self.name.as_ref()?, scene.get(owner)?);
            let near = [owner.instance, Some(owner.id), owner.parent()]
                .into_iter()
                .flatten()
                .flat_map(|root| scene.subtree(root));
            near.chain(scene.iter()).find(|it: &&Entity| it.name == *name).map(|it| it.id)
        })
    }
}
