//! The tools for a Blender that stays open.

use playcrew_external::blender::bridge::Session;
use playcrew_external::blender::files::FileSnapshot;
use playcrew_external::blender::{self, Blender, BlenderReply, BlenderRequest};
use playcrew_external::job::Access;
use playcrew_project::{Code, Result, json};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use super::dcc::{
    Destination, Limit, Placing, Script, blender_tool, reply_data, script_reply, source,
};
use crate::call::Call;
use crate::schema::Nothing;
use crate::{Reply, Tool};

pub fn tools() -> Vec<Tool> {
    vec![
        blender_tool(
            "dcc_install_addon",
            install_addon,
            "Installs and enables the bridge add-on in the user's Blender, so that they can open it to the `dcc_session` tools.",
        ),
        blender_tool(
            "dcc_session_start",
            start,
            "Starts a Blender that stays open for the other `dcc_session` tools, confined as `dcc_run_script` is.",
        ),
        blender_tool(
            "dcc_session_status",
            status,
            "Whether a Blender is open to us, and what its scene holds.",
        ),
        blender_tool("dcc_session_exec", exec, "Runs Python in the open Blender."),
        blender_tool(
            "dcc_session_send",
            send,
            "Adds a model of the project to the open Blender's scene.",
        ),
        blender_tool(
            "dcc_session_pull_selection",
            pull_selection,
            "Saves what is selected in the open Blender as a model of the project.",
        ),
        blender_tool(
            "dcc_session_stop",
            stop,
            "Ends the Blender that `dcc_session_start` opened, and says where its scene is saved. The user's own only stops listening.",
        ),
    ]
}

fn open_session(call: &Call) -> Result<Session> {
    Session::find(call.project).ok_or_else(|| {
        Code::InvalidState
            .error("no Blender is open to us")
            .hint("call `dcc_session_start`, or have the human press Open the bridge, in Blender's Playcrew sidebar")
    })
}

fn work(call: &Call, work: BlenderRequest, limit: Limit) -> Result<BlenderReply> {
    open_session(call)?.work(call.project, work, limit.seconds()?, &|| call.client.is_cancelled())
}

fn install_addon(call: &Call, _: Nothing) -> Result<Reply> {
    let done = Blender::find()?.install_addon(call.project, &|| call.client.is_cancelled())?;
    let summary = "Installed. Start Blender anew, and press Open the bridge under Playcrew in the 3D viewport's sidebar (N).";
    Ok(Reply::new(summary, json!({"addon": done.result, "version": done.scene["version"]})))
}

#[derive(Deserialize, JsonSchema)]
struct Start {
    /// A model or .blend to open. Default: an empty scene.
    path: Option<String>,
    /// Shows Blender's window, for the human to work in too. Default false.
    #[serde(default)]
    window: bool,
}

fn start(call: &Call, Start { path, window }: Start) -> Result<Reply> {
    let (open, blender) = (path.map(|it| source(call, &it)).transpose()?, Blender::find()?);
    let access = Access {
        has_window: window,
        ..FileSnapshot::with_outputs(call.project, &[])?.write_access()
    };
    Session::start(&blender, call.project, open.as_deref(), access, &|| call.client.is_cancelled())
        .map(|it| describe(&it))
}

fn describe(session: &Session) -> Reply {
    let (scene, job) = (session.scene(), session.job.as_ref());
    let mut data = json!({"running": true, "busy": scene.is_none(), "port": session.port(), "token_file": session.address_file.to_string_lossy()});
    json::merge(
        &mut data,
        json!({"job": job.map(|it| it.id()), "log_file": job.map(|it| it.log_file()), "scene": scene}),
    );
    json::merge(&mut data, blender::confinement(session.is_confined()));
    Reply::new(
        if job.is_some() {
            "A Blender session is open."
        } else {
            "The human's own Blender is open to us."
        },
        data,
    )
}

fn status(call: &Call, _: Nothing) -> Result<Reply> {
    Ok(Session::find(call.project).map_or_else(
        || Reply::new("No Blender is open to us.", json!({"running": false})),
        |it| describe(&it),
    ))
}

fn stop(call: &Call, _: Nothing) -> Result<Reply> {
    let Some(session) = Session::find(call.project) else {
        return Ok(Reply::new("No Blender was open to us.", json!({"stopped": false})));
    };
    let saved = session.stop(call.project, &|| call.client.is_cancelled())?;
    let place = saved.as_ref().map(|it| format!(" `dcc_session_start` can open its scene, {it}."));
    Ok(Reply::new(
        format!("Stopped.{}", place.unwrap_or_default()),
        json!({"stopped": true, "saved": saved}),
    ))
}

#[derive(Deserialize, JsonSchema)]
struct Exec {
    #[serde(flatten)]
    script: Script,
    #[serde(flatten)]
    limit: Limit,
}

fn exec(call: &Call, Exec { script, limit }: Exec) -> Result<Reply> {
    let snapshot = FileSnapshot::take(call.project)?;
    script_reply(work(call, script.into(), limit), snapshot.changes(call.project))
}

#[derive(Deserialize, JsonSchema)]
struct Send {
    path: String,
    #[serde(flatten)]
    limit: Limit,
}

fn send(call: &Call, Send { path, limit }: Send) -> Result<Reply> {
    let done = work(
        call,
        BlenderRequest { add: Some(source(call, &path)?), ..BlenderRequest::default() },
        limit,
    )?;
    Ok(Reply::new(format!("Sent {path}."), reply_data(&done)))
}

#[derive(Deserialize, JsonSchema)]
struct Pull {
    /// A glb, gltf, obj, fbx or blend file.
    out: String,
    #[serde(flatten)]
    placing: Placing,
}

fn pull_selection(call: &Call, Pull { out, placing }: Pull) -> Result<Reply> {
    let (limit, destination) = (placing.limit, Destination::new(&out, placing)?);
    let done = work(
        call,
        BlenderRequest {
            selection: true,
            save: destination.file_name(),
            ..BlenderRequest::default()
        },
        limit,
    )?;
    destination.commit(call, "dcc_session_pull_selection", done)
}
