//! `playcrew playtest` and `playcrew audit`.

mod played;
mod settings;

use std::path::{Path, PathBuf};

use clap::Args;
use playcrew_playtest::Verdict;
use playcrew_project::{Project, Result, json};
use playcrew_studio::replays::Stored;
use playcrew_studio::{Actor, PlaytestId};
use playcrew_tools::Workbench;
use serde_json::{Value as Json, json};

use crate::cli::{Common, Ending};
use crate::gate::{Check, Gate, Reports, save};
use crate::terminal::Terminal;
pub use played::Played;
pub use settings::Settings;

/// Enough that a rate of 0.9 is known to within about 0.06.
pub const CHECKED_RUNS: u32 = 100;

#[derive(Args)]
pub struct Playtest {
    #[command(flatten)]
    settings: Settings,
    /// A name for the report
    #[arg(long)]
    label: Option<String>,
    /// Take no screenshots, and leave the cost of drawing out of est_fps
    #[arg(long)]
    no_screenshots: bool,
    /// Also take a screenshot this often
    #[arg(long, value_name = "SECONDS")]
    screenshot_interval: Option<f64>,
    /// Over all runs, up to 40 [default: 8]
    #[arg(long, value_name = "COUNT")]
    max_screenshots: Option<i64>,
    /// Exit 1 unless this holds, such as 'completion_rate>=0.9'. May be repeated
    #[arg(long = "check", value_name = "EXPR", help_heading = "For CI")]
    checks: Vec<Check>,
    /// Exit 1 if the level plays worse than in this playtest, or in a folder that --out wrote
    #[arg(long, value_name = "ID|DIR", help_heading = "For CI")]
    baseline: Option<String>,
    /// Also write the report here, with all that is needed to play it again elsewhere
    #[arg(long, value_name = "DIR", help_heading = "For CI")]
    out: Option<PathBuf>,
    #[command(flatten)]
    reports: Reports,
}

/// What a command has to show.
struct Told {
    played: Played,
    data: Json,
    gate: Gate,
}

impl Playtest {
    pub fn run(mut self, common: &Common) -> Result<Ending> {
        let reports = std::mem::take(&mut self.reports);
        finish(common, ("playcrew playtest", &reports), self.play(common))
    }

    fn play(self, common: &Common) -> Result<Told> {
        let (bench, terminal) = (common.open()?, Terminal::new(false));
        let baseline = self.baseline.as_deref().map(|it| read_baseline(common, it)).transpose()?;
        let mut arguments = baseline.as_ref().map_or(json!({}), |(_, stored)| json!(stored.config));
        arguments["runs"] =
            if self.checks.is_empty() { arguments["runs"].take() } else { CHECKED_RUNS.into() };
        json::merge(&mut arguments, self.settings.arguments()?);
        json::merge(
            &mut arguments,
            json!({"label": self.label, "screenshots": self.no_screenshots.then_some(false),
            "screenshot_interval": self.screenshot_interval, "max_screenshots": self.max_screenshots}),
        );
        let mut told = call(&bench, &terminal, ("playtest_run", arguments), &self.checks)?;
        told.data["unfinished"] = json!(told.played.unfinished());
        told.gate.notes.extend(
            told.played.findings.iter().map(|it| format!("{}: {}", it.severity, it.summary)),
        );
        if let Some(((home, stored), name)) = baseline.zip(self.baseline) {
            let found = bench.against_baseline((&home, &stored), told.played.id, &terminal)?;
            let holds = found.grounds.confirmed
                && matches!(found.verdict, Verdict::Improved | Verdict::Unchanged);
            told.gate.add(format!("no worse than {name}"), holds, found.describe());
            told.data["baseline"] = json!(found);
        }
        export(&bench, told.played.id, self.out.as_deref()).map(|()| told)
    }
}

/// With the folder that holds its files.
fn read_baseline(common: &Common, name: &str) -> Result<(Project, Stored)> {
    let id = name.parse::<PlaytestId>().ok().filter(|_| !Path::new(name).is_dir());
    let home = Project::open(if id.is_some() { &common.project } else { Path::new(name) })?;
    let stored =
        home.view(|| id.map_or_else(|| Stored::exported(&home), |id| Stored::load(&home, id)))?;
    Ok((home, stored))
}

fn export(bench: &Workbench, id: PlaytestId, folder: Option<&Path>) -> Result<()> {
    let Some(folder) = folder else { return Ok(()) };
    let files = bench.project.view(|| Stored::export(&bench.project, id))?;
    files.iter().try_for_each(|(name, bytes)| save(&folder.join(name), bytes))
}

#[derive(Args)]
pub struct Audit {
    /// Of simulated play, in all [default: 20000]
    #[arg(long)]
    seconds: Option<f64>,
    /// [default: 1]
    #[arg(long)]
    seed: Option<u64>,
    /// The entity to play [default: the first tagged `player`]
    #[arg(long)]
    player: Option<String>,
    /// A name for the report
    #[arg(long)]
    label: Option<String>,
    /// Take no screenshots
    #[arg(long)]
    no_screenshots: bool,
    /// Exit 1 unless this holds, such as 'leaks<=2'. With none, any finding is a miss
    #[arg(long = "check", value_name = "EXPR", num_args = 0..=1, help_heading = "For CI")]
    checks: Vec<Check>,
    /// Also write the report here
    #[arg(long, value_name = "DIR", help_heading = "For CI")]
    out: Option<PathBuf>,
    #[command(flatten)]
    reports: Reports,
}

impl Audit {
    pub fn run(self, common: &Common) -> Result<Ending> {
        let Self { seconds, seed, player, label, no_screenshots, checks, out, reports } = self;
        let arguments = json!({"seconds": seconds, "seed": seed, "player": player, "label": label, "screenshots": no_screenshots.then_some(false)});
        let told = common.open().and_then(|bench| {
            let mut told =
                call(&bench, &Terminal::new(false), ("playtest_audit", arguments), &checks)?;
            let Told { played, gate, .. } = &mut told;
            match (checks.is_empty(), played.findings.as_slice()) {
                (true, []) => gate.add("no findings", true, gate.headline.clone()),
                (true, all) => {
                    all.iter().for_each(|it| gate.add(&it.fingerprint, false, &it.summary))
                }
                (false, all) => gate.notes.extend(all.iter().map(|it| it.summary.clone())),
            }
            export(&bench, played.id, out.as_deref()).map(|()| told)
        });
        finish(common, ("playcrew audit", &reports), told)
    }
}

fn call(
    bench: &Workbench,
    terminal: &Terminal,
    (tool, arguments): (&str, Json),
    checks: &[Check],
) -> Result<Told> {
    let reply = bench.call(&Actor::human("user"), tool, arguments, terminal)?;
    let played: Played = reply.parse()?;
    Ok(Told { gate: played.gate(checks), played, data: reply.data.unwrap_or_default() })
}

fn finish(
    common: &Common,
    (command, reports): (&str, &Reports),
    told: Result<Told>,
) -> Result<Ending> {
    reports.write(command, told.as_ref().map(|it| &it.gate))?;
    let Told { played, mut data, gate } = told?;
    gate.attach(&mut data);
    common.show(data, || played.describe(common) + &gate.describe());
    played.warnings.iter().for_each(|warning| remark!("warning: {warning}"));
    played.bot_errors.iter().for_each(|error| remark!("error [guest_fault]: {error}"));
    Ok(Ending::failed_if(gate.misses() > 0))
}
