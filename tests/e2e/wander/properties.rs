//! What must hold for any script.

use playcrew_project::{Code, Project, TextFile};
use playcrew_scene::{Entity, Inputs};
use playcrew_sim::{Level, Testbed, World, format, wander};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::json;

use super::generator::{opaque_script, script, whole_number_scripts};
use crate::game::{Game, SCENE, checkout};

const TICKS: u32 = 60;

fn config(cases: u32) -> ProptestConfig {
    ProptestConfig {
        cases,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        max_shrink_iters: 0,
        ..ProptestConfig::default()
    }
}

fn level(text: &str) -> Level {
    let (game, mut bed) = (Game::empty(), Testbed::default());
    for name in ["Child", "Other"] {
        let mut entity = Entity::named(name);
        (entity.tags, entity.components.collider) = (vec!["thing".into()], Some(Box::default()));
        bed.scene.add(entity).unwrap();
    }
    bed.scene.set_parent(2, Some(1)).unwrap();
    let file = TextFile { name: "generated".into(), text: text.into() };
    bed.level(&file, &mut Inputs::new(&Project::open(game.root()).unwrap()))
        .unwrap_or_else(|error| panic!("{error}\n{text}"))
}

/// All that can be seen after each tick, but for line numbers.
fn trace(world: &mut World, ticks: u32) -> Vec<String> {
    let tick = |_| {
        world.step();
        let said =
            Vec::from_iter(world.state.messages.drain(..).map(|it| (it.origin.is_some(), it.text)));
        assert!(said.iter().all(|(is_from_script, _)| *is_from_script), "{said:?}");
        let entities = Vec::from_iter(world.state.scene.iter().map(|it| {
            (
                it.parent(),
                it.components.transform.clone(),
                world.state.relocations.longest_move(it.id),
            )
        }));
        format!("{said:?} {entities:?} {:?}", world.vars(1))
    };
    (0..ticks).map(tick).collect()
}

fn played(level: &Level) -> Vec<String> {
    trace(&mut World::new(level, 1), TICKS)
}

#[track_caller]
fn assert_same(expected: &[String], found: &[String], source: &str) {
    if let Some((tick, (expected, found))) =
        expected.iter().zip(found).enumerate().find(|(_, (a, b))| a != b)
    {
        panic!("on tick {tick}:\n{expected}\n{found}\n{source}");
    }
}

fn case(index: prop::sample::Index) -> String {
    let mut files: Vec<_> = std::fs::read_dir(checkout("tests/wander-cases"))
        .unwrap()
        .map(|it| it.unwrap().path())
        .filter(|it| it.extension().is_some_and(|it| it == "wander"))
        .collect();
    files.sort();
    std::fs::read_to_string(index.get(&files)).unwrap()
}

fn words_of(source: &str) -> String {
    source.replace(|it: char| it.is_whitespace() || it == ';', "")
}

proptest! {
    #![proptest_config(config(40))]

    #[test]
    fn caching_type_inference_and_formatting_change_no_trace(seed: u64) {
        let source = script(seed);
        let (plain, formatted) = (level(&source), format(&source).unwrap());
        let (expected, opaque) = (played(&plain), opaque_script(seed));
        assert_same(&expected, &played(&level(&opaque)), &opaque);
        assert_same(&expected, &played(&level(&formatted)), &formatted);
        prop_assert_eq!(format(&formatted).unwrap(), formatted);
    }

    #[test]
    fn integers_give_what_floats_do(seed: u64) {
        let [plain, opaque] = whole_number_scripts(seed);
        assert_same(&played(&level(&opaque)), &played(&level(&plain)), &plain);
    }

    #[test]
    fn saving_and_restoring_in_mid_wait_changes_nothing(seed: u64, saved_at in 1..TICKS) {
        let source = script(seed) + " on start let kept = [s + 1, {at: l}] for i in 0..99 wait frames 2 kept[1].at.push(i) log kept end end";
        let level = level(&source);
        let (expected, mut world, mut other) = (played(&level), World::new(&level, 1), World::new(&level, 2));
        trace(&mut world, saved_at);
        let snapshot = world.snapshot();
        for world in [&mut world, &mut other] {
            trace(world, 5);
            world.restore(&snapshot);
            assert_same(&expected[saved_at as usize..], &trace(world, TICKS - saved_at), &source);
        }
    }
}

