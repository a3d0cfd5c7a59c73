//! Tasks in columns, each with its own pages.

use std::cmp::Reverse;

use maud::{Markup, html};
use playcrew_project::Result;
use playcrew_studio::board::{Priority, Task, TaskStatus};

use super::forms::{
    Choices, area, choices_of, dialog, field, lines, options, or_none, select, tool,
};
use super::parts::{badge, heading, words};
use super::{Icon, Page, task};

const CARDS: usize = 30;
const COLUMNS: [TaskStatus; 6] = [
    TaskStatus::Backlog,
    TaskStatus::Todo,
    TaskStatus::Doing,
    TaskStatus::Review,
    TaskStatus::Done,
    TaskStatus::Dropped,
];
const CREATE: &str = "studio_task_create";
/// This cannot be a member's id, since ids have no brackets.
const NOBODY: &str = "(nobody)";

pub fn draw(page: &Page) -> Result<Markup> {
    let here = page.here;
    let wanted = here.get("find").trim().to_lowercase();
    let passes = |key: &str, value: &str| ["", value].contains(&here.get(key));
    let is_shown = |it: &&Task| {
        let texts = || {
            [it.id.to_string(), it.title.clone(), it.description.clone()]
                .map(|it| it.to_lowercase())
        };
        passes("assignee", if it.assignee.is_empty() { NOBODY } else { &it.assignee })
            && (here.get("priority").is_empty() || passes("priority", &it.priority.to_string()))
            && (here.get("discipline").is_empty()
                || it.discipline.is_some_and(|it| passes("discipline", &it.to_string())))
            && (wanted.is_empty() || texts().iter().any(|it| it.contains(&wanted)))
    };
    let mut tasks = Vec::from_iter(page.records.board.tasks.iter().filter(is_shown));
    tasks.sort_by_key(|it| {
        Reverse((it.status.is_open().then_some(it.priority), &it.updated_at, it.id))
    });
    let assignees =
        page.members().into_iter().chain([(NOBODY.into(), "Unassigned".into())]).collect();
    let filter = |name: &str, all: &str, choices: Choices| {
        html! { select name=(name) aria-label=(words(name)) { (options(or_none(all, choices), here.get(name))) } }
    };
    let open = here.parsed("task").map(|id| page.records.task(id)).transpose()?;
    let columns = COLUMNS
        .into_iter()
        .filter(|it| *it != TaskStatus::Dropped || !here.get("dropped").is_empty());
    Ok(html! {
        div.sheet.full {
            (heading("Board", dialog("new-task", "New task", "primary", new_task(page))))
            form.row.filters action="/board" role="search" {
                input type="search" name="find" value=(here.get("find")) placeholder="Find a task" aria-label="Find a task";
                (filter("assignee", "Anyone", assignees))
                (filter("discipline", "Any discipline", choices_of(CREATE, "discipline")))
                (filter("priority", "Any priority", choices_of(CREATE, "priority")))
                label.row { input type="checkbox" name="dropped" checked[!here.get("dropped").is_empty()]; "Dropped" }
                span.quiet.keys { "Drag a card, or move it with " kbd { "Shift" } " + " kbd { "←" } " " kbd { "→" } }
            }
            div.board { @for status in columns {
                @let own = Vec::from_iter(tasks.iter().filter(|it| it.status == status));
                @let (shown, pager) = page.paged(&own, &format!("{status}_page"), CARDS);
                section.column data-status=(status) aria-label=(words(status)) {
                    h2 data-word=(status) { (words(status)) " " span.quiet { (own.len()) } }
                    div.cards {
                        @for it in shown { (card(page, it)) }
                        @if page.records.board.tasks.is_empty() && status == TaskStatus::Todo { p.quiet.hint { "No tasks yet. Add one, or act on some feedback." } }
                    }
                    (pager)
                }
            } }
        }
        @if let Some(it) = open { (task::drawer(page, it)) }
    })
}

fn card(page: &Page, it: &Task) -> Markup {
    let is_blocked = it.status.is_open()
        && it
            .depends_on
            .iter()
            .any(|id| page.records.task(*id).is_ok_and(|it| it.status.is_open()));
    html! {
        a.card.task id=(it.id) href=(page.here.with("task", it.id)) draggable="true" data-task=(it.id) {
            span.title { (it.title) }
            span.facts {
                span.quiet { (it.id) }
                @if it.priority != Priority::Normal { (badge(it.priority)) }
                @if is_blocked { (badge("blocked")) }
                @for item in it.feedback().iter().take(2) { span.ref { (item) } }
                @if !it.comments.is_empty() { span.quiet.tally title="Comments" { (Icon::Speech) (it.comments.len()) } }
                @if !it.assignee.is_empty() { @let (face, name) = page.person(&it.assignee); span.owner role="img" title=(name) aria-label=(name) { (face) } }
            }
        }
    }
}

fn new_task(page: &Page) -> Markup {
    html! {
        form.fields action=(tool(CREATE)) method="post" {
            div.wide { (field("Title", html! { input name="title" required autofocus autocomplete="off"; })) }
            (select("Assignee", "assignee", or_none("Nobody", page.members()), ""))
            (select("Priority", "priority", choices_of(CREATE, "priority"), Priority::Normal))
            (area("Description", "description", ""))
            (lines("Done when", "acceptance", &[]))
            button.primary.wide { "Create" }
        }
    }
}
