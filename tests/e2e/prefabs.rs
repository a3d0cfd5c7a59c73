//! Prefabs inside prefabs.

use playcrew_project::Project;
use playcrew_sim::Level;
use serde_json::{Value as Json, json};

use crate::bodies::{after, assert_near, at, game_of};
use crate::game::{Game, assert_has, block, scripted, with};

fn write(game: &Game, name: &str, root: Json) {
    let file = json!({"format": "skywalker.prefab", "version": 2, "name": name, "root": root});
    game.write(&format!("prefabs/{name}.prefab.json"), file.to_string());
}

fn instance(name: &str, of: &str, x: f32) -> Json {
    json!({"name": name, "components": {"transform": {"position": [x, 0, 0]}}, "prefab": {"source": format!("prefabs/{of}.prefab.json")}})
}

/// A street of two lamps, of which the second has its bulb renamed.
fn street(entities: Vec<Json>) -> Game {
    let game = game_of(entities);
    let bulb = with(block("Bulb", [0.0, 3.0, 0.0], [0.5; 3]), json!({"pid": 2}));
    write(&game, "lamp", json!({"pid": 1, "name": "Lamp", "tags": ["lamp"], "children": [bulb]}));
    let renamed =
        json!({"prefab": {"overrides": [{"pid": 2, "property": "name", "value": "Spare"}]}});
    let lamps = [instance("Left", "lamp", -2.0), with(instance("Right", "lamp", 2.0), renamed)];
    write(&game, "street", json!({"name": "Street", "children": lamps}));
    game
}

#[test]
fn a_nested_prefab_is_loaded_spawned_and_edited() {
    let spawner = r#"on start spawn("prefab:prefabs/street", (10, 0, 0)) end"#;
    let placed = street(vec![instance("High Street", "street", 10.0)]);
    for game in [&placed, &street(vec![scripted(json!({"name": "Builder"}), spawner)])] {
        let world = after(2, game);
        assert_near(at(&world, "Bulb"), [8.0, 3.0, 0.0], 1e-3);
        assert_near(at(&world, "Spare"), [12.0, 3.0, 0.0], 1e-3);
    }
    let get = |name: &str| placed.call("entity_get", json!({"entity": name}));
    assert_eq!(get("Left")["tags"], json!(["lamp"]));

    // An edit stays with its node when the inner file grows.
    placed.call("entity_update", json!({"entity": "Spare", "vars": {"lit": true}}));
    let mut lamp = placed.json("prefabs/lamp.prefab.json")["root"].take();
    lamp["children"].as_array_mut().unwrap().insert(0, json!({"name": "Post"}));
    write(&placed, "lamp", lamp);
    assert_eq!(
        [&get("Spare")["vars"]["lit"], &get("Bulb")["vars"]["lit"]],
        [&json!(true), &Json::Null]
    );
}

#[test]
fn a_prefab_inside_itself_is_refused_and_a_missing_one_is_warned_of() {
    let game = street(vec![instance("High Street", "street", 0.0)]);
    write(&game, "lamp", json!({"name": "Lamp", "children": [instance("Again", "street", 0.0)]}));
    assert_has(game.refused("scene_overview", json!({})), &["street.prefab.json is inside itself"]);
    std::fs::remove_file(game.root().join("prefabs/lamp.prefab.json")).unwrap();
    let level = Level::load(&Project::open(game.root()).unwrap(), None).unwrap();
    assert_has(level.warnings.join("\n"), &["lamp.prefab.json is missing"]);
}
