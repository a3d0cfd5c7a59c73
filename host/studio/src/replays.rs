//! A stored playtest's level and inputs, to play it again.

use std::collections::BTreeMap;

use playcrew_playtest::{Config, Tape};
use playcrew_project::{Code, Project, ProjectPath, Result};
use playcrew_scene::Inputs;
use serde::Deserialize;
use serde_json::Value as Json;

use crate::PlaytestId;
use crate::playtests::{Files, INPUTS, TAPES, hash};

#[derive(Deserialize)]
pub struct Stored {
    #[serde(skip)]
    id: Option<PlaytestId>,
    pub scene: ProjectPath,
    pub config: Config,
    #[serde(default)]
    inputs: BTreeMap<ProjectPath, String>,
    pub runs: Vec<Json>,
}

impl Stored {
    pub fn load(project: &Project, id: PlaytestId) -> Result<Self> {
        Ok(Self {
            id: Some(id),
            ..project.read_text(&Files::of(id).report)?.ok_or_else(|| id.missing())?.parse()?
        })
    }

    pub fn tape(&self, project: &Project, run: usize) -> Result<Tape> {
        let id = self.id.expect("it was loaded");
        let file = project.read_text(&Files::named(id, TAPES))?.ok_or_else(|| {
            Code::NotFound
                .error(format!("{id} kept no inputs for its runs"))
                .hint("play it again, with the arguments under `config` in its report")
        })?;
        let tapes: Vec<Tape> = file.parse_lines()?;
        let missing = || {
            Code::NotFound
                .error(format!("{id} has no run {run}"))
                .hint(format!("it has {} runs, counted from 0", tapes.len()))
        };
        tapes.get(run).cloned().ok_or_else(missing)
    }

    /// The files as it read them. In a fresh clone, those that have not changed since stand in.
    pub fn files<'a>(&self, project: &'a Project) -> Result<Inputs<'a>> {
        let file = |(path, wanted): (&ProjectPath, &String)| {
            let choices = [
                project.read(&ProjectPath::new(format!("{INPUTS}/{wanted}"))?)?,
                project.read(path)?,
            ];
            let bytes = choices.into_iter().flatten().find(|it| hash(path, it) == *wanted).ok_or_else(|| {
                Code::NotFound
                    .error(format!("{path} has changed since the playtest, and the copy in {INPUTS} is gone"))
                    .hint("check out the commit that was played, or replay on today's scene with `current`")
            })?;
            Ok((path.clone(), bytes.into()))
        };
        Ok(Inputs::frozen(project, self.inputs.iter().map(file).collect::<Result<_>>()?))
    }
}
