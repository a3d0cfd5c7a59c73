//! Levels from other programs, and models that are broken.

mod editors;
mod formats;
mod layouts;
pub mod maps;
mod mechanics;
mod moves;

use std::process::Command;

use base64::Engine;
use proptest::prelude::*;
use serde_json::{Value as Json, json};

use crate::bodies::{after, at};
use crate::game::{Game, SCENE, assert_has, checkout, with};
use crate::picture::png;

/// Its one mesh is a square, 1 m across, that faces up.
pub fn gltf(nodes: Json) -> Json {
    gltf_of(
        &[
            [-0.5, 0.0, -0.5],
            [-0.5, 0.0, 0.5],
            [0.5, 0.0, 0.5],
            [-0.5, 0.0, -0.5],
            [0.5, 0.0, 0.5],
            [0.5, 0.0, -0.5],
        ],
        nodes,
    )
}

fn gltf_of(corners: &[[f32; 3]], nodes: Json) -> Json {
    let bytes = Vec::from_iter(corners.as_flattened().iter().flat_map(|it| it.to_le_bytes()));
    let all = nodes.as_array().unwrap();
    let roots = (0..all.len()).filter(|at| {
        !all.iter().any(|it| it["children"].as_array().is_some_and(|it| it.contains(&json!(at))))
    });
    json!({
        "asset": {"version": "2.0"}, "scenes": [{"nodes": Vec::from_iter(roots)}], "nodes": nodes,
        "meshes": [{"name": "Square", "primitives": [{"attributes": {"POSITION": 0}}]}],
        "accessors": [{"bufferView": 0, "componentType": 5126, "count": corners.len(), "type": "VEC3", "min": [-1, -1, -1], "max": [1, 1, 1]}],
        "bufferViews": [{"buffer": 0, "byteLength": bytes.len()}],
        "buffers": [{"byteLength": bytes.len(), "uri": format!("data:application/octet-stream;base64,{}", base64::prelude::BASE64_STANDARD.encode(bytes))}],
    })
}

pub fn ground() -> Json {
    json!({"name": "Ground", "mesh": 0, "scale": [40, 1, 40]})
}

/// A node of [`blocks`] that is a box.
fn block(name: &str, centre: [f32; 3], size: [f32; 3]) -> Json {
    json!({"name": name, "mesh": 0, "translation": centre, "scale": size})
}

fn empty(name: &str, position: [f32; 3]) -> Json {
    json!({"name": name, "translation": position})
}

/// Its one mesh is a cube, 1 m across.
fn blocks(nodes: Vec<Json>) -> Json {
    let corners = playcrew_scene::Primitive::Cube.geometry().corners().flatten();
    gltf_of(&Vec::from_iter(corners.map(|it| it.to_array())), nodes.into())
}

/// Input from lines such as `0 +w`, `1.5 -w` and `2 space`: at that time a key goes down, comes up
/// or is tapped.
fn input(lines: &str) -> Json {
    let entry = |line: &str| {
        let (time, key) = line.split_once(' ').unwrap();
        let verb = ["press", "hold", "release"]
            [usize::from(key.starts_with('+')) + 2 * usize::from(key.starts_with('-'))];
        json!({"t": time.parse::<f32>().unwrap(), verb: [key.trim_start_matches(['+', '-'])]})
    };
    lines.split(", ").map(entry).collect()
}

/// The run that this input makes. No script may fail in it.
#[track_caller]
fn play(game: &Game, lines: &str, seconds: f32) -> Json {
    let arguments = json!({"policy": "scripted", "script": input(lines), "seconds": seconds, "runs": 1, "screenshots": false});
    let mut report = game.call("playtest_run", arguments);
    assert_eq!(report["metrics"]["script_errors"], 0, "{report}");
    report["runs"][0].take()
}

