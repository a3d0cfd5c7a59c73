//! `playtest_tune`.

use playcrew_playtest::tune::{self, Knob};
use playcrew_playtest::{Number, Targets};
use playcrew_project::{Code, Result};
use playcrew_scene::EntityRef;
use playcrew_studio::rights::{Reach, ToolCategory};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value as Json, json};

use crate::call::Call;
use crate::playtests::Request;
use crate::{Reply, Tool};

const MAX_KNOBS: usize = 32;

pub fn tools() -> Vec<Tool> {
    vec![Tool::new("playtest_tune", ToolCategory::Studio, Reach::ReadOnly, search,
        "Searches params for the smallest change that meets the targets, and confirms it on fresh seeds. A change that `integrity` names does not count. Returns `met`, a plotted `curve` and `operations` for `batch`; edits nothing.").core()]
}

#[derive(Deserialize, JsonSchema)]
struct Param {
    entity: EntityRef,
    /// `vars.NAME`, or a component's number, such as `character.jumpSpeed` or `transform.scale.x`.
    property: String,
    min: f64,
    max: f64,
}

#[derive(Deserialize, JsonSchema)]
struct Tune {
    /// At most 32. `wander_inspect` lists an entity's, with their ranges.
    params: Vec<Param>,
    /// By metric: `{min, max}`, or a number that is a maximum if lower is better.
    targets: Targets,
    /// Default true. False saves the 128 runs of the level as it was.
    before: Option<bool>,
    /// Default true. False saves the 320 runs that the curve takes.
    curve: Option<bool>,
    #[serde(flatten)]
    request: Request,
}

fn search(call: &Call, Tune { params, targets, before, curve, request }: Tune) -> Result<Reply> {
    if targets.is_empty() || !(1..=MAX_KNOBS).contains(&params.len()) {
        return Err(Code::InvalidArguments
            .error(format!("give at least one target, and 1 to {MAX_KNOBS} params")));
    }
    let (level, (config, _)) = (call.bench.level()?, call.settle(request, call.member.as_ref())?);
    let knob = |it: &Param| Knob::new(&level, &it.entity, &it.property, [it.min, it.max]);
    let knobs = params.iter().map(knob).collect::<Result<Vec<_>>>()?;
    let playtest = call.prepare(level, config)?;
    call.client.begin("Searching");
    let found = tune::search(&playtest, &knobs, &targets, call.client)?;

    let moved = knobs.iter().zip(&found.values).filter(|(knob, value)| knob.value != **value);
    let change = |(knob, value): (&Knob, &f64)| json!({"entity": knob.entity, "name": knob.entity_name, "param": knob.name, "from": Number(knob.value), "to": Number(*value)});
    let mut data = json!({"met": found.met, "changes": moved.map(change).collect::<Json>(), "operations": found.operations,
        "integrity": found.integrity, "after": found.after, "fresh_runs": tune::FRESH_RUNS, "trials": found.trials});
    if before != Some(false) {
        data["before"] = json!(tune::before(&playtest, &knobs, (&targets, &found), call.client)?);
    }
    let mut plot = None;
    if curve != Some(false) {
        call.client.begin("Plotting");
        let (index, points) = (
            found.main_knob(&knobs),
            tune::curve(&playtest, &knobs, (&targets, &found), call.client)?,
        );
        plot = Some(knobs[index].plot(&points, &targets, found.met.then_some(found.values[index])));
        data["curve"] =
            json!({"name": knobs[index].entity_name, "param": knobs[index].name, "points": points});
    }
    let outcome = if found.met { "met" } else { "not met" };
    let mut summary = format!("The targets were {outcome} after {} trials.", found.trials);
    if !found.integrity.is_empty() {
        let why = found.integrity.join("; ");
        summary += &format!(" A setting that reached their figures was refused: {why}.");
    }
    Ok(Reply::new(summary, data).with_illustration(plot))
}
