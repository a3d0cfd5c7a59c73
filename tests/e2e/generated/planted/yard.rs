//! A walled yard, in which the player starts, or which only a dash or a pad leads to.

use glam::Vec3;
use serde_json::json;

use super::required_checkpoint;
use crate::game::{block, scripted, trigger, with};
use crate::generated::builder::Builder;
use crate::generated::mechanics::{dashes, pads};

pub fn build(it: &mut Builder, fault: &str) {
    yard(it, fault, 0.0);
}

pub fn past_a_dash(it: &mut Builder, fault: &str) {
    it.add_steering();
    dashes::give_dash(it);
    // Fire kills at the capsule's side, so the same jump clears less of it than of a gap.
    let length = it.impossible_gap(0.0) - 2.5 * it.radius;
    corridor_to_yard(it, fault, Vec3::X * (length + 10.0));
    it.hazard(Vec3::new(4.0, 0.0, -2.0), Vec3::new(4.0 + length, 0.05, 2.0));
}

pub fn above_a_pad(it: &mut Builder, fault: &str) {
    let (length, ledge) = (it.between(10.0, 16.0), it.too_high() + it.between(0.5, 2.0));
    corridor_to_yard(it, fault, Vec3::new(length, ledge, 0.0));
    pads::add_pad(it, Vec3::X * (length - 3.6), 1.2, ledge + 1.0);
}

/// Builds the yard at `offset`, and a walled corridor from the start to its entrance.
fn corridor_to_yard(it: &mut Builder, fault: &str, offset: Vec3) {
    let top = yard(it, fault, 4.0) + offset.y;
    for entity in &mut it.entities {
        let position = &mut entity["components"]["transform"]["position"];
        *position = json!(serde_json::from_value::<Vec3>(position.take()).unwrap() + offset);
    }
    let end = offset.x - 2.0;
    it.block(Vec3::new(-2.0, -0.5, -2.0), Vec3::new(end, 0.0, 2.0));
    it.block(Vec3::new(-2.5, -0.5, -2.5), Vec3::new(-2.0, top, 2.5));
    for side in [-1.0, 1.0] {
        it.block(Vec3::new(-2.0, -0.5, side * 2.0), Vec3::new(end, top, side * 2.5));
    }
}

/// A walled yard with a wall across it, a required checkpoint in that wall's gate, and a shallow pit.
/// `entrance` is the width of a gap in the wall behind the start. Returns the walls' height.
fn yard(it: &mut Builder, fault: &str, entrance: f32) -> f32 {
    let (length, half, top) =
        (it.between(22.0, 32.0), it.between(6.0, 10.0), it.jump_height() + it.height + 1.5);
    let (middle, variant, side, opening) = (
        length * it.between(0.45, 0.6),
        it.pick(2),
        [1.0, -1.0][it.pick(2)],
        2.0 * it.radius + it.between(0.3, 0.8),
    );
    let (pit, gate, hole) = (
        Vec3::new(it.between(3.0, middle - 5.0), 0.0, side * (half - 4.0)),
        it.aside(half - 4.0),
        it.between(1.0, length - 3.0),
    );
    let wall = |it: &mut Builder, [x0, z0, x1, z1]: [f32; 4]| {
        it.block(Vec3::new(x0, -8.0, z0), Vec3::new(x1, top, z1))
    };
    let depth = if fault == "softlock" && variant == 0 {
        it.jump_height() + 1.0
    } else {
        0.5 * it.jump_height()
    };
    for [x0, z0, x1, z1] in [
        [-2.0, -half, pit.x, half],
        [pit.x + 2.5, -half, length, half],
        [pit.x, -half, pit.x + 2.5, pit.z - 1.25],
        [pit.x, pit.z + 1.25, pit.x + 2.5, half],
    ] {
        it.block(Vec3::new(x0, -8.0, z0), Vec3::new(x1, 0.0, z1));
    }
    if fault != "leak" || variant == 0 {
        it.block(pit + Vec3::new(0.0, -8.0, -1.25), pit + Vec3::new(2.5, -depth, 1.25));
    }
    let breach = if fault == "leak" && variant == 0 { opening } else { 0.0 };
    for ends in [
        [-2.5, -half, -2.0, -entrance / 2.0],
        [-2.5, entrance / 2.0, -2.0, half],
        [length, -half, length + 0.5, half],
        [-2.0, half, length, half + 0.5],
        [-2.0, -half - 0.5, hole, -half],
        [hole + breach, -half - 0.5, length, -half],
    ] {
        wall(it, ends);
    }
    let slit = if fault == "skip" && variant == 0 { opening } else { 0.0 };
    wall(it, [middle, -half + slit, middle + 0.5, gate - 1.5]);
    wall(it, [middle, gate + 1.5, middle + 0.5, half]);
    let covered = if fault == "skip" && variant == 1 { 3.0 - opening - 0.3 } else { 3.0 };
    required_checkpoint(
        it,
        Vec3::new(middle, 0.0, gate - 1.5),
        Vec3::new(middle + 0.5, top, gate - 1.5 + covered),
    );
    // A plate that shuts the gate for good, or does nothing.
    let shutter = with(
        Builder::solid(
            "Shutter",
            Vec3::new(middle - 0.4, -20.0, gate - 2.0),
            Vec3::new(middle - 0.1, top - 20.0, gate + 2.0),
        ),
        json!({"vars": {"rise": if fault == "softlock" && variant == 1 { 20 } else { 0 }}}),
    );
    it.add(scripted(
        shutter,
        "var rise = 0\non event \"clicked\"\n move self by (0, rise, 0)\n rise = 0\nend",
    ));
    it.add(scripted(
        trigger(block("Plate", [2.0, 0.2, -side * (half - 1.0)], [0.8, 0.4, 0.8]), "plate"),
        "on trigger_enter \"player\"\n emit \"clicked\"\nend",
    ));
    let goal = Vec3::new(
        length - 2.0,
        it.jump_height() * 0.7
            + if fault == "unreachable" { it.jump_height() + it.height + 2.0 } else { 0.0 },
        it.aside(half - 2.0),
    );
    it.block(goal - Vec3::new(1.5, goal.y, 1.5), goal + Vec3::new(1.5, 0.0, 1.5));
    it.goal(goal);
    top
}
