//! The team.

use maud::{Markup, html};
use playcrew_project::{Result, counted};
use playcrew_studio::agent::Agent;
use playcrew_studio::roles::Role;
use playcrew_studio::teams;
use serde_json::json;

use super::forms::{Choices, PANEL, button, dialog, field, select, text, tool};
use super::parts::{badge, empty, heading, words};
use super::{Icon, Page};
use crate::link::Link;

pub fn roles() -> Choices {
    Role::ALL.iter().map(|it| (it.to_string(), it.about().title.into())).collect()
}

fn tokens(number: u64) -> String {
    match number {
        ..10_000 => number.to_string(),
        10_000..1_000_000 => format!("{}k", number / 1000),
        _ => format!("{:.1}M", number as f64 / 1e6),
    }
}

pub fn draw(page: &Page) -> Result<Markup> {
    let (members, total) = (page.records.roster.members(), page.records.ledger.total());
    let teams = html! {
        p.quiet { "Members that you have already stay as they are." }
        ul.choices { @for team in teams::all() { li {
            (button(tool("studio_team_template"), json!({"template": team.name}), "choice", html! {
                b { (words(&team.name).replace("Aaa", "AAA").replace("Qa", "QA")) } span.quiet { (counted(team.members.len(), "member")) } span { (team.description) }
            }))
        } } }
    };
    let newcomer = html! {
        form.stack action=(PANEL) method="post" data-given=(json!({"do": "add_member"})) data-then="/designer?member={id}" {
            (field("Name", html! { input name="name" required autofocus autocomplete="off"; }))
            (select("Role", "role", roles(), Role::LevelDesigner))
            (text("Focus", "focus", ""))
            button.primary { "Add" }
        }
    };
    let (shown, pager) = page.paged(members, "page", 60);
    Ok(html! {
        div.sheet {
            (heading("Roster", html! {
                span.quiet { (counted(members.len(), "member")) " · " (tokens(total.tokens())) " tokens · " (format!("${:.2}", total.cost_usd)) }
                (dialog("newcomer", "Add by role", "", newcomer))
                (dialog("teams", "Spawn a team", "primary", teams))
            }))
            @if members.is_empty() { (empty(Icon::People, "Nobody is on the team", "Spawn a ready-made team, or add one member by role.")) }
            ul.members { @for member in shown { (card(page, member)) } }
            (pager)
        }
    })
}

fn card(page: &Page, member: &Agent) -> Markup {
    let (member_status, usage) = (
        page.member_status(member),
        page.records.ledger.agents.get(&member.id).cloned().unwrap_or_default(),
    );
    html! {
        li.card.member id={"member-" (member.id)} {
            header { (page.avatar(member)) div { h2.clip { (member.name) } p.quiet.clip { (member.role.about().title) } } (badge(member_status.status)) }
            p.focus { (if member_status.activity.is_empty() { &member.focus } else { &member_status.activity }) }
            footer {
                span.quiet {
                    a href=(Link::to("/board").with("assignee", &member.id)) { (counted(page.records.open_tasks(&member.id), "task")) }
                    " · " (tokens(usage.tokens())) " tokens · " (format!("${:.2}", usage.cost_usd))
                }
                a.button.bare href=(Link::to("/agents").with("member", &member.id)) title="Chat" aria-label={"Chat with " (member.name)} { (Icon::Speech) }
                a.button.bare href=(Link::to("/designer").with("member", &member.id)) title="Agent Designer" aria-label={"Design " (member.name)} { (Icon::Sliders) }
            }
        }
    }
}
