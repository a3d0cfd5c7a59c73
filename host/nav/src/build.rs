//! Builds a walkable surface from triangles.

use glam::{IVec2, Vec2, Vec3, Vec3Swizzles};

use crate::floors::Voxels;
use crate::surface::{CELL_HEIGHT, NO_INDEX, Spot, Surface, TILE, Walker};

/// A level that needs more gets coarser cells.
const MAX_CELLS: f32 = 3e6;
/// Of a huge empty floor, only about this many cells around the level's details are kept.
const MAX_EMPTY_AREA_CELLS: f32 = 4e5;
const MAX_HEIGHT: f32 = 1500.0;
const MAX_SIDE: f32 = 20_000.0;

pub struct Ground<'a> {
    /// The solid triangles, facing outward.
    pub triangles: &'a [[Vec3; 3]],
    /// Points that the surface must cover, even if nothing else is near them.
    pub landmarks: &'a [Vec3],
    pub is_dangerous: &'a dyn Fn(Vec3) -> bool,
    pub is_allowed: &'a dyn Fn(Vec3) -> bool,
}

impl<'a> Ground<'a> {
    pub fn plain(triangles: &'a [[Vec3; 3]]) -> Self {
        Self { triangles, landmarks: &[], is_dangerous: &|_| false, is_allowed: &|_| true }
    }

    fn extent(&self, cell: f32) -> Option<[Vec3; 2]> {
        let [min, max] = around(self.triangles.as_flattened().iter().copied())
            .filter(|it| (it[1] - it[0]).is_finite())?;
        let is_small = (max - min).xz().element_product() <= MAX_EMPTY_AREA_CELLS * cell * cell;
        if is_small || self.landmarks.is_empty() {
            return Some([min, max]);
        }
        let span = (max - min).xz().max_element();
        let is_detail = |it: &&[Vec3; 3]| {
            (it[0].max(it[1]).max(it[2]) - it[0].min(it[1]).min(it[2])).xz().max_element()
                < span / 2.0
        };
        let details = self.triangles.iter().filter(is_detail).flatten();
        let [low, high] = around(details.chain(self.landmarks).copied())?;
        let margin =
            ((MAX_EMPTY_AREA_CELLS.sqrt() * cell - (high - low).xz()) / 2.0).max(Vec2::splat(12.0));
        let margin = Vec3::new(margin.x, f32::MAX, margin.y);
        Some([min.max(low - margin).min(max), max.min(high + margin).max(min)])
    }
}

fn around(points: impl Iterator<Item = Vec3>) -> Option<[Vec3; 2]> {
    points.map(|it| [it; 2]).reduce(|a, b| [a[0].min(b[0]), a[1].max(b[1])])
}

impl Surface {
    pub fn new(ground: &Ground, walker: &Walker) -> Self {
        let wanted = walker.cell.unwrap_or((0.57 * walker.radius).min(0.25)).clamp(0.05, TILE);
        let Some([min, max]) = ground.extent(wanted) else {
            return Self { cell: wanted, cells_per_tile: 1, ..Self::default() };
        };
        // Heights have 16 bits, so a taller level is cut to the range around its last landmark.
        let middle = ground.landmarks.last().map_or(min.y.midpoint(max.y), |it| it.y);
        let (min, max) = (
            min.with_y(min.y.max(middle - MAX_HEIGHT / 2.0)),
            max.with_y(max.y.min(middle + MAX_HEIGHT / 2.0)),
        );
        let size = (max - min).xz() + 2.0 * TILE;
        let needed = (size.element_product() / MAX_CELLS).sqrt().max(size.max_element() / MAX_SIDE);
        let cells_per_tile = (TILE / wanted).round().min((TILE / needed).floor()).max(1.0);
        let cell = (TILE / cells_per_tile).max(needed);
        let origin = ((min - cell) / TILE).floor() * TILE;
        let size = ((max + cell - origin).xz() / cell + 0.5).as_ivec2().max(IVec2::ONE);
        let cells_per_tile = cells_per_tile as i32;
        let mut surface = Self { origin, cell, cells_per_tile, size, ..Self::default() };
        let rise = glam::Vec2::from_angle(walker.max_slope.to_radians());
        // The rise of the steepest walkable slope over one cell must not count as too high a step.
        let climb = (walker.step_height.max(cell * (rise.y / rise.x).min(2.0)) / CELL_HEIGHT + 1e-3)
            as u16
            + 1;
        let (height, rings) = (
            ((walker.height / CELL_HEIGHT) as u16).saturating_sub(1),
            (walker.radius / cell - 0.75).round() as u32,
        );
        let voxels = Voxels {
            origin,
            size,
            top: max.y,
            bottom: min.y,
            cell,
            min_normal_y: rise.x - 1e-4,
            height,
            climb,
            checks_walls: rings > 0,
        };
        let beside_walls = surface.find_floors(ground.triangles, &voxels);
        surface.link_neighbours(height, climb);
        if walker.keeps_from_edges {
            let edges =
                (0..surface.spans.len() as Spot).filter(|it| surface.edges(*it).next().is_some());
            surface
                .erode(edges.chain(beside_walls).collect(), (walker.radius / cell).round() as u32);
        } else {
            surface.erode(beside_walls, rings);
        }
        for spot in 0..surface.spans.len() as Spot {
            surface.spans[spot as usize].is_dangerous =
                (ground.is_dangerous)(surface.position(spot));
        }
        surface.measure_clearance();
        let forbidden = (0..surface.spans.len() as Spot)
            .filter(|it| !(ground.is_allowed)(surface.position(*it)));
        surface.erode(forbidden.collect(), 1);
        surface.build_patches();
        surface
    }

