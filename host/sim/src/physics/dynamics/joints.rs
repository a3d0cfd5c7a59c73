//! The `joint` component, as rapier's joints.

use std::collections::BTreeSet;
use std::f32::consts::TAU;

use glam::{Quat, Vec3};
use playcrew_scene::components::{Joint, JointKind};
use playcrew_scene::{EntityId, Scene};
use rapier3d::math::Pose;
use rapier3d::prelude::{GenericJoint, ImpulseJointHandle, JointAxesMask, JointAxis};

use super::{Dynamics, pose_of};

/// A rigid rod is simulated as a spring of this frequency, in hertz.
const ROD_STIFFNESS: f32 = 60.0;
/// How hard a motor closes the gap to its speed, within its force.
const MOTOR_GAIN: f32 = 1e4;

#[derive(Clone)]
pub(super) struct SolverJoint {
    handle: ImpulseJointHandle,
    record: Joint,
    /// The joint's frame on the target and on its own body, from their poses when it was created.
    frames: [Pose; 2],
    length: f32,
}

fn build(it: &Joint, frames: [Pose; 2], length: f32) -> GenericJoint {
    let mut joint = GenericJoint::new(match it.kind {
        JointKind::Fixed => JointAxesMask::LOCKED_FIXED_AXES,
        JointKind::Hinge => JointAxesMask::LOCKED_REVOLUTE_AXES,
        JointKind::Ball => JointAxesMask::LOCKED_SPHERICAL_AXES,
        JointKind::Slider => JointAxesMask::LOCKED_PRISMATIC_AXES,
        JointKind::Distance | JointKind::Spring => JointAxesMask::empty(),
    });
    joint
        .set_local_frame1(frames[0])
        .set_local_frame2(frames[1])
        .set_contacts_enabled(it.collide_connected);
    let (axis, unit) = if it.kind == JointKind::Hinge {
        (JointAxis::AngX, TAU / 360.0)
    } else {
        (JointAxis::LinX, 1.0)
    };
    let has_limits = it.limit_min < it.limit_max;
    if has_limits && !matches!(it.kind, JointKind::Fixed | JointKind::Ball) {
        joint.set_limits(axis, [it.limit_min * unit, it.limit_max * unit]);
    }
    match it.kind {
        JointKind::Hinge | JointKind::Slider if it.motor_force > 0.0 => {
            joint
                .set_motor_velocity(axis, it.motor_speed * unit, MOTOR_GAIN)
                .set_motor_max_force(axis, it.motor_force);
        }
        JointKind::Distance | JointKind::Spring => {
            joint.coupled_axes = JointAxesMask::LIN_AXES;
            let (hertz, damping) = if it.kind == JointKind::Spring {
                (it.stiffness, it.damping)
            } else {
                (ROD_STIFFNESS, 1.0)
            };
            if it.kind == JointKind::Spring || !has_limits {
                joint.set_motor_position(
                    axis,
                    length,
                    (TAU * hertz).powi(2),
                    2.0 * damping * TAU * hertz,
                );
            }
        }
        _ => {}
    }
    joint
}

impl Dynamics {
    pub fn sync_joints(&mut self, scene: &Scene, jointed: &BTreeSet<EntityId>) {
        let record = |id: EntityId| {
            scene
                .get(id)?
                .components
                .joint
                .as_deref()
                .filter(|it| it.enabled && jointed.contains(&id))
        };
        let world = &mut self.solver.0;
        // A joint keeps its frames when only its limits, motor or spring change.
        self.joints.retain(|id, solver_joint| {
            let ends =
                |it: &Joint| (it.kind, it.target.clone(), it.anchor, it.connected_anchor, it.axis);
            let now = record(*id).filter(|now| {
                world.impulse_joints.contains(solver_joint.handle)
                    && ends(now) == ends(&solver_joint.record)
            });
            match now {
                Some(now) if *now == solver_joint.record => {}
                Some(now) => {
                    solver_joint.record = now.clone();
                    if let Some(it) = world.impulse_joints.get_mut(solver_joint.handle, true) {
                        it.data = build(now, solver_joint.frames, solver_joint.length);
                    }
                }
                None => _ = world.remove_impulse_joint(solver_joint.handle),
            }
            now.is_some()
        });
        for (id, record) in jointed.iter().filter_map(|id| Some((*id, record(*id)?))) {
            if !self.joints.contains_key(&id)
                && let Some(joint) = self.create_joint(scene, id, record)
            {
                self.joints.insert(id, joint);
            }
        }
    }

    fn create_joint(&mut self, scene: &Scene, id: EntityId, record: &Joint) -> Option<SolverJoint> {
        let target = if record.target.is_empty() {
            None
        } else {
            Some(record.target.resolve(scene, id).filter(|it| *it != id)?)
        };
        let own = self.bodies.get(&id)?;
        let (other, other_pose) = target
            .and_then(|it| self.bodies.get(&it))
            .map_or((self.ground, Pose::IDENTITY), |it| (it.handle, it.pose));
        let rotation = Quat::from_rotation_arc(Vec3::X, record.axis.normalize_or(Vec3::Y));
        let frame =
            pose_of(scene, id) * Pose::from_parts(record.anchor * scene.world_scale(id), rotation);
        let far_end = match record.kind {
            JointKind::Distance | JointKind::Spring => {
                let point = target.map_or(record.connected_anchor, |it| {
                    scene.world_matrix(it).transform_point3(record.connected_anchor)
                });
                Pose::from_translation(point)
            }
            _ => frame,
        };
        let (frames, length) = (
            [other_pose.inverse() * far_end, own.pose.inverse() * frame],
            far_end.translation.distance(frame.translation),
        );
        let handle =
            self.solver.0.insert_impulse_joint(other, own.handle, build(record, frames, length));
        Some(SolverJoint { handle, record: record.clone(), frames, length })
    }

    /// Disables the joints whose load exceeded their `break_force` in the last step, and returns
    /// their entities.
    pub fn break_joints(&mut self, scene: &mut Scene) -> Vec<EntityId> {
        let world = &mut self.solver.0;
        let seconds = world.integration_parameters.dt
            / world.integration_parameters.num_solver_iterations as f32;
        let is_overloaded = |_: &EntityId, solver_joint: &mut SolverJoint| {
            world
                .impulse_joints
                .get(solver_joint.handle)
                .filter(|_| solver_joint.record.break_force > 0.0)
                .is_some_and(|it| {
                    let along = if it.data.coupled_axes.is_empty() {
                        0.0
                    } else {
                        it.data.limits[0].impulse.abs() + it.data.motors[0].impulse.abs()
                    };
                    (Vec3::new(it.impulses[0], it.impulses[1], it.impulses[2]).length() + along)
                        / seconds
                        > solver_joint.record.break_force
                })
        };
        let broken: Vec<_> = self.joints.extract_if(.., is_overloaded).collect();
        for (id, solver_joint) in &broken {
            world.remove_impulse_joint(solver_joint.handle);
            if let Some(joint) = scene.get_mut(*id).and_then(|it| it.components.joint.as_mut()) {
                joint.enabled = false;
            }
        }
        broken.into_iter().map(|(id, _)| id).collect()
    }
}
