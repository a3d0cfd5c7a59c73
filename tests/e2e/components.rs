//! Guests that users write, drop in, or get wrong.

use serde_json::json;

use crate::game::{Game, assert_has, checkout};

const ROGUE: &str = r#"
use playcrew_guest::policy::{Description, Persona, Policy, senses};
use playcrew_guest::{Value, Vec3, export_policy};
use std::hint::black_box;

struct Rogue(String);

fn dive(depth: u64) -> u64 { if black_box(depth) == u64::MAX { 0 } else { black_box(dive(depth + 1)) + 1 } }

impl Policy for Rogue {
    fn describe() -> Description { Description::new("rogue", "Misbehaves.").option("how", "", "In what way") }
    fn start(_: Persona, options: &Value) -> Self { Self(options.get("how").as_text().unwrap().into()) }
    fn decide(&mut self, time: f32) {
        match self.0.as_str() {
            _ if time < 0.5 => {}
            "spin" => loop { black_box(0); },
            "pester" => loop { senses::raycast(Vec3::Y, Vec3::NEG_Y, 5.0); },
            "trap" => core::arch::wasm32::unreachable(),
            "panic" => panic!("lost my way"),
            "eat" => loop { std::mem::forget(black_box(Vec::<u8>::with_capacity(32 << 20))); },
            _ => { dive(0); }
        }
    }
}
export_policy!(Rogue);
"#;

/// Uses one component of each world, made from the starters.
fn check_starters(game: &Game) {
    let listed = game.ok("component list");
    assert_has(
        &listed,
        &["policies/beeline.wasm", "behaviors/spinner.wasm", "studio/templates/worst_persona.wasm"],
    );
    assert!(!listed.contains("broken"), "{listed}");
    assert_has(game.ok("playtest --policy beeline"), &["1 of 1 runs completed"]);

    game.call(
        "behavior_set",
        json!({"entity": "Goal", "name": "Spin", "file": "behaviors/spinner.wasm"}),
    );
    game.call("entity_update", json!({"entity": "Goal", "vars": {"speed": 30}}));
    let trace = game.call("sim_trace", json!({"entities": ["Goal"], "properties": ["transform.rotation"], "ticks": 60, "every": 60}));
    assert!(
        (trace["samples"][1]["3"]["transform.rotation"][1].as_f64().unwrap() - 30.0).abs() < 0.01,
        "{trace}"
    );

    let hard = Game::copy_of("examples/cinder_run");
    hard.write(
        "studio/templates/worst_persona.wasm",
        &game.files()["studio/templates/worst_persona.wasm"],
    );
    hard.call("studio_loop_define", json!({"template": "worst_persona"}));
    assert_eq!(hard.call("studio_loop_start", json!({"loop": "worst_persona"}))["stage"], "triage");
    let reports = [1, 2, 3, 4].map(|n| hard.json(&format!("studio/playtests/P-{n}/report.json")));
    let deadliest = reports[..3]
        .iter()
        .max_by_key(|it| (it["metrics"]["deaths"].as_f64().unwrap() * 100.0) as u32)
        .unwrap();
    assert_eq!(
        [&reports[3]["config"]["persona"], &reports[3]["metrics"]["runs"]],
        [&deadliest["config"]["persona"], &json!(24)]
    );
}

#[test]
#[ignore = "needs the WebAssembly target"]
fn each_starter_builds_and_runs() {
    let game = Game::starter();
    ["policy beeline", "behavior spinner", "loop worst_persona"]
        .iter()
        .for_each(|it| _ = game.ok(&format!("component new {it}")));
    game.ok("component build");
    check_starters(&game);
}