    fn link_neighbours(&mut self, height: u16, climb: u16) {
        let (columns, spans, width) =
            (&self.columns[..], &mut self.spans[..], self.size.x as usize);
        // Each pair of cells is gone through once, from the later one. Both sides take the first fit.
        let mut link = |later: usize, earlier: usize, way: usize| {
            for own in columns[later] as usize..columns[later + 1] as usize {
                for other in columns[earlier] as usize..columns[earlier + 1] as usize {
                    let (a, b) = (&spans[own], &spans[other]);
                    if a.floor.abs_diff(b.floor) <= climb
                        && a.ceiling.min(b.ceiling).saturating_sub(a.floor.max(b.floor)) >= height
                    {
                        for (from, way, to) in [(own, way, other), (other, (way + 2) % 4, own)] {
                            let next = &mut spans[from].next[way];
                            *next = (*next).min(to as Spot);
                        }
                    }
                }
            }
        };
        for z in 0..self.size.y as usize {
            for at in z * width..(z + 1) * width {
                if at > z * width {
                    link(at, at - 1, 0);
                }
                if z > 0 {
                    link(at, at - width, 3);
                }
            }
        }
    }

    /// Removes these spots, then their neighbours, and so on for `rings` rings in all.
    fn erode(&mut self, mut ring: Vec<Spot>, rings: u32) {
        for _ in 0..rings {
            let mut inner = Vec::new();
            for spot in ring {
                let span = &mut self.spans[spot as usize];
                span.patch = NO_INDEX;
                for (way, other) in std::mem::replace(&mut span.next, [NO_INDEX; 4])
                    .into_iter()
                    .enumerate()
                    .filter(|it| it.1 != NO_INDEX)
                {
                    self.spans[other as usize].next[(way + 2) % 4] = NO_INDEX;
                    inner.push(other);
                }
            }
            ring = inner;
        }
    }

    /// Computes each spot's distance to an edge, in one forward and one backward sweep.
    fn measure_clearance(&mut self) {
        let all = 0..self.spans.len() as Spot;
        all.clone().for_each(|spot| self.lower_clearance(spot, [0, 3, 2]));
        all.rev().for_each(|spot| self.lower_clearance(spot, [2, 1, 0]));
    }

    /// Goes by the four neighbours that a sweep has passed: the one before the spot in its row, and
    /// the three in the row before. The directions lead to the first, the middle and the last.
    #[inline]
    fn lower_clearance(&mut self, spot: Spot, [back, middle, ahead]: [usize; 3]) {
        let own = *self.span(spot);
        let from = |it: Spot, cost: u8| {
            self.spans.get(it as usize).map_or(u8::MAX, |it| it.clearance.saturating_add(cost))
        };
        let corner = |way: usize| from(self.span(own.next[way]).next[(way + 1) % 4], 3);
        let clearance = match own.is_dangerous || own.next.contains(&NO_INDEX) {
            true => 1,
            false => {
                let sides = from(own.next[back], 2).min(from(own.next[middle], 2));
                own.clearance.min(sides).min(corner(middle)).min(corner(ahead))
            }
        };
        self.spans[spot as usize].clearance = clearance;
    }
}
