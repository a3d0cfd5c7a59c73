//! `playtest_run` and `playtest_audit`.

use playcrew_playtest::{Playtest, TestLevel};
use playcrew_project::{Result, json};
use playcrew_render::Renderer;
use playcrew_report::ScreenshotOptions;
use playcrew_results::{Arguments, Config, Number, Shard};
use playcrew_routes::MemoEntries;
use playcrew_sandbox::{Binary, Kind};
use playcrew_scene::EntityRef;
use playcrew_studio::Object;
use playcrew_studio::agent::Agent;
use playcrew_studio::playtests::{Files, Played};
use playcrew_studio::roster::Roster;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value as Json, json};

use crate::call::Call;
use crate::compiling::compile_policy;
use crate::illustrator::Illustrator;
use crate::memo_cache::{memo_of, with_memo};
use crate::playable::Playable;
use crate::tool::writes;
use crate::{Reply, Tool, arguments, schema};

/// With this many runs, a fault that one player in seven meets is seen 19 times in 20.
const DEFAULT_RUNS: i64 = 20;
const RUNS_SHOWN: usize = 3;

pub fn tools() -> Vec<Tool> {
    vec![
        writes(
            "playtest_run",
            run,
            "A bot plays a copy of the level. Returns metrics, findings and a heatmap, and stores the report. Edits nothing.",
        ),
        writes(
            "playtest_audit",
            audit,
            "Searches the level for unreachable goals, places that strand or lose a player, skipped checkpoints and script errors. Its `outcome` is `faults`, `clean` or `inconclusive`, and `left` says what it could not try. Each finding has a run for `playtest_replay`. Edits nothing.",
        ),
    ]
}

#[derive(Deserialize, JsonSchema)]
pub struct Request {
    #[serde(flatten)]
    arguments: Arguments,
    /// A member whose profile supplies the policy and persona. Default: the caller.
    agent: Option<String>,
    #[serde(flatten)]
    pub images: ImageArguments,
}

#[derive(Deserialize, JsonSchema)]
struct Sharded {
    #[serde(flatten)]
    request: Request,
    /// `K/N` plays only the Kth of N parts of the runs, for `playtest_merge`.
    #[schemars(with = "Option<String>")]
    shard: Option<Shard>,
    /// Returns a record of each run, and not only of the first few.
    #[serde(default)]
    include_runs: bool,
}

#[derive(Default, Deserialize, JsonSchema)]
pub struct ImageArguments {
    /// Attaches the heatmap. Default true.
    include_heatmap: Option<bool>,
    /// Default true. False also leaves the cost of drawing out of `est_fps`.
    screenshots: Option<bool>,
    /// Seconds between periodic screenshots, up to 600. Default 0, which takes none.
    screenshot_interval: Option<f64>,
    /// Over all runs, 0 to 40. Default 8.
    max_screenshots: Option<i64>,
}

impl ImageArguments {
    pub fn screenshot_options(&self) -> Option<ScreenshotOptions> {
        self.screenshots.unwrap_or(!Renderer::is_off()).then(|| ScreenshotOptions {
            interval: self.screenshot_interval.unwrap_or(0.0).clamp(0.0, 600.0),
            max_count: self.max_screenshots.unwrap_or(8).clamp(0, 40) as usize,
        })
    }
}

pub fn check_arguments(given: Object) -> Result<Object> {
    let mut given = Json::Object(given);
    arguments::check(&mut given, &schema::of::<Request>(), "playtest")?;
    arguments::typed(given)
}

impl Call<'_> {
    /// Applies the agent's profile and the defaults to a request. Returns the settings and any
    /// warnings.
    pub fn resolve_config(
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
            arguments.policy = arguments.policy.or(style.policy.clone());
            arguments.persona = Some(arguments.persona.unwrap_or_default().or(style.traits()?));
        }
        Ok((arguments.into_config(&mut warnings)?, warnings))
    }

    /// Finds a bot. One that belongs to the project is added to the level's files, so that it is
    /// stored with the playtest: it may be rebuilt before a comparison.
    fn bot(&self, level: &mut Playable, name: &str) -> Result<Binary> {
        let (policy, path) = (Kind::Policy.find(self.project, name)?, Kind::Policy.path(name)?);
        if policy.origin == path.as_str() {
            compile_policy(&policy, self.client)?;
            self.client.begin("Playing");
            level.files_mut().insert(path, policy.bytes.clone());
        }
        Ok(policy)
    }

    pub fn prepare(&self, level: &mut Playable, config: Config) -> Result<Playtest> {
        let policy = self.bot(level, &config.policy)?;
        let playtest = Playtest::new(level.game(), config, &policy)?;
        crate::link_cache::find_links(self.project, level, &playtest, self.client)?;
        Ok(playtest)
    }

    /// Whether it asks for an audit or a review. A project's own bot may have either name.
    fn is_a_search(&self, config: &Config) -> bool {
        Config::is_a_search(&config.policy)
            && Kind::Policy.find(self.project, &config.policy).is_err()
    }

    /// An audit or a review. `known` is what shards have worked out.
    pub(crate) fn run_search(
        &self,
        (level, bot): (&Playable, Option<Binary>),
        config: Config,
        known: MemoEntries,
        screenshots: Option<ScreenshotOptions>,
    ) -> Result<Played> {
        if config.policy == Config::REVIEW {
            return self.run_review(level, &config, known);
        }
        let mut tested = TestLevel::new(level.game(), config)?;
        let report = with_memo((self.project, level), known, |memo| {
            tested.memo = memo.clone();
            let seconds = json!(Number(playcrew_search::default_seconds(&tested)));
            tested.config.options.entry("seconds".to_owned()).or_insert(seconds);
            playcrew_search::audit(&tested, bot.as_ref(), self.client)
        })?;
        Illustrator::of_runs(&tested, &report.runs).finish(
            report,
            level.files().clone(),
            self.project,
            screenshots,
        )
    }

    /// One shard of an audit or a review.
    pub(crate) fn search_shard(
        &self,
        mut level: Playable,
        config: Config,
        shard: Shard,
    ) -> Result<Reply> {
        config.audit_policy().map(|name| self.bot(&mut level, name)).transpose()?;
        let mut tested = TestLevel::new(level.game(), config)?;
        tested.memo = memo_of(&level, MemoEntries::default());
        let blocks = playcrew_search::sweep_shard(&tested, shard, self.client)?;
        let played = Illustrator::new(&tested).finish(
            tested.search_shard(shard, blocks),
            level.files().clone(),
            self.project,
            None,
        )?;
        store_and_reply(
            self,
            played,
            &ImageArguments { include_heatmap: Some(false), ..Default::default() },
        )
    }

    pub fn run_playtest(
        &self,
        mut level: Playable,
        config: Config,
        warnings: Vec<String>,
        screenshots: Option<ScreenshotOptions>,
    ) -> Result<Played> {
        level.warnings_mut().extend(warnings);
        if self.is_a_search(&config) {
            let bot = config.audit_policy().map(|name| self.bot(&mut level, name)).transpose()?;
            return self.run_search((&level, bot), config, MemoEntries::default(), screenshots);
        }
        let playtest = self.prepare(&mut level, config)?;
        let illustrator = Illustrator::new(&playtest);
        let report = playtest.play(self.client, |run| illustrator.heatmap.add(run))?;
        illustrator.finish(report, level.files().clone(), self.project, screenshots)
    }
}

