//! The server behind `playcrew serve`: the web panel, MCP over HTTP and attached clients, all on
//! loopback. Knows nothing of the command line.

mod address;
mod api;
mod approvals;
mod attached;
mod changes;
mod crew;
mod files;
mod fingerprint;
mod guard;
mod http_error;
mod job_client;
mod jobs;
mod link;
mod pages;
mod panel;
pub mod protocol;
mod scene_cache;
mod server;
mod signing;
mod upload;
mod viewport;
mod watch;
mod workers;

pub use server::{Options, Server};
