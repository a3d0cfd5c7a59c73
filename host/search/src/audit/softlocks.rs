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
use super::conclusion::BotLimitations;
use super::features::Feature;

/// A player that is alive and standing after this many seconds without input is stranded.
const STRANDED_SECONDS: u32 = 3;
/// Any other is watched for up to this many seconds, to see whether it keeps dying.
const DEATH_LOOP_SECONDS: u32 = 15;
const DEATH_LOOP_DEATHS: usize = 3;
const TRAP_MERGE_DISTANCE: f32 = 3.0;

pub struct Softlock<'a> {
    pub feet: Vec3,
    pub tries: u32,
    pub trap: Trap,
    /// It ends in the trap.
    pub replay: Attempt<'a>,
}

/// Whether two dead ends are the same fault. `is_unwinnable` says that no state with the first
/// one's world key leads to the goal, so the fault is in the world and not in the place.
fn is_same_trap(first: &Node, other: &Node, is_unwinnable: bool) -> bool {
    let (a, b) = (first.key.region, other.key.region);
    let is_one_island = matches!(a.footing, Footing::Island(_)) && a.world.layout == b.world.layout;
    is_unwinnable && a.world == b.world
        || a.footing == b.footing
            && (is_one_island || first.feet.distance(other.feet) < TRAP_MERGE_DISTANCE)
}

/// The states, and all that they lead to.
fn reachable_from(archive: &Archive, mut waiting: Vec<usize>) -> BTreeSet<usize> {
    let mut all = BTreeSet::new();
    while let Some(at) = waiting.pop() {
        if all.insert(at) {
            waiting.extend(&archive.nodes[at].next);
        }
    }
    all
}

impl<'a> Audit<'a> {
    /// How the vars and entities that count differ between this state and the start.
    fn changes(&self, archive: &Archive, node: &Node) -> Vec<StateChange> {
        let (rules, mut all) = (&self.level.rules, Vec::new());
        let scene = node.snapshot.as_ref().map(|it| it.game.observe().scene());
        let is_gone = |id: &u32| {
            rules.initial().scene().is_active(*id) && scene.is_some_and(|it| !it.is_active(*id))
        };
        for it in node.feature_values.iter().filter(|it| !archive.features.ignores(&it.feature)) {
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
                    let gone = self.feature_reader.group(*index).filter(is_gone);
                    all.extend(gone.map(|id| StateChange::Gone { entity: rules.name(id) }));
                }
            }
        }
        all
    }

    /// Replays the way to a state, and sees what kind of trap it is. `None` for a state that is
    /// only on its way to a death.
    fn confirm(&self, archive: &Archive, node: &Node, tries: u32) -> Option<Softlock<'a>> {
        let (mut replay, abilities) = (self.replay(&node.history), self.abilities);
        replay.release_all();
        let earlier = replay.run().deaths.len();
        replay.step_to(node.history.ticks + STRANDED_SECONDS * TICKS_PER_SECOND);
        if replay.run().deaths.len() == earlier && abilities.is_grounded(replay.state()) {
            let trap = Trap::Stranded(self.changes(archive, node));
            return Some(Softlock { feet: node.feet, tries, trap, replay });
        }
        let end = node.history.ticks + DEATH_LOOP_SECONDS * TICKS_PER_SECOND;
        while replay.tick() < end && replay.run().deaths.len() <= earlier + DEATH_LOOP_DEATHS {
            replay.step();
        }
        let deaths =
            replay.run().deaths.get(earlier..).filter(|it| it.len() >= DEATH_LOOP_DEATHS)?;
        let trap = Trap::DeathLoop {
            checkpoint: node.key.region.checkpoint.map(|id| self.level.rules.name(id)),
            cause: deaths[deaths.len() - 1].cause.clone(),
            deaths: deaths.len(),
        };
        Some(Softlock { feet: node.feet, tries, trap, replay })
    }

    /// The softlocks, and descriptions of the dead ends that could not be confirmed.
    pub fn softlocks(
        &self,
        archive: &Archive,
        limitations: &BotLimitations,
    ) -> (Vec<Softlock<'a>>, Vec<String>) {
        let (nodes, stats) = (&archive.nodes, archive.region_stats());
        let finishing = nodes.iter().filter(|it| it.leads_to_goal);
        let winnable = FxHashSet::from_iter(finishing.map(|it| it.key.region.world));
        let is_a_loop = |it: &Node| it.key.region.footing == Footing::DeathLoop;
        // Where no run finishes, only a loop with no way out is worse off than the start.
        let is_a_dead_end = |at: &usize| {
            let is_closed =
                || reachable_from(archive, vec![*at]).into_iter().all(|it| is_a_loop(&nodes[it]));
            !nodes[*at].leads_to_goal
                && (!winnable.is_empty() || is_a_loop(&nodes[*at]) && is_closed())
        };
        let dead_ends = Vec::from_iter((0..nodes.len()).filter(is_a_dead_end));
        let (mut found, mut unconfirmed, mut covered) = (Vec::new(), Vec::new(), BTreeSet::new());
        for (at, node) in
            dead_ends.iter().map(|at| (at, &nodes[*at])).filter(|it| it.1.is_exhausted())
        {
            if covered.contains(at) {
                continue;
            }
            let is_unwinnable = !is_a_loop(node) && !winnable.contains(&node.key.region.world);
            let alike = dead_ends
                .iter()
                .copied()
                .filter(|it| is_same_trap(node, &nodes[*it], is_unwinnable));
            let trap = reachable_from(archive, alike.collect());
            let own = reachable_from(archive, vec![*at]);
            if own.iter().any(|it| stats[&nodes[*it].key.region].goal_tries == 0) {
                unconfirmed.push(format!(
                    "the ways on from {} were not all tried",
                    to_value(point(node.feet))
                ));
                covered.extend(own);
                continue;
            }
            // A state that leads into a known trap, such as a ledge over a pit, is the same fault.
            let is_known = !is_unwinnable && !own.is_disjoint(&covered);
            let tries = trap.iter().map(|it| nodes[*it].goal_tries + nodes[*it].random_plays).sum();
            if !is_known {
                let Some(softlock) = self.confirm(archive, node, tries) else { continue };
                match limitations.near(own.iter().map(|it| nodes[*it].feet)) {
                    None => found.push(softlock),
                    Some(why) => unconfirmed.push(format!(
                        "bots found no way on from {}, but {why}",
                        to_value(point(node.feet))
                    )),
                }
            }
            covered.extend(trap);
        }
        (found, unconfirmed)
    }
}
