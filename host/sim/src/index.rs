//! A running scene's entities by name and by tag, so that a script's search does not grow with
//! the scene.

use playcrew_scene::{Entity, EntityId, Scene};
use rustc_hash::{FxHashMap, FxHashSet};

/// Each list is in scene order.
#[derive(Clone, Default)]
pub(crate) struct Index(FxHashMap<String, Vec<EntityId>>);

impl Index {
    pub fn get(&self, key: &str) -> &[EntityId] {
        self.0.get(key).map_or(&[], Vec::as_slice)
    }

    /// The entity must be in the scene.
    pub fn set(&mut self, scene: &Scene, key: &str, id: EntityId, is_listed: bool) {
        let ids = self.0.entry(key.into()).or_default();
        let is_last = ids.last().is_none_or(|last| scene.index_of(*last) < scene.index_of(id));
        let place = if is_last {
            Err(ids.len())
        } else {
            ids.binary_search_by_key(&scene.index_of(id), |it| scene.index_of(*it))
        };
        match (place, is_listed) {
            (Err(place), true) => ids.insert(place, id),
            (Ok(place), false) => _ = ids.remove(place),
            _ => {}
        }
        if ids.is_empty() {
            self.0.remove(key);
        }
    }

    fn remove(&mut self, keys: impl Iterator<Item = String>, gone: &FxHashSet<EntityId>) {
        for key in keys.collect::<FxHashSet<_>>() {
            let mut ids = self.0.remove(&key).unwrap_or_default();
            ids.retain(|id| !gone.contains(id));
            if !ids.is_empty() {
                self.0.insert(key, ids);
            }
        }
    }
}

#[derive(Clone, Default)]
pub(crate) struct NameIndex {
    names: Index,
    lowercase_names: Index,
    pub tags: Index,
}

impl NameIndex {
    pub fn of(scene: &Scene) -> Self {
        let mut index = Self::default();
        scene.iter().for_each(|entity| index.add(scene, entity));
        index
    }

    pub fn set_name(&mut self, scene: &Scene, name: &str, id: EntityId, is_listed: bool) {
        self.names.set(scene, name, id, is_listed);
        self.lowercase_names.set(scene, &name.to_lowercase(), id, is_listed);
    }

    pub fn add(&mut self, scene: &Scene, entity: &Entity) {
        self.set_name(scene, &entity.name, entity.id, true);
        entity.tags.iter().for_each(|tag| self.tags.set(scene, tag, entity.id, true));
    }

    pub fn remove(&mut self, entities: &[&Entity]) {
        let gone = entities.iter().map(|it| it.id).collect();
        self.names.remove(entities.iter().map(|it| it.name.clone()), &gone);
        self.lowercase_names.remove(entities.iter().map(|it| it.name.to_lowercase()), &gone);
        self.tags.remove(entities.iter().flat_map(|it| it.tags.clone()), &gone);
    }

    pub fn find(&self, scene: &Scene, name: &str, asker: EntityId) -> Option<EntityId> {
        if let Some(name) = name.strip_prefix('%') {
            let is_it = |it: &&Entity| it.unique && it.name == name;
            let instance = scene.get(asker).and_then(|it| it.instance);
            let own = instance.and_then(|root| {
                scene.subtree(root).filter(is_it).find(|it| it.instance == instance)
            });
            let all = || self.names.get(name).iter().filter_map(|id| scene.get(*id)).filter(is_it);
            return own
                .or_else(|| all().find(|it| it.instance.is_none()))
                .or_else(|| all().next())
                .map(|it| it.id);
        }
        let by_id = name
            .strip_prefix('#')
            .unwrap_or(name)
            .parse()
            .ok()
            .filter(|id| scene.get(*id).is_some());
        by_id.or_else(|| {
            self.names
                .get(name)
                .first()
                .or_else(|| self.lowercase_names.get(&name.to_lowercase()).first())
                .copied()
        })
    }
}
