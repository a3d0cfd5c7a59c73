//! Where the player can go in one layout of a level: walks, proven jumps and platform rides.
//!
//! Whatever is computed lazily depends only on the layout, so runs can share a graph in any order.

mod changes;
mod connections;
mod edges;
mod inheriting;
mod jumps;
mod open_country;
mod overlay;
mod planning;
mod reach;
mod rides;
mod walks;

use std::collections::BTreeSet;
use std::sync::{Arc, OnceLock};

use glam::{Vec3, Vec3Swizzles};
use playcrew_game::{Colliders, Observation};
use playcrew_nav::{Ground, PatchId, Spot, Surface, Walker};
use playcrew_scene::Entity;
use rayon::prelude::*;

use crate::abilities::Abilities;
use crate::layout::Layout;
use crate::surroundings::Surroundings;
use crate::survey::Survey;
pub use changes::Changes;
pub use connections::Connection;
pub use edges::OpenEdge;
use inheriting::Base;
use jumps::Leap;
pub use overlay::Overlay;
pub use planning::{Gait, Leg, Origin, Plan, PlanTargets, Prospect};
pub use reach::{Reach, ReachablePlace};
use rides::Rides;
use walks::KeptWalks;

/// The metres kept between the player and a hazard.
const HAZARD_MARGIN: f32 = 0.08;

pub struct RouteGraph {
    abilities: Abilities,
    pub layout: Layout,
    pub surface: Surface,
    /// The colliders of the layout's solids, and a floor if the player has no gravity.
    colliders: Colliders,
    /// In a side-scroller, a point on the line that the player moves along, and its direction.
    lane: Option<(Vec3, Vec3)>,
    /// The leaps from each patch, found on first use.
    leaps: Vec<OnceLock<Vec<Leap>>>,
    rides: Rides,
    walks: KeptWalks,
    base: Option<Base>,
    /// The islands that are too large to be searched whole.
    vast_islands: Vec<u32>,
    /// Only the first graph of a vast level has them.
    pub surroundings: Option<Surroundings>,
}

impl RouteGraph {
    /// It takes over what it can of the leaps of `base`, a graph of another layout.
    pub(crate) fn new(survey: &Survey, state: &dyn Observation, base: Option<Arc<Self>>) -> Self {
        let layout = Layout::of(survey, state);
        let base =
            base.map(|graph| Base { changes: Changes::between(&graph.layout, &layout), graph });
        let (abilities, mut scene) = (survey.abilities.as_of(state), state.scene().clone());
        let mut ids = Vec::from_iter(layout.solids.iter().map(|it| it.entity));
        if !abilities.has_gravity {
            // A player with no gravity can go anywhere at its own height, so put a floor there.
            let (mut floor, around) = (Entity::named("Floor"), survey.bounds);
            floor.components.transform.position = around.centre().with_y(survey.start.y - 0.5);
            floor.components.transform.scale = (around.size() + 8.0).with_y(1.0);
            floor.components.collider = Some(Box::default());
            ids.extend(scene.add(floor));
        }
        let colliders = Colliders::of(&scene, state.models(), ids, state.colliders());
        let lane = abilities.lane().map(|direction| {
            (
                survey.start,
                glam::Vec2::from_angle(survey.bearing).rotate(direction).extend(0.0).xzy(),
            )
        });
        let body = &abilities.body;
        let walker = Walker {
            radius: body.radius,
            height: body.height,
            step_height: body.step_height,
            max_slope: body.max_slope,
            keeps_from_edges: false,
            cell: None,
        };
        let triangles = colliders.triangles(|_| true);
        let ground = Ground {
            triangles: &triangles,
            landmarks: &survey.landmarks,
            is_dangerous: &|feet| {
                layout.is_deadly(
                    feet,
                    body.radius + HAZARD_MARGIN + 0.1,
                    body.height + HAZARD_MARGIN,
                )
            },
            is_allowed: &|feet| {
                lane.is_none_or(|(start, direction)| {
                    (feet - start).xz().perp_dot(direction.xz()).abs()
                        <= 0.45 * body.radius.max(0.3)
                })
            },
        };
        let surface = Surface::new(&ground, &walker);
        let leaps = surface.patches().iter().map(|_| OnceLock::new()).collect();
        let vast_islands = open_country::vast_islands(&surface);
        let surroundings = (base.is_none() && !vast_islands.is_empty())
            .then(|| Surroundings::new(survey, (state, &layout), &triangles));
        let mut graph = Self {
            vast_islands,
            surroundings: surroundings.flatten(),
            abilities,
            layout,
            surface,
            colliders,
            lane,
            leaps,
            rides: Rides::default(),
            walks: KeptWalks::default(),
            base,
        };
        graph.rides = Rides::new(&graph, &survey.movers);
        graph
    }

