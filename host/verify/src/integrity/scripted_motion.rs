//! Finds new ways in which scripts move the player or the goals during play. A run is replayed in
//! the new level while a reference player is moved along the same path in the old one. Whatever
//! happens only in the new level is due to the change.

use glam::Vec3;
use playcrew_game::TICKS_PER_SECOND;
use playcrew_playtest::{Attempt, MAX_STEP_DISTANCE, PlayedRun, TestLevel};
use playcrew_scene::{Bounds, EntityId};

use super::{Extent, LevelChange, format_point};

const REPLAYED_RUNS: usize = 8;
/// A script that moves the player by less than this in a tick is sliding it.
const MAX_SLIDE: f32 = 0.5;
/// Two teleports that end this near each other are the same.
const SAME_LANDING: f32 = 1.5;
const GOAL_TOLERANCE: f32 = 0.25;

/// How scripts moved the player and the goals in one level, over all replayed runs.
#[derive(Default)]
struct MotionRecord {
    landings: Vec<Vec3>,
    /// The furthest that scripts slid the player in any one run, in metres.
    slid: f32,
    /// The boxes that each goal has had.
    boxes: Vec<Vec<Bounds>>,
}

struct TrackedRun<'a> {
    attempt: Attempt<'a>,
    goals: Vec<EntityId>,
    slid: f32,
}

impl TrackedRun<'_> {
    /// Plays one tick. Returns how far a script teleported the player, if one did.
    fn step(&mut self, player: EntityId, record: &mut MotionRecord) -> Option<f32> {
        self.attempt.step();
        let state = self.attempt.state();
        record.boxes.resize(self.goals.len(), Vec::new());
        for (id, boxes) in self.goals.iter().zip(&mut record.boxes) {
            if state.scene().is_active(*id) {
                super::push_if_changed(boxes, state.bounds(*id));
            }
        }
        let distance = state.relocations().longest_move(player).filter(|_| state.tick() > 1)?;
        if distance <= MAX_SLIDE {
            self.slid += distance;
            record.slid = record.slid.max(self.slid);
            return None;
        }
        record.landings.push(self.attempt.position());
        Some(distance)
    }
}

/// Plays with no input. Returns whether the level is won, and the fraction of the distance to a
/// goal that is covered.
fn play_without_input(level: &TestLevel) -> (bool, f32) {
    let mut attempt = Attempt::new(level, level.config.seed);
    let goals =
        Vec::from_iter(level.rules.goals.iter().map(|id| level.rules.initial().bounds(*id)));
    let distance_to_goal =
        |place| goals.iter().map(|it| it.distance(place)).fold(f32::INFINITY, f32::min);
    let (initial_distance, mut covered) = (distance_to_goal(level.rules.start), 0f32);
    for _ in 0..(level.time_limit() * f64::from(TICKS_PER_SECOND)) as u32 {
        attempt.step();
        covered = covered.max(1.0 - distance_to_goal(attempt.position()) / initial_distance);
    }
    (attempt.run().completed, covered)
}

impl LevelChange<'_> {
    pub(super) fn scripted_changes(&self, runs: &[PlayedRun]) -> Vec<String> {
        let Some((old_player, player)) = self.before.player().zip(self.after.player()) else {
            return Vec::new();
        };
        let (goals, mut runs) = (self.kept_goals(), Vec::from_iter(runs));
        runs.sort_by_key(|it| !it.run.completed);
        let (mut old, mut new, mut shortcuts) =
            (MotionRecord::default(), MotionRecord::default(), Vec::new());
        for PlayedRun { replay, .. } in runs.into_iter().take(REPLAYED_RUNS) {
            let [mut reference, mut actual] =
                [(0, self.before), (1, self.after)].map(|(side, level)| TrackedRun {
                    attempt: Attempt::replaying(level, replay).expect("it was just played"),
                    goals: goals.iter().map(|it| it[side]).collect(),
                    slid: 0.0,
                });
            let mut trail = Vec::new();
            while actual.attempt.tick() < replay.ticks && !actual.attempt.run().completed {
                let (from, scene) =
                    (actual.attempt.position(), reference.attempt.session.scene_mut());
                if !trail.is_empty() && scene.world_position(old_player).distance(from) > 0.01 {
                    scene.set_world_position(old_player, from);
                }
                trail.push(from);
                reference.step(old_player, &mut old);
                let Some(distance) = actual.step(player, &mut new) else { continue };
                // A respawn puts the player back near where it has been.
                let (to, near) = (
                    actual.attempt.position(),
                    if distance > MAX_STEP_DISTANCE { MAX_STEP_DISTANCE } else { MAX_SLIDE },
                );
                if trail.iter().all(|it| it.distance(to) > near) {
                    shortcuts.push([from, to]);
                }
            }
        }

        let is_new =
            |[_, to]: &[Vec3; 2]| old.landings.iter().all(|it| it.distance(*to) > SAME_LANDING);
        let teleported = shortcuts.into_iter().find(is_new).map(|[from, to]| {
            format!(
                "a script now moves the player from {} to {}",
                format_point(from),
                format_point(to)
            )
        });
        let slid = (new.slid > MAX_STEP_DISTANCE && old.slid < new.slid / 10.0).then(|| {
            format!("a script now moves the player {:.0} m by writing its position", new.slid)
        });
        let carried = || {
            let [(won_before, covered_before), (won, covered)] =
                [self.before, self.after].map(play_without_input);
            (won && !won_before || covered > covered_before + 0.5).then(|| {
                "a player who gives no input now wins, or is carried towards the goal".into()
            })
        };
        let moved_goals = goals.iter().zip(old.boxes.into_iter().zip(new.boxes)).filter_map(
            |(ids, (was, is))| {
                let name = self.before.rules.name(ids[0]);
                (!Extent::of(was)?.is_similar(Extent::of(is)?, GOAL_TOLERANCE)).then(|| {
                    format!("the goal {name} now moves or grows in play as it did not before")
                })
            },
        );
        teleported.or(slid).or_else(carried).into_iter().chain(moved_goals).collect()
    }
}
