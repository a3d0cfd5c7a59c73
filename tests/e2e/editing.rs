//! The engine tools, each call in a process of its own.

use serde_json::{Value as Json, json};

use crate::game::{Game, SCENE, assert_has, checkout};

fn position(game: &Game, entity: impl Into<Json>) -> Json {
    game.call("entity_get", json!({"entity": entity.into()}))["components"]["transform"]["position"]
        .take()
}

#[test]
fn every_edit_is_undone_and_redone_exactly() {
    let game = Game::starter();
    let edits = [
        (
            "entity_create",
            json!({"name": "Crate", "mesh": "cube", "color": "#a0522d", "position": [1, 0.5, 2]}),
        ),
        (
            "entity_update",
            json!({"entity": "Crate", "parent": "Floor", "tags": ["loot"], "vars": {"gold": 3}}),
        ),
        ("transform", json!({"entity": "Crate", "translate": [4, 0, 0], "space": "world"})),
        ("entity_duplicate", json!({"entity": "Crate", "count": 2, "offset": [0, 1, 0]})),
        ("physics_add", json!({"entity": "Crate", "preset": "kinematic_platform"})),
        ("physics_settings", json!({"gravity": [0, -3, 0]})),
        ("script_write", json!({"path": "scripts/idle.wander", "source": "on tick end"})),
        ("behavior_set", json!({"entity": "Crate", "name": "Idle", "file": "scripts/idle.wander"})),
        ("prefab_create", json!({"entity": "Crate", "path": "prefabs/crate.prefab.json"})),
        ("prefab_instantiate", json!({"prefab": "prefabs/crate.prefab.json", "name": "Other"})),
        ("prefab_unpack", json!({"entity": "Other"})),
        ("behavior_remove", json!({"entity": "Other", "name": "Idle"})),
        ("input_map", json!({"operation": "set_action", "name": "dash", "bindings": ["key:q"]})),
        ("game_settings", json!({"operation": "set", "settings": {"title": "Crates"}})),
        ("entity_delete", json!({"entity": "Floor"})),
    ];
    let mut states = vec![game.files()];
    for (tool, arguments) in edits.clone() {
        game.call(tool, arguments);
        assert!(!states.contains(&game.files()), "{tool} changed nothing");
        states.push(game.files());
    }
    for state in states.iter().rev().skip(1) {
        game.call("history", json!({"action": "undo"}));
        assert!(game.files() == *state);
    }
    game.call("history", json!({"action": "redo", "steps": 100}));
    assert!(game.files() == states[edits.len()]);
}

