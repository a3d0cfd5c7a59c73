//! `playcrew init`.

use std::path::{Path, PathBuf};

use clap::Args;
use include_dir::{Dir, include_dir};
use playcrew_project::{Code, Error, Project, ProjectPath, Result, Writes};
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

/// Every file under an embedded folder, by its path from there.
pub fn files_of(root: &'static Dir) -> Vec<(String, &'static [u8])> {
    let (mut files, mut waiting) = (Vec::new(), vec![root]);
    while let Some(folder) = waiting.pop() {
        waiting.extend(folder.dirs());
        let name = |path: &Path| {
            path.strip_prefix(root.path()).unwrap_or(path).to_string_lossy().into_owned()
        };
        files.extend(folder.files().map(|file| (name(file.path()), file.contents())));
    }
    files
}

/// Writes all of the files, unless one is there already.
pub fn write_new(project: &Project, files: Vec<(String, impl Into<Vec<u8>>)>) -> Result<()> {
    if let Some((taken, _)) = files.iter().find(|(path, _)| project.exists(path)) {
        let error = Code::Conflict
            .error(format!("{} is there already", project.root().join(taken).display()));
        return Err(error.hint("choose another name; nothing was changed"));
    }
    project.change(|writes: &mut Writes| {
        files.into_iter().try_for_each(|(path, bytes)| {
            ProjectPath::new(path).map(|path| writes.put(path, bytes))
        })
    })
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
