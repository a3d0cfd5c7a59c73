//! What the page's forms post to. Nearly all of them call a tool, as any other client would.

use axum::extract::{Path, State};
use axum::routing::post;
use axum::{Json, Router};
use playcrew_project::{Code, Result, json};
use playcrew_studio::agent::Profile;
use playcrew_studio::{FeedbackId, MessageId, Records, Studio, playtests, slug};
use playcrew_tools::{Answer, Reply, Unattended};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::http_error::HttpError;
use crate::jobs::Subject;
use crate::panel::{Panel, PanelState};
use crate::workers::blocking;

type ApiResult = Result<Json<Reply>, HttpError>;

#[derive(Deserialize)]
#[serde(tag = "do", rename_all = "snake_case")]
enum Action {
    Answer { id: u64, allow: bool },
    Cancel { id: u64 },
    RunLoop(crate::crew::Run),
    PassGate { name: String, at: crate::crew::GatePosition, approve: bool },
    AddMember(Box<Profile>),
    StopLoop { name: String },
    Say { member: String, chat: Option<u32>, text: String },
    MarkRead { through: MessageId },
    NewChat { member: String },
    MeasureFix { feedback: FeedbackId },
}

pub fn routes() -> Router<&'static Panel> {
    Router::new()
        .route("/api/tools/{tool}", post(call))
        .route("/api/jobs/{tool}", post(start))
        .route("/api/panel", post(act))
}

async fn answer(
    panel: &'static Panel,
    work: impl FnOnce() -> Result<Reply> + Send + 'static,
) -> ApiResult {
    let outcome = blocking(work).await;
    panel.changes.notify();
    outcome.map(Json)
}

async fn call(
    State(panel): PanelState,
    Path(tool): Path<String>,
    Json(given): Json<Value>,
) -> ApiResult {
    answer(panel, move || panel.call_as_human(&tool, given)).await
}

async fn start(
    State(panel): PanelState,
    Path(tool): Path<String>,
    Json(given): Json<Value>,
) -> ApiResult {
    answer(panel, move || panel.start_tool(&tool, given)).await
}

async fn act(State(panel): PanelState, Json(given): Json<Value>) -> ApiResult {
    let done = |text: &str| Reply::text_only(text);
    let work = move || match Action::deserialize(given)
        .map_err(|it| Code::InvalidArguments.error(it.to_string()))?
    {
        Action::Answer { id, allow } => {
            let answer = if allow { Answer::Allow } else { Answer::Decline };
            panel.approvals.answer(id, answer).map(|()| done("Answered."))
        }
        Action::Cancel { id } => {
            panel.cancel(id);
            Ok(done("Stopping."))
        }
        Action::RunLoop(run) => panel.run_loop(run),
        Action::PassGate { name, at, approve } => panel.pass_gate(name, at, approve),
        Action::AddMember(profile) => panel.add_member(*profile),
        Action::StopLoop { name } => panel.stop_loop(name),
        Action::Say { member, chat, text } => panel.say(&member, chat, text),
        Action::MarkRead { through } => {
            Studio::change(&panel.bench.project, &Panel::reader(), |studio| {
                studio.mark_read(through);
                Ok(done("Marked as read."))
            })
        }
        Action::NewChat { member } => panel.new_chat(&member).map(|()| done("A new chat.")),
        Action::MeasureFix { feedback } => panel.measure_fix(feedback),
    };
    answer(panel, work).await
}

impl Panel {
    pub fn call_as_human(&self, tool: &str, given: Value) -> Result<Reply> {
        self.bench.call(&Self::human(), tool, given, &Unattended)
    }

    pub fn start_tool(&'static self, name: &str, given: Value) -> Result<Reply> {
        let tool = playcrew_tools::find(name)?;
        tool.check(given.clone())?;
        let title = match name {
            "playtest_run" => "Playtest".into(),
            "level_review" => "Review".into(),
            "level_fix" => "Fix".into(),
            "playtest_audit" => "Audit".into(),
            "playtest_compare" => "Comparison".into(),
            _ => tool.title(),
        };
        self.start(Subject::Tool(name.into(), given.clone()), title, |job_client| {
            let reply =
                self.bench.call(&Self::human(), tool.name, given, job_client)?.with_image(None);
            // The page reads the stored report, so the job need not keep all of it. Only a fix's
            // diff is stored nowhere.
            Ok(if tool.name == "level_fix" { reply } else { reply.fitted() })
        })
    }

    /// This does not call `studio_agent_define`, which would take a name that is in use as a change
    /// to that member.
    fn add_member(&self, profile: Profile) -> Result<Reply> {
        let member = Studio::change(&self.bench.project, &Self::human(), |studio| {
            let name = profile.name.as_deref().unwrap_or_default();
            match studio.roster.get(name).or(studio.roster.get(&slug(name))) {
                Some(taken) => Err(Code::Conflict
                    .error(format!("@{} is on the team already", taken.id))
                    .hint("choose another name")),
                None => studio.define_agent(profile),
            }
        })?;
        let mut reply = Reply::text_only("Added.");
        reply.data = Some(json!({"id": member.id}));
        Ok(reply)
    }

    /// Plays today's level as the item's baseline was played, and compares the two.
    fn measure_fix(&'static self, feedback: FeedbackId) -> Result<Reply> {
        let (project, records) = (&self.bench.project, Records::read(&self.bench.project)?);
        let before = records.case_of(records.item(feedback)?).baseline.ok_or_else(|| {
            Code::InvalidState
                .error(format!("{feedback} has no playtest from before its fix"))
                .hint("look at the fix yourself, and mark it as verified")
        })?;
        let mut settings =
            json::to_value(project.view(|| playtests::find(project, before))?.config);
        settings["label"] = format!("After the fix for {feedback}").into();
        self.start(Subject::Fix(feedback), format!("Measuring {feedback}"), move |job_client| {
            let call = |tool, given| self.bench.call(&Self::human(), tool, given, job_client);
            let after = call("playtest_run", settings)?.data.unwrap_or_default()["id"].take();
            call(
                "playtest_compare",
                json!({"before": before, "after": after, "feedback": feedback}),
            )
        })
    }
}
