//! The Wander compiler, given this engine's components and a project's modules.

use std::sync::LazyLock;

use playcrew_project::{Code, Error, ProjectPath, Result};
use playcrew_sandbox::behavior::Component;
use playcrew_scene::{Inputs, Models, components};
use playcrew_wander::{Compiled, Program};

pub(crate) const PREFAB_PREFIX: &str = "prefab:";

pub fn compile(source: &str, inputs: &mut Inputs) -> Compiled {
    static COMPONENTS: LazyLock<Vec<playcrew_wander::Component>> = LazyLock::new(|| {
        let fields =
            |name| components::describe(name).into_iter().map(|it| (it.name, it.default)).collect();
        components::names()
            .map(|name| playcrew_wander::Component { name, fields: fields(name) })
            .collect()
    });
    let mut read = |path: &ProjectPath| Ok(inputs.text("module", path)?.text);
    playcrew_wander::compile(source, &COMPONENTS, Some(&mut read))
}

/// The program, or its first error with an excerpt. `place` formats a line and column of the
/// source.
pub fn program_of(compiled: Compiled, place: impl FnOnce(u32, u32) -> String) -> Result<Program> {
    let count = compiled.errors().count();
    let Some(first) = compiled.errors().next() else {
        return Ok(compiled.program.expect("there is a program unless there is an error"));
    };
    let others = if count > 1 { format!(" (and {} more)", count - 1) } else { String::new() };
    let message = format!("{} [{}]{others}\n{}", first.message, first.code, first.excerpt());
    let (line, column) = (first.line, first.column);
    let place = first
        .file
        .as_ref()
        .map_or_else(|| place(line, column), |file| format!("{file}:{line}:{column}"));
    Err(Error { hint: first.hint.clone(), ..Code::CompileError.error(message).at(place) })
}

/// The models and prefabs that a program names.
pub(crate) fn references(program: &Program) -> impl Iterator<Item = &str> {
    program
        .texts()
        .filter(|text| text.starts_with(Models::PREFIX) || text.starts_with(PREFAB_PREFIX))
}

/// A behavior component that holds the program and the runtime.
pub fn stand_alone(program: &Program) -> Vec<u8> {
    Component::stand_alone(
        &playcrew_wander::link(&[program]),
        &references(program).collect::<Vec<_>>(),
    )
}
