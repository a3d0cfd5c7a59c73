//! From finished runs to their report.

use indexmap::IndexMap;
use playcrew_project::json::round;
use playcrew_project::{Result, counted};
use playcrew_results::{
    Config, Extent, Metrics, Number, Perf, Replay, Report, TickTimes, point, statistics,
};

use crate::attempt::Attempt;
use crate::findings::add_findings;
use crate::level::TestLevel;
use crate::played::{PlayedRun, RunSet};

impl TestLevel {
    /// The report of these runs, without pictures.
    pub fn report(&self, RunSet { played, faults }: RunSet) -> Report {
        let rules = &self.rules;
        let mut metrics = self.metrics(&played);
        metrics.0.insert("bot_faults".into(), Some(Number(faults.len() as f64)));
        let mut death_causes = IndexMap::<String, u32>::new();
        for death in played.iter().flat_map(|it| &it.run.deaths) {
            *death_causes.entry(death.cause.clone()).or_default() += 1;
        }
        death_causes.sort_by(|_, a, _, b| b.cmp(a));
        let names = |ids: &[u32]| ids.iter().map(|id| rules.name(*id)).collect();
        let has_limit =
            self.config.policy != Config::HUMAN && !Config::is_a_search(&self.config.policy);
        let bot_errors =
            faults.iter().take(5).map(|(seed, fault)| format!("seed {seed}: the policy {fault}"));
        let mut report = Report {
            scene: self.game.name().into(),
            config: self.config.clone(),
            shard: None,
            part: None,
            summary: summary(self, &metrics, &played, faults.len()),
            conclusion: None,
            review: None,
            time_limit: has_limit.then(|| Number(self.time_limit())),
            metrics,
            perf: Perf::new(
                played.iter().map(|it| &it.tick_times),
                rules.initial().scene().count(),
            ),
            death_causes,
            event_classes: played.iter().flat_map(|it| it.classes.clone()).collect(),
            goals: names(&rules.goals),
            hazards: names(&rules.hazards),
            level_bounds: Extent { min: point(rules.bounds.min), max: point(rules.bounds.max) },
            runs: Vec::new(),
            bot_faults: faults.len(),
            bot_errors: bot_errors.collect(),
            screenshots: Vec::new(),
            replays: Vec::new(),
            heatmap: Report::HEATMAP,
            warnings: Vec::new(),
            findings: Vec::new(),
            stored_as: None,
        };
        report.warn(self.warnings.iter().chain(played.iter().flat_map(|it| &it.warnings)));
        let mut from_bot = Vec::new();
        for it in played {
            report.runs.push(it.run);
            report.replays.push(it.replay);
            from_bot.extend(it.findings);
        }
        add_findings(&mut report, self, from_bot);
        report
    }

    /// Plays recorded runs again, and reports on them.
    pub fn report_of_replays(&self, replays: &[Replay]) -> Result<Report> {
        let play = |replay: &Replay| {
            let (mut attempt, mut times) =
                (Attempt::replaying(self, replay)?, TickTimes::default());
            for _ in 0..replay.ticks {
                attempt.step_with(|it| times.measure(|| it.step()));
            }
            Ok(PlayedRun::of(attempt, times))
        };
        let played = replays.iter().map(play).collect::<Result<_>>()?;
        let mut report = self.report(RunSet { played, faults: Vec::new() });
        report.config.runs = replays.len() as u32;
        for finding in &mut report.findings {
            finding.run = Some(0);
        }
        Ok(report)
    }

    pub fn metrics(&self, played: &[PlayedRun]) -> Metrics {
        let mean = |name: &str| {
            statistics::mean(&Vec::from_iter(played.iter().filter_map(|it| it.run.figure(name))))
        };
        let perf = Perf::new(played.iter().map(|it| &it.tick_times), 0);
        let standard = [
            ("runs", Some(played.len() as f64)),
            ("completion_rate", mean("completion_rate")),
            ("deaths", mean("deaths")),
            ("fails", mean("fails")),
            ("damage", mean("damage")),
            ("time_to_goal", mean("time_to_goal")),
            ("objectives", mean("objectives")),
            ("goals_total", Some(self.rules.goals.len() as f64)),
            ("stuck_seconds", mean("stuck_seconds")),
            ("coverage", mean("coverage")),
            ("distance", mean("distance").map(|it| round(it, 1))),
            ("quit_rate", mean("quit_rate")),
            ("script_errors", Some(played.iter().map(|it| f64::from(it.run.script_errors)).sum())),
            ("avg_tick_ms", Some(perf.avg_tick_ms.0)),
            ("p95_tick_ms", Some(perf.p95_tick_ms.0)),
            ("est_fps", Some(perf.est_fps.0)),
        ];
        // With no runs there is nothing to say, and a null would read as "never".
        let known = standard.into_iter().filter(|(name, _)| *name == "runs" || !played.is_empty());
        let mut metrics: IndexMap<_, _> =
            known.map(|(name, figure)| (name.to_owned(), figure.map(Number::of))).collect();
        for name in played.iter().flat_map(|it| it.run.metrics.0.keys()) {
            metrics.entry(name.clone()).or_insert_with(|| mean(name).map(Number::of));
        }
        Metrics(metrics)
    }
}

fn summary(level: &TestLevel, metrics: &Metrics, played: &[PlayedRun], faults: usize) -> String {
    let faulted = (faults > 0)
        .then(|| format!("the bot faulted in {faults} of {} runs", faults + played.len()));
    let completed = played.iter().filter(|it| it.run.completed).count();
    let timed_out = played.iter().filter(|it| it.run.timed_out).count();
    let clauses = [
        (!played.is_empty()).then(|| format!("{completed} of {} runs completed", played.len())),
        (timed_out > 0 && !level.rules.goals.is_empty())
            .then(|| format!("{timed_out} ran out of time at {} s", level.time_limit())),
        metrics.get("deaths").map(|deaths| format!("{} a run", counted(round(deaths, 2), "death"))),
        metrics.get("time_to_goal").map(|time| format!("{} s to the goal", round(time, 1))),
        metrics
            .get("script_errors")
            .filter(|it| *it > 0.0)
            .map(|errors| counted(errors, "script error")),
        faulted,
    ];
    format!(
        "{}: {}",
        level.config.policy,
        clauses.into_iter().flatten().collect::<Vec<_>>().join(", ")
    )
}
