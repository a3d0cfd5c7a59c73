//! The tools over the Model Context Protocol, on standard input and output or over HTTP.
//! Knows nothing of the command line or the panel.

mod backend;
mod client;
mod disconnect;
mod on_demand;
mod resources;
mod server;
mod transport;
mod wire;

pub use backend::Backend;
pub use server::Server;
pub use transport::{http_route, runtime, serve_stdio};
