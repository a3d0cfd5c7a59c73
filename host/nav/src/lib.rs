//! Walkable surfaces and paths from triangles. Knows nothing of scenes, jumps or moving things.

mod search;

use glam::{UVec3, Vec3, Vec3Swizzles};
use rerecast::{Aabb3d, AreaType, CompactHeightfield, HeightfieldBuilder, TriMesh};

/// A wider level gets coarser cells.
const MAX_CELLS_A_SIDE: f32 = 768.0;
const FINEST_CELL: f32 = 0.2;
const CELL_HEIGHT: f32 = 0.05;
/// How far from walkable ground a route may start or end, along the ground and above it.
const SNAP: Vec3 = Vec3::new(1.2, 2.0, 1.2);
/// The four directions, in rerecast's order.
const STEPS: [(i32, i32); 4] = [(-1, 0), (0, 1), (1, 0), (0, -1)];

pub struct Walker {
    pub radius: f32,
    pub height: f32,
    pub step_height: f32,
    /// In degrees.
    pub max_slope: f32,
}

/// One floor of one cell.
#[derive(Clone, Copy, PartialEq)]
struct Spot {
    x: i32,
    z: i32,
    span: usize,
}

pub struct Surface {
    field: CompactHeightfield,
    /// Spans with the same number can be walked between.
    islands: Vec<u32>,
}

impl Surface {
    /// Triangles face outward. `None` when there are none, or they are too many floors deep.
    pub fn new(triangles: &[[Vec3; 3]], walker: &Walker) -> Option<Self> {
        let mut mesh = TriMesh {
            vertices: triangles.as_flattened().iter().map(|it| it.to_vec3a()).collect(),
            indices: (0..triangles.len() as u32).map(|it| UVec3::new(0, 1, 2) + 3 * it).collect(),
            area_types: vec![AreaType::NOT_WALKABLE; triangles.len()],
        };
        mesh.mark_walkable_triangles(walker.max_slope.to_radians());
        let bounds = mesh.compute_aabb()?;
        let cell_size =
            FINEST_CELL.max((bounds.max - bounds.min).xz().max_element() / MAX_CELLS_A_SIDE);
        let aabb = Aabb3d { min: bounds.min - cell_size, max: bounds.max + cell_size };
        let height = (walker.height / CELL_HEIGHT).ceil() as u16;
        // A cell's width of the steepest slope must not read as a step too high.
        let climb = (walker.step_height.max(cell_size) / CELL_HEIGHT).round() as u16;

        let mut solid =
            HeightfieldBuilder { aabb, cell_size, cell_height: CELL_HEIGHT }.build().ok()?;
        solid.populate_from_trimesh(mesh, height, climb).ok()?;
        let mut field = solid.into_compact(height, climb).ok()?;
        field.erode_walkable_area((walker.radius / cell_size).ceil() as u16);
        let mut surface = Self { islands: Vec::new(), field };
        surface.islands = surface.number_islands();
        Some(surface)
    }

    fn spots_in(&self, x: i32, z: i32) -> impl Iterator<Item = Spot> {
        let is_inside =
            (0..self.field.width.into()).contains(&x) && (0..self.field.height.into()).contains(&z);
        let spans =
            if is_inside { self.field.cell_at(x as u16, z as u16).index_range() } else { 0..0 };
        spans.filter(|span| self.field.areas[*span].is_walkable()).map(move |span| Spot {
            x,
            z,
            span,
        })
    }

    #[inline]
    fn step(&self, from: Spot, direction: usize) -> Option<Spot> {
        let floor = self.field.spans[from.span].con(direction as u8)?;
        let (x, z) = (from.x + STEPS[direction].0, from.z + STEPS[direction].1);
        let span = self.field.cell_at(x as u16, z as u16).index() as usize + usize::from(floor);
        self.field.areas[span].is_walkable().then_some(Spot { x, z, span })
    }

    fn number_islands(&self) -> Vec<u32> {
        let mut islands = vec![0; self.field.spans.len()];
        let cells = (0..self.field.height.into())
            .flat_map(|z| (0..self.field.width.into()).map(move |x| (x, z)));
        for (number, seed) in (1..).zip(cells.flat_map(|(x, z)| self.spots_in(x, z))) {
            let mut waiting = vec![seed];
            while let Some(spot) = waiting.pop() {
                if islands[spot.span] == 0 {
                    islands[spot.span] = number;
                    waiting.extend((0..4).filter_map(|direction| self.step(spot, direction)));
                }
            }
        }
        islands
    }

