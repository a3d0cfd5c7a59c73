//! Finds the places where the quickest way leaves out much of the level. Each place on the route is
//! shut in turn, to see whether there is a far longer way round it.

use glam::Vec3;
use playcrew_nav::Search;
use playcrew_routes::{Connection, Obstruction};
use rayon::prelude::*;

use crate::fault::{Cause, Fault, distinct};
use crate::gap::Gap;
use crate::remedies::Candidates;
use crate::route::Route;
use crate::sections::PASSING_DISTANCE;
use crate::site::{Object, Site, flat};
use crate::trace::{Flight, Sample};

/// Ground is shut within each of these many metres of a point, at points this far apart.
const RADII: [f32; 2] = [1.0, 2.4];
const SPACING: f32 = 1.0;
/// An edge is shut for each of these many metres to either side of a take-off.
const EDGE_RANGES: [f32; 2] = [5.0, 100.0];
/// The least seconds that a shortcut saves if it goes past a checkpoint.
pub const MIN_SAVING: f32 = 4.0;
/// Any other saves this many seconds, and this share of the longer way. On foot, it saves more.
const MIN_PLAIN_SAVING: f32 = 8.0;
const MIN_SHARES: [f32; 2] = [0.2, 0.35];
/// A way on foot that passes no checkpoint is a shortcut only if it is narrower than this many
/// metres, or leaves out this many pickups.
const MAX_PLAIN_WIDTH: f32 = 2.2;
const MIN_PICKUPS: usize = 3;
/// A way round a flight is sought from at least this many metres before it to as many after.
const NEAR_METRES: u32 = 15;
/// A short way round a closure leaves the route this many nodes before it.
const DETOUR_NODES: usize = 4;

#[derive(Clone, Copy)]
enum Closure {
    Ground {
        point: Vec3,
        radius: f32,
    },
    /// Every flight from the same edge, within `range` metres along it.
    Flight {
        ends: [Vec3; 2],
        range: f32,
    },
}

/// A stretch of the route that has a far longer way round it.
pub struct Shortcut {
    /// What a player who does not take it keeps out of.
    pub obstructions: Vec<Obstruction>,
    pub bypassed: Vec<Object>,
    /// The ticks of the route between which it lies.
    ticks: [u32; 2],
}

struct Network<'s, 'a> {
    site: &'s Site<'a>,
    centres: Vec<Vec3>,
    /// The ways on from each node, with their lengths as their costs.
    edges: Vec<Vec<Connection>>,
    ends: [u32; 2],
}

impl Closure {
    fn shuts_ground(self, site: &Site, node: u32) -> bool {
        let Self::Ground { point, radius } = self else { return false };
        site.graph.surface.patches().get(node as usize).is_some_and(|_| {
            let offset = site.patch_box(node).nearest(point) - point;
            offset.y.abs() < 0.5 && flat(offset).length() < radius - 0.5
        })
    }

    fn shuts_flight(self, [from, to]: [Vec3; 2]) -> bool {
        match self {
            Self::Ground { point, radius } => {
                let along = (point - from).dot((to - from).normalize_or_zero()).max(0.0);
                from.move_towards(to, along).distance(point) < radius
            }
            Self::Flight { ends: [own_from, own_to], range } => {
                let (heading, offset) =
                    (flat(own_to - own_from).normalize_or_zero(), from - own_from);
                let is_from_the_edge = offset.dot(heading).abs() < 2.5
                    && flat(offset).length() < range
                    || flat(offset).length() < EDGE_RANGES[0];
                offset.y.abs() < 0.4
                    && is_from_the_edge
                    && flat(to - from).normalize_or_zero().dot(heading) > 0.3
            }
        }
    }

    /// A measure of how much of the level it shuts.
    fn size(self) -> f32 {
        match self {
            Self::Ground { radius, .. } => radius,
            Self::Flight { range, .. } => range / EDGE_RANGES[1] * RADII[0] / 2.0,
        }
    }
}

