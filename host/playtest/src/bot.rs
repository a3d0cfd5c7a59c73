//! What a policy guest can see and do during a run.

mod links;
mod look_ahead;
mod routes;
mod steering;

use glam::{Vec2, Vec3};
use playcrew_project::digest::derived_seed;
use playcrew_project::{json, shorten};
use playcrew_results::{Evidence, FindingRecord, Fingerprint, Number, Severity, point};
use playcrew_routes::{Controller, Grips, LevelAnalysis, Performer};
use playcrew_sandbox::policy::{
    self as wit, ActionInfo, CameraView, CharacterInfo, Component, Destination, Ending, Host,
    InputImports, Instance, Keys, ObservedEvent, Pad, Persona, Progress, RunImports, SenseImports,
    Sighting,
};
use playcrew_sandbox::{BaseHost, Fault, Hit, Random};
use playcrew_scene::components::degrees_of;
use playcrew_scene::input_map::ActionKind;
use playcrew_scene::{EntityId, Gamepad, InputEvent, MessageKind, Value};

use crate::attempt::Attempt;
use crate::held::HeldControls;
use crate::rehearsal::Rehearsal;

/// The most findings, metrics or warnings that a bot can add to one run.
const MAX_PER_RUN: usize = 32;

pub struct BotHost<'a> {
    pub attempt: Attempt<'a>,
    pub guidance: links::Guidance,
    route_cache: routes::RouteCache,
    /// `None` if the level has no player.
    performer: Option<Performer<'a>>,
    rehearsal: Option<Rehearsal<'a>>,
    /// The grip on each kind of ground that has been stood on.
    pub grips: Grips,
    random: Random,
    seed: u64,
    pub(crate) findings: Vec<FindingRecord>,
    /// Set once the bot has ended its run.
    pub ending: Option<Ending>,
    /// The bot wants the run to go on once the level is completed.
    pub(crate) plays_on: bool,
    /// The bot does not decide before this tick.
    waking_tick: u32,
    /// The pickups that the player has not touched. Empty unless the bot asks for them.
    untouched: Vec<EntityId>,
    /// The pickup's script hears of the touch in the coming tick, so the run must not end yet.
    pub(crate) has_just_picked_up: bool,
    persona: Option<Persona>,
    /// The guest that serves the `navigator` import, and the tick of its first call.
    navigator: Option<(Instance, u32)>,
    held: HeldControls,
    /// How often the bot has looked ahead.
    forks: u32,
}

impl<'a> BotHost<'a> {
    pub fn new(attempt: Attempt<'a>, seed: u64) -> Self {
        let mut guidance = links::Guidance::default();
        guidance.guide = attempt.level().guide.get().cloned().unwrap_or_default();
        let abilities = attempt.level().analysis().map(LevelAnalysis::abilities);
        Self {
            attempt,
            guidance,
            performer: abilities.map(|it| Performer::new(Controller::new(it))),
            rehearsal: None,
            grips: Grips::new(),
            route_cache: Default::default(),
            random: Random::guest(seed),
            seed,
            findings: Vec::new(),
            ending: None,
            plays_on: false,
            waking_tick: 0,
            untouched: Vec::new(),
            has_just_picked_up: false,
            persona: None,
            navigator: None,
            held: HeldControls::default(),
            forks: 0,
        }
    }

    /// Starts a bot in this run.
    pub fn start(
        &mut self,
        policy: &Component,
        persona: Persona,
        options: &Value,
    ) -> Result<Instance, Fault> {
        self.persona = Some(persona);
        if policy.asks_for_pickups() {
            self.untouched = self.attempt.level().pickups();
        }
        let mut bot = policy.start()?;
        bot.begin(self, persona, options).map(|()| bot)
    }

    /// Has the bot give the coming tick's input.
    pub fn decide(&mut self, bot: &mut Instance, tick: u32) -> Result<(), Fault> {
        self.note_pickups();
        if tick < self.waking_tick { Ok(()) } else { bot.decide(self, tick) }
    }

