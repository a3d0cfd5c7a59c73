//! Godot games, played in Godot. `PLAYCREW_GODOT` names it, as `tests/run` does.

use serde_json::{Value as Json, json};

use crate::game::{Game, assert_has};
use crate::window::Screen;

const EXAMPLE: &str = "examples/godot_game";

/// A game's folder, and a project about it whose user has a home of their own.
struct Qa {
    game: Game,
    project: Game,
    home: Game,
}

impl Qa {
    fn of(game: &str) -> Self {
        let (mut project, home) = (Game::empty(), Game::empty());
        project.set("XDG_CONFIG_HOME", home.root().display());
        Self { game: Game::copy_of(game), project, home }
    }

    fn replace(&self, file: &str, old: &str, new: &str) {
        let text = self.game.read(file);
        assert!(text.contains(old), "{old}");
        self.game.write(file, text.replace(old, new));
    }

    fn init_line(&self, flags: &str) -> String {
        format!("init --json --godot {} {flags}", self.game.root().display()).trim().into()
    }

    fn init(&self, flags: &str) -> Json {
        serde_json::from_str(&self.project.ok(&self.init_line(flags))).unwrap()
    }

    /// The output of a command that exits 1.
    #[track_caller]
    fn fails(&self, line: &str) -> String {
        let ran = self.project.run(&Vec::from_iter(line.split(' ')));
        assert_eq!(ran.code, 1, "{}{}", ran.out, ran.err);
        ran.out + &ran.err
    }

    fn play(&self, arguments: Json) -> Json {
        self.project.call("playtest_run", arguments)
    }

    /// Holds a key from the start of a run.
    fn hold(&self, key: &str, seconds: f32) -> Json {
        let script = json!([{"t": 0, "hold": [key]}]);
        self.play(json!({"policy": "scripted", "script": script, "seconds": seconds}))
    }

    /// Whether any process has this game's copy open.
    #[cfg(target_os = "linux")]
    fn is_running(&self) -> bool {
        let name = playcrew_project::content_hash(
            self.game.root().canonicalize().unwrap().as_os_str().as_encoded_bytes(),
        );
        let lines = std::fs::read_dir("/proc").unwrap().flatten();
        let mut lines = lines.filter_map(|it| std::fs::read(it.path().join("cmdline")).ok());
        lines.any(|it| String::from_utf8_lossy(&it).contains(&name[..16]))
    }
}

impl Drop for Qa {
    fn drop(&mut self) {
        #[cfg(target_os = "linux")]
        assert!(std::thread::panicking() || !self.is_running(), "Godot was left running");
    }
}

#[test]
#[ignore = "needs Godot 4"]
fn a_game_is_learned_and_played_and_none_of_its_files_changes() {
    let qa = Qa::of(EXAMPLE);
    let (before, found) = (qa.game.files(), qa.init(""));
    let settings = &found["settings"];
    assert_eq!(
        [&settings["goal"], &settings["hazards"], &settings["pickups"], &found["unused_inputs"]],
        [&json!("./Flag"), &json!(["res://lava.gd"]), &json!(["res://coin.gd"]), &json!(["leave"])]
    );
    let played = qa.play(json!({"runs": 4}));
    assert_eq!(played["metrics"]["completion_rate"], 1);
    assert_eq!((&played["warnings"], &played["findings"]), (&json!([]), &json!([])));
    let replayed = qa.project.call("playtest_replay", json!({"playtest": "P-1", "run": 3}));
    assert_eq!(replayed["matches"], true);

    // Each fall into the lava loads the level again.
    let fallen = qa.hold("d", 4.0);
    assert_eq!(fallen["death_causes"], json!({"Lava/Lake": 3}), "{fallen}");
    assert_eq!(qa.game.files(), before);
}

#[test]
#[ignore = "needs Godot 4"]
fn a_coin_with_a_wide_area_round_it_is_one_pickup_and_the_mouse_turns_the_camera() {
    let qa = Qa::of(EXAMPLE);
    let magnet = "func _ready() -> void:
\tvar wide := CollisionShape3D.new()
\twide.shape = SphereShape3D.new()
\twide.shape.radius = 5.0
\tadd_child(Area3D.new())
\tget_child(-1).add_child(wide)
";
    qa.replace("coin.gd", "func _ready() -> void:\n", magnet);
    let look = "func _input(event: InputEvent) -> void:
\tif event is InputEventMouseMotion:
\t\t_pivot.rotate_y(event.relative.x * PI / 200.0)
func _physics";
    qa.replace("player.gd", "func _physics", look);
    qa.init("--goal pickups");
    let metrics = &qa.play(json!({"runs": 1, "persona": "speedrunner"}))["metrics"];
    assert_eq!([&metrics["goals_total"], &metrics["completion_rate"]], [3, 1]);

    let script = json!([{"t": 0, "mouse": {"dx": -100}}, {"t": 0.1, "hold": ["w"]}]);
    let turned = qa.play(json!({"policy": "scripted", "script": script, "seconds": 0.5}));
    let end = &turned["runs"][0]["end_position"];
    assert!(end[0].as_f64() > Some(1.5), "{end}");
}

