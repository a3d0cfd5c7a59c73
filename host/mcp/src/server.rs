//! Answers MCP requests, in the protocol's handshake and stateless forms.

use base64::Engine as _;
use base64::prelude::BASE64_STANDARD;

use playcrew_project::{Code, Error, Result};
use playcrew_studio::Actor;
use playcrew_tools::{Reply, ToolSet, all, find};
use rmcp::model::*;
use rmcp::service::RequestContext;
use rmcp::{ErrorData, RoleServer, ServerHandler};
use serde_json::json;

use crate::backend::Backend;
use crate::client::McpClient;
use crate::wire::from_json;
use crate::{on_demand, resources};

const INSTRUCTIONS: &str = "Playcrew playtests the level in this project with bots. Begin with `level_review`, which says what is wrong, where and why. \
`level_fix` mends that and proves it, and `playtest_run` shows how one kind of player fares. \
A playable level has an entity tagged `player` with a `character` and a script (read `wander_reference`), colliders to stand on, \
and an entity tagged `goal`. Edits are saved as they are made, and `history` undoes them. `component_new` starts a bot of your own. \
To run a team: `studio_team_template`, `studio_loop_define` and `studio_loop_start`; then do each assignment as its member \
(pass `as` on every call) and report with `studio_loop_advance`. A call without `as` acts for the human. \
Find any tool that is not listed with `tool_search`, and call it with `tool_call`.";

pub struct Server {
    pub backend: &'static dyn Backend,
    /// The id of the member that every call acts as, if the connection is held to one.
    pub member: Option<String>,
    /// The tools that it lists. Every tool can be called.
    pub listed: ToolSet,
}

type McpResult<T> = Result<T, ErrorData>;

fn invalid_params(error: Error) -> ErrorData {
    ErrorData::invalid_params(error.to_string(), Some(json!(error)))
}

fn tool_result(outcome: Result<Reply>) -> CallToolResult {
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
    fn actor(&self, context: &RequestContext<RoleServer>) -> Actor {
        let name = context
            .client_info()
            .map_or("client".into(), |it| playcrew_project::shorten(&it.name, 100).to_owned());
        match &self.member {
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
    ) -> McpResult<ListToolsResult> {
        let own =
            all().iter().filter(|it| self.listed.has(it.name)).map(playcrew_tools::Tool::listing);
        let finders = on_demand::listings().into_iter().filter(|_| self.listed != ToolSet::All);
        Ok(ListToolsResult::with_all_items(own.chain(finders).map(from_json).collect()))
    }

    fn get_tool(&self, name: &str) -> Option<Tool> {
        find(name).ok().map(|tool| from_json(tool.listing()))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> McpResult<CallToolResponse> {
        let given = json!(request.arguments);
        let (tool, given) = match &*request.name {
            on_demand::SEARCH => return Ok(tool_result(Ok(on_demand::search(&given))).into()),
            on_demand::CALL => match on_demand::unwrap(given) {
                Ok(call) => call,
                Err(error) => return Ok(tool_result(Err(error)).into()),
            },
            name => (find(name).map_err(invalid_params)?, given),
        };
        let (backend, actor, client) =
            (self.backend, self.actor(&context), McpClient::new(&request, context));
        let work = tokio::task::spawn_blocking(move || {
            let outcome = backend.call(&actor, tool.name, given, &client);
            client
                .into_question()
                .map_or_else(|| tool_result(outcome).into(), CallToolResponse::InputRequired)
        });
        Ok(work.await.unwrap_or_else(|cause| {
            tool_result(Err(Code::InternalError.error(cause.to_string()))).into()
        }))
    }

    async fn list_resources(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> McpResult<ListResourcesResult> {
        Ok(ListResourcesResult::with_all_items(from_json(
            resources::resources(self.backend.project()).map_err(invalid_params)?,
        )))
    }

    async fn list_resource_templates(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> McpResult<ListResourceTemplatesResult> {
        Ok(ListResourceTemplatesResult::with_all_items(from_json(resources::templates())))
    }

    async fn read_resource(
        &self,
        request: ReadResourceRequestParams,
        _: RequestContext<RoleServer>,
    ) -> McpResult<ReadResourceResponse> {
        let contents = resources::read(self.backend.project(), &request.uri)
            .map_err(|error| ErrorData::resource_not_found(error.to_string(), None))?;
        Ok(ReadResourceResult::new(vec![from_json(contents)]).into())
    }

    async fn list_prompts(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> McpResult<ListPromptsResult> {
        Ok(ListPromptsResult::with_all_items(from_json(resources::prompts())))
    }

    async fn get_prompt(
        &self,
        request: GetPromptRequestParams,
        _: RequestContext<RoleServer>,
    ) -> McpResult<GetPromptResponse> {
        let text =
            resources::prompt(&request.name, &request.arguments.into()).map_err(invalid_params)?;
        Ok(GetPromptResult::new(from_json(
            json!([{"role": "user", "content": {"type": "text", "text": text}}]),
        ))
        .into())
    }
}
