//! The cheapest way to a target, as legs for a bot to follow.

use glam::{Vec3, Vec3Swizzles};
use playcrew_game::Observation;
use playcrew_game::rules::is_goal_in_sight;
use playcrew_nav::{PatchId, Search, Spot};
use playcrew_scene::{Bounds, EntityId};
use rustc_hash::{FxHashMap, FxHashSet};

use super::RouteGraph;
use super::links::Link;
use super::rides::Transfer;
use crate::geometry::{gap, grown};

/// Costs, in metres of walking.
const SHUNNED: f32 = 25.0;
const UNPROVEN: f32 = 60.0;
const RIDE: f32 = 8.0;
/// A patch that is smaller, in square metres, is no place of its own.
const LEAST_PLACE: f32 = 0.6;

/// Where a plan is to end: within `reach` of any of the boxes.
pub struct PlanTargets<'a> {
    pub boxes: &'a [Bounds],
    pub reach: f32,
    /// A box that is one of theirs has to be seen as a goal must, in the level as it now is.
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
}

/// How likely a plan is to get there.
#[derive(Clone, Copy, PartialEq)]
pub enum Prospect {
    /// Every jump in it is proven, and it keeps out of hazards.
    Sure,
    /// It has an unproven jump, or crosses a hazard.
    Doubtful,
    /// It only gets as near as it can.
    Short,
}

pub struct Leg {
    pub gait: Gait,
    pub ends: [Vec3; 2],
    pub room: f32,
    pub onto: Option<EntityId>,
    pub effort: f32,
}

pub struct Plan {
    pub target: usize,
    pub prospect: Prospect,
    /// It keeps out of hazards, and none of its jumps is too long, though some may be unproven.
    pub is_in_range: bool,
    pub legs: Vec<Leg>,
}

#[derive(Clone, Copy)]
pub struct ReachablePlace {
    pub patch: PatchId,
    pub point: Vec3,
    pub returns: bool,
}

