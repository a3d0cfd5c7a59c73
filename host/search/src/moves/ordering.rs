//! The search over a level's states. It does every errand that changes something, seeks new moves
//! when none is left, and goes back to put an errand off when that leads nowhere.

mod errands;
mod learning;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use glam::{IVec3, Vec3};
use playcrew_routes::{Guide, Link, Origin, RouteGraph};
use playcrew_scene::{Bounds, EntityId};
use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::facts::Settled;
use super::node::{Node, Stage};
use super::playing::{Failure, Played};
use super::seeking::{Effort, Find, Gain, Seeker};
use super::situation::{Situation, Thing};
use super::targets::{Target, TargetId};
use super::{Context, Doubt, TICKS_PER_PATCH};
use crate::features::hash;

/// A link leads past a thing if it comes within this many metres.
const PASSING_DISTANCE: f32 = 1.0;
/// The links to one piece of ground that may fail in one state.
const MAX_FAILED_LINKS: usize = 3;
/// How many other orders of errands are tried, and how many of those where nothing was seen to be lost.
const MAX_REORDERINGS: [usize; 2] = [64, 12];
/// A move that misses by fewer metres may be possible after all.
const NEAR_MISS: f32 = 0.12;

pub struct Ordering<'s, 'a> {
    context: &'s Context<'a>,
    pub guide: Guide,
    seeker: Seeker,
    /// The level as the search began.
    first: Arc<Settled<'a>>,
    nodes: Vec<Node<'a>>,
    /// A hash of the facts, the ground and the postponed errands of each state that has been made.
    seen: FxHashSet<u64>,
    layouts: BTreeSet<u64>,
    reorderings: [usize; 2],
    /// How many obstructions were known when it began.
    first_obstructions: usize,
    pub doubts: Vec<Doubt>,
    /// The ground that any state has led to, in centimetres.
    pub ground: FxHashSet<IVec3>,
    pub winner: Option<Played<'a>>,
}

impl<'s, 'a> Ordering<'s, 'a> {
    pub fn new(context: &'s Context<'a>, guide: Guide, start: Arc<Played<'a>>) -> Self {
        let (first, origin) = context.settle_played(&start, start.snapshot.game.observe());
        let mut search = Self {
            context,
            first_obstructions: guide.obstructions.len(),
            guide,
            seeker: Seeker::new(context.level.config.seed),
            first: first.clone(),
            nodes: Vec::new(),
            seen: FxHashSet::default(),
            layouts: BTreeSet::new(),
            reorderings: [0; 2],
            doubts: Vec::new(),
            ground: FxHashSet::default(),
            winner: None,
        };
        let graph = search.graph_of(&first);
        search.nodes.push(Node {
            played: start,
            pending: None,
            history: &first.facts | &first.lasting,
            situation: Situation::new(context, first, graph),
            origin,
            stage: Stage::NewThings,
            earlier_ground: Arc::default(),
            is_passing: false,
            family: 0,
            tried: BTreeMap::new(),
            minor: BTreeSet::new(),
            postponed: BTreeSet::new(),
            works: BTreeMap::new(),
            footing: BTreeMap::new(),
            has_walked_to_goals: false,
            reach_version: None,
        });
        search
    }

    fn graph_of(&mut self, settled: &Settled) -> Arc<RouteGraph> {
        let graph = self.context.analysis.graph(settled.snapshot.game.observe());
        if self.layouts.insert(graph.layout.key) && self.layouts.len() > 1 {
            self.context.spend(TICKS_PER_PATCH * graph.surface.patches().len() as u64);
        }
        graph
    }

    /// Searches until the level is finished or nothing is left to try. Returns false if the budget
    /// ran out first.
    pub fn run(&mut self) -> bool {
        while self.winner.is_none() {
            let due =
                self.nodes.iter().enumerate().rev().min_by_key(|it| (it.1.stage, it.1.is_passing));
            let Some(at) = due.map(|it| it.0) else { break };
            if !self.context.may_go_on() {
                return false;
            }
            let mut node = self.nodes.remove(at);
            let doubts = self.doubts.len();
            self.advance(&mut node);
            if node.passes_too_soon(self.context) {
                self.doubts.truncate(doubts);
            }
            self.nodes.insert(at, node);
            self.nodes.retain(|it| it.stage != Stage::Done);
        }
        true
    }

