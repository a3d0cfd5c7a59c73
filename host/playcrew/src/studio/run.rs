//! `playcrew studio run`: a live log of a loop, and what it came to.

use clap::Args;
use playcrew_crew::{Brief, Log};
use playcrew_playtest::{Number, Trend};
use playcrew_project::{Code, Result};
use playcrew_studio::feedback::Feedback;
use playcrew_studio::loops::{
    Assignment, Confirmation, Filed, StageKind, StageRecord, StageStatus, Status,
};
use playcrew_studio::playtests::{self, Files};
use playcrew_studio::roster::Agent;
use playcrew_studio::{Actor, Studio};

use crate::cli::{Common, Ending};
use crate::terminal::{Terminal, table};

#[derive(Args, Default)]
pub struct Run {
    /// A loop, or a template to define one from [default: the only loop]
    #[arg(long = "loop", value_name = "NAME")]
    pub name: Option<String>,
    /// Replaces every member's provider. `builtin` needs no model
    #[arg(long, value_name = "NAME")]
    pub provider: Option<String>,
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
    /// Also print prompts and skipped stages
    #[arg(long)]
    pub verbose: bool,
}

impl Run {
    pub fn run(self, common: &Common) -> Result<Ending> {
        let (mut bench, terminal) = (common.open()?, Terminal::new(self.yes));
        bench.saves = !self.no_save;
        let log = LiveLog { terminal: &terminal, is_aside: common.json, is_verbose: self.verbose };
        let brief = Brief {
            name: self.name,
            goal: self.goal,
            iterations: self.iterations,
            provider: self.provider,
            approve: self.approve,
        };
        let status = match playcrew_crew::run(&bench, brief, &terminal, &log) {
            Err(error) if error.code == Code::InvalidArguments => {
                return Ok(Ending::Misused(error));
            }
            status => status?,
        };
        terminal.clear();
        let text =
            Studio::view(&bench.project, &Actor::human("user"), |studio| outcome(studio, &status))?;
        common.show(&status, || text);
        Ok(Ending::failed_if(stages(&status).any(|stage| stage.status == StageStatus::Failed)))
    }
}

fn stages(status: &Status) -> impl Iterator<Item = &StageRecord> {
    status.iterations.iter().flatten().flat_map(|it| &it.stages)
}

fn outcome(studio: &Studio, status: &Status) -> Result<String> {
    let mut text = format!("\n{}\n", status.headline());
    text.extend(status.status.is_under_way().then_some("Run it again with --approve to go on.\n"));
    let was_measured = |item: &&Feedback| {
        stages(status).flat_map(|it| &it.verified).any(|it| it.feedback == item.id)
    };
    let mut shown = Vec::new();
    for (item, decision) in studio
        .feedback
        .items
        .iter()
        .filter(was_measured)
        .filter_map(|item| Some((item, studio.decision_on(item)?)))
    {
        let (effect, pair) =
            (&decision.effect, [decision.effect.playtest_before, decision.effect.playtest_after]);
        text += &format!("\n{} is {}: {}\n", item.id, item.status, item.summary);
        if shown.contains(&pair) {
            text += &format!("  {}\n", effect.describe());
            continue;
        }
        shown.push(pair);
        let figure = |value: Option<Number>| value.map_or("never".into(), |it| it.to_string());
        let rows = effect.metrics.iter().flatten().filter(|(name, row)| {
            row.verdict != Trend::Same || decision.targets.0.contains_key(*name)
        });
        let rows = rows.map(|(name, row)| {
            [name.clone(), figure(row.before), figure(row.after), row.verdict.to_string()]
        });
        text += &indented(&table(["", "Before", "After", ""], rows), "  ");
        for (when, id) in
            ["before:", "after: "].into_iter().zip(pair).filter_map(|(when, id)| Some((when, id?)))
        {
            let runs = playtests::get(studio.project, id)?
                .and_then(|it| it.config.runs)
                .map(|runs| format!(" ({runs} runs)"))
                .unwrap_or_default();
            text += &format!(
                "  Heatmap {when} {}{runs}\n",
                studio.project.root().join(Files::of(id).heatmap.as_str()).display()
            );
        }
    }
    let open: Vec<_> = studio.board.tasks.iter().filter(|task| task.status.is_due()).collect();
    text.extend((!open.is_empty()).then_some("\nStill open:\n"));
    text.extend(open.iter().take(20).map(|task| format!("  {} {}\n", task.id, task.title)));
    Ok(text + if open.len() > 20 { "  and more, which `playcrew studio board` shows" } else { "" })
}

fn indented(text: &str, margin: &str) -> String {
    text.lines().map(|line| format!("{margin}{line}\n")).collect()
}

struct LiveLog<'a> {
    terminal: &'a Terminal,
    /// Standard output is taken.
    is_aside: bool,
    is_verbose: bool,
}

impl LiveLog<'_> {
    fn line(&self, text: &str) {
        self.terminal.clear();
        if self.is_aside { remark!("{}", text.trim_end()) } else { say!("{}", text.trim_end()) }
    }

    fn filed(&self, filed: &[Filed]) {
        filed.iter().for_each(|it| {
            self.line(&format!(
                "    {} {} {}",
                if it.merged { "Seen again:" } else { "Filed" },
                it.id,
                it.summary
            ))
        });
    }
}

impl Log for LiveLog<'_> {
    fn iteration(&self, number: u32) {
        self.line(&format!("\nIteration {number}"));
    }

    fn stage_ended(&self, stage: &StageRecord) {
        match (stage.status, stage.playtest) {
            (StageStatus::Failed, _) => {
                self.line(&format!("  {} failed: {}", stage.title, stage.summary))
            }
            (StageStatus::Skipped, _) if self.is_verbose => {
                self.line(&format!("  {} is skipped: {}", stage.title, stage.summary))
            }
            (_, Some(id)) if stage.kind == StageKind::Playtest => {
                self.line(&format!("  {}, by bots\n    {id}, {}", stage.title, stage.summary))
            }
            _ => {}
        }
        stage.verified.iter().for_each(|it| {
            self.line(&format!("    The fix for {} is measured: {}", it.feedback, it.effect))
        });
        self.filed(&stage.filed);
    }

    fn confirmed(&self, it: &Confirmation) {
        let played = it.playtest.map(|id| format!("{id}, {}", it.summary));
        self.line(&format!(
            "  Confirm on fresh seeds, by bots\n{}",
            indented(
                &played.into_iter().chain(it.miss.clone()).collect::<Vec<_>>().join("\n"),
                "    "
            )
        ));
        self.filed(&it.filed);
    }

    fn assigned(&self, title: &str, member: &Agent, assignment: &Assignment) {
        self.line(&format!(
            "  {title}, by {} ({})",
            member.id,
            member.role.about().title.to_lowercase()
        ));
        self.is_verbose.then(|| self.line(&indented(&assignment.prompt, "    > ")));
    }

    fn reported(&self, report: &str) {
        self.line(&indented(report, "    "));
    }
}
