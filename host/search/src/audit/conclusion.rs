//! The limits of an audit's conclusion: what its bots cannot do, and what it left untried.

use glam::Vec3;
use playcrew_project::json::to_value;
use playcrew_project::list_names;
use playcrew_results::point;
use playcrew_scene::Entity;
use playcrew_scene::components::Motion;

use super::archive::{Archive, MAX_BYTES};
use super::frontier::Target;
use super::scheduler::Scheduler;
use super::{Audit, MAX_REQUIRED};

/// An audit must stand on at least this share of the reachable ground.
const MIN_GROUND_SHARE: f64 = 0.9;
/// A crate or a platform this near a place may be the way on from it.
const NEAR_DISTANCE: f32 = 8.0;
/// Bots cannot be trusted to jump if the player needs more metres than this to reach full speed.
const MAX_RUN_UP: f32 = 3.0;

/// What a player can do and the bots cannot. Where there is any, their failure proves nothing.
pub struct BotLimitations {
    /// The limitations that apply to the whole level.
    pub global: Vec<String>,
    /// Crates and rotating platforms, each with its box and a description.
    local: Vec<(playcrew_scene::Bounds, String)>,
}

impl BotLimitations {
    /// A limitation that may have kept bots from going on from these places.
    pub fn near(&self, places: impl Iterator<Item = Vec3> + Clone) -> Option<&String> {
        let mut local = self.local.iter();
        let nearby =
            local.find(|it| places.clone().any(|place| it.0.distance(place) < NEAR_DISTANCE));
        self.global.first().or(nearby.map(|it| &it.1))
    }
}

impl Audit<'_> {
    pub fn limitations(&self, archive: &Archive) -> BotLimitations {
        let (abilities, initial) = (self.abilities, self.level.rules.initial());
        let mut global = Vec::from_iter(self.level.game.not_simulated());
        let incomplete =
            initial.tagged(Entity::INCOMPLETE_TAG).into_iter().map(|id| self.level.rules.name(id));
        global.extend(list_names("these are tagged `incomplete`, and do not work yet", incomplete));
        if abilities.is_assumed {
            global.push("no key or action was found to move the player".into());
        }
        let untried = self.untried_inputs(&archive.seen.inputs);
        if !untried.is_empty() {
            global
                .push(format!("scripts read input that bots do not give: {}", untried.join(", ")));
        }
        global.extend(archive.seen.motion.map(|it| {
            format!(
                "near {} a script {}, which bots cannot plan with",
                to_value(point(it.feet)),
                it.description
            )
        }));
        if abilities.run_up > MAX_RUN_UP {
            global.push(
                "the player takes so long to get up to speed that bots steer it badly".into(),
            );
        }

        let is_pushable = |it: &&Entity| {
            it.id != abilities.player
                && it.components.body.as_ref().is_some_and(|it| it.motion == Motion::Dynamic)
        };
        let crates = initial.scene().active().filter(is_pushable);
        let mut local = Vec::from_iter(crates.map(|it| (it.id, "can be pushed")));
        // Compare rotations after an odd number of ticks, which is unlikely to be a whole period.
        let mut later = self.level.game.reset(self.level.config.seed);
        (0..37).for_each(|_| later.step());
        let turns = |id: &u32| {
            later.observe().scene().world_rotation(*id) != initial.scene().world_rotation(*id)
        };
        local.extend(
            self.analysis
                .survey
                .movers
                .iter()
                .map(|it| it.id)
                .filter(turns)
                .map(|id| (id, "turns")),
        );
        let describe = |(id, does)| {
            let name = self.level.rules.name(id);
            (initial.bounds(id), format!("{name} {does}, which bots cannot plan with"))
        };
        BotLimitations { global, local: local.into_iter().map(describe).collect() }
    }

    /// The share of the reachable ground that was stood on.
    pub fn ground_reached(&self, archive: &Archive, scheduler: &Scheduler) -> f64 {
        let ground = &scheduler.frontier.ground;
        let missed = ground.iter().filter(|it| !archive.has_reached(**it)).count();
        1.0 - missed as f64 / ground.len().max(1) as f64
    }

    /// Describes what the search still had to do, or had no room for.
    pub fn unfinished_work(&self, archive: &Archive, scheduler: &Scheduler) -> Vec<String> {
        let waiting = scheduler.frontier.waiting.iter().map(|it| it.target);
        let waiting = Vec::from_iter(waiting.filter(|it| !it.is_done(archive)));
        let count = |is_kind: fn(&Target) -> bool| waiting.iter().filter(|it| is_kind(it)).count();
        let (stats, can_be_finished) = (archive.region_stats(), self.can_be_finished(archive));
        let undecided =
            archive.nodes.iter().filter(|it| archive.is_undecided(it, stats[&it.key.region]));
        let counts = [
            (
                count(|it| matches!(it, Target::Ground { .. } | Target::Drop { .. })),
                "places to go to",
            ),
            (count(|it| matches!(it, Target::Edge { .. })), "edges to fall from"),
            (count(|it| matches!(it, Target::Entity { .. })), "things to use"),
            (count(|it| matches!(it, Target::Death { .. })), "checkpoints to come back to"),
            (scheduler.pending_skips(self, archive), "required checkpoints to go round"),
            (undecided.filter(|_| can_be_finished).count(), "states to try for the goal from"),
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
                "the budget ended, so give more `seconds`; still to try: {}",
                counts.join(", ")
            ));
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
