//! The crew at work for the panel: loops and chats.

use std::collections::HashSet;
use std::sync::Mutex;
use std::time::Duration;

use playcrew_crew::chat::{Chat, ChatContext};
use playcrew_crew::{Log, RunOptions};
use playcrew_project::{Code, Progress, ProjectPath, Result};
use playcrew_studio::agent::Agent;
use playcrew_studio::loop_machine::{Advance, Assignment};
use playcrew_studio::loops::{LoopStatus, State};
use playcrew_studio::{Records, Studio};
use playcrew_tools::{PresenceStatus, Reply, locked};
use serde::Deserialize;
use serde_json::json;

use crate::job_client::JobClient;
use crate::jobs::{Draft, Job, Subject};
use crate::panel::Panel;

/// Holds the provider with which a loop was last run from the page.
const CHOSEN_CREW: &str = ".playcrew/chosen-crew";
const GATE_POLL: Duration = Duration::from_millis(300);

/// A run, an iteration and a stage. An answer names its gate with these, since the page may be out
/// of date.
pub type GatePosition = (u32, u32, usize);

pub fn gate_position(state: &State) -> GatePosition {
    (state.run, state.iteration, state.stage_index)
}

#[derive(Deserialize)]
pub struct Run {
    name: String,
    provider: Option<String>,
    goal: Option<String>,
    iterations: Option<i64>,
}

/// Shows one job's members as working. Dropping it sets those that are left to idle.
struct PresenceLog<'a> {
    panel: &'a Panel,
    job: &'a Job,
    working: Mutex<HashSet<String>>,
}

impl PresenceLog<'_> {
    fn set_working(&self, member: &Agent, activity: &str) {
        locked(&self.working).insert(member.id.clone());
        self.panel.bench.set_presence(&member.id, PresenceStatus::Working, activity);
        self.panel.changes.notify();
    }

    fn set_idle(&self, member: &str) {
        locked(&self.job.drafts).remove(member);
        self.panel.bench.set_presence(member, PresenceStatus::Idle, "");
        self.panel.changes.notify();
    }
}

impl Drop for PresenceLog<'_> {
    fn drop(&mut self) {
        for member in locked(&self.working).iter() {
            self.set_idle(member);
        }
    }
}

impl Log for PresenceLog<'_> {
    fn assigned(&self, title: &str, member: &Agent, _: &Assignment) {
        self.set_working(member, title);
    }

    fn drafted(&self, member: &Agent, text: &str) {
        let draft = Draft { text: text.into(), delay: String::new() };
        locked(&self.job.drafts).insert(member.id.clone(), draft);
        self.panel.changes.notify();
    }

    fn delayed(&self, member: &Agent, why: &str) {
        locked(&self.job.drafts).entry(member.id.clone()).or_default().delay = why.into();
        self.set_working(member, why);
    }

    fn remark(&self, member: &Agent, text: &str) {
        self.set_working(member, text);
    }

    fn reported(&self, member: &Agent, _: &str) {
        locked(&self.working).remove(&member.id);
        self.set_idle(&member.id);
    }
}

impl Panel {
    fn presence_log<'a>(&'a self, job: &'a Job) -> PresenceLog<'a> {
        PresenceLog { panel: self, job, working: Mutex::default() }
    }

    pub fn chosen_crew(&self) -> Option<String> {
        Some(self.bench.project.read_text(&ProjectPath::new(CHOSEN_CREW).ok()?).ok()??.text)
    }

