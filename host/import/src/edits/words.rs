//! An edit in words, along the axes and in the units of the designer's editor.

use glam::Vec3;
use playcrew_project::json;
use playcrew_scene::{AxisSystem, EditorAxes};

use super::{Change, Edit, SceneEdits, Stretch};
use crate::placement::{TOLERANCE, parent_matrix};

const AXES: [&str; 3] = ["X", "Y", "Z"];

/// Adding zero turns -0 into 0.
fn number(value: f32) -> f64 {
    json::round(value, 3) + 0.0
}

fn triple(it: Vec3) -> String {
    format!("({}, {}, {})", number(it.x), number(it.y), number(it.z))
}

fn unit(axes: EditorAxes) -> &'static str {
    if axes.units_per_metre == 1.0 { "m" } else { "units" }
}

fn length(axes: EditorAxes, metres: f32) -> String {
    format!("{} {}", number(metres.abs() * axes.units_per_metre), unit(axes))
}

/// Such as `-X`, or the vector itself if it lies along no axis.
fn direction(axes: EditorAxes, ours: Vec3) -> String {
    let theirs = axes.direction(ours);
    match theirs.abs().max_position() {
        axis if theirs[axis].abs() < 0.99999 => triple(theirs),
        axis => format!("{}{}", if theirs[axis] < 0.0 { "-" } else { "+" }, AXES[axis]),
    }
}

/// Such as `0.8 m toward -X and 0.2 m toward +Z`.
fn offset(axes: EditorAxes, by: Vec3) -> String {
    let mut moved = Vec::from_iter((0..3).filter(|it| by[*it] != 0.0));
    moved.sort_by_key(|it| axes.direction(Vec3::AXES[*it]).abs().max_position());
    let part = |axis: usize| {
        let way = Vec3::AXES[axis] * by[axis].signum();
        format!("{} toward {}", length(axes, by[axis]), direction(axes, way))
    };
    Vec::from_iter(moved.into_iter().map(part)).join(" and ")
}

impl SceneEdits {
    /// The words for a stretch that leaves one side where it was.
    fn one_sided(
        &self,
        edit: &Edit,
        by: Vec3,
        Stretch { toward, factor }: Stretch,
    ) -> Option<String> {
        let scene = self.editor.scene();
        let entity = scene.get(edit.id)?;
        let matrix = parent_matrix(scene, entity) * edit.placement.transform.matrix();
        let reaches =
            edit.placement.shape.corners().map(|it| matrix.transform_vector3(it).dot(toward));
        let [low, high] =
            [reaches.into_iter().reduce(f32::min)?, reaches.into_iter().reduce(f32::max)?]
                .map(|it| by.dot(toward) + it - it / factor);
        let (side, out) = match (low.abs() < TOLERANCE, high.abs() < TOLERANCE) {
            _ if by.reject_from(toward).length() > TOLERANCE => return None,
            (true, false) => (toward, high),
            (false, true) => (-toward, -low),
            _ => return None,
        };
        let (name, far, side) = (&edit.name, length(self.axes, out), direction(self.axes, side));
        Some(match out > 0.0 {
            true => format!("Stretch {name} {far} toward {side}."),
            false => format!("Shorten {name} by {far} on its {side} side."),
        })
    }

    fn placing(&self, edit: &Edit, by: Vec3, stretches: &[Stretch]) -> String {
        let (name, axes) = (&edit.name, self.axes);
        let scaling = |it: &Stretch| {
            let way = direction(axes, it.toward);
            format!("by {} along {}", json::round(it.factor, 4), way.trim_start_matches(['+', '-']))
        };
        let scaled = Vec::from_iter(stretches.iter().map(scaling)).join(" and ");
        let one_sided = match stretches {
            [] => return format!("Move {name} {}.", offset(axes, by)),
            [only] => self.one_sided(edit, by, *only),
            _ => None,
        };
        one_sided.unwrap_or_else(|| match by == Vec3::ZERO {
            true => format!("Scale {name} {scaled}."),
            false => format!("Scale {name} {scaled}, and move it {}.", offset(axes, by)),
        })
    }

    pub fn words(&self, edit: &Edit) -> String {
        let (name, axes) = (&edit.name, self.axes);
        match &edit.change {
            Change::Place { by, stretches, .. } => self.placing(edit, *by, stretches),
            Change::Set { var, to } => format!("Set `{var}` on {name} to {}.", json::round(*to, 5)),
            Change::Other => format!("Turn or place {name} as the scene has it."),
            Change::Add { centre, size, yaw } => {
                let [x, y, z] = axes.point(*size).abs().to_array().map(number);
                let is_left_handed = matches!(axes.system, AxisSystem::Unity | AxisSystem::Unreal);
                let (yaw, up) =
                    (number(if is_left_handed { -yaw } else { *yaw }), direction(axes, Vec3::Y));
                let turned =
                    if yaw == 0.0 { String::new() } else { format!(", turned {yaw}° about {up}") };
                let (unit, centre) = (unit(axes), triple(axes.point(*centre)));
                format!(
                    "Add the solid box {name}, {x} by {y} by {z} {unit}, with its centre at {centre}{turned}."
                )
            }
        }
    }
}
