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

pub struct Connection {
    /// Runs the calls that do not go to a server.
    pub bench: Workbench,
    /// Calls go to the server, if there is one.
    prefers_server: bool,
    requires_server: bool,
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
    pub fn open(&self, common: &Common) -> Result<Connection> {
        let requires_server = self.attach || self.socket.is_some() && !self.auto;
        let info =
            self.socket.as_deref().map(read_server_info).filter(|it| requires_server || it.is_ok());
        let project = info.transpose()?.map_or(common.project.clone(), |it| it.project);
        Ok(Connection {
            bench: Common { project, ..common.clone() }.open()?,
            // With `--auto`, an explicit `--scene` wins over the server's open scene.
            prefers_server: requires_server || self.auto && common.scene.is_none(),
            requires_server,
            says_yes: false,
            is_whole: false,
            scene: Mutex::default(),
        })
    }
}

impl Connection {
    /// The running server, if calls should go to it. This is checked on every call, since a server
    /// may start or stop at any time.
    pub fn server(&self) -> Result<Option<ServerInfo>> {
        let project = &self.bench.project;
        let is_there =
            self.prefers_server && self.bench.saves && project.is_claimed(ServerInfo::CLAIM);
        let path = ProjectPath::new(ServerInfo::FILE)?;
        let file = is_there.then(|| project.view(|| project.read_text(&path))).transpose()?;
        match file.flatten() {
            None if self.requires_server => {
                Err(not_running(project.name(), "there is none to attach to"))
            }
            file => file.map(|it| it.parse()).transpose(),
        }
    }

    fn forward(
        &self,
        server: &ServerInfo,
        request: &Request,
        client: &dyn Client,
    ) -> Result<Reply> {
        let connection_lost = |cause: &dyn std::fmt::Display| {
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
            .map_err(|cause| connection_lost(&cause))?;
        for line in BufReader::new(response.into_body().into_reader()).lines() {
            match serde_json::from_str(&line.map_err(|it| connection_lost(&it))?)
                .map_err(|it| connection_lost(&it))?
            {
                Update::Done(reply) => return Ok(reply.into()),
                Update::Failed(error) => return Err(error),
                Update::Scene(scene) => *locked(&self.scene) = scene,
                // Returning closes the connection, which cancels the work on the server.
                _ if client.is_cancelled() => {
                    return Err(Code::Cancelled.error("the call was cancelled"));
                }
                Update::Began(work) => client.begin(&work),
                Update::Progress(done, total) => client.progress(done, total),
                Update::Waiting(member) => {
                    print_err!("Waiting for the panel to allow {member}'s call.")
                }
                Update::Heartbeat => {}
            }
        }
        Err(connection_lost(&"it hung up"))
    }
}

impl Backend for Connection {
    fn project(&self) -> &Project {
        &self.bench.project
    }

    fn call(&self, actor: &Actor, tool: &str, given: Json, client: &dyn Client) -> Result<Reply> {
        let scene = locked(&self.scene).clone();
        let Some(server) = self.server()? else {
            let (outcome, scene) = OpenScene::run_call(scene, &self.bench, |bench| {
                bench.call(actor, tool, given, client)
            });
            *locked(&self.scene) = scene;
            return outcome;
        };
        // The server would close the connection on a call that is too large, without saying why.
        playcrew_tools::check_size(&given)?;
        let request = Request {
            client: actor.origin.strip_prefix("mcp:").unwrap_or("cli").into(),
            tool: tool.into(),
            arguments: given,
            says_yes: self.says_yes,
            is_whole: self.is_whole,
            scene,
        };
        self.forward(&server, &request, client)
    }
}
