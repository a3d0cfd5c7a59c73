//! Tools that start, build, list and check components.

use playcrew_project::{Code, Error, Result, counted};
use playcrew_sandbox::Kind;
use playcrew_sandbox::build::Output;
use playcrew_studio::rights::{Reach, ToolCategory};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value as Json, json};

use crate::call::Call;
use crate::component_listing::listed;
use crate::components::{Language, Source, scaffold};
use crate::draft::Draft;
use crate::schema::Nothing;
use crate::studio::check_playtests;
use crate::tool::reads;
use crate::{Reply, Tool};

pub fn tools() -> Vec<Tool> {
    vec![
        reads(
            "component_list",
            list,
            "The policies, behaviors and loop templates that can be used, with the error of any that is broken.",
        ),
        reads(
            "component_check",
            check,
            "Checks the project's components, loop templates and loops, and runs none of them.",
        ),
        Tool::new(
            "component_new",
            ToolCategory::Code,
            Reach::Mutating,
            new,
            "Starts a bot in components/NAME, and returns its source: one that takes every pickup and then the goal. Give your own to `component_build`, and try it with `playtest_run` and `policy`.",
        ),
        Tool::new(
            "component_build",
            ToolCategory::Code,
            Reach::OpenWorld,
            build,
            "Builds components/NAME and installs it. The compiler runs outside the sandbox.",
        ),
    ]
}

fn all_listed(call: &Call) -> Result<Vec<Json>> {
    let mut all = Vec::new();
    for kind in Kind::ALL {
        for mut entry in listed(call.project, kind)? {
            entry["kind"] = kind.word().into();
            all.push(entry);
        }
    }
    Ok(all)
}

fn list(call: &Call, _: Nothing) -> Result<Reply> {
    let all = all_listed(call)?;
    let broken = all.iter().filter(|it| it.get("error").is_some()).count();
    Ok(Reply::new(
        format!("{} components, {broken} broken.", all.len()),
        json!({"components": all}),
    ))
}

fn check(call: &Call, _: Nothing) -> Result<Reply> {
    let text = |it: &Json, key: &str| it[key].as_str().map(String::from);
    let own = Vec::from_iter(all_listed(call)?.into_iter().filter(|it| it["origin"] != "built-in"));
    let checked = call.view(|studio| {
        let component = |it: &Json| {
            let outcome = match (it["kind"] == Kind::LoopTemplate.word(), text(it, "error")) {
                (true, _) => studio
                    .try_template(&text(it, "name").unwrap_or_default())
                    .and_then(|it| check_playtests(&it)),
                (false, error) => error.map_or(Ok(()), |it| Err(Code::InvalidComponent.error(it))),
            };
            (text(it, "origin").unwrap_or_default(), outcome)
        };
        let loops = studio.loops.values().map(|it| {
            let outcome = studio.check_loop(it).and_then(|()| check_playtests(it));
            (format!("the loop {}", it.name), outcome)
        });
        Ok(Vec::from_iter(own.iter().map(component).chain(loops)))
    })?;
    let broken = checked.iter().filter(|it| it.1.is_err()).count();
    let entry = |(what, outcome): &(String, Result<()>)| {
        let Err(Error { message, hint, .. }) = outcome else { return json!({"what": what}) };
        json!({"what": what, "error": message, "hint": hint})
    };
    let summary = format!("{} checked, {broken} broken.", counted(checked.len(), "file"));
    Ok(Reply::new(summary, json!({"checked": checked.iter().map(entry).collect::<Json>()}))
        .failing_if(broken > 0))
}

#[derive(Deserialize, JsonSchema)]
struct New {
    /// Small letters, digits and _.
    name: String,
    /// Default rust.
    #[serde(default)]
    lang: Language,
}

fn new(call: &Call, New { name, lang }: New) -> Result<Reply> {
    let (_, path) = scaffold(call.project, (Kind::Policy, lang), &name)?;
    let source = call.project.read_text(&path)?.map(|it| it.text);
    let summary =
        format!("Made {path}. The resource playcrew://wit/policy has all that a bot can call.");
    Ok(Reply::new(summary, json!({"path": path, "source": source})))
}

#[derive(Deserialize, JsonSchema)]
struct Build {
    name: String,
    /// Replaces its main file first, as an undo step.
    source: Option<String>,
}

fn build(call: &Call, Build { name, source }: Build) -> Result<Reply> {
    let it = Source::find(call.project, std::slice::from_ref(&name), None)?.remove(0);
    // Either would let a member change how its own work is judged.
    let steers_verdicts = it.kind() == Kind::LoopTemplate || it.kind().built_in(&name).is_ok();
    if steers_verdicts && call.member.is_some() {
        return Err(Code::PermissionDenied
            .error("only a person may build a loop template, or replace a built-in component"));
    }
    if let Some(source) = source {
        let path = it.main_file()?;
        Draft::commit(call, "component_build", |draft| {
            draft.write(path.clone(), source.clone());
            Ok(Reply::default())
        })?;
    }
    let installed = it.install(call.project, Output::Kept, call.client)?;
    Ok(Reply::new(format!("Installed {installed}."), json!({"installed": installed})))
}
