//! What a glTF or an OBJ file says of its level comes in as it says it.

use glam::Vec3;
use serde_json::{Value as Json, json};

use super::{
    assert_completes, block, blocks, empty, entity, finishes, gltf, gltf_of, ground, imported,
    opened,
};
use crate::game::{Game, assert_has, checkout, with};

fn completion(game: &Game) -> Json {
    game.call("playtest_run", json!({"runs": 3, "screenshots": false}))["metrics"]["completion_rate"].take()
}

/// The height of the solid under a point, and its name.
fn solid_under(game: &Game, x: f32, z: f32) -> Option<(f64, String)> {
    let hit =
        game.call("physics_query", json!({"type": "raycast", "origin": [x, 50, z]}))["hit"].take();
    Some(((hit["point"][1].as_f64()? * 100.0).round() / 100.0, hit["name"].as_str()?.into()))
}

#[test]
fn godots_colliders_say_what_is_solid() {
    let (sealed, _) = opened("faults/godot_invisible_wall.glb", "");
    assert_eq!(completion(&sealed), 0);
    let (open, output) = opened("faults/godot_curtain.glb", "");
    assert_has(output, &["meshes with none are not solid", "Vines"]);
    assert_eq!(completion(&open), 1);
    assert_eq!(entity(&open, "Goal")["components"]["collider"]["size"], json!([2, 2, 2]));
}

#[test]
fn a_skinned_player_has_the_size_and_place_that_its_skin_gives() {
    let (game, _) = opened("faults/rigged_player.glb", "");
    let player = entity(&game, "Player")["components"].take();
    assert_eq!(
        [&player["character"]["height"], &player["transform"]["position"][2]],
        [&json!(1.8), &json!(8)]
    );
    assert_eq!(completion(&game), 0);
}

#[test]
fn valid_files_open() {
    for file in ["animation_pointer.glb", "empty_second_scene.glb", "short_rotations.gltf"] {
        assert_completes(&opened(&format!("faults/{file}"), "").0);
    }
    assert_has(opened("faults/animation_pointer.glb", "").1, &["animated visibility", "Blinker"]);
    assert_completes(&opened("faults/empty_usemtl.obj", "--goal 0,0,-4").0);
    assert_completes(
        &opened("faults/trigger_brush.obj", "--scale 0.03125 --start 0,0,8 --goal 0,1,-8").0,
    );
}

#[test]
fn compressed_and_quantised_files_have_the_geometry_of_their_original() {
    let read = |path: &str| {
        let bytes = std::fs::read(checkout("tests").join(path)).unwrap();
        let name = playcrew_project::ProjectPath::new("a.glb").unwrap();
        let file =
            playcrew_scene::ModelFile::read(&name, &bytes, &mut |_, _| unreachable!()).unwrap();
        let placed = file.nodes.iter().zip(file.matrices()).filter_map(|(node, matrix)| {
            let corners = Vec::from_iter(file.geometry(node.mesh?).corners());
            Some(
                corners.into_iter().map(move |it| it.map(|corner| matrix.transform_point3(corner))),
            )
        });
        // A triangle's centre and its signed area together show its place, size and facing.
        Vec::from_iter(placed.flatten().map(|[a, b, c]| ((a + b + c) / 3.0, (b - a).cross(c - a))))
    };
    let original = read("faults/room_hole.glb");
    for kind in ["quantised", "meshopt", "meshopt_filtered", "draco"] {
        let found = read(&format!("exports/room_hole_{kind}.glb"));
        let is_there = |(centre, area): &(Vec3, Vec3)| {
            found.iter().any(|it| {
                it.0.distance(*centre) < 0.02 && it.1.distance(*area) < 0.03 * area.length()
            })
        };
        assert!(found.len() == original.len() && original.iter().all(is_there), "{kind}");
        let (game, _) = opened(&format!("exports/room_hole_{kind}.glb"), "");
        let floor = game.call("physics_query", json!({"type": "raycast", "origin": [7.9, 2, -1]}));
        assert!(
            (floor["hit"]["distance"].as_f64().unwrap() - 2.0).abs() < 0.005,
            "{kind}: {floor}"
        );
    }
}

