//! What members say to each other: one line of `studio/messages.jsonl` each.

use playcrew_project::{Code, Project, ProjectPath, Result, json};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::record::{add_once, not_blank};
use crate::roster::Roster;
use crate::store::check_unique;
use crate::{FeedbackId, MessageId, Object, Studio, TaskId, or_blank, slug};

pub(crate) const FILE: &str = "studio/messages.jsonl";
const GENERAL: &str = "general";
/// What the human is called in `to` and `mentions`.
pub const HUMAN: &str = "user";

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Message {
    pub id: MessageId,
    #[serde(default)]
    pub at: String,
    #[serde(default)]
    pub from: String,
    #[serde(default)]
    pub channel: String,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub to: Vec<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub mentions: Vec<String>,
    /// Words after an `@` that named nobody.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub unknown_mentions: Vec<String>,
    #[serde(default, with = "or_blank", skip_serializing_if = "Option::is_none")]
    pub thread: Option<MessageId>,
    pub text: String,
    #[serde(default, skip_serializing_if = "Object::is_empty")]
    pub refs: Object,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub kind: String,
    #[serde(default, skip_serializing_if = "Object::is_empty")]
    pub data: Object,
    #[serde(flatten)]
    unknown: Object,
}

impl Message {
    pub fn is_for_all(&self) -> bool {
        self.channel == GENERAL && self.named().next().is_none()
    }

    /// Those whom it addresses or mentions.
    pub fn named(&self) -> impl Iterator<Item = &String> {
        let mentioned = self.mentions.iter().filter(|id| !self.to.contains(id));
        self.to.iter().chain(mentioned)
    }

    pub fn names(&self, reader: &str) -> bool {
        self.from != reader && self.named().any(|id| id == reader)
    }

    fn is_for(&self, member: &str) -> bool {
        self.names(member) || self.is_for_all() && self.from != member
    }
}

#[derive(Debug, Deserialize, JsonSchema)]
pub struct NewMessage {
    /// May mention `@id`, `@name`, `@role`, `@discipline`, `@all`, or `@user` for the human.
    pub text: String,
    /// Members, roles or disciplines.
    #[serde(default)]
    pub to: Vec<String>,
    /// Default `general`, or that of the message replied to. Using a name creates it.
    pub channel: Option<String>,
    pub reply_to: Option<MessageId>,
    pub task: Option<TaskId>,
    pub feedback: Option<FeedbackId>,
    /// A word such as `request` or `handoff`. Default `chat`.
    pub kind: Option<String>,
    #[serde(default)]
    pub data: Object,
}

#[derive(Debug, Deserialize, JsonSchema)]
pub struct Query {
    /// Reads this member's inbox, and marks nothing as read.
    pub agent: Option<String>,
    /// Default true.
    pub unread_only: Option<bool>,
    /// Reads a whole channel; `*` is all of them.
    pub channel: Option<String>,
    /// Reads the thread that has this root.
    pub thread: Option<MessageId>,
    /// Only messages after this one.
    pub after: Option<MessageId>,
    /// Only messages before this one.
    pub before: Option<MessageId>,
    /// Default 30, at most 500.
    pub limit: Option<i64>,
}

impl Query {
    pub fn moves_cursor(&self) -> bool {
        self.agent.is_none() && self.channel.is_none() && self.thread.is_none()
    }
}

/// In the order of the file.
pub fn load(project: &Project) -> Result<Vec<Message>> {
    let messages: Vec<Message> = project
        .read_text(&ProjectPath::new(FILE)?)?
        .map_or(Ok(Vec::new()), |file| file.parse_lines())?;
    check_unique(FILE, messages.iter().map(|message| message.id))?;
    Ok(messages)
}

/// What stands after each `@` that does not follow a letter, digit or `_`: the longest of the
/// names, which may have spaces, or else one word.
fn mentioned<'a>(text: &'a str, names: &[&str]) -> Vec<&'a str> {
    let is_word = |letter: char| letter.is_alphanumeric() || letter == '_';
    let starts = text.match_indices('@').filter(|(at, _)| !text[..*at].ends_with(is_word));
    let mention = |(at, _): (usize, &str)| {
        let rest = &text[at + 1..];
        let word =
            rest.split(|letter| !is_word(letter) && letter != '-').next()?.trim_end_matches('-');
        let named = names.iter().filter_map(|name| {
            let own = rest.get(..name.len()).filter(|it| it.to_lowercase() == name.to_lowercase());
            own.filter(|_| !rest[name.len()..].starts_with(is_word))
        });
        named.chain([word]).max_by_key(|it| it.len()).filter(|it| !it.is_empty())
    };
    starts.filter_map(mention).collect()
}

/// The ids that a text mentions, and its mentions of nobody.
fn mentions_in(text: &str, roster: &Roster) -> [Vec<String>; 2] {
    let (mut ids, mut unknown) = (Vec::new(), Vec::new());
    for word in mentioned(text, &Vec::from_iter(roster.members().iter().map(|it| it.name.as_str())))
    {
        match roster.matching(word).as_slice() {
            [] if word.eq_ignore_ascii_case(HUMAN) => add_once(&mut ids, HUMAN.into()),
            [] => add_once(&mut unknown, word.into()),
            members => members.iter().for_each(|it| add_once(&mut ids, it.id.clone())),
        }
    }
    [ids, unknown]
}

