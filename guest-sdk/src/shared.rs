//! The bindings that every world shares, and versions of their types that use `glam`.

use glam::Vec3;

mod bindings {
    wit_bindgen::generate!({ path: "../wit", world: "shared", generate_unused_types: true });
}

pub use bindings::playcrew::guest as wit;
pub use wit::types::{Color, Entity};

impl From<wit::types::Vec3> for Vec3 {
    fn from(v: wit::types::Vec3) -> Self {
        Vec3::new(v.x, v.y, v.z)
    }
}

impl From<Vec3> for wit::types::Vec3 {
    fn from(Vec3 { x, y, z }: Vec3) -> Self {
        Self { x, y, z }
    }
}

impl PartialEq for Color {
    fn eq(&self, other: &Self) -> bool {
        [self.r, self.g, self.b, self.a] == [other.r, other.g, other.b, other.a]
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Pose {
    pub position: Vec3,
    /// Pitch, yaw and roll, in degrees.
    pub rotation: Vec3,
    pub scale: Vec3,
}

impl From<wit::types::Pose> for Pose {
    fn from(pose: wit::types::Pose) -> Self {
        Self {
            position: pose.position.into(),
            rotation: pose.rotation.into(),
            scale: pose.scale.into(),
        }
    }
}

impl From<Pose> for wit::types::Pose {
    fn from(pose: Pose) -> Self {
        Self {
            position: pose.position.into(),
            rotation: pose.rotation.into(),
            scale: pose.scale.into(),
        }
    }
}

/// A box along the world axes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Bounds {
    pub min: Vec3,
    pub max: Vec3,
}

impl Bounds {
    pub fn centre(&self) -> Vec3 {
        (self.min + self.max) / 2.0
    }

    /// The point of the box that is nearest to `point`.
    pub fn nearest(&self, point: Vec3) -> Vec3 {
        point.max(self.min).min(self.max)
    }
}

impl From<wit::types::Bounds> for Bounds {
    fn from(bounds: wit::types::Bounds) -> Self {
        Self { min: bounds.min.into(), max: bounds.max.into() }
    }
}

/// Where a ray met a collider.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Hit {
    pub entity: Entity,
    pub point: Vec3,
    pub normal: Vec3,
    pub distance: f32,
}

impl From<wit::types::Hit> for Hit {
    fn from(hit: wit::types::Hit) -> Self {
        Self {
            entity: hit.entity,
            point: hit.point.into(),
            normal: hit.normal.into(),
            distance: hit.distance,
        }
    }
}
