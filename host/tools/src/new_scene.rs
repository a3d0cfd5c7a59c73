//! The contents of a scene that has just been made.

use playcrew_project::{ProjectPath, Result, shorten};
use playcrew_scene::SceneFile;
use serde_json::json;

pub fn new_scene(name: &str, is_empty: bool) -> String {
    let starters = json!([
        {"id": 1, "name": "Ground", "components": {"transform": {"scale": [40, 1, 40]}, "mesh": {"mesh": "plane"}}},
        {"id": 2, "name": "Cube", "components": {"transform": {"position": [0, 0.5, 0]}, "mesh": {"mesh": "cube"}}},
        {"id": 3, "name": "Main Camera", "components": {"transform": {"position": [0, 3, 8], "rotation": [-15, 0, 0]}, "camera": {}}},
    ]);
    SceneFile::text_of(name, if is_empty { json!([]) } else { starters })
}

/// The files that a scene with this name might have, the best first.
pub fn places_for(name: &str) -> impl Iterator<Item = Result<ProjectPath>> {
    let stem = Some(playcrew_studio::slug(shorten(name, 60)))
        .filter(|it| !it.is_empty())
        .unwrap_or("scene".into());
    (1..).map(move |number| {
        let ending = if number == 1 { String::new() } else { format!("-{number}") };
        ProjectPath::for_writing(
            &format!("scenes/{stem}{ending}{}", SceneFile::SUFFIX),
            SceneFile::SUFFIX,
        )
    })
}
