//! What was said and done for one assignment or chat. It is written as it happens, so that a runner that
//! was killed goes on from its last line.

use playcrew_project::{Project, ProjectPath, Result, json};
use playcrew_studio::TaskId;
use playcrew_studio::usage::Spent;
use playcrew_tools::Reply;
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

pub const SUFFIX: &str = ".jsonl";

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Entry {
    /// Begins a conversation. What came before it is not sent again.
    Opening(Opening),
    Turn(Turn),
    /// The result of the latest turn's next call.
    Result(ToolResult),
    /// The usage of a failed attempt, which gave no turn.
    Lost {
        usage: Spent,
    },
    /// What had been streamed of a reply that was stopped. It is shown, and never sent back.
    Unfinished {
        text: String,
    },
    /// From the runner to the model.
    Note {
        text: String,
    },
    /// From the human, in a chat. It begins an exchange.
    Message {
        text: String,
    },
    /// A call of the `builtin` provider.
    Step {
        key: String,
        tool: String,
        input: Json,
        reply: Reply,
    },
    Failure {
        text: String,
    },
    Report {
        text: String,
    },
}

/// The start of a conversation. It is stored in full, since a model's thinking blocks are valid
/// only with the exact text before them.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Opening {
    pub provider: String,
    pub model: String,
    pub tasks: Vec<TaskId>,
    pub prompt: String,
    pub system: String,
    pub tools: Vec<ToolSpec>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ToolSpec {
    pub name: String,
    pub description: String,
    pub schema: Json,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Turn {
    /// Random, so that its calls' keys are new even where a deleted transcript once was.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub id: Option<String>,
    pub text: String,
    pub calls: Vec<Call>,
    pub stop: Stop,
    /// One for each model that worked on it.
    pub usage: Vec<Spent>,
    /// In the provider's own form, to be sent back as it is.
    pub raw: Json,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Call {
    pub id: String,
    pub name: String,
    /// The error says why it is not JSON.
    pub input: Result<Json, String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Stop {
    /// Its calls are to be run, if it has any.
    #[default]
    Finished,
    CutOff,
    Paused,
    Refused,
    ContextFull,
    Other(String),
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct ToolResult {
    pub id: String,
    pub text: String,
    pub is_error: bool,
    /// The human said no to the call.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_declined: bool,
    /// A PNG, in base 64.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub image: Option<String>,
}

impl Turn {
    /// Whether it is part of the conversation from now on.
    pub fn is_kept(&self) -> bool {
        matches!(self.stop, Stop::Finished | Stop::CutOff | Stop::Paused)
    }
}

impl Call {
    /// Servers give the arguments as JSON text, as an object, or not at all.
    pub fn new(id: String, name: &Json, arguments: &Json) -> Self {
        let input = match arguments {
            Json::Null => Ok(Json::Object(Default::default())),
            Json::String(text) if text.trim().is_empty() => Ok(Json::Object(Default::default())),
            Json::String(text) => serde_json::from_str(text).map_err(|cause| cause.to_string()),
            other => Ok(other.clone()),
        };
        let input = input.and_then(|it| match it {
            // The transcript nests the arguments a few levels deeper, and must still parse
            // afterwards.
            _ if json::is_too_deep(format!("[[[[[[[[{it}").as_bytes()) => {
                Err("it is nested too deeply".into())
            }
            Json::Object(_) => Ok(it),
            _ => Err("it is not an object".into()),
        });
        Self { id, name: name.as_str().unwrap_or_default().into(), input }
    }

    /// The arguments, or an empty object if they were not JSON. No server takes broken arguments in
    /// a history.
    pub fn input_or_empty(&self) -> Json {
        self.input.clone().unwrap_or_else(|_| Json::Object(Default::default()))
    }
}

pub struct Transcript<'a> {
    project: &'a Project,
    pub path: ProjectPath,
    pub entries: Vec<Entry>,
    /// The file ends in half a line.
    has_partial_line: bool,
}

impl<'a> Transcript<'a> {
    pub fn open(project: &'a Project, folder: &str, name: &str) -> Result<Self> {
        let path = ProjectPath::new(format!("{folder}/{name}{SUFFIX}"))?;
        let bytes = project.read(&path)?.unwrap_or_default();
        let lines = bytes.split(|byte| *byte == b'\n');
        Ok(Self {
            entries: lines.filter_map(|line| serde_json::from_slice(line).ok()).collect(),
            has_partial_line: bytes.last().is_some_and(|byte| *byte != b'\n'),
            project,
            path,
        })
    }

    /// Each turn that a folder's transcripts hold, with its member's id.
    pub fn turns_in(project: &Project, folder: &str) -> Result<Vec<(String, Turn)>> {
        let mut turns = Vec::new();
        for name in project.list(folder, SUFFIX)? {
            let member = name.split_once('@').map_or("", |(_, id)| id);
            let transcript = Transcript::open(project, folder, &name)?;
            turns.extend(transcript.turns().map(|(_, turn)| (member.to_owned(), turn.clone())));
        }
        Ok(turns)
    }

    /// All that a member's attempts have used, by a folder's transcripts.
    pub fn spent_in(project: &Project, folder: &str, member: &str) -> Result<Vec<Spent>> {
        let mut spent = Vec::new();
        let is_own = |name: &String| name.split_once('@').is_some_and(|it| it.1 == member);
        for name in project.list(folder, SUFFIX)?.into_iter().filter(is_own) {
            for entry in Transcript::open(project, folder, &name)?.entries {
                match entry {
                    Entry::Turn(turn) => spent.extend(turn.usage),
                    Entry::Lost { usage } => spent.push(usage),
                    _ => {}
                }
            }
        }
        Ok(spent)
    }

    /// The prefix of the request keys of the turn at this index.
    pub fn key_of(&self, place: usize) -> String {
        match &self.entries[place] {
            Entry::Turn(Turn { id: Some(id), .. }) => id.clone(),
            _ => format!("{} {place}", self.path),
        }
    }

    pub fn add(&mut self, entry: Entry) -> Result<()> {
        let gap = if std::mem::take(&mut self.has_partial_line) { "\n" } else { "" };
        self.project.append(&self.path, &format!("{gap}{}\n", json::to_value(&entry)))?;
        self.entries.push(entry);
        Ok(())
    }

    /// Where the latest exchange begins. An assignment is one exchange.
    pub fn exchange_start(&self) -> usize {
        self.entries.iter().rposition(|it| matches!(it, Entry::Message { .. })).unwrap_or(0)
    }

    /// The turns of the latest exchange, each with its index among the entries.
    pub fn turns(&self) -> impl DoubleEndedIterator<Item = (usize, &Turn)> {
        self.entries.iter().enumerate().skip(self.exchange_start()).filter_map(|(place, entry)| {
            match entry {
                Entry::Turn(turn) => Some((place, turn)),
                _ => None,
            }
        })
    }

    /// The latest opening, and what has followed it.
    pub fn conversation(&self) -> Option<(&Opening, &[Entry])> {
        self.entries.iter().enumerate().rev().find_map(|(place, entry)| match entry {
            Entry::Opening(opening) => Some((opening, &self.entries[place + 1..])),
            _ => None,
        })
    }
}
