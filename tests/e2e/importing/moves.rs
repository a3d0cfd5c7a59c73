//! The flags that say how the player moves.

use serde_json::json;

use super::mechanics::{floor, level};
use super::{assert_completes, block, entity, finishes, play};
use crate::bodies::{after, at};
use crate::game::{Game, assert_has};

/// The gap starts 8 m ahead.
fn gap(width: f32, flags: &str) -> Game {
    level(0.0, vec![floor(-2.0, 8.0, 0.0), floor(8.0 + width, 22.0, 0.0)], flags).0
}

/// Whether a jump on any tick gets the player over the gap.
fn can_be_jumped(game: &Game) -> bool {
    let mut world = after(2, game);
    world.state.input.hold_key("w").unwrap();
    while at(&world, "Player").z > -10.0 && at(&world, "Player").y > 0.0 {
        let before = world.snapshot();
        if at(&world, "Player").z < -7.5 {
            world.state.input.hold_key("space").unwrap();
            let is_across = |_| {
                world.step();
                let player = world.state.scene.matches("Player")[0].id;
                world.state.physics.is_grounded(player) && at(&world, "Player").z < -12.0
            };
            if (0..150).any(is_across) {
                return true;
            }
            world.restore(&before);
        }
        world.step();
    }
    false
}

#[test]
fn jump_distance_is_the_widest_gap_that_is_cleared() {
    for (distance, others) in
        [(3.0, ""), (5.0, "--jump-height 2"), (4.0, "--speed 8 --jump-height 1.2")]
    {
        let flags = format!("--jump-distance {distance} {others}");
        assert_eq!(
            [-0.2, 0.2].map(|more| can_be_jumped(&gap(distance + more, &flags))),
            [true, false],
            "{flags}"
        );
    }
    let game = gap(1.0, "");
    assert_has(
        game.run(&["import", "export/level.gltf", "--jump-distance", "0.2"]).err,
        &["no jump of this player"],
    );
}

#[test]
fn a_dash_a_sprint_and_coyote_time_each_clear_a_gap_that_is_otherwise_too_wide() {
    let cases = [
        (5.5, "--dash", "0 +w, 1.95 space, 2.2 q"),
        (4.0, "--sprint 8", "0 +w, 0 +shift, 0.98 space"),
        (2.0, "--coyote-time 0.15", "0 +w, 2.15 space"),
    ];
    for (width, flag, input) in cases {
        assert_eq!(
            [flag, ""].map(|flags| finishes(&gap(width, flags), input)),
            [true, false],
            "{flag}"
        );
    }
}

#[test]
fn wall_jumps_climb_a_shaft_but_not_one_wall() {
    let input = "0 +a, 0.1 space, 0.35 space, 0.36 -a, 0.36 +d, 0.65 space, 0.66 -d, 0.66 +a, 0.95 space, 0.96 -a, 0.96 +w";
    let shaft = |walls: &[f32], flags| {
        let walls = walls.iter().map(|x| block("Wall", [*x, 3.0, 0.0], [1.0, 6.0, 2.0]));
        level(2.8, walls.chain([floor(-2.0, 0.6, 0.0), floor(0.6, 22.0, 2.8)]).collect(), flags).0
    };
    assert!(finishes(&shaft(&[-1.35, 1.35], "--wall-jump"), input));
    assert!(!finishes(&shaft(&[-1.35, 1.35], ""), input));
    let mashing = String::from_iter((1..30).map(|at| format!(", {} space", at as f32 * 0.1)));
    assert!(!finishes(&shaft(&[], "--wall-jump"), &format!("0 +w{mashing}")));
}

#[test]
fn a_held_jump_goes_higher_than_a_tapped_one() {
    let (game, _) = level(
        1.2,
        vec![floor(-2.0, 4.0, 0.0), floor(4.0, 22.0, 1.2)],
        "--variable-jump --jump-height 1.5",
    );
    assert_eq!(
        ["0 +w, 2 +space", "0 +w, 2 space"].map(|input| finishes(&game, input)),
        [true, false]
    );
    assert_completes(&game);
}

#[test]
fn acceleration_takes_its_time() {
    let game = gap(0.0, "--acceleration 4");
    let ahead = -play(&game, "0 +w", 1.0)["end_position"][2].as_f64().unwrap();
    assert!((ahead - 2.0).abs() < 0.15, "{ahead}");
}

#[test]
fn bots_play_every_preset_and_flags_change_it() {
    for preset in ["platformer", "acrobat", "shooter", "quake", "godot", "unity", "unreal"] {
        assert_completes(&gap(1.0, &format!("--preset {preset}")));
    }
    let game = gap(1.0, "--preset acrobat --speed 3 --dash false");
    let player = entity(&game, "Player");
    assert_eq!(
        [
            &player["components"]["character"]["moveSpeed"],
            &player["vars"]["air_jumps"],
            &player["vars"]["dash_distance"]
        ],
        [&json!(3), &json!(1), &json!(null)]
    );
}

#[test]
fn a_move_that_a_later_import_adds_works_too() {
    let game = gap(2.0, "");
    game.ok("import export/level.gltf --coyote-time 0.15");
    assert!(finishes(&game, "0 +w, 2.15 space"));
}
