//! Starts the server, and routes its requests.

use std::fs::File;
use std::path::PathBuf;
use std::sync::Arc;

use axum::extract::DefaultBodyLimit;
use axum::routing::{get, post};
use axum::{Router, middleware};
use playcrew_crew::ProviderOptions;
use playcrew_project::{Code, Error, Result};
use playcrew_tools::Workbench;

use crate::address::Address;
use crate::guard::{self, Guard};
use crate::panel::Panel;
use crate::protocol::{self, ServerInfo};
use crate::{api, attached, files, pages, upload, viewport, watch};

/// Leaves room for the JSON around a call's arguments.
const MAX_BODY_BYTES: usize = playcrew_tools::MAX_ARGUMENT_BYTES + (1 << 20);

pub struct Options {
    /// `None` takes the port that this project had last time, or else any free one.
    pub port: Option<u16>,
    pub new_token: bool,
    /// A second place to write the [`ServerInfo`].
    pub info_file: Option<PathBuf>,
    pub providers: ProviderOptions,
    /// Shows one line to whoever started the server.
    pub log: fn(&str),
}

/// A server that has its port, and does not answer yet.
pub struct Server {
    panel: &'static Panel,
    address: Address,
    info_files: Vec<PathBuf>,
    /// While this is held, no other server starts on the project.
    _claim: File,
}

impl Server {
    pub fn bind(bench: Workbench, options: Options) -> Result<Self> {
        let Options { port, new_token, info_file, providers, log } = options;
        let panel = &*Box::leak(Box::new(Panel::new(bench, providers, log)?));
        let project = &panel.bench.project;
        // Broken settings must not stop the server, since the page says what is wrong with them.
        _ = panel.bench.provide_scene();
        let _claim = project.claim(ServerInfo::CLAIM)?.ok_or_else(|| {
            Code::Conflict
                .error(format!("{} is being served already", project.name()))
                .hint(format!("its address is in {}", ServerInfo::FILE))
        })?;
        if let Some(scene) = panel.bench.resume()? {
            log(&format!("The open scene is {scene}, as it was left. --scene opens another."));
        }
        let address = Address::open(project, port, new_token, log)?;
        let info_files = address.publish(project, info_file)?;
        Ok(Self { panel, address, info_files, _claim })
    }

    pub fn info(&self) -> &ServerInfo {
        &self.address.info
    }

    /// The files that hold the [`ServerInfo`]. Whoever stops the server should remove them.
    pub fn info_files(&self) -> &[PathBuf] {
        &self.info_files
    }

    /// Returns only on an error.
    pub fn run(self) -> Result<()> {
        let (panel, Address { listener, info }) = (self.panel, self.address);
        let routes = routes(panel, Guard { port: info.port, token: info.token });
        let served = playcrew_mcp::runtime()?.block_on(async {
            tokio::task::spawn_blocking(|| watch::poll_files(panel));
            listener.set_nonblocking(true)?;
            axum::serve(tokio::net::TcpListener::from_std(listener)?, routes).await
        });
        served.map_err(|cause| Error::io("serve", "the panel", cause))
    }
}

fn routes(panel: &'static Panel, guard: Guard) -> Router {
    Router::new()
        .merge(api::routes())
        .merge(files::routes())
        .merge(upload::routes())
        .merge(viewport::routes())
        .route("/events", get(watch::events))
        .route(protocol::ROUTE, post(attached::call))
        .merge(playcrew_mcp::http_route(panel, MAX_BODY_BYTES))
        .fallback(get(pages::show))
        .layer(DefaultBodyLimit::max(MAX_BODY_BYTES))
        .layer(middleware::from_fn_with_state(Arc::new(guard), guard::protect))
        .with_state(panel)
}
