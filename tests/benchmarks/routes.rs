//! How long the courtyard's routes take to prepare, alone and many times over.

#[path = "../e2e/external_levels.rs"]
mod external_levels;
#[expect(dead_code, reason = "the tests use the rest")]
#[path = "../e2e/game.rs"]
mod game;

use std::sync::Arc;
use std::time::Instant;

use playcrew_playtest::TestLevel;
use playcrew_project::{Project, ProjectPath};
use playcrew_results::Arguments;
use playcrew_scene::Inputs;
use playcrew_sim::Level;
use serde_json::{Value as Json, json};

/// The copies overlap a little, so that all of them can be reached.
const PITCH: [f32; 2] = [48.0, 58.0];

fn seconds(copies: u32) -> f64 {
    let game = external_levels::copy("courtyard");
    let project = Project::open(game.root()).unwrap();
    let path = ProjectPath::new("scenes/main.sky.json").unwrap();
    let mut scene: Json = project.read_text(&path).unwrap().unwrap().parse().unwrap();
    let copy = |at: u32| json!({"components": {"transform": {"position": [(at % 2) as f32 * -PITCH[0], 0, (at / 2) as f32 * PITCH[1]]}, "mesh": {"mesh": "asset:models/nav_test.obj"}, "collider": {}}});
    scene["entities"].as_array_mut().unwrap().extend((1..copies).map(copy));
    let once = |_| {
        let mut inputs = Inputs::new(&project);
        inputs.override_file(path.clone(), scene.to_string());
        let level = TestLevel::new(
            Arc::new(Level::read(inputs, None).unwrap()),
            Arguments::default().into_config(&mut Vec::new()).unwrap(),
        )
        .unwrap();
        let started = Instant::now();
        let places = level.prepare();
        (started.elapsed().as_secs_f64(), places)
    };
    let (best, places) = (0..3).map(once).min_by(|a, b| a.0.total_cmp(&b.0)).unwrap();
    println!("{copies:>2} courtyards, {places} places that can be reached: {best:.2} s");
    best
}

fn main() {
    if let Err(why) = external_levels::folder() {
        return println!("SKIPPED the courtyard's routes: {why}");
    }
    let [one, ten, forty] = [1, 10, 40].map(seconds);
    println!("ratios: {:.1} from 1 to 10, {:.1} from 10 to 40", ten / one, forty / ten);
}
