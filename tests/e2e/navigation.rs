//! Nav agents, and the tools and builtins for their surface.

use serde_json::{Value as Json, json};

use crate::bodies::{after, assert_near, at, game_of, said};
use crate::game::{Game, block, scripted, with};

fn yard(more: Vec<Json>) -> Game {
    // A mesh alone is baked too.
    let wall = json!({"name": "Wall", "components": {"transform": {"position": [0, 1, 0], "scale": [1, 2, 12]}, "mesh": {}}});
    game_of(
        [
            vec![
                block("Floor", [0.0, -0.5, 0.0], [20.0, 1.0, 20.0]),
                wall,
                block("Isle", [20.0, -0.5, 0.0], [4.0, 1.0, 4.0]),
            ],
            more,
        ]
        .concat(),
    )
}

#[test]
fn an_agent_goes_round_a_wall_and_says_when_it_is_there() {
    let source = "on start\n log round(path_length(self, (5, 0, 0)))\n log path_length(self, (20, 0, 0))\n navigate(self, find(\"Mark\"))\nend\non event \"arrived\"\n log arrived(self)\nend";
    for (height, character) in [(0.0, Json::Null), (0.9, json!({}))] {
        let agent = json!({"name": "Guard", "components": {"transform": {"position": [-5, height, 0]}, "nav_agent": {}, "character": character}});
        let mark = scripted(
            json!({"name": "Mark", "components": {"transform": {"position": [5, 0, 0]}}}),
            "on start\n wait 1\n self.position = (5, 0, 3)\nend",
        );
        let game = yard(vec![scripted(agent, source), mark]);
        assert!(at(&after(130, &game), "Guard").z.abs() > 4.0);
        let world = after(480, &game);
        assert_near(at(&world, "Guard"), [5.0, height, 3.0], 0.4);
        assert!(
            ["17", "18"].contains(&said(&world)[0]) && said(&world)[1..] == ["none", "true"],
            "{:?}",
            said(&world)
        );
    }
}

#[test]
fn the_tools_bake_walk_and_draw() {
    let game = yard(Vec::new());
    let area = |arguments: Json| {
        game.call("nav_build", arguments)["report"]["walkableArea"].as_f64().unwrap()
    };
    assert!(
        (330.0..400.0).contains(&area(json!({"save": false})))
            && area(json!({"agent_radius": 1.5, "save": false})) < 300.0
    );
    let walk = |to: Json| game.call("nav_path", json!({"from": [-5, 0, 0], "to": to}));
    assert_eq!(
        [&walk("Isle".into())["partial"], &walk(json!([5, 0, 0]))["reachable"]],
        [true, true]
    );
    area(json!({"geometry": "colliders"}));
    assert!((walk(json!([5, 0, 0]))["length"].as_f64().unwrap() - 10.0).abs() < 0.3);
    let (picture, reply) =
        game.picture("cpu", "nav_debug", json!({"from": [-5, 0, 0], "to": [5, 0, 0], "size": 200}));
    assert!(reply["path"]["reachable"] == true && picture.detail() > 0.005);
}

/// A corridor with a door across it, and a guard who sets out for the far side at once.
fn corridor_with(door: Json) -> Game {
    let orders = "on start\n navigate(self, (0, 0, -6))\n wait 0.5\n log path_length(self, (0, 0, -6))\n wait 3\n log path_length(self, (0, 0, -6)) != none\nend";
    let guard = json!({"name": "Guard", "components": {"transform": {"position": [0, 0, 6]}, "nav_agent": {}}});
    game_of(vec![block("Floor", [0.0, -0.5, 0.0], [4.0, 1.0, 16.0]), door, scripted(guard, orders)])
}

#[test]
fn an_agent_goes_through_a_door_once_it_is_open() {
    let solid = block("Door", [0.0, 1.5, 0.0], [4.0, 3.0, 0.5]);
    let painted = with(solid.clone(), json!({"components": {"collider": null}}));
    let openings = [
        (&solid, "on start wait 2 destroy self end"),
        (&solid, "on start wait 2 self.enabled = false end"),
        (&solid, "on tick self.position.y = clamp(1.5 + (time - 2) * 6, 1.5, 5) end"),
        (&painted, "on start wait 2 self.position.x = 20 end"),
    ];
    for (door, source) in openings {
        let game = corridor_with(scripted(door.clone(), source));
        assert!(at(&after(115, &game), "Guard").z > 0.25, "{source}");
        let world = after(480, &game);
        assert_near(at(&world, "Guard"), [0.0, 0.0, -6.0], 0.4);
        assert_eq!(said(&world), ["none", "true"], "{source}");
    }
}

#[test]
fn an_agent_stops_at_a_door_that_has_shut() {
    let door = block("Door", [0.0, 9.0, 0.0], [4.0, 3.0, 0.5]);
    let game = corridor_with(scripted(door, "on start wait 0.2 self.position.y = 1.5 end"));
    let world = after(480, &game);
    assert!(at(&world, "Guard").z > 0.25);
    assert_eq!(said(&world), ["none", "false"]);
}
