//! `playtest_run` and `playtest_audit`.

use playcrew_playtest::screenshots::Wanted;
use playcrew_playtest::{Arguments, Config, Course, Number, Playtest, audit};
use playcrew_project::{Result, json};
use playcrew_render::{Renderer, Wardrobe};
use playcrew_sandbox::Kind;
use playcrew_scene::{EntityRef, Inputs};
use playcrew_sim::Level;
use playcrew_studio::Object;
use playcrew_studio::playtests::{Files, Played};
use playcrew_studio::roster::{Agent, Roster};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value as Json, json};

use crate::bench::Call;
use crate::studio::writes;
use crate::{Reply, Tool, arguments, schema};

pub fn tools() -> Vec<Tool> {
    vec![
        writes("playtest_run", run, "A bot plays a copy of the level. Returns metrics, findings and a heatmap, and stores the report. Edits nothing.").core(),
        writes("playtest_audit", search_for_faults, "Searches the level for unreachable goals, places that strand or lose a player, skipped checkpoints and script errors. Each finding has a run for `playtest_replay`. Edits nothing."),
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

    pub fn prepare(&self, mut level: Level, config: Config) -> Result<Playtest> {
        let (policy, path) =
            (Kind::Policy.find(self.project, &config.policy)?, Kind::Policy.path(&config.policy)?);
        // The project's own bot is kept with the level, since it may be rebuilt before a comparison.
        level.files.extend((policy.origin == path.as_str()).then(|| (path, policy.bytes.clone())));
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
        let pictures = pictures.map(|it| (it, &mut wardrobe));
        if config.policy == audit::POLICY && Kind::Policy.find(self.project, audit::POLICY).is_err()
        {
            let course = Course::new(level, config)?;
            return Ok(Played {
                report: course.audit(self.client, pictures)?,
                inputs: course.level.files,
            });
        }
        let playtest = self.prepare(level, config)?;
        Ok(Played {
            report: playtest.play(self.client, pictures)?,
            inputs: playtest.course.level.files,
        })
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
