//! `playtest_replay`, and a person's play as a playtest.

use playcrew_playtest::{Attempt, Course, Tape};
use playcrew_project::{Result, json};
use playcrew_sim::Level;
use playcrew_studio::playtests::Played;
use playcrew_studio::replays::Stored;
use playcrew_studio::rights::{Reach, ToolCategory};
use playcrew_studio::{Actor, PlaytestId, Studio};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value as Json, json};

use crate::call::Call;
use crate::{Reply, Tool, Workbench};

/// What tells one outcome of a run from another.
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

impl Workbench {
    /// A stored run, with the level that it was played on or with today's, and what came of it then.
    pub fn stored_run(
        &self,
        id: PlaytestId,
        run: usize,
        is_current: bool,
    ) -> Result<(Course, Tape, Json)> {
        let (level, stored, tape) = self.project.view(|| {
            let stored = Stored::load(&self.project, id)?;
            let tape = stored.tape(&self.project, run)?;
            let files = if is_current {
                playcrew_scene::Inputs::new(&self.project)
            } else {
                stored.files(&self.project)?
            };
            Ok((Level::read(files, Some(&stored.scene))?, stored, tape))
        })?;
        Ok((
            Course::new(level, stored.config)?,
            tape,
            stored.runs.into_iter().nth(run).unwrap_or_default(),
        ))
    }

    pub fn store_play(&self, course: &Course, tapes: &[Tape]) -> Result<PlaytestId> {
        let mut played =
            Played { report: course.report_of_tapes(tapes)?, inputs: course.level.files.clone() };
        Studio::change(&self.project, &Actor::human("user"), |studio| {
            studio.store_playtest(&mut played)
        })
        .map(|it| it.id)
    }
}

#[derive(Deserialize, JsonSchema)]
struct Replay {
    playtest: PlaytestId,
    /// From 0. An audit's finding names its run in `evidence.repro`.
    #[serde(default)]
    run: usize,
    /// Plays today's scene, and not the stored one.
    #[serde(default)]
    current: bool,
}

fn replay(call: &Call, Replay { playtest, run, current }: Replay) -> Result<Reply> {
    let (course, tape, before) = call.bench.stored_run(playtest, run, current)?;
    let mut attempt = Attempt::replaying(&course, &tape)?;
    attempt.play_out(&tape);
    let (after, played) = attempt.finish();
    let (after, matches) =
        (json::to_value(after), (&played.digest, played.ticks) == (&tape.digest, tape.ticks));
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
