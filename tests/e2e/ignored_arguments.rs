//! Skywalker's arguments that have no effect here are accepted, and the reply says so.

use serde_json::{Value as Json, json};

use crate::game::{Game, assert_has, with};

fn says_no_effect(reply: &Json, name: &str) -> bool {
    let warnings = reply["warnings"].to_string();
    warnings.contains(name) && warnings.contains("no effect")
}

#[test]
fn a_tool_warns_of_each_argument_that_it_ignores() {
    let game = Game::starter();
    let trace = json!({"entities": [], "properties": [], "ticks": 1});
    let build = json!({"release": true, "sign": false, "build_native": true});
    let capture = json!({"alpha": 1, "debug_view": "depth", "quality": "low"});
    for (tool, needed, ignored) in [
        ("sim_control", json!({"action": "status"}), json!({"interpolation": false})),
        ("sim_trace", trace, json!({"interpolation": true})),
        (
            "nav_build",
            json!({"save": false}),
            json!({"cell_height": 0.2, "tile_size": 32, "path": "a.nav"}),
        ),
        ("game_build", json!({"dry_run": true}), build),
        ("viewport_capture", json!({"include_image": false}), capture),
    ] {
        assert!(!says_no_effect(&game.call(tool, needed.clone()), ""), "{tool}");
        for (name, value) in ignored.as_object().unwrap() {
            let reply = game.call(tool, with(needed.clone(), json!({name: value})));
            assert!(says_no_effect(&reply, name), "{tool} {name}: {reply}");
        }
    }
    let text = game.ok(r#"call sim_control {"action":"status","interpolation":true}"#);
    assert_has(text, &["Warning: `interpolation` has no effect."]);
}

#[test]
fn a_command_warns_of_each_flag_that_it_ignores() {
    let game = Game::starter();
    for line in [
        ["build", "--dry-run", "--release"],
        ["build", "--dry-run", "--no-sign"],
        ["build", "--dry-run", "--no-native"],
        ["setup", "claude", "--no-skills"],
    ] {
        assert_has(game.run(&line).err, &[&format!("warning: `{}` has no effect", line[2])]);
        let reply = game.ok(&format!("{} --json", line.join(" ")));
        assert!(says_no_effect(&serde_json::from_str(&reply).unwrap(), line[2]), "{reply}");
    }
}
