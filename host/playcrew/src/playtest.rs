//! `playcrew playtest` and `playcrew audit`.

use std::path::PathBuf;

use clap::Args;
use playcrew_playtest::{Finding, Metrics, PersonaArguments};
use playcrew_project::{Error, Result};
use playcrew_studio::Actor;
use playcrew_studio::playtests::Files;
use serde::Deserialize;
use serde_json::json;

use crate::call::parse_json;
use crate::cli::{Common, Ending};
use crate::terminal::{Terminal, table};

#[derive(Args)]
pub struct Playtest {
    /// The bot: goal_seeker, explorer, random, scripted, or one of the project's [default: goal_seeker]
    #[arg(long)]
    policy: Option<String>,
    /// How many times it plays, up to 10,000 [default: 1]
    #[arg(long)]
    runs: Option<i64>,
    /// Simulated seconds for each run [default: 30]
    #[arg(long)]
    seconds: Option<f64>,
    /// The first run's seed [default: 1]
    #[arg(long)]
    seed: Option<u64>,
    /// newcomer, speedrunner or explorer
    #[arg(long)]
    persona: Option<String>,
    /// Seconds between decisions, 0.02 to 3
    #[arg(long)]
    reaction_time: Option<f64>,
    /// 0 to 1
    #[arg(long)]
    skill: Option<f64>,
    /// 0 to 1
    #[arg(long)]
    curiosity: Option<f64>,
    /// Seconds without progress before it gives up
    #[arg(long)]
    patience: Option<f64>,
    /// Play as this member of the roster does
    #[arg(long, value_name = "ID")]
    agent: Option<String>,
    /// The entity to play [default: the first tagged `player`]
    #[arg(long)]
    player: Option<String>,
    /// How near to a goal counts as reaching it, in metres [default: 1]
    #[arg(long)]
    goal_radius: Option<f64>,
    /// The policy's own options, as a JSON object
    #[arg(long, value_name = "JSON")]
    options: Option<String>,
    /// A JSON file of timed input, for the `scripted` policy
    #[arg(long, value_name = "FILE")]
    script: Option<PathBuf>,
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
}

#[derive(Deserialize)]
struct Perf {
    renderer: String,
    software_renderer: bool,
}

#[derive(Deserialize)]
struct Played {
    id: String,
    summary: String,
    metrics: Metrics,
    perf: Perf,
    screenshots: Vec<serde::de::IgnoredAny>,
    findings: Vec<Finding>,
    files: Files,
    warnings: Vec<String>,
    bot_errors: Vec<String>,
}

impl Playtest {
    pub fn run(self, common: &Common) -> Result<Ending> {
        let Self { reaction_time, skill, curiosity, patience, .. } = self;
        let named =
            self.persona.as_deref().map(PersonaArguments::named).transpose()?.unwrap_or_default();
        let read = |path: &PathBuf| {
            parse_json(
                &path.to_string_lossy(),
                &std::fs::read(path).map_err(|cause| Error::io("read", path.display(), cause))?,
            )
        };
        let script = self.script.as_ref().map(read).transpose()?;
        let arguments = json!({
            "policy": self.policy.or(script.as_ref().map(|_| "scripted".into())), "runs": self.runs, "seconds": self.seconds, "seed": self.seed,
            "persona": PersonaArguments { reaction_time, skill, curiosity, patience }.or(named), "agent": self.agent, "player": self.player,
            "goal_radius": self.goal_radius, "options": self.options.map(|text| parse_json("--options", text.as_bytes())).transpose()?,
            "script": script, "label": self.label, "screenshots": self.no_screenshots.then_some(false),
            "screenshot_interval": self.screenshot_interval, "max_screenshots": self.max_screenshots,
        });
        play(common, "playtest_run", arguments)
    }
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
}

impl Audit {
    pub fn run(self, common: &Common) -> Result<Ending> {
        let Self { seconds, seed, player, label, no_screenshots } = self;
        play(
            common,
            "playtest_audit",
            json!({"seconds": seconds, "seed": seed, "player": player, "label": label, "screenshots": no_screenshots.then_some(false)}),
        )
    }
}

fn play(common: &Common, tool: &str, arguments: serde_json::Value) -> Result<Ending> {
    let reply =
        common.open()?.call(&Actor::human("user"), tool, arguments, &Terminal::new(false))?;
    let played: Played = reply.parse()?;
    common.show(&reply.data, || played.describe(common));
    played.warnings.iter().for_each(|warning| remark!("warning: {warning}"));
    played.bot_errors.iter().for_each(|error| remark!("error [guest_fault]: {error}"));
    Ok(Ending::failed_if(!played.bot_errors.is_empty()))
}

impl Played {
    fn describe(&self, common: &Common) -> String {
        let figures =
            self.metrics.0.iter().map(|(name, value)| {
                [name.clone(), value.map_or("never".into(), |it| it.to_string())]
            });
        let findings = self
            .findings
            .iter()
            .map(|it| [it.severity.to_string(), it.category.to_string(), it.summary.clone()]);
        let findings = if self.findings.is_empty() {
            "No findings.".into()
        } else {
            table(["Severity", "Category", "Finding"], findings)
        };
        let [page, report, heatmap] = [&self.files.page, &self.files.report, &self.files.heatmap]
            .map(|path| common.project.join(path.as_str()));
        let figures = table(["Metric", "Value"], figures);
        let Perf { renderer, software_renderer } = &self.perf;
        let drawn = match (self.screenshots.len(), software_renderer) {
            (count, true) => format!(
                "\nScreenshots beside it: {count}, by {renderer}. With no graphics card, est_fps is low."
            ),
            (0, false) => String::new(),
            (count, false) => format!("\nScreenshots beside it: {count}, by {renderer}."),
        };
        format!(
            "{}, {}\n\n{figures}\n\n{findings}\n\nPage:    {}\nReport:  {}\nHeatmap: {}{drawn}",
            self.id,
            self.summary,
            page.display(),
            report.display(),
            heatmap.display()
        )
    }
}
