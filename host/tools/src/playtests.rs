//! The `playtest_*` tools.

use playcrew_playtest::screenshots::Wanted;
use playcrew_playtest::tune::{self, Knob};
use playcrew_playtest::{Arguments, Comparison, Config, Course, Number, Playtest, Targets, audit};
use playcrew_project::{Code, Error, Result, json};
use playcrew_render::{Renderer, Wardrobe};
use playcrew_sandbox::Kind;
use playcrew_scene::{EntityRef, Inputs, Property};
use playcrew_sim::Level;
use playcrew_studio::playtests::{self, Files, Played};
use playcrew_studio::rights::{Reach, ToolCategory};
use playcrew_studio::roster::{Agent, Roster};
use playcrew_studio::{FeedbackId, Object, PlaytestId};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value as Json, json};

use crate::bench::Call;
use crate::studio::writes;
use crate::{Reply, Tool, arguments, schema};

const MAX_KNOBS: usize = 32;

pub fn tools() -> Vec<Tool> {
    vec![
        writes("playtest_run", run, "A bot plays a copy of the level. Returns metrics, findings and a heatmap, and stores the report. Edits nothing.").core(),
        writes("playtest_audit", search_for_faults, "Searches the level for unreachable goals, places that strand or lose a player, skipped checkpoints and script errors. Each finding has a run for `playtest_replay`. Edits nothing."),
        writes("playtest_compare", compare, "Compares two stored playtests metric by metric. With `feedback`, records that as the effect of its fix.").core(),
        Tool::new("playtest_tune", ToolCategory::Studio, Reach::ReadOnly, search,
            "Searches params for the smallest change that meets the targets, and checks it on fresh seeds. Returns `operations` for `batch`; edits nothing.").core(),
    ]
}

#[derive(Deserialize, JsonSchema)]
pub struct Request {
    #[serde(flatten)]
    arguments: Arguments,
    /// A member whose profile supplies the policy and persona. Default: the caller.
    agent: Option<String>,
    /// Attaches the heatmap. Default true.
    include_heatmap: Option<bool>,
    /// Default true. False also leaves the cost of drawing out of `est_fps`.
    screenshots: Option<bool>,
    /// Seconds between periodic screenshots, up to 600. Default 0, which takes none.
    screenshot_interval: Option<f64>,
    /// Over all runs, 0 to 40. Default 8.
    max_screenshots: Option<i64>,
}

impl Request {
    pub fn pictures(&self) -> Option<Wanted> {
        self.screenshots.unwrap_or(!Renderer::is_off()).then(|| Wanted {
            interval: self.screenshot_interval.unwrap_or(0.0).clamp(0.0, 600.0),
            most: self.max_screenshots.unwrap_or(8).clamp(0, 40) as usize,
        })
    }
}

pub fn check_arguments(given: Object) -> Result<Object> {
    let mut given = Json::Object(given);
    arguments::check(&mut given, &schema::of::<Request>(), "playtest")?;
    arguments::typed(given)
}

impl Call<'_> {
    /// The settings that a request comes to, and warnings about it.
    pub fn settle(
        &self,
        request: Request,
        caller: Option<&Agent>,
    ) -> Result<(Config, Vec<String>)> {
        let named = request
            .agent
            .map(|name| self.project.view(|| Roster::load(self.project)?.find(&name).cloned()))
            .transpose()?;
        let (mut arguments, mut warnings) = (request.arguments, Vec::new());
        if let Some(style) = named.as_ref().or(caller).and_then(|agent| agent.playtest.clone()) {
            arguments.policy = arguments.policy.or(style.policy);
            arguments.persona = Some(arguments.persona.unwrap_or_default().or(style.persona));
        }
        Ok((arguments.settle(&mut warnings)?, warnings))
    }

    fn prepare(&self, level: Level, config: Config) -> Result<Playtest> {
        let policy = Kind::Policy.find(self.project, &config.policy)?;
        Playtest::new(level, config, &policy)
    }

    pub fn play_out(
        &self,
        mut level: Level,
        config: Config,
        warnings: Vec<String>,
        pictures: Option<Wanted>,
    ) -> Result<Played> {
        level.warnings.extend(warnings);
        let mut wardrobe = Wardrobe::new(Inputs::new(self.project));
        let (pictures, inputs) = (pictures.map(|it| (it, &mut wardrobe)), level.files.clone());
        let report = match config.policy == audit::POLICY
            && Kind::Policy.find(self.project, audit::POLICY).is_err()
        {
            true => Course::new(level, config)?.audit(self.client, pictures)?,
            false => self.prepare(level, config)?.play(self.client, pictures)?,
        };
        Ok(Played { report, inputs })
    }
}

