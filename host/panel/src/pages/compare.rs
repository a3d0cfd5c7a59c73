//! Two playtests side by side, and their replayed verdict.

use maud::{Markup, html};
use playcrew_project::Result;
use playcrew_results::Comparison;
use playcrew_studio::playtests::{self, Files, Recorded};
use serde_json::json;

use super::forms::{button, job, select};
use super::parts::{ago, badge, heading, problem, reference};
use super::playtests::about;
use super::{Icon, Page, metrics};
use crate::jobs::Subject;
use crate::link::Link;

const COMPARE: &str = "playtest_compare";

pub fn draw(page: &Page) -> Result<Markup> {
    let (before, after) = (page.playtest("before")?, page.playtest("after")?);
    let ids = Vec::from_iter(
        playtests::ids(page.project)?.iter().rev().map(|id| (id.to_string(), id.to_string())),
    );
    let given = json!({"before": before.id, "after": after.id});
    let played = page.panel.jobs.latest(&Subject::Tool(COMPARE.into(), given.clone()));
    let stored =
        page.project.view(|| page.project.read_text(&Files::comparison(before.id, after.id)))?;
    let verdict = stored.and_then(|it| it.parse::<Comparison>().ok());
    Ok(html! {
        div.sheet {
            (heading("Compare", html! {
                form.row.filters action="/compare" { (select("Before", "before", ids.clone(), before.id)) (select("After", "after", ids, after.id)) }
            }))
            div.pair.sides { (side("Before", &before)) (side("After", &after)) }
            section.card.stack aria-label="Verdict" {
                @if let Some(error) = played.as_ref().and_then(|it| it.failure()) { (problem(error)) }
                @if played.as_ref().is_some_and(|it| it.is_running()) {
                    p.quiet { "Both sides are being played again…" }
                } @else if let Some(it) = verdict {
                    header.row { h2 { "Verdict" } (badge(it.verdict)) }
                    (metrics::rows(&it.rows, Some(&it.rationale)))
                } @else {
                    div.row.apart {
                        p.quiet { "A few runs can differ by luck. Play both again on the same fresh seeds for a verdict, with intervals." }
                        (button(job(COMPARE), given, "primary", html! { (Icon::Play) "Play both again" }))
                    }
                }
            }
        }
    })
}

fn side(name: &str, it: &Recorded) -> Markup {
    html! {
        section.card {
            header.row { h2 { (name) } (reference(it.id)) span.quiet.clip { (about(it)) } (ago(&it.created_at)) }
            (metrics::tiles(it))
            img.heatmap src=(Link::file(Files::of(it.id).heatmap)) alt={"The heatmap of " (it.id)};
        }
    }
}
