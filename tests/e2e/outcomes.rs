//! Audit outcomes: faults that depend on game state, and cases that must be inconclusive.

use std::process::Command;

use serde_json::{Value as Json, json};

use crate::game::{Game, SCENE, assert_has, block, checkout, scripted, trigger, with};
use crate::links::{BLINK, chasm};
use crate::loops::corridor;
use crate::measuring::{JUMPING_PLAYER, edit, imported};

struct Audited {
    code: i32,
    outcome: String,
    /// Sorted, with no repeats.
    kinds: Vec<String>,
    reply: Json,
}

fn audit(game: &Game, flags: &str) -> Audited {
    let ran =
        game.run(&Vec::from_iter(["audit", "--json"].into_iter().chain(flags.split_whitespace())));
    let reply: Json = serde_json::from_str(&ran.out).unwrap();
    let findings = reply["findings"].as_array().unwrap_or_else(|| panic!("{reply}")).iter();
    let mut kinds = Vec::from_iter(
        findings
            .map(|it| it["fingerprint"].as_str().unwrap().split(':').next().unwrap().to_owned()),
    );
    kinds.sort();
    kinds.dedup();
    Audited {
        code: ran.code,
        outcome: reply["outcome"].as_str().unwrap_or_default().into(),
        kinds,
        reply,
    }
}

#[track_caller]
fn assert_audit(game: &Game, outcome: &str, kinds: &[&str]) -> Json {
    let it = audit(game, "--seconds 4000");
    let code = ["clean", "faults", "", "inconclusive"].iter().position(|it| *it == outcome);
    assert!(
        it.kinds == kinds && it.outcome == outcome && Some(it.code as usize) == code,
        "{} {} {}",
        it.reply["summary"],
        it.reply["left"],
        it.reply["findings"]
    );
    it.reply
}

/// A small trigger on the floor.
fn thing(name: &str, [x, z]: [f32; 2], tag: &str, does: &str) -> Json {
    let source = format!("on trigger_enter \"player\"\n{does}\nend");
    scripted(trigger(block(name, [x, 0.5, z], [0.4, 1.0, 0.4]), tag), &source)
}

/// It opens for a player that comes near with `condition` true.
fn door(z: f32, condition: &str) -> Json {
    let source = format!(
        "on tick\n let hero = find(\"Player\")\n if distance(self, hero) < 2.5 and {condition} then self.enabled = false end\nend"
    );
    scripted(block("Door", [0.0, 2.0, z], [4.0, 4.0, 0.3]), &source)
}

#[test]
fn a_checkpoint_that_kills_for_ever_is_a_softlock() {
    let reply = assert_audit(&imported("death_loop.gltf", &[]), "faults", &["leak", "softlock"]);
    assert_has(&reply["findings"], &["comes back at Checkpoint dies again and again"]);
    assert_audit(
        &imported("respawn_in_lava.gltf", &[]),
        "faults",
        &["leak", "softlock", "unreachable"],
    );
}

#[test]
fn a_number_that_runs_out_is_a_softlock() {
    let on_the_player =
        ["hero.power > 0", "other.power = max(0, other.power - COST)", "Player.power is 0"];
    let of_the_game = [
        "game_var(\"used\") != 2",
        "if game_var(\"used\") == none then game_var(\"used\", COST) else game_var(\"used\", 2 * COST) end",
        "the game's used is 2",
    ];
    for [condition, spends, told] in [on_the_player, of_the_game] {
        let level = |cost: &str| {
            let drain = thing("Drain", [1.6, 3.0], "plain", &spends.replace("COST", cost));
            let game = corridor(vec![door(-3.0, condition), drain]);
            edit(&game, "Player", |it| with(it, json!({"vars": {"power": 2}})));
            game
        };
        assert_has(&assert_audit(&level("1"), "faults", &["softlock"])["findings"], &[told]);
        assert_audit(&level("0"), "clean", &[]);
    }
}

/// Five keys that share a script, all needed, and a gate that is passed one way or both.
fn counted_keys(is_one_way: bool) -> Game {
    let places = [[-1.4, 7.0], [1.4, 5.0], [-1.4, 3.0], [1.4, -1.0], [-1.4, -2.0]];
    let keys = places.map(|at| thing("Key", at, "key", "other.keys += 1\n destroy self"));
    let shuts = format!(
        "on tick if find(\"Player\").position.z < 0 and {is_one_way} then self.position.y = 2 end end"
    );
    let gate = scripted(block("Gate", [0.0, -9.0, 1.0], [4.0, 4.0, 0.3]), &shuts);
    let game = corridor([keys.into(), vec![gate, door(-4.0, "hero.keys >= 5")]].concat());
    edit(&game, "Player", |it| with(it, json!({"vars": {"keys": 0}})));
    game
}

#[test]
fn a_counted_key_that_is_left_behind_is_a_softlock() {
    let reply = assert_audit(&counted_keys(true), "faults", &["softlock"]);
    assert_eq!(reply["metrics"]["softlocks"], 1, "{}", reply["findings"]);
    assert_audit(&counted_keys(false), "clean", &[]);
}