#[test]
fn a_file_that_is_no_policy_is_refused_with_the_remedy() {
    let (game, frozen) = (Game::starter(), |name: &str| {
        std::fs::read(checkout(format!("tests/frozen/0.1.0/{name}.wasm"))).unwrap()
    });
    let mut later = frozen("beeline");
    for at in Vec::from_iter((0..later.len() - 6).filter(|at| later[*at..].starts_with(b"@0.1.0")))
    {
        later[at + 3] = b'7';
    }
    let cases = [
        (b"text".to_vec(), "component build"),
        (frozen("spinner"), "it is a `behavior` component"),
        (later, "playcrew:guest@0.7.0, and this is 0.1.0: update Playcrew"),
    ];
    for (bytes, remedy) in cases {
        game.write("policies/mine.wasm", bytes);
        assert_has(
            game.refused("playtest_run", json!({"policy": "mine"})),
            &["policies/mine.wasm", remedy],
        );
    }
}

#[test]
fn components_built_for_the_first_release_still_load() {
    let game = Game::starter();
    for (folder, name) in
        [("policies", "beeline"), ("behaviors", "spinner"), ("studio/templates", "worst_persona")]
    {
        game.write(
            &format!("{folder}/{name}.wasm"),
            std::fs::read(checkout(format!("tests/frozen/0.1.0/{name}.wasm"))).unwrap(),
        );
    }
    check_starters(&game);
}

#[test]
#[ignore = "needs the WebAssembly target"]
fn a_faulty_policy_is_named_and_is_no_finding() {
    let game = Game::starter();
    game.ok("component new policy rogue");
    game.write("components/rogue/src/lib.rs", ROGUE);
    game.ok("component build rogue");
    let causes = [
        ("spin", "out of fuel"),
        ("pester", "out of fuel"),
        ("trap", "trapped"),
        ("panic", "lost my way"),
        ("eat", "256 MiB"),
        ("recurse", "stack overflowed"),
    ];
    for (how, cause) in causes {
        let ran = game.run(&[
            "playtest",
            "--policy",
            "rogue",
            "--runs",
            "2",
            "--options",
            &json!({"how": how}).to_string(),
        ]);
        assert_eq!(ran.code, 1, "{how}");
        assert_has(ran.err, &["`rogue` was stopped on tick 30", cause]);
        assert_has(ran.out, &["faulted in 2 of 2 runs", "No findings"]);
    }
}

#[test]
fn a_broken_component_is_listed_with_its_error() {
    let game = Game::starter();
    game.write("policies/junk.wasm", "not wasm");
    game.write(
        "policies/stray.wasm",
        std::fs::read(checkout("tests/frozen/0.1.0/spinner.wasm")).unwrap(),
    );
    assert_has(
        game.ok("component list"),
        &["broken: policies/junk.wasm", "broken: policies/stray.wasm", "goal_seeker"],
    );
    assert_has(game.refused("playtest_run", json!({"policy": "stray"})), &["invalid_component"]);
}

#[test]
fn a_missing_target_is_named_at_once_and_no_other_failure_is_blamed_on_it() {
    let mut game = Game::starter();
    game.ok("component new policy mine");
    let program = |game: &Game, name: &str, script: &str| {
        use std::os::unix::fs::PermissionsExt;
        let path = game.root().join(name);
        game.write(name, format!("#!/bin/sh\n{script}\n"));
        std::fs::set_permissions(&path, std::fs::Permissions::from_mode(0o755)).unwrap();
        path.display().to_string()
    };
    game.set("CARGO", program(&game, "cargo", "echo 'expected `;`' >&2; exit 1"));
    game.set("PLAYCREW_GUEST_RUSTC", program(&game, "lacking", "echo /no/such/folder"));
    let said = game.refused("component_build", json!({"name": "mine"})).to_string();
    assert!(said.contains("rustup target add") && !said.contains("expected"), "{said}");
    game.set("PLAYCREW_GUEST_RUSTC", program(&game, "whole", "echo /"));
    let said = game.refused("component_build", json!({"name": "mine"})).to_string();
    assert!(said.contains("expected `;`") && !said.contains("rustup"), "{said}");
}
