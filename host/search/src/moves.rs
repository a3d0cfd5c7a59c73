//! Finds what the player can do beyond walking and jumping, by trying inputs in the real game, and
//! in what order a level has to be played. Nothing here knows of any mechanic.
//!
//! Moves are sought in experiments, which put the player at a place and play from there. Whatever
//! is relied on is then played for real, from the start.

mod candidate;
mod dice;
mod facts;
mod improvising;
mod node;
mod openings;
mod optimiser;
mod ordering;
mod playing;
mod pruning;
mod refining;
mod seeking;
mod situation;
mod targets;
mod trial;

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, OnceLock};

use glam::{IVec3, Vec3};
use playcrew_game::{Solid, TICKS_PER_SECOND};
use playcrew_playtest::{Attempt, Playtest, Rehearsal, RunSnapshot, TestLevel};
use playcrew_project::json::to_value;
use playcrew_project::{Code, Progress, Result, locked};
use playcrew_results::point;
use playcrew_routes::{Abilities, Buttons, Grips, Guide, LevelAnalysis, Obstruction};
use playcrew_sandbox::{Kind, policy};
use playcrew_scene::EntityId;

use crate::features::FeatureReader;
use crate::history::InputHistory;
use ordering::Ordering;
use playing::{Failure, Played};

/// A search may do this much work. One unit is about a microsecond of one core.
const WORK: u64 = 400_000_000;
/// The work of one tick: at least, and for each script and each hundred entities.
const TICK_WORK: [f32; 3] = [20.0, 0.3, 1.0];
/// A route graph takes about as long to build as this many ticks for each of its patches.
const TICKS_PER_PATCH: u64 = 1;
/// Pruning may take this share of the budget, on top of it.
const PRUNING_SHARE: u64 = 6;
const MAX_RUN_TICKS: u64 = playcrew_results::MAX_SECONDS as u64 * TICKS_PER_SECOND as u64;
const MAX_LANDING_TICKS: u32 = 15 * TICKS_PER_SECOND;

/// Why a search that ran out of things to try may have missed a way.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Doubt {
    /// A move came very near to this point.
    NearMiss(Vec3),
    /// A way that works in experiments failed here when it was played.
    Unplayable(Vec3),
    /// There were too many orders of errands to try them all.
    ManyOrders,
    OutOfBudget,
    /// A way failed only because of the game's random numbers.
    BadLuck,
}

impl Doubt {
    pub fn describe(self) -> String {
        match self {
            Self::NearMiss(at) => format!("a move came very near to {}", to_value(point(at))),
            Self::Unplayable(at) => {
                format!("a way on from {} may take better play", to_value(point(at)))
            }
            Self::ManyOrders => "there are too many orders to do things in".into(),
            Self::BadLuck => "a way on works with other random numbers".into(),
            Self::OutOfBudget => "the search for moves ran out of time".into(),
        }
    }
}

/// What is asked of a search.
#[derive(Clone, Default)]
pub struct Query {
    /// It looks for all the ground that can be got to, and not for the finish.
    pub explores: bool,
    /// An entity that must not be touched.
    pub forbidden: Option<EntityId>,
    /// The most ticks that it may play, if that is fewer than usual.
    pub max_ticks: Option<u64>,
    /// What earlier searches have found.
    pub guide: Guide,
    /// The guide of a similar level, which is kept if it still finishes this one.
    pub example: Option<Arc<Guide>>,
}

impl Query {
    /// For a changed level. Bots go the same way in both if they can, so that a comparison shows
    /// the change and not the search's luck.
    pub fn like(original: &TestLevel) -> Self {
        Self { example: original.guide.get().cloned(), ..Self::default() }
    }
}

pub struct Answer {
    pub guide: Guide,
    /// The input of a run that finishes.
    pub win: Option<Arc<InputHistory>>,
    /// Empty if there is a win, or if there is no reason to think that there could be.
    pub doubts: Vec<Doubt>,
    /// If there is no win: a point on each patch of ground that it found a way to.
    pub ground: Vec<Vec3>,
}

impl Answer {
    /// The links that an exploration has found, with the way to the finish that it began from.
    pub(crate) fn with_errands_of(self, known: &Guide) -> Guide {
        Guide { errands: known.errands.clone(), ticks: known.ticks, ..self.guide }
    }

    pub fn has_reached(&self, feet: Vec3) -> bool {
        let offset = |it: &Vec3| (situation::cell(*it) - situation::cell(feet)).abs();
        self.ground.iter().any(|it| offset(it).cmple(IVec3::Y).all())
    }
}

