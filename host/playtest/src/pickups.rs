//! The things that a player collects.

use playcrew_game::Observation;
use playcrew_game::rules::is_goal;
use playcrew_scene::{Entity, EntityId, EventClass};

use crate::level::TestLevel;
use playcrew_game::event_classes::classify;

const TAGS: [&str; 5] = ["pickup", "coin", "gem", "collectible", "collectable"];

impl TestLevel {
    /// The entities that are tagged as pickups, and the triggers whose scripts announce one.
    pub fn pickups(&self) -> Vec<EntityId> {
        let is_an_event = |text: &&str| classify(text, self.game.settings()) == EventClass::Pickup;
        let announces_one = |it: &Entity| {
            it.components.collider.as_ref().is_some_and(|it| it.is_trigger)
                && (self.game.scripts_of(it.id).filter_map(|it| it.texts()))
                    .any(|texts| texts.iter().any(is_an_event))
        };
        let is_a_pickup = |it: &&Entity| {
            !is_goal(it) && (TAGS.iter().any(|tag| it.has_tag(tag)) || announces_one(it))
        };
        self.rules.initial().scene().active().filter(is_a_pickup).map(|it| it.id).collect()
    }

    /// Those of `pickups` that the player touches now.
    pub fn pickups_touched(&self, state: &dyn Observation, pickups: &[EntityId]) -> Vec<EntityId> {
        let player = self.player().filter(|_| !pickups.is_empty());
        let touched = player.into_iter().flat_map(|id| state.touched_by(id));
        let ids = touched.flat_map(|id| state.scene().lineage(id)).map(|it| it.id);
        ids.filter(|id| pickups.contains(id)).collect()
    }
}