#[derive(Deserialize, JsonSchema)]
struct Audit {
    /// Of simulated play, in all. Default 20,000.
    seconds: Option<f64>,
    /// Default 1.
    seed: Option<u64>,
    /// Default: the first entity tagged `player`.
    player: Option<EntityRef>,
    /// Metres, 0.1 to 20. Default 1.
    goal_radius: Option<f64>,
    label: Option<String>,
    /// Attaches the heatmap. Default true.
    include_heatmap: Option<bool>,
    /// Default true.
    screenshots: Option<bool>,
}

fn search_for_faults(
    call: &Call,
    Audit { seconds, seed, player, goal_radius, label, include_heatmap, screenshots }: Audit,
) -> Result<Reply> {
    let options = Some(
        [("seconds".into(), json!(Number(seconds.unwrap_or(audit::USUAL_SECONDS))))]
            .into_iter()
            .collect(),
    );
    let arguments = Arguments {
        policy: Some(audit::POLICY.into()),
        options,
        seed,
        player,
        goal_radius,
        label,
        ..Arguments::default()
    };
    run(
        call,
        Request {
            arguments,
            agent: None,
            include_heatmap,
            screenshots,
            screenshot_interval: None,
            max_screenshots: None,
        },
    )
}

fn run(call: &Call, request: Request) -> Result<Reply> {
    let (attaches, pictures) = (request.include_heatmap != Some(false), request.pictures());
    let (config, warnings) = call.settle(request, call.member.as_ref())?;
    call.client.begin("Playing");
    let mut played = call.play_out(call.bench.level()?, config, warnings, pictures)?;
    let id = call.change(|studio| studio.store_playtest(&mut played))?.id;
    let Played { report, .. } = played;
    let mut runs = json::to_value(&report.runs);
    runs.as_array_mut()
        .into_iter()
        .flatten()
        .for_each(|run| json::merge(run, json!({"trajectory": null, "events": null})));
    let summary = [format!("{id}: {}.", report.summary)]
        .into_iter()
        .chain(report.bot_errors.first().cloned())
        .collect::<Vec<_>>()
        .join(" ");
    let data = json!({"id": id, "summary": report.summary, "metrics": report.metrics, "death_causes": report.death_causes, "findings": report.findings,
        "screenshots": report.screenshots, "perf": report.perf, "files": Files::of(id), "warnings": report.warnings, "bot_faults": report.bot_faults,
        "bot_errors": report.bot_errors, "runs": runs});
    let reply = Reply::new(summary, data).rest_by("the report named in `files` has all of it");
    Ok(reply.with_image(attaches.then_some(report.pictures.heatmap)))
}

#[derive(Deserialize, JsonSchema)]
struct Compare {
    before: PlaytestId,
    after: PlaytestId,
    /// The item whose fix lies between the two.
    feedback: Option<FeedbackId>,
}

