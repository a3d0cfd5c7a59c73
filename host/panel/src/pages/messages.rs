//! Channels and threads.

use std::collections::{BTreeMap, BTreeSet};

use maud::{Markup, html};
use playcrew_project::{Result, counted};
use playcrew_studio::MessageId;
use playcrew_studio::messages::{self, HUMAN, Message};
use serde_json::json;

use super::forms::{PANEL, button, composer, dialog, field, tool};
use super::parts::{badge, empty, heading, reference, tab};
use super::{Icon, Page, Panel};
use crate::link::Link;

const SEND: &str = "studio_message_send";

impl Page<'_> {
    /// Whether it is for the human, who has not marked it as read.
    pub fn is_unread(&self, it: &Message) -> bool {
        it.names(HUMAN)
            && Some(&it.id) > self.records.ledger.read_cursors.get(Panel::reader().name())
    }
}

/// What an `@` can be completed to, each with its label.
fn mentions(page: &Page) -> Markup {
    let members = page.records.roster.members();
    let disciplines = BTreeSet::from_iter(members.iter().map(|it| it.discipline.to_string()));
    html! {
        datalist #mentions {
            @for (id, label) in page.members() { option value=(id) label=(label) {} }
            option value="all" label="Everyone" {}
            @for it in disciplines { option value=(it) label={"Everyone in " (it)} {} }
        }
    }
}

pub fn draw(page: &Page) -> Result<Markup> {
    let (all, here) = (page.project.view(|| messages::load(page.project))?, page.here);
    let (mut channels, mut replies) =
        (BTreeMap::from([("general", 0)]), BTreeMap::<MessageId, Vec<&Message>>::new());
    for it in &all {
        *channels.entry(&it.channel).or_default() += 1;
        if let Some(root) = it.thread {
            replies.entry(root).or_default().push(it);
        }
    }
    let channel = Some(here.get("channel")).filter(|it| !it.is_empty()).unwrap_or("general");
    // A reply shows in a channel only when its thread does not.
    let roots =
        BTreeMap::from_iter(all.iter().filter(|it| it.thread.is_none()).map(|it| (it.id, it)));
    let is_shown = |it: &&Message| {
        it.channel == channel
            && it.thread.and_then(|id| roots.get(&id)).is_none_or(|root| root.channel != channel)
    };
    let is_inbox = here.get("show") == "mine";
    let unread = Vec::from_iter(all.iter().filter(|it| page.is_unread(it)).map(|it| it.id));
    let listed = Vec::from_iter(
        all.iter().rev().filter(|it| if is_inbox { it.names(HUMAN) } else { is_shown(it) }),
    );
    let (shown, pager) = page.paged(&listed, "page", 50);
    let thread = here.parsed("thread").and_then(|id| all.iter().find(|it| it.id == id));
    let new = html! {
        form.stack action=(tool(SEND)) method="post" data-then="/messages?channel={channel}" {
            (field("Name", html! { input name="channel" required autofocus autocomplete="off"; }))
            (field("First message", html! { textarea name="text" rows="3" required {} }))
            button.primary { "Create" }
        }
    };
    Ok(html! {
        div.sheet.full {
            (heading("Messages", html! {
                @if let Some(last) = unread.iter().max().filter(|_| is_inbox) { (button(PANEL, json!({"do": "mark_read", "through": last}), "", html! { "Mark as read" })) }
                (dialog("new-channel", "New channel", "", new))
            }))
            (mentions(page))
            div.split.narrow {
                nav.side.entries aria-label="Channels" {
                  (tab(Link::to("/messages").with("show", "mine"), is_inbox, html! { span.row.apart { "For you" @if !unread.is_empty() { b.due { (unread.len()) } } } }))
                  @for (name, number) in &channels {
                    (tab(Link::to("/messages").with("channel", name), !is_inbox && *name == channel, html! { span.row.apart { span.clip { "# " (name) } span.quiet { (number) } } }))
                } }
                section.card.talk id={"channel-" (channel)} aria-label=(channel) {
                    div.log tabindex="0" data-follows {
                        div { (pager) }
                        @if shown.is_empty() { (empty(Icon::Speech, "No messages yet", if is_inbox { "Messages that name you, and replies in your threads, show here." } else { "A message reaches those whom you mention. In #general, one with no mention reaches everyone." })) }
                        @for it in shown.iter().rev() {
                            @let root = it.thread.unwrap_or(it.id);
                            (message(page, it, html! {
                                a.reply id={"replies-" (it.id)} href=(here.with("thread", root)) { (replies.get(&root).map_or("Reply".into(), |it| counted(it.len(), "reply").replace("ys", "ies"))) }
                            }))
                        }
                    }
                    @if !is_inbox { (composer("say", tool(SEND), json!({"channel": channel}), "text", &format!("Message #{channel}. Mention with @"))) }
                }
            }
        }
        @if let Some(root) = thread {
            aside.drawer.talk id={"thread-" (root.id)} aria-label="Thread" tabindex="-1" data-opener={"replies-" (root.id)} {
                header.heading { h2 { "Thread" } a.button.bare href=(here.with("thread", "")) aria-label="Close" data-closes { (Icon::Close) } }
                div.log data-follows { @for it in [root].iter().chain(replies.get(&root.id).into_iter().flatten()) { (message(page, it, html! {})) } }
                (composer("reply", tool(SEND), json!({"reply_to": root.id}), "text", "Reply"))
            }
        }
    })
}

fn message(page: &Page, it: &Message, last: Markup) -> Markup {
    page.remark(&it.from, &it.at, html! {
        p.text { (it.text) }
        p.row.quiet {
            @if !it.kind.is_empty() { (badge(&it.kind)) }
            @if page.is_unread(it) { (badge("unread")) }
            @match Vec::from_iter(it.named().filter(|id| **id != it.from).map(|id| page.person(id).1)) {
                _ if it.is_for_all() => span.readers { "to everyone" },
                names if names.is_empty() => span.readers.warn { "reached nobody's inbox" },
                names => span.readers { "to " (names.join(", ")) },
            }
            @for word in &it.unknown_mentions { span.warn { "nobody is called @" (word) } }
            @for id in ["task", "feedback"].iter().filter_map(|key| it.refs.get(*key)?.as_str()) { (reference(id)) }
            (last)
        }
    })
}
