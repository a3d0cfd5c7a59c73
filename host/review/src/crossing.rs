//! Finds what blocks the way. It searches for the least change that would join the ground that
//! players reach to a target, and returns the first obstacle on that way.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, BinaryHeap};

use glam::{Vec3, Vec3Swizzles};
use playcrew_routes::Connection;
use playcrew_scene::{Bounds, EntityId};

use crate::gap::{Gap, Rim, across, is_standable};
use crate::obstacle::Obstacle;
use crate::site::{Object, Site, flat, flat_distance};

// A gap that is only just too wide costs 1, and one of twice the player's reach costs 10.
const EXCESS_COST: f32 = 9.0;
const DOOR_COST: f32 = 2.5;
const TIGHT_COST: f32 = 3.0;
/// A wall costs this, and more for its size: a small one is likelier to be a mistake.
const WALL_COST: f32 = 8.0;
const MAX_WALL_COST: f32 = 40.0;
/// Ground is taken to lie across a wall if it is within this many metres.
const MAX_WALL_THICKNESS: f32 = 3.5;
/// Ground within the first of these distances is tried, and then within the second.
const SEARCH_RADII: [f32; 2] = [14.0, 60.0];
/// A drop of more metres than this costs, and so does each patch of ground with less clearance.
const MIN_PLUNGE: f32 = 2.5;
const PLUNGE_COST: f32 = 3.0;
const NARROW_CLEARANCE: f32 = 0.5;
const RIDGE_COST: f32 = 0.3;
const MAX_PROPOSALS: usize = 4_000_000;

#[derive(Clone, Copy)]
enum Kind {
    Gap,
    Solid(EntityId, Vec3),
    Hazard(EntityId, Vec3),
    LowRoof(EntityId, Vec3),
    Narrow,
}

/// A way between two nodes that no player can take.
#[derive(Clone, Copy)]
struct Crossing {
    nodes: [u32; 2],
    ends: [Vec3; 2],
    kind: Kind,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum State {
    /// A player can take it.
    Real,
    /// Its cost is only a lower bound.
    Unexamined,
    Examined,
}

/// A step that may be part of the way.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Proposal {
    /// The bits of the cost from the start, which sort like the number.
    total: u32,
    nodes: [u32; 2],
    before: u32,
    state: State,
    /// The number of the first obstacle on the way to it.
    first: Option<usize>,
}

struct Search<'s, 'a> {
    site: &'s Site<'a>,
    movers: BTreeMap<u32, (EntityId, Bounds)>,
    /// Whether each patch is safe and has an edge, a wall or a hazard beside it.
    is_border: Vec<bool>,
}

impl Search<'_, '_> {
    fn bounds(&self, node: u32) -> Bounds {
        self.movers.get(&node).map_or_else(|| self.site.patch_box(node), |it| it.1)
    }

    fn gap_cost(&self, width: f32, rise: f32) -> f32 {
        let height = self.site.jump_height();
        let reach = self.site.graph.jump_range(rise.min(0.95 * height)).unwrap_or(0.0).max(1.0);
        let excess =
            (width / reach - 1.0).max(0.0) + 0.5 * (rise - height).max(0.0) / height.max(1.0);
        // The last term prefers the narrowest place of one gap.
        1.0 + EXCESS_COST * excess * excess + 0.01 * width
    }

    fn ends(&self, [from, to]: [u32; 2]) -> Option<[Vec3; 2]> {
        let (graph, surface) = (&self.site.graph, &self.site.graph.surface);
        let nearest_spot = |patch: u32, other: Bounds| {
            let points = surface.patch(patch).spots.iter().map(|it| graph.point(*it));
            points.min_by(|a, b| other.distance(*a).total_cmp(&other.distance(*b)))
        };
        // A platform that only travels level has its top at the top of the box that it sweeps.
        let on_mover = |swept: Bounds, near: Vec3| match swept.size().y < 1.5 {
            true => swept.nearest(near).with_y(swept.max.y),
            false => swept.nearest(near),
        };
        Some(match [from, to].map(|it| self.movers.get(&it).map(|it| it.1)) {
            [None, None] => {
                <[_; 2]>::from(graph.closest_spots(surface.patch(from), surface.patch(to))?)
                    .map(|it| graph.point(it))
            }
            [Some(own), None] => nearest_spot(to, own).map(|it| [on_mover(own, it), it])?,
            [None, Some(other)] => nearest_spot(from, other).map(|it| [it, on_mover(other, it)])?,
            [Some(own), Some(other)] => {
                let start = on_mover(own, other.centre());
                [start, on_mover(other, start)]
            }
        })
    }

    fn solid_cost(&self, id: EntityId) -> f32 {
        let (site, entity) = (self.site, self.site.state.scene().get(id));
        let is_hidden =
            entity.and_then(|it| it.components.mesh.as_ref()).is_none_or(|it| !it.visible);
        match site.is_scripted(id) {
            true => DOOR_COST,
            false => {
                let size = site.state.bounds(id).size().xz().length();
                (WALL_COST + size * if is_hidden { 0.3 } else { 1.0 }).min(MAX_WALL_COST)
            }
        }
    }

