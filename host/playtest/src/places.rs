//! The name of a place in a finding's fingerprint, which is the same from playtest to playtest.

use std::fmt;

use glam::{Vec3, Vec3Swizzles};

use crate::Course;

const CELL: f32 = 3.0;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Place {
    cell: [i32; 2],
    /// In whole metres, for a floor that has another under it.
    height: Option<i32>,
}

/// In X and Z.
pub fn cell(point: Vec3) -> [i32; 2] {
    (point.xz() / CELL).floor().as_ivec2().into()
}

impl Place {
    /// With its height, to tell it from another in the same cell.
    pub fn exact(feet: Vec3) -> Self {
        Self { cell: cell(feet), height: Some(feet.y.round() as i32) }
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{},{}", self.cell[0], self.cell[1])?;
        self.height.map_or(Ok(()), |height| write!(f, ",{height}"))
    }
}

impl Course {
    pub(crate) fn place_of(&self, feet: Vec3) -> Place {
        let is_upstairs = self.scout().is_some_and(|scout| {
            let (surface, below) =
                (&scout.opening().surface, feet - Vec3::Y * scout.kit.body.height);
            surface.nearest(below, surface.cell_size(), [0.0, f32::MAX], |_| true).is_some()
        });
        if is_upstairs { Place::exact(feet) } else { Place { cell: cell(feet), height: None } }
    }
}
