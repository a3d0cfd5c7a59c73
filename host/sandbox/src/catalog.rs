//! Finds components by name. A project's own takes precedence over a built-in one.

use std::collections::BTreeSet;

use playcrew_project::{Error, Project, ProjectPath, Result};

use crate::{Binary, Kind, builtin};

impl Kind {
    pub const ALL: [Self; 3] = [Self::Policy, Self::Behavior, Self::LoopTemplate];

    /// Its name in commands and manifests.
    pub fn word(self) -> &'static str {
        match self {
            Self::Policy => "policy",
            Self::Behavior => "behavior",
            Self::LoopTemplate => "loop",
        }
    }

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
