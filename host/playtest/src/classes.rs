//! What an event's name says about the run.

use playcrew_scene::EventClass::{self, *};
use playcrew_scene::GameSettings;

/// The first that matches wins.
const WORDS: [(EventClass, &str); 6] = [
    (Checkpoint, "checkpoint"),
    (Death, "death died killed respawn die"),
    (Fail, "fail lose game_over lost timeout"),
    (Damage, "damage hurt hit"),
    (Objective, "objective goal win level_complete victory won complete finish finished"),
    (Pickup, "collected pickup collect picked_up"),
];

pub fn classify(name: &str, settings: &GameSettings) -> EventClass {
    if let Some(class) = settings.playtest_events.get(name) {
        return *class;
    }
    let parts = format!("_{}_", playcrew_project::words_of(name).join("_"));
    let has = |word: &str| parts.contains(&format!("_{word}_"));
    let matches = |(class, words): &&(EventClass, &str)| {
        // `enemy_killed` is good news.
        let is_about_us = !matches!(class, Death | Fail | Damage) || has("player");
        words.split(' ').any(|word| has(word) && (is_about_us || parts.trim_matches('_') == word))
    };
    WORDS.iter().find(matches).map_or(None, |(class, _)| *class)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn whole_parts_count_and_compounds_need_the_player() {
        let cases = [
            ("death", Death),
            ("player_died", Death),
            ("PlayerKilled", Death),
            ("gameOver", Fail),
            ("player.hit", Damage),
            ("coinCollected", Pickup),
            ("key_picked_up", Pickup),
            ("checkpoint2", Checkpoint),
            ("LEVEL_COMPLETE", Objective),
            ("enemy_killed", None),
            ("deathmatch", None),
            ("goalie", None),
        ];
        for (name, class) in cases {
            assert_eq!(classify(name, &GameSettings::default()), class, "{name}");
        }
    }
}