impl<'s, 'a> Network<'s, 'a> {
    fn new(site: &'s Site<'a>, route: &Route) -> Option<Self> {
        let mut standing = route
            .samples
            .iter()
            .filter(|it| it.is_grounded)
            .filter_map(|it| site.patch_at(it.feet));
        let ends = [standing.next()?, standing.next_back()?];
        let patches =
            (0..site.graph.surface.patches().len() as u32).map(|it| site.patch_centre(it));
        let centres = Vec::from_iter(patches.chain(site.graph.movers().map(|it| it.2.centre())));
        Some(Self { site, edges: vec![Vec::new(); centres.len()], centres, ends })
    }

    /// Lists the ways that can be got to from its start.
    fn connect(&mut self) {
        let Self { site, centres, edges, ends } = self;
        for node in site.flood(&mut vec![false; centres.len()], vec![ends[0]]) {
            let measured = |it: Connection| Connection {
                cost: centres[node as usize].distance(centres[it.to as usize]),
                ..it
            };
            edges[node as usize] =
                site.graph.connections(node, &site.overlay).map(measured).collect();
        }
    }

    /// The length and the nodes of the shortest way from the start to the finish.
    fn shortest(&self, closure: Option<Closure>) -> Option<(f32, Vec<u32>)> {
        self.shortest_between(self.ends, closure, f32::MAX)
    }

    /// It gives up at ways of more than `limit` metres.
    fn shortest_between(
        &self,
        [start, end]: [u32; 2],
        closure: Option<Closure>,
        limit: f32,
    ) -> Option<(f32, Vec<u32>)> {
        let left = |node: u32| self.centres[node as usize].distance(self.centres[end as usize]);
        let mut search = Search::default();
        search.push(start, 0.0, None, ());
        while let Some((node, cost)) = search.pop().filter(|it| it.1 + left(it.0) <= limit) {
            if node == end {
                return Some((cost, search.path_to(end).into_iter().map(|it| it.0).collect()));
            }
            for it in &self.edges[node as usize] {
                if !closure.is_some_and(|closure| self.is_shut(closure, it)) {
                    search.push_with_estimate(
                        it.to,
                        cost + it.cost,
                        || left(it.to),
                        Some(node),
                        (),
                    );
                }
            }
        }
        None
    }

    /// Whether the shortest way, `path`, needs a detour of under `metres` to get round a closure.
    /// That takes only a search nearby.
    fn is_easy_to_go_round(&self, path: &[u32], closure: Closure, metres: f32) -> bool {
        let is_cut = |pair: &[u32]| {
            self.edges[pair[0] as usize]
                .iter()
                .filter(|it| it.to == pair[1])
                .all(|it| self.is_shut(closure, it))
        };
        let Some((first, last)) =
            path.windows(2).position(is_cut).zip(path.windows(2).rposition(is_cut))
        else {
            return true;
        };
        let stretch =
            &path[first.saturating_sub(DETOUR_NODES)..path.len().min(last + 2 + DETOUR_NODES)];
        let length: f32 = stretch
            .windows(2)
            .map(|it| self.centres[it[0] as usize].distance(self.centres[it[1] as usize]))
            .sum();
        self.shortest_between(
            [stretch[0], stretch[stretch.len() - 1]],
            Some(closure),
            length + metres,
        )
        .is_some()
    }

    fn is_shut(&self, closure: Closure, edge: &Connection) -> bool {
        closure.shuts_ground(self.site, edge.to)
            || edge.ends.is_some_and(|it| closure.shuts_flight(it))
    }

    fn obstructions(&self, closure: Closure) -> Vec<Obstruction> {
        let ground =
            (0..self.centres.len() as u32).filter(|it| closure.shuts_ground(self.site, *it));
        let flights = self
            .edges
            .iter()
            .flatten()
            .filter_map(|it| it.ends)
            .filter(|it| closure.shuts_flight(*it));
        ground
            .map(|it| Obstruction::Ground(self.centres[it as usize]))
            .chain(flights.map(Obstruction::Leap))
            .collect()
    }
}

