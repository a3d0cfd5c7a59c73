//! One task, in a drawer over the board.

use maud::{Markup, html};
use playcrew_studio::board::Task;
use serde_json::json;

use super::forms::{area, choices_of, composer, field, lines, or_none, select, text, tool};
use super::parts::{ago, badge, reference};
use super::{Icon, Page};

const UPDATE: &str = "studio_task_update";

pub fn drawer(page: &Page, it: &Task) -> Markup {
    let given = json!({"task": it.id});
    let items = it.feedback().into_iter().filter_map(|id| page.records.item(id).ok());
    let needs = it.depends_on.iter().filter_map(|id| page.records.task(*id).ok());
    html! {
        aside.drawer.stack id={"task-" (it.id)} aria-label=(it.id) tabindex="-1" data-opener=(it.id) {
            header.heading {
                p.row.quiet { b { (it.id) } "by" (page.who(&it.created_by)) (ago(&it.created_at)) }
                a.button.bare href=(page.here.with("task", "").with("notes", "")) aria-label="Close" data-closes { (Icon::Close) }
            }
            h2.text { (it.title) }
            form.row.even action=(tool(UPDATE)) method="post" data-given=(given) data-patch data-auto {
                (select("Status", "status", choices_of(UPDATE, "status"), it.status))
                (select("Priority", "priority", choices_of(UPDATE, "priority"), it.priority))
                (select("Assignee", "assignee", or_none("Nobody", page.members()), &it.assignee))
            }
            div.stack {
                @if !it.description.is_empty() { p.text { (it.description) } }
                @if !it.acceptance.is_empty() { h3 { "Done when" } ul.bullets { @for line in &it.acceptance { li.text { (line) } } } }
                @for item in items { p.row { (reference(item.id)) span.clip { (item.summary) } (badge(item.status)) } }
                @for other in needs { p.row { "Needs" (reference(other.id)) span.clip { (other.title) } (badge(other.status)) } }
                @for (kind, targets) in it.links.iter().filter(|it| it.0 != "feedback") { p.text.quiet { (kind) ": " (targets.join(", ")) } }
            }
            details {
                summary { "Edit" }
                form.stack action=(tool(UPDATE)) method="post" data-given=(given) data-patch data-done="Saved." {
                    (text("Title", "title", &it.title))
                    (area("Description", "description", &it.description))
                    (lines("Done when", "acceptance", &it.acceptance))
                    @let disciplines = choices_of(UPDATE, "discipline");
                    @match it.discipline {
                        Some(own) => (select("Discipline", "discipline", disciplines, own)),
                        None => (select("Discipline", "discipline", or_none("Any", disciplines), "")),
                    }
                    (field("Needs these tasks first", html! {
                        input name="depends_on" value=(Vec::from_iter(it.depends_on.iter().map(ToString::to_string)).join(", ")) data-kind="words" placeholder="T-1, T-2" autocomplete="off";
                    }))
                    button { "Save" }
                }
            }
            h3 { "Comments" }
            div { (page.notes(&it.comments)) }
            (composer("comment", tool(UPDATE), given, "comment", "Write a comment"))
        }
    }
}
