//! A mover that leaves a character no room.

use glam::Vec3;
use serde_json::{Value as Json, json};

use crate::bodies::game_of;
use crate::game::{Game, assert_has, block, scripted, with};

fn mover(position: [f32; 3], scale: [f32; 3], moves: &str) -> Json {
    let body = json!({"components": {"body": {"motion": "kinematic"}}});
    scripted(with(block("Press", position, scale), body), &format!("on tick {moves} end"))
}

/// With the character at the origin, over a thin floor.
fn level(more: Vec<Json>, source: &str) -> Game {
    let hero = json!({"name": "Hero", "components": {"transform": {"position": [0, 0.9, 0]}, "character": {}}});
    game_of(
        [vec![scripted(hero, source), block("Floor", [0.0, -0.1, 0.0], [30.0, 0.2, 30.0])], more]
            .concat(),
    )
}

/// Where the character is on each tick.
fn path(game: &Game, ticks: u32) -> Vec<Vec3> {
    let arguments = json!({"entities": ["Hero"], "properties": ["transform.position"], "ticks": ticks, "every": 2});
    let trace = game.call("sim_trace", arguments);
    let samples = trace["samples"].as_array().unwrap().iter();
    samples
        .map(|it| serde_json::from_value(it["1"]["transform.position"].clone()).unwrap())
        .collect()
}

#[test]
fn nobody_is_squeezed_through_a_wall_a_floor_or_a_ceiling() {
    let wall = || block("Wall", [2.0, 2.0, 0.0], [0.2, 4.0, 10.0]);
    let sideways = |moves| vec![wall(), mover([-2.0, 1.5, 0.0], [1.0, 3.0, 6.0], moves)];
    let down = |moves| vec![mover([0.0, 4.0, 0.0], [4.0, 1.0, 4.0], moves)];
    let lift = mover([0.0, -0.49, 0.0], [3.0, 1.0, 3.0], "self.position.y = min(1.5, time) - 0.49");
    let cases = [
        sideways("self.position.x = -0.3 - 1.7 * cos(time)"),
        sideways("self.position.x = min(1.4, 50 * time - 2)"),
        sideways("self.scale.x = min(7.8, 1 + 4 * time)"),
        down("self.position.y = 2.25 + 1.75 * cos(time)"),
        down("self.position.y = max(0.5, 4 - 40 * time)"),
        vec![lift, block("Roof", [0.0, 2.6, 0.0], [6.0, 0.2, 6.0])],
    ];
    for (number, more) in cases.into_iter().enumerate() {
        let path = path(&level(more, ""), 200);
        let is_inside = |it: &Vec3| it.x < 1.6 && (0.85..1.65).contains(&it.y);
        assert!(
            path.len() > 50 && path.iter().all(is_inside),
            "{number}: {:?}",
            path.iter().find(|it| !is_inside(it))
        );
    }
}

#[test]
fn both_get_one_crush_event_and_the_character_can_walk_out() {
    let press = scripted(
        mover([0.0, 4.0, 0.0], [4.0, 1.0, 4.0], ""),
        "on tick self.position.y = max(0.5, 4 - 4 * time) end on event \"crushed\" log \"on \" + other.name end",
    );
    let hero = "on event \"crushed\" log \"by \" + other.name end on tick if time > 1.5 then walk(self, (1, 0, 0)) end end";
    let game = level(vec![press], hero);
    let said = game.ok("run --ticks 180");
    assert_has(&said, &["by Press", "on Hero"]);
    assert_eq!(said.matches("by Press").count(), 1);
    assert!(path(&game, 180).last().is_some_and(|it| it.x > 5.0 && (it.y - 0.9).abs() < 0.01));
}

#[test]
fn a_push_with_room_to_give_way_is_no_crush() {
    let game = level(
        vec![mover([-2.0, 1.5, 0.0], [1.0, 3.0, 6.0], "move self by (3 * dt, 0, 0)")],
        "on event \"crushed\" log \"ouch\" end",
    );
    assert!(!game.ok("run --ticks 180").contains("ouch"));
    assert!(path(&game, 180).last().is_some_and(|it| it.x > 7.0));
}
