//! The next point to walk to: along a route if the level has one, else the goal itself.

use playcrew_guest::Vec3;
use playcrew_guest::policy::senses;

use crate::terrain::{Body, flat};

#[derive(Default)]
pub struct Way {
    /// The goal to which no walk was found, and from where.
    no_route: Option<(Vec3, Vec3)>,
}

impl Way {
    /// Returns that point and the distance left. A corner within half a `stride` counts as passed.
    pub fn follow(&mut self, body: &Body, goal: Vec3, stride: f32) -> (Vec3, f32) {
        let straight = (goal, body.feet.distance(goal));
        if self
            .no_route
            .is_some_and(|(to, from)| to.distance(goal) < 1.0 && from.distance(body.feet) < 1.5)
        {
            return straight;
        }
        let Some(corners) = senses::route(body.feet, goal) else {
            self.no_route = Some((goal, body.feet));
            return straight;
        };
        let points = || [body.feet].into_iter().chain(corners.iter().copied()).chain([goal]);
        let length = points().zip(points().skip(1)).map(|(from, to)| from.distance(to)).sum();
        (
            points().find(|point| flat(*point - body.feet).length() > stride / 2.0).unwrap_or(goal),
            length,
        )
    }
}
