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
use joints::Joined;

/// A part that seems to have shifted on its body by less than this has met rounding.
const ROUNDING: f32 = 2e-3;
const TOUCHING: f32 = 5e-3;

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
pub(super) struct Mirrored {
    pub handle: RigidBodyHandle,
    /// As the scene last had them. `None` for what scripts or the controller move.
    dynamic: Option<components::Body>,
    pub pose: Pose,
    velocity_before_step: Vec3,
}

#[derive(Clone)]
struct Part {
    handle: ColliderHandle,
    body: Option<(EntityId, RigidBodyHandle)>,
    look: (ShapeSpec, Layer, [f32; 2]),
    /// On its body, else in the world.
    pose: Pose,
}

#[derive(Clone)]
pub(super) struct Dynamics {
    pub solver: Solver,
    pub bodies: BTreeMap<EntityId, Mirrored>,
    joints: BTreeMap<EntityId, Joined>,
    /// What a joint with no body at its other end holds on to.
    pub ground: RigidBodyHandle,
    parts: BTreeMap<ColliderKey, Part>,
    /// After the last step.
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

    /// The body that a moving collider is on, made or brought up to date.
    fn mirror_body(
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
            dynamic
                .inspect(|it| configure(&mut body, it))
                .filter(|it| !it.start_awake)
                .inspect(|_| body.sleep());
            let handle = world.insert_body(body);
            let old = self.bodies.insert(
                id,
                Mirrored {
                    handle,
                    dynamic: dynamic.cloned(),
                    pose,
                    velocity_before_step: Vec3::ZERO,
                },
            );
            old.and_then(|old| world.remove_body(old.handle));
            return (handle, pose);
        };
        let before = std::mem::replace(&mut known.pose, pose);
        if before != pose {
            // A character that had a velocity here would push with endless strength.
            let glides = collider.role == Role::Moving
                && dynamic.is_none()
                && will_step
                && before.translation.distance(pose.translation) <= MAX_CARRY;
            let body = &mut world.bodies[known.handle];
            if glides {
                body.set_next_kinematic_position(pose)
            } else {
                body.set_position(pose, true)
            }
        }
        if let Some(dynamic) = dynamic.filter(|it| known.dynamic.as_ref() != Some(it)) {
            configure(&mut world.bodies[known.handle], dynamic);
            let was_as_heavy =
                known.dynamic.replace(dynamic.clone()).is_some_and(|old| old.mass == dynamic.mass);
            let handle = known.handle;
            if !was_as_heavy {
                self.weigh(id);
            }
            return (handle, pose);
        }
        (known.handle, pose)
    }

    /// Shares a body's mass among its parts by their volumes. One with no part left is removed.
    fn weigh(&mut self, id: EntityId) {
        let (world, Some(body)) = (&mut self.solver.0, self.bodies.get(&id)) else { return };
        let volumes: Vec<_> = world.bodies[body.handle]
            .colliders()
            .iter()
            .map(|it| (*it, world.colliders[*it].volume().max(1e-6)))
            .collect();
        let total: f32 = volumes.iter().map(|it| it.1).sum();
        if volumes.is_empty() {
            self.bodies.remove(&id).and_then(|it| world.remove_body(it.handle));
        } else if let Some(dynamic) = &body.dynamic {
            volumes.into_iter().for_each(|(part, volume)| {
                world.colliders[part].set_mass(dynamic.mass * volume / total)
            });
            world.bodies[body.handle].recompute_mass_properties_from_colliders(&world.colliders);
        }
    }

    fn mirror(&mut self, physics: &Physics, scene: &Scene, key: ColliderKey, will_step: bool) {
        let collider = physics.colliders.get(key).filter(|it| it.role != Role::Trigger);
        let wanted = collider.map(|it| {
            let body =
                (it.role != Role::Static).then(|| self.mirror_body(physics, scene, it, will_step));
            let pose = body.map_or(it.pose, |(_, pose)| pose.inverse() * it.pose);
            (
                body.map(|(handle, _)| (it.owner, handle)),
                (it.spec.clone(), it.layer, it.material),
                pose,
            )
        });
        if let Some((old, (body, look, pose))) = self.parts.get(&key).zip(wanted.as_ref())
            && (old.body, &old.look) == (*body, look)
            && old.pose.translation.abs_diff_eq(pose.translation, ROUNDING)
            && old.pose.rotation.dot(pose.rotation).abs() > 1.0 - ROUNDING * ROUNDING
        {
            return;
        }
        let old =
            self.parts.remove(&key).inspect(|old| _ = self.solver.0.remove_collider(old.handle));
        if let Some((collider, (body, look, pose))) = collider.zip(wanted) {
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
            self.parts.insert(key, Part { handle, body, look, pose });
            body.inspect(|(id, _)| self.weigh(*id));
        }
        old.and_then(|old| old.body).inspect(|(id, _)| self.weigh(*id));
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
            let deepest = pair
                .find_deepest_contact()
                .filter(|(_, it)| it.dist < TOUCHING || pair.total_impulse_magnitude() > 0.0);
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
        for (&id, mirrored) in &mut self.bodies {
            let (body, Some(record)) =
                (&self.solver.0.bodies[mirrored.handle], &mut mirrored.dynamic)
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
            let above = scene
                .get(id)
                .and_then(|it| it.parent())
                .map(|parent| scene.world_rotation(parent))
                .unwrap_or_default();
            scene.set_world_position(id, body.translation());
            if let Some(components) = scene.get_to_move(id).map(|it| &mut it.components) {
                components.transform.rotation = degrees_of(above.inverse() * *body.rotation());
                components.body.iter_mut().for_each(|it| it.as_mut().clone_from(record));
            }
            mirrored.pose = pose_of(scene, id);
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
    pub(crate) fn move_bodies(&mut self, scene: &mut Scene, dt: f32) -> Vec<EntityId> {
        if self.dynamics.is_none() && self.stale.is_empty() && self.loads.is_empty() {
            return Vec::new();
        }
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
        stale.into_iter().for_each(|key| dynamics.mirror(self, scene, key, will_step));
        if will_step {
            dynamics.mirror_joints(scene, &self.jointed);
            dynamics.step(&self.settings, &loads, dt);
            broken = dynamics.break_joints(scene);
            dynamics.find_touches();
            dynamics.write_back(scene);
        }
        self.bumps.0.extend(&dynamics.touches.0);
        self.dynamics = Some(shared);
        broken
    }
}
