//! Each mechanic has a level that a recorded input finishes, and fails to finish without it.

use serde_json::{Value as Json, json};

use super::{assert_completes, block, blocks, empty, entity, finishes, imported, opened, play};
use crate::game::{Game, assert_has, with};

/// Ground from `from` to `to` metres ahead of the start, which faces -Z.
pub fn floor(from: f32, to: f32, top: f32) -> Json {
    block("Floor", [0.0, top - 5.0, -(from + to) / 2.0], [8.0, 10.0, to - from])
}

/// It blocks the whole floor.
pub fn wall(name: &str, ahead: f32) -> Json {
    block(name, [0.0, 2.0, -ahead], [8.0, 4.0, 0.4])
}

pub fn having(node: Json, properties: Json) -> Json {
    with(node, json!({"extras": properties}))
}

/// The goal is 20 m ahead.
pub fn level(goal_height: f32, mut nodes: Vec<Json>, flags: &str) -> (Game, String) {
    nodes.extend([empty("Spawn", [0.0; 3]), empty("Goal", [0.0, goal_height + 1.0, -20.0])]);
    imported(&blocks(nodes), flags)
}

pub fn corridor(mut nodes: Vec<Json>) -> Game {
    nodes.push(floor(-2.0, 22.0, 0.0));
    level(0.0, nodes, "").0
}

#[test]
fn a_locked_door_needs_its_own_key() {
    let doors = |blue_x: f32| {
        corridor(vec![
            wall("Door_Red", 8.0),
            wall("Door_Blue", 14.0),
            block("Key_Red", [0.0, 1.0, -4.0], [0.3; 3]),
            block("Key_Blue", [blue_x, 1.0, -11.0], [0.3; 3]),
        ])
    };
    assert!(finishes(&doors(0.0), "0 +w"));
    let aside = doors(3.0);
    assert!(!finishes(&aside, "0 +w"));
    assert_completes(&aside);
}

#[test]
fn counted_keys_are_used_up() {
    let with_keys = |second_x: f32| {
        corridor(vec![
            wall("LockedDoor.001", 8.0),
            wall("LockedDoor.002", 14.0),
            having(block("Thing", [0.0, 1.0, -3.0], [0.3; 3]), json!({"key": true})),
            having(block("Other", [second_x, 1.0, -5.0], [0.3; 3]), json!({"role": "key"})),
        ])
    };
    assert_eq!([0.0, 3.0].map(|x| finishes(&with_keys(x), "0 +w")), [true, false]);
}

#[test]
fn a_button_works_its_target_by_touch_or_by_use() {
    let game = corridor(vec![
        wall("Slab", 10.0),
        having(block("Lever", [1.5, 1.0, -6.0], [0.3; 3]), json!({"target": "Slab"})),
    ]);
    assert!(!finishes(&game, "0 +w, 0.1 e"));
    assert!(finishes(&game, "0 +w, 1.5 e"));
    let plate = corridor(vec![
        wall("Gate", 10.0),
        block("PressurePlate", [0.0, 0.05, -4.0], [1.0, 0.1, 1.0]),
    ]);
    assert!(finishes(&plate, "0 +w"));
    assert_completes(&game);
}

#[test]
fn a_timed_door_shuts_again_and_harms_nobody() {
    let game = corridor(vec![
        having(wall("TimedDoor", 14.0), json!({"stay_seconds": 3})),
        block("FloorButton", [0.0, 0.05, -3.0], [1.0, 0.1, 1.0]),
    ]);
    assert!(finishes(&game, "0 +w"));
    assert!(!finishes(&game, "0 +w, 1.5 -w, 6 +w"));
    assert_eq!(play(&game, "0 +w, 3.5 -w", 12.0)["deaths"], json!([]));
    assert!(finishes(&corridor(vec![wall("SM_Door_01", 10.0)]), "0 +w"));
}

