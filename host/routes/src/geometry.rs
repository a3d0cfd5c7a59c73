//! Helpers for boxes and coverage cells.

use glam::{IVec2, Vec3, Vec3Swizzles};
use playcrew_game::Solid;
use playcrew_scene::Bounds;

/// The cell that coverage counts a point in.
pub fn cell_of(point: Vec3) -> IVec2 {
    (point.xz() / playcrew_nav::TILE).floor().as_ivec2()
}

pub fn grown(bounds: Bounds, by: Vec3) -> Bounds {
    Bounds { min: bounds.min - by, max: bounds.max + by }
}

/// The distance between two boxes along each axis. It is zero where they overlap.
pub fn gap(a: &Bounds, b: &Bounds) -> Vec3 {
    (a.min - b.max).max(b.min - a.max).max(Vec3::ZERO)
}

/// The box around all the solids.
pub fn extent(solids: &[Solid]) -> Option<Bounds> {
    solids.iter().map(|it| it.bounds).reduce(Bounds::union)
}
