//! Entities that scripts add and destroy.

use std::sync::Arc;

use glam::Vec3;
use playcrew_project::{Error, shorten};
use playcrew_sandbox::behavior::Answer;
use playcrew_scene::components::{Mesh, checked};
use playcrew_scene::{Entity, EntityId, Models, Primitive, prefab};

use super::World;
use super::imports::MAX_NAME_BYTES;
use crate::errors::one_line;
use crate::wander::PREFAB_PREFIX;

const MAX_SPAWNS_PER_TICK: u32 = 256;

impl World {
    pub(crate) fn add_entity(
        &mut self,
        what: &str,
        position: Vec3,
        name: Option<&str>,
    ) -> Answer<EntityId> {
        let position = checked(position)?;
        if self.state.spawned_this_tick == MAX_SPAWNS_PER_TICK {
            return Err(format!("at most {MAX_SPAWNS_PER_TICK} entities can be spawned in a tick"));
        }
        let added = match what.strip_prefix(PREFAB_PREFIX) {
            Some(path) => self.add_prefab(&prefab::path_of(path))?,
            None => vec![self.add_shape(what)?],
        };
        let (state, root) = (&mut self.state, added[0]);
        state.spawned_this_tick += 1;
        let entity = state.entity_mut(root)?;
        entity.components.transform.position = position;
        entity.name = shorten(name.unwrap_or(&entity.name), MAX_NAME_BYTES).into();
        let index = Arc::make_mut(&mut state.index);
        added
            .iter()
            .filter_map(|id| state.scene.get(*id))
            .for_each(|it| index.add(&state.scene, it));
        Ok(root)
    }

    fn add_shape(&mut self, what: &str) -> Answer<EntityId> {
        let shapes = Primitive::WORDS.iter().chain(Primitive::DECORATIONS);
        if what.starts_with(Models::PREFIX) && !self.state.models.has(what) {
            return Err(format!(
                "`{what}` is not loaded; the file must be readable, and named in one plain string"
            ));
        } else if !self.state.models.has(what) && !shapes.clone().any(|shape| *shape == what) {
            return Err(one_line(Error::unknown("shape", what, shapes)));
        }
        let mut entity = Entity::named(what);
        entity.components.mesh = Some(Box::new(Mesh { mesh: what.into(), ..Mesh::default() }));
        self.state.scene.add(entity)
    }

    /// The root comes first. Its scripts are attached once the tick's guests have returned.
    fn add_prefab(&mut self, path: &str) -> Answer<Vec<EntityId>> {
        let Some(prefab) = self.scripts.prefabs.get(path).cloned().transpose()? else {
            return Err(one_line(Error::unknown(
                "prefab",
                path,
                self.scripts.prefabs.iter().filter(|it| it.1.is_ok()).map(|it| it.0),
            )));
        };
        let added = self.state.scene.instantiate(&prefab.scene)?;
        let new_id = |number: usize| {
            prefab
                .scene
                .index_of(self.scripts.scripts[number].entity)
                .map(|index| (added[index], number))
        };
        self.attachments.pending.extend(prefab.scripts.clone().filter_map(new_id));
        Ok(added)
    }

    /// Removes the destroyed entities and their descendants, and returns their ids.
    pub(crate) fn remove_destroyed(&mut self) -> Vec<EntityId> {
        let state = &mut self.state;
        if state.to_destroy.is_empty() {
            return Vec::new();
        }
        let to_destroy = Vec::from_iter(std::mem::take(&mut state.to_destroy));
        Arc::make_mut(&mut state.index)
            .remove(&to_destroy.iter().flat_map(|id| state.scene.subtree(*id)).collect::<Vec<_>>());
        state.scene.remove(&to_destroy)
    }
}
