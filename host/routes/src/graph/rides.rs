//! Where moving platforms can be boarded and left.

use std::collections::BTreeMap;

use glam::{Vec3, Vec3Swizzles};
use playcrew_nav::Spot;
use playcrew_scene::{Bounds, EntityId};
use rustc_hash::FxHashMap;

use super::RouteGraph;
use crate::geometry::grown;
use crate::survey::Mover;

/// One stop is kept for each island in a cube of this side.
const STOP_SPACING: f32 = 5.0;

/// A step or a jump onto or off a moving platform.
#[derive(Clone, Copy)]
pub struct Transfer {
    /// The search node that it leads to. Patches are the first nodes, and moving platforms follow.
    pub to: u32,
    /// The end that is on fixed ground, if there is one.
    pub spot: Option<Spot>,
    /// The start and the end, at the moment when the transfer is easiest.
    pub ends: [Vec3; 2],
    pub effort: f32,
}

#[derive(Default)]
pub struct Rides {
    /// Each moving platform, with the box that it sweeps.
    pub movers: Vec<(EntityId, Bounds)>,
    /// The transfers from each search node.
    pub from: FxHashMap<u32, Vec<Transfer>>,
}

fn on_platform(platform: &Bounds, near: Vec3) -> Vec3 {
    platform.nearest(near).with_y(platform.max.y)
}

impl RouteGraph {
    /// How far a spot, or a platform's edge, lies back from where the ground really ends.
    pub(super) fn overhang(&self) -> f32 {
        self.abilities.body.radius
    }

    /// The share of the longest jump that a transfer takes, or `None` if it cannot be made.
    fn effort(&self, [from, to]: [Vec3; 2]) -> Option<f32> {
        let (limits, rise, separation) =
            (&self.abilities.limits, to.y - from.y, (to - from).xz().length() - self.overhang());
        let effort = match self.abilities.jump {
            Some(_) => separation.max(0.0) / limits.reach(rise + 0.1)?,
            None if rise.abs() <= self.abilities.body.step_height && separation <= 0.5 => 0.0,
            None => return None,
        };
        // A deep drop is refused, though it would make the jump shorter.
        (effort <= 1.0 && rise > -3.0).then_some(effort)
    }
}

impl Rides {
    pub fn new(graph: &RouteGraph, movers: &[Mover]) -> Self {
        let is_wide = |it: &&Mover| {
            it.track
                .iter()
                .flatten()
                .any(|platform| platform.size().xz().min_element() >= graph.abilities.body.radius)
        };
        let (movers, first_node) =
            (Vec::from_iter(movers.iter().filter(is_wide)), graph.surface.patches().len() as u32);
        let swept = |it: &Mover| {
            it.track.iter().flatten().copied().reduce(Bounds::union).map(|all| (it.id, all))
        };
        let mut rides = Self {
            movers: movers.iter().filter_map(|it| swept(it)).collect(),
            from: FxHashMap::default(),
        };
        let range = graph.jump_range(-1.0).unwrap_or(0.0) + graph.overhang();
        for (at, mover) in movers.iter().enumerate() {
            rides.add_stops(graph, mover, first_node + at as u32, range);
            for (other, next) in movers.iter().enumerate().filter(|it| it.0 != at) {
                if rides.movers[at].1.gap(&rides.movers[other].1).length() > range + 3.0 {
                    continue;
                }
                let pairs = mover.track.iter().zip(&next.track).filter_map(|(a, b)| a.zip(*b));
                let ends = pairs.map(|(a, b)| {
                    [on_platform(&a, on_platform(&b, a.centre())), on_platform(&b, a.centre())]
                });
                let best = ends
                    .filter_map(|ends| Some((graph.effort(ends)?, ends)))
                    .filter(|it| graph.is_path_clear(it.1[0], it.1[1]))
                    .min_by(|a, b| a.0.total_cmp(&b.0));
                let transfer = best.map(|(effort, ends)| Transfer {
                    to: first_node + other as u32,
                    spot: None,
                    ends,
                    effort,
                });
                rides.from.entry(first_node + at as u32).or_default().extend(transfer);
            }
        }
        rides
    }

    /// Adds the transfers between a moving platform and fixed ground.
    fn add_stops(&mut self, graph: &RouteGraph, mover: &Mover, node: u32, range: f32) {
        let (surface, body) = (&graph.surface, &graph.abilities.body);
        // Drop repeated positions on a 5 cm grid. A coarser one would lose the ends of the track.
        let distinct = BTreeMap::from_iter(
            mover
                .track
                .iter()
                .flatten()
                .map(|it| ((it.centre() * 20.0).as_ivec3().to_array(), *it)),
        );
        let platforms = Vec::from_iter(distinct.into_values());
        let Some(all) =
            platforms.iter().copied().reduce(Bounds::union).map(|it| grown(it, Vec3::splat(range)))
        else {
            return;
        };
        let is_in_movers_path = |feet: Vec3| {
            let standing = Bounds {
                min: feet + Vec3::Y * body.step_height,
                max: feet + Vec3::Y * body.height,
            };
            platforms.iter().any(|platform| {
                platform.gap(&standing).y == 0.0
                    && platform.gap(&standing).xz().length() < body.radius + 0.1
            })
        };
        let mut best = BTreeMap::<_, (f32, u32, Transfer)>::new();
        for id in
            surface.patches_under(all.min, all.max).filter(|it| !surface.patch(*it).is_dangerous)
        {
            let patch = surface.patch(id);
            let own = Bounds { min: patch.min, max: patch.max };
            let near = Vec::from_iter(platforms.iter().filter(|it| {
                it.gap(&own).xz().length() <= range
                    && (it.max.y - own.centre().y).abs() < 3.0 + graph.abilities.limits.height()
            }));
            let spots = Vec::from_iter(
                patch
                    .spots
                    .iter()
                    .copied()
                    .filter(|it| !near.is_empty() && !is_in_movers_path(graph.point(*it))),
            );
            for platform in near {
                let separation = |spot: &Spot| {
                    (on_platform(platform, graph.point(*spot)) - graph.point(*spot)).xz().length()
                        + 0.05 * graph.point(*spot).distance(platform.centre())
                };
                let Some(spot) =
                    spots.iter().copied().min_by(|a, b| separation(a).total_cmp(&separation(b)))
                else {
                    continue;
                };
                let (ground, aboard) =
                    (graph.point(spot), graph.align(on_platform(platform, graph.point(spot))));
                for (from, to, ends) in [(id, node, [ground, aboard]), (node, id, [aboard, ground])]
                {
                    let Some(effort) = graph.effort(ends) else { continue };
                    let (key, score) = (
                        (
                            from == node,
                            patch.island,
                            (ground / STOP_SPACING).floor().as_ivec3().to_array(),
                        ),
                        effort + 0.1 * (ground.y - aboard.y).abs() + 0.01 * separation(&spot),
                    );
                    let inside = graph.align(
                        grown(
                            *platform,
                            -(platform.size() / 2.0).min(Vec3::splat(0.3)).with_y(0.0),
                        )
                        .nearest(ground)
                        .with_y(aboard.y),
                    );
                    if best.get(&key).is_none_or(|it| score < it.0)
                        && graph.is_path_clear(ground, inside)
                    {
                        best.insert(
                            key,
                            (score, from, Transfer { to, spot: Some(spot), ends, effort }),
                        );
                    }
                }
            }
        }
        for (_, from, transfer) in best.into_values() {
            self.from.entry(from).or_default().push(transfer);
        }
    }
}