    pub(crate) fn note_pickups(&mut self) {
        self.has_just_picked_up = false;
        if self.untouched.is_empty() {
            return;
        }
        let touched = self.attempt.level().pickups_touched(self.attempt.state(), &self.untouched);
        self.untouched.retain(|id| !touched.contains(id));
        self.has_just_picked_up = !touched.is_empty();
    }

    fn analysis(&self) -> Option<&'a LevelAnalysis> {
        self.attempt.level().analysis()
    }

    /// Tries something in a copy of the game, which draws other random numbers than the run will.
    fn rehearse<T>(&mut self, trial: impl FnOnce(&mut Rehearsal<'a>) -> T) -> Option<T> {
        let (abilities, snapshot) = (self.analysis()?.abilities(), self.attempt.snapshot());
        let rehearsal = self
            .rehearsal
            .get_or_insert_with(|| Rehearsal::new(self.attempt.level(), abilities, &snapshot));
        rehearsal.restore(&snapshot);
        rehearsal.attempt.session.reseed(derived_seed(self.seed, self.attempt.tick()));
        Some(trial(rehearsal))
    }

    /// The ticks that have been played in copies of the game, to try links.
    pub fn rehearsed_ticks(&self) -> u64 {
        self.rehearsal.as_ref().map_or(0, |it| it.ticks)
    }

    fn give(&mut self, event: InputEvent) {
        if let Err(why) = self.attempt.give(event) {
            self.warn(why);
        }
    }

    fn player_id(&self) -> Option<EntityId> {
        self.attempt.level().rules.player
    }
}

impl Host for BotHost<'_> {
    fn navigate(&mut self, to: &Destination) -> Result<Progress, Fault> {
        let now = self.attempt.tick();
        let (mut navigator, since) = match self.navigator.take() {
            Some(started) => started,
            None => {
                let persona = self.persona.expect("only a bot that has been started calls");
                (self.start(Component::navigator(), persona, &Value::None)?, now)
            }
        };
        let progress = navigator.navigate(self, now - since, to)?;
        self.navigator = Some((navigator, since));
        Ok(progress)
    }

    fn look_ahead(&mut self, steps: &[wit::look_ahead::Step]) -> Option<wit::look_ahead::Outcome> {
        self.play_ahead(steps)
    }

    fn give_step(&mut self, direction: Vec3, held: &[wit::Control]) {
        if let Some(performer) = &mut self.performer {
            self.held.give(&mut self.attempt, performer, direction, &look_ahead::controls(held));
        }
    }
}

impl BaseHost for BotHost<'_> {
    fn random(&mut self) -> u32 {
        self.random.draw()
    }

    fn log(&mut self, text: &str) {
        let text = format!("{}: {text}", self.attempt.level().config.policy);
        self.attempt.recorder.log(self.attempt.state().tick(), text, MessageKind::Log);
    }

    fn search_size(&self) -> usize {
        self.attempt.state().scene().count()
    }
}