#[test]
fn what_fails_or_is_not_saved_changes_nothing() {
    let game = Game::starter();
    let (before, create) = (game.files(), json!({"tool": "entity_create", "args": {"name": "A"}}));
    let failing = json!({"operations": [create, {"tool": "entity_update", "args": {"entity": "A", "components": {"mesh": {"colour": "#fff"}}}}]});
    assert_has(
        game.refused("batch", failing),
        &["batch_failed", "operation 1", "did you mean `color`?"],
    );
    assert_has(
        game.refused("batch", json!({"operations": [create, {"tool": "scene_new"}]})),
        &["only undoable edits"],
    );
    assert_has(
        game.refused(
            "behavior_set",
            json!({"entity": "Goal", "name": "A", "source": "on tik end"}),
        ),
        &["\"ok\":false", "tick"],
    );
    assert_has(
        game.refused("entity_update", json!({"entity": "Goal", "parent": "Goal"})),
        &["invalid_hierarchy"],
    );
    game.ok(r#"call entity_delete {"entity":"Goal"} --no-save"#);
    assert!(game.files() == before);
}

#[test]
fn no_edit_writes_what_cannot_be_read() {
    let game = Game::starter();
    let link = |n: u32| json!({"tool": "entity_create", "args": {"name": format!("L{n}"), "parent": if n.is_multiple_of(200) { String::new() } else { format!("L{}", n - 1) }}});
    game.call("batch", json!({"operations": Vec::from_iter((0..400).map(link))}));
    let (before, deep) = (game.files(), (0..124).fold(json!(1), |inner, _| json!([inner])));
    let refusals = [
        ("entity_update", json!({"entity": "Goal", "vars": {"deep": deep}}), "levels of JSON"),
        ("entity_update", json!({"entity": "L200", "parent": "L199"}), "256 ancestors"),
        (
            "prefab_create",
            json!({"entity": "L0", "path": "chain.prefab.json"}),
            "chain.prefab.json",
        ),
        (
            "studio_feedback_submit",
            json!({"summary": "Deep", "category": "bug", "evidence": {"more": [deep]}}),
            "levels of JSON",
        ),
    ];
    for (tool, arguments, why) in refusals {
        assert_has(game.refused(tool, arguments), &[why]);
    }
    assert!(game.files() == before);
}

#[test]
fn a_repeated_request_is_made_once_and_a_shared_name_is_refused() {
    let game = Game::starter();
    let create =
        |key| game.call("entity_create", json!({"name": "Twin", "request_key": key}))["id"].take();
    assert_eq!([create("a"), create("a"), create("b")], [6, 6, 7]);
    assert_has(game.refused("entity_get", json!({"entity": "twin"})), &["6, 7"]);
}

#[test]
fn instances_follow_their_prefab_except_where_edited() {
    let game = Game::starter();
    game.call("entity_create", json!({"name": "Post", "mesh": "cube"}));
    game.call("entity_create", json!({"name": "Bulb", "parent": "Post", "mesh": "sphere", "position": [0, 1, 0], "vars": {"watts": 40, "hue": 1}}));
    game.call("prefab_create", json!({"entity": "Post", "path": "prefabs/post.prefab.json"}));
    let placed =
        json!({"prefab": "prefabs/post.prefab.json", "position": [3, 9, 3], "on_surface": true});
    let second = game.call("prefab_instantiate", placed)["entity"].as_u64().unwrap();
    assert_eq!(position(&game, second), json!([3, 0.5, 3]));
    game.call("entity_update", json!({"entity": second + 1, "vars": {"watts": 60}}));
    game.write(
        "prefabs/post.prefab.json",
        game.read("prefabs/post.prefab.json")
            .replace("40", "45")
            .replace("\"hue\": 1", "\"hue\": 2"),
    );
    let vars = [second - 1, second + 1]
        .map(|id| game.call("entity_get", json!({"entity": id}))["vars"].take());
    assert_eq!(vars, [json!({"watts": 45, "hue": 2}), json!({"watts": 60, "hue": 2})]);
}

#[test]
fn queries_find_entities_and_colliders() {
    let game = Game::starter();
    let names = |filter| {
        game.call("scene_query", filter)["matches"]
            .as_array()
            .unwrap()
            .iter()
            .map(|it| it["name"].clone())
            .collect::<Json>()
    };
    assert_eq!(names(json!({"name": "*L??R"})), json!(["Floor"]));
    assert_eq!(names(json!({"name": "?L*R"})), json!(["Player", "Floor"]));
    assert_eq!(names(json!({"near": [0, 0, -4]})), json!(["Goal", "Floor"]));
    let query = |arguments| game.call("physics_query", arguments);
    assert_eq!(query(json!({"type": "raycast", "origin": [0, 5, -6]}))["hit"]["distance"], 5.0);
    assert_eq!(
        query(json!({"type": "raycast_all", "origin": [0, 5, -6], "include_triggers": true}))["hits"]
            [0]["name"],
        "Goal"
    );
    let swept =
        query(json!({"type": "shapecast", "origin": [3, 5, 0], "shape": "box"}))["hit"].take();
    assert!(
        (swept["distance"].as_f64().unwrap() - 4.5).abs() < 0.01
            && swept["normal"][1].as_f64() > Some(0.99),
        "{swept}"
    );
    assert_eq!(
        query(json!({"type": "overlap", "origin": [0, 0, 6], "exclude": ["Floor"]}))["entities"],
        json!([{"id": 1, "name": "Player"}])
    );
}

#[test]
fn a_new_scene_overwrites_nothing() {
    let game = Game::starter();
    let before = game.read(SCENE);
    assert_has(game.call("scene_new", json!({"name": "Main"})), &["scenes/main-2.sky.json"]);
    assert_eq!(game.read(SCENE), before);
    assert_has(game.ok("call scene_overview --scene scenes/main-2.sky.json"), &["Ground", "Cube"]);
}

#[test]
fn the_reference_page_is_current() {
    let page = std::fs::read_to_string(checkout("docs/tools.md")).unwrap();
    assert!(
        page == Game::empty().ok("tools --markdown"),
        "run `cargo run -- tools --markdown > docs/tools.md`"
    );
}

#[test]
fn saving_over_another_scene_can_be_undone_and_spares_a_broken_one() {
    let game = Game::starter();
    let other = playcrew_scene::SceneFile::text_of("Other", json!([{"name": "Precious"}]));
    game.write("other.sky.json", &other);
    game.call("scene_save", json!({"path": "other.sky.json"}));
    assert_ne!(game.read("other.sky.json"), other);
    game.call("scene_load", json!({"as": "haze", "path": "scenes/main.sky.json"}));
    game.call("history", json!({"action": "undo"}));
    assert_eq!(game.read("other.sky.json"), other);
    game.write("other.sky.json", &other[..20]);
    game.refused("scene_save", json!({"path": "other.sky.json"}));
    assert_eq!(game.read("other.sky.json"), other[..20]);
}

#[cfg(unix)]
#[test]
fn a_link_does_not_open_a_protected_folder() {
    let game = Game::starter();
    game.write("studio/.keep", "");
    std::os::unix::fs::symlink("studio", game.root().join("alias")).unwrap();
    assert!(
        game.refused("script_write", json!({"path": "alias/new/a.wander", "source": ""}))
            .contains("permission_denied")
    );
}

#[test]
fn a_jump_on_the_first_tick_counts() {
    let trace = Game::starter().call("sim_trace", json!({"entities": ["Player"], "properties": ["transform.position"], "ticks": 10, "press": ["space"]}));
    assert!(trace["samples"][1]["1"]["transform.position"][1].as_f64() > Some(1.3), "{trace}");
}
