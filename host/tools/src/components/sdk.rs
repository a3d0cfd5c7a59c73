//! The SDKs, which are written into a project so that a guest is always built for the program that
//! will load it.

use include_dir::{Dir, include_dir};
use playcrew_project::{Project, ProjectPath, Result};

use crate::embedded::files_of;

pub const SDK: &str = ".playcrew/sdk";
static FOLDERS: [(&str, Dir); 4] = [
    ("guest-sdk/src", include_dir!("$CARGO_MANIFEST_DIR/../../guest-sdk/src")),
    ("guest-sdk/python", include_dir!("$CARGO_MANIFEST_DIR/../../guest-sdk/python")),
    ("guest-sdk/js", include_dir!("$CARGO_MANIFEST_DIR/../../guest-sdk/js")),
    ("wit", include_dir!("$CARGO_MANIFEST_DIR/../../wit")),
];
const MANIFEST: &[u8] = include_bytes!("../../../../guest-sdk/Cargo.toml");

/// Each by its path in a project.
pub fn files() -> impl Iterator<Item = (String, &'static [u8])> {
    let embedded = FOLDERS.iter().flat_map(|(folder, root)| {
        files_of(root)
            .into_iter()
            .map(move |(path, bytes)| (format!("{SDK}/{folder}/{path}"), bytes))
    });
    embedded.chain([(format!("{SDK}/guest-sdk/Cargo.toml"), MANIFEST)])
}

pub fn write(project: &Project) -> Result<()> {
    project.change(|writes| {
        for (path, bytes) in files() {
            let path = ProjectPath::new(path)?;
            // Rewriting an unchanged file would make cargo build everything again.
            if project.read(&path)?.as_deref() != Some(bytes) {
                writes.put(path, bytes);
            }
        }
        Ok(())
    })
}
