//! What a policy guest is told of links, and how it performs them.

use std::sync::Arc;

use glam::{Vec3, Vec3Swizzles};
use playcrew_game::{DT, TICKS_PER_SECOND};
use playcrew_routes::{Aim, Gait, Guide, Leg, Link, LinkId, Plan, Prospect};
use playcrew_sandbox::policy::links::{self as wit, Outcome};
use playcrew_sandbox::policy::{Bounds, LinkImports, Place};
use rustc_hash::FxHashMap;

use super::BotHost;
use super::routes::{self, PlanRequest};
use crate::performance::{Performance, Verdict};

/// The ticks for which it is remembered that a conditional link does not work, and that it does.
const MEMORY_TICKS: [u32; 2] = [2 * TICKS_PER_SECOND, 6 * TICKS_PER_SECOND];
/// A route to a link's start may end this many metres from it.
const START_REACH: f32 = 0.45;
const MAX_LATENESS_SECONDS: f32 = 5.0;

/// One run's use of a guide.
#[derive(Default)]
pub struct Guidance {
    pub guide: Arc<Guide>,
    /// The bot is shown no things to try, so that it does only what the guide says.
    pub is_strict: bool,
    /// The first sure plan since this was last emptied.
    pub first_plan: Option<Plan>,
    /// The link that was last performed to its end.
    pub last_made: Option<LinkId>,
    /// A conditional link that had stopped working by the time that the player got to it.
    pub last_closed: Option<LinkId>,
    pub(super) performance: Option<(LinkId, Performance)>,
    /// Whether each conditional link worked when it was last tried, and the tick on which that expires.
    trials: FxHashMap<LinkId, (bool, u32)>,
}

fn step(host: &BotHost, it: &playcrew_routes::Step) -> wit::Step {
    let buttons = host.attempt.level().buttons().all.iter().enumerate();
    let held = buttons.filter(|(at, _)| it.buttons >> at & 1 == 1);
    wit::Step {
        seconds: it.ticks as f32 * DT,
        aim: match it.aim {
            Aim::Rest => wit::Aim::Rest,
            Aim::Along(way) => wit::Aim::Along(way.extend(0.0).xzy().into()),
            Aim::At(point) => wit::Aim::At(point.into()),
            Aim::On(id, offset) => wit::Aim::On((id, offset.into())),
            Aim::Push(id, point) => wit::Aim::Push((id, point.into())),
        },
        held: held.map(|it| routes::control(&it.1.control)).collect(),
        click: it.click,
    }
}

fn route(plan: Plan) -> wit::Route {
    let leg = |it: &Leg| wit::Leg {
        plain: routes::leg(it),
        link: if let Gait::Link(id) = it.gait { Some(id as u32) } else { None },
    };
    let legs = plan.legs.iter().map(leg).collect();
    wit::Route { target: plan.target as u32, prospect: routes::prospect(plan.prospect), legs }
}

impl BotHost<'_> {
    pub fn is_performing(&self) -> bool {
        self.guidance.performance.is_some()
    }

    /// Tries a link in a copy of the game, and remembers whether it works.
    fn try_link(&mut self, id: LinkId, link: &Link) -> Option<u32> {
        let wait = self.rehearse(|it| it.opening(link)).flatten();
        let expiry = self.attempt.tick() + MEMORY_TICKS[usize::from(wait.is_some())];
        self.guidance.trials.insert(id, (wait.is_some(), expiry));
        wait
    }

    fn last_trial(&self, id: LinkId) -> Option<bool> {
        self.guidance.trials.get(&id).filter(|it| self.attempt.tick() < it.1).map(|it| it.0)
    }

    /// False only for a link that is known not to work now.
    pub(super) fn may_work(&self, id: LinkId) -> bool {
        self.last_trial(id) != Some(false)
    }

    pub(super) fn works(&mut self, id: LinkId) -> bool {
        let guide = self.guidance.guide.clone();
        let link = &guide.links[id];
        !link.is_conditional
            || self.last_trial(id).unwrap_or_else(|| self.try_link(id, link).is_some())
    }

    fn keep_plan(&mut self, plan: Plan) -> wit::Route {
        if plan.prospect == Prospect::Sure {
            self.guidance.first_plan.get_or_insert_with(|| plan.clone());
        }
        route(plan)
    }
}

