//! The tools over the Model Context Protocol, in its handshake and stateless forms.

mod caller;
mod library;

use std::path::PathBuf;

use base64::Engine as _;
use base64::prelude::BASE64_STANDARD;
use clap::{Args, ValueEnum};
use playcrew_project::{Code, Error, Result};
use playcrew_studio::Actor;
use playcrew_tools::{Reply, all, find};
use rmcp::model::*;
use rmcp::service::{RequestContext, ServerInitializeError};
use rmcp::{ErrorData, RoleServer, ServerHandler, ServiceExt};
use serde::de::DeserializeOwned;
use serde_json::{Value as Json, json};

use crate::attach::Attach;
use crate::cli::{Common, Ending};
use crate::engine::{self, Engine};
use caller::Caller;

const INSTRUCTIONS: &str = "Playcrew is a game studio inside this project: bots play the level, findings become feedback, \
a director decides, a crew fixes, and bots prove the fix. Begin with `studio_overview` and `scene_overview`. \
A playable level has an entity tagged `player` with a `character` and a script (read `wander_reference`), colliders to stand on, \
and an entity tagged `goal`. `playtest_run` plays it. Edits are saved as they are made, and `history` undoes them. \
To run a team: `studio_team_template`, `studio_loop_define` and `studio_loop_start`; then do each assignment as its member \
(pass `as` on every call) and report with `studio_loop_advance`. A call without `as` acts for the human.";

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum ToolSet {
    All,
    /// Fewer than 40, for clients that take no more
    Core,
}

#[derive(Args)]
pub struct Mcp {
    /// Hold the whole connection to this member's rights
    #[arg(long = "as", value_name = "ID")]
    member: Option<String>,
    /// Which tools to offer
    #[arg(long, default_value = "all")]
    tools: ToolSet,
    #[command(flatten)]
    attach: Attach,
    /// So that `--attach FILE` reads as `--attach --socket FILE`.
    #[arg(id = "file", hide = true, requires = "attach")]
    socket: Option<PathBuf>,
}

impl Mcp {
    pub fn run(mut self, common: &Common) -> Result<Ending> {
        self.attach.socket = self.socket.or(self.attach.socket);
        let engine = Box::leak(Box::new(self.attach.open(common)?));
        engine.server()?;
        let pinned = self
            .member
            .map(|name| engine.bench.identify(&crate::call::actor_named(&name), None))
            .transpose()?;
        // If the settings are broken, each call says so, and a client would show nothing of a failed start.
        _ = engine.bench.provide_scene();
        let pinned = pinned.and_then(|(actor, _)| actor.member);
        let (server, runtime) = (Server { engine, pinned, tools: self.tools }, engine::runtime()?);
        let outcome = runtime.block_on(async {
            match server.serve(rmcp::transport::stdio()).await {
                Ok(running) => running.waiting().await.map(drop).map_err(|cause| cause.to_string()),
                Err(ServerInitializeError::ConnectionClosed(_)) => Ok(()),
                Err(cause) => Err(cause.to_string()),
            }
        });
        runtime.shutdown_background();
        outcome
            .map(|()| Ending::Done)
            .map_err(|why| Code::IoError.error(format!("the connection failed: {why}")))
    }
}

pub struct Server {
    engine: &'static dyn Engine,
    pinned: Option<String>,
    tools: ToolSet,
}

type Answered<T> = Result<T, ErrorData>;

/// The protocol's types, from the form that they have on the wire.
fn wire<T: DeserializeOwned>(value: Json) -> T {
    serde_json::from_value(value).expect("it has the protocol's form")
}

fn refusal(error: Error) -> ErrorData {
    ErrorData::invalid_params(error.to_string(), Some(json!(error)))
}

