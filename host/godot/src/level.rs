//! A level of a Godot game, as a [`Game`].

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use playcrew_game::rules::is_goal;
use playcrew_game::{
    Game, Observation, ScriptInfo, ScriptInput, Scripts, Session, TICKS_PER_SECOND,
};
use playcrew_project::{Code, Error, ProjectPath, Result, json, list_names};
use playcrew_scene::{EntityId, EventClass, GameSettings, Inputs, Scene, Value};
use serde::{Deserialize, Serialize};

use crate::copy::Copies;
use crate::engine::Engine;
use crate::pool::Pool;
use crate::program::Program;
use crate::protocol::{Description, Edit, Input, KEY_PREFIX, Launch, Request};
use crate::session::GodotSession;
use crate::settings::{Goal, Settings};
use crate::view::{PLAYER, View};
use crate::{consent, trials};

/// Among a playtest's files, this one says which version of the game was played.
const VERSION_FILE: &str = "godot.version.json";
/// About how many microseconds a tick takes, with its share of restoring states: at least, and for
/// each node on each physics step. It is not measured, so that every machine searches alike.
const TICK_COST: [f32; 2] = [500.0, 1.2];
const NOT_REPEATABLE: &str = "the game does not repeat itself with the same seed and input, so replays can differ, and verdicts compare unpaired runs";

#[derive(Clone, Default, Serialize, Deserialize)]
struct Version {
    copy: String,
    overrides: Vec<Edit>,
}

#[derive(Clone)]
struct Script {
    entity: EntityId,
    file: String,
    params: Vec<(String, Value)>,
    /// The player's script stands for all that read input.
    inputs: Vec<Input>,
}

#[derive(Clone)]
pub struct Level {
    /// The scene's file in the game.
    pub path: ProjectPath,
    /// What a playtest has to keep, so that it can be played again.
    pub files: BTreeMap<ProjectPath, Arc<[u8]>>,
    pub warnings: Vec<String>,
    /// The user's own folder of the game.
    pub(crate) folder: PathBuf,
    pub(crate) engine: Arc<Engine>,
    pub(crate) loaded: Arc<View>,
    pub(crate) description: Arc<Description>,
    version: Version,
    scripts: Arc<[Script]>,
    repeats: bool,
}

impl Level {
    /// The level of a project whose `game.json` has these settings, or of a stored playtest.
    pub fn read(mut inputs: Inputs, settings: &Settings) -> Result<Self> {
        Self::open(&mut inputs, settings)?.checked(settings)?.with_files(inputs)
    }

    /// Starts the level in Godot's own window.
    pub fn in_a_window(&self, seed: u64) -> Result<Box<dyn Session>> {
        let Pool { program, copy, .. } = &*self.engine.pool;
        let pool = Arc::new(Pool::new(program.clone(), copy.clone(), true));
        let engine = Arc::new(Engine { pool, ..Engine::clone(&self.engine) });
        let session = GodotSession::start(engine, View::clone(&self.loaded), seed);
        session.view().check()?;
        Ok(Box::new(session))
    }

