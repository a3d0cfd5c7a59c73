//! Bots on real levels, and what their reports say.

use serde_json::{Value as Json, json};

use crate::external_levels;
use crate::game::{Game, assert_has, block, scripted, trigger};

fn without_timings(mut value: Json) -> Json {
    match &mut value {
        Json::Object(fields) => {
            fields.retain(|key, _| {
                !key.ends_with("_ms") && !["est_fps", "created_at"].contains(&key.as_str())
            });
            fields.values_mut().for_each(|field| *field = without_timings(field.take()));
        }
        Json::Array(items) => {
            items.iter_mut().for_each(|item| *item = without_timings(item.take()))
        }
        _ => {}
    }
    value
}

#[test]
#[ignore = "needs the levels of tests/levels/README.md"]
fn external_level_a_seed_gives_one_report_in_any_process_on_any_threads() {
    let play = |policy: &str, threads: &str, seed: &str| {
        let game = external_levels::copy("sky_platforms");
        let mut command =
            game.command(&["playtest", "--policy", policy, "--runs", "6", "--seed", seed]);
        assert!(command.env("RAYON_NUM_THREADS", threads).output().unwrap().status.success());
        (
            without_timings(game.json("studio/playtests/P-1/report.json")),
            game.files().remove("studio/playtests/P-1/heatmap.png").unwrap(),
        )
    };
    for policy in ["goal_seeker", "explorer", "random"] {
        let first = play(policy, "1", "7");
        assert!(first == play(policy, "4", "7"), "{policy}");
        assert!(first.1 != play(policy, "4", "70").1, "{policy}");
    }
}

#[test]
#[ignore = "needs the levels of tests/levels/README.md"]
fn external_level_platforms_the_player_stands_collects_and_falls() {
    let game = external_levels::copy("sky_platforms");
    game.call("playtest_run", json!({"runs": 20, "seconds": 60}));
    let report = game.json("studio/playtests/P-1/report.json");
    let runs = report["runs"].as_array().unwrap();
    assert!(
        (runs[0]["trajectory"][3][2].as_f64().unwrap() - 0.5).abs() < 0.05,
        "it rests on the first platform"
    );
    assert!(runs.iter().any(|run| run["pickups"].as_u64() > Some(0)));
    let played = game.call("playtest_run", json!({"policy": "random", "runs": 4, "seconds": 60}));
    assert!(played["death_causes"]["fall"].as_u64() > Some(0));
    assert_eq!(played["metrics"]["script_errors"], 0);
}

#[test]
#[ignore = "needs the levels of tests/levels/README.md"]
fn external_level_courtyard_is_crossed_and_explored() {
    let game = external_levels::copy("courtyard");
    let figures = |policy| {
        game.call("playtest_run", json!({"policy": policy, "runs": 4, "seconds": 60}))["metrics"]
            .take()
    };
    let (seeker, explorer) = (figures("goal_seeker"), figures("explorer"));
    assert_eq!(seeker["completion_rate"], 1);
    assert!(explorer["coverage"].as_f64().unwrap() > seeker["coverage"].as_f64().unwrap());
}

#[test]
fn a_script_is_followed_and_a_fall_is_one_death() {
    let game = Game::starter();
    game.write(
        "scripts/player.wander",
        r#"on tick walk(self, (axis("move").x, 0, -axis("move").y)) end"#,
    );
    let run = |script| game.call("playtest_run", json!({"policy": "scripted", "script": script}));
    let stopped = run(json!([{"t": 1.5, "release": ["a"], "dance": 1}, {"t": 0.5, "hold": ["a"]}]));
    assert_eq!(stopped["runs"][0]["end_position"], json!([-4, 0.9, 6]));
    assert_has(&stopped["warnings"], &["`dance` is not an argument"]);
    let fell = run(json!([{"t": 0, "axes": [{"name": "move", "x": 1, "ticks": 900}]}]));
    assert_eq!(
        [&fell["death_causes"], &fell["runs"][0]["player_lost"]],
        [&json!({"fall": 1}), &json!(true)]
    );
}

#[test]
fn only_a_script_can_play_without_a_player() {
    let game = Game::with(vec![scripted(
        block("Button", [0.0; 3], [1.0; 3]),
        r#"on click emit "level_complete" end"#,
    )]);
    ["Player", "Goal"]
        .iter()
        .for_each(|name| _ = game.call("entity_delete", json!({"entity": name})));
    assert_has(game.refused("playtest_run", json!({})), &["no_player"]);
    let played = game.call(
        "playtest_run",
        json!({"policy": "scripted", "seconds": 2, "script": [{"t": 1, "click": "Button"}]}),
    );
    assert_eq!(played["metrics"]["completion_rate"], 1);
}

#[test]
fn a_goal_behind_a_wall_is_not_reached() {
    let game = Game::with(vec![
        block("Floor", [0.0, -0.5, 0.0], [16.0, 1.0, 16.0]),
        block("Pane", [0.0, 2.0, -5.3], [16.0, 4.0, 0.1]),
    ]);
    let played = game.call(
        "playtest_run",
        json!({"policy": "scripted", "seconds": 10, "script": [{"t": 0, "hold": ["w"]}]}),
    );
    assert_eq!(played["metrics"]["completion_rate"], 0);
    assert!(played["metrics"]["stuck_seconds"].as_f64() > Some(6.0));
}

#[test]
fn an_endless_behavior_is_named_and_the_game_goes_on() {
    let spinner = scripted(
        trigger(block("Top", [5.0, 1.0, 0.0], [1.0; 3]), "toy"),
        "var n = 0\non tick\n  while true n += 1 end\nend",
    );
    let game = Game::with(vec![block("Floor", [0.0, -0.5, 0.0], [16.0, 1.0, 16.0]), spinner]);
    let played = game.call("playtest_run", json!({}));
    assert_eq!(played["metrics"]["completion_rate"], 1);
    assert_has(
        &played["findings"][0],
        &["critical", "script Script of Top, line 3", "endless loop"],
    );
}
