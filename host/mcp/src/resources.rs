//! What a client can read beside the tools: resources and prompts.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use playcrew_project::{Code, Error, Project, Result};
use playcrew_studio::playtests::{self, Files};
use playcrew_tools::WANDER_REFERENCE;
use serde_json::{Value as Json, json};

const REFERENCE: &str = "playcrew://wander/reference";
const POLICY_WIT: &str = "playcrew://wit/policy";
const PLAYTESTS: &str = "playcrew://playtests/";
/// Older playtests are not listed, but can be read through the URI templates.
const LISTED_PLAYTESTS: usize = 50;
const RUN_LOOP: &str = "run_loop";

pub fn resources(project: &Project) -> Result<Json> {
    let reference =
        json!({"uri": REFERENCE, "name": "Wander reference", "mimeType": "text/markdown"});
    let report = |id| json!({"uri": format!("{PLAYTESTS}{id}/report.json"), "name": format!("Report of {id}"), "mimeType": "application/json"});
    let wit = json!({"uri": POLICY_WIT, "name": "What a bot can call", "mimeType": "text/plain"});
    Ok([reference, wit]
        .into_iter()
        .chain(playtests::ids(project)?.into_iter().rev().take(LISTED_PLAYTESTS).map(report))
        .collect())
}

pub fn templates() -> Json {
    json!([
        {"uriTemplate": format!("{PLAYTESTS}{{id}}/report.json"), "name": "A playtest's report", "mimeType": "application/json"},
        {"uriTemplate": format!("{PLAYTESTS}{{id}}/heatmap.png"), "name": "A playtest's heatmap", "mimeType": "image/png"},
    ])
}

pub fn read(project: &Project, uri: &str) -> Result<Json> {
    let missing = || Code::NotFound.error(format!("there is no resource {uri}"));
    let playtest = uri
        .strip_prefix(PLAYTESTS)
        .and_then(|rest| rest.split_once('/'))
        .and_then(|(id, name)| Some((Files::of(id.parse().ok()?), name)));
    project.view(|| match playtest {
        Some((files, "report.json")) => Ok(json!({"uri": uri, "mimeType": "application/json", "text": project.read_text(&files.report)?.ok_or_else(missing)?.text})),
        Some((files, "heatmap.png")) => Ok(json!({"uri": uri, "mimeType": "image/png", "blob": BASE64_STANDARD.encode(project.read(&files.heatmap)?.ok_or_else(missing)?)})),
        _ if uri == REFERENCE => Ok(json!({"uri": uri, "mimeType": "text/markdown", "text": WANDER_REFERENCE})),
        _ if uri == POLICY_WIT => Ok(json!({"uri": uri, "mimeType": "text/plain", "text": include_str!("../../../wit/policy.wit")})),
        _ => Err(missing()),
    })
}

pub fn prompts() -> Json {
    json!([{"name": RUN_LOOP, "description": "Drive a studio loop to its end, playing each member in turn.", "arguments": [
        {"name": "loop", "description": "A loop or a template. Default playtest_fix_verify."},
        {"name": "goal", "description": "What this run is for."},
    ]}])
}

pub fn prompt(name: &str, arguments: &Json) -> Result<String> {
    if name != RUN_LOOP {
        return Err(Error::unknown("prompt", name, [RUN_LOOP]));
    }
    let given = |key: &str| arguments[key].as_str().filter(|text| !text.trim().is_empty());
    let mut start = json!({"loop": given("loop").unwrap_or("playtest_fix_verify")});
    playcrew_project::json::merge(&mut start, json!({"goal": given("goal")}));
    Ok(format!(
        "Run a Playcrew loop to its end. Call any tool that is not listed through `tool_call`.

1. Call `studio_overview`. If the loop {name} is not among its loops, call `studio_loop_define` with that name as `template`.
2. Call `studio_loop_start` with {start}.
3. For each assignment in the reply, get `studio_agent_brief` for its member with `loop_member: true`. Do the assignment as that member, in a subagent if you have them: keep to the brief's tools, and pass `as` on every call.
4. Send the reports to `studio_loop_advance`, and repeat from step 3 while the status is `running`.
5. If it is `awaiting_approval`, ask me, and pass on my answer as `approve`.
6. Tell me what changed, the figures before and after, and what is still open.",
        name = start["loop"]
    ))
}
