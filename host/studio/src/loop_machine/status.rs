//! A loop as its driver sees it.

use indexmap::IndexMap;
use playcrew_results::{Metrics, Number};
use serde::{Deserialize, Serialize};

use crate::loops::{Iteration, Loop, LoopStatus, PreviousRun, Stage, StageKind};
use crate::{Studio, TaskId};

const LISTED_TASKS: usize = 200;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Assignment {
    pub agent: String,
    pub stage: String,
    pub tasks: Vec<TaskId>,
    pub prompt: String,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Outline {
    pub id: String,
    pub title: String,
    pub kind: StageKind,
    pub parallel: bool,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Status {
    #[serde(rename = "loop")]
    pub name: String,
    pub goal: String,
    pub status: LoopStatus,
    pub iteration: u32,
    pub max_iterations: u32,
    pub stage: String,
    pub stage_index: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub assignments: Option<Vec<Assignment>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub parallel: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub waiting_for: Option<Vec<String>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub next: Option<String>,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub stop_reason: String,
    #[serde(skip_serializing_if = "IndexMap::is_empty")]
    pub trends: IndexMap<String, Vec<Option<Number>>>,
    #[serde(skip_serializing_if = "Metrics::is_empty")]
    pub metrics: Metrics,
    pub tokens_used: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub iterations: Option<Vec<Iteration>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub previous_runs: Option<Vec<PreviousRun>>,
    pub stages: Vec<Outline>,
}

impl Status {
    pub fn headline(&self) -> String {
        let place = format!(
            "iteration {} of {}, stage `{}`",
            self.iteration, self.max_iterations, self.stage
        );
        let details = match (self.status, self.waiting_for.as_deref().unwrap_or_default()) {
            (LoopStatus::Idle, _) => String::new(),
            (LoopStatus::Done | LoopStatus::Stopped, _) => format!(": {}", self.stop_reason),
            (_, []) => format!(": {place}"),
            (_, members) => format!(": {place}, waiting for {}", members.join(", ")),
        };
        format!("The loop `{}` is {}{details}.", self.name, self.status)
    }
}

impl Studio<'_> {
    pub fn loop_status(&self, it: &Loop, with_history: bool) -> Status {
        let (state, stage) = (&it.state, it.current_stage());
        let is_running = state.status == LoopStatus::Running;
        let assignment = |id: &String| {
            let (stage, tasks) =
                (stage?, self.due_tasks(id).take(LISTED_TASKS).map(|task| task.id).collect());
            Some(Assignment {
                agent: id.clone(),
                stage: stage.id.clone(),
                tasks,
                prompt: self.prompt(it, stage, self.roster.get(id)?),
            })
        };
        let next = match state.status {
            LoopStatus::Idle => Some("Start it with `studio_loop_start`."),
            LoopStatus::Running if state.pending.is_empty() => {
                Some("A playtest is due or under way. `studio_loop_advance` plays it.")
            }
            LoopStatus::Running => Some(
                "For each assignment, get `studio_agent_brief` with `loop_member: true`, do the work as that member (pass `as`), and send its report to `studio_loop_advance`.",
            ),
            LoopStatus::AwaitingApproval => {
                Some("The human answers with `studio_loop_advance` and `approve`.")
            }
            LoopStatus::Done | LoopStatus::Stopped => None,
        };
        let outline = |it: &Stage| Outline {
            id: it.id.clone(),
            title: it.title.clone(),
            kind: it.kind,
            parallel: it.parallel == Some(true),
        };
        let has_run = state.status != LoopStatus::Idle;
        Status {
            name: it.name.clone(),
            goal: if has_run { &state.goal } else { &it.goal }.clone(),
            status: state.status,
            iteration: state.iteration,
            max_iterations: if has_run {
                state.max_iterations
            } else {
                it.stop.max_iterations as u32
            },
            stage: state.stage.clone(),
            stage_index: state.stage_index,
            assignments: is_running.then(|| state.pending.iter().filter_map(assignment).collect()),
            parallel: is_running.then(|| stage.is_some_and(|stage| stage.parallel == Some(true))),
            waiting_for: is_running.then(|| state.pending.clone()),
            next: next.map(String::from),
            stop_reason: state.stop_reason.clone(),
            trends: state.trends.clone(),
            metrics: state.metrics.clone(),
            tokens_used: self.tokens_used(it),
            iterations: with_history.then(|| state.iterations.clone()),
            previous_runs: with_history.then(|| {
                let in_brief = |it: &PreviousRun| PreviousRun { history: Vec::new(), ..it.clone() };
                state.previous_runs.iter().map(in_brief).collect()
            }),
            stages: it.stages.iter().map(outline).collect(),
        }
    }
}
