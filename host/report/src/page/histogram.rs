//! How the runs of each kind of player are spread.

use maud::{Markup, html};
use playcrew_results::{Cohort, RunSummary};

const BINS: usize = 12;

fn histogram(values: &[f64], max_value: f64, is_integer: bool) -> Markup {
    let width = if is_integer {
        ((max_value + 1.0) / BINS as f64).ceil()
    } else {
        (max_value / BINS as f64 * 10.0 + 0.01).ceil() / 10.0
    };
    let mut counts = [0usize; BINS];
    values.iter().for_each(|it| counts[((it / width) as usize).min(BINS - 1)] += 1);
    let tallest = counts.into_iter().fold(1, usize::max) as f64;
    let (mut sorted, step) = (values.to_vec(), 180 / BINS);
    sorted.sort_by(f64::total_cmp);
    let edge = |bin: usize| playcrew_project::json::round(bin as f64 * width, 1);
    html! {
        svg viewBox="0 0 180 58" role="img" {
            @for (bin, count) in counts.into_iter().enumerate().filter(|it| it.1 > 0) {
                @let height = (44.0 * count as f64 / tallest).max(1.0);
                rect x=(bin * step) y=(45.0 - height) width=(step - 2) height=(height) rx="1.5" {
                    title { (count) " runs: " (edge(bin)) @if width > 1.0 || !is_integer { " to " (edge(bin + 1)) } }
                }
            }
            path d="M0 45.5H180" {}
            text x="0" y="56" { "0" }
            text x="180" y="56" text-anchor="end" { (edge(BINS)) }
            @if let Some(median) = sorted.get(sorted.len() / 2) { text x="90" y="56" text-anchor="middle" { "median " (playcrew_project::json::round(*median, 1)) } }
        }
    }
}

pub fn table(cohorts: &[Cohort]) -> Markup {
    type Figure = fn(&RunSummary) -> Option<f64>;
    let figures: [(&str, Figure); 3] = [
        ("Seconds to the goal", |it| it.time_to_goal),
        ("Deaths", |it| Some(it.deaths.len() as f64)),
        ("Seconds stuck", |it| Some(it.stuck_seconds)),
    ];
    html! {
        div.scrolls { table {
            tr { th { "Player" } th { "Finished" } @for (name, _) in figures { th { (name) } } }
            @for it in cohorts {
                tr {
                    td { (it.player()) br; span.quiet { (it.id) } }
                    td { (it.runs.iter().filter(|it| it.time_to_goal.is_some()).count()) " of " (it.runs.len()) }
                    @for (name, figure) in figures {
                        @let max_value = cohorts.iter().flat_map(|it| &it.runs).filter_map(figure).fold(1.0, f64::max);
                        td { (histogram(&Vec::from_iter(it.runs.iter().filter_map(figure)), max_value, name == "Deaths")) }
                    }
                }
            }
        } }
    }
}