    /// The walkable surface has slivers at the foot of a steep slope, on which nobody can stand.
    fn has_footing(&self, node: u32) -> bool {
        let (graph, max_slope) = (&self.site.graph, self.site.abilities.body.max_slope);
        let is_ground = |point: Vec3| {
            let hit = self.site.ray(point + Vec3::Y * 0.3, Vec3::NEG_Y, 0.6);
            hit.is_some_and(|it| it.distance == 0.0 || is_standable(it.normal, max_slope))
        };
        let offsets = [Vec3::ZERO, Vec3::X, Vec3::NEG_X, Vec3::Z, Vec3::NEG_Z]
            .map(|it| it * graph.surface.cell_size() / 2.0);
        let has_ground = |spot: &u32| offsets.iter().any(|it| is_ground(graph.point(*spot) + *it));
        !self.site.abilities.has_gravity
            || graph
                .surface
                .patches()
                .get(node as usize)
                .is_none_or(|it| it.spots.iter().any(has_ground))
    }

    /// What lies between two nodes, and the cost of that. `None` if it is more than one thing.
    fn examine(&self, nodes: [u32; 2]) -> Option<(Crossing, f32)> {
        if !self.has_footing(nodes[1]) {
            return None;
        }
        let (site, ends @ [from, to]) = (self.site, self.ends(nodes)?);
        let (body, width, rise) = (&site.abilities.body, flat_distance(from, to), to.y - from.y);
        let at_height = |height: f32| {
            let level = from.y.max(to.y) + height;
            site.between(from.with_y(level), to.with_y(level))
        };
        let is_adjacent = width < MAX_WALL_THICKNESS && rise.abs() <= site.jump_height();
        let middle = from.midpoint(to);
        let (kind, cost) = if let Some(hit) =
            at_height(body.step_height + 0.1).filter(|_| is_adjacent)
        {
            (Kind::Solid(hit.entity, hit.point), self.solid_cost(hit.entity) + 0.01 * width)
        } else if let Some(hit) =
            [0.55, 0.75, 0.97].into_iter().find_map(|it| at_height(it * body.height))
        {
            is_adjacent
                .then_some((Kind::LowRoof(hit.entity, hit.point), TIGHT_COST + 0.01 * width))?
        } else if !site.graph.is_path_clear(from, to) {
            return None;
        } else if let Some(id) =
            site.graph.hazard_at(middle.with_y(from.y.max(to.y) + site.jump_height()), 0.1, 0.3)
        {
            (Kind::Hazard(id, middle), WALL_COST + width)
        } else if is_adjacent && rise.abs() <= body.step_height && self.narrows(ends).is_some() {
            (Kind::Narrow, TIGHT_COST)
        } else {
            (Kind::Gap, self.gap_cost(width, rise))
        };
        Some((Crossing { nodes, ends, kind }, cost))
    }

    /// The place on a line where the walls are closer together than the player is wide.
    fn narrows(&self, [from, to]: [Vec3; 2]) -> Option<Obstacle> {
        let (site, body) = (self.site, &self.site.abilities.body);
        let across = across(flat(to - from).try_normalize()?);
        (1..20).find_map(|at| {
            let point = from.lerp(to, at as f32 / 20.0) + Vec3::Y * body.height / 2.0;
            let [left, right] = [-across, across].map(|it| site.ray(point, it, 2.0 * body.radius));
            let (left, right) = left.zip(right)?;
            let (sides, width) =
                ([left, right].map(|it| site.object(it.entity)), left.distance + right.distance);
            (width < 2.0 * body.radius + 0.05).then_some(Obstacle::Narrow {
                sides,
                point,
                width,
                across,
            })
        })
    }

    fn obstacle(&self, Crossing { nodes, ends, kind }: Crossing) -> Option<Obstacle> {
        let site = self.site;
        Some(match kind {
            Kind::Gap => {
                let rim = |side: usize| match self.movers.get(&nodes[side]) {
                    Some((id, _)) => Some(Rim::at(Object::of(site.state, *id), ends[side])),
                    None => {
                        Rim::find(site.state, site.abilities.player, ends[side], ends[1 - side])
                    }
                };
                Obstacle::Gap(
                    Gap::between(site, [rim(0)?, rim(1)?], ends[1] - ends[0])
                        .with_hazard(site, ends),
                )
            }
            Kind::Solid(id, point) if site.is_scripted(id) => {
                Obstacle::Door { door: site.object(id), point, near: ends[0], opener: None }
            }
            Kind::Solid(id, point) | Kind::Hazard(id, point) => {
                Obstacle::Wall { wall: site.object(id), point }
            }
            Kind::LowRoof(id, point) => {
                let under =
                    point.move_towards(ends[1].with_y(point.y), 0.05).with_y(ends[0].y + 0.1);
                let height = site.ray(under, Vec3::Y, site.abilities.body.height)?.distance + 0.1;
                Obstacle::LowRoof { roof: site.object(id), point, height }
            }
            Kind::Narrow => self.narrows(ends)?,
        })
    }

