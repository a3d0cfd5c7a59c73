//! Whether a feature matters, by tampering with it while a finished run is played again. A score
//! or a coin makes no difference to that run. A key or a count of keys does.

use playcrew_game::{Session, TICKS_PER_SECOND};
use playcrew_scene::Value;
use rayon::prelude::*;

use super::Audit;
use super::archive::{Archive, Trail};
use super::features::{Feature, Weight};

/// Far past any limit that a script is likely to test.
const LARGE: f64 = 1e4;

enum Tampering<'a> {
    /// The var is held at a value.
    Hold(&'a Feature, Value),
    /// None of the group is there.
    Remove(usize),
    /// All of the group are put where the player starts.
    Give(usize),
}

impl Audit<'_> {
    fn tamper(&self, how: &Tampering, session: &mut dyn Session) {
        let is_first = session.observe().tick() == 0;
        match how {
            Tampering::Hold(Feature::Var(owner, name), value) => {
                session.set_var(*owner, name, value)
            }
            Tampering::Remove(group) if is_first => {
                for id in self.watchlist.group(*group) {
                    session.scene_mut().get_mut(id).into_iter().for_each(|it| it.enabled = false);
                }
            }
            Tampering::Give(group) if is_first => {
                for id in self.watchlist.group(*group) {
                    session.scene_mut().set_world_position(id, self.level.rules.start);
                }
            }
            _ => {}
        }
    }

    /// Whether the run still finishes, and the ticks that it took to tell.
    fn withstands(&self, way: &Trail, how: &Tampering) -> (bool, u32) {
        let mut attempt = self.replaying(way);
        while attempt.tick() < way.ticks + TICKS_PER_SECOND
            && !(attempt.run().completed || attempt.run().player_lost)
        {
            self.tamper(how, &mut *attempt.session);
            attempt.step();
        }
        (attempt.run().completed, attempt.tick())
    }

    /// Whether it matters, and the ticks that it took to tell.
    fn matters(&self, way: &Trail, feature: &Feature, values: Vec<Value>) -> (bool, u32) {
        let tests = match feature {
            Feature::State(_) => return (true, 0),
            Feature::Group(index) => vec![Tampering::Remove(*index), Tampering::Give(*index)],
            Feature::Var(..) => {
                let extremes = match values.first() {
                    Some(Value::Number(_)) => vec![Value::Number(0.0), Value::Number(LARGE)],
                    Some(Value::List(_)) => vec![Value::List(Vec::new())],
                    _ => Vec::new(),
                };
                extremes.into_iter().chain(values).map(|it| Tampering::Hold(feature, it)).collect()
            }
        };
        let mut spent = 0;
        let fails = |how: &Tampering| {
            let (finishes, ticks) = self.withstands(way, how);
            spent += ticks;
            !finishes
        };
        (tests.iter().any(fails), spent)
    }

    /// Tests the features that have begun to multiply the states, and merges what they told apart
    /// to no purpose.
    pub fn weigh_features(&self, archive: &mut Archive) {
        let way = archive.way_to_finish().cloned();
        let weigh =
            |(feature, values)| match way.as_ref().map(|it| self.matters(it, &feature, values)) {
                Some((true, ticks)) => (feature, Weight::Exact, ticks),
                Some((false, ticks)) => (feature, Weight::Ignored, ticks),
                None => (feature, Weight::Guessed, 0),
            };
        let weighed: Vec<_> = archive.features.crowded().into_par_iter().map(weigh).collect();
        let has_dropped = weighed.iter().any(|it| it.1 != Weight::Exact);
        for (feature, weight, ticks) in weighed {
            archive.features.weigh(feature, weight);
            archive.spend(ticks);
        }
        if archive.features.coarsen() || has_dropped {
            archive.merge_alike();
        }
    }
}
