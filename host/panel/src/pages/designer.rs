//! One member's settings, beside the tools that those settings allow.

use std::collections::BTreeMap;

use maud::{Markup, html};
use playcrew_project::{Result, json};
use playcrew_sandbox::Kind;
use playcrew_studio::Studio;
use playcrew_studio::agent::{Agent, MAX_NOTES, PROVIDERS};
use playcrew_studio::rights::{Access, ToolCategory};
use playcrew_tools::Tool;
use serde_json::json;

use super::forms::{
    area, choices, choices_of, composer, field, number, options, or_none, select, text, tool,
};
use super::parts::{heading, words};
use super::{Icon, Page, Panel, roster};
use crate::link::Link;

const DEFINE: &str = "studio_agent_define";

pub fn draw(page: &Page) -> Result<Markup> {
    let member = page.records.roster.find(page.here.get("member"))?;
    // Previews the form's unsaved values. A draft that does not parse changes nothing.
    let mut drafted = member.clone();
    drafted.apply(serde_json::from_str(page.here.get("draft")).unwrap_or_default());
    let prompt = Studio::view(page.project, &Panel::human(), |it| Ok(it.system_prompt(&drafted)))?;
    let style = member.playtest.clone().unwrap_or_default();
    let bots = Kind::Policy.names(page.project)?.into_iter().map(|it| (it.clone(), it)).collect();
    let leads = page.members().into_iter().filter(|it| it.0 != member.id).collect();
    let word = |value| json::to_value(value).as_str().map(String::from).unwrap_or_default();
    Ok(html! {
        div.sheet id={"designer-" (member.id)} {
            (heading("Agent Designer", html! {
                form.inline action=(tool("studio_agent_remove")) method="post" data-given=(json!({"agent": member.id}))
                    data-confirm={"Remove " (member.name) " from the team?"} data-then="/roster" { button.danger { "Remove" } }
                a.button href=(Link::to("/agents").with("member", &member.id)) { (Icon::Speech) "Chat" }
            }))
            form #profile .pair action=(tool(DEFINE)) method="post" data-given=(json!({"id": member.id})) data-patch data-drafts="role autonomy permissions face color" data-done="Saved." {
                div.stack {
                    section.card.fields {
                        header.identity { (page.avatar(&drafted)) div { h2 { (drafted.name) } p.quiet { "@" (member.id) " · " (drafted.role.about().title) } } }
                        (field("Name", html! { input name="name" value=(member.name) required autocomplete="off"; }))
                        (select("Role", "role", roster::roles(), member.role))
                        (text("Focus", "focus", &member.focus))
                        (select("Reports to", "reports_to", or_none("Nobody", leads), &member.reports_to))
                        (select("Face", "face", choices_of(DEFINE, "face"), word(member.face)))
                        (field("Colour", html! { input type="color" name="color" value=(member.color.to_lowercase()); }))
                        (area("Persona", "persona", &member.persona))
                        (field("Mission", html! { textarea name="mission" rows="3" placeholder=(drafted.role.about().mission) { (member.mission) } }))
                        (area("Standing instructions", "instructions", &member.instructions))
                    }
                    section.card.fields {
                        h2 { "Model" }
                        (field("Provider", html! { input name="provider" value=(member.provider) required list="providers" autocomplete="off"; }))
                        datalist #providers { @for name in PROVIDERS { option value=(name) {} } }
                        (field("Model", html! { input name="model" value=(member.model) placeholder=(drafted.model_in_use()) autocomplete="off"; }))
                        (field("Tool rounds for a task", html! { input type="number" name="max_rounds" value=(member.max_rounds) min="1" max="200" required; }))
                        p.quiet { "Keys come from the server's environment, and are never stored." }
                    }
                    section.card.fields {
                        h2 { "How it playtests" }
                        (field("Bot", html! { select name="playtest.policy" data-kind="optional" { (options(or_none("The usual one", bots), style.policy.unwrap_or_default())) } }))
                        (number("Reaction time, in seconds", "playtest.reaction_time", style.persona.reaction_time, ""))
                        (number("Skill, 0 to 1", "playtest.skill", style.persona.skill, ""))
                        (number("Curiosity, 0 to 1", "playtest.curiosity", style.persona.curiosity, ""))
                        (number("Patience, in seconds", "playtest.patience", style.persona.patience, ""))
                    }
                }
                div.stack {
                    (rights(member, &drafted))
                    details.card { summary { "System prompt" } p.text.quiet { (prompt) } }
                }
                footer.unsaved role="status" { b.grow { "These changes are not saved yet." } button type="reset" { "Discard" } button.primary { "Save" } }
            }
            (memory(member))
        }
    })
}

/// Notes are added and removed one at a time, since the member may be adding its own meanwhile.
fn memory(member: &Agent) -> Markup {
    const TOOL: &str = "studio_memory";
    html! {
        section.card.stack aria-label="Memory" {
            h2 { "Memory" }
            @if member.memory.len() >= MAX_NOTES { p.notice { "The memory is full. A new note replaces the first." } }
            ol.notes { @for note in &member.memory { li.row.apart {
                p.text.grow { (note) }
                form.inline action=(tool(TOOL)) method="post" data-given=(json!({"action": "forget", "agent": member.id, "text": note}))
                    data-confirm={"Forget this note?\n\n" (note)} { button.small { "Forget" } }
            } } }
            (composer("note", tool(TOOL), json!({"action": "note", "agent": member.id}), "text", "Add a note"))
        }
    }
}

fn rights(saved: &Agent, drafted: &Agent) -> Markup {
    let mut groups = BTreeMap::<ToolCategory, Vec<&Tool>>::new();
    for tool in playcrew_tools::all() {
        groups.entry(tool.category).or_default().push(tool);
    }
    let access = |it: &Tool| it.access_of(drafted);
    let tally = |wanted| playcrew_tools::all().iter().filter(|it| access(it) == wanted).count();
    html! {
        section.card.stack aria-label="Tools" {
            header.heading {
                h2 { "Tools" }
                p.row #tally { @for (it, word) in [(Access::Allow, "allowed"), (Access::Ask, "ask first"), (Access::Off, "off")] {
                    span.badge data-word=(it) { (tally(it)) " " (word) }
                } }
            }
            (select("Autonomy", "autonomy", choices_of(DEFINE, "autonomy"), saved.autonomy))
            @for (category, tools) in groups {
                div.right {
                    label {
                        b { (words(category)) }
                        @let set = saved.permissions.get(&category).map_or("default".into(), Access::to_string);
                        select name={"permissions." (category)} { (options(choices(["default", "allow", "ask", "off"]), set)) }
                    }
                    ul.chips { @for it in tools {
                        li data-word=(access(it)) title={(words(access(it))) ". " (it.description)} { (it.name) @if access(it) == Access::Ask { "?" } }
                    } }
                }
            }
        }
    }
}
