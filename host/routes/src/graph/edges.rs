//! The places where a player can step off into nothing.

use glam::{Vec2, Vec3, Vec3Swizzles};

use super::{ReachablePlace, RouteGraph};

/// The metres past an edge that are tried, the best first.
const DISTANCES: [f32; 3] = [1.2, 0.8, 0.5];
/// The ground is looked for in this many directions round a point.
const DIRECTIONS: u32 = 8;
/// Only about this many of a patch's edges are compared.
const MAX_EDGES: usize = 6;

impl RouteGraph {
    fn is_over_nothing(&self, point: Vec3) -> bool {
        self.colliders.raycast(point, Vec3::NEG_Y, 1e4, |_| true).is_none()
    }

    /// In how many directions the player would have nothing to stand on, at this point.
    fn emptiness(&self, point: Vec3) -> usize {
        let radius = self.abilities.body.radius + 0.1;
        let angles =
            (0..DIRECTIONS).map(|it| std::f32::consts::TAU * it as f32 / DIRECTIONS as f32);
        angles
            .filter(|it| {
                self.is_over_nothing(point + Vec2::from_angle(*it).extend(0.0).xzy() * radius)
            })
            .count()
    }

    /// For each place's patch, a point past an edge that has nothing below it. In a small or a
    /// turned hole, it is the one where a player is surest to fall.
    pub fn open_edges(&self, places: &[ReachablePlace]) -> Vec<Vec3> {
        let (body, surface) = (&self.abilities.body, &self.surface);
        let waist = Vec3::Y * body.height / 2.0;
        let is_open = |(at, direction): &(Vec3, Vec3)| {
            let out = *direction * (body.radius + surface.cell_size());
            self.is_in_sight(*at + waist, *at + waist + out * 1.5)
                && self.is_over_nothing(*at + waist + out)
        };
        let past_an_edge = |place: &ReachablePlace| {
            let edges = surface.patch(place.patch).spots.iter().flat_map(|spot| {
                surface.edges(*spot).map(|direction| (self.point(*spot), direction))
            });
            let mut all = Vec::from_iter(edges.filter(is_open));
            let middle = all.len() / 2;
            all.rotate_left(middle);
            let some = || all.iter().step_by(all.len() / MAX_EDGES + 1);
            let points =
                DISTANCES.into_iter().flat_map(|metres| some().map(move |it| it.0 + it.1 * metres));
            let mut best = None;
            for (emptiness, point) in points.map(|it| (self.emptiness(it + waist), it)) {
                if emptiness == DIRECTIONS as usize {
                    return Some(point);
                }
                best = best
                    .filter(|it: &(usize, Vec3)| it.0 >= emptiness)
                    .or(Some((emptiness, point)));
            }
            best.map(|it| it.1)
        };
        places.iter().filter_map(past_an_edge).collect()
    }
}
