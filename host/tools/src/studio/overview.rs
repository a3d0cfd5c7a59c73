//! The studio at a glance, and what can be loaded into it.

use std::collections::BTreeMap;
use std::fmt::Display;

use playcrew_project::{Project, Result};
use playcrew_results::{Category, Severity};
use playcrew_sandbox::Kind;
use playcrew_studio::agent::Agent;
use playcrew_studio::board::{Priority, TaskStatus};
use playcrew_studio::feedback::{Feedback, FeedbackStatus};
use playcrew_studio::rights::Autonomy;
use playcrew_studio::roles::{Discipline, Role};
use playcrew_studio::{messages, teams};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value as Json, json};

use crate::call::Call;
use crate::component_listing::listed;
use crate::schema;
use crate::tool::reads;
use crate::{Reply, Tool};

pub fn tools() -> Vec<Tool> {
    vec![reads(
        "studio_overview",
        overview,
        "The roster, board, feedback, loops and latest playtest at a glance.",
    )]
}

#[derive(Deserialize, JsonSchema)]
struct Overview {
    /// Adds the roles, statuses, team templates and loop templates.
    #[serde(default)]
    include_catalog: bool,
}

fn enum_values<T: JsonSchema>() -> Json {
    schema::of::<T>()["enum"].take()
}

/// Counts the values. Those of the enum that do not occur get a zero.
fn count_by_value<T: JsonSchema + Ord + Display>(values: impl Iterator<Item = T>) -> Json {
    let mut counts = BTreeMap::<_, u32>::new();
    for value in values {
        *counts.entry(value).or_default() += 1;
    }
    let mut all: Json = enum_values::<T>()
        .as_array()
        .into_iter()
        .flatten()
        .filter_map(Json::as_str)
        .map(|word| (word, 0))
        .collect();
    for (value, count) in counts {
        all[value.to_string()] = count.into();
    }
    all
}

fn overview(call: &Call, Overview { include_catalog }: Overview) -> Result<Reply> {
    call.view(|studio| {
        let member = |it: &Agent| {
            let (presence, open_tasks) = (call.bench.presence(&it.id), studio.open_tasks(&it.id));
            json!({"id": it.id, "name": it.name, "role": it.role, "discipline": it.discipline, "focus": it.focus,
                "status": presence.status, "activity": presence.activity, "open_tasks": open_tasks})
        };
        let mut undecided: Vec<_> = studio.feedback.items.iter().filter(|item| item.status.needs_decision()).collect();
        undecided.sort_by_key(|item| std::cmp::Reverse(item.severity));
        let recent = studio.decisions.items.iter().rev().take(5).rev();
        let recent = recent.map(|it| json!({"id": it.id, "feedback": it.feedback, "verdict": it.verdict, "rationale": it.rationale, "effect": it.effect}));
        let loops = studio.loops.values().map(|it| json!({"name": it.name, "status": it.state.status, "iteration": it.state.iteration, "stage": it.state.stage}));
        let mut overview = json!({
            "project": call.project.name(),
            "roster": studio.roster.members().iter().map(member).collect::<Json>(),
            "board": count_by_value(studio.board.tasks.iter().map(|task| task.status)),
            "feedback": count_by_value(studio.feedback.items.iter().map(|item| item.status)),
            "needs_decision": undecided.iter().copied().map(Feedback::headline).collect::<Json>(),
            "recent_decisions": recent.collect::<Json>(),
            "loops": loops.collect::<Json>(),
            "latest_playtest": studio.ledger.latest_playtest.map(|id| id.to_string()).unwrap_or_default(),
            "latest_metrics": studio.ledger.latest_metrics,
            "messages": messages::load(call.project)?.len(),
            "usage": studio.ledger.total(),
        });
        if include_catalog {
            overview["catalog"] = catalog(call.project)?;
        }
        let (members, open) = (studio.roster.members().len(), studio.board.tasks.iter().filter(|task| task.status.is_open()).count());
        let summary = format!("Members: {members}. Open tasks: {open}. Feedback that needs a decision: {}.", undecided.len());
        Ok(Reply::new(summary, overview).rest_by("`studio_feedback_list`, `studio_agent_list` and `studio_loop_status` have the rest"))
    })
}

fn catalog(project: &Project) -> Result<Json> {
    let role = |role: &Role| {
        let it = role.about();
        json!({"id": role, "title": it.title, "discipline": it.discipline, "symbol": it.symbol, "mission": it.mission, "autonomy": Autonomy::of(*role)})
    };
    let team = |it: teams::Team| json!({"name": it.name, "description": it.description, "members": it.members.into_iter().map(|it| it.id).collect::<Vec<_>>()});
    Ok(json!({
        "roles": Role::ALL.iter().map(role).collect::<Json>(),
        "disciplines": enum_values::<Discipline>(),
        "feedback_categories": enum_values::<Category>(),
        "feedback_statuses": enum_values::<FeedbackStatus>(),
        "severities": enum_values::<Severity>(),
        "task_statuses": enum_values::<TaskStatus>(),
        "priorities": enum_values::<Priority>(),
        "team_templates": teams::all().into_iter().map(team).collect::<Json>(),
        "loop_templates": listed(project, Kind::LoopTemplate)?,
    }))
}
