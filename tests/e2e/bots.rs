//! The built-in bots on the external levels, with unusual controls, and with each persona.

use glam::Vec3;
use playcrew_results::{Arguments, PersonaArguments};
use serde_json::{Value as Json, json};

use crate::bodies::floor;
use crate::external_levels;
use crate::game::{Game, SCENE, assert_has, block, scripted, trigger, with};
use crate::generated::{expert, play, playtest};

fn figure(game: &Game, arguments: Arguments, metric: &str) -> f64 {
    play(&playtest(game, arguments)).metrics.get(metric).unwrap()
}

fn persona(name: &str, runs: i64) -> Arguments {
    Arguments {
        runs: Some(runs),
        persona: PersonaArguments::named(name).ok(),
        ..Arguments::default()
    }
}

#[test]
#[ignore = "needs the levels of tests/levels/README.md"]
fn external_level_flag_on_the_sky_platforms_is_reached() {
    let game = external_levels::copy("sky_platforms");
    assert_eq!(figure(&game, Arguments { runs: Some(5), ..expert(30.0) }, "completion_rate"), 1.0);
}

#[test]
#[ignore = "needs the levels of tests/levels/README.md"]
fn external_level_every_courtyard_route_is_finished_by_a_short_way() {
    let game = external_levels::copy("courtyard");
    game.call("nav_build", json!({"agent_radius": 0.35, "max_climb": 0.35}));
    let mut worst = 0f64;
    for route in game.json("routes.json").as_array().unwrap() {
        let mut scene = game.json(SCENE);
        for (entity, end) in [(1, "from"), (2, "to")] {
            scene["entities"][entity]["components"]["transform"]["position"] =
                json!(serde_json::from_value::<Vec3>(route[end].clone()).unwrap() + Vec3::Y);
        }
        game.write(SCENE, scene.to_string());
        let run = &play(&playtest(&game, expert(90.0))).runs[0];
        // No path is shorter than the straight line, and `nav_path` is within 10% of the shortest.
        let walk = game.call("nav_path", route.clone());
        let least = (walk["length"].as_f64().unwrap() / 1.1)
            .max(walk["straightDistance"].as_f64().unwrap());
        assert!(
            run.completed && run.distance.0 <= 1.3 * least,
            "{route}: {} m, for {least}",
            run.distance
        );
        worst = worst.max(run.distance.0 / least);
    }
    println!("at worst {worst:.2} times the least that the walk can be");
}

#[test]
#[ignore = "needs the levels of tests/levels/README.md"]
fn external_level_explorer_covers_the_courtyard() {
    let arguments = Arguments {
        policy: Some("explorer".into()),
        seconds: Some(600.0),
        runs: Some(2),
        ..Arguments::default()
    };
    let coverage = figure(&external_levels::copy("courtyard"), arguments, "coverage");
    println!("coverage {coverage}");
    assert!(coverage >= 0.9);
}

/// By persona, for each level.
fn deaths(levels: impl IntoIterator<Item = Vec<Json>>) -> [Vec<f64>; 2] {
    let games = Vec::from_iter(levels.into_iter().map(Game::with));
    let all = ["newcomer", "speedrunner"]
        .map(|name| Vec::from_iter(games.iter().map(|it| figure(it, persona(name, 60), "deaths"))));
    println!("{all:?}");
    all
}

#[test]
fn deaths_rise_with_difficulty_and_sooner_for_the_newcomer() {
    let banks = |gap: f32| {
        [1.0, -1.0]
            .map(|side| {
                block("Bank", [0.0, -0.5, side * (4.0 + gap / 4.0)], [6.0, 1.0, 8.0 - gap / 2.0])
            })
            .to_vec()
    };
    let bridges = [2.0, 1.0, 0.5, 0.1].map(|width| {
        [banks(9.0), vec![block("Bridge", [0.0, -0.5, 0.0], [width, 1.0, 9.0])]].concat()
    });
    for [newcomer, speedrunner] in [deaths(bridges), deaths([1.0, 2.0, 2.4, 2.7].map(banks))] {
        assert!(
            newcomer.is_sorted()
                && speedrunner.is_sorted()
                && newcomer[0] < 0.2
                && speedrunner[0] == 0.0
        );
        assert!(
            newcomer[3] > 0.5
                && speedrunner[3] > 0.0
                && (1..4).all(|at| newcomer[at] > speedrunner[at])
        );
    }
}

/// The starter's player under this script, with a wall between it and the goal.
fn steered(source: &str, patch: Json, more: Vec<Json>) -> Game {
    let game =
        Game::with([vec![floor(), block("Wall", [0.0, 1.5, 0.0], [8.0, 3.0, 1.0])], more].concat());
    let mut scene = game.json(SCENE);
    scene["entities"][0] = scripted(with(scene["entities"][0].take(), patch), source);
    game.write(SCENE, scene.to_string());
    game
}