fn compare(call: &Call, Compare { before, after, feedback }: Compare) -> Result<Reply> {
    let (old, new) = call.project.view(|| {
        Ok((playtests::find(call.project, before)?, playtests::find(call.project, after)?))
    })?;
    let Comparison { rows, verdict } = Comparison::overall(&old.metrics, &new.metrics);
    let mut data = json!({"before": before, "after": after, "metrics": rows, "verdict": verdict});
    let mut summary = format!("{before} to {after}: {verdict}.");
    let settings = old.config.clone().settle(&mut Vec::new())?;
    let are_alike = settings.plays_like(&new.config.clone().settle(&mut Vec::new())?);
    if !are_alike {
        summary += " Their settings differ, so the level may not be the cause.";
    }
    let Some(id) = feedback else { return Ok(Reply::new(summary, data)) };
    // Otherwise an easier bot, or the pair the wrong way round, could verify a fix.
    let mut replay = None;
    if !are_alike || after < before {
        call.view(|studio| studio.item(id).map(drop))?;
        call.client.begin("Playing");
        replay = Some(call.play_out(call.bench.level()?, settings, Vec::new(), None)?);
        summary += &format!(" The level as it is now was played with the settings of {before}.");
    }
    let effect = call.change(|studio| {
        let measured = replay.as_mut().map_or(Ok(new), |played| studio.store_playtest(played))?;
        studio.measure(id, (Some(before), &old.metrics), &measured)
    })?;
    summary += &format!(" {id}: {}.", effect.describe());
    data["effect"] = json!(effect);
    Ok(Reply::new(summary, data))
}

#[derive(Deserialize, JsonSchema)]
struct Param {
    entity: EntityRef,
    /// `vars.NAME`.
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
    #[serde(flatten)]
    request: Request,
}

fn knob(level: &Level, Param { entity, property, min, max }: Param) -> Result<Knob> {
    let entity = level.stage.scene.resolve(&entity)?;
    let Property::Var(var) = Property::parse(&property) else {
        return Err(Code::InvalidArguments
            .error(format!("`{property}` cannot be tuned"))
            .hint("name a var, as `vars.NAME`"));
    };
    let declared = || level.scripts_of(entity.id).flat_map(|script| script.params());
    let value = entity
        .vars
        .get(&var)
        .or(declared().find(|param| param.name == var).map(|param| &param.default));
    let value = value.ok_or_else(|| {
        Error::unknown(
            &format!("param of {} named", entity.name),
            &var,
            declared().map(|param| &param.name),
        )
    })?;
    let invalid = || {
        Code::InvalidArguments.error(format!(
            "`{property}` of {} must be a number, and `min` less than `max`",
            entity.name
        ))
    };
    Ok(Knob {
        entity: entity.id,
        value: value.as_number().filter(|_| min < max).ok_or_else(invalid)?,
        var,
        min,
        max,
    })
}

fn search(call: &Call, Tune { params, targets, request }: Tune) -> Result<Reply> {
    if targets.is_empty() || !(1..=MAX_KNOBS).contains(&params.len()) {
        return Err(Code::InvalidArguments
            .error(format!("give at least one target, and 1 to {MAX_KNOBS} params")));
    }
    let (level, (config, _)) = (call.bench.level()?, call.settle(request, call.member.as_ref())?);
    let knobs = params.into_iter().map(|param| knob(&level, param)).collect::<Result<Vec<_>>>()?;
    let playtest = call.prepare(level, config)?;
    call.client.begin("Searching");
    let found = tune::search(&playtest, &knobs, &targets, call.client)?;
    let moved = || knobs.iter().zip(&found.values).filter(|(knob, value)| knob.value != **value);
    let change = |(knob, value): (&Knob, &f64)| {
        let name = playtest.level.stage.scene.get(knob.entity).map(|it| &it.name);
        json!({"entity": knob.entity, "name": name, "param": knob.var, "from": Number(knob.value), "to": Number(*value)})
    };
    let operation = |(knob, value): (&Knob, &f64)| json!({"tool": "entity_update", "args": {"entity": knob.entity, "vars": {&knob.var: Number(*value)}}});
    let data = json!({"met": found.met, "changes": moved().map(change).collect::<Json>(), "operations": moved().filter(|_| found.met).map(operation).collect::<Json>(),
        "before": found.before, "after": found.after, "fresh_runs": tune::FRESH_RUNS, "trials": found.trials});
    Ok(Reply::new(
        format!(
            "The targets were {} after {} trials.",
            if found.met { "met" } else { "not met" },
            found.trials
        ),
        data,
    ))
}
