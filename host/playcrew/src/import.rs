//! `playcrew import`, and the opening of a level that it shares with `init --from`.

use std::path::{Path, PathBuf};

use clap::Args;
use playcrew_external::blender::{Blender, BlenderRequest, UNCONFINED};
use playcrew_external::job::Access;
use playcrew_import::{Options, Source};
use playcrew_project::{Error, Progress, Project, Result, retrying};

use crate::common::{Common, Exit};
use crate::terminal::Terminal;

const EXPORT_SECONDS: f64 = 900.0;

/// Opens a level file. A .blend or .fbx file is first exported to glTF with Blender.
pub fn open_level(path: &Path) -> Result<Source> {
    if !path
        .extension()
        .is_some_and(|own| ["blend", "fbx"].iter().any(|it| own.eq_ignore_ascii_case(it)))
    {
        return Source::open(path);
    }
    let failed = |cause| Error::io("open", path.display(), cause);
    let (full, folder) =
        (path.canonicalize().map_err(failed)?, tempfile::tempdir().map_err(failed)?);
    let (work, terminal) = (
        BlenderRequest {
            open: Some(full),
            save: Some("level.glb".into()),
            ..BlenderRequest::default()
        },
        Terminal::new(false),
    );
    let done = Blender::find().and_then(|it| {
        it.work(
            &Project::open(folder.path())?,
            "dcc_convert",
            &work,
            // The file is the user's own, and may link to textures and libraries anywhere.
            (Access { readable: vec!["/".into()], ..Access::default() }, EXPORT_SECONDS),
            &|| terminal.is_cancelled(),
        )
    });
    let done = done.map_err(|error| {
        let hint = error.hint.iter().fold(String::new(), |_, it| format!("{it}. Or, "))
            + "with Blender's File > Export > glTF 2.0, make a .glb to use instead";
        error.at(path.display()).hint(hint)
    })?;
    if !done.is_confined {
        print_err!("warning: {UNCONFINED}");
    }
    let (exported, bytes) =
        (folder.path().join("level.glb"), done.files.into_iter().next().map(|it| it.1));
    std::fs::write(&exported, bytes.unwrap_or_default()).map_err(failed)?;
    Source::open(&exported)
        .map(|it| it.exported_from(path))
        .map_err(|error| error.at(path.display()))
}

#[derive(Args)]
pub struct Import {
    /// A glb, gltf, obj or map file, or with Blender a blend or fbx one
    level: PathBuf,
    #[command(flatten)]
    options: Options,
}

impl Import {
    pub fn run(self, common: &Common) -> Result<Exit> {
        let bench = common.open()?;
        if let Err(error) = self.options.check() {
            return Ok(Exit::UsageError(error));
        }
        let (scene, source) = (bench.scene_path()?, open_level(&self.level)?);
        let entry = playcrew_tools::history_entry(&playcrew_studio::Actor::human("user"), "import");
        let (project, level) = (&bench.project, (&source, &self.options));
        let summary = retrying(|| {
            project.change(|writes| {
                playcrew_import::refresh(project, &scene, level, entry.clone(), writes)
            })
        })?;
        common.show(&summary, || summary.to_string());
        Ok(Exit::Done)
    }
}
