//! The language, through its conformance cases, its guide, its commands and its tools.

mod diagnostics;
mod generator;
mod limits;
mod properties;
mod runaways;
mod ticks;

use playcrew_project::{Project, TextFile};
use playcrew_scene::Inputs;
use playcrew_sim::{Testbed, World};
use playcrew_studio::Actor;
use playcrew_tools::{Unattended, WANDER_REFERENCE, Workbench};
use serde_json::{Value as Json, json};

use crate::game::{Game, assert_has};

fn with_script<R>(text: &str, work: impl FnOnce(&TextFile, &mut Inputs) -> R) -> R {
    let game = Game::empty();
    work(
        &TextFile { name: "script".into(), text: text.into() },
        &mut Inputs::new(&Project::open(game.root()).unwrap()),
    )
}

/// The script is on entity 1.
fn world_of(source: &str) -> World {
    World::new(
        &with_script(source, |file, inputs| Testbed::default().level(file, inputs)).unwrap(),
        1,
    )
}

/// The failures of each of the script's tests.
fn failures(source: &str) -> Vec<Vec<String>> {
    let outcomes =
        with_script(source, |file, inputs| Testbed::default().run(file, inputs)).unwrap();
    outcomes.iter().map(|it| it.failures.iter().map(ToString::to_string).collect()).collect()
}

fn assert_all_pass(game: &Game) {
    let sources = game.files().into_values().map(|bytes| String::from_utf8(bytes).unwrap());
    let tests: usize = sources
        .map(|it| it.lines().filter(|line| line.trim_start().starts_with("test \"")).count())
        .sum();
    assert!(tests >= 5);
    assert_has(game.ok("test ."), &[&format!("\n{tests} passed, 0 failed")]);
}

#[test]
fn the_conformance_cases_pass() {
    assert_all_pass(&Game::copy_of("tests/wander-cases"));
}

#[test]
fn the_guide_passes_its_tests_and_names_every_builtin() {
    let game = Game::empty();
    for (number, block) in WANDER_REFERENCE.split("```wander\n").skip(1).enumerate() {
        let source = block.split("```").next().unwrap();
        let named = source
            .lines()
            .next()
            .and_then(|line| line.strip_prefix("-- "))
            .filter(|it| it.ends_with(".wander"));
        let path = named.map_or(format!("{number}.wander"), String::from);
        game.write(&path, source);
        assert_has(game.ok(&format!("check {path}")), &["0 errors, 0 warnings"]);
        assert_eq!(game.ok(&format!("check --format {path}")), source);
    }
    assert_all_pass(&game);
    let words: Vec<_> =
        WANDER_REFERENCE.split(|it: char| !it.is_alphanumeric() && it != '_').collect();
    let missing =
        playcrew_sim::signatures().filter(|it| !words.contains(&it.split('(').next().unwrap()));
    assert_eq!(Vec::from_iter(missing), [""; 0]);
    assert_eq!(game.ok("call wander_reference").trim_end(), WANDER_REFERENCE.trim_end());
    assert_has(
        game.call("wander_reference", json!({"topic": "raycast"})),
        &["raycast(from: point"],
    );
}

#[test]
fn the_runtime_has_every_builtin_that_the_compiler_knows() {
    let call = |signature: &str| {
        let (name, rest) = signature.split_once('(').unwrap();
        let arguments = vec!["x"; rest.matches(": ").count()];
        if rest.starts_with("self:") {
            format!("x.{name}({})\n", arguments[1..].join(", "))
        } else {
            format!("{name}({})\n", arguments.join(", "))
        }
    };
    let mut world = world_of(&format!(
        "fn all(x) {} end",
        playcrew_sim::signatures().map(call).collect::<String>()
    ));
    world.step();
    assert_eq!(world.state.messages, []);
}

