//! The stored playtests, one of them, and the form that starts another.

use maud::{Markup, html};
use playcrew_project::{Code, Result, counted};
use playcrew_results::{FindingRecord, PersonaArguments};
use playcrew_sandbox::Kind;
use playcrew_studio::PlaytestId;
use playcrew_studio::playtests::{self, Files, Recorded};
use serde::Deserialize;
use serde_json::json;

use super::forms::{button, dialog, field, job, number, options, or_none, select, text, tool};
use super::parts::{ago, badge, empty, heading, link_to, problem, reference, words};
use super::{Icon, Page, metrics};
use crate::link::Link;

const RUN: &str = "playtest_run";
const SEARCHED: usize = 60;

impl Page<'_> {
    pub fn new_playtest(&self) -> Result<Markup> {
        let policies = Kind::Policy.names(self.project)?.into_iter().filter(|it| it != "scripted");
        let persona = |(name, _): &(&str, _)| {
            Ok((json!(PersonaArguments::named(name)?).to_string(), words(name)))
        };
        let personas = or_none(
            "Average player",
            PersonaArguments::NAMED.iter().map(persona).collect::<Result<_>>()?,
        );
        let form = html! {
            form.fields action=(job(RUN)) method="post" data-then="/playtests" {
                (select("Bot", "policy", policies.map(|it| (it.clone(), it)).collect(), "goal_seeker"))
                (field("Persona", html! { select name="persona" data-kind="json" autofocus { (options(personas, "")) } }))
                (number("Runs", "runs", Some(16), ""))
                (number("Seconds for each", "seconds", None::<u32>, "as long as it takes"))
                (number("Seed", "seed", Some(1), ""))
                (text("Label", "label", ""))
                label.row.wide { input type="checkbox" name="screenshots" checked[!playcrew_render::Renderer::is_off()]; "Take screenshots" }
                button.primary.wide { (Icon::Play) "Start" }
            }
        };
        Ok(dialog("new-playtest", "New playtest", "primary", form))
    }

    /// Looks only at the newest few, since each is a file to read.
    pub fn latest_playtest(
        &self,
        is_wanted: impl Fn(&Recorded) -> bool,
    ) -> Result<Option<Recorded>> {
        let newest = playtests::ids(self.project)?.into_iter().rev().take(SEARCHED);
        let read = |id| self.project.view(|| playtests::get(self.project, id)).ok()?;
        Ok(newest.filter_map(read).find(is_wanted))
    }

    pub fn findings_of(&self, id: PlaytestId) -> Result<Vec<FindingRecord>> {
        #[derive(Default, Deserialize)]
        #[serde(default)]
        struct Found {
            findings: Vec<FindingRecord>,
        }
        let report = self.project.view(|| self.project.read_text(&Files::of(id).report))?;
        Ok(report.and_then(|it| it.parse::<Found>().ok()).unwrap_or_default().findings)
    }

    pub fn playtest(&self, key: &str) -> Result<Recorded> {
        let id = self.here.get(key).parse().map_err(|why| Code::NotFound.error(why))?;
        self.project.view(|| playtests::find(self.project, id))
    }
}

