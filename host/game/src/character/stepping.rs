//! Moves a capsule by one tick's travel, and resolves what it runs into.
//!
//! A move is made in substeps shorter than the capsule's radius, first along the ground and then
//! up or down, and after each the capsule is pushed out of whatever it entered. Ground pushes
//! straight up and walls straight sideways, so nothing slides down a ramp or climbs a wall.

use glam::{Vec3, Vec3Swizzles};
use smallvec::SmallVec;

use super::capsule::{CapsuleQuery, Proximity};
use crate::collision::Role;

/// Overlaps smaller than this are rounding.
const SLOP: f32 = 5e-4;
/// Nearer than this counts as touching.
pub const CONTACT_DISTANCE: f32 = 0.02;
/// The most overlaps that are resolved after one substep.
const MAX_PUSHES: usize = 8;

/// What the capsule touches at the position that was last asked about.
#[derive(Default)]
pub struct Contacts<'a> {
    centre: Option<Vec3>,
    all: SmallVec<[Proximity<'a>; 4]>,
}

impl<'a> Contacts<'a> {
    #[inline(never)]
    fn find(&mut self, query: &CapsuleQuery<'a>, centre: Vec3) {
        self.centre = Some(centre);
        self.all.clear();
        query.around(centre, CONTACT_DISTANCE, |it| self.all.push(it));
    }
}

fn is_below(near: &Proximity) -> bool {
    near.normal.y > 0.02
}

/// The least way down to a part. It is convex, so it cannot be met sooner than its tangent plane is.
fn descent(near: &Proximity) -> f32 {
    if near.gap < SLOP { 0.0 } else { near.gap / near.normal.y }
}

/// Whichever is met first on the way down, or else is flatter.
fn sooner<'a>(first: Option<Proximity<'a>>, next: Proximity<'a>) -> Option<Proximity<'a>> {
    let order = |it: &Proximity| (descent(it), -it.normal.y);
    Some(next)
        .filter(|it| is_below(it) && first.is_none_or(|first| order(it) < order(&first)))
        .or(first)
}

pub struct MovingCapsule<'a> {
    pub query: CapsuleQuery<'a>,
    pub contacts: Contacts<'a>,
    pub centre: Vec3,
    pub velocity: Vec3,
    /// Ground is walkable if the Y of its normal is at least this.
    pub min_ground_normal_y: f32,
    pub step_height: f32,
    /// The height that steps are measured from. `None` in the air.
    pub ground_height: Option<f32>,
}

impl<'a> MovingCapsule<'a> {
    fn substeps(&self, distance: f32) -> u32 {
        (distance / (self.query.radius / 2.0)).ceil().clamp(1.0, 256.0) as u32
    }

    /// Lists what the capsule would touch at `centre`. A move asks about one position several times.
    #[inline]
    fn measure(&mut self, centre: Vec3) {
        if self.contacts.centre != Some(centre) {
            self.contacts.find(&self.query, centre);
        }
    }

    /// What it touches where it is.
    pub fn touches(&mut self) -> &[Proximity<'a>] {
        self.measure(self.centre);
        &self.contacts.all
    }

