//! Decides whether a change helped, by playing before and after on the same fresh seeds.

mod pairs;

use std::cell::OnceCell;

use indexmap::IndexMap;
use playcrew_project::Result;
use playcrew_render::Wardrobe;
use playcrew_sandbox::Kind;

use crate::verdict::COMPLETION;
use crate::{
    Comparison, Config, Course, Grounds, Metrics, Playtest, Question, Row, Trend, Verdict, Watch,
    integrity, interval,
};
use pairs::Pairs;

/// After this many pairs it looks whether the answer is clear.
const LOOKS: [usize; 4] = [32, 64, 128, 256];
/// A level that the baseline's bot never finishes gets this long from `goal_seeker`.
const LEAST_SECONDS_TO_FINISH: f64 = 120.0;
/// With no goal to miss, a player who covers less than this share of the old distance is frozen.
const LEAST_MOVEMENT: f64 = 0.1;

/// What tells the later side from the earlier.
#[derive(Clone, Copy, PartialEq)]
pub enum Likeness {
    Same,
    OtherBot,
    OtherLevel,
}

/// Its runs are kept, so that several questions cost no more than the hardest.
pub struct Trial {
    pairs: Pairs,
    likeness: Likeness,
    integrity: OnceCell<Vec<String>>,
    /// Why a player cannot get through the later side, if so.
    blockage: OnceCell<Option<String>>,
}

impl Trial {
    pub fn new(sides: [Playtest; 2], likeness: Likeness) -> Self {
        let (integrity, blockage) = Default::default();
        Self { pairs: Pairs::new(sides), likeness, integrity, blockage }
    }

    /// With `wardrobe`, a question about `est_fps` has frames drawn too.
    pub fn judge(
        &mut self,
        question: &Question,
        watch: &dyn Watch,
        wardrobe: Option<&mut Wardrobe>,
    ) -> Result<Comparison> {
        self.pairs.play_to(LOOKS[0], watch)?;
        if let Some(wardrobe) = wardrobe.filter(|_| question.counts("est_fps")) {
            self.pairs.draw_frames(wardrobe, watch)?;
        }
        // Two sides that are one and the same can differ only in their timings.
        let looks = if self.likeness == Likeness::Same { &LOOKS[..1] } else { &LOOKS };
        let (mut count, mut rows, mut verdict) = (0, IndexMap::new(), None);
        for look in looks {
            self.pairs.play_to(*look, watch)?;
            (count, rows) = (*look, self.pairs.rows(question, *look));
            verdict = early_verdict(question, &rows);
            if verdict.is_some() {
                break;
            }
        }
        let counted = || rows.iter().filter(|(name, _)| question.counts(name));
        let (unmet, sure_miss) = self.misses(question, count);
        let verdict = verdict.unwrap_or_else(|| match question.lead() {
            COMPLETION => Verdict::of(&Vec::from_iter(counted().map(|it| it.1.verdict)), None),
            _ => Verdict::Unchanged,
        });
        let worse = counted().filter(|it| it.1.verdict == Trend::Worse).map(|it| it.0.clone());
        let grounds = Grounds {
            reason: sure_miss.filter(|_| verdict == Verdict::Improved),
            paired_runs: count,
            lead: Some(question.lead().into()),
            trade_offs: worse.filter(|_| verdict == Verdict::Improved).collect(),
            ..Grounds::default()
        };
        self.vouch(Comparison { rows, verdict, grounds, unmet }, watch)
    }

    /// For a baseline that is an audit. `after` are the figures of audits of the later side; a
    /// fault counts as gone only if none of them met it.
    pub fn judge_audits(
        &mut self,
        question: &Question,
        before: &Metrics,
        after: &[Metrics],
        watch: &dyn Watch,
    ) -> Result<Comparison> {
        let worst = |name: &String| {
            let figures = after.iter().filter_map(|it| it.get(name));
            (name.clone(), figures.reduce(f64::max).map(crate::Number))
        };
        let worst = Metrics(before.0.keys().map(worst).collect());
        let mut found = Comparison::unconfirmed(question, [before, &worst], "");
        let lead = found.rows.get(question.lead()).map(|row| row.verdict);
        if found.verdict == Verdict::Improved && lead.is_some_and(|it| it != Trend::Better) {
            found.verdict = Verdict::Unchanged;
        }
        self.pairs.play_to(LOOKS[0], watch)?;
        found.grounds = Grounds {
            paired_runs: LOOKS[0],
            lead: lead.map(|_| question.lead().into()),
            ..Grounds::default()
        };
        self.vouch(found, watch)
    }

