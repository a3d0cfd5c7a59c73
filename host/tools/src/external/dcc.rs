//! The tools that start Blender for one piece of work.

use std::path::PathBuf;

use playcrew_external::blender::bridge::Session;
use playcrew_external::blender::files::{Changes, FileSnapshot};
use playcrew_external::blender::{self, Blender, BlenderReply, BlenderRequest};
use playcrew_external::job::Job;
use playcrew_project::{Code, Error, Project, ProjectPath, Result, content_hash, json};
use playcrew_scene::{Inputs, Models};
use playcrew_studio::Object;
use playcrew_studio::rights::{Reach, ToolCategory::Dcc};
use schemars::JsonSchema;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value as Json, json};

use super::credits::Credit;
use crate::call::Call;
use crate::draft::Draft;
use crate::engine::asset::{self, Import, Kind};
use crate::schema::Nothing;
use crate::{Reply, Tool};

const MAX_SECONDS: f64 = 3600.0;

pub(super) fn blender_tool<A: DeserializeOwned + JsonSchema + 'static>(
    name: &'static str,
    run: fn(&Call, A) -> Result<Reply>,
    description: &'static str,
) -> Tool {
    Tool::new(name, Dcc, Reach::OpenWorld, run, description)
}

pub fn tools() -> Vec<Tool> {
    vec![
        Tool::new(
            "dcc_list",
            Dcc,
            Reach::ReadOnly,
            list,
            "Where Blender is, or how to get it, and the Blender jobs that are running.",
        ),
        blender_tool(
            "dcc_run_script",
            run_script,
            "Runs Python in Blender, in the project's folder. It may read and write the game's own folders, and has no network.",
        ),
        blender_tool(
            "dcc_convert",
            convert,
            "Converts a model with Blender, such as a .blend or .fbx to a .glb that the game can use.",
        ),
        blender_tool(
            "dcc_export",
            export,
            "Exports some objects of a .blend, or of another model, to a file of their own.",
        ),
        blender_tool(
            "dcc_edit_asset",
            edit_asset,
            "Changes a model with Blender: thins it, scales it, moves its origin or runs a script on it.",
        ),
        blender_tool(
            "dcc_generate",
            generate,
            "Makes a model: a Python script builds it in an empty Blender scene, which is then exported.",
        ),
        Tool::new(
            "dcc_cancel",
            Dcc,
            Reach::Mutating,
            cancel,
            "Stops a running Blender job, with all that it started.",
        ),
    ]
}

#[derive(Clone, Copy, Deserialize, JsonSchema)]
pub(super) struct Limit {
    /// Seconds until it is stopped. Default 120, at most 3600.
    timeout: Option<f64>,
}

impl Limit {
    pub fn seconds(self) -> Result<f64> {
        let seconds = Some(self.timeout.unwrap_or(blender::DEFAULT_TIMEOUT_SECONDS))
            .filter(|it| *it > 0.0 && *it <= MAX_SECONDS);
        seconds.ok_or_else(|| {
            Code::InvalidArguments.error(format!("`timeout` is above 0, and at most {MAX_SECONDS}"))
        })
    }
}

#[derive(Deserialize, JsonSchema)]
pub(super) struct Script {
    /// Python. It has `bpy` and `args`, and what it leaves in `result` comes back. Blender has Z up.
    script: String,
    /// The script's `args`.
    #[serde(default)]
    args: Object,
}

impl From<Script> for BlenderRequest {
    fn from(Script { script, args }: Script) -> Self {
        Self { script: Some(script), args: args.into(), ..Self::default() }
    }
}

/// What becomes of a model that the game can use.
#[derive(Deserialize, JsonSchema)]
pub(super) struct Placing {
    /// The name of a new entity that shows the model.
    create_entity: Option<String>,
    position: Option<[f32; 3]>,
    /// Centres it and makes its longest side 1. Default: as its `.meta` has it, else false.
    normalize: Option<bool>,
    #[serde(flatten)]
    pub limit: Limit,
}

fn check_format(path: &ProjectPath, verb: &str, formats: &[&str]) -> Result<()> {
    match formats.contains(&path.extension().as_str()) {
        true => Ok(()),
        false => Err(Code::InvalidArguments
            .error(format!("Blender cannot {verb} {path}"))
            .hint(format!("it takes {}", formats.join(", ")))),
    }
}

