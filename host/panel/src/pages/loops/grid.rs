//! A row for each iteration, and a column for each stage.

use maud::{Markup, html};
use playcrew_project::counted;
use playcrew_studio::loops::{Filed, Iteration, Loop, StageKind, StageRecord};

use crate::pages::Page;
use crate::pages::metrics::{HEADLINE, format_value, name_of};
use crate::pages::parts::{badge, reference, words};

pub fn draw(page: &Page, it: &Loop, iterations: &[Iteration]) -> Markup {
    let confirms = iterations.iter().any(|it| it.confirmation.is_some());
    let stages =
        iterations.iter().flat_map(|round| round.stages.iter().map(move |it| (round.n, it)));
    let reported = Vec::from_iter(stages.filter(|it| !it.1.reports.is_empty()).rev());
    let (reported, pager) = page.paged(&reported, "reports", 10);
    html! {
        div.scroll { table.grid {
            thead { tr {
                th { "#" }
                @for stage in &it.stages {
                    th { (stage.title) span.quiet {
                        (if stage.kind == StageKind::Playtest { "bots" } else { "crew" })
                        @if stage.gate.as_ref().is_some_and(|it| it.approval.is_some()) { " · gate" }
                    } }
                }
                @if confirms { th { "Confirm" span.quiet { "bots" } } }
            } }
            tbody { @for round in iterations { tr {
                th scope="row" { (round.n) }
                @for stage in &it.stages {
                    @if let Some(record) = round.stages.iter().find(|it| it.id == stage.id) { (cell(page, record)) } @else { td {} }
                }
                @if confirms { td { @if let Some(it) = &round.confirmation { div.stack.tight {
                    p.row { (badge(if it.miss.is_some() { "missed" } else { "met" })) @if let Some(id) = it.playtest { (reference(id)) } }
                    @if let Some(miss) = &it.miss { p.text.quiet { (miss) } }
                    (filed(&it.filed))
                } } } }
            } } }
        } }
        div.stack.tight {
            @if !reported.is_empty() { h3 { "Reports" } }
            @for (number, stage) in reported {
                details id={"reports-" (number) "-" (stage.id)} open[(*number, &stage.id) == (reported[0].0, &reported[0].1.id)] {
                    summary { "Iteration " (number) " · " (stage.title) " · " span.quiet { (counted(stage.reports.len(), "report")) } }
                    @for it in &stage.reports { (page.remark(&it.agent, &stage.ended_at, html! { p.text { (it.report) } })) }
                }
            }
            (pager)
        }
    }
}

fn filed(items: &[Filed]) -> Markup {
    html! { @if !items.is_empty() { p.row { span.quiet { "Filed" } @for it in items { span title=(it.summary) { (reference(it.id)) } } } } }
}

fn cell(page: &Page, it: &StageRecord) -> Markup {
    html! {
        td data-word=(it.status) { div.stack.tight {
            p.row { (badge(it.status)) @if let Some(id) = it.playtest { (reference(id)) } }
            @for name in &HEADLINE[..2] { @if let Some(value) = it.metrics.0.get(*name) {
                p.whole { span.quiet { (name_of(name).replace(" rate", "")) } " " (format_value(name, *value)) }
            } }
            @if it.playtest.is_none() && !it.summary.is_empty() { p.text.quiet { (words(&it.summary)) } }
            @for member in &it.assignments {
                p.row { (page.who(member)) @if it.reports.iter().any(|it| it.agent == *member) { span.good role="img" aria-label="reported" { (crate::pages::Icon::Check) } } }
            }
            (filed(&it.filed))
            @for it in &it.verified { p.whole { (reference(it.feedback)) " " (badge(it.effect)) } }
        } }
    }
}
