//! A scene's edits, taken back to the level's own file and imported again.

use std::collections::BTreeMap;
use std::process::Command;

use glam::Vec3;
use playcrew_project::{Project, ProjectPath};
use playcrew_scene::{Inputs, Models};
use serde_json::{Value as Json, json};

use crate::game::{Game, SCENE, assert_has, block, checkout};
use crate::importing::maps::{brush, thing};
use crate::importing::{gltf, ground};

/// How far each entity with a collider reaches in each of many directions.
fn shapes(game: &Game) -> BTreeMap<String, Vec<f32>> {
    let project = Project::open(game.root()).unwrap();
    let mut inputs = Inputs::new(&project);
    let file = inputs.scene(None).unwrap();
    let (models, mut shapes) = (Models::load(&file, &mut inputs).unwrap(), BTreeMap::new());
    for entity in file.scene.iter() {
        let Some(collider) = &entity.components.collider else { continue };
        let corners = match &entity.components.mesh {
            Some(it) => Vec::from_iter(models.geometry(&it.mesh).corners().flatten()),
            None => playcrew_scene::Bounds::around(collider.offset, collider.size / 2.0)
                .corners()
                .into(),
        };
        let matrix = file.scene.world_matrix(entity.id);
        let reach = |at: i32| {
            let way = Vec3::from([at % 3, at / 3 % 3, at / 9].map(|it| it as f32 - 1.0));
            let along =
                corners.iter().map(|it| matrix.transform_point3(*it).dot(way.normalize_or_zero()));
            along.fold(f32::MIN, f32::max)
        };
        let twin = shapes.insert(entity.name.clone(), (0..27).map(reach).collect());
        assert!(twin.is_none(), "there are two of {}", entity.name);
    }
    shapes
}

/// Imports a file that has the scene's edits.
#[track_caller]
fn assert_import_agrees(game: &Game, file: &str) {
    let (before, output) = (shapes(game), game.ok(&format!("import {file}")));
    let after = shapes(game);
    assert!(!output.contains("both sides") && !output.contains("Added"), "{output}");
    assert!(before.keys().eq(after.keys()), "{output}");
    for (name, old) in before {
        let most = old.iter().zip(&after[&name]).map(|(a, b)| (a - b).abs()).fold(0.0, f32::max);
        assert!(most < 1e-3, "{name} is {most} m from where it was");
    }
}

fn entity(game: &Game, name: &str) -> Json {
    game.call("entity_get", json!({"entity": name}))
}

fn transform(game: &Game, name: &str, field: &str) -> Vec3 {
    serde_json::from_value(entity(game, name)["components"]["transform"][field].take()).unwrap()
}

/// `by` is in the space of its parent.
fn place(game: &Game, name: &str, by: [f32; 3], factors: [f32; 3]) {
    let position = transform(game, name, "position") + Vec3::from(by);
    let scale = transform(game, name, "scale") * Vec3::from(factors);
    let components = json!({"transform": {"position": position, "scale": scale}});
    game.call("entity_update", json!({"entity": name, "components": components}));
}

fn set(game: &Game, name: &str, vars: Json) {
    game.call("entity_update", json!({"entity": name, "vars": vars}));
}

fn add_box(game: &Game, name: &str, centre: [f32; 3], yaw: f32) {
    let mut record = block(name, centre, [2.0, 0.5, 1.0]);
    record["components"]["transform"]["rotation"] = json!([0.0, yaw, 0.0]);
    record["components"]["mesh"]["color"] = "#f29933".into();
    game.call("entity_create", record);
}

/// The levels here are sound, so the fix adds no edits of its own.
fn write_back(game: &Game, file: &str) -> String {
    let ran = game.run(&["fix", "--to", file]);
    assert_eq!(
        ran.code,
        i32::from(ran.out.contains("only in the scene")),
        "{}{}",
        ran.out,
        ran.err
    );
    ran.out
}

