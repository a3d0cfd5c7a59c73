//! The analysis of a level that its runs share: the survey, and a route graph for each layout.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use glam::IVec2;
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

/// A graph that is built by the first run that needs it.
type LazyGraph = Arc<OnceLock<Arc<RouteGraph>>>;

pub struct LevelAnalysis {
    pub survey: Survey,
    rules: LevelRules,
    initial_graph: OnceLock<Arc<RouteGraph>>,
    buttons: OnceLock<Buttons>,
    places: OnceLock<Vec<ReachablePlace>>,
    cells: OnceLock<FxHashSet<IVec2>>,
    /// Graphs with their layout's key, the most recently used first.
    graphs: Mutex<VecDeque<(u64, LazyGraph)>>,
}

impl LevelAnalysis {
    pub fn new(setup: Setup, player: EntityId) -> Self {
        let (initial_graph, buttons, places, cells, graphs) = Default::default();
        let (survey, rules) = (Survey::new(setup, player), setup.rules.clone());
        Self { survey, rules, initial_graph, buttons, places, cells, graphs }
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
    pub fn prepare(&self) {
        if self.places.get().is_none() {
            self.initial_graph().prove_from(self.survey.start);
        }
    }

    /// Every place that the initial graph leads to from the start.
    pub fn places(&self) -> &[ReachablePlace] {
        self.places.get_or_init(|| {
            self.initial_graph().places(self.survey.start.into(), &Overlay::default())
        })
    }

    /// The coverage cells of the reachable places.
    pub fn cells(&self) -> &FxHashSet<IVec2> {
        self.cells.get_or_init(|| self.places().iter().map(|it| cell_of(it.point)).collect())
    }

    /// The heights between the floors that lie over each other, lowest first.
    pub fn floor_cuts(&self) -> Vec<f32> {
        cuts(self.places().iter().map(|it| it.point), self.abilities().body.height)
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
