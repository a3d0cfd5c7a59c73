//! Finds the floors of each cell, by rasterising triangles.

use std::ops::Range;

use glam::{IVec2, Vec3};
use rerecast::{Aabb3d, AreaType, Heightfield, HeightfieldBuilder};

use crate::surface::{CELL_HEIGHT, DIRECTIONS, NO_INDEX, Span, Spot, Surface};

/// A level of more cells than this is rasterised in bands, each small enough for the processor's cache.
const MAX_UNBANDED_CELLS: i32 = 1_000_000;
const BAND_CELLS: i32 = 60_000;

/// How the level is cut up. `height` and `climb` are the walker's, in steps of [`CELL_HEIGHT`].
pub struct Voxels {
    pub aabb: Aabb3d,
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

/// The solid spans of a band, cell after cell. Its linked lists are too slow to look at nine times.
/// It has a border of empty cells, so that each cell of the band has all its neighbours.
struct Solids {
    size: IVec2,
    starts: Vec<u32>,
    /// The bottom and the top of each, and whether the top can be walked on.
    spans: Vec<(u16, u16, bool)>,
}

impl Solids {
    /// `size` is that of the band, which rounding may have made a little unlike the field's.
    fn of(field: &Heightfield, size: IVec2) -> Self {
        let size = size.max(IVec2::new(field.width.into(), field.height.into())) + 2;
        let cells = size.element_product() as usize;
        let (mut starts, mut spans) = (Vec::with_capacity(cells + 1), Vec::with_capacity(cells));
        starts.resize(size.x as usize + 1, 0);
        for (z, row) in (1..).zip(field.spans.chunks(usize::from(field.width).max(1))) {
            starts.push(spans.len() as u32);
            for mut next in row.iter().copied() {
                while let Some(it) = next.map(|key| field.span(key)) {
                    spans.push((it.min, it.max, it.area.is_walkable()));
                    next = it.next;
                }
                starts.push(spans.len() as u32);
            }
            starts.resize((z + 1) * size.x as usize + 1, spans.len() as u32);
        }
        starts.resize(cells + 1, spans.len() as u32);
        Self { size, starts, spans }
    }

    /// The spans of `count` cells in a row, from this one on.
    #[inline]
    fn at(&self, cell: IVec2, count: usize) -> &[(u16, u16, bool)] {
        let at = ((cell.y + 1) * self.size.x + cell.x + 1) as usize;
        &self.spans[self.starts[at] as usize..self.starts[at + count] as usize]
    }
}

impl Voxels {
    /// The solids of these rows, or `None` if there are too many cells.
    fn rasterise<'a>(
        &self,
        (columns, rows): (i32, &Range<i32>),
        is_last: bool,
        triangles: impl Iterator<Item = &'a [Vec3; 3]>,
    ) -> Option<Solids> {
        let (mut aabb, edge) = (self.aabb, |row: i32| self.aabb.min.z + row as f32 * self.cell);
        (aabb.min.z, aabb.max.z) =
            (edge(rows.start), if is_last { aabb.max.z } else { edge(rows.end) });
        let mut field = HeightfieldBuilder { aabb, cell_size: self.cell, cell_height: CELL_HEIGHT }
            .build()
            .ok()?;
        for &[a, b, c] in triangles {
            let is_walkable_slope = (b - a).cross(c - a).normalize_or_zero().y >= self.min_normal_y;
            let area =
                if is_walkable_slope { AreaType::DEFAULT_WALKABLE } else { AreaType::NOT_WALKABLE };
            // This fails only for cells outside the field, and those are clipped first.
            _ = field.rasterize_triangle(
                [a, b, c].map(|it| it.with_y(it.y.min(self.top)).into()),
                area,
                2,
            );
        }
        field.filter_low_hanging_walkable_obstacles(self.climb);
        Some(Solids::of(&field, IVec2::new(columns, rows.end - rows.start)))
    }
}

/// The pool is not used, since a thread that waits for it may take up a run that needs this surface.
fn on_threads<T: Send>(numbers: &[usize], work: impl Fn(usize) -> T + Copy + Send) -> Vec<T> {
    std::thread::scope(|scope| {
        let others = Vec::from_iter(numbers[1..].iter().map(|it| scope.spawn(move || work(*it))));
        let others = others.into_iter().map(|it| it.join().expect("rasterising does not panic"));
        [work(numbers[0])].into_iter().chain(others).collect()
    })
}