impl Site<'_> {
    pub fn is_passed(&self, checkpoint: u32, mut points: impl Iterator<Item = Vec3>) -> bool {
        let bounds = self.level.rules.initial().bounds(checkpoint);
        points.any(|it| self.is_beside(it, bounds, PASSING_DISTANCE))
    }

    /// Whether a flight of the route can be left out, at little cost in time.
    pub fn has_a_way_round(&self, route: &Route, flight: &Flight) -> bool {
        let extra_seconds = || {
            let (mut network, ends) =
                (Network::new(self, route)?, [flight.from.feet, flight.to.feet]);
            // Doors further on may be shut, so only the stretch round the flight is searched.
            let standing = |metres: f32| {
                route
                    .sample_at(route.metres_at(flight.from.tick) + metres)
                    .and_then(|it| self.patch_at(it.feet))
            };
            network.ends = [-1.0, 1.0].map(|way| {
                (NEAR_METRES..2 * NEAR_METRES)
                    .find_map(|it| standing(way * it as f32))
                    .unwrap_or(network.ends[usize::from(way > 0.0)])
            });
            network.connect();
            let round = network.shortest(Some(Closure::Flight { ends, range: EDGE_RANGES[1] }))?.0;
            Some((round - network.shortest(None)?.0) / self.abilities.limits.speed)
        };
        extra_seconds().is_some_and(|it| it < MIN_SAVING)
    }

    /// The shortcut on a route that saves the most. The site is the level at the route's end.
    pub fn greatest_shortcut(&self, route: &Route) -> Option<Shortcut> {
        let mut network = Network::new(self, route)?;
        network.connect();
        let ((shortest, path), speed) = (network.shortest(None)?, self.abilities.limits.speed);
        let missed = Vec::from_iter(
            self.checkpoints().into_iter().filter(|id| !self.is_passed(*id, route.points())),
        );
        let mut standing = Vec::from_iter(route.samples.iter().filter(|it| it.is_grounded));
        standing.dedup_by(|later, kept| later.feet.distance(kept.feet) < SPACING);
        let on_foot = standing.iter().flat_map(|it| {
            RADII.map(|radius| (it.tick, Closure::Ground { point: it.feet, radius }))
        });
        let flights = route.flights.iter().flat_map(|it| {
            EDGE_RANGES.map(|range| {
                (it.from.tick, Closure::Flight { ends: [it.from.feet, it.to.feet], range })
            })
        });
        let untouched = Vec::from_iter(
            self.level.pickups().into_iter().filter(|id| !self.is_passed(*id, route.points())),
        );
        let detour = |(tick, closure): (u32, Closure)| {
            if network.is_easy_to_go_round(&path, closure, 0.99 * MIN_SAVING * speed) {
                return None;
            }
            let (length, nodes) = network.shortest(Some(closure))?;
            let (seconds, share) = ((length - shortest) / speed, 1.0 - shortest / length);
            let is_bypassed = |id: &&u32| {
                self.is_passed(**id, nodes.iter().map(|it| network.centres[*it as usize]))
            };
            let bypassed = Vec::from_iter(
                missed.iter().filter(|_| seconds >= MIN_SAVING).filter(is_bypassed).copied(),
            );
            let is_large = seconds >= MIN_PLAIN_SAVING
                && match closure {
                    Closure::Flight { .. } => share >= MIN_SHARES[0],
                    Closure::Ground { point, .. } => {
                        let is_narrow = || {
                            self.opening_at(point).is_some_and(|it| it.width() < MAX_PLAIN_WIDTH)
                        };
                        share >= MIN_SHARES[1] && is_narrow()
                            || share >= MIN_SHARES[0]
                                && untouched.iter().filter(is_bypassed).count() >= MIN_PICKUPS
                    }
                };
            (is_large || !bypassed.is_empty()).then_some((seconds, tick, closure, bypassed))
        };
        let all: Vec<_> =
            Vec::from_iter(on_foot.chain(flights)).into_par_iter().filter_map(detour).collect();
        let most = all.iter().max_by(|a, b| a.0.total_cmp(&b.0))?;
        let alike = Vec::from_iter(
            all.iter().filter(|it| it.0 > most.0 - MIN_SAVING / 2.0 && it.3 == most.3),
        );
        // The smallest closure gets least in the way of the longer route.
        let chosen = alike.iter().min_by(|a, b| a.2.size().total_cmp(&b.2.size()))?;
        let is_near =
            |tick: &u32| (route.metres_at(*tick) - route.metres_at(chosen.1)).abs() < 15.0;
        let ticks = || alike.iter().map(|it| it.1).filter(is_near);
        Some(Shortcut {
            obstructions: network.obstructions(chosen.2),
            bypassed: most.3.iter().map(|id| self.object(*id)).collect(),
            ticks: [ticks().min()?, ticks().max()?],
        })
    }

    /// `seconds` is what it saves in real play.
    pub fn shortcut_fault(&self, route: &Route, shortcut: Shortcut, seconds: f32) -> Option<Fault> {
        let Shortcut { bypassed, ticks: [first, last], .. } = shortcut;
        let is_within = |tick: u32| (first.saturating_sub(20)..=last + 20).contains(&tick);
        let flights = Vec::from_iter(route.flights.iter().filter(|it| is_within(it.from.tick)));
        let end = flights.last().map_or(last, |it| it.to.tick.max(last)) + 20;
        let path = Vec::from_iter(
            route
                .samples
                .iter()
                .filter(|it| (first.saturating_sub(20)..=end).contains(&it.tick))
                .copied(),
        );
        let (by, at, candidates) = self.way_through(&path, &flights)?;
        let is_required = |it: &&Object| {
            self.level.rules.initial().scene().get(it.id).is_some_and(|it| it.has_tag("required"))
        };
        let cause = Cause::Shortcut {
            by: distinct(by),
            required: bypassed.iter().find(is_required).cloned(),
            bypassed,
            seconds,
        };
        Some(
            Fault::new(cause, (at, self.level.place_of(at)), candidates)
                .with_replay(route.replay.clone()),
        )
    }

    /// The objects that make a stretch of a route possible, where that is, and how to shut it.
    fn way_through(
        &self,
        path: &[Sample],
        flights: &[&Flight],
    ) -> Option<(Vec<Object>, Vec3, Candidates)> {
        if let Some(low) = self.low_wall(path) {
            return Some((
                vec![low.from.clone(), low.wall.clone()],
                low.point,
                Vec::from_iter(self.raised(&low)),
            ));
        }
        let standing = Vec::from_iter(path.iter().filter(|it| it.is_grounded).map(|it| it.feet));
        let narrowest = self
            .openings_along(&standing)
            .into_iter()
            .min_by(|a, b| a.width().total_cmp(&b.width()));
        let gaps = Vec::from_iter(
            flights.iter().filter_map(|it| Gap::measure(self, [it.from.feet, it.to.feet])),
        );
        if let Some(opening) = narrowest.filter(|it| it.width() < 4.0 * RADII[1]) {
            let by =
                opening.sides.iter().chain(gaps.iter().flat_map(|it| &it.sides)).cloned().collect();
            return Some((by, opening.middle(), self.closed(&opening)));
        } else if let Some(gap) = gaps.first() {
            let by = gaps.iter().flat_map(|it| it.sides.clone()).collect();
            return Some((by, gap.middle(), gaps.iter().map(|it| vec![self.fence(it)]).collect()));
        }
        let middle = *standing.get(standing.len() / 2)?;
        let (floor, direction) =
            (self.floor(middle)?, flat(*standing.last()? - standing[0]).try_normalize()?);
        let across = Gap {
            sides: [floor.clone(), floor.clone()],
            ends: [middle; 2],
            direction,
            width: 0.0,
            rise: 0.0,
            reach: None,
            hazard: None,
        };
        Some((vec![floor], middle, vec![vec![self.fence(&across)]]))
    }
}
