//! Gets the player to a destination. It does the level's errands, tries objects when the route is
//! blocked, and gives up when it stops making progress.

mod choosing;
mod collecting;
mod errands;
mod interactions;
mod patience;

use super::follower::{DT, RouteFollower, Status, around, flat};
use super::routes::{self, Footing, Prospect};
use super::run::{self, Ending};
use super::{Persona, links, senses};
use crate::{Bounds, Entity, Vec3, random};

use collecting::Collecting;
use errands::Errands;
use interactions::Interactions;
use patience::Patience;

/// How long it keeps pushing toward its target without getting nearer.
const PUSH_SECONDS: f32 = 1.2;
/// It plans again for a point or a thing that has moved this many metres.
const MAX_DRIFT: f32 = 1.0;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Progress {
    Going,
    Done,
    GaveUp,
}

#[derive(Clone, Copy, PartialEq)]
enum Destination {
    Goals,
    Things,
    Point(Vec3),
    Object(Entity),
}

#[derive(Clone, Copy, PartialEq)]
enum Objective {
    /// The destination itself.
    Goal(Prospect),
    /// With its place in the list of errands.
    Errand(usize),
    /// Going as far as it can while the level changes.
    Approach,
    Object(Entity),
    Detour,
}

/// Plays with every move that the host has found, and with a persona's errors. Each call gives the
/// coming tick's input, so make one on every tick.
pub struct Navigator {
    persona: Persona,
    follower: RouteFollower,
    errands: Errands,
    interactions: Interactions,
    collecting: Collecting,
    destination: Option<Destination>,
    /// The destination has changed since the route was chosen.
    is_outdated: bool,
    progress: Progress,
    avoided_areas: Vec<Bounds>,
    objective: Objective,
    target: Bounds,
    /// While it pushes toward the target: the time of its last progress, and its least distance.
    pushing: Option<(f32, f32)>,
    /// How many routes to the goal that looked certain have failed.
    failed_attempts: u32,
    /// Progress is tracked for each objective, each number of remaining goals, and each try at a thing.
    patience: Patience<(Objective, usize, Option<(Entity, u32)>)>,
    /// The follower's restart count and the number of visible goals, as last seen.
    restarts: u32,
    visible_goals: usize,
    goals_left: usize,
    next_decision: f32,
    /// The metres of detours that are left.
    detour_budget: Option<f32>,
}

impl Navigator {
    pub fn new(persona: Persona) -> Self {
        Self {
            persona,
            follower: RouteFollower::new(persona, false),
            errands: Errands::new(links::errands()),
            interactions: Interactions::default(),
            collecting: Collecting::default(),
            destination: None,
            is_outdated: false,
            progress: Progress::Going,
            avoided_areas: Vec::new(),
            objective: Objective::Detour,
            target: around(Vec3::ZERO, 0.0),
            pushing: None,
            failed_attempts: 0,
            patience: Patience::new(),
            restarts: 0,
            visible_goals: usize::MAX,
            goals_left: 0,
            next_decision: 0.0,
            detour_budget: None,
        }
    }

    /// From now on its routes keep out of this space, where they can.
    pub fn avoid(&mut self, area: Bounds) {
        self.avoided_areas.push(area);
    }

    /// Heads for the nearest of these things, to touch it, and keeps clear of the goal. It is done
    /// when the list is empty. It gives a thing up after some tries, and gives no input once it has
    /// given up all of them.
    pub fn collect(&mut self, things: &[Entity], time: f32) -> Progress {
        if !self.collecting.want(things) {
            return if things.is_empty() { Progress::Done } else { Progress::GaveUp };
        }
        self.step(Destination::Things, time);
        if self.progress == Progress::GaveUp {
            self.collecting.note_failure();
            self.patience.renew(time);
            self.is_outdated = true;
        }
        Progress::Going
    }

    /// Does the level's errands and heads for its goals. It ends the run when it is done or gives up.
    pub fn reach_goals(&mut self, time: f32) -> Progress {
        let progress =
            if run::completed() { Progress::Done } else { self.step(Destination::Goals, time) };
        progress.end_run();
        progress
    }