    fn position(&self, spot: Spot) -> Vec3 {
        let cells = Vec3::new(
            spot.x as f32 + 0.5,
            self.field.spans[spot.span].y.into(),
            spot.z as f32 + 0.5,
        );
        self.field.aabb.min
            + cells * Vec3::new(self.field.cell_size, CELL_HEIGHT, self.field.cell_size)
    }

    fn nearest(&self, point: Vec3, accepts: impl Fn(&Spot) -> bool) -> Option<Spot> {
        let centre = ((point - self.field.aabb.min) / self.field.cell_size)
            .clamp(Vec3::splat(-1e6), Vec3::splat(1e6))
            .as_ivec3();
        let reach = (SNAP.x / self.field.cell_size).ceil() as i32;
        let cells = (-reach..=reach)
            .flat_map(|z| (-reach..=reach).map(move |x| (centre.x + x, centre.z + z)));
        let spots = cells.flat_map(|(x, z)| self.spots_in(x, z)).filter(accepts);
        let near = spots
            .filter(|spot| (-SNAP.y / 4.0..SNAP.y).contains(&(point.y - self.position(*spot).y)));
        near.min_by(|a, b| {
            self.position(*a).distance(point).total_cmp(&self.position(*b).distance(point))
        })
    }

    /// The corners of a short walk, after `from` and ending at or beside `to`.
    pub fn route(&self, from: Vec3, to: Vec3) -> Option<Vec<Vec3>> {
        let start = self.nearest(from, |_| true)?;
        let end = self.nearest(to, |spot| self.islands[spot.span] == self.islands[start.span])?;
        if self.is_straight_walk(start, end) {
            return Some(vec![self.position(end)]);
        }
        let path = self.shortest_path(start, end)?;
        let mut corners = vec![start];
        for pair in path.windows(2).skip(1) {
            if !self.is_straight_walk(corners[corners.len() - 1], pair[1]) {
                corners.push(pair[0]);
            }
        }
        Some(corners.into_iter().skip(1).chain([end]).map(|spot| self.position(spot)).collect())
    }

    fn is_straight_walk(&self, from: Spot, to: Spot) -> bool {
        let (across, along) = (to.x - from.x, to.z - from.z);
        let mut at = from;
        while (at.x, at.z) != (to.x, to.z) {
            let (done_x, done_z) = ((at.x - from.x).abs(), (at.z - from.z).abs());
            let is_x_behind = (2 * done_x + 1) * along.abs() < (2 * done_z + 1) * across.abs();
            let direction = if is_x_behind { 1 + across.signum() } else { 2 - along.signum() };
            let Some(next) = self.step(at, direction as usize) else { return false };
            at = next;
        }
        at == to
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn floors(rectangles: &[[f32; 4]]) -> Surface {
        let corners = |&[x0, z0, x1, z1]: &[f32; 4]| {
            let [a, b, c, d] =
                [(x0, z0), (x0, z1), (x1, z1), (x1, z0)].map(|(x, z)| Vec3::new(x, 0.0, z));
            [[a, b, c], [a, c, d]]
        };
        let triangles: Vec<_> = rectangles.iter().flat_map(corners).collect();
        Surface::new(
            &triangles,
            &Walker { radius: 0.35, height: 1.8, step_height: 0.35, max_slope: 45.0 },
        )
        .unwrap()
    }

    #[test]
    fn a_route_keeps_to_the_floor_round_a_corner() {
        let surface = floors(&[[0.0, 0.0, 10.0, 3.0], [7.0, 0.0, 10.0, 10.0]]);
        let corners = surface.route(Vec3::new(1.0, 0.0, 1.5), Vec3::new(8.5, 0.0, 9.0)).unwrap();
        assert!(
            corners.iter().any(|it| it.distance(Vec3::new(7.5, 0.0, 2.5)) < 0.7),
            "{corners:?}"
        );
        assert!(
            corners.len() <= 4
                && corners[corners.len() - 1].distance(Vec3::new(8.5, 0.0, 9.0)) < 0.3
        );
    }

    #[test]
    fn there_is_no_walk_across_a_gap() {
        let surface = floors(&[[0.0, 0.0, 4.0, 4.0], [5.0, 0.0, 9.0, 4.0]]);
        assert_eq!(surface.route(Vec3::new(2.0, 0.0, 2.0), Vec3::new(7.0, 0.0, 2.0)), None);
    }
}
