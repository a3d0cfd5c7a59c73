//! What the tests of commits and of journals share.

use crate::{Project, ProjectPath, Writes};

pub fn path(text: &str) -> ProjectPath {
    ProjectPath::new(text).unwrap()
}

pub fn text(project: &Project, name: &str) -> Option<String> {
    project.view(|| project.read_text(&path(name))).unwrap().map(|file| file.text)
}

pub fn two_files() -> Writes {
    let mut writes = Writes::default();
    writes.put(path("a"), "1");
    writes.put(path("deep/b"), "2");
    writes
}
