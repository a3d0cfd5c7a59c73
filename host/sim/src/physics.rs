//! The scene's colliders, kept in a tree for geometric queries.

mod character;
mod contacts;
mod crush;
mod dynamics;
mod joints;
mod outline;
mod probe;
mod shapes;
mod solid;
mod survey;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use glam::Vec3;
use playcrew_sandbox::behavior::Happening;
use playcrew_scene::components::{Layer, PhysicsWorld};
use playcrew_scene::{Bounds, EntityId, Models, Scene};
use rapier3d::math::Pose;
use rapier3d::parry::bounding_volume::Aabb;
use rapier3d::parry::partitioning::Bvh;
use rapier3d::parry::query::{Ray, RayIntersection};
use rapier3d::parry::shape::SharedShape;
use rustc_hash::FxHashMap;

pub use character::Puppet;
use character::Walker;
pub(crate) use character::turn_toward;
use contacts::Touches;
use crush::Earlier;
use dynamics::Dynamics;
pub(crate) use dynamics::Load;
pub use outline::ColliderKind;
use shapes::{Plan, Recipe};
pub use solid::Solid;
pub use survey::{Filter, Volume};

/// What goes further in one tick has teleported, and carries or pushes nothing.
const FURTHEST_CARRY: f32 = 2.0;

/// A collider can move this far before the tree has to change.
const TREE_SLACK: f32 = 0.25;

/// An entity's own collider, or with `true` its character's capsule.
type Key = (EntityId, bool);

#[derive(Clone, Copy, Debug)]
pub struct Hit {
    pub entity: EntityId,
    pub point: Vec3,
    pub normal: Vec3,
    pub distance: f32,
}

