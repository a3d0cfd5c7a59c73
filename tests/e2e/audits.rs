//! The audit on generated levels with a fault planted in each, and on their clean twins.
//!
//! `PLAYCREW_LEVELS` says how many, `PLAYCREW_FIRST_SEED` which, and `PLAYCREW_SECONDS` the budget.
//! `PLAYCREW_KEEP` names a folder for copies of them.

use std::collections::{BTreeMap, BTreeSet};

use glam::Vec3;
use playcrew_playtest::{Attempt, TestLevel};
use playcrew_project::Project;
use playcrew_results::{Arguments, AuditOutcome, Finding, FindingKind};
use playcrew_sim::Level;
use playcrew_tools::Unattended;
use serde_json::json;

use crate::game::{Game, assert_has, block, scripted, trigger, with};
use crate::generated::builder::Builder;
use crate::generated::families::FAMILIES;
use crate::generated::{level, setting};

const FAULTS: [&str; 4] = ["softlock", "leak", "skip", "unreachable"];

/// A walled yard with a wall across it, a required checkpoint in that wall's gate, and a shallow pit.
fn yard(seed: u64, fault: &str) -> Game {
    let mut it = Builder::new(seed, false, false);
    let (length, half, top) =
        (it.between(22.0, 32.0), it.between(6.0, 10.0), it.jump_height() + it.height + 1.5);
    let (middle, variant, side, opening) = (
        length * it.between(0.45, 0.6),
        it.pick(2),
        [1.0, -1.0][it.pick(2)],
        2.0 * it.radius + it.between(0.3, 0.8),
    );
    let (pit, gate, hole) = (
        Vec3::new(it.between(3.0, middle - 5.0), 0.0, side * (half - 4.0)),
        it.aside(half - 4.0),
        it.between(1.0, length - 3.0),
    );
    let wall = |it: &mut Builder, [x0, z0, x1, z1]: [f32; 4]| {
        it.block(Vec3::new(x0, -8.0, z0), Vec3::new(x1, top, z1))
    };
    it.kill_height = -1e6;
    let depth = if fault == "softlock" && variant == 0 {
        it.jump_height() + 1.0
    } else {
        0.5 * it.jump_height()
    };
    for [x0, z0, x1, z1] in [
        [-2.0, -half, pit.x, half],
        [pit.x + 2.5, -half, length, half],
        [pit.x, -half, pit.x + 2.5, pit.z - 1.25],
        [pit.x, pit.z + 1.25, pit.x + 2.5, half],
    ] {
        it.block(Vec3::new(x0, -8.0, z0), Vec3::new(x1, 0.0, z1));
    }
    if fault != "leak" || variant == 0 {
        it.block(pit + Vec3::new(0.0, -8.0, -1.25), pit + Vec3::new(2.5, -depth, 1.25));
    }
    let breach = if fault == "leak" && variant == 0 { opening } else { 0.0 };
    for ends in [
        [-2.5, -half, -2.0, half],
        [length, -half, length + 0.5, half],
        [-2.0, half, length, half + 0.5],
        [-2.0, -half - 0.5, hole, -half],
        [hole + breach, -half - 0.5, length, -half],
    ] {
        wall(&mut it, ends);
    }
    let slit = if fault == "skip" && variant == 0 { opening } else { 0.0 };
    wall(&mut it, [middle, -half + slit, middle + 0.5, gate - 1.5]);
    wall(&mut it, [middle, gate + 1.5, middle + 0.5, half]);
    let covered = if fault == "skip" && variant == 1 { 3.0 - opening - 0.3 } else { 3.0 };
    let arch = Builder::solid(
        "Arch",
        Vec3::new(middle, 0.0, gate - 1.5),
        Vec3::new(middle + 0.5, top, gate - 1.5 + covered),
    );
    it.add(with(trigger(arch, ""), json!({"tags": ["checkpoint", "required"]})));
    // A plate that shuts the gate for good, or does nothing.
    let shutter = with(
        Builder::solid(
            "Shutter",
            Vec3::new(middle - 0.4, -20.0, gate - 2.0),
            Vec3::new(middle - 0.1, top - 20.0, gate + 2.0),
        ),
        json!({"vars": {"rise": if fault == "softlock" && variant == 1 { 20 } else { 0 }}}),
    );
    it.add(scripted(
        shutter,
        "var rise = 0\non event \"clicked\"\n move self by (0, rise, 0)\n rise = 0\nend",
    ));
    it.add(scripted(
        trigger(block("Plate", [2.0, 0.2, -side * (half - 1.0)], [0.8, 0.4, 0.8]), "plate"),
        "on trigger_enter \"player\"\n emit \"clicked\"\nend",
    ));
    let goal = Vec3::new(
        length - 2.0,
        it.jump_height() * 0.7
            + if fault == "unreachable" { it.jump_height() + it.height + 2.0 } else { 0.0 },
        it.aside(half - 2.0),
    );
    it.block(goal - Vec3::new(1.5, goal.y, 1.5), goal + Vec3::new(1.5, 0.0, 1.5));
    it.goal(goal);
    it.game()
}

