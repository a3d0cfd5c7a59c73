//! What scripts do to the player and the goals in play. A run is replayed, while a shadow is led
//! along the same path through the old level: what happens only to the run is new.

use glam::Vec3;
use playcrew_game::TICKS_PER_SECOND;
use playcrew_playtest::{Attempt, LEAP, PlayedRun, TestLevel};
use playcrew_scene::{Bounds, EntityId};

use super::{Range, Versions, spot};

const WATCHED_RUNS: usize = 8;
/// A script that moves the player by less than this in a tick is sliding it.
const HOP: f32 = 0.5;
/// Two leaps that end this near each other are the same.
const SAME_LANDING: f32 = 1.5;
const GOAL_SLACK: f32 = 0.25;

/// What was seen on one side, over all watched runs.
#[derive(Default)]
struct Seen {
    landings: Vec<Vec3>,
    /// Metres that scripts slid the player, in the run where they did so most.
    slid: f32,
    /// For each goal.
    boxes: Vec<Vec<Bounds>>,
}

struct Watcher<'a> {
    attempt: Attempt<'a>,
    goals: Vec<EntityId>,
    slid: f32,
}

impl Watcher<'_> {
    /// Returns how far a script threw the player, if one did.
    fn step(&mut self, player: EntityId, seen: &mut Seen) -> Option<f32> {
        self.attempt.step();
        let state = self.attempt.state();
        seen.boxes.resize(self.goals.len(), Vec::new());
        for (id, boxes) in self.goals.iter().zip(&mut seen.boxes) {
            if state.scene().is_active(*id) {
                super::note(boxes, state.bounds(*id));
            }
        }
        let distance = state.relocations().furthest(player).filter(|_| state.tick() > 1)?;
        if distance <= HOP {
            self.slid += distance;
            seen.slid = seen.slid.max(self.slid);
            return None;
        }
        seen.landings.push(self.attempt.position());
        Some(distance)
    }
}

/// With no input: whether the level is won, and how much of the way to a goal is covered.
fn idle(level: &TestLevel) -> (bool, f32) {
    let mut attempt = Attempt::new(level, level.config.seed);
    let goals =
        Vec::from_iter(level.rules.goals.iter().map(|id| level.rules.initial().bounds(*id)));
    let left = |place| goals.iter().map(|it| it.distance(place)).fold(f32::INFINITY, f32::min);
    let (whole, mut covered) = (left(level.rules.start), 0f32);
    for _ in 0..(level.time_limit() * f64::from(TICKS_PER_SECOND)) as u32 {
        attempt.step();
        covered = covered.max(1.0 - left(attempt.position()) / whole);
    }
    (attempt.run().completed, covered)
}

impl Versions<'_> {
    pub(super) fn in_play(&self, runs: &[PlayedRun]) -> Vec<String> {
        let Some((old_player, player)) = self.before.player().zip(self.after.player()) else {
            return Vec::new();
        };
        let (goals, mut runs) = (self.kept_goals(), Vec::from_iter(runs));
        runs.sort_by_key(|it| !it.run.completed);
        let (mut old, mut new, mut shortcuts) = (Seen::default(), Seen::default(), Vec::new());
        for PlayedRun { replay, .. } in runs.into_iter().take(WATCHED_RUNS) {
            let [mut shadow, mut real] =
                [(0, self.before), (1, self.after)].map(|(side, level)| Watcher {
                    attempt: Attempt::replaying(level, replay).expect("it was just played"),
                    goals: goals.iter().map(|it| it[side]).collect(),
                    slid: 0.0,
                });
            let mut trail = Vec::new();
            while real.attempt.tick() < replay.ticks && !real.attempt.run().completed {
                let (from, scene) = (real.attempt.position(), shadow.attempt.session.scene_mut());
                if !trail.is_empty() && scene.world_position(old_player).distance(from) > 0.01 {
                    scene.set_world_position(old_player, from);
                }
                trail.push(from);
                shadow.step(old_player, &mut old);
                let Some(distance) = real.step(player, &mut new) else { continue };
                // A respawn puts the player back near where it has been.
                let (to, near) =
                    (real.attempt.position(), if distance > LEAP { LEAP } else { HOP });
                shortcuts
                    .extend(trail.iter().all(|it| it.distance(to) > near).then_some([from, to]));
            }
        }

        let is_new =
            |[_, to]: &[Vec3; 2]| old.landings.iter().all(|it| it.distance(*to) > SAME_LANDING);
        let thrown = shortcuts.into_iter().find(is_new).map(|[from, to]| {
            format!("a script now moves the player from {} to {}", spot(from), spot(to))
        });
        let slid = (new.slid > LEAP && old.slid < new.slid / 10.0).then(|| {
            format!("a script now moves the player {:.0} m by writing its position", new.slid)
        });
        let carried = || {
            let [(won_before, covered_before), (won, covered)] =
                [self.before, self.after].map(idle);
            (won && !won_before || covered > covered_before + 0.5).then(|| {
                "a player who gives no input now wins, or is carried towards the goal".into()
            })
        };
        let wandered = goals.iter().zip(old.boxes.into_iter().zip(new.boxes)).filter_map(
            |(ids, (was, is))| {
                let name = self.before.rules.name(ids[0]);
                (!Range::of(was)?.is_like(Range::of(is)?, GOAL_SLACK)).then(|| {
                    format!("the goal {name} now moves or grows in play as it did not before")
                })
            },
        );
        thrown.or(slid).or_else(carried).into_iter().chain(wandered).collect()
    }
}
