//! How each entity last moved.

use glam::Vec3;
use indexmap::IndexMap;
use playcrew_game::DT;
use playcrew_scene::EntityId;
use rustc_hash::FxBuildHasher;

/// An entity's position before and after the frame on which it last changed.
#[derive(Clone)]
pub struct Motion {
    earlier: Vec3,
    position: Vec3,
    pub frame: u32,
    /// It had no component that physics, navigation or the camera list tracks.
    pub is_inert: bool,
    /// It was inert, with no parent and no children, so a move changes nothing else.
    pub stands_alone: bool,
    /// The scene's count of edits. If that is still the same, the entity has only moved.
    pub edits: Option<u64>,
}

impl Motion {
    #[inline(always)]
    pub fn record(&mut self, position: Vec3, frame: u32) {
        if std::mem::replace(&mut self.frame, frame) != frame {
            self.earlier = self.position;
        }
        self.position = position;
    }

    pub fn velocity(&self) -> Vec3 {
        (self.position - self.earlier) / DT
    }
}

#[derive(Clone, Default)]
pub struct Motions(IndexMap<EntityId, Motion, FxBuildHasher>);

impl Motions {
    #[inline]
    fn index_of(&self, id: EntityId) -> Option<usize> {
        // Entities that are numbered in order then lie side by side in memory.
        let guess = (id as usize).wrapping_sub(1);
        let is_right = self.0.get_index(guess).is_some_and(|it| *it.0 == id);
        is_right.then_some(guess).or_else(|| self.0.get_index_of(&id))
    }

    #[inline]
    pub fn get(&self, id: EntityId) -> Option<&Motion> {
        self.index_of(id).map(|it| &self.0[it])
    }

    #[inline(always)]
    pub fn get_mut(&mut self, id: EntityId) -> Option<&mut Motion> {
        self.index_of(id).map(|it| &mut self.0[it])
    }

    pub fn remove(&mut self, id: EntityId) {
        self.0.swap_remove(&id);
    }

    #[inline(always)]
    pub fn record(&mut self, id: EntityId, position: Vec3, frame: u32) -> &mut Motion {
        let index = self.index_of(id).unwrap_or_else(|| {
            let first = Motion {
                position,
                earlier: position,
                frame,
                is_inert: true,
                stands_alone: false,
                edits: None,
            };
            self.0.insert_full(id, first).0
        });
        self.0[index].record(position, frame);
        &mut self.0[index]
    }
}
