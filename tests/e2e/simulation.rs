//! The character controller, and restoring snapshots.

use glam::{Vec2, Vec3};
use playcrew_project::Project;
use playcrew_sim::{Level, World};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Value as Json, json};

use crate::game::{Game, block, scripted, with};

const PLAYER: u32 = 1;

fn world(game: &Game) -> World {
    World::new(&Level::load(&Project::open(game.root()).unwrap(), None).unwrap(), 1)
}

fn floor() -> Json {
    block("Floor", [0.0, -0.5, 0.0], [60.0, 1.0, 60.0])
}

/// Where the player's feet are after walking in one direction for some ticks.
fn walk(world: &mut World, way: Vec2, ticks: u32) -> Vec3 {
    world.state.input.set_action("move", way, ticks).unwrap();
    (0..ticks).for_each(|_| world.step());
    world.state.scene.world_position(PLAYER) - Vec3::Y * 0.9
}

#[test]
fn a_jump_is_as_high_as_its_speed_and_gravity_make_it() {
    let mut world = world(&Game::with(vec![floor()]));
    walk(&mut world, Vec2::ZERO, 5);
    world.state.input.press_key("space").unwrap();
    let apex = (0..60).map(|_| walk(&mut world, Vec2::ZERO, 1).y).fold(0.0, f32::max);
    assert!((apex - 6.0 * 6.0 / (2.0 * 20.0)).abs() < 0.06, "{apex}");
}

#[test]
fn a_moving_platform_carries_the_player() {
    let platform = with(
        block("Lift", [0.0, -0.5, 6.0], [3.0, 1.0, 3.0]),
        json!({"components": {"body": {"motion": "kinematic"}}}),
    );
    let feet = walk(
        &mut world(&Game::with(vec![scripted(
            platform,
            "on tick move self by (2, 1, 0) * dt end",
        )])),
        Vec2::ZERO,
        180,
    );
    assert!(feet.distance(Vec3::new(6.0, 3.0, 6.0)) < 0.15, "{feet}");
}

#[test]
fn a_restored_world_plays_the_same_again() {
    let game = Game::copy_of("examples/cinder_run");
    game.call("behavior_set", json!({"entity": "Beacon", "name": "Flicker", "source": "var seen = []\non tick seen.push(random()) self.position.y = seen.last() end"}));
    let mut world = world(&game);
    walk(&mut world, Vec2::Y, 50);
    let snapshot = world.snapshot();
    let trace = |world: &mut World| -> Vec<Vec<Json>> {
        let tick = |_| {
            walk(world, Vec2::new(0.3, 1.0), 1);
            world.current_scene().iter().map(|it| it.to_record()).collect()
        };
        (0..200).map(tick).collect()
    };
    let first = trace(&mut world);
    world.restore(&snapshot);
    assert!(first[0] != first[199] && first == trace(&mut world));
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 24, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn a_character_neither_stalls_nor_sinks_on_flat_ground(angle in 0.0..std::f32::consts::TAU, is_mesh: bool) {
        let tile = |n: i32| {
            let tile = block("Tile", [(n % 9 - 4) as f32 * 3.0, 0.0, (n / 9 - 2) as f32 * 3.0], [3.0, 1.0, 3.0]);
            with(tile, json!({"components": {"mesh": {"mesh": "plane"}, "collider": {"shape": if is_mesh { "mesh" } else { "auto" }}}}))
        };
        let mut world = world(&Game::with((0..81).map(tile).collect()));
        let mut feet = walk(&mut world, Vec2::ZERO, 5);
        for _ in 0..150 {
            let next = walk(&mut world, Vec2::from_angle(angle), 1);
            prop_assert!((next.distance(feet) - 4.0 / 60.0).abs() < 1e-3 && next.y.abs() < 0.005, "{feet} to {next}");
            feet = next;
        }
    }

    #[test]
    fn a_closed_room_is_never_left(
        clutter in prop::collection::vec((-3.0..3.0f32, 3.0..9.0f32, 0.2..2.0f32, -90.0..90.0f32), 6),
        moves in prop::collection::vec((0.0..std::f32::consts::TAU, any::<bool>()), 30),
    ) {
        let side = |axis: usize, sign: f32| block("Wall", (Vec3::new(0.0, 3.0, 6.0) + Vec3::AXES[axis] * 3.0 * sign).into(), (6.0 - Vec3::AXES[axis] * 5.95).into());
        let junk = |&(x, z, size, turn): &(f32, f32, f32, f32)| with(block("Junk", [x, 0.0, z], [size; 3]), json!({"components": {"transform": {"rotation": [turn / 2.0, turn, 0]}}}));
        let room = (0..3).flat_map(|axis| [side(axis, -1.0), side(axis, 1.0)]);
        let mut world = world(&Game::with(room.chain(clutter.iter().map(junk)).collect()));
        world.state.scene.set_world_position(PLAYER, Vec3::new(0.0, 4.0, 6.0));
        for (angle, jumps) in moves {
            if jumps { world.state.input.press_key("space").unwrap(); }
            let feet = walk(&mut world, Vec2::from_angle(angle), 25);
            prop_assert!(feet.x.abs() < 2.7 && (feet.z - 6.0).abs() < 2.7 && feet.y > 0.0, "{feet}");
        }
    }
}
