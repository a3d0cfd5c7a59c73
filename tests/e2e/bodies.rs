//! Dynamic bodies, joints and heightfields.

use glam::Vec3;
use playcrew_project::Project;
use playcrew_scene::SceneFile;
use playcrew_sim::{Level, World};
use serde_json::{Value as Json, json};

use crate::game::{Game, SCENE, assert_has, block, scripted, with};

pub fn floor() -> Json {
    block("Floor", [0.0, -0.5, 0.0], [200.0, 1.0, 200.0])
}

pub fn body(name: &str, position: [f32; 3], body: Json) -> Json {
    with(block(name, position, [1.0; 3]), json!({"components": {"body": body}}))
}

pub fn game_of(entities: Vec<Json>) -> Game {
    let (game, numbered) =
        (Game::empty(), (1..).zip(entities).map(|(id, it)| with(it, json!({"id": id}))));
    game.write(SCENE, SceneFile::text_of("Bodies", numbered.collect()));
    game
}

pub fn after(ticks: u32, game: &Game) -> World {
    let mut world =
        World::new(&Level::load(&Project::open(game.root()).unwrap(), None).unwrap(), 1);
    (0..ticks).for_each(|_| world.step());
    assert_eq!(world.state.script_errors, 0, "{:?}", world.state.messages);
    world
}

pub fn at(world: &World, name: &str) -> Vec3 {
    world.state.scene.world_position(world.state.scene.matches(name)[0].id)
}

pub fn said(world: &World) -> Vec<&str> {
    world.state.messages.iter().map(|it| it.text.as_str()).collect()
}

#[track_caller]
pub fn assert_near(found: Vec3, expected: [f32; 3], within: f32) {
    assert!(found.distance(expected.into()) <= within, "{found} is not {expected:?}");
}

fn pusher() -> Json {
    scripted(
        json!({"name": "Pusher", "components": {"transform": {"position": [0, 0.9, 2]}, "character": {}}}),
        "on tick walk(self, (0, 0, -1)) end",
    )
}

#[test]
fn a_body_falls_collides_once_and_sleeps() {
    let crate_ = scripted(
        body("Crate", [0.0, 5.5, 0.0], json!({})),
        "on collide log [other, round(impact), round(contact_normal.y)] end",
    );
    let world = after(300, &game_of(vec![floor(), crate_]));
    assert_near(at(&world, "Crate"), [0.0, 0.5, 0.0], 0.02);
    assert_eq!(said(&world), ["[Floor, 10, 1]"]);
    assert!(world.state.physics.is_asleep(2));
}

#[test]
fn forces_follow_mass_and_locks_and_layers_hold() {
    let floating = |name, x, source| {
        scripted(
            body(
                name,
                [x, 9.0, 0.0],
                json!({"mass": 4, "gravityScale": 0, "linearDamping": 0, "angularDamping": 0}),
            ),
            source,
        )
    };
    let world = after(
        60,
        &game_of(vec![
            floor(),
            floating("Kicked", 0.0, "on start impulse(self, (0, 0, 8)) log velocity(self) end"),
            floating("Pushed", 5.0, "on tick push(self, (0, 0, 8)) end"),
            floating(
                "Spun",
                10.0,
                "on tick torque(self, (0, 1, 0)) if frame == 59 then log round(self.body.angularVelocity.y / 10) end end",
            ),
            body(
                "Locked",
                [15.0, 9.0, 0.0],
                json!({"lockPosition": "y", "velocity": [0, -3, 1], "linearDamping": 0}),
            ),
            body("Shelf", [20.0, 2.0, 0.0], json!({"motion": "kinematic", "layer": "enemy"})),
            body("Debris", [20.0, 3.1, 0.0], json!({"layer": "debris"})),
        ]),
    );
    assert_eq!(said(&world), ["(0, 0, 2)", "8"]);
    assert_near(at(&world, "Kicked"), [0.0, 9.0, 2.0], 0.01);
    assert_near(at(&world, "Pushed"), [5.0, 9.0, 1.0], 0.03);
    assert_near(at(&world, "Locked"), [15.0, 9.0, 1.0], 0.01);
    assert_near(at(&world, "Debris"), [20.0, 0.5, 0.0], 0.1);
}

#[test]
fn a_sleeping_body_is_carried_and_falls_when_its_support_goes() {
    let lift = scripted(
        body("Lift", [0.0, 2.0, 0.0], json!({"motion": "kinematic"})),
        "on tick if time > 4 and time < 6 then move self by (0, dt, 0) end end",
    );
    let shelf =
        scripted(block("Shelf", [5.0, 2.0, 0.0], [1.0; 3]), "on start wait 4 destroy self end");
    let world = after(
        480,
        &game_of(vec![
            floor(),
            lift,
            shelf,
            body("Rider", [0.0, 3.0, 0.0], json!({})),
            body("Dropped", [5.0, 3.0, 0.0], json!({})),
        ]),
    );
    assert_near(at(&world, "Rider"), [0.0, 5.0, 0.0], 0.05);
    assert_near(at(&world, "Dropped"), [5.0, 0.5, 0.0], 0.05);
}