    fn advance(&mut self, node: &mut Node<'a>) {
        let context = self.context;
        if node.is_waiting() {
            return self.resume(node);
        }
        node.update_reach(context, &self.guide);
        if context.seeks_goal
            && !node.has_walked_to_goals
            && node.leads_to_goals(context, &self.guide)
        {
            if self.realise(node) {
                node.has_walked_to_goals =
                    matches!(self.play(node, None), Err(Failure::NoFinish | Failure::NoRoute));
            }
            return;
        }
        let (next, effort) = match node.stage {
            Stage::NewThings => (Stage::QuickMoves, None),
            Stage::QuickMoves => (Stage::MinorThings, Some(Effort::Quick)),
            Stage::MinorThings => (Stage::OldThings, None),
            Stage::OldThings => (Stage::FairMoves, None),
            Stage::FairMoves => (Stage::PostponedThings, Some(Effort::Fair)),
            Stage::PostponedThings => (Stage::ThoroughMoves, None),
            Stage::ThoroughMoves => (Stage::Done, Some(Effort::Thorough)),
            Stage::Reordering | Stage::DoubtfulReordering | Stage::Done => return,
        };
        let has_gone_on = match effort {
            None => self.try_a_thing(node),
            Some(effort) => self.seek(node, effort),
        };
        if !has_gone_on {
            self.ground.extend(node.ground_points().map(|it| (it * 100.0).round().as_ivec3()));
            node.stage = next;
        }
    }

    /// Takes up a node that has waited to be tried in another order, unless too many have been.
    fn resume(&mut self, node: &mut Node<'a>) {
        let kind = usize::from(node.stage != Stage::Reordering);
        self.reorderings[kind] += 1;
        if self.reorderings[kind] <= MAX_REORDERINGS[kind] {
            node.situation.graph = self.graph_of(&node.situation.settled);
            (node.stage, node.reach_version) = (Stage::NewThings, None);
        } else {
            self.doubts.extend((kind == 0).then_some(Doubt::ManyOrders));
            node.stage = Stage::Done;
        }
    }

    fn try_a_thing(&mut self, node: &mut Node<'a>) -> bool {
        let Some(thing) = node.next_thing(self.context) else { return false };
        node.tried.insert(thing.id, hash(&node.situation.settled.facts));
        node.minor.remove(&thing.id);
        let target = node.situation.thing_target(self.context, thing);
        let mut finds =
            self.seeker.open(self.context, &node.situation, &target, |it| is_progress(node, it));
        if node.stage == Stage::NewThings && finds.iter().any(|it| is_minor(node, it)) {
            // Of a door that opens for whoever comes, a link through it says enough.
            let is_passed = |it: &(EntityId, Bounds)| {
                let mut plain = self
                    .guide
                    .passages
                    .iter()
                    .map(|id| &self.guide.links[*id])
                    .filter(|it| !it.is_conditional);
                plain.any(|link| {
                    link.path.iter().any(|point| it.1.distance(*point) < PASSING_DISTANCE)
                })
            };
            let is_known = |it: &Find| matches!(&it.gain, Gain::Change(it) if !it.moved.is_empty() && it.moved.iter().all(is_passed));
            if self.context.analysis.is_small()
                || !finds.iter().filter(|it| is_minor(node, it)).all(is_known)
            {
                node.minor.insert(thing.id);
            }
            finds.retain(|it| !is_minor(node, it));
        }
        self.adopt(node, finds, &[target]);
        true
    }

    fn seek(&mut self, node: &mut Node<'a>, effort: Effort) -> bool {
        let targets = node.targets(self.context);
        let finds = self.seeker.seek(self.context, &node.situation, &targets, effort);
        if finds.is_empty() && effort == Effort::Thorough {
            let is_touched = |it: &&Target| {
                self.seeker.optimiser(self.context, &node.situation, it).miss == Some(0.0)
            };
            let touched = targets.iter().filter(is_touched).filter_map(|it| it.thing);
            let touched = Vec::from_iter(touched.map(|it| it.id).chain(node.tried.keys().copied()));
            // Ground behind a thin wall is near, and has not been nearly got to.
            let in_sight = targets.iter().filter(|it| it.is_in_sight());
            for target in in_sight.filter(|it| it.area >= 1.0 || it.is_promising) {
                let miss = self.seeker.optimiser(self.context, &node.situation, target).miss;
                // A thing whose box was touched to no effect has not been missed.
                let is_near = |it: &f32| *it < NEAR_MISS && (*it > 0.0 || target.thing.is_none());
                let miss =
                    miss.filter(is_near).filter(|_| !self.is_thrown_off(node, target, &touched));
                self.doubts.extend(miss.map(|_| Doubt::NearMiss(target.point)));
            }
        }
        let has_found = !finds.is_empty();
        self.adopt(node, finds, &targets);
        has_found
    }

    /// Whether the target is ground in a trigger that has been got to, and that lets nobody stand.
    fn is_thrown_off(&self, node: &Node<'a>, target: &Target, touched: &[EntityId]) -> bool {
        let covers = |it: &Thing| {
            !it.is_solid && it.bounds.distance(target.point) < NEAR_MISS && touched.contains(&it.id)
        };
        let settled = &node.situation.settled.snapshot;
        target.thing.is_none()
            && node.situation.things.iter().any(covers)
            && !self.context.rehearse(settled, |it| it.place(target.point))
    }