fn model_path(name: &str) -> Result<ProjectPath> {
    ProjectPath::new(Models::without_prefix(name))
}

/// The absolute path of a model in the project, for Blender to open.
pub(super) fn source(call: &Call, path: &str) -> Result<PathBuf> {
    let path = model_path(path)?;
    check_format(&path, "read", &blender::READS)?;
    if !call.project.exists(path.as_str()) {
        Inputs::new(call.project).required("model", &path)?;
    }
    call.project
        .root()
        .join(path.as_str())
        .canonicalize()
        .map_err(|cause| Error::io("open", &path, cause))
}

/// Where Blender's output goes. Blender writes it to a scratch folder, from which it is committed.
pub(super) struct Destination {
    path: ProjectPath,
    placing: Placing,
    /// The model that it is made from, whose credit it takes over.
    original: Option<ProjectPath>,
}

impl Destination {
    pub fn new(out: &str, placing: Placing) -> Result<Self> {
        let path = ProjectPath::for_writing(out, "")?;
        check_format(&path, "write", &blender::WRITES)?;
        if placing.create_entity.is_some() && Kind::of(&path).is_none() {
            return Err(Code::InvalidArguments
                .error(format!("an entity cannot show {path}"))
                .hint("make a .glb"));
        }
        Ok(Self { path, placing, original: None })
    }

    fn of(self, original: &str) -> Result<Self> {
        Ok(Self { original: Some(model_path(original)?), ..self })
    }

    pub fn file_name(&self) -> Option<String> {
        Some(self.path.file_name().into())
    }

    fn make(self, call: &Call, tool: &str, work: BlenderRequest) -> Result<Reply> {
        let work = BlenderRequest { save: self.file_name(), ..work };
        let limits =
            (FileSnapshot::take(call.project)?.read_access(), self.placing.limit.seconds()?);
        self.commit(
            call,
            tool,
            Blender::find()?
                .work(call.project, tool, &work, limits, &|| call.client.is_cancelled())?,
        )
    }

    /// A script could have left anything beside the model, so only what a model refers to is taken.
    fn files<'a>(&self, done: &'a BlenderReply) -> Result<Vec<(ProjectPath, &'a [u8])>> {
        let mut files = Vec::new();
        for (name, bytes) in &done.files {
            let path = self.path.sibling(name.as_str())?;
            if path == self.path
                || ["bin", "mtl"].contains(&path.extension().as_str())
                || Kind::of(&path) == Some(Kind::Texture)
            {
                path.check_is_game_file()?;
                files.push((path, bytes.as_slice()));
            }
        }
        let is_made = files.iter().any(|it| it.0 == self.path);
        is_made
            .then_some(files)
            .ok_or_else(|| Code::DccFailed.error(format!("Blender did not write {}", self.path)))
    }

    pub fn commit(&self, call: &Call, tool: &str, done: BlenderReply) -> Result<Reply> {
        let (files, Self { path, placing, original }) = (self.files(&done)?, self);
        Draft::commit(call, tool, |draft| {
            let (mut data, mut kept) = (reply_data(&done), Vec::new());
            let is_new = !call.project.exists(path.as_str());
            for (path, bytes) in &files {
                if let Some(old) = call.project.read(path)?.filter(|it| it != bytes) {
                    if is_new {
                        return Err(Code::Conflict
                            .error(format!("the model needs its own {path}, and another is there"))
                            .hint("make a .glb, or use another folder"));
                    }
                    let copy = Project::place_to_keep(path, &content_hash(&old))?;
                    draft.attach(copy.clone(), old.into());
                    kept.push(copy);
                }
                draft.attach(path.clone(), (*bytes).into());
            }
            if let Some(original) = original
                && let Some(credit) = Credit::of(original, &mut draft.inputs)?
            {
                asset::add_meta(draft, path, json::to_value(credit))?;
            }
            if Kind::of(path).is_some() {
                let normalize = placing.normalize.or(is_new.then_some(false));
                let (create_entity, position) = (placing.create_entity.clone(), placing.position);
                let import = Import {
                    path: path.to_string(),
                    create_entity,
                    position,
                    normalize,
                    ..Import::default()
                };
                let mut imported = asset::import(draft, import)?.data.unwrap_or_default();
                let warnings = [&data, &imported]
                    .into_iter()
                    .filter_map(|it| it["warnings"].as_array())
                    .flatten();
                let is_resized =
                    normalize.is_none() && Models::is_normalized(path, &mut draft.inputs)?;
                let resized = "the game centres it and makes it 1 m long; `normalize: false` keeps its own size and origin";
                imported["warnings"] =
                    warnings.cloned().chain(is_resized.then(|| resized.into())).collect();
                json::merge(&mut data, imported);
            }
            json::merge(
                &mut data,
                json!({"files": Vec::from_iter(files.iter().map(|it| &it.0)), "replaced": (!kept.is_empty()).then_some(kept)}),
            );
            Ok(Reply::new(format!("Made {path}."), data))
        })
    }
}

