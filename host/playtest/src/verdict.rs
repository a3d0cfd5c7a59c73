//! Whether one playtest is better than another, by the 5% rule and by targets.

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Category, Metrics, Number};

const TOLERANCE: f64 = 0.05;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(
    untagged,
    deny_unknown_fields,
    expecting = "expected a target: a number, or {\"min\": …, \"max\": …}"
)]
pub enum Target {
    /// A maximum if lower is better, else a minimum.
    Bare(Number),
    Range {
        #[serde(skip_serializing_if = "Option::is_none")]
        min: Option<Number>,
        #[serde(skip_serializing_if = "Option::is_none")]
        max: Option<Number>,
    },
}

impl Target {
    pub fn between(min: Option<f64>, max: Option<f64>) -> Self {
        Self::Range { min: min.map(Number), max: max.map(Number) }
    }

    /// The least and the most that meet it.
    pub fn limits(self, metric: &str) -> (Option<f64>, Option<f64>) {
        match self {
            Self::Range { min, max } => (min.map(|it| it.0), max.map(|it| it.0)),
            Self::Bare(Number(limit)) if Metrics::higher_is_better(metric) == Some(false) => {
                (None, Some(limit))
            }
            Self::Bare(Number(limit)) => (Some(limit), None),
        }
    }

    /// How far `value` is from meeting it. A missing value is infinitely far.
    pub fn shortfall(self, metric: &str, value: Option<f64>) -> f64 {
        let ((min, max), Some(value)) = (self.limits(metric), value) else { return f64::INFINITY };
        min.map_or(0.0, |min| min - value).max(max.map_or(0.0, |max| value - max)).max(0.0)
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Targets(pub IndexMap<String, Target>);

impl Targets {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Refuses what could never be met. A name that is unlike ours may be a bot's own metric.
    pub fn check(&self) -> playcrew_project::Result<()> {
        let refusal = |why: String| Err(playcrew_project::Code::InvalidArguments.error(why));
        for (name, target) in &self.0 {
            if let (Some(min), Some(max)) = target.limits(name)
                && min > max
            {
                return refusal(format!("the target for `{name}` has its `min` above its `max`"));
            } else if let Some(meant) = Metrics::misspelt(name) {
                return refusal(format!("there is no metric `{name}`; did you mean `{meant}`?"));
            }
        }
        Ok(())
    }

    /// The first metric that misses its target.
    pub fn first_miss(&self, metrics: &Metrics) -> Option<&str> {
        let misses =
            |(name, target): &(&String, &Target)| target.shortfall(name, metrics.get(name)) > 0.0;
        self.0.iter().find(misses).map(|(name, _)| name.as_str())
    }
}

impl std::fmt::Display for Targets {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let clauses = self.0.iter().flat_map(|(name, target)| {
            let (min, max) = target.limits(name);
            [
                min.map(|min| format!("{name} at least {min}")),
                max.map(|max| format!("{name} at most {max}")),
            ]
        });
        f.write_str(&clauses.flatten().collect::<Vec<_>>().join(", "))
    }
}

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
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub change: Option<Number>,
    pub verdict: Trend,
}

impl Row {
    fn new(metric: &str, before: Option<Number>, after: Option<Number>) -> Self {
        let [from, to] = [before, after].map(|value| value.map_or(f64::INFINITY, |it| it.0));
        let delta = Some(to - from).filter(|delta| delta.is_finite());
        let floor = if metric == "est_fps" {
            5.0
        } else if Metrics::is_timing(metric) {
            0.5
        } else {
            0.0
        };
        let verdict = match Metrics::higher_is_better(metric) {
            _ if delta
                .is_some_and(|delta| delta.abs() <= (TOLERANCE * from.abs()).max(floor) + 1e-9) =>
            {
                Trend::Same
            }
            Some(higher) if higher == (to > from) => Trend::Better,
            Some(_) => Trend::Worse,
            None => Trend::Changed,
        };
        let change = delta.map(|delta| {
            if from != 0.0 {
                delta / from.abs()
            } else {
                f64::from(delta > 0.0) - f64::from(delta < 0.0)
            }
        });
        Self {
            before,
            after,
            delta: delta.map(Number::of),
            change: change.map(Number::of),
            verdict,
        }
    }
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

pub struct Comparison {
    pub rows: IndexMap<String, Row>,
    pub verdict: Verdict,
}

impl Comparison {
    /// Has every row, and is judged by all but the timings.
    pub fn overall(before: &Metrics, after: &Metrics) -> Self {
        let rows = rows(before, after, |_| true);
        let counted =
            rows.iter().filter(|(name, _)| is_about_play(name)).map(|(_, row)| row.verdict);
        Self { verdict: judge(counted.collect(), None), rows }
    }

    /// Has, and is judged by, the rows of the category and the targets.
    pub fn for_feedback(
        before: &Metrics,
        after: &Metrics,
        category: Category,
        targets: &Targets,
    ) -> Self {
        let own = category.metrics();
        let counts = |name: &str| {
            targets.0.contains_key(name)
                || own.contains(&name)
                || own.is_empty() && !targets.is_empty() && is_about_play(name)
        };
        let rows = rows(before, after, counts);
        let met = (!targets.is_empty()).then(|| targets.first_miss(after).is_none());
        Self { verdict: judge(rows.values().map(|row| row.verdict).collect(), met), rows }
    }
}

fn is_about_play(metric: &str) -> bool {
    Metrics::higher_is_better(metric).is_some() && !Metrics::is_timing(metric)
}

fn rows(before: &Metrics, after: &Metrics, wanted: impl Fn(&str) -> bool) -> IndexMap<String, Row> {
    let row = |(name, from): (&String, &Option<Number>)| {
        let to = *after.0.get(name).filter(|to| wanted(name) && from.or(**to).is_some())?;
        Some((name.clone(), Row::new(name, *from, to)))
    };
    before.0.iter().filter_map(row).collect()
}

fn judge(trends: Vec<Trend>, targets_met: Option<bool>) -> Verdict {
    match (trends.contains(&Trend::Better), trends.contains(&Trend::Worse), targets_met) {
        _ if trends.is_empty() => Verdict::Unmeasured,
        // A target that was met all along proves no fix.
        (false, false, _) => Verdict::Unchanged,
        (true, false, None | Some(true)) => Verdict::Improved,
        (false, true, None | Some(false)) => Verdict::Regressed,
        _ => Verdict::Mixed,
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, from_value, json};

    use super::*;

    fn verdict(before: Value, after: Value, targets: Value) -> Verdict {
        let (before, after) = (from_value(before).unwrap(), from_value(after).unwrap());
        Comparison::for_feedback(
            &before,
            &after,
            Category::Difficulty,
            &from_value(targets).unwrap(),
        )
        .verdict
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
