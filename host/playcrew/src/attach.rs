//! `--attach` and `--auto`: calls go to a running `playcrew serve`.

use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use clap::Args;
use playcrew_mcp::Backend;
use playcrew_panel::protocol::{OpenScene, ROUTE, Request, ServerInfo, Update};
use playcrew_project::{Code, Error, Project, ProjectPath, Result, TextFile};
use playcrew_studio::Actor;
use playcrew_tools::{Client, Reply, Workbench, locked};
use serde_json::{Value as Json, json};

use crate::common::Common;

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

fn read_server_info(path: &Path) -> Result<ServerInfo> {
    let bytes = std::fs::read(path).map_err(|cause| not_running(path.display(), cause))?;
    TextFile::decode(path.display(), &bytes)?.parse()
}

impl Attach {
    pub fn open(&self, common: &Common) -> Result<Attached> {
        let insists = self.attach || self.socket.is_some() && !self.auto;
        let info = self.socket.as_deref().map(read_server_info).filter(|it| insists || it.is_ok());
        let project = info.transpose()?.map_or(common.project.clone(), |it| it.project);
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
    pub fn server(&self) -> Result<Option<ServerInfo>> {
        let project = &self.bench.project;
        let is_there = self.attaches && self.bench.saves && project.is_claimed(ServerInfo::CLAIM);
        let path = ProjectPath::new(ServerInfo::FILE)?;
        let file = is_there.then(|| project.view(|| project.read_text(&path))).transpose()?;
        match file.flatten() {
            None if self.insists => Err(not_running(project.name(), "there is none to attach to")),
            file => file.map(|it| it.parse()).transpose(),
        }
    }

    fn relay(&self, server: &ServerInfo, request: &Request, client: &dyn Client) -> Result<Reply> {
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
                Update::Done(reply) => return Ok(reply.into()),
                Update::Failed(error) => return Err(error),
                Update::Scene(scene) => *locked(&self.scene) = scene,
                // Hanging up cancels the work.
                _ if client.is_cancelled() => {
                    return Err(Code::Cancelled.error("the call was cancelled"));
                }
                Update::Began(work) => client.begin(&work),
                Update::Progress(done, total) => client.progress(done, total),
                Update::Waiting(member) => {
                    remark!("Waiting for the panel to allow {member}'s call.")
                }
                Update::Heartbeat => {}
            }
        }
        Err(lost(&"it hung up"))
    }
}

impl Backend for Attached {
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
