//! `review` and `fix`, on small levels that each have one kind of fault. The starter's player clears
//! 2.9 m and jumps 0.9 m high. It starts at z = 6, and the goal is at z = -6.

use serde_json::{Value as Json, json};

use crate::game::{Game, SCENE, assert_has, block, scripted, trigger, with};
use crate::generated::builder::HAZARD_SCRIPT;

/// A box between two corners.
fn solid(name: &str, min: [f32; 3], max: [f32; 3]) -> Json {
    block(
        name,
        [0, 1, 2].map(|at| min[at].midpoint(max[at])),
        [0, 1, 2].map(|at| max[at] - min[at]),
    )
}

/// A floor 4 m wide, between two values of z.
fn floor(name: &str, from: f32, to: f32) -> Json {
    solid(name, [-2.0, -1.0, from], [2.0, 0.0, to])
}

fn walls() -> Vec<Json> {
    vec![
        solid("West", [-2.4, -4.0, -8.0], [-2.0, 3.0, 8.0]),
        solid("East", [2.0, -4.0, -8.0], [2.4, 3.0, 8.0]),
        solid("North", [-2.4, -4.0, -8.4], [2.4, 3.0, -8.0]),
        solid("South", [-2.4, -4.0, 8.0], [2.4, 3.0, 8.4]),
    ]
}

/// The player's script catches no fall, so that a leak is one.
fn walled(entities: Vec<Json>) -> Game {
    let game = Game::with(entities);
    game.write(
        "scripts/player.wander",
        game.read("scripts/player.wander").replace("< -10", "< -1000"),
    );
    game
}

fn gap(metres: f32) -> Game {
    Game::with(vec![floor("Pier", 1.0, 8.0), floor("Raft", -8.0, 1.0 - metres)])
}

fn run(game: &Game, arguments: &[&str], code: i32) -> Json {
    let ran = game.run(&[arguments, &["--json"]].concat());
    assert_eq!(ran.code, code, "{}{}", ran.out, ran.err);
    serde_json::from_str(&ran.out).unwrap()
}

fn fingerprints(review: &Json) -> Vec<&str> {
    review["findings"]
        .as_array()
        .unwrap()
        .iter()
        .map(|it| it["fingerprint"].as_str().unwrap())
        .collect()
}

/// Checks the level's one finding and its replay, mends it, and returns the finding.
#[track_caller]
fn find_and_mend(game: &Game, kind: &str, entities: &[&str]) -> Json {
    let review = run(game, &["review"], 1);
    let [finding] = &review["findings"].as_array().unwrap()[..] else {
        panic!("{}", review["findings"])
    };
    assert!(finding["fingerprint"].as_str().unwrap().starts_with(kind), "{finding}");
    assert!(
        entities.iter().all(|it| finding["entities"].as_array().unwrap().contains(&json!(it))),
        "{finding}"
    );
    assert_eq!(game.call("playtest_replay", finding["replay"].clone())["matches"], true);
    let fixed = run(game, &["fix"], 0);
    assert_eq!(
        (&fixed["mends"][0]["proof"]["verdict"], &fixed["outcome"]),
        (&json!("improved"), &json!("clean")),
        "{fixed}"
    );
    finding.clone()
}

#[test]
fn a_gap_is_measured_and_mended_in_one_undo_step() {
    let game = gap(4.0);
    let (original, review) = (game.json(SCENE), run(&game, &["review"], 1));
    assert_has(
        &review["findings"][0]["summary"],
        &["Pier to Raft is 4 m, and the player clears 2.9 m."],
    );
    assert_has(&review["findings"][0]["remedy"]["summary"], &["Raft", "toward +Z"]);
    let jump = &review["jumps"][0];
    assert_eq!(
        (&jump["gap"], &jump["blocked"], review["jumps"].as_array().unwrap().len()),
        (&json!(4), &json!(true), 1)
    );

    let files = game.files();
    assert_eq!(run(&game, &["fix", "--dry-run"], 0)["mends"][0]["mended"], true);
    assert_eq!(game.files(), files);
    find_and_mend(&game, "unreachable:Pier,Raft", &["Pier", "Raft"]);
    let left = run(&game, &["review"], 0)["jumps"][0]["gap"].as_f64().unwrap();
    assert!((1.7..2.5).contains(&left), "it must still be a jump: {left}");
    game.call("history", json!({"action": "undo"}));
    assert_eq!(game.json(SCENE), original);
}

