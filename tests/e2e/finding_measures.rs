//! A fix is judged by its own finding's measure, and by the targets that were set for it.

use serde_json::{Value as Json, json};

use crate::game::{Game, SCENE, assert_has, block, scripted, trigger, with};
use crate::loops::corridor;
use crate::verdicts::{file, set, status_of};

/// A hazard across the corridor that kills by chance, and sends the player back to the start.
pub fn trap(name: &str, z: f32, odds: f32) -> Json {
    let source = format!(
        r#"param odds = {odds} in 0.02..0.9
        on trigger_enter "player" if random() < odds then emit "death" teleport(other, (0, 0.9, 6)) end end"#
    );
    scripted(trigger(block(name, [0.0, 1.5, z], [4.0, 3.0, 0.5]), "hazard"), &source)
}

fn play(game: &Game) -> Json {
    game.call("playtest_run", json!({"runs": 3, "seconds": 60}))["id"].take()
}

fn ease(game: &Game, name: &str, odds: f32) -> Json {
    set(game, name, json!({"vars": {"odds": odds}}));
    play(game)
}

fn act(game: &Game, item: &Json, more: Json) -> Json {
    let ruling = json!({"feedback": item, "verdict": "act", "rationale": "Yes.", "tasks": [{"title": "Ease it"}]});
    game.call("studio_decide", with(ruling, more))
}

fn effect(game: &Game, after: &Json, item: &Json) -> Json {
    game.call("playtest_compare", json!({"before": 1, "after": after, "feedback": item}))["effect"]
        .take()
}

#[test]
fn easing_one_hazard_does_not_verify_another() {
    // Each death to the far trap sends the player through the near one again.
    for (eased, other) in [("Near", "Far"), ("Far", "Near")] {
        let game = corridor(vec![trap("Near", 4.0, 0.5), trap("Far", 0.0, 0.7)]);
        let before = play(&game);
        let items = [eased, other].map(|it| file(&game, &before, &format!("deaths:{it}")));
        for item in &items {
            act(&game, item, json!({"targets": {"deaths": 4}}));
        }
        let after = ease(&game, eased, 0.1);
        let [mended, untouched] = items.each_ref().map(|it| effect(&game, &after, it));
        assert_eq!(status_of(&game, &items[0]), "verified", "{mended}");
        assert_eq!(untouched["status"], "unchanged", "{untouched}");
        assert_eq!(status_of(&game, &items[1]), "accepted");
    }
}

#[test]
fn the_builtin_crew_mends_each_of_two_hazards() {
    let game = corridor(vec![trap("Near", 4.0, 0.6), trap("Far", 0.0, 0.75)]);
    let log = game.ok("studio run --loop playtest_fix_verify --provider builtin --iterations 1");
    assert_has(&log, &["Changed Near.odds", "Far.odds", "F-1 is verified", "F-2 is verified"]);
}

#[test]
fn mending_one_softlock_does_not_verify_another() {
    // A walled hall with a walkway down its middle, and a deep pit on either side.
    let side = |name: &str, x: f32| block(name, [x, -4.5, 0.0], [4.0, 1.0, 16.0]);
    let game = Game::with(vec![
        block("Walkway", [0.0, -2.5, 0.0], [3.0, 5.0, 16.0]),
        side("WestPit", -3.5),
        side("EastPit", 3.5),
        block("West", [-6.0, 0.0, 0.0], [1.0, 10.0, 18.0]),
        block("East", [6.0, 0.0, 0.0], [1.0, 10.0, 18.0]),
        block("North", [0.0, 0.0, -8.5], [13.0, 10.0, 1.0]),
        block("South", [0.0, 0.0, 8.5], [13.0, 10.0, 1.0]),
    ]);
    let audit = || game.call("playtest_audit", json!({"seconds": 2500}));
    let found = audit();
    let [west, east] = [-1.0, 1.0].map(|side| {
        let is_there =
            |it: &&Json| it["evidence"]["positions"][0][0].as_f64().unwrap() * side > 0.0;
        let finding = found["findings"].as_array().unwrap().iter().find(is_there);
        game.call("studio_feedback_submit", finding.expect("each pit is a trap").clone())["id"]
            .take()
    });
    set(&game, "EastPit", json!({"position": [3.5, -0.5, 0]}));
    let after = audit()["id"].take();
    let [left, filled] = [&west, &east].map(|it| effect(&game, &after, it));
    assert_eq!([&left["status"], &filled["status"]], ["unchanged", "improved"], "{left} {filled}");
    assert_eq!([status_of(&game, &west), status_of(&game, &east)], ["open", "verified"]);
}

#[test]
fn clearing_one_obstacle_does_not_verify_the_one_beside_it() {
    let game = Game::with(vec![
        block("Floor", [0.0, -0.5, 0.0], [60.0, 1.0, 16.0]),
        block("Ahead", [0.0, 1.5, 2.0], [5.0, 3.0, 0.5]),
        block("Aside", [-2.5, 1.5, 3.0], [0.5, 3.0, 3.0]),
    ]);
    let script = json!([{"t": 0, "hold": ["w"]}, {"t": 5, "release": ["w"], "hold": ["a"]}]);
    let play = || {
        game.call("playtest_run", json!({"policy": "scripted", "script": script, "seconds": 10}))
    };
    let found = play();
    let stuck = found["findings"]
        .as_array()
        .unwrap()
        .iter()
        .filter(|it| it["category"] == "clarity" && it["target"] != "goal");
    let mut stuck = Vec::from_iter(stuck);
    stuck.sort_by_key(|it| it["evidence"]["positions"][0][0].as_f64() < Some(-1.0));
    game.call("entity_delete", json!({"entity": "Aside"}));
    let after = play()["id"].take();
    let verdict = |finding: &Json| {
        let item = game.call("studio_feedback_submit", finding.clone())["id"].take();
        effect(&game, &after, &item)["status"].take()
    };
    assert_eq!(Vec::from_iter(stuck.into_iter().map(verdict)), ["unchanged", "improved"]);
}

