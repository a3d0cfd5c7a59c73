//! The states from which no try led to the goal, gathered into traps.

use std::collections::BTreeSet;

use glam::Vec3;
use playcrew_game::TICKS_PER_SECOND;
use playcrew_playtest::Attempt;
use playcrew_project::Result;
use playcrew_project::json::to_value;
use playcrew_results::{StateChange, Trap, point};
use rustc_hash::FxHashSet;

use super::Audit;
use super::archive::{Archive, Footing, Node};
use crate::features::Feature;
use crate::moves::{Answer, Doubt, Query, search};

/// A player that is alive and standing after this many seconds without input is stranded.
const STRANDED_SECONDS: u32 = 3;
/// Any other is watched for up to this many seconds, to see whether it keeps dying.
const DEATH_LOOP_SECONDS: u32 = 15;
const DEATH_LOOP_DEATHS: usize = 3;
const TRAP_MERGE_DISTANCE: f32 = 3.0;
/// A search for a way out is run from only this many dead ends, and from fewer in another engine.
const MAX_SEARCHES: [usize; 2] = [64, 4];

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

    /// Searches for moves from a state. `None` if it has lost its snapshot.
    fn search_from(&self, node: &Node<'a>, explores: bool) -> Result<Option<Answer>> {
        let mut query = Query { explores, ..self.guidance.query() };
        // A slow game's audit is short, and a search of that length would settle nothing.
        query.max_ticks.take_if(|_| self.level.game.is_external());
        let from = node.snapshot.as_ref().map(|it| (it, &node.history));
        from.map(|from| search(self.level, Some(from), query, self.progress)).transpose()
    }

    /// Where no run finishes, the places that count as the way on: the start, and the state that is
    /// nearest to a goal. A place that leads to neither is a trap.
    fn waypoints<'n>(&self, archive: &'n Archive<'a>) -> Vec<&'n Node<'a>> {
        let (rules, nodes) = (&self.level.rules, &archive.nodes);
        let missed = rules.goals.iter().filter(|id| !archive.seen.goals.contains(id));
        let nearest = missed.map(|id| rules.initial().bounds(*id)).filter_map(|goal| {
            nodes.iter().min_by(|a, b| goal.distance(a.feet).total_cmp(&goal.distance(b.feet)))
        });
        let all = Vec::from_iter(nearest);
        if all.is_empty() { all } else { nodes.first().into_iter().chain(all).collect() }
    }

    /// The states that no play has led on from, to the goal or else to one of the waypoints.
    fn dead_ends(&self, archive: &Archive, waypoints: &[&Node]) -> Vec<usize> {
        let nodes = &archive.nodes;
        if nodes.iter().any(|it| it.leads_to_goal) {
            return (0..nodes.len()).filter(|at| !nodes[*at].leads_to_goal).collect();
        }
        let footing = |at: usize| nodes[at].key.region.footing;
        let mut open = FxHashSet::from_iter(waypoints.iter().map(|it| it.key.region.footing));
        open.insert(Footing::Other);
        let leads_out = |at: &usize, open: &FxHashSet<_>| {
            !open.contains(&footing(*at))
                && footing(*at) != Footing::DeathLoop
                && nodes[*at].next.iter().any(|it| open.contains(&footing(*it)))
        };
        while let Some(at) = (0..nodes.len()).find(|at| leads_out(at, &open)) {
            open.insert(footing(at));
        }
        let is_a_dead_end = |at: &usize| match footing(*at) {
            Footing::DeathLoop => reachable_from(archive, vec![*at])
                .into_iter()
                .all(|it| footing(it) == Footing::DeathLoop),
            own => !waypoints.is_empty() && !open.contains(&own),
        };
        (0..nodes.len()).filter(is_a_dead_end).collect()
    }

    /// The softlocks, and descriptions of the dead ends that could not be confirmed.
    pub fn softlocks(
        &self,
        archive: &Archive<'a>,
        limitations: &[String],
    ) -> Result<(Vec<Softlock<'a>>, Vec<String>)> {
        let (nodes, stats) = (&archive.nodes, archive.region_stats());
        let finishing = nodes.iter().filter(|it| it.leads_to_goal);
        let mut winnable = FxHashSet::from_iter(finishing.map(|it| it.key.region.world));
        let (has_finished, waypoints) = (!winnable.is_empty(), self.waypoints(archive));
        let is_a_loop = |it: &Node| it.key.region.footing == Footing::DeathLoop;
        let has_had_its_tries = |it: &Node| match has_finished || is_a_loop(it) {
            true => it.is_exhausted(),
            false => it.snapshot.is_some() && !archive.is_undecided(it, stats[&it.key.region]),
        };
        let dead_ends = self.dead_ends(archive, &waypoints);
        let (mut found, mut unconfirmed, mut covered) = (Vec::new(), Vec::new(), BTreeSet::new());
        let (mut searches, mut escaped) = (0, FxHashSet::default());
        for (at, node) in
            dead_ends.iter().map(|at| (at, &nodes[*at])).filter(|it| has_had_its_tries(it.1))
        {
            if covered.contains(at) || escaped.contains(&node.key.region) {
                continue;
            }
            let place = to_value(point(node.feet));
            let is_unwinnable =
                has_finished && !is_a_loop(node) && !winnable.contains(&node.key.region.world);
            let alike = dead_ends
                .iter()
                .copied()
                .filter(|it| is_same_trap(node, &nodes[*it], is_unwinnable));
            let trap = reachable_from(archive, alike.collect());
            let own = reachable_from(archive, vec![*at]);
            if own.iter().any(|it| stats[&nodes[*it].key.region].goal_tries == 0) {
                unconfirmed.push(format!("the ways on from {place} were not all tried"));
                covered.extend(own);
                continue;
            }
            // A state that leads into a known trap, such as a ledge over a pit, is the same fault.
            let is_known = !is_unwinnable && !own.is_disjoint(&covered);
            let tries = trap.iter().map(|it| nodes[*it].goal_tries + nodes[*it].random_plays).sum();
            if !is_known {
                let Some(softlock) = self.confirm(archive, node, tries) else { continue };
                let mut doubt = limitations.first().cloned();
                if doubt.is_none() && !is_a_loop(node) {
                    searches += 1;
                    let answer =
                        if searches <= MAX_SEARCHES[usize::from(self.level.game.is_external())] {
                            self.search_from(node, !has_finished)?
                        } else {
                            None
                        };
                    let gets_out = |it: &Answer| {
                        it.win.is_some()
                            || !has_finished && waypoints.iter().any(|to| it.has_reached(to.feet))
                    };
                    if answer.as_ref().is_some_and(gets_out) {
                        escaped.insert(node.key.region);
                        winnable.insert(node.key.region.world);
                        continue;
                    }
                    doubt = answer
                        .map_or(Some(Doubt::OutOfBudget), |it| it.doubts.first().copied())
                        .map(Doubt::describe);
                }
                match doubt {
                    None => found.push(softlock),
                    Some(why) => {
                        unconfirmed.push(format!("bots found no way on from {place}, but {why}"))
                    }
                }
            }
            covered.extend(trap);
        }
        Ok((found, unconfirmed))
    }
}
