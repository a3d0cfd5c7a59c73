//! `playcrew serve`.

use std::path::PathBuf;

use clap::Args;
use playcrew_panel::protocol::ServerInfo;
use playcrew_panel::{Options, Server};
use playcrew_project::Result;
use serde_json::json;

use crate::common::{Common, Exit};
use crate::provider_args::ProviderArgs;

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
    providers: ProviderArgs,
}

impl Serve {
    pub fn run(self, common: &Common) -> Result<Exit> {
        let options = Options {
            port: self.port,
            new_token: self.new_token,
            info_file: self.socket,
            providers: self.providers.options(),
            log: |line| print_err!("{line}"),
        };
        let server = Server::bind(common.open()?, options)?;
        let info_files = server.info_files().to_vec();
        _ = ctrlc::set_handler(move || {
            for path in &info_files {
                _ = std::fs::remove_file(path);
            }
            std::process::exit(0);
        });
        let ServerInfo { url, mcp, token, .. } = server.info();
        common.show(json!({"url": url, "mcp": mcp, "token": token}), || url.clone());
        server.run().map(|()| Exit::Done)
    }
}
