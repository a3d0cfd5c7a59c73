//! What a comparison asks, and the form of its answer.

mod figures;

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use crate::finding::Category;
use crate::finding_metric::FindingMetric;
use crate::metrics::{COMPLETION, Metrics, Number};
use crate::target::Targets;
pub use figures::Figures;

const TOLERANCE: f64 = 0.05;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Trend {
    Same,
    Better,
    Worse,
    Changed,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Row {
    pub before: Option<Number>,
    pub after: Option<Number>,
    pub delta: Option<Number>,
    /// `delta` as a fraction of `before`, or only its sign if `before` is zero.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub change: Option<Number>,
    /// The 99.5% confidence interval of `delta`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub interval: Option<[Number; 2]>,
    pub verdict: Trend,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    Improved,
    Regressed,
    Mixed,
    Unchanged,
    Unmeasured,
}

impl Verdict {
    /// Combines the trends of the rows into one verdict.
    pub(crate) fn of(trends: &[Trend], targets_met: Option<bool>) -> Self {
        match (trends.contains(&Trend::Better), trends.contains(&Trend::Worse), targets_met) {
            _ if trends.is_empty() => Self::Unmeasured,
            // A target that was met all along proves no fix.
            (false, false, _) => Self::Unchanged,
            (true, false, None | Some(true)) => Self::Improved,
            (false, true, None | Some(false)) => Self::Regressed,
            _ => Self::Mixed,
        }
    }
}

/// What a verdict rests on.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Rationale {
    /// Both sides were played again, on the same fresh seeds.
    pub confirmed: bool,
    /// Why it is not confirmed, or what kept it from `improved`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    #[serde(default)]
    pub paired_runs: usize,
    /// The metric that decides.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub lead: Option<String>,
    /// What got worse beside an improvement.
    #[serde(default)]
    pub trade_offs: Vec<String>,
    /// Changes to what the runs are measured against.
    #[serde(default)]
    pub integrity: Vec<String>,
    /// Such changes as could not be looked for.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub unchecked: Vec<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Comparison {
    #[serde(rename = "metrics")]
    pub rows: IndexMap<String, Row>,
    pub verdict: Verdict,
    #[serde(flatten)]
    pub rationale: Rationale,
    /// The first target that the later side misses.
    #[serde(skip)]
    pub unmet: Option<String>,
}

/// What a comparison has to decide. The default asks whether a level plays better on the whole.
#[derive(Clone, Debug, Default)]
pub struct Question {
    /// The category of the feedback whose fix is measured.
    pub category: Option<Category>,
    pub targets: Targets,
    pub finding: Option<FindingMetric>,
}

impl Question {
    /// Feedback needs a finding's metric or a target, since any other metric may be about something
    /// else.
    pub fn is_measurable(&self) -> bool {
        self.category.is_none() || self.finding.is_some() || !self.targets.is_empty()
    }

    /// The metric that decides the verdict: the finding's, else the first target's, else
    /// completion.
    pub fn lead(&self) -> &str {
        let finding = self.finding.as_ref().map(|it| &it.metric);
        finding.or(self.targets.0.keys().next()).map_or(COMPLETION, String::as_str)
    }

    /// Whether the metric affects the verdict.
    pub fn counts(&self, metric: &str) -> bool {
        let is_usual = match self.category.map(Category::metrics) {
            None | Some([]) => {
                Metrics::higher_is_better(metric).is_some() && !Metrics::is_timing(metric)
            }
            Some(usual) => usual.contains(&metric),
        };
        self.is_measurable()
            && (is_usual || metric == self.lead() || self.targets.0.contains_key(metric))
    }

    pub(crate) fn shows(&self, metric: &str) -> bool {
        self.category.is_none() || self.counts(metric)
    }

    /// The row, with its trend judged by the direction of the metric's target, if it has one.
    pub(crate) fn oriented(&self, metric: &str, row: &Row) -> Row {
        let target = self.targets.0.get(metric).filter(|_| row.verdict != Trend::Same);
        let verdict = target.zip(row.delta).map_or(row.verdict, |(target, delta)| {
            Trend::of(target.wants_higher(metric, row.before.map(|it| it.0)), delta.0 > 0.0)
        });
        Row { verdict, ..row.clone() }
    }
}

impl Trend {
    fn of(wants_higher: Option<bool>, has_risen: bool) -> Self {
        match wants_higher {
            Some(higher) if higher == has_risen => Self::Better,
            Some(_) => Self::Worse,
            None => Self::Changed,
        }
    }
}

impl Rationale {
    /// What a reader has to know beside the verdict.
    pub fn caveats(&self) -> impl Iterator<Item = String> {
        let reason = self.reason.as_ref().filter(|_| !self.confirmed || self.integrity.is_empty());
        let reason = reason
            .map(|why| if self.confirmed { why.clone() } else { format!("not confirmed: {why}") });
        let unchecked = self.unchecked.iter().map(|it| format!("unchecked: {it}"));
        reason.into_iter().chain(self.integrity.iter().cloned()).chain(unchecked)
    }
}

