//! The places and things that an audit has to try before it can say that it has tried all.

use std::collections::VecDeque;

use glam::Vec3;
use playcrew_game::Observation;
use playcrew_game::rules::hazards;
use playcrew_sandbox::Random;
use playcrew_scene::{Entity, EntityId};
use rustc_hash::{FxHashMap, FxHashSet};

use super::Audit;
use super::archive::{Archive, Cell, Footing, Node, Situation, cell};
use super::features::Feature;

/// The routes of a layout are dear, so only this many are searched for new ground.
const MAX_LAYOUTS: usize = 32;
/// How far past an edge the player is sent.
const OVER_THE_EDGE: f32 = 1.2;

#[derive(Clone, Copy, PartialEq)]
pub enum Sight {
    /// Ground to stand on, in some layout that leads to it.
    Ground { point: Vec3, layout: u64 },
    /// Past an edge with nothing under it.
    Edge { point: Vec3, layout: u64 },
    /// Ground with no way back, where whatever was left behind is lost.
    Drop { point: Vec3, footing: Footing, situation: Situation },
    /// To touch and to use.
    Thing { id: EntityId, situation: Situation },
    /// A death after a checkpoint, to see where the player comes back.
    Death { checkpoint: Option<EntityId> },
}

#[derive(Clone, Copy)]
pub struct Item {
    pub sight: Sight,
    pub tries: u32,
}

#[derive(Default)]
struct Survey {
    cells: FxHashSet<Cell>,
    /// Those from which it was made.
    footings: FxHashSet<Footing>,
    drops: Vec<(Vec3, Footing)>,
}

pub struct Agenda {
    random: Random,
    pub waiting: VecDeque<Item>,
    /// All the ground that routes lead to, in any layout.
    pub ground: FxHashSet<Cell>,
    edge_cells: FxHashSet<Cell>,
    /// Where a player can die: past each edge, and in each hazard.
    pub dangers: Vec<Vec3>,
    surveys: FxHashMap<u64, Survey>,
    pub unsurveyed: FxHashSet<u64>,
    situations: FxHashSet<Situation>,
    checkpoints: FxHashSet<Option<EntityId>>,
    /// The things that are on it, or have been, in some situation.
    things: FxHashSet<EntityId>,
    /// How many states there were when it last looked.
    looked_at: usize,
}

impl Sight {
    /// How often it is tried if it is not done.
    pub fn due_tries(&self) -> u32 {
        match self {
            Self::Ground { .. } => 2,
            Self::Death { .. } => 3,
            Self::Edge { .. } | Self::Drop { .. } | Self::Thing { .. } => 1,
        }
    }

    /// Whether some episode has happened to do it, or it has come to be needless.
    pub fn is_done(&self, archive: &Archive) -> bool {
        let mut regions = archive.regions.iter();
        match *self {
            Self::Ground { point, .. } => archive.has_reached(cell(point)),
            Self::Edge { .. } => false,
            Self::Drop { footing, situation, .. } => {
                regions.clone().all(|it| it.situation != situation)
                    || regions.any(|it| it.situation == situation && it.footing == footing)
            }
            Self::Thing { situation, .. } => regions.all(|it| it.situation != situation),
            Self::Death { checkpoint } => archive.seen.died_after.contains(&checkpoint),
        }
    }
}

impl Agenda {
    pub fn new(seed: u64) -> Self {
        Self {
            random: Random::guest(!seed),
            waiting: VecDeque::new(),
            ground: FxHashSet::default(),
            edge_cells: FxHashSet::default(),
            dangers: Vec::new(),
            surveys: FxHashMap::default(),
            unsurveyed: FxHashSet::default(),
            situations: FxHashSet::default(),
            checkpoints: FxHashSet::default(),
            things: FxHashSet::default(),
            looked_at: 0,
        }
    }

    /// The states are numbered anew.
    pub fn look_again(&mut self) {
        self.looked_at = 0;
    }

