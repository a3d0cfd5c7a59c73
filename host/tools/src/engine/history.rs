//! Several edits as one step, and going back and forth between steps.

use playcrew_project::{Code, Error, Result};
use playcrew_scene::history::History;
use playcrew_studio::Object;
use playcrew_studio::rights::{Reach, ToolCategory};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value as Json, json};

use super::Draft;
use crate::bench::Call;
use crate::tool::Body;
use crate::{Reply, Tool, find};

pub fn tools() -> Vec<Tool> {
    vec![
        Tool::new(
            "batch",
            ToolCategory::Scene,
            Reach::Mutating,
            batch,
            "Makes several edits as one undo step. If one fails, none is made.",
        )
        .core(),
        Tool::new(
            "history",
            ToolCategory::History,
            Reach::Mutating,
            history,
            "Undoes, redoes or lists edits. A member undoes only its own.",
        )
        .core(),
    ]
}

#[derive(Serialize, Deserialize, JsonSchema)]
struct Operation {
    /// A tool that makes an undoable edit.
    tool: String,
    #[serde(default)]
    args: Object,
}

#[derive(Deserialize, JsonSchema)]
struct Batch {
    operations: Vec<Operation>,
    /// What the history calls it.
    label: Option<String>,
}

fn failed(index: usize, tool: &str, error: Error) -> Error {
    error.with_code(Code::BatchFailed).at(format!(
        "nothing was changed, since operation {index} (`{}`) failed",
        playcrew_project::shorten(tool, 80)
    ))
}

fn batch(call: &Call, Batch { operations, label }: Batch) -> Result<Reply> {
    let prepare = |Operation { tool, args }: &Operation| {
        let tool = find(tool)?;
        let Body::Edit(run) = &tool.body else {
            return Err(Code::InvalidArguments
                .error("a batch takes only undoable edits")
                .hint("call this tool on its own"));
        };
        let (own, common) = tool.accept(args.clone().into())?;
        if common.member.is_some_and(|member| Some(member) != call.actor.member) {
            return Err(Code::PermissionDenied
                .error("every step is made by the batch's caller")
                .hint("give `as` to the batch itself"));
        }
        Ok((tool, run, own))
    };
    let steps = operations
        .iter()
        .enumerate()
        .map(|(index, it)| prepare(it).map_err(|error| failed(index, &it.tool, error)));
    let steps = steps.collect::<Result<Vec<_>>>()?;
    let tools: Vec<_> =
        [find("batch")?].into_iter().chain(steps.iter().map(|step| step.0)).collect();
    call.authorise(&tools, &json!(operations))?;
    Draft::commit(
        call,
        playcrew_project::shorten(label.as_deref().unwrap_or("batch"), 200),
        |draft| {
            let run =
                |(index, (tool, run, own)): (usize, (&Tool, &crate::tool::Edit, Json))| match run(
                    draft, own,
                ) {
                    Ok(reply) if reply.is_error => {
                        Err(failed(index, tool.name, Code::BatchFailed.error(reply.summary)))
                    }
                    Ok(reply) => Ok(reply.data.unwrap_or(reply.summary.into())),
                    Err(error) => Err(failed(index, tool.name, error)),
                };
            let results = steps.iter().cloned().enumerate().map(run).collect::<Result<Vec<_>>>()?;
            Ok(Reply::new(
                format!("Edits made: {}.", results.len()),
                json!({"ok": true, "results": results}),
            ))
        },
    )
}

#[derive(PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Action {
    Undo,
    Redo,
    List,
}

#[derive(Deserialize, JsonSchema)]
struct Travel {
    action: Action,
    /// Default 1.
    steps: Option<usize>,
    /// How many of the latest to list. Default 20.
    limit: Option<usize>,
    /// The `serial` of the edit that you expect to go first. If it is another, nothing happens.
    serial: Option<u64>,
}

fn history(call: &Call, Travel { action, steps, limit, serial }: Travel) -> Result<Reply> {
    if action != Action::List {
        call.require_editing("undo or redo")?;
    }
    call.change_game(|writes| {
        let mut history = History::load(call.project)?;
        let dropped = history.drop_if_stale(call.project, writes)?;
        let remark = dropped
            .map(|path| format!(" The history was dropped, since {path} was changed outside."))
            .unwrap_or_default();
        if action == Action::List {
            let entries =
                &history.entries[history.entries.len().saturating_sub(limit.unwrap_or(20))..];
            return Ok(Reply::new(
                format!("Edits: {}.{remark}", history.entries.len()),
                json!({"entries": entries}),
            ));
        }
        let next = history.next(action == Action::Undo).map(|it| it.serial);
        if serial.is_some_and(|expected| Some(expected) != next) {
            return Err(Code::Conflict
                .error(format!("the history has changed since it was listed.{remark}"))
                .hint("look at it again"));
        }
        let moved = history.travel(
            call.project,
            action == Action::Undo,
            steps.unwrap_or(1),
            call.actor.member.as_deref(),
            writes,
        )?;
        let (verb, past) =
            if action == Action::Undo { ("undo", "Undid") } else { ("redo", "Redid") };
        let labels: Vec<_> = moved.iter().map(|entry| entry.label.as_str()).collect();
        Ok(Reply::text_only(if moved.is_empty() {
            format!("There is nothing to {verb}.{remark}")
        } else {
            format!("{past}: {}.", labels.join(", "))
        }))
    })
}
