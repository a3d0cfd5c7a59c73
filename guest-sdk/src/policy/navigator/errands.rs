//! Works through the links that the host says must come before the goal, and goes back to one
//! when its effect has worn off.

use crate::Bounds;
use crate::policy::follower::RouteFollower;
use crate::policy::links::{self, Route};
use crate::policy::routes::Prospect;
use crate::policy::senses;

/// The seconds to allow for a change, beyond what it took when the errand was found.
const SETTLING_MARGIN: f32 = 0.7;
/// How often it goes back at one place, before it tries something else.
const MAX_RETRIES: usize = 12;

pub struct Errands {
    links: Vec<u32>,
    next: usize,
    /// The level is still changing from the last errand until this time.
    settled_at: f32,
    /// The furthest errand that has been due, and how often it has gone back from there.
    furthest: (usize, usize),
}

impl Errands {
    pub fn new(links: Vec<u32>) -> Self {
        Self { links, next: 0, settled_at: 0.0, furthest: (0, 0) }
    }

    pub fn is_settling(&self, time: f32) -> bool {
        time < self.settled_at
    }

    pub fn expect_a_change(&mut self, time: f32) {
        self.settled_at = self.settled_at.max(time + SETTLING_MARGIN);
    }

    pub fn finish(&mut self, index: usize, time: f32) {
        let settling = links::get(self.links[index]).map_or(0.0, |it| it.settling);
        (self.next, self.settled_at) = (index + 1, time + settling + SETTLING_MARGIN);
        self.furthest = self.furthest.max((self.next, 0));
    }

    fn is_used_up(&self, index: usize) -> bool {
        let thing = links::get(self.links[index]).and_then(|it| it.touches);
        thing.is_some_and(|id| senses::position(id).is_none())
    }

    fn route(
        &self,
        index: usize,
        follower: &RouteFollower,
        avoided: &[Bounds],
    ) -> Option<(usize, Route)> {
        Some((index, follower.find_through(self.links[index], avoided)?))
    }

    /// The errand that is due, and the route to it, which may fall short.
    pub fn due(
        &mut self,
        follower: &RouteFollower,
        avoided: &[Bounds],
        time: f32,
    ) -> Option<(usize, Route)> {
        // A thing that the last errand brings out is not there yet, and looks the same as one that is gone.
        while self.next < self.links.len()
            && self.is_used_up(self.next)
            && (self.next < self.furthest.0 || !self.is_settling(time))
        {
            self.next += 1;
        }
        (self.next < self.links.len()).then(|| self.route(self.next, follower, avoided))?
    }

    /// Another errand to do, now that the way on is shut: a later one, or else an earlier one again.
    pub fn fallback(
        &mut self,
        follower: &RouteFollower,
        avoided: &[Bounds],
    ) -> Option<(usize, Route)> {
        let sure = |index: usize| {
            let found = (!self.is_used_up(index)).then(|| self.route(index, follower, avoided))?;
            found.filter(|it| it.1.prospect == Prospect::Sure)
        };
        let retries = self.furthest.1;
        // Each second retry goes one errand further back.
        let earlier = || (0..self.next).rev().filter_map(sure).take(1 + retries / 2 % 3).last();
        let later = || (self.next + 1..self.links.len()).find_map(sure);
        let found = (retries < MAX_RETRIES).then(|| earlier().or_else(later))??;
        (self.next, self.furthest.1) = (found.0, retries + 1);
        Some(found)
    }
}
