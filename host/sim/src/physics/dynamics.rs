//! Dynamic bodies. Rapier gets a mirror of the solid colliders, from the first such body on.

mod joints;

use std::collections::BTreeMap;
use std::sync::Arc;

use glam::Vec3;
use playcrew_game::character::{MAX_CARRY, Touch};
use playcrew_game::collision::{Collider, ColliderKey, Role, ShapeSpec};
use playcrew_scene::components::{self, Axes, Layer, degrees_of};
use playcrew_scene::{EntityId, Scene};
use rapier3d::math::Pose;
use rapier3d::parry::bounding_volume::BoundingVolume;
use rapier3d::prelude::{
    CoefficientCombineRule, ColliderBuilder, ColliderHandle, Group, InteractionGroups,
    InteractionTestMode, LockedAxes, PhysicsWorld, RigidBody, RigidBodyBuilder, RigidBodyHandle,
};

use super::Physics;
use super::contacts::Touches;
use joints::SolverJoint;

/// A collider that has shifted on its body by less than this has not moved: the difference is
/// rounding.
const POSE_TOLERANCE: f32 = 2e-3;
const CONTACT_DISTANCE: f32 = 5e-3;

pub(super) struct Solver(pub PhysicsWorld);

impl Clone for Solver {
    /// The pipelines are only working space.
    fn clone(&self) -> Self {
        let it = &self.0;
        Self(PhysicsWorld {
            gravity: it.gravity,
            integration_parameters: it.integration_parameters,
            islands: it.islands.clone(),
            broad_phase: it.broad_phase.clone(),
            narrow_phase: it.narrow_phase.clone(),
            bodies: it.bodies.clone(),
            colliders: it.colliders.clone(),
            impulse_joints: it.impulse_joints.clone(),
            ccd_solver: it.ccd_solver.clone(),
            ..PhysicsWorld::default()
        })
    }
}

#[derive(Clone)]
pub(super) struct SolverBody {
    pub handle: RigidBodyHandle,
    /// The `body` component as the scene last had it. `None` for a body that scripts or the
    /// character controller move.
    dynamic: Option<components::Body>,
    pub pose: Pose,
    velocity_before_step: Vec3,
}

#[derive(Clone)]
struct SolverCollider {
    handle: ColliderHandle,
    body: Option<(EntityId, RigidBodyHandle)>,
    /// The shape, the layer, and the friction and restitution.
    properties: (ShapeSpec, Layer, [f32; 2]),
    /// Relative to its body, or in world space if it has none.
    pose: Pose,
}

#[derive(Clone)]
pub(super) struct Dynamics {
    pub solver: Solver,
    pub bodies: BTreeMap<EntityId, SolverBody>,
    joints: BTreeMap<EntityId, SolverJoint>,
    /// The fixed body that anchors a joint with no body at its other end.
    pub ground: RigidBodyHandle,
    parts: BTreeMap<ColliderKey, SolverCollider>,
    /// The contacts after the last step.
    touches: Touches,
    is_awake: bool,
}

/// What acts on a body for one tick.
#[derive(Clone, Copy, Default)]
pub(crate) struct Load {
    pub force: Vec3,
    pub torque: Vec3,
}

pub(super) fn pose_of(scene: &Scene, id: EntityId) -> Pose {
    Pose::from_parts(scene.world_position(id), scene.world_rotation(id).normalize())
}

fn locks(axes: Axes, [x, y, z]: [LockedAxes; 3]) -> LockedAxes {
    let word = Axes::WORDS[axes as usize];
    [('x', x), ('y', y), ('z', z)]
        .into_iter()
        .filter(|(letter, _)| word.contains(*letter))
        .map(|it| it.1)
        .collect()
}

fn configure(body: &mut RigidBody, it: &components::Body) {
    use LockedAxes as L;
    let position = locks(
        it.lock_position,
        [L::TRANSLATION_LOCKED_X, L::TRANSLATION_LOCKED_Y, L::TRANSLATION_LOCKED_Z],
    );
    body.set_locked_axes(
        position
            | locks(
                it.lock_rotation,
                [L::ROTATION_LOCKED_X, L::ROTATION_LOCKED_Y, L::ROTATION_LOCKED_Z],
            ),
        true,
    );
    body.set_linear_damping(it.linear_damping);
    body.set_angular_damping(it.angular_damping);
    body.set_gravity_scale(it.gravity_scale, true);
    body.enable_ccd(it.ccd);
    let free = |axes: Axes| {
        Vec3::from(
            ['x', 'y', 'z'].map(|letter| f32::from(!Axes::WORDS[axes as usize].contains(letter))),
        )
    };
    body.set_linvel(it.velocity * free(it.lock_position), true);
    body.set_angvel(it.angular_velocity.map(f32::to_radians) * free(it.lock_rotation), true);
}