    /// What it costs to count a real way as part of the designer's. Wall tops and long drops seldom are.
    fn detour_cost(&self, way: &Connection) -> f32 {
        let (site, surface) = (self.site, &self.site.graph.surface);
        let is_a_plunge = way
            .ends
            .is_some_and(|[from, to]| from.y - to.y > MIN_PLUNGE.max(2.0 * site.jump_height()));
        let is_narrow =
            |patch: &u32| surface.clearance(surface.patch(*patch).centre) < NARROW_CLEARANCE;
        let own = surface.patches().get(way.to as usize);
        let is_a_ridge = own.is_some_and(|it| {
            is_narrow(&way.to) && it.neighbours.iter().all(|it| is_narrow(&it.0))
        });
        PLUNGE_COST * f32::from(is_a_plunge) + RIDGE_COST * f32::from(is_a_ridge)
    }

    /// Adds the ways on from a node, real and imagined, to the open ones.
    fn propose(
        &self,
        from: u32,
        (before, first): (f32, Option<usize>),
        radius: f32,
        reached: &[bool],
        open: &mut BinaryHeap<Reverse<Proposal>>,
    ) {
        let mut add = |to: u32, cost: f32, state: State| {
            let (total, before) = ((before + cost).to_bits(), before.to_bits());
            open.push(Reverse(Proposal { total, nodes: [from, to], before, state, first }));
        };
        for way in self
            .site
            .graph
            .connections(from, &self.site.overlay)
            .filter(|it| !reached[it.to as usize])
        {
            add(way.to, self.detour_cost(&way), State::Real);
        }
        let is_a_border = |it: &u32| self.is_border.get(*it as usize).is_none_or(|it| *it);
        if !is_a_border(&from) {
            return;
        }
        let own = self.bounds(from);
        let near = self.site.graph.surface.patches_under(own.min - radius, own.max + radius);
        for to in near
            .chain(self.movers.keys().copied())
            .filter(|it| is_a_border(it) && !reached[*it as usize])
        {
            let other = self.bounds(to);
            add(
                to,
                self.gap_cost(own.gap(&other).xz().length(), other.min.y - own.max.y),
                State::Unexamined,
            );
        }
    }

    fn run(
        &self,
        mut reached: Vec<bool>,
        targets: &BTreeSet<u32>,
        radius: f32,
    ) -> Option<Obstacle> {
        let (mut firsts, mut open) = (Vec::new(), BinaryHeap::new());
        for from in (0..reached.len() as u32).filter(|it| reached[*it as usize]) {
            self.propose(from, (0.0, None), radius, &reached, &mut open);
        }
        while open.len() < MAX_PROPOSALS {
            let Reverse(mut next) = open.pop()?;
            if reached[next.nodes[1] as usize] {
                continue;
            } else if next.state == State::Unexamined {
                if let Some((_, cost)) = self.examine(next.nodes) {
                    let total = (f32::from_bits(next.before) + cost).to_bits();
                    open.push(Reverse(Proposal { total, state: State::Examined, ..next }));
                }
                continue;
            } else if next.first.is_none() && next.state == State::Examined {
                let Some(obstacle) = self.examine(next.nodes).and_then(|it| self.obstacle(it.0))
                else {
                    continue;
                };
                next.first = Some(firsts.len());
                firsts.push(obstacle);
            }
            if targets.contains(&next.nodes[1]) {
                return Some(firsts.swap_remove(next.first?));
            }
            reached[next.nodes[1] as usize] = true;
            self.propose(
                next.nodes[1],
                (f32::from_bits(next.total), next.first),
                radius,
                &reached,
                &mut open,
            );
        }
        None
    }
}

/// `None` if a target is among the reached nodes, or if no way to one can be imagined.
pub fn first_obstacle(site: &Site, reached: &[bool], targets: &BTreeSet<u32>) -> Option<Obstacle> {
    let surface = &site.graph.surface;
    let is_border = surface.patches().iter().map(|it| {
        let has_edge =
            it.spots.iter().any(|spot| surface.clearance(*spot) <= 2.0 * surface.cell_size());
        !it.is_dangerous
            && (has_edge || it.neighbours.iter().any(|it| surface.patch(it.0).is_dangerous))
    });
    let movers = site.graph.movers().map(|(node, id, swept)| (node, (id, swept))).collect();
    let search = Search { site, movers, is_border: is_border.collect() };
    let is_there = targets.iter().any(|it| reached[*it as usize]);
    SEARCH_RADII
        .into_iter()
        .filter(|_| !is_there)
        .find_map(|it| search.run(reached.into(), targets, it))
}
