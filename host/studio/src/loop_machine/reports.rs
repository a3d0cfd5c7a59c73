//! What a running loop is told: reports, sign-offs and approvals.

use playcrew_project::{Code, Result, shorten};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::loops::{Loop, LoopStatus, StageKind, StageStatus, StoredReport};
use crate::record::add_once;
use crate::usage::Spent;
use crate::{Object, Studio};

const MAX_REPORT_BYTES: usize = 8000;

#[derive(Debug, Deserialize, JsonSchema)]
pub struct StageReport {
    /// Default: the caller.
    pub agent: Option<String>,
    #[serde(default)]
    pub report: String,
    /// Counts for a decider only.
    #[serde(default)]
    pub signoff: bool,
    pub usage: Option<Spent>,
}

#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Advance {
    pub reports: Vec<StageReport>,
    /// The human's answer at a gate; false stops the loop.
    pub approve: Option<bool>,
    /// A decider signs off this iteration.
    pub signoff: bool,
    /// Ends the stage without waiting for more reports.
    pub complete_stage: bool,
}

impl Studio<'_> {
    /// Returns remarks for the caller, such as that a report came unexpectedly.
    pub fn advance_loop(&mut self, name: &str, advance: Advance) -> Result<Vec<String>> {
        if advance.signoff || advance.complete_stage {
            self.require_decider("sign off or end a stage")?;
        }
        if advance.approve.is_some() {
            self.require_human("answer an approval gate")?;
        }
        self.with_loop(name, |studio, it| {
            it.check_under_way()?;
            let mut remarks = Vec::new();
            for report in advance.reports {
                remarks.extend(studio.take_report(it, report)?);
            }
            if advance.signoff {
                add_once(&mut it.state.this_iteration().signoffs, studio.actor.name().into());
            }
            let is_at_gate = it.state.status == LoopStatus::AwaitingApproval;
            match (advance.approve, it.state.open_record_mut()) {
                (Some(approved), Some(record)) if is_at_gate => {
                    (record.approved, record.status) = (Some(approved), StageStatus::Running);
                    it.state.status = LoopStatus::Running;
                    if !approved {
                        studio.end(
                            it,
                            LoopStatus::Stopped,
                            format!(
                                "{} declined the stage `{}`",
                                studio.actor.name(),
                                it.state.stage
                            ),
                        );
                    }
                }
                (_, Some(record))
                    if advance.complete_stage
                        && !is_at_gate
                        && record.kind == StageKind::Agents =>
                {
                    studio.close_stage(it, StageStatus::Done, None);
                }
                (Some(_), _) => remarks.push("No gate was waiting for an answer.".into()),
                _ => {}
            }
            Ok(remarks)
        })
    }

    fn take_report(&mut self, it: &mut Loop, report: StageReport) -> Result<Option<String>> {
        let member = self.reporter(report.agent.as_deref())?.clone();
        if let Some(spent) = &report.usage {
            self.report_usage(Some(&member.id), spent)?;
        }
        let is_awaited = it.state.pending.contains(&member.id);
        let signoff = is_awaited
            && member.is_decider()
            && (report.signoff || report.report.trim_start().starts_with("SIGNOFF"));
        if signoff {
            add_once(&mut it.state.this_iteration().signoffs, member.id.clone());
        }
        it.state.pending.retain(|id| *id != member.id);
        let kept = StoredReport {
            agent: member.id.clone(),
            report: shorten(&report.report, MAX_REPORT_BYTES).into(),
            signoff,
            unknown: Object::new(),
        };
        let record = it.state.this_iteration().stages.last_mut();
        let record = record.ok_or_else(|| {
            Code::InvalidState.error("no stage has begun").hint("advance the loop without reports")
        })?;
        if is_awaited { &mut record.reports } else { &mut record.notes }.push(kept);
        let awaited =
            if it.state.pending.is_empty() { "nobody".into() } else { it.state.pending.join(", ") };
        Ok((!is_awaited).then(|| {
            format!(
                "The report of {} is kept as a note: the stage `{}` waits for {awaited}.",
                member.id, it.state.stage
            )
        }))
    }
}
