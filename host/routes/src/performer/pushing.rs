//! Pushes a thing to a point. A box slides only square to its faces, so it goes along one of its
//! axes and then along the other.

use glam::{Vec2, Vec3, Vec3Swizzles};
use playcrew_game::Observation;
use playcrew_scene::EntityId;

use crate::abilities::Abilities;

/// The thing has arrived along an axis when it is within this many metres.
const ARRIVAL_DISTANCE: f32 = 0.2;
/// An axis is given up after this many ticks of pushing, or of getting behind, with no progress.
const STALL_TICKS: [u32; 2] = [25, 240];
/// The metres kept from the thing while walking round it.
const MARGIN: f32 = 0.3;
/// The speed of a push for each metre that is left, and the least speed, in metres a second.
const SPEED_PER_METRE: f32 = 1.5;
const MIN_SPEED: f32 = 0.8;

#[derive(Clone, Default)]
pub struct Pushing {
    /// The index of the axis in use, and the least distance that has been left along it.
    axis: Option<(usize, f32)>,
    is_done: [bool; 2],
    /// The ticks without progress, counted as for `STALL_TICKS`.
    stalled: [u32; 2],
}

impl Pushing {
    /// The direction to walk in, or `None` when the thing goes no nearer.
    pub fn steer(
        &mut self,
        abilities: &Abilities,
        state: &dyn Observation,
        id: EntityId,
        to: Vec3,
    ) -> Option<Vec2> {
        let (bounds, rotation) = (state.bounds(id), state.scene().world_rotation(id));
        let level = [Vec3::X, Vec3::Z].map(|it| (rotation * it).xz());
        let first = level[usize::from(level[0].length() < 0.7)].normalize_or(Vec2::X);
        let (axes, centre) = ([first, first.perp()], bounds.centre().xz());
        let left = axes.map(|axis| (to.xz() - centre).dot(axis));
        if let Some((at, _)) = self.axis
            && (left[at].abs() < ARRIVAL_DISTANCE
                || self.stalled.iter().zip(STALL_TICKS).any(|it| *it.0 > it.1))
        {
            (self.is_done[at], self.axis, self.stalled) = (true, None, [0; 2]);
        }
        if self.axis.is_none() {
            // The short way comes first, since a wall at the end of the long one would be in the way.
            let open =
                (0..2).filter(|at| !self.is_done[*at] && left[*at].abs() > 2.0 * ARRIVAL_DISTANCE);
            let at = open.min_by(|a, b| left[*a].abs().total_cmp(&left[*b].abs()))?;
            self.axis = Some((at, left[at].abs()));
        }
        let (at, least) = self.axis.as_mut()?;
        let (direction, left) = (axes[*at] * left[*at].signum(), left[*at].abs());
        if left < *least - 0.03 {
            (*least, self.stalled) = (left, [0; 2]);
        }

        let half = bounds.size().xz().max_element() / 2.0 / first.abs().element_sum();
        let (offset, clear) = (abilities.feet(state).xz() - centre, half + abilities.body.radius);
        let (along, aside) = (offset.dot(direction), offset.dot(direction.perp()));
        let is_behind = along < -half && aside.abs() < 0.6 * half;
        let is_touching = is_behind && along > -clear - 0.15;
        self.stalled[usize::from(!is_touching)] += 1;
        let walk_to = |x: f32, y: f32| 4.0 * direction.rotate(Vec2::new(x - along, y - aside));
        Some(if is_behind {
            let speed = (SPEED_PER_METRE * (left + (-along - clear).max(0.0))).max(MIN_SPEED);
            let way = direction.rotate(Vec2::new(1.0, -2.0 * aside)).normalize();
            way * (speed / abilities.limits.speed).min(1.0)
        } else if along < -clear {
            walk_to(along.min(-clear - MARGIN), 0.0)
        } else if aside.abs() > clear {
            walk_to(-clear - MARGIN, (clear + MARGIN).copysign(aside))
        } else {
            walk_to(along, (clear + MARGIN).copysign(aside))
        })
    }
}
