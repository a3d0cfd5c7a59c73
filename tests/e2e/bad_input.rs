//! Broken, odd and hostile files and arguments.

use serde_json::{Value as Json, json};

use crate::game::{Game, SCENE, assert_has};

#[track_caller]
fn check_refused(game: &Game, parts: &[&str]) {
    let before = game.files();
    for command in
        [&["playtest"][..], &["studio", "run", "--loop", "bug_bash", "--provider", "builtin"]]
    {
        let ran = game.run(command);
        assert_eq!(
            (ran.code, ran.out.as_str(), ran.err.matches("error [").count()),
            (1, "", 1),
            "{}",
            ran.err
        );
        assert_has(ran.err, parts);
    }
    assert!(game.files() == before);
}

fn edited(path: &str, old: &str, new: &str) -> (Game, usize) {
    let game = Game::starter();
    let text = game.read(path);
    game.write(path, text.replacen(old, new, 1));
    (game, text[..text.find(old).unwrap()].matches('\n').count() + 1)
}

/// The starter with feedback, a decision, a task and a loop on disk.
fn with_studio_files() -> Game {
    let game = Game::starter();
    game.call("studio_feedback_submit", json!({"category": "bug", "summary": "A"}));
    game.call(
        "studio_decide",
        json!({"feedback": 1, "verdict": "act", "rationale": "B", "tasks": [{"title": "C"}]}),
    );
    game.call("studio_loop_define", json!({"template": "bug_bash"}));
    game
}

#[test]
fn each_fault_in_a_project_gets_one_message_with_its_place() {
    check_refused(&Game::empty(), &["there is no project here", "playcrew init"]);
    assert_has(
        Game::empty().run(&["playtest", "--project", "nowhere"]).err,
        &["cannot open the project folder nowhere"],
    );
    let (game, line) = edited(SCENE, "\"name\": \"Floor\",", "\"name\": Floor,");
    check_refused(&game, &[&format!("{SCENE}:{line}:15")]);
    let (game, line) = edited(SCENE, "\"sphere\"", "\"asset:models/flag.glb\"");
    check_refused(&game, &[&format!("{SCENE}:{line}:"), "the model models/flag.glb is missing"]);
    let (game, line) = edited("scripts/player.wander", "walk(", "wolk(");
    check_refused(&game, &[&format!("scripts/player.wander:{line}:5"), "did you mean `walk`?"]);
}

#[test]
fn a_damaged_studio_file_is_named_and_left_alone() {
    let game = with_studio_files();
    game.call("studio_message_send", json!({"text": "D", "as": "cirro"}));
    for path in game
        .files()
        .into_keys()
        .filter(|path| path.starts_with("studio/") || path == "agents/cirro.agent.json")
    {
        let whole = game.read(&path);
        let (first, rest) = whole.split_once('\n').unwrap();
        for (damaged, line) in [
            (format!("{first}\n<<<<<<< ours\n{rest}"), 2),
            (whole[..whole.len() - 2].to_owned(), whole.lines().count()),
        ] {
            game.write(&path, &damaged);
            assert_has(
                game.refused("studio_message_send", json!({"text": "E", "as": "cirro"})),
                &[&format!("{path}:{line}:")],
            );
            assert_eq!(game.read(&path), damaged);
        }
        game.write(&path, whole);
    }
}

#[test]
fn keys_added_by_hand_survive() {
    let game = with_studio_files();
    let places = [
        ("studio/board.json", "/tasks/0"),
        ("studio/feedback.json", "/items/0/history/0"),
        ("studio/decisions.json", "/items/0"),
        ("studio/loops/bug_bash.loop.json", "/stages/0"),
        ("agents/cirro.agent.json", ""),
        (SCENE, "/entities/0/components/mesh"),
        ("game.json", ""),
    ];
    for (path, pointer) in places {
        let mut file = game.json(path);
        ["", pointer]
            .iter()
            .for_each(|pointer| file.pointer_mut(pointer).unwrap()["mine"] = json!([path]));
        game.write(path, file.to_string());
    }
    game.call("studio_decide", json!({"feedback": 1, "verdict": "act", "rationale": "D", "tasks": [{"title": "E"}], "redecide": true}));
    game.call("studio_loop_start", json!({"loop": "bug_bash"}));
    game.call("studio_memory", json!({"as": "cirro", "action": "note", "text": "F"}));
    game.call(
        "entity_update",
        json!({"entity": "Player", "components": {"mesh": {"metallic": 1}}}),
    );
    game.call("game_settings", json!({"operation": "set", "settings": {"title": "G"}}));
    for (path, pointer) in places {
        assert!(game.read(path).contains('\n'), "{path} was not written");
        ["", pointer].iter().for_each(|pointer| {
            assert_eq!(game.json(path).pointer(pointer).unwrap()["mine"], json!([path]))
        });
    }
}

