//! What waits for the human, and how the game stands.

use maud::{Markup, html};
use playcrew_project::Result;
use playcrew_studio::board::TaskStatus;
use playcrew_studio::feedback::FeedbackStatus;
use playcrew_studio::loops::LoopStatus;
use playcrew_studio::playtests::{self, Files};

use super::parts::{ago, badge, empty, heading, link_to};
use super::{Icon, Page, metrics};
use crate::link::Link;

const LISTED: usize = 6;

pub fn draw(page: &Page) -> Result<Markup> {
    let (records, items) = (page.records, &page.records.feedback.items);
    let latest = page.latest_playtest(|it| !it.is_hypothetical())?;
    let mut undecided = Vec::from_iter(items.iter().filter(|it| it.status.needs_decision()));
    undecided.sort_by_key(|it| std::cmp::Reverse(it.severity));
    let gates = Vec::from_iter(
        records.loops.values().filter(|it| it.state.status == LoopStatus::AwaitingApproval),
    );
    let fixes = Vec::from_iter(items.iter().filter(|it| records.awaits_measuring(it)));
    let tasks = records
        .board
        .tasks
        .iter()
        .filter(|it| it.status.is_open() && it.status != TaskStatus::Backlog);
    let flow = [
        ("/playtests", "Played", playtests::ids(page.project)?.len()),
        ("/feedback?show=undecided", "To decide", undecided.len()),
        ("/board", "Tasks in hand", tasks.count()),
        ("/feedback?show=active", "Fixes to measure", fixes.len()),
        (
            "/feedback?show=verified",
            "Verified",
            items.iter().filter(|it| it.status == FeedbackStatus::Verified).count(),
        ),
    ];
    Ok(html! {
        div.sheet {
            (heading(&page.project.name(), page.new_playtest()?))
            ol.flow { @for (link, name, number) in flow { li { a href=(link) { b { (number) } span { (name) } } } } }
            div.pair {
                section.card {
                    h2 { "Latest playtest" }
                    @if let Some(it) = &latest {
                        p { a href=(link_to(it.id)) { (it.id) } " " span.quiet { (super::playtests::about(it)) " · " } (ago(&it.created_at)) }
                        (metrics::tiles(it))
                        img.heatmap src=(Link::file(Files::of(it.id).heatmap)) alt={"The heatmap of " (it.id)};
                    } @else {
                        (empty(Icon::Play, "Nothing has been played", "Start a playtest, and a bot will play the level and say what it finds."))
                    }
                }
                div.stack {
                    section.card {
                        h2 { "Waiting for you" }
                        ul.list {
                            @for it in &gates {
                                li { a href=(Link::to("/loops").with("loop", &it.name)) { (badge("gate")) span.clip { (it.name) ": " (it.state.stage) } } }
                            }
                            @for it in undecided.iter().take(LISTED) { li { a href=(link_to(it.id)) { (badge(it.severity)) span.clip { (it.summary) } } } }
                            @for it in fixes.iter().take(LISTED) { li { a href=(link_to(it.id)) { (badge("fixed")) span.clip { (it.summary) } } } }
                        }
                        @if gates.is_empty() && undecided.is_empty() && fixes.is_empty() { p.quiet { "Nothing. Findings, gates and fixes will show here." } }
                    }
                    section.card {
                        header.heading { h2 { "Lately" } a href="/activity" { "All activity" } }
                        (page.recent_activity(4)?)
                    }
                }
            }
        }
    })
}
