//! The contents of a scene that has just been made.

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
