//! What a policy guest can see and do during a run.

pub mod routes;

use glam::{Vec2, Vec3};
use playcrew_project::{json, shorten};
use playcrew_sandbox::policy::{
    self as wit, ActionInfo, CameraView, CharacterInfo, Ending, Host, InputImports, Keys,
    ObservedEvent, Pad, RunImports, SenseImports, Sighting,
};
use playcrew_sandbox::{BaseHost, Hit};
use playcrew_scene::components::degrees_of;
use playcrew_scene::input_map::ActionKind;
use playcrew_scene::{EntityId, Value};
use playcrew_sim::{Gamepad, Gesture, MessageKind, Random};

use crate::report::point;
use crate::{Attempt, Evidence, Finding, Number, Severity};

/// Of findings, of metrics and of warnings, for one run.
const MAX_REMARKS: usize = 32;

pub struct Seat<'a> {
    pub attempt: Attempt<'a>,
    pub navigator: routes::Navigator,
    pub random: Random,
    seed: u64,
    pub findings: Vec<Finding>,
    pub ending: Option<Ending>,
}

impl<'a> Seat<'a> {
    pub fn new(attempt: Attempt<'a>, seed: u64) -> Self {
        Self {
            attempt,
            navigator: Default::default(),
            random: Random::guest(seed),
            seed,
            findings: Vec::new(),
            ending: None,
        }
    }

    fn give(&mut self, gesture: Gesture) {
        self.attempt.give(gesture).unwrap_or_else(|why| self.warn(why));
    }

    fn player_id(&self) -> Option<EntityId> {
        self.attempt.course().yardstick.player
    }
}

impl Host for Seat<'_> {}

impl BaseHost for Seat<'_> {
    fn random(&mut self) -> u32 {
        self.random.draw()
    }

    fn log(&mut self, text: &str) {
        let text = format!("{}: {text}", self.attempt.course().config.policy);
        self.attempt.referee.log(self.attempt.world.stage.frame, text, MessageKind::Log);
    }

    fn search_size(&self) -> usize {
        self.attempt.world.stage.scene.count()
    }
}

impl SenseImports for Seat<'_> {
    fn look(&mut self, id: EntityId) -> Option<Sighting> {
        let (position, stage) = (self.position(id)?.into(), &self.attempt.world.stage);
        let entity = stage.scene.get(id)?;
        let pose = wit::Pose {
            position,
            rotation: degrees_of(stage.scene.world_rotation(id)).into(),
            scale: stage.scene.world_scale(id).into(),
        };
        let (velocity, bounds) = (stage.velocity(id).into(), stage.bounds(id).into());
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
        let scene = &self.attempt.world.stage.scene;
        scene.is_active(id).then(|| scene.world_position(id))
    }

    fn character(&mut self, id: EntityId) -> Option<CharacterInfo> {
        let (position, stage) = (self.position(id)?, &self.attempt.world.stage);
        let it = stage.scene.get(id)?.components.character.as_ref()?;
        Some(CharacterInfo {
            feet: (position + it.offset - Vec3::Y * (it.height / 2.0).max(it.radius)).into(),
            height: it.height,
            radius: it.radius,
            grounded: stage.physics.is_grounded(id),
            move_speed: it.move_speed,
            jump_speed: it.jump_speed,
            gravity: it.gravity,
            step_height: it.step_height,
            max_slope: it.max_slope,
        })
    }

    fn tagged(&mut self, tag: String) -> Vec<EntityId> {
        self.attempt.world.stage.tagged(&tag).collect()
    }

    fn named(&mut self, name: String) -> Option<EntityId> {
        self.attempt.world.stage.scene.matches(&name).first().map(|it| it.id)
    }

    fn within(&mut self, centre: Vec3, radius: f32) -> Vec<EntityId> {
        let scene = &self.attempt.world.stage.scene;
        scene
            .active()
            .map(|it| it.id)
            .filter(|id| scene.world_position(*id).distance(centre) <= radius)
            .collect()
    }

    fn vars(&mut self, id: EntityId) -> Value {
        self.attempt.world.vars(id)
    }

    fn events(&mut self) -> Vec<ObservedEvent> {
        self.attempt
            .world
            .stage
            .events
            .iter()
            .map(|(event, _)| ObservedEvent(event.clone()))
            .collect()
    }

    fn camera(&mut self) -> Option<CameraView> {
        let stage @ playcrew_sim::Stage { scene, .. } = &self.attempt.world.stage;
        let (id, camera) =
            stage.game_camera().and_then(|it| Some((it.id, it.components.camera.as_ref()?)))?;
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
            .world
            .stage
            .input
            .map
            .actions
            .iter()
            .map(|(name, it)| ActionInfo { name: name.clone(), kind: kind(it.kind) })
            .collect()
    }

    fn raycast(&mut self, origin: Vec3, direction: Vec3, reach: f32) -> Option<Hit> {
        self.attempt
            .world
            .stage
            .physics
            .raycast(origin, direction, reach, |id| Some(id) != self.player_id())
            .map(Into::into)
    }

    fn overlap(&mut self, centre: Vec3, radius: f32) -> Vec<EntityId> {
        self.attempt.world.stage.physics.overlap(centre, radius, |id| Some(id) != self.player_id())
    }

    fn route(&mut self, start: Vec3, to: Vec3) -> Option<Vec<Vec3>> {
        self.attempt
            .course()
            .scout()?
            .opening()
            .surface
            .route(start, to)
            .filter(|it| it.1)
            .map(|it| it.0)
    }
}

