//! Memory over many runs, measured in a process that does nothing else.

use std::process::Command;
use std::sync::Arc;

use playcrew_playtest::Playtest;
use playcrew_project::Project;
use playcrew_results::Arguments;
use playcrew_sandbox::Kind;
use playcrew_sim::Level;
use playcrew_tools::Unattended;
use serde_json::json;

use crate::bodies::{body, floor};
use crate::game::Game;

const ALONE: &str = "PLAYCREW_TEST_IS_ALONE";

fn resident_kibibytes() -> u64 {
    let status = std::fs::read_to_string("/proc/self/status").unwrap();
    status.split("VmRSS:").nth(1).unwrap().split_whitespace().next().unwrap().parse().unwrap()
}

#[test]
#[ignore = "takes a while"]
fn twenty_thousand_runs_keep_memory_flat() {
    if std::env::var_os(ALONE).is_none() {
        let name = std::thread::current().name().unwrap().to_owned();
        let output = Command::new(std::env::current_exe().unwrap())
            .args([&name, "--exact", "--ignored", "--nocapture"])
            .env(ALONE, "1")
            .output()
            .unwrap();
        let said = String::from_utf8_lossy(&output.stdout);
        assert!(output.status.success() && said.contains("1 passed"), "{output:?}");
        return println!("{said}");
    }
    let game = Game::with(vec![floor(), body("Crate", [0.0, 0.6, 3.0], json!({}))]);
    let project = Project::open(game.root()).unwrap();
    let mut config =
        Arguments { runs: Some(1000), policy: Some("random".into()), ..Arguments::default() }
            .into_config(&mut Vec::new())
            .unwrap();
    config.seconds = Some(0.1);
    let playtest = Playtest::new(
        Arc::new(Level::load(&project, None).unwrap()),
        config,
        &Kind::Policy.find(&project, "random").unwrap(),
    )
    .unwrap();
    let after_a_thousand = |_| {
        assert_eq!(playtest.play(&Unattended, |_| {}).unwrap().runs.len(), 1000);
        resident_kibibytes()
    };
    let sizes = Vec::from_iter((0..20).map(after_a_thousand));
    println!("KiB after each thousand runs: {sizes:?}");
    // A leak of 250 bytes a run would exceed this.
    assert!(sizes[19] < sizes[2] + 4096, "{sizes:?}");
}