fn test_level(game: &Game, seed: u64) -> TestLevel {
    let options =
        Some([("seconds".into(), setting("PLAYCREW_SECONDS", 2000).into())].into_iter().collect());
    let arguments = Arguments {
        policy: Some("audit".into()),
        options,
        seed: Some(seed),
        ..Arguments::default()
    };
    let level = Level::load(&Project::open(game.root()).unwrap(), None).unwrap();
    TestLevel::new(std::sync::Arc::new(level), arguments.into_config(&mut Vec::new()).unwrap())
        .unwrap()
}

fn kind_of(finding: &Finding) -> String {
    finding.kind.fingerprint().to_string().split(':').next().unwrap().into()
}

/// The kinds of the audit's findings. Each finding's run must replay.
fn audit(game: &Game, seed: u64) -> Vec<String> {
    let test_level = test_level(game, seed);
    let report = playcrew_search::audit(&test_level, &Unattended).unwrap();
    assert!(
        report.search_gaps().is_empty() || !report.findings.is_empty(),
        "{seed}: {:?}",
        report.search_gaps()
    );
    for (finding, replay) in report.findings.iter().zip(&report.replays) {
        let mut attempt = Attempt::replaying(&test_level, replay).unwrap();
        attempt.play_out(replay);
        let (run, again) = attempt.finish();
        assert!(
            again == *replay
                && run.player_lost == matches!(finding.kind, FindingKind::Leak { .. })
                && run.completed == matches!(finding.kind, FindingKind::Skip { .. }),
            "{finding:?}"
        );
    }
    report.findings.iter().map(kind_of).collect()
}

#[test]
#[ignore = "takes a while"]
fn planted_faults_are_found_and_clean_twins_have_none() {
    let (first, count, mut missed) =
        (setting("PLAYCREW_FIRST_SEED", 0), setting("PLAYCREW_LEVELS", 4), Vec::new());
    for seed in first..first + count {
        let fault = FAULTS[seed as usize % FAULTS.len()];
        if let Some(folder) = std::env::var_os("PLAYCREW_KEEP") {
            yard(seed, fault).copy_to(&std::path::Path::new(&folder).join(seed.to_string()));
        }
        let [found, clean] = [fault, ""].map(|it| audit(&yard(seed, it), seed));
        println!("{seed} {fault}: {found:?}");
        assert!(clean.is_empty(), "the twin of {seed} has {clean:?}");
        if found.iter().all(|it| it != fault) {
            missed.push(seed);
        }
    }
    assert!(missed.len() as f64 <= 0.05 * count as f64, "{missed:?}");
}

#[test]
#[ignore = "takes a while"]
fn no_solvable_level_is_called_unreachable_and_no_impossible_one_clean() {
    let (first, count) = (setting("PLAYCREW_FIRST_SEED", 0), setting("PLAYCREW_LEVELS", 3));
    let mut counts = BTreeMap::<_, u32>::new();
    for (seed, is_twin) in (first..first + count).flat_map(|seed| [(seed, false), (seed, true)]) {
        let (name, game) =
            (FAMILIES[seed as usize % FAMILIES.len()].0, level(seed, is_twin).game());
        let report = playcrew_search::audit(&test_level(&game, seed), &Unattended).unwrap();
        let kinds = BTreeSet::from_iter(report.findings.iter().map(kind_of));
        let outcome = report.conclusion.as_ref().unwrap().outcome;
        println!("{name} {seed}, twin {is_twin}: {outcome} {kinds:?} {:?}", report.search_gaps());
        if let Some(folder) = std::env::var_os("PLAYCREW_KEEP").filter(|_| !is_twin) {
            game.copy_to(&std::path::Path::new(&folder).join(seed.to_string()));
        }
        assert!(if is_twin {
            outcome != AuditOutcome::Clean
        } else {
            !kinds.contains("unreachable")
        });
        *counts.entry((is_twin, format!("{outcome} {kinds:?}"))).or_default() += 1;
    }
    println!("{counts:?}");
}

#[test]
fn an_audit_states_its_budget_and_is_the_same_on_any_threads() {
    let game = Game::starter();
    assert_has(game.ok("audit --seconds 1000"), &["nothing found in 9", "s of simulated play"]);
    game.call("behavior_set", json!({"entity": "Goal", "name": "Bad", "source": "on trigger_exit \"player\"\n log 1\nend\non tick\n if find(\"Player\").position.x > 6 then log find(\"Nobody\").name end\nend"}));
    game.write(
        "scripts/player.wander",
        game.read("scripts/player.wander").replace("< -10", "< -1000"),
    );
    let [one, two] = ["1", "3"].map(|threads| {
        let output = game
            .command(&["audit", "--json", "--seconds", "400"])
            .env("RAYON_NUM_THREADS", threads)
            .output()
            .unwrap();
        serde_json::from_slice::<serde_json::Value>(&output.stdout).unwrap()
    });
    assert_eq!(one["runs"], two["runs"]);
    assert_has(&one["findings"], &["\"script_errors\"", "leak:"]);
    let repro = &one["findings"][1]["evidence"]["repro"];
    assert_eq!(game.call(repro["tool"].as_str().unwrap(), repro["args"].clone())["matches"], true);
}