#[test]
fn no_path_leads_out_of_the_project() {
    let (game, outside) = (Game::starter(), Game::starter());
    outside.write("a.obj", "v 0 0 0\nv 1 0 0\nv 0 0 1\nf 1 2 3\n");
    let (before, name) = (outside.files(), outside.root().file_name().unwrap().to_string_lossy());
    let mut ways = vec![
        outside.root().display().to_string(),
        format!("../{name}"),
        format!("scenes/../../{name}"),
    ];
    #[cfg(unix)]
    {
        std::os::unix::fs::symlink(outside.root(), game.root().join("link")).unwrap();
        ways.push("link".into());
    }
    let scene = game.json(SCENE);
    for way in ways {
        let (script, model) =
            (format!("{way}/scripts/player.wander"), format!("asset:{way}/a.obj"));
        game.write(SCENE, scene.to_string());
        game.refused("script_read", json!({"path": script}));
        game.refused("script_write", json!({"path": script, "source": ""}));
        game.refused("scene_load", json!({"path": format!("{way}/{SCENE}")}));
        game.refused("scene_save", json!({"path": format!("{way}/{SCENE}")}));
        game.refused(
            "prefab_create",
            json!({"entity": "Goal", "path": format!("{way}/a.prefab.json")}),
        );
        game.refused("entity_create", json!({"name": "A", "mesh": model}));
        game.refused("behavior_set", json!({"entity": "Goal", "name": "A", "file": script}));
        for (pointer, text) in [
            ("/entities/0/behaviors/0/file", &script),
            ("/entities/1/components/mesh/mesh", &model),
        ] {
            let mut changed = scene.clone();
            *changed.pointer_mut(pointer).unwrap() = json!(text);
            game.write(SCENE, changed.to_string());
            assert_has(game.refused("playtest_run", json!({})), &[SCENE]);
        }
    }
    assert!(outside.files() == before);
}

fn reversed(value: Json) -> Json {
    match value {
        Json::Object(fields) => {
            fields.into_iter().rev().map(|(key, field)| (key, reversed(field))).collect()
        }
        Json::Array(items) => items.into_iter().map(reversed).collect(),
        plain => plain,
    }
}

#[test]
fn files_read_the_same_however_they_were_saved() {
    let view = |save: fn(&str, String) -> Vec<u8>| {
        let game = Game::copy_of("examples/cinder_run");
        game.write(SCENE, game.read(SCENE).replace("\"Rift\"", "\"Faille 裂け目\""));
        game.write(
            "agents/zoë.agent.json",
            json!({"name": "Zoë Иванова", "role": "critic"}).to_string(),
        );
        game.write("studio/loops/mine.loop.json", json!({"name": "mine", "goal": "Équilibre", "stages": [{"id": "play", "kind": "playtest"}]}).to_string());
        game.files().into_keys().for_each(|path| game.write(&path, save(&path, game.read(&path))));
        let played = game.call("playtest_run", json!({"agent": "drizzle", "runs": 4}));
        assert!(played["death_causes"]["Faille 裂け目"].is_u64());
        let read = [
            ("studio_agent_list", json!({"include_profiles": true})),
            ("studio_loop_status", json!({"loop": "mine"})),
            ("scene_overview", json!({})),
        ];
        (played["runs"].clone(), read.map(|(tool, arguments)| game.call(tool, arguments)))
    };
    let clean = view(|_, text| text.into());
    assert_eq!(clean, view(|_, text| format!("\u{feff}{}", text.replace('\n', "\r\n")).into()));
    assert_eq!(
        clean,
        view(|_, text| format!("\u{feff}{text}")
            .encode_utf16()
            .flat_map(u16::to_le_bytes)
            .collect())
    );
    assert_eq!(
        clean,
        view(|path, text| if path.ends_with(".json") {
            reversed(text.parse().unwrap()).to_string()
        } else {
            text
        }
        .into())
    );
}

#[test]
fn every_tool_refuses_nonsense_without_a_panic() {
    let game = Game::starter();
    let bench = playcrew_tools::Workbench::open(game.root(), None).unwrap();
    let odd = [
        json!(-1),
        json!(1e300),
        json!(""),
        json!("\u{0}é"),
        json!([]),
        json!([1e39, 0, 0]),
        json!({"a": null}),
        json!(true),
        json!(u64::MAX),
    ];
    for tool in playcrew_tools::all() {
        let (human, properties) = (
            playcrew_studio::Actor::human("user"),
            tool.schema()["properties"].as_object().unwrap(),
        );
        let call =
            |arguments| bench.call(&human, tool.name, arguments, &playcrew_tools::Unattended);
        assert_has(call(json!({"no_such_argument": 1})).unwrap_err(), &["invalid_arguments"]);
        let plausible =
            |name: &str| match (&properties[name]["enum"][0], properties[name]["type"].as_str()) {
                (Json::String(word), _) => json!(word),
                _ if name == "origin" => json!([0, 1, 0]),
                (_, Some("array")) => json!([]),
                _ => json!("Goal"),
            };
        let required: Json = tool.schema()["required"]
            .as_array()
            .into_iter()
            .flatten()
            .filter_map(Json::as_str)
            .map(|name| (name, plausible(name)))
            .collect();
        for (name, value) in
            properties.keys().flat_map(|name| odd.iter().map(move |value| (name, value)))
        {
            let mut arguments = required.clone();
            arguments[name] = value.clone();
            _ = call(arguments);
        }
    }
}

#[test]
fn a_misspelt_command_line_is_an_error_in_json_when_that_is_asked_for() {
    let game = Game::starter();
    for (words, named) in [
        (&["playtest", "--runz", "3", "--json"][..], "--runz"),
        (&["--json", "playtest", "--runs", "many"], "many"),
        (&["--json", "plytest"], "plytest"),
    ] {
        let ran = game.run(words);
        let said: Json = serde_json::from_str(&ran.out).unwrap();
        assert_eq!((ran.code, &said["error"]), (2, &json!("invalid_arguments")));
        assert_has(&said["message"], &[named]);
    }
    let plain = game.run(&["playtest", "--runz"]);
    assert_eq!((plain.code, plain.out.as_str()), (2, ""));
    assert_has(plain.err, &["--runs"]);
    assert_eq!(game.run(&["playtest", "--help"]).code, 0);
}
