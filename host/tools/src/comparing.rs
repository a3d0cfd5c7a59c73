//! `playtest_compare`, and the measuring of a fix, which `verify_fixed` shares with it.

use playcrew_playtest::{Playtest, TestLevel};
use playcrew_project::{Code, Error, Project, Result, json};
use playcrew_render::{RenderAssets, Renderer};
use playcrew_results::review::Differences;
use playcrew_results::{
    Comparison, Config, Figures, FindingRecord, Metrics, Question, Replay, Report,
};
use playcrew_review::Job;
use playcrew_sandbox::{Binary, Kind};
use playcrew_scene::Inputs;
use playcrew_studio::playtests::{self, Files, Played};
use playcrew_studio::replays::Stored;
use playcrew_studio::{Case, FeedbackId, Measurement, PlaytestId};
use playcrew_verify::{AuditResult, Difference, Trial};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::call::Call;
use crate::playable::Playable;
use crate::tool::writes;
use crate::{Client, Reply, Tool, Workbench, link_cache};

pub fn tools() -> Vec<Tool> {
    vec![writes(
        "playtest_compare",
        compare,
        "Plays two stored playtests again on the same fresh seeds, and says which is better, how surely, and in which `sections` and `jumps` they differ. With `feedback`, records that as the effect of its fix.",
    )]
}

/// A playtest that can be played again.
#[derive(Clone)]
pub(crate) struct Side {
    level: Playable,
    config: Config,
    findings: Vec<FindingRecord>,
    search_gaps: Vec<String>,
}

impl Side {
    pub fn of(level: &Playable, played: &Played) -> Result<Self> {
        let mut level = level.clone();
        *level.files_mut() = played.inputs.clone();
        let report = &played.report;
        let (config, findings) = (report.config.clone(), report.finding_records());
        Self { level, config, findings, search_gaps: report.search_gaps().into() }
            .if_replayable(&report.metrics)
    }

    fn read(home: &Project, stored: &Stored) -> Result<Self> {
        let level = Playable::read(stored.files(home)?, || Ok(stored.scene.clone()))?;
        let (config, findings) = (stored.config.clone(), stored.findings.clone());
        Self { level, config, findings, search_gaps: stored.left.clone() }
            .if_replayable(&stored.metrics)
    }

    pub fn stored(project: &Project, id: PlaytestId) -> Result<Self> {
        project.view(|| Self::read(project, &Stored::load(project, id)?)).map_err(|it| it.at(id))
    }

    fn if_replayable(self, metrics: &Metrics) -> Result<Self> {
        match metrics.get("bot_faults") {
            _ if self.config.policy == Config::HUMAN => {
                Err(Code::InvalidState.error("a person played it"))
            }
            Some(1.0..) => Err(Code::GuestFault.error("its bot faulted")),
            _ => Ok(self),
        }
    }

    fn content(&self) -> String {
        playtests::content_of(self.level.files())
    }

    fn policy(&self, project: &Project) -> Result<Binary> {
        self.level.bot(project, &self.config.policy)
    }

    fn is_an_audit(&self, project: &Project) -> bool {
        Config::is_a_search(&self.config.policy) && self.policy(project).is_err()
    }
}

/// Audits or reviews a level, as the settings say.
fn search(
    level: &Playable,
    config: Config,
    bot: Option<&Binary>,
    client: &dyn Client,
) -> Result<Report> {
    let game = level.game();
    if config.policy == Config::AUDIT {
        return playcrew_search::audit(&TestLevel::new(game, config)?, bot, client);
    }
    let job = Job {
        config: &config,
        axes: Default::default(),
        memo: &Default::default(),
        progress: client,
        announce: &|_| {},
    };
    playcrew_review::review(game, job)?.report(0, &config, &|_| String::new())
}

/// Answers any number of questions about one pair of playtests.
pub(crate) struct ComparisonJob<'a> {
    project: &'a Project,
    client: &'a dyn Client,
    figures: [Metrics; 2],
    /// The error says why they cannot be played.
    sides: Result<[Side; 2]>,
    trial: Option<Trial>,
    audits: Vec<AuditResult>,
}

impl<'a> ComparisonJob<'a> {
    pub fn new(
        project: &'a Project,
        client: &'a dyn Client,
        [before, after]: [Result<Side>; 2],
        figures: [Metrics; 2],
    ) -> Self {
        let sides = before.and_then(|before| Ok([before, after?]));
        Self { project, client, figures, sides, trial: None, audits: Vec::new() }
    }

    /// Whether only the bots or their settings differ.
    fn is_same_level(&self) -> bool {
        self.sides.as_ref().is_ok_and(|[before, after]| before.content() == after.content())
    }

