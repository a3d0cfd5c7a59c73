//! `playcrew import`, and the flags that it shares with `init --from`.

use std::path::{Path, PathBuf};

use clap::Args;
use playcrew_external::blender::{Blender, BlenderRequest, UNCONFINED};
use playcrew_external::job::Access;
use playcrew_import::{ImportSummary, Options, Place, Solid, Source};
use playcrew_project::{Error, Progress, Project, Result};

use crate::common::{Common, Exit};
use crate::terminal::Terminal;

const EXPORT_SECONDS: f64 = 900.0;

#[derive(Args)]
#[command(next_help_heading = "The level and its player")]
pub struct LevelArgs {
    /// Where the player's feet start: a point, or a node's name [default: a node named `spawn` or `player`]
    #[arg(long, value_name = "X,Y,Z|NODE", allow_hyphen_values = true)]
    start: Option<Place>,
    /// A point, or a node's name [default: the nodes named `goal`]
    #[arg(long, value_name = "X,Y,Z|NODE", allow_hyphen_values = true)]
    goal: Option<Place>,
    /// Of the player's capsule [default: 1.8, or that of a `player` mesh]
    #[arg(long, value_name = "METRES", alias = "capsule-height")]
    height: Option<f32>,
    /// Of the player's capsule [default: 0.35, in proportion to the height]
    #[arg(long, value_name = "METRES", alias = "capsule-radius")]
    radius: Option<f32>,
    /// In metres a second [default: 4]
    #[arg(long)]
    speed: Option<f32>,
    /// [default: 0.85]
    #[arg(long, value_name = "METRES")]
    jump_height: Option<f32>,
    /// 1 is a double jump [default: 0]
    #[arg(long, value_name = "COUNT")]
    air_jumps: Option<u32>,
    /// On the player, in m/s² [default: 20]
    #[arg(long)]
    gravity: Option<f32>,
    /// Metres in one of the file's units [default: 1]
    #[arg(long)]
    scale: Option<f32>,
    /// The file has Z up
    #[arg(long, value_name = "BOOL", num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    z_up: Option<bool>,
    /// Which meshes are solid: `all`, or those `marked` with a suffix such as -col [default: all]
    #[arg(long, value_name = "WHICH")]
    colliders: Option<Solid>,
}

impl LevelArgs {
    pub fn options(self) -> Options {
        let Self {
            start,
            goal,
            height,
            radius,
            speed,
            jump_height,
            air_jumps,
            gravity,
            scale,
            z_up,
            colliders,
        } = self;
        Options {
            start,
            goal,
            height,
            radius,
            speed,
            jump_height,
            air_jumps,
            gravity,
            scale,
            z_up,
            colliders,
        }
    }
}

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

pub fn describe(account: &ImportSummary) -> String {
    let ImportSummary { entities, triangles, size: [x, y, z], .. } = account;
    let section = |title: &str, lines: &[String]| match lines {
        [] => String::new(),
        _ => lines.iter().fold(format!("\n{title}\n"), |all, line| format!("{all}  {line}\n")),
    };
    let middle = match &account.changes {
        Some(changes) => format!("\n{changes}"),
        None => section("Assumed", &account.assumed),
    };
    format!(
        "The level is {x} by {z} m, and {y} m high. Entities: {entities}. Triangles: {triangles}.\n{}{middle}{}",
        section("Found", &account.found),
        section("Warnings", &account.warnings)
    )
}

#[derive(Args)]
pub struct Import {
    /// A glb, gltf or obj file, or with Blender a blend or fbx one
    level: PathBuf,
    #[command(flatten)]
    level_args: LevelArgs,
}

impl Import {
    pub fn run(self, common: &Common) -> Result<Exit> {
        let (bench, options) = (common.open()?, self.level_args.options());
        if let Err(error) = options.check() {
            return Ok(Exit::UsageError(error));
        }
        let account = playcrew_import::refresh(
            &bench.project,
            &bench.scene_path()?,
            open_level(&self.level)?,
            options,
            playcrew_tools::history_entry(&playcrew_studio::Actor::human("user"), "import"),
        )?;
        common.show(&account, || describe(&account));
        Ok(Exit::Done)
    }
}
