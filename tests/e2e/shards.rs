//! A playtest in shards, put together again.

use serde_json::{Value as Json, json};

use crate::game::{Game, SCENE, assert_has, checkout};

const FLAGS: &str = "--persona newcomer --seconds 25 --seed 7";

fn example() -> Game {
    Game::copy_of("examples/cinder_run")
}

fn without_timings(value: &mut Json) {
    match value {
        Json::Object(keys) => {
            keys.retain(|key, _| {
                !key.ends_with("_ms") && !["est_fps", "created_at"].contains(&key.as_str())
            });
            keys.values_mut().for_each(without_timings);
        }
        Json::Array(items) => items.iter_mut().for_each(without_timings),
        _ => {}
    }
}

/// The first playtest's report, replays and heatmap.
fn stored(game: &Game) -> (Json, String, Vec<u8>) {
    let mut report = game.json("studio/playtests/P-1/report.json");
    without_timings(&mut report);
    let heatmap = game.files().remove("studio/playtests/P-1/heatmap.png").unwrap();
    (report, game.read("studio/playtests/P-1/replays.jsonl"), heatmap)
}

#[test]
fn shards_from_other_machines_merge_into_the_unsharded_report() {
    // With two runs, one of the three shards is empty.
    for runs in [23, 2] {
        let (whole, merging, shared) = (example(), Game::empty(), Game::empty());
        whole.ok(&format!("playtest {FLAGS} --runs {runs}"));
        let folders = [3, 1, 2].map(|number| {
            let folder = shared.root().join(number.to_string()).display().to_string();
            example()
                .ok(&format!("playtest {FLAGS} --runs {runs} --shard {number}/3 --out {folder}"));
            folder
        });
        merging.ok(&format!("merge {}", folders.join(" ")));
        let (merged, expected) = (stored(&merging), stored(&whole));
        assert_eq!(merged.0, expected.0);
        assert!(merged == expected, "the replays or the heatmap differ");
        let replayed = merging.call("playtest_replay", json!({"playtest": "P-1", "run": runs - 1}));
        assert_eq!(replayed["matches"], true);
        let checked =
            merging.run(&["merge", &folders[0], &folders[1], &folders[2], "--check", "runs>99"]);
        assert_eq!(checked.code, 1, "{}", checked.out);
    }
}

#[test]
fn shards_of_a_bot_that_is_called_review_merge_as_a_playtest() {
    let game = Game::starter();
    let bot = std::fs::read(checkout("host/sandbox/builtin/goal_seeker.wasm")).unwrap();
    game.write("policies/review.wasm", bot);
    for shard in ["1/2", "2/2"] {
        game.ok(&format!("playtest --policy review --runs 2 --seconds 10 --shard {shard}"));
    }
    assert_has(game.ok("merge P-1 P-2"), &["P-3", "2 of 2 runs completed"]);
}

#[test]
fn only_each_shard_of_one_playtest_once_will_merge() {
    let game = Game::starter();
    let play = |flags: &str| game.ok(&format!("playtest --runs 4 {flags}"));
    ["--shard 1/2", "--shard 2/2", "--shard 2/2 --seed 9", "--shard 2/3", "--seed 1"]
        .into_iter()
        .for_each(|it| _ = play(it));
    game.write(SCENE, game.read(SCENE).replace("-6", "-5"));
    play("--shard 2/2");
    let refusal = |shards: &[&str]| game.refused("playtest_merge", json!({"shards": shards}));
    assert_has(refusal(&["P-1"]), &["2/2 is missing"]);
    assert_has(refusal(&["P-1", "P-2", "P-2"]), &["2/2 is given twice"]);
    assert_has(refusal(&["P-1", "P-3"]), &["P-3 and P-1 differ in the settings"]);
    assert_has(refusal(&["P-1", "P-4"]), &["different splits"]);
    assert_has(refusal(&["P-1", "P-5"]), &["P-5", "shard"]);
    assert_has(refusal(&["P-1", "P-6"]), &["differ in", SCENE]);
    assert_has(refusal(&[]), &["give the shards"]);
    assert_eq!(
        game.call("playtest_merge", json!({"shards": ["P-2", "P-1"]}))["metrics"]["runs"],
        4
    );
    for shard in ["0/2", "3/2", "1", "1/0"] {
        assert_eq!(game.run(&["playtest", "--shard", shard]).code, 2, "{shard}");
    }
}
