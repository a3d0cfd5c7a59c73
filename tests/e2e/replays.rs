//! Replays, the report's page, and pruning.

use serde_json::json;

use crate::game::{Game, assert_has, block};
use crate::picture::Picture;

#[test]
fn a_run_replays_on_its_stored_scene_and_shows_what_a_change_broke() {
    let game = Game::copy_of("examples/cinder_run");
    game.ok("playtest --runs 3 --persona newcomer");
    let replay = |current: bool| {
        game.call("playtest_replay", json!({"playtest": "P-1", "run": 2, "current": current}))
    };
    assert_eq!([&replay(false)["matches"], &replay(true)["matches"]], [true, true]);
    game.call("entity_delete", json!({"entity": "Causeway"}));
    game.call(
        "input_map",
        json!({"operation": "set_action", "name": "jump", "bindings": ["key:j"]}),
    );
    assert_eq!([&replay(false)["matches"], &replay(true)["matches"]], [true, false]);
    assert_has(&replay(true)["changed"], &["end_position"]);
    assert_has(
        game.refused("playtest_replay", json!({"playtest": "P-1", "run": 3})),
        &["it has 3 runs"],
    );
    std::fs::remove_dir_all(game.root().join("studio/inputs")).unwrap();
    assert_has(
        game.refused("playtest_replay", json!({"playtest": "P-1"})),
        &["main.sky.json has changed"],
    );
}

#[test]
fn a_baseline_can_be_played_in_a_fresh_clone() {
    let (game, clone) = (Game::starter(), Game::empty());
    game.write("wedge.obj", "v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n");
    game.call(
        "asset_import",
        json!({"path": "wedge.obj", "create_entity": "Wedge", "position": [5, 1, 0]}),
    );
    game.ok("playtest --runs 1 --seconds 6");
    game.call("entity_update", json!({"entity": "Wedge", "name": "Ramp"}));
    game.call("asset_import", json!({"path": "wedge.obj", "normalize": false}));
    // As git checks text out on Windows.
    for (path, bytes) in game.files() {
        clone.write(
            &path,
            str::from_utf8(&bytes).map_or(bytes.clone(), |it| it.replace('\n', "\r\n").into()),
        );
    }
    assert_has(clone.ok("playtest --baseline P-1"), &["unchanged"]);
}

#[test]
fn pruning_spares_labels_and_baselines() {
    let game = Game::starter();
    for flags in [" --label before", "", "", ""] {
        game.ok(&format!("playtest --runs 1 --seconds 1{flags}"));
    }
    game.write(".github/workflows/ci.yml", "run: playcrew playtest --baseline P-2\n");
    assert_has(game.ok("prune"), &["Removed P-3."]);
}

#[test]
fn pruning_keeps_what_is_cited_and_uses_no_id_again() {
    let game = Game::starter();
    for x in 0..4 {
        game.call("transform", json!({"entity": "Goal", "position": [x, 0.5, -6]}));
        game.ok("playtest --seconds 1");
    }
    game.call(
        "studio_feedback_submit",
        json!({"summary": "Too far", "category": "fun", "evidence": {"playtest": "P-2"}}),
    );
    let before = game.files();
    assert_has(game.ok("prune --dry-run"), &["Would remove P-1, P-3"]);
    assert_eq!(game.files(), before);
    assert_has(game.ok("prune --json"), &["\"inputs_removed\": 2"]);
    assert!(!game.root().join("studio/playtests/P-1").exists());
    assert_eq!(game.call("playtest_replay", json!({"playtest": "P-2"}))["matches"], true);
    assert_has(game.ok("playtest --seconds 1"), &["P-5"]);
}

#[test]
fn the_page_has_all_its_parts_in_one_file_and_keeps_text_as_text() {
    let upper = [
        block("Floor", [0.0, -0.5, 0.0], [16.0, 1.0, 16.0]),
        block("Cellar", [0.0, -4.5, 0.0], [24.0, 1.0, 24.0]),
    ];
    let game = Game::with(upper.to_vec());
    game.call("behavior_set", json!({"entity": "Goal", "name": "Rude", "source": "on start\n emit \"death\" with {cause: \"</script><b>\"}\nend"}));
    game.ok("playtest --runs 4 --persona newcomer");
    game.ok("playtest --runs 4 --persona speedrunner --label <i>");
    let page = game.read("studio/playtests/P-2/report.html");
    let at = |part: &str| page.find(part).unwrap_or_else(|| panic!("no {part}"));
    assert!(
        at("<h2>Findings") < at("<h2>Heatmap")
            && at("goal_seeker, speedrunner") < at("goal_seeker, newcomer")
    );
    assert!(
        page.matches("</script>").count() == page.matches("<script").count()
            && !page.contains("<b>")
            && !page.contains("<i>")
            && !page.contains("://")
    );
    assert_eq!(
        Picture::of(&game.files()["studio/playtests/P-2/heatmap.png"]).0.dimensions(),
        (640, 360),
        "a map for each floor"
    );
}