#[test]
fn a_failing_test_says_where() {
    let (game, source) = (
        Game::empty(),
        "var n = 1\ntest \"wrong\"\n expect n == 2\n expect n != 1, \"again\"\nend\ntest \"right\" expect n == 1 end",
    );
    game.write("a.wander", source);
    let ran = game.run(&["test", "a.wander"]);
    assert_eq!(ran.code, 1);
    assert_has(
        ran.out,
        &[
            "a.wander, line 3: expected n == 2; the sides are 1 and 2",
            "line 4: again",
            "1 passed, 1 failed",
        ],
    );
    let test = game.call("wander_test", json!({"source": source}))["tests"][0].take();
    assert_eq!([&test["failures"][0]["line"], &test["expectations"]], [3, 2]);
    assert_has(
        game.call(
            "wander_test",
            json!({"source": "test 'a' wait until false end", "max_seconds": 1}),
        ),
        &["still waiting after 60 ticks"],
    );
}

#[test]
fn check_formats_and_disassembles() {
    let game = Game::empty();
    let untidy = "\u{feff}-- top\r\n\r\n\r\nvar m={a:1,\r\nb:[1,\r\n- -2]}   # why\r\non tick let x=m . a;if x>1 then log(x) end\r\n\t\t// last\r\n\r\nend";
    game.write("a.wander", untidy);
    let tidy = "-- top\n\nvar m = {a: 1,\n  b: [1,\n    - -2]} # why\non tick\n  let x = m.a\n  if x > 1 then log (x) end\n  // last\nend\n";
    assert_eq!(game.ok("check --format a.wander"), tidy);
    assert_has(game.ok("check --disassemble a.wander"), &["(module", "on tick", "rt_do_log"]);
    let checked =
        game.call("wander_check", json!({"source": untidy, "format": true, "disassemble": true}));
    assert!(
        checked["formatted"] == tidy
            && checked["bytecode"].is_string()
            && checked["behaviors"][0]["vars"] == json!(["m"])
    );
    game.write("a.wander", "on tick\n  log tme\nend");
    let ran = game.run(&["check", "a.wander"]);
    assert_eq!(ran.code, 1);
    assert_has(
        ran.out,
        &[
            "a.wander:2:7: error: there is no name `tme` [unknown_name]",
            "^^^",
            "did you mean `time`?",
        ],
    );
    assert_eq!(game.run(&["compile", "a.wander", "-o", "a.wasm"]).code, 1);
    assert!(!game.files().contains_key("a.wasm"));
}

#[test]
fn run_prints_messages_that_name_entity_script_and_line() {
    let game = Game::starter();
    game.write("lib/risky.wander", "fn half(x)\n  return x / 2\nend");
    game.call("behavior_set", json!({"entity": "Goal", "name": "Talk", "source": "use 'lib/risky'\non start log 'hi' risky.half(none) end"}));
    let out = game.ok("run scenes/main.sky.json --ticks 3");
    let lines: Vec<_> = out.lines().collect();
    let [said, error] = [0, 1].map(|index| lines[index].parse::<Json>().unwrap());
    assert_eq!(
        said,
        json!({"kind": "log", "entity": 3, "script": "scenes/main.sky.json: script Talk of Goal", "line": 2, "text": "hi"})
    );
    assert_eq!(
        [&error["kind"], &error["script"], &error["line"]],
        [&json!("runtime_error"), &json!("lib/risky.wander: script Talk of Goal"), &json!(2)]
    );
    assert_has(lines[2], &["3 ticks", "Script errors: 1"]);
}

#[test]
fn a_test_in_the_scene_has_physics_and_the_other_scripts() {
    let game = Game::starter();
    game.call("behavior_set", json!({"entity": "Goal", "name": "Answer", "source": "on event 'ask' emit 'answer' to other end"}));
    let source = "var heard = false on event 'answer' heard = true end
        test 'it' self.position.y = 3 emit 'ask' wait 1 expect grounded(self) expect heard end";
    let failures = |mode| {
        game.call("wander_test", json!({"entity": "Player", "source": source, "mode": mode}))["tests"][0]["failures"].as_array().unwrap().len()
    };
    assert_eq!([failures("scene"), failures("entity")], [0, 2]);
}

