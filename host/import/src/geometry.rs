//! Where things lie in a level, and where there is ground.

use glam::{Affine3A, Vec2, Vec3, Vec3Swizzles};
use playcrew_scene::components::{Collider, Shape, rotation_of};
use playcrew_scene::{Bounds, Geometry, Primitive};

use crate::nodes::{LevelNode, LevelNodes};

/// A trigger that lies flat on a floor has to reach this far out of it to be touched.
const MIN_TRIGGER_THICKNESS: f32 = 0.1;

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

/// A box around `bounds`, which are in the space of `matrix`, and `margin` metres more on each side.
pub fn box_collider(matrix: Affine3A, bounds: Bounds, margin: Vec3) -> Collider {
    let scale = Vec3::from([0, 1, 2].map(|axis| matrix.matrix3.col(axis).length().max(1e-6)));
    let margin = (matrix.matrix3.inverse().abs() * margin).min(Vec3::splat(1e6));
    let size = (bounds.size() + 2.0 * margin).max(MIN_TRIGGER_THICKNESS / scale);
    Collider { shape: Shape::Box, size, offset: bounds.centre(), ..Collider::default() }
}

/// A unit shape, and the transform that makes it the collider. `None` for a collider of triangles.
fn primitive_of(it: &Collider) -> Option<(&'static Geometry, Affine3A)> {
    let round = Vec3::new(2.0 * it.radius, it.height, 2.0 * it.radius);
    let (primitive, size) = match it.shape {
        Shape::Box => (Primitive::Cube, it.size),
        Shape::Sphere => (Primitive::Sphere, Vec3::splat(2.0 * it.radius)),
        Shape::Capsule | Shape::Cylinder => (Primitive::Cylinder, round),
        _ => return None,
    };
    let placed =
        Affine3A::from_scale_rotation_translation(size, rotation_of(it.rotation), it.offset);
    Some((primitive.geometry(), placed))
}

impl LevelNodes {
    /// A node's collider, or else its mesh, with the transform that puts it in the world.
    fn shape<'a>(&'a self, it: &LevelNode) -> Option<(&'a Geometry, Affine3A)> {
        let primitive = it.node.collider.as_ref().and_then(primitive_of);
        let (geometry, local) =
            primitive.or_else(|| Some((self.geometry(it)?, Affine3A::IDENTITY)))?;
        Some((geometry, it.matrix * local))
    }

    pub fn has_shape(&self, it: &LevelNode) -> bool {
        self.shape(it).is_some()
    }

    /// The bounds of those of a node and its descendants that pass the test, transformed by `into`.
    fn bounds_of(
        &self,
        root: usize,
        into: Affine3A,
        test: fn(&LevelNode) -> bool,
    ) -> Option<Bounds> {
        let shapes = self.subtree(root).filter(|it| test(it)).filter_map(|it| self.shape(it));
        let each = shapes.map(|(geometry, matrix)| geometry.bounds.transformed(&(into * matrix)));
        each.reduce(Bounds::union).filter(|it| it.size().is_finite())
    }

    /// The bounds of the solid colliders of a node and its descendants.
    pub fn collider_bounds(&self, root: usize, into: Affine3A) -> Option<Bounds> {
        self.bounds_of(root, into, LevelNode::has_solid_collider)
    }

    /// The bounds of a node and its descendants: of their solids, else of their meshes, else of their
    /// triggers.
    pub fn bounds(&self, root: usize, into: Affine3A) -> Option<Bounds> {
        self.collider_bounds(root, into)
            .or_else(|| self.bounds_of(root, into, |it| it.node.mesh.is_some()))
            .or_else(|| self.bounds_of(root, into, |_| true))
    }

    /// The box that the exporting editor shows for a node without a mesh.
    pub fn empty_box(&self) -> Bounds {
        Bounds::around(Vec3::ZERO, Vec3::splat(if self.is_from_blender { 1.0 } else { 0.5 }))
    }

    /// What a player has to touch to touch a node, in the node's own space.
    pub fn trigger_box(&self, of: usize) -> Bounds {
        let into = self.all[of].matrix.inverse();
        let own =
            self.bounds_of(of, into, LevelNode::is_a_trigger).or_else(|| self.bounds(of, into));
        own.unwrap_or(self.empty_box())
    }

    pub fn position(&self, of: usize) -> Vec3 {
        self.all[of].matrix.translation.into()
    }

    /// In world space. A node with no shape is a point.
    pub fn world_box(&self, of: usize) -> Bounds {
        self.bounds(of, Affine3A::IDENTITY).unwrap_or(Bounds::around(self.position(of), Vec3::ZERO))
    }

    /// Whether more of a node's surface faces up or down than sideways.
    pub fn lies_flat(&self, of: usize) -> bool {
        let shapes =
            self.subtree(of).filter(|it| !it.is_a_trigger()).filter_map(|it| self.shape(it));
        let normals = shapes.flat_map(|(geometry, matrix)| {
            geometry.corners().map(move |it| area_normal(it.map(|it| matrix.transform_point3(it))))
        });
        normals.map(|it| it.y.abs() - it.xz().length()).sum::<f32>() > 0.0
    }

    /// The bounds of the level's meshes and solids.
    pub fn extent(&self) -> Option<Bounds> {
        let counted = self.kept().filter(|(_, it)| it.is_solid || it.node.mesh.is_some());
        let shapes = counted.filter_map(|(_, it)| self.shape(it));
        shapes.map(|(geometry, matrix)| geometry.bounds.transformed(&matrix)).reduce(Bounds::union)
    }

    /// The middle of its underside, or its origin if it has no shape.
    pub fn bottom_centre(&self, of: usize) -> Vec3 {
        let bounds = self.world_box(of);
        bounds.centre().with_y(bounds.min.y)
    }

    /// Where a player stands at a node: on its top if it is solid, and otherwise at its bottom.
    pub fn standing_point(&self, of: usize) -> Vec3 {
        let (bounds, is_solid) = (self.world_box(of), self.has_solids(of));
        bounds.centre().with_y(if is_solid { bounds.max.y } else { bounds.min.y })
    }

    /// Solid triangles, in world space, of the shapes whose box passes the test.
    fn solid_triangles(&self, test: impl Fn(Bounds) -> bool) -> impl Iterator<Item = [Vec3; 3]> {
        let solids = self.kept().filter(|it| it.1.is_solid).filter_map(|(_, it)| self.shape(it));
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

    /// The height of the lowest ground that lies open under the top of a box.
    pub fn lowest_ground_under(&self, area: Bounds) -> Option<f32> {
        const SHARES: [f32; 5] = [0.1, 0.3, 0.5, 0.7, 0.9];
        let shares = SHARES.into_iter().flat_map(|x| SHARES.map(|z| Vec3::new(x, 1.0, z)));
        let ground = shares.map(|it| area.min + it * area.size()).filter_map(|at| {
            let below = self.heights(at).into_iter().filter(|it| it.0 <= at.y);
            // If the nearest surface below faces down, the point is inside a solid.
            below.max_by(|a, b| a.0.total_cmp(&b.0)).filter(|it| it.1)
        });
        ground.map(|it| it.0).reduce(f32::min)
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
