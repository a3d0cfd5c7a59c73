//! `--attach` and `--auto`: calls go to a running `playcrew serve`.

use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::sync::{LazyLock, Mutex};

use base64::Engine as _;
use base64::prelude::BASE64_STANDARD;
use clap::Args;
use playcrew_project::{Code, Error, Project, ProjectPath, Result, TextFile};
use playcrew_studio::Actor;
use playcrew_tools::{Client, Reply, Workbench, locked};
use serde::{Deserialize, Serialize};
use serde_json::{Value as Json, json};

use crate::cli::Common;
use crate::engine::Engine;

pub const ROUTE: &str = "/api/call";

/// How a server says where it is.
#[derive(Serialize, Deserialize)]
pub struct Notice {
    pub url: String,
    pub mcp: String,
    pub port: u16,
    pub token: String,
    pub project: PathBuf,
}

impl Notice {
    pub const FILE: &str = ".playcrew/serve.json";
    /// The server holds it while it lives, so a notice that is left over misleads nobody.
    pub const CLAIM: &str = "serve";

    fn read(path: &Path) -> Result<Self> {
        let bytes = std::fs::read(path).map_err(|cause| not_running(path.display(), cause))?;
        TextFile::decode(path.display(), &bytes)?.parse()
    }
}

#[derive(Serialize, Deserialize)]
pub struct Request {
    /// As an MCP client names itself.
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
    /// Runs a client's call. It follows the open scene of one process. In another, such as a
    /// server that has been started again, it stays on its own until the two agree.
    pub fn follow<T>(
        last: Option<Self>,
        bench: &Workbench,
        call: impl FnOnce(&Workbench) -> T,
    ) -> (T, Option<Self>) {
        static PROCESS: LazyLock<String> =
            LazyLock::new(|| format!("{} {}", std::process::id(), jiff::Timestamp::now()));
        let shared =
            || bench.shared_scene().ok().map(|path| Self { process: PROCESS.clone(), path });
        let is_apart = |own: &Self| shared().is_none_or(|it| it.path != own.path);
        let Some(own) = last.filter(|it| it.process != *PROCESS && is_apart(it)) else {
            return (call(bench), shared());
        };
        let pinned = bench.pinned_to(own.path.clone());
        let outcome = call(&pinned);
        let own = Self { path: pinned.scene_path().unwrap_or(own.path), ..own };
        (outcome, Some(own).filter(is_apart).or_else(shared))
    }
}

/// One line of the response. The last is `Done` or `Failed`.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum News {
    Pulse,
    Began(String),
    Progress(u32, u32),
    Waiting(String),
    Scene(Option<OpenScene>),
    Done { reply: Reply, image: Option<String>, is_illustrated: bool },
    Failed(Error),
}

impl From<Result<Reply>> for News {
    fn from(outcome: Result<Reply>) -> Self {
        outcome.map_or_else(Self::Failed, |reply| Self::Done {
            image: reply.image.as_ref().map(|png| BASE64_STANDARD.encode(png)),
            is_illustrated: reply.is_illustrated,
            reply,
        })
    }
}

#[derive(Args)]
pub struct Attach {
    /// Use the project's running `playcrew serve`, and share its open scene
    #[arg(long, conflicts_with_all = ["auto", "scene"])]
    attach: bool,
    /// Attach while a server is running, and else work alone
    #[arg(long)]
    auto: bool,
    /// The file that `playcrew serve --socket` wrote. Implies --attach, unless --auto is given
    #[arg(long, value_name = "FILE")]
    pub socket: Option<PathBuf>,
}

pub struct Attached {
    /// It runs the calls that no server does.
    pub bench: Workbench,
    /// Whether a call goes to the server if there is one, and whether there must be one.
    attaches: bool,
    insists: bool,
    pub says_yes: bool,
    pub is_whole: bool,
    scene: Mutex<Option<OpenScene>>,
}

