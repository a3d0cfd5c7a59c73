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

/// The box around all the solids.
pub fn extent(solids: &[Solid]) -> Option<Bounds> {
    solids.iter().map(|it| it.bounds).reduce(Bounds::union)
}