/// Whether this input finishes the level, with no death on the way.
#[track_caller]
fn finishes(game: &Game, lines: &str) -> bool {
    let run = play(game, lines, 20.0);
    println!("{lines}: {run}");
    run["completed"] == true && run["deaths"] == json!([])
}

/// Imports a file of the tests' own.
fn opened(path: &str, flags: &str) -> (Game, String) {
    let game = Game::empty();
    let output =
        game.ok(format!("init --from {} {flags}", checkout("tests").join(path).display()).trim());
    (game, output)
}

fn imported(level: &Json, flags: &str) -> (Game, String) {
    let game = Game::empty();
    game.write("export/level.gltf", level.to_string());
    let output = game.ok(format!("init --from export/level.gltf {flags}").trim());
    (game, output)
}

fn entity(game: &Game, name: &str) -> Json {
    game.call("entity_get", json!({"entity": name}))
}

fn assert_completes(game: &Game) {
    let played = game.call("playtest_run", json!({"runs": 2, "persona": {"skill": 1}}));
    assert_eq!(
        [&played["metrics"]["completion_rate"], &played["metrics"]["script_errors"]],
        [1, 0],
        "{played}"
    );
}

#[test]
#[ignore = "needs Blender"]
fn a_level_from_blender_is_completed_after_each_export() {
    for file in ["level.glb", "level.obj"] {
        let game = Game::empty();
        let export = |version: &str| {
            let mut blender = Command::new("blender");
            blender
                .args(["-b", "--python-exit-code", "1", "-P"])
                .arg(checkout("tests/blender/level.py"))
                .arg("--")
                .arg(game.root().join(file))
                .arg(version);
            let output = blender.output().expect("Blender is on the path");
            assert!(output.status.success(), "{output:?}");
        };
        export("1");
        assert_has(
            game.ok(&format!("init --from {file}")),
            &["goal: Goal.001", "hazard: Lava", "left out: Sketch-noimp"],
        );
        assert_completes(&game);
        game.call(
            "entity_update",
            json!({"entity": "Player", "components": {"character": {"moveSpeed": 5}}}),
        );
        export("2");
        assert_has(
            game.ok(&format!("import {file}")),
            &["Added: Bench", "Moved: ", "Wall-col", "Removed: Statue"],
        );
        assert_eq!(entity(&game, "Player")["components"]["character"]["moveSpeed"], 5);
        assert_completes(&game);
    }
}

#[test]
fn hazards_checkpoints_pickups_and_jumps_work_as_imported() {
    let level = gltf(
        json!([ground(), {"name": "Spawn", "translation": [0, 0.7, 9]}, {"name": "Goal", "translation": [15, 0, 0]},
        {"name": "Coin.002", "translation": [0, 1, 7]}, {"name": "Arch", "translation": [0, 1, 4], "extras": {"checkpoint": true}},
        {"name": "Hazards", "children": [6, 7]}, {"name": "Pool", "mesh": 0, "scale": [3, 1, 3]}, {"name": "Pool", "mesh": 0, "scale": [3, 1, 3]}]),
    );
    let (game, output) = imported(&level, "--jump-height 1.5 --air-jumps 1 --gravity 30 --speed 6");
    assert_has(
        output,
        &["spawn: Spawn", "hazard: Hazards/Pool, Hazards/Pool (2)", "the player is 1.8 m tall"],
    );
    let script = json!([{"t": 0, "hold": ["w"]}, {"t": 1.3, "release": ["w"]}]);
    let run = &game
        .call("playtest_run", json!({"policy": "scripted", "script": script, "seconds": 2}))["runs"]
        [0];
    assert_eq!([&run["pickups"], &run["checkpoints"], &run["script_errors"]], [1, 1, 0], "{run}");
    assert_eq!(
        (run["deaths"].as_array().unwrap().len(), &run["deaths"][0]["cause"]),
        (1, &json!("Hazards/Pool"))
    );
    assert!((run["end_position"][2].as_f64().unwrap() - 3.7).abs() < 0.6, "{run}");

    let (mut world, mut highest) = (after(5, &game), 0f32);
    for tick in 0..120 {
        if [0, 18, 36].contains(&tick) {
            world.state.input.press_key("space").unwrap();
        }
        world.step();
        highest = highest.max(at(&world, "Player").y - 0.9);
    }
    assert!((highest - 3.0).abs() < 0.03, "two of three jumps rose {highest}");
}

