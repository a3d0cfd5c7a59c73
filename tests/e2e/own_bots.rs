//! The starter in each language and the manual's bots, built and played as a user would.

use std::sync::OnceLock;

use serde_json::{Value as Json, json};

use crate::external_levels;
use crate::game::{Game, assert_has, block, checkout, scripted, trigger, with};
use crate::links::{BLINK, chasm};

const LANGUAGES: [&str; 3] = ["rust", "python", "js"];
const RUNS: u64 = 3;

/// Builds the starter, or this source in its place.
fn build(language: &str, source: Option<&str>) -> Vec<u8> {
    let game = Game::starter();
    // Crates of one name would share a file in the target folder.
    let name = format!("bot_{}", &playcrew_project::content_hash(source.unwrap_or_default())[..8]);
    game.call("component_new", json!({"name": name, "lang": language}));
    game.call("component_build", json!({"name": name, "source": source}));
    std::fs::read(game.root().join(format!("policies/{name}.wasm"))).unwrap()
}

fn completionists() -> &'static [Vec<u8>; 3] {
    static BUILT: OnceLock<[Vec<u8>; 3]> = OnceLock::new();
    BUILT.get_or_init(|| LANGUAGES.map(|it| build(it, None)))
}

fn example(name: &str) -> String {
    std::fs::read_to_string(checkout(format!("policies/examples/{name}"))).unwrap()
}

fn manuals_bots() -> &'static [Vec<u8>; 2] {
    static BUILT: OnceLock<[Vec<u8>; 2]> = OnceLock::new();
    let source = |name| example(&format!("{name}/src/lib.rs"));
    BUILT.get_or_init(|| ["hunter", "planner"].map(|it| build("rust", Some(&source(it)))))
}

fn play(game: &Game, bot: &[u8], more: Json) -> Json {
    game.write("policies/mine.wasm", bot);
    game.call("playtest_run", with(json!({"policy": "mine", "runs": RUNS}), more))
}

#[track_caller]
fn check_pickups(game: &Game, bot: &[u8], [taken, missed]: [u64; 2]) {
    let reply = play(game, bot, json!({}));
    assert_eq!(reply["metrics"]["runs"], RUNS, "{reply}");
    for run in reply["runs"].as_array().unwrap() {
        assert_eq!([&run["pickups"], &run["metrics"]["pickups_missed"]], [taken, missed], "{run}");
        assert_eq!(run["completed"], true, "{run}");
    }
}

fn check_every_bot(game: &Game, pickups: u64) {
    for bot in completionists() {
        check_pickups(game, bot, [pickups, 0]);
    }
    for bot in manuals_bots() {
        let metrics = play(game, bot, json!({}))["metrics"].take();
        assert_eq!(metrics["completion_rate"], 1, "{metrics}");
    }
}

fn coin(at: [f32; 3]) -> Json {
    let source = "on trigger_enter \"player\"\n emit \"coin_collected\"\n destroy self\nend\n";
    scripted(trigger(block("Coin", at, [0.5; 3]), "coin"), source)
}

#[test]
fn the_manual_shows_the_examples() {
    let manual = std::fs::read_to_string(checkout("docs/bots.md")).unwrap();
    for name in ["src/lib.rs", "bot.py", "bot.js"].map(|it| format!("completionist/{it}")) {
        assert!(manual.contains(&example(&name)) && example(&name).lines().count() < 30, "{name}");
    }
    assert!(manual.contains(&example("hunter/src/lib.rs")));
}

#[test]
#[ignore = "needs the WebAssembly target, componentize-py and jco"]
fn every_bot_finishes_the_example() {
    check_every_bot(&Game::copy_of("examples/cinder_run"), 5);
}

#[test]
#[ignore = "needs the external levels, the WebAssembly target, componentize-py and jco"]
fn external_level_sky_platforms_is_finished_by_every_bot() {
    check_every_bot(&external_levels::copy("sky_platforms"), 14);
}

#[test]
#[ignore = "needs the WebAssembly target, componentize-py and jco"]
fn a_pickup_that_only_a_found_move_leads_to_is_taken() {
    // The goal needs no such move.
    let game = chasm(
        7.0,
        &BLINK
            .replace(" and self.position.z > 0", "")
            .replace("(0, 0, -6)", "(0, 0, -6 * sign(self.position.z))"),
    );
    game.call(
        "entity_update",
        json!({"entity": "Goal", "components": {"transform": {"position": [1.5, 0.5, 8.8]}}}),
    );
    game.call(
        "entity_update",
        json!({"entity": "Player", "components": {"transform": {"position": [0, 0.9, 5]}}}),
    );
    let mut scene = game.json(crate::game::SCENE);
    scene["entities"].as_array_mut().unwrap().push(with(coin([0.0, 0.5, -7.0]), json!({"id": 99})));
    game.write(crate::game::SCENE, scene.to_string());
    for bot in &completionists()[..2] {
        check_pickups(&game, bot, [1, 0]);
    }
}

