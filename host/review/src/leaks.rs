//! Finds the hole, the wall or the hazard that lets a player fall out of the world.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use glam::Vec3;
use playcrew_project::Result;
use playcrew_results::{Edit, Finding, Replay, position};
use playcrew_scene::{Bounds, Entity, EntityId};

use crate::barriers::Opening;
use crate::fault::{Cause, Fault, Leak, distinct};
use crate::route::Route;
use crate::site::{FAR, Object, Site, flat_distance};
use crate::trace::{Sample, Trace};

/// The side in metres of the squares that a hole is measured in.
const CELL: f32 = 0.25;
/// A void of more squares than this is the outside of the level.
const MAX_CELLS: usize = 3000;
/// A gap in a wall is sought along this many metres before a fall.
const APPROACH: f32 = 12.0;
/// An opening that is further than this from the edge must be as narrow as a doorway, in metres.
const AT_THE_EDGE: f32 = 1.5;
const DOORWAY: f32 = 8.0;
/// A hazard of this many square metres is meant to catch falls from anywhere near it.
const LARGE_HAZARD: f32 = 60.0;

/// The empty space round a fall, at the height of the floor.
struct Void {
    origin: Vec3,
    axes: [Vec3; 2],
    /// The least and the most of its squares along each axis.
    extent: [[i32; 2]; 2],
    is_enclosed: bool,
    floors: Vec<Object>,
    /// The hazard that lies under the most of its border.
    hazard: Option<EntityId>,
}

/// A point that a hazard has to lie under, in order to catch a fall.
#[derive(Clone, Copy)]
enum Exposed {
    /// A corner of a space that walls and floors enclose.
    Corner(Vec3),
    /// An open edge, from which a player may jump far.
    Edge(Vec3),
}

enum Column {
    Empty,
    Ground(EntityId),
    Hazard(EntityId),
}