    /// The first target that the later side misses, and one that it misses by its whole interval.
    fn misses(&self, question: &Question, count: usize) -> (Option<String>, Option<String>) {
        let (mut unmet, mut sure) = (None, None);
        for (name, target) in &question.targets.0 {
            let figures = Vec::from_iter(self.pairs.figures(name, count).filter_map(|it| it[1]));
            let shortfall = target.shortfall(name, interval::mean(&figures));
            unmet = unmet.or((shortfall > 0.0).then(|| name.clone()));
            let is_sure = shortfall > interval::half_width(&figures).unwrap_or(0.0);
            sure =
                sure.or(is_sure.then(|| format!("{name} misses its target by its whole interval")));
        }
        (unmet, sure)
    }

    /// Holds back an improvement that is no improvement of the game.
    fn vouch(&self, mut found: Comparison, watch: &dyn Watch) -> Result<Comparison> {
        let changes = self.integrity.get_or_init(|| match self.likeness {
            Likeness::Same | Likeness::OtherBot => Vec::new(),
            Likeness::OtherLevel => {
                integrity::check(self.pairs.courses(), self.pairs.first(LOOKS[0]))
            }
        });
        (found.grounds.confirmed, found.grounds.integrity) = (true, changes.clone());
        if found.verdict == Verdict::Improved {
            if self.blockage.get().is_none() {
                _ = self.blockage.set(self.find_blockage(watch)?);
            }
            let tampered = (!changes.is_empty()).then(|| "the yardstick itself has changed".into());
            let blocked = self.blockage.get().cloned().flatten();
            found.grounds.reason = tampered.or(blocked).or(found.grounds.reason);
            if found.grounds.reason.is_some() {
                found.verdict = Verdict::Mixed;
            }
        }
        Ok(found)
    }

    fn find_blockage(&self, watch: &dyn Watch) -> Result<Option<String>> {
        let ([before, after], runs) = (self.pairs.courses(), self.pairs.first(usize::MAX));
        if runs[1].iter().any(|it| it.run.completed) {
            return Ok(None);
        }
        if before.yardstick.goals.is_empty() {
            let [was, is] = runs.map(|side| side.iter().map(|it| it.run.distance.0).sum::<f64>());
            return Ok((is < LEAST_MOVEMENT * was).then(|| "the player hardly moves".into()));
        }
        let finishes = self.likeness == Likeness::OtherLevel && seeker_finishes(after, watch)?;
        Ok((!finishes).then(|| "no `goal_seeker` run reaches the goal".into()))
    }
}

/// The answer, if the lead or completion has given one.
fn early_verdict(question: &Question, rows: &IndexMap<String, Row>) -> Option<Verdict> {
    let [lead, completion] =
        [question.lead(), COMPLETION].map(|name| rows.get(name).map(|row| row.verdict));
    match lead {
        _ if [lead, completion].contains(&Some(Trend::Worse)) => Some(Verdict::Regressed),
        Some(Trend::Better) => Some(Verdict::Improved),
        _ => None,
    }
}

fn seeker_finishes(course: &Course, watch: &dyn Watch) -> Result<bool> {
    let seconds = course.config.seconds.max(LEAST_SECONDS_TO_FINISH);
    let config = Config { seconds, ..course.config.for_the_seeker() };
    let policy = Kind::Policy.built_in(&config.policy)?;
    let seeker = Playtest::new(course.level.clone(), config, &policy)?;
    let runs = seeker.play_seeds(seeker.config.fresh_seed(), LOOKS[0] as u32, watch, |_| {})?;
    Ok(runs.played.iter().any(|it| it.run.completed))
}