#[test]
fn bots_verify_no_item_that_has_neither_a_measure_nor_a_target() {
    let doom = "param odds = 0.7\non trigger_enter \"player\" if random() < odds then destroy other end end";
    let game = corridor(vec![scripted(trap("Doom", 0.0, 0.0), doom)]);
    let before = play(&game);
    let [vague, aimed] = [(); 2].map(|()| file(&game, &before, ""));
    act(&game, &aimed, json!({"targets": {"completion_rate": 0.7}}));
    let after = ease(&game, "Doom", 0.05);
    assert_has(effect(&game, &after, &vague), &["unmeasured", "no target"]);
    effect(&game, &after, &aimed);
    assert_eq!([status_of(&game, &vague), status_of(&game, &aimed)], ["open", "verified"]);
}

#[test]
fn undoing_a_change_for_the_worse_verifies_nothing() {
    let game = corridor(vec![trap("Saw", 4.0, 0.4)]);
    let (scene, item) = (game.read(SCENE), file(&game, &play(&game), "deaths:Saw"));
    let worse = ease(&game, "Saw", 0.9);
    game.write(SCENE, scene);
    let compared = game
        .call("playtest_compare", json!({"before": worse, "after": play(&game), "feedback": item}));
    assert_eq!([&compared["verdict"], &compared["effect"]["status"]], ["improved", "unchanged"]);
}

#[test]
fn a_frame_rate_is_not_confirmed_when_only_textures_can_differ() {
    let game = Game::starter();
    let item = file(&game, &play(&game), "");
    act(&game, &item, json!({"targets": {"est_fps": 60}}));
    let judged = effect(&game, &play(&game), &item);
    assert_eq!(judged["confirmed"], false);
    assert_has(&judged["reason"], &["textures"]);
}

#[test]
fn one_script_error_less_does_not_verify_the_rest() {
    let broken = |name| {
        scripted(
            block(name, [0.0, 9.0, 0.0], [0.1; 3]),
            "on start log find(\"Nobody\").position end",
        )
    };
    let game = corridor(vec![broken("First"), broken("Second")]);
    let item = file(&game, &play(&game), "script_errors");
    for (name, verdict) in [("Second", "mixed"), ("First", "improved")] {
        game.call("entity_delete", json!({"entity": name}));
        assert_eq!(effect(&game, &play(&game), &item)["status"], verdict);
    }
}

#[test]
fn deciding_again_keeps_the_target_and_a_new_one_is_judged_on_the_same_figures() {
    let game = corridor(vec![trap("Saw", 4.0, 0.9)]);
    let item = file(&game, &play(&game), "deaths:Saw");
    act(&game, &item, json!({"targets": {"deaths": {"max": 1}}}));
    let again = act(&game, &item, json!({"redecide": true}));
    assert_eq!(again["targets"], json!({"deaths": {"max": 1}}));
    let after = ease(&game, "Saw", 0.65);
    let missed = effect(&game, &after, &item);
    assert_eq!([&missed["status"], &missed["unmet"]], ["mixed", "deaths"], "{missed}");

    // A figure that narrowly misses its target still fails.
    let deaths = missed["metrics"]["deaths"]["after"].as_f64().unwrap();
    for (limit, verdict, status) in [(-0.01, "mixed", "accepted"), (0.01, "improved", "verified")] {
        let targets = json!({"deaths": deaths + limit});
        act(&game, &item, json!({"redecide": true, "tasks": null, "targets": targets}));
        let judged = effect(&game, &after, &item);
        assert_eq!([&judged["status"], &status_of(&game, &item)], [verdict, status], "{judged}");
        assert_eq!(judged["metrics"], missed["metrics"]);
    }
}

#[test]
fn a_target_that_cannot_be_met_or_missed_is_refused_everywhere() {
    let game = Game::starter();
    let item = file(&game, &play(&game), "completion");
    let cases = [
        (json!({"completion_rate": 90}), "0.9"),
        (json!({"quit_rate": {"max": 10}}), "never 10"),
        (json!({"deaths": -3}), "never -3"),
        (json!({"deaths": {}}), "no limit"),
        (json!({"completion": 0.9}), "`completion_rate`"),
        (json!({"happiness": 3}), "no metric `happiness`"),
    ];
    for (targets, why) in cases {
        let params =
            json!([{"entity": "Player", "property": "character.moveSpeed", "min": 1, "max": 9}]);
        let calls = [
            (
                "studio_decide",
                json!({"feedback": item, "verdict": "act", "rationale": "r", "tasks": [{"title": "t"}], "targets": targets}),
            ),
            (
                "studio_loop_define",
                json!({"template": "bug_bash", "stop": {"metric_targets": targets}}),
            ),
            ("playtest_tune", json!({"params": params, "targets": targets, "seconds": 5})),
        ];
        for (tool, arguments) in calls {
            assert_has(game.refused(tool, arguments), &[why]);
        }
    }
}

#[test]
fn one_death_is_written_in_the_singular() {
    let source = r#"var is_spent = false
        on trigger_enter "player" if not is_spent then is_spent = true emit "death" teleport(other, (0, 0.9, 6)) end end"#;
    let trap = trigger(block("Trap", [0.0, 1.5, 2.0], [4.0, 3.0, 0.5]), "hazard");
    let game = corridor(vec![scripted(trap, source)]);
    assert_has(game.ok("playtest --runs 1"), &[", 1 death a run", "die 1 time a run to Trap"]);
}