    fn deepest(&mut self) -> Option<Proximity<'a>> {
        self.deepest_at(self.centre)
    }

    fn deepest_at(&mut self, centre: Vec3) -> Option<Proximity<'a>> {
        self.measure(centre);
        let overlaps = self.contacts.all.iter().filter(|it| it.gap < -SLOP);
        overlaps.min_by(|a, b| a.gap.total_cmp(&b.gap)).copied()
    }

    fn is_ground(&self, near: &Proximity) -> bool {
        near.normal.y >= self.min_ground_normal_y
    }

    /// The height of the walkable top behind `near`, if it is a step that we are going up.
    fn step_top(&self, near: &Proximity) -> Option<f32> {
        let (ground_height, inward) =
            (self.ground_height?, -near.normal.with_y(0.0).try_normalize()?);
        if near.collider.role == Role::Character || self.velocity.dot(inward) < 0.0 {
            return None;
        }
        let highest = ground_height + self.step_height + 0.005;
        let (top, normal) = self.query.surface_below(
            (near.point + inward * 0.01).with_y(highest),
            self.step_height + CONTACT_DISTANCE,
        )?;
        (normal.y >= self.min_ground_normal_y && top >= near.point.y - 0.011).then_some(top)
    }

    /// Rests the capsule's round foot on the step's edge, if there is room.
    fn step_up(&mut self, near: &Proximity) -> bool {
        let (Some(top), before) = (self.step_top(near), self.centre) else { return false };
        let offset_squared = (self.centre - near.point).xz().length_squared();
        let lifted = top
            + (self.query.radius.powi(2) - offset_squared).max(0.0).sqrt()
            + self.query.half_axis;
        self.centre.y = lifted.max(before.y);
        let fits = lifted > before.y
            && self.deepest().is_none_or(|it| {
                it.normal.y > -0.1 && it.point.y > top + CONTACT_DISTANCE
                    || it.gap > -CONTACT_DISTANCE
            });
        self.centre = if fits { self.centre } else { before };
        fits
    }

    fn push_out(&mut self, near: &Proximity, direction: Vec3) {
        self.centre += direction * (-near.gap / direction.dot(near.normal));
        self.velocity -= direction * self.velocity.dot(direction).min(0.0);
    }

    pub fn slide(&mut self, travel: Vec3) {
        let (substeps, speed) = (self.substeps(travel.length()), self.velocity);
        for _ in 0..substeps {
            let before = self.centre;
            self.centre += travel / substeps as f32;
            let mut deepest = self.deepest();
            for _ in 0..MAX_PUSHES {
                let Some(near) = deepest else { break };
                if self.is_ground(&near) {
                    self.centre.y -= near.gap / near.normal.y;
                } else if !self.step_up(&near) {
                    let sideways = near.normal.with_y(0.0);
                    self.push_out(
                        &near,
                        if sideways.length() > 0.1 { sideways.normalize() } else { near.normal },
                    );
                }
                deepest = self.deepest();
            }
            // The capsule is wedged, as under a sloping roof. Undo the substep, so that it is not
            // squeezed through.
            if deepest.is_some_and(|it| it.gap < -CONTACT_DISTANCE / 2.0)
                && self.deepest_at(before).is_none()
            {
                (self.centre, self.velocity) = (before, Vec3::Y * speed.y);
                return;
            }
        }
    }

    /// What the capsule meets first as it is lowered from `centre`, of the things within `reach`.
    fn first_below(&mut self, centre: Vec3, reach: f32) -> Option<Proximity<'a>> {
        self.measure(centre);
        let touching =
            self.contacts.all.iter().filter(|it| it.gap <= reach).copied().fold(None, sooner);
        // Whatever is farther off is also a longer way down.
        touching.filter(|it| descent(it) <= CONTACT_DISTANCE).or_else(|| {
            let mut first = None;
            self.query.around(centre, reach, |it| first = sooner(first, it));
            first
        })
    }

    /// Lowers the capsule by at most `reach` onto a surface that supports it.
    pub fn snap_to_ground(&mut self, reach: f32) -> Option<Proximity<'a>> {
        let mut lowered = 0.0;
        for _ in 0..MAX_PUSHES {
            let first = self.first_below(self.centre - Vec3::Y * lowered, reach - lowered)?;
            lowered += descent(&first);
            if lowered > reach {
                return None;
            }
            if first.gap < 4.0 * SLOP {
                let at = self.centre - Vec3::Y * lowered;
                self.measure(at);
                let touching = self
                    .contacts
                    .all
                    .iter()
                    .filter(|it| it.gap <= CONTACT_DISTANCE / 2.0 && is_below(it));
                let supports =
                    touching.filter(|it| self.is_ground(it) || self.step_top(it).is_some());
                let support = *supports.max_by(|a, b| a.normal.y.total_cmp(&b.normal.y))?;
                self.centre = at;
                return Some(support);
            }
        }
        None
    }

    /// Moves up or down through the air, and returns what it landed on.
    pub fn fall(&mut self, dt: f32) -> Option<Proximity<'a>> {
        let (travel, start) = (self.velocity.y * dt, self.centre);
        let (substeps, mut last) = (self.substeps(travel.abs()), None);
        self.ground_height = None;
        for _ in 0..substeps {
            self.centre.y += travel / substeps as f32;
            for _ in 0..MAX_PUSHES {
                let Some(near) = self.deepest() else { break };
                let rise = self.velocity.y;
                self.push_out(&near, if self.is_ground(&near) { Vec3::Y } else { near.normal });
                // A steep slope deflects a fall, but must not launch the character upward.
                self.velocity.y = self.velocity.y.min(rise.max(0.0));
                last = Some(near);
            }
            if travel <= 0.0 && last.is_some_and(|near| self.is_ground(&near)) {
                return last;
            }
        }
        // A capsule wedged between two steep slopes counts as standing, so that it can jump out.
        last.filter(|_| travel < -SLOP && self.centre.distance(start) < SLOP)
    }
}
