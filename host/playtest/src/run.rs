//! One run: the bot decides, the world ticks and the referee looks, until it is over.

use std::collections::BTreeMap;
use std::time::Instant;

use playcrew_sandbox::Fault;
use playcrew_sandbox::policy::{Ending, Persona};
use playcrew_scene::EventClass;
use playcrew_sim::{TICKS_PER_SECOND, World};
use serde::{Deserialize, Serialize};

use crate::bot::Seat;
use crate::referee::Referee;
use crate::{Attempt, Finding, Playtest, Run, Tape, Watch};

#[derive(Serialize, Deserialize)]
pub struct Played {
    pub run: Run,
    pub tape: Tape,
    pub findings: Vec<Finding>,
    pub warnings: Vec<String>,
    pub classes: BTreeMap<String, EventClass>,
    pub tick_times: TickTimes,
}

/// How long ticks took: counts by whole microseconds, rounded to three figures.
#[derive(Default, Serialize, Deserialize)]
pub struct TickTimes {
    pub counts: BTreeMap<u32, u64>,
    pub total_ms: f64,
}

impl TickTimes {
    pub fn step(&mut self, world: &mut World) {
        let since = Instant::now();
        world.step();
        let milliseconds = since.elapsed().as_secs_f64() * 1e3;
        let microseconds = (milliseconds * 1e3).round() as u32;
        let coarseness = if microseconds < 1000 { 1 } else { 10u32.pow(microseconds.ilog10() - 2) };
        *self.counts.entry(microseconds / coarseness * coarseness).or_default() += 1;
        self.total_ms += milliseconds;
    }
}

impl Playtest {
    pub(crate) fn run(&self, seed: u64, watch: &dyn Watch) -> Result<Played, Fault> {
        let mut seat = Seat::new(Attempt::new(self, seed), seed);
        let who = self.config.persona;
        let [reaction_time, skill, curiosity, patience] =
            [who.reaction_time, who.skill, who.curiosity, who.patience].map(|it| it as f32);
        let mut bot = self.policy.start()?;
        bot.begin(&mut seat, Persona { reaction_time, skill, curiosity, patience }, &self.options)?;

        let mut tick_times = TickTimes::default();
        let mut is_over = false;
        for tick in 0..(self.time_limit() * f64::from(TICKS_PER_SECOND)).round() as u32 {
            bot.decide(&mut seat, tick)?;
            let run = seat.attempt.run();
            let is_finished = run.completed && self.config.seconds.is_none();
            is_over = seat.ending.is_some() || run.player_lost || is_finished;
            if is_over || watch.is_cancelled() {
                break;
            }
            seat.attempt.step_with(|world| tick_times.step(world));
        }
        let run = &mut seat.attempt.referee.run;
        run.quit = seat.ending == Some(Ending::Quit);
        run.timed_out = !(is_over || run.completed || run.player_lost);
        Ok(Played { findings: seat.findings, ..Played::of(seat.attempt, tick_times) })
    }
}

impl Played {
    pub fn without_details(mut self) -> Self {
        (self.run.trajectory, self.run.events) = Default::default();
        self
    }

    pub fn of(mut attempt: Attempt, tick_times: TickTimes) -> Self {
        let ((run, tape), Referee { warnings, classes, .. }) = (attempt.finish(), attempt.referee);
        Self { run, tape, findings: Vec::new(), warnings, classes, tick_times }
    }
}
