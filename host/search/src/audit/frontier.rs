//! The places and entities that an audit must try before its search is complete.

use std::collections::{BTreeMap, VecDeque};

use glam::Vec3;
use playcrew_game::Observation;
use playcrew_game::rules::hazards;
use playcrew_routes::{OpenEdge, Origin};
use playcrew_sandbox::Random;
use playcrew_scene::{Entity, EntityId};
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::Audit;
use super::archive::{Archive, Footing, Node, WorldKey};
use super::cells::{Cell, cell};
use super::sweeping::{BlockId, block_of};
use crate::features::Feature;

/// A route graph is expensive, so only this many layouts are searched for new ground.
const MAX_LAYOUTS: usize = 32;

#[derive(Clone, Copy, PartialEq)]
pub enum Target {
    /// Ground to stand on, in some layout that leads to it.
    Ground { point: Vec3, layout: u64 },
    /// Vast ground to walk over, by its index among the frontier's blocks.
    Block { index: usize, layout: u64 },
    /// A point past an edge that has nothing under it.
    Edge { point: Vec3, layout: u64 },
    /// Ground that has to be tried in each world: where there is no way back, and where a link leads
    /// that does not always work.
    Drop { point: Vec3, footing: Footing, world: WorldKey },
    /// An entity to touch and to use.
    Entity { id: EntityId, world: WorldKey },
    /// A death after a checkpoint, to see where the player comes back.
    Death { checkpoint: Option<EntityId> },
}

/// A target, and how often it has been tried.
#[derive(Clone, Copy)]
pub struct FrontierItem {
    pub target: Target,
    pub tries: u32,
}

/// A block of vast ground.
pub struct Block {
    pub id: BlockId,
    /// Its places, less those that a trial sweep has settled.
    pub points: Vec<Vec3>,
    pub has_had_a_trial: bool,
}

/// The ground that has been listed for one layout.
#[derive(Default)]
struct LayoutSurvey {
    /// How many layouts were met before it.
    order: usize,
    /// It has been seen to go back to one of those, as a timed door does.
    is_passing: bool,
    cells: FxHashSet<Cell>,
    /// The footings from which ground has been listed.
    footings: FxHashSet<Footing>,
    /// One point on each island that has no way back.
    drops: Vec<(Vec3, Footing)>,
}

pub struct Frontier {
    random: Random,
    pub waiting: VecDeque<FrontierItem>,
    /// Things that are due again in another world. They come last, since worlds can be many.
    pub repeats: VecDeque<FrontierItem>,
    /// All the ground that routes lead to, in any layout.
    pub ground: FxHashSet<Cell>,
    pub blocks: Vec<Block>,
    /// The cells with an edge, each with whether a hazard lies under it.
    edge_cells: FxHashSet<(Cell, bool)>,
    /// Where a player can die: past each edge, and in each hazard.
    pub dangers: Vec<Vec3>,
    surveys: FxHashMap<u64, LayoutSurvey>,
    /// The layouts that were left out because of `MAX_LAYOUTS`.
    pub unsurveyed: FxHashSet<u64>,
    worlds: FxHashSet<WorldKey>,
    checkpoints: FxHashSet<Option<EntityId>>,
    /// The entities that have been a target under any world key.
    entities: FxHashSet<EntityId>,
    /// How many of the archive's states have been scanned for targets.
    scanned: usize,
}

impl Target {
    /// How many tries it gets before it is given up.
    pub fn required_tries(&self) -> u32 {
        match self {
            Self::Ground { .. } | Self::Block { .. } => 2,
            Self::Death { .. } | Self::Edge { .. } => 3,
            Self::Drop { .. } | Self::Entity { .. } => 1,
        }
    }