fn channel_named(name: Option<String>) -> Result<Option<String>> {
    let checked = |name: String| {
        Some(slug(&name)).filter(|it| !it.is_empty()).ok_or_else(|| {
            Code::InvalidArguments.error("`channel` needs a letter or a digit in its name")
        })
    };
    name.filter(|it| !it.trim().is_empty()).map(checked).transpose()
}

impl Studio<'_> {
    pub fn send_message(&mut self, new: NewMessage) -> Result<Message> {
        let (earlier, text) = (load(self.project)?, not_blank("text", new.text)?);
        let parent = new
            .reply_to
            .map(|id| earlier.iter().find(|it| it.id == id).ok_or_else(|| id.missing()))
            .transpose()?;
        let (mut to, mut refs) = (Vec::new(), Object::new());
        for pattern in &new.to {
            if pattern == HUMAN {
                add_once(&mut to, HUMAN.into());
                continue;
            }
            let members = Some(self.roster.matching(pattern))
                .filter(|it| !it.is_empty())
                .ok_or_else(|| self.roster.unknown_member(pattern))?;
            for member in members {
                add_once(&mut to, member.id.clone());
            }
        }
        let thread = parent.map(|it| it.thread.unwrap_or(it.id));
        // A reply is for all who have written in its thread, or have been written to there.
        let in_thread = earlier.iter().filter(|it| Some(it.thread.unwrap_or(it.id)) == thread);
        for id in in_thread.flat_map(|it| [&it.from].into_iter().chain(it.named())) {
            add_once(&mut to, id.clone());
        }
        to.retain(|id| id != self.actor.name());
        let [mentions, unknown_mentions] = mentions_in(&text, &self.roster);
        if let Some(task) = new.task {
            refs.insert("task".into(), json::to_value(self.task(task)?.id));
        }
        if let Some(item) = new.feedback {
            refs.insert("feedback".into(), json::to_value(self.item(item)?.id));
        }
        let channel = channel_named(new.channel)?;
        let message = Message {
            id: MessageId::after(earlier.iter().map(|it| it.id)),
            at: self.now(),
            from: self.actor.name().into(),
            channel: channel.or(parent.map(|it| it.channel.clone())).unwrap_or(GENERAL.into()),
            to,
            mentions,
            unknown_mentions,
            thread,
            text,
            refs,
            kind: new.kind.filter(|kind| kind != "chat").unwrap_or_default(),
            data: new.data,
            unknown: Object::new(),
        };
        let path = ProjectPath::new(FILE)?;
        let old = self.project.read_text(&path)?.map(|file| file.text).unwrap_or_default();
        let gap = if old.is_empty() || old.ends_with('\n') { "" } else { "\n" };
        self.writes.put_record(path, format!("{old}{gap}{}\n", json::to_value(&message)));
        Ok(message)
    }

    /// All that match, oldest first. The query's `limit` is the caller's to apply.
    pub fn inbox(&self, query: &Query) -> Result<Vec<Message>> {
        let mut messages = load(self.project)?;
        if let Some(id) = query.thread {
            let named = messages.iter().find(|it| it.id == id).ok_or_else(|| id.missing())?;
            let root = named.thread.unwrap_or(id);
            messages.retain(|it| it.thread.unwrap_or(it.id) == root);
        } else if let Some(channel) = &query.channel {
            let name = slug(channel);
            messages.retain(|it| channel == "*" || it.channel == name);
        } else {
            let member = query
                .agent
                .as_ref()
                .map(|name| self.roster.find(name))
                .transpose()?
                .or(self.caller()?);
            let cursor = self
                .ledger
                .read_cursors
                .get(member.map_or(self.actor.name(), |it| &it.id))
                .copied();
            let cursor = cursor.filter(|_| query.unread_only != Some(false));
            messages.retain(|it| {
                Some(it.id) > cursor && member.is_none_or(|member| it.is_for(&member.id))
            });
        }
        messages.retain(|it| {
            Some(it.id) > query.after && query.before.is_none_or(|before| it.id < before)
        });
        Ok(messages)
    }

    pub fn mark_read(&mut self, last: MessageId) {
        let reader = self.actor.name().to_owned();
        let cursor = self.ledger.read_cursors.entry(reader).or_insert(last);
        *cursor = last.max(*cursor);
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn an_address_is_no_mention() {
        let found = super::mentioned("@art, ask (@zoë-2) or bob@qa.example - @qa_lead- @ 5", &[]);
        assert_eq!(found, ["art", "zoë-2", "qa_lead"]);
    }

    #[test]
    fn a_name_may_have_spaces() {
        let found = super::mentioned("@mary jane, @Mary Janet, @Mary-Lou", &["Mary", "Mary Jane"]);
        assert_eq!(found, ["mary jane", "Mary", "Mary-Lou"]);
    }
}
