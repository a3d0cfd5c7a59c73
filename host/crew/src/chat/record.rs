//! Where chats are stored, and how their transcripts become lines to show.

use playcrew_project::{Project, Result};
use playcrew_studio::agent::Agent;
use serde_json::Value as Json;

use super::DELEGATE_TOOL;
use crate::conversation::CallPosition;
use crate::transcript::{Entry, SUFFIX, Stop, Transcript};

pub struct Chat<'a> {
    project: &'a Project,
    folder: String,
    pub number: u32,
}

pub enum Line {
    Human(String),
    Member(String),
    Call(ToolCall),
    Failure(String),
}

pub struct ToolCall {
    pub tool: String,
    pub input: Json,
    /// `None` while it runs.
    pub result: Option<String>,
    pub has_failed: bool,
    pub is_declined: bool,
    /// A PNG, in base 64.
    pub image: Option<String>,
    /// What the teammate did, for `crew_delegate`.
    pub delegated: Vec<Line>,
}

impl<'a> Chat<'a> {
    /// The numbers of a member's chats, in order.
    pub fn numbers(project: &Project, member: &Agent) -> Result<Vec<u32>> {
        let names = project.list(&member.chat_folder(), SUFFIX)?;
        let mut numbers = Vec::from_iter(names.iter().filter_map(|it| it.parse().ok()));
        numbers.sort();
        Ok(numbers)
    }

    /// With no number, it is the latest.
    pub fn open(project: &'a Project, member: &Agent, number: Option<u32>) -> Result<Self> {
        let number = number.or(Self::numbers(project, member)?.pop()).unwrap_or(1);
        Ok(Self { project, folder: member.chat_folder(), number })
    }

    /// Makes an empty chat the latest, unless this one is empty.
    pub fn start_new(self) -> Result<()> {
        if self.transcript()?.entries.is_empty() {
            return Ok(());
        }
        let next = Self { number: self.number.saturating_add(1), ..self };
        next.project.append(&next.transcript()?.path, "")
    }

    /// What the human said first.
    pub fn topic(&self) -> Result<Option<String>> {
        Ok(self.transcript()?.entries.into_iter().find_map(|it| match it {
            Entry::Message { text } => Some(text),
            _ => None,
        }))
    }

    pub fn lines(&self) -> Result<Vec<Line>> {
        lines_of(self.transcript()?, &|place| lines_of(self.delegated(place)?, &|_| Ok(Vec::new())))
    }

    pub(super) fn transcript(&self) -> Result<Transcript<'a>> {
        Transcript::open(self.project, &self.folder, &self.number.to_string())
    }

    pub(super) fn delegated(&self, (turn, call): CallPosition) -> Result<Transcript<'a>> {
        Transcript::open(self.project, &self.folder, &format!("{}-{turn}-{call}", self.number))
    }
}

fn lines_of(
    transcript: Transcript,
    delegated: &dyn Fn(CallPosition) -> Result<Vec<Line>>,
) -> Result<Vec<Line>> {
    let (mut lines, mut next_result) = (Vec::new(), 0);
    for (place, entry) in transcript.entries.into_iter().enumerate() {
        match entry {
            Entry::Message { text } => lines.push(Line::Human(text)),
            Entry::Turn(turn) if turn.stop != Stop::ContextFull => {
                if !turn.text.trim().is_empty() {
                    lines.push(Line::Member(turn.text));
                }
                next_result = lines.len();
                for (index, call) in turn.calls.into_iter().enumerate() {
                    let is_delegation = call.name == DELEGATE_TOOL;
                    lines.push(Line::Call(ToolCall {
                        input: call.input_or_empty(),
                        tool: call.name,
                        result: None,
                        has_failed: false,
                        is_declined: false,
                        image: None,
                        delegated: if is_delegation {
                            delegated((place, index))?
                        } else {
                            Vec::new()
                        },
                    }));
                }
            }
            Entry::Result(it) => {
                if let Some(Line::Call(step)) = lines.get_mut(next_result) {
                    step.is_declined = it.is_declined;
                    (step.result, step.has_failed, step.image) =
                        (Some(it.text), it.is_error, it.image);
                }
                next_result += 1;
            }
            // A report repeats the member's last text. Anything more says that it was stopped or
            // that the model refused.
            Entry::Report { text } => {
                let said = lines.iter().rev().find_map(|it| match it {
                    Line::Member(said) => text.trim().strip_prefix(said.trim()),
                    _ => None,
                });
                let addition = said.unwrap_or(&text).trim();
                if !addition.is_empty() {
                    lines.push(Line::Failure(addition.into()));
                }
            }
            Entry::Unfinished { text } => lines.push(Line::Member(text)),
            Entry::Failure { text } => lines.push(Line::Failure(text)),
            _ => {}
        }
    }
    Ok(lines)
}