#[test]
fn a_lift_rises_by_itself_or_when_it_is_stepped_on() {
    let with_lift = |properties: Json| {
        let lift = having(block("Lift", [0.0, -0.1, -6.0], [4.0, 0.4, 4.0]), properties);
        level(4.0, vec![floor(-2.0, 8.0, 0.0), floor(8.0, 22.0, 4.0), lift], "")
    };
    assert!(finishes(&with_lift(json!({"height": 4, "on_step": true})).0, "0 +w"));
    assert_completes(&with_lift(json!({"height": 4})).0);
    let (still, output) = with_lift(json!({}));
    assert_has(output, &["stand still until they have `height`, `path` or keyframes: Lift"]);
    assert!(!finishes(&still, "0 +w"));
    let audit = still.run(&["audit", "--seconds", "600"]).out;
    assert!(audit.contains("`incomplete`") && !audit.contains("unreachable:"), "{audit}");
}

#[test]
fn a_platform_carries_the_player_along_its_path_under_any_parent() {
    // The parent doubles its children, and turns their X to point ahead.
    let half = std::f64::consts::FRAC_1_SQRT_2;
    let turned =
        json!({"name": "Rig", "scale": [2, 2, 2], "rotation": [0, half, 0, half], "children": [1]});
    let platform = having(
        block("MovingPlatform", [2.0, -0.1, 0.0], [2.0, 0.2, 2.0]),
        json!({"speed": 4, "pause": 2}),
    );
    let nodes = vec![
        turned,
        platform,
        empty("MovingPlatform_End", [0.0, -0.2, -14.0]),
        floor(-2.0, 2.0, 0.0),
        floor(16.0, 22.0, 0.0),
    ];
    let (game, _) = level(0.0, nodes, "");
    assert!(finishes(&game, "0 +w, 1 -w, 4.6 +w"));
    assert!(!finishes(&game, "0 +w"));
    assert_completes(&game);
}

#[test]
fn a_falling_platform_drops_who_lingers_and_comes_back() {
    let (game, _) = level(
        0.0,
        vec![
            floor(-2.0, 4.0, 0.0),
            block("CrumblingPlatform", [0.0, -0.1, -5.0], [8.0, 0.2, 2.0]),
            floor(6.0, 22.0, 0.0),
        ],
        "",
    );
    assert!(finishes(&game, "0 +w"));
    let run = play(&game, "0 +w, 1.25 -w, 8 +w", 20.0);
    assert_eq!(
        (&run["completed"], run["deaths"].as_array().unwrap().len()),
        (&json!(true), 1),
        "{run}"
    );
}

#[test]
fn a_jump_pad_throws_the_player_up_or_at_its_target() {
    let pad = |properties| having(block("JumpPad", [0.0, 0.05, -6.0], [2.0, 0.1, 2.0]), properties);
    let to_ledge = |height: f32| {
        level(
            5.0,
            vec![floor(-2.0, 8.0, 0.0), floor(8.0, 22.0, 5.0), pad(json!({"height": height}))],
            "",
        )
        .0
    };
    assert_eq!([5.5, 4.0].map(|height| finishes(&to_ledge(height), "0 +w")), [true, false]);
    let nodes = vec![floor(-2.0, 8.0, 0.0), floor(17.0, 22.0, 2.0), pad(json!({"target": "Goal"}))];
    assert!(finishes(&level(2.0, nodes, "--acceleration 30").0, "0 +w, 1.5 -w"));
}

#[test]
fn teleporters_lead_both_ways_and_kill_nobody() {
    let pad = |name, ahead: f32| block(name, [0.0, 0.05, -ahead], [1.5, 0.1, 1.5]);
    let game =
        corridor(vec![wall("Wall", 10.0), pad("Teleporter_A", 5.0), pad("Teleporter_B", 14.0)]);
    assert!(finishes(&game, "0 +w"));
    let run = play(&game, "0 +w, 1.6 -w, 2 +s, 2.4 -s", 4.0);
    assert_eq!(
        (run["teleports"].as_array().unwrap().len(), &run["deaths"]),
        (2, &json!([])),
        "{run}"
    );
    assert_completes(&game);
}

