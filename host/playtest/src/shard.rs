//! A playtest in parts, which may be played on different machines, and the parts put together.

use playcrew_project::{Code, Progress, Result, TextFile, counted};
use playcrew_results::{Metrics, Report, Run, Shard, Visits};
use playcrew_routes::MemoEntries;
use serde::{Deserialize, Serialize};

use crate::level::TestLevel;
use crate::played::{PlayedRun, RunSet};
use crate::playtest::{FIRST_BATCH, Playtest};

/// Another release may play the same seed differently.
const VERSION: &str = env!("CARGO_PKG_VERSION");

#[derive(Serialize, Deserialize)]
struct Part {
    playcrew: String,
    shard: Shard,
    /// The warnings about the level and the arguments.
    warnings: Vec<String>,
    outcomes: RunSet,
    visits: Visits,
    /// What a shard of an audit or a review has worked out. It has no runs.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    memo: Option<MemoEntries>,
}

impl Part {
    /// The report of its own runs, which carries it to the merge.
    fn into_report(self, level: &TestLevel) -> Report {
        let text = serde_json::to_string(&self).expect("it is plain data");
        Report { shard: Some(self.shard), part: Some(text), ..level.report(self.outcomes) }
    }
}

/// The shards of one playtest, audit or review, in order.
pub struct Parts(Vec<Part>);

impl Parts {
    /// Each file is a shard's [`Report::part`].
    pub fn read(files: &[TextFile]) -> Result<Self> {
        let mut parts = files.iter().map(TextFile::parse).collect::<Result<Vec<Part>>>()?;
        parts.sort_by_key(|it| it.shard.number);
        check_complete(&parts).map(|()| Self(parts))
    }

    /// All that they have worked out, if they are of an audit or a review.
    pub fn take_memo(&mut self) -> Option<MemoEntries> {
        self.0.iter_mut().filter_map(|it| it.memo.take()).reduce(|mut all, more| {
            all.extend(more);
            all
        })
    }
}

impl Playtest {
    /// Plays one shard. Its report has only its own runs, and no screenshots, which the merge
    /// takes. `on_run` is as for [`Self::play`], and `visits` gives the heatmap's counts after the
    /// last run.
    pub fn play_shard(
        &self,
        shard: Shard,
        progress: &dyn Progress,
        on_run: impl Fn(&Run) + Sync,
        visits: impl FnOnce() -> Visits,
    ) -> Result<Report> {
        self.prepare();
        let runs = shard.runs(self.config.runs);
        let seed = |run: u32| self.config.seed.wrapping_add(run.into());
        let whole_gives_up = || {
            (0..FIRST_BATCH.min(self.config.runs)).all(|run| self.run(seed(run), progress).is_err())
        };
        let outcomes = self.play_until(
            (seed(runs.start), runs.len() as u32),
            progress,
            |it| on_run(&it.run),
            whole_gives_up,
        )?;
        let part = Part {
            playcrew: VERSION.into(),
            shard,
            warnings: self.warnings.clone(),
            outcomes,
            visits: visits(),
            memo: None,
        };
        let report = part.into_report(self);
        Ok(Report { summary: format!("shard {shard} of {}", report.summary), ..report })
    }
}

impl TestLevel {
    /// The report of a shard of an audit or a review, which has swept this many blocks.
    pub fn search_shard(&self, shard: Shard, blocks: usize) -> Report {
        let (warnings, outcomes, visits) = Default::default();
        let memo = Some(self.memo.take_used());
        let part = Part { playcrew: VERSION.into(), shard, warnings, outcomes, visits, memo };
        let work = match blocks {
            0 => "it has no vast ground to sweep, so the merge does all the work".into(),
            _ => format!("{} swept, for the merge to judge", counted(blocks, "block")),
        };
        Report {
            summary: format!("shard {shard} of {}: {work}", self.config.policy),
            metrics: Metrics::default(),
            findings: Vec::new(),
            ..part.into_report(self)
        }
    }

    /// The report that one machine would have made. The heatmap's counts come with it.
    pub fn merge(&mut self, Parts(mut parts): Parts) -> Result<(Report, Visits)> {
        self.warnings = std::mem::take(&mut parts[0].warnings);
        self.prepare();
        let (mut all_visits, mut all) = (Visits::new(), Vec::new());
        for Part { outcomes: RunSet { played, faults }, visits, .. } in parts {
            all_visits.extend(visits);
            all.extend(played.into_iter().map(Ok).chain(faults.into_iter().map(Err)));
        }
        let run_number = |it: &Result<PlayedRun, (u64, _)>| {
            it.as_ref()
                .map_or_else(|fault| fault.0, |it| it.run.seed)
                .wrapping_sub(self.config.seed)
        };
        all.sort_by_key(run_number);
        let mut expected = self.config.runs as usize;
        if all.iter().take(FIRST_BATCH as usize).all(Result::is_err) {
            (expected, all_visits) = (expected.min(FIRST_BATCH as usize), Visits::new());
            all.truncate(expected);
        }
        if !all.iter().map(run_number).eq(0..expected as u64) {
            return Err(Code::InvalidFile
                .error("the shards do not hold each run once")
                .hint("play them again"));
        }
        let mut outcomes = RunSet::default();
        for outcome in all {
            outcomes.add(outcome);
        }
        Ok((self.report(outcomes), all_visits))
    }
}

/// Checks that the parts, sorted by number, are each shard of one playtest exactly once.
fn check_complete(parts: &[Part]) -> Result<()> {
    let refusal = |why: String| {
        Err(Code::InvalidArguments.error(why).hint("give each shard of one playtest once"))
    };
    let count = parts.first().map_or(1, |it| it.shard.count);
    if let Some(other) = parts.iter().find(|it| it.playcrew != VERSION) {
        let why = format!(
            "shard {} is from playcrew {}, and this is {VERSION}",
            other.shard, other.playcrew
        );
        return Err(Code::InvalidFile.error(why).hint("play and merge with one release"));
    }
    if let Some(other) = parts.iter().find(|it| it.shard.count != count) {
        return refusal(format!(
            "the shards {} and {} are of different splits",
            parts[0].shard, other.shard
        ));
    }
    if let Some(twice) = parts.windows(2).find(|it| it[0].shard == it[1].shard) {
        return refusal(format!("shard {} is given twice", twice[0].shard));
    }
    match (1..=count)
        .find(|number| parts.get(*number as usize - 1).is_none_or(|it| it.shard.number != *number))
    {
        Some(number) => refusal(format!("shard {} is missing", Shard { number, count })),
        None => Ok(()),
    }
}
