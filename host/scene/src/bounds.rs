//! Boxes along the world axes.

use glam::{Affine3A, Vec3};

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Bounds {
    pub min: Vec3,
    pub max: Vec3,
}

impl Bounds {
    pub fn around(centre: Vec3, half_size: Vec3) -> Self {
        Self { min: centre - half_size, max: centre + half_size }
    }

    pub fn of_points(points: impl IntoIterator<Item = Vec3>) -> Option<Self> {
        points.into_iter().map(|point| Self { min: point, max: point }).reduce(Self::union)
    }

    pub fn union(self, other: Self) -> Self {
        Self { min: self.min.min(other.min), max: self.max.max(other.max) }
    }

    pub fn centre(&self) -> Vec3 {
        (self.min + self.max) / 2.0
    }

    pub fn size(&self) -> Vec3 {
        self.max - self.min
    }

    pub fn nearest(&self, point: Vec3) -> Vec3 {
        point.max(self.min).min(self.max)
    }

    pub fn distance(&self, point: Vec3) -> f32 {
        self.nearest(point).distance(point)
    }

    /// The distance to another box along each axis. It is zero where they overlap.
    #[inline]
    pub fn gap(&self, other: &Self) -> Vec3 {
        (self.min - other.max).max(other.min - self.max).max(Vec3::ZERO)
    }

    pub fn corners(&self) -> [Vec3; 8] {
        std::array::from_fn(|at| {
            Vec3::select(glam::BVec3::new(at & 1 > 0, at & 2 > 0, at & 4 > 0), self.max, self.min)
        })
    }

    /// The box that encloses this one after it is transformed.
    pub fn transformed(&self, transform: &Affine3A) -> Self {
        let half_size = transform.matrix3.abs() * (self.size() / 2.0);
        Self::around(transform.transform_point3(self.centre()), half_size)
    }
}
