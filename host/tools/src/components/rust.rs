//! Guests that are Rust crates.

use playcrew_project::{Code, Error, Project, ProjectPath, Result};
use playcrew_sandbox::Kind;
use playcrew_sandbox::build::{self, Output};

use super::sdk::SDK;

pub const MANIFEST: &str = "Cargo.toml";

/// The files of a new crate. The source comes first.
pub fn starter(kind: Kind, name: &str) -> Vec<(&'static str, String)> {
    let source = match kind {
        Kind::Policy => include_str!("../../../../policies/examples/completionist/src/lib.rs"),
        Kind::Behavior => include_str!("../../../../behaviors/spinner/src/lib.rs"),
        Kind::LoopTemplate => {
            include_str!("../../../../policies/examples/worst_persona/src/lib.rs")
        }
    };
    let manifest = include_str!("manifest.toml")
        .replace("{name}", name)
        .replace("{kind}", kind.word())
        .replace("{sdk}", SDK);
    let source = source.replace("\"completionist\"", &format!("\"{name}\""));
    vec![("src/lib.rs", source), (MANIFEST, manifest)]
}

pub struct Crate {
    pub kind: Kind,
    /// What cargo calls its output.
    module: String,
}

impl Crate {
    pub fn read(project: &Project, folder: &str) -> Result<Self> {
        let path = ProjectPath::new(format!("{folder}/{MANIFEST}"))?;
        let invalid = |why: String| Code::InvalidFile.error(why).at(&path);
        let text = project.read_text(&path)?.map(|it| it.text).unwrap_or_default();
        let manifest: toml_edit::DocumentMut =
            text.parse().map_err(|cause| invalid(format!("{cause}")))?;
        let text_at = |keys: &[&str]| {
            keys.iter().try_fold(manifest.as_item(), |item, key| item.get(key))?.as_str()
        };
        let word = text_at(&["package", "metadata", "playcrew", "kind"]);
        let kind = Kind::ALL.into_iter().find(|it| Some(it.word()) == word).ok_or_else(|| {
            invalid("`package.metadata.playcrew.kind` must be policy, behavior or loop".into())
        })?;
        Ok(Self {
            kind,
            module: text_at(&["package", "name"]).unwrap_or_default().replace('-', "_"),
        })
    }

    pub fn build(&self, project: &Project, folder: &str, output: Output) -> Result<Vec<u8>> {
        let root = std::path::absolute(project.root())
            .map_err(|cause| Error::io("find", project.root().display(), cause))?;
        let target = std::env::var_os("CARGO_TARGET_DIR")
            .and_then(|it| std::path::absolute(it).ok())
            .unwrap_or(root.join(".playcrew/target"));
        build::compile(&root.join(folder), &target, output)
            .and_then(|modules| build::component(&modules, &self.module))
            .map_err(|cause| Code::CompileError.error(cause.to_string()))
    }
}