    /// Keeps what the finds come to: links to new ground, or else one errand.
    fn adopt(&mut self, node: &mut Node<'a>, mut finds: Vec<Find<'a>>, targets: &[Target]) {
        let context = self.context;
        for target in targets.iter().filter(|target| finds.iter().any(|it| it.target == target.id))
        {
            self.seeker.optimiser(context, &node.situation, target).finds += 1;
        }
        finds.sort_by_key(|it| {
            (!matches!(it.gain, Gain::Finish), !is_progress(node, it), it.link.steps.len())
        });
        let (landings, errands): (Vec<_>, Vec<_>) =
            finds.into_iter().partition(|it| matches!(it.gain, Gain::NewGround));
        if !errands.first().is_some_and(|it| matches!(it.gain, Gain::Finish))
            && self.add_passages(node, &landings)
        {
            // The thing may do more than lead on, so it has another turn.
            if let [Target { id: TargetId::Thing(id), .. }] = targets {
                node.tried.remove(id);
            }
            for other in self
                .nodes
                .iter_mut()
                .filter(|it| it.family == node.family && !it.is_passing && !it.is_waiting())
            {
                other.stage = Stage::NewThings;
            }
            return node.stage = Stage::NewThings;
        }
        let mut seen = BTreeSet::new();
        for find in errands {
            let is_new = match &find.gain {
                Gain::Change(settled) => seen.insert(hash(&settled.facts)),
                _ => true,
            };
            if is_new && self.winner.is_none() && self.do_errand(node, &find) {
                break;
            }
        }
    }

    fn add_passages(&mut self, node: &mut Node<'a>, finds: &[Find<'a>]) -> bool {
        let (context, graph) = (self.context, node.situation.graph.clone());
        let patch = |point: Vec3| graph.spot_at(point).map(|it| graph.surface.patch_of(it));
        let island = |it: &Find| patch(it.link.end).map(|id| graph.surface.patch(id).island);
        // Two finds for each piece of ground are refined, and the more forgiving is kept.
        let chosen = finds.iter().enumerate().filter(|(at, it)| {
            finds[..*at].iter().filter(|other| island(other) == island(it)).count() < 2
        });
        // A way that works in experiments and keeps failing in play is not taken up for ever.
        let failed = node.works.iter().filter(|it| !it.1).map(|it| &self.guide.links[*it.0]);
        let failed =
            Vec::from_iter(failed.map(|it| patch(it.end).map(|id| graph.surface.patch(id).island)));
        let chosen = chosen.filter(|(_, it)| {
            failed.iter().filter(|other| **other == island(it)).count() < MAX_FAILED_LINKS
        });
        let refine = |(_, find): (usize, &Find<'a>)| {
            let link = context.refine(&node.situation, find)?;
            let is_conditional = !context.is_at_the_start
                || context.rehearse(&self.first.snapshot, |it| it.opening(&link)).is_none();
            Some(Link { is_conditional, ..link })
        };
        let mut links: Vec<_> =
            Vec::from_iter(chosen).into_par_iter().with_max_len(1).filter_map(refine).collect();
        links.sort_by(|a, b| {
            b.tolerance
                .timing
                .total_cmp(&a.tolerance.timing)
                .then(a.steps.len().cmp(&b.steps.len()))
        });
        let count = self.guide.passages.len();
        for link in links {
            if patch(link.end).is_some_and(|id| node.situation.is_new(id)) {
                graph.prove_from(link.end);
                node.works.insert(self.guide.links.len(), true);
                self.guide.passages.push(self.guide.links.len());
                self.guide.links.push(link);
                node.update_reach(context, &self.guide);
            }
        }
        self.guide.passages.len() > count
    }
}

/// Whether a find leads to new ground or the finish, or makes something true for good that has not
/// been on the way to this node.
fn is_progress(node: &Node, find: &Find) -> bool {
    match &find.gain {
        Gain::Change(settled) => !settled.lasting.is_subset(&node.history),
        Gain::NewGround | Gain::Finish => true,
    }
}

/// Whether a find changes something only for a while, or changes nothing but the thing's own vars.
fn is_minor(node: &Node, find: &Find) -> bool {
    let (Gain::Change(settled), TargetId::Thing(id)) = (&find.gain, find.target) else {
        return false;
    };
    let is_still_there = settled.snapshot.game.observe().scene().is_active(id);
    let is_private = settled.lasting.difference(&node.history).all(|it| it.owner == Some(id));
    !is_progress(node, find) || is_private && is_still_there && settled.moved.is_empty()
}

impl<'a> Context<'a> {
    /// The level once it has settled from a state, and where the player stands in that state.
    fn settle_played(
        &self,
        played: &Played<'a>,
        before: &dyn playcrew_game::Observation,
    ) -> (Arc<Settled<'a>>, Origin) {
        let state = played.snapshot.game.observe();
        let origin = Origin {
            feet: self.abilities.feet(state),
            ground: state.ground(self.abilities.player),
        };
        (self.rehearse(&played.snapshot, |it| Arc::new(self.settle(it, before))), origin)
    }
}