#[test]
fn suffixes_choose_what_is_seen_and_solid_and_shear_is_kept() {
    let level = gltf(
        json!([ground(), {"name": "Tree", "mesh": 0}, {"name": "Tree-convcolonly", "mesh": 0}, {"name": "Old-noimp", "children": [4]}, {"name": "Child", "mesh": 0},
        {"name": "Stretch", "scale": [1, 1, 3], "translation": [0, 5, 0], "children": [6]}, {"name": "Ramp-col", "mesh": 0, "rotation": [0.3826834, 0, 0, 0.9238795]},
        {"name": "Player", "mesh": 0, "translation": [5, 1, 5], "rotation": [0.5, 0.5, 0.5, 0.5], "scale": [2, 2, 2]}]),
    );
    let (game, _) = imported(&level, "--goal -5,0,-5");
    let proxy = entity(&game, "Tree-convcolonly")["components"].take();
    assert_eq!(
        (&proxy["mesh"]["visible"], &proxy["collider"]["shape"]),
        (&json!(false), &json!("convex"))
    );
    assert!(
        entity(&game, "Tree")["components"]["collider"].is_null()
            && !game.read(SCENE).contains("Child")
    );
    assert_eq!(entity(&game, "Player")["components"]["character"]["height"], 2);
    let drawn = game.call("raycast", json!({"origin": [0, 9, 0.9]}));
    let solid = game.call("physics_query", json!({"type": "raycast", "origin": [0, 9, 0.9]}));
    assert_eq!((&drawn["name"], &drawn["point"]), (&json!("Ramp-col"), &solid["hit"]["point"]));
    assert_completes(&game);
    game.ok("import export/level.gltf --colliders marked");
    assert!(entity(&game, "Ground")["components"]["collider"].is_null());
}

#[test]
fn a_second_import_keeps_the_users_work() {
    let nodes = |x: i32| json!([ground(), {"name": "Lava", "mesh": 0, "translation": [x, 0, 9], "extras": {"heat": x}}, {"name": "Goal", "translation": [0, 0, -9]}, {"name": "Rock", "mesh": 0}]);
    let mut first = nodes(3);
    first.as_array_mut().unwrap().extend([
        json!({"name": "Door", "mesh": 0}),
        json!({"name": "Shelf", "translation": [0, 2, 0]}),
    ]);
    let (game, _) = imported(&gltf(first), "--speed 7");
    let before = game.files();
    assert_has(game.ok("import export/level.gltf"), &["Nothing changed"]);
    assert_eq!(game.files(), before);

    for name in ["Lava", "Door"] {
        game.call(
            "behavior_set",
            json!({"entity": name, "name": "Mine", "source": "on start\n log 1\nend"}),
        );
    }
    game.call("entity_update", json!({"entity": "Lava", "name": "Magma", "vars": {"heat": 99}, "components": {"mesh": {"color": "#ff0000"}}}));
    game.call("entity_create", json!({"name": "Vase", "parent": "Shelf", "position": [1, 0, 0]}));
    game.call("entity_delete", json!({"entity": "Rock"}));
    game.write("scripts/imported/goal.wander", "on start\n log 2\nend\n");
    game.write("next.gltf", gltf(nodes(5)).to_string());
    assert_has(
        game.ok("import next.gltf"),
        &[
            "Moved: Lava",
            "Removed: Shelf",
            "your edits: Door",
            "Lava.vars.heat (yours stands; the export has 5)",
        ],
    );
    let magma = entity(&game, "Magma");
    assert_eq!(
        (&magma["components"]["transform"]["position"], &magma["vars"]["heat"]),
        (&json!([5, 0, 9]), &json!(99))
    );
    assert_has(&magma, &["#ff0000", "Mine", "hazard.wander"]);
    assert_eq!(entity(&game, "Vase")["components"]["transform"]["position"], json!([1, 2, 0]));
    assert_eq!(entity(&game, "Player")["components"]["character"]["moveSpeed"], 7);
    assert!(
        !game.read(SCENE).contains("Rock")
            && game.read("scripts/imported/goal.wander").contains("log 2")
    );
    assert_completes(&game);
}

