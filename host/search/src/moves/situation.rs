//! One state of the level as experiments see it: its ground, and how much of that the player can
//! get to.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::sync::Arc;

use glam::{IVec3, Vec3, Vec3Swizzles};
use playcrew_game::Observation;
use playcrew_nav::{PatchId, Spot};
use playcrew_routes::{Reach, RouteGraph};
use playcrew_scene::components::Motion;
use playcrew_scene::{Bounds, EntityId};

use super::Context;
use super::facts::Settled;

/// Launches for one target are at least this many metres apart.
const LAUNCH_SPACING: f32 = 2.5;
/// How many of the nearest places are looked at for a clear way to a target.
const MAX_LAUNCHES_CHECKED: usize = 24;

#[derive(Clone, Copy, PartialEq)]
pub enum Nature {
    /// A trigger or a scripted thing that stays where it is.
    Fixed,
    Moving,
    /// A dynamic body.
    Loose,
}

/// Something that may act on the player, or be acted on.
#[derive(Clone, Copy)]
pub struct Thing {
    pub id: EntityId,
    pub bounds: Bounds,
    pub nature: Nature,
    pub is_solid: bool,
}

/// A place to set off from.
#[derive(Clone, Copy)]
pub struct Launch {
    pub spot: Spot,
    pub is_in_sight: bool,
}

#[derive(Clone)]
pub struct Situation<'a> {
    pub settled: Arc<Settled<'a>>,
    pub graph: Arc<RouteGraph>,
    pub reach: Reach,
    /// The patches that walks fail on.
    pub obstructed: Vec<PatchId>,
    pub things: Vec<Thing>,
}

pub fn cell(point: Vec3) -> IVec3 {
    (point / Vec3::new(playcrew_nav::TILE, 1.0, playcrew_nav::TILE)).floor().as_ivec3()
}

/// How hard it is likely to be to get from one point to another, in metres.
pub fn remoteness(from: Vec3, to: Vec3) -> f32 {
    let (across, rise) = ((to - from).xz().length(), to.y - from.y);
    across + if rise > 0.0 { 0.6 * rise } else { 0.1 * -rise }
}

impl<'a> Situation<'a> {
    pub fn new(context: &Context<'a>, settled: Arc<Settled<'a>>, graph: Arc<RouteGraph>) -> Self {
        let (state, survey) = (settled.snapshot.game.observe(), &context.analysis.survey);
        let thing = |id: EntityId, nature| {
            let is_solid =
                |id| state.colliders().obstacle(id, context.abilities.body.layer).is_some();
            let is_solid =
                nature == Nature::Loose || state.scene().subtree(id).any(|it| is_solid(it.id));
            Thing { id, bounds: state.bounds(id), nature, is_solid }
        };
        let bodies = state.scene().active().filter(|it| {
            it.id != context.abilities.player
                && it.components.body.as_ref().is_some_and(|it| it.motion == Motion::Dynamic)
        });
        let mut things = Vec::from_iter(bodies.map(|it| thing(it.id, Nature::Loose)));
        let movers = survey.platforms(state).into_iter().map(|it| (it.0, Nature::Moving));
        let fixed = survey.points_of_interest(state).into_iter().map(|id| {
            (
                id,
                if state.is_at_rest(id) || !thing(id, Nature::Fixed).is_solid {
                    Nature::Fixed
                } else {
                    Nature::Moving
                },
            )
        });
        let loose = Vec::from_iter(things.iter().map(|it| it.id));
        things.extend(
            movers
                .chain(fixed)
                .filter(|it| !loose.contains(&it.0))
                .map(|(id, nature)| thing(id, nature)),
        );
        // A door that has opened is still of interest where it was.
        for (id, swept) in &settled.moved {
            match things.iter_mut().find(|it| it.id == *id) {
                Some(it) => it.bounds = *swept,
                None => things.push(Thing {
                    id: *id,
                    bounds: *swept,
                    nature: Nature::Fixed,
                    is_solid: false,
                }),
            }
        }
        Self { settled, graph, reach: Reach::default(), obstructed: Vec::new(), things }
    }

    pub fn state(&self) -> &dyn Observation {
        self.settled.snapshot.game.observe()
    }

    pub fn centre(&self, patch: PatchId) -> Vec3 {
        self.graph.point(self.graph.surface.patch(patch).centre)
    }

    pub fn is_safe(&self, patch: PatchId) -> bool {
        !self.graph.surface.patch(patch).is_dangerous && !self.obstructed.contains(&patch)
    }

    /// Whether it is safe ground that no known way leads to.
    pub fn is_new(&self, patch: PatchId) -> bool {
        !self.reach.contains(patch) && self.is_safe(patch)
    }