impl SenseImports for BotHost<'_> {
    fn look(&mut self, id: EntityId) -> Option<Sighting> {
        let (position, state) = (self.position(id)?.into(), self.attempt.state());
        let entity = state.scene().get(id)?;
        let pose = wit::Pose {
            position,
            rotation: degrees_of(state.scene().world_rotation(id)).into(),
            scale: state.scene().world_scale(id).into(),
        };
        let (velocity, bounds) = (state.velocity(id).into(), state.bounds(id).into());
        Some(Sighting {
            id,
            name: entity.name.clone(),
            tags: entity.tags.clone(),
            pose,
            velocity,
            bounds,
        })
    }

    fn position(&mut self, id: EntityId) -> Option<Vec3> {
        let scene = self.attempt.state().scene();
        scene.is_active(id).then(|| scene.world_position(id))
    }

    fn character(&mut self, id: EntityId) -> Option<CharacterInfo> {
        let (position, state) = (self.position(id)?, self.attempt.state());
        let it = state.scene().get(id)?.components.character.as_ref()?;
        Some(CharacterInfo {
            feet: (position + it.offset - Vec3::Y * (it.height / 2.0).max(it.radius)).into(),
            height: it.height,
            radius: it.radius,
            grounded: state.is_grounded(id),
            move_speed: it.move_speed,
            jump_speed: it.jump_speed,
            gravity: it.gravity,
            step_height: it.step_height,
            max_slope: it.max_slope,
        })
    }

    fn tagged(&mut self, tag: String) -> Vec<EntityId> {
        self.attempt.state().tagged(&tag)
    }

    fn named(&mut self, name: String) -> Option<EntityId> {
        self.attempt.state().scene().matches(&name).first().map(|it| it.id)
    }

    fn within(&mut self, centre: Vec3, radius: f32) -> Vec<EntityId> {
        let scene = self.attempt.state().scene();
        scene
            .active()
            .map(|it| it.id)
            .filter(|id| scene.world_position(*id).distance(centre) <= radius)
            .collect()
    }

    fn vars(&mut self, id: EntityId) -> Value {
        self.attempt.session.vars(Some(id))
    }

    fn events(&mut self) -> Vec<ObservedEvent> {
        self.attempt
            .state()
            .events()
            .iter()
            .map(|(event, _)| ObservedEvent(event.clone()))
            .collect()
    }

    fn camera(&mut self) -> Option<CameraView> {
        let (state, scene) = (self.attempt.state(), self.attempt.state().scene());
        let (id, camera) =
            state.game_camera().and_then(|it| Some((it.id, it.components.camera.as_ref()?)))?;
        let [forward, up] =
            [Vec3::NEG_Z, Vec3::Y].map(|axis| (scene.world_rotation(id) * axis).into());
        Some(CameraView { position: scene.world_position(id).into(), forward, up, fov: camera.fov })
    }

    fn actions(&mut self) -> Vec<ActionInfo> {
        let kind = |kind| match kind {
            ActionKind::Button => wit::ActionKind::Button,
            ActionKind::Axis => wit::ActionKind::Axis,
            ActionKind::Axis2d => wit::ActionKind::Axis2d,
        };
        self.attempt
            .state()
            .input()
            .map
            .actions
            .iter()
            .map(|(name, it)| ActionInfo { name: name.clone(), kind: kind(it.kind) })
            .collect()
    }

    fn raycast(&mut self, origin: Vec3, direction: Vec3, reach: f32) -> Option<Hit> {
        self.attempt
            .state()
            .colliders()
            .raycast(origin, direction, reach, |id| Some(id) != self.player_id())
            .map(|it| Hit::new(it.entity, it.point, it.normal, it.distance))
    }

    fn overlap(&mut self, centre: Vec3, radius: f32) -> Vec<EntityId> {
        self.attempt.state().colliders().overlap(centre, radius, |id| Some(id) != self.player_id())
    }

    fn route(&mut self, start: Vec3, to: Vec3) -> Option<Vec<Vec3>> {
        self.attempt
            .level()
            .analysis()?
            .initial_graph()
            .surface
            .route(start, to)
            .filter(|(_, arrives)| *arrives)
            .map(|(points, _)| points)
    }
}

impl InputImports for BotHost<'_> {
    fn press_key(&mut self, key: String) {
        self.give(InputEvent::Press(key));
    }

    fn hold_key(&mut self, key: String) {
        self.give(InputEvent::Hold(key));
    }

    fn release_key(&mut self, key: String) {
        self.give(InputEvent::Release(key));
    }

    fn set_action(&mut self, name: String, x: f32, y: f32, ticks: u32) {
        self.give(InputEvent::Action(name, Vec2::new(x, y), ticks));
    }

    fn release_action(&mut self, name: String) {
        self.give(InputEvent::ReleaseAction(name));
    }

    fn set_gamepad(&mut self, state: Pad) {
        let sticks = [state.left_stick, state.right_stick].map(|it| Vec2::new(it.x, it.y));
        let pad = Gamepad {
            sticks,
            triggers: [state.left_trigger, state.right_trigger],
            buttons: state.buttons,
        };
        self.give(InputEvent::Gamepad(
            state.index.into(),
            if state.connected { pad } else { Gamepad::default() },
        ));
    }

    fn place_mouse(&mut self, x: f32, y: f32) {
        self.give(InputEvent::PlaceMouse(Vec2::new(x, y)));
    }

    fn move_mouse(&mut self, dx: f32, dy: f32, scroll: f32) {
        self.give(InputEvent::MoveMouse(Vec2::new(dx, dy), scroll));
    }

    fn set_mouse_button(&mut self, button: String, down: bool) {
        self.give(InputEvent::MouseButton(button, down));
    }

    fn click(&mut self, target: EntityId) {
        self.give(InputEvent::Click(target));
    }

    fn inject_event(&mut self, name: String, payload: Value, target: Option<EntityId>) {
        match self.attempt.level().config.is_scripted() {
            true => self.give(InputEvent::Event(name, payload, target)),
            false => self.warn("only the `scripted` policy may inject events".into()),
        }
    }
}

