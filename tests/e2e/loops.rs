//! The whole job: play, decide, fix and measure.

use serde_json::{Value as Json, json};

use crate::game::{Game, SCENE, assert_has, block, scripted, trigger};

const RUN: &str = "studio run --loop playtest_fix_verify --provider builtin";

pub fn corridor(mut more: Vec<Json>) -> Game {
    let walls = [("West", -2.5), ("East", 2.5)]
        .map(|(name, x)| block(name, [x, 2.0, 0.0], [1.0, 4.0, 16.0]));
    more.extend(walls.into_iter().chain([block("Floor", [0.0, -0.5, 0.0], [6.0, 1.0, 16.0])]));
    Game::with(more)
}

fn var(game: &Game, entity: &str, name: &str) -> Option<f64> {
    game.call("entity_get", json!({"entity": entity}))["vars"][name].as_f64()
}

fn item(game: &Game, fingerprint: &str) -> Json {
    let all = game.call("studio_feedback_list", json!({}))["feedback"].take();
    all.as_array()
        .unwrap()
        .iter()
        .rfind(|it| it["fingerprint"].as_str().unwrap().starts_with(fingerprint))
        .unwrap()
        .clone()
}

#[test]
fn the_demo_eases_the_rift_and_proves_it() {
    let game = Game::empty();
    let log = game.ok("demo .");
    assert_has(
        &log,
        &[
            "Play in persona, by drizzle",
            "Stretch Lava",
            "Changed Rift.width",
            "is verified",
            "Before",
            "metric targets met",
        ],
    );
    let heatmaps: Vec<_> =
        log.split_whitespace().filter(|word| word.ends_with("heatmap.png")).collect();
    assert!(
        heatmaps.len() >= 2 && heatmaps.iter().all(|path| game.root().join(path).is_file()),
        "{log}"
    );
    let items = game.call("studio_feedback_list", json!({}));
    let statuses =
        Vec::from_iter(items["feedback"].as_array().unwrap().iter().map(|it| &it["status"]));
    assert_eq!(statuses, ["verified"; 2], "no cause is filed again: {log}");
    assert!((1.0..2.4).contains(&var(&game, "Rift", "width").unwrap()));
    let deaths = &item(&game, "deaths:Rift")["verdict"]["effect"]["metrics"]["deaths"];
    assert!(
        deaths["after"].as_f64().unwrap() < deaths["before"].as_f64().unwrap() / 2.0,
        "{deaths}"
    );
    let later = game.call("playtest_run", json!({"agent": "drizzle", "runs": 40, "seed": 500}));
    assert!(later["death_causes"]["Rift"].as_u64() > Some(0), "the rift must still be a hazard");
    assert_has(game.run(&["demo", "."]).err, &["is there already"]);
}

#[test]
fn a_trap_that_rests_too_briefly_is_slowed() {
    let blade = r#"param rest = 0.2 in 0.1..12
        on start while true self.position.y = 1.5 wait 0.6 self.position.y = 9 wait rest end end
        on trigger_enter "player" emit "death" teleport(other, (0, 0.9, 6)) end"#;
    let lamp = "param glow = 1 in 0..5\non tick self.mesh.roughness = glow / 5 end";
    let game = corridor(vec![
        scripted(trigger(block("Press", [0.0, 1.5, 0.0], [4.0, 3.0, 1.5]), "hazard"), blade),
        scripted(block("Lamp", [0.0, 5.0, 1.0], [0.2; 3]), lamp),
    ]);
    let log = game.ok(RUN);
    assert_eq!(item(&game, "deaths:Press")["status"], "verified", "{log}");
    assert!(
        var(&game, "Press", "rest") > Some(0.2) && var(&game, "Lamp", "glow").is_none(),
        "{log}"
    );
}

#[test]
fn balance_tuning_tunes_until_its_targets_hold() {
    let game = crate::verdicts::press();
    let log = game
        .ok("studio run --loop balance_tuning --provider builtin --check --junit out/junit.xml");
    assert_has(&log, &["Changed Press.rest", "metric targets met"]);
    assert_has(game.read("out/junit.xml"), &["failures=\"0\"", "deaths at most 2"]);
}

#[test]
fn a_wall_too_high_to_jump_is_lowered() {
    let wall = "param height = 2.6 in 0.2..3\non start self.scale.y = height self.position.y = height / 2 end";
    let game = corridor(vec![scripted(block("Barrier", [0.0, 1.0, 0.0], [4.0, 2.0, 0.6]), wall)]);
    let log = game.ok(RUN);
    assert_eq!(item(&game, "unreachable:Barrier")["status"], "verified", "{log}");
    assert!((0.5..1.3).contains(&var(&game, "Barrier", "height").unwrap()), "{log}");
}

#[test]
fn what_nothing_mends_stays_open_and_unchanged() {
    let fan = "param speed = 90 in 10..400\non tick rotate self by (0, speed * dt, 0) end";
    let game = corridor(vec![
        block("Wall", [0.0, 2.0, 0.0], [4.0, 4.0, 1.0]),
        scripted(block("Fan", [0.0, 5.0, 2.0], [1.0, 0.1, 0.2]), fan),
    ]);
    let scene = game.read(SCENE);
    let ran = game.run(&Vec::from_iter(RUN.split(' ').chain(["--check", "--iterations", "1"])));
    assert_eq!(ran.code, 1);
    assert_has(
        ran.out,
        &[
            "No remedy mends this",
            "nothing was mended",
            "still misses its target",
            "Still open",
            "MISS",
        ],
    );
    assert_eq!(game.read(SCENE), scene);
    let overview = game.call("studio_overview", json!({}));
    assert_eq!([&overview["feedback"]["verified"], &overview["board"]["done"]], [0, 0]);
    assert_has(&game.json("studio/board.json")["tasks"][0]["comments"], &["No remedy mends this"]);
}

#[test]
fn a_gate_ends_the_command_until_it_is_approved() {
    let game = Game::starter();
    let stages = json!([{"id": "play", "kind": "playtest", "gate": {"approval": "human"}}]);
    game.write(
        "studio/templates/gated.loop.json",
        json!({"name": "gated", "goal": "Wait", "stages": stages, "stop": {"max_iterations": 1}})
            .to_string(),
    );
    assert_has(game.ok("studio run --loop gated --provider builtin --yes"), &["awaiting_approval"]);
    assert_has(
        game.ok("studio run --provider builtin --approve"),
        &["1 of 1 runs completed", "is done"],
    );
}

#[test]
fn a_run_that_cannot_begin_writes_nothing() {
    let game = Game::starter();
    let before = game.files();
    let ran = game.run(&["studio", "run", "--loop", "bug_bish", "--provider", "builtin"]);
    assert_eq!(ran.code, 2);
    assert_has(ran.err, &["did you mean `bug_bash`?"]);
    assert_has(
        game.run(&["studio", "run", "--loop", "bug_bash"]).err,
        &["ANTHROPIC_API_KEY", "--provider builtin"],
    );
    assert_eq!(game.files(), before);
}
