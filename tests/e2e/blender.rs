//! The tools that run Blender.

use std::io::{BufRead, BufReader, Write};
use std::process::{Command, Stdio};
use std::time::Duration;

use serde_json::{Value as Json, json};

use crate::game::{Game, assert_has, checkout};
use crate::window::{Running, Screen};

const BALL: &str = "bpy.ops.mesh.primitive_uv_sphere_add(radius=args.get('radius', 1))";

const PAINT: &str = "
image, paint = bpy.data.images.new('albedo', 1, 1), bpy.data.materials.new('Paint')
image.pixels, paint.use_nodes = (args['red'], 0, 0, 1), True
node = paint.node_tree.nodes.new('ShaderNodeTexImage')
node.image = image
paint.node_tree.links.new(node.outputs[0], paint.node_tree.nodes['Principled BSDF'].inputs[0])
bpy.context.object.data.materials.append(paint)";

/// A project, and a folder that stands in for the user's configuration folder.
fn game_and_home() -> (Game, Game) {
    let (mut game, home) = (Game::starter(), Game::empty());
    game.set("XDG_CONFIG_HOME", home.root().display());
    (game, home)
}

fn script(source: &str) -> Json {
    json!({"script": source})
}

#[track_caller]
fn wait_until(what: &str, holds: impl Fn() -> bool) {
    let mut looks = (0..1800).inspect(|_| std::thread::sleep(Duration::from_millis(50)));
    assert!(looks.any(|_| holds()), "never: {what}");
}

#[test]
fn without_blender_the_error_says_how_to_get_it() {
    let (mut game, _home) = game_and_home();
    game.set("PLAYCREW_BLENDER", "no-such-blender");
    game.write("a.blend", "");
    let advice = ["no-such-blender", "blender.org", "PLAYCREW_BLENDER"];
    assert_has(game.refused("dcc_convert", json!({"path": "a.blend"})), &advice);
    assert_has(game.ok("call dcc_list"), &advice);
    assert_has(game.run(&["init", "new", "--from", "a.blend"]).err, &advice);
    assert_has(game.refused("dcc_session_exec", script("")), &["dcc_session_start"]);
}

#[test]
#[ignore = "needs Blender"]
fn a_blend_or_an_fbx_becomes_a_playtested_level() {
    for name in ["yard.blend", "yard.fbx"] {
        let (game, made) = (Game::empty(), Game::empty());
        let file = made.root().join(name).display().to_string();
        let mut blender = Command::new("blender");
        blender
            .args(["-b", "--factory-startup", "--python-exit-code", "1", "-P"])
            .arg(checkout("tests/blender/level.py"));
        assert!(blender.args(["--", &file, "1"]).output().unwrap().status.success());
        assert_has(game.ok(&format!("init --from {file}")), &["Lava", "Goal", "Arch"]);
        assert_eq!(game.json("game.json")["title"], "yard");
        assert_eq!(
            game.call("playtest_run", json!({"runs": 2}))["metrics"]["completion_rate"],
            1,
            "{name}"
        );
        assert_eq!(made.files().len(), 1);
    }
}

