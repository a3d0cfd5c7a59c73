//! Where chats are kept, and how they read.

use playcrew_project::{Project, Result};
use playcrew_studio::roster::Agent;
use serde_json::Value as Json;

use super::DELEGATE;
use crate::conversation::Place;
use crate::transcript::{Entry, SUFFIX, Stop, Transcript};

pub struct Chat<'a> {
    project: &'a Project,
    folder: String,
    number: u32,
}

pub enum Line {
    Human(String),
    Said(String),
    Call(Step),
    Failure(String),
}

pub struct Step {
    pub tool: String,
    pub input: Json,
    /// `None` while it runs.
    pub result: Option<String>,
    pub has_failed: bool,
    /// A PNG, in base 64.
    pub image: Option<String>,
    /// What the teammate did, for `crew_delegate`.
    pub delegated: Vec<Line>,
}

impl<'a> Chat<'a> {
    pub fn latest(project: &'a Project, member: &Agent) -> Result<Self> {
        let folder = member.chat_folder();
        let number = project.list(&folder, SUFFIX)?.iter().filter_map(|it| it.parse().ok()).max();
        Ok(Self { project, folder, number: number.unwrap_or(1) })
    }

    /// Leaves this one on disk, and makes an empty one the latest.
    pub fn begin_another(self) -> Result<()> {
        let next = Self { number: self.number.saturating_add(1), ..self };
        next.project.append(&next.transcript()?.path, "")
    }

    pub fn lines(&self) -> Result<Vec<Line>> {
        lines_of(self.transcript()?, &|place| lines_of(self.delegated(place)?, &|_| Ok(Vec::new())))
    }

    pub(super) fn transcript(&self) -> Result<Transcript<'a>> {
        Transcript::open(self.project, &self.folder, &self.number.to_string())
    }

    pub(super) fn delegated(&self, (turn, call): Place) -> Result<Transcript<'a>> {
        Transcript::open(self.project, &self.folder, &format!("{}-{turn}-{call}", self.number))
    }
}

fn lines_of(
    transcript: Transcript,
    delegated: &dyn Fn(Place) -> Result<Vec<Line>>,
) -> Result<Vec<Line>> {
    let (mut lines, mut awaited) = (Vec::new(), 0);
    for (place, entry) in transcript.entries.into_iter().enumerate() {
        match entry {
            Entry::Message { text } => lines.push(Line::Human(text)),
            Entry::Turn(turn) if turn.stop != Stop::ContextFull => {
                lines.extend((!turn.text.trim().is_empty()).then_some(Line::Said(turn.text)));
                awaited = lines.len();
                for (index, call) in turn.calls.into_iter().enumerate() {
                    let is_handed_on = call.name == DELEGATE;
                    lines.push(Line::Call(Step {
                        input: call.sound_input(),
                        tool: call.name,
                        result: None,
                        has_failed: false,
                        image: None,
                        delegated: if is_handed_on {
                            delegated((place, index))?
                        } else {
                            Vec::new()
                        },
                    }));
                }
            }
            Entry::Result(it) => {
                if let Some(Line::Call(step)) = lines.get_mut(awaited) {
                    (step.result, step.has_failed, step.image) =
                        (Some(it.text), it.is_error, it.image);
                }
                awaited += 1;
            }
            // It repeats the last words, unless the member was stopped or the model refused.
            Entry::Report { text } => {
                let said = lines.iter().rev().find_map(|it| match it {
                    Line::Said(said) => text.trim().strip_prefix(said.trim()),
                    _ => None,
                });
                let news = said.unwrap_or(&text).trim();
                lines.extend((!news.is_empty()).then(|| Line::Failure(news.into())));
            }
            Entry::Failure { text } => lines.push(Line::Failure(text)),
            _ => {}
        }
    }
    Ok(lines)
}
