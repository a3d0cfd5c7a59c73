//! Loop templates: components, and loop files dropped beside them.

mod wire;

use std::collections::BTreeSet;

use playcrew_project::{Code, Error, Project, ProjectPath, Result};
use playcrew_sandbox::Kind;
use playcrew_sandbox::loops::{Component, Progress, Step};
use playcrew_scene::Value;

use crate::loops::{Loop, SUFFIX, Stage};
use crate::{Object, Studio};
use wire::View;

pub(super) enum Plan {
    Run,
    Skip(String),
    Change(Box<Stage>),
    End(String),
}

enum Template {
    File(Box<Loop>),
    Component(Component),
}

pub fn names(project: &Project) -> Result<BTreeSet<String>> {
    let mut names = Kind::LoopTemplate.names(project)?;
    names.extend(project.list(Kind::LoopTemplate.folder(), SUFFIX)?);
    Ok(names)
}

/// The JSON files in the templates' folder that are not named as loop files, without their suffix.
pub fn misnamed(project: &Project) -> Result<Vec<String>> {
    let (known, all) = (names(project)?, project.list(Kind::LoopTemplate.folder(), ".json")?);
    Ok(all.into_iter().filter(|it| !it.ends_with(".loop") && !known.contains(it)).collect())
}

fn load(project: &Project, name: &str) -> Result<Template> {
    let known = names(project)?;
    if !known.contains(name) && misnamed(project)?.iter().any(|it| it == name) {
        let path = format!("{}/{name}", Kind::LoopTemplate.folder());
        let error = format!("{path}.json is not read, since a loop file's name ends in {SUFFIX}");
        return Err(Code::InvalidLoop.error(error).hint(format!("rename it to {path}{SUFFIX}")));
    }
    if !known.contains(name) {
        return Err(Error::unknown("loop template", name, known));
    }
    let path = ProjectPath::new(format!("{}/{name}{SUFFIX}", Kind::LoopTemplate.folder()))?;
    match Loop::read(project, &path)? {
        Some(mut file) => {
            file.check_keys().and_then(|()| file.normalise()).map_err(|error| error.at(path))?;
            Ok(Template::File(file.into()))
        }
        None => Component::load(&Kind::LoopTemplate.find(project, name)?).map(Template::Component),
    }
}

pub fn describe(project: &Project, name: &str) -> Result<String> {
    match load(project, name)? {
        Template::File(file) => {
            Ok(if file.description.is_empty() { file.goal } else { file.description })
        }
        Template::Component(component) => Ok(component.describe()?),
    }
}

pub(super) fn define(studio: &Studio, name: &str, options: Object) -> Result<Loop> {
    let component = match load(studio.project, name)? {
        Template::File(_) if !options.is_empty() => {
            return Err(Code::InvalidArguments
                .error(format!("the template `{name}` is a file, and has no options")));
        }
        Template::File(file) => return Ok(*file),
        Template::Component(component) => component,
    };
    let invalid = |why: String| Code::InvalidLoop.error(why).at(format!("the template `{name}`"));
    let definition = component
        .define(&mut View::new(studio, 0), &Value::from_plain_json(&options.into()))?
        .map_err(invalid)?;
    Ok(Loop {
        description: component.describe()?,
        ..wire::from_guest(definition).map_err(invalid)?
    })
}

pub(super) fn plan(studio: &Studio, it: &Loop, next: &Stage) -> Result<Plan> {
    // The loop has its own copy of the stages, so it outlives its template.
    if !names(studio.project)?.contains(&it.template) {
        return Ok(Plan::Run);
    }
    let Template::Component(component) = load(studio.project, &it.template)? else {
        return Ok(Plan::Run);
    };
    let state = &it.state;
    let at = Progress {
        loop_: it.name.clone(),
        iteration: state.iteration,
        max_iterations: state.max_iterations,
    };
    let seed =
        u64::from(state.run) << 32 | u64::from(state.iteration) << 16 | state.stage_index as u64;
    Ok(match component.plan(&mut View::new(studio, seed), &at, &wire::stage_to_guest(next))? {
        Step::Run => Plan::Run,
        Step::Skip(reason) => Plan::Skip(reason),
        Step::End(reason) => Plan::End(reason),
        Step::Change(stage) => {
            let invalid = |why| {
                Code::InvalidLoop.error(format!(
                    "`{}` changed the stage `{}` wrongly: {why}",
                    it.template, next.id
                ))
            };
            let mut changed = wire::stage_from_guest(stage).map_err(invalid)?;
            changed.normalise(&it.stages[..state.stage_index]).map_err(invalid)?;
            studio.check_stage(&changed).map_err(|error| invalid(error.message))?;
            Plan::Change(changed.into())
        }
    })
}