    pub fn run_loop(&'static self, run: Run) -> Result<Reply> {
        self.bench.project.change(|writes| {
            writes.put(ProjectPath::new(CHOSEN_CREW)?, run.provider.clone().unwrap_or_default());
            Ok(())
        })?;
        let mut options = self.provider_options.clone();
        options.provider = run.provider.clone().or(options.provider);
        self.start(
            Subject::Loop(run.name.clone()),
            format!("Loop {}", run.name),
            move |job_client| {
                loop {
                    let (name, goal) = (Some(run.name.clone()), run.goal.clone());
                    let run_options = RunOptions {
                        name,
                        goal,
                        iterations: run.iterations,
                        providers: options.load()?,
                        approve: false,
                    };
                    let status = playcrew_crew::run(
                        &self.bench,
                        run_options,
                        job_client,
                        &self.presence_log(job_client.job),
                    )?;
                    if status.status != LoopStatus::AwaitingApproval {
                        return Ok(Reply::text_only(status.headline()));
                    }
                    if self.wait_at_gate(&status.name, job_client)? != LoopStatus::Running {
                        return Ok(Reply::text_only(format!(
                            "The loop `{}` has stopped.",
                            status.name
                        )));
                    }
                }
            },
        )
    }

    /// The answer may come from the page or from another process.
    fn wait_at_gate(&self, name: &str, job_client: &JobClient) -> Result<LoopStatus> {
        playcrew_tools::Client::begin(job_client, "Waiting for approval");
        loop {
            let status = Records::read(&self.bench.project)?.find_loop(name)?.state.status;
            if status != LoopStatus::AwaitingApproval {
                playcrew_tools::Client::begin(job_client, "");
                return Ok(status);
            }
            if job_client.is_cancelled() {
                self.stop_loop(name.into())?;
            }
            std::thread::sleep(GATE_POLL);
        }
    }

    pub fn pass_gate(
        &'static self,
        name: String,
        at: GatePosition,
        approve: bool,
    ) -> Result<Reply> {
        Studio::change(&self.bench.project, &Self::human(), |studio| {
            let state = &studio.find_loop(&name)?.state;
            if state.status != LoopStatus::AwaitingApproval || gate_position(state) != at {
                return Err(Code::Conflict.error("that gate has been answered already"));
            }
            studio.advance_loop(&name, Advance { approve: Some(approve), ..Advance::default() })
        })?;
        match approve && self.jobs.running(&Subject::Loop(name.clone())).is_none() {
            // No runner is waiting at the gate, so a job has to play what follows it.
            true => self.start_tool("studio_loop_advance", json!({"loop": name})),
            false => Ok(Reply::text_only("Answered.")),
        }
    }

    pub fn stop_loop(&self, name: String) -> Result<Reply> {
        let stopped = self.call_as_human(
            "studio_loop_stop",
            json!({"loop": name, "reason": "stopped in the panel"}),
        );
        if let Some(job) = self.jobs.running(&Subject::Loop(name)) {
            job.cancel();
        }
        stopped
    }

    /// A loop's job may have ended a moment ago and left the loop under way, so that is stopped too.
    pub fn cancel(&self, id: u64) {
        let Some(job) = self.jobs.all().into_iter().find(|it| it.id == id) else { return };
        job.cancel();
        if let Subject::Loop(name) = &job.subject
            && self.jobs.latest(&job.subject).is_some_and(|it| it.id == id)
        {
            // It fails if the loop has ended already.
            _ = self.stop_loop(name.clone());
        }
    }

    /// With no `chat`, it goes on with the latest.
    pub fn say(&'static self, member: &str, chat: Option<u32>, text: String) -> Result<Reply> {
        let member = Records::read(&self.bench.project)?.roster.find(member)?.clone();
        if text.trim().is_empty() {
            return Err(Code::InvalidArguments.error("the message is blank"));
        }
        let chat = Chat::open(&self.bench.project, &member, chat)?;
        self.start(
            Subject::Chat(member.id.clone(), chat.number),
            format!("Chat with {}", member.name),
            move |job_client| {
                let log = self.presence_log(job_client.job);
                log.set_working(&member, "Chatting with you");
                let context = ChatContext {
                    bench: &self.bench,
                    providers: &self.chat_providers,
                    client: job_client,
                    log: &log,
                };
                context.say(&member, &chat, &text).map(Reply::text_only)
            },
        )
    }

    pub fn new_chat(&self, member: &str) -> Result<()> {
        let member = Records::read(&self.bench.project)?.roster.find(member)?.clone();
        Chat::open(&self.bench.project, &member, None)?.start_new()
    }
}
