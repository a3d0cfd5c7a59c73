//! Bots and audits on generated levels that need a mechanic, and on their impossible twins.
//!
//! `PLAYCREW_LEVELS` says how many, and `PLAYCREW_FIRST_SEED` which. `PLAYCREW_KEEP` names a folder
//! for copies of them. `PLAYCREW_TWINS=0` leaves the twins unplayed, and `PLAYCREW_AUDITS=1` audits both.

use std::collections::BTreeMap;
use std::time::Instant;

use playcrew_project::Project;
use playcrew_results::{Arguments, AuditOutcome, FindingKind};
use playcrew_sim::Level;
use playcrew_tools::Unattended;

use crate::audits::test_level;
use crate::game::Game;
use crate::generated::builder::Builder;
use crate::generated::{expert, invented, mechanics, play, playtest, setting, solver};

const SECONDS: f64 = 300.0;
const DEFAULT_RUNS: u32 = 10;

type Generator = fn(u64, bool) -> (String, Builder);

#[derive(Default, Debug)]
struct Tally {
    levels: u32,
    finished: u32,
    /// Of `DEFAULT_RUNS` for each level.
    finished_by_default: u32,
    twins_finished: u32,
    called_unreachable: u32,
    twins_called_unreachable: u32,
}

/// A twin whose short audit cannot tell gets one with the default budget.
fn is_called_unreachable(game: &Game, seed: u64, is_twin: bool) -> bool {
    let mut level = test_level(game, seed);
    let audit = |level: &_| playcrew_search::audit(level, None, &Unattended).unwrap();
    let mut report = audit(&level);
    if is_twin && report.findings.is_empty() {
        level = test_level(game, seed);
        level.config.options.clear();
        report = audit(&level);
    }
    let is_unreachable =
        report.findings.iter().any(|it| matches!(it.kind, FindingKind::Unreachable { .. }));
    if report.conclusion.as_ref().unwrap().outcome != AuditOutcome::Clean && !is_unreachable {
        println!("  {:?}", report.search_gaps());
    }
    is_unreachable
}

fn tally(generate: Generator, seeds: impl Iterator<Item = u64>, audits: bool) -> Tally {
    let (mut kinds, mut all) = (BTreeMap::<String, Tally>::new(), Tally::default());
    let has_twins = setting("PLAYCREW_TWINS", 1) == 1;
    for seed in seeds {
        let [(name, level), (_, twin)] = [false, true].map(|is_twin| generate(seed, is_twin));
        let ([game, twin], began) = ([level.game(), twin.game()], Instant::now());
        let perfect = playtest(&game, expert(SECONDS));
        let (run, seconds) = (play(&perfect).runs.remove(0), began.elapsed().as_secs_f64());
        let loaded = Level::load(&Project::open(game.root()).unwrap(), None).unwrap();
        assert!(
            solver::solves(&loaded, &perfect, &level),
            "{name} {seed} has no recorded solution"
        );
        let usual = playtest(
            &game,
            Arguments {
                runs: Some(DEFAULT_RUNS.into()),
                seconds: Some(SECONDS),
                ..Arguments::default()
            },
        );
        let own = Tally {
            levels: 1,
            finished: run.completed.into(),
            finished_by_default: play(&usual).runs.iter().filter(|it| it.completed).count() as u32,
            twins_finished: (has_twins
                && play(&playtest(&twin, expert(SECONDS))).runs[0].completed)
                .into(),
            called_unreachable: (audits && is_called_unreachable(&game, seed, false)).into(),
            twins_called_unreachable: (audits && is_called_unreachable(&twin, seed, true)).into(),
        };
        println!("{seed} {name}, {:?}, {seconds:.1} s: {own:?}", level.scheme);
        if let Some(folder) = std::env::var_os("PLAYCREW_KEEP") {
            game.copy_to(&std::path::Path::new(&folder).join(seed.to_string()));
            twin.copy_to(&std::path::Path::new(&folder).join(format!("{seed}-twin")));
        }
        let kind = if name.starts_with("chain") { "chains".into() } else { name };
        for sum in [kinds.entry(kind).or_default(), &mut all] {
            sum.levels += 1;
            sum.finished += own.finished;
            sum.finished_by_default += own.finished_by_default;
            sum.twins_finished += own.twins_finished;
            sum.called_unreachable += own.called_unreachable;
            sum.twins_called_unreachable += own.twins_called_unreachable;
        }
    }
    kinds.iter().for_each(|(name, it)| println!("{name}: {it:?}"));
    println!("all: {all:?}");
    all
}

fn check(generate: Generator, usual_count: u64) {
    let (first, count) =
        (setting("PLAYCREW_FIRST_SEED", 0), setting("PLAYCREW_LEVELS", usual_count));
    let audits = setting("PLAYCREW_AUDITS", 0) == 1;
    let all = tally(generate, first..first + count, audits);
    assert!(f64::from(all.finished) >= 0.95 * f64::from(all.levels), "{all:?}");
    assert_eq!((all.twins_finished, all.called_unreachable), (0, 0));
    assert!(
        !audits || f64::from(all.twins_called_unreachable) >= 0.9 * f64::from(all.levels),
        "{all:?}"
    );
}

#[test]
#[ignore = "takes a while"]
fn levels_with_mechanics_are_finished_and_their_twins_are_not() {
    check(mechanics::level, 10);
}

#[test]
#[ignore = "takes a while"]
fn levels_with_invented_mechanics_are_finished_too() {
    check(invented::level, 5);
}
