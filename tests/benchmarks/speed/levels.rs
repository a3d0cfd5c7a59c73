//! The same levels for Playcrew and for Godot.

use playcrew_project::Project;
use playcrew_scene::components::Character;
use playcrew_sim::Level;
use serde_json::{Value as Json, json};

use crate::external_levels;
use crate::game::{Game, SCENE, block, checkout, scripted, trigger, with};

pub const WALK_SECONDS: u32 = 600;
pub const BOXES: u32 = 50;
const BOX_START: [f32; 3] = [-27.0, 0.9, 27.0];

pub fn source(file: &str) -> String {
    std::fs::read_to_string(checkout(format!("tests/benchmarks/speed/{file}"))).unwrap()
}

/// A new direction every two seconds, without a pattern, so that the player roams and runs into
/// things.
fn sticks() -> Vec<[f32; 2]> {
    Vec::from_iter(
        (0..WALK_SECONDS / 2)
            .map(|turn| ((turn * turn % 1009) as f32 * 2.399_963).sin_cos().into()),
    )
}

fn game_of(entities: Vec<Json>) -> Game {
    let game = Game::empty();
    game.write(SCENE, json!({"format": "skywalker.scene", "entities": entities}).to_string());
    game
}

fn walker(start: [f32; 3]) -> Json {
    let components = json!({"transform": {"position": start}, "character": {}});
    scripted(
        json!({"name": "Player", "tags": ["player"], "components": components}),
        &source("walker.wander"),
    )
}

fn with_script(game: Game) -> Game {
    let entry = |(turn, [x, y]): (usize, [f32; 2])| json!({"t": 2 * turn, "axes": [{"name": "move", "x": x, "y": y, "ticks": 120}]});
    game.write(
        "walk.json",
        sticks().into_iter().enumerate().map(entry).collect::<Json>().to_string(),
    );
    game
}

/// A walled yard, 60 m square, with its boxes strewn evenly. `far` more lie well outside it.
fn blocks(far: u32) -> Vec<Json> {
    let scattered = |number: u32, east: f32| {
        let [x, z] = [0.754_877_7, 0.569_840_3]
            .map(|step| 48.0 * ((number as f32 * step + 0.3).fract() - 0.5));
        block("Box", [east + x, 1.0, z], [2.0; 3])
    };
    let walls = [-30.0, 30.0].into_iter().flat_map(|side| {
        [
            block("Wall", [side, 2.0, 0.0], [1.0, 4.0, 60.0]),
            block("Wall", [0.0, 2.0, side], [60.0, 4.0, 1.0]),
        ]
    });
    let boxes =
        (0..BOXES).map(|it| scattered(it, 0.0)).chain((0..far).map(|it| scattered(it, 100.0)));
    [block("Floor", [0.0, -0.5, 0.0], [60.0, 1.0, 60.0])]
        .into_iter()
        .chain(walls)
        .chain(boxes)
        .collect()
}

/// With `times` the static colliders.
pub fn boxes(times: u32) -> Game {
    let goal = trigger(block("Goal", [27.0, 0.5, -27.0], [1.0; 3]), "goal");
    let far = (times - 1) * blocks(0).len() as u32;
    with_script(game_of([walker(BOX_START), goal].into_iter().chain(blocks(far)).collect()))
}

pub fn courtyard() -> Game {
    let game = external_levels::copy("courtyard");
    let mut scene = game.json(SCENE);
    let player = &mut scene["entities"][1];
    *player = with(player.take(), scripted(json!({}), &source("walker.wander")));
    game.write(SCENE, scene.to_string());
    with_script(game)
}

/// How long each drone flies in one direction, in seconds. It is never a whole number of ticks,
/// which two engines could round differently.
fn legs(drones: u32) -> impl Iterator<Item = f64> {
    (0..drones).map(|it| (f64::from(30 + it % 90) + 0.5) / 60.0)
}

pub fn drones(count: u32, ticks: u32) -> Game {
    let run = |file: &str| json!([{"name": "Script", "file": file}]);
    let drones = legs(count).map(
        |leg| json!({"tags": ["drone"], "vars": {"leg": leg}, "behaviors": run("drone.wander")}),
    );
    let game = game_of(
        drones
            .chain([json!({"vars": {"ticks": ticks}, "behaviors": run("tally.wander")})])
            .collect(),
    );
    ["drone.wander", "tally.wander"].iter().for_each(|file| game.write(file, source(file)));
    game
}

fn walk_for_godot(start: &Json, boxes: Json, corners: Json) -> Json {
    let Character { radius, height, move_speed, gravity, .. } = Character::default();
    json!({"ticks": WALK_SECONDS * 60, "sticks": sticks(), "start": start, "boxes": boxes, "corners": corners,
        "radius": radius, "height": height, "speed": move_speed, "gravity": gravity})
}

pub fn boxes_for_godot() -> Json {
    let boxes = blocks(0).into_iter().map(|mut it| it["components"]["transform"].take()).collect();
    walk_for_godot(&json!(BOX_START), boxes, json!([]))
}

pub fn courtyard_for_godot() -> Json {
    let game = courtyard();
    let level = Level::load(&Project::open(game.root()).unwrap(), None).unwrap();
    // Godot's front faces wind the other way.
    let corners = level
        .state
        .physics
        .colliders
        .triangles(|_| true)
        .into_iter()
        .flat_map(|[a, b, c]| [c, b, a]);
    let start = &game.json(SCENE)["entities"][1]["components"]["transform"]["position"];
    walk_for_godot(start, json!([]), json!(Vec::from_iter(corners)))
}

pub fn drones_for_godot(count: u32, ticks: u32) -> Json {
    json!({"ticks": ticks, "legs": Vec::from_iter(legs(count))})
}