#[test]
#[ignore = "needs Godot 4"]
fn a_tank_behind_a_menu_finds_its_way_through_shapes_made_at_run_time() {
    let qa = Qa::of("tests/godot/tank");
    assert_has(qa.fails(&qa.init_line("")), &["no_player", "menu"]);
    let found = qa.init("--menu ui_accept --goal group:exits");
    assert_eq!((&found["scene"], &found["physics_rate"]), (&json!("res://maze.tscn"), &json!(30)));
    assert_eq!(qa.play(json!({"runs": 2}))["metrics"]["completion_rate"], 1);
    assert_eq!(qa.hold("k", 2.5)["death_causes"], json!({"fall": 1}));
}

#[test]
#[ignore = "needs Godot 4"]
fn a_rigid_body_dies_by_a_signal_and_finishes_by_one() {
    let qa = Qa::of("tests/godot/ball");
    assert_has(qa.fails(&qa.init_line("--goal signal:clear")), &["cleared"]);
    assert_has(qa.fails(&qa.init_line("--goal Rung")), &["Ring"]);
    qa.init("--goal Ring");
    assert_eq!(qa.play(json!({"runs": 2}))["metrics"]["completion_rate"], 1);
    assert_eq!(qa.hold("up", 3.5)["death_causes"], json!({"Burner": 1}));

    let settings = qa.project.read("game.json").replace("\"Ring\"", "\"signal:cleared\"");
    qa.project.write("game.json", settings);
    qa.replace("course.tscn", "-1.5, 0.5, -7", "-1.5, 9, -7");
    assert_eq!(qa.hold("up", 8.0)["metrics"]["completion_rate"], 1);
}

#[test]
#[ignore = "needs Godot 4"]
fn a_game_runs_only_with_this_users_consent() {
    let qa = Qa::of("tests/godot/ball");
    qa.init("--goal 0,0.5,-3");
    let allow = format!("allow {}", qa.game.root().display());
    qa.project.ok(&format!("{allow} --revoke"));
    assert!(qa.home.files().is_empty());
    assert_has(
        qa.project.refused("playtest_run", json!({})),
        &["permission_denied", "playcrew allow"],
    );
    assert_has(qa.fails("review"), &["permission_denied"]);
    qa.project.ok(&allow);
    assert_eq!(qa.play(json!({}))["metrics"]["completion_rate"], 1);
}

#[test]
#[ignore = "needs Godot 4"]
fn what_cannot_be_played_is_refused_with_the_reason() {
    let refusal = |change: &dyn Fn(&mut Qa)| {
        let mut qa = Qa::of("tests/godot/ball");
        change(&mut qa);
        let said = qa.fails(&qa.init_line(""));
        assert!(qa.project.files().is_empty());
        said
    };
    let flat = "[gd_scene format=3]\n[node name=\"Hero\" type=\"Node2D\"]\n[node name=\"Body\" type=\"CharacterBody2D\" parent=\".\"]\n";
    assert_has(
        refusal(&|it| it.project.set("PLAYCREW_GODOT", "/no/godot")),
        &["/no/godot", "install Godot"],
    );
    assert_has(
        refusal(&|it| it.replace("project.godot", "version=5", "version=4")),
        &["Godot 3 project"],
    );
    assert_has(refusal(&|it| it.game.write("Ball.csproj", "")), &["C#", ".NET build"]);
    assert_has(refusal(&|it| it.game.write("course.tscn", flat)), &["is 2D"]);
    assert_has(
        refusal(&|it| it.replace("project.godot", "course", "gone")),
        &["cannot load the main scene"],
    );
}

