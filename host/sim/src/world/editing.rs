//! Edits to a game while it runs.

use std::sync::Arc;

use playcrew_project::Result;
use playcrew_scene::{Behavior, EntityId, Inputs, Scene, Value};

use super::World;
use crate::index::NameIndex;
use crate::scripts::Linker;

fn records(scene: &Scene, id: EntityId) -> &[Behavior] {
    scene.get(id).map_or(&[], |it| &it.behaviors)
}

impl World {
    /// A copy of the scene that also has the vars which guests keep.
    pub fn current_scene(&mut self) -> Scene {
        let mut scene = self.state.scene.clone();
        for id in self.attachments.var_owners.keys().copied().collect::<Vec<_>>() {
            if let (Value::Map(vars), Some(entity)) = (self.vars(id), scene.get_mut(id)) {
                entity.vars = *vars;
            }
        }
        scene
    }

    /// Continues with an edited copy of [`current_scene`](Self::current_scene), which belongs to
    /// `scene_file`. A script that was replaced starts again, and the entity's vars stay.
    pub fn apply_edits(
        &mut self,
        scene: Scene,
        scene_file: &str,
        inputs: &mut Inputs,
    ) -> Result<()> {
        self.link_new_scripts(&scene, scene_file, inputs)?;
        Arc::make_mut(&mut self.state.models).add_all(&scene, inputs)?;
        let old = std::mem::replace(&mut self.state.scene, scene);
        self.state.index = Arc::new(NameIndex::of(&self.state.scene));
        self.detach(
            &old.iter()
                .map(|it| it.id)
                .filter(|id| self.state.scene.get(*id).is_none())
                .collect::<Vec<_>>(),
        );
        self.detach_replaced(&old);
        for (id, guest) in self.attachments.var_owners.clone() {
            let (kept, edited) = (
                self.vars(id),
                self.state.scene.get(id).map(|it| it.vars.clone()).unwrap_or_default(),
            );
            for (name, value) in edited.iter().filter(|(name, value)| kept.get(name) != *value) {
                self.call(guest, |instance, world| instance.write_var(world, id, name, value));
            }
        }
        self.attach_pending();
        self.attachments.attached.sort_by_key(|(id, _)| self.state.scene.index_of(*id));
        self.attachments.invalidate_order();
        let is_moved =
            |id: &EntityId| old.world_position(*id) != self.state.scene.world_position(*id);
        let moved: Vec<_> = old.iter().map(|it| it.id).filter(is_moved).collect();
        for id in moved {
            self.state.physics.reset_character(id);
        }
        self.state.sync();
        Ok(())
    }

    /// A running guest cannot take more code, so new scripts go into new guests.
    fn link_new_scripts(
        &mut self,
        scene: &Scene,
        scene_file: &str,
        inputs: &mut Inputs,
    ) -> Result<()> {
        let (mut linker, first) = (Linker::extending(&self.scripts), self.scripts.scripts.len());
        for entity in scene.iter() {
            let mut new = entity
                .behaviors
                .iter()
                .filter(|it| !records(&self.state.scene, entity.id).contains(it));
            new.try_for_each(|behavior| linker.add(entity, behavior, scene_file, inputs))?;
        }
        let numbers = first..linker.count();
        if !numbers.is_empty() {
            self.scripts = Arc::new(linker.link(Arc::make_mut(&mut self.state.models), inputs)?);
            self.attachments
                .pending
                .extend(numbers.map(|number| (self.scripts.scripts[number].entity, number)));
        }
        Ok(())
    }

    fn detach_replaced(&mut self, old: &Scene) {
        let is_replaced = |(id, number): &mut (EntityId, usize)| {
            let mut before =
                records(old, *id).iter().filter(|it| it.name == self.scripts.scripts[*number].name);
            !before.any(|it| records(&self.state.scene, *id).contains(it))
        };
        for (id, number) in Vec::from_iter(self.attachments.attached.extract_if(.., is_replaced)) {
            self.call(self.scripts.scripts[number].guest, |instance, world| {
                instance.detach(world, id, Some(number as u32))
            });
        }
    }
}
