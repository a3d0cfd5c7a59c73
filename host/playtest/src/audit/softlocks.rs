//! The states from which no try led to the goal, gathered into traps.

use std::collections::BTreeSet;

use glam::Vec3;
use playcrew_project::json::to_value;
use playcrew_sim::TICKS_PER_SECOND;
use rustc_hash::FxHashSet;

use super::Audit;
use super::archive::{Archive, Footing, Node};
use super::conclusion::Doubts;
use super::features::Feature;
use crate::Attempt;
use crate::bot::routes::is_grounded;
use crate::report::point;

/// How long a player is left to itself, to see whether it stands or dies.
const IDLE_SECONDS: [u32; 2] = [3, 15];
const ENDLESS_DEATHS: usize = 3;
const SAME_TRAP: f32 = 3.0;
const MAX_CHANGES_TOLD: usize = 6;

pub struct Softlock<'a> {
    pub feet: Vec3,
    pub summary: String,
    pub details: String,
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
    fn changes(&self, archive: &Archive, node: &Node) -> String {
        let (name, stage) =
            (|id| self.course.yardstick.name(id), node.moment.as_ref().map(|it| it.stage()));
        let mut all = Vec::new();
        for it in node.readings.iter().filter(|it| !archive.features.ignores(&it.feature)) {
            let value = it.value.to_json().to_string();
            let value = playcrew_project::shorten(&value, 60);
            match &it.feature {
                Feature::Var(Some(id), var) => all.push(format!("{}.{var} is {value}", name(*id))),
                Feature::Var(None, var) => all.push(format!("the game's {var} is {value}")),
                Feature::State(id) => all.push(format!("{} is in the state {value}", name(*id))),
                Feature::Group(index) => {
                    let opening = &self.course.yardstick.opening.scene;
                    let is_gone = |id: &u32| {
                        opening.is_active(*id) && stage.is_some_and(|it| !it.scene.is_active(*id))
                    };
                    all.extend(
                        self.watchlist
                            .group(*index)
                            .filter(is_gone)
                            .map(|id| format!("{} is gone", name(id))),
                    );
                }
            }
        }
        all.truncate(MAX_CHANGES_TOLD);
        if all.is_empty() { String::new() } else { format!(" By then {}.", all.join(", ")) }
    }

    /// `None` for a state that is only on its way to a death.
    fn confirm(&self, archive: &Archive, node: &Node, tries: u32) -> Option<Softlock<'a>> {
        let (mut replay, kit) = (self.replay(&node.trail), &self.scout.kit);
        replay.world.stage.input.releases().into_iter().for_each(|it| _ = replay.give(it));
        let (earlier, place) = (replay.run().deaths.len(), to_value(point(node.feet)));
        replay.step_to(node.trail.ticks + IDLE_SECONDS[0] * TICKS_PER_SECOND);
        if replay.run().deaths.len() == earlier && is_grounded(kit, &replay.world.stage) {
            let details = format!(
                "The replay ends there, alive. None of {tries} tries from there reached the goal, or any place that leads to it.{}",
                self.changes(archive, node)
            );
            let summary = format!("A player can be stranded near {place}");
            return Some(Softlock { feet: node.feet, summary, details, replay });
        }
        let end = node.trail.ticks + IDLE_SECONDS[1] * TICKS_PER_SECOND;
        while replay.tick() < end && replay.run().deaths.len() <= earlier + ENDLESS_DEATHS {
            replay.step();
        }
        let deaths = replay.run().deaths.get(earlier..).filter(|it| it.len() >= ENDLESS_DEATHS)?;
        let after = node.key.region.checkpoint.map(|id| self.course.yardstick.name(id));
        let summary = format!(
            "A player who comes back at {} dies again and again, near {place}",
            after.as_deref().unwrap_or("the start")
        );
        let details = format!(
            "The cause is {} each time, and none of {tries} tries got away from it. The replay ends with {} such deaths.",
            deaths[deaths.len() - 1].cause,
            deaths.len()
        );
        Some(Softlock { feet: node.feet, summary, details, replay })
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
