//! A playtest stage. The caller plays, outside the lock, and brings each result back.

use playcrew_project::{Error, Result, json};
use playcrew_results::{FindingRecord, Report};

use crate::feedback::FeedbackStatus;
use crate::loops::{Confirmation, Filed, Loop, LoopStatus, Stage, StageStatus, Verified};
use crate::playtests::{self, Played, Recorded};
use crate::{Case, Measurement, Object, Studio};

const CONFIRMING_RUNS: u32 = 128;
const CONFIRMING_SEED_OFFSET: u64 = 2_000_000;

/// Names one stage of one run, so that a result is dropped if the loop has moved on.
#[derive(Clone, Debug, PartialEq)]
pub struct StageToken {
    name: String,
    place: (u32, u32, usize),
}

/// The playtests that a stage wants.
pub struct PlaytestOrder {
    pub token: StageToken,
    pub title: String,
    /// The stage's own `playtest_run` arguments.
    pub arguments: Object,
    pub purpose: Purpose,
}

pub enum Purpose {
    /// The stage's own playtest. It holds the fixes to measure, each with its baseline playtest.
    Stage(Vec<(Case, Option<Recorded>)>),
    /// Many more runs, on other seeds, before the loop may say that it met its targets.
    Confirmation { runs: u32, seed_offset: u64 },
}

impl StageToken {
    fn of(it: &Loop) -> Self {
        Self {
            name: it.name.clone(),
            place: (it.state.run, it.state.iteration, it.state.stage_index),
        }
    }

    fn origin(&self) -> String {
        format!("studio:loop/{}", self.name)
    }
}

