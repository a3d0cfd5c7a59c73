//! Cuts triangles into the cells of a grid. Points here are in cells, and heights in steps.

use std::ops::Range;

use glam::{IVec2, Vec3, Vec3A, Vec4, Vec4Swizzles};
use smallvec::SmallVec;

/// A steep face spoils the floor that it is part of only if it rises more steps than this above it.
const MAX_LIP: u16 = 2;
/// Numbers are rounded to this many bits after the point, so that what is meant to end on the side of
/// a cell does so.
const FRACTION_BITS: u32 = 7;
/// Adding it does that rounding, to any number that is less than a third of its size.
const ROUNDER: f32 = (3 << (f32::MANTISSA_DIGITS - 2 - FRACTION_BITS)) as f32;
const MAX_ROUNDED: f32 = ROUNDER / 3.0 - 2.0;
/// The step at which the Y of a point is zero, so that every height can be rounded.
pub const MIDDLE: i32 = 31_000;

/// A solid stretch of one cell.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Solid {
    pub bottom: u16,
    pub top: u16,
    pub is_walkable: bool,
}

impl Solid {
    #[inline]
    fn joined(self, old: Self) -> Self {
        Self {
            bottom: self.bottom.min(old.bottom),
            top: self.top.max(old.top),
            is_walkable: self.is_walkable
                | old.is_walkable & (self.top.saturating_sub(old.top) <= MAX_LIP),
        }
    }
}

/// From the lowest up. No two of them touch.
type Column = SmallVec<[Solid; 2]>;

#[inline]
fn add_solid(column: &mut Column, new: Solid) {
    match column.as_mut_slice() {
        [] => column.push(new),
        [old] if old.bottom <= new.top && new.bottom <= old.top => *old = new.joined(*old),
        _ => add_among_others(column, new),
    }
}

#[inline(never)]
fn add_among_others(column: &mut Column, new: Solid) {
    let first = column.partition_point(|it| it.top < new.bottom);
    let count = column[first..].iter().take_while(|it| it.bottom <= new.top).count();
    if count == 0 {
        return column.insert(first, new);
    }
    column[first] = column[first..first + count].iter().copied().fold(new, Solid::joined);
    (1..count).for_each(|_| _ = column.remove(first + 1));
}

/// The whole steps that a stretch lies over. One with no length is in the step that starts there.
#[inline]
fn steps_under(low: f32, high: f32) -> Range<i32> {
    let fixed = |it: f32| {
        let within = if it > -MAX_ROUNDED { it } else { -MAX_ROUNDED };
        let within = if within < MAX_ROUNDED { within } else { MAX_ROUNDED };
        (within + ROUNDER).to_bits() as i32 - ROUNDER.to_bits() as i32
    };
    let first = fixed(low) >> FRACTION_BITS;
    first..((fixed(high) - 1) >> FRACTION_BITS).max(first) + 1
}

#[inline]
fn cells_under(low: f32, high: f32, within: &Range<i32>) -> Range<i32> {
    let all = steps_under(low, high);
    all.start.max(within.start)..all.end.min(within.end)
}

/// Some rows of a grid. Round them is a border of empty cells.
pub struct Solids {
    columns: Range<i32>,
    rows: Range<i32>,
    cells: Vec<Column>,
}

impl Solids {
    pub fn new(width: i32, rows: Range<i32>) -> Self {
        let count = (width as usize + 2) * (rows.len() + 2);
        let cells = std::iter::repeat_with(Column::new).take(count).collect();
        Self { columns: 0..width, rows, cells }
    }

    #[inline]
    fn index_of(&self, cell: IVec2) -> usize {
        ((cell.y - self.rows.start + 1) * (self.columns.end + 2) + cell.x + 1) as usize
    }

    #[inline]
    pub fn at(&self, cell: IVec2) -> &[Solid] {
        &self.cells[self.index_of(cell)]
    }

    /// The highest top of each cell of a row, with the border at either end.
    pub fn tops(&self, row: i32) -> Vec<u16> {
        let cells = &self.cells[self.index_of(IVec2::new(-1, row))..][..self.columns.len() + 2];
        cells.iter().map(|it| it.last().map_or(0, |it| it.top)).collect()
    }

    /// `normal` points out of the solid that the triangle is a face of.
    pub fn add_triangle(&mut self, corners: [Vec3A; 3], normal: Vec3, is_walkable: bool) {
        let [a, b, c] = corners.map(|it| it + ROUNDER - ROUNDER);
        // A wall that lies between two cells belongs to the one behind it.
        let faces_ahead = a.cmpeq(b) & a.cmpeq(c) & Vec3A::from(normal).cmpgt(Vec3A::ZERO);
        let back = Vec3A::new(1.0, 0.0, 1.0) / (1 << FRACTION_BITS) as f32;
        let [a, b, c] = [a, b, c].map(|it| it - Vec3A::select(faces_ahead, back, Vec3A::ZERO));

        let in_order = |a: Vec3A, b: Vec3A| if a.z <= b.z { (a, b) } else { (b, a) };
        let (a, b) = in_order(a, b);
        let (b, c) = in_order(b, c);
        let (a, b) = in_order(a, b);
        if a.z == c.z {
            let (x, y) = (Vec4::new(a.x, b.x, c.x, c.x), Vec4::new(a.y, b.y, c.y, c.y));
            for row in cells_under(a.z, c.z, &self.rows) {
                self.add_strip(row, [x, y], is_walkable);
            }
        }
        self.add_part([a, b, c], a.z..b.z, is_walkable);
        self.add_part([c, b, a], b.z..c.z, is_walkable);
    }

