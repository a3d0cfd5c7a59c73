//! What an audit comes to, and what it has left untried.

use glam::Vec3;
use playcrew_project::json::to_value;
use playcrew_results::point;
use playcrew_scene::components::Motion;

use super::agenda::Sight;
use super::archive::{Archive, MAX_BYTES};
use super::picking::Picker;
use super::{Audit, MAX_REQUIRED};

/// The share of the ground that routes lead to which has to be stood on.
const LEAST_GROUND: f64 = 0.9;
/// A crate or a platform this near a place may be the way on from it.
const NEAR: f32 = 8.0;
/// Metres to get up to speed, beyond which bots cannot be trusted with a jump.
const LONGEST_RUN_UP: f32 = 3.0;

/// What a player can do and the bots cannot. Where there is any, their failure proves nothing.
pub struct Doubts {
    /// Those that hold all over the level.
    pub moves: Vec<String>,
    /// Crates and platforms that turn, each with its words.
    things: Vec<(playcrew_scene::Bounds, String)>,
}

impl Doubts {
    /// Of the ways on from these places.
    pub fn near(&self, places: impl Iterator<Item = Vec3> + Clone) -> Option<&String> {
        let mut things = self.things.iter();
        let thing = things.find(|it| places.clone().any(|place| it.0.distance(place) < NEAR));
        self.moves.first().or(thing.map(|it| &it.1))
    }
}

impl Audit<'_> {
    pub fn doubts(&self, archive: &Archive) -> Doubts {
        let (abilities, initial) = (self.abilities, self.level.rules.initial());
        let mut moves = Vec::from_iter(self.level.game.not_simulated());
        if abilities.is_assumed {
            moves.push("no key or action was found to move the player".into());
        }
        let untried = self.untried_inputs(&archive.seen.inputs);
        if !untried.is_empty() {
            moves.push(format!("scripts read input that bots do not give: {}", untried.join(", ")));
        }
        moves.extend(archive.seen.motion.map(|it| {
            format!(
                "near {} a script {}, which bots cannot plan with",
                to_value(point(it.feet)),
                it.words
            )
        }));
        if abilities.run_up > LONGEST_RUN_UP {
            moves.push(
                "the player takes so long to get up to speed that bots steer it badly".into(),
            );
        }

        let is_loose = |it: &&playcrew_scene::Entity| {
            it.id != abilities.player
                && it.components.body.as_ref().is_some_and(|it| it.motion == Motion::Dynamic)
        };
        let crates = initial.scene().active().filter(is_loose);
        let mut things = Vec::from_iter(crates.map(|it| (it.id, "can be pushed")));
        let mut later = self.level.game.reset(self.level.config.seed);
        (0..37).for_each(|_| later.step());
        let turns = |id: &u32| {
            later.observe().scene().world_rotation(*id) != initial.scene().world_rotation(*id)
        };
        things.extend(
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
        Doubts { moves, things: things.into_iter().map(describe).collect() }
    }

    /// The share of the ground that routes lead to which was stood on.
    pub fn ground_reached(&self, archive: &Archive, picker: &Picker) -> f64 {
        let ground = &picker.agenda.ground;
        let missed = ground.iter().filter(|it| !archive.has_reached(**it)).count();
        1.0 - missed as f64 / ground.len().max(1) as f64
    }

    /// In words, what the search had still to do, or had no room for.
    pub fn unfinished_work(&self, archive: &Archive, picker: &Picker) -> Vec<String> {
        let waiting = picker.agenda.waiting.iter().map(|it| it.sight);
        let waiting = Vec::from_iter(waiting.filter(|it| !it.is_done(archive)));
        let count = |is_one: fn(&Sight) -> bool| waiting.iter().filter(|it| is_one(it)).count();
        let (tally, has_an_end) = (archive.tally(), self.has_an_end(archive));
        let undecided =
            archive.nodes.iter().filter(|it| archive.is_undecided(it, tally[&it.key.region]));
        let counts = [
            (
                count(|it| matches!(it, Sight::Ground { .. } | Sight::Drop { .. })),
                "places to go to",
            ),
            (count(|it| matches!(it, Sight::Edge { .. })), "edges to fall from"),
            (count(|it| matches!(it, Sight::Thing { .. })), "things to use"),
            (count(|it| matches!(it, Sight::Death { .. })), "checkpoints to come back to"),
            (picker.due_skips(self, archive), "required checkpoints to go round"),
            (undecided.filter(|_| has_an_end).count(), "states to try for the goal from"),
        ];
        let counts = counts.into_iter().filter(|it| it.0 > 0);
        let counts = Vec::from_iter(counts.map(|(count, what)| format!("{what} ({count})")));
        let mut left = Vec::new();
        let share = self.ground_reached(archive, picker);
        if share < LEAST_GROUND {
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
        if !picker.agenda.unsurveyed.is_empty() {
            let count = picker.agenda.unsurveyed.len();
            left.push(format!(
                "{count} layouts of doors and platforms were not searched for new ground"
            ));
        }
        if self.required.len() > MAX_REQUIRED {
            left.push(format!("only the first {MAX_REQUIRED} required checkpoints were watched"));
        }
        if self.watchlist.unwatched > 0 {
            left.push(format!(
                "the vars of {} entities were not watched",
                self.watchlist.unwatched
            ));
        }
        let mut rough =
            archive.features.rough_groups().filter_map(|it| self.watchlist.group(it).next());
        left.extend(rough.next().map(|id| {
            let name = self.level.rules.name(id);
            format!("{name} and the like of it matter, and are too many to try in every order")
        }));
        left
    }

    /// Whether there is anything that finishes the level.
    pub fn has_an_end(&self, archive: &Archive) -> bool {
        !self.level.rules.goals.is_empty() || archive.way_to_finish().is_some()
    }
}
