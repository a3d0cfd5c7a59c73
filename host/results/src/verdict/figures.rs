//! What a trial measured, and the rule that makes a verdict of it.

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use super::{Comparison, Question, Rationale, Row, Trend, Verdict};
use crate::finding_metric::FindingMetric;
use crate::metrics::{COMPLETION, Metrics, Number, SCRIPT_ERRORS};

/// The measurements of a trial. They depend on no target, so they can be stored and judged again.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Figures {
    pub paired_runs: usize,
    pub rows: IndexMap<String, Row>,
    /// The finding's metric is better only because players pass its place less often.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub fewer_passes: bool,
    /// `est_fps` was asked for, so it includes the cost of drawing.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub frames_drawn: bool,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub integrity: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub unchecked: Vec<String>,
    /// Why a player cannot get through the later side, or is not known to.
    #[serde(rename = "blockage", skip_serializing_if = "Option::is_none")]
    pub unplayable_reason: Option<String>,
}

impl Figures {
    /// Whether they have all that the question needs.
    pub fn can_answer(&self, question: &Question) -> bool {
        let targeted =
            question.targets.0.keys().filter(|it| FindingMetric::of_metric(it).is_some());
        let mut needed = targeted.chain(question.finding.as_ref().map(|it| &it.metric));
        needed.all(|it| self.rows.contains_key(it))
            && (self.frames_drawn || !question.counts("est_fps"))
    }

    /// The verdict, if the lead metric or the completion rate already decides it.
    pub fn clear_verdict(&self, question: &Question) -> Option<Verdict> {
        let [lead, completion] = [question.lead(), COMPLETION]
            .map(|name| self.rows.get(name).map(|row| question.oriented(name, row).verdict));
        match lead {
            _ if [lead, completion].contains(&Some(Trend::Worse)) => Some(Verdict::Regressed),
            Some(Trend::Better) if !self.fewer_passes => Some(Verdict::Improved),
            _ => None,
        }
    }

    pub fn judge(&self, question: &Question) -> Comparison {
        let shown =
            self.rows.iter().filter(|(name, _)| question.shows(name) || *name == COMPLETION);
        let rows: IndexMap<_, _> =
            shown.map(|(name, row)| (name.clone(), question.oriented(name, row))).collect();
        let after = Metrics(rows.iter().map(|(name, row)| (name.clone(), row.after)).collect());
        let (lead, unmet) = (question.lead(), question.targets.first_miss(&after));
        let counted = || rows.iter().filter(|(name, _)| question.counts(name));

        let (verdict, reason) = match self.clear_verdict(question) {
            Some(verdict) => (verdict, None),
            None if question.finding.is_some() && !rows.contains_key(lead) => {
                (Verdict::Unmeasured, Some(format!("the earlier playtest has no `{lead}`")))
            }
            None if self.fewer_passes => {
                let why = "players are sent back past it less often, and fare no better when they meet it";
                (Verdict::Unchanged, Some(why.into()))
            }
            None if lead == COMPLETION => {
                let met = (!question.targets.is_empty()).then_some(unmet.is_none());
                // A quicker run sees less of the level, which says nothing about the level.
                let has_new_pace =
                    rows.get("time_to_goal").is_some_and(|it| it.verdict != Trend::Same);
                let telling = counted().filter(|it| !(has_new_pace && it.0 == "coverage"));
                match Verdict::of(&Vec::from_iter(telling.map(|it| it.1.verdict)), met) {
                    // The improvement is in a metric that belongs to another finding.
                    Verdict::Improved if question.finding.is_some() => (Verdict::Unchanged, None),
                    verdict => (verdict, None),
                }
            }
            None => (Verdict::Unchanged, None),
        };
        let is_better = verdict == Verdict::Improved;
        let reason_to_reject = self.reason_to_reject(question, &after).filter(|_| is_better);
        let worse = counted().filter(|it| is_better && it.1.verdict == Trend::Worse);
        Comparison {
            verdict: if reason_to_reject.is_some() { Verdict::Mixed } else { verdict },
            rationale: Rationale {
                confirmed: true,
                reason: reason_to_reject.or(reason),
                paired_runs: self.paired_runs,
                lead: Some(lead.into()),
                trade_offs: worse.map(|it| it.0.clone()).collect(),
                integrity: self.integrity.clone(),
                unchecked: self.unchecked.clone(),
            },
            unmet: unmet.map(String::from),
            rows,
        }
    }

    /// Why the change does not count as a fix, even though the metrics are better.
    fn reason_to_reject(&self, question: &Question, after: &Metrics) -> Option<String> {
        if !self.integrity.is_empty() {
            return Some("the change alters what is being measured".into());
        }
        // One finding stands for all of a level's script errors.
        let errors_remain = question.finding.as_ref().is_some_and(|it| it.metric == SCRIPT_ERRORS)
            && !question.targets.0.contains_key(SCRIPT_ERRORS)
            && after.0.get(SCRIPT_ERRORS) != Some(&Some(Number(0.0)));
        (self.unplayable_reason.clone())
            .or_else(|| question.targets.describe_miss(after))
            .or_else(|| errors_remain.then(|| "script errors remain".into()))
    }
}
