//! Tools for tasks.

use playcrew_project::{Result, json};
use playcrew_studio::TaskId;
use playcrew_studio::board::{NewTask, Task, TaskPatch, TaskStatus};
use playcrew_studio::roles::Discipline;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::call::Call;
use crate::presence::PresenceStatus;
use crate::reply::Page;
use crate::tool::{reads, writes};
use crate::{Reply, Tool};

const LISTED_COMMENTS: usize = 3;

pub fn tools() -> Vec<Tool> {
    vec![
        writes("studio_task_create", create, "Puts a task on the board."),
        writes(
            "studio_task_update",
            update,
            "Moves, reassigns, edits or comments on a task. Its feedback follows it.",
        ),
        reads(
            "studio_task_list",
            list,
            "Tasks, oldest first, each with its last three comments. Default limit 100.",
        ),
        writes(
            "studio_task_claim",
            claim,
            "Starts a task as a member: the named one, else the most urgent that it can take.",
        ),
    ]
}

fn reply(task: Task) -> Reply {
    let owner =
        if task.assignee.is_empty() { "unassigned".into() } else { format!("@{}", task.assignee) };
    Reply::new(format!("{} [{}, {owner}] {}", task.id, task.status, task.title), task)
        .rest_by("studio/board.json has all of it")
}

fn create(call: &Call, new: NewTask) -> Result<Reply> {
    call.change(|studio| studio.create_task(new)).map(reply)
}

#[derive(Deserialize, JsonSchema)]
struct Update {
    task: TaskId,
    #[serde(flatten)]
    patch: TaskPatch,
}

fn update(call: &Call, Update { task, patch }: Update) -> Result<Reply> {
    let (was, task) =
        call.change(|studio| Ok((studio.task(task)?.clone(), studio.update_task(task, patch)?)))?;
    let is_given_up = task.status != TaskStatus::Doing || task.assignee != was.assignee;
    if is_given_up
        && call.bench.presence(&was.assignee).activity.starts_with(&activity_prefix(&was))
    {
        call.bench.set_presence(&was.assignee, PresenceStatus::Idle, "");
    }
    Ok(reply(task))
}

/// How the presence of a member that has claimed the task begins.
fn activity_prefix(task: &Task) -> String {
    format!("{}: ", task.id)
}

#[derive(Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Filter {
    #[default]
    All,
    Open,
    Backlog,
    Todo,
    Doing,
    Review,
    Done,
    Dropped,
}

#[derive(Deserialize, JsonSchema)]
struct List {
    /// Default `all`.
    #[serde(default)]
    status: Filter,
    assignee: Option<String>,
    discipline: Option<Discipline>,
    /// Only the caller's.
    #[serde(default)]
    mine: bool,
    #[serde(flatten)]
    page: Page,
}

#[derive(Serialize)]
struct Listed {
    #[serde(flatten)]
    task: Task,
    comment_count: usize,
}

fn list(call: &Call, List { status, assignee, discipline, mine, page }: List) -> Result<Reply> {
    call.view(|studio| {
        let owner = if mine {
            Some(studio.subject(None)?)
        } else {
            assignee.map(|name| studio.roster.find(&name)).transpose()?
        };
        let has_status = |task: &Task| {
            status == Filter::All
                || status == Filter::Open && task.status.is_open()
                || json::to_value(&status) == json::to_value(task.status)
        };
        let is_wanted = |task: &&Task| {
            has_status(task)
                && owner.is_none_or(|it| it.id == task.assignee)
                && (discipline.is_none() || discipline == task.discipline)
        };
        let listed = |task: &Task| {
            let (mut task, comment_count) = (task.clone(), task.comments.len());
            task.comments.drain(..comment_count.saturating_sub(LISTED_COMMENTS));
            Listed { task, comment_count }
        };
        let tasks =
            page.of("tasks", studio.board.tasks.iter().filter(is_wanted).map(listed), 100, 1000);
        Ok(Reply::new(format!("Tasks: {}.", tasks["total"]), tasks))
    })
}

#[derive(Deserialize, JsonSchema)]
struct Claim {
    task: Option<TaskId>,
    /// Default: the caller.
    agent: Option<String>,
}

fn claim(call: &Call, Claim { task, agent }: Claim) -> Result<Reply> {
    let Some(task) = call.change(|studio| studio.claim_task(task, agent.as_deref()))? else {
        return Ok(Reply::new("There is no task to take.", json!({"task": null})));
    };
    call.bench.set_presence(
        &task.assignee,
        PresenceStatus::Working,
        &(activity_prefix(&task) + &task.title),
    );
    Ok(reply(task))
}