pub fn list(page: &Page) -> Result<Markup> {
    let ids = Vec::from_iter(playtests::ids(page.project)?.into_iter().rev());
    let (shown, pager) = page.paged(&ids, "page", 15);
    let latest = page.panel.jobs.latest_of(&[RUN, "playtest_audit"]);
    let failure = latest.as_ref().and_then(|it| it.failure());
    Ok(html! {
        div.sheet {
            (heading("Playtests", html! {
                @if ids.len() > 1 { a.button #compare href=(Link::to("/compare").with("before", ids[1]).with("after", ids[0])) { "Compare" } }
                (button(job("playtest_audit"), json!({}), "", html! { "Audit" }))
                (page.new_playtest()?)
            }))
            div { @if let Some(error) = failure { (problem(error)) } }
            @if ids.is_empty() {
                (empty(Icon::Play, "No playtests yet", "A bot plays a copy of the level, and reports where players die, get lost or give up."))
            } @else {
                div.card.flush.scroll { table.figures.playtests {
                    thead { tr { th colspan="2" { "Playtest" } @for name in metrics::HEADLINE { th { (metrics::name_of(name)) } } th { "By" } } }
                    tbody { @for id in shown { (row(page, *id)) } }
                } }
                (pager)
            }
        }
    })
}

fn row(page: &Page, id: PlaytestId) -> Markup {
    html! {
        tr id=(id) { @match page.project.view(|| playtests::find(page.project, id)) {
            Err(error) => td colspan="7" { (problem(&error)) },
            Ok(it) => {
                td.thumb { img src=(Link::file(Files::of(id).heatmap)) alt="" loading="lazy"; }
                th scope="row" {
                    a href=(link_to(id)) { (id) } " " (it.config.label.as_deref().unwrap_or_default())
                    p.quiet { (about(&it)) }
                }
                @if let Some(outcome) = it.outcome {
                    td.found colspan="4" { (badge(outcome)) " " (metrics::counts(&it.metrics)) }
                } @else {
                    @for name in metrics::HEADLINE { td { @if let Some(value) = it.metrics.0.get(name) { (metrics::format_value(name, *value)) } } }
                }
                td { (page.who(&it.by)) p { (ago(&it.created_at)) } }
            }
        } }
    }
}

pub fn about(it: &Recorded) -> String {
    let (policy, runs) =
        (it.config.policy.clone().unwrap_or_default(), it.config.runs.unwrap_or(1));
    // A persona that has no name is too long to spell out here.
    let player =
        Some(it.config.player_name()).filter(|it| it.matches(',').count() < 2).unwrap_or(policy);
    if playcrew_results::Config::is_a_search(&player) {
        player
    } else {
        format!("{player} · {}", counted(runs, "run"))
    }
}

pub fn one(page: &Page) -> Result<Markup> {
    let it = page.playtest("id")?;
    let (files, ids) = (Files::of(it.id), playtests::ids(page.project)?);
    let findings = page.findings_of(it.id)?;
    Ok(html! {
        div.sheet.full id=(it.id) {
            (heading(&format!("Playtest {}", it.id), html! {
                span.quiet { (about(&it)) " · " (ago(&it.created_at)) }
                @if let Some(before) = ids.iter().rfind(|id| **id < it.id) {
                    a.button href=(Link::to("/compare").with("before", before).with("after", it.id)) { "Compare" }
                }
                a.button href=(Link::file(&files.page)) target="_blank" { "Open the report" }
            }))
            @if !findings.is_empty() { ul.card.list.findings aria-label="Findings" { @for finding in &findings { (finding_row(page, &it, finding)) } } }
            @if page.project.exists(files.page.as_str()) {
                iframe #report src=(Link::file(&files.page)) title="Report and replay" sandbox="allow-scripts" {}
            } @else {
                p { (it.summary) } (metrics::tiles(&it))
                img.heatmap src=(Link::file(&files.heatmap)) alt="Where the runs went, from above";
            }
        }
    })
}

fn finding_row(page: &Page, playtest: &Recorded, it: &FindingRecord) -> Markup {
    let same_finding =
        page.records.feedback.items.iter().filter(|item| item.fingerprint == it.fingerprint);
    // An item that was verified before this playtest does not count: the problem has come back, and
    // is to be filed again.
    let filed = same_finding
        .clone()
        .find(|item| item.status != playcrew_studio::feedback::FeedbackStatus::Verified)
        .or(same_finding.clone().find(|item| item.updated_at >= playtest.created_at));
    html! {
        li.row {
            (badge(it.severity)) span.clip.grow title=(it.summary) { (it.summary) }
            @if let Some(item) = filed { (reference(item.id)) (badge(item.status)) } @else {
                form.inline action=(tool("studio_feedback_submit")) method="post" data-given=(json!(it)) data-then="/feedback?item={id}" {
                    button.small { "File and decide" }
                }
            }
        }
    }
}