impl From<Hit> for playcrew_sandbox::Hit {
    fn from(hit: Hit) -> Self {
        Self {
            entity: hit.entity,
            point: hit.point.into(),
            normal: hit.normal.into(),
            distance: hit.distance,
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Role {
    Static,
    /// Part of a kinematic or a dynamic body.
    Moving,
    Character,
    Trigger,
}

#[derive(Clone)]
struct Collider {
    entity: EntityId,
    /// Who hears of its contacts: the body that it is a part of, or itself.
    owner: EntityId,
    role: Role,
    is_dynamic: bool,
    layer: Layer,
    /// Friction and restitution.
    surface: [f32; 2],
    recipe: Recipe,
    shape: SharedShape,
    pose: Pose,
    aabb: Aabb,
}

impl Collider {
    /// Whether the plan changes nothing but where it is.
    fn is_moved_by(&self, plan: &Plan) -> bool {
        (self.owner, self.role, self.is_dynamic, self.layer, self.surface)
            == (plan.owner, plan.role, plan.is_dynamic, plan.layer, plan.surface)
            && self.recipe == plan.recipe
            && plan.pose.translation.is_finite()
    }
}

#[derive(Clone, Default)]
pub struct Physics {
    /// By their leaf in the tree.
    colliders: Vec<Option<Collider>>,
    free_leaves: Vec<u32>,
    leaves: FxHashMap<Key, u32>,
    /// The leaves that triggers can sense.
    movers: BTreeSet<u32>,
    tree: Bvh,
    settings: PhysicsWorld,
    /// The entities that have a `physics_world` or once had.
    settings_holders: BTreeSet<EntityId>,
    ignored_pairs: Vec<[Layer; 2]>,
    /// `None` until there is a dynamic body.
    dynamics: Option<Arc<Dynamics>>,
    /// Changed since `dynamics` last saw them.
    stale: BTreeSet<Key>,
    /// The entities whose own colliders may have changed since the level was loaded.
    disturbed: BTreeSet<EntityId>,
    /// Of the solids that have changed since characters last moved.
    earlier: FxHashMap<EntityId, Earlier>,
    jointed: BTreeSet<EntityId>,
    loads: BTreeMap<EntityId, Load>,
    walkers: BTreeMap<EntityId, Walker>,
    bumps: Touches,
    earlier_bumps: Touches,
    overlaps: Touches,
    earlier_overlaps: Touches,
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
        self.ignored_pairs = self.settings.ignore_pairs.split(',').filter_map(pair).collect();
    }

    pub(crate) fn forget_disturbances(&mut self) {
        self.disturbed.clear();
        self.earlier = FxHashMap::default();
    }

    #[inline]
    fn collide(&self, a: Layer, b: Layer) -> bool {
        !self.ignored_pairs.iter().any(|pair| *pair == [a, b] || *pair == [b, a])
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
        _ = if entity.is_some_and(|it| it.components.joint.is_some()) {
            self.jointed.insert(id)
        } else {
            self.jointed.remove(&id)
        };
        let capsule = entity.and_then(|entity| shapes::capsule(scene, entity));
        match capsule {
            Some(_) => _ = self.walkers.entry(id).or_default(),
            None => _ = self.walkers.remove(&id),
        }
        self.place((id, true), capsule);
        self.place((id, false), entity.and_then(|entity| shapes::collider(scene, models, entity)));
    }

    fn place(&mut self, key: Key, plan: Option<Plan>) {
        let known = self.leaves.get(&key).copied();
        let placed = known.and_then(|leaf| Some((leaf, self.colliders[leaf as usize].as_mut()?)));
        if !key.1 && (placed.is_some() || plan.is_some()) {
            self.disturbed.insert(key.0);
        }
        match (placed, &plan) {
            (None, None) => return,
            (Some((leaf, it)), Some(plan)) if it.is_moved_by(plan) => {
                let aabb = it.shape.compute_local_aabb().transform_by(&plan.pose);
                if it.pose != plan.pose && matches!(it.role, Role::Static | Role::Moving) {
                    self.earlier.entry(key.0).or_insert(Earlier::Moved(it.pose, it.aabb));
                }
                it.pose = plan.pose;
                if std::mem::replace(&mut it.aabb, aabb) != aabb {
                    self.tree.reinsert_or_update_with_change_detection(aabb, leaf, TREE_SLACK);
                }
                if it.is_dynamic || self.dynamics.is_some() {
                    self.stale.insert(key);
                }
                return;
            }
            _ => {}
        }
        let old = known.and_then(|leaf| self.colliders[leaf as usize].take());
        let new = plan.filter(|plan| plan.pose.translation.is_finite()).and_then(
            |Plan { owner, role, is_dynamic, layer, surface, recipe, pose }| {
                let same =
                    old.as_ref().filter(|old| old.recipe == recipe).map(|old| old.shape.clone());
                let shape = same.or_else(|| recipe.build())?;
                let aabb = shape.compute_local_aabb().transform_by(&pose);
                Some(Collider {
                    entity: key.0,
                    owner,
                    role,
                    is_dynamic,
                    layer,
                    surface,
                    recipe,
                    shape,
                    pose,
                    aabb,
                })
            },
        );
        if new.as_ref().or(old.as_ref()).is_some_and(|it| it.is_dynamic || self.dynamics.is_some())
        {
            self.stale.insert(key);
        }
        let Some(new) = new else {
            if let Some(leaf) = self.leaves.remove(&key) {
                self.tree.remove(leaf);
                self.movers.remove(&leaf);
                self.free_leaves.push(leaf);
            }
            return;
        };
        let leaf = known.or_else(|| self.free_leaves.pop()).unwrap_or_else(|| {
            self.colliders.push(None);
            self.colliders.len() as u32 - 1
        });
        if !key.1 {
            let solid = old.as_ref().filter(|it| it.role != Role::Trigger);
            let lay = |it: &Collider| Earlier::Reshaped(it.pose, it.aabb, it.shape.clone());
            self.earlier.entry(key.0).or_insert_with(|| solid.map_or(Earlier::Absent, lay));
        }
        if old.is_none_or(|old| old.aabb != new.aabb) {
            self.tree.reinsert_or_update_with_change_detection(new.aabb, leaf, TREE_SLACK);
        }
        _ = if matches!(new.role, Role::Moving | Role::Character) {
            self.movers.insert(leaf)
        } else {
            self.movers.remove(&leaf)
        };
        self.leaves.insert(key, leaf);
        self.colliders[leaf as usize] = Some(new);
    }

    fn collider(&self, key: Key) -> Option<&Collider> {
        self.colliders[*self.leaves.get(&key)? as usize].as_ref()
    }

    fn near<'a>(&'a self, region: &'a Aabb) -> impl Iterator<Item = &'a Collider> {
        self.tree.intersect_aabb(region).filter_map(|leaf| self.colliders[leaf as usize].as_ref())
    }

    pub(crate) fn bounds(&self, id: EntityId) -> Option<Bounds> {
        let aabb = self.collider((id, true)).or(self.collider((id, false)))?.aabb;
        Some(Bounds { min: aabb.mins, max: aabb.maxs })
    }

    fn first_on_ray(
        &self,
        ray: &Ray,
        reach: f32,
        counts: impl Fn(EntityId) -> bool,
    ) -> Option<(&Collider, RayIntersection)> {
        let (leaf, found) = self.tree.find_best(
            reach,
            |node, best| node.cast_ray(ray, best),
            |leaf, best| {
                let it = self.colliders[leaf as usize]
                    .as_ref()
                    .filter(|it| it.role != Role::Trigger && counts(it.owner))?;
                it.shape.cast_ray_and_get_normal(&it.pose, ray, best, true)
            },
        )?;
        Some((self.colliders[leaf as usize].as_ref()?, found))
    }

    /// The first solid collider on the ray whose owner `counts`.
    pub fn raycast(
        &self,
        origin: Vec3,
        direction: Vec3,
        reach: f32,
        counts: impl Fn(EntityId) -> bool,
    ) -> Option<Hit> {
        let ray = Ray::new(
            origin,
            direction.try_normalize().filter(|_| origin.is_finite() && reach > 0.0)?,
        );
        let (collider, found) = self.first_on_ray(&ray, reach, counts)?;
        Some(Hit {
            entity: collider.owner,
            point: ray.point_at(found.time_of_impact),
            normal: found.normal,
            distance: found.time_of_impact,
        })
    }

    /// The owner of the solid that a point is inside of. What is under open terrain is inside it.
    pub fn enclosing(&self, point: Vec3, counts: impl Fn(EntityId) -> bool) -> Option<EntityId> {
        let cast = |way| self.first_on_ray(&Ray::new(point, way), f32::MAX, &counts);
        let (collider, found) = cast(Vec3::NEG_Y).or_else(|| cast(Vec3::Y))?;
        let is_inside = match collider.shape.as_trimesh() {
            Some(mesh) => mesh.is_backface(found.feature),
            None => found.time_of_impact == 0.0,
        };
        is_inside.then_some(collider.owner)
    }

    /// The owners of the colliders, triggers included, that touch a sphere. Nearest first.
    pub fn overlap(
        &self,
        centre: Vec3,
        radius: f32,
        counts: impl Fn(EntityId) -> bool,
    ) -> Vec<EntityId> {
        if !(centre.is_finite() && radius >= 0.0) {
            return Vec::new();
        }
        let region = Aabb::from_half_extents(centre, Vec3::splat(radius.min(1e9)));
        let measure = |it: &Collider| {
            Some((it.shape.distance_to_point(&it.pose, centre, true), it.owner))
                .filter(|found| found.0 <= radius)
        };
        let mut found: Vec<_> =
            self.near(&region).filter(|it| counts(it.owner)).filter_map(measure).collect();
        found.sort_by(|a, b| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1)));
        found.into_iter().map(|(_, id)| id).collect::<indexmap::IndexSet<_>>().into_iter().collect()
    }

    /// The surfaces of the solid colliders whose entity `counts`, in world space and facing outward.
    pub fn triangles(&self, counts: impl Fn(EntityId) -> bool) -> Vec<[Vec3; 3]> {
        let solid = self
            .colliders
            .iter()
            .flatten()
            .filter(|it| matches!(it.role, Role::Static | Role::Moving));
        let placed = |it: &Collider| {
            let pose = it.pose;
            shapes::surface(&it.shape)
                .into_iter()
                .map(move |triangle| triangle.map(|corner| pose * corner))
        };
        solid.filter(|it| counts(it.entity)).flat_map(placed).collect()
    }
}