    fn new_trial(&self) -> Result<Trial> {
        let [before, after] = self.sides.as_ref().map_err(Error::clone)?;
        let is_same_level = self.is_same_level();
        let settings_from = [before, if is_same_level { after } else { before }];
        let audits = settings_from.map(|it| it.is_an_audit(self.project));
        if audits[0] != audits[1] {
            return Err(Code::InvalidState.error("one is an audit, and the other is not"));
        }
        let bot = |side: &Side| match audits[0] {
            true => Ok((side.config.for_goal_seeker(), Kind::Policy.built_in("goal_seeker")?)),
            false => side.policy(self.project).map(|it| (side.config.clone(), it)),
        };
        let [(old, old_bot), (new, new_bot)] = [bot(settings_from[0])?, bot(settings_from[1])?];
        let is_same_bot = old_bot.bytes == new_bot.bytes
            && old.plays_like(&Config { seed: old.seed, runs: old.runs, ..new.clone() });
        let difference = match (is_same_level, is_same_bot) {
            (false, _) => Difference::Level,
            (true, false) => Difference::Bot,
            (true, true) => Difference::Nothing,
        };
        let [first, second] = [(before, old, &old_bot), (after, new, &new_bot)]
            .map(|(side, config, bot)| Playtest::new(side.level.game(), config, bot));
        let sides = [first?, second?];
        link_cache::find_links(self.project, &before.level, &sides[0], self.client)?;
        // With no way through the first level to go by, the second has the links of its own playtest.
        if sides[0].guide.get().is_none_or(|it| it.ticks == 0) {
            link_cache::find_links(self.project, &after.level, &sides[1], self.client)?;
        }
        Ok(Trial::new(sides, difference))
    }

    fn play(&mut self, question: &Question) -> Result<Figures> {
        if !question.is_measurable() {
            return Err(Code::InvalidState.error(
                "it has no measure of its own and no target, so a person or a critic judges it",
            ));
        }
        self.client.begin("Comparing");
        let trial = self.trial.take().map_or_else(|| self.new_trial(), Ok)?;
        let (trial, [before, after]) =
            (self.trial.insert(trial), self.sides.as_ref().map_err(Error::clone)?);
        if !before.is_an_audit(self.project) {
            let mut assets = RenderAssets::new(Inputs::new(self.project));
            let mut frame_cost = |level: &TestLevel, replay: &Replay| {
                playcrew_report::frame_cost((&*level.game, &level.rules), replay, &mut assets)
            };
            return trial.measure(
                question,
                self.client,
                (!Renderer::is_off()).then_some(&mut frame_cost),
            );
        }
        let as_stored = |side: &Side, metrics: &Metrics| AuditResult {
            metrics: metrics.clone(),
            findings: side.findings.clone(),
            search_gaps: side.search_gaps.clone(),
        };
        if self.audits.is_empty() {
            let audit = |seed| match (Config { seed, ..before.config.clone() }) {
                config if config.plays_like(&after.config) => {
                    Ok(as_stored(after, &self.figures[1]))
                }
                config => {
                    let bot = config
                        .audit_policy()
                        .map(|it| before.level.bot(self.project, it))
                        .transpose()?;
                    let report = search(&after.level, config, bot.as_ref(), self.client)?;
                    let (findings, search_gaps) =
                        (report.finding_records(), report.search_gaps().into());
                    Ok(AuditResult { metrics: report.metrics, findings, search_gaps })
                }
            };
            let seeds = [before.config.seed, before.config.fresh_seed()];
            self.audits = seeds.into_iter().map(audit).collect::<Result<_>>()?;
        }
        let first = as_stored(before, &self.figures[0]);
        trial.measure_audits(question, &first, &self.audits, self.client)
    }

    /// The comparison, and the figures behind it if both sides could be played.
    fn judge(&mut self, question: &Question) -> Result<(Comparison, Option<Figures>)> {
        match self.play(question) {
            Ok(figures) => Ok((figures.judge(question), Some(figures))),
            Err(error) if error.code == Code::Cancelled => Err(error),
            Err(error) => Ok((
                Comparison::unconfirmed(question, self.figures.each_ref(), error.message),
                None,
            )),
        }
    }

    fn judge_overall(&mut self) -> Result<Comparison> {
        Ok(self.judge(&Question::default())?.0)
    }

    /// Where the two sides differ, once they have been played.
    fn differences(&self) -> Result<Differences> {
        self.trial
            .as_ref()
            .map_or(Ok(Differences::default()), |it| playcrew_review::differences(it.runs()))
    }

