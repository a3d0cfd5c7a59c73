//! `playcrew playtest` and `playcrew audit`.

mod reply;
mod settings;

use std::path::{Path, PathBuf};

use clap::Args;
use playcrew_project::{Code, Project, Result, json};
use playcrew_results::{Shard, Verdict};
use playcrew_studio::replays::Stored;
use playcrew_studio::{Actor, PlaytestId};
use playcrew_tools::{Reply, Workbench};
use serde_json::{Value as Json, json};

use crate::common::{Common, Exit};
use crate::gate::{Check, Gate, ReportArgs, save};
use crate::terminal::{Terminal, print_warnings};
pub use reply::PlaytestReply;
pub use settings::PlaytestArgs;

/// With this many runs, a rate of 0.9 is known to within about 0.06.
pub const RUNS_FOR_CHECKS: u32 = 100;

#[derive(Args)]
pub struct Playtest {
    #[command(flatten)]
    settings: PlaytestArgs,
    /// A name for the report
    #[arg(long)]
    label: Option<String>,
    /// Play only the Kth of N parts of the runs, for `playcrew merge`
    #[arg(long, value_name = "K/N", conflicts_with_all = ["checks", "baseline"], help_heading = "For CI")]
    shard: Option<Shard>,
    #[command(flatten)]
    output: OutputArgs,
}

/// The flags that `playtest` and `merge` share: screenshots, checks and files to write.
#[derive(Args)]
pub struct OutputArgs {
    /// Take no screenshots, and leave the cost of drawing out of est_fps
    #[arg(long)]
    no_screenshots: bool,
    /// Also take a screenshot this often
    #[arg(long, value_name = "SECONDS", value_parser = crate::common::finite)]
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
    reports: ReportArgs,
}

/// A playtest's reply, parsed and as JSON, with the outcomes of its checks.
struct CheckedPlaytest {
    played: PlaytestReply,
    data: Json,
    gate: Gate,
}

impl Playtest {
    pub fn run(self, common: &Common) -> Result<Exit> {
        let (is_checked, screenshot_arguments) =
            (!self.output.checks.is_empty(), self.output.screenshot_arguments());
        self.output.run_and_report(
            common,
            ("playcrew playtest", false),
            |bench, terminal, baseline| {
                let mut arguments = baseline.map_or(json!({}), |stored| json!(stored.config));
                let runs = arguments["runs"].as_u64().unwrap_or(1);
                arguments["runs"] = if is_checked { RUNS_FOR_CHECKS.into() } else { runs.into() };
                json::merge(&mut arguments, self.settings.arguments()?);
                json::merge(&mut arguments, json!({"label": self.label, "shard": self.shard}));
                json::merge(&mut arguments, screenshot_arguments);
                bench.call(&Actor::human("user"), "playtest_run", arguments, terminal)
            },
        )
    }
}

impl OutputArgs {
    pub fn is_for_ci(&self) -> bool {
        let Self { checks, baseline, out, reports, .. } = self;
        !checks.is_empty()
            || baseline.is_some()
            || out.is_some()
            || *reports != ReportArgs::default()
    }

    pub fn screenshot_arguments(&self) -> Json {
        json!({"screenshots": self.no_screenshots.then_some(false), "screenshot_interval": self.screenshot_interval, "max_screenshots": self.max_screenshots})
    }

    /// Runs `play`, which is given the baseline if there is one, and then checks and prints its
    /// playtest.
    pub fn run_and_report(
        &self,
        common: &Common,
        (command, is_an_audit): (&str, bool),
        play: impl FnOnce(&Workbench, &Terminal, Option<&Stored>) -> Result<Reply>,
    ) -> Result<Exit> {
        let checked = common.open().and_then(|bench| {
            let terminal = Terminal::new(false);
            let baseline =
                self.baseline.as_deref().map(|it| read_playtest(common, it)).transpose()?;
            let mut checked = CheckedPlaytest::of(
                play(&bench, &terminal, baseline.as_ref().map(|it| &it.1))?,
                &self.checks,
            )?;
            if is_an_audit {
                checked.judge_findings(&self.checks);
            } else {
                checked.data["unfinished"] = json!(checked.played.unfinished());
                let findings = checked.played.findings.iter();
                checked
                    .gate
                    .notes
                    .extend(findings.map(|it| format!("{}: {}", it.severity, it.summary)));
            }
            if let Some(((project, stored), name)) = baseline.zip(self.baseline.as_ref()) {
                let found =
                    bench.against_baseline((&project, &stored), checked.played.id, &terminal)?;
                let holds = found.rationale.confirmed
                    && matches!(found.verdict, Verdict::Improved | Verdict::Unchanged);
                checked.gate.add(format!("no worse than {name}"), holds, found.describe());
                checked.data["baseline"] = json!(found);
            }
            export(&bench, checked.played.id, self.out.as_deref()).map(|()| checked)
        });
        finish(common, (command, &self.reports), checked)
    }
}