impl Site<'_> {
    fn hazards_below(&self, height: f32) -> impl Iterator<Item = (EntityId, Bounds)> {
        let all = self.level.rules.hazards.iter().map(|id| (*id, self.state.bounds(*id)));
        all.filter(move |it| it.1.min.y < height)
    }

    fn column(&self, point: Vec3) -> Column {
        let is_a_hazard = |it: &&Entity| self.level.rules.hazards.contains(&it.id);
        let hazard = self.graph.hazard_under(point);
        match (self.ray(point + Vec3::Y * 0.3, Vec3::NEG_Y, FAR), hazard) {
            (Some(hit), _) if hazard.is_none_or(|it| hit.point.y > it.bounds.max.y) => {
                Column::Ground(hit.entity)
            }
            (_, Some(solid)) => Column::Hazard(
                self.state
                    .scene()
                    .lineage(solid.entity)
                    .find(is_a_hazard)
                    .map_or(solid.entity, |it| it.id),
            ),
            _ => Column::Empty,
        }
    }

    fn void(&self, origin: Vec3, floor: &Object) -> Void {
        let axes = self.own_box(floor.id).level_axes();
        let at = |[a, b]: [i32; 2]| origin + (axes[0] * a as f32 + axes[1] * b as f32) * CELL;
        let (mut seen, mut waiting) = (BTreeSet::from([[0, 0]]), VecDeque::from([[0, 0]]));
        let (mut extent, mut floors, mut hazards) =
            ([[0; 2]; 2], vec![floor.clone()], BTreeMap::<_, u32>::new());
        while let Some(cell @ [a, b]) = waiting.pop_front().filter(|_| seen.len() < MAX_CELLS) {
            extent = [0, 1]
                .map(|axis| [extent[axis][0].min(cell[axis]), extent[axis][1].max(cell[axis])]);
            for next in [[a + 1, b], [a - 1, b], [a, b + 1], [a, b - 1]] {
                let is_walled =
                    || self.between(at(cell) + Vec3::Y * 0.3, at(next) + Vec3::Y * 0.3).is_some();
                if seen.contains(&next) || is_walled() {
                    continue;
                }
                seen.insert(next);
                match self.column(at(next)) {
                    // On a slope, the ground beside a hole may lie above the point.
                    Column::Empty => {
                        match self.graph.colliders().enclosing(at(next) + Vec3::Y * 0.3, |_| true) {
                            Some(id) => floors.push(self.object(id)),
                            None => waiting.push_back(next),
                        }
                    }
                    Column::Ground(id) => floors.push(self.object(id)),
                    Column::Hazard(id) => *hazards.entry(id).or_default() += 1,
                }
            }
        }
        let hazard = hazards.into_iter().max_by_key(|it| it.1).map(|it| it.0);
        Void {
            origin,
            axes,
            extent,
            is_enclosed: seen.len() < MAX_CELLS,
            floors: distinct(floors),
            hazard,
        }
    }

    /// Stretches a hazard under some points, with a margin in metres round each.
    fn hazard_under(&self, hazard: &Object, points: &[(Vec3, f32)]) -> Option<Vec<Edit>> {
        let own = self.own_box(hazard.id);
        let sides = own.level_axes().into_iter().flat_map(|it| [it, -it]);
        let lack = |toward: Vec3| {
            points.iter().map(|it| it.0.dot(toward) + it.1 - own.side(toward)).fold(0.0, f32::max)
        };
        let mut edits = Vec::<Edit>::new();
        for toward in sides.filter(|it| lack(*it) > 0.05) {
            let mut edit = self.stretch(hazard, toward, lack(toward))?;
            // The opposite side has just moved, so this one is scaled from there.
            if let (
                Some(Edit::Stretch { toward: last, by: moved, .. }),
                Edit::Stretch { anchor, factor, by, .. },
            ) = (edits.last(), &mut edit)
                && position(last).dot(toward) < -0.9
            {
                let length = f64::from(own.length(toward)) + moved.0;
                *anchor = playcrew_results::point(position(anchor) - toward * moved.0 as f32);
                factor.0 = playcrew_project::json::round((length + by.0) / length, 6);
            }
            edits.push(edit);
        }
        Some(edits).filter(|it| !it.is_empty())
    }

    /// The gap in a wall that a player went through before it fell, which the route does not use.
    fn wall_gap(&self, path: &[Sample], edge: Vec3, route: Option<&Route>) -> Option<Opening> {
        let standing = path
            .iter()
            .filter(|it| it.is_grounded && (it.feet.y - edge.y).abs() < 0.5)
            .map(|it| it.feet);
        let is_on_the_route = |it: &Opening| {
            let (along, width) = (it.ends[1] - it.ends[0]).normalize_and_length();
            let is_in_it = |point: Vec3| {
                point.distance(
                    it.ends[0] + along * (point - it.ends[0]).dot(along).clamp(0.0, width),
                ) < 0.5
            };
            route.is_some_and(|route| route.points().any(is_in_it))
        };
        let distance = |it: &Opening| {
            let along = (it.ends[1] - it.ends[0]).normalize_or_zero();
            (edge - it.middle()).reject_from_normalized(along).length()
        };
        // The space between two props is no gap in a wall.
        let is_a_side = |it: &Object| {
            self.is_a_wall(it)
                || self.state.bounds(it.id).size().with_y(0.0).max_element() > DOORWAY / 2.0
        };
        let all = self.openings_along(&Vec::from_iter(standing.chain([edge])));
        let all = Vec::from_iter(all.into_iter().filter(|it| {
            (distance(it) < AT_THE_EDGE || it.width() < DOORWAY)
                && it.sides.iter().all(is_a_side)
                && !is_on_the_route(it)
        }));
        let nearest = all.iter().map(distance).fold(f32::MAX, f32::min);
        all.into_iter()
            .filter(|it| distance(it) < nearest + AT_THE_EDGE)
            .min_by(|a, b| a.width().total_cmp(&b.width()))
    }

    /// The cause of one fall, where it is, and the points that a hazard would have to lie under.
    fn leak(&self, trace: &Trace, route: Option<&Route>) -> Option<(Fault, Vec<Exposed>)> {
        let stood = *trace.deaths.last()?;
        let fall = trace
            .samples
            .iter()
            .filter(|it| it.tick >= stood.tick)
            .take_while(|it| !it.is_grounded || it.tick == stood.tick);
        let fall = Vec::from_iter(fall);
        let path = trace.approach(fall.last()?.tick, APPROACH);
        let floor = stood.ground.map(|id| self.object(id)).or_else(|| self.floor(stood.feet))?;
        let over_nothing = |it: &Sample| {
            Some(it.feet.with_y(it.feet.y.min(stood.feet.y)))
                .filter(|it| matches!(self.column(*it), Column::Empty))
        };
        let edge = fall.iter().find_map(|it| over_nothing(it))?;
        let void = self.void(edge, &floor);
        let fault = |leak, at: Vec3, candidates| {
            Fault::new(Cause::Leak(leak), (at, self.level.place_of(at)), candidates)
        };
        if void.is_enclosed {
            let size = void.extent.map(|[min, max]| (max - min + 1) as f32 * CELL);
            let offset = |axis: usize| {
                void.axes[axis] * CELL * (void.extent[axis][0] + void.extent[axis][1]) as f32 / 2.0
            };
            let centre = void.origin + offset(0) + offset(1);
            let corners = [[1.0, 1.0], [-1.0, -1.0]].map(|[a, b]| {
                Exposed::Corner(
                    centre + (void.axes[0] * a * size[0] + void.axes[1] * b * size[1]) / 2.0,
                )
            });
            if let Some(id) = void.hazard {
                return Some((
                    fault(
                        Leak::ShortHazard { hazard: self.object(id), places: 1 },
                        centre,
                        Vec::new(),
                    ),
                    corners.into(),
                ));
            }
            // It lies a little low, so that it does not flicker where it overlaps the floor.
            let top = self
                .ray(stood.feet + Vec3::Y * 0.3, Vec3::NEG_Y, 0.6)
                .map_or(centre.y, |it| it.point.y.min(centre.y + 0.05));
            let cover = self.block(
                "Cover",
                (centre.with_y(top - 0.01), void.axes[0]),
                Vec3::new(size[0] + 2.0 * CELL, 0.4, size[1] + 2.0 * CELL),
                &[],
            );
            return Some((
                fault(Leak::Hole { floors: void.floors, size }, centre, vec![vec![cover]]),
                Vec::new(),
            ));
        }
        let is_large = |it: &(EntityId, Bounds)| {
            it.1.size().x * it.1.size().z >= LARGE_HAZARD && it.1.max.y < stood.feet.y
        };
        let distance = |it: &(EntityId, Bounds)| flat_distance(it.1.nearest(edge), edge);
        let large = self
            .hazards_below(stood.feet.y)
            .filter(is_large)
            .min_by(|a, b| distance(a).total_cmp(&distance(b)));
        let is_over_it = large.is_some_and(|it| {
            route.is_some_and(|route| {
                route.samples.iter().any(|sample| {
                    !sample.is_grounded
                        && matches!(self.column(sample.feet), Column::Hazard(id) if id == it.0)
                })
            })
        });
        // Where the route itself goes over a large hazard, the level is meant to have open edges.
        let walls = !is_over_it || large.is_some_and(|it| distance(&it) > 2.0 * APPROACH);
        if let Some(low) =
            self.low_wall(path).filter(|it| walls && it.point.distance(edge) < APPROACH)
        {
            let candidates = Vec::from_iter(self.raised(&low));
            return Some((fault(Leak::LowWall(low.clone()), low.point, candidates), Vec::new()));
        } else if let Some(opening) = self.wall_gap(path, edge, route).filter(|it| {
            walls || it.width() < DOORWAY && it.sides.iter().all(|it| self.is_a_wall(it))
        }) {
            return Some((
                fault(Leak::WallGap(opening.clone()), opening.middle(), self.closed(&opening)),
                Vec::new(),
            ));
        }
        let leak = match large.map(|it| it.0).or(void.hazard) {
            Some(id) => Leak::ShortHazard { hazard: self.object(id), places: 1 },
            None => Leak::OpenEdges { floors: vec![floor] },
        };
        Some((fault(leak, edge, Vec::new()), vec![Exposed::Edge(edge)]))
    }

    /// One fault for each cause of the audit's leaks.
    pub fn leaks(
        &self,
        found: &[(&Finding, &Replay)],
        route: Option<&Route>,
    ) -> Result<Vec<Fault>> {
        let mut all = Vec::<(Fault, Vec<Exposed>)>::new();
        for (finding, replay) in found {
            let Some((fault, mut points)) = self.leak(&Trace::of(self.level, replay)?, route)
            else {
                all.push((self.plain(finding).with_replay((*replay).clone()), Vec::new()));
                continue;
            };
            if matches!(points[..], [Exposed::Edge(_)]) {
                points.extend(finding.positions.iter().map(|it| Exposed::Edge(position(it))));
            }
            let is_alike = |known: &Fault| {
                known.is_same_as(&fault)
                    || [known, &fault]
                        .iter()
                        .all(|it| matches!(it.cause, Cause::Leak(Leak::OpenEdges { .. })))
            };
            let Some((known, known_points)) = all.iter_mut().find(|it| is_alike(&it.0)) else {
                all.push((fault.with_replay((*replay).clone()), points));
                continue;
            };
            known_points.extend(points);
            match (&mut known.cause, fault.cause) {
                (Cause::Leak(Leak::ShortHazard { places, .. }), _) => *places += 1,
                (
                    Cause::Leak(Leak::OpenEdges { floors }),
                    Cause::Leak(Leak::OpenEdges { floors: more }),
                ) => {
                    *floors = distinct(floors.drain(..).chain(more));
                }
                _ => {}
            }
        }
        let with_remedy = |(mut fault, points): (Fault, Vec<Exposed>)| {
            if let Cause::Leak(Leak::ShortHazard { hazard, .. }) = &fault.cause {
                let top = self.state.bounds(hazard.id).max.y;
                let margin = |point: Vec3| {
                    self.graph.jump_range((top - point.y).min(0.0)).unwrap_or(0.0) + 2.0
                };
                let points = points.into_iter().map(|it| match it {
                    Exposed::Corner(point) => (point, CELL),
                    Exposed::Edge(point) => (point, margin(point)),
                });
                fault.candidates.extend(self.hazard_under(hazard, &Vec::from_iter(points)));
            }
            fault
        };
        Ok(all.into_iter().map(with_remedy).collect())
    }
}