    /// Adds the part of a triangle that lies between its tip and its middle corner, going by Z.
    #[inline]
    fn add_part(&mut self, [tip, middle, far]: [Vec3A; 3], z: Range<f32>, is_walkable: bool) {
        if z.is_empty() {
            return;
        }
        let [one, other] = [middle, far].map(|it| (it - tip) / (it.z - tip.z));
        let x_slopes = Vec4::new(one.x, one.x, other.x, other.x);
        let y_slopes = Vec4::new(one.y, one.y, other.y, other.y);
        for row in cells_under(z.start, z.end, &self.rows) {
            let sides = Vec4::splat(row as f32) + Vec4::new(0.0, 1.0, 1.0, 0.0);
            let along = sides.clamp(Vec4::splat(z.start), Vec4::splat(z.end)) - tip.z;
            let x = tip.x + along * x_slopes + ROUNDER - ROUNDER;
            self.add_strip(row, [x, tip.y + along * y_slopes], is_walkable);
        }
    }

    /// Adds a convex piece that lies within one row, given the X and the Y of its four corners.
    /// Its heights over a cell are those of its sides there.
    #[inline(always)]
    fn add_strip(&mut self, row: i32, [x, y]: [Vec4; 2], is_walkable: bool) {
        let (starts, ends, run) = (x.min(x.yzwx()), x.max(x.yzwx()), x.yzwx() - x);
        let slopes = Vec4::select(run.cmpeq(Vec4::ZERO), Vec4::ZERO, (y.yzwx() - y) / run);
        let columns = cells_under(x.min_element(), x.max_element(), &self.columns);
        let (mut side, at) = (Vec4::splat(columns.start as f32), IVec2::new(columns.start, row));
        let first_cell = self.index_of(at);
        for column in self.cells.iter_mut().skip(first_cell).take(columns.len()) {
            let (left, right) = (starts.max(side), ends.min(side + 1.0));
            side += 1.0;
            let (first, last) = (y + (left - x) * slopes, y + (right - x) * slopes);
            let is_over = left.cmple(right);
            let low = Vec4::select(is_over, first.min(last), Vec4::MAX).min_element();
            let high = Vec4::select(is_over, first.max(last), Vec4::MIN).max_element();
            let steps = steps_under(low, high);
            if steps.end + MIDDLE > 0 {
                let [bottom, top] = [steps.start, steps.end].map(|it| (it + MIDDLE).max(0) as u16);
                add_solid(column, Solid { bottom, top, is_walkable });
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use glam::Vec3Swizzles;

    use super::*;

    const SIDE: i32 = 8;

    fn solids_of(corners: [Vec3A; 3]) -> Solids {
        let [a, b, c] = corners;
        let mut solids = Solids::new(SIDE, 0..SIDE);
        solids.add_triangle(corners, (b - a).cross(c - a).into(), true);
        solids
    }

    #[test]
    fn a_cell_is_solid_from_the_lowest_to_the_highest_point_over_it() {
        let mut random = fastrand::Rng::with_seed(1);
        for case in 0..300 {
            // Coarse corners make faces that are upright, flat, or end on the side of a cell.
            let grain = [0.5, 1.0, 64.0][case % 3];
            let mut number = || (random.f32() * 12.0 * grain).round() / grain - 2.0;
            let corners @ [a, b, c] = [(); 3].map(|()| Vec3A::new(number(), number(), number()));
            let weights = (0..=60).flat_map(|u| (0..=60 - u).map(move |v| (u as f32, v as f32)));
            let points =
                Vec::from_iter(weights.map(|(u, v)| a + ((b - a) * u + (c - a) * v) / 60.0));
            let solids = solids_of(corners);
            for cell in (0..SIDE * SIDE).map(|it| IVec2::new(it % SIDE, it / SIDE)) {
                let heights_within = |reach: f32| {
                    let aside = |it: &Vec3A| (it.xz() - cell.as_vec2() - 0.5).abs().max_element();
                    let near = points.iter().filter(|it| aside(it) < reach);
                    near.map(|it| [it.y; 2]).reduce(|a, b| [a[0].min(b[0]), a[1].max(b[1])])
                };
                let own = solids.at(cell).first();
                let own = own.map(|it| [it.bottom, it.top].map(|it| f32::from(it) - MIDDLE as f32));
                let holds = |outer: Option<[f32; 2]>, inner: Option<[f32; 2]>, slack: f32| {
                    inner.is_none_or(|[low, high]| {
                        outer.is_some_and(|it| it[0] - slack <= low && high <= it[1] + slack)
                    })
                };
                assert!(holds(own, heights_within(0.49), 0.02), "{corners:?} {cell} {own:?}");
                assert!(holds(heights_within(0.9), own, 1.4), "{corners:?} {cell} {own:?}");
            }
        }
    }

    #[test]
    fn a_column_joins_what_touches_and_keeps_the_rest_in_order() {
        let solid = |(bottom, top, is_walkable)| Solid { bottom, top, is_walkable };
        let mut column = Column::new();
        for it in [(50, 51, true), (10, 11, true), (30, 31, true), (70, 71, true), (25, 52, false)]
        {
            add_solid(&mut column, solid(it));
        }
        add_solid(&mut column, solid((71, 80, false)));
        assert_eq!(column[..], [(10, 11, true), (25, 52, true), (70, 80, false)].map(solid));
    }
}