fn result(outcome: Result<Reply>) -> CallToolResult {
    let (text, data, image, is_error) = match outcome.map(Reply::fitted) {
        // Given structured content, some clients hide the rest, and the image with it.
        Ok(reply) if reply.image.is_some() && !reply.is_illustrated => {
            (reply.text(), None, reply.image, reply.is_error)
        }
        Ok(reply) => (reply.text(), reply.data, reply.image, reply.is_error),
        Err(error) => (error.to_string(), Some(json!(error)), None, true),
    };
    let picture =
        image.as_ref().map(|png| ContentBlock::image(BASE64_STANDARD.encode(png), "image/png"));
    let mut result =
        CallToolResult::success([ContentBlock::text(text)].into_iter().chain(picture).collect());
    (result.structured_content, result.is_error) = (data, Some(is_error));
    result
}

impl Server {
    pub fn of(engine: &'static dyn Engine) -> Self {
        Self { engine, pinned: None, tools: ToolSet::All }
    }

    fn offers(&self, tool: &playcrew_tools::Tool) -> bool {
        self.tools == ToolSet::All || tool.is_core
    }

    fn actor(&self, context: &RequestContext<RoleServer>) -> Actor {
        let name = context
            .client_info()
            .map_or("client".into(), |it| playcrew_project::shorten(&it.name, 100).to_owned());
        match &self.pinned {
            Some(member) => Actor::client(&format!("{name}/{member}")),
            None => Actor::client(&name),
        }
    }
}

impl ServerHandler for Server {
    fn get_info(&self) -> ServerConfig {
        let capabilities = ServerCapabilities::builder()
            .enable_tools()
            .enable_resources()
            .enable_prompts()
            .build();
        ServerConfig::new(capabilities)
            .with_server_info(Implementation::new("playcrew", env!("CARGO_PKG_VERSION")))
            .with_instructions(INSTRUCTIONS)
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Answered<ListToolsResult> {
        Ok(ListToolsResult::with_all_items(
            all()
                .iter()
                .filter(|tool| self.offers(tool))
                .map(|tool| wire(tool.listing()))
                .collect(),
        ))
    }

    fn get_tool(&self, name: &str) -> Option<Tool> {
        find(name).ok().filter(|tool| self.offers(tool)).map(|tool| wire(tool.listing()))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Answered<CallToolResponse> {
        let tool = find(&request.name).map_err(refusal)?;
        if !self.offers(tool) {
            return Err(refusal(
                Code::NotFound
                    .error(format!("`{}` is not a core tool", tool.name))
                    .hint("start the server without `--tools core`"),
            ));
        }
        let (engine, actor, caller) =
            (self.engine, self.actor(&context), Caller::new(&request, context));
        let work = tokio::task::spawn_blocking(move || {
            let outcome = engine.call(&actor, tool.name, request.arguments.into(), &caller);
            caller
                .into_question()
                .map_or_else(|| result(outcome).into(), CallToolResponse::InputRequired)
        });
        Ok(work.await.unwrap_or_else(|cause| {
            result(Err(Code::InternalError.error(cause.to_string()))).into()
        }))
    }

    async fn list_resources(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Answered<ListResourcesResult> {
        Ok(ListResourcesResult::with_all_items(wire(
            library::resources(self.engine.project()).map_err(refusal)?,
        )))
    }

    async fn list_resource_templates(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Answered<ListResourceTemplatesResult> {
        Ok(ListResourceTemplatesResult::with_all_items(wire(library::templates())))
    }

    async fn read_resource(
        &self,
        request: ReadResourceRequestParams,
        _: RequestContext<RoleServer>,
    ) -> Answered<ReadResourceResponse> {
        let contents = library::read(self.engine.project(), &request.uri)
            .map_err(|error| ErrorData::resource_not_found(error.to_string(), None))?;
        Ok(ReadResourceResult::new(vec![wire(contents)]).into())
    }

    async fn list_prompts(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Answered<ListPromptsResult> {
        Ok(ListPromptsResult::with_all_items(wire(library::prompts())))
    }

    async fn get_prompt(
        &self,
        request: GetPromptRequestParams,
        _: RequestContext<RoleServer>,
    ) -> Answered<GetPromptResponse> {
        let text = library::prompt(&request.name, &request.arguments.into()).map_err(refusal)?;
        Ok(GetPromptResult::new(wire(
            json!([{"role": "user", "content": {"type": "text", "text": text}}]),
        ))
        .into())
    }
}