    /// Projects a point onto the lane, if there is one.
    pub fn align(&self, point: Vec3) -> Vec3 {
        self.lane.map_or(point, |(start, direction)| {
            (start + (point - start).project_onto(direction)).with_y(point.y)
        })
    }

    pub fn point(&self, spot: Spot) -> Vec3 {
        self.align(self.surface.position(spot))
    }

    /// The last safe spot of a straight walk. On a lane, the walk follows the line and not the
    /// cells.
    pub fn walk_straight(&self, from: Spot, offset: Vec3) -> Spot {
        let (surface, (direction, length)) = (&self.surface, offset.normalize_and_length());
        if self.lane.is_none() {
            return surface.walk_straight(from, offset);
        }
        let (island, cell, start) =
            (surface.patch(surface.patch_of(from)).island, surface.cell_size(), self.point(from));
        let step = |&(at, along): &(Spot, f32)| {
            let point = (start + direction * (along + cell)).with_y(self.point(at).y);
            let next = surface.nearest(
                point,
                cell,
                [self.abilities.body.step_height + cell; 2],
                |it| surface.patch(surface.patch_of(it)).island == island,
            )?;
            (along < length && self.point(next).xz().distance(point.xz()) < cell)
                .then_some((next, along + cell))
        };
        std::iter::successors(Some((from, 0.0)), step).last().map_or(from, |it| it.0)
    }

    /// Tries, on every core, all the jumps that can be reached from a point. A search would try
    /// them one at a time.
    pub fn prove_from(&self, feet: Vec3) {
        let island = |spot: Spot| self.surface.patch(self.surface.patch_of(spot)).island;
        let (mut reached, mut frontier) =
            (BTreeSet::new(), BTreeSet::from_iter(self.spot_at(feet).map(island)));
        while !frontier.is_empty() {
            let patches = Vec::from_iter(
                (0..)
                    .zip(self.surface.patches())
                    .filter(|(_, it)| frontier.contains(&it.island))
                    .map(|it| it.0),
            );
            reached.extend(frontier);
            let leaps = patches.into_par_iter().flat_map_iter(|id| self.leaps(id));
            frontier = leaps
                .filter(|it| it.is_proven)
                .map(|it| island(it.to))
                .filter(|it| !reached.contains(it))
                .collect();
        }
    }

    fn leaps(&self, from: PatchId) -> &[Leap] {
        self.leaps[from as usize].get_or_init(|| self.find_leaps(from))
    }

    /// The spot where the player stands, or one within a step of it.
    pub fn spot_at(&self, feet: Vec3) -> Option<Spot> {
        let (body, surface) = (&self.abilities.body, &self.surface);
        let heights = [body.step_height.max(0.3) + 0.1; 2];
        let is_near = |spot: Spot| {
            !surface.patch(surface.patch_of(spot)).is_dangerous
                && self.is_in_sight(
                    feet + Vec3::Y * heights[0],
                    self.point(spot) + Vec3::Y * heights[0],
                )
        };
        [surface.cell_size(), body.radius + 2.0 * surface.cell_size()]
            .into_iter()
            .find_map(|aside| surface.nearest(feet, aside, heights, is_near))
            .or_else(|| surface.nearest(feet, surface.cell_size(), heights, |_| true))
    }

    pub fn is_in_sight(&self, from: Vec3, to: Vec3) -> bool {
        self.colliders.raycast(from, to - from, from.distance(to) - 0.05, |_| true).is_none()
    }

    /// Whether nothing is in the way of going up, across and down.
    pub fn is_path_clear(&self, from: Vec3, to: Vec3) -> bool {
        let waist = self.abilities.body.height / 2.0;
        let top = from.y.max(to.y) + waist;
        [from + Vec3::Y * waist, from.with_y(top), to.with_y(top), to + Vec3::Y * waist]
            .windows(2)
            .all(|it| self.is_in_sight(it[0], it[1]))
    }
}
