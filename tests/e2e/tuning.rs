//! The search for the smallest change.

use serde_json::{Value as Json, json};

use crate::game::{Game, SCENE, assert_has, block, with};
use crate::loops::corridor;
use crate::verdicts::press;

#[test]
fn a_tuned_param_holds_on_other_seeds_and_nothing_is_edited() {
    let game = press();
    let scene = game.read(SCENE);
    let params = json!([{"entity": "Press", "property": "vars.rest", "min": 0.1, "max": 8}]);
    let asked = json!({"params": params, "targets": {"completion_rate": 0.9}, "seconds": 12});
    let tuned = game.call("playtest_tune", asked.clone());
    let completion = |metrics: &Json| metrics["completion_rate"].as_f64().unwrap();
    assert!(tuned["met"] == true && completion(&tuned["after"]) >= 0.9, "{tuned}");
    assert!(completion(&tuned["before"]) < 0.5, "{tuned}");
    assert!((0.21..4.0).contains(&tuned["changes"][0]["to"].as_f64().unwrap()), "{tuned}");
    let curve = tuned["curve"]["points"].as_array().unwrap();
    assert!(completion(&curve[0]["metrics"]) < completion(&curve[curve.len() - 1]["metrics"]));

    let brief = game.call("playtest_tune", with(asked, json!({"before": false, "curve": false})));
    assert!(brief["before"].is_null() && brief["curve"].is_null(), "{brief}");
    assert_eq!(brief["changes"], tuned["changes"]);
    assert_eq!(game.read(SCENE), scene);

    game.call("batch", json!({"operations": tuned["operations"]}));
    game.ok("playtest --seconds 12 --seed 777 --check completion_rate>=0.85");
}

fn barrier() -> Game {
    corridor(vec![block("Barrier.001", [0.0, 0.0, 0.0], [4.0, 6.0, 0.6])])
}

#[test]
fn a_component_is_tuned_from_the_command_line() {
    let game = barrier();
    let told = game.ok("tune --param Barrier.001.transform.scale.y=0.5..6 --target completion_rate>=0.9 --seconds 8 -o plot.png");
    assert_has(&told, &["were met", "Barrier.001.transform.scale.y 6 → "]);
    assert!(image::open(game.root().join("plot.png")).is_ok());
    game.call("batch", serde_json::from_str(told.split('\'').nth(1).unwrap()).unwrap());
    game.ok("playtest --seconds 8 --check completion_rate>=0.85");
}

#[test]
fn what_cannot_be_met_or_tuned_says_so() {
    let game = barrier();
    let tune = |param: &str, target: &str| {
        game.run(&["tune", "--param", param, "--target", target, "--seconds", "3"])
    };
    let hopeless = tune("Barrier.001.transform.scale.y=5..7", "completion_rate>=0.9");
    assert!(
        hopeless.code == 1 && hopeless.out.contains("not met") && !hopeless.out.contains("batch")
    );
    assert_has(tune("Player.character.moveSped=1..2", "deaths<=1").err, &["`moveSpeed`"]);
    assert_has(tune("Player.transform.scale=1..2", "deaths<=1").err, &["`.x`"]);
    assert_has(tune("Player.character.moveSpeed=1..2", "kills>=1").err, &["metric `kills`"]);
    assert_eq!(tune("Player", "deaths<=1").code, 2);
}
