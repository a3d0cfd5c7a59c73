//! Plays a bot's steps in a copy of the game.

use glam::Vec2;
use indexmap::IndexSet;
use playcrew_project::digest::derived_seed;
use playcrew_routes::Control;
use playcrew_sandbox::policy::look_ahead::{Outcome, Step};
use playcrew_sandbox::policy::{self as wit};

use super::BotHost;
use crate::rehearsal::Rehearsal;

/// No game has more controls, and a longer list would be slow to compare.
const MAX_HELD: usize = 32;

pub fn controls(all: &[wit::Control]) -> Vec<Control> {
    let control = |it: &wit::Control| match it.clone() {
        wit::Control::Key(key) => Control::Key(key),
        wit::Control::Action((name, x, y)) => Control::Action(name, Vec2::new(x, y)),
    };
    all.iter().take(MAX_HELD).map(control).collect()
}

impl BotHost<'_> {
    pub(super) fn play_ahead(&mut self, steps: &[Step]) -> Option<Outcome> {
        let (abilities, snapshot) = (self.analysis()?.abilities(), self.attempt.snapshot());
        let fork = self
            .rehearsal
            .get_or_insert_with(|| Rehearsal::new(self.attempt.level(), abilities, &snapshot));
        fork.resume(&snapshot, self.performer.clone()?);
        self.forks += 1;
        fork.attempt.session.reseed(derived_seed(!self.seed, self.forks));
        let (mut held, mut events) = (self.held.clone(), IndexSet::new());
        let was_completed = fork.attempt.run().completed;
        for step in steps {
            let controls = controls(&step.held);
            for _ in 0..step.ticks {
                if fork.has_died() || fork.attempt.run().completed != was_completed {
                    break;
                }
                held.give(&mut fork.attempt, &mut fork.performer, step.direction.into(), &controls);
                fork.step();
                events.extend(fork.state().events().iter().map(|it| it.0.name.clone()));
            }
        }
        Some(Outcome {
            ticks: fork.attempt.tick() - self.attempt.tick(),
            feet: fork.feet().into(),
            velocity: fork.state().velocity(abilities.player).into(),
            grounded: fork.is_grounded(),
            died: fork.has_died(),
            completed: fork.attempt.run().completed,
            events: events.into_iter().collect(),
        })
    }
}
