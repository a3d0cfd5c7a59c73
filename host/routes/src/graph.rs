//! Where the player can go in a level as it lies: walks, proven jumps, and rides.
//!
//! All that is worked out late depends only on the layout, so runs share it in any order.

mod links;
mod planning;
mod rides;

use std::collections::BTreeSet;
use std::sync::OnceLock;

use glam::{Vec3, Vec3Swizzles};
use playcrew_game::{Colliders, Observation};
use playcrew_nav::{Ground, PatchId, Spot, Surface, Walker};
use playcrew_scene::Entity;
use rayon::prelude::*;

use crate::abilities::Abilities;
use crate::layout::Layout;
use crate::survey::Survey;
use links::Link;
pub use planning::{Gait, Plan, PlanTargets, Prospect, ReachablePlace};
use rides::Rides;

/// Kept between the player and a hazard.
const MARGIN: f32 = 0.08;

pub struct RouteGraph {
    pub abilities: Abilities,
    pub layout: Layout,
    pub surface: Surface,
    /// The layout's solids alone.
    pub colliders: Colliders,
    /// Of a side-on game: a point of the player's line, and the way along it.
    lane: Option<(Vec3, Vec3)>,
    links: Vec<OnceLock<Vec<Link>>>,
    rides: Rides,
}

impl RouteGraph {
    pub(crate) fn new(survey: &Survey, state: &dyn Observation, layout: Layout) -> Self {
        let (abilities, mut scene) = (survey.abilities.as_of(state), state.scene().clone());
        let mut ids = Vec::from_iter(layout.solids.iter().map(|it| it.entity));
        if !abilities.has_weight {
            // Nothing holds it up, so it can go anywhere at its own height.
            let (mut floor, around) = (Entity::named("Floor"), survey.bounds);
            floor.components.transform.position = around.centre().with_y(survey.start.y - 0.5);
            floor.components.transform.scale = (around.size() + 8.0).with_y(1.0);
            floor.components.collider = Some(Box::default());
            ids.extend(scene.add(floor));
        }
        let colliders = Colliders::of(&scene, state.models(), ids);
        let lane = abilities.lane().map(|way| {
            (survey.start, glam::Vec2::from_angle(survey.bearing).rotate(way).extend(0.0).xzy())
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
        let ground = Ground {
            triangles: &colliders.triangles(|_| true),
            landmarks: &survey.landmarks,
            is_dangerous: &|feet| {
                layout.is_deadly(feet, body.radius + MARGIN + 0.1, body.height + MARGIN)
            },
            is_allowed: &|feet| {
                lane.is_none_or(|(start, way)| {
                    (feet - start).xz().perp_dot(way.xz()).abs() <= 0.45 * body.radius.max(0.3)
                })
            },
        };
        let surface = Surface::new(&ground, &walker);
        let links = surface.patches().iter().map(|_| OnceLock::new()).collect();
        let mut graph =
            Self { abilities, layout, surface, colliders, lane, links, rides: Rides::default() };
        graph.rides = Rides::new(&graph, &survey.movers);
        graph
    }

    /// On the player's line, if it has one.
    fn align(&self, point: Vec3) -> Vec3 {
        self.lane.map_or(point, |(start, way)| {
            (start + (point - start).project_onto(way)).with_y(point.y)
        })
    }

    pub fn point(&self, spot: Spot) -> Vec3 {
        self.align(self.surface.position(spot))
    }

    /// The last safe spot of a straight walk. On a lane, that goes by the line and not by the cells.
    fn stride(&self, from: Spot, offset: Vec3) -> Spot {
        let (surface, (way, length)) = (&self.surface, offset.normalize_and_length());
        if self.lane.is_none() {
            return surface.walk_straight(from, offset);
        }
        let (island, cell, start) =
            (surface.patch(surface.patch_of(from)).island, surface.cell_size(), self.point(from));
        let step = |&(at, along): &(Spot, f32)| {
            let point = (start + way * (along + cell)).with_y(self.point(at).y);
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

    /// Tries all the jumps that can be reached from a point, on every core. Searches would do it on one.
    pub(crate) fn prove_from(&self, feet: Vec3) {
        let island = |spot: Spot| self.surface.patch(self.surface.patch_of(spot)).island;
        let (mut reached, mut wave) =
            (BTreeSet::new(), BTreeSet::from_iter(self.spot_at(feet).map(island)));
        while !wave.is_empty() {
            let patches = Vec::from_iter(
                (0..)
                    .zip(self.surface.patches())
                    .filter(|(_, it)| wave.contains(&it.island))
                    .map(|it| it.0),
            );
            reached.extend(wave);
            let links = patches.into_par_iter().flat_map_iter(|id| self.links(id));
            wave = links
                .filter(|it| it.is_proven)
                .map(|it| island(it.to))
                .filter(|it| !reached.contains(it))
                .collect();
        }
    }

    fn links(&self, from: PatchId) -> &[Link] {
        self.links[from as usize].get_or_init(|| self.find_links(from))
    }

    /// Where the player stands, or is within a step of.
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

    fn is_in_sight(&self, from: Vec3, to: Vec3) -> bool {
        self.colliders.raycast(from, to - from, from.distance(to) - 0.05, |_| true).is_none()
    }

    /// Whether nothing is in the way of going up, across and down.
    fn is_open(&self, from: Vec3, to: Vec3) -> bool {
        let waist = self.abilities.body.height / 2.0;
        let top = from.y.max(to.y) + waist;
        [from + Vec3::Y * waist, from.with_y(top), to.with_y(top), to + Vec3::Y * waist]
            .windows(2)
            .all(|it| self.is_in_sight(it[0], it[1]))
    }

    /// The edges with nothing below them, one for each patch: where, and which way.
    pub fn brinks(&self, places: &[ReachablePlace]) -> Vec<(Vec3, Vec3)> {
        let (body, surface) = (&self.abilities.body, &self.surface);
        let is_void = |(at, way): &(Vec3, Vec3)| {
            let (waist, out) =
                (*at + Vec3::Y * body.height / 2.0, *way * (body.radius + surface.cell_size()));
            self.is_in_sight(waist, waist + out * 1.5)
                && self.colliders.raycast(waist + out, Vec3::NEG_Y, 1e4, |_| true).is_none()
        };
        let of_patch = |place: &ReachablePlace| {
            let edges = surface
                .patch(place.patch)
                .spots
                .iter()
                .flat_map(|spot| surface.edges(*spot).map(|way| (self.point(*spot), way)));
            let all = Vec::from_iter(edges.filter(is_void));
            all.get(all.len() / 2).copied()
        };
        places.iter().filter_map(of_patch).collect()
    }
}