/// Reads a playtest by its id or from an exported folder. Also returns the project that holds its
/// files.
pub fn read_playtest(common: &Common, name: &str) -> Result<(Project, Stored)> {
    let id = name.parse::<PlaytestId>().ok().filter(|_| !Path::new(name).is_dir());
    let project = Project::open(if id.is_some() { &common.project } else { Path::new(name) })
        .map_err(|error| match id {
            Some(_) => error,
            None => Code::NotFound
                .error(format!("there is no playtest or folder `{name}`"))
                .hint("give an id such as P-3, or a folder that --out wrote"),
        })?;
    let stored = project
        .view(|| id.map_or_else(|| Stored::exported(&project), |id| Stored::load(&project, id)))?;
    Ok((project, stored))
}

pub fn export(bench: &Workbench, id: PlaytestId, folder: Option<&Path>) -> Result<()> {
    let Some(folder) = folder else { return Ok(()) };
    let files = bench.project.view(|| Stored::export(&bench.project, id))?;
    files.iter().try_for_each(|(name, bytes)| save(&folder.join(name), bytes))
}

#[derive(Args)]
pub struct Audit {
    /// Of simulated play, in all [default: 20000, more for vast ground, less for a Godot game]
    #[arg(long, value_parser = crate::common::seconds, allow_negative_numbers = true)]
    seconds: Option<f64>,
    /// A bot of your own, to explore beside the built-in ones
    #[arg(long)]
    policy: Option<String>,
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
    /// Do only the Kth of N parts of the work on a vast level, for `playcrew merge`
    #[arg(long, value_name = "K/N", conflicts_with = "checks", help_heading = "For CI")]
    shard: Option<Shard>,
    /// Also write the report here
    #[arg(long, value_name = "DIR", help_heading = "For CI")]
    out: Option<PathBuf>,
    #[command(flatten)]
    reports: ReportArgs,
}

impl Audit {
    pub fn run(self, common: &Common) -> Result<Exit> {
        let Self {
            seconds,
            policy,
            seed,
            player,
            label,
            no_screenshots,
            checks,
            shard,
            out,
            reports,
        } = self;
        let arguments = json!({"seconds": seconds, "policy": policy, "seed": seed, "player": player, "label": label, "shard": shard, "screenshots": no_screenshots.then_some(false)});
        let checked = common.open().and_then(|bench| {
            let reply = bench.call(
                &Actor::human("user"),
                "playtest_audit",
                arguments,
                &Terminal::new(false),
            )?;
            let mut checked = CheckedPlaytest::of(reply, &checks)?;
            if shard.is_none() {
                checked.judge_findings(&checks);
            }
            export(&bench, checked.played.id, out.as_deref()).map(|()| checked)
        });
        finish(common, ("playcrew audit", &reports), checked)
    }
}

impl CheckedPlaytest {
    fn of(reply: Reply, checks: &[Check]) -> Result<Self> {
        let played: PlaytestReply = reply.parse()?;
        Ok(Self { gate: played.gate(checks), played, data: reply.data.unwrap_or_default() })
    }

    /// With no checks, each of an audit's findings is a miss.
    fn judge_findings(&mut self, checks: &[Check]) {
        let Self { played, gate, .. } = self;
        match (checks.is_empty(), played.findings.as_slice()) {
            (true, []) if !gate.inconclusive.is_empty() => {}
            (true, []) => gate.add("no findings", true, gate.headline.clone()),
            (true, all) => {
                for finding in all {
                    gate.add(finding.fingerprint.to_string(), false, &finding.summary);
                }
            }
            (false, all) => gate.notes.extend(all.iter().map(|it| it.summary.clone())),
        }
    }
}

fn finish(
    common: &Common,
    (command, reports): (&str, &ReportArgs),
    checked: Result<CheckedPlaytest>,
) -> Result<Exit> {
    reports.write(command, checked.as_ref().map(|it| &it.gate))?;
    let CheckedPlaytest { played, mut data, gate } = checked?;
    gate.attach(&mut data);
    common.show(data, || played.describe(common) + &gate.describe());
    print_warnings(&played.warnings);
    for error in &played.bot_errors {
        print_err!("error [guest_fault]: {error}");
    }
    Ok(gate.exit())
}