proptest! {
    #![proptest_config(config(2000))]

    #[test]
    fn no_source_panics_the_compiler_or_the_formatter(file: prop::sample::Index, edits in prop::collection::vec((any::<prop::sample::Index>(), any::<prop::sample::Index>(), "\\PC{0,2}|[-\\[\\](){}.,\"'#=\n]", 0..4), 1..4)) {
        let source = case(file);
        let mut words: Vec<_> = source.split_inclusive([' ', '(', '.', '[']).map(String::from).collect();
        for (from, to, junk, how) in edits {
            let (from, to) = (from.index(words.len()), to.index(words.len()));
            match how {
                0 => words[to] = words[from].clone(),
                1 => words[to] += &junk,
                2 => words[to].clear(),
                _ => words.truncate(to + 1),
            }
        }
        let (source, project) = (words.concat(), Project::open(&checkout("tests/wander-cases")).unwrap());
        let compiled = wander::compile(&source, &mut Inputs::new(&project));
        compiled.diagnostics.iter().for_each(|it| _ = it.render("damaged"));
        if let Ok(formatted) = format(&source) {
            prop_assert_eq!(words_of(&formatted), words_of(&source));
            let codes = |it: &playcrew_sim::Compiled| Vec::from_iter(it.diagnostics.iter().map(|it| it.code));
            prop_assert_eq!(codes(&wander::compile(&formatted, &mut Inputs::new(&project))), codes(&compiled));
            prop_assert_eq!(format(&formatted).unwrap(), formatted);
        }
    }
}

proptest! {
    #![proptest_config(config(300))]

    /// Whatever the compiler accepts must load, and must fail only as a script does.
    #[test]
    fn a_damaged_script_is_refused_or_runs(file: prop::sample::Index, from: prop::sample::Index, to: prop::sample::Index) {
        let (source, project) = (case(file), Project::open(&checkout("tests/wander-cases")).unwrap());
        let mut words: Vec<_> = source.split(' ').collect();
        let place = to.index(words.len());
        words[place] = words[from.index(words.len())];
        let script = TextFile { name: "damaged".into(), text: words.join(" ") };
        match (Testbed { max_ticks: 200, ..Default::default() }).run(&script, &mut Inputs::new(&project)) {
            Ok(tests) => prop_assert!(tests.iter().flat_map(|it| &it.failures).all(|it| !it.text.contains("was stopped")), "{}", script.text),
            Err(error) => prop_assert_eq!(error.code, Code::CompileError),
        }
    }
}

#[test]
fn generated_scripts_are_seldom_stopped_by_errors() {
    let is_stopped = |seed: &u64| played(&level(&script(*seed))).concat().contains("is disabled");
    assert!((0..10).filter(is_stopped).count() <= 2);
}

#[test]
fn a_compiled_component_gives_the_trace_of_its_source() {
    let (game, source) = (Game::empty(), script(7));
    game.write("it.wander", &source);
    game.ok("compile it.wander -o behaviors/it.wasm");
    let [expected, found] = ["it.wander", "behaviors/it.wasm"].map(|file| {
        let subject = json!({"id": 1, "name": "Subject", "behaviors": [{"file": file}]});
        let entities = json!([subject, {"name": "Child", "parent": 1}, {"name": "Other"}]);
        game.write(SCENE, playcrew_scene::SceneFile::text_of("Compiled", entities));
        played(&Level::load(&Project::open(game.root()).unwrap(), None).unwrap())
    });
    assert_ne!(expected[0], expected[TICKS as usize - 1]);
    assert_same(&expected, &found, &source);
}