#[test]
#[ignore = "needs the WebAssembly target, componentize-py and jco"]
fn a_one_way_drop_is_left_for_last_and_a_pickup_out_of_reach_is_given_up() {
    let game = Game::with(vec![
        block("Top", [0.0, -0.5, 14.0], [6.0, 1.0, 18.0]),
        block("Bottom", [0.0, -3.5, -2.0], [6.0, 1.0, 14.0]),
        coin([0.0, -2.5, 3.0]),
        coin([0.0, 0.5, 22.0]),
        coin([2.0, 9.0, 0.0]),
    ]);
    game.call(
        "entity_update",
        json!({"entity": "Goal", "components": {"transform": {"position": [0, -2.5, -8]}}}),
    );
    check_pickups(&game, &completionists()[0], [2, 1]);
}

#[test]
#[ignore = "needs the WebAssembly target"]
fn the_hunter_kills_its_enemy_and_says_so_at_the_end() {
    let source = "var health = 5\non action \"fire\"\n health -= 1\nend\n";
    let enemy = with(block("Ogre", [5.0, 1.0, -3.0], [1.0; 3]), json!({"tags": ["enemy"]}));
    let game = Game::with(vec![crate::bodies::floor(), scripted(enemy, source)]);
    let reply = play(&game, &manuals_bots()[0], json!({"options": {"range": 2}}));
    assert_has(
        reply,
        &["\"completion_rate\":1", "\"shots\":5", "The enemies take over four shots"],
    );
}

/// It looks ahead on every tick, presses a secret sequence, or files a finding that is no good.
const PROBE: &str = r#"
use playcrew_guest::policy::look_ahead::{self, Step};
use playcrew_guest::policy::run::{self, Finding, Severity};
use playcrew_guest::policy::{Description, Persona, Policy, input, senses};
use playcrew_guest::{Value, Vec3, export_policy};

struct Probe { ticks: u32, foreseen: bool, agreed: u32, differed: u32 }

impl Policy for Probe {
    fn describe() -> Description { Description::new("probe", "").option("ticks", 1.0, "") }
    fn start(_: Persona, options: &Value) -> Self {
        Self { ticks: options.get("ticks").as_number().unwrap() as u32, foreseen: false, agreed: 0, differed: 0 }
    }
    fn decide(&mut self, time: f32) {
        let heads = senses::events().iter().any(|it| it.name == "heads");
        *if heads == self.foreseen { &mut self.agreed } else { &mut self.differed } += 1;
        let step = Step { ticks: self.ticks, direction: Vec3::NEG_Z, held: Vec::new() };
        let end = look_ahead::play(&[step]).unwrap();
        self.foreseen = end.events.iter().any(|it| it == "heads");
        run::record_metric("completes", end.completed.into());
        if time < 2.0 { input::press_key(["u", "i", "o"][(time * 60.0).round() as usize % 3]); }
    }
    fn finish(&mut self) {
        run::record_metric("agreed", f64::from(self.agreed) / f64::from(self.agreed + self.differed));
        Finding::new("oddity", Severity::Low, "Odd").file();
    }
}
export_policy!(Probe);
"#;

fn probe() -> &'static [u8] {
    static BUILT: OnceLock<Vec<u8>> = OnceLock::new();
    BUILT.get_or_init(|| build("rust", Some(PROBE)))
}

#[test]
#[ignore = "needs the WebAssembly target"]
fn looking_ahead_changes_nothing_foresees_no_luck_and_costs_fuel() {
    let toss = scripted(
        block("Toss", [5.0, 1.0, 0.0], [1.0; 3]),
        "on tick if random() < 0.5 then emit \"heads\" end end",
    );
    let game = Game::with(vec![crate::bodies::floor(), toss]);
    let reply = play(&game, probe(), json!({"seconds": 10}));
    let agreed = reply["metrics"]["agreed"].as_f64().unwrap();
    assert!((0.42..0.58).contains(&agreed), "{agreed}");
    assert_has(&reply["warnings"], &["oddity", "`difficulty`", "`accessibility`"]);
    let far = play(&game, probe(), json!({"seconds": 1, "runs": 1, "options": {"ticks": 600}}))["metrics"].take();
    assert!(far["completes"] == 1 && far["completion_rate"] == 0, "{far}");
    let greedy = play(&game, probe(), json!({"options": {"ticks": 10_000}}));
    assert_has(&greedy["bot_errors"], &["out of fuel"]);
}