    pub(crate) fn open(inputs: &mut Inputs, settings: &Settings) -> Result<Self> {
        let folder = settings.folder(inputs.project())?;
        consent::require(&folder)?;
        let (program, copies) = (Program::find()?, Copies::of(&folder)?);
        let version = match inputs.optional_text(VERSION_FILE)? {
            Some(file) => file.parse()?,
            None => {
                let copy = copies.update(&program, inputs.project().root())?;
                Version { copy, overrides: Vec::new() }
            }
        };
        let (Settings { scene, menu, player, hazards, checkpoints, pickups, portals, .. }, goal) =
            (settings.clone(), settings.goal());
        let goals = if let Goal::Nodes(it) = goal { vec![it.to_owned()] } else { Vec::new() };
        let (level, overrides) = Default::default();
        let mut engine = Engine {
            pool: Arc::new(Pool::new(program, copies.open(&version.copy)?, false)),
            launch: Launch {
                scene,
                menu,
                player,
                goals,
                hazards,
                checkpoints,
                pickups,
                portals,
                level,
                overrides,
            },
            settings: GameSettings::load(inputs)?,
            inputs: Vec::new(),
            are_pickups_goals: goal == Goal::AllPickups,
        };
        let mut view = View::default();
        match goal {
            Goal::Point(position) => view.add_goal_point(position),
            Goal::Signal(name) => {
                engine.settings.playtest_events.insert(name.into(), EventClass::Objective);
            }
            _ => {}
        }
        let (pool, mut warnings) = (engine.pool.clone(), Vec::new());
        let ticket = pool.ticket();
        engine.start(ticket, 1, &mut view)?;
        let mut lease = pool.lease(ticket)?;
        let description = lease.call(&Request::Describe)?.description.unwrap_or_default();
        if !lease.reports_errors() {
            warnings.push("script errors are not seen, since that takes Godot 4.5".into());
        }
        drop(lease);
        pool.release(ticket);
        (engine.inputs, engine.launch.level) =
            (description.inputs.clone(), description.scene.clone());
        // Sessions begin with what their own start logs.
        (view.messages, view.script_errors) = Default::default();
        let ending = trials::ending_inputs(&Arc::new(engine.clone()), &view)?;
        engine.inputs.retain(|it| !ending.contains(&it.name));
        let repeats = trials::repeats(&Arc::new(engine.clone()), &view);
        warnings.extend((!repeats).then(|| NOT_REPEATABLE.into()));
        let level = Self {
            path: ProjectPath::new(description.scene.trim_start_matches("res://"))?,
            files: BTreeMap::new(),
            warnings,
            folder,
            engine: Arc::new(engine),
            loaded: Arc::new(view),
            description: Arc::new(description),
            version: Version { copy: version.copy, overrides: Vec::new() },
            scripts: Arc::new([]),
            repeats,
        };
        level.with_overrides(version.overrides)
    }

    /// Refuses a goal that is not there, and warns of other settings that name nothing.
    pub(crate) fn checked(mut self, settings: &Settings) -> Result<Self> {
        let (scene, Description { nodes, signals, .. }) = (&self.loaded.scene, &*self.description);
        let is_in_the_level = scene.iter().any(is_goal);
        match settings.goal() {
            Goal::Signal(name) if !signals.iter().any(|it| it == name) => {
                return Err(Error::unknown("signal", name, signals));
            }
            Goal::Nodes(name) if !is_in_the_level => {
                let names = nodes.iter().filter_map(|it| it.rsplit('/').next());
                return Err(Error::unknown("node for the goal", name, names));
            }
            Goal::AllPickups if !is_in_the_level => {
                let error = Code::NotFound.error("the goal is all pickups, and the level has none");
                return Err(error.hint("name them as `pickups` in game.json"));
            }
            _ => {}
        }
        let Settings { hazards, checkpoints, pickups, portals, .. } = settings;
        let roles = [
            ("hazard", hazards),
            ("checkpoint", checkpoints),
            ("pickup", pickups),
            ("portal", portals),
        ];
        let unmatched = roles.into_iter().filter(|it| !scene.iter().any(|own| own.has_tag(it.0)));
        let unmatched = unmatched.flat_map(|it| it.1).cloned();
        self.warnings
            .extend(list_names("game.json names these, and the level has none", unmatched));
        Ok(self)
    }

    fn with_files(mut self, inputs: Inputs) -> Result<Self> {
        let own = std::mem::replace(&mut self.files, inputs.into_files());
        self.files.extend(own);
        Ok(self)
    }

    pub(crate) fn overrides(&self) -> &[Edit] {
        &self.version.overrides
    }