#[derive(Clone, Copy)]
enum How<'a> {
    Start(Option<Spot>),
    /// From ground that the surface lacks, such as a crate.
    Leap(Spot),
    Walk,
    Link(&'a Link),
    Ride(&'a Transfer),
}

/// Where a plan may end, what that costs, and for which target.
type Ending = (Option<Spot>, f32, usize);

impl RouteGraph {
    fn mover_node(&self, id: EntityId) -> Option<u32> {
        self.rides
            .movers
            .iter()
            .position(|it| it.0 == id)
            .map(|at| (self.surface.patches().len() + at) as u32)
    }

    fn mover_of(&self, node: u32) -> Option<&(EntityId, Bounds)> {
        self.rides.movers.get((node as usize).checked_sub(self.surface.patches().len())?)
    }

    fn begin(&self, feet: Vec3, ground: Option<EntityId>) -> Option<Search<How<'_>>> {
        let (mut search, surface) = (Search::default(), &self.surface);
        if let Some(node) = ground.and_then(|id| self.mover_node(id)) {
            search.push(node, 0.0, None, How::Start(None));
        } else if let Some(spot) = self.spot_at(feet) {
            search.push(surface.patch_of(spot), 0.0, None, How::Start(Some(spot)));
        } else {
            let range = self.range(-2.0)?;
            let leap = |id: PatchId| {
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
                (offset.xz().length() < 0.85 * self.range(offset.y)?
                    && self.is_open(feet, self.point(spot)))
                .then_some((spot, offset.length()))
            };
            let leaps =
                Vec::from_iter(surface.patches_under(feet - range, feet + range).filter_map(leap));
            leaps.first()?;
            leaps.into_iter().for_each(|(spot, length)| {
                search.push(surface.patch_of(spot), 3.0 * length, None, How::Leap(spot))
            });
        }
        Some(search)
    }

    fn edges(&self, node: u32, dares: bool) -> impl Iterator<Item = (u32, f32, How<'_>)> {
        let (surface, patch) = (&self.surface, self.surface.patches().get(node as usize));
        let walks = patch.into_iter().flat_map(move |own| {
            own.neighbours
                .iter()
                .filter(move |it| dares || own.is_dangerous || !surface.patch(it.0).is_dangerous)
        });
        let links = patch
            .into_iter()
            .flat_map(move |_| self.links(node))
            .filter(move |it| dares || it.is_proven);
        let ride = move |it: &Transfer| {
            RIDE + 10.0 * it.effort
                + self.mover_of(node.max(it.to)).map_or(0.0, |it| it.1.size().max_element() / 2.0)
        };
        walks
            .map(|(to, cost)| (*to, *cost, How::Walk))
            .chain(links.map(|it| {
                (
                    surface.patch_of(it.to),
                    it.cost + if it.is_proven { 0.0 } else { UNPROVEN },
                    How::Link(it),
                )
            }))
            .chain(
                self.rides
                    .from
                    .get(&node)
                    .into_iter()
                    .flatten()
                    .map(move |it| (it.to, ride(it), How::Ride(it))),
            )
    }

    fn endings(
        &self,
        &PlanTargets { boxes, reach, goals, state }: &PlanTargets,
        decks: &[(EntityId, Bounds)],
    ) -> FxHashMap<u32, Ending> {
        let (surface, height, mut endings) =
            (&self.surface, self.abilities.body.height, FxHashMap::<u32, Ending>::default());
        let mut offer = |node: u32, ending: Ending| {
            let known = endings.entry(node).or_insert(ending);
            *known = if ending.1 < known.1 { ending } else { *known };
        };
        let goals = Vec::from_iter(goals.iter().map(|id| (*id, state.bounds(*id))));
        for (number, target) in boxes.iter().enumerate() {
            let goal = goals.iter().find(|it| it.1 == *target).map(|it| it.0);
            let rise = if reach > 0.5 { self.abilities.limits.height() } else { 0.0 };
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
                    let apart =
                        gap(target, &Bounds { min: feet, max: feet + Vec3::Y * height * 0.8 });
                    (apart.xz().length() <= reach && zone.distance(feet) == 0.0).then(|| {
                        (
                            spot,
                            4.0 * apart.length()
                                + 8.0 * apart.y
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
                near.iter()
                    .step_by(3)
                    .find(sees)
                    .inspect(|(spot, cost)| offer(id, (Some(*spot), *cost, number)));
            }
            for (id, deck) in decks.iter().filter(|(_, deck)| {
                zone.distance(deck.nearest(target.centre()).with_y(deck.max.y)) == 0.0
            }) {
                self.mover_node(*id).inspect(|node| {
                    offer(*node, (None, 2.0 + 8.0 * gap(deck, target).length(), number))
                });
            }
        }
        endings
    }

    /// `decks` are the moving platforms as they are now.
    pub fn plan(
        &self,
        feet: Vec3,
        ground: Option<EntityId>,
        targets: &PlanTargets,
        shunned: &[Bounds],
        decks: &[(EntityId, Bounds)],
    ) -> Option<Plan> {
        let (surface, endings) = (&self.surface, self.endings(targets, decks));
        let shun = |point: Vec3| {
            SHUNNED * shunned.iter().filter(|it| it.distance(point) == 0.0).count() as f32
        };
        let toll = |node: u32, how: &How| match how {
            _ if shunned.is_empty() => 0.0,
            How::Link(link) => shun(self.point(link.from)) + shun(self.point(link.to)),
            How::Ride(it) => shun(it.ends[0]),
            _ => shun(self.point(surface.patch(node).centre)),
        };
        let mut sure = None;
        for prospect in [Prospect::Sure, Prospect::Doubtful] {
            let (mut search, mut best, mut reached) =
                (self.begin(feet, ground)?, None::<(f32, u32)>, Vec::new());
            while let Some((node, cost)) =
                search.pop().filter(|it| best.is_none_or(|best| it.1 < best.0))
            {
                let total = endings.get(&node).map(|it| (cost + it.1, node));
                best = total.filter(|it| best.is_none_or(|best| it.0 < best.0)).or(best);
                reached.push(node);
                for (to, step, how) in self.edges(node, prospect == Prospect::Doubtful) {
                    search.push(to, cost + step + toll(to, &how), Some(node), how);
                }
            }
            if let Some((_, node)) = best {
                let (end, _, target) = endings[&node];
                let way = search.path_to(node);
                let is_in_range = way.iter().all(|(node, how)| match how {
                    How::Link(link) => link.is_proven || link.effort <= 1.0,
                    _ => surface.patches().get(*node as usize).is_none_or(|it| !it.is_dangerous),
                });
                return Some(Plan {
                    target,
                    prospect,
                    is_in_range,
                    legs: self.legs(feet, &way, end, &shun),
                });
            }
            sure = sure.or(Some((search, reached)));
            if endings.is_empty() {
                break;
            }
        }
        let (search, reached) = sure?;
        let apart = |bounds: Bounds| {
            targets
                .boxes
                .iter()
                .map(|it| gap(it, &bounds).length())
                .zip(0..)
                .min_by(|a, b| a.0.total_cmp(&b.0))
                .unwrap_or((0.0, 0))
        };
        let badness = |node: &u32| {
            apart(Bounds { min: surface.patch(*node).min, max: surface.patch(*node).max }).0
                + 0.02 * search.cost(*node).unwrap_or(0.0)
        };
        let node = reached
            .into_iter()
            .filter(|it| self.mover_of(*it).is_none())
            .min_by(|a, b| badness(a).total_cmp(&badness(b)))?;
        let of_spot = |spot: &Spot| apart(Bounds::around(self.point(*spot), Vec3::ZERO));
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
            legs: self.legs(feet, &search.path_to(node), Some(end), &shun),
        })
    }

    fn legs(
        &self,
        feet: Vec3,
        way: &[(u32, How)],
        end: Option<Spot>,
        shun: &dyn Fn(Vec3) -> f32,
    ) -> Vec<Leg> {
        let (surface, mut legs, mut patches, mut spot) =
            (&self.surface, Vec::<Leg>::new(), Vec::new(), None);
        let leg = |gait, ends| Leg { gait, ends, room: 0.0, onto: None, effort: 0.0 };
        let walk = |legs: &mut Vec<Leg>,
                    from: Option<Spot>,
                    to: Spot,
                    exactly: Vec3,
                    patches: &[PatchId]| {
            let Some(from) = from else { return };
            let mut corners = surface.walk(from, to, patches, &|point| shun(point) / 4.0);
            let room = corners.pop().map_or(0.0, |it| it.clearance);
            for (point, room) in corners
                .into_iter()
                .map(|it| (self.align(it.point), it.clearance))
                .chain([(exactly, room)])
            {
                let start = legs.last().map_or(feet, |it| it.ends[1]);
                legs.push(Leg { room, ..leg(Gait::Walk, [start, point]) });
            }
        };
        for &(node, how) in way {
            match how {
                How::Start(own) => spot = own,
                How::Walk => {}
                How::Leap(to) => {
                    let gait = if self.abilities.jump.is_some() { Gait::Jump } else { Gait::Drop };
                    legs.push(leg(gait, [feet, self.point(*spot.insert(to))]));
                }
                How::Link(link) => {
                    let [line_up, take_off] = self.take_off(link);
                    let island = surface.patch(surface.patch_of(link.from)).island;
                    let near = surface
                        .nearest(line_up, 0.4, [0.4; 2], |it| {
                            surface.patch(surface.patch_of(it)).island == island
                        })
                        .unwrap_or(link.from);
                    walk(
                        &mut legs,
                        spot,
                        near,
                        line_up,
                        &[std::mem::take(&mut patches), vec![surface.patch_of(near)]].concat(),
                    );
                    legs.push(leg(
                        if link.jumps { Gait::Jump } else { Gait::Drop },
                        [take_off, self.point(*spot.insert(link.to))],
                    ));
                }
                How::Ride(it) => {
                    let onto = self.mover_of(node).map(|it| it.0);
                    it.spot.filter(|_| onto.is_some()).inspect(|stop| {
                        walk(&mut legs, spot, *stop, it.ends[0], &std::mem::take(&mut patches))
                    });
                    spot = it.spot.filter(|_| onto.is_none());
                    legs.push(Leg {
                        room: self.overhang(),
                        onto,
                        effort: it.effort,
                        ..leg(Gait::Transfer, it.ends)
                    });
                }
            }
            patches.extend(self.mover_of(node).is_none().then_some(node));
        }
        end.inspect(|end| walk(&mut legs, spot, *end, self.point(*end), &patches));
        legs
    }

    pub fn places(&self, feet: Vec3, ground: Option<EntityId>) -> Vec<ReachablePlace> {
        let Some(mut search) = self.begin(feet, ground) else { return Vec::new() };
        let (mut reached, mut sources) = (Vec::new(), FxHashMap::<u32, Vec<u32>>::default());
        while let Some((node, cost)) = search.pop() {
            reached.push(node);
            for (to, step, how) in self.edges(node, false) {
                search.push(to, cost + step, Some(node), how);
                sources.entry(to).or_default().push(node);
            }
        }
        let (mut returning, mut waiting) =
            (FxHashSet::default(), Vec::from_iter(reached.first().copied()));
        while let Some(node) = waiting.pop() {
            waiting.extend(
                returning.insert(node).then(|| sources.get(&node)).flatten().into_iter().flatten(),
            );
        }
        let place = |id: u32| {
            let patch = self.surface.patches().get(id as usize).filter(|it| !it.is_dangerous)?;
            let least = if self.lane.is_some() { 0.0 } else { LEAST_PLACE };
            (self.surface.area(patch) >= least).then(|| ReachablePlace {
                patch: id,
                point: self.point(patch.centre),
                returns: returning.contains(&id),
            })
        };
        reached.into_iter().filter_map(place).collect()
    }
}

impl Plan {
    /// Whether any of these is near its way.
    pub fn passes(&self, things: &[Bounds]) -> bool {
        let along =
            |leg: &Leg| Bounds::of_points(leg.ends).map(|it| grown(it, Vec3::new(1.0, 2.0, 1.0)));
        self.legs
            .iter()
            .filter_map(along)
            .any(|way| things.iter().any(|it| gap(it, &way) == Vec3::ZERO))
    }
}