#[test]
fn a_character_pushes_what_its_strength_can() {
    let moved = |mass| {
        -at(
            &after(
                180,
                &game_of(vec![
                    floor(),
                    pusher(),
                    body("Crate", [0.0, 0.5, 0.0], json!({"mass": mass})),
                ]),
            ),
            "Crate",
        )
        .z
    };
    assert!(
        (5.0..12.0).contains(&moved(10)) && moved(200).abs() < 0.05,
        "{} {}",
        moved(10),
        moved(200)
    );
}

#[test]
fn a_snapshot_taken_while_pushing_a_crate_replays_exactly() {
    let crates = (0..4).map(|n| {
        body(
            "Crate",
            [0.2 * n as f32, 0.5 + (n % 2) as f32, -3.0 * (n / 2) as f32],
            json!({"mass": 5}),
        )
    });
    let mut world = after(40, &game_of([floor(), pusher()].into_iter().chain(crates).collect()));
    let (snapshot, before) = (world.snapshot(), at(&world, "Crate"));
    let mut replay = || {
        let state = |_| {
            world.step();
            playcrew_project::content_hash(format!(
                "{:?}",
                Vec::from_iter(world.state.scene.iter())
            ))
        };
        let states = Vec::from_iter((0..600).map(state));
        assert!(before.z < -0.1 && at(&world, "Crate").z < before.z - 1.0);
        world.restore(&snapshot);
        states
    };
    assert_eq!(replay(), replay());
}

#[test]
fn each_joint_holds_as_its_kind_says() {
    let jointed = |name, x, joint: Json| {
        with(
            body(name, [x, 10.0, 0.0], json!({"linearDamping": 2, "angularDamping": 2})),
            json!({"components": {"joint": joint}}),
        )
    };
    let world = after(
        600,
        &game_of(vec![
            jointed("Fixed", 0.0, json!({})),
            jointed("Welded", 2.0, json!({"target": "Fixed"})),
            jointed(
                "Hinge",
                10.0,
                json!({"kind": "hinge", "anchor": [-2, 0, 0], "axis": [0, 0, 1], "limitMin": -30, "limitMax": 0}),
            ),
            jointed("Ball", 20.0, json!({"kind": "ball", "anchor": [0, 0, 2]})),
            jointed(
                "Slider",
                30.0,
                json!({"kind": "slider", "limitMin": -1, "limitMax": 3, "motorSpeed": 1, "motorForce": 50}),
            ),
            jointed("Rod", 40.0, json!({"kind": "distance", "connectedAnchor": [43, 10, 0]})),
            jointed(
                "Rope",
                50.0,
                json!({"kind": "distance", "connectedAnchor": [50, 11, 0], "limitMax": 4}),
            ),
            jointed(
                "Spring",
                60.0,
                json!({"kind": "spring", "connectedAnchor": [60, 12, 0], "stiffness": 0.5}),
            ),
            jointed("Strong", 70.0, json!({"breakForce": 15})),
            scripted(
                jointed("Weak", 80.0, json!({"breakForce": 6})),
                "on event 'joint_broken' log self.joint.enabled end",
            ),
        ]),
    );
    let expected = [
        ("Welded", [2.0, 10.0, 0.0]),
        ("Hinge", [9.73, 9.0, 0.0]),
        ("Ball", [20.0, 8.0, 2.0]),
        ("Slider", [30.0, 13.0, 0.0]),
        ("Rod", [43.0, 7.0, 0.0]),
        ("Rope", [50.0, 7.0, 0.0]),
        ("Spring", [60.0, 9.0, 0.0]),
        ("Strong", [70.0, 10.0, 0.0]),
    ];
    expected.into_iter().for_each(|(name, position)| assert_near(at(&world, name), position, 0.08));
    assert!(at(&world, "Weak").y < 0.0 && said(&world) == ["false"], "{:?}", said(&world));
}

#[test]
fn a_heightfield_is_ground_and_a_bad_one_is_named() {
    let hill = json!({"name": "Hill", "components": {"collider": {"shape": "heightfield", "heightmap": "hill.r16", "size": [20, 4, 20]}}});
    let game = game_of(vec![hill]);
    game.write("hill.r16", [0, 0, 255, 255, 0, 0, 255, 255]);
    assert_eq!(
        game.call("physics_query", json!({"type": "raycast", "origin": [5, 10, 0]}))["hit"]["distance"],
        7.0
    );
    game.write("hill.r16", [0; 10]);
    assert_has(game.refused("playtest_run", json!({})), &["hill.r16", "not square"]);
}

#[test]
fn settling_changes_only_transforms() {
    let game = game_of(vec![
        floor(),
        block("Box", [0.0, 3.0, 0.0], [1.0; 3]),
        body("Frozen", [5.0, 3.0, 0.0], json!({})),
    ]);
    let (before, settled) =
        (game.json(SCENE), game.call("physics_settle", json!({"entity": "Box", "seconds": 10})));
    let mut now = game.json(SCENE);
    let height = now["entities"][1]["components"]["transform"]["position"][1].as_f64().unwrap();
    assert!(settled["atRest"] == true && (height - 0.5).abs() < 0.02, "{settled}");
    now["entities"][1]["components"]["transform"] =
        before["entities"][1]["components"]["transform"].clone();
    assert_eq!(now, before);
}