pub(super) fn reply_data(done: &BlenderReply) -> Json {
    let mut data = json!({});
    json::merge(&mut data, blender::confinement(done.is_confined));
    if !done.result.is_null() {
        data["result"] = done.result.clone();
    }
    json::merge(
        &mut data,
        json!({"output": (!done.output.is_empty()).then_some(&done.output), "scene": done.scene}),
    );
    data
}

/// A script that fails may already have written files, so the error lists them.
pub(super) fn script_reply(
    outcome: Result<BlenderReply>,
    Changes { written, deleted, refused }: Changes,
) -> Result<Reply> {
    let done = outcome.map_err(|error| match [written.as_slice(), &deleted].concat() {
        changed if changed.is_empty() => error,
        changed => Error {
            message: format!(
                "{}\nBefore that it changed: {}",
                error.message,
                playcrew_project::shorten(&changed.join(", "), 2000)
            ),
            ..error
        },
    })?;
    let (mut data, is_refused) = (reply_data(&done), !refused.is_empty());
    let summary = match is_refused {
        true => {
            "Names that no tool may write appeared while the script ran, and were set aside.".into()
        }
        false => format!("The script ran. Files written: {}.", written.len()),
    };
    json::merge(
        &mut data,
        json!({"files": written, "deleted": (!deleted.is_empty()).then_some(deleted), "refused": is_refused.then_some(refused)}),
    );
    Ok(Reply::new(summary, data).failing_if(is_refused))
}

fn running(call: &Call) -> impl Iterator<Item = (Job, playcrew_external::job::Record)> {
    let all = Job::all(call.project).filter(Job::is_running);
    all.filter_map(|job| job.record().filter(|it| it.label.starts_with("dcc_")).map(|it| (job, it)))
}

fn list(call: &Call, _: Nothing) -> Result<Reply> {
    let jobs = running(call).map(|(job, it)| json!({"job": job.id(), "tool": it.label, "seconds": it.seconds(), "log_file": job.log_file()}));
    let (summary, apps) = match Blender::find() {
        Ok(it) => (
            format!("Blender is at {}.", it.program.display()),
            vec![
                json!({"name": "blender", "path": it.program.to_string_lossy(), "reads": blender::READS, "writes": blender::WRITES}),
            ],
        ),
        Err(error) => {
            (format!("{}; {}.", error.message, error.hint.unwrap_or_default()), Vec::new())
        }
    };
    Ok(Reply::new(summary, json!({"apps": apps, "jobs": Vec::from_iter(jobs)})))
}

#[derive(Deserialize, JsonSchema)]
struct Cancel {
    /// As `dcc_list` has it. Default: all but the session.
    job: Option<String>,
}

fn cancel(call: &Call, Cancel { job }: Cancel) -> Result<Reply> {
    let chosen = running(call).filter(|(own, it)| {
        job.as_ref().map_or(it.label != blender::bridge::LABEL, |id| *id == own.id())
    });
    // A session's last save is kept.
    let stopped = chosen.map(|(job, _)| Session::end(&job, call.project).map(|_| job.id()));
    let stopped = stopped.collect::<Result<Vec<_>>>()?;
    match job.filter(|_| stopped.is_empty()) {
        Some(id) => Err(Error::unknown("running job", &id, running(call).map(|it| it.0.id()))),
        None => Ok(Reply::new(
            format!("Jobs stopped: {}.", stopped.len()),
            json!({"cancelled": stopped}),
        )),
    }
}

#[derive(Deserialize, JsonSchema)]
struct RunScript {
    #[serde(flatten)]
    script: Script,
    /// A model or .blend to open first. Default: an empty scene.
    path: Option<String>,
    /// What it will write at the project's top, or in a top folder that is not there yet. `models/` always is.
    #[serde(default)]
    outputs: Vec<String>,
    #[serde(flatten)]
    limit: Limit,
}