#[test]
fn a_sparse_accessor_and_a_shape_key_move_vertices() {
    // The seventh corner is the first one's replacement, and the eighth is the index 0.
    let corners = [
        [0.0, 0.0, 0.0],
        [-9.0, 0.0, 9.0],
        [9.0, 0.0, 9.0],
        [0.0, 2.0, 0.0],
        [0.0, 2.0, 0.0],
        [0.0, 2.0, 0.0],
        [0.0, 0.0, -9.0],
        [0.0; 3],
    ];
    let mut level = gltf_of(&corners, json!([{"name": "Ground", "mesh": 0}]));
    level["accessors"] = json!([
        {"bufferView": 0, "componentType": 5126, "count": 3, "type": "VEC3", "sparse": {"count": 1,
            "indices": {"bufferView": 0, "byteOffset": 84, "componentType": 5123}, "values": {"bufferView": 0, "byteOffset": 72}}},
        {"bufferView": 0, "byteOffset": 36, "componentType": 5126, "count": 3, "type": "VEC3"},
    ]);
    level["meshes"][0]["primitives"][0]["targets"] = json!([{"POSITION": 1}]);
    level["meshes"][0]["weights"] = json!([0.5]);
    assert_eq!(solid_under(&imported(&level, "").0, 0.0, -8.0), Some((1.0, "Ground".into())));
}

#[test]
fn a_part_that_is_not_used_refuses_nothing_and_is_listed_if_it_could_matter() {
    let mut level = with(
        gltf(json!([ground(), {"name": "Goal", "translation": [0, 0, -9], "camera": 0}])),
        json!({
            "extensionsRequired": ["ACME_force_field", "KHR_materials_sheen"], "cameras": [{"type": "perspective"}], "materials": [{"alphaMode": 7}],
            "animations": [{"channels": [{"sampler": 4, "target": {"node": 0, "path": "translation"}}]}], "images": [{}], "textures": [{"source": 9}],
        }),
    );
    level["buffers"].as_array_mut().unwrap().push(json!({"uri": "gone.bin"}));
    level["meshes"][0]["primitives"]
        .as_array_mut()
        .unwrap()
        .push(json!({"attributes": {}, "mode": 1}));
    let (game, output) = imported(&level, "");
    assert_has(
        &output,
        &[
            "left out: ACME_force_field\n",
            "an animation cannot be read, and is left out, on: Ground",
        ],
    );
    assert_completes(&game);
}

#[test]
fn each_physics_extension_gives_its_shapes_at_their_sizes() {
    let at = |name: &str, x: f32, extensions: Json| json!({"name": name, "translation": [x, 0, 0], "extensions": extensions});
    let omi = |shape: u32| json!({"OMI_physics_body": {"collider": {"shape": shape}}});
    let khr =
        |geometry: Json| json!({"KHR_physics_rigid_bodies": {"collider": {"geometry": geometry}}});
    let nodes = vec![
        at("Old", 0.0, json!({"OMI_collider": {"collider": 0}})),
        at("WholeHeight", 10.0, omi(0)),
        at("MidHeight", 20.0, omi(1)),
        at("Hull", 30.0, omi(2)),
        at("Ball", 40.0, khr(json!({"shape": 0}))),
        at("Cone", 50.0, khr(json!({"shape": 1}))),
        at("Borrowed", 60.0, khr(json!({"node": 7}))),
        block("Decoration", [70.0, 0.0, 0.0], [1.0; 3]),
        at(
            "Lava",
            80.0,
            json!({"KHR_physics_rigid_bodies": {"trigger": {"geometry": {"shape": 0}}}}),
        ),
    ];
    let level = with(
        blocks(nodes),
        json!({"extensions": {
            "OMI_collider": {"colliders": [{"type": "box", "size": [4, 3, 4]}]},
            "OMI_physics_shape": {"shapes": [{"type": "capsule", "capsule": {"radius": 1, "height": 5}},
                {"type": "capsule", "capsule": {"radiusTop": 1, "radiusBottom": 1, "height": 5}}, {"type": "convex", "convex": {"mesh": 0}}]},
            "KHR_implicit_shapes": {"shapes": [{"type": "sphere", "sphere": {"radius": 2}}, {"type": "cylinder", "cylinder": {"height": 6, "radiusTop": 0, "radiusBottom": 2}}]},
        }}),
    );
    let (game, _) = imported(&level, "");
    let tops = [0.0, 10.0, 20.0, 30.0, 40.0, 51.0, 60.0, 70.0, 80.0]
        .map(|x| solid_under(&game, x, 0.0).map(|it| it.0));
    assert_eq!(
        tops,
        [Some(1.5), Some(2.5), Some(3.5), Some(0.5), Some(2.0), Some(0.0), Some(0.5), None, None]
    );
    let lava = entity(&game, "Lava");
    assert_eq!(
        [&lava["tags"][0], &lava["components"]["collider"]["radius"]],
        [&json!("hazard"), &json!(2)]
    );
}

