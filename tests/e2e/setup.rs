//! `init` and `setup`.

use serde_json::json;

use crate::game::{Game, assert_has};

#[test]
fn a_new_project_plays() {
    let folder = Game::empty();
    folder.ok("init game");
    assert_has(
        folder.ok("playtest --project game --scene game/scenes/main.sky.json"),
        &["1 of 1 runs completed"],
    );
    assert_has(folder.run(&["init", "other", "--example", "cinder"]).err, &["cinder_run"]);
}

#[test]
fn each_client_keeps_the_rest_of_its_settings() {
    let game = Game::starter();
    game.write(".mcp.json", "\u{feff}{\"mcpServers\": {\"other\": {\"command\": \"x\"}, \"playcrew\": {\"env\": {\"A\": \"1\"}}}}");
    game.write(
        ".codex/config.toml",
        "# Mine.\nmodel = \"m\"\n\n[mcp_servers.other]\ncommand = \"x\"\n",
    );
    let before = game.files();
    game.ok("setup all --dry-run");
    assert!(game.files() == before);
    game.ok("setup all --binary playcrew");
    let servers = game.json(".mcp.json")["mcpServers"].take();
    assert_eq!(
        [
            &servers["other"]["command"],
            &servers["playcrew"]["env"]["A"],
            &servers["playcrew"]["command"]
        ],
        ["x", "1", "playcrew"]
    );
    assert_has(
        game.read(".codex/config.toml"),
        &["# Mine.", "[mcp_servers.other]", "[mcp_servers.playcrew]\ncommand = \"playcrew\""],
    );
    assert_has(game.read(".codex/config.toml"), &["env_vars = [", "\"PLAYCREW_GODOT\""]);
    assert_eq!(game.ok("setup all --binary playcrew").matches("Already set up").count(), 4);

    let home = Game::empty();
    let said = game.ok(&format!("setup all --global --home {}", home.root().display()));
    assert_has(said, &["Gemini starts the server only in a folder that you have told it to trust"]);
    assert_eq!(
        home.json(".cursor/mcp.json")["mcpServers"]["playcrew"]["args"],
        json!(["mcp", "--project", "${workspaceFolder}"])
    );
    assert_eq!(
        home.json(".gemini/settings.json")["mcpServers"]["playcrew"]["args"],
        json!(["mcp"])
    );
}

#[test]
fn a_broken_configuration_stops_them_all() {
    let game = Game::starter();
    game.write(".gemini/settings.json", "{\n]\n}");
    let before = game.files();
    assert_has(game.run(&["setup", "all"]).err, &[".gemini/settings.json:2:1"]);
    assert!(game.files() == before);
}

#[test]
fn comments_in_a_clients_settings_are_kept() {
    let game = Game::starter();
    game.write(
        ".gemini/settings.json",
        "{\r\n  // Mine.\r\n  \"theme\": \"dark\" /* for now */\r\n}\r\n",
    );
    game.ok("setup gemini");
    assert_has(
        game.read(".gemini/settings.json"),
        &["// Mine.", "/* for now */", "\"playcrew\": {"],
    );
    assert_has(game.ok("setup gemini"), &["Already set up"]);
}
