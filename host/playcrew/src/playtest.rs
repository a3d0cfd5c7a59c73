//! `playcrew playtest`, `playcrew merge` and `playcrew audit`.

mod played;
mod settings;

use std::path::{Path, PathBuf};

use clap::Args;
use playcrew_playtest::{Shard, Verdict};
use playcrew_project::{Code, Project, Result, json};
use playcrew_studio::replays::Stored;
use playcrew_studio::{Actor, PlaytestId};
use playcrew_tools::{Reply, Workbench};
use serde_json::{Value as Json, json};

use crate::common::{Common, Ending};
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
    /// Play only the Kth of N parts of the runs, for `playcrew merge`
    #[arg(long, value_name = "K/N", conflicts_with_all = ["checks", "baseline"], help_heading = "For CI")]
    shard: Option<Shard>,
    #[command(flatten)]
    telling: Telling,
}

/// What becomes of a playtest, whether it is played or merged.
#[derive(Args)]
struct Telling {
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
    reports: Reports,
}

#[derive(Args)]
pub struct Merge {
    /// Each shard's playtest, or the folder that its --out wrote
    #[arg(required = true, value_name = "ID|DIR")]
    shards: Vec<String>,
    #[command(flatten)]
    telling: Telling,
}

/// What a command has to show.
struct Told {
    played: Played,
    data: Json,
    gate: Gate,
}

impl Playtest {
    pub fn run(self, common: &Common) -> Result<Ending> {
        let (is_checked, shots) = (!self.telling.checks.is_empty(), self.telling.shots());
        self.telling.tell(common, "playcrew playtest", |bench, terminal, baseline| {
            let mut arguments = baseline.map_or(json!({}), |stored| json!(stored.config));
            arguments["runs"] =
                if is_checked { CHECKED_RUNS.into() } else { arguments["runs"].take() };
            json::merge(&mut arguments, self.settings.arguments()?);
            json::merge(&mut arguments, json!({"label": self.label, "shard": self.shard}));
            json::merge(&mut arguments, shots);
            bench.call(&Actor::human("user"), "playtest_run", arguments, terminal)
        })
    }
}

impl Merge {
    pub fn run(self, common: &Common) -> Result<Ending> {
        let shots = self.telling.shots();
        self.telling.tell(common, "playcrew merge", |bench, terminal, _| {
            let read = self.shards.iter().map(|name| read_playtest(common, name));
            let (homes, stored): (Vec<_>, Vec<_>) = read.collect::<Result<_>>()?;
            let shards = self.shards.into_iter().zip(&homes).zip(stored);
            bench.merge(
                &Vec::from_iter(shards.map(|((name, home), it)| (name, home, it))),
                shots,
                terminal,
            )
        })
    }
}

impl Telling {
    fn shots(&self) -> Json {
        json!({"screenshots": self.no_screenshots.then_some(false), "screenshot_interval": self.screenshot_interval, "max_screenshots": self.max_screenshots})
    }

    /// `make` is given the baseline, if there is one.
    fn tell(
        &self,
        common: &Common,
        command: &str,
        make: impl FnOnce(&Workbench, &Terminal, Option<&Stored>) -> Result<Reply>,
    ) -> Result<Ending> {
        let told = common.open().and_then(|bench| {
            let terminal = Terminal::new(false);
            let baseline =
                self.baseline.as_deref().map(|it| read_playtest(common, it)).transpose()?;
            let mut told = Told::of(
                make(&bench, &terminal, baseline.as_ref().map(|it| &it.1))?,
                &self.checks,
            )?;
            told.data["unfinished"] = json!(told.played.unfinished());
            told.gate.notes.extend(
                told.played.findings.iter().map(|it| format!("{}: {}", it.severity, it.summary)),
            );
            if let Some(((home, stored), name)) = baseline.zip(self.baseline.as_ref()) {
                let found = bench.against_baseline((&home, &stored), told.played.id, &terminal)?;
                let holds = found.grounds.confirmed
                    && matches!(found.verdict, Verdict::Improved | Verdict::Unchanged);
                told.gate.add(format!("no worse than {name}"), holds, found.describe());
                told.data["baseline"] = json!(found);
            }
            export(&bench, told.played.id, self.out.as_deref()).map(|()| told)
        });
        finish(common, (command, &self.reports), told)
    }
}

/// With the folder that holds its files.
fn read_playtest(common: &Common, name: &str) -> Result<(Project, Stored)> {
    let id = name.parse::<PlaytestId>().ok().filter(|_| !Path::new(name).is_dir());
    let home = Project::open(if id.is_some() { &common.project } else { Path::new(name) })
        .map_err(|error| match id {
            Some(_) => error,
            None => Code::NotFound
                .error(format!("there is no playtest or folder `{name}`"))
                .hint("give an id such as P-3, or a folder that --out wrote"),
        })?;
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
    #[arg(long, value_parser = crate::common::seconds, allow_negative_numbers = true)]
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
            let reply = bench.call(
                &Actor::human("user"),
                "playtest_audit",
                arguments,
                &Terminal::new(false),
            )?;
            let mut told = Told::of(reply, &checks)?;
            let Told { played, gate, .. } = &mut told;
            match (checks.is_empty(), played.findings.as_slice()) {
                (true, []) if !gate.doubts.is_empty() => {}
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

impl Told {
    fn of(reply: Reply, checks: &[Check]) -> Result<Self> {
        let played: Played = reply.parse()?;
        Ok(Self { gate: played.gate(checks), played, data: reply.data.unwrap_or_default() })
    }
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
    Ok(gate.ending())
}
