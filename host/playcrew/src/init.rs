//! `playcrew init`.

use std::path::{Path, PathBuf};

use clap::Args;
use include_dir::{Dir, include_dir};
use playcrew_project::{Error, Project, Result};
use playcrew_tools::crates::{files_of, write_new};
use serde_json::json;

use crate::cli::{Common, Ending};

static EXAMPLES: Dir = include_dir!("$CARGO_MANIFEST_DIR/../../examples");

#[derive(Args)]
pub struct Init {
    /// Where [default: --project]
    #[arg(value_name = "DIR")]
    folder: Option<PathBuf>,
    /// `starter` is a floor, a player and a goal; `cinder_run` is the demo's game
    #[arg(long, value_name = "NAME", default_value = "starter")]
    example: String,
}

impl Init {
    pub fn run(self, common: &Common) -> Result<Ending> {
        let folder = self.folder.as_ref().unwrap_or(&common.project);
        copy_example(&self.example, folder)?;
        let shown = folder.display();
        common.show(json!({"project": folder}), || format!("Made a project in {shown}. In that folder, try:\n  playcrew playtest\n  playcrew setup claude"));
        Ok(Ending::Done)
    }
}

pub fn copy_example(name: &str, folder: &Path) -> Result<()> {
    let example = EXAMPLES.dirs().find(|it| it.path() == Path::new(name));
    let example = example.ok_or_else(|| {
        Error::unknown("example", name, EXAMPLES.dirs().map(|it| it.path().to_string_lossy()))
    })?;
    std::fs::create_dir_all(folder)
        .map_err(|cause| Error::io("create", folder.display(), cause))?;
    write_new(&Project::open(folder)?, files_of(example))
}
