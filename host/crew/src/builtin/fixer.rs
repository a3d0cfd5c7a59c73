//! Mends a finding with the smallest change to the params near it, or says that none helps.

use indexmap::IndexSet;
use playcrew_playtest::{Metrics, Number, Target, Targets};
use playcrew_project::{Code, Result, json};
use playcrew_studio::TaskId;
use playcrew_studio::board::Task;
use serde::Deserialize;
use serde_json::{Value as Json, json};

use super::{Item, Steps};

/// How many scripted entities round each place are looked at.
const NEIGHBOURS: usize = 24;
const MOST_ENTITIES: usize = 4;
const MOST_PARAMS: usize = 10;
/// A range that ends at zero is searched only to this share of its length from there, since a
/// hazard with no speed or no size has been switched off, not eased.
const ZERO_MARGIN: f64 = 0.1;
/// A setting that only just meets a target misses it on every other set of seeds. So the search
/// first aims at this share of what the target allows.
const AIM: f64 = 0.6;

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
    params: Vec<Param>,
}

#[derive(Deserialize)]
struct Param {
    name: String,
    value: Json,
    min: Option<f64>,
    max: Option<f64>,
}

struct Knob {
    /// With its value, such as `Saw.speed (4)`.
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
    /// It was searched before, and nothing has changed.
    AsBefore,
}

pub fn fix(steps: &Steps, assigned: &[TaskId]) -> Result<Vec<String>> {
    let mut lines = Vec::new();
    for id in assigned {
        let task: Task = match steps.call("studio_task_claim", json!({"task": id})) {
            Err(error) if error.code == Code::Blocked => {
                lines.push(error.message);
                continue;
            }
            claimed => claimed?.parse()?,
        };
        let outcome = attempt(steps, &task);
        let (status, comment) = match &outcome {
            Ok(Outcome::Done(comment)) => ("done", Some(comment)),
            Ok(Outcome::Open(comment)) => ("todo", Some(comment)),
            Ok(Outcome::AsBefore) | Err(_) => ("todo", None),
        };
        let is_new = |text: &&String| task.comments.iter().all(|note| note.text != **text);
        steps.once(
            "studio_task_update",
            json!({"task": id, "status": status, "comment": comment.filter(is_new)}),
        )?;
        lines.push(match outcome? {
            Outcome::Done(comment) => format!("{id} is done. {comment}"),
            Outcome::Open(comment) => format!("{id} stays open. {comment}"),
            Outcome::AsBefore => format!("{id} stays open. Its params have been searched already."),
        });
    }
    Ok(lines)
}

fn attempt(steps: &Steps, task: &Task) -> Result<Outcome> {
    let item = task
        .feedback()
        .first()
        .map(|id| Item::all(steps, json!({"feedback": id})))
        .transpose()?
        .and_then(|mut found| found.pop());
    let Some(item) = item.filter(|it| !it.verdict.targets.is_empty()) else {
        return Ok(Outcome::Open(
            "It has no target that a playtest can measure, so it needs a person or a model.".into(),
        ));
    };
    let targets = &item.verdict.targets;
    if targets.0.contains_key("script_errors") {
        return Ok(Outcome::Open(
            "A script has to be corrected, which needs a person or a model.".into(),
        ));
    }
    let knobs = knobs_near(steps, &item)?;
    if knobs.is_empty() {
        return Ok(Outcome::Open(
            "No param can mend this: no script here declares one with a range.".into(),
        ));
    }
    let searched = format!(
        "No param mends this. Searched: {}.",
        knobs.iter().map(|it| it.label.as_str()).collect::<Vec<_>>().join(", ")
    );
    if task.comments.iter().any(|note| note.text.starts_with(&searched)) {
        return Ok(Outcome::AsBefore);
    }
    let mut arguments = item.evidence().repro["args"].take();
    // The verdict compares the two levels itself, so `before` would be measured twice.
    let params: Json = knobs.into_iter().map(|it| it.argument).collect();
    json::merge(&mut arguments, json!({"params": params, "before": false, "curve": false}));
    let mut tune = |aim: &Targets| {
        arguments["targets"] = json!(aim);
        steps.call("playtest_tune", arguments.clone())?.parse::<Tuned>()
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
    steps.once(
        "batch",
        json!({"operations": tuned.operations, "label": format!("{}: {}", task.id, task.title)}),
    )?;
    Ok(Outcome::Done(tuned.describe(targets)))
}

fn with_margin(targets: &Targets) -> Targets {
    let stricter = |(name, target): (&String, &Target)| {
        let aim = match (name.as_str(), target.limits(name)) {
            ("completion_rate", (Some(min), None)) => {
                Target::between(Some(1.0 - AIM * (1.0 - min)), None)
            }
            (_, (None, Some(max))) if max > 0.0 => Target::between(None, Some(AIM * max)),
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
        let figure = |name| self.after.get(name).map_or("never".into(), |it| it.to_string());
        let figures: Vec<_> =
            targets.0.keys().map(|name| format!("{name} {}", figure(name))).collect();
        format!(
            "Changed {}, after {} trials. On {} fresh runs: {}.",
            changes.join(", "),
            self.trials,
            self.fresh_runs,
            figures.join(", ")
        )
    }
}

/// The ranged params of what the finding names, of what is nearest to it, and last of the player.
fn knobs_near(steps: &Steps, item: &Item) -> Result<Vec<Knob>> {
    let scripted = |mut filter: Json| {
        json::merge(&mut filter, json!({"component": "behaviors", "limit": NEIGHBOURS}));
        Ok(steps.call("scene_query", filter)?.parse::<Matches>()?.matches)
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
        groups.extend(Some(knobs_of(steps, entity)?).filter(|knobs| !knobs.is_empty()));
        if groups.len() == MOST_ENTITIES {
            break;
        }
    }
    groups.extend(players.first().map(|player| knobs_of(steps, player)).transpose()?);
    Ok(groups.into_iter().flatten().take(MOST_PARAMS).collect())
}

fn knobs_of(steps: &Steps, entity: &Entity) -> Result<Vec<Knob>> {
    let Inspected { scripts } =
        steps.call("wander_inspect", json!({"entity": entity.id}))?.parse()?;
    let knob = |Param { name, value, min, max }: Param| {
        let (value, min, max) = (value.as_f64()?, min?, max?);
        let margin = (max - min) * ZERO_MARGIN;
        let (min, max) = (
            if min == 0.0 { margin.min(value) } else { min },
            if max == 0.0 { (-margin).max(value) } else { max },
        );
        let argument = json!({"entity": entity.id, "property": format!("vars.{name}"), "min": min, "max": max});
        (min < max).then(|| Knob { label: format!("{}.{name} ({value})", entity.name), argument })
    };
    Ok(scripts
        .into_iter()
        .filter(|it| it.enabled)
        .flat_map(|it| it.params)
        .filter_map(knob)
        .collect())
}
