//! Paths that stay inside a project.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::{Code, Error, Result};

/// Holds locks, journals and stored inputs, and ignores itself in git.
pub const PRIVATE_FOLDER: &str = ".playcrew";

/// A relative path with `/` between its parts and no `.` or `..`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub struct ProjectPath(String);

impl ProjectPath {
    pub fn new(text: impl AsRef<str>) -> Result<Self> {
        Self(String::new()).sibling(text.as_ref())
    }

    /// Follows a reference made by this file, from the folder that holds it.
    pub fn sibling(&self, reference: &str) -> Result<Self> {
        let outside = || {
            Code::PermissionDenied
                .error(format!("`{reference}` is not a path inside the project"))
                .hint("copy the file into the project and give its path from the project folder")
        };
        if reference.starts_with(['/', '\\']) || reference.contains([':', '\0']) {
            return Err(outside());
        }
        let mut parts: Vec<&str> = self.0.split('/').collect();
        parts.pop();
        for part in reference.split(['/', '\\']) {
            match part {
                "" | "." => {}
                ".." => drop(parts.pop().ok_or_else(outside)?),
                name => parts.push(name),
            }
        }
        if parts.is_empty() { Err(outside()) } else { Ok(Self(parts.join("/"))) }
    }

    /// A path that a tool is told to write: a file of the game, of the tool's own type.
    pub fn for_writing(text: &str, suffix: &str) -> Result<Self> {
        let path = Self::new(text)?;
        path.check_is_game_file()?;
        if !path.0.ends_with(suffix) {
            return Err(Code::PermissionDenied
                .error(format!("this writes only {suffix} files, not `{path}`"))
                .hint(format!("end the path with {suffix}")));
        }
        Ok(path)
    }

    pub fn check_is_game_file(&self) -> Result<()> {
        // Windows drops a name's last dots and spaces, and most desktop systems ignore case.
        let top = self
            .0
            .split('/')
            .next()
            .unwrap_or_default()
            .trim_end_matches(['.', ' '])
            .to_lowercase();
        let is_odd = |part: &str| {
            part.starts_with('.') || is_reserved_name(part.split('.').next().unwrap_or(part))
        };
        if ["agents", "studio", "policies"].contains(&top.as_str()) || self.0.split('/').any(is_odd)
        {
            let hint = "keep out of agents/, studio/ and policies/, and use no name that starts with a dot or that Windows reserves";
            return Err(Code::PermissionDenied
                .error(format!("`{self}` may not be written"))
                .hint(hint));
        }
        Ok(())
    }

    pub(crate) fn is_private(&self) -> bool {
        self.0.split('/').next() == Some(PRIVATE_FOLDER)
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// In lower case, without the dot.
    pub fn extension(&self) -> String {
        self.0.rsplit_once('.').map(|(_, extension)| extension.to_lowercase()).unwrap_or_default()
    }

    pub fn file_name(&self) -> &str {
        self.0.rsplit_once('/').map_or(&self.0, |(_, name)| name)
    }

    pub fn folder(&self) -> &str {
        self.0.rsplit_once('/').map_or(".", |(folder, _)| folder)
    }
}

impl TryFrom<String> for ProjectPath {
    type Error = Error;

    fn try_from(text: String) -> Result<Self> {
        Self::new(text)
    }
}

impl fmt::Display for ProjectPath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

/// Whether Windows refuses this as a file's name.
pub fn is_reserved_name(name: &str) -> bool {
    matches!(
        name.to_ascii_lowercase().as_bytes(),
        b"con"
            | b"prn"
            | b"aux"
            | b"nul"
            | [b'c', b'o', b'm', b'1'..=b'9']
            | [b'l', b'p', b't', b'1'..=b'9']
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn paths_are_tidied_and_confined() {
        assert_eq!(ProjectPath::new(r".\models//a/../b.glb").unwrap().as_str(), "models/b.glb");
        for outside in ["/etc/hosts", "../x", "a/../../x", r"C:\x", "", "."] {
            assert!(ProjectPath::new(outside).is_err(), "{outside}");
        }
    }

    #[test]
    fn a_reference_starts_beside_its_file() {
        let model = ProjectPath::new("models/ship.gltf").unwrap();
        assert_eq!(model.sibling("ship.bin").unwrap().as_str(), "models/ship.bin");
        assert_eq!(model.sibling("../data/a.bin").unwrap().as_str(), "data/a.bin");
        assert!(model.sibling("../../a.bin").is_err());
    }
}