#[test]
fn in_play_a_script_is_inspected_replaced_and_paused() {
    let game = Game::starter();
    let bench = Workbench::open(game.root(), None).unwrap();
    let call = |tool, arguments| {
        bench
            .call(&Actor::human("user"), tool, arguments, &Unattended)
            .unwrap()
            .data
            .unwrap_or_default()
    };
    let set = |step| {
        call(
            "behavior_set",
            json!({"entity": "Goal", "name": "Count", "source": format!("var n = 0 var starts = 0 on start starts += 1\nwait 9 end state Up on tick n += {step} end end")}),
        )
    };
    let step = || call("sim_control", json!({"action": "step", "ticks": 10}));
    set(1);
    step();
    let live = call("wander_inspect", json!({"entity": "Goal"}))["scripts"][0]["live"].take();
    assert_eq!(
        [&live["behaviors"][0]["state"], &live["waiting_at_lines"]],
        [&json!("Up"), &json!([2])]
    );
    set(100);
    step();
    call("sim_control", json!({"action": "pause_game"}));
    let status = step();
    assert_eq!([&status["time"], &status["unscaledTime"]], [0.3333, 0.5]);
    assert_eq!(
        call("wander_inspect", json!({"entity": "Goal"}))["vars"],
        json!({"n": 1010, "starts": 2})
    );
}

#[test]
fn a_compiled_script_shares_vars_and_events_with_sources() {
    let game = Game::starter();
    let source = "var bag = {coins: []} on event 'coin' bag.coins.push(data) emit 'counted' end";
    assert_eq!(
        game.call("wander_compile_native", json!({"source": source, "name": "Bag"}))["path"],
        "behaviors/Bag.wasm"
    );
    game.call(
        "behavior_set",
        json!({"entity": "Goal", "name": "Bag", "file": "behaviors/Bag.wasm"}),
    );
    game.call("behavior_set", json!({"entity": "Goal", "name": "Give", "source": "on start emit 'coin' with 5 end on event 'counted' log self.bag end"}));
    assert_has(game.ok("run --ticks 3"), &["{coins: [5]}", "Script errors: 0"]);
    assert_has(
        game.refused("wander_compile_native", json!({"source": "", "out": "policies/random.wasm"})),
        &["permission_denied"],
    );
}

#[test]
#[ignore = "needs the WebAssembly target"]
fn a_rust_behavior_shares_vars_and_events_with_wander() {
    let game = Game::starter();
    game.ok("component new behavior flock");
    game.write("components/flock/src/lib.rs", "fn broken( {");
    assert_has(game.refused("native_build", json!({})), &["unclosed delimiter"]);
    game.write(
        "components/flock/src/lib.rs",
        std::fs::read(crate::game::checkout("behaviors/flock/src/lib.rs")).unwrap(),
    );
    assert_eq!(game.call("native_build", json!({}))["installed"], json!(["behaviors/flock.wasm"]));
    for (name, x) in [("A", 0), ("B", 2)] {
        game.call("entity_create", json!({"name": name, "tags": ["bird"], "position": [x, 5, 0]}));
        game.call(
            "behavior_set",
            json!({"entity": name, "name": "Fly", "file": "behaviors/flock.wasm"}),
        );
    }
    let source = "var speed = 0 var answers = [] on event 'scattered' answers.push(data) end
        test 'it' expect self.neighbors == 1 emit 'scatter' with (1, 5, 0) wait frames 2
        expect answers.length == 2 and answers[0].x < -0.9 expect self.position == (0, 5, 0) end";
    let tested =
        game.call("wander_test", json!({"entity": "A", "source": source, "mode": "scene"}));
    assert!(tested["passed"] == 1, "{tested}");
}

#[test]
fn adding_to_ones_own_position_is_reading_it_and_then_writing_it() {
    let source = r#"
var way = (1, 0, 2)
fn leap()
  self.position = (50, 50, 50)
  return (1, 1, 1)
end
test "a plain sum"
  self.position += way * 2
  self.scale += (-way.x, 1, 0) / 2
  self.rotation = self.position + (0, 1, 0)
  expect self.position == (2, 0, 4) and self.scale == (0.5, 1.5, 1) and self.rotation == (2, 1, 4)
end
test "one that moves it meanwhile"
  self.position += leap()
  expect self.position == (1, 1, 1)
end
test "one that is no vector"
  let wrong = {"it": 3}
  self.position += wrong.it
end"#;
    let failures = failures(source);
    assert_eq!(failures[..2], [[""; 0]; 2]);
    assert_has(&failures[2][0], &["`+` does not work on vector and number"]);
}