#[test]
fn odd_controls_are_learned() {
    let still = json!({"components": {"character": {"turnSpeed": 0}}});
    let games = [
        (
            "tank",
            steered(
                "on tick\n rotate self by (0, -180 * axis(\"move\").x * dt, 0)\n walk(self, forward(self) * axis(\"move\").y)\nend",
                still,
                vec![],
            ),
        ),
        (
            "late",
            steered(
                "on tick\n if time > 3 then walk(self, (-axis(\"move\").y, 0, axis(\"move\").x)) end\nend",
                json!({}),
                vec![],
            ),
        ),
        (
            "no physics",
            steered(
                "on tick\n move self by (axis(\"move\").x * 5 * dt, 0, -axis(\"move\").y * 5 * dt)\nend",
                json!({"components": {"character": null}}),
                vec![],
            ),
        ),
    ];
    for (name, game) in games {
        assert_eq!(figure(&game, expert(30.0), "completion_rate"), 1.0, "{name}");
    }
    let wrong = Game::starter().call(
        "playtest_run",
        json!({"controls": {"up": "i", "down": "k", "left": "j", "right": "l"}, "seconds": 5}),
    );
    assert_has(&wrong["warnings"], &["no key or action was found"]);
    assert_eq!(wrong["runs"][0]["end_position"], json!([0, 0.9, 6]), "it has only hopped");
}

#[test]
fn platforms_that_fall_and_a_lift_that_waits_are_ridden() {
    let banks = |height: f32| {
        vec![
            block("Near", [0.0, -0.5, 6.5], [4.0, 1.0, 3.0]),
            block("Far", [0.0, height - 0.5, -6.5], [4.0, 1.0, 3.0]),
        ]
    };
    let moving = |z: f32, size: f32, source: &str| {
        scripted(
            with(
                block("Slab", [0.0, -0.25, z], [size, 0.5, size]),
                json!({"components": {"body": {"motion": "kinematic"}}}),
            ),
            source,
        )
    };
    let crumbles = "var speed = -1\non collide \"player\"\n wait 0.5\n speed = 0\nend\non tick\n if speed >= 0 and self.position.y > -30 then\n speed += 15 * dt\n move self by (0, -speed * dt, 0)\n end\nend";
    let falling = Game::with(
        [banks(0.0), [3.0, 0.0, -3.0].map(|z| moving(z, 1.8, crumbles)).to_vec()].concat(),
    );
    let rises = "var is_on = false\non collide \"player\"\n is_on = true\nend\non tick\n if is_on and self.position.y < 3.75 then move self by (0, dt, 0) end\nend";
    let lift = Game::with([banks(4.0), vec![moving(0.0, 9.9, rises)]].concat());
    lift.call("transform", json!({"entity": "Goal", "position": [0, 4.5, -6]}));
    for game in [falling, lift] {
        let metrics = play(&playtest(&game, Arguments { runs: Some(3), ..expert(30.0) })).metrics;
        assert_eq!([metrics.get("completion_rate"), metrics.get("deaths")], [Some(1.0), Some(0.0)]);
    }
}

#[test]
fn a_hazard_that_has_no_tag_is_learned_by_dying() {
    let pit = scripted(
        trigger(block("Secret", [0.0, 1.0, 0.0], [1.0, 2.0, 1.0]), "plain"),
        "on trigger_enter \"player\"\n teleport(other, (0, 0.9, 6))\nend",
    );
    let metrics = play(&playtest(&Game::with(vec![floor(), pit]), expert(40.0))).metrics;
    assert!(
        metrics.get("completion_rate") == Some(1.0) && metrics.get("deaths") >= Some(1.0),
        "{metrics:?}"
    );
}

#[test]
fn a_player_with_inertia_that_waits_for_a_platform_is_not_stuck() {
    let inertia = "var v = (0, 0, 0)
        on tick
          let wish = (0, 0, 0)
          if key(\"d\") then wish.x += 1 end
          if key(\"a\") then wish.x -= 1 end
          if key(\"w\") then wish.z -= 1 end
          if key(\"s\") then wish.z += 1 end
          if wish.length > 1 then wish = normalize(wish) end
          v += (wish - v) * 0.07
          walk(self, v)
          if pressed(\"jump\") then jump(self) end
        end";
    let ferry = with(
        block("Ferry", [0.0, -0.25, 2.5], [3.0, 0.5, 3.0]),
        json!({"components": {"body": {"motion": "kinematic"}}}),
    );
    let crossing = "on tick\n self.position.z = clamp(6 * cos(time * 0.4 + 2), -2.5, 2.5)\nend";
    let game = Game::with(vec![
        block("Shore", [0.0, -0.5, 7.0], [6.0, 1.0, 5.0]),
        block("Island", [0.0, -0.5, -7.0], [6.0, 1.0, 5.0]),
        scripted(ferry, crossing),
    ]);
    game.call("behavior_set", json!({"entity": "Player", "name": "Walk", "source": inertia}));
    let report = play(&playtest(&game, Arguments { runs: Some(3), ..expert(60.0) }));
    let figures = ["completion_rate", "stuck_seconds"].map(|it| report.metrics.get(it));
    assert_eq!(figures, [Some(1.0), Some(0.0)]);
}
