//! The two ways to reach the server: standard input and output, and HTTP.

use std::sync::Arc;

use axum::{Router, middleware};
use playcrew_project::{Code, Error, Result};
use playcrew_tools::{STACK_BYTES, ToolSet};
use rmcp::ServiceExt;
use rmcp::service::ServerInitializeError;
use rmcp::transport::streamable_http_server::session::local::LocalSessionManager;
use rmcp::transport::{StreamableHttpServerConfig, StreamableHttpService};

use crate::backend::Backend;
use crate::disconnect;
use crate::server::Server;

/// An async runtime whose threads have enough stack to run tools.
pub fn runtime() -> Result<tokio::runtime::Runtime> {
    let mut builder = tokio::runtime::Builder::new_multi_thread();
    let runtime = builder.thread_stack_size(STACK_BYTES).enable_all().build();
    runtime.map_err(|cause| Error::io("start", "the server", cause))
}

/// Serves one client until it disconnects.
pub fn serve_stdio(server: Server) -> Result<()> {
    let runtime = runtime()?;
    let outcome = runtime.block_on(async {
        match server.serve(rmcp::transport::stdio()).await {
            Ok(running) => running.waiting().await.map(drop).map_err(|cause| cause.to_string()),
            Err(ServerInitializeError::ConnectionClosed(_)) => Ok(()),
            Err(cause) => Err(cause.to_string()),
        }
    });
    runtime.shutdown_background();
    outcome.map_err(|why| Code::IoError.error(format!("the connection failed: {why}")))
}

/// The routes `/mcp` and `/mcp/all`, which lists every tool. The caller is responsible for authentication.
pub fn http_route<S>(backend: &'static dyn Backend, max_body_bytes: usize) -> Router<S>
where
    S: Clone + Send + Sync + 'static,
{
    let service = |listed| {
        StreamableHttpService::new(
            move || Ok(Server { backend, member: None, listed }),
            Arc::new(LocalSessionManager::default()),
            StreamableHttpServerConfig::default().with_max_request_body_bytes(max_body_bytes),
        )
    };
    Router::new()
        .route_service("/mcp", service(ToolSet::Main))
        .route_service("/mcp/all", service(ToolSet::All))
        .route_layer(middleware::from_fn(disconnect::watch))
}