#[test]
fn a_hard_jump_is_eased_and_an_easy_one_is_no_finding() {
    find_and_mend(&gap(2.75), "hard_jump", &["Pier", "Raft"]);
    let review = run(&gap(1.5), &["review"], 0);
    assert!(review["jumps"][0]["fail_rate"].as_f64().unwrap() < 0.2, "{review}");
    assert_has(gap(1.5).run(&["fix", "leak:9,9"]).err, &["leak:9,9"]);
}

#[test]
fn one_block_hides_neither_another_nor_what_lies_beyond() {
    let coin = scripted(
        trigger(block("Coin", [0.0, 6.0, -6.0], [0.4; 3]), "pickup"),
        "on trigger_enter \"player\" destroy self end",
    );
    let game = Game::with(vec![
        floor("Pier", 5.0, 8.0),
        floor("Raft", -1.0, 1.0),
        floor("Shore", -8.0, -5.0),
        coin,
    ]);
    let review = run(&game, &["review"], 1);
    assert_eq!(
        fingerprints(&review),
        ["unreachable:Pier,Raft", "unreachable:Raft,Shore", "unreachable_pickup:Coin"]
    );
    assert_eq!(review["findings"][1]["beyond"], json!(["unreachable:Pier,Raft"]));
    assert_eq!(review["pickups"][0]["reachable"], false);
    for finding in review["findings"].as_array().unwrap() {
        assert_eq!(game.call("playtest_replay", finding["replay"].clone())["matches"], true);
    }
    assert_eq!(run(&game, &["fix"], 0)["outcome"], "clean");
}

#[test]
fn a_pit_gets_steps() {
    let game = walled(
        [
            walls(),
            vec![
                solid("Near", [-2.0, -3.0, 1.5], [2.0, 0.0, 8.0]),
                solid("Far", [-2.0, -3.0, -8.0], [2.0, 0.0, -1.5]),
                solid("Path", [-2.0, -3.0, -1.5], [-0.8, 0.0, 1.5]),
                solid("Pit", [-0.8, -3.0, -1.5], [2.0, -1.5, 1.5]),
            ],
        ]
        .concat(),
    );
    assert_has(&find_and_mend(&game, "softlock", &["Pit"])["summary"], &["1.5 m above Pit"]);
}

#[test]
fn a_leak_is_reported_at_its_hole() {
    let ground = vec![
        floor("Near", 1.0, 8.0),
        floor("Far", -8.0, -1.0),
        solid("Path", [-2.0, -1.0, -1.0], [0.0, 0.0, 1.0]),
    ];
    let finding = find_and_mend(&walled([walls(), ground].concat()), "leak", &["Path"]);
    let position: [f32; 3] = serde_json::from_value(finding["position"].clone()).unwrap();
    assert!(glam::Vec3::from(position).distance(glam::Vec3::X) < 0.5, "{finding}");
}

#[test]
fn a_low_wall_is_raised_and_a_gap_in_one_is_closed() {
    let level = |east: Vec<Json>| {
        walled(
            [
                walls().into_iter().filter(|it| it["name"] != "East").collect(),
                east,
                vec![floor("Floor", -8.0, 8.0)],
            ]
            .concat(),
        )
    };
    find_and_mend(
        &level(vec![solid("Fence", [2.0, -1.0, -8.0], [2.6, 0.6, 8.0])]),
        "leak",
        &["Fence"],
    );
    let halves = vec![
        solid("Left", [2.0, -1.0, -8.0], [2.4, 3.0, -1.0]),
        solid("Right", [2.0, -1.0, 1.0], [2.4, 3.0, 8.0]),
    ];
    find_and_mend(&level(halves), "leak", &["Left", "Right"]);
}

#[test]
fn a_leak_over_a_short_parapet_is_found_in_a_large_hall() {
    let game = walled(vec![
        solid("Floor", [-30.0, -1.0, -30.0], [30.0, 0.0, 30.0]),
        solid("West", [-30.4, -1.0, -30.0], [-30.0, 3.0, 30.0]),
        solid("North", [-30.4, -1.0, -30.4], [30.4, 3.0, -30.0]),
        solid("South", [-30.4, -1.0, 30.0], [30.4, 3.0, 30.4]),
        solid("Left", [30.0, -1.0, -30.0], [30.4, 3.0, 21.0]),
        solid("Parapet", [30.0, -1.0, 21.0], [30.4, 0.7, 23.0]),
        solid("Right", [30.0, -1.0, 23.0], [30.4, 3.0, 30.0]),
    ]);
    find_and_mend(&game, "leak", &["Parapet"]);
}

