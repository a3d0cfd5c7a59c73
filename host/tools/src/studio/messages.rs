//! Tools for messages.

use playcrew_project::Result;
use playcrew_studio::Studio;
use playcrew_studio::messages::{Message, NewMessage, Query};
use serde_json::{Value as Json, json};

use crate::call::Call;
use crate::reply::Page;
use crate::tool::{reads, writes};
use crate::{Reply, Tool};

pub fn tools() -> Vec<Tool> {
    vec![
        writes("studio_message_send", send, "Sends a message to a channel, a thread or members."),
        reads(
            "studio_inbox",
            inbox,
            "The newest messages for the caller, oldest first, and marks them read. Also reads a channel or a thread.",
        ),
    ]
}

fn send(call: &Call, new: NewMessage) -> Result<Reply> {
    let message = call.change(|studio| studio.send_message(new))?;
    let mut summary = format!("Sent {} to #{}.", message.id, message.channel);
    summary.extend(message.unknown_mentions.iter().map(|it| format!(" Nobody is called @{it}.")));
    if !message.is_for_all() && message.named().next().is_none() {
        summary += " It is in no inbox, since it names nobody.";
    }
    Ok(Reply::new(summary, message))
}

fn inbox(call: &Call, query: Query) -> Result<Reply> {
    let (all, reader): (Vec<Message>, _) = call.view(|studio: &Studio| {
        let named = query.agent.as_ref().map(|name| studio.roster.find(name)).transpose()?;
        Ok((studio.inbox(&query)?, named.map_or(call.actor.name(), |it| &it.id).to_owned()))
    })?;
    let newest = Page { limit: query.limit, offset: 0 }.of("messages", all.iter().rev(), 30, 500);
    let shown = &all[all.len() - newest["messages"].as_array().map_or(0, Vec::len)..];
    if let Some(last) = shown.iter().map(|it| it.id).max().filter(|_| query.moves_cursor()) {
        call.change(|studio| {
            studio.mark_read(last);
            Ok(())
        })?;
    }
    let mut inbox: Json = match (&query.thread, &query.channel) {
        (Some(thread), _) => json!({"thread": thread}),
        (_, Some(channel)) => json!({"channel": channel}),
        _ => json!({"agent": reader}),
    };
    inbox["messages"] = json!(shown);
    if let Some(oldest) = shown.first().filter(|_| shown.len() < all.len()) {
        inbox["hint"] = format!(
            "{} older; pass `before: \"{}\"` and `unread_only: false` to read them",
            all.len() - shown.len(),
            oldest.id
        )
        .into();
    }
    Ok(Reply::new(format!("Messages: {} of {}.", shown.len(), all.len()), inbox)
        .rest_by("studio/messages.jsonl has all of it"))
}