    pub fn measure(&mut self, case: &Case) -> Result<Measurement> {
        let is_unchanged = self.is_same_level();
        if is_unchanged && case.question.lead() == "est_fps" {
            let why = "only textures can differ, and a playtest stores none";
            let comparison = Comparison::unconfirmed(&case.question, self.figures.each_ref(), why);
            return Ok(Measurement {
                item: case.item,
                baseline: case.baseline,
                comparison,
                to_keep: None,
            });
        }
        // A bot that has been rebuilt is no fix to the game.
        if let (true, Ok([before, after])) = (is_unchanged, &mut self.sides) {
            (*after, self.trial, self.audits) = (before.clone(), None, Vec::new());
            self.figures[1] = self.figures[0].clone();
        }
        let content = self.sides.as_ref().ok().map(|[_, after]| after.content());
        let stored = content.as_ref().filter(|_| case.question.is_measurable());
        if let Some(measurement) = stored.and_then(|it| case.judge_stored(it)) {
            return Ok(measurement);
        }
        let (comparison, figures) = self.judge(&case.question)?;
        // Do not store the figures of a level played against itself, since they say nothing about
        // the real baseline.
        let to_keep = content.zip(figures).filter(|_| !is_unchanged);
        Ok(Measurement { item: case.item, baseline: case.baseline, comparison, to_keep })
    }
}

impl Workbench {
    /// Compares a playtest with a baseline from this project or from an exported folder. Both are
    /// played with the baseline's settings.
    pub fn against_baseline(
        &self,
        (home, baseline): (&Project, &Stored),
        id: PlaytestId,
        client: &dyn Client,
    ) -> Result<Comparison> {
        let before = home.view(|| Side::read(home, baseline));
        let after = Side::stored(&self.project, id)
            .map(|it| Side { config: baseline.config.clone(), ..it });
        let figures = [
            baseline.metrics.clone(),
            self.project.view(|| playtests::find(&self.project, id))?.metrics,
        ];
        ComparisonJob::new(&self.project, client, [before, after], figures).judge_overall()
    }
}

#[derive(Deserialize, JsonSchema)]
struct Compare {
    before: PlaytestId,
    after: PlaytestId,
    /// The item whose fix lies between the two.
    feedback: Option<FeedbackId>,
}

#[derive(Serialize)]
struct Compared<'a> {
    before: PlaytestId,
    after: PlaytestId,
    #[serde(flatten)]
    overall: &'a Comparison,
    #[serde(flatten)]
    differences: Differences,
}

fn compare(call: &Call, Compare { before, after, feedback }: Compare) -> Result<Reply> {
    let (project, client) = (call.project, call.client);
    let (old, new) = project
        .view(|| Ok((playtests::find(project, before)?, playtests::find(project, after)?)))?;
    let case =
        feedback.map(|id| call.view(|studio| Ok(studio.case_of(studio.item(id)?)))).transpose()?;
    let sides = [before, after].map(|id| Side::stored(project, id));
    let mut job =
        ComparisonJob::new(project, client, sides.clone(), [old.metrics.clone(), new.metrics]);
    let overall = job.judge_overall()?;
    let mut summary = format!("{before} to {after}: {}.", overall.describe());
    let mut data =
        json!(Compared { before, after, overall: &overall, differences: job.differences()? });
    project.change(|writes| {
        writes.put(Files::comparison(before, after), json::tidy(&data));
        Ok(())
    })?;
    let Some(mut case) = case else { return Ok(Reply::new(summary, data)) };

    // Otherwise an easier bot, or the pair the wrong way round, could verify a fix.
    let has_same_settings = old
        .config
        .into_config(&mut Vec::new())?
        .plays_like(&new.config.into_config(&mut Vec::new())?);
    let mut replay = None;
    if let [Ok(first), _] = sides
        && (after < before || job.is_same_level() && !has_same_settings)
    {
        client.begin("Playing");
        let level = call.bench.playable()?;
        let played = replay.insert(call.run_playtest(
            level.clone(),
            first.config.clone(),
            Vec::new(),
            None,
        )?);
        let figures = [old.metrics, played.report.metrics.clone()];
        job = ComparisonJob::new(project, client, [Ok(first), Side::of(&level, played)], figures);
        summary += &format!(" The level as it is now was played with the settings of {before}.");
    }
    // Undoing a later change is no fix either.
    let original_baseline =
        case.baseline.filter(|id| *id < before).map(|id| (id, Side::stored(project, id)));
    case.baseline = Some(before);
    if let (Some((id, Ok(first))), Ok([_, last])) = (original_baseline, &job.sides)
        && first.content() == last.content()
    {
        let sides = [Ok(first), Ok(last.clone())];
        let figures =
            [project.view(|| playtests::find(project, id))?.metrics, job.figures[1].clone()];
        (job, case.baseline) = (ComparisonJob::new(project, client, sides, figures), Some(id));
        summary += &format!(" The level is again as it was in {id}.");
    }
    let measurement = job.measure(&case)?;
    let id = measurement.item;
    let effect = call.change(|studio| {
        let stored = replay.as_mut().map(|played| studio.store_playtest(played)).transpose()?;
        studio.measure(measurement, stored.map_or(after, |it| it.id))
    })?;
    summary += &format!(" {id}: {}.", effect.describe());
    data["effect"] = json!(effect);
    Ok(Reply::new(summary, data))
}
