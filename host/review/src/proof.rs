//! Judges a mend by the finding's own measure, with both versions played on the same fresh seeds.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;

use playcrew_playtest::{PlayedRun, TestLevel};
use playcrew_project::Result;
use playcrew_results::{Comparison, FindingMetric, Fingerprint, Question, point};
use playcrew_verify::{AuditResult, Difference, Trial};

use crate::fault::{Cause, Fault};
use crate::jumps::tally;
use crate::players::DEFAULT;
use crate::review::Reviewed;
use crate::stage::Job;
use crate::trace::Trace;

pub struct Prover<'a> {
    before: &'a Reviewed,
    after: &'a Reviewed,
    /// By persona, and by whether the earlier side is the level with its blocks still in it.
    trials: BTreeMap<(&'static str, bool), Trial>,
}

impl<'a> Prover<'a> {
    pub fn new(before: &'a Reviewed, after: &'a Reviewed) -> Self {
        Self { before, after, trials: BTreeMap::new() }
    }

    fn trial(&mut self, key @ (persona, is_blocked): (&'static str, bool)) -> Result<&mut Trial> {
        let slot = match self.trials.entry(key) {
            Entry::Occupied(it) => return Ok(it.into_mut()),
            Entry::Vacant(it) => it,
        };
        let [mut old, mut new] =
            [self.before.playtest_as(persona)?, self.after.playtest_as(persona)?];
        if is_blocked {
            old = old.of(self.before.stages[0].playtest.game.clone())?;
            _ = old.guide.set(self.before.guide.clone());
        }
        // Both sides keep out of the same shortcuts, or take them alike.
        if let Some(own) = new.level.guide.take() {
            let obstructions = [&own.obstructions[..], &self.before.guide.obstructions].concat();
            _ = new.guide.set(playcrew_routes::Guide { obstructions, ..(*own).clone() }.into());
        }
        Ok(slot.insert(Trial::new([old, new], Difference::Level)))
    }

    pub fn prove(&mut self, fault: &Fault, job: Job) -> Result<Comparison> {
        let (before, after) = (self.before, self.after);
        let finding = FindingMetric::of(&fault.fingerprint, &[point(fault.position)]);
        let question =
            Question { category: Some(fault.category()), finding, ..Question::default() };
        let persona = fault.tunable.as_ref().map_or(DEFAULT, |it| it.persona);
        let trial = self.trial((persona, fault.stage + 1 < before.stages.len()))?;
        let jump = before.jumps.iter().position(|it| it.position() == fault.position);
        let figures = match (&fault.cause, jump) {
            (Cause::HardJump { tally: Some(_), .. }, Some(at)) => {
                let failures = |level: &TestLevel, run: &PlayedRun| {
                    let trace = Trace::of(level, &run.replay).unwrap_or_default();
                    f64::from(tally(&before.jumps, [&trace].into_iter())[at].failures)
                };
                trial.measure_own(&question, failures, job.progress)?
            }
            _ if fault.fingerprint.counts_incidents() => {
                trial.measure(&question, job.progress, None)?
            }
            _ => {
                // Only a search that got everywhere shows that a trap or a hole is gone.
                let needs_a_whole_search = matches!(
                    fault.fingerprint,
                    Fingerprint::Softlock(_) | Fingerprint::Leak(_) | Fingerprint::Skip(_)
                );
                let result = |reviewed: &Reviewed| AuditResult {
                    metrics: reviewed.metrics(),
                    findings: reviewed
                        .faults
                        .iter()
                        .filter(|it| it.is_same_as(fault))
                        .map(|it| reviewed.record(it, String::new()))
                        .collect(),
                    search_gaps: if needs_a_whole_search {
                        reviewed.audit_gaps.clone()
                    } else {
                        Vec::new()
                    },
                };
                trial.measure_audits(&question, &result(before), &[result(after)], job.progress)?
            }
        };
        Ok(figures.judge(&question))
    }
}
