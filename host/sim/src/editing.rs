//! Edits to a game while it runs.

use std::sync::Arc;

use playcrew_project::Result;
use playcrew_scene::{Behavior, EntityId, Inputs, Scene, Value};

use crate::World;
use crate::directory::Directory;
use crate::scripts::Linker;

fn records(scene: &Scene, id: EntityId) -> &[Behavior] {
    scene.get(id).map_or(&[], |it| &it.behaviors)
}

impl World {
    /// A copy of the scene that also has the vars which guests keep.
    pub fn scene_now(&mut self) -> Scene {
        let mut scene = self.stage.scene.clone();
        for id in self.cast.var_keepers.keys().copied().collect::<Vec<_>>() {
            if let (Value::Map(vars), Some(entity)) = (self.vars(id), scene.get_mut(id)) {
                entity.vars = *vars;
            }
        }
        scene
    }

    /// Goes on with an edited copy of [`scene_now`](Self::scene_now), whose file is `home`. A
    /// script that was replaced starts again, and the entity's vars stay.
    pub fn adopt(&mut self, scene: Scene, home: &str, inputs: &mut Inputs) -> Result<()> {
        self.link_new_scripts(&scene, home, inputs)?;
        Arc::make_mut(&mut self.stage.models).add_all(&scene, inputs)?;
        let old = std::mem::replace(&mut self.stage.scene, scene);
        self.stage.directory = Arc::new(Directory::of(&self.stage.scene));
        self.detach(
            &old.iter()
                .map(|it| it.id)
                .filter(|id| self.stage.scene.get(*id).is_none())
                .collect::<Vec<_>>(),
        );
        self.detach_replaced(&old);
        for (id, guest) in self.cast.var_keepers.clone() {
            let (kept, edited) = (
                self.vars(id),
                self.stage.scene.get(id).map(|it| it.vars.clone()).unwrap_or_default(),
            );
            for (name, value) in edited.iter().filter(|(name, value)| kept.get(name) != *value) {
                self.call(guest, |instance, world| instance.write_var(world, id, name, value));
            }
        }
        self.attach_arrivals();
        self.cast.attached.sort_by_key(|(id, _)| self.stage.scene.index_of(*id));
        self.cast.reorder();
        let is_moved =
            |id: &EntityId| old.world_position(*id) != self.stage.scene.world_position(*id);
        let moved: Vec<_> = old.iter().map(|it| it.id).filter(is_moved).collect();
        moved.into_iter().for_each(|id| self.stage.physics.lift_off(id));
        self.stage.sync();
        Ok(())
    }

    /// A running guest can take no more code, so they go into guests of their own.
    fn link_new_scripts(&mut self, scene: &Scene, home: &str, inputs: &mut Inputs) -> Result<()> {
        let (mut linker, first) = (Linker::extending(&self.scripts), self.scripts.scripts.len());
        for entity in scene.iter() {
            let mut new = entity
                .behaviors
                .iter()
                .filter(|it| !records(&self.stage.scene, entity.id).contains(it));
            new.try_for_each(|behavior| linker.add(entity, behavior, home, inputs))?;
        }
        let numbers = first..linker.count();
        if !numbers.is_empty() {
            self.scripts = Arc::new(linker.link(Arc::make_mut(&mut self.stage.models), inputs)?);
            self.cast
                .arrivals
                .extend(numbers.map(|number| (self.scripts.scripts[number].entity, number)));
        }
        Ok(())
    }

    fn detach_replaced(&mut self, old: &Scene) {
        let is_replaced = |(id, number): &mut (EntityId, usize)| {
            let mut before =
                records(old, *id).iter().filter(|it| it.name == self.scripts.scripts[*number].name);
            !before.any(|it| records(&self.stage.scene, *id).contains(it))
        };
        for (id, number) in Vec::from_iter(self.cast.attached.extract_if(.., is_replaced)) {
            self.call(self.scripts.scripts[number].guest, |instance, world| {
                instance.detach(world, id, Some(number as u32))
            });
        }
    }
}