fn blender(script: &str, arguments: &[&str], game: &Game) {
    let mut blender = Command::new("blender");
    blender.args(["-b", "--factory-startup", "--python-exit-code", "1", "-P"]);
    let ran = blender.arg(checkout(script)).arg("--").args(arguments).current_dir(game.root());
    let output = ran.output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
}

/// A project, and the path of its level.
fn blend_project() -> (Game, String) {
    let game = Game::empty();
    let level = game.root().join("level.blend").display().to_string();
    blender("tests/blender/fixable.py", &[&level], &game);
    game.ok("init --from level.blend");
    (game, level)
}

/// A short corridor, and things to edit that are out of the player's way.
fn map_text() -> String {
    let slab = |x: i32, texture| brush([x, 0, -32], [x + 128, 64, 0], texture);
    let world = brush([-64, -64, -16], [64, 320, 0], "floor")
        + &slab(1000, "*lava1")
        + &slab(1200, "*lava1");
    let things = [
        thing("worldspawn", r#"message=the,\"pit\",{ wad=a.wad"#, &world),
        thing("info_player_start", "origin=0,0,24", ""),
        thing("trigger_changelevel", "map=next", &brush([-64, 200, 0], [64, 232, 128], "trigger")),
        thing(
            "func_group",
            "_tb_name=Raft _tb_id=4",
            &(slab(1400, "{fence") + &slab(1528, "clip")),
        ),
        thing("func_door", "angle=-1", &slab(2000, "door")),
        thing("trigger_hurt", "dmg=100", &slab(2400, "trigger")),
        thing(
            "trigger_hurt",
            "dmg=100 targetname=pit",
            &brush([-900, -900, -128], [900, 1200, -64], "trigger"),
        ),
        thing("light", "origin=0,0,96", ""),
    ];
    format!("// Game: Quake {{\n{}", things.concat()).replace('\n', "\r\n")
}

fn map_project(text: &str) -> Game {
    let game = Game::empty();
    game.write("level.map", text);
    game.ok("init --from level.map");
    game
}

#[test]
fn a_map_takes_the_edits_and_imports_as_the_scene_is() {
    let valve = map_text().replace(" 0 0 0 1 1", " [ 1 0 0 0 ] [ 0 1 0 0 ] 0 1 1");
    for text in [map_text(), valve] {
        let game = map_project(&text);
        place(&game, "Raft", [-0.5, 0.0, 0.0], [1.25, 1.0, 1.0]);
        place(&game, "lava (2)", [0.0, 0.0, -0.35], [1.0, 1.0, 1.35]);
        place(&game, "trigger_hurt", [0.0, 0.0, 0.0], [0.5, 1.0, 1.0]);
        place(&game, "light", [0.0, 1.0, 0.0], [1.0; 3]);
        set(&game, "func_door", json!({"speed": 2, "stay_seconds": 4.5}));
        add_box(&game, "Step by lava", [50.0, 1.0, 3.0], 30.0);
        add_box(&game, "Wall", [55.0, 1.0, 3.0], 0.0);
        let said = [
            "Wrote level.fixed.map",
            "Stretch Raft 32 units toward -X.",
            "Move light 32 units toward +Z.",
            "Step by lava, 64 by 32 by 16 units, with its centre at (1600, -96, 32), turned 30° about +Z.",
        ];
        let output = write_back(&game, "level.map");
        assert_has(&output, &said);
        assert!(!output.contains("by hand") && !output.contains("Warning"), "{output}");

        let copy = game.read("level.fixed.map");
        assert_eq!(game.read("level.map"), text);
        assert!(copy.starts_with(&text[..text.find("( 1200").unwrap()]));
        assert_has(
            &copy,
            &["( 1368 0 0 )", "\"speed\" \"64\"\r\n\"wait\" \"4.5\"\r\n", "\"_tb_id\" \"6\"\r\n"],
        );
        assert_has(write_back(&game, "level.fixed.map"), &["lacks none"]);
        assert_import_agrees(&game, "level.fixed.map");

        game.write("level.fixed.map", copy.replace("( 1368 ", "( 1336 "));
        assert!(!game.ok("import level.fixed.map").contains("both sides"));
        assert!((shapes(&game)["Raft"][12] + 1336.0 / 32.0).abs() < 1e-3);
    }
}

#[test]
fn no_work_of_the_designers_is_overwritten() {
    let game = map_project(&map_text());
    place(&game, "Raft", [0.0; 3], [2.0, 1.0, 1.0]);
    write_back(&game, "level.map");
    place(&game, "light", [0.0, 1.0, 0.0], [1.0; 3]);
    assert_has(write_back(&game, "level.map"), &["Wrote level.fixed.map", "Raft", "light"]);

    let reworked = game.read("level.fixed.map").replace("( 1336 ", "( 1300 ");
    game.write("level.fixed.map", &reworked);
    game.write("level.map", map_text().replace("0 0 96", "0 8 96"));
    set(&game, "lava", json!({"seconds": 3}));
    let said = [
        "Wrote level.fixed.2.map",
        "light has changed in the file",
        "`seconds` on lava to 3. (the file",
    ];
    assert_has(write_back(&game, "level.map"), &said);
    assert_eq!(game.read("level.fixed.map"), reworked);

    // The scene's stretch must not be added to the one in the brushes.
    assert_has(game.ok("import level.fixed.map"), &["Raft.transform (the export's size stands"]);
    assert!((shapes(&game)["Raft"][12] + 1300.0 / 32.0).abs() < 1e-3);
}

#[test]
fn an_export_gets_a_list_and_a_missing_file_is_refused() {
    let game = Game::empty();
    game.write("level.obj", "o Floor\nv -4 -4 0\nv 4 -4 0\nv 4 4 0\nv -4 4 0\nf 1 2 3 4\no Raft\nv 30 0 0\nv 32 0 0\nv 32 2 0\nf 5 6 7\no KillZone\nv -30 -30 -3\nv 30 -30 -3\nv 30 30 -3\nv -30 30 -3\nf 8 9 10 11\n");
    game.ok("init --from level.obj --z-up --start 0,0,1 --goal 0,0,-1");
    place(&game, "Raft", [0.0, 0.2, -0.8], [1.0; 3]);
    let before = game.files();
    assert_has(
        write_back(&game, "level.obj"),
        &["in your editor", "Move Raft 0.8 m toward +Y and 0.2 m toward +Z."],
    );
    assert!(game.files().keys().filter(|it| it.starts_with("level")).eq(["level.obj"]));
    assert_eq!(game.files()[SCENE], before[SCENE]);
    assert_has(game.run(&["fix", "--to", "lost.blend"]).err, &["lost.blend is missing"]);
}

#[test]
fn an_export_tells_its_editors_axes() {
    let point_in_editor = |game: &Game| {
        let (project, scene) =
            (Project::open(game.root()).unwrap(), ProjectPath::new(SCENE).unwrap());
        let axes = playcrew_import::editor_axes(&scene, &mut Inputs::new(&project)).unwrap();
        axes.point(Vec3::new(1.0, 2.0, 3.0)).round().to_array()
    };
    assert_eq!(point_in_editor(&Game::starter()), [1.0, 2.0, 3.0]);
    for (generator, point) in [
        ("Godot Engine v4.6", [1.0, 2.0, 3.0]),
        ("Khronos glTF Blender I/O v3.4.50", [1.0, -3.0, 2.0]),
        ("Unity 6000.0 glTFast 6.8", [-1.0, 2.0, 3.0]),
        ("Unreal Engine 5.4", [100.0, 300.0, 200.0]),
    ] {
        let (game, mut level) = (Game::empty(), gltf(json!([ground()])));
        level["asset"]["generator"] = generator.into();
        game.write("level.gltf", level.to_string());
        game.ok("init --from level.gltf");
        assert_eq!(point_in_editor(&game), point, "{generator}");
    }
}

#[test]
#[ignore = "needs Blender"]
fn a_blend_takes_the_edits_and_imports_as_the_scene_is() {
    let (game, _) = blend_project();
    place(&game, "Pier", [0.5, 0.0, 0.0], [1.25, 1.0, 1.0]);
    place(&game, "Raft", [-0.8, 0.1, 0.3], [1.0, 1.0, 1.5]);
    place(&game, "Dock", [1.0, 0.0, 0.0], [1.0; 3]);
    place(&game, "Plank", [0.25, 0.0, 1.0], [1.1, 1.0, 1.0]);
    place(&game, "Lava", [0.0, 0.0, 1.5], [1.0, 1.0, 1.5]);
    place(&game, "Swing", [1.0, 0.5, 0.0], [2.0, 1.0, 1.0]);
    place(&game, "Rock", [1.0, 0.0, 0.0], [1.0; 3]);
    place(&game, "MovingPlatform", [0.0, 0.0, 2.0], [1.0; 3]);
    set(&game, "Enemy", json!({"speed": 1.7}));
    add_box(&game, "Lava step", [50.0, 1.0, 8.0], 30.0);
    let original = game.files().remove("level.blend");
    let output = write_back(&game, "level.blend");
    let (made, by_hand) = output.split_once("by hand").expect(&output);
    assert_has(
        made,
        &["Wrote level.fixed.blend", "Stretch Pier 1 m toward +X.", "Stretch Lava 3 m toward -Y."],
    );
    assert_has(by_hand, &["Move Rock 1 m toward +X. (Rock is not an object of this scene)"]);
    assert_has(by_hand, &["so move those too: MovingPlatform"]);
    assert_eq!(by_hand.matches(". (").count(), 1, "{output}");
    assert_eq!(game.files().remove("level.blend"), original);

    assert_import_agrees(&game, "level.fixed.blend");
    assert_eq!(entity(&game, "Enemy")["vars"]["speed"], 1.7);
    let step = entity(&game, "Lava step");
    assert_eq!(
        (&step["tags"], &step["components"]["collider"]["isTrigger"]),
        (&json!([]), &json!(false))
    );

    // The edits are now the export's, so they go with it.
    assert_has(game.ok("import level.blend"), &["Removed: Lava step"]);
    assert_eq!(transform(&game, "Pier", "position").x, 20.0);
}

#[test]
#[ignore = "needs Blender"]
fn the_addon_marks_findings_and_applies_a_remedy_once() {
    let (game, level) = blend_project();
    let add = |name| json!({"do": "add", "entity": name, "position": [25, 1, 8], "size": [2, 0.5, 1], "yaw": 30});
    let move_by = |name| json!({"do": "move", "entity": name, "by": [-0.8, 0, 0]});
    let stretch = json!({"do": "stretch", "entity": "Pier", "toward": [1, 0, 0], "anchor": [18, 0, 0], "factor": 1.25});
    let finding = |fingerprint, edits: &[Json]| {
        json!({"fingerprint": fingerprint, "severity": "high", "summary": "It is wrong.", "position": [25, 1, 2],
            "remedy": {"summary": "Mend it.", "edits": edits}})
    };
    let findings = [
        finding("unreachable:Pier", &[move_by("Raft"), stretch, add("Step")]),
        finding("leak:1", &[add("Patch"), move_by("Gone")]),
    ];
    let report = json!({"axes": {"system": "z_up", "units_per_metre": 1}, "findings": findings});
    game.write("report.json", report.to_string());
    let packages = checkout("host/external").display().to_string();
    blender("tests/blender/findings.py", &[&packages, "report.json", &level], &game);

    place(&game, "Raft", [-0.8, 0.0, 0.0], [1.0; 3]);
    place(&game, "Pier", [0.5, 0.0, 0.0], [1.25, 1.0, 1.0]);
    add_box(&game, "Step", [25.0, 1.0, 8.0], 30.0);
    assert_import_agrees(&game, "level.blend");
    assert!(!game.read(SCENE).contains("noimp"));
}
