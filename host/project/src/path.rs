//! Paths that stay inside a project.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::{Code, Error, Result};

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

    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// In lower case, without the dot.
    pub fn extension(&self) -> String {
        self.0.rsplit_once('.').map(|(_, extension)| extension.to_lowercase()).unwrap_or_default()
    }

    pub(crate) fn folder(&self) -> &str {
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
        b"con" | b"prn" | b"aux" | b"nul"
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
