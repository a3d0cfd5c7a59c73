//! Built games, and `game_run`.

use std::process::Command;

use serde_json::{Value as Json, json};

use crate::game::{Game, assert_has, block, scripted, with};
use crate::window::{Player, Screen};

fn png() -> Vec<u8> {
    let mut bytes = std::io::Cursor::new(Vec::new());
    image::RgbImage::from_pixel(2, 2, [200, 40, 40].into())
        .write_to(&mut bytes, image::ImageFormat::Png)
        .unwrap();
    bytes.into_inner()
}

/// It has a studio, a material that only a script names, and assets that nothing names.
fn project() -> Game {
    let floor = with(
        block("Floor", [0.0, -0.5, 0.0], [16.0, 1.0, 16.0]),
        json!({"components": {"mesh": {"material": "looks/a.mat.json"}}}),
    );
    let game = Game::with(vec![scripted(
        floor,
        "on start\n  self.mesh.material = \"looks/b.mat.json\"\nend",
    )]);
    ["a", "b", "spare", "icon"].iter().for_each(|it| game.write(&format!("looks/{it}.png"), png()));
    for name in ["a", "b"] {
        game.call("material_create", json!({"path": format!("looks/{name}.mat.json"), "texture": format!("looks/{name}.png")}));
    }
    game.call("game_settings", json!({"operation": "set", "settings": {"title": "Red Floor", "window": {"width": 320, "height": 200}}}));
    game.call("studio_team_template", json!({"template": "starter_crew"}));
    game.call("playtest_run", json!({"runs": 1}));
    game.write("CREDITS.md", "# Credits\n\n- Tiles, by the team\n");
    ["notes.txt", "docs/a.txt", "docs/secret.txt", ".env"]
        .iter()
        .for_each(|it| game.write(it, "text"));
    game
}

