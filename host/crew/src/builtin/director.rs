//! Rules on feedback by its severity, and sets each fix a target.

use playcrew_project::Result;
use playcrew_project::json::round;
use playcrew_results::{Evidence, Measure, Metrics, Severity, Target, Targets};
use playcrew_studio::feedback::FeedbackStatus;
use serde_json::json;

use super::{FeedbackItem, Journal};

/// The share of a finding that a fix must remove. Asking for all of it would remove the level's
/// challenge.
const REQUIRED_REDUCTION: f64 = 2.0 / 3.0;
const FAIR_COMPLETION: f64 = 0.9;
const FIXERS: &str = "@design|@engineering|@art|@audio|@writing|@all";

fn targets(item: &FeedbackItem) -> Option<Targets> {
    let Evidence { measure, metrics, .. } = item.evidence();
    let Measure { metric, amount } = measure.filter(|it| !Metrics::is_timing(&it.metric))?;
    // Target the finding's own measure, since a level-wide total could be met by easing another
    // hazard.
    if item.fingerprint.counts_incidents() {
        let target = Target::between(None, Some(round((1.0 - REQUIRED_REDUCTION) * amount.0, 2)));
        return Some(Targets([(item.fingerprint.to_string(), target)].into()));
    }
    let now = metrics.get(&metric)?;
    let target = match metric.as_str() {
        "completion_rate" => {
            Target::between(Some(if now < FAIR_COMPLETION { FAIR_COMPLETION } else { 1.0 }), None)
        }
        "script_errors" => Target::between(None, Some(0.0)),
        _ => Target::between(None, Some(round(now - REQUIRED_REDUCTION * amount.0, 2).max(0.0))),
    };
    Some(Targets([(metric, target)].into()))
}

pub fn triage(journal: &Journal) -> Result<Vec<String>> {
    let all = FeedbackItem::all(journal, json!({}))?;
    let mut waiting: Vec<_> = all.iter().filter(|it| it.status.needs_decision()).collect();
    waiting.sort_by_key(|it| (std::cmp::Reverse(it.severity), it.id));
    let has_worse = waiting.iter().any(|it| it.severity > Severity::Low && targets(it).is_some());
    let mut lines = Vec::new();
    for item in waiting {
        let was_fixed_before = all
            .iter()
            .any(|it| it.status == FeedbackStatus::Verified && it.fingerprint == item.fingerprint);
        let ruling = match targets(item) {
            _ if item.status == FeedbackStatus::Regressed => {
                Err("its fix made things worse, so it needs a person or a model")
            }
            None => Err("no playtest figure that rules can act on measures it"),
            Some(_) if item.severity == Severity::Low && was_fixed_before => {
                Err("it has been eased, and what is left is a fair challenge")
            }
            Some(_) if item.severity == Severity::Low && has_worse => {
                Err("it is minor, and worse things come first")
            }
            Some(targets) => Ok(targets),
        };
        let (decision, outcome) = match ruling {
            Err(why) => (
                json!({"verdict": "defer", "rationale": format!("Deferred: {why}.")}),
                format!("deferred, since {why}"),
            ),
            Ok(targets) => {
                let task = json!({"title": format!("Mend: {}", item.summary), "acceptance": [targets.to_string()], "assignee": FIXERS});
                let rationale = format!(
                    "Its severity is {}, and a playtest can measure the fix.",
                    item.severity
                );
                (
                    json!({"verdict": "act", "rationale": rationale, "targets": targets, "tasks": [task]}),
                    format!("act, aiming for {targets}"),
                )
            }
        };
        let mut arguments = json!({"feedback": item.id});
        playcrew_project::json::merge(&mut arguments, decision);
        journal.once("studio_decide", arguments)?;
        lines.push(format!("{} ({}): {outcome}", item.id, item.severity));
    }
    Ok(lines)
}