    /// Whether some episode has already done it, or it is no longer needed.
    pub fn is_done(&self, archive: &Archive) -> bool {
        let mut regions = archive.regions.iter();
        match *self {
            Self::Ground { point, .. } => archive.has_reached(cell(point)),
            Self::Block { .. } | Self::Edge { .. } => false,
            Self::Drop { footing, world, .. } => {
                regions.clone().all(|it| it.world != world)
                    || regions.any(|it| it.world == world && it.footing == footing)
            }
            Self::Entity { world, .. } => regions.all(|it| it.world != world),
            Self::Death { checkpoint } => archive.seen.died_after.contains(&checkpoint),
        }
    }
}

impl Frontier {
    pub fn new(seed: u64) -> Self {
        Self {
            random: Random::guest(!seed),
            waiting: VecDeque::new(),
            repeats: VecDeque::new(),
            ground: FxHashSet::default(),
            blocks: Vec::new(),
            edge_cells: FxHashSet::default(),
            dangers: Vec::new(),
            surveys: FxHashMap::default(),
            unsurveyed: FxHashSet::default(),
            worlds: FxHashSet::default(),
            checkpoints: FxHashSet::default(),
            entities: FxHashSet::default(),
            scanned: 0,
        }
    }

    /// Makes the next `extend` scan every state, as it must after they have been renumbered.
    pub fn rescan(&mut self) {
        self.scanned = 0;
    }

    /// Notes the layouts that an episode went through, in order.
    pub fn record_layouts(&mut self, layouts: &[u64]) {
        for pair in layouts.windows(2) {
            let next = self.surveys.get(&pair[1]).map(|it| it.order);
            if let Some((survey, next)) = self.surveys.get_mut(&pair[0]).zip(next) {
                survey.is_passing |= next < survey.order;
            }
        }
    }

    pub fn pop(&mut self) -> Option<FrontierItem> {
        self.waiting.pop_front().or_else(|| self.repeats.pop_front())
    }

    pub fn is_passing(&self, layout: u64) -> bool {
        self.surveys.get(&layout).is_some_and(|it| it.is_passing)
    }

    /// Adds the targets of the states that are new since the last call.
    pub fn extend(&mut self, audit: &Audit, archive: &Archive) {
        let mut targets = Vec::new();
        for node in &archive.nodes[std::mem::replace(&mut self.scanned, archive.nodes.len())..] {
            let region = node.key.region;
            let Some(state) = node.snapshot.as_ref().map(|it| it.game.observe()) else { continue };
            if region.footing == Footing::DeathLoop {
                continue;
            }
            self.survey(audit, node, state, &mut targets);
            if self.worlds.insert(region.world) {
                self.add_world_targets(audit, archive, region.world, state, &mut targets);
            }
            if self.checkpoints.insert(region.checkpoint) {
                targets.push(Target::Death { checkpoint: region.checkpoint });
            }
        }
        // Shuffle the targets.
        // Blocks go last, so that each has a state of its own by the time that it is swept.
        targets.sort_by_cached_key(|it| (matches!(it, Target::Block { .. }), self.random.draw()));
        for target in targets {
            // Targets that can change the level go near the front, since they may lead to more.
            match target {
                Target::Ground { .. } | Target::Block { .. } | Target::Edge { .. } => {
                    self.waiting.push_back(FrontierItem { target, tries: 0 })
                }
                _ => {
                    let at = self.random.draw() as usize % (self.waiting.len() / 4 + 1);
                    self.waiting.insert(at, FrontierItem { target, tries: 0 });
                }
            }
        }
    }

