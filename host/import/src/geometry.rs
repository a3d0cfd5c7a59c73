//! Where things lie in a level, and where there is ground.

use glam::{Affine3A, Vec2, Vec3, Vec3Swizzles};
use playcrew_scene::Bounds;

use crate::nodes::LevelNodes;

/// The height of a triangle at a point of the ground plane, if it covers that point.
fn height_over(corners: [Vec3; 3], at: Vec2) -> Option<f32> {
    let [a, b, c] = corners.map(|corner| corner.xz() - at);
    let weights = Vec3::new(b.perp_dot(c), c.perp_dot(a), a.perp_dot(b)) / (b - a).perp_dot(c - a);
    (weights.is_finite() && weights.min_element() >= -1e-4)
        .then(|| weights.dot(Vec3::from(corners.map(|it| it.y))))
}

/// A triangle's outward normal, scaled to the triangle's area.
fn area_normal([a, b, c]: [Vec3; 3]) -> Vec3 {
    (b - a).cross(c - a) / 2.0
}

impl LevelNodes {
    /// The bounds of the meshes of a node and its descendants, transformed by `into`.
    pub fn bounds(&self, root: usize, into: Affine3A) -> Option<Bounds> {
        let each = self
            .subtree(root)
            .filter_map(|it| Some(self.geometry(it)?.bounds.transformed(&(into * it.matrix))));
        each.reduce(Bounds::union).filter(|it| it.size().is_finite())
    }

    pub fn extent(&self) -> Option<Bounds> {
        self.kept()
            .filter_map(|(_, it)| Some(self.geometry(it)?.bounds.transformed(&it.matrix)))
            .reduce(Bounds::union)
    }

    /// The middle of its underside, or its origin if it has no mesh.
    pub fn bottom_centre(&self, of: usize) -> Vec3 {
        let origin = self.all[of].matrix.translation.into();
        self.bounds(of, Affine3A::IDENTITY).map_or(origin, |it| it.centre().with_y(it.min.y))
    }

    /// Solid triangles, in world space, of the meshes whose box passes the test.
    fn solid_triangles(&self, test: impl Fn(Bounds) -> bool) -> impl Iterator<Item = [Vec3; 3]> {
        let solids = self
            .kept()
            .filter_map(|(_, it)| Some((self.geometry(it).filter(|_| it.is_solid)?, it.matrix)));
        solids.filter(move |(geometry, matrix)| test(geometry.bounds.transformed(matrix))).flat_map(
            |(geometry, matrix)| {
                let is_mirrored = matrix.matrix3.determinant() < 0.0;
                geometry.corners().map(move |[a, b, c]| {
                    if is_mirrored { [c, b, a] } else { [a, b, c] }
                        .map(|it| matrix.transform_point3(it))
                })
            },
        )
    }

    /// Each surface over a point, with whether it faces up.
    fn heights(&self, at: Vec3) -> Vec<(f32, bool)> {
        let triangles =
            self.solid_triangles(move |it| it.nearest(at).xz().distance(at.xz()) < 1e-3);
        triangles
            .filter_map(|it| Some((height_over(it, at.xz())?, area_normal(it).y > 0.0)))
            .collect()
    }

    /// The ground under a marker. The marker may be up to `sunk` metres below that ground.
    pub fn ground_under(&self, marker: Vec3, sunk: f32) -> Option<Vec3> {
        let below = self
            .heights(marker)
            .into_iter()
            .filter(|(height, is_up)| *height <= marker.y + if *is_up { sunk } else { 0.01 });
        below.map(|it| it.0).reduce(f32::max).map(|height| marker.with_y(height))
    }

    /// Level ground with room to stand: under the origin, else the middle of the largest such face.
    pub fn open_ground(&self, height: f32) -> Option<Vec3> {
        let is_level = |it: &[Vec3; 3]| area_normal(*it).normalize_or_zero().y > 0.8;
        let mut faces: Vec<_> = self.solid_triangles(|_| true).filter(is_level).collect();
        faces.sort_by(|a, b| area_normal(*b).y.total_cmp(&area_normal(*a).y));
        let middles = faces.iter().take(200).map(|it| it.iter().sum::<Vec3>() / 3.0);
        let has_room = |feet: &Vec3| {
            let above = self.heights(*feet).into_iter().filter(|it| it.0 > feet.y + 0.01);
            // If the nearest surface above faces up, the point is inside a solid.
            above
                .min_by(|a, b| a.0.total_cmp(&b.0))
                .is_none_or(|(y, is_up)| !is_up && y > feet.y + height)
        };
        self.ground_under(Vec3::ZERO, 1.0).into_iter().chain(middles).find(has_room)
    }
}
