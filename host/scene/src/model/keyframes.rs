//! How a node's position, rotation and scale change over time.

use glam::{Quat, Vec3, Vec4};

use crate::fields::is_in_range;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Interpolation {
    Step,
    Linear,
    /// Each key has three values: the tangent before it, its value and the tangent after it.
    Cubic,
}

#[derive(Clone, Debug)]
pub struct Curve {
    times: Vec<f32>,
    values: Vec<Vec4>,
    interpolation: Interpolation,
}

impl Curve {
    /// `None` unless the times rise, and each has its values.
    pub fn new(times: Vec<f32>, values: Vec<Vec4>, interpolation: Interpolation) -> Option<Self> {
        let per_key = if interpolation == Interpolation::Cubic { 3 } else { 1 };
        let is_whole = !times.is_empty()
            && times.is_sorted()
            && times.iter().all(|it| it.is_finite())
            && values.len() == per_key * times.len()
            && values.iter().all(|it| is_in_range(it.truncate()) && it.is_finite());
        is_whole.then_some(Self { times, values, interpolation })
    }

    fn key(&self, at: usize) -> Vec4 {
        self.values[if self.interpolation == Interpolation::Cubic { 3 * at + 1 } else { at }]
    }

    pub fn is_constant(&self) -> bool {
        (0..self.times.len()).all(|at| self.key(at).abs_diff_eq(self.key(0), 1e-5))
    }

    fn value(&self, time: f32, lerp: fn(Vec4, Vec4, f32) -> Vec4) -> Vec4 {
        let next = self.times.partition_point(|it| *it <= time);
        let last = next.saturating_sub(1);
        if next == 0 || next == self.times.len() {
            return self.key(last);
        }
        let (from, to, span) =
            (self.key(last), self.key(next), self.times[next] - self.times[last]);
        let t = (time - self.times[last]) / span;
        match self.interpolation {
            Interpolation::Step => from,
            Interpolation::Linear => lerp(from, to, t),
            Interpolation::Cubic => {
                let (leaving, arriving) = (self.values[3 * last + 2], self.values[3 * next]);
                from.lerp(to, t * t * (3.0 - 2.0 * t))
                    + span * t * (t - 1.0) * (leaving * (t - 1.0) + arriving * t)
            }
        }
    }
}

#[derive(Clone, Debug, Default)]
pub struct Keyframes {
    /// Of the position, the rotation and the scale.
    pub(super) curves: [Option<Curve>; 3],
    /// The file has more animations for this node.
    pub has_others: bool,
}

/// A file's rotations are not always of unit length.
pub(super) fn rotation(parts: impl Into<Vec4>) -> Quat {
    Quat::from_vec4(parts.into().normalize_or(Vec4::W))
}

impl Keyframes {
    /// The time of the last key.
    pub fn seconds(&self) -> f32 {
        self.curves.iter().flatten().flat_map(|it| it.times.last()).copied().fold(0.0, f32::max)
    }

    pub fn position(&self, time: f32) -> Option<Vec3> {
        Some(self.curves[0].as_ref()?.value(time, Vec4::lerp).truncate())
    }

    pub fn rotation(&self, time: f32) -> Option<Quat> {
        let slerp = |from: Vec4, to: Vec4, t| rotation(from).slerp(rotation(to), t).into();
        Some(rotation(self.curves[1].as_ref()?.value(time, slerp)))
    }

    pub fn scale(&self, time: f32) -> Option<Vec3> {
        Some(self.curves[2].as_ref()?.value(time, Vec4::lerp).truncate())
    }
}
