//! Tests whether a feature matters, by changing it while a finished run is replayed. A score or a
//! coin makes no difference to that run. A key or a count of keys does.

use playcrew_game::{Session, TICKS_PER_SECOND};
use playcrew_scene::Value;
use rayon::prelude::*;

use super::Audit;
use super::archive::Archive;
use crate::features::{Feature, Relevance};
use crate::history::InputHistory;

/// This is far past any limit that a script is likely to test.
const LARGE_VALUE: f64 = 1e4;

enum Perturbation<'a> {
    /// The var is held at a value.
    Hold(&'a Feature, Value),
    /// Every member of the group is disabled.
    Remove(usize),
    /// Every member of the group is put where the player starts.
    MoveToStart(usize),
}

impl Audit<'_> {
    fn perturb(&self, change: &Perturbation, session: &mut dyn Session) {
        let is_first = session.observe().tick() == 0;
        match change {
            Perturbation::Hold(Feature::Var(owner, name), value) => {
                session.set_var(*owner, name, value)
            }
            Perturbation::Remove(group) if is_first => {
                for id in self.feature_reader.group(*group) {
                    if let Some(entity) = session.scene_mut().get_mut(id) {
                        entity.enabled = false;
                    }
                }
            }
            Perturbation::MoveToStart(group) if is_first => {
                for id in self.feature_reader.group(*group) {
                    session.scene_mut().set_world_position(id, self.level.rules.start);
                }
            }
            _ => {}
        }
    }

    /// Whether the run still finishes, and the ticks that it took to tell.
    fn still_finishes(&self, inputs: &InputHistory, change: &Perturbation) -> (bool, u32) {
        let mut attempt = self.replaying(inputs);
        while attempt.tick() < inputs.ticks + TICKS_PER_SECOND
            && !(attempt.run().completed || attempt.run().player_lost)
        {
            self.perturb(change, &mut *attempt.session);
            attempt.step();
        }
        (attempt.run().completed, attempt.tick())
    }

    /// Whether the feature matters, and the ticks that it took to tell.
    fn matters(&self, inputs: &InputHistory, feature: &Feature, values: Vec<Value>) -> (bool, u32) {
        let tests = match feature {
            Feature::State(_) => return (true, 0),
            Feature::Group(index) => {
                vec![Perturbation::Remove(*index), Perturbation::MoveToStart(*index)]
            }
            Feature::Var(..) => {
                let extremes = match values.first() {
                    Some(Value::Number(_)) => vec![Value::Number(0.0), Value::Number(LARGE_VALUE)],
                    Some(Value::List(_)) => vec![Value::List(Vec::new())],
                    _ => Vec::new(),
                };
                extremes
                    .into_iter()
                    .chain(values)
                    .map(|it| Perturbation::Hold(feature, it))
                    .collect()
            }
        };
        let mut spent = 0;
        let fails = |change: &Perturbation| {
            let (finishes, ticks) = self.still_finishes(inputs, change);
            spent += ticks;
            !finishes
        };
        (tests.iter().any(fails), spent)
    }

    /// Tests the features that have begun to multiply the states, and merges the states that differ
    /// only in those that do not matter.
    pub fn test_features(&self, archive: &mut Archive) {
        let inputs = archive.winning_inputs().cloned();
        let test = |(feature, values)| match inputs
            .as_ref()
            .map(|it| self.matters(it, &feature, values))
        {
            Some((true, ticks)) => (feature, Relevance::Exact, ticks),
            Some((false, ticks)) => (feature, Relevance::Ignored, ticks),
            None => (feature, Relevance::Deferred, 0),
        };
        let tested: Vec<_> = archive.features.due_for_test().into_par_iter().map(test).collect();
        let has_dropped = tested.iter().any(|it| it.1 != Relevance::Exact);
        for (feature, relevance, ticks) in tested {
            archive.features.set_relevance(feature, relevance);
            archive.spend(ticks);
        }
        if archive.features.coarsen() || has_dropped {
            archive.merge_equivalent();
        }
    }
}
