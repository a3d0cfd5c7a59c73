//! The faces of a brush, which a map gives as the planes that bound it.

use glam::DVec3;

/// In map units. No brush reaches this far from the origin.
const WORLD_SIZE: f64 = 1e6;
/// A corner this near a plane is on it.
const TOLERANCE: f64 = 1e-3;

#[derive(Clone, Copy)]
struct Plane {
    /// Points out of the brush.
    normal: DVec3,
    distance: f64,
}

impl Plane {
    /// A map lists three points of a plane clockwise, as seen from outside.
    fn through([a, b, c]: [DVec3; 3]) -> Option<Self> {
        let normal = (c - a).cross(b - a).try_normalize()?;
        Some(Self { normal, distance: normal.dot(a) }).filter(|it| it.distance.is_finite())
    }

    fn is_same_as(&self, other: &Self) -> bool {
        self.normal.abs_diff_eq(other.normal, 1e-7)
            && (self.distance - other.distance).abs() < TOLERANCE
    }

    /// A square on the plane that is larger than any face, counter-clockwise from outside.
    fn square(&self) -> Vec<DVec3> {
        let across = self.normal.any_orthonormal_vector() * 4.0 * WORLD_SIZE;
        let (along, centre) = (self.normal.cross(across), self.normal * self.distance);
        vec![centre + across, centre + along, centre - across, centre - along]
    }

    /// The part of a polygon that is behind the plane.
    fn clip(&self, polygon: &[DVec3]) -> Vec<DVec3> {
        let height = |corner: DVec3| self.normal.dot(corner) - self.distance;
        let mut kept = Vec::with_capacity(polygon.len() + 1);
        for (&from, &to) in polygon.iter().zip(polygon.iter().cycle().skip(1)) {
            let (start, end) = (height(from), height(to));
            if start <= TOLERANCE {
                kept.push(from);
            }
            if start.min(end) < -TOLERANCE && start.max(end) > TOLERANCE {
                kept.push(from.lerp(to, start / (start - end)));
            }
        }
        kept
    }
}

/// The corners of each plane's face, which are none if the plane does not touch the brush. It is
/// `None` if the planes enclose no volume.
pub fn faces(points: &[[DVec3; 3]]) -> Option<Vec<Vec<DVec3>>> {
    let planes = Vec::from_iter(points.iter().map(|it| Plane::through(*it)));
    let face = |(at, plane): (usize, &Option<Plane>)| {
        let is_a_repeat = |own: &Plane| planes[..at].iter().flatten().any(|it| it.is_same_as(own));
        let Some(plane) = plane.filter(|it| !is_a_repeat(it)) else { return Vec::new() };
        let others = planes.iter().flatten().filter(|it| !it.is_same_as(&plane));
        let corners = others.fold(plane.square(), |polygon, it| it.clip(&polygon));
        // Rounding makes the corners that neighbouring brushes share equal.
        let rounded = corners.iter().map(|it| (*it * 1024.0).round() / 1024.0);
        if corners.len() < 3 { Vec::new() } else { rounded.collect() }
    };
    let faces = Vec::from_iter(planes.iter().enumerate().map(face));
    let is_closed = faces.iter().flatten().all(|it| it.abs().cmplt(DVec3::splat(WORLD_SIZE)).all());
    (is_closed && faces.iter().filter(|it| !it.is_empty()).count() >= 4).then_some(faces)
}
