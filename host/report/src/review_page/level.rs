//! The level's triangles, sorted by what they are to a player.

use std::collections::{BTreeMap, BTreeSet};

use glam::Vec3;
use playcrew_game::{Hit, Observation};
use playcrew_results::position;
use playcrew_scene::EntityId;

use super::shape::{Shape, Triangle, keep_cheapest};
use super::version::Version;

/// A triangle takes 24 bytes of the page, which may show two versions.
const MAX_TRIANGLES: usize = 80_000;
/// Rays start this far above a place, so that they are clear of its floor.
const KNEE_HEIGHT: f32 = 0.5;
/// A solid further than this above or below a place is not its roof or its floor.
const RAY_LENGTH: f32 = 30.0;
/// Solids further than this from a place are seldom in the way of a look at it.
const ENOUGH_ROOM: f32 = 10.0;

pub struct Level<'a> {
    version: &'a Version<'a>,
    /// The solids that are over some place of interest and under none. They would hide the rest.
    roofs: BTreeSet<EntityId>,
}

/// The triangles of the space that an entity fills.
pub fn triangles_of(state: &dyn Observation, id: EntityId) -> Vec<Triangle> {
    state.volumes(id).iter().flat_map(|it| it.triangles()).collect()
}

impl<'a> Level<'a> {
    pub fn new(version: &'a Version) -> Self {
        let (mut level, review) = (Self { version, roofs: BTreeSet::new() }, version.review);
        let findings = version.report.findings.iter().filter_map(|it| it.positions.first());
        let route = review.route.iter().map(|it| &it.position);
        let places = route.chain(findings).chain(review.pickups.iter().map(|it| &it.position));
        let places = Vec::from_iter(places.map(position).chain([version.rules.start]));
        let solids = |direction| {
            BTreeSet::from_iter(
                places.iter().filter_map(|it| Some(level.hit(*it, direction)?.entity)),
            )
        };
        level.roofs = &solids(Vec3::Y) - &solids(Vec3::NEG_Y);
        level
    }

    fn is_of_the_player(&self, id: EntityId) -> bool {
        let rules = self.version.rules;
        rules.player.is_some_and(|player| rules.initial().scene().is_within(id, player))
    }

    fn hit(&self, place: Vec3, direction: Vec3) -> Option<Hit> {
        let hides = |id| !self.is_of_the_player(id) && !self.roofs.contains(&id);
        let colliders = self.version.rules.initial().colliders();
        let hit = colliders.raycast(place + Vec3::Y * KNEE_HEIGHT, direction, RAY_LENGTH, hides);
        hit.filter(|it| it.distance > 0.0)
    }

    /// The height to cut the level at, if something other than a roof hides a place from above.
    fn cut_for(&self, place: Vec3) -> Option<f32> {
        self.hit(place, Vec3::Y).map(|it| it.point.y - 0.1)
    }

    /// The side to look at a place from, and the height to cut the level at if it is hidden even so.
    pub fn outlook(&self, place: Vec3) -> (f32, Option<f32>) {
        let yaw = self.open_side(place);
        let blocker = self.hit(place, Vec3::new(yaw.sin(), 1.0, yaw.cos()));
        (yaw, blocker.and(self.cut_for(place)))
    }

    /// The angle about Y, from +Z, of the side of a place that has the most room to look from.
    fn open_side(&self, place: Vec3) -> f32 {
        let room = |yaw: f32| -> f32 {
            let rays = [-0.4, 0.0, 0.4].into_iter().flat_map(|aside| {
                [0.0, 0.5, 1.2]
                    .map(|slope| Vec3::new((yaw + aside).sin(), slope, (yaw + aside).cos()))
            });
            rays.map(|it| self.hit(place, it).map_or(RAY_LENGTH, |it| it.distance).min(ENOUGH_ROOM))
                .sum()
        };
        // None is along an axis, since boxes that are seen face on look flat.
        let sides = (0..12_u8).map(|it| (10.0 + 30.0 * f32::from(it)).to_radians());
        sides.map(|it| (it, room(it))).max_by(|a, b| a.1.total_cmp(&b.1)).map_or(0.0, |it| it.0)
    }

    /// The height to cut the level at, if most of the route is hidden from above.
    pub fn first_cut(&self) -> Option<f32> {
        let route = self.version.review.route.iter().map(|it| position(&it.position));
        let places = Vec::from_iter(route.chain([self.version.rules.start]));
        let mut cuts = Vec::from_iter(places.iter().filter_map(|it| self.cut_for(*it)));
        cuts.sort_by(f32::total_cmp);
        cuts.get(cuts.len() / 2).copied().filter(|_| 2 * cuts.len() > places.len())
    }

    /// A shape for each role, and how many triangles were too small to keep.
    pub fn shapes(&self) -> (BTreeMap<&'static str, Shape>, usize) {
        let (rules, state) = (self.version.rules, self.version.rules.initial());
        let marked = [
            ("hazard", &rules.hazards),
            ("checkpoint", &state.tagged("checkpoint")),
            ("pickup", &self.version.pickups),
            ("goal", &rules.goals),
        ];
        let roots = BTreeSet::from_iter(marked.iter().flat_map(|it| it.1).copied());
        let is_plain = |id| {
            !self.is_of_the_player(id)
                && !state.scene().lineage(id).any(|it| roots.contains(&it.id))
        };
        let solids = |is_a_roof: bool| {
            state.colliders().triangles(|id| is_plain(id) && self.roofs.contains(&id) == is_a_roof)
        };
        let mut all = Vec::new();
        let mut add = |role, own: Vec<Triangle>| all.extend(own.into_iter().map(|it| (role, it)));
        add("solid", solids(false));
        add("roof", solids(true));
        for (role, ids) in marked {
            ids.iter().for_each(|id| add(role, triangles_of(state, *id)));
        }
        let left_out = all.len().saturating_sub(MAX_TRIANGLES);
        keep_cheapest(&mut all, MAX_TRIANGLES, |&(role, [a, b, c])| {
            // A pickup's triangles are small, and matter more than those of the scenery.
            -(b - a).cross(c - a).length()
                * if matches!(role, "solid" | "roof") { 1.0 } else { 100.0 }
        });
        let mut by_role = BTreeMap::<_, Vec<_>>::new();
        all.into_iter().for_each(|(role, it)| by_role.entry(role).or_default().push(it));
        let shapes = by_role.into_iter().filter_map(|(role, it)| Some((role, Shape::new(&it)?)));
        (shapes.collect(), left_out)
    }
}
