//! A loop does what its file says, and claims only what it measured.

use serde_json::{Value as Json, json};

use crate::game::{Game, assert_has, block, scripted, trigger, with};
use crate::loops::corridor;

fn nightly() -> Json {
    let stages = json!([
        {"id": "play", "kind": "playtest", "playtest": {"runs": 1}},
        {"id": "rule", "assignees": ["@creative_director"], "instruction": "{{open_feedback}} {{\"a\": 1}}", "gate": {"approval": "human"}}
    ]);
    json!({"name": "nightly", "goal": "Play", "stages": stages, "stop": {"max_iterations": 1}})
}

fn run(game: &Game) -> crate::game::Ran {
    game.run(&["studio", "run", "--loop", "nightly", "--provider", "builtin"])
}

#[test]
fn a_typo_in_a_loop_file_is_an_error_wherever_the_file_lies() {
    let typos = [
        ("\"gate\"", "\"gates\"", "did you mean `gate`?"),
        ("\"approval\"", "\"approve\"", "did you mean `approval`?"),
        ("\"gate\":{\"approval\":\"human\"}", "\"approval\":\"human\"", "no key `approval`"),
        ("\"gate\"", "\"human_gate\"", "no key `human_gate`"),
        ("\"stop\"", "\"stops\"", "did you mean `stop`?"),
        ("max_iterations", "max_iteration", "did you mean `max_iterations`?"),
        ("\"runs\"", "\"rusn\"", "did you mean `runs`?"),
        ("@creative_director", "@directr", "`@directr`"),
        ("@creative_director", "@producr|nimbus", "did you mean `@producer`?"),
        ("open_feedback", "feedback", "no variable `feedback`"),
        ("\"max_iterations\":1", "\"metric_targets\":{\"completion\":0.9}", "`completion_rate`"),
    ];
    let stored = with(nightly(), json!({"format": "skywalker.loop", "version": 1}));
    for (folder, file) in [("templates", nightly()), ("loops", nightly()), ("loops", stored)] {
        let (game, path) = (Game::starter(), format!("studio/{folder}/nightly.loop.json"));
        for (right, wrong, why) in typos {
            game.write(&path, file.to_string().replacen(right, wrong, 1));
            let (before, ran) = (game.files(), run(&game));
            assert_has(&ran.err, &["invalid_loop", why]);
            assert!(ran.code != 0 && game.files() == before, "{wrong}");
            // The rest of the studio goes on working.
            game.ok("studio loops");
        }
        game.write(&path, file.to_string());
        assert_has(run(&game).out, &["awaiting_approval"]);
    }
}

#[test]
fn a_key_of_its_own_is_an_error_in_a_file_that_was_dropped_in() {
    let game = Game::starter();
    let file = with(nightly(), json!({"wait_for_me": true}));
    game.write("studio/templates/nightly.loop.json", file.to_string());
    assert_has(run(&game).err, &["nightly.loop.json", "no key `wait_for_me`"]);
}

#[test]
fn targets_are_met_only_if_the_confirming_runs_meet_them() {
    let doom = "on trigger_enter \"player\" if random() < 0.14 then destroy other end end";
    let game = corridor(vec![scripted(
        trigger(block("Doom", [0.0, 1.5, 0.0], [4.0, 3.0, 0.5]), "zone"),
        doom,
    )]);
    let stages = json!([{"id": "play", "kind": "playtest", "playtest": {"runs": 1, "seconds": 6}}]);
    let end_with = |target: f64| {
        let stop = json!({"max_iterations": 1, "metric_targets": {"completion_rate": target}});
        game.call("studio_loop_define", json!({"name": "nightly", "stages": stages, "stop": stop}));
        game.call("studio_loop_start", json!({"loop": "nightly"}))["stop_reason"].take()
    };
    assert_has(end_with(0.5), &["targets met"]);
    let confirming = game.json("studio/playtests/P-2/report.json");
    let measured = confirming["metrics"]["completion_rate"].as_f64().unwrap();
    assert!(confirming["metrics"]["runs"] == 128 && measured < 0.98, "{measured}");
    assert_has(end_with(measured), &["targets met"]);
    assert_has(
        end_with(measured + 0.01),
        &["max iterations", &format!("is {measured}, which misses")],
    );
}

#[test]
fn a_loop_is_checked_with_no_run() {
    let game = Game::starter();
    game.write("studio/templates/nightly.json", nightly().to_string());
    for ran in [game.run(&["component", "check"]), run(&game)] {
        assert_eq!(ran.code, 1);
        assert_has(ran.out + &ran.err, &["rename it to studio/templates/nightly.loop.json"]);
    }
    let path = "studio/templates/nightly.loop.json";
    let typos = [
        ("\"runs\":1", "\"persona\":\"newcommer\"", "`newcomer`"),
        ("@creative_director", "@directr", "`@directr`"),
    ];
    for (right, wrong, why) in typos {
        game.write(path, nightly().to_string().replacen(right, wrong, 1));
        let ran = game.run(&["component", "check"]);
        assert_eq!(ran.code, 1);
        assert_has(ran.out, &[path, why]);
    }
    game.write(path, nightly().to_string());
    let before = game.files();
    assert_has(game.ok("component check"), &["ok      studio/templates/nightly.loop.json"]);
    assert!(game.files() == before);
}

#[test]
fn a_personas_name_works_wherever_its_traits_do() {
    let game = Game::starter();
    let file = nightly().to_string().replacen("\"runs\":1", "\"persona\":\"newcomer\"", 1);
    game.write("studio/templates/nightly.loop.json", file);
    run(&game);
    game.call("playtest_run", json!({"runs": 1, "persona": "newcomer"}));
    game.call("playtest_run", json!({"runs": 1, "persona": "{\"skill\": 0.4}"}));
    game.call(
        "studio_agent_define",
        json!({"id": "tester", "role": "playtester", "playtest": {"skill": 1}}),
    );
    game.call("studio_agent_define", json!({"id": "tester", "playtest": {"persona": "newcomer"}}));
    game.call("playtest_run", json!({"runs": 1, "agent": "tester"}));
    for number in 1..=4 {
        let config =
            game.json(&format!("studio/playtests/P-{number}/report.json"))["config"].take();
        assert_eq!(config["persona"]["skill"], 0.4, "{number}");
    }
    assert_has(
        game.refused("studio_agent_define", json!({"id": "tester", "playtest": {"persona": "x"}})),
        &["no persona"],
    );
}
