//! What counts as a goal, a death and the end of a run.

use serde_json::{Value as Json, json};

use crate::bodies::floor;
use crate::game::{Game, SCENE, assert_has, block, checkout, scripted, trigger, with};
use crate::loops::corridor;

const HOME: &str = "teleport(other, (0, 0.9, 6))";

/// A level of `tests/faults`, imported with these flags.
pub fn imported(file: &str, flags: &[&str]) -> Game {
    let (game, path) = (Game::empty(), checkout("tests/faults").join(file));
    let ran = game.run(&[&["init", ".", "--from", path.to_str().unwrap()], flags].concat());
    assert_eq!(ran.code, 0, "{}", ran.err);
    game
}

pub const JUMPING_PLAYER: [&str; 4] = ["--speed", "6", "--jump-height", "1.2"];

/// A trigger across the corridor, with what it does to a player that enters.
fn zone(name: &str, z: f32, tag: &str, does: &str) -> Json {
    let source = format!("on trigger_enter \"player\"\n{does}\nend");
    scripted(trigger(block(name, [0.0, 1.5, z], [4.0, 3.0, 0.5]), tag), &source)
}

/// Edits the entity with this name in the scene's file.
pub fn edit(game: &Game, name: &str, change: impl FnOnce(Json) -> Json) {
    let mut scene = game.json(SCENE);
    let all = scene["entities"].as_array_mut().unwrap();
    let entity = all.iter_mut().find(|it| it["name"] == name).unwrap();
    *entity = change(entity.take());
    game.write(SCENE, scene.to_string());
}

fn play(game: &Game, mut arguments: Json) -> Json {
    if arguments["runs"].is_null() {
        arguments["runs"] = 1.into();
    }
    let played = game.call("playtest_run", arguments);
    assert_eq!(played["metrics"]["script_errors"], 0, "{}", played["findings"]);
    played
}

/// Holds the key that walks toward the goal.
fn walk(game: &Game, seconds: f64) -> Json {
    play(
        game,
        json!({"policy": "scripted", "seconds": seconds, "script": [{"t": 0, "hold": ["w"]}]}),
    )
}

fn completion(game: &Game) -> f64 {
    play(game, json!({"runs": 3}))["metrics"]["completion_rate"].as_f64().unwrap()
}

fn fingerprints(played: &Json) -> Vec<&str> {
    played["findings"]
        .as_array()
        .unwrap()
        .iter()
        .map(|it| it["fingerprint"].as_str().unwrap())
        .collect()
}

#[test]
fn a_goal_that_pokes_through_a_ceiling_or_a_wall_is_not_reached() {
    assert_eq!(completion(&imported("goal_upstairs.glb", &[])), 0.0);
    let game = corridor(vec![block("Wall", [0.0, 2.0, -5.0], [4.0, 4.0, 0.2])]);
    edit(&game, "Goal", |it| with(it, json!({"components": {"transform": {"scale": [3, 3, 3]}}})));
    assert_eq!(completion(&game), 0.0);
}

#[test]
fn a_goal_that_pokes_through_a_ceiling_is_reached_by_the_stairs() {
    let ramp = block("Ramp", [5.0, 1.45, 0.0], [2.0, 0.1, 8.6]);
    let game = Game::with(vec![
        floor(),
        block("Upper", [1.0, 2.9, -7.0], [10.0, 0.2, 6.0]),
        with(ramp, json!({"components": {"transform": {"rotation": [20.5, 0, 0]}}})),
    ]);
    let place = json!({"position": [0, 3, -7], "scale": [2, 2, 2]});
    edit(&game, "Goal", |it| with(it, json!({"components": {"transform": place}})));
    let run = &play(&game, json!({}))["runs"][0];
    assert!(run["completed"] == true && run["end_position"][1].as_f64() > Some(3.5), "{run}");
}

#[test]
fn a_goal_that_is_sunk_into_the_floor_or_holds_a_statue_is_reached() {
    for (height, more) in
        [(-0.3, vec![]), (1.0, vec![block("Statue", [0.0, 1.0, -6.0], [1.0, 2.0, 1.0])])]
    {
        let game = corridor(more);
        let place = json!({"position": [0, height, -6], "scale": [2, 2, 2]});
        edit(&game, "Goal", |it| with(it, json!({"components": {"transform": place}})));
        assert_eq!(completion(&game), 1.0, "{height}");
    }
}