    /// The spot of a patch that is nearest to a point, going by X and Z.
    pub fn nearest_spot(&self, patch: PatchId, point: Vec3) -> Spot {
        let (patch, distance) = (self.graph.surface.patch(patch), |it: &Spot| {
            self.graph.point(*it).xz().distance_squared(point.xz())
        });
        patch
            .spots
            .iter()
            .copied()
            .min_by(|a, b| distance(a).total_cmp(&distance(b)))
            .unwrap_or(patch.centre)
    }

    /// Whether a player or a crawling one could go straight, or up, across and down.
    pub fn has_clear_way(&self, from: Vec3, to: Vec3) -> bool {
        let is_in_sight =
            |height: f32| self.graph.is_in_sight(from + Vec3::Y * height, to + Vec3::Y * height);
        is_in_sight(0.3) || is_in_sight(1.4) || self.graph.is_path_clear(from, to)
    }

    /// The best places to set off from for a box, those with a clear way first.
    pub fn launches(
        &self,
        toward: Bounds,
        count: usize,
        is_clear: impl Fn(Vec3) -> bool,
    ) -> Vec<Launch> {
        let surface = &self.graph.surface;
        let score = |id: PatchId| {
            let own = Bounds { min: surface.patch(id).min, max: surface.patch(id).max };
            let from = own.nearest(toward.centre());
            remoteness(from, toward.nearest(from + Vec3::Y * 0.5) - Vec3::Y * 0.5)
                + 0.05 * remoteness(from, toward.centre())
        };
        // Only the best few are looked at, so they are not all sorted. Scores are never negative, so
        // their bits sort as they do.
        let safe = self.reach.patches.iter().enumerate().filter(|it| self.is_safe(*it.1));
        let mut near =
            BinaryHeap::from_iter(safe.map(|(at, id)| Reverse((score(*id).to_bits(), at, *id))));
        let mut all: Vec<Launch> = Vec::new();
        while let Some(Reverse((.., id))) = near.pop() {
            let spot = self.nearest_spot(id, toward.centre());
            let point = self.graph.point(spot);
            let is_crowded = |it: &Launch| {
                self.graph.point(it.spot).distance(point)
                    < if it.is_in_sight { LAUNCH_SPACING } else { 1.0 }
            };
            if !all.iter().any(is_crowded) {
                all.push(Launch { spot, is_in_sight: is_clear(point) });
            }
            if all.len() >= MAX_LAUNCHES_CHECKED
                || all.iter().filter(|it| it.is_in_sight).count() >= count
            {
                break;
            }
        }
        all.sort_by_key(|it| !it.is_in_sight);
        all.truncate(all.iter().filter(|it| it.is_in_sight).count().max(count.min(2)));
        all
    }

    /// The best places from which to walk up to a thing.
    pub fn launches_for(&self, context: &Context, thing: &Thing, count: usize) -> Vec<Launch> {
        let (state, height) = (self.state(), context.abilities.body.height);
        let sees = |feet: Vec3| {
            let eye = feet + Vec3::Y * 0.7 * height;
            let line = thing.bounds.nearest(eye).lerp(thing.bounds.centre(), 0.02) - eye;
            let is_a_wall =
                |id| id != context.abilities.player && !state.scene().is_within(id, thing.id);
            state.colliders().raycast(eye, line, line.length() - 0.1, is_a_wall).is_none()
        };
        self.launches(thing.bounds, count, sees)
    }

    /// A point to start at: up to `run_up` metres back from a launch, away from `toward`.
    pub fn start_behind(&self, launch: Spot, toward: Vec3, run_up: f32) -> Vec3 {
        let (graph, from) = (&self.graph, self.graph.point(launch));
        let inward = graph.point(graph.surface.toward_clearance(launch, 1.0)) - from;
        let away = (from - toward).with_y(0.0);
        let back =
            if away.length() > 0.3 { away } else { inward.with_y(0.0) }.normalize_or(Vec3::X);
        let is_usable = |it: &Spot| {
            let patch = graph.surface.patch_of(*it);
            self.reach.contains(patch) && self.is_safe(patch)
        };
        let spots = [run_up, run_up / 2.0]
            .map(|it| graph.surface.toward_clearance(graph.walk_straight(launch, back * it), 0.35));
        graph.point(spots.into_iter().find(is_usable).unwrap_or(launch))
    }

    /// A point on the nearest new ground, and in sight if possible.
    pub fn new_ground_near(&self, feet: Vec3) -> Option<Vec3> {
        let (surface, range) = (&self.graph.surface, Vec3::splat(12.0));
        let patches = surface.patches_under(feet - range, feet + range);
        let patches = patches.filter(|id| self.is_new(*id) && surface.patch(*id).spots.len() >= 4);
        let mut near = Vec::from_iter(patches.map(|id| self.centre(id)));
        near.sort_by(|a, b| remoteness(feet, *a).total_cmp(&remoteness(feet, *b)));
        near.iter().take(12).find(|it| self.has_clear_way(feet, **it)).or(near.first()).copied()
    }
}
