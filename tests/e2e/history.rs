//! The undo history, when other programs change the files too.

use serde_json::{Value as Json, json};

use crate::game::{Game, SCENE, assert_has};

pub fn labels(game: &Game) -> Json {
    let listed = game.call("history", json!({"action": "list"}));
    listed["entries"].as_array().unwrap().iter().map(|it| it["label"].clone()).collect()
}

pub fn undo(game: &Game, steps: usize) {
    game.call("history", json!({"action": "undo", "steps": steps}));
}

#[test]
fn an_outside_change_is_one_more_entry() {
    let game = Game::starter();
    let mut states = vec![game.files()];
    let changes: [&dyn Fn(); 7] = [
        &|| _ = game.call("entity_create", json!({"name": "Mine"})),
        &|| game.write(SCENE, game.read(SCENE) + "\n"),
        &|| _ = game.call("script_write", json!({"path": "a.wander", "source": "on tick end"})),
        &|| std::fs::remove_file(game.root().join("a.wander")).unwrap(),
        &|| _ = game.call("material_create", json!({"path": "a.mat.json", "color": "#102030"})),
        &|| game.write("a.mat.json", "{ half a save"),
        &|| _ = game.call("entity_delete", json!({"entity": "Floor"})),
    ];
    for change in changes {
        change();
        states.push(game.files());
    }
    game.call("scene_load", json!({"path": SCENE}));
    let outside = "changed outside";
    assert_eq!(
        labels(&game),
        json!([
            "entity_create",
            outside,
            "script_write",
            outside,
            "material_create",
            outside,
            "entity_delete"
        ])
    );
    for state in states.iter().rev().skip(1) {
        undo(&game, 1);
        assert!(game.files() == *state);
    }
    game.call("history", json!({"action": "redo", "steps": 7}));
    assert!(game.files() == states[7]);
}

#[test]
fn an_edit_that_an_editor_saves_over_can_be_brought_back() {
    let game = Game::starter();
    game.call("studio_task_create", json!({"title": "First"}));
    let opened = [SCENE, "studio/board.json"].map(|path| (path, game.read(path)));
    game.call("entity_create", json!({"name": "Lantern", "as": "cirro"}));
    game.call("studio_task_create", json!({"title": "Second"}));
    opened.iter().for_each(|(path, text)| game.write(path, text.replace("Floor", "Deck")));
    assert_has(game.refused("history", json!({"action": "undo", "as": "cirro"})), &["by outside"]);
    undo(&game, 1);
    assert_has(game.read(SCENE), &["Lantern", "Floor"]);

    game.call("studio_task_create", json!({"title": "Third"}));
    assert_has(game.private_text("replaced"), &["Second"]);
}

#[test]
fn no_undone_work_is_dropped_by_an_outside_change_or_with_one() {
    let game = Game::starter();
    game.call("entity_create", json!({"name": "Undone"}));
    undo(&game, 1);
    game.write(SCENE, game.read(SCENE).replace("Floor", "Deck"));
    assert_eq!(labels(&game), json!(["entity_create", "undo", "changed outside"]));
    assert!(!game.read(SCENE).contains("Undone"));
    undo(&game, 1);
    game.call("entity_create", json!({"name": "Later"}));
    assert!(!game.read(SCENE).contains("Deck"));
    undo(&game, 2);
    assert_has(game.read(SCENE), &["Deck"]);
    undo(&game, 2);
    assert_has(game.read(SCENE), &["Undone", "Floor"]);
}

#[test]
fn a_member_does_not_undo_the_edit_of_an_earlier_member_of_that_name() {
    let game = Game::starter();
    game.call("entity_create", json!({"name": "Theirs", "as": "cirro"}));
    let profile = "agents/cirro.agent.json";
    game.write(profile, r#"{"role": "level_designer", "joined": "2999-01-01T00:00:00Z"}"#);
    assert_has(
        game.refused("history", json!({"action": "undo", "as": "cirro"})),
        &["earlier member"],
    );
}
