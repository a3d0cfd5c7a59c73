//! Who did what: edits to the game, which can be undone, and the studio's own events.

use std::cmp::Reverse;

use maud::{Markup, html};
use playcrew_project::{KEPT_FOLDER, Kept, Result, shorten};
use playcrew_scene::history::{Entry, History};
use playcrew_studio::Note;
use playcrew_studio::activity::{self, Change, Subject};
use serde_json::json;

use super::forms::{button, tool};
use super::parts::{ago, badge, empty, heading, reference, tab, words};
use super::{Icon, Page};
use crate::link::Link;

const NAMED_ENTITIES: usize = 3;
const LISTED_VERSIONS: usize = 50;

enum EventKind<'a> {
    Edit(&'a Entry),
    /// The id and title of a task or an item, and what happened to it.
    Note(String, &'a str, &'a str),
    /// A member's id, and what happened to it.
    Member(&'a str, &'a str),
}

struct Event<'a> {
    at: &'a str,
    by: &'a str,
    kind: EventKind<'a>,
}

impl Page<'_> {
    /// Oldest first.
    pub fn edits(&self) -> Result<Vec<Entry>> {
        let open = || History::open(self.project, &playcrew_studio::now());
        let history = self.project.view(open)?;
        if history.is_saved() {
            return Ok(history.entries().into());
        }
        // A change by another program is stored when it is first seen, so that its time and its
        // Undo button stay right.
        self.project.change(|writes| {
            let history = open()?;
            let entries = history.entries().into();
            history.save(writes).map(|()| entries)
        })
    }

    pub fn describe(&self, edit: &Entry) -> String {
        let files = edit.files.iter().map(ToString::to_string);
        let names: Vec<_> =
            if edit.names.is_empty() { files.collect() } else { edit.names.clone() };
        let others = edit.entities.len().max(names.len()).saturating_sub(NAMED_ENTITIES);
        let others = if others > 0 { " and more" } else { "" };
        format!(
            "{}: {}{others}",
            words(&edit.label),
            names[..names.len().min(NAMED_ENTITIES)].join(", ")
        )
    }

    /// Newest first.
    /// With no `changes`, it leaves out all of the studio's events.
    fn events<'a>(&'a self, edits: &'a [Entry], changes: Option<&'a [Change]>) -> Vec<Event<'a>> {
        let edit = |it: &'a Entry| Event {
            at: &it.at,
            by: it.member.as_ref().unwrap_or(&it.actor),
            kind: EventKind::Edit(it),
        };
        let mut events = Vec::from_iter(edits.iter().map(edit));
        if let Some(changes) = changes {
            let note = |id: String, title, at, by, text| Event {
                at,
                by,
                kind: EventKind::Note(id, title, text),
            };
            for it in &self.records.feedback.items {
                events.extend(
                    it.history.iter().map(|own| {
                        note(it.id.to_string(), &it.summary, &own.at, &own.by, &own.text)
                    }),
                );
            }
            for it in &self.records.board.tasks {
                events.push(note(
                    it.id.to_string(),
                    &it.title,
                    &it.created_at,
                    &it.created_by,
                    "Created.",
                ));
                events.extend(
                    it.comments
                        .iter()
                        .map(|own| note(it.id.to_string(), &it.title, &own.at, &own.by, &own.text)),
                );
            }
            for Change { subject, note: Note { at, by, text, .. } } in changes {
                events.push(match subject {
                    Subject::Task(id) => note(
                        id.to_string(),
                        self.records.task(*id).map_or("", |it| &it.title),
                        at,
                        by,
                        text,
                    ),
                    Subject::Member(id) => Event { at, by, kind: EventKind::Member(id, text) },
                });
            }
        }
        events.reverse();
        events.sort_by_key(|it| Reverse(it.at));
        events
    }

    fn event(&self, it: &Event, more: Markup) -> Markup {
        self.remark(
            it.by,
            it.at,
            html! {
                @match &it.kind {
                    EventKind::Edit(edit) => p.text.undone[edit.undone] { (self.describe(edit)) },
                    EventKind::Member(id, text) => { p.text.brief { (text) } p.row.quiet { (self.who(id)) } }
                    EventKind::Note(id, title, text) => {
                        p.text.brief { (shorten(text, 300)) }
                        p.row.quiet { (reference(id)) span.clip { (shorten(title, 200)) } }
                    }
                }
                (more)
            },
        )
    }

    pub fn recent_activity(&self, most: usize) -> Result<Markup> {
        let (edits, changes) = (self.edits()?, self.project.view(|| activity::load(self.project))?);
        let events = self.events(&edits, Some(&changes));
        Ok(html! {
            ol.notes { @for it in events.iter().take(most) { li { (self.event(it, html! {})) } } }
            @if events.is_empty() { p.quiet { "Edits, comments and decisions will show here." } }
        })
    }
}

