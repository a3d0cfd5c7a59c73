//! What every view has around it: the menu, presence, running work, approvals and toasts.

use std::time::Duration;

use maud::{DOCTYPE, Markup, html};
use playcrew_project::{Code, shorten};
use playcrew_studio::loops::LoopStatus;
use playcrew_studio::messages;
use playcrew_tools::locked;
use serde_json::json;

use super::forms::{PANEL, button};
use super::parts::seconds_since;
use super::{Icon, Page, Panel, VIEWS, View, approvals};
use crate::jobs::{Job, ProgressState, Subject};
use crate::link::Link;

/// How long after an event its toast is offered. The page shows each toast once.
const TOAST_LIFETIME: Duration = Duration::from_secs(15);
const MAX_AVATARS: usize = 8;
const MAX_TOASTS: usize = 4;

pub(super) fn page(
    panel: &Panel,
    view: Option<&View>,
    page: Option<&Page>,
    body: Markup,
) -> Markup {
    let (project, waiting) = (panel.bench.project.name(), panel.approvals.all().len());
    let section = view.map(|it| it.parent.unwrap_or(it.path));
    let count = if waiting > 0 { format!("({waiting}) ") } else { String::new() };
    let title =
        format!("{count}{} · {project} · Playcrew", view.map_or("Not found", |it| it.title));
    let app = html! {
        div #app {
            a.skip href="#main" { "Skip to the content" }
            nav.menu aria-label="Views" {
                div.brand { img src="/assets/logo.svg" alt=""; div { b { "Playcrew" } span.quiet.clip { (project) } } }
                @for it in VIEWS.iter().filter(|it| it.parent.is_none()) {
                    a href=(it.path) aria-current=[(section == Some(it.path)).then_some("page")] {
                        (it.icon) span { (it.title) }
                        @if let Some(due @ 1..) = page.map(|page| page.waiting_count(it.path)) { b.due title="Waiting for you" { (due) } }
                    }
                }
                button.bare data-theme-switch { (Icon::Theme) span { "Theme" } }
            }
            div.work {
                header.bar {
                    div.jobs { @for job in panel.jobs.all().iter().filter(|it| is_listed(it)) { (progress(job)) } }
                    div.presence role="group" aria-label="Presence" { @if let Some(page) = page { (page.presence_bar()) } }
                }
                section.asks aria-label="Approvals" aria-live="polite" { (approvals::cards(panel, page)) }
                main #main tabindex="-1" data-view=[view.map(|it| it.path)] { (body) }
            }
            div #news hidden { @if let Some(page) = page { (page.toasts()) } }
        }
    };
    document(&title, app)
}

pub(super) fn document(title: &str, app: Markup) -> Markup {
    html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                title { (title) }
                link rel="icon" href="/assets/logo.svg";
                @for name in ["base", "frame", "views"] { link rel="stylesheet" href={"/assets/" (name) ".css"}; }
                script src="/assets/theme.js" {}
                script type="module" src="/assets/panel.js" {}
            }
            body {
                (app)
                div #offline role="status" hidden { "The server is not answering. This page will catch up when it is back." }
                div #toasts aria-live="polite" {}
            }
        }
    }
}

/// A chat shows its own progress, and most attached calls are over at once.
fn is_listed(job: &Job) -> bool {
    job.is_running()
        && match job.subject {
            Subject::Chat(..) | Subject::Attached => !locked(&job.progress).work.is_empty(),
            _ => true,
        }
}

fn progress(job: &Job) -> Markup {
    let ProgressState { work, done, total } = locked(&job.progress).clone();
    html! {
        div.job id={"job-" (job.id)} {
            span.clip { b { (job.title) } " " span.quiet { (work) @if total > 0 { " " (done) "/" (total) } } }
            progress value=[(total > 0).then_some(done)] max=(total.max(1)) aria-label=(job.title) {}
            (button(PANEL, json!({"do": "cancel", "id": job.id}), "small", html! { "Cancel" }))
        }
    }
}

impl Page<'_> {
    /// How many things in a view wait for the human.
    fn waiting_count(&self, path: &str) -> usize {
        match path {
            "/feedback" => {
                self.records.feedback.items.iter().filter(|it| it.status.needs_decision()).count()
            }
            "/loops" => self
                .records
                .loops
                .values()
                .filter(|it| it.state.status == LoopStatus::AwaitingApproval)
                .count(),
            "/messages" => self
                .project
                .view(|| messages::load(self.project))
                .map_or(0, |all| all.iter().filter(|it| self.is_unread(it)).count()),
            _ => 0,
        }
    }

    fn presence_bar(&self) -> Markup {
        let mut members = Vec::from_iter(
            self.records.roster.members().iter().map(|it| (it, self.member_status(it))),
        );
        members.sort_by_key(|it| (it.1.status == "idle", it.1.status == "active"));
        html! {
            @for (member, member_status) in members.iter().take(MAX_AVATARS) {
                @let about = format!("{}: {} {}", member.name, member_status.status, member_status.activity);
                a href=(Link::to("/agents").with("member", &member.id)) title=(about.trim()) aria-label=(about.trim()) tabindex="-1" { (self.avatar(member)) }
            }
            @if members.len() > MAX_AVATARS { a.quiet href="/roster" tabindex="-1" { "+" (members.len() - MAX_AVATARS) } }
        }
    }

    fn toasts(&self) -> Markup {
        let is_recent =
            |at: &str| seconds_since(at).is_some_and(|it| it < TOAST_LIFETIME.as_secs() as i64);
        let (edits, jobs) = (self.edits().unwrap_or_default(), self.panel.jobs.all());
        let edits = edits
            .iter()
            .rev()
            .filter(|it| is_recent(&it.at) && !it.undone && it.actor != Panel::human().origin);
        let ended = jobs.iter().filter(|it| !matches!(it.subject, Subject::Chat(..)));
        let ended = ended.filter_map(|job| {
            Some((job, &job.finished.get().filter(|it| it.0.elapsed() < TOAST_LIFETIME)?.1))
        });
        html! {
            @for edit in edits.take(MAX_TOASTS) {
                a.toast href="/activity" data-news={"edit-" (edit.serial) (edit.at)} {
                    (self.who(edit.member.as_ref().unwrap_or(&edit.actor))) span { (self.describe(edit)) }
                }
            }
            @for (job, outcome) in ended {
                div.toast.bad[outcome.as_ref().is_err_and(|it| it.code != Code::Cancelled)] data-news={"job-" (job.id)} {
                    b { (job.title) }
                    span { (shorten(outcome.as_ref().map_or_else(|it| &it.message, |it| &it.summary), 300)) }
                }
            }
        }
    }
}