#[derive(Deserialize, JsonSchema)]
struct Audit {
    /// Of simulated play, in all. Default 20,000: more for vast ground, less for a Godot game.
    seconds: Option<f64>,
    /// A bot that explores beside the built-in ones.
    policy: Option<String>,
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
    /// `K/N` does only a part, for `playtest_merge`.
    #[schemars(with = "Option<String>")]
    shard: Option<Shard>,
}

fn audit(
    call: &Call,
    Audit {
        seconds,
        policy,
        seed,
        player,
        goal_radius,
        label,
        include_heatmap,
        screenshots,
        shard,
    }: Audit,
) -> Result<Reply> {
    let options = [("seconds", json!(seconds.map(Number))), ("policy", json!(policy))];
    let options = options.into_iter().filter(|it| !it.1.is_null()).map(|it| (it.0.into(), it.1));
    let options = Some(options.collect());
    let arguments = Arguments {
        policy: Some(Config::AUDIT.into()),
        options,
        seed,
        player,
        goal_radius,
        label,
        ..Arguments::default()
    };
    let images = ImageArguments { include_heatmap, screenshots, ..ImageArguments::default() };
    play(call, Request { arguments, agent: None, images }, shard)
}

fn run(call: &Call, Sharded { mut request, shard, include_runs }: Sharded) -> Result<Reply> {
    let Arguments { policy, script, runs, .. } = &mut request.arguments;
    if script.is_none() && !policy.as_deref().is_some_and(Config::is_a_search) {
        runs.get_or_insert(DEFAULT_RUNS);
    }
    let reply = play(call, request, shard)?;
    Ok(if include_runs {
        reply
    } else {
        let rest = "pass `include_runs`, or read the report named in `files`";
        reply.showing_first(RUNS_SHOWN, "runs").rest_by(rest)
    })
}

fn play(call: &Call, mut request: Request, shard: Option<Shard>) -> Result<Reply> {
    let images = std::mem::take(&mut request.images);
    let (config, warnings) = call.resolve_config(request, call.member.as_ref())?;
    call.client.begin("Playing");
    let mut level = call.bench.playable()?;
    let Some(shard) = shard else {
        return store_and_reply(
            call,
            call.run_playtest(level, config, warnings, images.screenshot_options())?,
            &images,
        );
    };
    level.warnings_mut().extend(warnings);
    if call.is_a_search(&config) {
        return call.search_shard(level, config, shard);
    }
    let playtest = call.prepare(&mut level, config)?;
    let illustrator = Illustrator::new(&playtest);
    let heatmap = &illustrator.heatmap;
    let report =
        playtest.play_shard(shard, call.client, |run| heatmap.add(run), || heatmap.visits())?;
    store_and_reply(
        call,
        illustrator.finish(report, level.files().clone(), call.project, None)?,
        &images,
    )
}

/// Stores a playtest and builds the tool's reply.
pub(crate) fn store_and_reply(
    call: &Call,
    mut played: Played,
    images: &ImageArguments,
) -> Result<Reply> {
    let id = call.change(|studio| studio.store_playtest(&mut played))?.id;
    let (Played { report, heatmap, .. }, attaches_heatmap) =
        (played, images.include_heatmap != Some(false));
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
    let mut data = json!({"id": id, "summary": report.summary, "metrics": report.metrics, "death_causes": report.death_causes, "findings": report.finding_records(),
        "screenshots": report.screenshots, "perf": report.perf, "files": Files::of(id), "warnings": report.warnings, "bot_faults": report.bot_faults,
        "bot_errors": report.bot_errors, "runs": runs});
    json::merge(&mut data, json!({"time_limit": report.time_limit}));
    if let Some(conclusion) = &report.conclusion {
        json::merge(&mut data, json!(conclusion));
    }
    let reply = Reply::new(summary, data).rest_by("the report named in `files` has all of it");
    Ok(reply.with_image(attaches_heatmap.then_some(heatmap)))
}