#[test]
fn a_ladder_is_climbed() {
    let with_ladder = |name| {
        level(
            5.0,
            vec![
                floor(-2.0, 8.0, 0.0),
                floor(8.0, 22.0, 5.0),
                block(name, [0.0, 2.5, -7.95], [1.0, 5.0, 0.1]),
            ],
            "",
        )
        .0
    };
    assert_eq!(["Ladder", "Plank"].map(|name| finishes(&with_ladder(name), "0 +w")), [true, false]);
}

#[test]
fn water_is_swum_and_left_by_a_low_bank() {
    let with_surface = |height: f32| {
        let water = block("Water", [0.0, height, -9.0], [8.0, 0.01, 10.0]);
        level(
            0.0,
            vec![floor(-2.0, 4.0, 0.0), floor(4.0, 14.0, -6.0), floor(14.0, 22.0, 0.0), water],
            "",
        )
        .0
    };
    let (high, low) = (with_surface(-0.5), with_surface(-2.0));
    assert!(finishes(&high, "0 +w, 2 +space"));
    assert!(!finishes(&high, "0 +w") && !finishes(&low, "0 +w, 2 +space"));
}

#[test]
fn the_player_slides_on_ice() {
    let on = |name| {
        let sheet = having(block(name, [0.0, -0.5, -13.0], [8.0, 1.0, 18.0]), json!({"grip": 0.5}));
        level(0.0, vec![floor(-2.0, 4.0, 0.0), sheet], "").0
    };
    assert_eq!(
        ["Ice_Floor", "Stone"].map(|name| finishes(&on(name), "0 +w, 1.5 -w")),
        [true, false]
    );
}

#[test]
fn an_enemy_patrols_between_its_waypoints() {
    let game = corridor(vec![
        block("Enemy", [-3.0, 1.0, -10.0], [1.0, 2.0, 1.0]),
        empty("Enemy_Waypoint_1", [-3.0, 0.0, -10.0]),
        empty("Enemy_Waypoint_2", [3.0, 0.0, -10.0]),
    ]);
    assert_eq!(play(&game, "0 +w", 4.0)["deaths"][0]["cause"], "Enemy");
    assert!(finishes(&game, "2 +w"));
}

#[test]
fn named_objects_work_or_the_import_says_what_they_lack() {
    let flags = "--speed 6 --jump-height 1.2";
    for (file, line) in
        [("key", "Key_Gold opens: LockedDoor"), ("tele", "Teleporter_A leads to: Teleporter_B")]
    {
        let (game, output) = opened(&format!("faults/mech_{file}.glb"), flags);
        assert_has(output, &[line]);
        assert_completes(&game);
    }
    let lacks = [
        ("mover", "`travel`, `path` or keyframes: MovingPlatform"),
        ("pad", "`height` or `target`: JumpPad"),
        ("enemy", "`travel`, `path` or keyframes: Enemy_Patrol"),
    ];
    for (file, line) in lacks {
        assert_has(opened(&format!("faults/mech_{file}.glb"), flags).1, &[line]);
    }
}

#[test]
fn a_doubtful_name_or_a_bad_property_changes_nothing_in_silence() {
    let (game, output) = level(
        0.0,
        vec![
            floor(-2.0, 22.0, 0.0),
            block("Fridge_Door", [3.0, 1.0, -4.0], [1.0; 3]),
            block("Piano_Key", [3.0, 1.0, -6.0], [0.2; 3]),
            having(block("Button", [3.0, 1.0, -8.0], [0.2; 3]), json!({"target": "Nothing"})),
            having(
                block("Lift", [3.0, 1.0, -10.0], [1.0; 3]),
                json!({"height": 2, "speed": "fast"}),
            ),
        ],
        "",
    );
    assert_has(
        output,
        &[
            "`door`, true or false: Fridge_Door",
            "`key`, true or false: Piano_Key",
            "`target` must be the names of objects",
            "`speed` must be a number",
        ],
    );
    assert!(entity(&game, "Fridge_Door")["behaviors"].is_null() && finishes(&game, "0 +w"));
}
