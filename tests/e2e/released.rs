//! A project that release 0.1.0 made, and that is never made again. Its `.playcrew` is stored as `private`.

use serde_json::json;

use crate::game::{Game, SCENE, assert_has};
use crate::history::{labels, undo};

fn project() -> Game {
    let game = Game::copy_of("tests/frozen/0.1.0/project");
    std::fs::rename(game.root().join("private"), game.root().join(".playcrew")).unwrap();
    game
}

#[test]
fn a_released_project_opens_whole_and_unchanged() {
    let game = project();
    let before = game.files();
    let reads = [
        ("scene_overview", json!({}), &["Floor", "Wall", "Player", "crate.prefab.json"][..]),
        ("entity_get", json!({"entity": "Crate"}), &[r#""gold":3"#, "[-4,0.5,1]"]),
        ("asset_list", json!({}), &["wood.mat.json", "level.obj"]),
        ("studio_agent_list", json!({}), &["nimbus", "cirro", "haze"]),
        ("studio_task_list", json!({}), &["Add props", "Paint the wall"]),
        ("studio_feedback_list", json!({"status": "all"}), &["The yard is bare"]),
        ("studio_inbox", json!({"channel": "general"}), &["Props next"]),
        ("studio_loop_status", json!({"loop": "props"}), &["idle"]),
        (
            "studio_task_create",
            json!({"title": "Paint the wall", "request_key": "paint"}),
            &["T-2"],
        ),
        ("playtest_replay", json!({"playtest": "P-1"}), &[r#""replayed":{"completed":true"#]),
    ];
    for (tool, arguments, parts) in reads {
        assert_has(game.call(tool, arguments), parts);
    }
    assert!(game.files() == before);
    game.ok("import models/imported/main/level.obj");
    assert_eq!(game.call("scene_overview", json!({}))["count"], 5);
    game.call("studio_task_update", json!({"task": "T-1", "status": "doing"}));
    assert_has(
        game.read("studio/decisions.json") + &game.read("studio/board.json"),
        &["Agreed.", "F-1"],
    );
}

#[test]
fn a_released_projects_history_still_works() {
    let game = project();
    game.call("history", json!({"action": "redo"}));
    assert_has(game.read(SCENE), &["9"]);
    game.write("scripts/idle.wander", "by hand");
    undo(&game, 7);
    assert!(
        !game.read(SCENE).contains("Crate") && !game.root().join("scripts/idle.wander").exists()
    );

    // That release kept no copy to tell an outside change from.
    let game = project();
    game.write(SCENE, game.read(SCENE) + "\n");
    assert_eq!(labels(&game)[0], "entity_create");
    assert_has(game.refused("history", json!({"action": "undo"})), &["before a copy was kept"]);
}

#[test]
fn a_released_projects_playtests_replay_without_the_private_folder() {
    let game = project();
    game.ok("playtest --runs 1 --seconds 1");
    std::fs::remove_dir_all(game.root().join(".playcrew")).unwrap();
    game.call("playtest_replay", json!({"playtest": "P-1"}));
}

#[test]
fn a_released_projects_interrupted_change_is_finished_and_keeps_a_later_save() {
    let game = project();
    game.write(".playcrew/staging/0", game.read(SCENE).replace("Wall", "Fence"));
    game.write(".playcrew/staging/1", "on start\nend\n");
    let steps = [SCENE, "scripts/new.wander"].map(|path| json!({"path": path, "remove": false}));
    game.write(".playcrew/staging/journal.json", json!(steps).to_string());
    game.write(SCENE, game.read(SCENE).replace("Goal", "Exit"));
    std::fs::create_dir(game.root().join("studio/playtests/P-2")).unwrap();
    let ran = game.run(&["call", "scene_overview"]);
    assert_has(ran.out + &ran.err, &["Exit", "kept as .playcrew/replaced/"]);
    assert_has(
        game.private_text("replaced") + &game.read("scripts/new.wander"),
        &["Fence", "on start"],
    );
    assert_has(game.ok("playtest --runs 1 --seconds 1"), &["P-2"]);
}
