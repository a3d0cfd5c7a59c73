//! The log of a run, as it goes.

use std::collections::BTreeMap;
use std::sync::{Mutex, PoisonError};

use playcrew_crew::Log;
use playcrew_project::shorten;
use playcrew_studio::loops::{
    Assignment, Confirmation, Filed, StageKind, StageRecord, StageStatus,
};
use playcrew_studio::roster::Agent;

use super::indented;
use crate::terminal::Terminal;

/// Bytes of a remark that are shown, without `--verbose` and with it.
const EXCERPT: [usize; 2] = [140, 2000];

pub struct LiveLog<'a> {
    pub terminal: &'a Terminal,
    /// Standard output is taken.
    pub is_aside: bool,
    pub is_verbose: bool,
    /// Each member's tokens and dollars.
    pub spent: Mutex<BTreeMap<String, (u64, f64)>>,
}

impl LiveLog<'_> {
    fn line(&self, text: &str) {
        self.terminal.clear();
        if self.is_aside { remark!("{}", text.trim_end()) } else { say!("{}", text.trim_end()) }
    }

    /// Empty if no model has been asked.
    pub fn bill(&self) -> String {
        let spent = self.spent.lock().unwrap_or_else(PoisonError::into_inner);
        match spent.values().fold((0, 0.0), |sum, it| (sum.0 + it.0, sum.1 + it.1)) {
            (0, _) => String::new(),
            (tokens, dollars) => format!("{tokens} tokens, ${dollars:.4}"),
        }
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

    fn briefed(&self, _: &Agent, system: &str) {
        self.is_verbose.then(|| self.line(&indented(system, "    >> ")));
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
                self.bill()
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
        // Models work side by side, so their reports have to say whose they are.
        let is_a_model =
            self.spent.lock().unwrap_or_else(PoisonError::into_inner).contains_key(&member.id);
        self.line(&match is_a_model {
            true => format!("    {} reports:\n{}", member.id, indented(report, "      ")),
            false => indented(report, "    "),
        });
    }
}
