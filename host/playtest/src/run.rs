//! One run: the bot decides, the world ticks and the referee looks, until it is over.

use std::collections::BTreeMap;
use std::time::Instant;

use playcrew_sandbox::Fault;
use playcrew_sandbox::policy::{Ending, Persona};
use playcrew_scene::EventClass;
use playcrew_scene::input_map::{ActionKind, key_name};
use playcrew_sim::{Input, Random, TICKS_PER_SECOND, World};

use crate::bot::Seat;
use crate::referee::Referee;
use crate::{Finding, Playtest, Run, Watch};

pub struct Played {
    pub run: Run,
    pub findings: Vec<Finding>,
    pub warnings: Vec<String>,
    pub classes: BTreeMap<String, EventClass>,
    pub tick_times: TickTimes,
}

/// How long ticks took: counts by whole microseconds, rounded to three figures.
#[derive(Default)]
pub struct TickTimes {
    pub counts: BTreeMap<u32, u64>,
    pub total_ms: f64,
}

impl TickTimes {
    fn record(&mut self, since: Instant) {
        let milliseconds = since.elapsed().as_secs_f64() * 1e3;
        let microseconds = (milliseconds * 1e3).round() as u32;
        let coarseness = 10u32.pow(microseconds.max(100).ilog10() - 2);
        *self.counts.entry(microseconds / coarseness * coarseness).or_default() += 1;
        self.total_ms += milliseconds;
    }
}

fn is_steering(input: &Input) -> bool {
    let mut axes = input.map.actions.iter().filter(|(name, it)| {
        it.kind != ActionKind::Button && !["look", "cursor"].contains(&name.as_str())
    });
    axes.any(|(name, _)| input.action(name).is_ok_and(|state| state.held))
}

impl Playtest {
    pub(crate) fn run(&self, seed: u64, watch: &dyn Watch) -> Result<Played, Fault> {
        let mut seat = Seat {
            playtest: self,
            world: World::new(&self.level, seed),
            referee: Referee::new(&self.level, &self.config, &self.yardstick, seed),
            random: Random::guest(seed),
            findings: Vec::new(),
            ending: None,
        };
        let (who, keys) = (self.config.persona, &self.config.controls);
        let [reaction_time, skill, curiosity, patience] =
            [who.reaction_time, who.skill, who.curiosity, who.patience].map(|it| it as f32);
        let movement_keys =
            [&keys.up, &keys.down, &keys.left, &keys.right].map(|key| key_name(key));
        let mut bot = self.policy.start()?;
        bot.begin(&mut seat, Persona { reaction_time, skill, curiosity, patience }, &self.options)?;

        let mut tick_times = TickTimes::default();
        for tick in 0..(self.config.seconds * f64::from(TICKS_PER_SECOND)).round() as u32 {
            bot.decide(&mut seat, tick)?;
            if seat.ending.is_some() || seat.referee.run.player_lost || watch.is_cancelled() {
                break;
            }
            let holds_a_key = movement_keys.iter().any(|key| seat.world.stage.input.is_down(key));
            let started = Instant::now();
            seat.world.step();
            tick_times.record(started);
            let is_pushing = holds_a_key || is_steering(&seat.world.stage.input);
            seat.referee.observe(&mut seat.world.stage, is_pushing);
        }
        let run = Run {
            quit: seat.ending == Some(Ending::Quit),
            ..seat.referee.finish(seat.world.stage.frame)
        };
        Ok(Played {
            run,
            findings: seat.findings,
            warnings: seat.referee.warnings,
            classes: seat.referee.classes,
            tick_times,
        })
    }
}
