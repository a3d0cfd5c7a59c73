//! The data of a walkable surface, and lookups in it.

use glam::{IVec2, Vec2, Vec3, Vec3Swizzles};

pub type Spot = u32;
pub type PatchId = u32;

/// The side of a patch, in metres. Tiles lie on its multiples.
pub const TILE: f32 = 2.0;
pub(crate) const CELL_HEIGHT: f32 = 0.025;
pub(crate) const NO_INDEX: u32 = u32::MAX;
pub(crate) const DIRECTIONS: [IVec2; 4] = [IVec2::NEG_X, IVec2::Y, IVec2::X, IVec2::NEG_Y];

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Walker {
    pub radius: f32,
    pub height: f32,
    pub step_height: f32,
    /// In degrees.
    pub max_slope: f32,
    /// Whether it keeps its radius away from ledges as well as from walls.
    pub keeps_from_edges: bool,
    /// The cell size in metres. `None` derives it from the radius.
    pub cell: Option<f32>,
}

#[derive(Clone, Copy)]
pub(crate) struct Span {
    pub(crate) cell: [u16; 2],
    pub(crate) floor: u16,
    pub(crate) ceiling: u16,
    pub(crate) next: [Spot; 4],
    pub(crate) patch: PatchId,
    /// The distance to the nearest wall, edge or danger, in half cells.
    pub(crate) clearance: u8,
    pub(crate) is_dangerous: bool,
}

#[derive(Default)]
pub struct Surface {
    pub(crate) origin: Vec3,
    pub(crate) cell: f32,
    pub(crate) cells_per_tile: i32,
    pub(crate) size: IVec2,
    /// Where each column's spans start, and where the last one's end.
    pub(crate) columns: Vec<u32>,
    pub(crate) spans: Vec<Span>,
    pub(crate) patches: Vec<Patch>,
    pub(crate) tiles: rustc_hash::FxHashMap<IVec2, Vec<PatchId>>,
}

impl Surface {
    #[inline]
    pub(crate) fn span(&self, spot: Spot) -> &Span {
        &self.spans[spot as usize]
    }

    #[inline]
    pub(crate) fn cell_of(&self, spot: Spot) -> IVec2 {
        IVec2::from(self.span(spot).cell.map(i32::from))
    }

    pub(crate) fn cell_at(&self, point: Vec3) -> IVec2 {
        ((point - self.origin).xz() / self.cell)
            .clamp(Vec2::splat(-1e6), Vec2::splat(1e6))
            .floor()
            .as_ivec2()
    }

    #[inline]
    pub(crate) fn column(&self, cell: IVec2) -> std::ops::Range<Spot> {
        if cell.min_element() < 0 || cell.cmpge(self.size).any() {
            return 0..0;
        }
        let at = (cell.y * self.size.x + cell.x) as usize;
        self.columns[at]..self.columns[at + 1]
    }

    #[inline]
    pub(crate) fn step(&self, from: Spot, direction: usize) -> Option<Spot> {
        Some(self.span(from).next[direction]).filter(|it| *it != NO_INDEX)
    }

    /// The neighbouring spots, each with whether it is diagonal.
    #[inline]
    pub(crate) fn around(&self, spot: Spot) -> impl Iterator<Item = (Spot, bool)> {
        let mut all = [NO_INDEX; 8];
        for (way, side) in self.span(spot).next.into_iter().enumerate() {
            if side != NO_INDEX {
                (all[2 * way], all[2 * way + 1]) = (side, self.span(side).next[(way + 1) % 4]);
            }
        }
        (0..8).map(move |at| (all[at], at % 2 == 1)).filter(|it| it.0 != NO_INDEX)
    }

    pub fn cell_size(&self) -> f32 {
        self.cell
    }

    #[inline]
    pub fn position(&self, spot: Spot) -> Vec3 {
        let (flat, span) = ((self.cell_of(spot).as_vec2() + 0.5) * self.cell, self.span(spot));
        self.origin + Vec3::new(flat.x, f32::from(span.floor) * CELL_HEIGHT, flat.y)
    }

    /// The height of the ceiling above a spot.
    pub fn ceiling(&self, spot: Spot) -> f32 {
        self.origin.y + f32::from(self.span(spot).ceiling) * CELL_HEIGHT
    }

    /// Metres to the nearest wall, edge or danger.
    #[inline]
    pub fn clearance(&self, spot: Spot) -> f32 {
        f32::from(self.span(spot).clearance) * self.cell / 2.0
    }

    #[inline]
    pub fn patch_of(&self, spot: Spot) -> PatchId {
        self.span(spot).patch
    }

    /// The directions in which a spot has no neighbour.
    pub fn edges(&self, spot: Spot) -> impl Iterator<Item = Vec3> {
        (0..4)
            .filter(move |way| self.step(spot, *way).is_none())
            .map(|way| DIRECTIONS[way].as_vec2().extend(0.0).xzy())
    }

    /// The nearest accepted spot that is within `aside` horizontally, and at most `above` over the
    /// point or `below` under it.
    pub fn nearest(
        &self,
        point: Vec3,
        aside: f32,
        [above, below]: [f32; 2],
        accepts: impl Fn(Spot) -> bool,
    ) -> Option<Spot> {
        let (centre, reach) = (self.cell_at(point), (aside / self.cell).ceil() as i32);
        let cells =
            (-reach..=reach).flat_map(|z| (-reach..=reach).map(move |x| centre + IVec2::new(x, z)));
        let near = cells
            .flat_map(|cell| self.column(cell))
            .filter(|it| (-above..=below).contains(&(point.y - self.position(*it).y)));
        let distance = |spot: &Spot| self.position(*spot).distance_squared(point);
        let near = near.filter(|it| self.patch_of(*it) != NO_INDEX);
        let by_distance = |a: &Spot, b: &Spot| distance(a).total_cmp(&distance(b));
        // `accepts` may be slow, and mostly takes the nearest.
        let nearest = near.clone().min_by(by_distance)?;
        Some(nearest)
            .filter(|it| accepts(*it))
            .or_else(|| near.filter(|it| accepts(*it)).min_by(by_distance))
    }
}

