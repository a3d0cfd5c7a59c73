//! What an attached client (`--attach` or `--auto`) and the server say to each other.

use std::path::PathBuf;
use std::sync::LazyLock;

use base64::Engine as _;
use base64::prelude::BASE64_STANDARD;
use playcrew_project::{Error, ProjectPath, Result};
use playcrew_tools::{Reply, Workbench};
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

pub const ROUTE: &str = "/api/call";

/// Where a running server is, as it writes it to a file for its clients.
#[derive(Serialize, Deserialize)]
pub struct ServerInfo {
    pub url: String,
    pub mcp: String,
    pub port: u16,
    pub token: String,
    pub project: PathBuf,
}

impl ServerInfo {
    pub const FILE: &str = ".playcrew/serve.json";
    /// The server holds this lock while it runs, so that a file left by a dead server is ignored.
    pub const CLAIM: &str = "serve";
}

#[derive(Serialize, Deserialize)]
pub struct Request {
    /// The client's name, in the form that an MCP client gives it.
    pub client: String,
    pub tool: String,
    pub arguments: Json,
    pub says_yes: bool,
    pub is_whole: bool,
    #[serde(default)]
    pub scene: Option<OpenScene>,
}

/// The scene that a client's last call left it on, and the process in which that was the open one.
#[derive(Clone, Serialize, Deserialize)]
pub struct OpenScene {
    process: String,
    path: ProjectPath,
}

impl OpenScene {
    /// Runs a client's call, and returns the scene that it ends on. A client follows the open scene
    /// of one process. In another process, such as a restarted server, it stays on its own scene
    /// until that process opens the same one.
    pub fn run_call<T>(
        last: Option<Self>,
        bench: &Workbench,
        call: impl FnOnce(&Workbench) -> T,
    ) -> (T, Option<Self>) {
        static PROCESS: LazyLock<String> =
            LazyLock::new(|| format!("{} {}", std::process::id(), jiff::Timestamp::now()));
        let shared =
            || bench.shared_scene().ok().map(|path| Self { process: PROCESS.clone(), path });
        let differs_from_shared = |own: &Self| shared().is_none_or(|it| it.path != own.path);
        let Some(own) = last.filter(|it| it.process != *PROCESS && differs_from_shared(it)) else {
            return (call(bench), shared());
        };
        let pinned = bench.pinned_to(own.path.clone());
        let outcome = call(&pinned);
        let own = Self { path: pinned.scene_path().unwrap_or(own.path), ..own };
        (outcome, Some(own).filter(differs_from_shared).or_else(shared))
    }
}

/// One line of the response. The last is `Done` or `Failed`.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Update {
    #[serde(rename = "pulse")]
    Heartbeat,
    Began(String),
    Progress(u32, u32),
    Waiting(String),
    Scene(Option<OpenScene>),
    Done(EncodedReply),
    Failed(Error),
}

impl From<Result<Reply>> for Update {
    fn from(outcome: Result<Reply>) -> Self {
        outcome.map_or_else(Self::Failed, |reply| Self::Done(reply.into()))
    }
}

/// A reply together with the fields that its own JSON form leaves out.
#[derive(Serialize, Deserialize)]
pub struct EncodedReply {
    reply: Reply,
    /// A PNG, in base 64.
    image: Option<String>,
    is_illustrated: bool,
}

impl From<Reply> for EncodedReply {
    fn from(reply: Reply) -> Self {
        let image = reply.image.as_ref().map(|png| BASE64_STANDARD.encode(png));
        Self { image, is_illustrated: reply.is_illustrated, reply }
    }
}

impl From<EncodedReply> for Reply {
    fn from(EncodedReply { mut reply, image, is_illustrated }: EncodedReply) -> Self {
        reply.image = image.and_then(|it| BASE64_STANDARD.decode(it).ok());
        reply.is_illustrated = is_illustrated;
        reply
    }
}
