//! Detects a player that gives movement input and does not move.

use std::collections::VecDeque;

use glam::Vec3;
use playcrew_results::{Run, Stuck, point};

use super::seconds;

const STUCK_TICKS: usize = 120;
const STUCK_WITHIN: f32 = 0.3;
const FREED_TICKS: usize = 30;
const FREED_BEYOND: f32 = 0.6;

#[derive(Clone, Default)]
pub struct StuckTimer {
    /// The tick on which the player became stuck, and where.
    since: Option<(u32, Vec3)>,
    /// The positions since the last reset, newest first.
    recent: VecDeque<Vec3>,
    idle_ticks: usize,
}

impl StuckTimer {
    pub fn is_stuck(&self) -> bool {
        self.since.is_some()
    }

    pub fn observe(&mut self, run: &mut Run, tick: u32, position: Vec3, has_move_input: bool) {
        self.idle_ticks = if has_move_input { 0 } else { self.idle_ticks + 1 };
        if self.idle_ticks > FREED_TICKS {
            self.reset(run, tick);
        }
        self.recent.push_front(position);
        self.recent.truncate(STUCK_TICKS + 1);
        let moved = |ticks: usize| self.recent.get(ticks).map(|then| then.distance(position));
        if moved(FREED_TICKS).is_some_and(|it| it > FREED_BEYOND) {
            if self.is_stuck() {
                self.reset(run, tick);
            }
        } else if has_move_input && moved(STUCK_TICKS).is_some_and(|it| it < STUCK_WITHIN) {
            self.since.get_or_insert((tick - STUCK_TICKS as u32, position));
        }
    }

    /// Ends the period under way, if any. The next is not dated back before this tick.
    pub fn reset(&mut self, run: &mut Run, tick: u32) {
        if let Some((since, position)) = self.since.take() {
            let (start, end) = (seconds(since), seconds(tick));
            run.stuck.push(Stuck { start, end, position: point(position) });
        }
        self.recent.clear();
    }
}
