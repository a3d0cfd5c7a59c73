//! Loops and templates, and one loop's iterations by its stages.

mod grid;

use maud::{Markup, html};
use playcrew_project::Result;
use playcrew_sandbox::Kind;
use playcrew_studio::agent::PROVIDERS;
use playcrew_studio::loops::{Loop, LoopStatus};
use serde_json::json;

use super::forms::{PANEL, button, choices, field, number, or_none, select};
use super::parts::{ago, badge, heading, problem, tab, words};
use super::{Icon, Page, metrics};
use crate::jobs::Subject;
use crate::link::Link;

const DEFAULT_TEMPLATE: &str = "playtest_fix_verify";

pub fn draw(page: &Page) -> Result<Markup> {
    let loops = &page.records.loops;
    let templates = playcrew_tools::list_components(page.project, Kind::LoopTemplate)?;
    let templates = templates
        .iter()
        .map(|it| ["name", "description", "error"].map(|key| it[key].as_str().unwrap_or_default()));
    let templates = Vec::from_iter(templates.filter(|it| !loops.contains_key(it[0])));
    let first = loops.values().find(|it| it.state.status.is_under_way()).or(loops.values().next());
    let name = Some(page.here.get("loop"))
        .filter(|it| !it.is_empty())
        .unwrap_or(first.map_or(DEFAULT_TEMPLATE, |it| &it.name));
    let link = |name: &str| Link::to("/loops").with("loop", name);
    let detail = match templates.iter().find(|it| it[0] == name) {
        Some([_, description, error]) => html! {
            header.stack.tight { h2 { (words(name)) } p.text.quiet { (description) } }
            @if error.is_empty() { (controls(page, name, None)) } @else { p.notice.bad.text { (error) } }
            (super::parts::empty(Icon::Loop, "This has not been run", "Each iteration will be a row here, with what every stage played, filed and verified."))
        },
        None => loop_detail(page, page.records.find_loop(name)?),
    };
    Ok(html! {
        div.sheet data-pins=(page.here.with("loop", name)) {
            (heading("Loops", html! {}))
            nav.tabs.loops aria-label="Loops" {
                @for it in loops.values() { (tab(link(&it.name), it.name == name, html! { (words(&it.name)) " " (badge(page.status_of(it))) })) }
                @for [own, ..] in &templates { (tab(link(own), *own == name, html! { (words(own)) })) }
            }
            article.stack.grow id={"loop-" (name)} { (detail) }
        }
    })
}

fn runs(page: &Page, it: &Loop) -> Markup {
    let (state, link) = (&it.state, Link::to("/loops").with("loop", &it.name));
    let earlier = state.previous_runs.iter().find(|it| page.here.parsed("run") == Some(it.run));
    html! {
        @if !state.previous_runs.is_empty() { nav.tabs.loops aria-label="Runs" {
            @for run in state.previous_runs.iter().map(|it| it.run) {
                (tab(link.with("run", run), earlier.is_some_and(|it| it.run == run), html! { "Run " (run) }))
            }
            (tab(link.clone(), earlier.is_none(), html! { "Run " (state.run) }))
        } }
        @if let Some(run) = earlier { p.text { "Run " (run.run) " ended: " (run.stop_reason) " " (ago(&run.ended_at)) } }
        (grid::draw(page, it, earlier.map_or(&state.iterations, |it| &it.history)))
    }
}

