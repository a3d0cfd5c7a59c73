//! The view, world, render and asset tools.

use glam::Vec3;
use serde_json::{Value as Json, json};

use crate::bodies::{assert_near, body, floor, game_of};
use crate::external_levels;
use crate::game::{Game, SCENE, assert_has, block, with};
use crate::picture::png;

fn vector(it: &Json) -> Vec3 {
    serde_json::from_value(it.clone()).unwrap()
}

fn position(game: &Game, name: &str) -> Vec3 {
    vector(&game.call("entity_get", json!({"entity": name}))["components"]["transform"]["position"])
}

#[test]
fn a_capture_lists_what_a_pick_and_a_ray_find_there() {
    let game = Game::starter();
    let (picture, reply) = game.picture(
        "cpu",
        "viewport_capture",
        json!({"width": 320, "height": 200, "annotate": false, "save_path": "captures/a.png"}),
    );
    let goal = reply["visible"].as_array().unwrap().iter().find(|it| it["name"] == "Goal").unwrap();
    let [x, y, width, height]: [f32; 4] = serde_json::from_value(goal["box"].clone()).unwrap();
    let pixel = json!({"x": x + width / 2.0, "y": y + height / 2.0, "width": 320, "height": 200});
    assert_eq!(
        picture.at((x + width / 2.0) / 320.0, (y + height / 2.0) / 200.0).max_position(),
        1,
        "the goal is green"
    );
    assert_eq!(game.call("viewport_pick", pixel.clone())["entity"], goal["id"]);
    assert_eq!(game.call("raycast", with(pixel, json!({"exclude": ["Goal"]})))["name"], "Floor");
    assert_eq!(game.call("viewport_pick", json!({"x": 1, "y": 1}))["entity"], Json::Null);
    assert!(game.files().contains_key("captures/a.png"));
    assert_has(
        game.refused("viewport_capture", json!({"save_path": "studio/a.png"})),
        &["permission_denied"],
    );

    let hit = game.call("raycast", json!({"origin": [0, 5, -6]}));
    assert_eq!((&hit["name"], &hit["distance"]), (&json!("Goal"), &json!(4.0)));
    assert_eq!(
        game.call("raycast", json!({"origin": [0, 5, 0], "direction": [0, 1, 0]})),
        json!({"hit": false})
    );
    let away = game.call(
        "viewport_capture",
        json!({"eye": [0, 5, 20], "target": [0, 5, 40], "include_image": false}),
    );
    assert_eq!(away["visible"], json!([]));
    assert_near(
        vector(
            &game.call(
                "camera_set",
                json!({"target": [1, 0, 0], "yaw": 90, "pitch": 0, "distance": 5}),
            )["eye"],
        ),
        [6.0, 0.0, 0.0],
        1e-3,
    );
    assert_eq!(
        game.picture("cpu", "viewport_multi", json!({"size": 40, "focus": "Goal"}))
            .0
            .0
            .dimensions(),
        (80, 80)
    );
}

#[test]
fn things_are_rested_on_surfaces_and_scattered_over_them() {
    let game = game_of(vec![
        floor(),
        block("Table", [0.0, 1.0, 0.0], [8.0, 2.0, 8.0]),
        block("Low", [1.0, 5.0, 1.0], [1.0; 3]),
        block("High", [1.0, 9.0, 1.0], [1.0; 3]),
    ]);
    game.call("place_on_surface", json!({"entities": ["Low", "High"]}));
    assert_eq!([position(&game, "Low").y, position(&game, "High").y], [2.5, 3.5]);

    let (before, arguments) = (
        game.read(SCENE),
        json!({"count": 12, "source": "Low", "surface": "Table", "min_distance": 1.2, "scale": [0.2, 0.6], "seed": 7}),
    );
    let made = game.call("scatter", arguments.clone());
    let (scattered, scene) = (game.read(SCENE), game.json(SCENE));
    let copies =
        scene["entities"].as_array().unwrap().iter().filter(|it| it["parent"] == made["group"]);
    let copies =
        Vec::from_iter(copies.map(|it| {
            ["position", "scale"].map(|part| vector(&it["components"]["transform"][part]))
        }));
    assert_eq!(copies.len(), 12);
    for (at, [place, scale]) in copies.iter().enumerate() {
        assert!(
            place.with_y(0.0).abs().max_element() <= 4.0
                && (place.y - scale.y / 2.0 - 2.0).abs() < 1e-3,
            "{place}"
        );
        assert!(copies[..at].iter().all(|other| other[0].distance(*place) >= 1.2));
    }
    game.call("history", json!({"action": "undo"}));
    assert_eq!(game.read(SCENE), before);
    game.call("scatter", arguments);
    assert_eq!(game.read(SCENE), scattered);
}

