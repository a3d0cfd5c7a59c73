//! Replies at the largest size that we promise.

use serde_json::json;

use crate::game::{Game, assert_has};
use crate::large;

#[test]
fn every_default_reply_fits_and_says_how_to_get_the_rest() {
    let game = Game::empty();
    large::fill(game.root(), 10_000);
    for (tool, arguments) in large::calls() {
        let ran = game.run(&["call", tool, &arguments.to_string()]);
        assert!(
            ran.code == 0 && ran.out.trim_end().chars().count() <= 20_000,
            "{tool}: {} {}",
            ran.out.len(),
            ran.err
        );
        if tool.ends_with("overview")
            || ["studio_task_list", "studio_feedback_list", "studio_inbox", "physics_query"]
                .contains(&tool)
        {
            assert_has(ran.out, &["\"hint\""]);
        }
    }
    assert_eq!(game.call("scene_overview", json!({"offset": 9999}))["entities"][0]["id"], 10_000);
}
