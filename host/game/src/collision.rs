//! A scene's colliders, kept in trees for geometric queries. Nothing here moves them.

mod queries;
mod shapes;
mod slots;
mod solid;
mod surroundings;
mod trees;

use std::collections::BTreeSet;
use std::sync::Arc;

use glam::{Quat, Vec3};
use parry3d::bounding_volume::{Aabb, BoundingVolume};
use parry3d::math::Pose;
use parry3d::shape::SharedShape;
use playcrew_scene::components::Layer;
use playcrew_scene::{Bounds, EntityId, Models, Scene};
use rustc_hash::FxHashMap;

pub use queries::Hit;
use shapes::ColliderSpec;
pub use shapes::ShapeSpec;
use slots::Slots;
pub use solid::Solid;
pub(crate) use surroundings::Part;
pub use surroundings::Surroundings;
use trees::Trees;

/// Up to this many triggers are quicker to go through than the trees are.
const FEW_TRIGGERS: usize = 12;

/// An entity, and whether the key is for its character capsule (`true`) or its collider (`false`).
pub type ColliderKey = (EntityId, bool);

#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    Static,
    /// Part of a kinematic or a dynamic body.
    Moving,
    Character,
    Trigger,
}

impl Role {
    /// Whether it is solid and is not a character.
    pub fn is_level_geometry(self) -> bool {
        matches!(self, Self::Static | Self::Moving)
    }
}

#[derive(Clone)]
pub struct Collider {
    pub entity: EntityId,
    /// The entity that receives its contacts: the body that it is part of, or else its own entity.
    pub owner: EntityId,
    pub role: Role,
    pub is_dynamic: bool,
    pub layer: Layer,
    /// Friction and restitution.
    pub material: [f32; 2],
    pub spec: ShapeSpec,
    pub shape: SharedShape,
    pub pose: Pose,
    pub aabb: Aabb,
    /// It changes whenever the pose or the shape does.
    pub revision: u64,
}

impl Collider {
    /// Whether `new` differs from it in nothing but its pose.
    fn differs_only_in_pose(&self, new: &ColliderSpec) -> bool {
        (self.owner, self.role, self.is_dynamic, self.layer, self.material)
            == (new.owner, new.role, new.is_dynamic, new.layer, new.material)
            && self.spec == new.spec
            && new.pose.translation.is_finite()
    }

    /// Its triangles in local space, facing outward.
    pub fn local_triangles(&self) -> Vec<[Vec3; 3]> {
        shapes::triangles(&self.shape)
    }

    fn triangles(&self) -> impl Iterator<Item = [Vec3; 3]> {
        self.local_triangles().into_iter().map(|it| it.map(|corner| self.pose * corner))
    }
}

fn aabb_at(shape: &SharedShape, pose: &Pose) -> Aabb {
    let own = shape.compute_local_aabb();
    match pose.rotation == Quat::IDENTITY {
        true => Aabb::from_half_extents(own.center() + pose.translation, own.half_extents()),
        false => own.transform_by(pose),
    }
}

/// The state of a solid collider before a change.
#[derive(Clone)]
pub enum Previous {
    Absent,
    Moved(Pose, Aabb),
    Reshaped(Pose, Aabb, SharedShape),
}

/// What an update did to one collider.
pub struct ColliderChange {
    pub key: ColliderKey,
    pub is_dynamic: bool,
    /// `None` for a capsule, and for a collider that has gone or has not moved.
    pub previous: Option<Previous>,
}

#[derive(Clone, Default)]
pub struct Colliders {
    by_leaf: Slots<Collider>,
    free_leaves: Vec<u32>,
    leaves: Arc<FxHashMap<ColliderKey, u32>>,
    /// The leaves of bodies and characters.
    moving: BTreeSet<u32>,
    /// The leaves of triggers.
    triggers: Arc<BTreeSet<u32>>,
    trees: Trees,
    is_loaded: bool,
    /// The pairs of layers that pass through each other.
    pub ignored_pairs: Vec<[Layer; 2]>,
    /// The entities whose own colliders may have changed since the level was loaded.
    changed: BTreeSet<EntityId>,
    last_revision: u64,
}

impl Colliders {
    /// The colliders of the given entities only, without character capsules. It shares the shapes
    /// of those that `known` has, since a large mesh takes long to build.
    pub fn of(
        scene: &Scene,
        models: &Models,
        ids: impl IntoIterator<Item = EntityId>,
        known: &Self,
    ) -> Self {
        let mut colliders = Self::default();
        for entity in ids.into_iter().filter_map(|id| scene.get(id)) {
            let key = (entity.id, false);
            colliders.last_revision += 1;
            colliders.replace(key, None, shapes::collider(scene, models, entity), known.get(key));
        }
        colliders
    }

    /// Marks the level as loaded. [`Self::changed_since`] reports changes from this point on.
    pub fn mark_loaded(&mut self) {
        self.changed.clear();
        self.is_loaded = true;
    }

    /// Makes an entity's capsule and collider match the scene.
    pub fn update(
        &mut self,
        scene: &Scene,
        models: &Models,
        id: EntityId,
        mut on_change: impl FnMut(ColliderChange),
    ) {
        let entity = scene.get(id).filter(|_| scene.is_active(id));
        if let Some(change) =
            self.place((id, true), entity.and_then(|it| shapes::capsule(scene, it)))
        {
            on_change(change);
        }
        if let Some(change) =
            self.place((id, false), entity.and_then(|it| shapes::collider(scene, models, it)))
        {
            on_change(change);
        }
    }

