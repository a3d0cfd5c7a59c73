//! Fixes a finding with the smallest change to the params near it, or says that none helps.

use indexmap::IndexSet;
use playcrew_project::{Code, Result, json};
use playcrew_results::{Metrics, Number, Target, Targets};
use playcrew_studio::TaskId;
use playcrew_studio::board::Task;
use serde::Deserialize;
use serde_json::{Value as Json, json};

use super::{FeedbackItem, Journal, remedies};

/// How many scripted entities are looked at around each of a finding's positions.
const NEIGHBOURS: usize = 24;
const MAX_ENTITIES: usize = 4;
const MAX_PARAMS: usize = 10;
/// The search stays this share of a range away from an end at zero, since a hazard with no speed or
/// no size has been removed, not made easier.
const ZERO_MARGIN: f64 = 0.1;
/// A setting that only just meets a target misses it on half of all other seeds. So the search
/// first aims at this share of what the target allows.
const TARGET_MARGIN: f64 = 0.6;

#[derive(Deserialize)]
struct Matches {
    matches: Vec<Entity>,
}

#[derive(Clone, PartialEq, Eq, Hash, Deserialize)]
struct Entity {
    id: u32,
    name: String,
}

#[derive(Deserialize)]
struct Inspected {
    scripts: Vec<Script>,
}

#[derive(Deserialize)]
struct Script {
    enabled: bool,
    params: Vec<ScriptParam>,
}

#[derive(Deserialize)]
struct ScriptParam {
    name: String,
    value: Json,
    min: Option<f64>,
    max: Option<f64>,
}

struct Parameter {
    /// Its name and value, such as `Saw.speed (4)`.
    label: String,
    argument: Json,
}

#[derive(Deserialize)]
struct Tuned {
    met: bool,
    changes: Vec<Change>,
    operations: Vec<Json>,
    after: Metrics,
    fresh_runs: u32,
    trials: u32,
}

#[derive(Deserialize)]
struct Change {
    name: String,
    param: String,
    from: Number,
    to: Number,
}

/// Each holds the comment for the task.
enum Outcome {
    Done(String),
    Open(String),
}

