//! Tools that make behavior components, from Wander or from Rust.

use playcrew_project::{ProjectPath, Result, json};
use playcrew_sandbox::Kind;
use playcrew_sandbox::build::Output;
use playcrew_scene::Inputs;
use playcrew_sim::wander;
use playcrew_studio::rights::{Reach, ToolCategory};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use super::wander::ScriptRef;
use crate::call::Call;
use crate::components::Source;
use crate::{Reply, Tool};

pub fn tools() -> Vec<Tool> {
    vec![
        Tool::new(
            "wander_compile_native",
            ToolCategory::Code,
            Reach::Mutating,
            compile,
            "Compiles a Wander script to a stand-alone component, which `behavior_set` takes as a `file`. It runs no faster than its source.",
        ),
        Tool::new(
            "native_build",
            ToolCategory::Code,
            Reach::OpenWorld,
            build,
            "Builds the Rust behavior crates in components/ into behaviors/NAME.wasm. Cargo fetches their dependencies and runs their build scripts, outside the sandbox.",
        ),
    ]
}

#[derive(Deserialize, JsonSchema)]
struct Compile {
    #[serde(flatten)]
    script: ScriptRef,
    /// A `.wasm` file. Default: behaviors/NAME.wasm, after the script's name.
    out: Option<String>,
}

fn compile(call: &Call, Compile { script, out }: Compile) -> Result<Reply> {
    let mut inputs = Inputs::new(call.project);
    let file = script.read(call, &mut inputs)?;
    let stem = file
        .name
        .rsplit('/')
        .next()
        .unwrap_or_default()
        .trim_end_matches(".wander")
        .replace(|it: char| !it.is_alphanumeric(), "_");
    let path = ProjectPath::for_writing(
        &out.unwrap_or(format!("{}/{stem}.wasm", Kind::Behavior.folder())),
        ".wasm",
    )?;
    let program = wander::program_of(wander::compile(&file.text, &mut inputs), |line, column| {
        format!("{}:{line}:{column}", file.name)
    })?;
    let component = wander::stand_alone(&program);
    let reply =
        Reply::new(format!("Wrote {path}."), json!({"path": path, "bytes": component.len()}));
    call.change_game(|writes| {
        writes.put(path.clone(), component);
        Ok(reply)
    })
}

#[derive(Deserialize, JsonSchema)]
struct Build {
    /// Only this crate.
    name: Option<String>,
}

fn build(call: &Call, Build { name }: Build) -> Result<Reply> {
    let sources = Source::find(call.project, name.as_slice(), Some(Kind::Behavior))?;
    let installed = sources.iter().map(|it| it.install(call.project, Output::Kept, call.client));
    let installed = installed.collect::<Result<Vec<_>>>()?;
    Ok(Reply::new(
        format!("Components built: {}.", installed.len()),
        json!({"installed": json::to_value(installed)}),
    ))
}
