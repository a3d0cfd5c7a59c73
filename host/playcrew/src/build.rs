//! `playcrew build`.

use std::path::PathBuf;

use clap::Args;
use playcrew_project::Result;
use playcrew_tools::package::BuildOptions;

use crate::common::{Common, Exit};
use crate::terminal::{Terminal, print_warnings};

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
    // Skywalker's scripts pass these three, which have no effect.
    #[arg(long, hide = true, overrides_with = "release")]
    release: bool,
    #[arg(long, hide = true, overrides_with = "no_sign")]
    no_sign: bool,
    #[arg(long, hide = true, overrides_with = "no_native")]
    no_native: bool,
}

impl Build {
    pub fn run(self, common: &Common) -> Result<Exit> {
        let Self { out, name, icon, version, bundle_id, player, all_assets, dry_run, .. } = self;
        let order =
            BuildOptions { name, icon, version, bundle_id, scene: None, all_assets, dry_run };
        // While this exists, Ctrl-C waits for the build, so that no half-written folder is left.
        let _terminal = Terminal::new(false);
        let reply = common.open()?.build(out.as_deref(), player, &order)?;
        let ignored = [
            ("--release", self.release),
            ("--no-sign", self.no_sign),
            ("--no-native", self.no_native),
        ];
        // Warnings go to standard error, so the summary is taken before they are added to it.
        let summary = reply.summary.clone();
        let data = reply.with_ignored(&ignored).data.unwrap_or_default();
        let texts =
            |key: &str| data[key].as_array().into_iter().flatten().filter_map(|it| it.as_str());
        print_warnings(texts("warnings"));
        common.show(&data, || {
            texts("files").filter(|_| dry_run).fold(summary, |all, it| format!("{all}\n  {it}"))
        });
        Ok(Exit::Done)
    }
}