#[test]
#[ignore = "needs Godot 4"]
fn errors_crashes_hangs_and_floods_are_findings_with_godots_words() {
    let mut qa = Qa::of("tests/godot/ball");
    qa.project.set("PLAYCREW_GODOT_TIMEOUT", 8);
    qa.init("--goal Ring");
    let script = qa.game.read("ball.gd");
    let cases = [
        ("var none: Node = null\n\t\tnone.free()", "res://ball.gd, line 14"),
        (
            "print(\"x\".repeat(1 << 20))\n\t\tprint(\"bye\")\n\t\tget_tree().quit()",
            "the game quit",
        ),
        ("print(\"bye\")\n\t\tOS.kill(OS.get_process_id())", "the game crashed"),
        ("print(\"bye\")\n\t\twhile true:\n\t\t\tOS.delay_msec(50)", "the game hung for 8 s"),
    ];
    for (code, said) in cases {
        let broken = format!("\t_ticks += 1\n\tif position.z < -4.0:\n\t\t{code}\n\tvar stick");
        qa.game.write("ball.gd", script.replace("\tvar stick", &broken) + "\nvar _ticks := 0\n");
        let played = qa.hold("up", 2.5);
        assert_has(&played["findings"], &["script_errors", said]);
        assert!(!code.contains("bye") || played["runs"].to_string().contains("bye"), "{played}");
    }
}

#[test]
#[ignore = "needs Godot 4"]
fn a_game_that_does_not_repeat_is_said_to_be_so() {
    let qa = Qa::of("tests/godot/ball");
    qa.replace(
        "ball.gd",
        "\tvar stick",
        "\tposition.x += Time.get_ticks_usec() % 97 * 1e-5\n\tvar stick",
    );
    assert_has(&qa.init("--goal 0,0.5,-3")["warnings"], &["does not repeat itself"]);
    (0..2).for_each(|_| _ = qa.play(json!({"runs": 1, "seconds": 1})));
    let compared = qa.project.call("playtest_compare", json!({"before": "P-1", "after": "P-2"}));
    assert_has(&compared["unchecked"], &["the runs are unpaired"]);
}

#[test]
#[ignore = "needs Godot 4"]
fn shards_merge_and_an_earlier_version_is_a_baseline() {
    let qa = Qa::of(EXAMPLE);
    qa.init("");
    qa.project.ok("playtest --runs 2 --seconds 8 --shard 1/2");
    qa.project.ok("playtest --runs 2 --seconds 8 --shard 2/2");
    assert_has(qa.project.ok("merge P-1 P-2"), &["P-3", "2 of 2 runs completed"]);
    qa.replace("player.gd", "speed := 5.0", "speed := 4.4");
    let said = qa.fails("playtest --runs 2 --seconds 8 --baseline P-3");
    assert_has(said, &["regressed (time_to_goal ", " paired runs"]);
}

#[test]
#[ignore = "needs Godot 4, and takes a while"]
fn a_gap_and_a_hole_are_found_and_the_diff_mends_them() {
    let qa = Qa::of(EXAMPLE);
    qa.replace(
        "level.tscn",
        "0, -0.5, 0)\nuse_collision = true\nsize = Vector3(6, 1, 6)",
        "0, -0.5, 2)\nuse_collision = true\nsize = Vector3(6, 1, 3)",
    );
    let hole = "[node name=\"Hole\" type=\"CSGBox3D\" parent=\"Yard\"]\nposition = Vector3(-2.8, 0, -2)\noperation = 2\nsize = Vector3(2, 6, 2)\n";
    qa.game.write("level.tscn", format!("{}\n{hole}", qa.game.read("level.tscn")));
    qa.init("");
    let fixed = qa.project.call("level_fix", json!({"apply": true}));
    let mends = fixed["mends"].as_array().unwrap().iter();
    let mends = Vec::from_iter(mends.map(|it| json!([it["fingerprint"], it["mended"]])));
    assert_eq!(
        mends,
        [json!(["unreachable:Shore,Stone", true]), json!(["leak:-1,-6", true])],
        "{fixed}"
    );
    assert_has(&fixed["diff"], &["+++ b/level.tscn", "+transform = ", "+use_collision = true"]);
    assert_has(qa.game.read("level.tscn"), &["[node name=\"Cover_"]);
    assert_eq!(qa.play(json!({"runs": 2}))["metrics"]["completion_rate"], 1);
}

#[test]
#[ignore = "needs Godot 4, Xvfb and a graphics driver"]
fn a_replay_is_watched_in_godots_own_window() {
    let (mut qa, screen) = (Qa::of("tests/godot/ball"), Screen::new());
    qa.replace(
        "project.godot",
        "[physics]",
        "[display]\nwindow/size/viewport_width=160\nwindow/size/viewport_height=90\n[physics]",
    );
    qa.init("--goal 0,0.5,-3");
    let played = qa.play(json!({}));
    qa.project.set("DISPLAY", &screen.display);
    let watched: Json = serde_json::from_str(&qa.project.ok("play --json --replay P-1")).unwrap();
    assert_eq!(watched["end_position"], played["runs"][0]["end_position"]);
    assert_eq!(watched["completed"], true);
}
