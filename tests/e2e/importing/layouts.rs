//! Mechanics in the shapes, groups and names that designers give them.

use serde_json::{Value as Json, json};

use super::mechanics::{corridor, floor, having, level, wall};
use super::{block, blocks, empty, entity, finishes, imported, play};
use crate::game::{assert_has, with};

fn plate(name: &str, ahead: f32) -> Json {
    block(name, [0.0, 0.05, -ahead], [1.0, 0.1, 1.0])
}

fn key(name: &str, x: f32) -> Json {
    block(name, [x, 1.0, -4.0], [0.3; 3])
}

fn group(name: &str, ahead: f32, children: &[usize]) -> Json {
    with(empty(name, [0.0, 0.0, -ahead]), json!({"children": children}))
}

#[test]
fn a_wide_door_at_an_angle_rises() {
    let (sine, cosine) = 15_f32.to_radians().sin_cos();
    let gate = with(
        block("Gate", [0.0, 1.25, -14.0], [9.0, 2.5, 0.3]),
        json!({"rotation": [0, sine, 0, cosine]}),
    );
    assert!(finishes(&corridor(vec![gate, plate("PressurePlate", 4.0)]), "0 +w"));
}

#[test]
fn a_landing_that_is_named_after_its_lift_stays() {
    let lift = block("Elevator", [0.0, -0.1, -6.0], [4.0, 0.4, 4.0]);
    let landing = block("Elevator_Top", [0.0, 3.8, -15.0], [8.0, 0.4, 14.0]);
    let with_lift = |lift| level(4.0, vec![floor(-2.0, 8.0, 0.0), lift, landing.clone()], "");
    let (game, _) = with_lift(having(lift.clone(), json!({"height": 4, "on_step": true})));
    assert!(finishes(&game, "0 +w, 1.5 -w, 3.5 +w"));
    assert_has(with_lift(lift).1, &["stand still until they have `height`"]);
}

#[test]
fn a_key_fits_the_only_door_or_the_import_says_that_it_fits_none() {
    for (key_name, door) in [("Key", "ExitDoor"), ("Key", "Door.001"), ("GoldKey", "Door")] {
        let passes = |x| finishes(&corridor(vec![key(key_name, x), wall(door, 10.0)]), "0 +w");
        assert_eq!([0.0, 3.0].map(passes), [true, false], "{key_name} and {door}");
    }
    let leaf = |name, x| block(name, [x, 2.0, -10.0], [4.0, 4.0, 0.4]);
    let double = corridor(vec![key("Key", 3.0), leaf("Door_L", -2.0), leaf("Door_R", 2.0)]);
    assert!(!finishes(&double, "0 +w"));
    let nodes =
        vec![floor(-2.0, 22.0, 0.0), key("Key", 0.0), wall("Door_A", 8.0), wall("Door_B", 14.0)];
    let under = block("KillPlane", [0.0, -12.0, -10.0], [80.0, 1.0, 80.0]);
    let (game, output) = level(0.0, [nodes, vec![under]].concat(), "");
    assert_has(output, &["open nothing until `target` names their doors: Key"]);
    assert_eq!(game.run(&["audit", "--seconds", "3000"]).code, 3);
}

#[test]
fn each_copy_of_a_prefab_works_its_own_door() {
    for properties in [json!({"target": "Gate"}), json!({})] {
        let with_second_button_at = |x: f32| {
            let button =
                |x| having(block("Button", [x, 0.05, 0.0], [1.0, 0.1, 1.0]), properties.clone());
            let groups = [group("Section", 3.0, &[2, 3]), group("Section.001", 11.0, &[4, 5])];
            corridor(
                groups
                    .into_iter()
                    .chain([button(0.0), wall("Gate", 4.0), button(x), wall("Gate", 4.0)])
                    .collect(),
            )
        };
        assert_eq!([0.0, 3.0].map(|x| finishes(&with_second_button_at(x), "0 +w")), [true, false]);
    }
}

#[test]
fn a_group_gives_no_role_to_a_bridge_or_to_what_refuses_it() {
    let under_lava = |bridge| {
        let surface = block("Surface", [0.0, -0.5, -10.0], [8.0, 0.1, 4.0]);
        corridor(vec![group("Lava", 0.0, &[1, 2]), surface, bridge])
    };
    let slab = |name| block(name, [0.0, 0.05, -10.0], [2.0, 0.1, 5.0]);
    assert!(finishes(&under_lava(slab("Bridge")), "0 +w"));
    assert!(finishes(&under_lava(having(slab("Cube"), json!({"hazard": false}))), "0 +w"));
    assert_eq!(play(&under_lava(slab("Cube")), "0 +w", 4.0)["deaths"][0]["cause"], "Cube");
    let frame = corridor(vec![group("Doors", 0.0, &[1]), wall("DoorFrame", 10.0)]);
    assert!(entity(&frame, "DoorFrame")["behaviors"].is_null());
}

#[test]
fn water_is_as_deep_as_its_bed_with_a_rock_in_the_middle() {
    let water = block("Water", [0.0, -0.5, -9.0], [12.0, 0.01, 12.0]);
    let rock = block("Rock", [0.5, -3.3, -9.0], [1.0, 5.4, 1.0]);
    let nodes =
        vec![floor(-2.0, 4.0, 0.0), floor(4.0, 14.0, -6.0), floor(14.0, 22.0, 0.0), water, rock];
    let (game, _) = level(0.0, nodes, "--start=-2,0,0 --goal=-2,1,-20");
    assert!(finishes(&game, "0 +w, 5 +space"));
}

#[test]
fn a_curve_that_was_not_exported_is_no_waypoint() {
    let platform = having(
        block("MovingPlatform", [0.0, 0.2, -4.0], [4.0, 0.4, 4.0]),
        json!({"path": "Route"}),
    );
    let (_, output) =
        level(0.0, vec![floor(-2.0, 22.0, 0.0), platform, empty("Route", [0.0, 0.0, -9.0])], "");
    assert_has(output, &["their waypoints as children: Route", "or keyframes: MovingPlatform"]);
}

#[test]
fn an_enemy_kills_with_its_body_and_not_with_the_area_that_it_watches() {
    let passes = |x: f32| {
        let body = json!({"OMI_physics_body": {"motion": {"type": "kinematic"}, "collider": {"shape": 0}}});
        let area = json!({"OMI_physics_body": {"trigger": {"shape": 1}}});
        let nodes = vec![
            with(empty("Enemy", [x, 1.0, -10.0]), json!({"extensions": body, "children": [1]})),
            with(empty("DetectionArea", [0.0; 3]), json!({"extensions": area})),
            floor(-2.0, 22.0, 0.0),
            empty("Spawn", [0.0; 3]),
            empty("Goal", [0.0, 1.0, -20.0]),
        ];
        let shapes = [[1, 2, 1], [10, 2, 6]].map(|it| json!({"type": "box", "box": {"size": it}}));
        let file =
            with(blocks(nodes), json!({"extensions": {"OMI_physics_shape": {"shapes": shapes}}}));
        finishes(&imported(&file, "").0, "0 +w")
    };
    assert_eq!([2.0, 0.0].map(passes), [true, false]);
}
