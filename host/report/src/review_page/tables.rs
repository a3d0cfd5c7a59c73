//! A review's figures: by persona, by section, by jump and by pickup.

use maud::{Markup, html};
use playcrew_project::json::round;
use playcrew_results::review::Review;
use playcrew_results::{Number, position};

use super::version::{Numbers, Version};

pub fn percent(share: Number) -> String {
    format!("{:.0}%", 100.0 * share.0)
}

fn metres(length: Number) -> String {
    format!("{:.1} m", round(length.0, 1))
}

fn table(headings: &[&str], rows: Vec<Markup>) -> Option<Markup> {
    (!rows.is_empty()).then(|| {
        html! {
            div.scrolls { table {
                tr { @for it in headings { th { (it) } } }
                @for it in rows { tr { (it) } }
            } }
        }
    })
}

fn personas(review: &Review) -> Option<Markup> {
    let rows = review.personas.iter().map(|(name, it)| html! {
        td { (name) } td { (it.runs) } td { (percent(it.completion_rate)) } td { (round(it.deaths.0, 2)) }
        td { (it.time_to_goal.map_or("never".into(), |it| format!("{:.0} s", it.0))) }
    });
    table(&["Persona", "Runs", "Finished", "Deaths a run", "Time to the goal"], rows.collect())
}

fn sections(review: &Review) -> Option<Markup> {
    let rows = review.sections.iter().map(|section| html! {
        td {
            (section.name) @if section.spike { " " span.flag { "spike" } }
            br; span.quiet { (round(section.metres[0].0, 0)) " to " (round(section.metres[1].0, 0)) " m" }
        }
        @for persona in review.personas.keys() {
            td { @match section.personas.get(persona).filter(|it| it.runs > 0) {
                Some(it) => { (format!("{:.0} s", it.time.0)) br; (it.deaths) @if it.deaths.0 == 1.0 { " death" } @else { " deaths" } br; span.quiet { (it.quits) " of " (it.runs) " quit" } }
                None => span.quiet { "no run got here" }
            } }
        }
    });
    let headings = ["Section"].into_iter().chain(review.personas.keys().map(String::as_str));
    table(&Vec::from_iter(headings), rows.collect())
}

fn jumps(review: &Review) -> Option<Markup> {
    let rows = review.jumps.iter().map(|it| html! {
        td.quiet { (round(it.metres.0, 0)) " m" } td { (it.from) } td { (it.to) }
        td { (metres(it.gap)) } td { (metres(it.rise)) } td { (it.reach.map_or("too high".into(), metres)) }
        td { @match it.fail_rate {
            _ if it.blocked => span.flag { "blocked" },
            Some(rate) => { (percent(rate)) span.quiet { " of " (it.tries) } }
            None => span.quiet { "not tried" }
        } }
    });
    table(&["At", "From", "To", "Gap", "Rise", "Reach", "Tries that fail"], rows.collect())
}

fn pickups(review: &Review) -> Option<Markup> {
    let rows = review.pickups.iter().map(|it| html! {
        @let [x, y, z] = review.axes.point(position(&it.position)).to_array().map(|it| round(it, 1));
        td { (it.name) } td { "(" (x) ", " (y) ", " (z) ")" }
        td { @match it.reachable {
            Some(true) => "yes",
            Some(false) => span.flag { "no" },
            None => "could not tell",
        } }
        td { (percent(it.taken_rate)) }
    });
    table(&["Pickup", "Position", "Reachable", "Runs that took it"], rows.collect())
}

/// Each version comes with its title. A table that no version has rows for is left out.
pub fn all(versions: &[(Option<&str>, &Version)], numbers: &Numbers) -> Markup {
    let section = |name: &str, note: Option<&str>, table: fn(&Review) -> Option<Markup>| {
        let tables = Vec::from_iter(versions.iter().map(|it| (it, table(it.1.review))));
        html! { @if tables.iter().any(|it| it.1.is_some()) {
            section.figures {
                h2 { (name) }
                @if let Some(note) = note { p.quiet { (note) } }
                div.pair { @for ((title, version), table) in tables {
                    div {
                        @if let Some(title) = title { h3 { (title) } }
                        (table.unwrap_or(html! { p { "None." } }))
                        @if let Some(as_if) = numbers.as_if(version.as_if_mended) { p.quiet { em { "Played " (as_if) "." } } }
                    }
                } }
            }
        } }
    };
    let reach = "Reach is the widest gap that a plain jump clears at that rise. Tries are the default persona's.";
    html! {
        (section("Sections", Some("Time and deaths are means over the runs that got there."), sections))
        (section("Jumps", Some(reach), jumps))
        (section("Pickups", None, pickups))
        (section("Personas", None, personas))
    }
}