impl Surface {
    /// Adds a spot for each floor with enough headroom, and returns the spots that are next to a
    /// wall.
    pub(crate) fn find_floors(&mut self, triangles: &[[Vec3; 3]], voxels: &Voxels) -> Vec<Spot> {
        let Voxels { aabb, cell, .. } = *voxels;
        let cells = (aabb.max - aabb.min) / cell + 0.5;
        let size = IVec2::new(cells.x as i32, cells.z as i32).max(IVec2::ONE);
        let band_rows = if size.element_product() <= MAX_UNBANDED_CELLS {
            size.y
        } else {
            (BAND_CELLS / size.x).max(16)
        };
        let mut bands = vec![Vec::<u32>::new(); (size.y as usize).div_ceil(band_rows as usize)];
        let band_at = |z: f32| (((z - aabb.min.z) / cell) as i32).clamp(0, size.y - 1) / band_rows;
        for (index, [a, b, c]) in (0..).zip(triangles) {
            let (low, high) = (a.min(*b).min(*c), a.max(*b).max(*c));
            if low.y <= voxels.top && high.y >= voxels.bottom {
                // A band also needs the rows beside it, to see their walls.
                (band_at(low.z - 2.0 * cell)..=band_at(high.z + 2.0 * cell))
                    .for_each(|it| bands[it as usize].push(index));
            }
        }
        let mut beside_walls = Vec::new();
        self.columns.reserve_exact(size.element_product() as usize + 1);
        self.spans.reserve(size.element_product() as usize);
        let rasterise = |number: usize| {
            let first = number as i32 * band_rows;
            let rows = first..size.y.min(first + band_rows);
            let padded = (rows.start - 1).max(0)..size.y.min(rows.end + 1);
            let own = bands[number].iter().map(|it| &triangles[*it as usize]);
            Some((voxels.rasterise((size.x, &padded), padded.end == size.y, own)?, rows, padded))
        };
        let numbers = Vec::from_iter(0..bands.len());
        let batches = numbers.chunks(rayon::current_num_threads());
        for (field, rows, padded) in
            batches.flat_map(|it| on_threads(it, rasterise)).map_while(|it| it)
        {
            self.size = IVec2::new(size.x, rows.end);
            for cell in rows.flat_map(|z| (0..size.x).map(move |x| IVec2::new(x, z))) {
                self.add_column(
                    cell,
                    (&field, cell - IVec2::Y * padded.start),
                    voxels,
                    &mut beside_walls,
                );
            }
        }
        self.columns.push(self.spans.len() as u32);
        self.spans.shrink_to_fit();
        beside_walls
    }

    /// `here` is the cell's place in the field.
    #[inline]
    fn add_column(
        &mut self,
        cell: IVec2,
        (field, here): (&Solids, IVec2),
        voxels: &Voxels,
        beside_walls: &mut Vec<Spot>,
    ) {
        let Voxels { height, climb, checks_walls, .. } = *voxels;
        self.columns.push(self.spans.len() as u32);
        let own = field.at(here, 1);
        for (at, &(_, floor, is_walkable)) in own.iter().enumerate() {
            let ceiling = own.get(at + 1).map_or(u16::MAX, |it| it.0);
            if !is_walkable || ceiling.saturating_sub(floor) < height {
                continue;
            }
            let blocks = |aside: IVec2, count: usize, climb: u16| {
                let mut beside = field.at(here + aside, count).iter();
                beside.any(|&(bottom, top, _)| {
                    top > floor.saturating_add(climb) && bottom < floor.saturating_add(height)
                })
            };
            // Most floors have nothing high near them, which three rows show sooner than eight cells.
            if checks_walls
                && (-1..=1).any(|z| blocks(IVec2::new(-1, z), 3, climb))
                && DIRECTIONS
                    .iter()
                    .any(|way| blocks(*way, 1, climb) || blocks(*way + way.perp(), 1, 2 * climb))
            {
                beside_walls.push(self.spans.len() as Spot);
            }
            self.spans.push(Span {
                cell: cell.to_array().map(|it| it as u16),
                floor,
                ceiling,
                next: [NO_INDEX; 4],
                patch: 0,
                clearance: u8::MAX,
                is_dangerous: false,
            });
        }
    }
}
