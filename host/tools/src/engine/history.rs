//! Several edits as one step, and going back and forth between steps.

use playcrew_project::{Code, Error, Result};
use playcrew_scene::history::History;
use playcrew_studio::rights::{Reach, ToolCategory};
use playcrew_studio::{Object, Studio, playtests};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value as Json, json};

use crate::call::Call;
use crate::draft::Draft;
use crate::tool::{AllTools, Body, find_in};
use crate::{Reply, Tool, arguments};

pub fn tools() -> Vec<Tool> {
    vec![
        Tool::using_tools(
            "batch",
            ToolCategory::Scene,
            Reach::Mutating,
            batch,
            "Makes several edits as one undo step. If one fails, none is made.",
        ),
        Tool::new(
            "history",
            ToolCategory::History,
            Reach::Mutating,
            history,
            "Undoes, redoes or lists edits. A member undoes only its own.",
        ),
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

fn batch(call: &Call, tools: AllTools, Batch { operations, label }: Batch) -> Result<Reply> {
    let prepare = |Operation { tool, args }: &Operation| {
        let tool = find_in(tools, tool)?;
        let Body::Edit(run) = &tool.body else {
            return Err(Code::InvalidArguments
                .error("a batch takes only undoable edits")
                .hint("call this tool on its own"));
        };
        let (own, common) = arguments::split(args.clone().into(), tool.schema())?;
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
    let shown = Vec::from_iter(steps.iter().map(|(tool, _, own)| (*tool, own)));
    call.authorise(find_in(tools, "batch")?, &json!(operations), &shown)?;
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
struct HistoryRequest {
    action: Action,
    /// Default 1.
    steps: Option<usize>,
    /// How many of the latest to list. Default 20.
    limit: Option<usize>,
    /// The `serial` of the edit that you expect to go first. If it is another, nothing happens.
    serial: Option<u64>,
}

fn history(
    call: &Call,
    HistoryRequest { action, steps, limit, serial }: HistoryRequest,
) -> Result<Reply> {
    if action != Action::List {
        call.require_editing("undo or redo")?;
    }
    let mut undone_at = Vec::new();
    let reply = call.change_game(|writes| {
        let mut history = History::open(call.project, &playcrew_studio::now())?;
        let (all, is_undo) = (history.entries(), action == Action::Undo);
        if action == Action::List {
            let entries = &all[all.len().saturating_sub(limit.unwrap_or(20))..];
            let reply = Reply::new(format!("Edits: {}.", all.len()), json!({"entries": entries}));
            return history.save(writes).map(|()| reply);
        }
        if serial
            .is_some_and(|expected| Some(expected) != history.next(is_undo).map(|it| it.serial))
        {
            return Err(Code::Conflict
                .error("the history has changed since it was listed")
                .hint("look at it again"));
        }
        let moved =
            history.undo_or_redo(is_undo, steps.unwrap_or(1), call.actor.member.as_deref())?;
        let member = call.member.as_ref();
        if let Some(member) = member.filter(|own| moved.iter().any(|it| own.joined_after(&it.at))) {
            return Err(Code::PermissionDenied
                .error(format!("that is an edit by an earlier member with the id {}", member.id))
                .hint("a member undoes only its own edits; make a new edit instead"));
        }
        history.save(writes)?;
        undone_at.extend(moved.iter().filter(|_| is_undo).map(|it| it.at.clone()));
        let (verb, past) = if is_undo { ("undo", "Undid") } else { ("redo", "Redid") };
        let labels: Vec<_> = moved.iter().map(|entry| entry.label.as_str()).collect();
        Ok(Reply::text_only(if moved.is_empty() {
            format!("There is nothing to {verb}.")
        } else {
            format!("{past}: {}.", labels.join(", "))
        }))
    })?;
    // A studio file that does not parse is no reason to refuse an undo.
    let has_proofs = |studio: &Studio| Ok(studio.verified_with(&undone_at).next().is_some());
    if !undone_at.is_empty() && call.bench.saves && call.view(has_proofs).unwrap_or(false) {
        let content = call.bench.level().ok().map(|it| playtests::content_of(&it.files));
        call.change(|studio| studio.withdraw_proofs(&undone_at, content.as_deref()))?;
    }
    Ok(reply)
}
