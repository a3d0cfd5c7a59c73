//! Pieces that several views share. Maud escapes all that goes into them.

use std::fmt::Display;

use jiff::Timestamp;
use maud::{Markup, html};
use playcrew_project::Error;
use playcrew_studio::Note;

use super::{Icon, Page};

use crate::link::Link;

/// `in_progress` as `In progress`.
pub fn words(name: impl Display) -> String {
    let name = name.to_string().replace('_', " ");
    let mut letters = name.chars();
    match name.as_str() {
        "qa" => "QA".into(),
        "todo" => "To do".into(),
        _ => letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect(),
    }
}

/// A label. The style sheet picks its colour by the word.
pub fn badge(word: impl Display) -> Markup {
    html! { span.badge data-word=(word) { (words(&word)) } }
}

pub fn seconds_since(time: &str) -> Option<i64> {
    time.parse().ok().map(|it| Timestamp::now().duration_since(it).as_secs())
}

pub fn ago(time: &str) -> Markup {
    let text = match seconds_since(time) {
        Some(..60) => "just now".into(),
        Some(seconds @ ..3600) => format!("{} min ago", seconds / 60),
        Some(seconds @ ..86_400) => format!("{} h ago", seconds / 3600),
        _ => time.split('T').next().unwrap_or_default().into(),
    };
    html! { time.quiet datetime=(time) title=(time) { (text) } }
}

/// Where a task, an item of feedback or a playtest is shown.
pub fn link_to(id: impl Display) -> Link {
    let id = id.to_string();
    match id.chars().next() {
        Some('T') => Link::to("/board").with("task", id),
        Some('F') => Link::to("/feedback").with("item", id),
        _ => Link::to("/playtest").with("id", id),
    }
}

pub fn reference(id: impl Display) -> Markup {
    html! { a.ref href=(link_to(&id)) { (id) } }
}

pub fn problem(error: &Error) -> Markup {
    html! {
        div.notice.bad role="alert" {
            p.text { (error.message) }
            @if let Some(hint) = &error.hint { p.text.quiet { (hint) } }
        }
    }
}

pub fn empty(icon: Icon, title: &str, advice: &str) -> Markup {
    html! { div.empty { (icon) h2 { (title) } p { (advice) } } }
}

pub fn heading(title: &str, actions: Markup) -> Markup {
    html! { header.heading { h1 { (title) } div.row { (actions) } } }
}

pub fn tab(link: Link, is_current: bool, content: Markup) -> Markup {
    html! { a href=(link) aria-current=[is_current.then_some("true")] { (content) } }
}

impl Page<'_> {
    /// One page of a list, and the links to the others. `key` holds its number in the address.
    pub fn paged<'a, T>(&self, all: &'a [T], key: &str, size: usize) -> (&'a [T], Markup) {
        let pages = all.len().div_ceil(size).max(1);
        let number = self.here.parsed(key).unwrap_or(1).clamp(1, pages);
        let (first, end) = ((number - 1) * size, all.len().min(number * size));
        let step = |to: usize, name: &str, sign: &str| {
            let link = (1..=pages).contains(&to).then(|| self.here.with(key, to));
            html! { a.button.small href=[link] aria-label=(name) { (sign) } }
        };
        let links = html! {
            @if pages > 1 {
                nav.pager aria-label="Pages" {
                    (step(number - 1, "Previous page", "‹"))
                    span.quiet { (first + 1) "–" (end) " of " (all.len()) }
                    (step(number + 1, "Next page", "›"))
                }
            }
        };
        (&all[first..end], links)
    }

    /// One page of the latest notes, shown oldest first.
    pub fn notes(&self, notes: &[Note]) -> Markup {
        let (shown, pager) = {
            let newest_first = Vec::from_iter(notes.iter().rev());
            let (shown, pager) = self.paged(&newest_first, "notes", 30);
            (shown.to_vec(), pager)
        };
        html! {
            (pager)
            ol.notes { @for note in shown.iter().rev() { li { (self.remark(&note.by, &note.at, html! { p.text { (note.text) } })) } } }
        }
    }
}
