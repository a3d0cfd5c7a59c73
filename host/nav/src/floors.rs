//! Finds the floors of each cell, a band of rows at a time.

use std::ops::Range;

use glam::{IVec2, Vec3, Vec3A};

use crate::solids::{MIDDLE, Solid, Solids};
use crate::surface::{CELL_HEIGHT, DIRECTIONS, NO_INDEX, Span, Spot, Surface};
use crate::threads::on_threads;

/// A band of about this many cells fits in the processor's cache.
const BAND_CELLS: i32 = 60_000;

/// How the level is cut up. `height` and `climb` are the walker's, in steps of [`CELL_HEIGHT`].
pub struct Voxels {
    pub origin: Vec3,
    pub size: IVec2,
    /// What is higher is pressed down to this height.
    pub top: f32,
    /// What is lower is left out.
    pub bottom: f32,
    pub cell: f32,
    pub min_normal_y: f32,
    pub height: u16,
    pub climb: u16,
    pub checks_walls: bool,
}

/// The floors of a band, numbered from its first.
struct Floors {
    /// Where each cell's spans start.
    columns: Vec<u32>,
    spans: Vec<Span>,
    beside_walls: Vec<Spot>,
}

impl Voxels {
    fn solids<'a>(&self, rows: Range<i32>, all: impl Iterator<Item = &'a [Vec3; 3]>) -> Solids {
        let mut solids = Solids::new(self.size.x, rows);
        let scale = Vec3A::new(self.cell, CELL_HEIGHT, self.cell).recip();
        let in_grid = |it: Vec3| {
            Vec3A::from(it.with_y(it.y.min(self.top)) - self.origin) * scale
                - Vec3A::Y * MIDDLE as f32
        };
        for &[a, b, c] in all {
            let normal = (b - a).cross(c - a).normalize_or_zero();
            solids.add_triangle([a, b, c].map(in_grid), normal, normal.y >= self.min_normal_y);
        }
        solids
    }

    fn is_beside_a_wall(&self, solids: &Solids, cell: IVec2, floor: u16) -> bool {
        let blocks = |aside: IVec2, climb: u16| {
            solids.at(cell + aside).iter().any(|it| {
                it.top > floor.saturating_add(climb)
                    && it.bottom < floor.saturating_add(self.height)
            })
        };
        DIRECTIONS
            .iter()
            .any(|way| blocks(*way, self.climb) || blocks(*way + way.perp(), 2 * self.climb))
    }

    /// Visits each floor with enough headroom, and its ceiling.
    #[inline]
    fn each_floor(&self, column: &[Solid], mut visit: impl FnMut(u16, u16)) {
        for (at, it) in column.iter().enumerate() {
            let ceiling = column.get(at + 1).map_or(u16::MAX, |it| it.bottom);
            // Something low that hangs over a floor is a step, however steep it is.
            let is_a_step = |below: &Solid| below.is_walkable && it.top - below.top <= self.climb;
            if (it.is_walkable || column[..at].last().is_some_and(is_a_step))
                && ceiling - it.top >= self.height
            {
                visit(it.top, ceiling);
            }
        }
    }

    /// `solids` must have the rows beside these too, to show their walls.
    fn floors(&self, solids: &Solids, rows: Range<i32>) -> Floors {
        let count = self.size.x as usize * rows.len();
        let (mut columns, mut spans) = (Vec::with_capacity(count), Vec::with_capacity(count));
        let mut beside_walls = Vec::new();
        let mut tops = [Vec::new(), solids.tops(rows.start - 1), solids.tops(rows.start)];
        for z in rows {
            tops.rotate_left(1);
            tops[2] = solids.tops(z + 1);
            let across = tops[0].iter().zip(&tops[1]).zip(&tops[2]);
            let highest = Vec::from_iter(across.map(|((a, b), c)| *a.max(b).max(c)));
            for (x, near) in (0..).zip(highest.windows(3)) {
                let cell = IVec2::new(x, z);
                columns.push(spans.len() as u32);
                self.each_floor(solids.at(cell), |floor, ceiling| {
                    // Most floors have nothing high near them.
                    if self.checks_walls
                        && near[0].max(near[1]).max(near[2]).saturating_sub(floor) > self.climb
                        && self.is_beside_a_wall(solids, cell, floor)
                    {
                        beside_walls.push(spans.len() as Spot);
                    }
                    spans.push(Span {
                        cell: [x as u16, z as u16],
                        floor,
                        ceiling,
                        next: [NO_INDEX; 4],
                        patch: 0,
                        clearance: u8::MAX,
                        is_dangerous: false,
                    });
                });
            }
        }
        Floors { columns, spans, beside_walls }
    }
}

impl Surface {
    /// Adds a spot for each floor with enough headroom, and returns the spots that are next to a
    /// wall.
    pub(crate) fn find_floors(&mut self, triangles: &[[Vec3; 3]], voxels: &Voxels) -> Vec<Spot> {
        let Voxels { origin, size, cell, .. } = *voxels;
        let band_rows = (BAND_CELLS / size.x).max(16);
        let mut bands = vec![Vec::<u32>::new(); (size.y as usize).div_ceil(band_rows as usize)];
        let band_at = |z: f32| (((z - origin.z) / cell) as i32).clamp(0, size.y - 1) / band_rows;
        for (index, [a, b, c]) in (0..).zip(triangles) {
            let (low, high) = (a.min(*b).min(*c), a.max(*b).max(*c));
            if low.y <= voxels.top && high.y >= voxels.bottom {
                (band_at(low.z - 2.0 * cell)..=band_at(high.z + 2.0 * cell))
                    .for_each(|it| bands[it as usize].push(index));
            }
        }
        let find = |number: usize| {
            let first = number as i32 * band_rows;
            let rows = first..size.y.min(first + band_rows);
            let padded = (rows.start - 1).max(0)..size.y.min(rows.end + 1);
            let own = bands[number].iter().map(|it| &triangles[*it as usize]);
            voxels.floors(&voxels.solids(padded, own), rows)
        };
        let mut beside_walls = Vec::new();
        self.columns.reserve_exact(size.element_product() as usize + 1);
        self.spans.reserve(size.element_product() as usize);
        for floors in on_threads(bands.len(), &find) {
            let first = self.spans.len() as Spot;
            self.columns.extend(floors.columns.iter().map(|it| first + it));
            beside_walls.extend(floors.beside_walls.iter().map(|it| first + it));
            self.spans.extend(floors.spans);
        }
        self.columns.push(self.spans.len() as u32);
        self.spans.shrink_to_fit();
        beside_walls
    }
}
