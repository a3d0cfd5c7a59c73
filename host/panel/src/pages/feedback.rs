//! Findings, the rulings on them, and what their fixes did.

mod decision_form;

use maud::{Markup, html};
use playcrew_project::{ProjectPath, Result};
use playcrew_studio::EffectStatus;
use playcrew_studio::decisions::Decision;
use playcrew_studio::feedback::{Feedback, FeedbackStatus};
use serde_json::json;

use super::forms::{PANEL, area, button, choices_of, composer, dialog, field, select, tool};
use super::parts::{ago, badge, empty, heading, problem, reference, tab, words};
use super::{Icon, Page, metrics};
use crate::files;
use crate::jobs::Subject;
use crate::link::Link;

const SUBMIT: &str = "studio_feedback_submit";
const UPDATE: &str = "studio_feedback_update";

type Filter = (&'static str, &'static str, fn(FeedbackStatus) -> bool);
const FILTERS: [Filter; 4] = [
    ("", "All", |_| true),
    ("undecided", "To decide", FeedbackStatus::needs_decision),
    ("active", "Active", FeedbackStatus::is_active),
    ("verified", "Verified", |it| it == FeedbackStatus::Verified),
];

pub fn draw(page: &Page) -> Result<Markup> {
    let (all, here) = (&page.records.feedback.items, page.here);
    let (chosen, _, passes) =
        FILTERS.into_iter().find(|it| it.0 == here.get("show")).unwrap_or(FILTERS[0]);
    let items = Vec::from_iter(all.iter().rev().filter(|it| passes(it.status)));
    let (shown, pager) = page.paged(&items, "page", 40);
    let open =
        here.parsed("item").map(|id| page.records.item(id)).transpose()?.or(shown.first().copied());
    let new = html! {
        form.fields action=(tool(SUBMIT)) method="post" data-then="/feedback?item={id}" {
            div.wide { (field("Summary", html! { input name="summary" required autofocus autocomplete="off"; })) }
            (select("Category", "category", choices_of(SUBMIT, "category"), "difficulty"))
            (select("Severity", "severity", choices_of(SUBMIT, "severity"), "medium"))
            (area("Details", "details", ""))
            button.primary.wide { "File" }
        }
    };
    Ok(html! {
        div.sheet.full data-pins=[open.map(|it| here.with("item", it.id))] {
            (heading("Feedback", html! {
                nav.tabs aria-label="Status" { @for (key, name, passes) in FILTERS {
                    (tab(Link::to("/feedback").with("show", key), key == chosen, html! { (name) " " span.quiet { (all.iter().filter(|it| passes(it.status)).count()) } }))
                } }
                (dialog("new-feedback", "File feedback", "primary", new))
            }))
            @if let Some(open) = open {
                div.split {
                    div.side {
                        nav.entries aria-label="Items" { @for it in shown {
                            (tab(here.with("item", it.id).with("notes", ""), it.id == open.id, html! {
                                span.title { (it.summary) }
                                span.facts { span.quiet { (it.id) } (badge(it.severity)) (badge(it.status)) }
                            }))
                        } }
                        (pager)
                    }
                    (item(page, open))
                }
            } @else {
                (empty(Icon::Flag, "No feedback here", "Run a playtest and file its findings, start a loop, or file something yourself."))
            }
        }
    })
}

fn item(page: &Page, it: &Feedback) -> Markup {
    let given = json!({"feedback": it.id});
    let captures = it.evidence.get("captures").and_then(|it| it.as_array()).into_iter().flatten();
    let captures = captures.filter_map(|it| ProjectPath::new(it.as_str()?).ok());
    let captures = captures.filter(|it| {
        files::content_type(it).is_some_and(|it| it.starts_with("image"))
            && page.project.exists(it.as_str())
    });
    let is_undecided = it.status.needs_decision() || it.status == FeedbackStatus::Deferred;
    html! {
        article.detail.stack id=(it.id) aria-label=(it.id) {
            header.stack.tight {
                p.row { b.quiet { (it.id) } (badge(it.status)) (badge(it.severity)) span.quiet { (words(it.category)) } }
                h2.text { (it.summary) }
                p.row.quiet {
                    (page.who(&it.by)) (ago(&it.created_at))
                    @if it.occurrences > 1 { span { "seen " (it.occurrences) " times" } }
                    @if let Some(id) = it.playtest() { (reference(id)) }
                    @if let Some(id) = it.merged_into { "merged into" (reference(id)) }
                }
            }
            p.text { (it.details) }
            div.stack #ruling {
                @if let Some(decision) = page.records.decision_on(it) { (ruling(page, it, decision)) }
                @if is_undecided { section.card #decide { h3 { "Decide" } (decision_form::form(page, it)) } }
                @else { details { summary { "Decide again" } (decision_form::form(page, it)) } }
            }
            div.shots { @for path in captures.take(4) { a href=(Link::file(&path)) target="_blank" { img src=(Link::file(&path)) alt=(path) loading="lazy"; } } }
            h3 { "History" }
            div { (page.notes(&it.history)) }
            (composer("comment", tool(UPDATE), given, "comment", "Write a comment"))
        }
    }
}

fn ruling(page: &Page, item: &Feedback, it: &Decision) -> Markup {
    let (effect, job) = (&it.effect, page.panel.jobs.latest(&Subject::Fix(item.id)));
    let failure = job.as_ref().and_then(|it| it.failure());
    let case = page.records.case_of(item);
    html! {
        section.card.stack {
            (page.remark(&it.by, &it.at, html! { p.text { (badge(it.verdict)) " " (it.rationale) } }))
            @for task in it.tasks.iter().filter_map(|id| page.records.task(*id).ok()) {
                p.row { (reference(task.id)) span.clip { (task.title) } (badge(task.status)) }
            }
            @for (metric, target) in &it.targets.0 {
                @let (least, most) = target.limits(metric);
                p.quiet { "Target: " (metrics::name_of(metric)) @if let Some(it) = least { " at least " (it) } @if let Some(it) = most { " at most " (it) } }
            }
            @if let EffectStatus::Measured(verdict) = effect.status {
                header.row {
                    h3 { "Measured effect" } (badge(verdict))
                    @for id in effect.playtest_before.iter().chain(&effect.playtest_after) { (reference(id)) }
                    @if let Some(metric) = &effect.unmet { span.quiet { (metrics::name_of(metric)) " misses its target" } }
                }
                @if let Some(rows) = effect.metrics.as_ref().filter(|it| !it.is_empty()) { (metrics::rows(rows, effect.rationale.as_ref())) }
            }
            @if let Some(error) = failure { (problem(error)) }
            @if job.as_ref().is_some_and(|it| it.is_running()) {
                p.quiet { "Bots are measuring the fix…" }
            } @else if page.records.awaits_measuring(item) {
                div.row {
                    @if case.question.is_measurable() && case.baseline.is_some() {
                        (button(PANEL, json!({"do": "measure_fix", "feedback": item.id}), "primary", html! { (Icon::Play) "Measure the fix" }))
                    }
                    (button(tool(UPDATE), json!({"feedback": item.id, "status": "verified"}), "", html! { "Verify by hand" }))
                }
            }
        }
    }
}
