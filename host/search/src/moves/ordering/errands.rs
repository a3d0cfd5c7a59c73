//! Makes the states that follow an errand, and decides what becomes of the state before it.

use std::sync::Arc;

use playcrew_routes::Origin;
use playcrew_scene::EntityId;

use super::{Ordering, is_progress};
use crate::features::hash;
use crate::moves::facts::Settled;
use crate::moves::node::{Node, Stage};
use crate::moves::seeking::{Find, Gain};
use crate::moves::situation::Situation;
use crate::moves::targets::TargetId;

impl<'a> Ordering<'_, 'a> {
    /// Makes a node for the state after an errand. Returns whether the search goes on from there.
    pub(super) fn do_errand(&mut self, node: &mut Node<'a>, find: &Find<'a>) -> bool {
        let (context, is_lasting) = (self.context, is_progress(node, find));
        if let Gain::Change(settled) = &find.gain {
            let island = node
                .situation
                .graph
                .spot_at(find.link.end)
                .map(|it| node.situation.graph.surface.patch_of(it));
            let stays = island.is_some_and(|it| node.situation.reach.returns_from(it));
            // A door that opens for a while is the same change, whichever way it was opened.
            let moved = Vec::from_iter(settled.moved.iter().map(|it| it.0).filter(|_| !is_lasting));
            let was_moved = |id: &EntityId| {
                node.is_passing && node.situation.settled.moved.iter().any(|it| it.0 == *id)
            };
            let facts = if moved.is_empty() { &settled.facts } else { &settled.lasting };
            let key = (
                facts,
                &moved,
                &node.postponed,
                node.situation.reach.patches.len(),
                (!stays).then_some(find.target),
            );
            if !moved.is_empty() && moved.iter().all(was_moved) || !self.seen.insert(hash(key)) {
                return false;
            }
        }
        let Some(link) = context.refine(&node.situation, find) else { return false };
        let (id, origin) = (self.guide.links.len(), Origin::from(link.end));
        self.guide.links.push(link);
        if !self.realise(node) {
            return true;
        }
        let Gain::Change(settled) = &find.gain else {
            return self.play_errand(node, id).is_some();
        };
        let thing = match find.target {
            TargetId::Thing(id) => id,
            TargetId::Ground(_) => settled.moved[0].0,
        };
        let mut child = Node {
            pending: Some(id),
            stage: Stage::NewThings,
            earlier_ground: Arc::new(node.ground()),
            is_passing: !is_lasting,
            has_walked_to_goals: false,
            ..node.clone()
        };
        child.postponed.remove(&thing);
        child.minor.remove(&thing);
        if is_lasting {
            let rehearsed = &settled.lasting;
            let Some(played) = self.play_errand(node, id) else { return false };
            let (settled, origin) = context.settle_played(&played, node.situation.state());
            (child.played, child.pending) = (Arc::new(played), None);
            child.history.extend(rehearsed);
            child.family = self.seen.len();
            let mut lasting = settled.last.clone().map(|last| {
                let mut it = child.clone();
                self.enter(&mut it, last, origin, thing);
                it
            });
            child.is_passing = lasting.is_some();
            self.enter(&mut child, settled, origin, thing);
            let after = lasting.as_mut().unwrap_or(&mut child);
            after.update_reach(context, &self.guide);
            self.put_off(node, after, thing);
            self.nodes.extend(lasting);
        } else {
            self.enter(&mut child, settled.clone(), origin, thing);
        }
        self.nodes.push(child);
        is_lasting
    }

    /// Makes a node's state the one that follows an errand.
    fn enter(
        &mut self,
        node: &mut Node<'a>,
        settled: Arc<Settled<'a>>,
        origin: Origin,
        thing: EntityId,
    ) {
        // On a large level, a graph costs too much to build one for a passing state.
        let graph = if self.context.analysis.is_small() || !node.is_passing {
            self.graph_of(&settled)
        } else {
            node.situation.graph.clone()
        };
        node.history.extend(settled.facts.iter().chain(&settled.lasting));
        node.tried.retain(|id, _| settled.moved.iter().all(|it| it.0 != *id));
        node.tried.insert(thing, hash(&settled.facts));
        (node.situation, node.origin) = (Situation::new(self.context, settled, graph), origin);
        node.footing.retain(|_, it| it.1);
        (node.works, node.reach_version) = Default::default();
    }

    /// Decides whether a node that has been left by an errand is to be tried without it.
    fn put_off(&mut self, node: &mut Node<'a>, child: &Node<'a>, thing: EntityId) {
        let (before, after) = (&node.situation.settled, &child.situation.settled);
        let has_lost_ground =
            child.earlier_ground.difference(&child.ground()).count() > 2 + 2 * after.moved.len();
        let is_kept = |subject| after.lasting.iter().any(|it| it.subject == subject);
        let has_lost = has_lost_ground || before.lasting.iter().any(|it| !is_kept(it.subject));
        let changes_others = after
            .lasting
            .difference(&before.lasting)
            .any(|it| it.owner.is_some_and(|id| id != thing));
        let is_new = node.postponed.insert(thing) && (self.context.seeks_goal || has_lost_ground);
        node.stage = match () {
            () if is_new && has_lost => Stage::Reordering,
            () if is_new && changes_others && node.postponed.len() == 1 => {
                Stage::DoubtfulReordering
            }
            () => Stage::Done,
        };
        node.tried.remove(&thing);
        // A node that waits lets go of its graph, which may be large.
        let first_graph = self.context.analysis.initial_graph();
        node.situation.graph = first_graph.clone();
        // The rest of its family would only come to the same errand again.
        for other in self.nodes.iter_mut().filter(|it| it.family == node.family) {
            other.postponed.insert(thing);
            other.situation.graph = first_graph.clone();
            other.stage = if other.is_passing { Stage::Done } else { node.stage };
        }
    }
}
