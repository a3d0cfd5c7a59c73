//! Decides when to pass moving hazards, when to wait, and when to step aside.

use crate::policy::links::Leg;
use crate::policy::routes::{self, Gait, PATH_STEP};
use crate::policy::{senses, steering};
use crate::{Entity, Vec2, Vec3};

use super::limits::Limits;
use super::{flat, to_3d};

const PATH_POINTS: usize = 50;
/// The durations to try for moving on before standing still, longest first.
const ADVANCE_SECONDS: [f32; 9] = [f32::MAX, 1.6, 1.2, 1.0, 0.8, 0.6, 0.4, 0.25, 0.1];
const ESCAPE_DISTANCE: f32 = 1.5;

#[derive(Clone, Copy, PartialEq)]
pub enum Dodge {
    /// Keep following the route for this many seconds.
    Go(f32),
    Wait,
    Escape(Vec2),
}

pub struct DodgeContext<'a> {
    pub feet: Vec3,
    pub limits: &'a Limits,
    pub legs: &'a [Leg],
    pub misjudgement: f32,
    pub ground: Option<Entity>,
}

/// The player's position at each step of a jump, including the landing.
pub fn arc(limits: &Limits, from: Vec3, to: Vec3) -> impl Iterator<Item = Vec3> {
    let (rise, length) = (to.y - from.y, flat(to - from).length());
    let seconds =
        steering::airtime(rise, 0).unwrap_or(0.0).max(length / limits.speed).max(PATH_STEP);
    let (steps, pace) =
        ((seconds / PATH_STEP).ceil() as u32, seconds / (0.7 * seconds).max(length / limits.speed));
    let bulge = (limits.gravity * seconds * seconds / 2.0).min(4.0 * limits.height);
    (1..=steps).map(move |step| {
        let share = step as f32 / steps as f32;
        from.lerp(to, (share * pace).min(1.0))
            .with_y(from.y + rise * share + bulge * share * (1.0 - share))
    })
}

impl DodgeContext<'_> {
    /// The positions along the route for `seconds`, or until the end of a jump that is under way by
    /// then.
    fn path(&self, seconds: f32) -> Vec<Vec3> {
        let (mut path, mut spare, stride) = (vec![self.feet], 0.0, self.limits.speed * PATH_STEP);
        let goes_on = |path: &Vec<Vec3>| {
            path.len() < PATH_POINTS && (path.len() as f32 - 0.5) * PATH_STEP < seconds
        };
        let mut at = self.feet;
        for leg in self.legs.iter().map(|it| it.plain).take_while(|it| it.gait != Gait::Transfer) {
            let end = if leg.gait == Gait::Walk { leg.end } else { leg.start };
            while flat(end - at).length() + spare >= stride {
                if !goes_on(&path) {
                    return path;
                }
                at = at.lerp(
                    end,
                    (stride - std::mem::take(&mut spare)) / flat(end - at).length().max(1e-6),
                );
                path.push(at);
            }
            (spare, at) = (spare + flat(end - at).length(), leg.end);
            if leg.gait != Gait::Walk {
                path.extend(arc(self.limits, leg.start, leg.end));
            }
        }
        path
    }

    /// How many steps of a path are safe, if the player then stands still at its end.
    fn safe_steps(&self, mut path: Vec<Vec3>) -> usize {
        let shift = (self.misjudgement / PATH_STEP).round() as isize;
        path.drain(..((-shift).max(0) as usize).min(path.len() - 1));
        path.splice(..0, std::iter::repeat_n(self.feet, shift.max(0) as usize));
        path.resize(PATH_POINTS, path[path.len() - 1]);
        routes::danger(&path, self.ground.as_slice()).unwrap_or(PATH_POINTS)
    }

    pub fn choose(&self) -> Dodge {
        let advances =
            ADVANCE_SECONDS.into_iter().map(|seconds| (Dodge::Go(seconds), self.path(seconds)));
        let ways =
            (0..8).map(|eighth| Vec2::from_angle(eighth as f32 * std::f32::consts::FRAC_PI_4));
        let is_open = |way: &Vec2| {
            let (waist, offset) = (self.feet + Vec3::Y * 0.5, to_3d(*way * ESCAPE_DISTANCE));
            let has_ground =
                |share: f32| senses::raycast(waist + offset * share, Vec3::NEG_Y, 1.0).is_some();
            senses::raycast(waist, offset, ESCAPE_DISTANCE + 0.4).is_none()
                && has_ground(0.5)
                && has_ground(1.2)
        };
        let escapes = ways.filter(is_open).map(|way| {
            let at = |step: usize| {
                self.feet
                    + to_3d(way)
                        * (step as f32 * PATH_STEP * self.limits.speed).min(ESCAPE_DISTANCE)
            };
            (Dodge::Escape(way), (0..PATH_POINTS).map(at).collect())
        });
        let mut best = (Dodge::Go(f32::MAX), 0);
        for (dodge_choice, path) in advances.chain([(Dodge::Wait, vec![self.feet])]).chain(escapes)
        {
            match self.safe_steps(path) {
                PATH_POINTS => return dodge_choice,
                steps if steps > best.1 => best = (dodge_choice, steps),
                _ => {}
            }
        }
        best.0
    }
}