    /// Heads for a point on the ground. It is done when it has got as near as it can.
    pub fn go_to(&mut self, point: Vec3, time: f32) -> Progress {
        let known = self.point().filter(|it| it.distance(point) < MAX_DRIFT);
        self.step(Destination::Point(known.unwrap_or(point)), time)
    }

    /// Walks up to a thing, clicks it and tries the game's buttons there.
    pub fn operate(&mut self, thing: Entity, time: f32) -> Progress {
        self.step(Destination::Object(thing), time)
    }

    fn point(&self) -> Option<Vec3> {
        if let Some(Destination::Point(it)) = self.destination { Some(it) } else { None }
    }

    fn object(&self) -> Option<Entity> {
        if let Some(Destination::Object(it)) = self.destination { Some(it) } else { None }
    }

    fn is_collecting(&self) -> bool {
        self.destination == Some(Destination::Things)
    }

    fn goals(&self) -> Vec<Bounds> {
        match self.destination {
            Some(Destination::Point(it)) => vec![around(it + Vec3::Y * 0.2, 0.1)],
            Some(Destination::Things) => Vec::from_iter(self.collecting.target_bounds()),
            _ => run::goals().into_iter().filter_map(senses::look).map(|it| it.bounds).collect(),
        }
    }

    fn head_for(&mut self, destination: Destination, time: f32) {
        let earlier = self.destination.replace(destination);
        if earlier != Some(destination) {
            // A pickup may lie so near the goal that the level is completed first.
            run::play_on(self.is_collecting());
        }
        if earlier.is_some_and(|it| it != destination) {
            (self.is_outdated, self.pushing, self.failed_attempts) = (true, None, 0);
            self.patience = Patience::new();
            self.patience.renew(time);
        }
        if self.is_collecting() && matches!(self.objective, Objective::Goal(_)) {
            let is_in_place = |it: Bounds| it.centre().distance(self.target.centre()) < MAX_DRIFT;
            self.is_outdated |= !self.collecting.target_bounds().is_some_and(is_in_place);
        }
    }

    /// Pushes toward the target for one tick, and returns whether to continue.
    fn push(&mut self, at: &Footing, time: f32, (since, nearest): (f32, f32)) -> bool {
        let distance = flat(self.target.centre() - at.feet).length();
        self.pushing =
            Some(if distance < nearest - 0.3 { (time, distance) } else { (since, nearest) });
        let Objective::Object(id) = self.objective else {
            let wait = if self.objective == Objective::Goal(Prospect::Sure) {
                PUSH_SECONDS
            } else {
                2.5 * PUSH_SECONDS
            };
            self.follower.push(at, self.target, time);
            return !at.grounded
                || time - since.min(time) < wait
                    && self
                        .goals()
                        .iter()
                        .any(|it| it.nearest(self.target.centre()) == self.target.centre());
        };
        let is_in_reach =
            self.target.nearest(at.feet).distance(at.feet) < interactions::USE_DISTANCE;
        let tick = ((time - since) / DT).round() as usize;
        if is_in_reach && tick % 20 == 1 {
            interactions::use_object(id, tick / 20);
        }
        let is_there = senses::position(id).is_some() && at.carry == Vec3::ZERO;
        if is_there {
            self.follower.push(at, self.target, time)
        } else {
            self.follower.stand(at, time)
        }
        !at.grounded
            || time - since.min(time) < if is_there { PUSH_SECONDS } else { PUSH_SECONDS / 2.0 }
    }

    fn note_progress(&mut self, at: &Footing, time: f32) {
        let counts = match self.objective {
            Objective::Goal(_) | Objective::Errand(_) => true,
            Objective::Object(_) => self.interactions.is_first_round(),
            Objective::Approach | Objective::Detour => false,
        };
        let Some(left) = self.follower.remaining(at).filter(|_| counts) else { return };
        let thing = self.collecting.target.filter(|_| self.is_collecting());
        let tries = thing.map(|id| (id, self.collecting.tries_of(id)));
        self.patience.note((self.objective, run::goals().len(), tries), left, at.grounded, time);
    }

