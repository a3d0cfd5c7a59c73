//! Runs a script's `test` blocks, each in a fresh world.

use std::sync::Arc;

use playcrew_project::{Code, Result, TextFile};
use playcrew_scene::input_map::InputMap;
use playcrew_scene::{Entity, Models, Scene};

use crate::scripts::Script;
use crate::{MessageKind, Scripts, Stage, World};

const MAX_TICKS: u32 = 36_000;

pub struct TestOutcome {
    pub name: String,
    /// Empty when it passed.
    pub failures: Vec<String>,
}

pub fn run_tests(file: &TextFile) -> Result<Vec<TestOutcome>> {
    let mut subject = Entity::named("Subject");
    subject.components.mesh = Some(Box::default());
    let mut scene = Scene::default();
    let entity = scene.add(subject).map_err(|why| Code::InternalError.error(why))?;
    let stage = Stage::new(scene, Models::default(), InputMap { actions: Default::default() });

    let mut scripts = Scripts::default();
    let body = scripts.program(&file.text, |line, column| format!("{}:{line}:{column}", file.name))?;
    let names: Vec<String> = scripts.programs[&file.text].tests().map(String::from).collect();
    scripts.all.push(Script { entity, name: file.name.clone(), label: file.name.clone(), body });
    let scripts = Arc::new(scripts.link()?);

    let run = |(test, name)| {
        let mut world = World::start(stage.clone(), scripts.clone(), 1);
        let ended = (0..MAX_TICKS).any(|_| {
            world.step();
            let now = world.stage.now();
            world.call(0, |instance, world| instance.run_test(world, 0, test, now)) != Some(false)
        });
        let errors = world.stage.messages.iter().filter(|it| it.kind == MessageKind::RuntimeError);
        let timeout = (!ended).then(|| format!("{}: the test was still waiting after {MAX_TICKS} ticks", file.name));
        TestOutcome { name, failures: errors.map(ToString::to_string).chain(timeout).collect() }
    };
    Ok((0..).zip(names).map(run).collect())
}