#[test]
fn all_the_leaks_past_a_short_pool_are_one_finding() {
    let pool = scripted(
        trigger(solid("Lava", [-12.0, -3.0, -5.0], [12.0, -2.0, 5.0]), "hazard"),
        HAZARD_SCRIPT,
    );
    let game = walled(vec![floor("Pier", 1.0, 8.0), floor("Raft", -8.0, -0.5), pool]);
    let respawn = "  on event \"death\" teleport(self, home) end\n  on start";
    game.write(
        "scripts/player.wander",
        game.read("scripts/player.wander").replace("  on start", respawn),
    );
    find_and_mend(&game, "leak", &["Lava"]);
}

#[test]
fn a_door_that_nothing_opens_is_named_and_the_fix_says_why_it_cannot() {
    let door = scripted(
        solid("Gate", [-2.0, 0.0, -0.2], [2.0, 3.0, 0.2]),
        "on event \"never\" destroy self end",
    );
    let game = walled([walls(), vec![floor("Floor", -8.0, 8.0), door]].concat());
    assert_eq!(fingerprints(&run(&game, &["review"], 1)), ["unreachable:Gate"]);
    let (scene, fixed) = (game.read(SCENE), run(&game, &["fix"], 1));
    assert_has(&fixed["mends"][0]["reason"], &["its script has to be corrected"]);
    assert_eq!(game.read(SCENE), scene);
    let ran = game.run(&[
        "studio",
        "run",
        "--loop",
        "playtest_fix_verify",
        "--provider",
        "builtin",
        "--iterations",
        "1",
    ]);
    assert_eq!(ran.code, 1, "{}{}", ran.out, ran.err);
    assert_has(ran.out, &["nothing was mended"]);
}

/// A wall that the way goes round, by a checkpoint at its far end.
fn hairpin(extra: Vec<Json>) -> Game {
    let checkpoint = with(
        trigger(solid("Arch", [27.0, 0.0, -0.5], [28.0, 2.0, 0.5]), ""),
        json!({"tags": ["checkpoint", "required"]}),
    );
    let level = vec![
        solid("Floor", [-3.0, -1.0, -8.0], [30.0, 0.0, 8.0]),
        solid("Divider", [-9.0, -3.0, -0.3], [25.0, 1.5, 0.3]),
        checkpoint,
    ];
    Game::with([level, extra].concat())
}

#[test]
fn a_shortcut_is_found_and_walking_beside_a_checkpoint_is_none() {
    let review = run(&hairpin(Vec::new()), &["review"], 0);
    assert_has(&review["notes"], &["walk beside Arch"]);
    let names = Vec::from_iter(
        review["sections"].as_array().unwrap().iter().map(|it| it["name"].as_str().unwrap()),
    );
    assert_eq!(names, ["Start to Arch", "Arch to Goal"]);

    let game = hairpin(vec![solid("Crate", [0.0, 0.0, 0.3], [1.2, 0.7, 1.5])]);
    game.call("entity_update", json!({"entity": "Arch", "tags": ["checkpoint"]}));
    let finding = &run(&game, &["review"], 0)["findings"][0];
    assert_eq!(finding["fingerprint"], "shortcut:Crate,Divider");
    assert!((7.0..13.0).contains(&finding["seconds_saved"].as_f64().unwrap()), "{finding}");
    assert_eq!(run(&game, &["fix"], 0)["applied"], false);
    assert_eq!(run(&game, &["fix", "shortcut"], 0)["remaining"], json!([]));
}

#[test]
fn a_comparison_names_the_jump_that_a_weaker_player_fails() {
    let game = gap(2.1);
    game.ok("playtest");
    game.call(
        "entity_update",
        json!({"entity": "Player", "components": {"character": {"jumpSpeed": 4.6}}}),
    );
    game.ok("playtest");
    let compared = game.call("playtest_compare", json!({"before": "P-1", "after": "P-2"}));
    let metrics = Vec::from_iter(
        compared["jumps"]
            .as_array()
            .unwrap()
            .iter()
            .map(|it| (it["name"].as_str().unwrap(), it["metric"].as_str().unwrap())),
    );
    assert_eq!(metrics, [("Pier to Raft", "fail_rate"), ("Pier to Raft", "reach")]);
    assert_has(&compared["sections"], &["deaths"]);
}

#[test]
fn the_crew_mends_a_blockout_with_no_model() {
    let log = gap(4.0).ok("studio run --loop playtest_fix_verify --provider builtin");
    assert_has(&log, &["Raft", "F-1 is verified: Pier to Raft", "metric targets met"]);
}