#[test]
fn a_goal_counts_once_it_appears_and_not_while_it_is_hidden() {
    let switch = |does: &str| {
        let source = format!("on trigger_enter \"player\" {does} end");
        scripted(trigger(block("Switch", [6.0, 0.5, 6.0], [1.0; 3]), "switch"), &source)
    };
    let game = Game::with(vec![floor(), switch("find(\"Goal\").enabled = true")]);
    edit(&game, "Goal", |it| with(it, json!({"enabled": false})));
    let played = play(&game, json!({}));
    assert_eq!([&played["metrics"]["goals_total"], &played["metrics"]["completion_rate"]], [1, 1]);
    assert_eq!(walk(&game, 6.0)["metrics"]["completion_rate"], 0);

    let hidden = corridor(vec![zone("Hider", 3.0, "plain", "find(\"Goal\").enabled = false")]);
    assert_eq!(walk(&hidden, 6.0)["metrics"]["completion_rate"], 0);

    let gathered = corridor(vec![]);
    let gathers = "on tick if distance(self, find(\"Player\")) < 2.5 then destroy self end end";
    edit(&gathered, "Goal", |it| scripted(it, gathers));
    assert_eq!(walk(&gathered, 6.0)["metrics"]["completion_rate"], 1);

    let old = with(
        trigger(block("OldExit", [0.0, 9.0, 0.0], [1.0; 3]), "goal"),
        json!({"enabled": false}),
    );
    assert_eq!(completion(&corridor(vec![old])), 1.0, "no script knows of the leftover");
}

#[test]
fn only_events_about_the_player_or_the_level_count() {
    let game = corridor(vec![zone(
        "Fight",
        3.0,
        "plain",
        "emit \"reload_complete\" emit \"player_killed_enemy\"",
    )]);
    game.call("entity_delete", json!({"entity": "Goal"}));
    let metrics = walk(&game, 2.0)["metrics"].take();
    assert_eq!([&metrics["completion_rate"], &metrics["deaths"]], [0, 0]);
}

#[test]
fn one_death_counts_once_however_it_is_reported() {
    let ways = [
        format!("emit \"death\" wait 1 {HOME}"),
        format!("emit \"death\" emit \"player_died\" with {{cause: \"Lava\"}} {HOME}"),
        format!("emit \"player_died\" wait 0.8 emit \"death\" wait 0.4 {HOME} emit \"respawn\""),
        format!("emit \"death\" {HOME} wait 0.7 emit \"player_respawned\""),
        format!("wait 1 {HOME}"),
    ];
    for way in ways {
        // The second lies where a player that is not frozen walks while it waits.
        let again = zone(
            "More lava",
            -1.0,
            "hazard",
            if way.starts_with("emit") { "emit \"death\"" } else { "" },
        );
        let played = walk(
            &corridor(vec![zone("Lava", 2.0, "hazard", &way), again]),
            1.6 + 0.6 * f64::from(way.contains("wait 1") || way.contains("wait 0.8")),
        );
        let deaths = played["runs"][0]["deaths"].as_array().unwrap();
        assert!(
            deaths.len() == 1 && deaths[0]["cause"].as_str().unwrap().ends_with("ava"),
            "{way}: {deaths:?}"
        );
    }
    let twice = corridor(vec![zone("Lava", 2.0, "hazard", &format!("emit \"death\" {HOME}"))]);
    assert_eq!(walk(&twice, 2.0)["metrics"]["deaths"], 2);
    let onward = corridor([2.0, -2.0].map(|z| zone("Laser", z, "hazard", "emit \"death\"")).into());
    assert_eq!(walk(&onward, 2.5)["metrics"]["deaths"], 2, "nothing brings this player back");
}

