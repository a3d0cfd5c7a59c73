//! The language, through its conformance cases, its guide and damaged scripts.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::json;

use crate::game::{Game, assert_has, checkout};

#[test]
fn the_conformance_cases_pass() {
    assert_has(Game::copy_of("tests/wander-cases").ok("test ."), &["67 passed, 0 failed"]);
}

#[test]
fn the_guide_compiles_and_its_tests_pass() {
    let game = Game::empty();
    for (number, block) in playcrew_tools::WANDER_REFERENCE.split("```wander\n").skip(1).enumerate()
    {
        game.write(&format!("{number}.wander"), block.split("```").next().unwrap());
    }
    assert!(game.files().len() > 2);
    assert_has(game.ok("test ."), &["1 passed, 0 failed"]);
}

#[test]
fn a_failing_test_says_where() {
    let source =
        "var n = 1\ntest \"wrong\"\n  expect n == 2\nend\ntest \"right\" expect n == 1 end";
    let game = Game::empty();
    game.write("a.wander", source);
    let ran = game.run(&["test", "a.wander"]);
    assert_eq!(ran.code, 1);
    assert_has(ran.out, &["a.wander, line 3", "1 passed, 1 failed"]);
    assert_eq!(
        game.call("wander_test", json!({"source": source}))["tests"][0]["failures"][0]["line"],
        3
    );
}

#[test]
fn scripts_that_grow_without_end_are_stopped() {
    let game = Game::empty();
    let bodies = [
        "let text = \"x\" while true text += text end",
        "let list = [1] while true list += list end",
        "let list = [] while true list = [list] end",
        "dive(1)",
        "while true spawn(\"cube\") end",
    ];
    for body in bodies {
        let tested = game.call(
            "wander_test",
            json!({"source": format!("fn dive(n) return dive(n + 1) end\ntest \"it\" {body} end")}),
        );
        assert!(
            tested["failed"] == 1 && tested["tests"][0]["failures"][0]["line"].as_u64() > Some(0),
            "{body}: {tested}"
        );
    }
    let deep = format!("on tick log {}1{} end", "(".repeat(20_000), ")".repeat(20_000));
    assert_eq!(game.call("wander_check", json!({"source": deep}))["ok"], false);
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 600, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    /// Whatever the compiler accepts must load, and must fail only as a script does.
    #[test]
    fn a_damaged_script_is_refused_or_runs(file in 0..10usize, from: prop::sample::Index, to: prop::sample::Index) {
        let mut files: Vec<_> = std::fs::read_dir(checkout("tests/wander-cases")).unwrap().map(|it| it.unwrap().path()).collect();
        files.sort();
        let source = std::fs::read_to_string(&files[file]).unwrap();
        let mut words: Vec<_> = source.split(' ').collect();
        let place = to.index(words.len());
        words[place] = words[from.index(words.len())];
        let script = playcrew_project::TextFile { name: "damaged".into(), text: words.join(" ") };
        match (playcrew_sim::Testbed { max_ticks: 200, ..Default::default() }).run(&script) {
            Ok(tests) => prop_assert!(tests.iter().flat_map(|it| &it.failures).all(|it| !it.text.contains("was stopped")), "{}", script.text),
            Err(error) => prop_assert_eq!(error.code, playcrew_project::Code::CompileError),
        }
    }
}