/// What all parts of one search share.
struct Context<'a> {
    level: &'a TestLevel,
    analysis: &'a LevelAnalysis,
    abilities: &'a Abilities,
    bot: policy::Component,
    progress: &'a dyn Progress,
    features: OnceLock<FeatureReader>,
    seeks_goal: bool,
    /// The search begins where the level does.
    is_at_the_start: bool,
    forbidden: Option<(EntityId, Vec<Solid>)>,
    ticks: AtomicU64,
    /// The player's top speed in any experiment so far.
    top_speed: Mutex<f32>,
    budget: u64,
    /// Copies of the game that are not in use.
    spare: Mutex<Vec<Rehearsal<'a>>>,
}

impl<'a> Context<'a> {
    fn buttons(&self) -> &'a Buttons {
        self.level.buttons()
    }

    /// The jump's bit in a step's buttons, or none.
    fn jump(&self) -> u32 {
        self.abilities.jump.is_some().into()
    }

    /// The bits of the other buttons that do something of their own.
    fn other_buttons(&self) -> impl Iterator<Item = u32> {
        let distinct = self.buttons().all.iter().enumerate().filter(|it| !it.1.is_duplicate);
        distinct.map(|it| 1 << it.0).filter(|it| *it != self.jump())
    }

    fn features(&self) -> &FeatureReader {
        self.features.get_or_init(|| FeatureReader::new(self.level, self.analysis))
    }

    fn is_forbidden(&self, feet: Vec3) -> bool {
        let (body, mut solids) = (&self.abilities.body, self.forbidden.iter().flat_map(|it| &it.1));
        solids.any(|it| it.touches(feet - Vec3::Y * 0.15, body.radius + 0.1, body.height + 0.3))
    }

    /// The ground that lies in the forbidden entity.
    fn forbidden_ground(&self) -> impl Iterator<Item = Obstruction> {
        let graph = self.analysis.initial_graph();
        let centres = graph.surface.patches().iter().map(|it| graph.point(it.centre));
        centres.filter(|it| self.is_forbidden(*it)).map(Obstruction::Ground)
    }

    fn spend(&self, ticks: u64) {
        self.ticks.fetch_add(ticks, Relaxed);
    }

    fn spent(&self) -> u64 {
        self.ticks.load(Relaxed)
    }

    /// It is asked only between rounds, so that the answer does not depend on threads.
    fn may_go_on(&self) -> bool {
        let seconds = |ticks: u64| (ticks / u64::from(TICKS_PER_SECOND)) as u32;
        self.progress.progress(seconds(self.spent().min(self.budget)), seconds(self.budget));
        self.spent() < self.budget && !self.progress.is_cancelled()
    }

    /// Does an experiment in a copy of the game, and counts its ticks.
    fn rehearse<T>(
        &self,
        from: &RunSnapshot<'a>,
        experiment: impl FnOnce(&mut Rehearsal<'a>) -> T,
    ) -> T {
        let spare = || locked(&self.spare);
        let known = spare().pop();
        let mut rehearsal =
            known.unwrap_or_else(|| Rehearsal::new(self.level, self.abilities, from));
        rehearsal.restore(from);
        let result = experiment(&mut rehearsal);
        self.spend(std::mem::take(&mut rehearsal.ticks));
        let mut top_speed = locked(&self.top_speed);
        *top_speed = top_speed.max(rehearsal.top_speed);
        spare().push(rehearsal);
        result
    }
}

fn has_a_sure_route(level: &TestLevel, to: EntityId) -> bool {
    let plan = level.analysis().and_then(|analysis| level.route_to(analysis, to));
    plan.is_some_and(|it| it.prospect == playcrew_routes::Prospect::Sure)
}

fn budget(level: &TestLevel) -> u64 {
    let (scripts, entities) = (level.game.scripts().count(), level.rules.initial().scene().count());
    let usual =
        TICK_WORK[0] + TICK_WORK[1] * scripts as f32 + TICK_WORK[2] * entities as f32 / 100.0;
    WORK / level.game.tick_cost().unwrap_or(usual) as u64
}

