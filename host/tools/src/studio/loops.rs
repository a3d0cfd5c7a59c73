//! Tools for loops.

use playcrew_project::{Code, Result, json};
use playcrew_sandbox::Kind;
use playcrew_studio::loop_machine::Advance;
use playcrew_studio::loops::{Loop, LoopPatch, Stage};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value as Json, json};

use crate::call::Call;
use crate::component_listing::listed;
use crate::presence::PresenceStatus;
use crate::reply::{self, BUDGET};
use crate::tool::{reads, writes};
use crate::{Reply, Tool, playtests};

pub fn tools() -> Vec<Tool> {
    vec![
        writes("studio_loop_define", define, "Defines, changes or deletes a loop, from a template or from stages. For deciders.").control().for_deciders(),
        writes("studio_loop_start", start, "Starts a loop and plays its playtests, up to the first assignments or gate. For deciders.").control().for_deciders(),
        writes("studio_loop_advance", advance, "Gives a loop reports, a sign-off or the human's approval, and runs it on to the next assignments.").control(),
        reads("studio_loop_status", status, "A loop's stage, assignments and history. With no loop named, every loop and template."),
        writes("studio_loop_stop", stop, "Stops a loop and discards its pending work. For deciders.").control().for_deciders(),
    ]
}

/// The studio checks the rest of a loop, but only the tools know what `playtest_run` takes.
pub fn check_playtests(it: &Loop) -> Result<()> {
    normalise_playtests(&mut it.stages.clone())
}

/// Checks each stage's playtest arguments, and parses those that a client sent as text.
fn normalise_playtests(stages: &mut [Stage]) -> Result<()> {
    for (index, stage) in stages.iter_mut().enumerate() {
        let checked = stage.playtest.take().map(playtests::check_arguments).transpose();
        stage.playtest = checked.map_err(|error| {
            error.with_code(Code::InvalidLoop).at(format!("stage {}", index + 1))
        })?;
    }
    Ok(())
}

fn define(call: &Call, mut patch: LoopPatch) -> Result<Reply> {
    normalise_playtests(patch.stages.as_deref_mut().unwrap_or_default())?;
    let defined = call.change(|studio| {
        let defined = studio.define_loop(patch)?;
        defined.iter().try_for_each(check_playtests).map(|()| defined)
    })?;
    Ok(match defined {
        Some(it) => Reply::new(
            format!("The loop `{}` has {} stages.", it.name, it.stages.len()),
            it.document(),
        )
        .rest_by("its file in studio/loops has all of it"),
        None => Reply::text_only("The loop is deleted."),
    })
}

#[derive(Deserialize, JsonSchema)]
struct Start {
    #[serde(rename = "loop")]
    name: String,
    /// For this run only.
    goal: Option<String>,
    /// For this run only, 1 to 100.
    max_iterations: Option<i64>,
}

fn start(call: &Call, Start { name, goal, max_iterations }: Start) -> Result<Reply> {
    call.change(|studio| {
        studio.start_loop(&name, goal, max_iterations)?;
        check_playtests(studio.find_loop(&name)?)
    })?;
    call.drive(&name)?;
    status_reply(call, &name, false, 0, Vec::new())
}

#[derive(Deserialize, JsonSchema)]
struct AdvanceLoop {
    #[serde(rename = "loop")]
    name: String,
    #[serde(flatten)]
    advance: Advance,
}

fn advance(call: &Call, AdvanceLoop { name, advance }: AdvanceLoop) -> Result<Reply> {
    let (were_pending, remarks) = call.change(|studio| {
        Ok((studio.find_loop(&name)?.state.pending.clone(), studio.advance_loop(&name, advance)?))
    })?;
    let pending = call.view(|studio| Ok(studio.find_loop(&name)?.state.pending.clone()))?;
    for id in were_pending.iter().filter(|id| !pending.contains(id)) {
        call.bench.set_presence(id, PresenceStatus::Idle, "");
    }
    call.drive(&name)?;
    status_reply(call, &name, false, 0, remarks)
}

#[derive(Deserialize, JsonSchema)]
struct Status {
    #[serde(rename = "loop")]
    name: Option<String>,
    /// Default true.
    history: Option<bool>,
    /// How many assignments to skip: the last reply's `next_offset`.
    #[serde(default)]
    offset: usize,
}

fn status(call: &Call, Status { name, history, offset }: Status) -> Result<Reply> {
    if let Some(name) = name {
        return status_reply(call, &name, history != Some(false), offset, Vec::new());
    }
    let loops: Vec<_> = call.view(|studio| {
        Ok(studio.loops.values().map(|it| studio.loop_status(it, false)).collect())
    })?;
    let all = json!({"loops": loops, "templates": listed(call.project, Kind::LoopTemplate)?});
    Ok(Reply::new(format!("Loops: {}.", loops.len()), all).rest_by("name one loop"))
}

#[derive(Deserialize, JsonSchema)]
struct Stop {
    #[serde(rename = "loop")]
    name: String,
    reason: Option<String>,
}

fn stop(call: &Call, Stop { name, reason }: Stop) -> Result<Reply> {
    call.change(|studio| studio.stop_loop(&name, reason))?;
    status_reply(call, &name, false, 0, Vec::new())
}

/// Assignments come first and whole; the rest is cut to fit beside them.
fn status_reply(
    call: &Call,
    name: &str,
    with_history: bool,
    offset: usize,
    remarks: Vec<String>,
) -> Result<Reply> {
    let mut status =
        call.view(|studio| Ok(studio.loop_status(studio.find_loop(name)?, with_history)))?;
    let mut summary = status.headline();
    for remark in remarks.iter().take(5) {
        summary += &format!(" {remark}");
    }
    let (mut page, mut used, mut next) = (Vec::new(), summary.len(), None);
    for (index, assignment) in status
        .assignments
        .iter_mut()
        .flat_map(std::mem::take)
        .map(json::to_value)
        .enumerate()
        .skip(offset)
    {
        if !page.is_empty() && used + reply::size(&assignment) > BUDGET - 5000 {
            next = Some(index);
            summary += &format!(
                " There are more assignments: call `studio_loop_status` with `offset: {index}`."
            );
            break;
        }
        used += reply::size(&assignment);
        page.push(assignment);
    }
    let mut data = json::to_value(&status);
    let cuts = reply::cut(&mut data, (BUDGET - 500).saturating_sub(used).max(4000));
    let truncated = (!cuts.is_empty())
        .then(|| json!({"cut": cuts, "hint": "the loop's file in studio/loops has all of it"}));
    let (assignments, remarks) =
        (status.assignments.map(|_| Json::from(page)), Some(remarks).filter(|it| !it.is_empty()));
    json::merge(
        &mut data,
        json!({"assignments": assignments, "next_offset": next, "truncated": truncated, "remarks": remarks}),
    );
    Ok(Reply::new(summary, data).paged())
}
