//! Reads a project's files for a level and remembers them, so that a playtest can keep them.

use std::collections::BTreeMap;
use std::sync::Arc;

use playcrew_project::{Code, Project, ProjectPath, Result, TextFile, closest};

use crate::{GameSettings, SceneFile};

pub struct Inputs<'a> {
    project: &'a Project,
    read: BTreeMap<ProjectPath, Arc<[u8]>>,
}

impl<'a> Inputs<'a> {
    pub fn new(project: &'a Project) -> Self {
        Self { project, read: BTreeMap::new() }
    }

    pub fn optional(&mut self, path: &ProjectPath) -> Result<Option<Arc<[u8]>>> {
        if !self.read.contains_key(path) {
            self.read.extend(self.project.read(path)?.map(|bytes| (path.clone(), bytes.into())));
        }
        Ok(self.read.get(path).cloned())
    }

    pub fn project(&self) -> &'a Project {
        self.project
    }

    /// From now on, reads this in place of the file.
    pub fn assume(&mut self, path: ProjectPath, text: &str) {
        self.read.insert(path, text.as_bytes().into());
    }

    /// `what` names the kind of file in the error for a missing one.
    pub fn required(&mut self, what: &str, path: &ProjectPath) -> Result<Arc<[u8]>> {
        self.optional(path)?.ok_or_else(|| {
            let (folder, name) = path.as_str().rsplit_once('/').unwrap_or((".", path.as_str()));
            let hint = match closest(name, self.project.list(folder, "").unwrap_or_default()) {
                Some(likely) => format!("did you mean {folder}/{likely}?"),
                None => "put the file there, or correct the path".into(),
            };
            Code::NotFound.error(format!("the {what} {path} is missing")).hint(hint)
        })
    }

    pub fn optional_text(&mut self, path: &str) -> Result<Option<TextFile>> {
        let bytes = self.optional(&ProjectPath::new(path)?)?;
        bytes.map(|bytes| TextFile::decode(path, &bytes)).transpose()
    }

    pub fn text(&mut self, what: &str, path: &ProjectPath) -> Result<TextFile> {
        TextFile::decode(path, &self.required(what, path)?)
    }

    /// The named scene, else the project's start scene.
    pub fn scene(&mut self, named: Option<&ProjectPath>) -> Result<SceneFile> {
        let path = match named {
            Some(path) => path.clone(),
            None => GameSettings::load(self)?.start_scene(self.project)?,
        };
        let file = self.text("scene", &path)?;
        SceneFile::parse(path, file, self)
    }

    /// Every file that was read.
    pub fn into_files(self) -> BTreeMap<ProjectPath, Arc<[u8]>> {
        self.read
    }
}
