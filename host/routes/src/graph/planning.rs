//! The cheapest way to a target, as legs for a bot to follow.

use glam::{Vec3, Vec3Swizzles};
use playcrew_game::Observation;
use playcrew_game::rules::is_goal_in_sight;
use playcrew_nav::{PatchId, Search, Spot};
use playcrew_scene::{Bounds, Entity, EntityId};
use rustc_hash::FxHashMap;

use super::RouteGraph;
use super::jumps::Leap;
use super::open_country::Approach;
use super::overlay::{Overlay, PlacedLink};
use super::rides::Transfer;
use super::walks::avoid_cost;
use crate::links::{Link, LinkId};

/// A goal that has to be touched is jumped at only if this share of a jump gets to it.
const CONTACT_RISE_SHARE: f32 = 0.8;

// Costs are in metres of walking.
const UNPROVEN_COST: f32 = 60.0;
const RIDE_COST: f32 = 8.0;

/// Where the player stands, and on what.
#[derive(Clone, Copy)]
pub struct Origin {
    pub feet: Vec3,
    pub ground: Option<EntityId>,
}

impl From<Vec3> for Origin {
    fn from(feet: Vec3) -> Self {
        Self { feet, ground: None }
    }
}

/// Where a plan is to end: within `reach` of any of the boxes.
pub struct PlanTargets<'a> {
    pub boxes: &'a [Bounds],
    pub reach: f32,
    /// A box that belongs to one of these goals must be in sight in `state`, as a goal must be.
    pub goals: &'a [EntityId],
    pub state: &'a dyn Observation,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Gait {
    Walk,
    Jump,
    Drop,
    /// Onto or off a moving platform.
    Transfer,
    Link(LinkId),
}

/// How likely a plan is to get there.
#[derive(Clone, Copy, PartialEq)]
pub enum Prospect {
    /// Every jump in it is proven, and it keeps out of hazards.
    Sure,
    /// The plan has an unproven jump, or crosses a hazard.
    Doubtful,
    /// The plan does not reach a target, and ends as near to one as it can.
    Short,
}

#[derive(Clone, Copy)]
pub struct Leg {
    pub gait: Gait,
    pub ends: [Vec3; 2],
    /// For a walk, the clearance in metres. For a transfer, how far its ends lie from the edges.
    pub room: f32,
    /// For a transfer, the moving platform that it ends on, if any.
    pub onto: Option<EntityId>,
    /// For a transfer, the share of the longest jump that it takes at the best moment.
    pub effort: f32,
}

impl Leg {
    fn new(gait: Gait, ends: [Vec3; 2]) -> Self {
        Self { gait, ends, room: 0.0, onto: None, effort: 0.0 }
    }

    pub fn of_link(id: LinkId, link: &Link) -> Self {
        Self::new(Gait::Link(id), [link.start, link.end])
    }
}

#[derive(Clone)]
pub struct Plan {
    /// An index into the targets' boxes.
    pub target: usize,
    pub prospect: Prospect,
    /// The plan avoids hazards, and none of its jumps is too long, though some may be unproven.
    pub is_in_range: bool,
    pub legs: Vec<Leg>,
}

