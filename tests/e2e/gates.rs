//! Checks and baselines, as CI uses them.

use serde_json::{Value as Json, json};

use crate::game::{Game, assert_has};
use crate::verdicts::{press, set};

#[test]
fn a_check_plays_a_hundred_runs_and_tells_time_outs_from_failures() {
    let game = Game::starter();
    assert_has(game.ok("playtest --check completion_rate>=0.9 --check deaths<1"), &["of 100 runs"]);
    let ran =
        game.run(&["playtest", "--seconds", "1", "--check", "completion_rate >= 0.9", "--json"]);
    let told: Json = serde_json::from_str(&ran.out).unwrap();
    assert_eq!((ran.code, &told["passed"]), (1, &json!(false)));
    assert_eq!(
        told["unfinished"],
        json!({"timed_out": 100, "timed_out_unharmed": 100, "failed": 0})
    );
    assert_has(&told["checks"][0]["detail"], &["a longer --seconds"]);

    game.write("scripts/player.wander", "on tick walk(self, (0, 0, 0)) end");
    let stuck = game.run(&[
        "playtest",
        "--runs",
        "5",
        "--patience",
        "2",
        "--check",
        "completion_rate>0",
        "--check",
        "time_to_goal<99",
    ]);
    assert_has(stuck.out, &["5 runs failed", "time_to_goal is never"]);
    assert_has(
        game.run(&["playtest", "--runs", "1", "--check", "deths<1"]).out,
        &["MISS", "`deaths`"],
    );
    assert_eq!(game.run(&["playtest", "--check", "deaths"]).code, 2);
}

#[test]
fn a_baseline_travels_in_a_folder() {
    let (first, shared) = (press(), Game::empty());
    set(&first, "Press", json!({"vars": {"rest": 6}}));
    let folder = shared.root().to_str().unwrap();
    first.ok(&format!("playtest --seconds 10 --runs 2 --out {folder}"));
    drop(first);

    let other = press();
    let worse = other.run(&["playtest", "--baseline", folder, "--markdown", "summary.md"]);
    assert_eq!(worse.code, 1, "{}{}", worse.out, worse.err);
    assert_has(other.read("summary.md"), &["failed 1 of 1", "regressed", "deaths"]);
    set(&other, "Press", json!({"vars": {"rest": 6}}));
    assert_has(other.ok(&format!("playtest --baseline {folder}")), &["unchanged"]);
    assert_has(other.ok("playtest --baseline P-1"), &["improved"]);
    assert_has(other.run(&["playtest", "--baseline", "scripts"]).err, &["--out"]);
}

#[test]
fn reports_keep_text_as_text_and_tell_of_errors() {
    let game = press();
    set(&game, "Press", json!({"name": "<b>|[x](y)\u{1}&"}));
    game.run(&[
        "playtest",
        "--runs",
        "9",
        "--check",
        "deaths<=0",
        "--junit",
        "j.xml",
        "--summary",
        "s.md",
    ]);
    assert_has(
        game.read("j.xml"),
        &["name=\"deaths&lt;=0\"", "<failure", "&lt;b&gt;|[x](y)\u{fffd}&amp;"],
    );
    assert_has(game.read("s.md"), &["| deaths<=0 |", r"\<b>\|\[x\](y)"]);
    assert_eq!(game.run(&["playtest", "--policy", "nobody", "--junit", "j.xml"]).code, 1);
    assert_has(game.read("j.xml"), &["<failure", "nobody"]);
}

#[test]
fn an_audit_fails_on_a_finding() {
    let game = Game::starter();
    game.write(
        "scripts/player.wander",
        r#"on tick walk(self, (axis("move").x, 0, -axis("move").y)) end"#,
    );
    assert_eq!(game.run(&["audit", "--seconds", "400", "--junit", "j.xml"]).code, 1);
    assert_has(game.read("j.xml"), &["name=\"leak:", "<failure"]);
    game.ok("audit --seconds 400 --check softlocks<=0");
}
