//! `playtest_replay`, and a person's play as a playtest.

use playcrew_playtest::{Attempt, TestLevel};
use playcrew_project::{Result, json};
use playcrew_results::{Config, Replay};
use playcrew_studio::replays::Stored;
use playcrew_studio::rights::{Reach, ToolCategory};
use playcrew_studio::{Actor, PlaytestId, Studio};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value as Json, json};

use crate::call::Call;
use crate::illustrator::Illustrator;
use crate::playable::Playable;
use crate::{Reply, Tool, Workbench};

/// The fields of a run that are compared between the original and its replay.
const OUTCOME: [&str; 8] = [
    "completed",
    "time_to_goal",
    "deaths",
    "player_lost",
    "pickups",
    "checkpoints",
    "script_errors",
    "end_position",
];

pub fn tools() -> Vec<Tool> {
    vec![Tool::new(
        "playtest_replay",
        ToolCategory::Studio,
        Reach::ReadOnly,
        replay,
        "Plays a stored run's input again, and says whether it `matches` on every tick. With `current`, that is a regression check.",
    )]
}

pub struct LoadedRun {
    pub level: Playable,
    pub config: Config,
    pub replay: Replay,
    /// The run as its report has it.
    outcome: Json,
}

impl Workbench {
    /// Loads a stored run with the level that it was played on, or with the current level if
    /// `is_current`.
    pub fn stored_run(&self, id: PlaytestId, run: usize, is_current: bool) -> Result<LoadedRun> {
        let (level, stored, replay) = self.project.view(|| {
            let stored = Stored::load(&self.project, id)?;
            let replay = stored.replay(&self.project, run)?;
            let files = if is_current {
                playcrew_scene::Inputs::new(&self.project)
            } else {
                stored.files(&self.project)?
            };
            Ok((Playable::read(files, || Ok(stored.scene.clone()))?, stored, replay))
        })?;
        let outcome = stored.runs.into_iter().nth(run).unwrap_or_default();
        Ok(LoadedRun { level, config: stored.config, replay, outcome })
    }

    /// Stores a person's runs as a playtest. `tested` has to be of `level`.
    pub fn store_play(
        &self,
        level: &playcrew_sim::Level,
        tested: &TestLevel,
        replays: &[Replay],
    ) -> Result<PlaytestId> {
        let report = tested.report_of_replays(replays)?;
        let illustrator = Illustrator::of_runs(tested, &report.runs);
        let mut played = illustrator.finish(report, level.files.clone(), &self.project, None)?;
        Studio::change(&self.project, &Actor::human("user"), |studio| {
            studio.store_playtest(&mut played)
        })
        .map(|it| it.id)
    }
}

#[derive(Deserialize, JsonSchema)]
struct ReplayRun {
    playtest: PlaytestId,
    /// From 0. An audit's finding names its run in `evidence.repro`.
    #[serde(default)]
    run: usize,
    /// Plays today's scene, and not the stored one.
    #[serde(default)]
    current: bool,
}

fn replay(call: &Call, ReplayRun { playtest, run, current }: ReplayRun) -> Result<Reply> {
    let LoadedRun { level, config, replay, outcome: before } =
        call.bench.stored_run(playtest, run, current)?;
    let level = TestLevel::new(level.game(), config)?;
    let mut attempt = Attempt::replaying(&level, &replay)?;
    attempt.play_out(&replay);
    let (after, played) = attempt.finish();
    let (after, matches) =
        (json::to_value(after), (&played.digest, played.ticks) == (&replay.digest, replay.ticks));
    let [before, after] = [before, after]
        .map(|it| OUTCOME.into_iter().map(|key| (key, it[key].clone())).collect::<Json>());
    let changed = Vec::from_iter(OUTCOME.into_iter().filter(|key| before[key] != after[key]));
    let verdict = match (matches, changed.is_empty()) {
        (true, _) => "matches".into(),
        (false, true) => "goes another way, to the same end".into(),
        (false, false) => format!("differs in {}", changed.join(", ")),
    };
    let data = json!({"playtest": playtest, "run": run, "current": current, "matches": matches, "changed": changed, "original": before, "replayed": after});
    Ok(Reply::new(format!("Run {run} of {playtest} {verdict}."), data))
}