impl Dynamics {
    fn new() -> Self {
        let mut world = PhysicsWorld::default();
        let ground = world.insert_body(RigidBodyBuilder::fixed());
        let (bodies, joints, parts, touches) = Default::default();
        Self { solver: Solver(world), bodies, joints, ground, parts, touches, is_awake: true }
    }

    /// Creates or updates the solver's body for a moving collider.
    fn sync_body(
        &mut self,
        physics: &Physics,
        scene: &Scene,
        collider: &Collider,
        will_step: bool,
    ) -> (RigidBodyHandle, Pose) {
        let (world, id) = (&mut self.solver.0, collider.owner);
        let pose =
            if collider.role == Role::Character { collider.pose } else { pose_of(scene, id) };
        let dynamic = scene
            .get(id)
            .and_then(|it| it.components.body.as_deref())
            .filter(|_| collider.is_dynamic);
        let known = self.bodies.get_mut(&id).filter(|it| it.dynamic.is_some() == dynamic.is_some());
        let Some(known) = known else {
            let builder = if dynamic.is_some() {
                RigidBodyBuilder::dynamic()
            } else {
                RigidBodyBuilder::kinematic_position_based()
            };
            let mut body = builder.pose(pose).can_sleep(physics.settings.allow_sleep).build();
            if let Some(dynamic) = dynamic {
                configure(&mut body, dynamic);
                if !dynamic.start_awake {
                    body.sleep();
                }
            }
            let handle = world.insert_body(body);
            let old = self.bodies.insert(
                id,
                SolverBody {
                    handle,
                    dynamic: dynamic.cloned(),
                    pose,
                    velocity_before_step: Vec3::ZERO,
                },
            );
            if let Some(old) = old {
                world.remove_body(old.handle);
            }
            return (handle, pose);
        };
        let before = std::mem::replace(&mut known.pose, pose);
        if before != pose {
            // Characters are placed and not swept, since a kinematic body with a velocity pushes
            // with unlimited force.
            let is_swept = collider.role == Role::Moving
                && dynamic.is_none()
                && will_step
                && before.translation.distance(pose.translation) <= MAX_CARRY;
            let body = &mut world.bodies[known.handle];
            if is_swept {
                body.set_next_kinematic_position(pose)
            } else {
                body.set_position(pose, true)
            }
        }
        if let Some(dynamic) = dynamic.filter(|it| known.dynamic.as_ref() != Some(it)) {
            configure(&mut world.bodies[known.handle], dynamic);
            let has_same_mass =
                known.dynamic.replace(dynamic.clone()).is_some_and(|old| old.mass == dynamic.mass);
            let handle = known.handle;
            if !has_same_mass {
                self.distribute_mass(id);
            }
            return (handle, pose);
        }
        (known.handle, pose)
    }

    /// Shares a body's mass among its parts by their volumes. One with no part left is removed.
    fn distribute_mass(&mut self, id: EntityId) {
        let (world, Some(body)) = (&mut self.solver.0, self.bodies.get(&id)) else { return };
        let volumes: Vec<_> = world.bodies[body.handle]
            .colliders()
            .iter()
            .map(|it| (*it, world.colliders[*it].volume().max(1e-6)))
            .collect();
        let total: f32 = volumes.iter().map(|it| it.1).sum();
        if volumes.is_empty() {
            world.remove_body(body.handle);
            self.bodies.remove(&id);
        } else if let Some(dynamic) = &body.dynamic {
            for (part, volume) in volumes {
                world.colliders[part].set_mass(dynamic.mass * volume / total);
            }
            world.bodies[body.handle].recompute_mass_properties_from_colliders(&world.colliders);
        }
    }

