//! The difficulty curve: where along the route each persona dies.

use maud::{Markup, html};
use playcrew_project::json::round;
use playcrew_results::review::{Jump, Review, RoutePoint};

use super::tables::percent;
use super::version::{Numbers, Version};

/// In pixels. Across, places are percentages, so that text keeps its size on any screen.
const PLOT_TOP: f64 = 40.0;
const PLOT_HEIGHT: f64 = 120.0;
const BASE: f64 = PLOT_TOP + PLOT_HEIGHT;
const HEIGHT: f64 = BASE + 44.0;
/// The style sheet has this many colours for personas.
const COLORS: usize = 4;

/// The ends of the axes, which two versions share.
#[derive(Clone, Copy)]
struct Scale {
    metres: f64,
    deaths: f64,
}

/// The least of 1, 2 and 5 times a power of ten that is at least `value`.
fn rounded_up(value: f64) -> f64 {
    let power = 10f64.powf(value.log10().floor());
    let steps = [1.0, 2.0, 5.0].map(|it| it * power);
    round(steps.into_iter().find(|it| *it >= value).unwrap_or(10.0 * power), 3)
}

impl Scale {
    fn across(self, metres: f64) -> String {
        format!("{}%", round(100.0 * metres / self.metres, 2))
    }

    /// Steps, since a point holds the deaths between it and the next.
    fn line(self, route: &[RoutePoint], persona: &str) -> String {
        let (mut line, mut last) = (format!("M0 {BASE}"), 0.0);
        for point in route {
            let deaths = point.deaths.get(persona).map_or(0.0, |it| it.0);
            if deaths != std::mem::replace(&mut last, deaths) {
                let y = round(BASE - PLOT_HEIGHT * deaths / self.deaths, 1);
                line += &format!("H{}V{y}", point.metres);
            }
        }
        format!("{line}H{}", route.last().map_or(0.0, |it| it.metres.0))
    }

    fn jump(self, jump: &Jump) -> Markup {
        let (x, y) = (self.across(jump.metres.0), BASE + 12.0);
        let title = html! { title {
            (jump.from) " to " (jump.to)
            @if jump.blocked { ": blocked" } @else if let Some(rate) = jump.fail_rate { ": " (percent(rate)) " of tries fail" }
        } };
        html! {
            @if jump.blocked { text.blocked x=(x) y=(y + 5.0) text-anchor="middle" { (title) "✕" } }
            @else { circle cx=(x) cy=(y) r=(round(2.5 + 5.0 * jump.fail_rate.map_or(0.0, |it| it.0), 1)) { (title) } }
        }
    }

    fn chart(self, review: &Review) -> Markup {
        let tick = rounded_up(self.metres / 6.0);
        let ticks = (0..)
            .map(|it| round(f64::from(it) * tick, 1))
            .take_while(|it| *it < 0.95 * self.metres);
        html! {
            svg.curve height=(HEIGHT) role="img" aria-label="Deaths a run along the route, by persona" {
                @for (at, section) in review.sections.iter().enumerate() {
                    @let [from, to] = section.metres.map(|it| it.0);
                    // Names take turns in two rows, and each is cut off where the next in its row begins.
                    @let room = review.sections.get(at + 2).map_or(self.metres, |it| it.metres[0].0) - from;
                    @if section.spike {
                        rect.spike x=(self.across(from)) width=(self.across(to - from)) y=(PLOT_TOP) height=(PLOT_HEIGHT) {}
                        text.blocked x=(self.across(from)) dx="4" y=(PLOT_TOP + 28.0) { "spike" }
                    }
                    line x1=(self.across(from)) x2=(self.across(from)) y1=(at % 2 * 16) y2=(BASE) {}
                    svg x=(self.across(from)) width=(self.across(room)) y=(at % 2 * 16) height="16" {
                        text x="4" y="12" { title { (section.name) } (section.from) }
                    }
                }
                @if let Some(last) = review.sections.last() {
                    @let x = self.across(last.metres[1].0);
                    line x1=(x) x2=(x) y1=(PLOT_TOP) y2=(BASE) {}
                    text x=(x) dx="-4" y=(PLOT_TOP + 13.0) text-anchor="end" { (last.to) }
                }
                @for share in [0.0, 0.5, 1.0] {
                    @let y = BASE - share * PLOT_HEIGHT;
                    line x2="100%" y1=(y) y2=(y) {}
                    text x="-6" y=(y + 4.0) text-anchor="end" { (round(share * self.deaths, 3)) }
                }
                svg.lines viewBox={"0 0 " (self.metres) " " (HEIGHT)} preserveAspectRatio="none" {
                    @for (at, persona) in review.personas.keys().enumerate().rev() {
                        path class={"persona-" (at % COLORS)} d=(self.line(&review.route, persona)) { title { (persona) } }
                    }
                }
                @for it in &review.jumps { (self.jump(it)) }
                @for it in ticks { text x=(self.across(it)) y=(HEIGHT - 6.0) text-anchor="middle" { (it) " m" } }
            }
        }
    }
}

/// Each version comes with its title.
pub fn section(versions: &[(Option<&str>, &Version)], numbers: &Numbers) -> Markup {
    let points = || versions.iter().flat_map(|it| &it.1.review.route);
    let scale = Scale {
        metres: points().map(|it| it.metres.0).fold(1.0, f64::max),
        deaths: rounded_up(
            points().flat_map(|it| it.deaths.values()).map(|it| it.0).fold(0.1, f64::max),
        ),
    };
    let with_a_route = versions.iter().map(|it| it.1.review).find(|it| it.route.len() > 1);
    html! {
        section {
            h2 { "Difficulty along the route" }
            @if let Some(review) = with_a_route {
                ul.legend {
                    li { "Deaths a run" @if let Some(it) = review.route.get(1) { ", in each " (it.metres) " m" } ":" }
                    @for (at, persona) in review.personas.keys().enumerate() { li { i class={"persona-" (at % COLORS)} {} (persona) } }
                    li { "● a jump, larger if more tries fail" }
                    li { span.blocked { "✕" } " a blocked jump" }
                }
            }
            @for (title, version) in versions {
                @if let Some(title) = title { h3 { (title) } }
                @if version.review.route.is_empty() { p { "The review found no route to the goal." } }
                @else {
                    @if let Some(as_if) = numbers.as_if(version.as_if_mended) { p.quiet { em { "The route was found, and the personas played, " (as_if) "." } } }
                    (scale.chart(version.review))
                }
            }
        }
    }
}