impl LinkImports for BotHost<'_> {
    fn count(&mut self) -> u32 {
        self.guidance.guide.links.len() as u32
    }

    fn get(&mut self, id: u32) -> Option<wit::Link> {
        let link = self.guidance.guide.links.get(id as usize)?;
        Some(wit::Link {
            start: link.start.into(),
            end: link.end.into(),
            steps: link.steps.iter().map(|it| step(self, it)).collect(),
            touches: link.touches,
            timing_tolerance: link.tolerance.timing,
            aim_tolerance: link.tolerance.aim,
            window: link.recurrence.map(|it| it.window as f32 * DT),
            conditional: link.is_conditional,
            settling: link.settling_ticks as f32 * DT,
        })
    }

    fn errands(&mut self) -> Vec<u32> {
        self.guidance.guide.errands.iter().map(|id| *id as u32).collect()
    }

    fn find(
        &mut self,
        targets: Vec<Bounds>,
        reach: f32,
        shunned: Vec<Bounds>,
    ) -> Option<wit::Route> {
        let plan = self.plan(&PlanRequest::new(targets, reach, shunned), true)?;
        Some(self.keep_plan(plan))
    }

    fn find_through(&mut self, id: u32, shunned: Vec<Bounds>) -> Option<wit::Route> {
        let (guide, id) = (self.guidance.guide.clone(), id as usize);
        let link = guide.links.get(id)?;
        let start = playcrew_scene::Bounds::around(link.start + Vec3::Y * 0.3, Vec3::splat(0.01));
        let mut plan =
            self.plan(&PlanRequest::new(vec![start.into()], START_REACH, shunned), true)?;
        if plan.prospect != Prospect::Short {
            plan.legs.push(Leg::of_link(id, link));
        }
        Some(self.keep_plan(plan))
    }

    fn places(&mut self) -> Vec<Place> {
        self.reachable_places(true)
    }

    fn opening(&mut self, id: u32) -> Option<f32> {
        let (guide, id) = (self.guidance.guide.clone(), id as usize);
        let link = guide.links.get(id)?;
        if !link.is_conditional && link.recurrence.is_none() {
            return Some(0.0);
        }
        let wait = self.try_link(id, link);
        if wait.is_none() && link.is_conditional {
            self.guidance.last_closed = Some(id);
        }
        wait.map(|ticks| ticks as f32 * DT)
    }

    fn begin(&mut self, id: u32, lateness: Vec<f32>) {
        let ticks =
            |it: &f32| (it.clamp(-MAX_LATENESS_SECONDS, MAX_LATENESS_SECONDS) / DT).round() as i32;
        let lateness = Vec::from_iter(lateness.iter().map(ticks));
        let link = self.guidance.guide.links.get(id as usize);
        self.guidance.performance =
            link.map(|link| (id as usize, Performance::new(&self.attempt, link, &lateness)));
    }

    fn perform(&mut self, aim_error: f32) -> Outcome {
        let (guidance, error) =
            (&mut self.guidance, if aim_error.is_finite() { aim_error } else { 0.0 });
        let (Some((id, performance)), Some(performer)) =
            (&mut guidance.performance, &mut self.performer)
        else {
            return Outcome::Missed;
        };
        let id = *id;
        let Some(verdict) =
            performance.tick(&mut self.attempt, performer, &guidance.guide.links[id], error)
        else {
            return Outcome::Going;
        };
        guidance.performance = None;
        if guidance.guide.errands.contains(&id) {
            guidance.trials.clear();
        }
        guidance.last_made = (verdict == Verdict::Made).then_some(id);
        if verdict == Verdict::Made { Outcome::Made } else { Outcome::Missed }
    }
}
