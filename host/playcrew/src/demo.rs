//! `playcrew demo`.

use std::path::PathBuf;

use clap::Args;
use playcrew_project::Result;

use crate::common::{Common, Exit};
use crate::init;
use crate::provider_args::ProviderArgs;
use crate::studio::run::Run;

#[derive(Args)]
pub struct Demo {
    /// Where to put the game [default: a new playcrew-demo folder]
    #[arg(value_name = "DIR")]
    folder: Option<PathBuf>,
}

impl Demo {
    pub fn run(self, common: &Common) -> Result<Exit> {
        let mut names = (1..).map(|n| {
            PathBuf::from(if n == 1 {
                "playcrew-demo".into()
            } else {
                format!("playcrew-demo-{n}")
            })
        });
        let folder = self.folder.or_else(|| names.find(|name| !name.exists())).unwrap_or_default();
        init::copy_example("cinder_run", &folder)?;
        if !common.json {
            print_out!(
                "Copied the game Cinder Run to {}. A crew that goes by rules, with no model, now works on it.",
                folder.display()
            );
        }
        let run = Run {
            name: Some("playtest_fix_verify".into()),
            providers: ProviderArgs { provider: Some("builtin".into()), ..ProviderArgs::default() },
            ..Run::default()
        };
        let exit = run.run(&Common { project: folder.clone(), scene: None, json: common.json })?;
        if !common.json {
            print_out!(
                "\nIn {}, try:\n  playcrew serve\n  playcrew studio feedback\n  playcrew playtest --persona newcomer --runs 100\n  playcrew setup claude",
                folder.display()
            );
        }
        Ok(exit)
    }
}
