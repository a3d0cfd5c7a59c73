//! `playcrew serve`: the panel and MCP over HTTP, on loopback.

mod api;
mod approvals;
mod attached;
mod crew;
mod door;
mod files;
mod guard;
pub mod hangup;
mod jobs;
mod link;
mod pages;
mod panel;
mod signing;
mod viewport;
mod watch;

use std::path::PathBuf;
use std::sync::Arc;

use axum::extract::DefaultBodyLimit;
use axum::routing::{get, post};
use axum::{Router, middleware};
use clap::Args;
use playcrew_project::{Code, Error, Result};
use rmcp::transport::streamable_http_server::session::local::LocalSessionManager;
use rmcp::transport::{StreamableHttpServerConfig, StreamableHttpService};
use serde_json::json;

use crate::attach::{self, Notice};
use crate::casting::Cast;
use crate::cli::{Common, Ending};
use crate::{engine, mcp};
use door::Door;
use guard::Guard;
use panel::Panel;

/// Leaves room for what wraps a call's arguments.
const MAX_BODY_BYTES: usize = playcrew_tools::MAX_ARGUMENT_BYTES + (1 << 20);

#[derive(Args)]
pub struct Serve {
    /// [default: the one that this project had last time, else any]
    #[arg(long, value_name = "N")]
    port: Option<u16>,
    /// Make the addresses that were printed before useless
    #[arg(long)]
    new_token: bool,
    /// Also write the address and token here, for `--attach --socket`
    #[arg(long, value_name = "FILE")]
    socket: Option<PathBuf>,
    #[command(flatten)]
    cast: Cast,
}

impl Serve {
    pub fn run(self, common: &Common) -> Result<Ending> {
        let panel = &*Box::leak(Box::new(Panel::new(common.open()?, self.cast)?));
        let project = &panel.bench.project;
        // The page says what is wrong with the settings.
        _ = panel.bench.provide_scene();
        let _claim = project.claim(Notice::CLAIM)?.ok_or_else(|| {
            Code::Conflict
                .error(format!("{} is being served already", project.name()))
                .hint(format!("its address is in {}", Notice::FILE))
        })?;
        if let Some(scene) = panel.bench.resume()? {
            remark!("The open scene is {scene}, as it was left. --scene opens another.");
        }
        let door = Door::open(project, self.port, self.new_token)?;
        let notices = door.announce(project, self.socket)?;
        _ = ctrlc::set_handler(move || {
            notices.iter().for_each(|path| _ = std::fs::remove_file(path));
            std::process::exit(0);
        });
        let Notice { url, mcp, port, token, .. } = door.notice;
        common.show(json!({"url": url, "mcp": mcp, "token": token}), || url.clone());
        let routes = routes(panel, Guard { port, token });
        let served = engine::runtime()?.block_on(async {
            tokio::task::spawn_blocking(|| watch::follow(panel));
            door.listener.set_nonblocking(true)?;
            axum::serve(tokio::net::TcpListener::from_std(door.listener)?, routes).await
        });
        served.map(|()| Ending::Done).map_err(|cause| Error::io("serve", "the panel", cause))
    }
}

fn routes(panel: &'static Panel, guard: Guard) -> Router {
    let mcp = StreamableHttpService::new(
        move || Ok(mcp::Server::of(panel)),
        Arc::new(LocalSessionManager::default()),
        StreamableHttpServerConfig::default().with_max_request_body_bytes(MAX_BODY_BYTES),
    );
    Router::new()
        .merge(api::routes())
        .merge(files::routes())
        .merge(viewport::routes())
        .route("/events", get(watch::events))
        .route(attach::ROUTE, post(attached::call))
        .merge(
            Router::new()
                .route_service("/mcp", mcp)
                .route_layer(middleware::from_fn(hangup::watch)),
        )
        .fallback(get(pages::show))
        .layer(DefaultBodyLimit::max(MAX_BODY_BYTES))
        .layer(middleware::from_fn_with_state(Arc::new(guard), guard::admit))
        .with_state(panel)
}
