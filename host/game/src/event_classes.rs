//! What an event's name says about the run.
//!
//! A listed word counts by itself. In a longer name it counts only if the other parts say that it
//! is about the player or the level, since a wrong death or finish is worse than a missed one.

use playcrew_scene::EventClass::{self, *};
use playcrew_scene::GameSettings;

struct Rule {
    class: EventClass,
    words: &'static str,
    /// Other words that the name may have, besides those for the player or the level.
    details: &'static str,
}

/// The first that matches wins.
const RULES: [Rule; 6] = [
    Rule {
        class: Checkpoint,
        words: "checkpoint",
        details: "reach reached activate activated touched passed entered hit set save saved new",
    },
    Rule { class: Death, words: "death died killed respawn respawned die", details: "fall" },
    Rule {
        class: Fail,
        words: "fail failed lose game_over lost timeout",
        details: "objective goal",
    },
    Rule {
        class: Damage,
        words: "damage damaged hurt hit",
        details: "take takes took taken received fall",
    },
    Rule {
        class: Objective,
        words: "objective goal win victory won complete completed finish finished",
        details: "reach reached touched entered achieved met done cleared line crossed",
    },
    Rule { class: Pickup, words: "collected pickup collect picked_up", details: "" },
];
const PLAYER: &str = "player hero you";
const LEVEL: &str = "level state game mission level map run race";
const FILLERS: &str = "on the is was has got event";
/// After one of these comes the cause, as in `player_killed_by_enemy`.
const PREPOSITIONS: &str = "by from in";
/// A pickup's name says what is taken, which can be anything except these words.
const NOT_PICKUPS: &str = "enemy npc boss monster ai bot spawn spawned respawn respawned drop \
    dropped expired missed failed denied ready available enabled disabled sound garbage";

fn has_word(words: &str, word: &str) -> bool {
    words.split(' ').any(|it| it == word)
}

impl Rule {
    /// `before` and `after` are the parts on either side of one of its words.
    fn counts(&self, before: &[String], after: &[String]) -> bool {
        let cause = after.iter().position(|it| has_word(PREPOSITIONS, it)).unwrap_or(after.len());
        let others = || before.iter().chain(&after[..cause]).filter(|it| !has_word(FILLERS, it));
        let is_known = |it: &String| {
            has_word(PLAYER, it)
                || has_word(self.words, it)
                || has_word(self.details, it)
                || has_word(LEVEL, it) && !matches!(self.class, Death | Damage)
        };
        match self.class {
            Pickup => before.iter().chain(after).all(|it| !has_word(NOT_PICKUPS, it)),
            // Anyone can be killed or hurt, so a longer name has to say who.
            Death | Damage if others().next().is_some() || cause < after.len() => {
                others().all(is_known) && others().any(|it| has_word(PLAYER, it))
            }
            _ => others().all(is_known),
        }
    }

    fn matches(&self, parts: &[String]) -> bool {
        self.words.split(' ').any(|word| {
            let word = Vec::from_iter(word.split('_'));
            let mut places = parts.windows(word.len()).enumerate().filter(|it| it.1 == word);
            places.any(|(at, _)| self.counts(&parts[..at], &parts[at + word.len()..]))
        })
    }
}

pub fn classify(name: &str, settings: &GameSettings) -> EventClass {
    if let Some(class) = settings.playtest_events.get(name) {
        return *class;
    }
    let parts = playcrew_project::words_of(name);
    RULES.iter().find(|it| it.matches(&parts)).map_or(None, |it| it.class)
}

/// Whether a death event's name says that the player has respawned.
pub fn is_respawn(name: &str) -> bool {
    playcrew_project::words_of(name).iter().any(|it| it.starts_with("respawn"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_compound_counts_when_it_is_about_the_player_or_the_level() {
        let cases = [
            (Death, "death player_died PlayerKilled onDeath player_killed_by_enemy player2_died"),
            (Fail, "gameOver level_failed mission_timeout objective_failed you_lose"),
            (Damage, "player.hit player_took_damage"),
            (Pickup, "coinCollected key_picked_up pickup_collected collect_gem"),
            (Checkpoint, "checkpoint2 checkpoint_reached player_hit_checkpoint"),
            (Objective, "LEVEL_COMPLETE level_finished goal_reached objective_completed game_won"),
            (None, "enemy_killed player_killed_enemy player_hit_enemy enemy_killed_by_player"),
            (None, "reload_complete animation_finished goal_unlocked enemy_won goalie deathmatch"),
            (None, "player_lost_key connection_timeout checkpoint_disabled pickup_spawned"),
            (None, "enemy_collected_coin killed_by_player level_load_complete death_sound"),
        ];
        for (class, names) in cases {
            for name in names.split(' ') {
                assert_eq!(classify(name, &GameSettings::default()), class, "{name}");
            }
        }
    }
}
