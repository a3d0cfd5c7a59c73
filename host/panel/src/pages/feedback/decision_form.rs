//! The form that rules on an item.

use maud::{Markup, html};
use playcrew_results::{Metrics, Number};
use playcrew_studio::feedback::{Feedback, FeedbackStatus};
use serde_json::json;

use crate::pages::Page;
use crate::pages::forms::{choices_of, field, number, or_none, select, text, tool};
use crate::pages::metrics::name_of;

const DECIDE: &str = "studio_decide";

pub fn form(page: &Page, it: &Feedback) -> Markup {
    // Only the "Decide again" form may replace a decision, in case one has come in meanwhile.
    let redecide = !it.status.needs_decision() && it.status != FeedbackStatus::Deferred;
    let figures = page.records.case_of(it).figures;
    let targets = it.category.metrics().iter().filter(|name| figures.0.contains_key(**name));
    let open_tasks =
        it.tasks.iter().filter(|id| page.records.task(**id).is_ok_and(|it| it.status.is_open()));
    let open_tasks = Vec::from_iter(open_tasks);
    html! {
        form.stack.deciding action=(tool(DECIDE)) method="post" data-given=(json!({"feedback": it.id, "redecide": redecide, "task_ids": open_tasks})) {
            fieldset.tabs aria-label="Verdict" { @for (value, label) in choices_of(DECIDE, "verdict") {
                label { input type="radio" name="verdict" value=(value) checked[value == "act"]; (label) }
            } }
            (field("Rationale", html! { textarea name="rationale" rows="2" required placeholder="Why? The whole team sees this." {} }))
            div.fields data-when="act" {
                @if open_tasks.is_empty() {
                    (text("Task", "tasks.0.title", &format!("Fix: {}", it.summary)))
                    (select("Assignee", "tasks.0.assignee", or_none("Nobody yet", page.members()), ""))
                } @else { p.quiet { "Its open tasks stay as they are." } }
                @if targets.clone().next().is_some() {
                    details.wide { summary { "Set targets" } div.fields { @for name in targets {
                        @let limit = if Metrics::higher_is_better(name) == Some(false) { "at most" } else { "at least" };
                        @let now = Number::or_never(figures.get(name).map(Number));
                        (number(&format!("{}, {limit}", name_of(name)), &format!("targets.{name}"), None::<f64>, format!("now {now}")))
                    } } }
                }
            }
            div data-when="merge_into" { (field("The item that stays", html! { input name="merge_into" placeholder="F-1" autocomplete="off"; })) }
            div { button.primary { "Decide" } }
        }
    }
}
