//! Measures what a change did, by playing before and after on the same fresh seeds.

mod audits;
mod incidents;
mod pairs;

use playcrew_playtest::{PlayedRun, Playtest, TestLevel};
use playcrew_project::{Progress, Result};
use playcrew_results::{COMPLETION, Figures, Question, Replay, Trend, Verdict};
use rayon::prelude::*;

use crate::integrity;
pub use audits::AuditResult;
use pairs::Pairs;

/// The numbers of paired runs after which the trial checks whether the answer is clear.
const SAMPLE_SIZES: [usize; 4] = [32, 64, 128, 256];

/// Gives the milliseconds that a frame of a run takes to draw.
pub type FrameCost<'a> = &'a mut dyn FnMut(&TestLevel, &Replay) -> Result<f64>;

/// What differs between the two sides of a trial.
#[derive(Clone, Copy, PartialEq)]
pub enum Difference {
    Nothing,
    Bot,
    Level,
}

/// Paired runs of two playtests. The runs are kept, so that several questions cost no more than the
/// hardest one.
pub struct Trial {
    pairs: Pairs,
    difference: Difference,
    /// The cached integrity checks: the changes to what is measured, and why a player cannot get
    /// through the later side.
    checked: Option<(Vec<String>, Option<String>)>,
}

impl Trial {
    pub fn new(sides: [Playtest; 2], difference: Difference) -> Self {
        Self { pairs: Pairs::new(sides), difference, checked: None }
    }

    /// Plays until the question has an answer. If it concerns `est_fps` and `frame_cost` is given,
    /// frames are drawn too.
    pub fn measure(
        &mut self,
        question: &Question,
        progress: &dyn Progress,
        frame_cost: Option<FrameCost>,
    ) -> Result<Figures> {
        self.pairs.play_to(SAMPLE_SIZES[0], progress)?;
        let mut figures =
            Figures { frames_drawn: question.counts("est_fps"), ..Figures::default() };
        if let Some(frame_cost) = frame_cost.filter(|_| figures.frames_drawn) {
            self.pairs.draw_frames(frame_cost, progress)?;
        }
        for count in SAMPLE_SIZES {
            self.pairs.play_to(count, progress)?;
            (figures.paired_runs, figures.rows) = (count, self.pairs.rows(question, count));
            if self.difference == Difference::Nothing {
                // Identical sides can differ only in timings, which are noise from the machine.
                figures.rows.values_mut().for_each(|row| row.verdict = Trend::Same);
                break;
            }
            figures.fewer_passes = question
                .finding
                .as_ref()
                .is_some_and(|finding| self.pairs.has_only_fewer_passes(finding, count));
            let is_decided = match figures.clear_verdict(question) {
                Some(Verdict::Improved) => !self.pairs.is_near_a_limit(question, count),
                verdict => verdict.is_some() || !figures.can_answer(question),
            };
            if is_decided {
                break;
            }
        }
        self.with_integrity_checks(figures, progress)
    }

    /// Measures against a baseline that is an audit. `after` holds audits of the later side, and a
    /// fault counts as gone only if none of them found it.
    pub fn measure_audits(
        &mut self,
        question: &Question,
        before: &AuditResult,
        after: &[AuditResult],
        progress: &dyn Progress,
    ) -> Result<Figures> {
        self.pairs.play_to(SAMPLE_SIZES[0], progress)?;
        let level = self.pairs.levels()[0].rules.initial();
        let mut rows = audits::rows(question.finding.as_ref(), (before, after), level);
        if self.difference == Difference::Nothing {
            // Another seed may miss or find a fault, but the level is as it was.
            rows.values_mut().for_each(|row| row.verdict = Trend::Same);
        }
        rows.extend(
            self.pairs.row(COMPLETION, None, SAMPLE_SIZES[0]).map(|it| (COMPLETION.into(), it)),
        );
        let figures = Figures { rows, paired_runs: SAMPLE_SIZES[0], ..Figures::default() };
        let figures = self.with_integrity_checks(figures, progress)?;
        // A search that did not get everywhere may have missed what is still there.
        let gap = after.iter().find_map(|it| it.search_gaps.first());
        let doubt = gap.map(|why| format!("an audit of the change was not complete: {why}"));
        Ok(Figures { unplayable_reason: figures.unplayable_reason.or(doubt), ..figures })
    }

    /// The runs of each side so far.
    pub fn runs(&self) -> [(&TestLevel, &[PlayedRun]); 2] {
        let (levels, runs) = (self.pairs.levels(), self.pairs.first(usize::MAX));
        [(levels[0], runs[0]), (levels[1], runs[1])]
    }

    /// Measures a figure that runs do not record, of which less is better. `figure` is given a
    /// side's level and one of its runs.
    pub fn measure_own(
        &mut self,
        question: &Question,
        figure: impl Fn(&TestLevel, &PlayedRun) -> f64 + Sync,
        progress: &dyn Progress,
    ) -> Result<Figures> {
        let (mut figures, mut values) = (Figures::default(), Vec::new());
        for count in SAMPLE_SIZES {
            self.pairs.play_to(count, progress)?;
            let sides = self.runs();
            let pair =
                |at: usize| [0, 1].map(|side| Some(figure(sides[side].0, &sides[side].1[at])));
            values.par_extend((values.len()..count).into_par_iter().map(pair));
            let own = pairs::row_of("fails", &values).map(|it| (question.lead().into(), it));
            let usual = self.pairs.rows(&Question::default(), count);
            (figures.paired_runs, figures.rows) = (count, own.into_iter().chain(usual).collect());
            if figures.clear_verdict(question).is_some() {
                break;
            }
        }
        self.with_integrity_checks(figures, progress)
    }

    fn with_integrity_checks(
        &mut self,
        figures: Figures,
        progress: &dyn Progress,
    ) -> Result<Figures> {
        let (integrity, unplayable_reason) = match &self.checked {
            Some(known) => known.clone(),
            None => self.checked.insert(self.check(progress)?).clone(),
        };
        let unchecked = integrity::unchecked(self.pairs.levels()[1]);
        Ok(Figures { integrity, unchecked, unplayable_reason, ..figures })
    }

    fn check(&self, progress: &dyn Progress) -> Result<(Vec<String>, Option<String>)> {
        let (levels, runs) = (self.pairs.levels(), self.pairs.first(SAMPLE_SIZES[0]));
        Ok(match self.difference {
            Difference::Nothing => (Vec::new(), None),
            Difference::Bot => (Vec::new(), integrity::unplayable_reason(levels, runs, None)?),
            Difference::Level => (
                integrity::check(levels, runs),
                integrity::unplayable_reason(levels, runs, Some(progress))?,
            ),
        })
    }
}