    fn with_overrides(&self, more: Vec<Edit>) -> Result<Self> {
        let (mut level, mut engine) = (self.clone(), Engine::clone(&self.engine));
        level.version.overrides.extend(more);
        engine.launch.overrides = level.version.overrides.clone();
        level.files.insert(
            ProjectPath::new(VERSION_FILE)?,
            json::pretty(&level.version).as_bytes().into(),
        );
        level.engine = Arc::new(engine);
        let mut view = level.start(1).view().clone();
        view.check()?;
        (view.messages, view.script_errors) = Default::default();
        view.mark_loaded();
        let script = |it: &playcrew_scene::Entity| Script {
            entity: it.id,
            file: view.script_of(it.id).map(|it| it.file.clone()).unwrap_or_default(),
            params: it.vars.clone().into_iter().collect(),
            inputs: if it.id == PLAYER { level.engine.inputs.clone() } else { Vec::new() },
        };
        let scripted = view.scene.iter().filter(|it| it.id == PLAYER || !it.behaviors.is_empty());
        level.scripts = scripted.map(script).collect();
        level.loaded = Arc::new(view);
        Ok(level)
    }

    /// The level with the edits that make its scene into this one. No file of the game changes.
    pub fn edited(&self, scene: &Scene) -> Result<Self> {
        self.with_overrides(self.loaded.edits_to(scene))
    }

    pub(crate) fn start(&self, seed: u64) -> GodotSession {
        GodotSession::start(self.engine.clone(), View::clone(&self.loaded), seed)
    }
}

impl ScriptInfo for Script {
    fn entity(&self) -> EntityId {
        self.entity
    }

    fn name(&self) -> &str {
        &self.file
    }

    fn texts(&self) -> Option<Vec<&str>> {
        None
    }

    fn inputs(&self) -> Option<Vec<ScriptInput<'_>>> {
        let names = self.inputs.iter().map(|it| &*it.name);
        Some(
            names
                .map(|it| {
                    it.strip_prefix(KEY_PREFIX).map_or(ScriptInput::Action(it), ScriptInput::Key)
                })
                .collect(),
        )
    }

    fn param_defaults(&self) -> Vec<(&str, &Value)> {
        self.params.iter().map(|(name, value)| (name.as_str(), value)).collect()
    }
}

impl Game for Level {
    fn name(&self) -> &str {
        self.path.as_str()
    }

    /// A tick is a frame. Godot takes as many physics steps in it as the game's own rate asks.
    fn ticks_per_second(&self) -> u32 {
        TICKS_PER_SECOND
    }

    fn settings(&self) -> &GameSettings {
        &self.engine.settings
    }

    fn loaded(&self) -> &dyn Observation {
        &*self.loaded
    }

    fn reset(&self, seed: u64) -> Box<dyn Session> {
        Box::new(self.start(seed))
    }

    fn with_scene(&self, scene: Scene) -> Arc<dyn Game> {
        Arc::new(self.edited(&scene).unwrap_or_else(|error| {
            // Every run of it then fails for that reason.
            let mut view = View::clone(&self.loaded);
            view.failure = Some(error.message);
            Self { loaded: Arc::new(view), ..self.clone() }
        }))
    }

    fn scripts(&self) -> Scripts<'_> {
        Box::new(self.scripts.iter().map(|it| it as &dyn ScriptInfo))
    }

    fn warnings(&self) -> &[String] {
        &self.warnings
    }

    fn not_simulated(&self) -> Option<String> {
        (!self.repeats).then(|| "the game does not repeat itself".into())
    }

    fn is_external(&self) -> bool {
        true
    }

    fn repeats(&self) -> bool {
        self.repeats
    }

    fn tick_cost(&self) -> Option<f32> {
        let Description { node_count, physics_rate, .. } = *self.description;
        let steps = (physics_rate as f32 / TICKS_PER_SECOND as f32).max(1.0);
        Some(TICK_COST[0] + TICK_COST[1] * node_count as f32 * steps)
    }
}
