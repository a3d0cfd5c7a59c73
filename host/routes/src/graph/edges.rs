//! The places where a player can step off into nothing.

use std::collections::BTreeSet;

use glam::{Vec2, Vec3, Vec3Swizzles};
use playcrew_game::Solid;
use playcrew_nav::PatchId;
use rayon::prelude::*;

use super::{ReachablePlace, RouteGraph};

/// The metres past an edge that are tried, the best first.
const DISTANCES: [f32; 3] = [1.2, 0.8, 0.5];
/// The ground is looked for in this many directions round a point.
const DIRECTIONS: u32 = 8;
/// Only about this many of a patch's edges are compared.
const MAX_EDGES: usize = 6;

pub struct OpenEdge {
    pub point: Vec3,
    /// A hazard lies under it.
    pub is_caught: bool,
}

impl RouteGraph {
    fn is_over_nothing(&self, point: Vec3) -> bool {
        self.colliders.raycast(point, Vec3::NEG_Y, 1e4, |_| true).is_none()
    }

    /// In how many directions the player would have nothing under it, at this point. Hazards count
    /// as something unless it `is_caught` anyway.
    fn emptiness(&self, point: Vec3, is_caught: bool) -> usize {
        let radius = self.abilities.body.radius + 0.1;
        let angles =
            (0..DIRECTIONS).map(|it| std::f32::consts::TAU * it as f32 / DIRECTIONS as f32);
        let around = angles.map(|it| point + Vec2::from_angle(it).extend(0.0).xzy() * radius);
        around.filter(|it| self.is_over_nothing(*it) && (is_caught || !self.is_caught(*it))).count()
    }

    /// The hazard at rest that a fall from a point would meet, if nothing stopped it first.
    pub fn hazard_under(&self, point: Vec3) -> Option<&Solid> {
        // A mesh is hollow, so the probe has to pass through its faces.
        let is_under = |it: &&Solid| {
            it.bounds.min.y < point.y
                && it.touches(point.with_y(it.bounds.min.y - 0.1), 0.02, it.bounds.size().y + 0.2)
        };
        self.layout.hazards.iter().find(is_under)
    }

    fn is_caught(&self, point: Vec3) -> bool {
        self.hazard_under(point).is_some()
    }

    /// A point past one of a patch's edges that has no ground below it. In a small or a turned hole,
    /// it is the one where a player is surest to fall, and it misses the hazards if it can.
    fn open_edge(&self, patch: PatchId) -> Option<OpenEdge> {
        let (body, surface) = (&self.abilities.body, &self.surface);
        let waist = Vec3::Y * body.height / 2.0;
        let is_open = |(at, direction): &(Vec3, Vec3)| {
            let out = *direction * (body.radius + surface.cell_size());
            self.is_in_sight(*at + waist, *at + waist + out * 1.5)
                && self.is_over_nothing(*at + waist + out)
        };
        let edges =
            surface.patch(patch).spots.iter().flat_map(|spot| {
                surface.edges(*spot).map(|direction| (self.point(*spot), direction))
            });
        let mut all = Vec::from_iter(edges.filter(is_open));
        let middle = all.len() / 2;
        all.rotate_left(middle);
        let some = || all.iter().step_by(all.len() / MAX_EDGES + 1);
        let points =
            DISTANCES.into_iter().flat_map(|metres| some().map(move |it| it.0 + it.1 * metres));
        let (mut caught, uncaught): (Vec<_>, Vec<_>) =
            points.partition(|it| self.is_caught(*it) || !self.is_over_nothing(*it + waist));
        let is_caught = uncaught.is_empty();
        caught.retain(|_| is_caught);
        let mut best = None;
        for (emptiness, point) in
            uncaught.into_iter().chain(caught).map(|it| (self.emptiness(it + waist, is_caught), it))
        {
            best = best.filter(|it: &(usize, Vec3)| it.0 >= emptiness).or(Some((emptiness, point)));
            if emptiness == DIRECTIONS as usize {
                break;
            }
        }
        best.map(|it| OpenEdge { point: it.1, is_caught })
    }

    /// One open edge for each of these patches that has any.
    pub fn open_edges(&self, ground: &[ReachablePlace]) -> Vec<OpenEdge> {
        let all = BTreeSet::from_iter(ground.iter().map(|it| it.patch));
        all.into_par_iter().filter_map(|it| self.open_edge(it)).collect()
    }
}
