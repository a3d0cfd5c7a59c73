//! The next point to walk to: along a route if the level has one, else the goal itself.

use playcrew_guest::Vec3;
use playcrew_guest::policy::{run, senses};

use crate::terrain::{Body, flat};

/// Finding a route is the dearest thing that a bot does, so it keeps one until it is this far off it.
const STRAY: f32 = 1.0;

#[derive(Default)]
pub struct Way {
    /// Where the route was asked for, its corners, and the goal. Without corners there is no walk.
    points: Vec<Vec3>,
}

impl Way {
    /// Returns that point and the distance left. A corner within half a `stride` counts as passed.
    pub fn follow(&mut self, body: &Body, goal: Vec3, stride: f32) -> (Vec3, f32) {
        let leg = self.leg_beside(body.feet, goal).unwrap_or_else(|| {
            self.points =
                [vec![body.feet], senses::route(body.feet, goal).unwrap_or_default(), vec![goal]]
                    .concat();
            0
        });
        let ahead = || {
            [body.feet]
                .into_iter()
                .chain(self.points[leg + 1..self.points.len() - 1].iter().copied())
                .chain([goal])
        };
        let length = ahead().zip(ahead().skip(1)).map(|(from, to)| from.distance(to)).sum();
        (
            ahead().find(|point| flat(*point - body.feet).length() > stride / 2.0).unwrap_or(goal),
            length,
        )
    }

    /// The stretch of the kept route that the player is on, if that route still serves.
    fn leg_beside(&self, feet: Vec3, goal: Vec3) -> Option<usize> {
        self.points.last().filter(|old| old.distance(goal) < STRAY && !run::stuck())?;
        if let [asked_at, _] = self.points[..] {
            return (asked_at.distance(feet) < STRAY).then_some(0);
        }
        let distance = |leg: &[Vec3]| {
            let along = leg[1] - leg[0];
            let share = (feet - leg[0]).dot(along) / along.length_squared().max(1e-6);
            feet.distance(leg[0] + along * share.clamp(0.0, 1.0))
        };
        // At a corner two legs are equally near, and the later one is meant.
        let (leg, distance) = self
            .points
            .windows(2)
            .map(distance)
            .enumerate()
            .rev()
            .min_by(|a, b| a.1.total_cmp(&b.1))?;
        (distance < STRAY).then_some(leg)
    }
}