impl RunImports for BotHost<'_> {
    fn player(&mut self) -> Option<EntityId> {
        self.player_id()
    }

    fn goals(&mut self) -> Vec<EntityId> {
        self.attempt.recorder.goals.pending().collect()
    }

    fn hazards(&mut self) -> Vec<EntityId> {
        self.attempt.level().rules.hazards.clone()
    }

    fn pickups(&mut self) -> Vec<EntityId> {
        let scene = self.attempt.state().scene();
        self.untouched.iter().copied().filter(|id| scene.is_active(*id)).collect()
    }

    fn level_bounds(&mut self) -> wit::Bounds {
        self.attempt.level().rules.bounds.into()
    }

    fn controls(&mut self) -> Keys {
        let it = self.attempt.level().config.controls.clone();
        Keys { up: it.up, down: it.down, left: it.left, right: it.right, jump: it.jump }
    }

    fn completed(&mut self) -> bool {
        self.attempt.recorder.run.completed
    }

    fn stuck(&mut self) -> bool {
        self.attempt.recorder.stuck.is_stuck()
    }

    fn deaths(&mut self) -> u32 {
        self.attempt.recorder.run.deaths.len() as u32
    }

    fn file_finding(&mut self, found: wit::Finding) {
        let category = match serde_json::from_value(json::to_value(&found.category)) {
            Ok(category) => category,
            // The cause lists the categories.
            Err(cause) => {
                return self.warn(format!("a finding was dropped for its category: {cause}"));
            }
        };
        let fingerprint = Fingerprint::from(shorten(&found.fingerprint, 200).to_owned());
        let severity = [Severity::Low, Severity::Medium, Severity::High, Severity::Critical]
            [found.severity as usize];
        self.findings.retain(|it| it.fingerprint != fingerprint || it.severity >= severity);
        let is_new = self.findings.iter().all(|it| it.fingerprint != fingerprint);
        if is_new && self.findings.len() >= MAX_PER_RUN {
            self.warn(format!("findings were dropped: a run files at most {MAX_PER_RUN}"));
        } else if is_new {
            let positions = found
                .position
                .map(Vec3::from)
                .filter(|it| it.is_finite())
                .map(point)
                .into_iter()
                .collect();
            self.findings.push(FindingRecord {
                diagnosis: None,
                category,
                severity,
                summary: shorten(&found.summary, 300).into(),
                details: shorten(&found.details, 4000).into(),
                target: String::new(),
                fingerprint,
                evidence: Evidence { positions, ..Evidence::default() },
            });
        }
    }

    fn record_metric(&mut self, name: String, amount: f64) {
        let metrics = &mut self.attempt.recorder.run.metrics.0;
        if amount.is_finite()
            && name.len() <= 64
            && (metrics.len() < MAX_PER_RUN || metrics.contains_key(&name))
        {
            metrics.insert(name, Some(Number(amount)));
        } else {
            self.warn(format!("a run has at most {MAX_PER_RUN} metrics, each finite and with a name of up to 64 bytes"));
        }
    }

    fn warn(&mut self, text: String) {
        let text = format!("{}: {}", self.attempt.level().config.policy, shorten(&text, 500));
        let warnings = &mut self.attempt.recorder.warnings;
        if warnings.len() < MAX_PER_RUN && !warnings.contains(&text) {
            warnings.push(text);
        }
    }

    fn play_on(&mut self, goes_on: bool) {
        self.plays_on = goes_on;
    }

    fn sleep_until(&mut self, tick: u32) {
        self.waking_tick = tick;
    }

    fn end(&mut self, ending: Ending) {
        self.ending = Some(ending);
    }
}