#[test]
fn the_environment_and_materials_are_edited_and_undone() {
    let game = Game::starter();
    game.write(
        SCENE,
        playcrew_project::json::tidy(with(
            game.json(SCENE),
            json!({"environment": {"cloudCover": 0.3, "exposure": "high"}}),
        )),
    );
    assert_has(game.call("scene_load", json!({"path": SCENE})), &["`exposure` must be a number"]);
    let before = game.files();
    let set = game.call("environment_update", json!({"preset": "night", "sunIntensity": 0.25}));
    assert_eq!(
        [&set["sunIntensity"], &set["skyTop"], &set["cloudCover"]],
        [&json!(0.25), &json!("#0d1430"), &json!(0.3)]
    );
    assert_has(game.refused("environment_update", json!({"sunColour": "#fff"})), &["sunColor"]);
    assert_has(
        game.refused("environment_update", json!({"hdri": "sky.hdr"})),
        &["sky.hdr is missing"],
    );

    assert_eq!(
        game.call(
            "material_create",
            json!({"path": "gold.mat.json", "preset": "gold", "roughness": 0.5})
        )["metallic"],
        1
    );
    assert_eq!(
        game.call("material_update", json!({"path": "gold.mat.json", "color": [1, 0, 0]}))["roughness"],
        0.5
    );
    assert_has(
        game.refused("material_create", json!({"path": "gold.mat.json"})),
        &["material_update"],
    );
    assert_has(
        game.refused("material_update", json!({"path": "gold.mat.json", "texture": "no.png"})),
        &["no.png is missing"],
    );
    game.call("material_assign", json!({"entities": ["Goal"], "material": "gold.mat.json"}));
    assert_eq!(
        game.call("entity_get", json!({"entity": "Goal"}))["components"]["mesh"]["material"],
        "gold.mat.json"
    );
    game.call("history", json!({"action": "undo", "steps": 4}));
    assert_eq!(game.files(), before);

    // The middle of a panorama is toward -Z.
    game.write(
        "sky.png",
        png(64, 32, |x, y| if (x, y) == (48, 8) { [255; 4] } else { [9, 9, 9, 255] }),
    );
    let set = game.call(
        "environment_update",
        json!({"skyMode": "hdri", "hdri": "sky.png", "align_sun_to_hdri": true}),
    );
    assert!(
        (set["sunAzimuth"].as_f64().unwrap() - 90.0).abs() < 4.0
            && (set["sunElevation"].as_f64().unwrap() - 45.0).abs() < 4.0,
        "{set}"
    );
}

#[test]
#[ignore = "needs the levels of tests/levels/README.md"]
fn external_level_assets_are_imported_listed_and_mounted() {
    let game = external_levels::copy("sky_platforms");
    let made = game.call("asset_import", json!({"path": "models/flag.glb", "normalize": true, "tags": ["prop"], "description": "A Purple banner", "create_entity": "Banner", "position": [1, 2, 3]}));
    assert_eq!(
        (vector(&made["size"]).max_element(), position(&game, "Banner")),
        (1.0, Vec3::new(1.0, 2.0, 3.0))
    );
    for filter in [json!({"tag": "prop"}), json!({"query": "purple FLAG"})] {
        assert_eq!(game.call("asset_list", filter)["assets"], json!([made["asset"]]));
    }
    assert_eq!(game.call("asset_list", json!({"type": "mesh"}))["total"], 9);

    let other = Game::starter();
    other.write("game.json", json!({"mounts": {"kit": game.root().join("models")}}).to_string());
    let arguments = json!({"name": "Coin", "mesh": "asset:kit/coin.glb"});
    assert_has(other.refused("entity_create", arguments.clone()), &["PLAYCREW_MOUNTS"]);
    let allowed = other
        .command(&["call", "entity_create", &arguments.to_string()])
        .env("PLAYCREW_MOUNTS", game.root())
        .output()
        .unwrap();
    assert!(allowed.status.success(), "{allowed:?}");
}

#[test]
fn the_wireframe_counts_colliders_and_names_pitfalls() {
    let inner = with(body("Lid", [0.0, 1.0, 0.0], json!({})), json!({"parent": "Chest"}));
    let game = game_of(vec![floor(), body("Chest", [0.0, 2.0, 0.0], json!({})), inner]);
    let (picture, reply) = game.picture("cpu", "physics_debug", json!({"view": "top"}));
    assert_eq!([&reply["stats"]["static"], &reply["stats"]["dynamic"]], [1, 2]);
    assert_has(&reply["warnings"], &["Lid (#3): a body under another body"]);
    assert!(picture.detail() > 0.002);
}

#[test]
fn saving_changes_nothing_but_the_edit() {
    check_saving(Game::copy_of("examples/cinder_run"));
}

#[test]
#[ignore = "needs the levels of tests/levels/README.md"]
fn external_level_saving_changes_nothing_but_the_edit() {
    check_saving(external_levels::copy("courtyard"));
    check_saving(external_levels::copy("sky_platforms"));
}

fn check_saving(game: Game) {
    let mut scene = with(
        game.json(SCENE),
        json!({"studioNotes": [1.25, null], "environment": {"windSpeed": 3}}),
    );
    scene["entities"][0] = with(
        scene["entities"][0].take(),
        json!({"odd": true, "components": {"sparkle": {"rate": 0.123456789}, "audio": {"clip": "a"}, "mesh": {"sheen": 2}}}),
    );
    game.write(SCENE, scene.to_string());
    game.call("scene_save", json!({}));
    assert_eq!(game.read(SCENE), scene.to_string());
    game.call("entity_update", json!({"entity": 2, "name": "Renamed"}));
    scene["entities"][1]["name"] = "Renamed".into();
    assert_eq!(game.json(SCENE).to_string(), scene.to_string());
}
