//! The colliders' boxes, in two trees. Most of a level never changes, so snapshots share that part,
//! and what has been found in it stays true.

use std::sync::Arc;

use parry3d::bounding_volume::Aabb;
use parry3d::partitioning::Bvh;

/// A collider can move this many metres before its tree has to change.
pub const MARGIN: f32 = 0.25;

#[derive(Clone, Default)]
pub struct Trees {
    /// The leaves of colliders that are as they were loaded.
    pub fixed: Arc<Bvh>,
    pub changing: Bvh,
}

impl Trees {
    pub fn add_fixed(&mut self, leaf: u32, aabb: Aabb) {
        Arc::make_mut(&mut self.fixed).insert(aabb, leaf);
    }

    /// Adds or moves a leaf, which then counts as changing.
    pub fn put(&mut self, leaf: u32, aabb: Aabb) {
        self.remove_fixed(leaf);
        self.changing.reinsert_or_update_with_change_detection(aabb, leaf, MARGIN);
    }

    pub fn remove(&mut self, leaf: u32) {
        self.remove_fixed(leaf);
        self.changing.remove(leaf);
    }

    fn remove_fixed(&mut self, leaf: u32) {
        if self.fixed.leaf_node(leaf).is_some() {
            Arc::make_mut(&mut self.fixed).remove(leaf);
        }
    }

    pub fn both(&self) -> [&Bvh; 2] {
        [&self.fixed, &self.changing]
    }
}
