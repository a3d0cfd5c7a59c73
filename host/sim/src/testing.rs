//! Runs a script's `test` blocks, each in a fresh world.

use std::sync::Arc;

use playcrew_project::{Result, TextFile};
use playcrew_scene::input_map::InputMap;
use playcrew_scene::{Entity, EntityId, Models, Scene};

use crate::scripts::Script;
use crate::{Message, MessageKind, Scripts, Stage, World};

/// Where a script is tested. No other script runs there.
pub struct Testbed {
    pub scene: Scene,
    /// The entity that has the script.
    pub subject: EntityId,
    /// Only the tests whose names contain this.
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
    /// Empty when it passed.
    pub failures: Vec<Message>,
    pub logs: Vec<Message>,
}

impl Testbed {
    /// A copy of the entity, alone.
    pub fn of(entity: &Entity) -> Self {
        let (mut copy, mut scene) = (Entity::named(&entity.name), Scene::default());
        (copy.tags, copy.vars, copy.components) =
            (entity.tags.clone(), entity.vars.clone(), entity.components.clone());
        let subject = scene.add(copy).expect("an empty scene has room");
        Self { scene, subject, filter: String::new(), max_ticks: 36_000 }
    }

    pub fn run(self, file: &TextFile) -> Result<Vec<TestOutcome>> {
        let stage = Stage::new(self.scene, Models::default(), InputMap::standard());
        let mut scripts = Scripts::default();
        let body =
            scripts.program(&file.text, |line, column| format!("{}:{line}:{column}", file.name))?;
        let names: Vec<String> = scripts.programs[&file.text].tests().map(String::from).collect();
        scripts.all.push(Script {
            entity: self.subject,
            name: file.name.clone(),
            label: file.name.clone(),
            body,
        });
        let scripts = Arc::new(scripts.link()?);
        let run = |(test, name)| {
            let mut world = World::start(stage.clone(), scripts.clone(), 1);
            let ended = (0..self.max_ticks).any(|_| {
                world.step();
                let now = world.stage.now();
                world.call(0, |instance, world| instance.run_test(world, 0, test, now))
                    != Some(false)
            });
            let (mut failures, logs): (Vec<_>, _) =
                world.stage.messages.drain(..).partition(|it| it.kind == MessageKind::RuntimeError);
            let text =
                format!("{}: the test was still waiting after {} ticks", file.name, self.max_ticks);
            failures.extend((!ended).then_some(Message {
                kind: MessageKind::RuntimeError,
                origin: None,
                text,
            }));
            TestOutcome { name, ticks: world.stage.frame, failures, logs }
        };
        Ok((0..).zip(names).filter(|(_, name)| name.contains(&self.filter)).map(run).collect())
    }
}