fn loop_detail(page: &Page, it: &Loop) -> Markup {
    let state = &it.state;
    let targets = it.stop.metric_targets.0.keys().map(String::as_str);
    let metrics = targets.chain(
        metrics::HEADLINE.into_iter().filter(|name| !it.stop.metric_targets.0.contains_key(*name)),
    );
    // A trend has one value from the end of each iteration. The first playtest's value goes before
    // them, to show where the loop began.
    let mut played = state
        .iterations
        .iter()
        .take(1)
        .flat_map(|it| &it.stages)
        .filter(|it| !it.metrics.is_empty());
    let start = played.next().filter(|_| played.next().is_some());
    let trend = |name| {
        let first = start.and_then(|it| it.metrics.0.get(name));
        Some((name, Vec::from_iter(first.into_iter().chain(state.trends.get(name)?).copied())))
    };
    let trends = metrics.filter_map(trend).take(4);
    html! {
        header.stack.tight {
            div.row {
                h2 { (words(&it.name)) } (badge(page.status_of(it)))
                @if state.status != LoopStatus::Idle { span.quiet { "Run " (state.run) " · iteration " (state.iteration) " of " (state.max_iterations) } }
            }
            p.text.quiet { (if state.goal.is_empty() { &it.goal } else { &state.goal }) }
            @if !state.stop_reason.is_empty() { p.text { "It ended: " (state.stop_reason) } }
        }
        (controls(page, &it.name, Some(it)))
        dl.tiles { @for (name, values) in trends {
            div { dt { (metrics::name_of(name)) } dd { (metrics::format_value(name, values.last().copied().flatten())) @if values.len() > 1 { (metrics::sparkline(name, &values)) } } }
        } }
        (runs(page, it))
    }
}

fn controls(page: &Page, name: &str, defined: Option<&Loop>) -> Markup {
    let (panel, status) = (page.panel, defined.map_or(LoopStatus::Idle, |it| it.state.status));
    let job = panel.jobs.latest(&Subject::Loop(name.into()));
    let failure = job.as_ref().and_then(|it| it.failure());
    let is_run_here = job.as_ref().is_some_and(|it| it.is_running());
    let is_driven = is_run_here || playcrew_crew::is_driven(page.project, name);
    let can_work =
        page.records.roster.members().iter().any(|it| panel.chat_providers.check(it).is_ok());
    let chosen = panel.provider_options.provider.clone().or_else(|| panel.chosen_crew());
    let default_provider = chosen.as_deref().unwrap_or(if can_work { "" } else { "builtin" });
    let mut providers = choices(PROVIDERS);
    for (value, label) in &mut providers {
        *label = value.replace("builtin", "builtin: rules, no model");
    }
    let providers = if panel.provider_options.provider.is_none() {
        or_none("Each member's own", providers)
    } else {
        providers
    };
    let gate = |approve| json!({"do": "pass_gate", "name": name, "at": defined.map(|it| crate::crew::gate_position(&it.state)), "approve": approve});
    html! {
        div.stack #controls {
            @if let Some(error) = failure { (problem(error)) }
            @if let Some(it) = defined.filter(|_| status == LoopStatus::AwaitingApproval) {
                div.ask #gate {
                    (Icon::Hand)
                    p { "The stage " b { (it.stages.get(it.state.stage_index).map_or(&it.state.stage, |it| &it.title)) } " waits for your approval." }
                    (button(PANEL, gate(false), "", html! { "Decline" }))
                    (button(PANEL, gate(true), "primary", html! { "Approve" }))
                }
            }
            div.row.base #run {
                @if !is_driven && status != LoopStatus::AwaitingApproval {
                    form.row.base.grow #start action=(PANEL) method="post" data-given=(json!({"do": "run_loop", "name": name})) {
                        (select("Crew", "provider", providers, default_provider))
                        @if !status.is_under_way() {
                            div.grow { (field("Goal", html! { input name="goal" placeholder=[defined.map(|it| &it.goal)] autocomplete="off"; })) }
                            (number("Iterations", "iterations", None::<u32>, defined.map(|it| it.stop.max_iterations.to_string()).unwrap_or_default()))
                        }
                        button.primary { (Icon::Play) (if status.is_under_way() { "Resume with crew" } else { "Run with crew" }) }
                    }
                }
                @if status.is_under_way() { (button(PANEL, json!({"do": "stop_loop", "name": name}), "danger", html! { "Stop" })) }
                @if is_driven && !is_run_here { span.quiet { "Another process is running this loop." } }
            }
        }
    }
}