    /// Adds what the states that are new since the last call bring into reach.
    pub fn extend(&mut self, audit: &Audit, archive: &Archive) {
        let mut sights = Vec::new();
        for node in &archive.nodes[std::mem::replace(&mut self.looked_at, archive.nodes.len())..] {
            let region = node.key.region;
            let Some(state) = node.snapshot.as_ref().map(|it| it.game.observe()) else { continue };
            if region.footing == Footing::DeathLoop {
                continue;
            }
            self.survey(audit, node, state, &mut sights);
            if self.situations.insert(region.situation) {
                self.add_situation(audit, archive, region.situation, state, &mut sights);
            }
            if self.checkpoints.insert(region.checkpoint) {
                sights.push(Sight::Death { checkpoint: region.checkpoint });
            }
        }
        sights.sort_by_cached_key(|_| self.random.draw());
        for sight in sights {
            // What can change the level goes first, since it may bring more to do.
            match sight {
                Sight::Ground { .. } | Sight::Edge { .. } => {
                    self.waiting.push_back(Item { sight, tries: 0 })
                }
                _ => {
                    let at = self.random.draw() as usize % (self.waiting.len() / 4 + 1);
                    self.waiting.insert(at, Item { sight, tries: 0 });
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
        sights: &mut Vec<Sight>,
    ) {
        let (region, layout) = (node.key.region, node.key.region.situation.layout);
        if self.surveys.len() >= MAX_LAYOUTS && !self.surveys.contains_key(&layout) {
            self.unsurveyed.insert(layout);
            return;
        }
        if self.surveys.is_empty() {
            self.dangers.extend(hazards(state).map(|id| state.bounds(id).nearest(node.feet)));
        }
        let survey = self.surveys.entry(layout).or_default();
        if survey.cells.contains(&node.key.cell) || !survey.footings.insert(region.footing) {
            return;
        }
        let graph = audit.analysis.graph(state);
        let mut places = graph.places(node.feet, state.ground(audit.abilities.player));
        places.retain(|it| !survey.cells.contains(&cell(it.point)));
        survey.cells.extend(places.iter().map(|it| cell(it.point)));
        let mut islands = FxHashSet::default();
        for it in &places {
            if self.ground.insert(cell(it.point)) {
                sights.push(Sight::Ground { point: it.point, layout });
            }
            if !it.returns && islands.insert(graph.surface.patch(it.patch).island) {
                survey.drops.push((it.point, audit.footing(it.point)));
            }
        }
        for point in graph.brinks(&places).into_iter().map(|(at, way)| at + way * OVER_THE_EDGE) {
            if self.edge_cells.insert(cell(point)) {
                self.dangers.push(point);
                sights.push(Sight::Edge { point, layout });
            }
        }
    }

    fn add_situation(
        &mut self,
        audit: &Audit,
        archive: &Archive,
        situation: Situation,
        state: &dyn Observation,
        sights: &mut Vec<Sight>,
    ) {
        let drops = self.surveys.get(&situation.layout).into_iter().flat_map(|it| &it.drops);
        sights.extend(drops.map(|&(point, footing)| Sight::Drop { point, footing, situation }));
        // What does nothing at first may do something once a key is held.
        let may_act = |it: &Entity| {
            let is_a_trigger = it.components.collider.as_ref().is_some_and(|it| it.is_trigger);
            let group = audit.watchlist.group_of(it.id).map(Feature::Group);
            (is_a_trigger || !it.behaviors.is_empty())
                && group.is_some_and(|it| !archive.features.ignores(&it))
        };
        let goals = &audit.level.rules.goals;
        let goals =
            goals.iter().copied().filter(|id| goals.len() > 1 && state.scene().is_active(*id));
        for id in audit.analysis.survey.points_of_interest(state).into_iter().chain(goals) {
            if self.things.insert(id) || state.scene().get(id).is_some_and(may_act) {
                sights.push(Sight::Thing { id, situation });
            }
        }
    }
}