#[test]
fn coins_scores_and_clocks_do_not_swamp_the_search() {
    let coin = |n: u8| {
        thing(
            "Coin",
            [f32::from(n % 3) * 1.3 - 1.3, f32::from(n / 3) - 4.0],
            "coin",
            "other.score += 10\n destroy self",
        )
    };
    let game = corridor((0..24).map(coin).collect());
    let counts = "var score = 0\nvar clock = 0\nvar walked = 0\non tick clock += dt walked += length(velocity(self)) * dt end\n";
    game.write(
        "scripts/player.wander",
        game.read("scripts/player.wander").replacen("  var home", &format!("{counts}var home"), 1),
    );
    assert_audit(&game, "clean", &[]);
}

#[test]
fn only_what_the_designer_made_catches_a_fall() {
    let reply = assert_audit(&imported("room_hole.glb", &JUMPING_PLAYER), "faults", &["leak"]);
    let place: [f32; 3] =
        serde_json::from_value(reply["findings"][0]["evidence"]["positions"][0].clone()).unwrap();
    assert!(
        reply["metrics"]["leaks"] == 1 && place[0] > 8.0 && (-15.0..-5.0).contains(&place[2]),
        "{place:?}"
    );
    assert_audit(&Game::starter(), "clean", &[]);
}

#[test]
fn a_goal_is_unreachable_only_when_the_search_has_run_out() {
    let game = imported("gap_too_long.glb", &JUMPING_PLAYER);
    assert_audit(&game, "faults", &["unreachable"]);
    let short = audit(&game, "--seconds 20");
    assert_eq!((short.code, short.outcome.as_str()), (3, "inconclusive"));
    assert_has(&short.reply["left"], &["bots did not reach Goal", "the budget ended"]);
    assert_audit(&imported("goal_upstairs.glb", &[]), "faults", &["leak", "unreachable"]);
}

#[test]
fn a_search_that_has_seen_little_passes_no_gate() {
    let game = Game::with(vec![block("Plain", [0.0, -0.5, 0.0], [120.0, 1.0, 120.0])]);
    let it = audit(&game, "--seconds 300 --check softlocks<=0 --junit j.xml --markdown s.md");
    assert_eq!(
        (it.code, it.outcome.as_str(), &it.reply["passed"]),
        (3, "inconclusive", &json!(false))
    );
    assert_has(&it.reply["summary"], &["inconclusive", "% of the ground was reached"]);
    assert_has(game.read("j.xml"), &["errors=\"1\"", "<error type=\"inconclusive\""]);
    assert_has(game.read("s.md"), &["was inconclusive", "places to go to"]);
    assert_eq!(game.json("studio/playtests/P-1/report.json")["outcome"], "inconclusive");
}

#[test]
fn an_audit_uses_every_move_that_the_player_has() {
    let pad = chasm(7.0, "");
    let spring = thing("Spring", [1.5, 5.0], "plain", "other.character.velocity = (0, 20, -4)");
    let mut scene = pad.json(SCENE);
    scene["entities"].as_array_mut().unwrap().push(spring);
    pad.write(SCENE, scene.to_string());
    assert_audit(&pad, "clean", &[]);
    assert_audit(&chasm(7.0, BLINK), "clean", &[]);
    assert_audit(&chasm(11.0, &BLINK.replace("-6", "-2")), "faults", &["unreachable"]);
    assert_audit(
        &chasm(7.0, "if key_pressed(\"z\") then jump(self) end"),
        "faults",
        &["unreachable"],
    );
}

#[test]
fn a_trap_is_found_in_a_level_that_no_run_finishes() {
    let walls = [
        [9.0, 0.0, 0.2, 2.4],
        [11.4, 0.0, 0.2, 2.4],
        [10.2, 1.2, 2.4, 0.2],
        [10.2, -1.2, 2.4, 0.2],
    ];
    let cell = walls.map(|[x, z, width, depth]| block("Bars", [x, 2.0, z], [width, 4.0, depth]));
    let level = |more: Vec<Json>| {
        let floor = block("Cell", [10.2, -0.1, 0.0], [2.6, 0.2, 2.6]);
        let portal = thing("Portal", [1.6, 3.0], "portal", "teleport(other, (10.3, 0.9, 0))");
        let key = thing("Key", [-1.4, 0.0], "key", "other.keys = 1\n destroy self");
        corridor([cell.to_vec(), vec![floor, portal, key, door(-3.0, "false")], more].concat())
    };
    assert_audit(&level(vec![]), "faults", &["softlock", "unreachable"]);
    let way_back = thing("Way Back", [9.6, 0.7], "portal", "teleport(other, (0, 0.9, 5))");
    assert_audit(&level(vec![way_back]), "faults", &["unreachable"]);
}