#[test]
#[ignore = "needs the WebAssembly target"]
fn an_audit_explores_with_a_users_bot() {
    let lock = "var typed = 0
on tick
  if key_pressed([\"u\", \"i\", \"o\"][typed % 3]) then typed += 1 else typed = 0 end
  if typed == 30 then log [1][5] end
end";
    let game = Game::with(vec![
        crate::bodies::floor(),
        scripted(block("Lock", [5.0, 1.0, 0.0], [1.0; 3]), lock),
    ]);
    game.write("policies/mine.wasm", probe());
    let errors = |more| {
        game.call("playtest_audit", with(json!({"seconds": 400}), more))["findings"]
            .to_string()
            .contains("script")
    };
    assert!(!errors(json!({})) && errors(json!({"policy": "mine"})));
}

const FAULTY_PYTHON: &str = r#"import random
import time

from playcrew_bot import Policy, run, senses, vars_of


class Bot(Policy):
    OPTIONS = {"how": "", "more": {"list": [1, True]}}
    calls = 0

    def decide(self, seconds):
        self.calls += 1
        if self.calls == 31:
            {"divide": lambda: 1 / 0, "clock": time.time, "file": lambda: open("x")}.get(self.options["how"], dict)()

    def finish(self):
        print("drew", random.random())
        run.record_metric("calls", self.calls + self.options["more"]["list"][0])
        run.record_metric("gold", vars_of(senses.named("Goal"))["gold"])
"#;

const FAULTY_JS: &str = r#"import { Policy, run, senses, varsOf } from "./playcrew.js";

export default class Bot extends Policy {
  static options = { how: "", more: { list: [1, true] } };
  calls = 0;

  decide() {
    if (++this.calls === 31 && this.options.how) this.missing();
  }

  finish() {
    console.log("drew", Math.random());
    run.recordMetric("calls", this.calls + this.options.more.list[0]);
    run.recordMetric("gold", varsOf(senses.named("Goal")).gold);
  }
}
"#;

#[test]
#[ignore = "needs componentize-py and jco"]
fn a_script_keeps_its_state_and_its_exception_is_reported_with_its_line() {
    let python = [
        ("divide", "ZeroDivisionError: division by zero (bot.py:14)"),
        ("clock", "no clock"),
        ("file", "no files"),
    ];
    let js = [("call", "this.missing is not a function (bot.js:8)")];
    for (language, source, faults) in
        [("python", FAULTY_PYTHON, &python[..]), ("js", FAULTY_JS, &js)]
    {
        let (game, bot) = (Game::starter(), build(language, Some(source)));
        game.call("entity_update", json!({"entity": "Goal", "vars": {"gold": 7}}));
        let metrics = play(&game, &bot, json!({"seconds": 1, "runs": 2}))["metrics"].take();
        assert_eq!([&metrics["calls"], &metrics["gold"]], [61, 7], "{metrics}");
        let report = game.read("studio/playtests/P-1/report.json");
        let draws = Vec::from_iter(report.split("drew ").skip(1).map(|it| &it[..8]));
        assert!(draws.len() == 2 && draws[0] != draws[1], "{draws:?}");
        for (how, cause) in faults {
            let reply = play(&game, &bot, json!({"runs": 1, "options": {"how": how}}));
            assert_has(&reply["bot_errors"], &["on tick 30", cause]);
        }
    }
}

#[test]
#[ignore = "needs componentize-py and jco"]
fn a_script_that_does_not_parse_is_named_with_its_line() {
    for (language, place) in [("python", "line 2"), ("js", "bot.js:2")] {
        let game = Game::starter();
        game.call("component_new", json!({"name": "mine", "lang": language}));
        assert_has(
            game.refused("component_build", json!({"name": "mine", "source": "\nclass (\n"})),
            &[place],
        );
        game.call("history", json!({"action": "undo"}));
        assert_has(
            game.read(&format!("components/mine/bot.{}", &language[..2])),
            &["pickups_missed"],
        );
    }
}

const SLEEPER: &str = r#"
use playcrew_guest::policy::{Description, Persona, Policy, run};
use playcrew_guest::{Value, export_policy};

struct Sleeper(f64);

impl Policy for Sleeper {
    fn describe() -> Description {
        Description::new("sleeper", "Wakes twice a second.")
    }

    fn start(_: Persona, _: &Value) -> Self {
        Self(0.0)
    }

    fn decide(&mut self, time: f32) {
        self.0 += 1.0;
        run::record_metric("calls", self.0);
        run::record_metric("last", time.into());
        run::sleep_until(time + 0.5);
    }
}

export_policy!(Sleeper);
"#;

#[test]
#[ignore = "needs the WebAssembly target"]
fn a_sleeping_bot_is_not_asked_to_decide() {
    let reply = play(&Game::starter(), &build("rust", Some(SLEEPER)), json!({"seconds": 2}));
    assert_eq!([&reply["metrics"]["calls"], &reply["metrics"]["last"]], [4.0, 1.5], "{reply}");
}
