//! `playcrew studio run`.

mod live;
mod outcome;

use std::path::Path;

use clap::Args;
use playcrew_crew::{MockScript, RunOptions};
use playcrew_project::{Code, Error, Progress, Project, ProjectPath, Result, json};
use playcrew_studio::loop_machine::Status;
use playcrew_studio::{Actor, Studio, playtests};
use playcrew_tools::{NOT_GAME_FOLDERS, Workbench};
use serde_json::json;
use tempfile::TempDir;

use crate::common::{Common, Exit};
use crate::gate::{Check, Gate, ReportArgs, save};
use crate::playtest::{PlaytestReply, RUNS_FOR_CHECKS};
use crate::provider_args::ProviderArgs;
use crate::terminal::Terminal;
use live::LiveLog;

#[derive(Args, Default)]
pub struct Run {
    /// A loop, or a template to define one from [default: the only loop]
    #[arg(long = "loop", value_name = "NAME")]
    pub name: Option<String>,
    /// The most iterations, for this run
    #[arg(long, value_name = "N")]
    pub iterations: Option<i64>,
    /// The goal, for this run
    #[arg(long, value_name = "TEXT")]
    pub goal: Option<String>,
    /// Leave the game's files as they are; the studio's still change
    #[arg(long)]
    pub no_save: bool,
    /// Allow what members would have to ask for
    #[arg(long)]
    pub yes: bool,
    /// Approve every gate that waits for the human
    #[arg(long)]
    pub approve: bool,
    /// Also print prompts, skipped stages and more of what is said
    #[arg(long)]
    pub verbose: bool,
    /// Work on a temporary copy, ask no model, and print the prompts
    #[arg(long)]
    pub dry_run: bool,
    /// Exit 1 unless the loop meets its own stop rules or, if given, this holds on 100 more runs
    #[arg(long = "check", value_name = "EXPR", num_args = 0..=1, help_heading = "For CI")]
    pub checks: Option<Vec<Check>>,
    #[command(flatten)]
    pub reports: ReportArgs,
    #[command(flatten)]
    pub providers: ProviderArgs,
}

impl Run {
    pub fn run(mut self, common: &Common) -> Result<Exit> {
        let reports = std::mem::take(&mut self.reports);
        let gate = self.drive(common);
        reports.write("playcrew studio run", gate.as_ref())?;
        match gate {
            Err(error) if error.code == Code::InvalidArguments => Ok(Exit::UsageError(error)),
            gate => Ok(Exit::failed_if(gate?.failures() > 0)),
        }
    }

    fn drive(self, common: &Common) -> Result<Gate> {
        let (mut bench, terminal) = (common.open()?, Terminal::new(self.yes));
        let mut providers = self.providers.options().load()?;
        providers.script = providers.script.or(self.dry_run.then(MockScript::stub));
        let scratch = self.dry_run.then(TempDir::new).transpose();
        let scratch = scratch.map_err(|cause| Error::io("create", "a temporary folder", cause))?;
        if let Some(scratch) = &scratch {
            // Prompts use the folder's name as the game's name, so the copy keeps it.
            let folder = scratch.path().join(bench.project.name());
            copy(&bench.project, &folder)?;
            bench = Workbench::open(&folder, Some(bench.scene_path()?))?;
        }
        bench.saves = !self.no_save;
        let is_verbose = self.verbose || self.dry_run;
        let log = LiveLog {
            terminal: &terminal,
            uses_stderr: common.json,
            is_verbose,
            spent: Default::default(),
        };
        let run_options = RunOptions {
            name: self.name,
            goal: self.goal,
            iterations: self.iterations,
            providers,
            approve: self.approve,
        };
        let status = playcrew_crew::run(&bench, run_options, &terminal, &log)?;

        let (mut text, mut gate) = Studio::view(&bench.project, &Actor::human("user"), |studio| {
            let mut gate = outcome::gate(studio, &status);
            if self.checks.as_ref().is_some_and(Vec::is_empty) {
                outcome::check(studio, &status, &mut gate)?;
            }
            Ok((outcome::describe(studio, &status, self.dry_run)?, gate))
        })?;
        if terminal.is_cancelled() {
            gate.add("the run is not cancelled", false, "it was stopped with Ctrl-C");
        } else if let Some(checks) = self.checks.filter(|it| !it.is_empty()) {
            gate.outcomes.extend(play_again(&bench, &status, &terminal)?.gate(&checks).outcomes);
        }
        let usage_text = Some(log.usage_text())
            .filter(|it| !it.is_empty())
            .map(|it| format!("The crew used {it}."));
        let closing_notes = Vec::from_iter(
            usage_text
                .into_iter()
                .chain(self.dry_run.then(|| "This was a copy: the project is unchanged.".into())),
        );
        text = text.trim_end().to_owned() + &gate.describe();
        text.extend(closing_notes.iter().map(|it| format!("\n\n{it}")));
        gate.notes.extend(closing_notes);
        let mut data = json!(status);
        gate.attach(&mut data);
        terminal.clear();
        common.show(data, || text);
        Ok(gate)
    }
}

fn copy(project: &Project, folder: &Path) -> Result<()> {
    let is_wanted = |it: &walkdir::DirEntry| {
        it.depth() == 0 || !NOT_GAME_FOLDERS.iter().any(|name| it.file_name() == *name)
    };
    project.view(|| {
        let entries =
            walkdir::WalkDir::new(project.root()).into_iter().filter_entry(is_wanted).flatten();
        for entry in entries.filter(|it| it.path().is_file()) {
            let inside = entry.path().strip_prefix(project.root()).expect("it was found there");
            // What the project itself would refuse to read, such as a link to the outside, is left out.
            let bytes =
                ProjectPath::new(inside.to_string_lossy()).and_then(|path| project.read(&path));
            if let Ok(Some(bytes)) = bytes {
                save(&folder.join(inside), bytes)?;
            }
        }
        Ok(())
    })
}

/// Plays with the settings of the loop's last playtest, on seeds that the crew has not seen.
fn play_again(bench: &Workbench, status: &Status, terminal: &Terminal) -> Result<PlaytestReply> {
    let last = outcome::stages(status).filter_map(|it| it.playtest).last();
    let last =
        last.map(|id| bench.project.view(|| playtests::find(&bench.project, id))).transpose()?;
    let config = last.map(|it| it.config).unwrap_or_default().into_config(&mut Vec::new())?;
    let mut arguments = json!(config);
    json::merge(&mut arguments, json!({"runs": RUNS_FOR_CHECKS, "seed": config.fresh_seed() / 2}));
    bench.call(&Actor::human("user"), "playtest_run", arguments, terminal)?.parse()
}

fn indented(text: &str, margin: &str) -> String {
    text.lines().map(|line| format!("{margin}{line}\n")).collect()
}
