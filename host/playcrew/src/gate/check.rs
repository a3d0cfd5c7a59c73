//! A limit on a metric, as the command line gives it: `completion_rate>=0.9`.

use std::fmt;
use std::str::FromStr;

use playcrew_results::{Metrics, Number, Target};

type Relation = (&'static str, fn(&f64, &f64) -> bool);

/// Two-character signs come first, so that `>=` is not read as `>`.
const RELATIONS: [Relation; 7] = [
    (">=", f64::ge),
    ("<=", f64::le),
    ("==", f64::eq),
    ("!=", f64::ne),
    (">", f64::gt),
    ("<", f64::lt),
    ("=", f64::eq),
];

#[derive(Clone)]
pub struct Check {
    pub metric: String,
    relation: Relation,
    limit: f64,
}

impl FromStr for Check {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let parts = RELATIONS
            .into_iter()
            .find_map(|relation| Some((relation, text.split_once(relation.0)?)));
        let check = parts.and_then(|(relation, (metric, limit))| {
            let limit = limit.trim().parse().ok().filter(|it: &f64| it.is_finite())?;
            (!metric.trim().is_empty()).then(|| Self {
                metric: metric.trim().into(),
                relation,
                limit,
            })
        });
        check.ok_or("give a metric, a sign and a number, in quotes: 'completion_rate>=0.9'".into())
    }
}

impl fmt::Display for Check {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}{}", self.metric, self.relation.0, self.limit)
    }
}

impl Check {
    /// Returns whether the check passes, and a description of the measured value.
    pub fn apply(&self, metrics: &Metrics) -> (bool, String) {
        let Self { metric, relation: (_, holds), limit } = self;
        match metrics.0.get(metric) {
            Some(value) => (
                value.is_some_and(|it| holds(&it.0, limit)),
                format!("{metric} is {}", Number::or_never(*value)),
            ),
            None => {
                let hint = playcrew_project::suggest(metric, metrics.0.keys()).unwrap_or_default();
                (false, format!("no run recorded a metric `{metric}`; {hint}"))
            }
        }
    }

    /// The same limit as a tuning target. Targets are inclusive, so `<`, `>` and `!=` give `None`.
    pub fn target(&self) -> Option<Target> {
        let limit = Some(self.limit);
        match self.relation.0 {
            ">=" => Some(Target::between(limit, None)),
            "<=" => Some(Target::between(None, limit)),
            "=" | "==" => Some(Target::between(limit, limit)),
            _ => None,
        }
    }
}