#[test]
fn an_import_leaves_the_users_placing_and_is_one_undo_step() {
    let rock = |x: i32| json!({"name": "Rock", "mesh": 0, "translation": [x, 0, 0]});
    let (game, _) = imported(&gltf(json!([ground(), rock(1), {"name": "Shelf"}])), "");
    game.call("entity_update", json!({"entity": "Rock", "parent": "Ground"}));
    game.call("transform", json!({"entity": "Rock", "position": [7, 0, 7]}));
    let next = json!([ground(), rock(2), {"name": "Shelf", "children": [1]}, {"name": "Lava", "mesh": 0, "translation": [9, 0, 9]}]);
    game.write("next.gltf", gltf(next).to_string());
    let before = game.files();
    assert_has(
        game.ok("import next.gltf"),
        &["Rock.transform.position (yours", "Rock.parent (yours"],
    );
    let (rock, after) = (entity(&game, "Rock"), game.files());
    assert_eq!(rock["components"]["transform"]["position"], json!([7, 0, 7]));
    assert_eq!(rock["parent"], entity(&game, "Ground")["id"]);
    assert_eq!(crate::history::labels(&game), json!(["entity_update", "transform", "import"]));
    crate::history::undo(&game, 1);
    assert!(game.files() == before);
    game.call("history", json!({"action": "redo"}));
    assert!(game.files() == after);
}

#[test]
#[cfg(target_os = "linux")]
fn an_obj_past_the_triangle_limit_is_refused_before_it_fills_the_memory() {
    let game = Game::empty();
    let fan = format!("f {}\n", "1 2 3 ".repeat(34));
    game.write("huge.obj", format!("v 0 0 0\nv 1 0 0\nv 0 0 1\n{}", fan.repeat(50_001)));
    let mut limited = Command::new("sh");
    limited
        .args(["-c", "ulimit -d 250000; exec \"$0\" init --from huge.obj"])
        .arg(crate::game::program());
    let ran = limited.env("RAYON_NUM_THREADS", "1").current_dir(game.root()).output().unwrap();
    assert_has(String::from_utf8_lossy(&ran.stderr), &["at most 5000000 triangles"]);
}

#[test]
fn edits_stay_with_a_node_that_is_renamed_joined_by_a_namesake_or_away_for_a_while() {
    let room = |name: &str, child: usize| json!({"name": name, "children": [child]});
    let at = |name: &str, x: i32| json!({"name": name, "mesh": 0, "translation": [x, 1, 9]});
    let (game, _) = imported(
        &gltf(json!([
            ground(),
            room("A", 2),
            at("Crate", 1),
            at("Sign", 2),
            at("Lamp", 3),
            at("Last", 4)
        ])),
        "",
    );
    for name in ["Crate", "Sign", "Lamp", "Player"] {
        game.call("entity_update", json!({"entity": name, "vars": {"was": name}}));
    }
    game.call("entity_delete", json!({"entity": "Last"}));
    game.call("entity_create", json!({"name": "Last", "position": [4, 1, 9]}));
    let mut nodes = json!([ground(), room("A", 2), at("Crate", 1), at("Board", 2), room("B", 5), at("Crate", 7), {"name": "player"}]);
    game.write("next.gltf", gltf(nodes.clone()).to_string());
    assert_has(
        game.ok("import next.gltf"),
        &["Crate to A/Crate", "Sign to Board", "your edits: Lamp"],
    );
    nodes.as_array_mut().unwrap().push(at("Lamp", 3));
    game.write("next.gltf", gltf(nodes).to_string());
    game.ok("import next.gltf");
    for (name, was) in
        [("A/Crate", "Crate"), ("Board", "Sign"), ("Lamp", "Lamp"), ("player", "Player")]
    {
        assert_eq!(
            (&entity(&game, name)["vars"]["was"], &entity(&game, name)["enabled"]),
            (&json!(was), &json!(true))
        );
    }
    assert_has(entity(&game, "Lamp"), &["#mesh=Square"]);
    assert!(entity(&game, "Last")["components"]["mesh"].is_null());
}

