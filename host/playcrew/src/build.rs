//! `playcrew build`.

use std::path::PathBuf;

use clap::Args;
use playcrew_project::Result;
use playcrew_tools::package::BuildOptions;

use crate::common::{Common, Exit};
use crate::terminal::Terminal;

#[derive(Args)]
pub struct Build {
    /// A new or empty folder, or an earlier build
    #[arg(long, value_name = "DIR", required_unless_present = "dry_run")]
    out: Option<PathBuf>,
    /// [default: the game's title]
    #[arg(long)]
    name: Option<String>,
    /// A PNG or JPEG in the project, for the window
    #[arg(long, value_name = "FILE")]
    icon: Option<String>,
    /// [default: game.json's, else 1.0.0]
    #[arg(long)]
    version: Option<String>,
    #[arg(long, value_name = "ID")]
    bundle_id: Option<String>,
    /// A Playcrew program of this release to ship in place of this one, such as another system's
    #[arg(long, value_name = "FILE")]
    player: Option<PathBuf>,
    /// Also ship the assets that nothing names
    #[arg(long)]
    all_assets: bool,
    /// List the files, and write nothing
    #[arg(long)]
    dry_run: bool,
    /// Other engines' scripts pass these, and they have no effect
    #[arg(long, aliases = ["no-sign", "no-native"], hide = true, action = clap::ArgAction::Count)]
    release: u8,
}

impl Build {
    pub fn run(self, common: &Common) -> Result<Exit> {
        let Self { out, name, icon, version, bundle_id, player, all_assets, dry_run, .. } = self;
        let order =
            BuildOptions { name, icon, version, bundle_id, scene: None, all_assets, dry_run };
        // While this exists, Ctrl-C waits for the build, so that no half-written folder is left.
        let _terminal = Terminal::new(false);
        let reply = common.open()?.build(out.as_deref(), player, &order)?;
        let data = reply.data.unwrap_or_default();
        let texts =
            |key: &str| data[key].as_array().into_iter().flatten().filter_map(|it| it.as_str());
        texts("warnings").for_each(|warning| print_err!("warning: {warning}"));
        common.show(&data, || {
            texts("files")
                .filter(|_| dry_run)
                .fold(reply.summary, |all, it| format!("{all}\n  {it}"))
        });
        Ok(Exit::Done)
    }
}
