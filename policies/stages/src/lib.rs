//! The stages that the built-in loop templates share.

use playcrew_guest::Value;
use playcrew_guest::loops::{Condition, Stage, Step, studio};

pub const MAKERS: &[&str] = &["@design", "@engineering", "@art", "@audio", "@writing"];

pub const TRIAGE: &str = "Rule on each of these with `studio_decide`, giving a reason. To act, add tasks \
with acceptance criteria, and targets if a playtest can measure them.\n\n{{open_feedback}}";

const FIX: &str = "Claim each of your tasks and make the smallest change that meets it. Ease a \
hazard; do not remove it, and leave the start and the goal alone. Mark a task done only when you have \
checked it, and say on the task if nothing helps.\n\n{{my_tasks}}";

const JUDGE: &str = "These are marked as fixed. Look at each one that no playtest can measure, and with \
`studio_feedback_update` set it to `verified` or `regressed`, saying why.\n\n{{fixed_feedback}}";

pub fn bots(policy: &str, runs: i32, seconds: i32) -> Value {
    Value::map([("policy", policy.into()), ("runs", runs.into()), ("seconds", seconds.into())])
}

/// Each run lasts as long as the level needs.
pub fn goal_seekers(runs: i32) -> Value {
    Value::map([("policy", "goal_seeker".into()), ("runs", runs.into())])
}

pub fn triage(deciders: &str) -> Stage {
    Stage::agents("triage", "Triage", &[deciders], TRIAGE).skip_if(Condition::NoOpenFeedback)
}

pub fn fix(makers: &[&str]) -> Stage {
    Stage::agents("fix", "Fix", makers, FIX).only_with_tasks()
}

/// For a loop whose own playtest comes before its fixes.
pub fn measure_last_fixes(bots: &Value) -> Stage {
    Stage::playtest("verify", "Verify", bots).verifying().skip_if(Condition::NoFixedFeedback)
}

pub fn judge() -> Stage {
    Stage::agents(
        "judge",
        "Judge the unmeasured fixes",
        &["@critic|@creative_director|@producer"],
        JUDGE,
    )
    .skip_if(Condition::NoFixedFeedback)
}

pub fn is_fixed(item: &Value) -> bool {
    item.get("status").as_text() == Some("fixed")
}

pub fn has_no_metrics(item: &Value) -> bool {
    item.get("measurable").as_bool() == Some(false)
}

/// Skips the `judge` stage unless some fix cannot be measured, so that a critic cannot verify a fix
/// that a playtest did not confirm.
pub fn plan(next: &Stage) -> Step {
    if next.id == "judge"
        && !studio::feedback().iter().any(|item| is_fixed(item) && has_no_metrics(item))
    {
        return Step::Skip("playtests can measure every fix".into());
    }
    Step::Run
}
