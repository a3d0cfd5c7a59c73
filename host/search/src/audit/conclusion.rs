//! The limits of an audit's conclusion: what its bots cannot do, and what it left untried.

use playcrew_playtest::TestLevel;
use playcrew_project::list_names;
use playcrew_routes::Abilities;
use playcrew_scene::Entity;

use super::archive::{Archive, MAX_BYTES};
use super::frontier::{Frontier, Target};
use super::scheduler::Scheduler;
use super::{Audit, MAX_REQUIRED};
use crate::moves::Doubt;

/// An audit must stand on at least this share of the reachable ground.
const MIN_GROUND_SHARE: f64 = 0.9;

/// What a player can do and the bots cannot. Where there is any, their failure proves nothing.
pub fn limitations(level: &TestLevel, abilities: &Abilities) -> Vec<String> {
    let mut all = Vec::from_iter(level.game.not_simulated());
    let incomplete = level.rules.initial().tagged(Entity::INCOMPLETE_TAG);
    let incomplete = incomplete.into_iter().map(|id| level.rules.name(id));
    all.extend(list_names("these are tagged `incomplete`, and do not work yet", incomplete));
    if abilities.is_assumed {
        all.push("no key or action was found to move the player".into());
    }
    if level.buttons().omitted > 0 {
        all.push(format!(
            "scripts read {} more keys and actions than bots try",
            level.buttons().omitted
        ));
    }
    let compiled = level.game.scripts_of(abilities.player).filter(|it| it.inputs().is_none());
    all.extend(compiled.map(|it| {
        format!("the compiled behavior {} may read input that bots do not give", it.name())
    }));
    all
}

impl Audit<'_> {
    /// The share of the reachable ground that was stood on.
    pub fn ground_reached(&self, archive: &Archive, scheduler: &Scheduler) -> f64 {
        let ground = &scheduler.frontier.ground;
        let missed = ground.iter().filter(|it| !archive.has_reached(**it)).count();
        1.0 - missed as f64 / ground.len().max(1) as f64
    }

    /// Describes what the search still had to do, or had no room for. Unless `counts_states` is
    /// set, states that only wait for more tries for the goal are left out.
    pub fn unfinished_work(
        &self,
        archive: &Archive,
        scheduler: &Scheduler,
        counts_states: bool,
    ) -> Vec<String> {
        let Frontier { waiting, repeats, .. } = &scheduler.frontier;
        let waiting = waiting.iter().chain(repeats).map(|it| it.target);
        let waiting = Vec::from_iter(waiting.filter(|it| !it.is_done(archive)));
        let count = |is_kind: fn(&Target) -> bool| waiting.iter().filter(|it| is_kind(it)).count();
        let (stats, can_be_finished) = (archive.region_stats(), self.can_be_finished(archive));
        let undecided =
            archive.nodes.iter().filter(|it| archive.is_undecided(it, stats[&it.key.region]));
        let counts = [
            (
                count(|it| {
                    matches!(it, Target::Ground { .. } | Target::Block { .. } | Target::Drop { .. })
                }),
                "places to go to",
            ),
            (count(|it| matches!(it, Target::Edge { .. })), "edges to fall from"),
            (count(|it| matches!(it, Target::Entity { .. })), "things to use"),
            (count(|it| matches!(it, Target::Death { .. })), "checkpoints to come back to"),
            (scheduler.pending_skips(self, archive), "required checkpoints to go round"),
            (
                undecided.filter(|_| can_be_finished && counts_states).count(),
                "states to try for the goal from",
            ),
        ];
        let counts = counts.into_iter().filter(|it| it.0 > 0);
        let counts = Vec::from_iter(counts.map(|(count, what)| format!("{what} ({count})")));
        let mut left = Vec::new();
        let share = self.ground_reached(archive, scheduler);
        if share < MIN_GROUND_SHARE {
            left.push(format!("only {:.1}% of the ground was reached", 100.0 * share));
        }
        if !counts.is_empty() {
            left.push(format!(
                "the budget ended, and an audit with more `seconds` would go on; still to try: {}",
                counts.join(", ")
            ));
        }
        if self.guidance.is_partial {
            left.push(Doubt::OutOfBudget.describe());
        }
        if archive.has_overflowed {
            left.push(format!("the search filled its {} MiB, and let states go", MAX_BYTES >> 20));
        }
        if !scheduler.frontier.unsurveyed.is_empty() {
            let count = scheduler.frontier.unsurveyed.len();
            left.push(format!(
                "{count} layouts of doors and platforms were not searched for new ground"
            ));
        }
        if self.required.len() > MAX_REQUIRED {
            left.push(format!("only the first {MAX_REQUIRED} required checkpoints were watched"));
        }
        if self.feature_reader.unwatched > 0 {
            left.push(format!(
                "the vars of {} entities were not watched",
                self.feature_reader.unwatched
            ));
        }
        let mut coarse =
            archive.features.coarse_groups().filter_map(|it| self.feature_reader.group(it).next());
        if let Some(id) = coarse.next() {
            let name = self.level.rules.name(id);
            left.push(format!(
                "{name} and the like of it matter, and are too many to try in every order"
            ));
        }
        left
    }

    /// Whether there is anything that finishes the level.
    pub fn can_be_finished(&self, archive: &Archive) -> bool {
        !self.level.rules.goals.is_empty() || archive.winning_inputs().is_some()
    }
}