    fn sync_collider(
        &mut self,
        physics: &Physics,
        scene: &Scene,
        key: ColliderKey,
        will_step: bool,
    ) {
        let collider = physics.colliders.get(key).filter(|it| it.role != Role::Trigger);
        let wanted = collider.map(|it| {
            let body =
                (it.role != Role::Static).then(|| self.sync_body(physics, scene, it, will_step));
            let pose = body.map_or(it.pose, |(_, pose)| pose.inverse() * it.pose);
            (
                body.map(|(handle, _)| (it.owner, handle)),
                (it.spec.clone(), it.layer, it.material),
                pose,
            )
        });
        if let Some((old, (body, properties, pose))) = self.parts.get(&key).zip(wanted.as_ref())
            && (old.body, &old.properties) == (*body, properties)
            && old.pose.translation.abs_diff_eq(pose.translation, POSE_TOLERANCE)
            && old.pose.rotation.dot(pose.rotation).abs() > 1.0 - POSE_TOLERANCE * POSE_TOLERANCE
        {
            return;
        }
        let old = self.parts.remove(&key);
        if let Some(old) = &old {
            self.solver.0.remove_collider(old.handle);
        }
        if let Some((collider, (body, properties, pose))) = collider.zip(wanted) {
            let bit = |layer: usize| Group::from_bits_retain(1 << layer);
            let layers = Layer::WORDS.iter().filter_map(|word| Layer::from_word(word));
            let others = layers
                .filter(|it| physics.colliders.layers_collide(collider.layer, *it))
                .map(|it| bit(it as usize))
                .collect();
            let built = ColliderBuilder::new(collider.shape.clone())
                .position(pose)
                .friction(collider.material[0])
                .restitution(collider.material[1])
                .friction_combine_rule(CoefficientCombineRule::GeometricMean)
                .restitution_combine_rule(CoefficientCombineRule::Max)
                .collision_groups(InteractionGroups::new(
                    bit(collider.layer as usize),
                    others,
                    InteractionTestMode::And,
                ))
                .user_data(collider.owner.into());
            let handle = self.solver.0.insert_collider(built, body.map(|it| it.1));
            self.parts.insert(key, SolverCollider { handle, body, properties, pose });
            if let Some((id, _)) = body {
                self.distribute_mass(id);
            }
        }
        if let Some((id, _)) = old.and_then(|old| old.body) {
            self.distribute_mass(id);
        }
    }

    fn step(
        &mut self,
        settings: &components::PhysicsWorld,
        loads: &BTreeMap<EntityId, Load>,
        dt: f32,
    ) {
        let (world, substeps) = (&mut self.solver.0, settings.substeps.round());
        if world.gravity != settings.gravity {
            world.gravity = settings.gravity;
            world.wake_up_all(true);
        }
        world.integration_parameters.dt = dt / substeps;
        self.bodies
            .values_mut()
            .for_each(|it| it.velocity_before_step = world.bodies[it.handle].linvel());
        let loaded =
            || loads.iter().filter_map(|(id, load)| Some((self.bodies.get(id)?.handle, load)));
        for (handle, load) in loaded() {
            world.bodies[handle].add_force(load.force, true);
            world.bodies[handle].add_torque(load.torque, true);
        }
        let paths: Vec<_> =
            (self.bodies.values().filter(|it| it.dynamic.is_none() && substeps > 1.0))
                .map(|it| (it.handle, *world.bodies[it.handle].position(), it.pose))
                .collect();
        for done in 1..=substeps as u32 {
            for (handle, from, to) in &paths {
                let part = done as f32 / substeps;
                let between = Pose::from_parts(
                    from.translation.lerp(to.translation, part),
                    from.rotation.lerp(to.rotation, part),
                );
                world.bodies[*handle].set_next_kinematic_position(between);
            }
            world.step();
        }
        for (handle, _) in loaded() {
            world.bodies[handle].reset_forces(false);
            world.bodies[handle].reset_torques(false);
        }
    }

    fn find_touches(&mut self) {
        let world = &self.solver.0;
        self.touches.0.clear();
        for pair in world.narrow_phase.contact_pairs().filter(|it| it.has_any_active_contact()) {
            let (first, second) =
                (&world.colliders[pair.collider1], &world.colliders[pair.collider2]);
            let deepest = pair.find_deepest_contact().filter(|(_, it)| {
                it.dist < CONTACT_DISTANCE || pair.total_impulse_magnitude() > 0.0
            });
            let Some((manifold, contact)) = deepest else { continue };
            let [own, other] = [first, second].map(|it| it.user_data as EntityId);
            let velocity =
                |id| self.bodies.get(&id).map_or(Vec3::ZERO, |it| it.velocity_before_step);
            let (normal, point) = (-manifold.data.normal, *first.position() * contact.local_p1);
            let speed = (velocity(other) - velocity(own)).dot(normal).max(0.0);
            self.touches.record(Touch { point, normal, speed }, own, other);
        }
    }

