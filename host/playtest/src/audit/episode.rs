//! One stretch of play from a kept state, and what is noted of it.

use std::sync::Arc;

use glam::{Vec3, Vec3Swizzles};
use playcrew_sandbox::Fault;
use playcrew_sandbox::policy::Persona;
use playcrew_scene::{Bounds, EntityId, Value};
use playcrew_sim::TICKS_PER_SECOND;

use super::Audit;
use super::archive::{Archive, Key, Mishap, Story, Trail, Visit};
use super::picking::{Errand, Task};
use crate::Attempt;
use crate::atlas::Layout;
use crate::attempt::digested;
use crate::bot::Seat;
use crate::bot::routes::{curiosities, is_grounded};
use crate::yardstick::cell_of;

const TICKS_PER_LOOK: u32 = 10;
/// After the bot is done, a fall or a death gets this many seconds to play out.
const AFTERMATH: u32 = 8;
/// More things than this with one script are taken to be coins, which open no way.
const FEW: usize = 3;
const LEAK_CELL: f32 = 3.0;

struct Episode<'a, 'b> {
    audit: &'b Audit<'a>,
    archive: Option<&'b Archive<'a>>,
    story: Story<'a>,
    trail: Arc<Trail>,
    touched: u64,
    /// Things whose going may open a way.
    keys: Vec<EntityId>,
    /// Since a death that no respawn has followed.
    is_dead: bool,
    ground: Vec3,
    /// Where it went down past the last ground.
    exit: Option<Vec3>,
}

impl<'a> Episode<'a, '_> {
    fn trail(&mut self, attempt: &mut Attempt) -> Arc<Trail> {
        self.trail = Arc::new(Trail {
            before: Some(self.trail.clone()),
            gestures: attempt.take_given(),
            ticks: attempt.tick(),
        });
        self.trail.clone()
    }

    fn key(&self, attempt: &mut Attempt, feet: Vec3) -> Key {
        let (scout, cell) = (self.audit.scout, cell_of(feet));
        let Value::Map(vars) = attempt.world.vars(scout.kit.player) else {
            unreachable!("vars are a map")
        };
        let (stage, atlas) = (&attempt.world.stage, scout.opening());
        let flags = vars
            .values()
            .filter_map(|it| if let Value::Bool(flag) = it { Some(*flag) } else { None });
        let marks =
            self.keys.iter().map(|id| stage.scene.is_active(*id)).chain(flags).map(u8::from);
        let goals = attempt.referee.goals.iter().flat_map(|it| it.0.to_le_bytes());
        Key {
            cell: [cell.x, cell.y, feet.y.round() as i32],
            island: atlas
                .spot_at(feet)
                .map_or(u32::MAX, |it| atlas.surface.patch(atlas.surface.patch_of(it)).island),
            layout: Layout::key_of(scout, stage),
            progress: digested(1, marks.chain(goals)),
            touched: self.touched,
        }
    }

    /// Says whether the state is known to lead to the goal.
    fn look(&mut self, attempt: &mut Attempt<'a>, feet: Vec3) -> bool {
        let key = self.key(attempt, feet);
        let known = self.archive.and_then(|it| it.get(&key));
        if self.story.visits.last().is_none_or(|it| it.key != key) {
            let is_new = known.is_none() && self.story.visits.iter().all(|it| it.key != key);
            let new = is_new.then(|| (attempt.moment(), self.trail(attempt)));
            self.story.visits.push(Visit { key, feet, new });
        }
        known.is_some_and(|it| it.finishes)
    }

    fn note(&mut self, mishap: Mishap, place: Vec3, attempt: &mut Attempt) {
        let trail = self.trail(attempt);
        self.story.mishaps.push((mishap, place, trail));
    }

    /// One tick. Says whether the run is over.
    fn step(&mut self, attempt: &mut Attempt<'a>) -> bool {
        let (kit, deaths, errors, goals) = (
            &self.audit.scout.kit,
            attempt.run().deaths.len(),
            attempt.run().script_errors,
            attempt.referee.goals.clone(),
        );
        attempt.step();
        self.story.ticks += 1;
        self.story.goals.extend(
            goals
                .iter()
                .map(|it| it.0)
                .filter(|id| attempt.referee.goals.iter().all(|it| it.0 != *id)),
        );
        let (stage, run) = (&attempt.world.stage, attempt.run());
        let (feet, is_lost, is_done) = (kit.feet(stage), run.player_lost, run.completed);
        let has_leaked = is_lost && stage.scene.get(kit.player).is_some() && !self.is_dead;
        self.is_dead = (self.is_dead || run.deaths.len() > deaths)
            && stage.relocations.furthest(kit.player).is_none_or(|it| it < 0.5);
        for (bit, id) in (0..).zip(&self.audit.required) {
            let reach =
                if stage.physics.solid(*id).is_some() { kit.body.radius + 0.05 } else { 1.5 };
            let (bounds, body) =
                (stage.bounds(*id), Bounds { min: feet, max: feet + Vec3::Y * kit.body.height });
            let middle = body.nearest(bounds.centre());
            self.touched |=
                u64::from(!stage.scene.is_active(*id) || bounds.distance(middle) <= reach) << bit;
        }
        if is_grounded(kit, stage) {
            (self.ground, self.exit) = (feet, None);
        }
        self.exit =
            self.exit.or((feet.y < self.ground.y - 0.5).then_some(feet.with_y(self.ground.y)));
        if errors == 0 && run.script_errors > 0 {
            self.note(Mishap::ScriptError, feet, attempt);
        }
        if has_leaked {
            let place = self.exit.unwrap_or(self.ground);
            self.note(
                Mishap::Leak((place.xz() / LEAK_CELL).floor().as_ivec2().into()),
                place,
                attempt,
            );
        }
        if is_done {
            let skipped = Vec::from_iter(
                (0..)
                    .zip(&self.audit.required)
                    .filter(|(bit, _)| self.touched >> bit & 1 == 0)
                    .map(|it| Mishap::Skip(*it.1)),
            );
            skipped.into_iter().chain([Mishap::Finish]).for_each(|it| self.note(it, feet, attempt));
        }
        is_done || is_lost
    }

    fn is_at_rest(&self, attempt: &Attempt) -> bool {
        !self.is_dead && is_grounded(&self.audit.scout.kit, &attempt.world.stage)
    }
}

