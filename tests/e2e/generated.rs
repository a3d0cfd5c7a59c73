//! `goal_seeker` on generated levels, and on their impossible twins.
//!
//! `PLAYCREW_LEVELS` says how many, and `PLAYCREW_FIRST_SEED` which.

pub mod builder;
pub mod families;
pub mod invented;
pub mod mechanics;
mod parts;
pub mod planted;
pub mod solver;

use std::sync::Arc;

use playcrew_playtest::Playtest;
use playcrew_project::Project;
use playcrew_results::{Arguments, PersonaArguments, Report};
use playcrew_sandbox::Kind;
use playcrew_sim::Level;
use playcrew_tools::Unattended;
use rayon::prelude::*;

use crate::game::Game;
use builder::Builder;
use families::FAMILIES;

pub fn playtest(game: &Game, arguments: Arguments) -> Playtest {
    let (project, config) =
        (Project::open(game.root()).unwrap(), arguments.into_config(&mut Vec::new()).unwrap());
    let policy = Kind::Policy.find(&project, &config.policy).unwrap();
    let level = Arc::new(Level::load(&project, None).unwrap());
    let playtest = Playtest::new(level, config, &policy).unwrap();
    playcrew_search::find_links(&playtest, Default::default(), &Unattended).unwrap();
    playtest
}

pub fn expert(seconds: f64) -> Arguments {
    Arguments {
        seconds: Some(seconds),
        persona: Some(PersonaArguments { skill: Some(1.0), ..Default::default() }),
        ..Default::default()
    }
}

pub fn play(playtest: &Playtest) -> Report {
    let report = playtest.play(&Unattended, |_| {}).unwrap();
    assert_eq!(
        (report.bot_faults, report.metrics.get("script_errors")),
        (0, Some(0.0)),
        "{:?} {:?}",
        report.bot_errors,
        report.findings
    );
    report
}

pub fn setting(name: &str, usual: u64) -> u64 {
    std::env::var(name).map_or(usual, |it| it.parse().unwrap())
}

/// Generates a level of the family that the seed picks.
pub fn level(seed: u64, is_twin: bool) -> Builder {
    let (name, build) = FAMILIES[seed as usize % FAMILIES.len()];
    let mut level = Builder::new(seed, is_twin, !["mazes", "floors", "doors"].contains(&name));
    build(&mut level);
    level
}

/// Whether the bot finished the level, and its twin.
fn outcome(seed: u64) -> [bool; 2] {
    let name = FAMILIES[seed as usize % FAMILIES.len()].0;
    [false, true].map(|is_twin| {
        let level = level(seed, is_twin);
        let game = level.game();
        let playtest = playtest(&game, expert(if is_twin { 60.0 } else { 180.0 }));
        let loaded = Level::load(&Project::open(game.root()).unwrap(), None).unwrap();
        assert!(
            is_twin || solver::solves(&loaded, &playtest, &level),
            "{name} {seed} has no recorded solution"
        );
        let run = &play(&playtest).runs[0];
        if run.completed == is_twin {
            println!(
                "{name} {seed} {:?}, twin {is_twin}: {} s, {} deaths, ends at {:?}",
                level.scheme,
                run.duration,
                run.deaths.len(),
                run.end_position
            );
            if let Some(folder) = std::env::var_os("PLAYCREW_KEEP") {
                game.copy_to(&std::path::Path::new(&folder).join(seed.to_string()));
            }
        }
        run.completed
    })
}

#[test]
fn solvable_levels_are_completed_and_their_twins_are_not() {
    let (first, count) = (setting("PLAYCREW_FIRST_SEED", 0), setting("PLAYCREW_LEVELS", 21));
    let outcomes: Vec<_> = (first..first + count)
        .into_par_iter()
        .map(|seed| (seed as usize % FAMILIES.len(), outcome(seed)))
        .collect();
    for (at, (name, _)) in FAMILIES.iter().enumerate() {
        let own = || outcomes.iter().filter(|it| it.0 == at);
        println!(
            "{name}: {} of {}, and {} twins",
            own().filter(|it| it.1[0]).count(),
            own().count(),
            own().filter(|it| it.1[1]).count()
        );
    }
    assert!(outcomes.iter().filter(|it| it.1[0]).count() as f64 >= 0.99 * count as f64);
    assert!(outcomes.iter().all(|it| !it.1[1]));
}
