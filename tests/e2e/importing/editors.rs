//! Levels that real editors saved.

use std::process::Command;

use serde_json::json;

use super::{entity, finishes, opened, play};
use crate::game::{Game, assert_has, checkout};

#[test]
fn a_level_from_godot_has_its_shapes_areas_player_and_animation() {
    let (game, output) = opened("exports/godot_level.glb", "");
    assert_has(
        &output,
        &[
            "CSG shapes and GridMaps, so these are solid (property `solid`): Landing",
            "animated: Ferry",
            "Coin1, Coin2",
        ],
    );
    let player = entity(&game, "Player")["components"]["character"].take();
    assert_eq!([&player["height"], &player["radius"]], [1.6, 0.3]);
    let collider = |name, field: &str| entity(&game, name)["components"]["collider"][field].take();
    assert_eq!(
        [collider("Coin2", "radius"), collider("KillZone", "size"), collider("Goal", "size")],
        [json!(0.25), json!([100, 1, 100]), json!([3, 2, 1])]
    );
    assert!(finishes(&game, "0 +w, 1 -w, 5 +w"));
    let hasty = play(&game, "0 +w", 4.0);
    assert_eq!([&hasty["deaths"][0]["cause"], &hasty["pickups"]], [&json!("KillZone"), &json!(2)]);
}

/// An empty folder with the `level.blend` that a script saves.
fn with_blend(script: &str) -> Game {
    let game = Game::empty();
    let program = std::env::var("PLAYCREW_BLENDER").unwrap_or("blender".into());
    let mut blender = Command::new(program);
    blender
        .args(["-b", "--factory-startup", "--python-exit-code", "1", "-P"])
        .arg(checkout(format!("tests/blender/{script}")));
    let saved = blender.arg("--").arg(game.root().join("level.blend")).output().unwrap();
    assert!(saved.status.success(), "{saved:?}");
    game
}

#[test]
#[ignore = "needs Blender"]
fn a_blend_keeps_its_collections_curves_hinges_and_the_sizes_of_empties() {
    let game = with_blend("layouts.py");
    assert_has(
        game.ok("init --from level.blend"),
        &["Key_Red opens: Hinge", "MovingPlatform goes to: Waypoint"],
    );
    assert!(finishes(&game, "0 +w, 3.5 -w, 7 +w"));
    let cause = |keys| play(&game, keys, 1.4)["deaths"][0]["cause"].clone();
    assert_eq!(["0 +a", "0 +d"].map(cause), ["Cube", "KillZone"]);
    game.call("entity_delete", json!({"entity": "Key_Red"}));
    assert!(!finishes(&game, "0 +w, 3.5 -w, 7 +w"));
}

#[test]
#[ignore = "needs Blender"]
fn a_blend_comes_in_as_its_designer_sees_it_whichever_python_is_on_the_path() {
    let (mut game, other) = (with_blend("modifiers.py"), Game::empty());
    #[cfg(unix)]
    for version in ["3", "3.11", "3.12", "3.13"] {
        other.write(&format!("lib/python{version}/os.py"), "raise SystemExit(9)");
        other.write(&format!("lib/python{version}/lib-dynload/none"), "");
        other.write("bin/none", "");
        std::fs::copy("/bin/true", other.root().join(format!("bin/python{version}"))).unwrap();
    }
    game.set(
        "PATH",
        format!("{}:{}", other.root().join("bin").display(), std::env::var("PATH").unwrap()),
    );
    game.set("PYTHONHOME", other.root().display());

    let output = game.ok("init --from level.blend");
    assert_has(
        &output,
        &["hidden objects are not solid", "Cutter", "spawn: Spawn", "animated: Ferry"],
    );
    assert!(finishes(&game, "0 +w, 4 -w, 9.2 +w"));
    let rail = game.call(
        "physics_query",
        json!({"type": "raycast", "origin": [0.5, 1, 0], "direction": [1, 0, 0]}),
    );
    assert_eq!(
        [&rail["hit"]["name"], &rail["hit"]["distance"]],
        [&json!("Rail-colonly"), &json!(1.0)]
    );
    let [dim, bright] = ["Dim", "Bright"].map(|name| {
        let scene = game.json(crate::game::SCENE);
        let mut lights = scene["entities"]
            .as_array()
            .unwrap()
            .iter()
            .filter(|it| it["name"].as_str().unwrap().starts_with(name));
        lights.find_map(|it| it["components"]["light"]["intensity"].as_f64()).unwrap()
    });
    assert!((bright / dim - 10.0).abs() < 0.1, "{dim} and {bright}");
}

#[test]
#[ignore = "needs Blender"]
fn blender_reads_ply_and_does_not_count_its_bone_shapes() {
    let game = Game::starter();
    game.write("a.ply", "ply\nformat ascii 1.0\nelement vertex 3\nproperty float x\nproperty float y\nproperty float z\nelement face 1\nproperty list uchar int vertex_indices\nend_header\n0 0 0\n2 0 0\n2 1 0\n3 0 1 2\n");
    assert_eq!(game.call("dcc_convert", json!({"path": "a.ply"}))["triangles"], 1);
    game.write("rig.glb", std::fs::read(checkout("tests/faults/rigged_player.glb")).unwrap());
    let names = "result = sorted(it.name for it in bpy.data.objects if it.type == 'MESH')";
    let edited = game
        .call("dcc_edit_asset", json!({"path": "rig.glb", "origin": "bottom", "script": names}));
    assert_eq!(edited["result"], json!(["Beam", "Body", "Floor"]));
}