    /// Lists the ground that routes lead to from a state, unless an earlier survey has covered it.
    fn survey(
        &mut self,
        audit: &Audit,
        node: &Node,
        state: &dyn Observation,
        targets: &mut Vec<Target>,
    ) {
        let (region, layout) = (node.key.region, node.key.region.world.layout);
        if self.surveys.len() >= MAX_LAYOUTS && !self.surveys.contains_key(&layout) {
            self.unsurveyed.insert(layout);
            return;
        }
        if self.surveys.is_empty() {
            self.dangers.extend(hazards(state).map(|id| state.bounds(id).nearest(node.feet)));
        }
        let order = self.surveys.len();
        let survey =
            self.surveys.entry(layout).or_insert(LayoutSurvey { order, ..Default::default() });
        if survey.cells.contains(&cell(node.feet)) || !survey.footings.insert(region.footing) {
            return;
        }
        let graph = audit.analysis.graph(state);
        let guide = &audit.guidance.guide;
        let overlay = graph.overlay(guide, |id| !guide.links[id].is_conditional);
        let mut places = graph.safe_ground(
            Origin { feet: node.feet, ground: state.ground(audit.abilities.player) },
            &overlay,
        );
        places.retain(|it| !survey.cells.contains(&cell(it.point)));
        let open_edges = graph.open_edges(&places);
        places.retain(|it| graph.is_a_place(it.patch));
        survey.cells.extend(places.iter().map(|it| cell(it.point)));
        let (mut islands, mut blocks) = (FxHashSet::default(), BTreeMap::<_, Vec<_>>::new());
        let footings = places.par_iter().map(|it| graph.is_vast().then(|| audit.footing(it.point)));
        for (it, footing) in places.iter().zip(footings.collect::<Vec<_>>()) {
            if self.ground.insert(cell(it.point)) {
                match footing {
                    Some(footing @ Footing::Island(island)) if audit.is_vast(footing) => {
                        blocks.entry((island, block_of(cell(it.point)))).or_default().push(it.point)
                    }
                    _ => targets.push(Target::Ground { point: it.point, layout }),
                }
            }
            if !it.returns && islands.insert(graph.surface.patch(it.patch).island) {
                survey.drops.push((it.point, audit.footing(it.point)));
            }
        }
        for (id, points) in blocks {
            let middle = points.iter().sum::<Vec3>() / points.len() as f32;
            let central =
                points.iter().min_by(|a, b| a.distance(middle).total_cmp(&b.distance(middle)));
            targets.extend(central.map(|it| Target::Ground { point: *it, layout }));
            targets.push(Target::Block { index: self.blocks.len(), layout });
            self.blocks.push(Block { id, points, has_had_a_trial: false });
        }
        for OpenEdge { point, is_caught } in open_edges {
            if self.edge_cells.insert((cell(point), is_caught)) {
                self.dangers.push(point);
                targets.push(Target::Edge { point, layout });
            }
        }
    }

    fn add_world_targets(
        &mut self,
        audit: &Audit,
        archive: &Archive,
        world: WorldKey,
        state: &dyn Observation,
        targets: &mut Vec<Target>,
    ) {
        let drops = self.surveys.get(&world.layout).into_iter().flat_map(|it| &it.drops);
        targets.extend(drops.map(|&(point, footing)| Target::Drop { point, footing, world }));
        let guide = &audit.guidance.guide;
        let closed =
            guide.passages.iter().map(|id| &guide.links[*id]).filter(|it| it.is_conditional);
        let ends = closed.map(|it| it.end).filter(|it| !archive.has_reached(cell(*it)));
        targets.extend(ends.map(|point| Target::Drop {
            point,
            footing: audit.footing(point),
            world,
        }));
        // What does nothing at first may do something once a key is held.
        let may_act = |it: &Entity| {
            let is_a_trigger = it.components.collider.as_ref().is_some_and(|it| it.is_trigger);
            let group = audit.feature_reader.group_of(it.id).map(Feature::Group);
            (is_a_trigger || !it.behaviors.is_empty())
                && group.is_some_and(|it| !archive.features.ignores(&it))
        };
        let goals = &audit.level.rules.goals;
        let goals =
            goals.iter().copied().filter(|id| goals.len() > 1 && state.scene().is_active(*id));
        for id in audit.analysis.survey.points_of_interest(state).into_iter().chain(goals) {
            let target = Target::Entity { id, world };
            if self.entities.insert(id) {
                targets.push(target);
            } else if state.scene().get(id).is_some_and(may_act) {
                self.repeats.push_back(FrontierItem { target, tries: 0 });
            }
        }
    }
}
