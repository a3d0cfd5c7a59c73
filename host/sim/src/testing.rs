//! Runs a script's `test` blocks, each in a fresh world.

use playcrew_game::{DT, Message};
use playcrew_project::{ProjectPath, Result, TextFile};
use playcrew_scene::input_map::InputMap;
use playcrew_scene::{Entity, EntityId, GameSettings, Inputs, MessageKind, Models, Scene};

use crate::scripts::{Body, Linker};
use crate::{Level, World};

/// The scene that a script is tested in. The scene's own scripts run too.
pub struct Testbed {
    pub scene: Scene,
    /// The entity that gets the script.
    pub subject: EntityId,
    /// Only the tests whose names contain this text are run.
    pub filter: String,
    pub max_ticks: u32,
}

impl Default for Testbed {
    fn default() -> Self {
        let mut subject = Entity::named("Subject");
        subject.components.mesh = Some(Box::default());
        Self::of(&subject)
    }
}

pub struct TestOutcome {
    pub name: String,
    pub ticks: u32,
    pub expectations: u32,
    /// Empty when it passed.
    pub failures: Vec<Message>,
    pub logs: Vec<Message>,
}

impl Testbed {
    /// A copy of the entity, alone and without its scripts.
    pub fn of(entity: &Entity) -> Self {
        let (mut copy, mut scene) = (Entity::named(&entity.name), Scene::default());
        (copy.tags, copy.vars, copy.components) =
            (entity.tags.clone(), entity.vars.clone(), entity.components.clone());
        let subject = scene.add(copy).expect("an empty scene has room");
        Self { scene, subject, filter: String::new(), max_ticks: 36_000 }
    }

    /// The scene with the script on its subject. That is the level's last script.
    pub fn level(&self, file: &TextFile, inputs: &mut Inputs) -> Result<Level> {
        let (mut linker, models) = (Linker::default(), Models::of(&self.scene, inputs)?);
        linker.add_scene(&self.scene, "the scene", inputs, |_, _| "the scene".into())?;
        let body = linker
            .program(&file.text, inputs, |line, column| format!("{}:{line}:{column}", file.name))?;
        linker.add_body(self.subject, "", &file.name, body);
        let parts = (self.scene.clone(), models, InputMap::load(inputs)?);
        Level::assemble(ProjectPath::new(GameSettings::DEFAULT_SCENE)?, parts, linker, inputs)
    }

    pub fn run(&self, file: &TextFile, inputs: &mut Inputs) -> Result<Vec<TestOutcome>> {
        let level = self.level(file, inputs)?;
        let (number, script) =
            level.scripts().enumerate().last().expect("it has the tested script");
        let Body::Wander(program) = &script.body else {
            unreachable!("it was compiled from source")
        };
        let run = |(test, name): (u32, &str)| {
            let (mut world, mut expectations) = (World::new(&level, 1), 0);
            let ended = (0..self.max_ticks).any(|_| {
                world.step();
                let now = playcrew_sandbox::behavior::Moment { dt: DT, ..world.state.now() };
                let progress = world.call(script.guest, |instance, world| {
                    instance.run_test(world, self.subject, number as u32, test, now)
                });
                let Some(progress) = progress else { return true };
                expectations = progress.expectations;
                progress.ended
            });
            let (mut failures, logs): (Vec<_>, _) =
                world.state.messages.drain(..).partition(|it| it.kind == MessageKind::RuntimeError);
            let text =
                format!("{}: the test was still waiting after {} ticks", file.name, self.max_ticks);
            if !ended {
                failures.push(Message { kind: MessageKind::RuntimeError, origin: None, text });
            }
            TestOutcome {
                name: name.into(),
                ticks: world.state.frame,
                expectations,
                failures,
                logs,
            }
        };
        Ok((0..)
            .zip(program.tests())
            .filter(|(_, name)| name.contains(&self.filter))
            .map(run)
            .collect())
    }
}