#[test]
fn a_player_that_waits_to_come_back_is_neither_stuck_nor_lost() {
    let net = trigger(block("Net", [0.0, -5.0, 0.0], [99.0, 1.0, 99.0]), "hazard");
    let pit = Game::with(vec![
        block("Ledge", [0.0, -0.5, 6.0], [4.0, 1.0, 4.0]),
        scripted(net, &format!("on trigger_enter \"player\" emit \"death\" wait 4 {HOME} end")),
    ]);
    pit.write("scripts/player.wander", "on tick walk(self, (0, 0, -axis(\"move\").y)) end");
    let run = walk(&pit, 6.0)["runs"][0].take();
    assert!(run["player_lost"] == false && run["deaths"].as_array().unwrap().len() == 1, "{run}");
    let freezes = format!("emit \"death\" other.character.moveSpeed = 0 wait 4 {HOME}");
    assert_eq!(
        walk(&corridor(vec![zone("Ice", 2.0, "hazard", &freezes)]), 5.0)["metrics"]["stuck_seconds"],
        0
    );
}

#[test]
fn a_teleport_is_a_death_only_after_harm_or_back_to_safety() {
    let to = |z: f32| format!("teleport(other, (0, 0.9, {z}))");
    let flag = || trigger(block("Flag", [0.0, 1.0, 2.0], [4.0, 2.0, 0.2]), "checkpoint");
    let cases = [
        (vec![zone("Door", 3.0, "plain", &to(-2.0))], "travel", "elsewhere"),
        (vec![zone("Hub", 1.0, "portal", &to(6.0))], "travel", "portal"),
        (vec![zone("Secret", 1.0, "plain", &to(6.0))], "death", "start"),
        (vec![zone("Spikes", 3.0, "hazard", &to(-2.0))], "death", "hazard"),
        (vec![flag(), zone("Secret", -3.0, "plain", &to(2.0))], "death", "checkpoint"),
    ];
    for (entities, class, reason) in cases {
        let seconds = if reason == "checkpoint" { 2.4 } else { 1.4 };
        let run = walk(&corridor(entities), seconds)["runs"][0].take();
        assert_eq!(
            [&run["teleports"][0]["class"], &run["teleports"][0]["reason"]],
            [class, reason]
        );
        assert_eq!(run["deaths"].as_array().unwrap().len(), usize::from(class == "death"));
    }
}

#[test]
fn a_portal_is_taken_with_no_death() {
    let wall = block("Wall", [0.0, 2.0, 0.0], [4.0, 4.0, 0.5]);
    let game = corridor(vec![wall, zone("Portal", 2.0, "plain", "teleport(other, (0, 0.9, -3))")]);
    let metrics = play(&game, json!({"runs": 5}))["metrics"].take();
    assert_eq!([&metrics["completion_rate"], &metrics["deaths"]], [1, 0]);
}

#[test]
fn a_player_that_comes_back_in_lava_burns() {
    let played = play(&imported("respawn_in_lava.gltf", &[]), json!({"runs": 3}));
    assert_eq!(played["metrics"]["completion_rate"], 0);
    assert_has(&played["findings"], &["deaths:Lava"]);
}

#[test]
fn an_import_renews_only_the_scripts_that_nobody_has_edited() {
    let (game, path) = (imported("respawn_in_lava.gltf", &[]), "scripts/imported/hazard.wander");
    let (today, level) = (game.read(path), checkout("tests/faults/respawn_in_lava.gltf"));
    let released = format!("{}end\n", today.split_once("\n  on event").unwrap().0);
    for (stored, expected) in [
        (released.replace('\n', "\r\n"), today),
        (released.clone() + "-- mine\n", released + "-- mine\n"),
    ] {
        game.write(path, stored);
        assert_eq!(game.run(&["import", level.to_str().unwrap()]).code, 0);
        assert_eq!(game.read(path), expected);
    }
}