    fn place(&mut self, key: ColliderKey, new: Option<ColliderSpec>) -> Option<ColliderChange> {
        let leaf = self.leaves.get(&key).copied();
        let old = leaf.and_then(|leaf| Some((leaf, self.by_leaf.slot(leaf).as_mut()?)));
        if old.is_none() && new.is_none() {
            return None;
        }
        if !key.1 {
            self.changed.insert(key.0);
        }
        self.last_revision += 1;
        match (old, &new) {
            (Some((leaf, it)), Some(new)) if it.differs_only_in_pose(new) => {
                let has_moved = it.pose != new.pose && it.role.is_level_geometry();
                let previous = has_moved.then_some(Previous::Moved(it.pose, it.aabb));
                if std::mem::replace(&mut it.pose, new.pose) != new.pose {
                    (it.revision, it.aabb) = (self.last_revision, aabb_at(&it.shape, &it.pose));
                    self.trees.put(leaf, it.aabb);
                }
                Some(ColliderChange { key, is_dynamic: it.is_dynamic, previous })
            }
            _ => self.replace(key, leaf, new, None),
        }
    }

    fn replace(
        &mut self,
        key: ColliderKey,
        leaf: Option<u32>,
        new: Option<ColliderSpec>,
        twin: Option<&Collider>,
    ) -> Option<ColliderChange> {
        let old = leaf.and_then(|leaf| self.by_leaf.slot(leaf).take());
        if let Some(leaf) = leaf.filter(|it| self.triggers.contains(it)) {
            Arc::make_mut(&mut self.triggers).remove(&leaf);
        }
        let build = |ColliderSpec { owner, role, is_dynamic, layer, material, spec, pose }| {
            let same =
                old.as_ref().or(twin).filter(|old| old.spec == spec).map(|old| old.shape.clone());
            let shape = same.or_else(|| spec.build())?;
            let (entity, aabb) = (key.0, aabb_at(&shape, &pose));
            Some(Collider {
                entity,
                owner,
                role,
                is_dynamic,
                layer,
                material,
                spec,
                shape,
                pose,
                aabb,
                revision: self.last_revision,
            })
        };
        let Some(new) = new.filter(|it| it.pose.translation.is_finite()).and_then(build) else {
            if let Some(leaf) = leaf {
                Arc::make_mut(&mut self.leaves).remove(&key);
                self.trees.remove(leaf);
                self.moving.remove(&leaf);
                self.free_leaves.push(leaf);
            }
            return old.map(|it| ColliderChange { key, is_dynamic: it.is_dynamic, previous: None });
        };
        let leaf = leaf.unwrap_or_else(|| {
            let free = self.free_leaves.pop().unwrap_or_else(|| self.by_leaf.add());
            Arc::make_mut(&mut self.leaves).insert(key, free);
            free
        });
        if self.is_loaded || old.is_some() || key.1 {
            self.trees.put(leaf, new.aabb);
        } else {
            self.trees.add_fixed(leaf, new.aabb);
        }
        if matches!(new.role, Role::Moving | Role::Character) {
            self.moving.insert(leaf);
        } else {
            self.moving.remove(&leaf);
        }
        if new.role == Role::Trigger {
            Arc::make_mut(&mut self.triggers).insert(leaf);
        }
        let previous = match old.filter(|it| it.role != Role::Trigger) {
            _ if key.1 => None,
            Some(it) => Some(Previous::Reshaped(it.pose, it.aabb, it.shape)),
            None => Some(Previous::Absent),
        };
        let change = ColliderChange { key, is_dynamic: new.is_dynamic, previous };
        *self.by_leaf.slot(leaf) = Some(new);
        Some(change)
    }

    #[inline]
    pub fn layers_collide(&self, a: Layer, b: Layer) -> bool {
        !self.ignored_pairs.iter().any(|pair| *pair == [a, b] || *pair == [b, a])
    }

    #[inline]
    pub fn get(&self, key: ColliderKey) -> Option<&Collider> {
        self.by_leaf.get(*self.leaves.get(&key)?)
    }

    pub fn iter(&self) -> impl Iterator<Item = &Collider> {
        self.by_leaf.iter()
    }

    pub fn keys(&self) -> impl Iterator<Item = &ColliderKey> {
        self.leaves.keys()
    }

    /// The colliders of bodies and characters. Triggers detect only these.
    pub fn moving(&self) -> impl Iterator<Item = &Collider> {
        self.moving.iter().filter_map(|leaf| self.by_leaf.get(*leaf))
    }

    pub fn near<'a: 'r, 'r>(
        &'a self,
        region: &'r Aabb,
    ) -> impl Iterator<Item = &'a Collider> + use<'a, 'r> {
        let [fixed, changing] = self.trees.both().map(|it| it.intersect_aabb(region));
        fixed.chain(changing).filter_map(|leaf| self.by_leaf.get(leaf))
    }

    /// Visits the triggers that may be in a region, in no order.
    #[inline]
    pub fn triggers_near(&self, region: &Aabb, visit: impl FnMut(&Collider)) {
        if self.triggers.len() > FEW_TRIGGERS {
            return self.near(region).filter(|it| it.role == Role::Trigger).for_each(visit);
        }
        let (all, region) = (self.triggers.iter(), region.loosened(trees::MARGIN));
        let all = all.filter_map(|leaf| self.by_leaf.get(*leaf));
        all.filter(|it| it.aabb.intersects(&region)).for_each(visit);
    }

    /// The bounds of an entity's capsule, or of its collider if it has no capsule.
    pub fn bounds(&self, id: EntityId) -> Option<Bounds> {
        let aabb = self.get((id, true)).or(self.get((id, false)))?.aabb;
        Some(Bounds { min: aabb.mins, max: aabb.maxs })
    }
}