impl Row {
    /// Judges the trend by the tolerance alone, with no confidence interval. `None` means "never",
    /// which is more than any number.
    pub fn new(metric: &str, before: Option<f64>, after: Option<f64>) -> Self {
        let [from, to] = [before, after].map(|value| value.unwrap_or(f64::INFINITY));
        let delta = Some(to - from).filter(|delta| delta.is_finite());
        let floor = match metric {
            "est_fps" => 5.0,
            _ if Metrics::is_timing(metric) => 0.5,
            _ => 0.0,
        };
        let is_small = |delta: f64| delta.abs() <= (TOLERANCE * from.abs()).max(floor) + 1e-9;
        let verdict = match delta.is_some_and(is_small) {
            true => Trend::Same,
            false => Trend::of(Metrics::higher_is_better(metric), to > from),
        };
        let sign = |delta: f64| f64::from(delta > 0.0) - f64::from(delta < 0.0);
        let change = delta.map(|it| if from == 0.0 { sign(it) } else { it / from.abs() });
        let [before, after, delta, change] =
            [before, after, delta, change].map(|it| it.map(Number::of));
        Self { before, after, delta, change, interval: None, verdict }
    }

    /// Such as `deaths 2.5 → 0.4`.
    pub fn describe(&self, metric: &str) -> String {
        format!("{metric} {} → {}", Number::or_never(self.before), Number::or_never(self.after))
    }
}

impl Comparison {
    /// Describes the comparison on one line.
    pub fn describe(&self) -> String {
        let moved =
            self.rows.iter().filter(|(_, row)| matches!(row.verdict, Trend::Better | Trend::Worse));
        let details = moved.map(|(name, row)| row.describe(name)).chain(self.rationale.caveats());
        let pairs =
            self.rationale.confirmed.then(|| format!("{} paired runs", self.rationale.paired_runs));
        format!("{} ({})", self.verdict, Vec::from_iter(details.chain(pairs)).join(", "))
    }

    /// Compares two sets of stored metrics without playing. `reason` says why nothing was played.
    pub fn unconfirmed(
        question: &Question,
        [before, after]: [&Metrics; 2],
        reason: impl Into<String>,
    ) -> Self {
        let row = |name: &String| {
            let (from, to) = (before.get(name), after.get(name));
            (question.shows(name) && after.0.contains_key(name) && from.or(to).is_some())
                .then(|| (name.clone(), question.oriented(name, &Row::new(name, from, to))))
        };
        let rows: IndexMap<_, _> = before.0.keys().filter_map(row).collect();
        let counted = rows.iter().filter(|(name, _)| question.counts(name));
        let unmet = question.targets.first_miss(after).map(String::from);
        let met = (!question.targets.is_empty()).then_some(unmet.is_none());
        Self {
            verdict: Verdict::of(&Vec::from_iter(counted.map(|(_, row)| row.verdict)), met),
            rationale: Rationale { reason: Some(reason.into()), ..Rationale::default() },
            rows,
            unmet,
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, from_value, json};

    use super::*;

    fn verdict(before: Value, after: Value, targets: Value) -> Verdict {
        let (before, after) = (from_value(before).unwrap(), from_value(after).unwrap());
        let (category, targets) = (Some(Category::Difficulty), from_value(targets).unwrap());
        let question =
            Question { category, targets, finding: FindingMetric::of_metric("deaths:Lava") };
        Comparison::unconfirmed(&question, [&before, &after], "").verdict
    }

    #[test]
    fn a_target_says_which_way_is_better() {
        let (easy, harder) = (json!({"deaths": 0.2}), json!({"deaths": 1.5}));
        let target = json!({"deaths": {"min": 1, "max": 2}});
        assert_eq!(verdict(easy, harder, target), Verdict::Improved);
    }

    #[test]
    fn five_percent_is_no_change() {
        assert_eq!(
            verdict(json!({"deaths": 2}), json!({"deaths": 1.9}), json!({})),
            Verdict::Unchanged
        );
        assert_eq!(
            verdict(json!({"deaths": 2}), json!({"deaths": 1.89}), json!({})),
            Verdict::Improved
        );
        assert_eq!(
            verdict(json!({"deaths": 0}), json!({"deaths": 0.1}), json!({})),
            Verdict::Regressed
        );
    }

    #[test]
    fn never_is_slower_than_any_time() {
        assert_eq!(
            verdict(json!({"time_to_goal": null}), json!({"time_to_goal": 90}), json!({})),
            Verdict::Improved
        );
        assert_eq!(
            verdict(json!({"time_to_goal": null}), json!({"time_to_goal": null}), json!({})),
            Verdict::Unmeasured
        );
    }

    #[test]
    fn targets_can_only_hold_a_verdict_back() {
        assert_eq!(
            verdict(json!({"deaths": 4}), json!({"deaths": 2}), json!({"deaths": 1})),
            Verdict::Mixed
        );
        assert_eq!(
            verdict(json!({"deaths": 4}), json!({"deaths": 1}), json!({"deaths": 1})),
            Verdict::Improved
        );
        assert_eq!(
            verdict(json!({"deaths": 1}), json!({"deaths": 1}), json!({"deaths": {"max": 2}})),
            Verdict::Unchanged
        );
    }
}
