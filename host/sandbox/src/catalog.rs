//! Finds components by name. A project's own beats a built-in one.

use std::collections::BTreeSet;
use std::sync::Arc;

use playcrew_project::{Code, Error, Project, ProjectPath, Result};

use crate::builtin;

const MAX_FILE_BYTES: usize = 32 << 20;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    Policy,
    Behavior,
    LoopTemplate,
}

/// A component's file.
#[derive(Clone)]
pub struct Binary {
    pub name: String,
    /// Where it came from, for messages.
    pub origin: String,
    pub bytes: Arc<[u8]>,
    pub(crate) is_built_in: bool,
}

impl Binary {
    pub fn of_file(name: &str, path: &ProjectPath, bytes: Arc<[u8]>) -> Result<Self> {
        if bytes.len() > MAX_FILE_BYTES {
            let message =
                format!("{path} is over a component's limit of {} MiB", MAX_FILE_BYTES >> 20);
            return Err(Code::TooLarge.error(message).hint("build it in release mode, stripped"));
        }
        Ok(Self { name: name.into(), origin: path.to_string(), bytes, is_built_in: false })
    }
}

impl Kind {
    pub fn folder(self) -> &'static str {
        match self {
            Self::Policy => "policies",
            Self::Behavior => "behaviors",
            Self::LoopTemplate => "studio/templates",
        }
    }

    pub fn noun(self) -> &'static str {
        match self {
            Self::Policy => "policy",
            Self::Behavior => "behavior",
            Self::LoopTemplate => "loop template",
        }
    }

    /// Sorted.
    pub fn names(self, project: &Project) -> Result<BTreeSet<String>> {
        let built_in = builtin::of_kind(self).iter().map(|(name, _)| name.to_string());
        Ok(built_in.chain(project.list(self.folder(), ".wasm")?).collect())
    }

    pub fn find(self, project: &Project, name: &str) -> Result<Binary> {
        let path = self.path(name)?;
        if let Some(bytes) = project.read(&path)? {
            return Binary::of_file(name, &path, bytes.into());
        }
        self.built_in(name)
            .or_else(|_| Err(Error::unknown(self.noun(), name, self.names(project)?)))
    }

    /// Where a project keeps its own of this name.
    pub fn path(self, name: &str) -> Result<ProjectPath> {
        ProjectPath::new(format!("{}/{name}.wasm", self.folder()))
    }

    pub fn built_in(self, name: &str) -> Result<Binary> {
        let all = builtin::of_kind(self);
        let found = all.iter().find(|(known, _)| *known == name).map(builtin::binary);
        found.ok_or_else(|| Error::unknown(self.noun(), name, all.iter().map(|it| it.0)))
    }
}
