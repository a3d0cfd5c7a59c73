//! A review as reports, which are stored as a playtest's are.

use playcrew_playtest::{Attempt, PlayedRun, RunSet};
use playcrew_project::{Result, counted};
use playcrew_results::review::{Diagnosis, StoredRun};
use playcrew_results::{
    AuditOutcome, Conclusion, Config, Evidence, Finding, FindingKind, FindingRecord, Fingerprint,
    Metrics, Number, Replay, Report, Run, point,
};

use crate::fault::{Cause, Fault, distinct};
use crate::review::Reviewed;

/// The metric that counts each kind of finding, by the start of its fingerprint.
const COUNTS: [(&str, &str); 8] = [
    ("unreachable_goals", "unreachable"),
    ("hard_jumps", "hard_jump"),
    ("softlocks", "softlock"),
    ("leaks", "leak"),
    ("skips", "skip"),
    ("shortcuts", "shortcut"),
    ("unreachable_pickups", "unreachable_pickup"),
    ("script_errors", "script_errors"),
];

pub fn is_a_kind(name: &str) -> bool {
    COUNTS.iter().any(|it| it.1 == name)
}

impl Reviewed {
    /// The personas' runs, which are of the last stage.
    pub fn runs(&self) -> impl Iterator<Item = &Run> {
        self.cohorts.iter().flat_map(|it| &it.runs).map(|it| &it.played.run)
    }

    /// The later stages that hold the replay of some finding.
    pub fn stages_to_store(&self) -> Vec<usize> {
        distinct(
            self.faults.iter().filter(|it| it.stage > 0 && it.replay.is_some()).map(|it| it.stage),
        )
    }

    fn shown_in(&self, stage: usize) -> impl Iterator<Item = (&Fault, &Replay)> {
        self.faults
            .iter()
            .filter(move |it| it.stage == stage)
            .filter_map(|it| Some((it, it.replay.as_ref()?)))
    }

    /// The blocks that were taken as mended, but for those that the route meets only later.
    fn blocks_before(&self, fault: &Fault) -> Vec<Fingerprint> {
        let metres = |it: &Fault| self.route.as_ref().map(|route| route.locate(it.position, None));
        let is_a_block = fault.stage + 1 < self.stages.len();
        let comes_later = |block: &&Fingerprint| {
            let found = self.faults.iter().find(|it| it.fingerprint == **block);
            !is_a_block && found.is_some_and(|it| metres(it) > metres(fault))
        };
        distinct(self.stages[fault.stage].beyond.iter().filter(|it| !comes_later(it)).cloned())
    }

    /// `playtest` holds its replay.
    pub(crate) fn record(&self, fault: &Fault, playtest: String) -> FindingRecord {
        let entities = Vec::from_iter(fault.objects().iter().map(|it| it.name.clone()));
        let run = self.shown_in(fault.stage).position(|it| it.0.fingerprint == fault.fingerprint);
        let own = if let Cause::Plain { finding, .. } = &fault.cause {
            finding.kind.measure()
        } else {
            None
        };
        FindingRecord {
            category: fault.category(),
            severity: fault.severity(),
            summary: self.words.summary(fault),
            details: self.words.details(fault),
            target: entities.first().cloned().unwrap_or_default(),
            fingerprint: fault.fingerprint.clone(),
            evidence: Evidence {
                positions: vec![point(fault.position)],
                measure: own,
                ..Evidence::default()
            },
            diagnosis: Some(Diagnosis {
                position: point(fault.position),
                entities,
                replay: run.map(|run| StoredRun { playtest, run }),
                remedy: fault.candidates.first().map(|it| self.words.remedy(fault, it)),
                beyond: self.blocks_before(fault),
                seconds_saved: match fault.cause {
                    Cause::Shortcut { seconds, .. } => {
                        Some(Number(playcrew_project::json::round(seconds, 1)))
                    }
                    _ => None,
                },
            }),
        }
    }

    pub(crate) fn metrics(&self) -> Metrics {
        let count = |kind: &str| {
            self.faults.iter().filter(|it| it.fingerprint.kind() == kind).count() as f64
        };
        Metrics(
            COUNTS
                .into_iter()
                .map(|(name, kind)| (name.into(), Some(Number(count(kind)))))
                .collect(),
        )
    }

    pub fn summaries(&self) -> Vec<String> {
        self.faults.iter().map(|it| self.words.summary(it)).collect()
    }

    pub fn conclusion(&self) -> Conclusion {
        Conclusion::new(
            self.faults.iter().filter(|it| !it.may_be_meant()).count(),
            self.left.clone(),
        )
    }

    /// The report of a stage. That of the first has every finding, and `stored_as` gives the
    /// playtest that holds each later stage.
    pub fn report(
        &self,
        stage: usize,
        config: &Config,
        stored_as: &dyn Fn(usize) -> String,
    ) -> Result<Report> {
        let level = &self.stages[stage].playtest;
        let route =
            self.route.iter().filter(|_| stage == self.stages.len() - 1).map(|it| &it.replay);
        let play = |replay: &Replay| {
            let mut attempt = Attempt::replaying(level, replay)?;
            attempt.play_out(replay);
            Ok(PlayedRun::of(attempt, Default::default()))
        };
        let played =
            self.shown_in(stage).map(|it| it.1).chain(route).map(play).collect::<Result<_>>()?;
        let finding = |fault: &Fault| {
            let record = self.record(
                fault,
                if fault.stage == stage { String::new() } else { stored_as(fault.stage) },
            );
            let run = record
                .diagnosis
                .as_ref()
                .and_then(|it| it.replay.as_ref())
                .filter(|_| fault.stage == stage)
                .map(|it| it.run);
            Finding {
                kind: FindingKind::Worded(Box::new(record)),
                positions: vec![point(fault.position)],
                run,
            }
        };
        let findings = Vec::from_iter(
            self.faults.iter().filter(|it| stage == 0 || it.stage == stage).map(finding),
        );
        let (conclusion, count) = (self.conclusion(), counted(findings.len(), "finding"));
        let mended =
            Vec::from_iter(distinct(&self.stages[stage].beyond).iter().map(ToString::to_string))
                .join(" and ");
        let summary = match (conclusion.outcome, conclusion.left.first()) {
            _ if stage > 0 => format!("review: {count}, with {mended} taken as mended"),
            (AuditOutcome::Faults, None) => format!("review: {count}"),
            (AuditOutcome::Faults, Some(_)) => format!("review: {count}, and there may be more"),
            (_, Some(why)) => format!("review: inconclusive: {why}"),
            (_, None) if findings.is_empty() => "review: clean".into(),
            (_, None) => format!("review: clean, with {}", counted(findings.len(), "shortcut")),
        };
        Ok(Report {
            config: config.clone(),
            time_limit: None,
            metrics: self.metrics(),
            conclusion: Some(conclusion),
            review: (stage == 0).then(|| self.review.clone()),
            summary,
            findings,
            ..level.report(RunSet { played, faults: Vec::new() })
        })
    }
}
