//! The states from which no try led to the goal, gathered into traps.

use std::collections::BTreeSet;

use glam::Vec3;
use playcrew_game::TICKS_PER_SECOND;
use playcrew_playtest::Attempt;
use playcrew_project::json::to_value;
use playcrew_results::{StateChange, Trap, point};
use rustc_hash::FxHashSet;

use super::Audit;
use super::archive::{Archive, Footing, Node};
use super::conclusion::Doubts;
use super::features::Feature;

/// How long a player is left to itself, to see whether it stands or dies.
const IDLE_SECONDS: [u32; 2] = [3, 15];
const ENDLESS_DEATHS: usize = 3;
const SAME_TRAP: f32 = 3.0;

pub struct Softlock<'a> {
    pub feet: Vec3,
    pub tries: u32,
    pub trap: Trap,
    /// It ends in the trap.
    pub replay: Attempt<'a>,
}

/// Whether two dead ends are the same fault. `is_doomed` says that the first's situation finishes
/// from nowhere, and so is the fault itself.
fn is_alike(first: &Node, other: &Node, is_doomed: bool) -> bool {
    let (a, b) = (first.key.region, other.key.region);
    let is_one_island =
        matches!(a.footing, Footing::Island(_)) && a.situation.layout == b.situation.layout;
    is_doomed && a.situation == b.situation
        || a.footing == b.footing && (is_one_island || first.feet.distance(other.feet) < SAME_TRAP)
}

/// The states, and all that they lead to.
fn onward(archive: &Archive, mut waiting: Vec<usize>) -> BTreeSet<usize> {
    let mut all = BTreeSet::new();
    while let Some(at) = waiting.pop() {
        if all.insert(at) {
            waiting.extend(&archive.nodes[at].next);
        }
    }
    all
}

impl<'a> Audit<'a> {
    /// How the vars and things that count differ there from the start.
    fn changes(&self, archive: &Archive, node: &Node) -> Vec<StateChange> {
        let (rules, mut all) = (&self.level.rules, Vec::new());
        let scene = node.snapshot.as_ref().map(|it| it.game.observe().scene());
        let is_gone = |id: &u32| {
            rules.initial().scene().is_active(*id) && scene.is_some_and(|it| !it.is_active(*id))
        };
        for it in node.readings.iter().filter(|it| !archive.features.ignores(&it.feature)) {
            let value = it.value.clone();
            match &it.feature {
                Feature::Var(owner, name) => {
                    let entity = owner.map(|id| rules.name(id));
                    all.push(StateChange::Var { entity, name: name.clone(), value });
                }
                Feature::State(id) => {
                    all.push(StateChange::State { entity: rules.name(*id), value })
                }
                Feature::Group(index) => {
                    let gone = self.watchlist.group(*index).filter(is_gone);
                    all.extend(gone.map(|id| StateChange::Gone { entity: rules.name(id) }));
                }
            }
        }
        all
    }

    /// `None` for a state that is only on its way to a death.
    fn confirm(&self, archive: &Archive, node: &Node, tries: u32) -> Option<Softlock<'a>> {
        let (mut replay, abilities) = (self.replay(&node.trail), self.abilities);
        replay.release_all();
        let earlier = replay.run().deaths.len();
        replay.step_to(node.trail.ticks + IDLE_SECONDS[0] * TICKS_PER_SECOND);
        if replay.run().deaths.len() == earlier && abilities.is_grounded(replay.state()) {
            let trap = Trap::Stranded(self.changes(archive, node));
            return Some(Softlock { feet: node.feet, tries, trap, replay });
        }
        let end = node.trail.ticks + IDLE_SECONDS[1] * TICKS_PER_SECOND;
        while replay.tick() < end && replay.run().deaths.len() <= earlier + ENDLESS_DEATHS {
            replay.step();
        }
        let deaths = replay.run().deaths.get(earlier..).filter(|it| it.len() >= ENDLESS_DEATHS)?;
        let trap = Trap::DeathLoop {
            checkpoint: node.key.region.checkpoint.map(|id| self.level.rules.name(id)),
            cause: deaths[deaths.len() - 1].cause.clone(),
            deaths: deaths.len(),
        };
        Some(Softlock { feet: node.feet, tries, trap, replay })
    }

    /// With words for those that may only be beyond the bots.
    pub fn softlocks(
        &self,
        archive: &Archive,
        doubts: &Doubts,
    ) -> (Vec<Softlock<'a>>, Vec<String>) {
        let (nodes, tally) = (&archive.nodes, archive.tally());
        let finishing = nodes.iter().filter(|it| it.finishes);
        let hopeful = FxHashSet::from_iter(finishing.map(|it| it.key.region.situation));
        let is_a_loop = |it: &Node| it.key.region.footing == Footing::DeathLoop;
        // Where no run finishes, only a loop with no way out is worse off than the start.
        let is_a_dead_end = |at: &usize| {
            let is_closed =
                || onward(archive, vec![*at]).into_iter().all(|it| is_a_loop(&nodes[it]));
            !nodes[*at].finishes && (!hopeful.is_empty() || is_a_loop(&nodes[*at]) && is_closed())
        };
        let dead_ends = Vec::from_iter((0..nodes.len()).filter(is_a_dead_end));
        let (mut found, mut suspects, mut covered) = (Vec::new(), Vec::new(), BTreeSet::new());
        for (at, node) in
            dead_ends.iter().map(|at| (at, &nodes[*at])).filter(|it| it.1.is_given_up())
        {
            if covered.contains(at) {
                continue;
            }
            let is_doomed = !is_a_loop(node) && !hopeful.contains(&node.key.region.situation);
            let alike =
                dead_ends.iter().copied().filter(|it| is_alike(node, &nodes[*it], is_doomed));
            let trap = onward(archive, alike.collect());
            let own = onward(archive, vec![*at]);
            if own.iter().any(|it| tally[&nodes[*it].key.region].seeks == 0) {
                suspects.push(format!(
                    "the ways on from {} were not all tried",
                    to_value(point(node.feet))
                ));
                covered.extend(own);
                continue;
            }
            // A ledge over a pit, or a key spent before a door, is the fault that it leads to.
            let is_known = !is_doomed && !own.is_disjoint(&covered);
            let tries = trap.iter().map(|it| nodes[*it].seeks + nodes[*it].flails).sum();
            if !is_known {
                let Some(softlock) = self.confirm(archive, node, tries) else { continue };
                match doubts.near(own.iter().map(|it| nodes[*it].feet)) {
                    None => found.push(softlock),
                    Some(why) => suspects.push(format!(
                        "bots found no way on from {}, but {why}",
                        to_value(point(node.feet))
                    )),
                }
            }
            covered.extend(trap);
        }
        (found, suspects)
    }
}
