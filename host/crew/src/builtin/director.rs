//! Rules on feedback by its severity, and sets each fix a target.

use playcrew_project::Result;
use playcrew_project::json::round;
use playcrew_results::{
    Evidence, FAIR_COMPLETION, FAIR_DEATHS, Fingerprint, Measure, Metrics, Severity, Target,
    Targets, position,
};
use playcrew_studio::feedback::FeedbackStatus;
use serde_json::json;

use super::{FeedbackItem, Journal};

/// The share of a finding that a fix must remove. Asking for all of it would remove the level's
/// challenge.
const REQUIRED_REDUCTION: f64 = 2.0 / 3.0;
/// What happens within this many metres of a fault in the level's shape is taken to be because of it.
const EXPLAINED_WITHIN: f32 = 6.0;
const FIXERS: &str = "@design|@engineering|@art|@audio|@writing|@all";

fn targets(item: &FeedbackItem) -> Option<Targets> {
    // A search measures such a finding by whether it is still there.
    if item.fingerprint.needs_a_search() {
        return Some(Targets::default());
    }
    let keeps_a_challenge =
        matches!(item.fingerprint, Fingerprint::Deaths(_)) && item.evidence().is_finished_enough();
    let Evidence { measure, metrics, .. } = item.evidence();
    let Measure { metric, amount } = measure.filter(|it| !Metrics::is_timing(&it.metric))?;
    // Target the finding's own measure, since a level-wide total could be met by easing another
    // hazard.
    if item.fingerprint.counts_incidents() {
        let least = if keeps_a_challenge { FAIR_DEATHS[0] } else { 0.0 };
        let target =
            Target::between(None, Some(round((1.0 - REQUIRED_REDUCTION) * amount.0, 2).max(least)));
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

/// Whether a finding of a playtest is only a symptom of a fault in the level's shape.
fn is_explained(item: &FeedbackItem, cause: &FeedbackItem) -> bool {
    let [own, others] =
        [item, cause].map(|it| Vec::from_iter(it.evidence().positions.iter().map(position)));
    let near = own.iter().filter(|at| others.iter().any(|it| it.distance(**at) < EXPLAINED_WITHIN));
    let is_a_symptom = !item.fingerprint.needs_a_search()
        && !matches!(
            item.fingerprint,
            Fingerprint::ScriptErrors | Fingerprint::SlowTicks | Fingerprint::Other(_)
        );
    is_a_symptom
        && cause.fingerprint.needs_a_search()
        && cause.severity > Severity::Low
        && (cause.status.needs_decision() || cause.status.is_active())
        && (cause.severity == Severity::Critical || 2 * near.count() > own.len())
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
            _ if all.iter().any(|cause| is_explained(item, cause)) => {
                Err("a fault in the level's shape explains it")
            }
            None => Err("no playtest figure that rules can act on measures it"),
            Some(_) if matches!(item.fingerprint, Fingerprint::Shortcut(_)) => {
                Err("it may be meant, which only a person can say")
            }
            Some(_) if item.evidence().shows_a_fair_challenge() => Err("it is a fair challenge"),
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
                let aim = if targets.is_empty() {
                    format!("no more {}", item.fingerprint)
                } else {
                    targets.to_string()
                };
                let task = json!({"title": format!("Mend: {}", item.summary), "acceptance": [aim], "assignee": FIXERS});
                let rationale = format!(
                    "Its severity is {}, and a playtest can measure the fix.",
                    item.severity
                );
                (
                    json!({"verdict": "act", "rationale": rationale, "targets": targets, "tasks": [task]}),
                    format!("act, aiming for {aim}"),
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
