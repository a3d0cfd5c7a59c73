//! A playtest in parts, which may be played on different machines, and the parts put together.

use std::fmt;
use std::ops::Range;
use std::str::FromStr;

use playcrew_project::{Code, Result, TextFile};
use playcrew_render::RenderAssets;
use serde::{Deserialize, Serialize};

use crate::heatmap::{Heatmap, Visits};
use crate::screenshots::Wanted;
use crate::session::{FIRST_BATCH, Outcomes};
use crate::{Course, Playtest, Report, Watch};

const MAX_SHARDS: u32 = 10_000;
/// Another release may play the same seed differently.
const VERSION: &str = env!("CARGO_PKG_VERSION");

/// The `number`th of `count` stretches of a playtest's runs, from 1.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct Shard {
    number: u32,
    count: u32,
}

impl Shard {
    fn runs(self, all: u32) -> Range<u32> {
        let edge =
            |number: u32| (u64::from(all) * u64::from(number) / u64::from(self.count)) as u32;
        edge(self.number - 1)..edge(self.number)
    }
}

impl fmt::Display for Shard {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.number, self.count)
    }
}

impl FromStr for Shard {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let parts = text
            .split_once('/')
            .and_then(|(a, b)| a.trim().parse().ok().zip(b.trim().parse().ok()));
        let shard = parts.map(|(number, count)| Self { number, count });
        shard.filter(|it| (1..=it.count).contains(&it.number) && it.count <= MAX_SHARDS).ok_or_else(
            || {
                format!(
                    "a shard is K/N, such as 2/4, with K from 1 to N and N at most {MAX_SHARDS}"
                )
            },
        )
    }
}

impl TryFrom<String> for Shard {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

impl From<Shard> for String {
    fn from(shard: Shard) -> Self {
        shard.to_string()
    }
}

#[derive(Serialize, Deserialize)]
struct Part {
    playcrew: String,
    shard: Shard,
    /// Of the level and of the arguments.
    warnings: Vec<String>,
    outcomes: Outcomes,
    visits: Visits,
}

impl Playtest {
    /// Its report has its own runs, and no screenshots: a merge takes those.
    pub fn play_shard(&self, shard: Shard, watch: &dyn Watch) -> Result<Report> {
        self.prepare();
        let (heatmap, runs) = (Heatmap::new(self), shard.runs(self.config.runs));
        let seed = |run: u32| self.config.seed.wrapping_add(run.into());
        let whole_gives_up = || {
            (0..FIRST_BATCH.min(self.config.runs)).all(|run| self.run(seed(run), watch).is_err())
        };
        let outcomes = self.play_until(
            (seed(runs.start), runs.len() as u32),
            watch,
            |it| heatmap.add(&it.run),
            whole_gives_up,
        )?;
        let part = Part {
            playcrew: VERSION.into(),
            shard,
            warnings: self.level.warnings.clone(),
            outcomes,
            visits: heatmap.visits(),
        };
        let text = serde_json::to_string(&part).expect("it is plain data");
        let report = self.report(part.outcomes, &heatmap, None)?;
        Ok(Report {
            shard: Some(shard),
            part: Some(text),
            summary: format!("shard {shard} of {}", report.summary),
            ..report
        })
    }
}

impl Course {
    /// The report that one machine would have made. Each file is a shard's [`Report::part`].
    pub fn merge(
        &mut self,
        files: &[TextFile],
        pictures: Option<(Wanted, &mut RenderAssets)>,
    ) -> Result<Report> {
        let mut parts = files.iter().map(TextFile::parse).collect::<Result<Vec<Part>>>()?;
        parts.sort_by_key(|it| it.shard.number);
        check_whole(&parts)?;
        self.level.warnings = std::mem::take(&mut parts[0].warnings);
        self.prepare();
        let (mut heatmap, mut all) = (Heatmap::new(self), Vec::new());
        for Part { outcomes: Outcomes { played, faults }, visits, .. } in parts {
            heatmap.add_visits(&visits);
            all.extend(played.into_iter().map(Ok).chain(faults.into_iter().map(Err)));
        }
        let place = |it: &Result<crate::run::Played, (u64, _)>| {
            it.as_ref()
                .map_or_else(|fault| fault.0, |it| it.run.seed)
                .wrapping_sub(self.config.seed)
        };
        all.sort_by_key(place);
        let mut expected = self.config.runs as usize;
        if all.iter().take(FIRST_BATCH as usize).all(Result::is_err) {
            (expected, heatmap) = (expected.min(FIRST_BATCH as usize), Heatmap::new(self));
            all.truncate(expected);
        }
        if !all.iter().map(place).eq(0..expected as u64) {
            return Err(Code::InvalidFile
                .error("the shards do not hold each run once")
                .hint("play them again"));
        }
        let mut outcomes = Outcomes::default();
        all.into_iter().for_each(|it| outcomes.add(it));
        self.report(outcomes, &heatmap, pictures)
    }
}

/// They are in order.
fn check_whole(parts: &[Part]) -> Result<()> {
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
