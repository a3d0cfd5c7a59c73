//! The axes and units of the editor that a level was made in.

use glam::Vec3;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum AxisSystem {
    /// Playcrew's own, and those of glTF and Godot.
    #[default]
    YUp,
    /// Blender's and TrenchBroom's.
    ZUp,
    Unity,
    Unreal,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct EditorAxes {
    pub system: AxisSystem,
    pub units_per_metre: f32,
}

impl Default for EditorAxes {
    fn default() -> Self {
        Self { system: AxisSystem::YUp, units_per_metre: 1.0 }
    }
}

impl EditorAxes {
    /// A direction of ours, along the editor's axes.
    pub fn direction(self, Vec3 { x, y, z }: Vec3) -> Vec3 {
        match self.system {
            AxisSystem::YUp => Vec3::new(x, y, z),
            AxisSystem::ZUp => Vec3::new(x, -z, y),
            AxisSystem::Unity => Vec3::new(-x, y, z),
            AxisSystem::Unreal => Vec3::new(x, z, y),
        }
    }

    /// A point or an offset of ours, as the editor shows it.
    pub fn point(self, ours: Vec3) -> Vec3 {
        self.direction(ours) * self.units_per_metre
    }
}
