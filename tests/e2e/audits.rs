//! The audit on generated levels with a fault planted in each, and on their clean twins.
//!
//! `PLAYCREW_LEVELS` says how many, `PLAYCREW_FIRST_SEED` which, and `PLAYCREW_SECONDS` the budget.
//! `PLAYCREW_KEEP` names a folder for copies of them.

use std::collections::{BTreeMap, BTreeSet};

use playcrew_playtest::{Attempt, TestLevel};
use playcrew_project::Project;
use playcrew_results::{Arguments, AuditOutcome, Finding, FindingKind};
use playcrew_sim::Level;
use playcrew_tools::Unattended;
use serde_json::json;

use crate::game::{Game, assert_has};
use crate::generated::families::FAMILIES;
use crate::generated::planted::{self, FAULTS, KINDS};
use crate::generated::{level, setting};

pub fn test_level(game: &Game, seed: u64) -> TestLevel {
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

const INCONCLUSIVE: &str = "inconclusive";

fn kind_of(finding: &Finding) -> String {
    finding.kind.fingerprint().kind()
}

/// The kinds of the audit's findings. Each finding's run must replay.
fn audit(game: &Game, seed: u64) -> Vec<String> {
    let test_level = test_level(game, seed);
    let report = playcrew_search::audit(&test_level, None, &Unattended).unwrap();
    if report.findings.is_empty() && !report.search_gaps().is_empty() {
        println!("{seed}: {:?}", report.search_gaps());
        return vec![INCONCLUSIVE.into()];
    }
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
        let (fault, kind) = (FAULTS[seed as usize % FAULTS.len()], seed as usize % KINDS.len());
        if let Some(folder) = std::env::var_os("PLAYCREW_KEEP") {
            planted::level(kind, seed, fault)
                .copy_to(&std::path::Path::new(&folder).join(seed.to_string()));
            planted::level(kind, seed, "")
                .copy_to(&std::path::Path::new(&folder).join(format!("{seed}-twin")));
        }
        let [found, clean] = [fault, ""].map(|it| audit(&planted::level(kind, seed, it), seed));
        println!("{seed} {fault} in a {}: {found:?}", KINDS[kind].0);
        assert!(clean.iter().all(|it| it == INCONCLUSIVE), "the twin of {seed} has {clean:?}");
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
        let report = playcrew_search::audit(&test_level(&game, seed), None, &Unattended).unwrap();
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
