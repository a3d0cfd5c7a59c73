//! `level_review` and `level_fix`.

mod scene_changes;

use std::collections::BTreeMap;

use playcrew_project::{Code, Result, counted, json};
use playcrew_results::{Arguments, Config, Mend, Report, Shard};
use playcrew_review::{Fixed, Job, Reviewed, Selection};
use playcrew_routes::MemoEntries;
use playcrew_scene::{EntityRef, Inputs};
use playcrew_studio::PlaytestId;
use playcrew_studio::playtests::{Files, Played, content_of};
use playcrew_studio::rights::{Reach, ToolCategory};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value as Json, json};

use crate::call::Call;
use crate::draft::Draft;
use crate::illustrator::{Illustrator, illustrate_review};
use crate::memo_cache::with_memo;
use crate::playable::Playable;
use crate::tool::writes;
use crate::{Reply, Tool};

pub fn tools() -> Vec<Tool> {
    vec![
        writes(
            "level_review",
            review,
            "Start here. Bots play and search the level, and say what is wrong, where and why: `findings`, worst first, each with a `remedy` where one is known, and figures for `jumps`, `sections` and `pickups`. `outcome` is as an audit's. Edits nothing.",
        ),
        Tool::new(
            "level_fix",
            ToolCategory::Entity,
            Reach::Mutating,
            fix,
            "Reviews the level, and mends its findings with the smallest edits that bots prove, as one undo step. `mends` says what was done, or why not.",
        ),
    ]
}

#[derive(Deserialize, JsonSchema)]
struct Settings {
    /// Default 1.
    seed: Option<u64>,
    /// Default: the first entity tagged `player`.
    player: Option<EntityRef>,
    /// Metres, 0.1 to 20. Default 1.
    goal_radius: Option<f64>,
    label: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
struct Review {
    #[serde(flatten)]
    settings: Settings,
    /// `K/N` does only a part, for `playtest_merge`.
    #[schemars(with = "Option<String>")]
    shard: Option<Shard>,
}

#[derive(Deserialize, JsonSchema)]
struct Fix {
    /// Fingerprints, kinds such as `leak`, or `all`. Default: all but shortcuts.
    #[serde(default)]
    findings: Vec<String>,
    /// Proves the edits, and makes none.
    #[serde(default)]
    dry_run: bool,
    /// For a Godot game: writes the `diff` to the game's scene file. Only a person may.
    #[serde(default)]
    apply: bool,
    #[serde(flatten)]
    settings: Settings,
}

impl Settings {
    fn config(self, level: &mut Playable) -> Result<Config> {
        let Self { seed, player, goal_radius, label } = self;
        let policy = Some(Config::REVIEW.into());
        Arguments { policy, seed, player, goal_radius, label, ..Arguments::default() }
            .into_config(level.warnings_mut())
    }
}

impl Call<'_> {
    fn with_job<T>(
        &self,
        level: &Playable,
        config: &Config,
        known: MemoEntries,
        work: impl FnOnce(Job) -> Result<T>,
    ) -> Result<T> {
        let axes = self
            .project
            .view(|| playcrew_import::editor_axes(level.path(), &mut Inputs::new(self.project)))?;
        let announce = &|it: &str| self.client.begin(it);
        with_memo((self.project, level), known, |memo| {
            work(Job { config, axes, memo, progress: self.client, announce })
        })
    }

    /// Stores the stages that a review took as mended, and returns the playtest of the level itself.
    /// `earlier` is the review that it is shown beside.
    fn played_review(
        &self,
        (level, reviewed): (&Playable, &Reviewed),
        config: &Config,
        earlier: Option<(&Reviewed, &[Mend])>,
    ) -> Result<Played> {
        let mut stored = BTreeMap::new();
        for number in reviewed.stages_to_store() {
            let (stage, config) = (
                &reviewed.stages[number].playtest,
                Config { label: Some(Config::AS_IF_MENDED.into()), ..config.clone() },
            );
            let report = reviewed.report(number, &config, &|_| String::new())?;
            let files =
                scene_changes::level_with(self.project, level, stage.game.loaded().scene())?
                    .files()
                    .clone();
            let mut played = Illustrator::of_runs(stage, &report.runs).finish(
                report,
                files,
                self.project,
                None,
            )?;
            stored.insert(
                number,
                self.change(|studio| studio.store_playtest(&mut played))?.id.to_string(),
            );
        }
        let mut report =
            reviewed.report(0, config, &|it| stored.get(&it).cloned().unwrap_or_default())?;
        report.warn(level.game().warnings());
        let before = earlier.map(|it| it.0.report(0, config, &|_| String::new())).transpose()?;
        let fix = earlier.zip(before.as_ref()).map(|(it, report)| (it.0, report, it.1));
        Ok(illustrate_review((reviewed, report), level.files().clone(), fix))
    }

    pub(crate) fn run_review(
        &self,
        level: &Playable,
        config: &Config,
        known: MemoEntries,
    ) -> Result<Played> {
        let reviewed =
            self.with_job(level, config, known, |job| playcrew_review::review(level.game(), job))?;
        self.played_review((level, &reviewed), config, None)
    }