pub fn draw(page: &Page) -> Result<Markup> {
    let (edits, only_edits) = (page.edits()?, page.here.get("show") == "edits");
    let logged = page.project.view(|| activity::load(page.project))?;
    let events = page.events(&edits, (!only_edits).then_some(&logged));
    let (shown, pager) = page.paged(&events, "page", 40);
    Ok(html! {
        div.sheet.slim {
            (heading("Activity", html! { nav.tabs aria-label="Kind" {
                (tab(Link::to("/activity"), !only_edits, html! { "Everything" }))
                (tab(Link::to("/activity").with("show", "edits"), only_edits, html! { "Edits" }))
            } }))
            @if events.is_empty() {
                (empty(Icon::Clock, "Nothing has happened yet", "Every edit shows here with who made it, and can be undone."))
            } @else {
                ol.card.feed { @for it in shown { @match it.kind {
                    EventKind::Edit(edit) => li id={"edit-" (edit.serial)} { (page.event(it, changes(page, edit))) (travel(&edits, edit)) },
                    _ => li { (page.event(it, html! {})) },
                } } }
                (pager)
            }
            (kept_versions(page))
        }
    })
}

fn kept_versions(page: &Page) -> Markup {
    let kept = page.project.kept();
    let time = |it: &Kept| jiff::Timestamp::try_from(it.at).unwrap_or_default().to_string();
    html! { @if !kept.is_empty() {
        details.card #kept {
            summary { "Versions that were saved over (" (kept.len()) ")" }
            p.quiet { "Copy one back to restore it. Delete " code { (KEPT_FOLDER) } " once you need none." }
            @for it in kept.iter().rev().take(LISTED_VERSIONS) { p.row { code.clip { (it.copy) } (ago(&time(it))) } }
        }
    } }
}

fn changes(page: &Page, edit: &Entry) -> Markup {
    let excerpts = page.project.view(|| edit.excerpts(page.project)).unwrap_or_default();
    html! {
        details {
            summary { "What changed" }
            @for (path, it) in edit.files.iter().zip(excerpts) {
                p.quiet { (path) }
                @if !it.old.is_empty() { pre.old aria-label="Before" { (it.old) } }
                @if !it.new.is_empty() { pre.new aria-label="After" { (it.new) } }
            }
        }
    }
}

/// The Undo or Redo button of an edit. Edits form a stack, so it also covers every edit in between.
fn travel(edits: &[Entry], to: &Entry) -> Markup {
    let path = edits.iter().filter(|it| {
        it.undone == to.undone && (it.serial == to.serial || (it.serial < to.serial) == to.undone)
    });
    let (steps, first) = (
        path.clone().count(),
        if to.undone { path.min_by_key(|it| it.serial) } else { path.max_by_key(|it| it.serial) },
    );
    let action = if to.undone { "redo" } else { "undo" };
    let given = json!({"action": action, "steps": steps, "serial": first.map(|it| it.serial)});
    html! {
        div.row {
            @if to.undone { (badge("undone")) }
            (button(tool("history"), given, "small", html! { @if !to.undone { (Icon::Undo) } (words(action)) @if steps > 1 { " " (steps) " edits" } }))
        }
    }
}