    /// Handles a death or a teleport.
    fn restart(&mut self) {
        self.patience.note_setback();
        self.pushing = None;
        if let Objective::Object(id) = self.objective {
            let is_a_teleport = self.follower.was_teleported();
            if is_a_teleport {
                self.interactions.mark_tried(id);
            }
            if is_a_teleport && self.object().is_some() {
                self.progress = Progress::Done;
            }
        }
    }

    fn reconsider(&mut self, at: &Footing, time: f32) {
        self.next_decision = time + self.persona.reaction_time;
        self.note_progress(at, time);
        if !self.follower.can_replan(at) || self.pushing.is_some() {
            return;
        }
        let spare = self
            .detour_budget
            .unwrap_or(0.0)
            .min(self.follower.speed() * (1.5 + 2.0 * self.persona.curiosity))
            / 2.0;
        let shown = self.goals().len();
        if shown == 0 && self.object().is_none() && !self.is_collecting() {
            // Patience does not run out while there is no goal.
            self.patience.renew(time);
        }
        let has_a_new_goal = std::mem::replace(&mut self.visible_goals, shown) < shown;
        if has_a_new_goal || routes::changed() {
            self.interactions.restart_rounds();
            self.failed_attempts = 0;
            self.choose(at, time);
        } else if self.objective == Objective::Approach {
            self.choose(at, time);
        } else if self.objective == Objective::Goal(Prospect::Sure)
            && spare > 1.5
            && random::chance(0.04 * self.persona.curiosity)
        {
            self.wander(at, spare, false);
        }
    }

    fn step(&mut self, destination: Destination, time: f32) -> Progress {
        self.head_for(destination, time);
        self.progress = Progress::Going;
        let Some(at) = routes::footing() else { return self.progress };
        let has_restarted =
            std::mem::replace(&mut self.restarts, self.follower.restarts()) != self.restarts;
        if has_restarted {
            self.restart();
        }
        if self.is_outdated && self.pushing.is_none() && self.follower.can_replan(&at) {
            self.choose(&at, time);
        }
        if time >= self.next_decision {
            self.reconsider(&at, time);
        }
        if let Some(pushing) = self.pushing {
            if pushing.1 < f32::MAX
                && flat(self.target.centre() - at.feet).length() > pushing.1 + 2.5
                || !self.push(&at, time, pushing)
            {
                self.pushing = None;
                self.failed_attempts = if self.objective == Objective::Goal(Prospect::Sure) {
                    self.failed_attempts + 1
                } else {
                    0
                };
                if self.point().is_some() || self.object().is_some() {
                    self.progress = Progress::Done;
                } else if self.is_collecting() && matches!(self.objective, Objective::Goal(_)) {
                    self.collecting.note_failure();
                    self.failed_attempts = 0;
                }
            }
        } else {
            match (self.follower.play(&at, time), self.objective) {
                (_, Objective::Approach) => self.patience.skip_time(DT),
                (Status::Going, _) => {}
                // Waiting for a platform is part of the way.
                (Status::Waiting, _) => self.patience.skip_time(DT),
                (Status::Arrived, Objective::Goal(_)) => self.pushing = Some((time, f32::MAX)),
                (Status::Arrived, Objective::Errand(index)) => self.errands.finish(index, time),
                (status @ (Status::Arrived | Status::Blocked), Objective::Object(id)) => {
                    self.interactions.mark_tried(id);
                    self.pushing = (status == Status::Arrived).then_some((time, f32::MAX));
                }
                (Status::Blocked, _) => self.failed_attempts += 1,
                _ if at.grounded => {
                    if at.carry != Vec3::ZERO {
                        self.patience.skip_time(DT);
                    }
                    self.choose(&at, time);
                }
                _ => {}
            }
        }
        if self.patience.spent(time) > self.persona.patience
            && (at.grounded
                || has_restarted
                || self.patience.spent(time) > 2.0 * self.persona.patience)
            && (self.object().is_some() || self.is_collecting() || !self.goals().is_empty())
        {
            self.progress = Progress::GaveUp;
        }
        self.progress
    }
}

impl Progress {
    /// Ends the run, unless it is `Going`.
    pub fn end_run(self) {
        match self {
            Self::Going => {}
            Self::Done => run::end(Ending::Finished),
            Self::GaveUp => run::end(Ending::Quit),
        }
    }
}
