//! The character controller, where controllers are known to fail.

use glam::Vec3;
use playcrew_game::DT;
use playcrew_sim::World;
use serde_json::{Value as Json, json};

use crate::bodies::{after, assert_near, at, body, floor, game_of, said};
use crate::game::{block, scripted, trigger, with};

/// The distance from the feet to the centre in metres, and the speed in metres a second.
const HALF: f32 = 0.9;
const SPEED: f32 = 4.0;

/// A walking character. It is entity 1 if it is first in the scene.
fn walker([x, y, z]: [f32; 3], source: &str) -> Json {
    scripted(
        json!({"name": "Walker", "components": {"transform": {"position": [x, y + HALF, z]}, "character": {}}}),
        source,
    )
}

fn mover(position: [f32; 3], scale: [f32; 3], source: &str) -> Json {
    scripted(
        with(
            body("Mover", position, json!({"motion": "kinematic"})),
            json!({"components": {"transform": {"scale": scale}}}),
        ),
        source,
    )
}

/// Calls `check` after each tick, with where the feet were and are.
fn watch(world: &mut World, ticks: u32, check: impl Fn(&World, Vec3, Vec3)) {
    for _ in 0..ticks {
        let before = at(world, "Walker") - Vec3::Y * HALF;
        world.step();
        check(world, before, at(world, "Walker") - Vec3::Y * HALF);
    }
}

#[test]
fn floors_and_a_tiled_wall_are_passed_with_no_stall_or_sinking() {
    let tiles = (0..100).map(|n| block("Tile", [0.0, -0.5, -n as f32], [1.0; 3])).collect();
    let vast = vec![block("Floor", [0.0, -0.5, 400.0], [1000.0, 1.0, 1000.0])];
    let mesh = json!({"components": {"collider": {"shape": "heightfield", "heightmap": "flat.r16", "size": [200, 1, 200]}}});
    let wall = (0..100)
        .map(|n| block("Wall", [0.85, 1.0, -n as f32], [1.0, 2.0, 1.0]))
        .chain([floor()])
        .collect();
    for (ground, sideways) in [(tiles, 0.0), (vast, 0.0), (vec![mesh], 0.0), (wall, 0.6f32)] {
        let forward = (1.0 - sideways * sideways).sqrt();
        let game = game_of(
            [
                vec![walker(
                    [0.0; 3],
                    &format!("on tick walk(self, ({sideways}, 0, -{forward})) end"),
                )],
                ground,
            ]
            .concat(),
        );
        game.write("flat.r16", [0; 2 * 64 * 64]);
        watch(&mut after(0, &game), 1400, |_, before, now| {
            assert!(
                before.z - now.z > 0.99 * forward * SPEED * DT && now.y.abs() < 0.005,
                "{before} to {now}"
            );
        });
    }
}

#[test]
fn a_lift_and_a_platform_carry_and_a_sliding_wall_does_not() {
    let lift = mover(
        [0.0, -0.5, 0.0],
        [3.0, 1.0, 3.0],
        "on tick self.position.y = 1.5 - 2 * cos(time * pi) end",
    );
    watch(&mut after(0, &game_of(vec![walker([0.0; 3], ""), lift])), 20 * 120, |world, _, now| {
        assert!(
            world.state.physics.is_grounded(1) && (now.y - at(world, "Mover").y - 0.5).abs() < 0.02,
            "{now}"
        );
    });
    let platform =
        mover([0.0, -0.5, 0.0], [3.0, 1.0, 3.0], "on tick move self by (5 * dt, 0, 0) end");
    assert_near(
        at(&after(600, &game_of(vec![walker([0.0; 3], ""), platform])), "Walker"),
        [50.0, HALF, 0.0],
        0.05,
    );
    let wall =
        mover([0.85, 1.0, 0.0], [1.0, 2.0, 200.0], "on tick move self by (0, 0, 5 * dt) end");
    assert_near(
        at(&after(600, &game_of(vec![walker([0.0; 3], ""), wall, floor()])), "Walker"),
        [0.0, HALF, 0.0],
        0.05,
    );
}

#[test]
fn only_what_is_within_the_slope_and_step_limits_is_climbed() {
    let walks = "on tick walk(self, (0, 0, -1)) end";
    let height = |obstacle: &Json, source| {
        at(
            &after(300, &game_of(vec![walker([0.0, 0.0, 3.0], source), floor(), obstacle.clone()])),
            "Walker",
        )
        .y - HALF
    };
    for (degrees, is_climbed) in [(43, true), (47, false)] {
        let ramp = with(
            block("Ramp", [0.0; 3], [9.0, 0.01, 100.0]),
            json!({"components": {"transform": {"rotation": [degrees, 0, 0]}}}),
        );
        for source in [walks, "on tick walk(self, (0, 0, -1)) jump(self) end"] {
            let reached = height(&ramp, source);
            assert!(
                if is_climbed { reached > 4.0 } else { reached < 1.2 },
                "{degrees}°, {source}: {reached}"
            );
        }
    }
    for (rise, reached) in [(0.33, 0.33), (0.37, 0.0)] {
        assert!(
            (height(&block("Step", [0.0, 0.0, -50.0], [9.0, 2.0 * rise, 100.0]), walks) - reached)
                .abs()
                < 0.01,
            "{rise}"
        );
    }
}

#[test]
fn a_trigger_is_entered_and_left_once_and_slows_nobody() {
    let reports = "on trigger_enter log 'in' end on trigger_exit log 'out' end";
    let zone = trigger(block("Zone", [0.0, 1.0, -3.0], [2.0; 3]), "zone");
    let world = after(
        120,
        &game_of(vec![
            walker([0.0; 3], &format!("on tick walk(self, (0, 0, -1)) end {reports}")),
            floor(),
            zone,
        ]),
    );
    assert_near(at(&world, "Walker"), [0.0, HALF, -8.0], 0.01);
    assert_eq!(said(&world), ["in", "out"]);
    for start in [300.0, 300.3, 300.6] {
        let sheet = trigger(block("Sheet", [0.0; 3], [9.0, 0.05, 9.0]), "zone");
        assert_eq!(
            said(&after(600, &game_of(vec![walker([0.0, start, 0.0], reports), sheet]))),
            ["in", "out"]
        );
    }
}

#[test]
fn a_character_notices_when_what_is_round_it_changes() {
    let wall = |source: &str| scripted(block("Wall", [0.0, 1.0, -1.0], [4.0, 2.0, 1.0]), source);
    let end = |obstacle: Json| {
        let walker = walker([0.0; 3], "on tick walk(self, (0, 0, -1)) end");
        at(&after(90, &game_of(vec![walker, floor(), obstacle])), "Walker").z
    };
    assert!(end(wall("")) > -0.2);
    for change in [
        "destroy self",
        "self.enabled = false",
        "self.position.y = 9",
        "self.collider.isTrigger = true",
    ] {
        let z = end(wall(&format!("on tick if frame == 30 then {change} end end")));
        assert!(z < -3.5, "{change}: {z}");
    }
    let comes = "on tick if frame == 5 then self.position = (0, 1, -1.5) end end";
    assert!(end(scripted(block("Wall", [50.0, 1.0, 0.0], [4.0, 2.0, 1.0]), comes)) > -0.7);
}