fn run_script(call: &Call, RunScript { script, path, outputs, limit }: RunScript) -> Result<Reply> {
    let work =
        BlenderRequest { open: path.map(|it| source(call, &it)).transpose()?, ..script.into() };
    let (seconds, blender) = (limit.seconds()?, Blender::find()?);
    let snapshot = FileSnapshot::with_outputs(call.project, &outputs)?;
    let outcome = blender.work(
        call.project,
        "dcc_run_script",
        &work,
        (snapshot.write_access(), seconds),
        &|| call.client.is_cancelled(),
    );
    script_reply(outcome, snapshot.changes(call.project))
}

#[derive(Deserialize, JsonSchema)]
struct Convert {
    /// A blend, fbx, glb, gltf, obj, stl or ply file.
    path: String,
    /// A glb, gltf, obj, fbx or blend file. Default: the same name with `.glb`.
    out: Option<String>,
    #[serde(flatten)]
    placing: Placing,
}

fn convert(call: &Call, Convert { path, out, placing }: Convert) -> Result<Reply> {
    let work = BlenderRequest { open: Some(source(call, &path)?), ..BlenderRequest::default() };
    let out =
        out.unwrap_or_else(|| format!("{}.glb", path.rsplit_once('.').map_or(&*path, |it| it.0)));
    Destination::new(&out, placing)?.of(&path)?.make(call, "dcc_convert", work)
}

#[derive(Deserialize, JsonSchema)]
struct Export {
    path: String,
    /// A glb, gltf, obj, fbx or blend file.
    out: String,
    /// By name, each with its children.
    #[serde(default)]
    objects: Vec<String>,
    /// With neither this nor `objects`, all is exported.
    collection: Option<String>,
    #[serde(flatten)]
    placing: Placing,
}

fn export(
    call: &Call,
    Export { path, out, objects, collection, placing }: Export,
) -> Result<Reply> {
    let work = BlenderRequest {
        open: Some(source(call, &path)?),
        objects,
        collection,
        ..BlenderRequest::default()
    };
    Destination::new(&out, placing)?.of(&path)?.make(call, "dcc_export", work)
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Origin {
    Center,
    Bottom,
}

#[derive(Deserialize, JsonSchema)]
struct EditAsset {
    path: String,
    /// Default: in its place. The old file is kept, and the reply says where.
    out: Option<String>,
    /// The share of its triangles to keep, above 0 and at most 1.
    decimate: Option<f64>,
    scale: Option<f64>,
    origin: Option<Origin>,
    /// Python that runs last, as for `dcc_generate`.
    script: Option<String>,
    #[serde(default)]
    args: Object,
    #[serde(flatten)]
    placing: Placing,
}

fn edit_asset(
    call: &Call,
    EditAsset { path, out, decimate, scale, origin, script, args, placing }: EditAsset,
) -> Result<Reply> {
    if decimate.is_some_and(|it| it <= 0.0 || it > 1.0)
        || scale.is_some_and(|it| !(1e-6..=1e6).contains(&it))
    {
        return Err(Code::InvalidArguments.error(
            "`decimate` is above 0 and at most 1, and `scale` is from 0.000001 to 1000000",
        ));
    } else if decimate.or(scale).is_none() && origin.is_none() && script.is_none() {
        return Err(Code::InvalidArguments.error("give `decimate`, `scale`, `origin` or `script`"));
    }
    let origin = origin.map(|it| match it {
        Origin::Center => blender::Origin::Centre,
        Origin::Bottom => blender::Origin::Bottom,
    });
    let work = BlenderRequest {
        open: Some(source(call, &path)?),
        decimate,
        scale,
        origin,
        script,
        args: args.into(),
        ..BlenderRequest::default()
    };
    Destination::new(out.as_ref().unwrap_or(&path), placing)?.of(&path)?.make(
        call,
        "dcc_edit_asset",
        work,
    )
}

#[derive(Deserialize, JsonSchema)]
struct Generate {
    #[serde(flatten)]
    script: Script,
    /// A glb, gltf, obj, fbx or blend file.
    out: String,
    #[serde(flatten)]
    placing: Placing,
}

fn generate(call: &Call, Generate { script, out, placing }: Generate) -> Result<Reply> {
    Destination::new(&out, placing)?.make(call, "dcc_generate", script.into())
}
