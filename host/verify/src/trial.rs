//! Measures what a change did, by playing before and after on the same fresh seeds.

mod audits;
mod incidents;
mod pairs;

use playcrew_playtest::{Playtest, TestLevel};
use playcrew_project::{Progress, Result};
use playcrew_results::{COMPLETION, Figures, Question, Replay, Trend, Verdict};

use crate::integrity;
pub use audits::Audited;
use pairs::Pairs;

/// After this many pairs it looks whether the answer is clear.
const LOOKS: [usize; 4] = [32, 64, 128, 256];

/// Gives the milliseconds that a frame of a run takes to draw.
pub type FrameCost<'a> = &'a mut dyn FnMut(&TestLevel, &Replay) -> Result<f64>;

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
    /// The changes to what is measured, and why a player cannot get through the later side.
    checked: Option<(Vec<String>, Option<String>)>,
}

impl Trial {
    pub fn new(sides: [Playtest; 2], likeness: Likeness) -> Self {
        Self { pairs: Pairs::new(sides), likeness, checked: None }
    }

    /// Plays until the question has an answer. With `frame_cost`, one about `est_fps` has frames
    /// drawn too.
    pub fn measure(
        &mut self,
        question: &Question,
        progress: &dyn Progress,
        frame_cost: Option<FrameCost>,
    ) -> Result<Figures> {
        self.pairs.play_to(LOOKS[0], progress)?;
        let mut figures =
            Figures { frames_drawn: question.counts("est_fps"), ..Figures::default() };
        if let Some(frame_cost) = frame_cost.filter(|_| figures.frames_drawn) {
            self.pairs.draw_frames(frame_cost, progress)?;
        }
        for count in LOOKS {
            self.pairs.play_to(count, progress)?;
            (figures.paired_runs, figures.rows) = (count, self.pairs.rows(question, count));
            if self.likeness == Likeness::Same {
                // Only their timings can differ, and that is the machine's doing.
                figures.rows.values_mut().for_each(|row| row.verdict = Trend::Same);
                break;
            }
            figures.fewer_passes = question
                .own
                .as_ref()
                .is_some_and(|own| self.pairs.has_only_fewer_passes(own, count));
            let is_settled = match figures.clear_verdict(question) {
                Some(Verdict::Improved) => !self.pairs.is_near_a_limit(question, count),
                verdict => verdict.is_some() || !figures.can_answer(question),
            };
            if is_settled {
                break;
            }
        }
        self.with_checks(figures, progress)
    }

    /// For a baseline that is an audit. `after` are audits of the later side; a fault counts as
    /// gone only if none of them met it.
    pub fn measure_audits(
        &mut self,
        question: &Question,
        before: &Audited,
        after: &[Audited],
        progress: &dyn Progress,
    ) -> Result<Figures> {
        self.pairs.play_to(LOOKS[0], progress)?;
        let level = self.pairs.levels()[0].rules.initial();
        let mut rows = audits::rows(question.own.as_ref(), (before, after), level);
        if self.likeness == Likeness::Same {
            // Another seed may miss or find a fault, but the level is as it was.
            rows.values_mut().for_each(|row| row.verdict = Trend::Same);
        }
        rows.extend(self.pairs.row(COMPLETION, None, LOOKS[0]).map(|it| (COMPLETION.into(), it)));
        let figures = Figures { rows, paired_runs: LOOKS[0], ..Figures::default() };
        let figures = self.with_checks(figures, progress)?;
        // A search that did not get everywhere may have missed what is still there.
        let left = after.iter().find_map(|it| it.left.first());
        let doubt = left.map(|why| format!("an audit of the change was not complete: {why}"));
        Ok(Figures { blockage: figures.blockage.or(doubt), ..figures })
    }

    fn with_checks(&mut self, figures: Figures, progress: &dyn Progress) -> Result<Figures> {
        let (integrity, blockage) = match &self.checked {
            Some(known) => known.clone(),
            None => self.checked.insert(self.check(progress)?).clone(),
        };
        Ok(Figures { integrity, blockage, ..figures })
    }

    fn check(&self, progress: &dyn Progress) -> Result<(Vec<String>, Option<String>)> {
        let (levels, runs) = (self.pairs.levels(), self.pairs.first(LOOKS[0]));
        Ok(match self.likeness {
            Likeness::Same => (Vec::new(), None),
            Likeness::OtherBot => (Vec::new(), integrity::blockage(levels, runs, None)?),
            Likeness::OtherLevel => {
                (integrity::check(levels, runs), integrity::blockage(levels, runs, Some(progress))?)
            }
        })
    }
}