    fn write_back(&mut self, scene: &mut Scene) {
        self.is_awake = false;
        for (&id, solver_body) in &mut self.bodies {
            let (body, Some(record)) =
                (&self.solver.0.bodies[solver_body.handle], &mut solver_body.dynamic)
            else {
                continue;
            };
            let is_still = body.is_sleeping()
                && record.velocity == Vec3::ZERO
                && record.angular_velocity == Vec3::ZERO;
            self.is_awake |= !body.is_sleeping();
            if is_still || !(body.translation().is_finite() && body.rotation().is_finite()) {
                continue;
            }
            (record.velocity, record.angular_velocity) =
                (body.linvel(), body.angvel().map(f32::to_degrees));
            let parent_rotation = scene
                .get(id)
                .and_then(|it| it.parent())
                .map(|parent| scene.world_rotation(parent))
                .unwrap_or_default();
            scene.set_world_position(id, body.translation());
            if let Some(components) = scene.get_to_move(id).map(|it| &mut it.components) {
                components.transform.rotation =
                    degrees_of(parent_rotation.inverse() * *body.rotation());
                if let Some(component) = components.body.as_deref_mut() {
                    component.clone_from(record);
                }
            }
            solver_body.pose = pose_of(scene, id);
        }
    }
}

impl Physics {
    pub(crate) fn add_load(&mut self, id: EntityId, load: Load) {
        let total = self.loads.entry(id).or_default();
        (total.force, total.torque) = (total.force + load.force, total.torque + load.torque);
    }

    pub fn is_asleep(&self, id: EntityId) -> bool {
        let body =
            |it: &Arc<Dynamics>| Some(it.solver.0.bodies[it.bodies.get(&id)?.handle].is_sleeping());
        self.dynamics.as_ref().and_then(body).unwrap_or(true)
    }

    /// Whether the change to this collider could wake a sleeping body.
    fn may_wake(&self, key: &ColliderKey) -> bool {
        let is_near_one =
            |it: &Collider| self.colliders.near(&it.aabb.loosened(0.5)).any(|it| it.is_dynamic);
        self.colliders
            .get(*key)
            .is_none_or(|it| it.role == Role::Static || it.role != Role::Trigger && is_near_one(it))
    }

    /// Returns the entities whose joints broke.
    #[inline]
    pub(crate) fn move_bodies(&mut self, scene: &mut Scene, dt: f32) -> Vec<EntityId> {
        let is_idle = self.dynamics.is_none() && self.stale.is_empty() && self.loads.is_empty();
        if is_idle { Vec::new() } else { self.solve(scene, dt) }
    }

    fn solve(&mut self, scene: &mut Scene, dt: f32) -> Vec<EntityId> {
        let (mut stale, loads) = (std::mem::take(&mut self.stale), std::mem::take(&mut self.loads));
        if self.dynamics.is_none()
            && stale.iter().any(|key| self.colliders.get(*key).is_some_and(|it| it.is_dynamic))
        {
            self.dynamics = Some(Arc::new(Dynamics::new()));
            stale.extend(self.colliders.keys());
        }
        let Some(mut shared) = self.dynamics.take() else { return Vec::new() };
        let (dynamics, mut broken) = (Arc::make_mut(&mut shared), Vec::new());
        let is_woken = !loads.is_empty()
            || dynamics.solver.0.gravity != self.settings.gravity
            || stale.iter().any(|key| self.may_wake(key));
        let will_step = self.settings.enabled && (dynamics.is_awake || is_woken);
        for key in stale {
            dynamics.sync_collider(self, scene, key, will_step);
        }
        if will_step {
            dynamics.sync_joints(scene, &self.jointed);
            dynamics.step(&self.settings, &loads, dt);
            broken = dynamics.break_joints(scene);
            dynamics.find_touches();
            dynamics.write_back(scene);
        }
        self.collisions.0.extend(&dynamics.touches.0);
        self.dynamics = Some(shared);
        broken
    }
}
