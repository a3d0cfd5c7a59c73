//! A chat with one member.

use maud::{Markup, html};
use playcrew_crew::chat::{Chat, Line, ToolCall};
use playcrew_project::{Result, json, shorten};
use playcrew_studio::agent::Agent;
use playcrew_tools::locked;
use serde_json::json;

use super::forms::{PANEL, button, composer, select};
use super::parts::{badge, empty, heading, tab};
use super::people::face;
use super::{Icon, Page};
use crate::jobs::{Job, Subject};
use crate::link::Link;

const SHOWN_RESULT_BYTES: usize = 4000;
const LISTED_CHATS: usize = 30;

pub fn draw(page: &Page) -> Result<Markup> {
    let (roster, named) = (&page.records.roster, page.here.get("member"));
    let chosen =
        if named.is_empty() { roster.members().first() } else { Some(roster.find(named)?) };
    Ok(html! {
        div.sheet.full data-pins=[chosen.map(|it| page.here.with("member", &it.id))] {
            (heading("Agents", html! {}))
            @if let Some(chosen) = chosen {
                div.split.narrow {
                    nav.side.entries aria-label="Members" { @for it in roster.members() {
                        (tab(Link::to("/agents").with("member", &it.id), it.id == chosen.id, html! {
                            span.identity { (page.avatar(it)) span { b.clip { (it.name) } span.quiet.clip { (it.role.about().title) } } }
                        }))
                    } }
                    (chat(page, chosen)?)
                }
            } @else { (empty(Icon::People, "Nobody is on the team", "Spawn a team on the roster, and talk with any member here.")) }
        }
    })
}

fn chat(page: &Page, member: &Agent) -> Result<Markup> {
    let chat = Chat::open(page.project, member, page.here.parsed("chat"))?;
    // The job is read before the lines, so that a chat that ends meanwhile is not shown as cut off.
    let job = page.panel.jobs.running(&Subject::Chat(member.id.clone(), chat.number));
    let lines = chat.lines()?;
    let picture = Link::to("/chat.png").with("member", &member.id).with("chat", chat.number);
    let latest = Link::to("/agents").with("member", &member.id);
    let newest_first = Vec::from_iter(lines.iter().enumerate().rev());
    let (shown, pager) = page.paged(&newest_first, "page", 100);
    let (providers, view) =
        (&page.panel.chat_providers, ChatView { page, picture, job: job.as_deref() });
    let provider = providers.provider.as_ref().unwrap_or(&member.provider);
    let advice = match member.is_decider() {
        true => "Ask anything about the game. They can also hand work to teammates.",
        false => "Ask anything about the game, or ask for a change. You will see every tool call.",
    };
    Ok(html! {
        section.card.talk id={"chat-" (member.id) "-" (chat.number)} aria-label={"Chat with " (member.name)} {
            header.heading {
                div.identity { (page.avatar(member)) div { h2.clip { (member.name) } p.quiet.clip { (provider) " · " (member.autonomy) " · " (member.focus) } } }
                div.row {
                    @if let Some(job) = &job { (button(PANEL, json!({"do": "cancel", "id": job.id}), "danger", html! { "Stop" })) }
                    @else if !lines.is_empty() {
                        form.inline action=(PANEL) method="post" data-given=(json!({"do": "new_chat", "member": member.id})) data-then=(latest) { button { "New chat" } }
                    }
                    a.button.bare href=(Link::to("/designer").with("member", &member.id)) title="Agent Designer" aria-label="Agent Designer" { (Icon::Sliders) }
                }
            }
            div { (other_chats(page, member, chat.number)?) }
            div.log tabindex="0" data-follows {
                div { (pager) }
                @if lines.is_empty() { (empty(Icon::Spark, &format!("Talk with {}", member.name), advice)) }
                @for (place, line) in shown.iter().rev() { (view.line(member, line, &place.to_string())) }
                @if job.is_some() { (view.draft(member, lines.last())) }
            }
            div { @if let Err(error) = providers.check_chat(member) {
                div.notice { p.text { (member.name) " cannot answer yet: " (error.message) } p.text.quiet { (error.hint.unwrap_or_default()) } }
            } }
            (composer("say", PANEL, json!({"do": "say", "member": member.id, "chat": chat.number}), "text", &format!("Message {}", member.name)))
        }
    })
}

