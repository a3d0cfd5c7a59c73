//! A stored playtest's level and inputs, to play it again.

use std::collections::BTreeMap;

use playcrew_project::{Code, Project, ProjectPath, Result, TextFile};
use playcrew_results::{Config, FindingRecord, Metrics, Replay};
use playcrew_scene::Inputs;
use serde::Deserialize;
use serde_json::Value as Json;

use crate::PlaytestId;
use crate::playtests::{FOLDER, Files, INPUTS, PRIVATE_INPUTS, SHARD, TAPES, hash, is_bot_file};

/// In an exported playtest's folder.
const EXPORTED_INPUTS: &str = "inputs";

#[derive(Deserialize)]
pub struct Stored {
    /// `None` for one that was exported.
    #[serde(skip)]
    id: Option<PlaytestId>,
    pub scene: ProjectPath,
    pub config: Config,
    pub metrics: Metrics,
    #[serde(default)]
    inputs: BTreeMap<ProjectPath, String>,
    pub runs: Vec<Json>,
    #[serde(default)]
    pub findings: Vec<FindingRecord>,
    /// What an audit could not try.
    #[serde(default)]
    pub left: Vec<String>,
}

impl Stored {
    pub fn load(project: &Project, id: PlaytestId) -> Result<Self> {
        Ok(Self {
            id: Some(id),
            ..project.read_text(&Files::of(id).report)?.ok_or_else(|| id.missing())?.parse()?
        })
    }

    /// From a folder that holds the files of an [`export`](Self::export).
    pub fn exported(folder: &Project) -> Result<Self> {
        let missing = || {
            Code::NotFound
                .error(format!("{} has no report.json", folder.root().display()))
                .hint("name a folder that `playcrew playtest --out` wrote")
        };
        folder.read_text(&ProjectPath::new("report.json")?)?.ok_or_else(missing)?.parse()
    }

    /// Its own files and all that it read, by their paths in a folder that needs no project.
    pub fn export(project: &Project, id: PlaytestId) -> Result<Vec<(String, Vec<u8>)>> {
        let mut files = Vec::new();
        for name in project.list(&format!("{FOLDER}/{id}"), "")? {
            files.extend(project.read(&Files::named(id, &name))?.map(|bytes| (name, bytes)));
        }
        let inputs = Self::load(project, id)?.files(project)?.into_files();
        let kept = inputs.iter().map(|(path, bytes)| {
            (format!("{EXPORTED_INPUTS}/{}", hash(path, bytes)), bytes.to_vec())
        });
        Ok(files.into_iter().chain(kept).collect())
    }

    /// What a shard keeps for a merge. `home` is its project, or the folder that it was exported to.
    pub fn part(&self, home: &Project) -> Result<TextFile> {
        let path =
            self.id.map_or_else(|| ProjectPath::new(SHARD), |id| Ok(Files::named(id, SHARD)))?;
        home.read_text(&path)?.ok_or_else(|| {
            Code::InvalidArguments
                .error("it is no shard")
                .hint("play one with `playcrew playtest --shard K/N`")
        })
    }

    /// Names something that keeps the two from being parts of one playtest.
    pub fn difference(&self, other: &Self) -> Option<String> {
        let mut paths = self.inputs.keys().chain(other.inputs.keys());
        let file = paths.find(|path| self.inputs.get(*path) != other.inputs.get(*path));
        let is_alike = self.scene == other.scene && self.config.plays_like(&other.config);
        file.map(ToString::to_string).or((!is_alike).then(|| "the settings".into()))
    }

    pub fn replay(&self, project: &Project, run: usize) -> Result<Replay> {
        let id = self.id.expect("it was loaded");
        let file = project.read_text(&Files::named(id, TAPES))?.ok_or_else(|| {
            Code::NotFound
                .error(format!("{id} kept no inputs for its runs"))
                .hint("play it again, with the arguments under `config` in its report")
        })?;
        let tapes: Vec<Replay> = file.parse_lines()?;
        let missing = || {
            Code::NotFound
                .error(format!("{id} has no run {run}"))
                .hint(format!("it has {} runs, counted from 0", tapes.len()))
        };
        tapes.get(run).cloned().ok_or_else(missing)
    }

    /// The files as it read them. Where a copy is gone, a file that has not changed stands in.
    pub fn files<'a>(&self, project: &'a Project) -> Result<Inputs<'a>> {
        let folder = if self.id.is_some() { INPUTS } else { EXPORTED_INPUTS };
        let mut files = BTreeMap::new();
        for (path, wanted) in &self.inputs {
            let places = [
                format!("{folder}/{wanted}"),
                format!("{PRIVATE_INPUTS}/{wanted}"),
                path.to_string(),
            ];
            let found = places.into_iter().find_map(|place| {
                let bytes = ProjectPath::new(place).and_then(|it| project.read(&it));
                bytes.map(|it| line_endings(it?).find(|it| hash(path, it) == *wanted)).transpose()
            });
            match found.transpose()? {
                Some(bytes) => _ = files.insert(path.clone(), bytes.into()),
                // A tape needs no bot, and today's can play both sides of a comparison.
                None if is_bot_file(path) => {}
                None => {
                    return Err(Code::NotFound
                        .error(format!("{path} has changed since the playtest, and the copy in {folder} is gone"))
                        .hint("check out the commit that was played, or replay on today's scene with `current`"));
                }
            }
        }
        Ok(Inputs::frozen(project, files))
    }
}

/// The bytes, and then what they were if git has changed their line endings.
fn line_endings(bytes: Vec<u8>) -> impl Iterator<Item = Vec<u8>> {
    let text = str::from_utf8(&bytes).ok().map(|it| it.replace("\r\n", "\n"));
    let others = ["\n", "\r\n"]
        .into_iter()
        .filter_map(move |end| Some(text.as_ref()?.replace('\n', end).into()));
    std::iter::once(bytes).chain(others)
}
