//! A level under test: the game, the playtest's settings, and the rules that its runs are judged
//! by.

mod time_limit;

use std::sync::{Arc, OnceLock};

use glam::Vec3;
use playcrew_game::{Game, LevelRules, Observation, TICKS_PER_SECOND};
use playcrew_project::{Code, Result};
use playcrew_results::{Config, Floors, Place};
use playcrew_routes::{Buttons, Control, Guide, LevelAnalysis, Memo, MoveInput, Setup};
use playcrew_scene::EntityId;

pub struct TestLevel {
    pub game: Arc<dyn Game>,
    pub config: Config,
    pub rules: LevelRules,
    /// The game's warnings, and any about the arguments.
    pub warnings: Vec<String>,
    /// What the search for moves has found, once it has been run.
    pub guide: OnceLock<Arc<Guide>>,
    /// The bot may go for the pickups too.
    pub seeks_pickups: bool,
    /// It has to be set before the level is first analysed.
    pub memo: Arc<Memo>,
    analysis: OnceLock<Option<LevelAnalysis>>,
    route_seconds: OnceLock<f64>,
    pub(crate) first_grip: OnceLock<Option<(u64, Option<f32>)>>,
}

impl TestLevel {
    pub fn new(game: Arc<dyn Game>, config: Config) -> Result<Self> {
        let (name, rate) = (game.name(), game.ticks_per_second());
        if rate != TICKS_PER_SECOND {
            let error = Code::InvalidState.error(format!("{name} runs at {rate} ticks a second"));
            return Err(error.hint(format!("bots can play only at {TICKS_PER_SECOND}")));
        }
        let rules = LevelRules::new(&*game, config.player.as_ref(), config.seed)?;
        if rules.player.is_none() && config.needs_a_player() {
            let error =
                Code::NoPlayer.error(format!("{name}: no active entity is tagged `player`"));
            return Err(error.hint("add the tag to the player, or name it with `player`"));
        }
        let (guide, memo, analysis, route_seconds, first_grip) = Default::default();
        Ok(Self {
            warnings: game.warnings().into(),
            game,
            config,
            rules,
            guide,
            seeks_pickups: false,
            memo,
            analysis,
            route_seconds,
            first_grip,
        })
    }

    pub fn player(&self) -> Option<EntityId> {
        self.rules.player
    }

    pub fn setup(&self) -> Setup<'_> {
        let Self { game, rules, config, memo, .. } = self;
        Setup { game, rules, controls: &config.controls, seed: config.seed, memo }
    }

    /// The level's analysis, made on first use. `None` if there is no player.
    pub fn analysis(&self) -> Option<&LevelAnalysis> {
        let analyse = || self.player().map(|player| LevelAnalysis::new(self.setup(), player));
        self.analysis.get_or_init(analyse).as_ref()
    }

    /// Whether an action is held that walks the player. Another engine does not say which those are.
    pub(crate) fn holds_a_move(&self, state: &dyn Observation) -> bool {
        let is_held = |it: &MoveInput| match &it.control {
            Control::Action(name, _) => state.input().action(name).is_ok_and(|it| it.held),
            Control::Key(key) => state.input().is_down(key),
        };
        self.game.is_external()
            && self.analysis().is_some_and(|it| it.abilities().move_inputs.iter().any(is_held))
    }

    pub fn buttons(&self) -> &Buttons {
        self.analysis().expect("only a player has buttons").buttons(self.setup())
    }

    /// Learns the player's abilities and the level's routes now, and not when a run first asks.
    /// Returns how many places can be reached.
    pub fn prepare(&self) -> usize {
        let Some(analysis) = self.analysis() else { return 0 };
        analysis.prepare();
        analysis.ground().len()
    }

    pub fn floors(&self) -> Floors {
        self.prepare();
        let floors = |it: &LevelAnalysis| Floors {
            cuts: it.floor_cuts(),
            to_feet: it.abilities().to_feet.y,
        };
        self.analysis().map(floors).unwrap_or_default()
    }

    /// The place that a finding's fingerprint gives for this position. It includes the height only
    /// if there is another floor below.
    pub fn place_of(&self, feet: Vec3) -> Place {
        let is_upstairs = self.analysis().is_some_and(|it| {
            let (surface, below) =
                (&it.initial_graph().surface, feet - Vec3::Y * it.abilities().body.height);
            surface.nearest(below, surface.cell_size(), [0.0, f32::MAX], |_| true).is_some()
        });
        if is_upstairs { Place::with_height(feet) } else { Place::of(feet) }
    }
}