impl Studio<'_> {
    pub(super) fn order(&self, it: &Loop, stage: &Stage) -> Result<PlaytestOrder> {
        let measured =
            it.state.open_record().map(|record| record.verified.as_slice()).unwrap_or_default();
        let mut fixes = Vec::new();
        for item in self
            .feedback
            .items
            .iter()
            .filter(|item| stage.verify_fixed == Some(true) && self.awaits_measuring(item))
        {
            if measured.iter().all(|done| done.feedback != item.id) {
                let case = self.case_of(item);
                let baseline =
                    case.baseline.map(|id| playtests::get(self.project, id)).transpose()?;
                fixes.push((case, baseline.flatten()));
            }
        }
        Ok(PlaytestOrder {
            token: StageToken::of(it),
            title: stage.title.clone(),
            arguments: stage.playtest.clone().unwrap_or_default(),
            purpose: Purpose::Stage(fixes),
        })
    }

    /// What must be played before the iteration can end, if its few runs met the loop's targets.
    pub(super) fn confirmation_due(&self, it: &Loop) -> Option<PlaytestOrder> {
        let (iteration, targets) = (it.state.iterations.last()?, &it.stop.metric_targets);
        let measured = iteration
            .last_measured()
            .filter(|it| !targets.is_empty() && targets.first_miss(&it.metrics).is_none())?;
        let played = measured
            .playtest
            .filter(|_| iteration.confirmation.is_none())
            .and_then(|id| playtests::find(self.project, id).ok())?;
        let mut arguments: Object = serde_json::from_value(json::to_value(played.config)).ok()?;
        arguments.retain(|_, value| !value.is_null());
        let purpose = Purpose::Confirmation {
            runs: CONFIRMING_RUNS,
            seed_offset: CONFIRMING_SEED_OFFSET * u64::from(iteration.n),
        };
        Some(PlaytestOrder {
            token: StageToken::of(it),
            title: "Confirming the targets".into(),
            arguments,
            purpose,
        })
    }

    pub fn confirm_targets(&mut self, token: &StageToken, played: &mut Played) -> Result<()> {
        self.if_still_at(token, |studio, it| {
            let Recorded { id, summary, metrics, .. } = studio.store_playtest(played)?;
            let miss = it.stop.metric_targets.describe_miss(&metrics);
            let left = played.report.search_gaps().first();
            let miss = miss.or(left.map(|why| format!("the audit was not complete: {why}")));
            let miss = miss.map(|why| format!("in {id}, {why}"));
            if played.report.bot_faults == 0 {
                it.state.metrics = metrics;
            }
            let filed =
                if miss.is_some() { studio.file_findings(&played.report)? } else { Vec::new() };
            let miss = miss.or(played.report.bot_errors.first().cloned());
            it.state.this_iteration().confirmation = Some(Confirmation {
                playtest: Some(id),
                summary,
                miss,
                filed,
                unknown: Object::new(),
            });
            Ok(())
        })
    }

    fn file_findings(&mut self, report: &Report) -> Result<Vec<Filed>> {
        let file = |studio: &mut Self, finding: &FindingRecord| {
            let (item, merged) = studio.submit_feedback(finding.clone().into())?;
            Ok(Filed {
                id: item.id,
                merged,
                summary: finding.summary.clone(),
                unknown: Object::new(),
            })
        };
        self.on_behalf_of(format!("bot:{}", report.config.policy), |studio| {
            // What is left of a hazard that has been eased is no new finding.
            let is_mended = |finding: &FindingRecord| {
                let mut verified =
                    studio.feedback.items.iter().filter(|it| it.status == FeedbackStatus::Verified);
                finding.evidence.shows_a_fair_challenge()
                    && verified.any(|it| it.fingerprint == finding.fingerprint)
            };
            let mut findings = report.finding_records();
            findings.retain(|it| !is_mended(it));
            findings.iter().map(|it| file(studio, it)).collect()
        })
    }

    fn if_still_at(
        &mut self,
        token: &StageToken,
        work: impl FnOnce(&mut Self, &mut Loop) -> Result<()>,
    ) -> Result<()> {
        self.with_loop(&token.name, |studio, it| {
            let is_current = it.state.status == LoopStatus::Running && StageToken::of(it) == *token;
            if is_current {
                studio.on_behalf_of(token.origin(), |studio| work(studio, it))
            } else {
                Ok(())
            }
        })
    }

    /// Stores a playtest that was played only to measure these fixes.
    pub fn measure_fixes(
        &mut self,
        token: &StageToken,
        played: &mut Played,
        fixes: Vec<Measurement>,
    ) -> Result<()> {
        self.if_still_at(token, |studio, it| studio.store_and_measure(it, played, fixes).map(drop))
    }

    fn store_and_measure(
        &mut self,
        it: &mut Loop,
        played: &mut Played,
        fixes: Vec<Measurement>,
    ) -> Result<Recorded> {
        let recorded = self.store_playtest(played)?;
        for fix in fixes {
            let feedback = fix.item;
            if !self.item(feedback).is_ok_and(|item| self.awaits_measuring(item)) {
                continue;
            }
            let effect = self.measure(fix, recorded.id)?.status;
            let verified = Verified { feedback, effect, unknown: Object::new() };
            if let Some(record) = it.state.open_record_mut() {
                record.verified.push(verified);
            }
        }
        Ok(recorded)
    }

    /// Ends the stage with its own playtest, which also measures `fixes`.
    pub fn finish_playtest(
        &mut self,
        token: &StageToken,
        played: &mut Played,
        fixes: Vec<Measurement>,
    ) -> Result<()> {
        self.if_still_at(token, |studio, it| {
            let recorded = studio.store_and_measure(it, played, fixes)?;
            let (report, files_feedback) = (
                &played.report,
                it.current_stage().is_some_and(|stage| stage.file_feedback != Some(false)),
            );
            let filed = if files_feedback { studio.file_findings(report)? } else { Vec::new() };
            let has_no_bot_faults = report.bot_faults == 0;
            if let Some(record) = it.state.open_record_mut() {
                (record.playtest, record.filed) = (Some(recorded.id), filed);
                if has_no_bot_faults {
                    record.metrics = recorded.metrics.clone();
                    it.state.metrics = recorded.metrics;
                }
            }
            let summary = [recorded.summary]
                .into_iter()
                .chain(report.bot_errors.first().cloned())
                .collect::<Vec<_>>()
                .join("; ");
            studio.close_stage(
                it,
                if has_no_bot_faults { StageStatus::Done } else { StageStatus::Failed },
                Some(summary),
            );
            Ok(())
        })
    }

    pub fn fail_playtest(&mut self, token: &StageToken, error: &Error) -> Result<()> {
        self.if_still_at(token, |studio, it| {
            match it.current_stage() {
                Some(_) => studio.close_stage(it, StageStatus::Failed, Some(error.message.clone())),
                None => {
                    it.state.this_iteration().confirmation = Some(Confirmation {
                        miss: Some(error.message.clone()),
                        ..Confirmation::default()
                    })
                }
            }
            Ok(())
        })
    }
}
