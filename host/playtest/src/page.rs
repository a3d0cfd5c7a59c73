//! `report.html`: one page that needs no other file.

mod histogram;

use base64::Engine;
use maud::{DOCTYPE, Markup, PreEscaped, html};
use serde_json::json;

use crate::{Finding, Report};
pub use histogram::Cohort;

/// Its own script and styles run, and nothing is fetched.
const POLICY: &str =
    "default-src 'none'; img-src data:; style-src 'unsafe-inline'; script-src 'unsafe-inline'";

fn address(png: &[u8]) -> String {
    format!("data:image/png;base64,{}", base64::prelude::BASE64_STANDARD.encode(png))
}

fn finding(it: &Finding) -> Markup {
    html! {
        li {
            span class={"severity " (it.severity)} { (it.severity) }
            div {
                h3 { (it.summary) }
                p { (it.details) }
                p.quiet {
                    (it.category) " · " code { (it.fingerprint) }
                    @if let Some(run) = it.evidence.repro["args"]["run"].as_u64() { " · " a href="#replay" data-run=(run) { "watch run " (run) } }
                }
            }
        }
    }
}

fn replay(report: &Report) -> Markup {
    let runs = report.runs.iter().take_while(|it| !it.trajectory.is_empty());
    let runs = runs.map(|it| json!({"seed": it.seed, "completed": it.completed, "duration": it.duration, "end": it.end_position, "deaths": it.deaths, "path": it.trajectory, "events": it.events}));
    let data = json!({"chart": report.pictures.chart, "runs": Vec::from_iter(runs)});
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
            div hidden { @for (name, png) in &report.pictures.maps { img src=(address(png)) alt=(name); } }
        }
    }
}

impl Report {
    pub const PAGE: &str = "report.html";

    /// `others` are playtests of the same level by other players.
    pub fn page(&self, id: &str, others: Vec<Cohort>) -> String {
        let is_an_audit = self.config.policy == crate::audit::POLICY;
        let cohorts = Vec::from_iter([Cohort::of(id, self)].into_iter().chain(others));
        let page = html! {
            (DOCTYPE)
            html lang="en" {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                meta http-equiv="Content-Security-Policy" content=(POLICY);
                title { (id) ": " (self.summary) }
                style { (PreEscaped(include_str!("page/style.css"))) }
                body {
                    header {
                        p.quiet { (id) " · " (self.scene) @if let Some(label) = &self.config.label { " · " (label) } }
                        h1 { (self.summary) }
                    }
                    section {
                        h2 { "Findings" }
                        @let left = self.left();
                        @if self.findings.is_empty() { p { @if left.is_empty() { "None." } @else { "None, but the search is not complete." } } }
                        ol.findings { @for it in &self.findings { (finding(it)) } }
                        @if !left.is_empty() { h3 { "What the search left" } ul { @for it in left { li { (it) } } } }
                        @for warning in self.bot_errors.iter().chain(&self.warnings) { p.warning { "Warning: " (warning) } }
                    }
                    div.pair {
                        section { h2 { "Heatmap" } div.stage { img src=(address(&self.pictures.heatmap)) alt="Where the runs went, from above"; } }
                        (replay(self))
                    }
                    @if !is_an_audit { section { h2 { "Runs, by player" } (histogram::table(&cohorts)) } }
                    @if !self.screenshots.is_empty() {
                        section {
                            h2 { "Screenshots" }
                            div.shots { @for it in &self.screenshots {
                                figure { img src=(address(&it.png)) alt=(it.reason); figcaption { (it.reason) ", in run " (it.run) " at " (format!("{:.1}", it.t.0)) " s" } }
                            } }
                        }
                    }
                    section {
                        h2 { "Metrics" }
                        dl { @for (name, value) in &self.metrics.0 { div { dt { (name) } dd { (value.map_or("never".into(), |it| it.to_string())) } } } }
                        @if self.perf.software_renderer { p.quiet { "Drawn by " (self.perf.renderer) ". With no graphics card, est_fps is low." } }
                    }
                    script { (PreEscaped(include_str!("page/replay.js"))) }
                }
            }
        };
        page.into_string()
    }
}
