//! Writes files that are embedded in the program into a project.

use std::path::Path;

use include_dir::Dir;
use playcrew_project::{Code, Project, ProjectPath, Result, Writes};

/// Every file under an embedded folder, by its path from there.
pub fn files_of(root: &'static Dir) -> Vec<(String, &'static [u8])> {
    let (mut files, mut waiting) = (Vec::new(), vec![root]);
    while let Some(folder) = waiting.pop() {
        waiting.extend(folder.dirs());
        let name = |path: &Path| {
            path.strip_prefix(root.path()).unwrap_or(path).to_string_lossy().into_owned()
        };
        files.extend(folder.files().map(|file| (name(file.path()), file.contents())));
    }
    files
}

/// Writes all of the files, unless one is there already.
pub fn write_new(project: &Project, files: Vec<(String, impl Into<Vec<u8>>)>) -> Result<()> {
    if let Some((taken, _)) = files.iter().find(|(path, _)| project.exists(path)) {
        let error = Code::Conflict
            .error(format!("{} is there already", project.root().join(taken).display()));
        return Err(error.hint("choose another name; nothing was changed"));
    }
    project.change(|writes: &mut Writes| {
        files.into_iter().try_for_each(|(path, bytes)| {
            ProjectPath::new(path).map(|path| writes.put(path, bytes))
        })
    })
}
