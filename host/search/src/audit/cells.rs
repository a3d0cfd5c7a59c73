//! The cells by which an audit tells places apart.

use glam::Vec3;
use playcrew_routes::cell_of;
use rustc_hash::FxHashSet;

/// The X and Z of a 2 m cell, and then the height in whole metres.
pub type Cell = [i32; 3];

pub fn cell(feet: Vec3) -> Cell {
    let flat = cell_of(feet);
    [flat.x, flat.y, feet.y.round() as i32]
}

/// Whether a cell, or the one over or under it, is among those that were stood on.
pub fn has_reached(cells: &FxHashSet<Cell>, [x, z, y]: Cell) -> bool {
    (y - 1..=y + 1).any(|y| cells.contains(&[x, z, y]))
}