/// How the search got to a node. Patches are the first nodes, and moving platforms follow.
#[derive(Clone, Copy)]
pub(super) enum Step<'a> {
    Start(Option<Spot>),
    /// A jump from ground that is not part of the walkable surface, such as a crate.
    JumpToSurface(Spot),
    Walk,
    Leap(&'a Leap),
    Ride(&'a Transfer),
    Link(&'a PlacedLink<'a>),
}

/// Where a plan may end.
#[derive(Clone, Copy)]
struct Endpoint {
    /// `None` on a moving platform.
    spot: Option<Spot>,
    /// A penalty for the distance that is left to the target.
    cost: f32,
    target: usize,
}

impl RouteGraph {
    fn mover_node(&self, id: EntityId) -> Option<u32> {
        self.rides
            .movers
            .iter()
            .position(|it| it.0 == id)
            .map(|at| (self.surface.patches().len() + at) as u32)
    }

    pub(super) fn mover_of(&self, node: u32) -> Option<&(EntityId, Bounds)> {
        self.rides.movers.get((node as usize).checked_sub(self.surface.patches().len())?)
    }

    pub(super) fn start_search(&self, Origin { feet, ground }: Origin) -> Option<Search<Step<'_>>> {
        let (mut search, surface) = (Search::default(), &self.surface);
        if let Some(node) = ground.and_then(|id| self.mover_node(id)) {
            search.push(node, 0.0, None, Step::Start(None));
        } else if let Some(spot) = self.spot_at(feet) {
            search.push(surface.patch_of(spot), 0.0, None, Step::Start(Some(spot)));
        } else {
            let jump_range = self.jump_range(-2.0)?;
            let jump = |id: PatchId| {
                let distance = |spot: &Spot| self.point(*spot).distance(feet);
                let patch = Some(surface.patch(id)).filter(|it| !it.is_dangerous)?;
                let spot = surface.toward_clearance(
                    patch
                        .spots
                        .iter()
                        .copied()
                        .min_by(|a, b| distance(a).total_cmp(&distance(b)))?,
                    0.5,
                );
                let offset = self.point(spot) - feet;
                (offset.xz().length() < 0.85 * self.jump_range(offset.y)?
                    && self.is_path_clear(feet, self.point(spot)))
                .then_some((spot, offset.length()))
            };
            let jumps = Vec::from_iter(
                surface.patches_under(feet - jump_range, feet + jump_range).filter_map(jump),
            );
            if jumps.is_empty() {
                return None;
            }
            for (spot, length) in jumps {
                search.push(surface.patch_of(spot), 3.0 * length, None, Step::JumpToSurface(spot));
            }
        }
        Some(search)
    }

    /// The edges from a node, with their costs. `allows_risk` adds hazards, unproven leaps and
    /// obstructed ways.
    pub(super) fn edges<'a>(
        &'a self,
        node: u32,
        overlay: &'a Overlay,
        allows_risk: bool,
    ) -> impl Iterator<Item = (u32, f32, Step<'a>)> {
        let (surface, patch) = (&self.surface, self.surface.patches().get(node as usize));
        let walks = patch.into_iter().flat_map(move |own| {
            own.neighbours.iter().filter(move |it| {
                allows_risk || own.is_dangerous || !surface.patch(it.0).is_dangerous
            })
        });
        let leaps = patch.into_iter().flat_map(move |_| self.leaps(node));
        let ride = move |it: &Transfer| {
            RIDE_COST
                + 10.0 * it.effort
                + self.mover_of(node.max(it.to)).map_or(0.0, |it| it.1.size().max_element() / 2.0)
        };
        let rides = self.rides.from.get(&node).into_iter().flatten();
        let links = overlay.links.get(&node).into_iter().flatten();
        let with_risk = move |(to, cost, via): (u32, f32, Step<'a>)| {
            let is_risky = overlay.obstructs(to)
                || match via {
                    Step::Leap(it) => {
                        !it.is_proven
                            || overlay.obstructs_leap(|| [it.from, it.to].map(|it| self.point(it)))
                    }
                    Step::Ride(it) => overlay.obstructs_leap(|| it.ends),
                    _ => false,
                };
            (allows_risk || !is_risky).then_some((
                to,
                cost + UNPROVEN_COST * f32::from(is_risky),
                via,
            ))
        };
        walks
            .map(|(to, cost)| (*to, *cost, Step::Walk))
            .chain(leaps.map(|it| (surface.patch_of(it.to), it.cost, Step::Leap(it))))
            .chain(rides.map(move |it| (it.to, ride(it), Step::Ride(it))))
            .filter_map(with_risk)
            .chain(links.map(|it| (surface.patch_of(it.ends[1]), it.cost, Step::Link(it))))
    }

    /// The best endpoint on each node from which a target is within reach.
    fn endpoints(
        &self,
        &PlanTargets { boxes, reach, goals, state }: &PlanTargets,
        platforms: &[(EntityId, Bounds)],
    ) -> FxHashMap<u32, Endpoint> {
        let (surface, height, mut endpoints) =
            (&self.surface, self.abilities.body.height, FxHashMap::<u32, Endpoint>::default());
        let mut offer = |node: u32, endpoint: Endpoint| {
            let known = endpoints.entry(node).or_insert(endpoint);
            if endpoint.cost < known.cost {
                *known = endpoint;
            }
        };
        let goals = Vec::from_iter(goals.iter().map(|id| (*id, state.bounds(*id))));
        for (target_index, target) in boxes.iter().enumerate() {
            let goal = goals.iter().find(|it| it.1 == *target).map(|it| it.0);
            let rise = if reach > 0.5 { self.abilities.limits.height() } else { 0.0 };
            let entity = goal.and_then(|id| state.scene().get(id));
            let (reach, rise) = match entity.is_some_and(|it| it.has_tag(Entity::CONTACT_TAG)) {
                true => (reach.min(self.abilities.body.radius + 0.2), CONTACT_RISE_SHARE * rise),
                false => (reach, rise),
            };
            let zone = Bounds {
                min: target.min - Vec3::new(reach, height + rise, reach),
                max: target.max + Vec3::new(reach, 0.5, reach),
            };
            for id in surface
                .patches_under(zone.min, zone.max)
                .filter(|it| !surface.patch(*it).is_dangerous)
            {
                let cost = |spot: Spot| {
                    let feet = self.point(spot);
                    let separation =
                        target.gap(&Bounds { min: feet, max: feet + Vec3::Y * height * 0.8 });
                    (separation.xz().length() <= reach && zone.distance(feet) == 0.0).then(|| {
                        (
                            spot,
                            4.0 * separation.length()
                                + 8.0 * separation.y
                                + (feet - target.centre()).xz().length().min(1.5),
                        )
                    })
                };
                let mut near =
                    Vec::from_iter(surface.patch(id).spots.iter().filter_map(|it| cost(*it)));
                near.sort_by(|a, b| a.1.total_cmp(&b.1));
                let sees = |(spot, _): &&(Spot, f32)| {
                    let eye = self.point(*spot) + Vec3::Y * height / 2.0;
                    match goal {
                        Some(id) => {
                            is_goal_in_sight(state, [self.abilities.player, id], *target, eye)
                        }
                        None => self.is_in_sight(eye, target.nearest(eye)),
                    }
                };
                if let Some(&(spot, cost)) = near.iter().step_by(3).find(sees) {
                    offer(id, Endpoint { spot: Some(spot), cost, target: target_index });
                }
            }
            for (id, platform) in platforms.iter().filter(|(_, platform)| {
                zone.distance(platform.nearest(target.centre()).with_y(platform.max.y)) == 0.0
            }) {
                if let Some(node) = self.mover_node(*id) {
                    let cost = 2.0 + 8.0 * platform.gap(target).length();
                    offer(node, Endpoint { spot: None, cost, target: target_index });
                }
            }
        }
        endpoints
    }

    /// The patches from which a target is within reach.
    pub fn patches_near(&self, targets: &PlanTargets) -> Vec<PatchId> {
        self.endpoints(targets, &[]).into_keys().collect()
    }

    /// The cheapest way to any target. `platforms` are the moving platforms as they are now.
    pub fn plan(
        &self,
        origin: Origin,
        overlay: &Overlay,
        targets: &PlanTargets,
        avoided: &[Bounds],
        platforms: &[(EntityId, Bounds)],
    ) -> Option<Plan> {
        let (surface, endpoints) = (&self.surface, self.endpoints(targets, platforms));
        let avoid_cost = |point: Vec3| avoid_cost(avoided, point);
        let penalty = |node: u32, via: &Step| match via {
            _ if avoided.is_empty() => 0.0,
            Step::Leap(leap) => avoid_cost(self.point(leap.from)) + avoid_cost(self.point(leap.to)),
            Step::Ride(it) => avoid_cost(it.ends[0]),
            Step::Link(it) => avoid_cost(it.link.start),
            _ => avoid_cost(self.point(surface.patch(node).centre)),
        };
        let ends = Vec::from_iter(endpoints.keys().copied());
        let estimate = self.estimator(targets.boxes, overlay);
        let mut safe_search = None;
        for prospect in [Prospect::Sure, Prospect::Doubtful] {
            let (mut search, mut best, mut reached) =
                (self.start_search(origin)?, None::<(f32, u32)>, Vec::new());
            let is_cut_off =
                self.is_cut_off(origin.feet, &ends, overlay, prospect == Prospect::Doubtful);
            let mut approach = Approach::default();
            while let Some((node, cost)) =
                search.pop().filter(|it| best.is_none_or(|best| it.1 + estimate(it.0) < best.0))
            {
                let total = endpoints.get(&node).map(|it| (cost + it.cost, node));
                best = total.filter(|it| best.is_none_or(|best| it.0 < best.0)).or(best);
                reached.push(node);
                if is_cut_off && approach.has_stalled(estimate(node)) {
                    break;
                }
                // A `for` is slower over a chain of iterators.
                let edges = self.edges(node, overlay, prospect == Prospect::Doubtful);
                edges.for_each(|(to, edge_cost, via)| {
                    let cost = cost + edge_cost + penalty(to, &via);
                    search.push_with_estimate(to, cost, || estimate(to), Some(node), via);
                });
            }
            if let Some((_, node)) = best {
                let Endpoint { spot: end, target, .. } = endpoints[&node];
                let path = search.path_to(node);
                let is_in_range = path.iter().all(|(node, via)| match via {
                    Step::Leap(leap) => leap.is_proven || leap.effort <= 1.0,
                    _ => surface.patches().get(*node as usize).is_none_or(|it| !it.is_dangerous),
                });
                return Some(Plan {
                    target,
                    prospect,
                    is_in_range,
                    legs: self.legs(origin.feet, &path, end, avoided),
                });
            }
            safe_search = safe_search.or(Some((search, reached)));
            if endpoints.is_empty() {
                break;
            }
        }
        // No target can be reached, so get as near to one as the safe ways allow.
        let (search, reached) = safe_search?;
        let separation = |bounds: Bounds| {
            targets
                .boxes
                .iter()
                .map(|it| it.gap(&bounds).length())
                .zip(0..)
                .min_by(|a, b| a.0.total_cmp(&b.0))
                .unwrap_or((0.0, 0))
        };
        let score = |node: &u32| {
            separation(Bounds { min: surface.patch(*node).min, max: surface.patch(*node).max }).0
                + 0.02 * search.cost(*node).unwrap_or(0.0)
        };
        let node = reached
            .into_iter()
            .filter(|it| self.mover_of(*it).is_none())
            .min_by(|a, b| score(a).total_cmp(&score(b)))?;
        let of_spot = |spot: &Spot| separation(Bounds::around(self.point(*spot), Vec3::ZERO));
        let end = surface
            .patch(node)
            .spots
            .iter()
            .copied()
            .min_by(|a, b| of_spot(a).0.total_cmp(&of_spot(b).0))?;
        Some(Plan {
            target: of_spot(&end).1,
            prospect: Prospect::Short,
            is_in_range: false,
            legs: self.legs(origin.feet, &search.path_to(node), Some(end), avoided),
        })
    }

    fn legs(
        &self,
        feet: Vec3,
        path: &[(u32, Step)],
        end: Option<Spot>,
        avoided: &[Bounds],
    ) -> Vec<Leg> {
        let (surface, mut legs, mut patches, mut spot) =
            (&self.surface, Vec::<Leg>::new(), Vec::new(), None);
        let walk = |legs: &mut Vec<Leg>,
                    from: Option<Spot>,
                    to: Spot,
                    exactly: Vec3,
                    patches: &[PatchId]| {
            let Some(from) = from else { return };
            let corners = self.walk([from, to], patches, avoided);
            let (room, corners) =
                corners.split_last().map_or((0.0, &[][..]), |it| (it.0.clearance, it.1));
            for (point, room) in corners
                .iter()
                .map(|it| (self.align(it.point), it.clearance))
                .chain([(exactly, room)])
            {
                let start = legs.last().map_or(feet, |it| it.ends[1]);
                legs.push(Leg { room, ..Leg::new(Gait::Walk, [start, point]) });
            }
        };
        for &(node, via) in path {
            match via {
                Step::Start(own) => spot = own,
                Step::Walk => {}
                Step::JumpToSurface(to) => {
                    let gait = if self.abilities.jump.is_some() { Gait::Jump } else { Gait::Drop };
                    legs.push(Leg::new(gait, [feet, self.point(*spot.insert(to))]));
                }
                Step::Leap(leap) => {
                    let [line_up, take_off] = self.take_off(leap);
                    let island = surface.patch(surface.patch_of(leap.from)).island;
                    let near = surface
                        .nearest(line_up, 0.4, [0.4; 2], |it| {
                            surface.patch(surface.patch_of(it)).island == island
                        })
                        .unwrap_or(leap.from);
                    walk(
                        &mut legs,
                        spot,
                        near,
                        line_up,
                        &[std::mem::take(&mut patches), vec![surface.patch_of(near)]].concat(),
                    );
                    legs.push(Leg::new(
                        if leap.jumps { Gait::Jump } else { Gait::Drop },
                        [take_off, self.point(*spot.insert(leap.to))],
                    ));
                }
                Step::Link(it) => {
                    walk(&mut legs, spot, it.ends[0], it.link.start, &std::mem::take(&mut patches));
                    legs.push(Leg::of_link(it.id, it.link));
                    spot = Some(it.ends[1]);
                }
                Step::Ride(it) => {
                    let onto = self.mover_of(node).map(|it| it.0);
                    if let Some(stop) = it.spot
                        && onto.is_some()
                    {
                        walk(&mut legs, spot, stop, it.ends[0], &std::mem::take(&mut patches));
                    }
                    spot = it.spot.filter(|_| onto.is_none());
                    legs.push(Leg {
                        room: self.overhang(),
                        onto,
                        effort: it.effort,
                        ..Leg::new(Gait::Transfer, it.ends)
                    });
                }
            }
            if self.mover_of(node).is_none() {
                patches.push(node);
            }
        }
        if let Some(end) = end {
            walk(&mut legs, spot, end, self.point(end), &patches);
        }
        legs
    }
}

impl Plan {
    pub fn links(&self) -> impl Iterator<Item = LinkId> {
        self.legs.iter().filter_map(|it| if let Gait::Link(id) = it.gait { Some(id) } else { None })
    }
}