impl<'a> Audit<'a> {
    fn episode<'b>(
        &'b self,
        archive: Option<&'b Archive<'a>>,
        from: Option<usize>,
    ) -> Episode<'a, 'b> {
        let (stage, node) = (
            &self.course.yardstick.opening,
            archive.zip(from).map(|(archive, at)| &archive.nodes[at]),
        );
        let things = Vec::from_iter(
            curiosities(self.scout, &self.course.yardstick, stage)
                .into_iter()
                .filter_map(|id| stage.scene.get(id))
                .take(500),
        );
        let is_rare = |it: &&&playcrew_scene::Entity| {
            things.iter().filter(|other| other.behaviors == it.behaviors).take(FEW + 1).count()
                <= FEW
        };
        Episode {
            audit: self,
            archive,
            story: Story { from, ..Story::default() },
            trail: node.map(|it| it.trail.clone()).unwrap_or_default(),
            touched: node.map_or(0, |it| it.key.touched),
            keys: things.iter().filter(is_rare).map(|it| it.id).collect(),
            is_dead: false,
            ground: node.map_or(self.scout.start, |it| it.feet),
            exit: None,
        }
    }

    /// Until the player has landed.
    pub fn opening(&self) -> Story<'a> {
        let (mut episode, mut attempt) =
            (self.episode(None, None), Attempt::new(self.course, self.course.config.seed));
        if !(0..AFTERMATH * TICKS_PER_SECOND)
            .map_while(|tick| {
                (tick < 2 || !episode.is_at_rest(&attempt)).then(|| episode.step(&mut attempt))
            })
            .any(|it| it)
        {
            let feet = self.scout.kit.feet(&attempt.world.stage);
            episode.look(&mut attempt, feet);
        }
        episode.story
    }

    pub fn play(
        &self,
        errand: &Errand,
        archive: &Archive<'a>,
        most_ticks: u32,
    ) -> Result<Story<'a>, Fault> {
        let mut episode = self.episode(Some(archive), Some(errand.from));
        let Some(moment) = &archive.nodes[errand.from].moment else { return Ok(episode.story) };
        let mut seat = Seat::new(Attempt::resume(self.course, moment), errand.seed);
        let number = |it: f32| Value::Number(it.into());
        let (policy, seconds, reaction_time, option) = match errand.task {
            Task::Finish => (&self.seeker, 240, 0.25, None),
            Task::Skip(id) => (
                &self.seeker,
                120,
                0.25,
                Some(("avoid", Value::List(vec![Value::Number(id.into())]))),
            ),
            Task::Visit(point) => (
                &self.seeker,
                40,
                0.25,
                Some(("target", Value::List(point.to_array().map(number).into()))),
            ),
            Task::Flail(reaction_time, seconds) => (&self.masher, seconds, reaction_time, None),
        };
        let let_go = |attempt: &mut Attempt| {
            attempt.world.stage.input.releases().into_iter().for_each(|it| _ = attempt.give(it))
        };
        let_go(&mut seat.attempt);
        let mut bot = policy.start()?;
        let options = Value::map(option.map(|(name, value)| (name.to_owned(), value)));
        bot.begin(
            &mut seat,
            Persona { reaction_time, skill: 1.0, curiosity: 0.0, patience: 8.0 },
            &options,
        )?;

        let (own, mut is_playing) = (seconds * TICKS_PER_SECOND, true);
        for tick in 0..(own + AFTERMATH * TICKS_PER_SECOND).min(most_ticks) {
            is_playing.then(|| bot.decide(&mut seat, tick)).transpose()?;
            let attempt = &mut seat.attempt;
            if is_playing && (seat.ending.is_some() || tick == own) {
                is_playing = false;
                let_go(attempt);
            }
            if episode.step(attempt) {
                break;
            }
            if episode.is_at_rest(attempt) && (tick % TICKS_PER_LOOK == 0 || !is_playing) {
                let finishes = episode.look(attempt, self.scout.kit.feet(&attempt.world.stage));
                let is_settled = match errand.task {
                    Task::Finish => finishes && !errand.seed.is_multiple_of(4),
                    Task::Skip(id) => self
                        .required
                        .iter()
                        .position(|it| *it == id)
                        .is_some_and(|bit| episode.touched >> bit & 1 == 1),
                    _ => false,
                };
                if is_settled || !is_playing {
                    break;
                }
            }
        }
        Ok(episode.story)
    }
}