fn other_chats(page: &Page, member: &Agent, open: u32) -> Result<Markup> {
    let numbers = Chat::numbers(page.project, member)?;
    let choice = |number: &u32| {
        let topic = Chat::open(page.project, member, Some(*number))?.topic()?;
        Ok((
            number.to_string(),
            format!("{number}. {}", topic.as_deref().map_or("Empty", |it| shorten(it, 60))),
        ))
    };
    Ok(html! { @if numbers.len() > 1 {
        form.filters action="/agents" {
            input type="hidden" name="member" value=(member.id);
            (select("Chat", "chat", numbers.iter().rev().take(LISTED_CHATS).map(choice).collect::<Result<_>>()?, open))
        }
    } })
}

struct ChatView<'a> {
    page: &'a Page<'a>,
    /// The address of the chat's pictures.
    picture: Link,
    /// It is answering now.
    job: Option<&'a Job>,
}

impl ChatView<'_> {
    fn draft(&self, speaker: &Agent, last: Option<&Line>) -> Markup {
        let draft = self
            .job
            .and_then(|it| locked(&it.drafts).get(&speaker.id).cloned())
            .unwrap_or_default();
        let is_calling = matches!(last, Some(Line::Call(ToolCall { result: None, .. })));
        html! { @if !is_calling {
            div.remark { (face(speaker)) p.text.draft { (draft.text) } }
            @if !draft.delay.is_empty() { p.notice.text role="status" { "Waiting: " (draft.delay) } }
        } }
    }

    fn line(&self, speaker: &Agent, line: &Line, place: &str) -> Markup {
        html! {
            @match line {
                Line::Human(text) => p.text.mine { (text) },
                Line::Member(text) => div.remark { (face(speaker)) p.text { (text) } },
                Line::Failure(text) => p.notice.text { (text) },
                Line::Call(step) => (self.call(speaker, step, place)),
            }
        }
    }

    fn call(&self, caller: &Agent, it: &ToolCall, place: &str) -> Markup {
        let is_asked =
            || self.page.panel.approvals.all().iter().any(|(_, own)| own.member == caller.id);
        let state = match (&it.result, it.has_failed) {
            (None, _) if self.job.is_none() => "stopped",
            (None, _) if is_asked() => "waiting",
            (None, _) => "running",
            _ if it.is_declined => "declined",
            (_, true) => "failed",
            _ => "done",
        };
        let result = it.result.as_deref().unwrap_or_default();
        let teammate = it.input["member"].as_str().and_then(|id| self.page.records.roster.get(id));
        let teammate = teammate.filter(|_| it.tool == playcrew_crew::chat::DELEGATE_TOOL);
        html! {
            div.call id={"call-" (place)} {
                details {
                    summary { code { (it.tool) } span.quiet.clip { (shorten(it.input["task"].as_str().filter(|_| teammate.is_some()).or(result.lines().next()).unwrap_or_default(), 200)) } (badge(state)) }
                    pre { (json::tidy(&it.input)) }
                    @if !result.is_empty() { pre { (shorten(result, SHOWN_RESULT_BYTES)) @if result.len() > SHOWN_RESULT_BYTES { "…" } } }
                }
                @if it.image.is_some() {
                    img src=(self.picture.with("line", place).signed()) alt={"What " (it.tool) " showed"} loading="lazy";
                }
                @if let Some(teammate) = teammate {
                    div.delegated {
                        @for (index, line) in it.delegated.iter().enumerate() { (self.line(teammate, line, &format!("{place}.{index}"))) }
                        @if state == "running" { (self.draft(teammate, it.delegated.last())) }
                    }
                }
            }
        }
    }
}