#[test]
fn a_level_that_is_named_like_a_marker_or_is_very_tall_still_plays() {
    for name in ["DangerZone", "Level_Start", "Coins"] {
        let moon = json!({"name": "Moon", "mesh": 0, "translation": [0, 5000, 0]});
        assert_completes(&imported(&gltf(json!([{"name": name, "children": [1, 2, 3, 4]}, ground(), {"name": "Spawn"}, {"name": "Goal", "translation": [0, 0, -9]}, moon])), "").0);
    }
}

#[test]
fn a_concave_face_keeps_its_notch() {
    let game = Game::empty();
    game.write(
        "a.obj",
        "v 10 0 0\nv 0 0 0\nv 0 0 10\nv 2 0 10\nv 2 0 2\nv 10 0 2\nf 1 2 3 4 5 6\n",
    );
    game.ok("init --from a.obj --start 1,0,1");
    assert_eq!(
        [[4, 4], [1, 8], [8, 1]]
            .map(|[x, z]| game.call("raycast", json!({"origin": [x, 5, z]}))["hit"].take()),
        [false, true, true]
    );
}

#[test]
fn textures_are_copied_from_beside_the_export() {
    let looks = json!({"materials": [{"pbrMetallicRoughness": {"baseColorTexture": {"index": 0}, "metallicFactor": 0}}], "textures": [{"source": 0}], "images": [{"uri": "../art/red%20one.png"}]});
    let mut level = with(gltf(json!([ground()])), looks);
    level["meshes"][0]["primitives"][0]["material"] = 0.into();
    let (game, output) = imported(&level, "");
    assert_has(output, &["red one.png is missing", "there is no goal"]);
    game.write("art/red one.png", png(2, 2, |_, _| [255, 0, 0, 255]));
    game.ok("import export/level.gltf");
    std::fs::remove_dir_all(game.root().join("art")).unwrap();
    let ground = game
        .picture("cpu", "viewport_capture", json!({"width": 64, "height": 64, "annotate": false}))
        .0
        .at(0.4, 0.55);
    assert!(ground.x > 2.0 * ground.y, "{ground}");
}

