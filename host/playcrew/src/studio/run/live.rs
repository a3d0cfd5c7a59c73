//! The log of a run, as it goes.

use std::collections::BTreeMap;
use std::sync::{Mutex, PoisonError};

use playcrew_crew::Log;
use playcrew_project::shorten;
use playcrew_studio::agent::Agent;
use playcrew_studio::loop_machine::Assignment;
use playcrew_studio::loops::{Confirmation, Filed, StageKind, StageRecord, StageStatus};

use super::indented;
use crate::terminal::Terminal;

/// How many bytes of a member's remark are shown, without `--verbose` and with it.
const EXCERPT: [usize; 2] = [140, 2000];

pub struct LiveLog<'a> {
    pub terminal: &'a Terminal,
    /// Set with `--json`, which needs standard output to itself.
    pub uses_stderr: bool,
    pub is_verbose: bool,
    /// Each member's tokens and dollars.
    pub spent: Mutex<BTreeMap<String, (u64, f64)>>,
}

impl LiveLog<'_> {
    fn line(&self, text: &str) {
        self.terminal.clear();
        if self.uses_stderr {
            print_err!("{}", text.trim_end())
        } else {
            print_out!("{}", text.trim_end())
        }
    }

    /// The crew's tokens and cost so far. It is empty if no model has been asked.
    pub fn usage_text(&self) -> String {
        let spent = self.spent.lock().unwrap_or_else(PoisonError::into_inner);
        match spent.values().fold((0, 0.0), |sum, it| (sum.0 + it.0, sum.1 + it.1)) {
            (0, _) => String::new(),
            (tokens, dollars) => format!("{tokens} tokens, ${dollars:.4}"),
        }
    }

    fn filed(&self, filed: &[Filed]) {
        for item in filed {
            let verb = if item.merged { "Seen again:" } else { "Filed" };
            self.line(&format!("    {verb} {} {}", item.id, item.summary));
        }
    }
}

impl Log for LiveLog<'_> {
    fn reviewed(&self, member: &Agent, report: &str) {
        self.line(&format!("\nReview, by {}\n{}", member.id, indented(report, "  ")));
    }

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
        for fix in &stage.verified {
            self.line(&format!("    The fix for {} is measured: {}", fix.feedback, fix.effect));
        }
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
        if self.is_verbose {
            self.line(&indented(&assignment.prompt, "    > "));
        }
    }

    fn briefed(&self, _: &Agent, system: &str) {
        if self.is_verbose {
            self.line(&indented(system, "    >> "));
        }
    }

    fn answered(&self, member: &Agent, tokens: u64, dollars: f64) {
        self.spent
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .insert(member.id.clone(), (tokens, dollars));
        if tokens > 0 {
            self.line(&format!(
                "    {}: {tokens} tokens, ${dollars:.4} (the crew: {})",
                member.id,
                self.usage_text()
            ));
        }
    }

    fn remark(&self, member: &Agent, text: &str) {
        let excerpt =
            shorten(text.trim(), EXCERPT[usize::from(self.is_verbose)]).replace('\n', " ");
        let more = if excerpt.len() < text.trim().len() { "…" } else { "" };
        self.line(&format!("    {}: {excerpt}{more}", member.id));
    }

    fn reported(&self, member: &Agent, report: &str) {
        // Models work in parallel, so each report has to name its member.
        let is_a_model =
            self.spent.lock().unwrap_or_else(PoisonError::into_inner).contains_key(&member.id);
        self.line(&match is_a_model {
            true => format!("    {} reports:\n{}", member.id, indented(report, "      ")),
            false => indented(report, "    "),
        });
    }
}
