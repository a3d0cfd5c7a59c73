//! Rotations as the pitch, yaw and roll that a scene stores.

use glam::{DQuat, DVec3, EulerRot, Quat, Vec3, Vec4};

/// Exporters often turn things by exactly 90° of pitch, where single precision loses the angles.
/// There the yaw and the roll turn about one axis, and the roll is taken to be `roll_if_free`.
fn degrees_with(rotation: Quat, roll_if_free: f32) -> Vec3 {
    let exact = DQuat::from_vec4(Vec4::from(rotation).as_dvec4()).normalize();
    let (mut yaw, pitch, mut roll) = exact.to_euler(EulerRot::YXZ);
    if pitch.cos() < 1e-5 {
        roll = f64::from(roll_if_free).to_radians();
        let right = exact * DQuat::from_rotation_z(-roll) * DVec3::X;
        yaw = (-right.z).atan2(right.x);
    }
    DVec3::new(pitch, yaw, roll).map(f64::to_degrees).as_vec3()
}

pub fn degrees(rotation: Quat) -> Vec3 {
    degrees_with(rotation, 0.0)
}

/// Of all the angles that give this rotation, those nearest to `earlier`.
pub fn degrees_near(rotation: Quat, earlier: Vec3) -> Vec3 {
    let plain = degrees_with(rotation, earlier.z);
    let flipped = Vec3::new(180.0 - plain.x, plain.y + 180.0, plain.z + 180.0);
    let [plain, flipped] = [plain, flipped].map(|it| it + 360.0 * ((earlier - it) / 360.0).round());
    if plain.distance(earlier) <= flipped.distance(earlier) { plain } else { flipped }
}

#[cfg(test)]
mod tests {
    use playcrew_scene::components::rotation_of;

    use super::*;

    #[test]
    fn angles_survive_a_right_angle_of_pitch() {
        for pitch in [-90.0, -89.9995, -89.99, -30.0, 89.999, 90.0] {
            let turn = rotation_of(Vec3::new(pitch, 37.0, -112.0));
            let back = rotation_of(degrees(turn));
            assert!(
                [Vec3::X, Vec3::Y].iter().all(|it| (turn * *it).distance(back * *it) < 2e-5),
                "{pitch}"
            );
        }
    }

    #[test]
    fn a_spin_about_any_axis_has_angles_that_never_jump() {
        for axis in Vec3::AXES {
            let mut angles = Vec3::ZERO;
            for step in 1..=144 {
                angles = degrees_near(
                    Quat::from_axis_angle(axis, (5.0 * step as f32).to_radians()),
                    angles,
                );
            }
            assert!(angles.distance(axis * 720.0) < 0.01, "{angles}");
        }
    }
}