#[test]
fn what_cannot_be_imported_is_named_and_leaves_nothing() {
    let (good, binary) =
        (gltf(json!([ground()])), std::fs::read(checkout("tests/faults/room_hole.glb")).unwrap());
    let text = |level: Json| level.to_string().into_bytes();
    let mut not_draco = good.clone();
    not_draco["meshes"][0]["primitives"][0]["extensions"] =
        json!({"KHR_draco_mesh_compression": {"bufferView": 0}});
    let cases = [
        ("a.glb", binary[..binary.len() / 2].to_vec(), "cut short"),
        ("a.gltf", text(good.clone())[..200].to_vec(), "cut short"),
        ("a.gltf", text(not_draco), "its Draco data is damaged"),
        ("a.map", b"{\n\"classname\" \"worldspawn\"\n{\n( 0 0 ) \n".to_vec(), "Line 4"),
        ("a.bsp", Vec::new(), ".map file"),
        (
            "a.gltf",
            text(with(good.clone(), json!({"buffers": [{"byteLength": 72, "uri": "a.bin"}]}))),
            "a.bin is missing",
        ),
        (
            "a.gltf",
            text(with(good.clone(), json!({"buffers": [{"byteLength": 72, "uri": "../secret"}]}))),
            "not a .bin",
        ),
        ("a.gltf", good.to_string().replace("[40,1,40]", "[NaN,1,40]").into_bytes(), "NaN"),
        (
            "a.gltf",
            text(gltf_of(&[[f32::NAN; 3]; 3], json!([ground()]))),
            "Ground: a vertex is not a number",
        ),
        (
            "a.gltf",
            text(gltf_of(&[[1.0; 3]; 3], json!([ground()]))),
            "no triangles that have an area",
        ),
        ("a.obj", b"v 0 0 0\nf 1 2 3\n".to_vec(), "line 2"),
        (
            "a.ply",
            b"ply\nformat ascii 1.0\nelement vertex 9999999999\nproperty float x\nend_header\n"
                .to_vec(),
            "cut short",
        ),
        ("a.tscn", Vec::new(), "Scene > Export As"),
        ("a.unity", Vec::new(), "glTFast"),
        ("a.blend", Vec::new(), "File > Export > glTF"),
    ];
    for (name, bytes, cause) in cases {
        let game = Game::empty();
        game.write(name, bytes);
        let ran = game.run(&["init", "new", "--from", name]);
        assert_has(&ran.err, &[name, cause]);
        assert!(ran.code == 1 && !game.root().join("new").exists(), "{}", ran.err);
    }
}

#[test]
fn zero_and_mirrored_scales_and_other_formats_play() {
    let level = gltf(
        json!([with(ground(), json!({"scale": [-40, 1, 40]})), {"name": "Dot", "mesh": 0, "scale": [0, 0, 0], "rotation": [0, 0, 0, 0], "translation": [9, 0, 9]}, {"name": "Goal", "translation": [0, 0, -9]}]),
    );
    let (game, output) = imported(&level, "");
    assert_has(output, &["a zero scale flattens: Dot"]);
    assert_completes(&game);
    game.write("a.stl", "solid a\nfacet normal 0 0 1\nouter loop\nvertex 0 0 0\nvertex 2 0 0\nvertex 0 1 0\nendloop\nendfacet\nendsolid a\n");
    game.write("a.ply", "ply\nformat ascii 1.0\nelement vertex 4\nproperty float x\nproperty float y\nproperty float z\nelement face 1\nproperty list uchar int vertex_indices\nend_header\n0 0 0\n2 0 0\n2 1 0\n0 1 0\n4 0 1 2 3\n");
    for (path, triangles) in [("a.stl", 1), ("a.ply", 2)] {
        let made = game.call("asset_import", json!({"path": path, "normalize": false}));
        assert_eq!((&made["triangles"], &made["size"]), (&json!(triangles), &json!([2, 1, 0])));
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 300, rng_seed: proptest::test_runner::RngSeed::Fixed(5), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn a_damaged_model_is_refused_or_whole(changes in prop::collection::vec((20..1500usize, b'0'..=b'9'), 1..6)) {
        let mut bytes = std::fs::read(checkout("tests/faults/room_hole.glb")).unwrap();
        for (at, digit) in changes {
            if let Some(old) = bytes[at..].iter_mut().find(|it| it.is_ascii_digit()) { *old = digit; }
        }
        let path = playcrew_project::ProjectPath::new("a.glb").unwrap();
        if let Ok(file) = playcrew_scene::ModelFile::read(&path, &bytes, &mut |_, _| unreachable!()) {
            prop_assert!((0..file.meshes.len()).all(|it| file.geometry(it).corners().flatten().all(|it| it.is_finite())));
        }
    }
}
