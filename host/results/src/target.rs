//! The limits that metrics should meet.

use indexmap::IndexMap;
use playcrew_project::{Code, Error, Result};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::metrics::{Metrics, Number};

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

    /// The minimum and the maximum that meet the target.
    pub fn limits(self, metric: &str) -> (Option<f64>, Option<f64>) {
        match self {
            Self::Range { min, max } => (min.map(|it| it.0), max.map(|it| it.0)),
            Self::Bare(Number(limit)) if Metrics::higher_is_better(metric) == Some(false) => {
                (None, Some(limit))
            }
            Self::Bare(Number(limit)) => (Some(limit), None),
        }
    }

    /// Which way a metric that stands at `value` has to move. `None` if either could be right.
    pub(crate) fn wants_higher(self, metric: &str, value: Option<f64>) -> Option<bool> {
        match (self.limits(metric), value) {
            ((Some(min), _), Some(value)) if value < min => Some(true),
            ((_, Some(max)), Some(value)) if value > max => Some(false),
            ((Some(_), None), _) => Metrics::higher_is_better(metric).or(Some(true)),
            ((None, Some(_)), _) => Metrics::higher_is_better(metric).or(Some(false)),
            _ => Metrics::higher_is_better(metric),
        }
    }

    /// Refuses a limit that the metric can never reach or never break.
    fn check(self, metric: &str) -> Result<()> {
        let refusal =
            |why: &str| Code::InvalidArguments.error(format!("the target for `{metric}` {why}"));
        let ((min, max), range) = (self.limits(metric), Metrics::range(metric));
        if let Some(limit) = min.into_iter().chain(max).find(|it| !range.contains(it)) {
            let hint = match *range.end() {
                1.0 => "it is a share from 0 to 1, so 90% is 0.9".into(),
                f64::MAX => {
                    "give a number that the metric can have; ours are never negative".into()
                }
                most => format!("it lies between 0 and {most}"),
            };
            return Err(refusal(&format!("is impossible: it is never {limit}")).hint(hint));
        }
        match (min, max) {
            (None, None) => Err(refusal("has no limit").hint("give a `min`, a `max` or both")),
            (Some(min), Some(max)) if min > max => Err(refusal("has its `min` above its `max`")),
            _ => Ok(()),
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

    /// Refuses targets that could never be measured or met. `is_known` says which names can be
    /// measured besides the standard metrics.
    pub fn check(&self, is_known: impl Fn(&str) -> bool) -> Result<()> {
        for (name, target) in &self.0 {
            if !is_known(name) && Metrics::standard().all(|it| it != name) {
                let error = Error::unknown("metric", name, Metrics::standard());
                let meant = Metrics::likely_meant(name).map(|it| format!("did you mean `{it}`?"));
                let hint = meant.or(error.hint.clone());
                return Err(Error { hint, ..error.with_code(Code::InvalidArguments) });
            }
            target.check(name)?;
        }
        Ok(())
    }

    /// The first miss, such as `deaths is 2.2, which misses its target (deaths at most 1)`.
    pub fn describe_miss(&self, metrics: &Metrics) -> Option<String> {
        let name = self.first_miss(metrics)?;
        let figure = Number::or_never(metrics.get(name).map(Number));
        let wanted = Self([(name.into(), self.0[name])].into());
        Some(format!("{name} is {figure}, which misses its target ({wanted})"))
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