#[test]
fn hidden_nodes_hulls_and_navigation_meshes_are_read_as_their_editors_mean_them() {
    let hidden = json!({"extensions": {"KHR_node_visibility": {"visible": false}}});
    let (game, output) = imported(
        &blocks(vec![
            block("Floor", [0.0, -0.5, 0.0], [60.0, 1.0, 20.0]),
            with(json!({"name": "Drafts", "children": [2]}), hidden.clone()),
            block("Blockout", [5.0, 1.0, 0.0], [2.0; 3]),
            with(block("Fence-col", [10.0, 1.0, 0.0], [2.0; 3]), hidden),
            block("SM_Tree", [15.0, 3.0, 0.0], [6.0; 3]),
            block("UCX_SM_Tree_01", [15.0, 1.0, 0.0], [2.0; 3]),
            with(block("Yard-navmesh", [20.0, 3.0, 0.0], [1.0; 3]), json!({"children": [7]})),
            block("Bench", [0.0, -2.5, 0.0], [1.0; 3]),
        ]),
        "",
    );
    assert_has(output, &["hidden objects are not solid (property `solid`): Blockout"]);
    let found = [5.0, 10.0, 15.0, 17.0, 20.0].map(|x| solid_under(&game, x, 0.0).unwrap().1);
    assert_eq!(found, ["Floor", "Fence-col", "UCX_SM_Tree_01", "Floor", "Bench"]);
}

#[test]
fn a_file_from_unity_says_what_it_lacks() {
    let level =
        with(gltf(json!([ground()])), json!({"asset": {"generator": "Unity 6000.0 glTFast 6.10"}}));
    assert_has(imported(&level, "").1, &["writes no colliders, terrain or hidden objects"]);
}

#[test]
fn names_give_roles_or_are_listed() {
    let (game, output) = opened("faults/names.glb", "");
    let tags = [
        ("EndGoal", "goal"),
        ("LevelEnd", "goal"),
        ("BP_Checkpoint", "checkpoint"),
        ("SM_Coin_01", "pickup"),
        ("HealthPickup", "pickup"),
        ("KillPlane", "hazard"),
    ];
    for (name, tag) in tags {
        assert_eq!(entity(&game, name)["tags"], json!([tag]), "{name}");
    }
    assert_has(
        &output,
        &["`goal`, true or false: Flag", "Star", "trapdoor", "`solid`, true or false: ref_human"],
    );
    assert!(!output.contains("FireExit_Sign"), "{output}");
}

#[test]
fn an_agent_imports_with_a_tool_in_one_undo_step_and_only_from_the_project() {
    let outer = Game::empty();
    let game = Game::starter();
    outer.write("secret.bin", [0; 72]);
    let level = blocks(vec![
        block("Deck", [0.0, -0.5, -14.0], [4.0, 1.0, 12.0]),
        empty("Goal", [0.0, 1.0, -18.0]),
    ]);
    game.write("art/level.gltf", level.to_string());
    let escape = format!("../../{}/secret.bin", outer.root().file_name().unwrap().display());
    game.write("art/escape.gltf", with(level, json!({"buffers": [{"uri": escape}]})).to_string());
    game.write("art/broken.map", "{ \"classname\"");
    let before = game.files();
    assert_has(
        game.refused("level_import", json!({"path": "art/escape.gltf"})),
        &["not a path inside the project"],
    );
    assert_has(game.refused("level_import", json!({"path": "art/broken.map"})), &["broken.map"]);
    assert_has(
        game.refused("level_import", json!({"path": "art/level.gltf", "speed": -1})),
        &["speed must be"],
    );
    assert!(game.files() == before);
    assert_eq!(
        game.call("level_import", json!({"path": "art/level.gltf"}))["found"],
        json!(["goal: Goal"])
    );
    crate::history::undo(&game, 1);
    assert!(game.files() == before);
    game.call("level_import", json!({"path": "art/level.gltf"}));
    assert!(finishes(&game, "0 +w"));
}