/// Searches from a state of a run, or from the level's start.
pub fn search<'a>(
    level: &'a TestLevel,
    from: Option<(&RunSnapshot<'a>, &Arc<InputHistory>)>,
    query: Query,
    progress: &'a dyn Progress,
) -> Result<Answer> {
    level.prepare();
    let analysis =
        level.analysis().ok_or_else(|| Code::NoPlayer.error("a search needs a player"))?;
    let context = Context {
        level,
        analysis,
        abilities: analysis.abilities(),
        bot: policy::Component::load(&Kind::Policy.built_in("goal_seeker")?)?,
        progress,
        features: OnceLock::new(),
        seeks_goal: !query.explores,
        is_at_the_start: from.is_none(),
        forbidden: query.forbidden.map(|id| (id, level.rules.initial().volumes(id))),
        ticks: AtomicU64::new(0),
        top_speed: analysis.abilities().limits.speed.into(),
        budget: budget(level).min(query.max_ticks.unwrap_or(u64::MAX)),
        spare: Mutex::default(),
    };
    let mut attempt = from
        .map_or_else(|| Attempt::new(level, level.config.seed), |it| Attempt::resume(level, it.0));
    while from.is_none()
        && attempt.tick() < MAX_LANDING_TICKS
        && (attempt.tick() < 2 || !context.abilities.is_grounded(attempt.state()))
    {
        attempt.step();
    }
    let history = from.map(|it| it.1.clone()).unwrap_or_default().extended(&mut attempt);
    let start = Arc::new(Played {
        snapshot: attempt.snapshot(),
        history,
        errands: Vec::new(),
        is_finished: false,
        grips: Grips::new(),
    });
    let mut known = Guide { errands: Vec::new(), ticks: 0, ..query.guide };
    known.obstructions.extend(context.forbidden_ground());
    let answer = context.answer(start, known, query.example);
    if progress.is_cancelled() {
        return Err(
            Code::Cancelled.error("the search for moves was cancelled, and nothing was saved")
        );
    }
    Ok(answer)
}

impl<'a> Context<'a> {
    fn answer(&self, start: Arc<Played<'a>>, known: Guide, example: Option<Arc<Guide>>) -> Answer {
        let won = |guide: Guide, win: Played| Answer {
            guide: Guide {
                errands: win.errands,
                ticks: win.history.ticks,
                grips: if self.level.game.is_external() { win.grips } else { Grips::new() },
                ..guide
            },
            win: Some(win.history),
            doubts: Vec::new(),
            ground: Vec::new(),
        };
        // Most levels need nothing but the routes that are known already.
        let is_sure = |id: &EntityId| has_a_sure_route(self.level, *id);
        let play_through = |guide: &Guide| {
            self.play_through(&start, guide.clone(), self.budget.min(MAX_RUN_TICKS) as u32)
        };
        if self.seeks_goal && self.is_at_the_start && self.level.rules.goals.iter().all(is_sure) {
            match play_through(&known) {
                Ok(win) => return won(known, win),
                Err(Failure::BadLuck) => {
                    return Answer {
                        guide: known,
                        win: None,
                        doubts: vec![Doubt::BadLuck],
                        ground: Vec::new(),
                    };
                }
                Err(_) => {}
            }
        }
        // They are made on first use, which must not be inside the thread pool.
        _ = (self.features(), self.buttons());
        self.analysis.prove_jumps();
        if let Some(example) =
            example.filter(|it| self.seeks_goal && it.ticks > 0 && it.is_needed())
        {
            let unobstructed = Guide { obstructions: Vec::new(), ..Guide::clone(&example) };
            let whole = Some(Guide::clone(&example)).filter(|it| *it != unobstructed);
            for guide in [unobstructed].into_iter().chain(whole) {
                if let Ok(win) = play_through(&guide) {
                    return won(guide, win);
                }
            }
        }
        let obstructions = known.obstructions.clone();
        let mut search = Ordering::new(self, known, start.clone());
        let is_complete = search.run();
        let Ordering { guide, winner, mut doubts, ground, .. } = search;
        if let Some(win) = winner {
            let win = self.prune(&start, &guide, win, self.budget / PRUNING_SHARE);
            return won(guide, win);
        }
        doubts.splice(..0, (!is_complete).then_some(Doubt::OutOfBudget));
        let ground = Vec::from_iter(ground.iter().map(|it| it.as_vec3() / 100.0));
        // With no better way to offer, a bot may as well try the ones that failed.
        Answer { guide: Guide { obstructions, ..guide }, win: None, doubts, ground }
    }
}

/// Finds the level's links, if the playtest's bot uses them and they have not been found yet.
pub fn find_links(playtest: &Playtest, query: Query, progress: &dyn Progress) -> Result<()> {
    if playtest.uses_links() && playtest.guide.get().is_none() && playtest.player().is_some() {
        let query = Query { explores: playtest.rules.goals.is_empty(), ..query };
        let mut guide = search(playtest, None, query, progress)?.guide;
        let is_in_doubt = |id: &EntityId| !has_a_sure_route(playtest, *id);
        // A search that found no finish has already been everywhere that it could.
        if playtest.seeks_pickups && guide.ticks > 0 && playtest.pickups().iter().any(is_in_doubt) {
            let query = Query { explores: true, guide: guide.clone(), ..Query::default() };
            guide = search(playtest, None, query, progress)?.with_errands_of(&guide);
        }
        _ = playtest.guide.set(Arc::new(guide));
    }
    Ok(())
}