fn not_running(place: impl std::fmt::Display, cause: impl std::fmt::Display) -> Error {
    Code::NotFound
        .error(format!("no server is running for {place}: {cause}"))
        .hint("start one with `playcrew serve`, or pass --auto to work alone while there is none")
}

impl Attach {
    pub fn open(&self, common: &Common) -> Result<Attached> {
        let insists = self.attach || self.socket.is_some() && !self.auto;
        let notice = self.socket.as_deref().map(Notice::read).filter(|it| insists || it.is_ok());
        let project = notice.transpose()?.map_or(common.project.clone(), |it| it.project);
        Ok(Attached {
            bench: Common { project, ..common.clone() }.open()?,
            // A scene that is named is not to be swapped for the server's.
            attaches: insists || self.auto && common.scene.is_none(),
            insists,
            says_yes: false,
            is_whole: false,
            scene: Mutex::default(),
        })
    }
}

impl Attached {
    /// Looked for on every call, since a server may come and go.
    pub fn server(&self) -> Result<Option<Notice>> {
        let project = &self.bench.project;
        let is_there = self.attaches && self.bench.saves && project.is_claimed(Notice::CLAIM);
        let path = ProjectPath::new(Notice::FILE)?;
        let file = is_there.then(|| project.view(|| project.read_text(&path))).transpose()?;
        match file.flatten() {
            None if self.insists => Err(not_running(project.name(), "there is none to attach to")),
            file => file.map(|it| it.parse()).transpose(),
        }
    }

    fn relay(&self, server: &Notice, request: &Request, client: &dyn Client) -> Result<Reply> {
        let lost = |cause: &dyn std::fmt::Display| {
            Code::IoError
                .error(format!("the server stopped answering: {cause}"))
                .hint("see whether the call was carried out before you repeat it")
        };
        let agent = ureq::Agent::config_builder().proxy(None).max_redirects(0).build().new_agent();
        // Only the port comes from the project, so that no file there can name another host.
        let response = agent
            .post(format!("http://127.0.0.1:{}{ROUTE}", server.port))
            .header("authorization", format!("Bearer {}", server.token))
            .content_type("application/json")
            .send(json!(request).to_string())
            .map_err(|cause| lost(&cause))?;
        for line in BufReader::new(response.into_body().into_reader()).lines() {
            match serde_json::from_str(&line.map_err(|it| lost(&it))?).map_err(|it| lost(&it))? {
                News::Done { mut reply, image, is_illustrated } => {
                    reply.image = image.and_then(|it| BASE64_STANDARD.decode(it).ok());
                    reply.is_illustrated = is_illustrated;
                    return Ok(reply);
                }
                News::Failed(error) => return Err(error),
                News::Scene(scene) => *locked(&self.scene) = scene,
                // Hanging up cancels the work.
                _ if client.is_cancelled() => {
                    return Err(Code::Cancelled.error("the call was cancelled"));
                }
                News::Began(work) => client.begin(&work),
                News::Progress(done, total) => client.progress(done, total),
                News::Waiting(member) => remark!("Waiting for the panel to allow {member}'s call."),
                News::Pulse => {}
            }
        }
        Err(lost(&"it hung up"))
    }
}

impl Engine for Attached {
    fn project(&self) -> &Project {
        &self.bench.project
    }

    fn call(&self, actor: &Actor, tool: &str, given: Json, client: &dyn Client) -> Result<Reply> {
        let scene = locked(&self.scene).clone();
        let Some(server) = self.server()? else {
            let (outcome, scene) = OpenScene::follow(scene, &self.bench, |bench| {
                bench.call(actor, tool, given, client)
            });
            *locked(&self.scene) = scene;
            return outcome;
        };
        // The server would hang up on a call that is too large, without saying why.
        playcrew_tools::check_size(&given)?;
        let request = Request {
            client: actor.origin.strip_prefix("mcp:").unwrap_or("cli").into(),
            tool: tool.into(),
            arguments: given,
            says_yes: self.says_yes,
            is_whole: self.is_whole,
            scene,
        };
        self.relay(&server, &request, client)
    }
}