impl InputImports for Seat<'_> {
    fn press_key(&mut self, key: String) {
        self.give(Gesture::Press(key));
    }

    fn hold_key(&mut self, key: String) {
        self.give(Gesture::Hold(key));
    }

    fn release_key(&mut self, key: String) {
        self.give(Gesture::Release(key));
    }

    fn set_action(&mut self, name: String, x: f32, y: f32, ticks: u32) {
        self.give(Gesture::Action(name, Vec2::new(x, y), ticks));
    }

    fn release_action(&mut self, name: String) {
        self.give(Gesture::ReleaseAction(name));
    }

    fn set_gamepad(&mut self, state: Pad) {
        let sticks = [state.left_stick, state.right_stick].map(|it| Vec2::new(it.x, it.y));
        let pad = Gamepad {
            sticks,
            triggers: [state.left_trigger, state.right_trigger],
            buttons: state.buttons,
        };
        self.give(Gesture::Gamepad(
            state.index.into(),
            if state.connected { pad } else { Gamepad::default() },
        ));
    }

    fn place_mouse(&mut self, x: f32, y: f32) {
        self.give(Gesture::PlaceMouse(Vec2::new(x, y)));
    }

    fn move_mouse(&mut self, dx: f32, dy: f32, scroll: f32) {
        self.give(Gesture::MoveMouse(Vec2::new(dx, dy), scroll));
    }

    fn set_mouse_button(&mut self, button: String, down: bool) {
        self.give(Gesture::MouseButton(button, down));
    }

    fn click(&mut self, target: EntityId) {
        self.give(Gesture::Click(target));
    }

    fn inject_event(&mut self, name: String, payload: Value, target: Option<EntityId>) {
        match self.attempt.course().config.is_scripted() {
            true => self.give(Gesture::Event(name, payload, target)),
            false => self.warn("only the `scripted` policy may inject events".into()),
        }
    }
}

impl RunImports for Seat<'_> {
    fn player(&mut self) -> Option<EntityId> {
        self.player_id()
    }

    fn goals(&mut self) -> Vec<EntityId> {
        self.attempt.referee.goals.pending().collect()
    }

    fn hazards(&mut self) -> Vec<EntityId> {
        self.attempt.course().yardstick.hazards.clone()
    }

    fn level_bounds(&mut self) -> wit::Bounds {
        self.attempt.course().yardstick.bounds.into()
    }

    fn controls(&mut self) -> Keys {
        let it = self.attempt.course().config.controls.clone();
        Keys { up: it.up, down: it.down, left: it.left, right: it.right, jump: it.jump }
    }

    fn completed(&mut self) -> bool {
        self.attempt.referee.run.completed
    }

    fn stuck(&mut self) -> bool {
        self.attempt.referee.stuck.is_stuck()
    }

    fn deaths(&mut self) -> u32 {
        self.attempt.referee.run.deaths.len() as u32
    }

    fn file_finding(&mut self, found: wit::Finding) {
        let Ok(category) = serde_json::from_value(json::to_value(&found.category)) else {
            return self.warn(format!(
                "a finding was dropped: `{}` is not a feedback category",
                found.category
            ));
        };
        let fingerprint = shorten(&found.fingerprint, 200);
        let severity = [Severity::Low, Severity::Medium, Severity::High, Severity::Critical]
            [found.severity as usize];
        self.findings.retain(|it| it.fingerprint != fingerprint || it.severity >= severity);
        let is_new = self.findings.iter().all(|it| it.fingerprint != fingerprint);
        if is_new && self.findings.len() >= MAX_REMARKS {
            self.warn(format!("findings were dropped: a run files at most {MAX_REMARKS}"));
        } else if is_new {
            let positions = found
                .position
                .map(Vec3::from)
                .filter(|it| it.is_finite())
                .map(point)
                .into_iter()
                .collect();
            self.findings.push(Finding {
                category,
                severity,
                summary: shorten(&found.summary, 300).into(),
                details: shorten(&found.details, 4000).into(),
                target: String::new(),
                fingerprint: fingerprint.into(),
                evidence: Evidence { positions, ..Evidence::default() },
            });
        }
    }

    fn record_metric(&mut self, name: String, amount: f64) {
        let metrics = &mut self.attempt.referee.run.metrics.0;
        if amount.is_finite()
            && name.len() <= 64
            && (metrics.len() < MAX_REMARKS || metrics.contains_key(&name))
        {
            metrics.insert(name, Some(Number(amount)));
        } else {
            self.warn(format!("a run has at most {MAX_REMARKS} metrics, each finite and with a name of up to 64 bytes"));
        }
    }

    fn warn(&mut self, text: String) {
        let text = format!("{}: {}", self.attempt.course().config.policy, shorten(&text, 500));
        let warnings = &mut self.attempt.referee.warnings;
        if warnings.len() < MAX_REMARKS && !warnings.contains(&text) {
            warnings.push(text);
        }
    }

    fn end(&mut self, how: Ending) {
        self.ending = Some(how);
    }
}
