//! What the tests of loading and of editing share.

use playcrew_project::{ProjectPath, Result, TextFile};

use crate::document::FORMAT;
use crate::{Inputs, SceneFile};

pub fn parse(entities: &str) -> Result<SceneFile> {
    let text = format!("{{\"format\": \"{FORMAT}\", \"entities\": [\n{entities}]}}");
    let folder = tempfile::tempdir().unwrap();
    let project = playcrew_project::Project::open(folder.path())?;
    SceneFile::parse(
        ProjectPath::new("a.sky.json")?,
        TextFile { name: "a.sky.json".into(), text },
        &mut Inputs::new(&project),
    )
}
