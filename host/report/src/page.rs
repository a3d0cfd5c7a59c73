//! `report.html`: one page that needs no other file.

mod histogram;

use base64::Engine;
use maud::{DOCTYPE, Markup, PreEscaped, html};
use playcrew_results::{Cohort, Config, Finding, Report, Run};
use serde_json::json;

use crate::heatmap::Heatmap;
use crate::map::LevelMap;

/// Allows only the page's inline script and styles, and no network requests.
const CONTENT_POLICY: &str =
    "default-src 'none'; img-src data:; style-src 'unsafe-inline'; script-src 'unsafe-inline'";

/// The width and height of the replay's map, in pixels.
const REPLAY_MAP_SIDE: usize = 512;

/// The pictures of a report that show the level from above, as PNG files.
pub struct Pictures {
    pub heatmap: Vec<u8>,
    map: LevelMap,
    /// The name and the PNG of each floor.
    floor_images: Vec<(String, Vec<u8>)>,
}

fn data_url(png: &[u8]) -> String {
    format!("data:image/png;base64,{}", base64::prelude::BASE64_STANDARD.encode(png))
}

/// What every report's page has round its body. `style` adds to the common style sheet.
pub fn document(
    report: &Report,
    (id, headline): (&str, &str),
    style: &str,
    body: Markup,
) -> String {
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            meta charset="utf-8";
            meta name="viewport" content="width=device-width, initial-scale=1";
            meta http-equiv="Content-Security-Policy" content=(CONTENT_POLICY);
            title { (id) ": " (headline) }
            style { (PreEscaped(include_str!("page/style.css"))) (PreEscaped(style)) }
            body {
                header {
                    p.quiet { (id) " · " (report.scene) @if let Some(label) = &report.config.label { " · " (label) } }
                    h1 { (headline) }
                }
                (body)
                script type="module" { (PreEscaped(include_str!("page/framed.js"))) }
            }
        }
    };
    page.into_string()
}

pub fn link_to_run(run: usize) -> Markup {
    html! { a href="#replay" data-run=(run) { "watch run " (run) } }
}

/// The list of findings, whose `items` are given, and the reasons to doubt that it is complete.
pub fn findings(report: &Report, items: Markup) -> Markup {
    let gaps = report.search_gaps();
    html! {
        @if report.findings.is_empty() { p {
            @if report.shard.is_some() { "Not known until the shards are merged." }
            @else if gaps.is_empty() { "None." }
            @else { "None, but the search is not complete." }
        } }
        ol.findings { (items) }
        @if !gaps.is_empty() { h3 { "What the search left" } ul { @for it in gaps { li { (it) } } } }
        @for warning in report.bot_errors.iter().chain(&report.warnings) { p.warning { "Warning: " (warning) } }
    }
}

/// `number` is that of its mark on the heatmap, if it has one.
fn finding(finding: &Finding, number: Option<usize>) -> Markup {
    let it = finding.to_record();
    html! {
        li {
            span class={"severity " (it.severity)} { (it.severity) }
            div {
                h3 { (it.summary) }
                p { (it.details) }
                p.quiet {
                    (it.category) " · " code { (it.fingerprint) }
                    @if let Some(number) = number { " · marked " (number) " on the heatmap" }
                    @if let Some(run) = finding.run { " · " (link_to_run(run)) }
                }
            }
        }
    }
}

fn replay(report: &Report, pictures: &Pictures) -> Markup {
    let runs = report.runs.iter().take_while(|it| !it.trajectory.is_empty());
    let runs = runs.map(|it| json!({"seed": it.seed, "completed": it.completed, "duration": it.duration, "end": it.end_position, "deaths": it.deaths, "path": it.trajectory, "events": it.events}));
    let data = json!({"chart": pictures.map, "runs": Vec::from_iter(runs)});
    html! {
        section #replay data-replay=(data) {
            h2 { "Replay" }
            div.stage { canvas role="img" aria-label="The runs from above" {} }
            div.controls {
                button type="button" { "Play" }
                select aria-label="Run" {}
                input type="range" min="0" step="0.05" value="0" aria-label="Time";
                output {}
            }
            p.quiet.news aria-live="polite" {}
            div hidden { @for (name, png) in &pictures.floor_images { img src=(data_url(png)) alt=(name); } }
        }
    }
}

impl Pictures {
    pub fn new(heatmap: &Heatmap, runs: &[Run], report: &Report) -> Self {
        // A playtest's findings show as its deaths and stuck spots.
        let marked = if report.conclusion.is_some() { &report.findings[..] } else { &[] };
        let map = LevelMap::new(heatmap.rules, &heatmap.floors, REPLAY_MAP_SIDE);
        let image = |floor| {
            (map.floor_name(floor), map.canvas(&map.floor_colors(heatmap.rules, floor)).png())
        };
        Self {
            heatmap: heatmap.png(runs, marked),
            floor_images: map.floors().map(image).collect(),
            map,
        }
    }

    /// The heatmap beside the replay.
    pub(crate) fn maps(&self, report: &Report) -> Markup {
        html! {
            div.pair {
                section #heatmap { h2 { "Heatmap" } div.stage { img src=(data_url(&self.heatmap)) alt="Where the runs went, from above"; } }
                (replay(report, self))
            }
            script { (PreEscaped(include_str!("page/replay.js"))) }
        }
    }

    /// `others` are playtests of the same level by other players.
    pub fn page(&self, report: &Report, id: &str, others: Vec<Cohort>) -> String {
        let is_an_audit = Config::is_a_search(&report.config.policy);
        let cohorts = Vec::from_iter([Cohort::of(id, report)].into_iter().chain(others));
        let body = html! {
            section {
                h2 { "Findings" }
                (findings(report, html! { @for (number, it) in (1..).zip(&report.findings) { (finding(it, (is_an_audit && !it.positions.is_empty()).then_some(number))) } }))
            }
            (self.maps(report))
            @if !is_an_audit { section { h2 { "Runs, by player" } (histogram::table(&cohorts)) } }
            @if !report.screenshots.is_empty() {
                section {
                    h2 { "Screenshots" }
                    div.shots { @for it in &report.screenshots {
                        figure { img src=(data_url(&it.png)) alt=(it.reason); figcaption { (it.reason) ", in run " (it.run) " at " (format!("{:.1}", it.t.0)) " s" } }
                    } }
                }
            }
            section {
                h2 { "Metrics" }
                dl { @for (name, value) in &report.metrics.0 { div { dt { (name) } dd { (value.map_or("never".into(), |it| it.to_string())) } } } }
                @if report.perf.software_renderer { p.quiet { "Drawn by " (report.perf.renderer) ". With no graphics card, est_fps is low." } }
            }
        };
        document(report, (id, &report.summary), "", body)
    }
}
