//! `playtest_tune`.

use playcrew_project::{Code, Result, json};
use playcrew_results::{Number, Targets};
use playcrew_scene::EntityRef;
use playcrew_studio::rights::{Reach, ToolCategory};
use playcrew_verify::tune::{self, Parameter};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value as Json, json};

use crate::call::Call;
use crate::playtests::Request;
use crate::{Playable, Reply, Tool, godot_patch};

const MAX_PARAMETERS: usize = 32;

pub fn tools() -> Vec<Tool> {
    vec![Tool::new(
        "playtest_tune",
        ToolCategory::Studio,
        Reach::ReadOnly,
        search,
        "Searches params for the smallest change that meets the targets, and confirms it on fresh seeds. A change that `integrity` names does not count. Returns `met`, a plotted `curve` and `operations` for `batch`, or a Godot game's `diff`; edits nothing.",
    )]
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
    if targets.is_empty() || !(1..=MAX_PARAMETERS).contains(&params.len()) {
        return Err(Code::InvalidArguments
            .error(format!("give at least one target, and 1 to {MAX_PARAMETERS} params")));
    }
    let (mut level, (config, _)) =
        (call.bench.playable()?, call.resolve_config(request, call.member.as_ref())?);
    let game = level.game();
    let parameter = |it: &Param| Parameter::new(&*game, &it.entity, &it.property, [it.min, it.max]);
    let parameters = params.iter().map(parameter).collect::<Result<Vec<_>>>()?;
    let playtest = call.prepare(&mut level, config)?;
    call.client.begin("Searching");
    let found = tune::search(&playtest, &parameters, &targets, call.client)?;

    let moved = parameters
        .iter()
        .zip(&found.values)
        .filter(|(parameter, value)| parameter.value != **value);
    let change = |(parameter, value): (&Parameter, &f64)| json!({"entity": parameter.entity, "name": parameter.entity_name, "param": parameter.name, "from": Number(parameter.value), "to": Number(*value)});
    let mut data = json!({"met": found.met, "changes": moved.map(change).collect::<Json>(), "operations": found.operations,
        "integrity": found.integrity, "after": found.after, "fresh_runs": tune::FRESH_RUNS, "trials": found.trials});
    if let Playable::Godot(level) = &level {
        data["operations"] = json!([]);
        if !found.operations.is_empty() {
            json::merge(&mut data, godot_patch::offer(&level.edited(&found.scene)?, false)?);
        }
    }
    if before != Some(false) {
        data["before"] =
            json!(tune::before(&playtest, &parameters, (&targets, &found), call.client)?);
    }
    let mut plot = None;
    if curve != Some(false) {
        call.client.begin("Plotting");
        let curve = tune::curve(&playtest, &parameters, (&targets, &found), call.client)?;
        plot = Some(playcrew_report::plot(&curve, &targets));
        let main = &parameters[found.main_parameter(&parameters)];
        data["curve"] =
            json!({"name": main.entity_name, "param": main.name, "points": curve.points});
    }
    let outcome = if found.met { "met" } else { "not met" };
    let mut summary = format!("The targets were {outcome} after {} trials.", found.trials);
    if !found.integrity.is_empty() {
        let why = found.integrity.join("; ");
        summary += &format!(" A setting that reached their figures was refused: {why}.");
    }
    Ok(Reply::new(summary, data).with_illustration(plot))
}
