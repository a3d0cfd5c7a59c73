//! Metrics as they are shown: tiles, trends, and rows with their intervals.

use maud::{Markup, html};
use playcrew_project::counted;
use playcrew_results::{Metrics, Number, Rationale, Row, Trend};
use playcrew_studio::playtests::Recorded;

use super::parts::{badge, words};

pub const HEADLINE: [&str; 4] = ["completion_rate", "deaths", "time_to_goal", "stuck_seconds"];

/// What audits and reviews count.
const COUNTED: [(&str, &str); 4] = [
    ("unreachable_goals", "blocked way"),
    ("softlocks", "softlock"),
    ("leaks", "leak"),
    ("skips", "skip"),
];

pub fn name_of(metric: &str) -> String {
    match metric.split_once(':') {
        Some((kind, which)) => format!("{}: {which}", words(kind)),
        None => words(metric.replace("est_fps", "estimated fps")),
    }
}

fn is_percentage(metric: &str) -> bool {
    metric.ends_with("_rate") || metric == "coverage"
}

pub fn format_value(metric: &str, value: Option<Number>) -> String {
    let short = |it: f64, decimals| playcrew_project::json::round(it, decimals);
    match value.map(|it| it.0) {
        None => "never".into(),
        Some(it) if is_percentage(metric) => format!("{}%", short(it * 100.0, 1)),
        Some(it) if metric == "time_to_goal" || metric.starts_with("stuck") => {
            format!("{} s", short(it, 2))
        }
        Some(it) => short(it, if it.abs() < 1.0 { 3 } else { 2 }).to_string(),
    }
}

fn signed(metric: &str, value: Number) -> String {
    format!(
        "{}{}",
        if value.0 > 0.0 { "+" } else { "" },
        format_value(metric, Some(value)).replace('-', "−")
    )
}

/// Such as "2 softlocks, 0 leaks", for an audit or a review.
pub fn counts(metrics: &Metrics) -> String {
    let found = COUNTED.iter().filter_map(|(name, noun)| Some(counted(metrics.get(name)?, noun)));
    Vec::from_iter(found).join(", ")
}

pub fn tiles(it: &Recorded) -> Markup {
    let names = if it.outcome.is_some() { COUNTED.map(|it| it.0) } else { HEADLINE };
    html! {
        dl.tiles {
            @if let Some(outcome) = it.outcome { div { dt { "Outcome" } dd { (badge(outcome)) } } }
            @for name in names { @if let Some(value) = it.metrics.0.get(name) {
                div { dt { (name_of(name)) } dd { (format_value(name, *value)) } }
            } }
        }
    }
}

pub fn sparkline(metric: &str, values: &[Option<Number>]) -> Markup {
    let known =
        || values.iter().enumerate().filter_map(|(place, it)| Some((place, it.as_ref()?.0)));
    let (low, high) =
        known().fold((0f64, f64::MIN_POSITIVE), |(low, high), it| (low.min(it.1), high.max(it.1)));
    let across = |place| 4.0 + 112.0 * place as f64 / (values.len() - 1).max(1) as f64;
    let points = Vec::from_iter(
        known().map(|(place, it)| (across(place), 32.0 - 28.0 * (it - low) / (high - low))),
    );
    let about = Vec::from_iter(values.iter().map(|it| format_value(metric, *it))).join(", ");
    html! {
        svg.spark viewBox="0 0 120 36" role="img" aria-label={(name_of(metric)) ": " (about)} {
            title { (about) }
            polyline points=(String::from_iter(points.iter().map(|(x, y)| format!("{x:.1},{y:.1} ")))) {}
            @for (x, y) in points { circle cx=(x) cy=(y) r="2.5" {} }
        }
    }
}

/// Draws a change and its interval. Each row has its own scale, with zero in the middle.
fn interval(delta: f64, [Number(low), Number(high)]: [Number; 2]) -> Markup {
    let across = |it: f64| 50.0 + 44.0 * it / low.abs().max(high.abs()).max(f64::MIN_POSITIVE);
    html! {
        svg.interval viewBox="0 0 100 16" aria-hidden="true" {
            path.zero d="M50 0v16" {}
            path d={"M" (across(low)) " 8H" (across(high))} {}
            circle cx=(across(delta)) cy="8" r="3.5" {}
        }
    }
}

/// A table of compared metrics, with those that changed first.
pub fn rows<'a>(
    rows: impl IntoIterator<Item = (&'a String, &'a Row)>,
    rationale: Option<&Rationale>,
) -> Markup {
    let lead = rationale.and_then(|it| it.lead.as_ref());
    let is_unchanged = |(name, row): &(&String, &Row)| {
        Some(*name) != lead
            && row.before == row.after
            && row.interval.is_none_or(|it| it[0] == it[1])
    };
    let (unchanged, mut rows): (Vec<_>, Vec<_>) = rows.into_iter().partition(is_unchanged);
    let unchanged = Vec::from_iter(unchanged.iter().map(|(name, row)| {
        format!("{} {}", name_of(name).to_lowercase(), format_value(name, row.after))
    }));
    rows.sort_by_key(|(name, row)| (Some(*name) != lead, row.verdict == Trend::Same));
    html! {
        div.scroll { table.figures {
            thead { tr { th { "Metric" } th { "Before" } th { "After" } th { "Change" } th colspan="2" { "99.5% interval" } th { "Trend" } } }
            tbody { @for (name, row) in rows {
                tr data-word=(row.verdict) {
                    th scope="row" { (name_of(name)) @if Some(name) == lead { " " span.quiet { "decides" } } }
                    td { (format_value(name, row.before)) }
                    td { (format_value(name, row.after)) }
                    td { @if let Some(delta) = row.delta { (signed(name, delta)) } }
                    @if let Some((delta, ends)) = row.delta.zip(row.interval) {
                        td.quiet { (signed(name, ends[0])) " to " (signed(name, ends[1])) }
                        td { (interval(delta.0, ends)) }
                    } @else { td colspan="2" {} }
                    td { (badge(row.verdict)) }
                }
            } }
        } }
        @if !unchanged.is_empty() { p.quiet { "No change: " (unchanged.join(", ")) "." } }
        @if let Some(it) = rationale {
            @if it.confirmed && it.paired_runs > 0 { p.quiet { "Both sides were played again on the same " (it.paired_runs) " fresh seeds." } }
            @for caveat in it.caveats() { p.notice.text { (caveat) } }
        }
    }
}