    fn store(&self, mut played: Played) -> Result<(PlaytestId, Report)> {
        Ok((self.change(|studio| studio.store_playtest(&mut played))?.id, played.report))
    }

    /// Makes the edits, unless the level has changed since they were worked out.
    fn commit_fix(&self, level: &Playable, fixed: &Fixed) -> Result<()> {
        if content_of(self.bench.playable()?.files()) != content_of(level.files()) {
            let error = Code::Conflict
                .error("the level changed while the fix was being proved, so nothing was edited");
            return Err(error.hint("run the fix again"));
        }
        let mended = fixed.mends.iter().filter(|it| it.mended).map(|it| it.fingerprint.to_string());
        let label = format!("level_fix {}", Vec::from_iter(mended).join(" "));
        let edit = |draft: &mut Draft| {
            let (editor, inputs) = draft.parts()?;
            let mut scene = editor.scene().clone();
            playcrew_review::apply(&fixed.edits, &mut scene);
            scene_changes::write(editor, &scene, inputs).map(|()| Reply::default())
        };
        Draft::commit(self, playcrew_project::shorten(&label, 200), edit).map(drop)
    }
}

/// The route is only for pages, and would crowd out the rest.
fn review_data(id: PlaytestId, report: &Report) -> Json {
    let mut findings = json!(report.finding_records());
    for finding in findings.as_array_mut().into_iter().flatten() {
        json::merge(finding, json!({"evidence": {"metrics": null, "captures": null}}));
    }
    let mut data = json!({"id": id, "summary": report.summary});
    json::merge(&mut data, json!(report.conclusion));
    data["findings"] = findings;
    // A merge would drop the nulls, which mean "could not tell".
    if let (Json::Object(data), Json::Object(review)) = (&mut data, json!(report.review)) {
        data.extend(review.into_iter().filter(|it| it.0 != "route"));
    }
    json::merge(&mut data, json!({"files": Files::of(id), "warnings": report.warnings}));
    data
}

pub(crate) fn store_review(call: &Call, played: Played) -> Result<Reply> {
    let (id, report) = call.store(played)?;
    Ok(Reply::new(format!("{id}: {}.", report.summary), review_data(id, &report))
        .rest_by("the report named in `files` has all of it"))
}

fn review(call: &Call, Review { settings, shard }: Review) -> Result<Reply> {
    let mut level = call.bench.playable()?;
    let config = settings.config(&mut level)?;
    match shard {
        Some(shard) => call.search_shard(level, config, shard),
        None => store_review(call, call.run_review(&level, &config, MemoEntries::default())?),
    }
}

fn fix(call: &Call, Fix { findings, dry_run, apply, settings }: Fix) -> Result<Reply> {
    call.require_editing("fix the level")?;
    if apply && call.member.is_some() {
        return Err(Code::PermissionDenied.error("only a person may change a Godot game's files"));
    }
    let mut level = call.bench.playable()?;
    let (config, game) = (settings.config(&mut level)?, level.game());
    let fixed = call.with_job(&level, &config, MemoEntries::default(), |job| {
        playcrew_review::fix(
            &game,
            playcrew_review::review(game.clone(), job)?,
            &Selection(findings),
            job,
        )
    })?;
    let (mended, last) = (
        fixed.mends.iter().filter(|it| it.mended).count(),
        fixed.after.as_ref().unwrap_or(&fixed.before),
    );
    let is_own = matches!(level, Playable::Own(_));
    let is_applied = !dry_run && fixed.after.is_some() && (is_own || apply);
    let mut data = json!({"applied": is_applied, "mends": fixed.mends});
    json::merge(&mut data, json!(last.conclusion()));
    if let (Playable::Godot(level), Some(after)) = (&level, &fixed.after) {
        let edited = level.edited(after.stages[0].playtest.game.loaded().scene())?;
        json::merge(&mut data, crate::godot_patch::offer(&edited, is_applied)?);
    }
    if !dry_run {
        if is_applied && is_own {
            call.commit_fix(&level, &fixed)?;
        }
        let (before, _) =
            call.store(call.played_review((&level, &fixed.before), &config, None)?)?;
        json::merge(&mut data, json!({"before": before, "files": Files::of(before)}));
        if let Some(reviewed) = &fixed.after {
            let mended = scene_changes::level_with(
                call.project,
                &level,
                reviewed.stages[0].playtest.game.loaded().scene(),
            )?;
            let label =
                if is_applied { config.label.clone() } else { Some(Config::AS_IF_MENDED.into()) };
            let config = Config { label, ..config };
            let (after, _) = call.store(call.played_review(
                (&mended, reviewed),
                &config,
                Some((&fixed.before, &fixed.mends)),
            )?)?;
            json::merge(&mut data, json!({"after": after, "files": Files::of(after)}));
        }
    }
    data["remaining"] = json!(last.summaries());
    let summary = match (fixed.mends.len(), dry_run || !(is_own || apply)) {
        (0, _) => "There was nothing to mend.".into(),
        (all, true) => {
            format!("{mended} of {} can be mended. Nothing was edited.", counted(all, "finding"))
        }
        (all, false) => format!("Mended {mended} of {}.", counted(all, "finding")),
    };
    Ok(Reply::new(summary, data))
}
