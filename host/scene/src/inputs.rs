//! Reads a project's files for a level and remembers them, so that a playtest can keep them.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use playcrew_project::{Code, Project, ProjectPath, Result, TextFile, closest};

use crate::GameSettings;

#[derive(Clone)]
pub struct Inputs<'a> {
    project: &'a Project,
    read: BTreeMap<ProjectPath, Arc<[u8]>>,
    /// If set, only the files in `read` exist and the disk is not used.
    is_frozen: bool,
    /// Paths that `search` leaves out.
    pub excluded: BTreeSet<String>,
}

impl<'a> Inputs<'a> {
    pub fn new(project: &'a Project) -> Self {
        Self { project, read: BTreeMap::new(), is_frozen: false, excluded: BTreeSet::new() }
    }

    /// Inputs that consist of stored copies, such as those of an earlier playtest.
    pub fn frozen(project: &'a Project, read: BTreeMap<ProjectPath, Arc<[u8]>>) -> Self {
        Self { read, is_frozen: true, ..Self::new(project) }
    }

    /// The sorted paths that end in `suffix`.
    pub fn search(&self, suffix: &str) -> Vec<String> {
        match self.is_frozen {
            true => self
                .read
                .keys()
                .map(ToString::to_string)
                .filter(|it| it.ends_with(suffix))
                .collect(),
            false => self
                .project
                .search(suffix)
                .into_iter()
                .filter(|it| !self.excluded.contains(it))
                .collect(),
        }
    }

    pub fn optional(&mut self, path: &ProjectPath) -> Result<Option<Arc<[u8]>>> {
        if !self.is_frozen && !self.read.contains_key(path) {
            let bytes = self.project.read(path)?.or_else(|| self.mounted(path).ok()?);
            self.read.extend(bytes.map(|bytes| (path.clone(), bytes.into())));
        }
        Ok(self.read.get(path).cloned())
    }

    /// Reads a file through a mount of `game.json`. An untrusted project must not read the user's
    /// files, so a folder outside the project has to be allowed by the user.
    fn mounted(&mut self, path: &ProjectPath) -> Result<Option<Vec<u8>>> {
        let Some((name, rest)) = path.as_str().split_once('/') else { return Ok(None) };
        let settings = GameSettings::load(self).unwrap_or_default();
        let Some(folder) = settings.mounts.get(name) else { return Ok(None) };
        if let Ok(inside) = ProjectPath::new(format!("{folder}/{rest}")) {
            return self.project.read(&inside);
        }
        let mut allowed = playcrew_project::allowed_mounts().into_iter();
        let outside = self.project.root().join(folder).canonicalize().ok();
        match outside.filter(|outside| allowed.any(|it| outside.starts_with(it))) {
            Some(outside) => Project::open(&outside)?.read(&ProjectPath::new(rest)?),
            None => Err(Code::PermissionDenied
                .error(format!("game.json mounts `{name}` on {folder}, which is outside the project"))
                .hint("if the folder exists and you trust the project, list it in the environment variable PLAYCREW_MOUNTS")),
        }
    }

    pub fn project(&self) -> &'a Project {
        self.project
    }

    /// From now on, reads this in place of the file.
    pub fn override_file(&mut self, path: ProjectPath, contents: impl AsRef<[u8]>) {
        self.read.insert(path, contents.as_ref().into());
    }

    /// `what` names the kind of file in the error for a missing one.
    pub fn required(&mut self, what: &str, path: &ProjectPath) -> Result<Arc<[u8]>> {
        self.optional(path)?.ok_or_else(|| {
            if let Err(refusal) = self.mounted(path) {
                return refusal;
            }
            let (folder, name) = (path.folder(), path.file_name());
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

    /// The paths of the files read so far.
    pub fn paths(&self) -> impl Iterator<Item = &ProjectPath> {
        self.read.keys()
    }

    /// Every file that was read.
    pub fn into_files(self) -> BTreeMap<ProjectPath, Arc<[u8]>> {
        self.read
    }
}

impl GameSettings {
    pub fn load(inputs: &mut Inputs) -> Result<Self> {
        inputs.optional_text(Self::FILE)?.map_or_else(|| Ok(Self::default()), |file| file.parse())
    }
}
