//! Tools for feedback, and for ruling on it.

use playcrew_project::{Result, json};
use playcrew_results::Category;
use playcrew_studio::FeedbackId;
use playcrew_studio::decisions::NewDecision;
use playcrew_studio::feedback::{Feedback, FeedbackPatch, NewFeedback};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::call::Call;
use crate::reply::{Lazy, Page};
use crate::tool::{reads, writes};
use crate::{Reply, Tool};

pub fn tools() -> Vec<Tool> {
    vec![
        writes(
            "studio_feedback_submit",
            submit,
            "Files a problem. Give the playtest as evidence, so that a fix can be measured against it.",
        ),
        reads(
            "studio_feedback_list",
            list,
            "Feedback, newest first, each with the ruling on it and its measured effect. Default limit 50.",
        ),
        writes(
            "studio_feedback_update",
            update,
            "Edits or comments on feedback. Only the human, a decider or a critic marks it verified.",
        ),
        writes(
            "studio_decide",
            decide,
            "Rules on feedback, with a reason: act (with tasks and targets), drop, defer or merge. For deciders.",
        ).for_deciders(),
    ]
}

fn submit(call: &Call, new: NewFeedback) -> Result<Reply> {
    let (item, merged) = call.change(|studio| studio.submit_feedback(new))?;
    Ok(Reply::new(
        format!("{} {}", if merged { "Seen again:" } else { "Filed" }, item.headline()),
        item,
    )
    .rest_by("studio/feedback.json has all of it"))
}

#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Filter {
    #[default]
    All,
    NeedsDecision,
    Active,
    Open,
    Accepted,
    InProgress,
    Fixed,
    Verified,
    Dropped,
    Deferred,
    Regressed,
}

#[derive(Deserialize, JsonSchema)]
struct List {
    /// Default `all`. `active` is accepted, in progress or fixed.
    #[serde(default)]
    status: Filter,
    category: Option<Category>,
    /// Only this item.
    feedback: Option<FeedbackId>,
    #[serde(flatten)]
    page: Page,
}

fn list(call: &Call, List { status, category, feedback, page }: List) -> Result<Reply> {
    call.view(|studio| {
        let has_status = |item: &Feedback| match &status {
            Filter::All => true,
            Filter::NeedsDecision => item.status.needs_decision(),
            Filter::Active => item.status.is_active(),
            one => json::to_value(one) == json::to_value(item.status),
        };
        let is_wanted = |item: &&Feedback| has_status(item) && category.is_none_or(|it| it == item.category) && feedback.is_none_or(|it| it == item.id);
        let listed = |item: &Feedback| {
            let mut entry = json::to_value(item);
            json::merge(&mut entry, json!({"history": null, "played": null}));
            if let Some(it) = studio.decision_on(item) {
                entry["verdict"] = json!({"decision": it.id, "verdict": it.verdict, "rationale": it.rationale, "by": it.by, "targets": it.targets, "effect": it.effect});
            }
            entry
        };
        let wanted = studio.feedback.items.iter().rev().filter(is_wanted);
        let items = page.of("feedback", wanted.map(|item| Lazy(move || listed(item))), 50, 500);
        Ok(Reply::new(format!("Feedback items: {}.", items["total"]), items))
    })
}

#[derive(Deserialize, JsonSchema)]
struct Update {
    feedback: FeedbackId,
    #[serde(flatten)]
    patch: FeedbackPatch,
}

fn update(call: &Call, Update { feedback, patch }: Update) -> Result<Reply> {
    let item = call.change(|studio| studio.update_feedback(feedback, patch))?;
    Ok(Reply::new(format!("{} is {}.", item.id, item.status), item)
        .rest_by("studio/feedback.json has all of it"))
}

fn decide(call: &Call, new: NewDecision) -> Result<Reply> {
    let decision = call.change(|studio| studio.decide(new))?;
    let tasks: String = decision.tasks.iter().map(|task| format!(", {task}")).collect();
    Ok(Reply::new(
        format!("{} on {}: {}{tasks}.", decision.id, decision.feedback, decision.verdict),
        decision,
    ))
}