#[test]
fn a_run_lasts_as_long_as_the_level_needs() {
    let game = Game::with(vec![block("Road", [0.0, -0.5, -120.0], [12.0, 1.0, 260.0])]);
    game.call("transform", json!({"entity": "Goal", "position": [0, 0.5, -240]}));
    let played = play(&game, json!({}));
    assert!(
        played["metrics"]["time_to_goal"].as_f64() > Some(55.0) && fingerprints(&played).is_empty(),
        "{played}"
    );
    let short = play(&game, json!({"seconds": 20}));
    assert_has(&short["summary"], &["0 of 1 runs completed, 1 ran out of time at 20 s"]);
    assert!(short["runs"][0]["timed_out"] == true && fingerprints(&short).is_empty());
    game.call("transform", json!({"entity": "Goal", "position": [0, 0.5, 2]}));
    assert_eq!(play(&game, json!({"policy": "random"}))["time_limit"], 30);
}

#[test]
fn nothing_after_the_finish_is_a_finding() {
    let game = corridor(vec![block("End", [0.0, 2.0, -7.5], [4.0, 4.0, 0.5])]);
    let script = json!({"policy": "scripted", "script": [{"t": 0, "hold": ["w"]}]});
    assert!(play(&game, script)["runs"][0]["duration"].as_f64() < Some(3.0));
    for game in [game, Game::starter()] {
        let played = walk(&game, 20.0);
        assert!(
            played["metrics"]["completion_rate"] == 1 && fingerprints(&played).is_empty(),
            "{played}"
        );
    }
}

#[test]
fn a_jump_is_as_deadly_after_a_long_walk_as_after_a_short_one() {
    let [long, short] = ["gap_long_walk.glb", "gap_short_walk.glb"].map(|file| {
        let game = imported(file, &JUMPING_PLAYER);
        game.ok("playtest --persona newcomer --runs 100 --seconds 300");
        game.json("studio/playtests/P-1/report.json")["metrics"]["deaths"].as_f64().unwrap()
    });
    assert!(short > 1.0 && (0.7..1.4).contains(&(long / short)), "{long} and {short}");
}

#[test]
fn bots_cannot_foresee_chance() {
    // It kills at random with no warning, and is too long to cross between two random draws.
    let whim = "on tick every 0.5 if chance(0.4) then self.position.y = 1.5 else self.position.y = 9 end end end";
    let source = format!("{whim}\non trigger_enter \"player\" emit \"death\" destroy other end");
    let press = trigger(block("Press", [0.0, 9.0, 0.0], [4.0, 3.0, 2.0]), "hazard");
    let played = play(
        &corridor(vec![scripted(press, &source)]),
        json!({"runs": 60, "persona": {"skill": 1}}),
    );
    assert!(played["metrics"]["deaths"].as_f64() > Some(0.25), "{}", played["summary"]);
}

#[test]
fn the_worst_places_to_stick_are_all_listed_floor_by_floor() {
    // Every few seconds the player is put in another cell, and the last is over the first.
    let tour = "on start\n for i in 0..24\n teleport(self, (4 * i + 1, 0.9, 1))\n wait 2.5 + i / 10\n end\n teleport(self, (1, 6.9, 1))\nend";
    let game = Game::with(vec![floor(), block("Upper", [1.0, 5.5, 1.0], [3.0, 1.0, 3.0])]);
    game.write("scripts/player.wander", tour);
    walk(&game, 100.0);
    let report = game.json("studio/playtests/P-1/report.json");
    let stuck =
        Vec::from_iter(fingerprints(&report).into_iter().filter(|it| it.starts_with("stuck")));
    assert!(stuck.len() == 25 && stuck[..2] == ["stuck:0,0,6", "stuck:31,0"], "{stuck:?}");
}

#[test]
fn settings_that_would_measure_nothing_are_refused() {
    let game = Game::starter();
    for flags in [
        "--runs 0 --check deaths<=0",
        "--seconds 0",
        "--seconds -5",
        "--seconds NaN",
        "--skill NaN",
    ] {
        assert_eq!(
            game.run(&Vec::from_iter(["playtest"].into_iter().chain(flags.split(' ')))).code,
            2,
            "{flags}"
        );
    }
    assert_eq!(game.run(&["audit", "--seconds", "NaN"]).code, 2);
    for arguments in [json!({"runs": 0}), json!({"seconds": 0}), json!({"seconds": -5})] {
        assert_has(game.refused("playtest_run", arguments), &["invalid_arguments", "1 or more"]);
    }
}