#[test]
fn a_build_holds_what_the_game_needs_and_nothing_of_the_studio() {
    let game = project();
    let needed = [
        "game.json",
        "looks/a.mat.json",
        "looks/a.png",
        "looks/b.mat.json",
        "looks/b.png",
        "scenes/main.sky.json",
        "scripts/player.wander",
    ];
    let listed = game.call("game_build", json!({"dry_run": true}));
    assert_eq!((&listed["files"], &listed["warnings"]), (&json!(needed), &json!([])));
    game.call("game_settings", json!({"operation": "set", "settings": {"include": ["docs", "**/*.json"], "exclude": ["*secret*", "looks/a.png"]}}));
    let assets = game.call("asset_list", json!({}));
    game.ok("build --out dist/linux");
    let built = game.call("game_build", json!({"out": "dist/linux", "all_assets": true, "version": "2.1", "icon": "looks/icon.png"}));
    assert_has(&built["warnings"], &["looks/a.png is excluded, but"]);
    let mut expected = Vec::from_iter(
        needed
            .into_iter()
            .chain(["docs/a.txt", "looks/icon.png", "looks/spare.png", "playcrew-build.json"])
            .map(|it| format!("data/{it}")),
    );
    expected.extend(["CREDITS.md", "NOTICES.txt"].map(String::from));
    expected.push(format!("red-floor{}", std::env::consts::EXE_SUFFIX));
    expected.sort();
    let shipped =
        game.files().into_keys().filter_map(|it| Some(it.strip_prefix("dist/linux/")?.to_owned()));
    assert_eq!(Vec::from_iter(shipped.filter(|it| !it.starts_with("data/compiled/"))), expected);
    assert_has(game.read("dist/linux/CREDITS.md"), &["Tiles, by the team", "Red Floor 2.1"]);
    assert_has(
        game.read("dist/linux/NOTICES.txt"),
        &["The Playcrew contributors", "Apache License", "\nwasmtime ", "Source Foundry Authors"],
    );
    assert_eq!(game.call("asset_list", json!({})), assets);

    game.write("dist/linux/data/.DS_Store", "from the Finder");
    game.call("game_build", json!({"out": "dist/linux"}));
    game.write("dist/linux/readme.txt", "mine");
    assert_has(
        game.refused("game_build", json!({"out": "dist/linux"})),
        &["readme.txt", "not part of an earlier build"],
    );
    assert_has(game.refused("game_build", json!({"out": "scenes"})), &["not part of"]);
    assert_has(game.refused("game_build", json!({"out": "studio/out"})), &["may not be written"]);
    let member =
        game.run(&["call", "--as", "nimbus", "--yes", "game_build", r#"{"out": "../away"}"#]);
    assert_has(member.out + &member.err, &["outside the project"]);
    game.write("studio/a.wander", "on tick end");
    game.call(
        "behavior_set",
        json!({"entity": "Floor", "name": "Leak", "file": "studio/a.wander"}),
    );
    assert_has(
        game.refused("game_build", json!({"out": "other"})),
        &["studio/a.wander", "never shipped"],
    );
    assert!(!game.root().join("other").exists());
}

#[test]
#[ignore = "needs Xvfb, xdotool and a Vulkan driver"]
fn a_built_game_is_played_to_its_goal_with_its_project_gone() {
    let (game, elsewhere, cache) = (project(), Game::empty(), Game::empty());
    game.ok("build --out out");
    std::fs::rename(game.root().join("out"), elsewhere.root().join("moved")).unwrap();
    drop(game);
    let before = Vec::from_iter(elsewhere.files().into_keys());
    let mut command = Command::new(elsewhere.root().join("moved/red-floor"));
    command.arg("--json").current_dir("/").env("PLAYCREW_CACHE", cache.root());
    let player = Player::of(command, "^Red.Floor$");
    player.does("keydown w");
    player.hears("Completed");
    player.does("keyup w");
    assert_eq!(player.quits()["completed"], true);
    assert_eq!(Vec::from_iter(elsewhere.files().into_keys()), before);
    assert!(cache.files().is_empty(), "it compiled something");
}

#[test]
#[ignore = "needs Xvfb and a Vulkan driver"]
fn game_run_starts_watches_captures_and_stops() {
    let (mut game, screen) = (project(), Screen::new());
    game.set("PLAYCREW_RENDERER", "gpu");
    game.set("DISPLAY", "");
    assert_has(game.refused("game_run", json!({})), &["cannot show a window", r#""exit_code":1"#]);
    game.set("DISPLAY", &screen.display);
    let pid = game.call("game_run", json!({}))["pid"].take();
    assert_eq!(game.call("game_run", json!({"action": "status", "pid": pid}))["running"], true);
    assert_has(
        game.refused("game_run", json!({"action": "stop", "pid": std::process::id()})),
        &["not_found"],
    );
    let stopped = game.call("game_run", json!({"action": "stop"}));
    assert_eq!(
        (&stopped["pid"], &stopped["running"], &stopped["exit_code"]),
        (&pid, &json!(false), &Json::Null)
    );
    assert_eq!(game.call("game_run", json!({"seconds": 0.2, "wait": true}))["exit_code"], 0);

    game.ok("build --out out");
    std::fs::remove_dir_all(game.root().join("looks")).unwrap();
    game.call(
        "game_run",
        json!({"app": "out", "capture": "shots/a.png", "frames": 3, "width": 160, "height": 120}),
    );
    let frame = image::open(game.root().join("shots/a.png")).unwrap().into_rgb8();
    let [red, green, _] = frame.get_pixel(50, 50).0;
    assert!(
        frame.dimensions() == (160, 120) && red / 3 > green / 2,
        "the floor is not red: {red} {green}"
    );
}

#[test]
fn a_build_leaves_out_excluded_prefabs_and_tells_of_missing_ones() {
    let game = Game::starter();
    for name in ["kept", "dropped"] {
        game.call(
            "prefab_create",
            json!({"entity": "Goal", "path": format!("kit/{name}.prefab.json"), "link": false}),
        );
    }
    ["kit/LICENSE.md", "other/LICENSE.md"].iter().for_each(|it| game.write(it, "terms"));
    let source = "var kind = \"kept\"\non start\n  spawn(\"prefab:kit/\" + kind)\n  spawn(\"prefab:kit/gone\")\nend";
    game.call("behavior_set", json!({"entity": "Goal", "name": "Spawner", "source": source}));
    game.call("game_settings", json!({"operation": "set", "settings": {"exclude": ["*dropped*"]}}));
    let listed = game.call("game_build", json!({"dry_run": true}));
    let of_kits = listed["files"]
        .as_array()
        .unwrap()
        .iter()
        .filter(|it| it.to_string().contains("LICENSE") || it.to_string().contains("kit/"));
    assert_eq!(Vec::from_iter(of_kits), ["kit/LICENSE.md", "kit/kept.prefab.json"]);
    assert_has(&listed["warnings"], &["kit/gone.prefab.json is missing"]);
    assert_has(
        game.run(&["build", "--out", "out", "--player", "game.json"]).err,
        &["not a `playcrew` program"],
    );
}