#[test]
#[ignore = "needs Blender"]
fn models_are_made_changed_and_converted() {
    let (game, _home) = game_and_home();
    let made = game.call("dcc_generate", json!({"script": BALL, "args": {"radius": 2}, "out": "props/-a $(b).glb", "create_entity": "Ball"}));
    assert_eq!((&made["size"], &made["triangles"]), (&json!([4, 4, 4]), &json!(960)));
    let before = game.files().remove("props/-a $(b).glb").unwrap();
    let edited = game.call(
        "dcc_edit_asset",
        json!({"path": "props/-a $(b).glb", "decimate": 0.5, "scale": 0.5, "origin": "bottom"}),
    );
    let figure = |it: &Json| it.as_f64().unwrap();
    assert!(
        (figure(&edited["triangles"]) - 480.0).abs() < 9.0
            && figure(&edited["bounds"]["min"][1]).abs() < 0.05,
        "{edited}"
    );
    assert!((figure(&edited["size"][1]) - 2.0).abs() < 0.05, "{edited}");
    assert!(
        std::fs::read(game.root().join(edited["replaced"][0].as_str().unwrap())).unwrap() == before
    );

    game.call("dcc_generate", json!({"script": format!("{BALL}\nbpy.ops.mesh.primitive_cube_add()"), "out": "art/pair.blend"}));
    game.write("art/pair.blend.meta", r#"{"license": "CC-BY-NC"}"#);
    for out in ["cube.obj", "cube.gltf", "cube.fbx", "cube.blend"] {
        game.call("dcc_export", json!({"path": "art/pair.blend", "objects": ["Cube"], "out": out}));
        assert_eq!(game.call("dcc_convert", json!({"path": out}))["triangles"], 12, "{out}");
    }
    assert_eq!(game.json("cube.glb.meta")["license"], "CC-BY-NC");
    game.call("asset_import", json!({"path": "cube.glb", "normalize": true}));
    assert_has(
        &game.call("dcc_edit_asset", json!({"path": "cube.glb", "scale": 3}))["warnings"],
        &["1 m long"],
    );

    let painted = |red: u8, out: &str| json!({"script": format!("{BALL}{PAINT}"), "args": {"red": red}, "out": out});
    assert_eq!(game.call("dcc_generate", painted(1, "red.gltf"))["warnings"], json!([]));
    game.write("junk.fbx", "junk");
    let before = game.files();
    let refusals = [
        ("dcc_generate", painted(0, "black.gltf"), "its own albedo.png"),
        (
            "dcc_export",
            json!({"path": "art/pair.blend", "objects": ["Cub"], "out": "a.glb"}),
            "Cube",
        ),
        ("dcc_convert", json!({"path": "junk.fbx"}), "cannot read junk.fbx"),
        ("dcc_convert", json!({"path": "cube.obj", "out": "studio/a.glb"}), "may not be written"),
        ("dcc_convert", json!({"path": "cube.obj", "out": "a.wander"}), "cannot write"),
        ("dcc_generate", json!({"script": "print('so far')\n1 / 0", "out": "a.glb"}), "line 2"),
        ("dcc_generate", json!({"script": "", "out": "a.glb"}), "nothing to save"),
    ];
    refusals
        .into_iter()
        .for_each(|(tool, arguments, why)| assert_has(game.refused(tool, arguments), &[why]));
    assert!(game.files() == before);
}

#[test]
#[ignore = "needs Blender, and Landlock"]
#[cfg(target_os = "linux")]
fn a_script_reaches_only_the_games_own_files() {
    let (mut game, elsewhere) = game_and_home();
    game.call("studio_team_template", json!({"template": "starter_crew"}));
    [(&elsewhere, "theirs.txt"), (&game, "kit/.git/config"), (&game, "kit/art/old.txt")]
        .into_iter()
        .for_each(|(it, path)| it.write(path, "kept"));
    game.set("ANTHROPIC_API_KEY", "a-secret");
    let outside = elsewhere.root().display().to_string();
    let tries = r#"
import os, socket, subprocess
def works(action):
    try:
        eval(action, {**globals(), **args})
        return True
    except Exception:
        return False
result = [it for it in args["actions"] if works(it)]
"#;
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let _local = std::os::unix::net::UnixListener::bind(elsewhere.root().join("service")).unwrap();
    let allowed = [
        "open('scenes/main.sky.json').read()",
        "open('models/a.txt', 'w').write('a')",
        "open('notes.txt', 'w').write('a')",
        "open('new/b.txt', 'w').write('a')",
        "os.remove('kit/art/old.txt')",
    ];
    let denied = [
        "open(out + '/theirs.txt').read()",
        "os.listdir(out)",
        "open('kit/.git/config').read()",
        "open('.playcrew/.gitignore').read()",
        "socket.create_connection(('127.0.0.1', port))",
        "socket.socket(type=socket.SOCK_DGRAM).sendto(b'a', ('127.0.0.1', port))",
        "socket.socket(socket.AF_UNIX).connect(out + '/service')",
        "open(out + '/new.txt', 'w')",
        "os.truncate(out + '/theirs.txt', 0)",
        "os.remove(out + '/theirs.txt')",
        "subprocess.check_call(['touch', out + '/new.txt'])",
        "bpy.ops.wm.save_as_mainfile(filepath=out + '/new.blend')",
        "open('agents/nimbus.agent.json', 'w')",
        "os.rename('agents', 'models/agents')",
        "os.link('agents/nimbus.agent.json', 'models/nimbus')",
        "os.symlink('../agents', 'models/agents')",
        "os.mkdir('policies')",
        "open('.playcrew/lock', 'w')",
        "open('kit/.git/config', 'w')",
        "os.environ['ANTHROPIC_API_KEY']",
    ];
    let args = json!({"out": outside, "port": listener.local_addr().unwrap().port(), "actions": ([&allowed[..], &denied].concat())});
    let ran = game.call("dcc_run_script", json!({"script": tries, "args": args, "outputs": ["notes.txt", "new/b.txt", "unused/c.txt"]}));
    assert_eq!((&ran["result"], &ran["confined"]), (&json!(allowed), &json!(true)));
    assert_eq!(
        (&ran["files"], &ran["deleted"]),
        (&json!(["models/a.txt", "new/b.txt", "notes.txt"]), &json!(["kit/art/old.txt"]))
    );
    assert_eq!((elsewhere.files().len(), elsewhere.read("theirs.txt")), (1, "kept".into()));
    assert!(!game.root().join("unused").exists());

    let args = json!({"out": outside, "port": args["port"], "actions": ([&allowed[..1], &denied].concat())});
    let made = game.call(
        "dcc_generate",
        json!({"script": format!("{BALL}{tries}"), "args": args, "out": "a.glb"}),
    );
    game.call("dcc_session_start", json!({}));
    let in_session = game.call("dcc_session_exec", json!({"script": tries, "args": args}));
    game.call("dcc_session_stop", json!({}));
    assert_eq!([&made["result"], &in_session["result"]], [&json!(allowed[..1]); 2]);

    let escape = script(&format!("open('{outside}/new.txt', 'w')"));
    assert_has(
        game.refused("dcc_run_script", escape.clone()),
        &["dcc_failed", "PermissionError", "`outputs`"],
    );
    assert_has(
        game.refused("dcc_run_script", script("import os; os.mkdir('models/.git')")),
        &["refused", "models/.git"],
    );
    assert!(!game.root().join("models/.git").exists());
    let hidden = game.run(&[
        "call",
        "--json",
        "dcc_run_script",
        &script("open('models/.a', 'w').write('kept')").to_string(),
    ]);
    assert_eq!(
        game.read(
            serde_json::from_str::<Json>(&hidden.out).unwrap()["refused"][0].as_str().unwrap()
        ),
        "kept"
    );
    game.write("models/old/.gitattributes", "kept");
    game.call("dcc_run_script", script("import os; os.rename('models/old', 'models/new')"));
    assert_eq!(game.read("models/new/.gitattributes"), "kept");
    game.set("PLAYCREW_CONFINE", "off");
    assert_has(game.call("dcc_run_script", escape), &[r#""confined":false"#, "did not confine"]);
}

#[test]
#[ignore = "needs Blender"]
#[cfg(target_os = "linux")]
fn an_endless_script_is_stopped_with_all_that_it_started() {
    let (game, _home) = game_and_home();
    // The sleeper is an orphan, in a session of its own.
    let endless = r#"
import os, subprocess
sleeper = subprocess.check_output("sleep 600 >&- 2>&- & echo $!", shell=True, start_new_session=True)
open("models/next", "w").write(f"{os.getpid()} {int(sleeper)}")
os.rename("models/next", "models/pids")
while True: print("still here")
"#;
    let pids = game.root().join("models/pids");
    let living = || {
        game.read("models/pids")
            .split(' ')
            .filter(|it| std::fs::exists(format!("/proc/{it}")).unwrap())
            .count()
    };
    for way in ["cancel", "kill"] {
        let mut command = game.command(&["call", "dcc_run_script", &script(endless).to_string()]);
        let mut caller =
            Running(command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap());
        wait_until("the script begins", || pids.exists());
        assert_eq!(living(), 2);
        if way == "cancel" {
            let job = &game.call("dcc_list", json!({}))["jobs"][0]["job"];
            assert_eq!(game.call("dcc_cancel", json!({"job": job}))["cancelled"], json!([job]));
            assert_eq!((living(), caller.0.wait().unwrap().code()), (0, Some(1)));
        }
        drop(caller);
        wait_until("its processes end", || living() == 0);
        std::fs::remove_file(&pids).unwrap();
    }
    assert_has(
        game.refused("dcc_run_script", json!({"script": "while True: pass", "timeout": 2})),
        &["timeout", "after 2 s"],
    );
    assert_eq!(game.call("dcc_list", json!({}))["jobs"], json!([]));
}

#[test]
#[ignore = "needs Blender"]
fn a_blends_own_script_does_not_run() {
    let (game, _home) = game_and_home();
    let mark = game.root().join("models/ran.txt");
    let planted = format!(
        "{BALL}\ntext = bpy.data.texts.new('auto.py')\ntext.write(args['code'])\ntext.use_module = True"
    );
    let code = format!("open({mark:?}, 'w').write('ran')");
    game.call(
        "dcc_generate",
        json!({"script": planted, "args": {"code": code}, "out": "models/trap.blend"}),
    );
    let opened = game.call(
        "dcc_run_script",
        json!({"path": "models/trap.blend", "script": "result = bpy.data.texts"}),
    );
    assert_eq!(opened["result"], json!(["auto.py"]));
    game.call("dcc_run_script", script("bpy.ops.wm.open_mainfile(filepath='models/trap.blend')"));
    assert!(!mark.exists());
    // Check that the planted script does run when Blender allows it.
    Command::new("blender")
        .args(["-b", "--factory-startup", "-y"])
        .arg(game.root().join("models/trap.blend"))
        .output()
        .unwrap();
    assert!(mark.exists());
}

#[test]
#[ignore = "needs Blender"]
fn a_session_keeps_its_scene_and_refuses_a_wrong_token() {
    let (game, _home) = game_and_home();
    let session = game.call("dcc_session_start", json!({}));
    assert_has(game.refused("dcc_session_start", json!({})), &["open already"]);
    #[cfg(unix)]
    {
        let about = std::fs::metadata(session["token_file"].as_str().unwrap()).unwrap();
        assert_eq!(std::os::unix::fs::PermissionsExt::mode(&about.permissions()) & 0o777, 0o600);
    }
    for token in [json!("wrong"), json!(""), Json::Null] {
        let mut stream =
            std::net::TcpStream::connect(format!("127.0.0.1:{}", session["port"])).unwrap();
        writeln!(stream, "{}", json!({"token": token, "stop": true})).unwrap();
        assert_has(
            BufReader::new(stream).lines().nth(1).unwrap().unwrap(),
            &["the token is wrong"],
        );
    }
    game.write("added/wedge.obj", "o Wedge\nv 0 0 0\nv 4 0 0\nv 0 2 0\nf 1 2 3\n");
    game.call("dcc_session_send", json!({"path": "added/wedge.obj"}));
    let ran = game.call(
        "dcc_session_exec",
        script(&format!("{BALL}\nprint('made')\nresult = bpy.context.object.dimensions.z")),
    );
    assert_eq!((&ran["output"], ran["result"].as_f64()), (&json!("made"), Some(2.0)));
    assert_has(
        game.refused("dcc_session_exec", json!({"script": "while True: pass", "timeout": 1})),
        &["timeout", "session goes on"],
    );
    assert_eq!(
        game.call("dcc_session_status", json!({}))["scene"]["objects"],
        json!(["Wedge", "Sphere"])
    );
    assert_eq!(
        game.call(
            "dcc_session_pull_selection",
            json!({"out": "models/ball.glb", "create_entity": "Ball"})
        )["triangles"],
        960
    );
    let saved = game.call("dcc_session_stop", json!({}))["saved"].take();
    assert_eq!(game.call("dcc_session_status", json!({}))["running"], false);

    let objects = |path: &str| {
        game.call("dcc_session_start", json!({"path": path}))["scene"]["object_count"].take()
    };
    assert_eq!(objects(saved.as_str().expect("the scene is saved")), 2);
    game.call("dcc_session_exec", script(BALL));
    let crash = game.refused("dcc_session_exec", script("import os; os._exit(1)"));
    assert_eq!(
        objects(&crash[crash.rfind(".playcrew/").unwrap()..crash.rfind(".blend").unwrap() + 6]),
        3
    );
    game.call("dcc_session_stop", json!({}));
}

#[test]
#[ignore = "needs Blender and Xvfb"]
#[cfg(target_os = "linux")]
fn a_session_with_a_window_works_and_is_not_called_confined() {
    let ((mut game, _home), screen) = (game_and_home(), Screen::new());
    game.set("DISPLAY", &screen.display);
    let add_a_ball = || {
        assert_eq!(game.call("dcc_session_start", json!({"window": true}))["confined"], false);
        game.run(&["call", "--json", "dcc_session_exec", &script(BALL).to_string()]).out
    };
    let mut reply = add_a_ball();
    // With software OpenGL, Blender itself dies once in a great many starts.
    if reply.contains("the session was ended") {
        eprintln!("{reply}");
        reply = add_a_ball();
    }
    assert_eq!(reply.parse::<Json>().unwrap()["scene"]["object_count"], 1, "{reply}");
    assert!(game.call("dcc_session_stop", json!({}))["saved"].is_string());
}

#[test]
#[ignore = "needs Blender and Xvfb"]
#[cfg(target_os = "linux")]
fn the_addon_opens_the_users_own_blender() {
    let ((game, home), screen) = (game_and_home(), Screen::new());
    assert_has(
        &game.call("dcc_install_addon", json!({}))["addon"],
        &[home.root().to_str().unwrap()],
    );
    let mut blender = Command::new("blender");
    blender
        .args(["--python-expr", "import bpy; bpy.ops.playcrew.bridge()"])
        .stdout(Stdio::null())
        .stderr(Stdio::null());
    let mut blender = Running(
        blender
            .env("DISPLAY", &screen.display)
            .env("XDG_CONFIG_HOME", home.root())
            .env("TMPDIR", home.root())
            .spawn()
            .unwrap(),
    );
    wait_until("the bridge opens", || game.call("dcc_session_status", json!({}))["busy"] == false);
    assert_eq!(game.call("dcc_session_exec", script(BALL))["confined"], false);
    assert_eq!(
        game.call("dcc_session_pull_selection", json!({"out": "ball.glb"}))["triangles"],
        960
    );
    game.call("dcc_session_stop", json!({}));
    assert_eq!(game.call("dcc_session_status", json!({}))["running"], false);
    assert!(blender.0.try_wait().unwrap().is_none());
}
