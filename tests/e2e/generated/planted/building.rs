//! A building with ramps along alternate walls, and a checkpoint across the first upper floor. A
//! hole in that floor drops into a closet.
//!
//! The faults: the closet has no door, the top floor has an open window, a second ramp leads up
//! behind the checkpoint, or the last ramp is missing.

use glam::Vec3;

use super::{block_with_hole, required_checkpoint, walls};
use crate::generated::builder::Builder;

pub fn build(it: &mut Builder, fault: &str) {
    let (count, storey) = (3 + it.pick(2), it.jump_height().max(1.9) + it.between(1.5, 2.2));
    let (depth, lane) = (it.between(5.0, 6.5), it.between(1.5, 2.2));
    let length = storey / it.between(22.0, 32.0).to_radians().tan() + 2.0;
    let (min, max) =
        (Vec3::new(-2.0, 0.0, -depth - 2.0 * lane), Vec3::new(length, 0.0, depth + lane));
    let (top_floor, opening) =
        ((count - 1) as f32 * storey, 2.0 * it.radius + it.between(0.5, 0.9));
    it.block(min.with_y(-0.5), max);
    walls(it, min.with_y(-0.5), max.with_y(top_floor), 0.0);
    let window = if fault == "leak" { opening } else { 0.0 };
    walls(it, min.with_y(top_floor), max.with_y(top_floor + storey), window);
    it.block(min.with_y(top_floor + storey), max.with_y(top_floor + storey + 0.3));

    let hole = Vec3::new(it.between(1.2, length - 4.2), 0.0, 1.2);
    let hole = [hole, hole + Vec3::new(2.0, 0.0, 2.0)];
    let door = if fault == "softlock" { 0.0 } else { 1.4 };
    walls(it, hole[0], hole[1].with_y(storey - 0.3), door);
    for level in 1..count {
        let (y, side) = (level as f32 * storey, if level % 2 == 1 { 1.0 } else { -1.0 });
        let slab = [Vec3::new(-2.0, y - 0.3, -depth), Vec3::new(length, y, depth)];
        if level == 1 {
            block_with_hole(it, slab, hole)
        } else {
            it.block(slab[0], slab[1])
        }
        let (z, wall) = (side * (depth + lane / 2.0), if side > 0.0 { max.z } else { min.z });
        let [low, high] = if side > 0.0 { [0.0, length - 2.0] } else { [length - 2.0, 0.0] };
        if !(fault == "unreachable" && level + 1 == count) {
            it.ramp(Vec3::new(low, y - storey, z), Vec3::new(high, y, z), lane);
        }
        for (x, y, way) in [(low, y - storey, -side), (high, y, side)] {
            if y > 0.0 {
                it.block(Vec3::new(x, y - 0.3, side * depth), Vec3::new(x + 2.0 * way, y, wall));
            }
        }
    }
    if fault == "skip" {
        let z = min.z + lane / 2.0;
        it.ramp(Vec3::new(0.0, 0.0, z), Vec3::new(length - 2.0, storey, z), lane);
    }
    // It keeps clear of the floors above and below, since a near miss counts as a touch.
    let arch = [Vec3::new(-2.0, storey + 1.0, -0.5), Vec3::new(length, 2.0 * storey - 1.6, 0.5)];
    required_checkpoint(it, arch[0], arch[1]);
    let goal = Vec3::new(it.between(-1.0, 2.0), top_floor, it.aside(depth - 2.0));
    it.goal(goal);
}