pub struct Patch {
    pub spots: Vec<Spot>,
    /// A spot near the patch's middle that has good clearance.
    pub centre: Spot,
    pub min: Vec3,
    pub max: Vec3,
    pub is_dangerous: bool,
    /// Safe patches with the same island number are connected by walking.
    pub island: u32,
    /// Each with the cost of walking there, in metres.
    pub neighbours: Vec<(PatchId, f32)>,
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Ground;

    const WALKER: Walker = Walker {
        radius: 0.35,
        height: 1.8,
        step_height: 0.35,
        max_slope: 45.0,
        keeps_from_edges: false,
        cell: None,
    };

    fn surface(floors: &[[f32; 4]], walls: &[[f32; 4]]) -> Surface {
        let quad = |[a, b, c, d]: [Vec3; 4]| [[a, b, c], [a, c, d]];
        let floor = |&[x0, z0, x1, z1]: &[f32; 4]| {
            quad([(x0, z0), (x0, z1), (x1, z1), (x1, z0)].map(|(x, z)| Vec3::new(x, 0.0, z)))
        };
        let wall = |&[x0, z0, x1, z1]: &[f32; 4]| {
            quad([[x0, 0.0, z0], [x0, 3.0, z0], [x1, 3.0, z1], [x1, 0.0, z1]].map(Vec3::from))
        };
        let triangles =
            Vec::from_iter(floors.iter().flat_map(floor).chain(walls.iter().flat_map(wall)));
        Surface::new(&Ground::plain(&triangles), &WALKER)
    }

    #[test]
    fn a_route_keeps_to_the_floor_round_a_corner() {
        let surface = surface(&[[0.0, 0.0, 10.0, 3.0], [7.0, 0.0, 10.0, 10.0]], &[]);
        let corners = surface.route(Vec3::new(1.0, 0.0, 1.5), Vec3::new(8.5, 0.0, 9.0)).unwrap().0;
        assert!(
            corners.iter().any(|it| it.distance(Vec3::new(7.5, 0.0, 2.5)) < 1.0),
            "{corners:?}"
        );
        assert!(
            corners.len() <= 5
                && corners[corners.len() - 1].distance(Vec3::new(8.5, 0.0, 9.0)) < 0.3,
            "{corners:?}"
        );
    }

    #[test]
    fn a_step_on_the_lines_of_the_grid_is_the_same_from_every_side() {
        let corner = |[x, z]: [f32; 2], y: f32| Vec3::new(x, y, z);
        let square = |half: f32| [[-half, -half], [-half, half], [half, half], [half, -half]];
        let (outer, inner) = (square(4.0), square(1.0));
        let sides = (0..4).map(|at| {
            let (a, b) = (inner[at], inner[(at + 1) % 4]);
            [corner(a, 0.0), corner(b, 0.0), corner(b, 0.3), corner(a, 0.3)]
        });
        let quads = [outer.map(|it| corner(it, 0.0)), inner.map(|it| corner(it, 0.3))];
        let halves = |[a, b, c, d]: [Vec3; 4]| [[a, b, c], [a, c, d]];
        let triangles = Vec::from_iter(quads.into_iter().chain(sides).flat_map(halves));
        for cell in [0.2, 0.25, 1.0 / 3.0] {
            let walker = Walker { cell: Some(cell), ..WALKER };
            let surface = Surface::new(&Ground::plain(&triangles), &walker);
            let spots = surface.patches().iter().flat_map(|it| &it.spots);
            let points = Vec::from_iter(spots.map(|it| surface.position(*it)));
            let on_top = Vec::from_iter(points.iter().filter(|it| it.y > 0.2));
            let cells = |metres: f32| (metres / cell).powi(2).round() as usize;
            assert_eq!([points.len(), on_top.len()], [cells(8.0), cells(2.0)], "{cell}");
            assert!(on_top.iter().all(|it| it.xz().abs().max_element() < 1.0), "{cell}");
        }
    }

    #[test]
    fn a_plank_and_a_doorway_are_walked_and_a_gap_and_a_slit_are_not() {
        let crosses = |floors: &[_], walls: &[_]| {
            surface(floors, walls)
                .route(Vec3::new(1.0, 0.0, 1.0), Vec3::new(8.0, 0.0, 1.0))
                .unwrap()
                .1
        };
        let (west, east) = ([0.0, 0.0, 4.0, 4.0], [5.0, 0.0, 9.0, 4.0]);
        assert!(!crosses(&[west, east], &[]) && crosses(&[west, east, [4.0, 3.0, 5.0, 3.15]], &[]));
        for start in [1.0, 1.07, 1.13, 1.19] {
            let through = |width: f32| {
                crosses(
                    &[[0.0, 0.0, 9.0, 4.0]],
                    &[[4.5, -1.0, 4.5, start], [4.5, start + width, 4.5, 5.0]],
                )
            };
            assert!(through(0.85) && !through(0.55), "{start}");
        }
    }
}