/// What the rules can do about a task.
enum Plan {
    Try(Box<Attempt>),
    /// The text says why, and is for a comment.
    Nothing(&'static str),
    /// It has failed before, and the task has a comment that says so.
    Repeat(&'static str),
}

enum Attempt {
    Remedy(FeedbackItem),
    Tune(FeedbackItem, Vec<Parameter>),
}

pub fn fix(journal: &Journal, assigned: &[TaskId]) -> Result<Vec<String>> {
    assigned.iter().map(|id| work_on(journal, &journal.task(*id)?)).collect()
}

/// Returns a line for the report. A task is claimed only if there is something to try.
fn work_on(journal: &Journal, task: &Task) -> Result<String> {
    let id = task.id;
    let if_new =
        |text: &str| task.comments.iter().all(|note| note.text != text).then(|| text.to_owned());
    let stays_open = |why: &str| format!("{id} stays open. {why}");
    let attempt = match plan(journal, task)? {
        Plan::Try(attempt) => *attempt,
        Plan::Repeat(why) => return Ok(stays_open(why)),
        Plan::Nothing(why) => {
            if let Some(comment) = if_new(why) {
                journal.once("studio_task_update", json!({"task": id, "comment": comment}))?;
            }
            return Ok(stays_open(why));
        }
    };
    match journal.call("studio_task_claim", json!({"task": id})) {
        Err(error) if error.code == Code::Blocked => return Ok(error.message),
        claimed => claimed?,
    };
    let outcome = match attempt {
        Attempt::Remedy(item) => {
            remedies::mend(journal, &item).map(|it| it.map_or_else(Outcome::Open, Outcome::Done))
        }
        Attempt::Tune(item, parameters) => tune(journal, task, &item, parameters),
    };
    let (status, comment) = match &outcome {
        Ok(Outcome::Done(comment)) => ("done", if_new(comment)),
        Ok(Outcome::Open(comment)) => ("todo", Some(comment.clone())),
        Err(_) => ("todo", None),
    };
    journal
        .once("studio_task_update", json!({"task": id, "status": status, "comment": comment}))?;
    Ok(match outcome? {
        Outcome::Done(comment) => format!("{id} is done. {comment}"),
        Outcome::Open(comment) => stays_open(&comment),
    })
}

/// How the comment begins that tells of a search of these params that found nothing.
fn searched(parameters: &[Parameter]) -> String {
    let labels = Vec::from_iter(parameters.iter().map(|it| it.label.as_str()));
    format!("No param mends this. Searched: {}.", labels.join(", "))
}

fn plan(journal: &Journal, task: &Task) -> Result<Plan> {
    let nothing = |why| Ok(Plan::Nothing(why));
    let said = |start: &str| task.comments.iter().rfind(|note| note.text.starts_with(start));
    let item = task
        .feedback()
        .first()
        .map(|id| FeedbackItem::all(journal, json!({"feedback": id})))
        .transpose()?
        .and_then(|mut found| found.pop());
    let item = match item {
        Some(item) if item.fingerprint.needs_a_search() => {
            return match said(remedies::FAILED) {
                Some(note) if !journal.has_edits_after(&note.at)? => {
                    Ok(Plan::Repeat("Its remedies have been tried already."))
                }
                _ => Ok(Plan::Try(Attempt::Remedy(item).into())),
            };
        }
        Some(item) if !item.verdict.targets.is_empty() => item,
        _ => {
            return nothing(
                "It has no target that a playtest can measure, so it needs a person or a model.",
            );
        }
    };
    if item.verdict.targets.0.contains_key("script_errors") {
        return nothing("A script has to be corrected, which needs a person or a model.");
    }
    match parameters_near(journal, &item)? {
        none if none.is_empty() => {
            nothing("No param can mend this: no script here declares one with a range.")
        }
        parameters if said(&searched(&parameters)).is_some() => {
            Ok(Plan::Repeat("Its params have been searched already."))
        }
        parameters => Ok(Plan::Try(Attempt::Tune(item, parameters).into())),
    }
}

fn tune(
    journal: &Journal,
    task: &Task,
    item: &FeedbackItem,
    parameters: Vec<Parameter>,
) -> Result<Outcome> {
    let (targets, searched) = (&item.verdict.targets, searched(&parameters));
    let mut arguments = item.evidence().repro["args"].take();
    // The verdict compares the two levels itself, so `before` would be measured twice.
    let params: Json = parameters.into_iter().map(|it| it.argument).collect();
    json::merge(&mut arguments, json!({"params": params, "before": false, "curve": false}));
    let mut tune = |aim: &Targets| {
        arguments["targets"] = json!(aim);
        journal.call("playtest_tune", arguments.clone())?.parse::<Tuned>()
    };
    let stricter = with_margin(targets);
    let mut tuned = tune(&stricter)?;
    if !tuned.met && stricter != *targets && targets.first_miss(&tuned.after).is_none() {
        tuned = tune(targets)?;
    }
    if !tuned.met {
        return Ok(Outcome::Open(format!(
            "{searched} None of {} settings gave {targets}. Nothing was changed.",
            tuned.trials
        )));
    }
    if tuned.changes.is_empty() {
        return Ok(Outcome::Done(format!(
            "The level now gives {targets}, so it needs no further change."
        )));
    }
    journal.once(
        "batch",
        json!({"operations": tuned.operations, "label": format!("{}: {}", task.id, task.title)}),
    )?;
    Ok(Outcome::Done(tuned.describe(targets)))
}

fn with_margin(targets: &Targets) -> Targets {
    let stricter = |(name, target): (&String, &Target)| {
        let aim = match (name.as_str(), target.limits(name)) {
            ("completion_rate", (Some(min), None)) => {
                Target::between(Some(1.0 - TARGET_MARGIN * (1.0 - min)), None)
            }
            (_, (None, Some(max))) if max > 0.0 => Target::between(None, Some(TARGET_MARGIN * max)),
            _ => *target,
        };
        (name.clone(), aim)
    };
    Targets(targets.0.iter().map(stricter).collect())
}

impl Tuned {
    fn describe(&self, targets: &Targets) -> String {
        let changes: Vec<_> = self
            .changes
            .iter()
            .map(|it| format!("{}.{} {} → {}", it.name, it.param, it.from, it.to))
            .collect();
        let value_of = |name| self.after.get(name).map_or("never".into(), |it| it.to_string());
        let values: Vec<_> =
            targets.0.keys().map(|name| format!("{name} {}", value_of(name))).collect();
        format!(
            "Changed {}, after {} trials. On {} fresh runs: {}.",
            changes.join(", "),
            self.trials,
            self.fresh_runs,
            values.join(", ")
        )
    }
}

/// The params that have a range: first those of the entity that the finding names, then those of
/// the nearest entities, and last the player's.
fn parameters_near(journal: &Journal, item: &FeedbackItem) -> Result<Vec<Parameter>> {
    let scripted = |mut filter: Json| {
        json::merge(&mut filter, json!({"component": "behaviors", "limit": NEIGHBOURS}));
        Ok(journal.call("scene_query", filter)?.parse::<Matches>()?.matches)
    };
    let around = item
        .evidence()
        .positions
        .into_iter()
        .map(|near| scripted(json!({"near": near, "radius": 1e7})))
        .collect::<Result<Vec<_>>>()?;
    let nearest_first = (0..NEIGHBOURS)
        .flat_map(|rank| around.iter().filter_map(move |list| list.get(rank).cloned()));
    let candidates: IndexSet<_> =
        scripted(json!({"name": item.target}))?.into_iter().chain(nearest_first).collect();
    // Moving the goal would change the measure, not the level.
    let (players, goals) = (
        scripted(json!({"tag": "player"}))?,
        [scripted(json!({"tag": "goal"}))?, scripted(json!({"tag": "objective"}))?].concat(),
    );

    let mut groups = Vec::new();
    for entity in candidates.iter().filter(|it| !players.contains(it) && !goals.contains(it)) {
        groups.extend(
            Some(parameters_of(journal, entity)?).filter(|parameters| !parameters.is_empty()),
        );
        if groups.len() == MAX_ENTITIES {
            break;
        }
    }
    groups.extend(players.first().map(|player| parameters_of(journal, player)).transpose()?);
    Ok(groups.into_iter().flatten().take(MAX_PARAMS).collect())
}

fn parameters_of(journal: &Journal, entity: &Entity) -> Result<Vec<Parameter>> {
    let Inspected { scripts } =
        journal.call("wander_inspect", json!({"entity": entity.id}))?.parse()?;
    let parameter = |ScriptParam { name, value, min, max }: ScriptParam| {
        let (value, min, max) = (value.as_f64()?, min?, max?);
        let margin = (max - min) * ZERO_MARGIN;
        let (min, max) = (
            if min == 0.0 { margin.min(value) } else { min },
            if max == 0.0 { (-margin).max(value) } else { max },
        );
        let argument = json!({"entity": entity.id, "property": format!("vars.{name}"), "min": min, "max": max});
        (min < max)
            .then(|| Parameter { label: format!("{}.{name} ({value})", entity.name), argument })
    };
    Ok(scripts
        .into_iter()
        .filter(|it| it.enabled)
        .flat_map(|it| it.params)
        .filter_map(parameter)
        .collect())
}