#[test]
fn every_leak_is_counted() {
    // A walled road, with a hole in its floor every 9 m.
    let slab = |n: u8| block("Slab", [0.0, -0.5, 4.0 - 9.0 * f32::from(n)], [2.0, 1.0, 7.8]);
    let sides = [1.1, -1.1].map(|x| block("Side", [x, 0.0, -60.0], [0.2, 9.0, 140.0]));
    let ends = [8.0, -126.0].map(|z| block("End", [0.0, 0.0, z], [2.0, 9.0, 0.2]));
    let game = Game::with((0..15).map(slab).chain(sides).chain(ends).collect());
    game.write(
        "scripts/player.wander",
        game.read("scripts/player.wander").replace("< -10", "< -1000"),
    );
    game.call("transform", json!({"entity": "Goal", "position": [0, 0.5, -124]}));
    let it = audit(&game, "--seconds 3000 --check leaks<=12");
    assert_eq!((it.code, &it.reply["metrics"]["leaks"]), (1, &json!(14)));
    assert_eq!(
        game.json("studio/playtests/P-1/report.json")["findings"].as_array().unwrap().len(),
        14
    );
}

#[test]
fn traps_on_two_floors_are_two_findings() {
    // Two sealed cells, one over the other, each entered by a portal.
    let cell = |y: f32| {
        let walls = [
            [9.0, 0.0, 0.2, 2.4],
            [11.4, 0.0, 0.2, 2.4],
            [10.2, 1.2, 2.4, 0.2],
            [10.2, -1.2, 2.4, 0.2],
        ];
        let walls = walls
            .map(|[x, z, width, depth]| block("Bars", [x, y + 2.0, z + 1.5], [width, 4.0, depth]));
        let send = format!("teleport(other, (10.3, {}, 1.5))", y + 0.9);
        [
            walls.into(),
            vec![
                block("Cell", [10.2, y - 0.1, 1.5], [2.6, 0.2, 2.6]),
                thing("Portal", [1.6, y], "portal", &send),
            ],
        ]
        .concat()
    };
    let reply = assert_audit(&corridor([cell(0.0), cell(4.2)].concat()), "faults", &["softlock"]);
    let mut names =
        [0, 1].map(|at| reply["findings"][at]["fingerprint"].as_str().unwrap_or_default());
    names.sort();
    assert_eq!(names, ["softlock:3,0", "softlock:3,0,4"]);
}

#[test]
fn an_audit_that_cannot_tell_verifies_nothing() {
    let banks = [1.0, -1.0].map(|side| block("Bank", [0.0, -0.5, side * 6.0], [4.0, 1.0, 5.0]));
    let game = Game::with(banks.into());
    let finding = assert_audit(&game, "faults", &["unreachable"])["findings"][0].take();
    let item = game.call("studio_feedback_submit", finding)["id"].take();
    game.call("entity_create", json!({"name": "Crane", "components": {"vehicle": {}}}));
    assert_audit(&game, "inconclusive", &[]);
    let compared =
        game.call("playtest_compare", json!({"before": "P-1", "after": "P-2", "feedback": item}));
    assert_eq!(compared["effect"]["status"], "mixed");
}

#[test]
#[ignore = "needs Blender"]
fn a_two_minute_level_from_blender_is_judged_truly_with_no_flags() {
    let export = |faults: &[&str]| {
        let (game, mut blender) = (Game::empty(), Command::new("blender"));
        blender
            .args(["-b", "--python-exit-code", "1", "-P"])
            .arg(checkout("tests/blender/long_level.py"));
        let output =
            blender.arg("--").arg(game.root().join("level.glb")).args(faults).output().unwrap();
        assert!(output.status.success(), "{output:?}");
        game.ok("init --from level.glb");
        game
    };
    let sound = export(&[]);
    assert_has(sound.ok("playtest --persona newcomer --runs 10"), &["10 of 10 runs completed"]);
    let time = sound.json("studio/playtests/P-1/report.json")["metrics"]["time_to_goal"].as_f64();
    assert!(time > Some(110.0), "{time:?}");
    assert_has(sound.ok("audit"), &["audit: clean"]);
    let broken = audit(&export(&["hole", "pit"]), "");
    assert_eq!(broken.kinds, ["leak", "softlock"]);
    assert_has(&broken.reply["summary"], &["2 found, and nothing else"]);
}

#[test]
fn ground_behind_the_finish_is_not_missed_and_terrain_is_not_guessed_at() {
    let game = corridor(vec![]);
    game.call("transform", json!({"entity": "Goal", "position": [0, 1, 1], "scale": [4, 2, 1]}));
    assert_audit(&game, "clean", &[]);
    let hills = Game::with(vec![json!({"name": "Hills", "components": {"terrain": {}}})]);
    hills.write(
        "scripts/player.wander",
        hills.read("scripts/player.wander").replace("< -10", "< -1000"),
    );
    assert_has(&assert_audit(&hills, "inconclusive", &[])["left"], &["Hills: vehicles, terrain"]);
}
