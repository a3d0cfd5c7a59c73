//! The analysis of a level that its runs share: the survey, and a route graph for each layout.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use glam::{IVec2, Vec3};
use playcrew_game::{LevelRules, Observation};
use playcrew_scene::EntityId;
use rustc_hash::FxHashSet;

use crate::abilities::Abilities;
use crate::buttons::Buttons;
use crate::floors::cuts;
use crate::geometry::cell_of;
use crate::graph::{Overlay, ReachablePlace, RouteGraph};
use crate::layout::Layout;
use crate::setup::Setup;
use crate::survey::Survey;

/// The most graphs that are kept, and the most patches in all of them.
const CACHE_SIZE: [usize; 2] = [32, 100_000];
const MAX_SMALL_PATCHES: usize = 1200;
/// On a vast level where this share of the ground can be walked to, the rest is only scenery.
const MIN_WALKED_SHARE: f32 = 0.9;

/// A graph that is built by the first run that needs it.
type LazyGraph = Arc<OnceLock<Arc<RouteGraph>>>;

pub struct LevelAnalysis {
    pub survey: Survey,
    rules: LevelRules,
    initial_graph: OnceLock<Arc<RouteGraph>>,
    buttons: OnceLock<Buttons>,
    places: OnceLock<Vec<ReachablePlace>>,
    walked_ground: OnceLock<Option<Vec<Vec3>>>,
    cells: OnceLock<FxHashSet<IVec2>>,
    /// Graphs with their layout's key, the most recently used first.
    graphs: Mutex<VecDeque<(u64, LazyGraph)>>,
}

impl LevelAnalysis {
    pub fn new(setup: Setup, player: EntityId) -> Self {
        let (initial_graph, buttons, places, walked_ground, cells, graphs) = Default::default();
        let (survey, rules) = (Survey::new(setup, player), setup.rules.clone());
        Self { survey, rules, initial_graph, buttons, places, walked_ground, cells, graphs }
    }

    pub fn abilities(&self) -> &Abilities {
        &self.survey.abilities
    }

    pub fn buttons(&self, setup: Setup) -> &Buttons {
        self.buttons.get_or_init(|| Buttons::learn(setup, self.abilities()))
    }

    /// Whether a graph of another layout is quick to build.
    pub fn is_small(&self) -> bool {
        self.initial_graph().surface.patches().len() <= MAX_SMALL_PATCHES
    }

    /// The route graph of the level before anyone has played.
    pub fn initial_graph(&self) -> &Arc<RouteGraph> {
        self.initial_graph
            .get_or_init(|| Arc::new(RouteGraph::new(&self.survey, self.rules.initial(), None)))
    }

    /// Proves the initial graph's jumps on every core. A run must not call it, since a thread
    /// that waits for the pool may take up another run.
    pub fn prove_jumps(&self) {
        if self.places.get().is_none() {
            self.initial_graph().prove_from(self.survey.start);
        }
    }

    /// Does on every core what runs would do one at a time. Runs on open country meet few of its
    /// jumps, so there those are left until they are needed.
    pub fn prepare(&self) {
        if self.walked_ground().is_none() {
            self.prove_jumps();
        }
    }

    /// The places that can be walked to, if the level is vast and those are nearly all of it.
    fn walked_ground(&self) -> Option<&[Vec3]> {
        let find = || {
            let graph = Some(self.initial_graph()).filter(|it| it.is_vast())?;
            let (surface, start) = (&graph.surface, graph.spot_at(self.survey.start)?);
            let island = surface.patch(surface.patch_of(start)).island;
            let area = |it| surface.area(it);
            let walked: f32 =
                surface.patches().iter().filter(|it| it.island == island).map(area).sum();
            let all: f32 = surface.patches().iter().map(area).sum();
            (walked >= MIN_WALKED_SHARE * all).then(|| graph.places_on(island).collect())
        };
        self.walked_ground.get_or_init(find).as_deref()
    }

    /// A point on each place that counts for coverage and for maps.
    pub fn ground(&self) -> Vec<Vec3> {
        self.walked_ground()
            .map_or_else(|| self.places().iter().map(|it| it.point).collect(), Vec::from)
    }

    /// Every place that the initial graph leads to from the start.
    pub fn places(&self) -> &[ReachablePlace] {
        self.places.get_or_init(|| {
            self.initial_graph().places(self.survey.start.into(), &Overlay::default())
        })
    }

    /// The coverage cells of the reachable places.
    pub fn cells(&self) -> &FxHashSet<IVec2> {
        self.cells.get_or_init(|| self.ground().into_iter().map(cell_of).collect())
    }

    /// The heights between the floors that lie over each other, lowest first.
    pub fn floor_cuts(&self) -> Vec<f32> {
        cuts(self.ground().into_iter(), self.abilities().body.height)
    }

    /// The route graph for the layout in this state.
    pub fn graph(&self, state: &dyn Observation) -> Arc<RouteGraph> {
        let key = Layout::key_of(&self.survey, state);
        if key == self.initial_graph().layout.key {
            return self.initial_graph().clone();
        }
        let mut cache = self.graphs.lock().unwrap_or_else(PoisonError::into_inner);
        let known = cache.iter().position(|it| it.0 == key).and_then(|at| cache.remove(at));
        cache.truncate(
            CACHE_SIZE[0].min(CACHE_SIZE[1] / self.initial_graph().surface.patches().len().max(1)),
        );
        cache.push_front(known.unwrap_or_else(|| (key, Arc::default())));
        let slot = cache[0].1.clone();
        drop(cache);
        let base = (!self.is_small()).then(|| self.initial_graph().clone());
        slot.get_or_init(|| Arc::new(RouteGraph::new(&self.survey, state, base))).clone()
    }
}
